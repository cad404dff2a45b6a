"""Screeners as Orange preprocessors, and the Bayes factor as a scorer for Rank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names_duplicates
from Orange.preprocess import Preprocess
from Orange.preprocess.score import Scorer

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.discriminant.screening import (
    BayesFactorScreen,
    KolmogorovScreen,
)
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.data.tables import column_table, with_features
from orangecontrib.discern.data.wording import name_list

from .classes import Classified

NamedPartition = tuple[tuple[str, ...], ...]


def in_words(partition: Iterable[Iterable[str]]) -> str:
    """Spell a partition as in "Chicken | Turkey | Beef, Lamb, Pork"."""
    return " | ".join(", ".join(block) for block in partition)


@dataclass(frozen=True)
class Rankings:
    """The evidence of each numeric feature for each subproblem, and what was kept.

    Attributes
    ----------
    family : which partitions were scored, in words
    partitions : each a tuple of blocks of class names
    scores : (partitions, features) values of `measure`
    kept : indices into `features`, best first
    """

    measure: str
    family: str
    partitions: list[NamedPartition]
    features: tuple[Variable, ...]
    scores: Array
    kept: Array

    @property
    def selected(self) -> list[Variable]:
        """The kept features, best first."""
        return [self.features[i] for i in self.kept]

    def reduce(self, data: Table) -> Table:
        """Return `data` with the kept features only, in their original order."""
        return with_features(data, {feature.name for feature in self.selected})

    @cached_property
    def titles(self) -> list[str]:
        """Each partition in words."""
        return [in_words(partition) or self.family.capitalize() for partition in self.partitions]

    def as_table(self) -> Table:
        """Return a row per feature, with the order in which it was kept and all its scores."""
        order = np.full(len(self.features), np.nan)
        order[self.kept] = np.arange(1, len(self.kept) + 1)
        titles = get_unique_names_duplicates(["Feature", "Order kept", *self.titles])
        columns: list[Any] = [[feature.name for feature in self.features], order, *self.scores]
        return column_table("Rankings", dict(zip(titles, columns, strict=True)))


class BayesFactorRankings(Rankings):
    """Rankings whose scores are log Bayes factors."""

    @property
    def log_bayes_factors(self) -> Array:
        """(partitions, features) evidence that the feature tells the blocks apart."""
        return self.scores


class Screener(Preprocess, Scorer):
    """Keeps the best numeric features. As a learner's preprocessor it is refitted in each fold.

    It is also a scorer, so that Rank takes it on its Scorer input.
    """

    feature_type = ContinuousVariable
    class_type = DiscreteVariable
    supports_sparse_data = True
    learner_adequacy_err_msg = "It needs a categorical class."

    def __call__(self, data: Table, progress: Progress = silent) -> Table:
        return self.rankings(data, progress).reduce(data)

    def rankings(self, data: Table, progress: Progress = silent) -> Rankings:
        """Return the evidence behind the selection."""
        raise NotImplementedError

    def score_data(self, data: Table, feature: None = None) -> Array:
        """Return one row: each feature's best score in any partition, NaN if it is categorical."""
        scores = np.full((1, len(data.domain.attributes)), np.nan)
        numeric = [variable.is_continuous for variable in data.domain.attributes]
        scores[0, numeric] = self.rankings(data).scores.max(axis=0)
        return scores


class BayesFactorScreener(Screener):
    """Keeps the best features of every partition of the classes, so hard subproblems get theirs.

    Parameters
    ----------
    n_variables : how many to keep
    max_correlation : skip a feature this correlated with a kept one; None skips none
    partitions : use only these, each given as blocks of class names

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> BayesFactorScreener(5)(oils).X.shape
    (160, 5)

    References
    ----------
    Mattei, Bouveyron, Fop and Murphy. Variable screening for high-dimensional discriminant analysis
    with food authenticity applications.
    """

    name = "Log Bayes factor"

    def __init__(
        self,
        n_variables: int = 50,
        max_correlation: float | None = 0.999,
        partitions: Sequence[Sequence[Sequence[str]]] | None = None,
    ) -> None:
        self.n_variables = n_variables
        self.max_correlation = max_correlation
        self.partitions = partitions

    def rankings(self, data: Table, progress: Progress = silent) -> BayesFactorRankings:
        coded = Classified.of(data)
        values = coded.target.values
        screen = BayesFactorScreen(self.n_variables, self.max_correlation, self._coded(values))
        screen.fit(coded.X, coded.y, progress)
        names = [values[int(code)] for code in screen.classes_]
        partitions = [
            tuple(tuple(names[k] for k in block) for block in partition)
            for partition in screen.partitions_
        ]
        return BayesFactorRankings(
            self.name,
            screen.family_,
            partitions,
            coded.features.sources,
            screen.log_bayes_factors_,
            screen.selected_,
        )

    def _coded(self, values: Sequence[str]) -> list[list[list[int]]] | None:
        if self.partitions is None:
            return None
        named = {name for partition in self.partitions for block in partition for name in block}
        if strange := sorted(named.difference(values), key=str):
            raise ValueError(f"The chosen partitions name unknown classes: {name_list(strange)}.")
        return [[[values.index(name) for name in block] for block in p] for p in self.partitions]


class KolmogorovScreener(Screener):
    """Keeps the `n_variables` features whose distributions differ most between two classes.

    Parameters
    ----------
    n_variables : how many to keep

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> KolmogorovScreener(5)(oils).X.shape
    (160, 5)

    References
    ----------
    Mai and Zou (2015). The fused Kolmogorov filter.
    """

    name = "Kolmogorov distance"

    def __init__(self, n_variables: int = 50) -> None:
        self.n_variables = n_variables

    def rankings(self, data: Table, progress: Progress = silent) -> Rankings:
        coded = Classified.of(data)
        screen = KolmogorovScreen(self.n_variables).fit(coded.X, coded.y, progress)
        return Rankings(
            self.name,
            "the most distant pair of classes",
            [()],
            coded.features.sources,
            screen.statistics_[None],
            screen.selected_,
        )


class BayesFactorScorer(BayesFactorScreener):
    """Scores features by their largest log Bayes factor, and is called like Orange's scorers.

    Parameters
    ----------
    partitions : as for `BayesFactorScreener`

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> BayesFactorScorer()(oils).shape
    (300,)

    References
    ----------
    Mattei, Bouveyron, Fop and Murphy. Variable screening for high-dimensional discriminant analysis
    with food authenticity applications.
    """

    def __call__(self, data: Table, feature: Any = None) -> Any:
        """Return the score of `feature`, or an array with those of all features."""
        if feature is not None:
            data = with_features(data, {data.domain[feature].name})
        if unfit := [v.name for v in data.domain.attributes if not v.is_continuous]:
            raise ValueError(
                f"Bayes factors cannot score categorical features: {name_list(unfit)}."
            )
        scores = self.score_data(data)[0]
        return scores if feature is None else scores[0]
