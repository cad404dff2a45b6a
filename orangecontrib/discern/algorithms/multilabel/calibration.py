"""Per-label probabilities from scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.histogram import Histogram

BINS = 48
SLOPE_PULL = 2.0
"""The precision of the prior that pulls each label's slope to the mean of all."""


@dataclass(frozen=True)
class Calibration:
    """The probability is `expit(slope * asinh(score / width) + intercept)`; arrays are (labels,).

    The asinh tames the long upper tail that a rare label's scores have.
    """

    slopes: Array
    intercepts: Array
    widths: Array

    def __call__(self, scores: Array) -> Array:
        """Return the probabilities for (rows, labels) scores, in their precision."""
        dtype = np.result_type(scores, np.float32)
        values = scores / self.widths.astype(dtype)
        # Through log and exp, which NumPy vectorises, this is several times faster than arcsinh.
        sizes = np.square(values)
        sizes += 1
        np.sqrt(sizes, out=sizes)
        sizes += np.abs(values)
        values = np.copysign(np.log(sizes, out=sizes), values, out=values)
        values *= -self.slopes.astype(dtype)
        values -= self.intercepts.astype(dtype)
        values = np.exp(np.minimum(values, 80, out=values), out=values)
        values += 1
        return np.reciprocal(values, out=values)

    def scores_for(self, probabilities: Array) -> Array:
        """Return the scores that have these probabilities; infinite outside 0 to 1."""
        with np.errstate(over="ignore"):
            odds = logit(np.clip(probabilities, 0, 1))
            return self.widths * np.sinh((odds - self.intercepts) / self.slopes)

    def of_label(self, label: int) -> Self:
        """Return the curve of one label."""
        return type(self)(self.slopes[label], self.intercepts[label], self.widths[label])

    @classmethod
    def fit(cls, scores: Array, truth: Array, weights: Array, prevalence: Array) -> Self:
        """Fit to held-out `scores` on the 0/1 scale and their `truth`, both (rows, labels)."""
        histogram = Histogram(np.clip(scores, -1, 2), BINS)
        positive, known = histogram.by_truth(truth, weights)
        centres = (histogram.edges[:, 1:] + histogram.edges[:, :-1]) / 2
        share = (known + 1e-9) / (known + 1e-9).sum(axis=1, keepdims=True)
        widths = 2 * _mean_and_deviation(centres, share)[1] + 1e-3
        bent = np.arcsinh(centres / widths)
        middle, spread = _mean_and_deviation(bent, share)
        spread += 1e-3
        # Half a row that is positive at the label's prevalence keeps every estimate finite.
        rate = np.clip(prevalence, 1e-3 / len(scores), 1 - 1e-3 / len(scores))[:, None]
        slopes, intercepts = _logistic(
            (bent - middle) / spread, positive + share * rate / 2, known + share / 2
        )
        slopes = slopes / spread[:, 0]
        return cls(slopes, intercepts - slopes * middle[:, 0], widths[:, 0])


def _mean_and_deviation(values: Array, share: Array) -> tuple[Array, Array]:
    mean = (values * share).sum(axis=1, keepdims=True)
    return mean, np.sqrt(((values - mean) ** 2 * share).sum(axis=1, keepdims=True))


def _logistic(x: Array, positive: Array, total: Array) -> tuple[Array, Array]:
    """Fit a rising logistic curve to each row of binned counts, by damped Newton steps."""
    seen = positive.sum(axis=1)
    intercepts = logit(seen / total.sum(axis=1))
    evidence = np.minimum(np.minimum(seen, total.sum(axis=1) - seen), 10)
    slopes = np.full(len(x), 0.5)
    for _ in range(40):
        p = expit(slopes[:, None] * x + intercepts[:, None])
        residual, curvature = positive - total * p, total * p * (1 - p)
        pull = SLOPE_PULL * (slopes - (slopes @ evidence + 1) / (evidence.sum() + 1))
        g0, g1 = residual.sum(axis=1), (residual * x).sum(axis=1) - pull
        h00, h01 = curvature.sum(axis=1) + 1e-9, (curvature * x).sum(axis=1)
        h11 = (curvature * x * x).sum(axis=1) + SLOPE_PULL
        step = np.clip((h00 * g1 - h01 * g0) / (h00 * h11 - h01**2), -0.5, 0.5)
        step = np.maximum(step, 1e-3 - slopes)
        shift = np.clip((g0 - h01 * step) / h00, -2, 2)
        slopes, intercepts = slopes + step, intercepts + shift
        if max(np.abs(step).max(), np.abs(shift).max() / 4) < 0.01:
            break
    return slopes, intercepts
