"""Screeners: keep a few variables by cheap marginal evidence that they tell classes apart."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Matrix, chunks, dense
from ..estimators import Estimator, check_count
from ..progress import Progress, portion, silent
from .partitions import Block, Partition, among, choose_partitions
from .sample import memberships, standardise, training_arrays

CHOSEN = "chosen partitions"
NOMINEES_AT_ONCE = 32


def round_robin(scores: Array) -> Array:
    """Order features by their best rank in any row of `scores`, then by their best score."""
    n_features = scores.shape[1]
    ranks = np.arange(n_features)
    best_rank = np.full(n_features, n_features)
    for row in scores:
        np.minimum.at(best_rank, np.argsort(-row), ranks)
    return np.lexsort((-scores.max(axis=0), best_rank))


def decorrelated_round_robin(
    X: Array, scores: Array, count: int, max_correlation: float, progress: Progress = silent
) -> Array:
    """Keep `count` features in rounds, in which each row of `scores` nominates its best free one.

    A feature is free until it, or one that correlates with it by `max_correlation`, is kept.
    """
    Z = standardise(X, lambda _: progress(0))[0]
    lengths = np.sqrt(np.einsum("ij,ij->j", Z, Z))
    limits = (max_correlation - 1e-12) * lengths  # so that 1 still finds duplicates
    free = lengths > 0
    kept: list[int] = []
    nominees: list[int] = []
    while len(kept) < count and free.any():
        progress(len(kept) / count)
        if not nominees:
            offers = np.where(free, scores, -np.inf)
            nominees = list(dict.fromkeys(offers.argmax(axis=1)[np.argsort(-offers.max(axis=1))]))
        batch, nominees = nominees[:NOMINEES_AT_ONCE], nominees[NOMINEES_AT_ONCE:]
        apart = np.abs((Z[:, batch] / lengths[batch]).T @ Z) < limits
        for column, others in zip(batch, apart, strict=True):
            if free[column]:
                kept.append(column)
                free &= others
                free[column] = False
    return np.array(kept[:count], dtype=int)


def _first_varying(X: Array, order: Array, count: int) -> Array:
    varies = np.fmax.reduce(X) > np.fmin.reduce(X)
    return order[varies[order]][:count]


class _Screen(SelectorMixin, Estimator):
    """What both screeners share. `selected_` holds the kept columns, best first."""

    n_variables: int
    selected_: Array

    def _labelled(self, X: Matrix, y: Array) -> tuple[Matrix, Array]:
        check_count("n_variables", self.n_variables)
        X, self.classes_, codes, _ = training_arrays(self, X, y)
        return (X, codes) if codes.min() >= 0 else (X[codes >= 0], codes[codes >= 0])

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


class BayesFactorScreen(_Screen):
    """Keep the best variables of every partition of the classes.

    Fitting sets `family_`, `partitions_` (blocks of indices into `classes_`) and
    `log_bayes_factors_`.

    Parameters
    ----------
    n_variables, max_correlation, partitions : see `BayesFactorScreener`; blocks hold class values

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> BayesFactorScreen(5).fit_transform(oils.X, oils.Y).shape
    (160, 5)

    References
    ----------
    Mattei, Bouveyron, Fop and Murphy. Variable screening for high-dimensional discriminant analysis
    with food authenticity applications.
    """

    def __init__(
        self,
        n_variables: int = 50,
        max_correlation: float | None = 0.999,
        partitions: Sequence[Iterable[Iterable]] | None = None,
    ) -> None:
        self.n_variables = n_variables
        self.max_correlation = max_correlation
        self.partitions = partitions

    def fit(self, X: Matrix, y: Array, progress: Progress = silent) -> Self:
        """Score the columns of `X` on the rows whose class is not NaN."""
        if self.max_correlation is not None and not 0 < self.max_correlation <= 1:
            raise ValueError(
                f"max_correlation must be above 0 and at most 1, not {self.max_correlation!r}."
            )
        X, codes = self._labelled(X, y)
        if self.partitions is None:
            self.family_, self.partitions_ = choose_partitions(len(self.classes_), X.shape[1])
        else:
            self.family_, self.partitions_ = CHOSEN, among(self.partitions, self.classes_.tolist())
        X = dense(X)
        self.log_bayes_factors_ = scores = log_bayes_factors(
            X, codes, self.partitions_, portion(progress, 0, 0.6)
        )
        if self.max_correlation is None:
            self.selected_ = _first_varying(X, round_robin(scores), self.n_variables)
        else:
            self.selected_ = decorrelated_round_robin(
                X, scores, self.n_variables, self.max_correlation, portion(progress, 0.6, 1)
            )
        return self


class KolmogorovScreen(_Screen):
    """Keep the variables whose distributions differ most between two classes, in `statistics_`.

    Parameters
    ----------
    n_variables : how many to keep

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> KolmogorovScreen(5).fit_transform(oils.X, oils.Y).shape
    (160, 5)

    References
    ----------
    Mai and Zou (2015). The fused Kolmogorov filter.
    """

    def __init__(self, n_variables: int = 50) -> None:
        self.n_variables = n_variables

    def fit(self, X: Matrix, y: Array, progress: Progress = silent) -> Self:
        """Score the columns of `X` on the rows whose class is not NaN."""
        X, codes = self._labelled(X, y)
        X = dense(X)
        self.statistics_ = kolmogorov_statistics(X, codes, progress)
        order = np.argsort(-self.statistics_, kind="stable")
        self.selected_ = _first_varying(X, order, self.n_variables)
        return self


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
