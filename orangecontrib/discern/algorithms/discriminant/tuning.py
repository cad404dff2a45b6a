"""Choosing a plan, and calibrating its probabilities and p-values, on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import ndtri

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense
from orangecontrib.discern.algorithms.discriminant.covariance import SHRUNK
from orangecontrib.discern.algorithms.discriminant.ensemble import Plan, strongest_columns
from orangecontrib.discern.algorithms.discriminant.gaussians import normalise
from orangecontrib.discern.algorithms.discriminant.inputs import Sample, prepared
from orangecontrib.discern.algorithms.discriminant.search import Recipe
from orangecontrib.discern.algorithms.parallel import parallel_map
from orangecontrib.discern.algorithms.progress import Progress, portion, silent

FOLDS = 5
TRIAL_ROWS = 2000
TRIAL_COLUMNS = 2000
TRIAL_MEMBERS = 6
FEWEST_TO_CALIBRATE = 30
TEMPERATURES = np.geomspace(1, 1024, 21)

Refit = Callable[[Array], Matrix]


@dataclass(frozen=True)
class Trial:
    """What a plan did on held-out rows.

    Attributes
    ----------
    losses : each row's Brier score
    error : the share of rows misclassified
    temperature : the divisor of the log densities that gives the best probabilities
    outlyingness : each row's, from its own class
    """

    plan: Plan
    losses: Array
    error: float
    temperature: float
    outlyingness: Array

    def typical_range(self) -> tuple[float, float]:
        """Return the centre and spread that make new rows' outlyingness standard normal."""
        scores = self.outlyingness[~np.isnan(self.outlyingness)]
        if len(scores) < FEWEST_TO_CALIBRATE:
            return 0, 1
        centre, high = np.quantile(scores, [0.5, 0.95])
        return float(centre), max(float(high - centre) / ndtri(0.95), 0.5)


def candidate_plans(sample: Sample, covariance: str, search: str | None, size: int) -> list[Plan]:
    """Return the plans that the settings leave open, the one to fall back on first."""
    counts, p = sample.counts, int(np.count_nonzero(sample.scale))
    auto, surcharge = covariance == "auto", 2 * np.log(p)

    def diagonal(*models: str) -> list[Recipe]:
        prices = (0, surcharge) if search else (0,)
        alone = partial(Recipe, search=search, marginal=True, rows_per_variable=1)
        return [alone(name, surcharge=price) for name in models for price in prices]

    if size:
        search, model = search and "greedy", SHRUNK if auto else covariance
        plans = [Plan(Recipe(model, search, aic=True, rows_per_variable=5), size)]
        others = [*diagonal("EEI"), Recipe("VVV", search)] if auto else []
        plans += [Plan(recipe, size, focused=True) for recipe in (Recipe(model, search), *others)]
    elif not auto:
        plans = [Plan(Recipe(covariance, search))]
    else:
        plans = [Plan(Recipe(name, search)) for name in ("EEE", SHRUNK, "VVV")]
        plans += map(Plan, diagonal("EEI", "VVI"))
        if search:
            started = Recipe("EEE", search, head_start=True)
            plans += [Plan(started), Plan(replace(started, rows_per_variable=10))]
            plans += [Plan(Recipe(name, search, surcharge=surcharge)) for name in ("EEE", "VVV")]
    # Skip the models that have a matrix per class if the smallest class cannot support one.
    fewest = {"VVV": 6, "VVI": 3} if search else {"VVV": p + 2, "VVI": 3, SHRUNK: p / len(counts)}
    rivals = [plan for plan in plans[1:] if counts.min() >= fewest.get(plan.recipe.model, 0)]
    return [plans[0], *rivals]


def try_plans(
    sample: Sample,
    plans: Sequence[Plan],
    seed: int,
    progress: Progress = silent,
    refit: Refit | None = None,
) -> list[Trial]:
    """Cross-validate the plans, search included. Returns nothing if the classes are too small."""
    rows, folds = _specimen_folds(sample, np.random.default_rng(seed))
    if (folds < 0).all():
        return []
    tasks = [(fold, rows[folds != fold], rows[folds == fold]) for fold in range(folds.max() + 1)]
    results = parallel_map(partial(_try_fold, sample, refit, plans, seed), tasks, progress)
    tested = np.concatenate([held_out for *_, held_out in tasks])
    weights = np.ones(len(tested)) if sample.weights is None else sample.weights[tested]
    return [
        _trial(
            plan,
            sample.codes[tested],
            weights / weights.mean(),
            *map(np.vstack, zip(*parts, strict=True)),
        )
        for plan, parts in zip(plans, zip(*results, strict=True), strict=True)
    ]


def best_trial(trials: Sequence[Trial]) -> Trial:
    """Return the first trial unless another beats it by more than a standard error.

    For committees it takes two: the first kind gains most from members that a trial leaves out.
    """
    margin = 2 if trials[0].plan.size else 1

    def bound(trial: Trial) -> float:
        differences = trial.losses - trials[0].losses
        return differences.mean() + margin * differences.std() / np.sqrt(len(differences))

    better = [trial for trial in trials if bound(trial) < 0]
    return min(better, key=lambda trial: trial.losses.mean(), default=trials[0])


def _specimen_folds(sample: Sample, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return rows and their folds, with the replicates of a specimen in one fold."""
    if sample.specimens is None:
        return _folds(sample.codes, rng)
    _, firsts, owners = np.unique(sample.specimens, return_index=True, return_inverse=True)
    chosen, folds = _folds(sample.codes[firsts], rng)
    rows, places = np.nonzero(owners[:, None] == chosen)
    return rows, folds[places]


def _folds(codes: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a bounded stratified sample of labelled rows and their folds, -1 for tiny classes."""
    share = TRIAL_ROWS / np.count_nonzero(codes >= 0)
    groups = [rng.permutation(np.flatnonzero(codes == k)) for k in range(codes.max() + 1)]
    groups = [group[: max(int(share * len(group)), 50)] for group in groups]
    testable = np.concatenate([np.full(len(group), len(group) >= 3) for group in groups])
    return np.concatenate(groups), np.where(testable, (testable.cumsum() - 1) % FOLDS, -1)


def _try_fold(
    sample: Sample,
    refit: Refit | None,
    plans: Sequence[Plan],
    seed: int,
    task: tuple[int, Array, Array],
    progress: Progress,
) -> list[tuple[Array, Array, Array]]:
    """Return each plan's log densities, log priors and outlyingness for the held-out rows."""
    fold, rows, held_out = task
    if refit:
        Z, _, scale = prepared(dense(refit(np.delete(np.arange(len(sample.Z)), held_out))))
        sample = replace(sample, Z=Z, scale=scale)
    training, test = sample.rows(rows), sample.Z[held_out]
    narrowed = cache(lambda: strongest_columns(training, TRIAL_COLUMNS, lambda _: progress(0)))
    results = []
    for i, plan in enumerate(plans):
        report = portion(progress, i / len(plans), (i + 1) / len(plans))
        if plan.size or plan.recipe.search is None:
            small = replace(plan, size=min(plan.size, TRIAL_MEMBERS))
            fitted = small.fit(training, (seed, fold), report)
        else:
            fitted = plan.fit(training.columns(narrowed()), (), report).renumbered(narrowed())
        priors = np.tile(fitted.log_priors, (len(test), 1))
        results.append((fitted.log_densities(test), priors, fitted.outlyingness(test)))
    return results


def _trial(
    plan: Plan, codes: Array, weights: Array, densities: Array, priors: Array, outlying: Array
) -> Trial:
    own = np.arange(len(codes)), codes
    tempered = [normalise(densities / temperature + priors)[0] for temperature in TEMPERATURES]
    losses = np.array([1 - 2 * p[own] + (p**2).sum(axis=1) for p in tempered]) * weights
    best = losses.mean(axis=1).argmin()
    # The best of many plans looks good by luck too, so one no clearly better than chance is mute.
    gains = losses[-1] - losses[best]
    if gains.mean() < 2 * gains.std() / np.sqrt(len(gains)):
        best = max(best, int(np.argmax(np.ptp(tempered, axis=(1,)).max(axis=1) < 0.2)))
    error = np.mean(weights * (tempered[best].argmax(axis=1) != codes))
    return Trial(plan, losses[best], float(error), float(TEMPERATURES[best]), outlying[own])
