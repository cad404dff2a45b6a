"""The dual solver along a whole path of ridges, with whole groups of rows held out.

One eigendecomposition gives G, the inverse of the penalised Gram matrix, for every ridge. The
residuals of a group I under the fit without it are then `solve(G[I, I], (G Y)[I])`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array

RIDGES = 10.0 ** np.arange(-9, 1)
"""As shares of the Gram matrix's trace."""


class PathFit(NamedTuple):
    """Scores are `inner products with the rows @ amounts + offset`."""

    ridge: float
    amounts: Array
    offset: Array
    held_out: Array


def best_ridge_fit(gram: Array, Y: Array, weights: Array, groups: Array) -> PathFit:
    """Return the fit to Y (rows, targets) with the least held-out squared error."""
    share, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    row_means = gram @ share
    gram = (gram - row_means - row_means[:, None] + share @ row_means) * roots * roots.T
    trace = max(float(np.trace(gram)), 1e-300)
    # The direction of the mean is lifted above all others, and left out: it has no penalty.
    values, vectors = np.linalg.eigh(gram / trace + 2 * roots * roots.T / weights.sum())
    vectors, inverses = vectors[:, :-1], 1 / (values[:-1].clip(0) + RIDGES[:, None])
    solutions = vectors @ (inverses[:, :, None] * (vectors.T @ (Y * roots)))
    residuals = np.empty_like(solutions)
    for rows in equal_groups(groups):
        blocks = diagonal_blocks(vectors, inverses, rows)
        if rows.shape[1] == 1:
            residuals[:, rows] = solutions[:, rows] / blocks
        else:
            residuals[:, rows] = np.linalg.solve(blocks, solutions[:, rows])
    best = np.square(residuals).sum(axis=(1, 2)).argmin()
    amounts = solutions[best] * roots / trace
    offset = share @ Y - row_means @ amounts
    return PathFit(RIDGES[best] * trace, amounts, offset, Y - residuals[best] / roots)


def equal_groups(groups: Array) -> Iterator[Array]:
    """Yield the rows of all the groups of each size, as (groups, size)."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)


def diagonal_blocks(vectors: Array, inverses: Array, rows: Array) -> Array:
    """Return G[I, I] for each ridge and each group I of `rows`: (ridges, groups, size, size)."""
    own = vectors[rows]
    if rows.shape[1] == 1:
        return (inverses @ np.square(own[:, 0]).T)[:, :, None, None]
    return (own * inverses[:, None, None]) @ own.transpose(0, 2, 1)
