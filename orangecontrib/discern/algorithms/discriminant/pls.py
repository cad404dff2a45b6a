"""Plain PLS-DA: partial least squares on class indicators, with cross-validated components."""

import numpy as np

from ..arrays import Array
from ..progress import Progress, silent
from .sample import memberships
from .specimens import FOLDS, specimen_folds

MOST_COMPONENTS = 30


def pls_coefficients(X: Array, Y: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """Return the (components, columns, classes) coefficients and their offsets, for 1 to `most`.

    This is Dayal and MacGregor's kernel algorithm, which gives NIPALS's fit without deflating X.
    """
    share = weights / weights.sum()
    centre, prevalence = share @ X, share @ Y
    X = X - centre
    moments = X.T @ ((Y - prevalence) * share[:, None])
    rotations, loadings = np.zeros((2, most, X.shape[1]))
    effects, floor = np.zeros((most, Y.shape[1])), 1e-20 * np.square(moments).sum()
    for k in range(most):
        if np.square(moments).sum() <= floor:
            break
        direction = moments @ np.linalg.eigh(moments.T @ moments)[1][:, -1]
        rotations[k] = direction - (loadings[:k] @ direction) @ rotations[:k]
        scores = X @ rotations[k]
        size = share @ scores**2
        loadings[k], effects[k] = (share * scores) @ X / size, rotations[k] @ moments / size
        moments -= size * np.outer(loadings[k], effects[k])
    coefficients = np.cumsum(rotations[:, :, None] * effects[:, None], axis=0)
    return coefficients, prevalence - centre @ coefficients


def best_components(
    X: Array, codes: Array, weights: Array, specimens: Array, progress: Progress = silent
) -> int:
    """Return the fewest components that make the fewest cross-validated mistakes."""
    folds, Y = specimen_folds(codes, specimens), memberships(codes)
    most = min(MOST_COMPONENTS, X.shape[1])
    mistakes = np.zeros(most)
    for fold in np.unique(folds[folds >= 0]):
        progress(fold / FOLDS)
        seen = folds != fold
        coefficients, offsets = pls_coefficients(X[seen], Y[seen], weights[seen], most)
        predicted = (X[~seen] @ coefficients + offsets[:, None]).argmax(axis=2)
        mistakes += (predicted != codes[~seen]) @ weights[~seen]
    return int(mistakes.argmin()) + 1 if folds.max() >= 0 else min(Y.shape[1], most)
