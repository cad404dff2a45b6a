"""Ordering and shrinking a matrix so that its pattern can be seen."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import normalize

from .arrays import Array

MOST_CLUSTERED = 2500
"""Clustering takes quadratic time and memory; weaker rows follow the clustered ones."""


def row_order(values: Array, method: str) -> Array:
    """Return the rows of `values` in the order "data", "strength", "peak" or "clustered".

    "peak" groups rows by the column of their largest magnitude. NaN counts as zero.
    """
    if method == "data":
        return np.arange(len(values))
    values = np.nan_to_num(values, posinf=0, neginf=0)
    magnitudes = np.abs(values)
    strongest = np.argsort(-magnitudes.max(axis=1), kind="stable")
    if method == "peak":
        return strongest[np.argsort(magnitudes.argmax(axis=1)[strongest], kind="stable")]
    if method == "strength" or len(values) < 3:
        return strongest
    head, tail = np.split(strongest, [MOST_CLUSTERED])
    distances = squareform(euclidean_distances(normalize(values[head])), checks=False)
    return np.concatenate([head[leaves_list(linkage(distances, "ward"))], tail])


def pooled(values: Array, most: tuple[int, int]) -> Array:
    """Shrink `values` to at most this shape, keeping the most extreme value of each block.

    Plain resampling would lose the few large cells, which are the ones of interest.
    """
    for axis, (size, limit) in enumerate(zip(values.shape, most, strict=True)):
        if size > limit:
            starts = np.arange(limit) * size // limit
            high, low = (
                np.fmax.reduceat(values, starts, axis),
                np.fmin.reduceat(values, starts, axis),
            )
            values = np.where(high >= -low, high, low)
    return values
