"""What held-out specimens say of a model's confidence: its probabilities, and its p-values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats
from scipy.special import softmax

from ..arrays import Array

SHARPNESSES = 2 ** np.arange(-10, 2.1, 0.5)
"""Factors for log densities. Below 1 they temper overconfident probabilities."""


def tempered(densities: Array, priors: Array, sharpness: float | Array, steady: bool) -> Array:
    """Return class probabilities, with the log densities multiplied by `sharpness`.

    A few held-out specimens often understate a regularised model. If `steady`, strong tempering
    therefore fades the priors too: it lowers the confidence, but leaves the decisions alone.
    """
    fading = np.minimum(2 * sharpness, 1) if steady else 1
    return softmax(sharpness * densities + fading * priors, axis=-1)


def log_likelihoods(
    densities: Array, priors: Array, codes: Array, weights: Array, steady: bool
) -> Array:
    """Return the (sharpnesses, rows) log probabilities of held-out rows' own classes."""
    chances = tempered(densities, priors, SHARPNESSES[:, None, None], steady)
    # The floor keeps one wrongly labelled row from blunting all the probabilities.
    return np.log(chances[:, np.arange(len(codes)), codes] + 0.2 / len(codes)) * weights


def likely_sharpness(totals: Array) -> float:
    """Return the posterior mean under (..., sharpnesses) log-likelihoods.

    With few rows, the best point would be one of luck.
    """
    return float((softmax(totals) * SHARPNESSES).sum())


@dataclass(frozen=True)
class Tail:
    """Ranks among the `held_out` distances, and between ranks Student's predictive distribution.

    Ranks alone could never reach 0.05 with under 20 specimens, and a fitted curve alone would
    miss a heavy tail.
    """

    centre: float
    spread: float
    freedom: float
    held_out: Array

    @classmethod
    def of(cls, distances: Array, specimens: Array) -> Self:
        """Describe the held-out distances of rows of these specimens."""
        owners = np.unique(specimens, return_inverse=True)[1]
        count, total = owners.max() + 1, max(float(distances.var(ddof=1)), 1e-12)
        means = np.bincount(owners, distances) / np.bincount(owners)
        spare = max(len(distances) - count, 1)
        within = min(np.square(distances - means[owners]).sum() / spare / total, 1)
        # Satterthwaite's: the scans of a specimen tell of the variance within it, and no more.
        freedom = 1 / ((1 - within) ** 2 / (count - 1) + within**2 / spare)
        spread = np.sqrt(total * (1 + (1 - within) / count + within / len(distances)))
        return cls(float(distances.mean()), spread, freedom, np.sort(distances))

    def p_values(self, distances: Array) -> Array:
        """Return the chances that a new specimen lies at least so far out."""
        farther = len(self.held_out) - np.searchsorted(self.held_out, distances)
        fitted = stats.t.sf(distances, self.freedom, self.centre, self.spread)
        places = len(self.held_out) + 1
        return fitted.clip(farther / places, (farther + self._step) / places)

    def limit(self, alpha: float) -> float:
        """Return the distance beyond which the p-value is at most `alpha`."""
        fitted = stats.t.isf(alpha, self.freedom, self.centre, self.spread)
        rank = alpha * (len(self.held_out) + 1)
        highest = self.held_out[-1 - int(rank - self._step)] if rank >= self._step else np.inf
        return float(np.clip(fitted, self.held_out[-1 - int(rank)], highest))

    @property
    def _step(self) -> float:
        """How many ranks one independent specimen is worth."""
        return max(1, len(self.held_out) / (self.freedom + 1))
