"""From training arrays to a ridge fit: chooses the scaling, the kernel's width and the ridge."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from orangecontrib.discern.algorithms.arrays import Matrix
from orangecontrib.discern.algorithms.multilabel.design import (
    Design,
    FeatureDesign,
    looks_collinear,
    looks_like_counts,
)
from orangecontrib.discern.algorithms.multilabel.kernel import ExactKernel, NystroemKernel
from orangecontrib.discern.algorithms.multilabel.ridge.choice import (
    DIRECT_SIZE,
    fits_directly,
    make_solver,
)
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit, Solver
from orangecontrib.discern.algorithms.multilabel.ridge.iterative import IterativeSolver
from orangecontrib.discern.algorithms.multilabel.settings import Settings
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.multilabel.tuning import RIDGE_STEP, descend, ridge_error
from orangecontrib.discern.algorithms.progress import Progress, portion

LINEAR_START, KERNEL_START = 4.0, 1.0
"""Where the search for the ridge starts, in units of the design's spread."""
PROBES = RIDGE_STEP ** -np.arange(3, 16, 3)
"""Further starts for collinear features, whose error can have a second, much lower, valley."""
WIDTH_ROWS = 2_000
"""The kernel's width is tuned on at most this many rows."""
LANDMARKS = 2_000


@dataclass(frozen=True)
class Chosen:
    """The winning fit, with the features it was made from and the solver that made it."""

    features: FeatureDesign
    solver: Solver
    fit: RidgeFit


@dataclass(frozen=True)
class _Candidate:
    design: Design
    solver: Solver
    error: Callable[[float], float]
    start: float

    def best_ridge(self, ridge: str | float) -> tuple[float, float]:
        if ridge != "auto":
            return float(ridge), np.nan
        best = descend(self.error, self.start, RIDGE_STEP)
        direct = not isinstance(self.solver, IterativeSolver)
        if direct and isinstance(self.design, FeatureDesign) and looks_collinear(self.design):
            probe = min((self.start * PROBES).tolist(), key=self.error)
            if self.error(probe) < best[1]:
                return descend(self.error, probe, RIDGE_STEP, most=2)
        return best


def search(X: Matrix, targets: Targets, settings: Settings, progress: Progress) -> Chosen:
    """Return the ridge fit, with whatever is "auto" in `settings` chosen from held-out scores."""
    tuning = portion(progress, 0, 0.7)
    if settings.kernel:
        features, best = _kernel_candidate(X, targets, settings, tuning)
    else:
        features, best = _linear_candidate(X, targets, settings, tuning)
    ridge = best.best_ridge(settings.ridge)[0]
    progress(0.7)
    return Chosen(features, best.solver, best.solver.fit(ridge, portion(progress, 0.7, 1)))


def _candidate(
    design: Design, targets: Targets, ridge: str | float, progress: Progress
) -> _Candidate:
    kernel = not isinstance(design, FeatureDesign)
    solver = make_solver(design, targets, portion(progress, 0, 0.5), direct=kernel or ridge == 0)
    error = ridge_error(solver, targets, portion(progress, 0.5, 1))
    start = design.spread * (KERNEL_START if kernel else LINEAR_START)
    return _Candidate(design, solver, error, start)


def _linear_candidate(
    X: Matrix, targets: Targets, settings: Settings, progress: Progress
) -> tuple[FeatureDesign, _Candidate]:
    if settings.scaling == settings.ridge == "auto":
        scalings = ["balanced", "unit_rows"] if looks_like_counts(X) else ["balanced"]
    else:
        scalings = ["standardise" if settings.scaling == "auto" else settings.scaling]
    options = []
    for i, scaling in enumerate(scalings):
        features = FeatureDesign(X, targets.weights, scaling)
        step = portion(progress, i / len(scalings), (i + 1) / len(scalings))
        options.append((features, _candidate(features, targets, settings.ridge, step)))
    if len(options) == 1:
        return options[0]
    return min(options, key=lambda option: option[1].error(option[1].start))


def _kernel_candidate(
    X: Matrix, targets: Targets, settings: Settings, progress: Progress
) -> tuple[FeatureDesign, _Candidate]:
    rows = X.shape[0]
    affordable = int(DIRECT_SIZE / np.sqrt(len(targets.patterns)))
    few = np.sort(targets.sample[: min(WIDTH_ROWS, affordable // 2)])
    few_targets = Targets(targets.truth(few), targets.weights[few])
    sample, _ = _linear_candidate(X[few], few_targets, settings, portion(progress, 0, 0.05))
    searching = portion(progress, 0.05, 0.5)

    def error(gamma: float) -> float:
        design = ExactKernel(sample, gamma, searching)
        candidate = _candidate(design, few_targets, settings.ridge, searching)
        ridge, best = candidate.best_ridge(settings.ridge)
        return best if settings.ridge == "auto" else candidate.error(ridge)

    # Two rows lie twice the spread apart, in squared distance, on average.
    gamma = descend(error, 1 / (2 * sample.spread), 2.0, most=5)[0]
    features = FeatureDesign(X, targets.weights, sample.name)
    count = settings.landmarks
    if count == "auto":
        count = rows if fits_directly(rows, targets) else min(LANDMARKS, affordable)
    if count == "all" or int(count) >= rows:
        design: Design = ExactKernel(features, gamma, portion(progress, 0.5, 0.6))
    else:
        design = NystroemKernel(features, gamma, int(count))
    return features, _candidate(design, targets, settings.ridge, portion(progress, 0.6, 1))
