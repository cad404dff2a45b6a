"""Checking and standardising what the screeners and classifiers are given."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from orangecontrib.discern.algorithms.arrays import Array, Matrix, check_squares, chunks
from orangecontrib.discern.algorithms.progress import Progress, silent

MAX_CLASSES = 100
MAX_CELLS = 500_000_000


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse data whose dense working copy would not fit in ordinary memory."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"{n_rows:,} rows of {n_columns:,} features are more than the limit of "
            f"{MAX_CELLS:,} values. Train on a sample of the rows or on fewer features."
        )


def training_arrays(estimator: BaseEstimator, X: Matrix, y: Array) -> tuple[Matrix, Array, Array]:
    """Return `X` checked, the classes in `y`, and each row's index among them (-1 for NaN)."""
    X = validate_data(estimator, X, accept_sparse="csr", ensure_all_finite=False)
    y = column_or_1d(y, warn=True)
    check_consistent_length(X, y)
    check_size(*X.shape)
    known = y == y
    classes, indices = np.unique(y[known], return_inverse=True)
    if classes.dtype.kind == "f" and (np.isinf(classes) | (classes != classes.round())).any():
        raise ValueError("The target is continuous. Give whole numbers or names as classes.")
    if len(classes) < 2:
        found = "only one class" if len(classes) else "no row whose class is known"
        raise ValueError(f"The data has {found}. Give it rows from at least two classes.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"The target has {len(classes):,} classes and the limit is {MAX_CLASSES}. "
            "Check that it is not an identifier, or merge rare classes."
        )
    codes = np.full(len(y), -1)
    codes[known] = indices
    return X, classes, codes


def memberships(codes: Array) -> Array:
    """Return (rows, classes) indicators; a row of unknown class belongs to none."""
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(float)


@np.errstate(over="ignore", invalid="ignore")
def standardise(X: Array, progress: Progress = silent) -> tuple[Array, Array, Array]:
    """Return `X` with columns of mean 0 and variance 1, their centres and their scales.

    Missing values become 0. So do constant columns, whose scale is given as 0.
    """
    Z = np.empty(X.shape)
    counts = np.full(X.shape[1], len(X))
    totals, squares = np.zeros((2, X.shape[1]))
    gaps = []
    for part in chunks(*X.shape):
        progress(0)
        Z[part] = X[part]
        missing = ~np.isfinite(Z[part])
        if missing.any():
            Z[part][missing] = 0
            counts -= missing.sum(axis=0)
        gaps.append((part, missing))
        totals += Z[part].sum(axis=0)
    centre = totals / np.maximum(counts, 1)
    for part, missing in gaps:
        progress(0.5)
        Z[part] -= centre
        Z[part][missing] = 0
        squares += np.einsum("ij,ij->j", Z[part], Z[part])
    check_squares(squares)
    scale = np.sqrt(squares / np.maximum(counts, 1))
    scale[scale <= 1e-12 * np.abs(centre)] = 0
    Z /= np.where(scale > 0, scale, np.inf)
    return Z, centre, scale


def fill_gaps(Z: Array, missing: Array, progress: Progress = silent) -> None:
    """Replace missing values, in place, by their regression on the neighbouring columns.

    A column's mean would be a gross outlier among wavelengths that are almost collinear. Where
    the neighbours say nothing, the regression gives nearly that mean.
    """
    for j in np.flatnonzero(missing.any(axis=0)):
        progress(j / Z.shape[1])
        gaps = missing[:, j]
        later = [i for i in range(j + 1, min(j + 3, Z.shape[1])) if not missing[gaps, i].any()]
        known = ~(gaps | missing[:, later].any(axis=1))
        design = np.column_stack([np.ones(len(Z)), Z[:, max(j - 2, 0) : j], Z[:, later]])
        if known.sum() >= 4 * design.shape[1]:
            Z[gaps, j] = design[gaps] @ np.linalg.lstsq(design[known], Z[known, j], rcond=1e-8)[0]


@dataclass(frozen=True)
class Sample:
    """Standardised training rows."""

    Z: Array
    codes: Array
    """Each row's class index, or -1 if it is unknown. Every class occurs."""
    scale: Array
    """The columns' original scales, on which some covariance models depend."""
    specimens: Array | None = None
    """A number for each row. Rows that share one are replicates, and together count as one."""

    def memberships(self) -> Array:
        """Return (rows, classes) weights that sum to 1 for each labelled specimen."""
        return memberships(self.codes) * self._shares()[:, None]

    @property
    def counts(self) -> Array:
        """The number of labelled specimens in each class."""
        labelled = self.codes >= 0
        return np.bincount(self.codes[labelled], self._shares()[labelled]).round().astype(int)

    def rows(self, which: Array) -> "Sample":
        """Return the sample of the given rows."""
        specimens = None if self.specimens is None else self.specimens[which]
        return Sample(self.Z[which], self.codes[which], self.scale, specimens)

    def columns(self, which: Array) -> "Sample":
        """Return the sample of the given columns."""
        return replace(self, Z=self.Z[:, which], scale=self.scale[which])

    def _shares(self) -> Array:
        """Return each row's share of its specimen."""
        if self.specimens is None:
            return np.ones(len(self.codes))
        return 1 / np.bincount(self.specimens)[self.specimens]
