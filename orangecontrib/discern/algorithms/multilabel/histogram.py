"""Each label's scores in equal bins: one pass serves every candidate threshold."""

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array


class Histogram:
    """`bins` equal bins between each label's lowest and highest score.

    Attributes
    ----------
    edges : (labels, bins + 1)
    places : (rows, labels) each score's bin, as an index into a flattened (labels, bins) array
    """

    def __init__(self, scores: Array, bins: int) -> None:
        self.bins = bins
        low, high = scores.min(axis=0), scores.max(axis=0)
        width = np.maximum(high - low, 1e-6) / bins * (1 + 1e-5)
        self.edges = low[:, None] + width[:, None] * np.arange(bins + 1)
        scaled = scores - low
        scaled /= width
        self.places = scaled.astype(np.intp)
        self.places += np.arange(scores.shape[1]) * bins

    def totals(self, amounts: Array | None = None, labels: slice = slice(None)) -> Array:
        """Return the count, or the sum of (rows, labels) `amounts`, per bin: (labels, bins)."""
        weights = None if amounts is None else amounts.ravel()
        return self._sums(self.places[:, labels].ravel(), weights)[labels]

    def by_truth(self, truth: Array, weights: Array) -> tuple[Array, Array]:
        """Return the weight of the rows that have each label, and of those where it is known."""
        present = np.flatnonzero(truth == 1)
        positive = self._sums(self.places.ravel()[present], weights[present // truth.shape[1]])
        unknown = np.isnan(truth)
        plain = (weights == 1).all() and not unknown.any()
        return positive, self.totals(None if plain else weights[:, None] * ~unknown)

    def _sums(self, places: Array, weights: Array | None) -> Array:
        sums = np.bincount(places, weights, minlength=len(self.edges) * self.bins)
        return sums.reshape(-1, self.bins)
