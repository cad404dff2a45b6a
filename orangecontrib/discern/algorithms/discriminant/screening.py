"""Screeners: keep a few variables by cheap marginal evidence."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense
from orangecontrib.discern.algorithms.discriminant.evidence import (
    kolmogorov_statistics,
    log_bayes_factors,
)
from orangecontrib.discern.algorithms.discriminant.inputs import standardise, training_arrays
from orangecontrib.discern.algorithms.discriminant.partitions import among, choose_partitions
from orangecontrib.discern.algorithms.estimators import Estimator
from orangecontrib.discern.algorithms.options import check_count
from orangecontrib.discern.algorithms.progress import Progress, portion, silent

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

    `partitions` limits it to given ones, as blocks of class values. Fitting sets `family_`,
    `partitions_` (blocks of indices into `classes_`) and `log_bayes_factors_`.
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
    """Keep the variables whose distributions differ most between two classes, in `statistics_`."""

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
