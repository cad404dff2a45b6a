"""A ridge fit with canonical shrinkage applied: B A D A^-1."""

from dataclasses import dataclass

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.lazy import Lazy
from orangecontrib.discern.algorithms.multilabel.canonical import Canonical, Shrinkage
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit, linear_scores
from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.algorithms.sharing import shared


@dataclass(frozen=True)
class Directions:
    """The canonical analysis, and the factor by which each direction is shrunk."""

    canonical: Canonical
    factors: Array


class ShrunkFit:
    """Holds the shrunk `coef` and `offset`, and A D A^-1 as `mixing` (None for no shrinkage)."""

    def __init__(self, fit: RidgeFit, shrinkage: Shrinkage) -> None:
        def directions(_: Progress) -> Directions:
            canonical = shared("canonical", (fit,), lambda: Canonical.of(*fit.products[:2]))
            return Directions(canonical, shrinkage.factors(canonical, fit.df, fit.targets.shape[0]))

        self.fit, self.shrinkage, self.directions = fit, shrinkage, Lazy(directions)
        self.mixing: tuple[Array, Array] | None = None
        if shrinkage.kind != "ols":
            found = self.directions.get()
            self.mixing = found.canonical.mixing(found.factors)
        self.coef, self.offset = self._mixed(fit.coef), self.scores(fit.offset)

    def scores(self, unshrunk: Array) -> Array:
        """Return scores of the ridge fit, shrunk towards the labels' means."""
        if self.mixing is None:
            return unshrunk
        means = self.fit.targets.means.astype(unshrunk.dtype)
        return self._mixed(unshrunk - means) + means

    def fitted(self, rows: Array | slice) -> Array:
        """Return the scores of training rows, in single precision."""
        return linear_scores(self.fit.design, rows, self.coef.astype(np.float32), self.offset)

    def _mixed(self, values: Array) -> Array:
        if self.mixing is None:
            return values
        left, right = (part.astype(values.dtype, copy=False) for part in self.mixing)
        return np.linalg.multi_dot([values, left, right])
