"""Canonical shrinkage regression as an Orange learner."""

from dataclasses import fields, replace
from typing import Any

from Orange.data import Table

from orangecontrib.discern.algorithms.multilabel.regression import fit_regression
from orangecontrib.discern.algorithms.multilabel.settings import Settings
from orangecontrib.discern.algorithms.multilabel.thresholds import Thresholding
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.modelling.multilabel.base import MultiLabelLearner
from orangecontrib.discern.modelling.multilabel.feature_selector import MultiLabelFeatureSelector
from orangecontrib.discern.modelling.multilabel.scoring import ScoredModel, cross_validated_scores
from orangecontrib.discern.modelling.multilabel.shrinkage_model import CanonicalShrinkageModel


class CanonicalShrinkageLearner(MultiLabelLearner):
    """Regresses all the labels on the features, and shrinks along their canonical directions.

    Whatever is "auto" is chosen from leave-one-out scores on the training data. The parameters
    are those of `Settings`; `ridge=0` with a named `shrinkage` is Bierman's fit.
    """

    name = "Canonical Shrinkage Regression"

    def __init__(
        self,
        shrinkage: str = "auto",
        ridge: str | float = "auto",
        rank: str | int = "auto",
        kernel: str | None = None,
        scaling: str = "auto",
        landmarks: str | int = "auto",
        bootstrap: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        self.shrinkage, self.ridge, self.rank, self.kernel = shrinkage, ridge, rank, kernel
        self.scaling, self.landmarks, self.bootstrap = scaling, landmarks, bootstrap
        self.settings()  # refuses bad values at once

    def settings(self) -> Settings:
        """Return the parameters, checked."""
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> Any:
        """Return the `CanonicalShrinkageModel` fitted to `data`, whose targets are the labels."""
        progress = progress_callback or silent
        scored = self.scored_model(data, portion(progress, 0, 0.95))
        return scored.with_rule(Thresholding().fit(scored.scores, portion(progress, 0.95, 1)))

    def scored_model(self, data: Table, progress: Progress) -> ScoredModel:
        """Return the regression, with no thresholds yet, and its held-out scores."""
        if not any(isinstance(p, MultiLabelFeatureSelector) for p in self.active_preprocessors):
            return self._regress(data, self.settings(), progress)
        # Leave-one-out scores would be flattered by features that were chosen on all rows.
        scored = self._regress(data, self.settings(), portion(progress, 0, 0.2))
        plain = replace(self.settings(), bootstrap=0)
        scores = cross_validated_scores(
            lambda part, step: self._regress(part, plain, step).model,
            data,
            portion(progress, 0.2, 1),
        )
        return ScoredModel(scored.model, scores)

    def _regress(self, data: Table, settings: Settings, progress: Progress) -> ScoredModel:
        domain = data.domain
        if not self.preprocessors:
            settings.check_size(len(data), len(domain.attributes), len(domain.class_vars))
        training = self.training_set(data)
        regression, scores = fit_regression(
            training.X, training.Y, training.weights, settings, progress
        )
        return ScoredModel(self.named(CanonicalShrinkageModel(training, regression)), scores)
