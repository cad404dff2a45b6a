"""Per-label probabilities from scores."""

from dataclasses import dataclass

from scipy.special import expit

from orangecontrib.discern.algorithms.arrays import Array


@dataclass(frozen=True)
class Calibration:
    """A logistic curve per label. Both arrays are (labels,)."""

    slopes: Array
    intercepts: Array

    def __call__(self, scores: Array) -> Array:
        """Return the probabilities for (rows, labels) scores."""
        return expit(scores * self.slopes + self.intercepts)
