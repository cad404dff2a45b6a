"""Partly labelled data: each label is regressed on exactly the rows in which it is known."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.design import Design
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit, Solver, Variances
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.progress import Progress, portion, silent

SolverType = Callable[[Design, Targets, Progress], Solver]


class PatternSolver:
    """One solver for each group of labels that are unknown in the same rows.

    With `keep` false each is built again when needed, so that memory does not grow with them.
    """

    def __init__(self, design: Design, targets: Targets, build: SolverType, keep: bool) -> None:
        self.design, self.targets, self.sample = design, targets, targets.sample
        self.groups = [labels for labels in targets.patterns if targets.totals[labels[0]] > 0]
        self._build, self._keep = build, keep
        self._solvers: dict[int, Solver] = {}

    def fit(self, ridge: float, progress: Progress, rough: bool = False) -> "PatternFit":
        """Return the fit."""
        return PatternFit(self, ridge, progress, rough)

    def group_fit(self, group: int, ridge: float, progress: Progress, rough: bool) -> RidgeFit:
        """Return the fit of one group of labels."""
        steps = len(self.groups)
        progress = portion(progress, group / steps, (group + 1) / steps)
        solver = self._solvers.get(group)
        if solver is None:
            Y = self.targets.truth(slice(None), self.groups[group])
            targets = Targets(Y, self.targets.weights * ~np.isnan(Y[:, 0]))
            solver = self._build(self.design, targets, progress)
            if self._keep:
                self._solvers[group] = solver
        progress(1)
        return solver.fit(ridge, silent, rough)


class PatternFit(RidgeFit):
    """The groups' fits side by side."""

    def __init__(self, solver: PatternSolver, ridge: float, progress: Progress, rough: bool):
        super().__init__(solver.design, solver.targets, ridge)
        self.solver = solver
        labels = len(self.targets.means)
        self.coef, self.offset = np.zeros((self.design.shape[1], labels)), np.zeros(labels)
        self._order = np.argsort(solver.sample)
        self._held_out = np.zeros((len(solver.sample), labels), np.float32)
        self._dfs = []
        for group, members in enumerate(solver.groups):
            fit = solver.group_fit(group, ridge, progress, rough)
            self.coef[:, members], self.offset[members] = fit.coef, fit.offset
            known = fit.targets.weights[solver.sample] > 0
            self._held_out[np.ix_(known, members)] = fit.held_out(solver.sample[known])
            self._held_out[np.ix_(~known, members)] = fit.fitted(solver.sample[~known])
            self._dfs += [fit.df] * len(members)

    @cached_property
    def df(self) -> float:
        return float(np.mean(self._dfs))

    def held_out(self, rows: Array) -> Array:
        places = np.searchsorted(self.solver.sample, rows, sorter=self._order)
        return self._held_out[self._order[places]]

    def variances(self, progress: Progress) -> Variances:
        return pattern_variances(self.solver, self.ridge, progress)


def pattern_variances(solver: PatternSolver, ridge: float, progress: Progress) -> Variances:
    """Return the variances of every group of labels."""
    labels = len(solver.targets.means)
    factors, residual_df = np.full((solver.design.shape[1], labels), np.nan), np.zeros(labels)
    for group, members in enumerate(solver.groups):
        fit = solver.group_fit(group, ridge, progress, rough=False)
        factors[:, members], residual_df[members], _ = fit.variances(silent)
    return Variances(factors, residual_df)
