"""Marginal evidence that a variable tells classes apart."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.discriminant.inputs import memberships, standardise
from orangecontrib.discern.algorithms.discriminant.partitions import Block, Partition
from orangecontrib.discern.algorithms.progress import Progress, silent


def log_bayes_factors(
    X: Array, codes: Array, partitions: Sequence[Partition], progress: Progress = silent
) -> Array:
    """Return (partitions, features) log Bayes factors of "a Gaussian per block" against "one".

    `codes` holds class indices. A missing value is left out of its own column only.
    """
    members = memberships(codes).T
    subsets, signs = _subset_terms(partitions, len(members))
    factors = np.empty((len(partitions), X.shape[1]))
    for part in chunks(X.shape[1], max(len(X), *signs.shape)):
        Z = standardise(X[:, part])[0]
        known = np.isfinite(X[:, part])
        counts = members @ (known[:, :1] if known.all() else known)
        moments = (subsets @ moment for moment in (counts, members @ Z, members @ Z**2))
        factors[:, part] = signs @ log_marginal_likelihood(*moments)
        progress(part.stop / X.shape[1])
    return factors


def log_marginal_likelihood(n: Array, total: Array, squares: Array) -> Array:
    """Return the evidence for `n` standardised values under the unit-information prior."""
    constant = gammaln((n + 1) / 2) - gammaln(0.5) - (n * np.log(np.pi) + np.log1p(n)) / 2
    return constant - (n + 1) / 2 * np.log1p(squares - total**2 / (n + 1))


def _subset_terms(partitions: Sequence[Partition], n_classes: int) -> tuple[Array, csr_array]:
    """Return the distinct subsets of classes, and each one's sign in each log Bayes factor."""
    index: dict[Block, int] = {}
    rows, columns, signs = [], [], []
    for row, blocks in enumerate(partitions):
        union = tuple(sorted(sum(blocks, ())))
        columns += [index.setdefault(subset, len(index)) for subset in (*blocks, union)]
        rows += [row] * (len(blocks) + 1)
        signs += [1.0] * len(blocks) + [-1.0]
    subsets = np.zeros((len(index), n_classes))
    for subset, row in index.items():
        subsets[row, subset] = 1
    return subsets, csr_array((signs, (rows, columns)))


def kolmogorov_statistics(X: Array, codes: Array, progress: Progress = silent) -> Array:
    """Return each feature's largest Kolmogorov-Smirnov distance between two classes."""
    n_classes = codes.max() + 1
    statistics = np.empty(X.shape[1])
    for part in chunks(X.shape[1], len(X) * n_classes):
        order = np.argsort(X[:, part].T, axis=1)
        values = np.take_along_axis(X[:, part].T, order, axis=1)
        hits = (codes[order] == np.arange(n_classes)[:, None, None]) & np.isfinite(values)
        below = hits.cumsum(axis=2)
        with np.errstate(invalid="ignore"):  # a class with no value has no distribution
            shares = below / below[:, :, -1:]
        gaps = np.fmax.reduce(shares) - np.fmin.reduce(shares)
        statistics[part] = gaps[:, :-1].max(axis=1, where=values[:, :-1] < values[:, 1:], initial=0)
        progress(part.stop / X.shape[1])
    return statistics
