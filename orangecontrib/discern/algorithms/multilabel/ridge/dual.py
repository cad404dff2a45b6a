"""Ridge regression from the rows' inner products, for wide data and for kernels."""

from functools import cached_property

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.multilabel.design import DualDesign
from orangecontrib.discern.algorithms.multilabel.products import (
    penalised_whitener,
    scale_rows,
    squared_lengths,
)
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit, Variances, working_type
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.progress import Progress

LEAST_RIDGE = 1e-9
"""Stands in for no ridge, relative to the spread: the limit is the shortest exact solution."""


class DualSolver:
    """Holds `gram` (rows, rows), centred and weighted.

    Centring leaves `gram` singular along the unit vector `mean_axis`. That axis is given the
    eigenvalue `design.spread`, which does not change the solution.
    """

    def __init__(self, design: DualDesign, targets: Targets, progress: Progress) -> None:
        self.design, self.targets, self.sample = design, targets, targets.sample
        share = targets.weights / targets.weights.sum()
        self.roots, self.mean_axis = np.sqrt(targets.weights), np.sqrt(share)
        self.gram = design.row_products()
        progress(0.8)
        self.row_means = self.gram @ share
        shifts = self.row_means - (share @ self.row_means + design.spread / targets.totals[0]) / 2
        self.gram -= shifts
        self.gram -= shifts[:, None]
        if targets.weighted:
            self.gram *= self.roots
            self.gram *= self.roots[:, None]
        centred = (targets.positives.toarray() - targets.means) * targets.varying
        self.labels = centred * self.roots[:, None]

    def fit(self, ridge: float, progress: Progress, rough: bool = False) -> "DualFit":
        """Return the fit."""
        ridge = max(ridge, LEAST_RIDGE * self.design.spread)
        return DualFit(self, ridge, working_type(self.design, ridge) if rough else np.float64)


class DualFit(RidgeFit):
    """The weighted residuals are `ridge * solution`; coefficients are formed when asked for."""

    design: DualDesign

    def __init__(self, solver: DualSolver, ridge: float, dtype: type) -> None:
        super().__init__(solver.design, solver.targets, ridge)
        self.roots, self.mean_axis = solver.roots, solver.mean_axis
        self.whitener = penalised_whitener(solver.gram, ridge, dtype)
        self.solution = self.whitener.T @ (self.whitener @ solver.labels.astype(dtype))
        self.amounts = self.solution * self.roots[:, None]
        self.offset = self.targets.means - solver.row_means @ self.amounts

    @cached_property
    def coef(self) -> Array:  # type: ignore[override]
        return self.design.combine_rows(self.amounts)

    @cached_property
    def spare(self) -> Array:
        """One less each row's leverage."""
        along_mean = self.mean_axis**2 / (self.ridge + self.design.spread)
        return np.maximum(self.ridge * (squared_lengths(self.whitener.T) - along_mean), 1e-300)

    @property
    def df(self) -> float:
        return max(float((1 - self.spare).sum()) - 1, 0.0)

    def held_out(self, rows: Array) -> Array:
        errors = self.solution[rows] * (self.ridge / (self.spare * self.roots)[rows])[:, None]
        return (self.targets.truth(rows) - errors).astype(np.float32)

    def variances(self, progress: Progress) -> Variances:
        inverse = self.whitener.T @ self.whitener
        inverse -= np.outer(self.mean_axis, self.mean_axis) / (self.ridge + self.design.spread)
        columns = scale_rows(self.design.rows(slice(None)), self.roots).T
        factors = np.empty(columns.shape[0])
        for part in chunks(*columns.shape):
            factors[part] = squared_lengths(columns[part] @ inverse)
            progress(part.stop / len(factors))
        residual_df = self.ridge**2 * squared_lengths(inverse)[self.roots > 0].sum()
        return Variances(np.where(factors > 0, factors, np.nan)[:, None], np.array([residual_df]))
