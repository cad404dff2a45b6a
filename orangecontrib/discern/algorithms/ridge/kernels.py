"""The RBF kernel: exact, or through Nystroem's landmarks when there are many rows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Matrix, chunks
from ..products import cross, inner_products, penalised_whitener, squared_lengths
from ..progress import Progress, silent
from .design import FeatureDesign, Scaling

KEPT_CELLS = 25_000_000
"""Nystroem features are computed once if they are this few, or else on every pass."""


def rbf(rows: Matrix, landmarks: Matrix, gamma: float, progress: Progress = silent) -> Array:
    """Return exp(-gamma * squared distance), (rows, landmarks)."""
    kernel = np.empty((rows.shape[0], landmarks.shape[0]))
    lengths = squared_lengths(landmarks)
    for part in chunks(*kernel.shape):
        progress(part.start / len(kernel))
        block = inner_products(rows[part], landmarks)
        block *= 2
        block -= lengths
        block -= squared_lengths(rows[part])[:, None]
        block *= gamma
        np.exp(np.minimum(block, 0, out=block), out=kernel[part])
    return kernel


def _spread(kernel: Array) -> float:
    return max(1 - float(kernel.mean()), 1e-6)


class ExactKernel:
    """A design whose columns are the similarities to every training row."""

    def __init__(self, features: FeatureDesign, gamma: float, progress: Progress) -> None:
        self.gamma, self.landmarks = gamma, features.rows(slice(None))
        self._kernel = rbf(self.landmarks, self.landmarks, gamma, progress)
        self.shape: tuple[int, int] = (len(self._kernel), len(self._kernel))
        self.spread = _spread(self._kernel)

    def rows(self, which: Array | slice) -> Array:
        """Return some rows' similarities."""
        return self._kernel[which]

    def blocks(self) -> list[slice]:
        """Split the rows into blocks."""
        return list(chunks(*self.shape))

    def row_products(self) -> Array:
        """Return the kernel matrix."""
        return self._kernel.copy()

    def combine_rows(self, amounts: Array) -> Array:
        """Return the dual amounts, which are the similarities' coefficients."""
        return amounts

    def landmark_weights(self, coef: Array) -> Array:
        """Return the weight of each landmark's similarity, (landmarks, labels)."""
        return coef


class NystroemKernel:
    """A design of whitened similarities to a seeded sample of the training rows."""

    def __init__(self, features: FeatureDesign, gamma: float, count: int) -> None:
        self.features, self.gamma = features, gamma
        rows = features.shape[0]
        drawn = features.rows(np.sort(np.random.default_rng(1).choice(rows, count, replace=False)))
        kernel = rbf(drawn, drawn, gamma)
        self.landmarks, self._whiten = drawn, penalised_whitener(kernel, 1e-8, np.float64).T
        self.shape: tuple[int, int] = (rows, count)
        self.spread = _spread(kernel)
        self._kept = self._features(slice(None)) if rows * count <= KEPT_CELLS else None

    def rows(self, which: Array | slice) -> Array:
        """Return some rows' features."""
        return self._features(which) if self._kept is None else self._kept[which]

    def _features(self, which: Array | slice) -> Array:
        return rbf(self.features.rows(which), self.landmarks, self.gamma) @ self._whiten

    def blocks(self) -> list[slice]:
        """Split the rows into blocks."""
        return list(chunks(self.shape[0], max(self.shape[1], 500)))

    def landmark_weights(self, coef: Array) -> Array:
        """Return the weight of each landmark's similarity, (landmarks, labels)."""
        return self._whiten @ coef


@dataclass(frozen=True)
class KernelScorer:
    """Scores are weighted similarities to `landmarks`, which are scaled training rows."""

    scaling: Scaling
    landmarks: Matrix
    gamma: float
    weights: Array
    intercept: Array

    def __call__(self, X: Matrix) -> Array:
        """Return the scores, (rows, labels)."""
        scores = np.empty((X.shape[0], len(self.intercept)))
        for rows in chunks(len(scores), max(len(self.weights), X.shape[1] // 10)):
            scores[rows] = rbf(self.scaling(X[rows]), self.landmarks, self.gamma) @ self.weights
        return scores + self.intercept

    def sensitivities(self, progress: Progress) -> Array:
        """Return the scores' slopes, averaged over the landmarks, (features, labels)."""
        count = len(self.weights)
        pulls = np.zeros_like(self.weights)
        for rows in chunks(count, count):
            progress(rows.start / count)
            kernel = rbf(self.landmarks[rows], self.landmarks, self.gamma)
            pulls[rows] = kernel.sum(axis=1)[:, None] * self.weights[rows] - kernel @ self.weights
        slopes = cross(self.landmarks, pulls) * (2 * self.gamma / count)
        return slopes * self.scaling.factors[:, None]
