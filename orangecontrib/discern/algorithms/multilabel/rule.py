"""The rule that turns a row's scores into its set of labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array

SMALLEST_BATCH = 50
"""Fewer rows than this have no useful quantiles of their own."""


def order_statistics(scores: Array, shares: Array) -> Array:
    """Return each column's value of rank ceil(rows * share); below them all for rank 0."""
    ordered = np.sort(np.ascontiguousarray(scores.T), axis=1)
    ranks = np.ceil(len(scores) * shares - 1e-9).astype(int)
    values = ordered[np.arange(len(ranks)), np.maximum(ranks - 1, 0)].astype(float)
    return np.where(ranks == 0, values - 1e-6, values)


@dataclass(frozen=True)
class ThresholdRule:
    """Gives a row label k when `score[k] - relative * (the row's top score) > cuts[k]`.

    Attributes
    ----------
    cuts : (labels,)
        Infinite for a label that is never, or always, given.
    relative : float
        How much the row's top score raises its thresholds.
    force_label : bool
        Whether a row that passes no threshold gets its top-scoring label.
    shares : (labels,) or None
        Where not NaN, a batch of `SMALLEST_BATCH` rows or more replaces the cut by this quantile
        of its own scores.
    by_hand : labels whose cut was set by the user; they are never forced on a row.
    """

    cuts: Array
    relative: float = 0.0
    force_label: bool = False
    shares: Array | None = None
    by_hand: tuple[int, ...] = ()
    description: str = "fixed"

    def margins(self, scores: Array) -> Array:
        """Return the scores as the cuts see them, (rows, labels)."""
        if not self.relative:
            return scores
        return scores - self.relative * scores.max(axis=1, keepdims=True)

    def thresholds(self, scores: Array) -> Array:
        """Return the value that each score has to exceed, (rows, labels)."""
        cuts = self.cuts
        if self.shares is not None and len(scores) >= SMALLEST_BATCH:
            own = order_statistics(scores, np.nan_to_num(self.shares))
            cuts = np.where(np.isnan(self.shares), cuts, own)
        if self.relative:
            return cuts + self.relative * scores.max(axis=1, keepdims=True)
        return np.broadcast_to(cuts, scores.shape)

    def predict(self, scores: Array) -> Array:
        """Return which labels each row gets, (rows, labels) of bool."""
        given = scores > self.thresholds(scores)
        allowed = self.cuts < np.inf
        allowed[list(self.by_hand)] = False
        if self.force_label and allowed.any():
            empty = np.flatnonzero(~given.any(axis=1))
            given[empty, np.where(allowed, scores[empty], -np.inf).argmax(axis=1)] = True
        return given

    def with_cuts(self, chosen: dict[int, float]) -> Self:
        """Return this rule with the cuts of some labels set by hand."""
        labels = list(chosen)
        cuts = self.cuts.copy()
        cuts[labels] = list(chosen.values())
        shares = None if self.shares is None else self.shares.copy()
        if shares is not None:
            shares[labels] = np.nan
        return replace(self, cuts=cuts, shares=shares, by_hand=tuple(labels))
