"""How often labels occur, alone and together."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from orangecontrib.discern.algorithms.arrays import Array

from ..tables import column_table
from .coding import label_matrix

LABELS_COMPARED = 20


@dataclass(frozen=True)
class LabelStatistics:
    """Counts per label, the commonest first.

    Attributes
    ----------
    present, unknown : (labels,) numbers of rows
    frequency : (labels,) the share of the rows where the label is known that have it
    cooccurrence : for the commonest labels, the share of the rows with label i that have label j
    label_sets : the number of distinct combinations of present labels
    """

    names: list[str]
    present: Array
    unknown: Array
    frequency: Array
    cooccurrence: Array
    label_sets: int

    @property
    def cardinality(self) -> float:
        """The mean number of labels in a row."""
        return float(np.nansum(self.frequency))

    @property
    def density(self) -> float:
        """The cardinality as a share of all the labels."""
        return self.cardinality / len(self.names)

    def as_table(self) -> Table:
        """Return a row for each label."""
        columns = {"Present": self.present, "Unknown": self.unknown, "Frequency": self.frequency}
        return column_table("Label statistics", {"Label": self.names, **columns})


def label_statistics(table: Table) -> LabelStatistics:
    """Describe the labels of `table`, leaving out unknown values."""
    names, Y = label_matrix(table)
    has = Y == 1
    present, unknown = has.sum(axis=0), np.isnan(Y).sum(axis=0)
    order = np.argsort(-present, kind="stable")
    common = order[:LABELS_COMPARED]
    together = has[:, common].T.astype(float)
    with np.errstate(invalid="ignore"):
        frequency = present / (len(Y) - unknown)
        cooccurrence = (together @ together.T) / (together @ ~np.isnan(Y[:, common]))
    return LabelStatistics(
        [names[k] for k in order],
        present[order],
        unknown[order],
        frequency[order],
        cooccurrence,
        len(set(map(bytes, np.packbits(has, axis=1)))),
    )
