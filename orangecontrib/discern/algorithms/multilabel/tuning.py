"""Chooses the ridge and the canonical shrinkage by the error of held-out scores."""

from collections.abc import Callable
from functools import cache

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.canonical import Canonical, Shrinkage
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit, Solver
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.progress import Progress

TRIAL_CELLS = 300_000
TRIAL_ROWS = (800, 3_000)
RIDGE_STEP = 3.0
MOST_STEPS = 10
NEGLIGIBLE = 1e-4
"""A search stops when a step lowers the error by less than this share."""
WORTHWHILE = 2e-3
"""To be chosen, shrinkage must lower the error by this share, and by that of two rows."""


def trial_rows(solver: Solver, targets: Targets) -> Array:
    """Return the rows on which candidates are compared."""
    return solver.sample[: int(np.clip(TRIAL_CELLS // len(targets.means), *TRIAL_ROWS))]


def ridge_error(solver: Solver, targets: Targets, progress: Progress) -> Callable[[float], float]:
    """Return the held-out squared error as a function of the ridge, which remembers its values."""
    rows = trial_rows(solver, targets)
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


def choose_shrinkage(
    fit: RidgeFit, rows: Array, held_out: Array, only_rank: bool, progress: Progress
) -> Shrinkage:
    """Return the shrinkage, or the rank, that best improves the `held_out` scores of `rows`.

    Directions found on all rows would flatter it, so the rows are taken in folds, and each fold's
    part in the cross-products is taken out before its directions are found.
    """
    targets = fit.targets
    count, labels = targets.shape
    folds = np.array_split(np.arange(len(rows)), int(np.ceil(5 * len(rows) / count)))
    folds = [fold for fold in folds[: max(1, 300 // labels)] if len(fold)]
    candidates = [Shrinkage(kind, amount) for kind in ("cw", "ficyreg") for amount in (0.5, 1.0)]
    most = min(labels, fit.design.shape[1])
    plain, by_rank, by_formula = 0.0, np.zeros(most), np.zeros(len(candidates))
    for done, fold in enumerate(folds):
        progress(done / len(folds))
        canonical, truth, scores = _without_fold(fit, rows[fold], held_out[fold])
        plain += float(np.square(truth - scores).sum())
        error = _ShrunkError(canonical, truth, scores)
        by_rank += error.by_rank(most)
        if not only_rank:
            by_formula += [error(c.factors(canonical, fit.df, count)) for c in candidates]
    reduced = Shrinkage("rr", rank=int(by_rank.argmin()) + 1)
    if only_rank:
        return reduced
    errors = [(1 - max(WORTHWHILE, 2 / count)) * plain, by_rank.min(), *by_formula]
    return [Shrinkage("ols"), reduced, *candidates][int(np.argmin(errors))]


def _without_fold(fit: RidgeFit, rows: Array, held_out: Array) -> tuple[Canonical, Array, Array]:
    """Return the directions without these rows, and the rows' centred truth and scores."""
    targets = fit.targets
    roots = (np.sqrt(targets.weights[rows])[:, None] * targets.varying).astype(np.float32)
    fitted, truth, scores = (
        (values - targets.means).astype(np.float32) * roots
        for values in (fit.fitted(rows), targets.truth(rows), held_out)
    )
    unknown = np.isnan(truth)
    truth[unknown] = scores[unknown] = fitted[unknown]
    seen, unseen = truth - fitted, truth - scores
    own, unexplained = truth.T @ truth, seen.T @ unseen
    total, explained, _ = fit.products
    total = total - own
    explained = explained - own + (unexplained + unexplained.T) / 2
    return Canonical.of(total, explained, rough=True), truth, scores


class _ShrunkError:
    """The squared error of shrunk scores, which is quadratic in the directions' factors."""

    def __init__(self, canonical: Canonical, truth: Array, scores: Array) -> None:
        variates = scores @ canonical.directions
        self.constant = float(np.square(truth).sum(dtype=float))
        self.linear = np.einsum("ij,ij->j", variates, truth @ canonical.loadings.T)
        self.quadratic = (variates.T @ variates) * (canonical.loadings @ canonical.loadings.T)

    def __call__(self, factors: Array) -> float:
        return self.constant - 2 * factors @ self.linear + factors @ self.quadratic @ factors

    def by_rank(self, most: int) -> Array:
        """Return the error at ranks 1 to `most`."""
        added = 2 * np.tril(self.quadratic).sum(axis=1) - self.quadratic.diagonal()
        steps = (added - 2 * self.linear)[:most]
        return self.constant + np.cumsum(np.pad(steps, (0, most - len(steps))), dtype=float)
