"""Reading ARFF into a Table, against liac-arff followed by building the same Table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.sparse import csr_matrix, issparse

from benchmarks.timing import Comparison, compare, print_comparisons
from orangecontrib.discern.algorithms.arrays import dense
from orangecontrib.discern.data.benchmarks.catalogue import BENCHMARKS
from orangecontrib.discern.data.benchmarks.downloads import fetch


def read_with_liac(path: Path, labels: int, sparse: bool) -> Table:
    """Read in liac-arff's quickest set-up, told in advance what the file holds."""
    with path.open(encoding="utf-8") as file:
        content = arff.load(file, True, arff.COO if sparse else arff.DENSE)
    variables = [
        DiscreteVariable(name, kind, sparse=sparse)
        if isinstance(kind, list)
        else ContinuousVariable(name, sparse=sparse)
        for name, kind in content["attributes"]
    ]
    if sparse:
        values, rows, columns = content["data"]
        shape = (rows[-1] + 1, len(variables))
        matrix = csr_matrix((values, (rows, columns)), shape=shape, dtype=float)
    else:
        matrix = np.array(content["data"], dtype=float)
    domain = Domain(variables[:-labels], variables[-labels:])
    return Table.from_numpy(domain, matrix[:, :-labels], dense(matrix[:, -labels:]))


def against_liac(title: str, path: Path) -> Comparison:
    ours = Table(str(path))
    peer = partial(read_with_liac, path, ours.Y.shape[1], issparse(ours.X))
    theirs = peer()
    if abs(ours.X - theirs.X).max() or not np.array_equal(ours.Y, theirs.Y):
        raise RuntimeError(f"The two readers disagree on {path.name}.")
    kind = "sparse" if issparse(ours.X) else "dense"
    work = f"{title}, {kind}, {len(ours):,} x {len(ours.domain.variables):,}"
    return compare(work, partial(Table, str(path)), peer)


def comparisons() -> Iterator[Comparison]:
    for name in ("emotions", "yeast", "scene", "enron", "corel5k", "bibtex", "delicious"):
        train, _, label_file = fetch(BENCHMARKS[name].files)
        yield against_liac(BENCHMARKS[name].title, train)
        if name in ("yeast", "enron"):
            header, marker, rows = train.read_bytes().partition(b"@data\n")
            with TemporaryDirectory() as folder:
                Path(folder, label_file.name).write_bytes(label_file.read_bytes())
                (larger := Path(folder, train.name)).write_bytes(
                    header + marker + b"\n".join([rows] * 10)
                )
                yield against_liac(f"{BENCHMARKS[name].title} ten times over", larger)


def main() -> None:
    print_comparisons("Reading ARFF, against liac-arff", comparisons())


if __name__ == "__main__":
    main()
