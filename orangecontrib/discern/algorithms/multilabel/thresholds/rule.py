"""The rule that turns a row's scores into its set of labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...arrays import Array, chunks
from ..measures.scoring import sorted_columns
from .calibration import Calibration

SMALLEST_BATCH = 50
"""Fewer rows than this have no useful quantiles of their own."""


def order_statistics(scores: Array, shares: Array) -> Array:
    """Return each column's value of rank ceil(rows * share); below them all for rank 0."""
    ordered = sorted_columns(scores)
    ranks = np.ceil(len(scores) * shares - 1e-9).astype(int)
    values = ordered[np.arange(len(ranks)), np.maximum(ranks - 1, 0)].astype(float)
    return np.where(ranks == 0, values - 1e-6, values)


@dataclass(frozen=True)
class ThresholdRule:
    """Gives a row label k when `value[k] - relative * (the row's top value) > cuts[k]`.

    Attributes
    ----------
    cuts : (labels,)
        Infinite for a label that is never, or always, given.
    calibration : Calibration or None
        The values are its probabilities, or with None the scores themselves.
    relative : float
        How much the row's top value raises its thresholds.
    force_label : bool
        Whether a row that passes no threshold gets its top label.
    shares : (labels,) or None
        Where not NaN, a batch of `SMALLEST_BATCH` rows or more replaces the cut by this quantile
        of its own scores.
    by_hand : labels whose cut was set by the user; they are never forced on a row.
    joint : whether the model picks a whole label set by itself, so that the cuts only describe it
    """

    cuts: Array
    calibration: Calibration | None = None
    relative: float = 0.0
    force_label: bool = False
    shares: Array | None = None
    by_hand: tuple[int, ...] = ()
    description: str = "fixed"
    joint: bool = False

    @property
    def scale(self) -> str:
        """What the cuts are compared with, in words."""
        value = "score" if self.calibration is None else "probability"
        return value + (f" − {self.relative:g} × the row's highest" if self.relative else "")

    def values(self, scores: Array) -> Array:
        """Return the scores, or their probabilities, (rows, labels)."""
        return scores if self.calibration is None else self.calibration(scores)

    def margins(self, values: Array) -> Array:
        """Return the values as the cuts see them, (rows, labels)."""
        if not self.relative:
            return values
        return values - self.relative * values.max(axis=1, keepdims=True)

    def batch_cuts(self, scores: Array) -> Array:
        """Return the cuts for this batch of rows, (labels,)."""
        if self.shares is None or len(scores) < SMALLEST_BATCH:
            return self.cuts
        own = order_statistics(scores, np.nan_to_num(self.shares))
        return np.where(np.isnan(self.shares), self.cuts, own)

    def thresholds(self, scores: Array) -> Array:
        """Return the value that each score has to exceed, (rows, labels)."""
        top = self.values(scores).max(axis=1, keepdims=True)
        needed = self.batch_cuts(scores) + self.relative * top
        return needed if self.calibration is None else self.calibration.scores_for(needed)

    def predict(self, scores: Array) -> Array:
        """Return which labels each row gets, (rows, labels) of bool."""
        cuts = self.batch_cuts(scores)
        given = np.empty(scores.shape, bool)
        for rows in chunks(len(scores), scores.shape[1], cells=200_000):
            given[rows] = self.decide(self.values(scores[rows]), cuts)
        return given

    def decide(self, values: Array, cuts: Array) -> Array:
        """Return which labels rows with these values get under these cuts."""
        given = self.margins(values) > cuts
        allowed = cuts < np.inf
        allowed[list(self.by_hand)] = False
        if self.force_label and allowed.any():
            empty = np.flatnonzero(~given.any(axis=1))
            given[empty, np.where(allowed, values[empty], -np.inf).argmax(axis=1)] = True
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
