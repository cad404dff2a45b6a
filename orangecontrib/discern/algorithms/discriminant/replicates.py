"""Finds rows that are repeated measurements of one specimen.

Counted as independent, they let a search fit each specimen's quirks, and cross-validation would
reward it for recognising a held-out row's twin.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import betainccinv
from sklearn.utils.extmath import randomized_svd

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.discriminant.inputs import Sample, memberships

FEWEST_COLUMNS, MOST_COLUMNS = 20, 300
MOST_ROWS, MOST_SPECIMENS_PER_COLUMN = 3_000, 3
"""On longer or narrower data, no selection comes near the number of specimens."""
COMPONENTS = 20
LEAST_COSINE = 0.8
CHANCE = 0.01
"""How often an independent Gaussian row would seem to have a twin."""
LEAST_SHARE = 0.2
"""Twins count only if they make this share of the rows redundant."""
LARGEST_GROUP = 32


def specimens(sample: Sample) -> Array | None:
    """Return a number for each row that its replicates share, or None if they do not matter."""
    labelled, columns = np.flatnonzero(sample.codes >= 0), np.flatnonzero(sample.scale)
    if len(labelled) > MOST_ROWS or len(columns) < FEWEST_COLUMNS:
        return None
    codes = sample.codes[labelled]
    spread = columns[:: -(-len(columns) // MOST_COLUMNS)]
    groups = _twins(_directions(sample.Z[np.ix_(labelled, spread)], codes), codes)
    sizes = np.bincount(groups)
    replicated = sizes[groups] <= LARGEST_GROUP
    numbers = np.arange(len(sample.codes))
    numbers[labelled[replicated]] = len(numbers) + groups[replicated]
    redundant = len(numbers) - len(np.unique(numbers))
    wide = len(labelled) - redundant <= MOST_SPECIMENS_PER_COLUMN * len(columns)
    return numbers if wide and redundant >= LEAST_SHARE * len(labelled) else None


def _directions(Z: Array, codes: Array) -> Array:
    """Return each row's deviation from its class in whitened leading components, at length 1.

    Spectra all look alike along their first component. Whitened, only replicates do.
    """
    classes = memberships(codes)
    deviations = Z - (classes.T @ Z / classes.sum(axis=0)[:, None])[codes]
    count = int(np.clip(len(Z) // 4, 1, COMPONENTS))
    scores, sizes, _ = randomized_svd(deviations, count, n_iter=1, random_state=0)
    scores = scores[:, sizes > 1e-6 * np.sqrt(Z.size)]
    return scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-6)


def _twins(directions: Array, codes: Array) -> Array:
    """Group the rows of each class that point the same way more closely than chance allows.

    Rows that do so with other classes about as often share a batch, not a specimen, and stay apart.
    """
    freedom = (directions.shape[1] - 1) / 2
    by_chance = np.sqrt(betainccinv(0.5, freedom, 2 * CHANCE / np.bincount(codes)))
    close = directions @ directions.T > np.maximum(by_chance, LEAST_COSINE)[codes]
    within = close & (codes == codes[:, None])
    own = 2 * (close & ~within).sum(axis=1) < within.sum(axis=1)
    return connected_components(within & own & own[:, None], directed=False)[1]
