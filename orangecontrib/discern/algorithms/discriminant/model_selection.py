"""Choosing a method, and calibrating its probabilities and p-values, on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import ndtri

from ..arrays import Array, Matrix, dense
from ..progress import Progress, parallel_map, portion, silent
from .committee import Method, strongest_columns
from .covariance import SHRUNK
from .gaussians import normalise
from .sample import Sample, prepared
from .stepwise import Selection

FOLDS = 5
VALIDATED_ROWS = 2000
VALIDATED_COLUMNS = 2000
VALIDATED_MEMBERS = 6
FEWEST_TO_CALIBRATE = 30
TEMPERATURES = np.geomspace(1, 1024, 21)

Refit = Callable[[Array], Matrix]


@dataclass(frozen=True)
class Validation:
    """What a method did on held-out rows.

    Attributes
    ----------
    losses : each row's Brier score
    error : the share of rows misclassified
    temperature : the divisor of the log densities that gives the best probabilities
    outlyingness : each row's, from its own class
    """

    method: Method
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


def candidate_methods(
    sample: Sample, covariance: str, search: str | None, size: int
) -> list[Method]:
    """Return the methods that the settings leave open, the one to fall back on first."""
    counts, p = sample.counts, int(np.count_nonzero(sample.scale))
    auto, surcharge = covariance == "auto", 2 * np.log(p)

    def diagonal(*models: str) -> list[Selection]:
        prices = (0, surcharge) if search else (0,)
        alone = partial(Selection, search=search, marginal=True, rows_per_variable=1)
        return [alone(name, surcharge=price) for name in models for price in prices]

    if size:
        search, model = search and "greedy", SHRUNK if auto else covariance
        methods = [Method(Selection(model, search, aic=True, rows_per_variable=5), size)]
        others = [*diagonal("EEI"), Selection("VVV", search)] if auto else []
        methods += [
            Method(selection, size, focused=True)
            for selection in (Selection(model, search), *others)
        ]
    elif not auto:
        methods = [Method(Selection(covariance, search))]
    else:
        methods = [Method(Selection(name, search)) for name in ("EEE", SHRUNK, "VVV")]
        methods += map(Method, diagonal("EEI", "VVI"))
        if search:
            started = Selection("EEE", search, head_start=True)
            methods += [Method(started), Method(replace(started, rows_per_variable=10))]
            methods += [
                Method(Selection(name, search, surcharge=surcharge)) for name in ("EEE", "VVV")
            ]
    # Skip the models that have a matrix per class if the smallest class cannot support one.
    fewest = {"VVV": 6, "VVI": 3} if search else {"VVV": p + 2, "VVI": 3, SHRUNK: p / len(counts)}
    rivals = [
        method for method in methods[1:] if counts.min() >= fewest.get(method.selection.model, 0)
    ]
    return [methods[0], *rivals]


def validate_methods(
    sample: Sample,
    methods: Sequence[Method],
    seed: int,
    progress: Progress = silent,
    refit: Refit | None = None,
) -> list[Validation]:
    """Cross-validate the methods, search included. Returns nothing if the classes are too small."""
    rows, folds = _folds(sample.codes, np.random.default_rng(seed))
    if (folds < 0).all():
        return []
    tasks = [(fold, rows[folds != fold], rows[folds == fold]) for fold in range(folds.max() + 1)]
    results = parallel_map(partial(_try_fold, sample, refit, methods, seed), tasks, progress)
    tested = np.concatenate([held_out for *_, held_out in tasks])
    weights = sample.weights[tested]
    return [
        _validation(
            method,
            sample.codes[tested],
            weights / weights.mean(),
            *map(np.vstack, zip(*parts, strict=True)),
        )
        for method, parts in zip(methods, zip(*results, strict=True), strict=True)
    ]


def best_validation(validations: Sequence[Validation]) -> Validation:
    """Return the first unless another beats it by more than a standard error.

    For committees it takes two: the first kind gains most from members that are left out here.
    """
    margin = 2 if validations[0].method.size else 1

    def bound(validation: Validation) -> float:
        differences = validation.losses - validations[0].losses
        return differences.mean() + margin * differences.std() / np.sqrt(len(differences))

    better = [validation for validation in validations if bound(validation) < 0]
    return min(better, key=lambda validation: validation.losses.mean(), default=validations[0])


def _folds(codes: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a bounded stratified sample of labelled rows and their folds, -1 for tiny classes."""
    share = VALIDATED_ROWS / np.count_nonzero(codes >= 0)
    groups = [rng.permutation(np.flatnonzero(codes == k)) for k in range(codes.max() + 1)]
    groups = [group[: max(int(share * len(group)), 50)] for group in groups]
    testable = np.concatenate([np.full(len(group), len(group) >= 3) for group in groups])
    return np.concatenate(groups), np.where(testable, (testable.cumsum() - 1) % FOLDS, -1)


def _try_fold(
    sample: Sample,
    refit: Refit | None,
    methods: Sequence[Method],
    seed: int,
    task: tuple[int, Array, Array],
    progress: Progress,
) -> list[tuple[Array, Array, Array]]:
    """Return each method's log densities, log priors and outlyingness for the held-out rows."""
    fold, rows, held_out = task
    if refit:
        Z, _, scale = prepared(dense(refit(np.delete(np.arange(len(sample.Z)), held_out))))
        sample = replace(sample, Z=Z, scale=scale)
    training, test = sample.rows(rows), sample.Z[held_out]
    narrowed = cache(lambda: strongest_columns(training, VALIDATED_COLUMNS, lambda _: progress(0)))
    results = []
    for i, method in enumerate(methods):
        report = portion(progress, i / len(methods), (i + 1) / len(methods))
        if method.size or method.selection.search is None:
            small = replace(method, size=min(method.size, VALIDATED_MEMBERS))
            fitted = small.fit(training, (seed, fold), report)
        else:
            fitted = method.fit(training.columns(narrowed()), (), report).renumbered(narrowed())
        priors = np.tile(fitted.log_priors, (len(test), 1))
        results.append((fitted.log_densities(test), priors, fitted.outlyingness(test)))
    return results


def _validation(
    method: Method, codes: Array, weights: Array, densities: Array, priors: Array, outlying: Array
) -> Validation:
    own = np.arange(len(codes)), codes
    tempered = [normalise(densities / temperature + priors)[0] for temperature in TEMPERATURES]
    losses = np.array([1 - 2 * p[own] + (p**2).sum(axis=1) for p in tempered]) * weights
    best = losses.mean(axis=1).argmin()
    # The best of many methods looks good by luck too, so one no clearly better than chance is mute.
    gains = losses[-1] - losses[best]
    if gains.mean() < 2 * gains.std() / np.sqrt(len(gains)):
        best = max(best, int(np.argmax(np.ptp(tempered, axis=(1,)).max(axis=1) < 0.2)))
    error = np.mean(weights * (tempered[best].argmax(axis=1) != codes))
    return Validation(method, losses[best], float(error), float(TEMPERATURES[best]), outlying[own])
