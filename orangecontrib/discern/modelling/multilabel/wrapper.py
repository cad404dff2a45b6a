"""The usual multi-label baselines, around any of Orange's classifiers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Table

from orangecontrib.discern.algorithms.arrays import Array, Matrix
from orangecontrib.discern.algorithms.multilabel import reductions
from orangecontrib.discern.algorithms.multilabel.forest import fit_forest, fit_forest_classifier
from orangecontrib.discern.algorithms.options import check_choice, check_count
from orangecontrib.discern.algorithms.progress import Progress, portion
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.multilabel.base import (
    MultiLabelLearner,
    MultiLabelModel,
    Prediction,
    TrainingSet,
)
from orangecontrib.discern.modelling.multilabel.stock import StockFit

METHODS = {
    "relevance": "Binary relevance",
    "chains": "Classifier chains",
    "powerset": "Label powerset",
}
_LIKELIEST_SET = "the most probable label set"


@dataclass(frozen=True)
class _Scorer:
    """A label's probability is its score."""

    fitted: Any
    labels: int

    def decision_function(self, X: Matrix) -> Array:
        if not X.shape[0]:
            return np.empty((0, self.labels))
        return self.fitted.predict_proba(X)


class WrapperModel(MultiLabelModel):
    """Gives the labels whose probability is over 0.5; label powerset gives the likeliest set.

    Attributes
    ----------
    description : the method and its base learner
    keeps_rows : whether the base learner, as kNN and SVM do, holds training rows
    """

    def __init__(self, training: TrainingSet, fitted: Any, description: str) -> None:
        super().__init__(training, _Scorer(fitted, len(training.labels)))
        self.description = description
        classifiers = getattr(fitted, "classifiers", ())
        self.keeps_rows = any(getattr(member, "keeps_rows", False) for member in classifiers)
        if isinstance(fitted, reductions.Powerset):
            self.rule = replace(self.rule, description=_LIKELIEST_SET)

    def prediction(self, data: Table) -> Prediction:
        if self.rule.description != _LIKELIEST_SET:
            return super().prediction(data)
        labels, scores = self.estimator.fitted.predict(self.coded(data))
        return Prediction(labels == 1, scores)

    def summary(self) -> str:
        """Describe the model in a few lines."""
        lines = [
            self.description,
            f"{len(self.features.names)} features, {len(self.labels)} labels",
            f"Threshold rule: {self.rule.description}",
        ]
        if self.features.ignored:
            lines.append(f"Left out as identifiers: {name_list(self.features.ignored)}")
        if self.keeps_rows:
            lines.append("The base learner keeps training rows, so a saved model contains them.")
        return "\n".join(lines)


class MultiLabelWrapper(MultiLabelLearner):
    """Predicts several labels with a classifier of one target, or with a random forest.

    Parameters
    ----------
    base : an Orange classifier, or None for a multi-output random forest
    method : "relevance", "chains" or "powerset"; unused without `base`
    chains : how many chains are averaged
    trees : the size of the forest
    seed : for the chains' orders, the forest, and a base learner that has no seed of its own
    """

    def __init__(
        self,
        base: Learner | None = None,
        method: str = "relevance",
        chains: int = 10,
        trees: int = 100,
        seed: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        check_choice("method", method, METHODS)
        check_count("chains", chains)
        check_count("trees", trees)
        check_count("seed", seed, least=0)
        self.base, self.method = base, method
        self.chains, self.trees, self.seed = chains, trees, seed
        self.name = self.description

    @property
    def description(self) -> str:
        """The method and its base learner."""
        if self.base is None:
            return "Multi-output random forest"
        return f"{METHODS[self.method]} ({self.base.name})"

    def fit_model(self, training: TrainingSet, progress: Progress) -> WrapperModel:
        progress(0)
        weights = None if training.weights is None else training.weights / training.weights.mean()
        X = training.X if self.base is None else training.X.copy()  # kNN keeps what it is given
        problem = reductions.Problem(X, training.Y, weights, self.seed)
        return WrapperModel(training, self._fit(problem, progress), self.description)

    def _fit(self, problem: reductions.Problem, progress: Progress) -> Any:
        fit: reductions.FitClassifier = fit_forest_classifier
        if self.base is not None:
            fit = StockFit(self.base, problem.X)
            if self.method == "relevance":
                return reductions.fit_relevance(fit, problem, progress)
        guessing = np.isnan(problem.Y).any(axis=0).mean() / 2
        problem = reductions.completed(fit, problem, portion(progress, 0, guessing))
        progress = portion(progress, guessing, 1)
        if self.base is None:
            return fit_forest(problem, self.trees, progress)
        if self.method == "chains":
            return reductions.fit_chains(fit, problem, self.chains, progress)
        return reductions.fit_powerset(fit, problem)
