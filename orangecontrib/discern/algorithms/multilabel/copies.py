"""Merges copies of training rows, from which a held-out row would otherwise be predicted."""

import numpy as np
import scipy.sparse as sp

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks
from orangecontrib.discern.algorithms.multilabel.targets import Targets

FEWEST_DISTINCT = 30
MOST_COPIES = 10
"""Rows with more copies than this, on average, are taken to be alike by nature."""
MOST_CONFLICTS = 0.1
"""So are they if over this share of the rows with repeated features differ in their labels."""


def without_copies(X: Matrix, targets: Targets, kernel: bool) -> tuple[Matrix, Targets]:
    """Return each distinct row once, with its copies' weight, if the fit could memorise rows."""
    rows, features = X.shape
    fewest, most = max(FEWEST_DISTINCT, rows / MOST_COPIES), rows if kernel else features
    if fewest > most:
        return X, targets
    keys = _keys(X)
    patterns = len(np.unique(keys))
    if patterns == rows or not fewest <= patterns <= most:
        return X, targets
    both = np.column_stack([keys, _keys(np.nan_to_num(targets.Y, nan=2))])
    _, firsts, owners = np.unique(both, axis=0, return_index=True, return_inverse=True)
    originals = firsts[owners]
    if len(firsts) - patterns > MOST_CONFLICTS * (rows - patterns) or any(
        (X[part] != X[originals[part]]).sum() for part in chunks(rows, features)
    ):
        return X, targets
    kept = np.sort(firsts)
    weights = np.bincount(originals, targets.weights)[kept]
    return X[kept], Targets(targets.Y[kept], weights / weights.mean())


def _keys(matrix: Matrix) -> Array:
    """Return a number for each row that its copies share. BLAS might round them differently."""
    mix = np.random.default_rng(0).normal(size=matrix.shape[1])
    return matrix @ mix if sp.issparse(matrix) else np.einsum("ij,j->i", matrix, mix)
