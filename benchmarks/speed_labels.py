"""A simulated column of tags into a Table of labels, against scikit-learn."""

from functools import partial

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.timing import compare, print_comparisons
from orangecontrib.discern import select_labels
from orangecontrib.discern.data.labels.coding import label_variable


def tagged_table(rows: int, tags: int = 50) -> Table:
    """Each row has one to four tags, the commoner ones more often."""
    rng = np.random.default_rng(0)
    drawn = rng.zipf(1.5, size=(rows, 4)) % tags
    cells = [["; ".join(f"tag {k}" for k in row[: 1 + i % 4])] for i, row in enumerate(drawn)]
    domain = Domain([ContinuousVariable("x")], None, [StringVariable("tags")])
    return Table.from_numpy(domain, rng.normal(size=(rows, 1)), metas=np.array(cells, object))


def with_scikit_learn(table: Table) -> Table:
    """The peer is told the column and its exact separator."""
    binarizer = MultiLabelBinarizer()
    Y = binarizer.fit_transform([cell.split("; ") for cell in table.metas[:, 0]])
    labels = list(map(label_variable, binarizer.classes_))
    domain = Domain(table.domain.attributes, labels, table.domain.metas)
    return Table.from_numpy(domain, table.X, Y, table.metas)


def main() -> None:
    comparisons = [
        compare(
            f"{len(t):,} rows, 50 tags", partial(select_labels, t), partial(with_scikit_learn, t)
        )
        for t in map(tagged_table, (20_000, 200_000))
    ]
    print_comparisons("Tags into labels, against MultiLabelBinarizer", comparisons)


if __name__ == "__main__":
    main()
