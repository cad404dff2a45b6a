"""Partial variances of all variables given a changing selection."""

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.discriminant.gaussians import NEGLIGIBLE
from orangecontrib.discern.algorithms.progress import Progress, silent


class Deviations:
    """Rows whose cross-products are the within-class and the between-class scatters.

    `owner` gives each row's class; the last rows, owned by -1, are the class means.
    """

    def __init__(self, Z: Array, weights: Array, tick: Progress = silent) -> None:
        self.counts = weights.sum(axis=0)
        means = weights.T @ Z / self.counts[:, None]
        members = [np.flatnonzero(weight > 1e-6) for weight in weights.T]
        sizes = [min(len(rows), Z.shape[1]) for rows in members]
        self.owner = np.repeat([*range(len(sizes)), -1], [*sizes, len(sizes)])
        self.rows = np.empty((len(self.owner), Z.shape[1]))
        for k, (rows, end) in enumerate(zip(members, np.cumsum(sizes), strict=True)):
            tick(0)
            block = Z[rows]
            block -= means[k]
            block *= np.sqrt(weights[rows, k, None])
            self.rows[end - sizes[k] : end] = _compressed(block, tick)
        centre = self.counts @ means / self.counts.sum()
        self.rows[self.owner < 0] = (means - centre) * np.sqrt(self.counts[:, None])
        self._give_separators_some_spread()

    def of_classes(self) -> Array:
        """Return (classes, rows) masks of each class's rows."""
        return self.owner == np.arange(len(self.counts))[:, None]

    def sums_of_squares(self, masks: Array) -> Array:
        """Return (masks, columns) sums of squares."""
        parts = chunks(self.rows.shape[1], len(self.rows))
        return np.hstack([masks @ self.rows[:, part] ** 2 for part in parts])

    def _give_separators_some_spread(self) -> None:
        """Keep a column that is constant in every class from being rejected as singular."""
        within = self.owner >= 0
        floor = NEGLIGIBLE * self.counts.sum()
        inside, between = self.sums_of_squares(np.array([within, ~within]))
        separators = (inside <= floor) & (between > floor)
        if separators.any():
            noise = np.random.default_rng(0).normal(size=(within.sum(), 1))
            self.rows[np.ix_(within, separators)] = 1e-3 * noise


def _compressed(block: Array, tick: Progress) -> Array:
    """Return at most as many rows as columns, with the same cross-products."""
    if len(block) <= block.shape[1]:
        return block
    root = block[:0]
    for part in chunks(len(block), block.shape[1]):
        tick(0)
        root = np.asarray(np.linalg.qr(np.vstack([root, block[part]]), mode="r"))
    return root


class Partials:
    """Residual sums of squares of every column given the selected ones, in groups of rows.

    It keeps the pseudo-inverse of the selected columns by Greville's updates, so that adding or
    removing one costs a single pass over the data.
    """

    def __init__(self, deviations: Deviations, masks: Array, capacity: int) -> None:
        self._rows, self._masks = deviations.rows, masks.astype(float)
        self._basis = np.empty((capacity, len(self._rows)))
        self._dual = np.empty((len(masks), capacity, len(self._rows)))
        self._size = 0
        self.others = deviations.sums_of_squares(self._masks)
        """(groups, columns); zero for the selected columns."""

    def own(self) -> Array:
        """Return (groups, selected) sums of squares of each selected column given the rest."""
        dual = self._dual[:, : self._size]
        return 1 / np.einsum("gdm,gdm->gd", dual, dual)

    def add(self, column: int) -> None:
        """Select `column`, which must have residual variance in every group."""
        dual, basis = self._dual[:, : self._size], self._basis[: self._size]
        self._basis[self._size] = residual = self._rows[:, column]
        residual, slopes = residual * self._masks, np.zeros(dual.shape[:2])
        for _ in range(2):  # the second pass removes the rounding errors of the first
            correction = (dual @ residual[:, :, None])[:, :, 0]
            residual -= correction @ basis * self._masks
            slopes += correction
        lengths = np.einsum("gm,gm->g", residual, residual)[:, None]
        self._dual[:, self._size] = new = residual / lengths
        dual -= slopes[:, :, None] * new[:, None, :]
        self.others -= (residual @ self._rows) ** 2 / lengths
        self._size += 1

    def remove(self, position: int) -> None:
        """Drop the column at `position` among the selected."""
        lost = self._dual[:, position].copy()
        lost /= np.linalg.norm(lost, axis=1, keepdims=True)
        self._size -= 1
        self._basis[position : self._size] = self._basis[position + 1 : self._size + 1]
        self._dual[:, position : self._size] = self._dual[:, position + 1 : self._size + 1]
        dual = self._dual[:, : self._size]
        dual -= (dual @ lost[:, :, None]) * lost[:, None, :]
        self.others += (lost @ self._rows) ** 2
