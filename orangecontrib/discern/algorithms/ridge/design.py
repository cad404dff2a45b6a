"""The features as the regression sees them: scaled, and served a block of rows at a time."""

from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from ..arrays import Array, Matrix, check_squares, chunks, dense
from ..products import DENSE_FROM, cross, inner_products, scale_rows, squared_lengths

SCALINGS = {
    "standardise": "standardised",
    "balanced": "standardised, with all 0/1 features on one scale",
    "unit_rows": "each row scaled to unit length",
}
CACHED_CELLS = 250_000
FAINT = 0.005
"""A direction with less than this share of the mean variance is hidden by an ordinary ridge."""


class Design(Protocol):
    """A (rows, columns) matrix to regress on. The solvers centre it."""

    shape: tuple[int, int]
    spread: float
    """The mean squared distance of a row from the centre, which sets the scale of the ridge."""

    def rows(self, which: Array | slice) -> Matrix:
        """Return some rows."""

    def blocks(self) -> list[slice]:
        """Split the rows into blocks of a size that multiplies fast in bounded memory."""


class DualDesign(Design, Protocol):
    """A design that can also be solved for through the inner products of its rows."""

    def row_products(self) -> Array:
        """Return the inner products of the rows, (rows, rows)."""

    def combine_rows(self, amounts: Array) -> Array:
        """Return the coefficients (columns, labels) for dual `amounts` (rows, labels)."""


def unit_length(X: Matrix) -> Matrix:
    """Return `X` with each row that is not all zero scaled to length 1."""
    lengths = np.sqrt(squared_lengths(X))
    return scale_rows(X, 1 / np.where(lengths, lengths, 1))


def looks_like_counts(X: Matrix) -> bool:
    """Tell whether the features are non-negative and mostly zero, as words in texts are."""
    spaced = dense(X[:: max(1, X.shape[0] * X.shape[1] // CACHED_CELLS)])
    return bool(spaced.min() >= 0 and np.count_nonzero(spaced) < spaced.size / 2)


def looks_collinear(design: Design) -> bool:
    """Tell whether many directions of dense features have almost no variance, as in spectra."""
    sample = design.rows(slice(None, None, max(1, design.shape[0] // 100)))
    if sp.issparse(sample):
        return False
    sample = sample[:, (sample != sample[0]).mean(axis=0) >= 0.5]
    sample = sample[:, :: 1 + 3 * sample.shape[1] // len(sample)]
    sample = sample - sample.mean(axis=0)
    variances = np.linalg.eigvalsh(sample.T @ sample)
    return bool(variances.size and np.mean(variances < FAINT * variances.mean()) >= 0.25)


@dataclass(frozen=True)
class Scaling:
    """Maps a row x to `(x - shift) * factors`, after scaling it to length 1 if `unit_rows`."""

    unit_rows: bool
    shift: Array
    factors: Array

    def __call__(self, X: Matrix) -> Matrix:
        """Return `X` scaled; it stays sparse if most columns have no shift."""
        if self.unit_rows:
            X = unit_length(X)
        if sp.issparse(X) and np.count_nonzero(self.shift) < len(self.shift) / 2:
            if self.shift.any():
                X = X - sp.csr_array(np.ones((X.shape[0], 1))) @ sp.csr_array(self.shift[None])
            values = X.data * self.factors[X.indices]
            return sp.csr_array((values, X.indices.copy(), X.indptr.copy()), shape=X.shape)
        scaled = dense(X) - self.shift
        scaled *= self.factors
        return scaled


class FeatureDesign:
    """The scaled features. Dense input is never copied whole, and sparse input stays sparse.

    Attributes
    ----------
    means, deviations : (features,) before shifting and scaling; 0 deviation marks a constant
    inflations : (features,) how many times unequal weights inflate a covariance's variance
    skews : (features,) the skewness of the rows' weighted deviations
    owns_rows : whether it holds a scaled copy of X, and not X itself
    """

    def __init__(self, X: Matrix, weights: Array, scaling: str) -> None:
        self.shape: tuple[int, int] = X.shape
        unit_rows = scaling == "unit_rows"
        self.means, self.deviations, self.inflations, self.skews = _moments(X, weights, unit_rows)
        varying = self.deviations > 0
        # Standardising would inflate a rare 0/1 feature; "balanced" scales it as an even one.
        binary = np.isclose(self.deviations**2, self.means * (1 - self.means), 1e-9, 0) & varying
        binary &= scaling == "balanced"
        self.name = "standardise" if scaling == "balanced" and not binary.any() else scaling
        divisors = np.where(binary, 0.5, np.where(varying, self.deviations, 1))
        factors = varying / (1.0 if scaling in ("unit_rows", "none") else divisors)
        # Centring first keeps the digits of a feature that lies far from zero.
        centred = not sp.issparse(X) or X.nnz > 5 * DENSE_FROM * X.shape[0] * X.shape[1]
        far = varying & (np.abs(self.means) > 100 * self.deviations)  # so never sparse
        self.scaling = Scaling(unit_rows, self.means * (centred | far), factors)
        self.spread = float(np.square(self.deviations * factors).sum()) or 1.0
        self.owns_rows = not centred or X.shape[0] * X.shape[1] <= CACHED_CELLS
        self._X = self.scaling(X) if self.owns_rows else X

    def rows(self, which: Array | slice) -> Matrix:
        """Return some rows, scaled."""
        return self._X[which] if self.owns_rows else self.scaling(self._X[which])

    def blocks(self) -> list[slice]:
        """Split the rows into blocks of a size that multiplies fast in bounded memory."""
        rows, width = self.shape
        stored = self._X.nnz // rows + 1 if self.owns_rows and sp.issparse(self._X) else width
        return list(chunks(rows, stored, cells=500_000))

    def row_products(self) -> Array:
        """Return the inner products of the rows, (rows, rows)."""
        return inner_products(self.rows(slice(None)))

    def combine_rows(self, amounts: Array) -> Array:
        """Return the coefficients (features, labels) for dual `amounts` (rows, labels)."""
        return reduce(np.add, (cross(self.rows(rows), amounts[rows]) for rows in self.blocks()))


@np.errstate(all="ignore")
def _moments(X: Matrix, weights: Array, unit_rows: bool) -> tuple[Array, Array, Array, Array]:
    """Return each column's mean, deviation (exactly 0 for a constant), inflation and skewness."""
    powers = np.arange(1, 4 if (weights != 1).any() else 2)
    shares = weights ** powers[:, None] / weights.sum()
    if sp.issparse(X):
        X = unit_length(X) if unit_rows else X
        origin = np.zeros(X.shape[1])
        sums = _power_sums(X, shares)
        full = np.flatnonzero(sums[0, 0] ** 2 > 0.9 * sums[1, 0])
        if len(full):  # these would lose their digits to cancellation
            origin[full] = dense(X[[0]][:, full])[0]
            sums[:, :, full] = _power_sums(dense(X[:, full]) - origin[full], shares)
    else:
        origin = (unit_length(X[:1]) if unit_rows else X[:1])[0].astype(float)
        sums = np.zeros((3, len(shares), X.shape[1]))
        for rows in chunks(len(X), X.shape[1], cells=50_000):
            block = (unit_length(X[rows]) if unit_rows else X[rows]) - origin
            sums += _power_sums(block, shares[:, rows])
    mean, totals = sums[0, 0], shares.sum(axis=1, keepdims=True)
    second = sums[1] - 2 * mean * sums[0] + mean**2 * totals
    third = sums[2] - 3 * mean * sums[1] + 3 * mean**2 * sums[0] - mean**3 * totals
    check_squares(second[0])
    varying, squares = second[0] > (1e-14 * (origin + mean)) ** 2, second[len(shares) // 2]
    return (
        origin + mean,
        np.sqrt(np.where(varying, second[0], 0)),
        np.where(varying, squares / second[0], 1),
        np.where(varying, np.nan_to_num(third[-1] / squares**1.5, posinf=0, neginf=0), 0),
    )


def _power_sums(block: Matrix, shares: Array) -> Array:
    """Return the sums of the values, their squares and their cubes, under each row of `shares`."""
    if sp.issparse(block):
        return np.array([(block.power(power).T @ shares.T).T for power in (1, 2, 3)])
    squares = np.square(block)
    return np.array(
        [shares @ block, shares @ squares, shares @ np.multiply(squares, block, squares)]
    )


@dataclass(frozen=True)
class LinearScorer:
    """Scores are `X @ coef + intercept`, with each row of X of length 1 if `unit_rows`.

    `coef` is (features, labels); `means` (features,) is the average training row.
    """

    coef: Array
    intercept: Array
    unit_rows: bool
    means: Array

    def __call__(self, X: Matrix) -> Array:
        """Return the scores, (rows, labels)."""
        if sp.issparse(X):
            scores = self.inputs(X) @ self.coef
        else:
            scores = np.empty((len(X), len(self.intercept)))
            for rows in chunks(*X.shape):
                np.matmul(self.inputs(X[rows]), self.coef, out=scores[rows])
        scores += self.intercept
        return scores

    def inputs(self, X: Matrix) -> Matrix:
        """Return what the coefficients multiply."""
        return unit_length(X) if self.unit_rows else X

    def contributions(self, x: Array) -> Array:
        """Return each feature's part in a row's scores, less the average row's."""
        return (self.inputs(x[None])[0] - self.means)[:, None] * self.coef
