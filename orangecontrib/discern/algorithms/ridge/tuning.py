"""Chooses the scaling, the kernel's width and the ridge by the error of held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Matrix
from ..progress import Progress, portion
from .design import Design, FeatureDesign, looks_collinear, looks_like_counts
from .fit import RidgeFit, Solver
from .iterative import IterativeSolver
from .kernels import ExactKernel, NystroemKernel
from .solvers import DIRECT_SIZE, fits_directly, make_solver
from .targets import Targets

RIDGE_STEP = 3.0
LINEAR_START, KERNEL_START = 4.0, 1.0
"""Where the search for the ridge starts, in units of the design's spread."""
PROBES = RIDGE_STEP ** -np.arange(3, 16, 3)
"""Further starts for collinear features, whose error can have a second, much lower, valley."""
WIDTH_ROWS = 2_000
"""The kernel's width is tuned on at most this many rows."""
LANDMARKS = 2_000


class RidgeSettings(NamedTuple):
    """The part of a learner's settings that decides the ridge fit."""

    ridge: str | float
    kernel: str | None
    scaling: str
    landmarks: str | int


@dataclass(frozen=True)
class TunedRidge:
    """The winning fit, with the features it was made from and the solver that made it."""

    features: FeatureDesign
    solver: Solver
    fit: RidgeFit

    @cached_property
    def held_out(self) -> Array:
        """The held-out scores of the solver's sample."""
        return self.fit.held_out(self.solver.sample)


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


def tune_ridge(
    X: Matrix, targets: Targets, settings: RidgeSettings, progress: Progress
) -> TunedRidge:
    """Return the ridge fit, with whatever is "auto" in `settings` chosen from held-out scores."""
    tuning = portion(progress, 0, 0.7)
    if settings.kernel:
        features, best = _kernel_candidate(X, targets, settings, tuning)
    else:
        features, best = _linear_candidate(X, targets, settings, tuning)
    ridge = best.best_ridge(settings.ridge)[0]
    progress(0.7)
    return TunedRidge(features, best.solver, best.solver.fit(ridge, portion(progress, 0.7, 1)))


def _candidate(
    design: Design, targets: Targets, ridge: str | float, progress: Progress
) -> _Candidate:
    kernel = not isinstance(design, FeatureDesign)
    solver = make_solver(design, targets, portion(progress, 0, 0.5), direct=kernel or ridge == 0)
    error = ridge_error(solver, targets, portion(progress, 0.5, 1))
    start = design.spread * (KERNEL_START if kernel else LINEAR_START)
    return _Candidate(design, solver, error, start)


def _linear_candidate(
    X: Matrix, targets: Targets, settings: RidgeSettings, progress: Progress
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
    X: Matrix, targets: Targets, settings: RidgeSettings, progress: Progress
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


TUNING_CELLS = 300_000
TUNING_ROWS = (800, 3_000)
MOST_STEPS = 10
NEGLIGIBLE = 1e-4
"""A search stops when a step lowers the error by less than this share."""


def tuning_rows(solver: Solver, targets: Targets) -> Array:
    """Return the rows on which candidates are compared."""
    return solver.sample[: int(np.clip(TUNING_CELLS // len(targets.means), *TUNING_ROWS))]


def ridge_error(solver: Solver, targets: Targets, progress: Progress) -> Callable[[float], float]:
    """Return the held-out squared error as a function of the ridge, which remembers its values."""
    rows = tuning_rows(solver, targets)
    truth, weights = targets.truth(rows), targets.weights[rows]

    @cache
    def error(ridge: float) -> float:
        progress(0)
        errors = solver.fit(ridge, progress, rough=True).held_out(rows) - truth
        if not targets.complete:
            errors[np.isnan(errors)] = 0
        return float(np.einsum("ij,ij->i", errors, errors) @ weights)

    return error


def descend(
    error: Callable[[float], float], start: float, step: float, most: int = MOST_STEPS
) -> tuple[float, float]:
    """Walk downhill from `start` by factors of `step`; return the best value and its error.

    The value is refined by a parabola through the last three.
    """
    at = cache(lambda place: error(start * step**place))
    direction = 1 if at(1) < at(0) else -1
    place = 0
    while abs(place) < most and at(place + direction) < (1 - NEGLIGIBLE) * at(place):
        place += direction
    if abs(place) == most:
        return start * step**place, at(place)
    below, middle, above = at(place - 1), at(place), at(place + 1)
    curvature = below - 2 * middle + above
    shift = float(np.clip((below - above) / (2 * curvature), -1, 1)) if curvature > 0 else 0.0
    return start * step ** (place + shift), middle
