"""True labels, checked and indexed once, for scoring any number of predictions."""

from dataclasses import dataclass

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense


@dataclass(frozen=True)
class Measures:
    """Measures over all labels, and arrays with one value per label. `|` joins two sets."""

    overall: dict[str, float]
    per_label: dict[str, Array]

    def __or__(self, other: "Measures") -> "Measures":
        return Measures(self.overall | other.overall, self.per_label | other.per_label)


class Truth:
    """A matrix of 0, 1 and NaN (unknown), one column per label.

    `present` and `unknown` are masks; `rows` and `labels` locate the ones, row by row.
    """

    def __init__(self, labels: Matrix) -> None:
        values = _columns(labels)
        self.shape = values.shape
        self.present = values == 1
        self.unknown = np.isnan(values)
        self.rows, self.labels = np.divmod(np.flatnonzero(self.present), self.shape[1])
        unknown_cells = np.count_nonzero(self.unknown)
        if np.count_nonzero(values != 0) != len(self.rows) + unknown_cells:
            raise ValueError("True labels must be 0, 1 or missing (NaN).")
        self.complete = unknown_cells == 0
        self.actual_per_row = np.bincount(self.rows, minlength=self.shape[0])
        self.actual_per_label = np.bincount(self.labels, minlength=self.shape[1])
        self.known_per_row, self.known_per_label = self._known(axis=1), self._known(axis=0)

    def _known(self, axis: int) -> Array:
        cells = np.full(self.shape[1 - axis], self.shape[axis])
        return cells if self.complete else cells - count(self.unknown, axis)

    def matching(self, values: Matrix, what: str) -> Array:
        """Return `values` as an array of this shape, or refuse them by the name `what`."""
        values = _columns(values)
        if values.shape != self.shape:
            raise ValueError(
                f"{what} have the shape {values.shape}, but the true labels have {self.shape}. "
                "Both need one row per example and one column per label."
            )
        return values


def count(mask: Array, axis: int) -> Array:
    """Count along `axis`; 32-bit sums are twice as fast as NumPy's default."""
    return mask.sum(axis=axis, dtype=np.int32)


def ratio(numerator: Array, denominator: Array, undefined: Array | float = np.nan) -> Array:
    """Divide, giving `undefined` where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator > 0, np.true_divide(numerator, denominator), undefined)


def mean(values: Array) -> float:
    """Average the values that are not NaN; NaN if there are none."""
    return float(ratio(np.nansum(values), np.sum(~np.isnan(values))))


def _columns(matrix: Matrix) -> Array:
    """Orange gives a single label as a vector; make it a column."""
    values = dense(matrix)
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf":
        raise ValueError("Give numbers, with one row per example and one column per label.")
    return values[:, None] if values.ndim == 1 else values
