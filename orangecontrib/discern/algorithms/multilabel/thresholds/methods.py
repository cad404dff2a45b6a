"""Learns a threshold rule by any of the methods, and shows what its cuts trade."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...estimators import check_choice
from ...progress import Progress, silent
from .paper import forces_label, optimised_rule, quantile_rule, transfer_rule
from .rule import ThresholdRule
from .scores import MEASURES, TrainingScores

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
            return quantile_rule(training, 1 - prevalence)
        if self.method == "optimised":
            return optimised_rule(training, self.measure, progress)
        if self.method == "transfer":
            return transfer_rule(training, self.measure, progress)
        cuts = np.full(len(prevalence), float(self.threshold))
        return ThresholdRule(cuts, force_label=forces_label(training))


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


RELATIVES = (0.0, 0.2, 0.35, 0.5, 0.65)
CANDIDATES = 24
MOST_ROWS = 3_000


def auto_rule(training: TrainingScores, measure: str, progress: Progress) -> ThresholdRule:
    """Return the rule that does best, by `measure`, on the held-out scores."""
    rows = slice(MOST_ROWS)
    probabilities = training.calibration(training.held_out[rows])
    count, labels = probabilities.shape
    top_label = probabilities.argmax(axis=1)
    top = probabilities[np.arange(count), top_label]
    top_known, top_right = (
        a[np.arange(count), top_label] for a in (training.known, training.present)
    )
    # Only a row's highest probabilities can cross a threshold.
    likely = (probabilities >= top[:, None] / 6) & training.known[rows]
    row, label = np.divmod(np.flatnonzero(likely), labels)
    values, right = probabilities[row, label], training.present[row, label]
    most_given = 3 * training.sizes[0][rows].sum() + count

    force, best = forces_label(training), (-np.inf, 0.0, 0.5)
    for relative in RELATIVES if labels > 1 else RELATIVES[:1]:
        progress(relative)
        margins = values - relative * top[row]
        # Below 0, a row whose top probability is low would get every label.
        ordered = np.sort(np.append(margins[margins > 0], 1e-5))[-most_given:]
        cuts = np.linspace(ordered[0] - 1e-6, ordered[-1] + 1e-6, CANDIDATES)
        passed = np.searchsorted(cuts, margins)
        forced = force & (top * (1 - relative) <= cuts[:, None])
        hits = _counts_above(passed[right], row[right], count) + forced * top_right
        given = _counts_above(passed, row, count) + forced * top_known
        merit = np.nan_to_num(training.merit(measure, hits, given, rows))
        if merit.max() > best[0]:
            # Where the labels separate cleanly many cuts tie, and the middle one is the safest.
            best = (merit.max(), relative, np.median(cuts[merit == merit.max()]))
    _, relative, cut = best
    return ThresholdRule(np.full(labels, float(cut)), training.calibration, relative, force)


def _counts_above(passed: Array, row: Array, rows: int) -> Array:
    """Return how many cells of each row are above each cut, (cuts, rows)."""
    counts = np.bincount(passed * rows + row, minlength=(CANDIDATES + 1) * rows)
    return counts.reshape(-1, rows)[:0:-1].cumsum(axis=0)[::-1].astype(np.float32)
