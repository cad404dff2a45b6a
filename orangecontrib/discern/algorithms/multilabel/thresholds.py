"""Learns a threshold rule by any of the methods, and shows what its cuts trade."""

from dataclasses import dataclass, replace

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel import paper_thresholds
from orangecontrib.discern.algorithms.multilabel.auto_threshold import auto_rule
from orangecontrib.discern.algorithms.multilabel.rule import ThresholdRule
from orangecontrib.discern.algorithms.multilabel.training_scores import MEASURES, TrainingScores
from orangecontrib.discern.algorithms.options import check_choice
from orangecontrib.discern.algorithms.progress import Progress, silent

METHODS = {
    "auto": "automatic",
    "quantile": "quantile",
    "optimised": "optimised per label",
    "transfer": "transferred quantile",
    "fixed": "fixed",
}
TUNED = ("auto", "optimised", "transfer")
"""The methods that tune for a measure."""


@dataclass(frozen=True)
class Thresholding:
    """How to learn the rule: a `method`, the `measure` it tunes for, and the fixed `threshold`."""

    method: str = "auto"
    measure: str = "combined"
    threshold: float = 0.5

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("measure", self.measure, MEASURES)
        if not np.isfinite(self.threshold):
            raise ValueError(f"threshold must be a finite number, not {self.threshold}.")

    def __str__(self) -> str:
        if self.method == "fixed":
            return f"fixed at {self.threshold:g}"
        goal = f", for {MEASURES[self.measure]}" if self.method in TUNED else ""
        return METHODS[self.method] + goal

    def fit(self, training: TrainingScores, progress: Progress = silent) -> ThresholdRule:
        """Return the rule. A label that never, or always, occurs is never, or always, given."""
        rule, targets = self._tune(training, progress), training.targets
        cuts = np.where(targets.varying, rule.cuts, np.where(targets.means, -np.inf, np.inf))
        shares = None if rule.shares is None else np.where(targets.varying, rule.shares, np.nan)
        return replace(rule, cuts=cuts, shares=shares, description=str(self))

    def _tune(self, training: TrainingScores, progress: Progress) -> ThresholdRule:
        prevalence = training.targets.means
        if self.method == "auto":
            return auto_rule(training, self.measure, progress)
        if self.method == "quantile":
            return paper_thresholds.quantile_rule(training, 1 - prevalence)
        if self.method == "optimised":
            return paper_thresholds.optimised_rule(training, self.measure, progress)
        if self.method == "transfer":
            return paper_thresholds.transfer_rule(training, self.measure, progress)
        cuts = np.full(len(prevalence), float(self.threshold))
        return ThresholdRule(cuts, force_label=paper_thresholds.forces_label(training))


@dataclass(frozen=True)
class LabelProfile:
    """One label's held-out margins in bins between `edges`, and the measure for a cut at each.

    `present` and `absent` are the shares of the rows with and without the label in each bin.
    """

    edges: Array
    present: Array
    absent: Array
    measure: Array


class HeldOutDecisions:
    """A rule's decisions on the held-out scores of the training rows."""

    def __init__(self, training: TrainingScores, rule: ThresholdRule) -> None:
        self.training, self.rule = training, rule
        self.values = rule.values(training.held_out)
        self.margins = rule.margins(self.values)
        self.given = rule.decide(self.values, rule.cuts)

    def measure(self, name: str) -> float:
        """Return a measure of the decisions."""
        return abs(float(self.training.merit(name, *self.training.counts(self.given))))

    def profile(self, label: int, measure: str, bins: int = 40) -> LabelProfile:
        """Return what moving this label's cut would do, all other decisions staying as they are."""
        training, margins = self.training, self.margins[:, label]
        known, present = training.known[:, label], training.present[:, label]
        edges = np.histogram_bin_edges(margins.astype(float), bins)
        hits, size = training.counts(self.given)
        change = ((margins > edges[:, None]).astype(int) - self.given[:, label]) * known
        curve = np.abs(training.merit(measure, hits + change * present, size + change))
        shares = [
            np.histogram(margins[rows], edges)[0] / max(np.count_nonzero(rows), 1)
            for rows in (present, known & ~present)
        ]
        return LabelProfile(edges, shares[0], shares[1], curve)
