"""Fills missing training values from the columns that are most like theirs.

A column's mean would be a gross outlier among wavelengths that are almost collinear. The most
correlated columns of a spectrum are its neighbours, and finding them needs no order.
"""

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.progress import Progress, silent

HELPERS = 4
MOST_CANDIDATES = 2_500


def fill_gaps(Z: Array, missing: Array, progress: Progress = silent) -> None:
    """Replace the `missing` values of standardised data, which are 0, by regression, in place."""
    gappy = np.flatnonzero(missing.any(axis=0) & Z.any(axis=0))
    if not len(gappy):
        return
    # Columns that are alike have like keys, so an even sample of the keys serves them all.
    keys = np.random.default_rng(0).normal(size=len(Z)) @ Z
    pool = np.argsort(keys)[:: -(-len(keys) // MOST_CANDIDATES)]
    candidates, known = Z[:, pool], ~missing[:, pool]
    counted = known.astype(np.float32)
    lengths = np.sqrt(np.maximum(known.sum(axis=0), 1))
    for part in chunks(len(gappy), max(len(Z), len(pool))):
        columns = gappy[part]
        gaps = missing[:, columns].astype(np.float32)
        useful = gaps.T @ counted > gaps.sum(axis=0)[:, None] / 2
        likeness = np.abs(Z[:, columns].T @ candidates) / lengths * useful
        best = np.argpartition(-likeness, min(HELPERS, len(pool)) - 1, axis=1)[:, :HELPERS]
        progress(part.start / len(gappy))
        for column, helpers, alike in zip(columns, best, likeness, strict=True):
            helpers = helpers[alike[helpers] > 0]
            _regress(Z[:, column], missing[:, column], candidates[:, helpers], known[:, helpers])


def _regress(values: Array, gaps: Array, helpers: Array, known: Array) -> None:
    """Fill each gap from the helpers that its row has."""
    design = np.column_stack([np.ones(len(values)), helpers])
    whole = ~gaps & known.all(axis=1)
    if whole.sum() < 4 * design.shape[1]:
        return
    used = np.column_stack([np.ones(gaps.sum()), known[gaps]])
    gram = design[whole].T @ design[whole] * used[:, None] * used[:, :, None]
    gram += 1e-10 * whole.sum() * np.eye(design.shape[1])
    moments = values[whole] @ design[whole] * used
    values[gaps] = (design[gaps] * np.linalg.solve(gram, moments[..., None])[..., 0]).sum(axis=1)
