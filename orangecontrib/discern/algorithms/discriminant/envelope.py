"""Where training spectra lie, roughly: enough to fill gaps, and to notice another kind of data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..arrays import Array

COMPONENTS = 10
FAR = 5.0
"""A row this many times as far out as any training row is beyond what a model can judge."""


@dataclass(frozen=True)
class Envelope:
    """Probabilistic principal components: `axes` (k, columns) with `variances`, and `noise`."""

    centre: Array
    axes: Array
    variances: Array
    noise: float
    any_baseline: bool
    """Whether a constant added to a row leaves its distance alone."""
    limit: float = np.inf

    @classmethod
    def of(cls, X: Array, any_baseline: bool = True) -> Self:
        """Describe rows with no gaps."""
        centre = X.mean(axis=0)
        _, sizes, axes = randomized_svd(
            X - centre, max(1, min(COMPONENTS, len(X) // 4, X.shape[1] - 1)), random_state=0
        )
        variances, total = sizes**2 / len(X), X.var(axis=0).sum()
        noise = max(total - variances.sum(), 1e-6 * total, 1e-300) / X.shape[1]
        envelope = cls(centre, axes, variances + noise, noise, any_baseline)
        return replace(envelope, limit=FAR * envelope.distances(X).max())

    def distances_with_gaps(self, X: Array) -> Array:
        """Return the distances of rows that may have gaps, or absurd values."""
        return self.distances(self.filled(X.clip(-1e100, 1e100), False))

    def distances(self, X: Array) -> Array:
        """Return the Mahalanobis distances of rows with no gaps."""
        X = X - self.centre
        level = 1 - self.axes.sum(axis=1) @ self.axes
        level *= self.any_baseline / max(float(np.linalg.norm(level)), 1e-6)
        scores = X @ self.axes.T
        rest = np.einsum("ij,ij->i", X, X) - np.square(scores).sum(axis=1) - np.square(X @ level)
        return np.sqrt(np.square(scores) @ (1 / self.variances) + rest.clip(0) / self.noise)

    def residuals(self, row: Array) -> Array:
        """Return what the components and a baseline leave of a row, fitted robustly."""
        design = np.column_stack([self.axes.T, np.ones(len(row))])
        row, weights = row - self.centre, np.ones(len(row))
        for _ in range(8):
            rest = row - design @ np.linalg.solve(
                (design.T * weights) @ design + 1e-9 * np.eye(design.shape[1]),
                (design.T * weights) @ row,
            )
            weights = 1 / (1 + np.square(rest / (3 * np.median(np.abs(rest)) + 1e-300)))
        return rest

    def filled(self, X: Array, ordered: bool) -> Array:
        """Return X with each gap filled from the components and, if `ordered`, its neighbours."""
        gaps = ~np.isfinite(X)
        if not gaps.any():
            return X
        X, places = X - self.centre, np.arange(X.shape[1])
        for row in np.flatnonzero(gaps.any(axis=1)):
            known = ~gaps[row]
            axes = self.axes[:, known]
            gram = axes @ axes.T + np.diag(self.noise / self.variances)
            guess = np.linalg.solve(gram, axes @ X[row, known]) @ self.axes
            if ordered and known.any():
                guess += np.interp(places, places[known], (X[row] - guess)[known])
            X[row, ~known] = guess[~known]
        return X + self.centre
