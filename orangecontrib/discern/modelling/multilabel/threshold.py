"""Learns thresholds for any learner that scores labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Table

from orangecontrib.discern.algorithms.multilabel.thresholds.methods import (
    HeldOutDecisions,
    Thresholding,
)
from orangecontrib.discern.algorithms.progress import Progress, portion, silent

from .base import FoldCache, MultiLabelLearner, MultiLabelModel, ScoredModel
from .baselines import MultiLabelWrapper
from .shrinkage import CanonicalShrinkageLearner


class ThresholdLearner(MultiLabelLearner):
    """Gives the base learner's model, with tuned thresholds and calibrated probabilities.

    Parameters
    ----------
    base : a multi-label learner, or any Orange classifier, which is fitted label by label;
        by default canonical shrinkage regression
    method : "auto", Bierman's "quantile", "optimised" or "transfer", or "fixed"
    measure : "combined", "hamming_loss", "f_score" or "accuracy"
    threshold : the score to exceed, for "fixed"
    by_hand : label names with the cuts that replace the tuned ones

    Examples
    --------
    >>> train, test = load_benchmark("simulated-songs")
    >>> ThresholdLearner(measure="hamming_loss")(train).rule.description
    'automatic, for Hamming loss'

    References
    ----------
    Bierman. Interpretable multi-label classification by means of multivariate linear regression.
    """

    def __init__(
        self,
        base: Learner | None = None,
        method: str = "auto",
        measure: str = "combined",
        threshold: float = 0.5,
        by_hand: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.base, self.by_hand = base, by_hand
        self.method, self.measure, self.threshold = method, measure, threshold
        self.name = f"{self._scorer().name}; {self._thresholding()}"

    def __call__(
        self, data: Table, progress_callback: Progress | None = None, cache: FoldCache | None = None
    ) -> Any:
        """Return the model fitted to `data`, whose targets are the labels."""
        progress = progress_callback or silent
        scored = self.scored_model(data, portion(progress, 0, 0.9), cache)
        return self.thresholded(scored, portion(progress, 0.9, 1))

    def scored_model(
        self, data: Table, progress: Progress, cache: FoldCache | None = None
    ) -> ScoredModel:
        """Return the base learner's model and held-out scores, which serve every method."""
        return self._scorer().scored_model(data, progress, cache)

    def thresholded(self, scored: ScoredModel, progress: Progress = silent) -> MultiLabelModel:
        """Return the scored model with this learner's thresholds."""
        rule = self._thresholding().fit(scored.scores, progress)
        cuts = self.by_hand or {}
        chosen = {k: cuts[name] for k, name in enumerate(scored.model.labels) if name in cuts}
        model = scored.with_rule(rule.with_cuts(chosen))
        model.name = self.name
        return model

    def _scorer(self) -> MultiLabelLearner:
        if self.base is None:
            return CanonicalShrinkageLearner()
        return (
            self.base if isinstance(self.base, MultiLabelLearner) else MultiLabelWrapper(self.base)
        )

    def _thresholding(self) -> Thresholding:
        return Thresholding(self.method, self.measure, self.threshold)


def threshold_columns(labels: tuple[str, ...], decisions: HeldOutDecisions) -> dict[str, Any]:
    """Return each label's cut, and how often it is present and given in the held-out rows."""
    rule = decisions.rule
    return {
        "Label": labels,
        "Threshold": np.where(np.isfinite(rule.cuts), rule.cuts, np.nan),
        "Present": decisions.training.targets.means,
        "Given": decisions.given.mean(axis=0),
        "Set": ["by hand" if k in rule.by_hand else "" for k in range(len(labels))],
    }
