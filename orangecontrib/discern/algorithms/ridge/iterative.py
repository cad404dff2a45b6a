"""Ridge regression by conjugate gradients, where no Gram matrix would fit in time or memory.

Held-out scores come from a second fit that leaves out the sample.
"""

from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from ..arrays import Array, Matrix
from ..products import cross, squared_lengths
from ..progress import Progress, portion
from .design import Design
from .fit import RidgeFit, Variances, linear_scores
from .targets import Targets

ROUGH_TOLERANCE, TOLERANCE = 3e-3, 1e-5
MOST_STEPS = 1000
PROBES = 64
"""Random labels whose fits estimate the variances. Tests get this many degrees of freedom."""


class _Equations:
    """The normal equations of every label on its own known rows, in single precision."""

    def __init__(self, design: Design, targets: Targets, weights: Array) -> None:
        self.design = design
        known = (
            np.ones((len(weights), 1), bool)
            if targets.unknown is None or targets.complete
            else ~targets.unknown
        )
        self.weights = (weights[:, None] * known).astype(np.float32)
        totals = np.maximum(self.weights.sum(axis=0, dtype=float), 1e-12)
        self.means = targets.positives.multiply(weights[:, None]).sum(axis=0) / totals
        self.centres = self._transposed(lambda _, rows: self.weights[rows]) / totals
        self.moments = self._transposed(
            lambda _, rows: (targets.positives[rows].toarray() - self.means) * self.weights[rows]
        ) * (targets.varying)
        squares = reduce(np.add, (squared_lengths(design.rows(rows).T) for rows in design.blocks()))
        self.diagonal = squares[:, None] * (totals / len(weights))

    def aim_at(self, values: Array) -> None:
        """Replace complete labels by these values, (rows, any number)."""
        self.means = self.weights[:, 0] @ values / self.weights.sum()
        self.moments = self._transposed(
            lambda _, rows: (values[rows] - self.means) * self.weights[rows]
        )

    def solve(
        self, ridge: float, start: Array, tolerance: float, progress: Progress
    ) -> tuple[Array, Array]:
        """Return the coefficients and offsets, by preconditioned conjugate gradients."""
        coef = start.copy()
        residual = self.moments - self._times(coef, ridge)
        scaled = direction = residual / (self.diagonal + ridge)
        size = (residual * scaled).sum(axis=0)
        goal = tolerance**2 * (self.moments**2 / (self.diagonal + ridge)).sum(axis=0) + 1e-30
        for step in range(MOST_STEPS):
            if (size <= goal).all():
                return coef, self.means - (self.centres * coef).sum(axis=0)
            progress(step / (step + 20))
            pushed = self._times(direction, ridge)
            length = size / np.maximum((direction * pushed).sum(axis=0), 1e-300)
            coef += length * direction
            residual -= length * pushed
            scaled = residual / (self.diagonal + ridge)
            previous, size = size, (residual * scaled).sum(axis=0)
            direction = (scaled + size / np.maximum(previous, 1e-300) * direction) * (size > goal)
        raise ValueError(
            f"A ridge of {ridge:g} is too small for data this large. Use a larger one."
        )

    def _times(self, coef: Array, ridge: float) -> Array:
        single, centre = coef.astype(np.float32), (self.centres * coef).sum(axis=0)

        def weighted_scores(block: Matrix, rows: slice) -> Array:
            scores = block @ single
            scores -= centre.astype(np.float32)
            scores *= self.weights[rows]
            return scores

        return self._transposed(weighted_scores) + ridge * coef

    def _transposed(self, values: Callable[[Matrix, slice], Array]) -> Array:
        """Return the design's transpose times the values made for each block of rows."""
        total = np.zeros(())
        for rows in self.design.blocks():
            block = self.design.rows(rows).astype(np.float32)
            total = total + cross(block, values(block, rows))
        return total


class IterativeSolver:
    """Starts each solve from the last. `variances` gives exact ones, if that is quick."""

    def __init__(
        self,
        design: Design,
        targets: Targets,
        variances: Callable[[float, Progress], Variances] | None,
    ) -> None:
        self.design, self.targets, self.variances = design, targets, variances
        self.sample = targets.sample[: max(1, design.shape[0] // 5)]
        weights = targets.weights.copy()
        weights[self.sample] = 0
        self._partial = _Equations(design, targets, weights)
        self._last = np.zeros((design.shape[1], len(targets.means)))

    def fit(self, ridge: float, progress: Progress, rough: bool = False) -> "IterativeFit":
        """Return the fit; a rough one has not seen the sample."""
        first = progress if rough else portion(progress, 0, 0.3)
        partial = whole = self._partial.solve(ridge, self._last, ROUGH_TOLERANCE, first)
        self._last = partial[0]
        if not rough:
            equations = _Equations(self.design, self.targets, self.targets.weights)
            whole = equations.solve(ridge, self._last, TOLERANCE, portion(progress, 0.3, 1))
        return IterativeFit(self, ridge, whole, partial)


class IterativeFit(RidgeFit):
    """The fit to all rows, and the one without the sample."""

    def __init__(
        self,
        solver: IterativeSolver,
        ridge: float,
        whole: tuple[Array, Array],
        partial: tuple[Array, Array],
    ) -> None:
        super().__init__(solver.design, solver.targets, ridge)
        self.coef, self.offset = whole
        self._partial, self._sample, self._variances = partial, solver.sample, solver.variances

    @cached_property
    def df(self) -> float:
        """Estimated from how much smaller the sample's errors become once it is fitted."""
        truth = self.targets.truth(self._sample)
        unseen, seen = truth - self.held_out(self._sample), truth - self.fitted(self._sample)
        spare = np.nansum(unseen * seen) / max(np.nansum(unseen**2), 1e-12)
        return float(np.clip((1 - spare) * self.design.shape[0], 0, min(self.design.shape)))

    def held_out(self, rows: Array) -> Array:
        return linear_scores(self.design, rows, *self._partial).astype(np.float32)

    def variances(self, progress: Progress) -> Variances:
        if self._variances is not None:
            return self._variances(self.ridge, progress)
        if not self.targets.complete:
            return Variances(np.full((len(self.coef), 1), np.nan), np.zeros(1))
        design, weights = self.design, self.targets.weights
        equations = _Equations(design, self.targets, weights)
        noise = np.random.default_rng(0).standard_normal((len(weights), PROBES), np.float32)
        noise /= np.sqrt(weights, dtype=np.float32)[:, None]
        equations.aim_at(noise)
        coef, offset = equations.solve(self.ridge, 0 * equations.moments, ROUGH_TOLERANCE, progress)
        residual_df = sum(
            weights[rows] @ squared_lengths(noise[rows] - linear_scores(design, rows, coef, offset))
            for rows in design.blocks()
        )
        factors = squared_lengths(coef)[:, None] / PROBES
        return Variances(
            np.where(factors, factors, np.nan), np.array([residual_df / PROBES]), PROBES
        )
