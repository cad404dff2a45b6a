"""Choosing a method and a number of variables, and calibrating them, on held-out specimens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..arrays import Array, Matrix, dense
from ..progress import Progress, parallel_map, portion
from .committee import Method, strongest_columns, window_committee
from .confidence import Tail, likely_sharpness, log_likelihoods, tempered
from .covariance import SHRUNK
from .sample import Sample, prepared
from .specimens import sampled_rows, specimen_folds
from .stepwise import Selection
from .views import FEWEST_ORDERED

VALIDATED_ROWS = 2000
VALIDATED_COLUMNS = 2000
VALIDATED_MEMBERS = 6
SIZES = (*range(1, 11), 12, 15, 20, 25, 30)
"""The numbers of variables that are tried."""
TOLERANCE = 0.003
"""How much Brier score a smaller model may lose."""
Refit = Callable[[Array], tuple[Matrix, Sequence[str]]]


@dataclass(frozen=True)
class Validation:
    """What a method did on held-out rows with at most `size` variables.

    Attributes
    ----------
    losses, mistakes : each row's Brier score, and whether it was misclassified; both weighted
    temperature : the divisor of the log densities that gives the best probabilities
    outlyingness : each row's, from its own class
    selections : the columns that each fold selected
    """

    method: Method
    size: int | None
    losses: Array
    mistakes: Array
    temperature: float
    outlyingness: Array
    specimens: Array
    selections: list[list[Any]]

    @property
    def error(self) -> float:
        """The share of rows misclassified."""
        return float(self.mistakes.mean())

    def tail(self) -> Tail | None:
        """Return what makes new rows' outlyingness a p-value, if enough rows were tested."""
        known = ~np.isnan(self.outlyingness)
        count = len(np.unique(self.specimens[known]))
        return Tail.of(self.outlyingness[known], self.specimens[known]) if count >= 10 else None


def candidate_methods(
    sample: Sample, covariance: str, search: str | None, size: int
) -> list[Method]:
    """Return the methods that the settings leave open, the one to fall back on first."""
    counts, p = sample.counts, int(np.count_nonzero(sample.scale))
    auto = covariance == "auto"
    alone = Selection("EEI", search, surcharge=2 * np.log(p), marginal=True, rows_per_variable=1)
    if size:
        search, model = search and "greedy", SHRUNK if auto else covariance
        others = [alone, Selection("VVV", search)] if auto else []
        methods = [window_committee(model, search, size)]
        methods += [
            Method(each, size, focused=True) for each in (Selection(model, search), *others)
        ]
    elif not auto:
        methods = [Method(Selection(covariance, search))]
    else:
        taught = [Selection("EEE", search, taught=True)] if search and p >= FEWEST_ORDERED else []
        selections = [*taught, Selection("EEE", search), Selection("VVV", search), alone]
        methods = list(map(Method, selections))
    # A matrix for each class needs rows in the smallest one.
    fewest = 6 if search else p + 2
    return methods[:1] + [
        m for m in methods[1:] if m.selection.model != "VVV" or counts.min() >= fewest
    ]


class Comparison:
    """Cross-validates the methods, search included, with every number of variables.

    Attributes
    ----------
    choice : the method to fit, and its most variables
    best, finalists : the choice's validation, and each method's; none if classes are too small
    error : the error of choosing as here, on folds that had no part in the choice
    curve : (2, points) numbers of variables, and that error with each
    """

    def __init__(
        self,
        sample: Sample,
        methods: Sequence[Method],
        most: int | None,
        seed: int,
        refit: Refit | None,
        progress: Progress,
    ) -> None:
        self.choice = methods[0], most or (SIZES[-1] if methods[0].selection.taught else None)
        self.best: Validation | None = None
        self.finalists: list[Validation] = []
        self.error, self.curve = np.nan, np.zeros((2, 0))
        rows = sampled_rows(sample.codes, sample.specimens, VALIDATED_ROWS, seed)
        folds = specimen_folds(sample.codes[rows], sample.specimens[rows], seed)
        tasks = [(f, rows[folds != f], rows[folds == f]) for f in np.unique(folds[folds >= 0])]
        if len(tasks) < 2:
            return
        sizes: list[int | None] = [None]
        if methods[0].selection.search and not methods[0].size:
            columns = int(np.count_nonzero(sample.scale))
            sizes = [*sorted({min(size, columns) for size in (*SIZES, most or 1)}), None]
            most = most and min(most, columns)
        work = partial(_try_fold, sample, refit, methods, sizes, seed)
        results = parallel_map(work, tasks, progress)
        tested = sample.rows(np.concatenate([held_out for *_, held_out in tasks]))
        self._folds = np.repeat(range(len(tasks)), [len(held_out) for *_, held_out in tasks])
        self._tried = {
            (method, size): _validation(
                method, size, tested, [fold[method, size] for fold in results]
            )
            for method in methods
            for size in sizes
        }
        self._methods, self._sizes = methods, sizes
        # One variable may part the known classes, but would show no stranger as atypical.
        self._fewest = min(len(sample.counts), FEWEST_ORDERED)
        self.finalists = self._finalists(most, self._folds >= 0)
        self.best = _best(self.finalists, self._folds >= 0)
        self.choice, self.error = (self.best.method, self.best.size), self._error(most)
        self.curve = (
            np.array([(size, self._error(size)) for size in sizes if size]).reshape(-1, 2).T
        )

    def _finalists(self, most: int | None, rows: Array) -> list[Validation]:
        """With no limit, a taught model takes fewer variables only if they surely do as well."""
        finalists = [self._tried[method, most] for method in self._methods]
        if most is None and finalists[0].method.selection.taught:
            sizes = [size for size in self._sizes if size and size <= SIZES[-1]]
            path = [self._tried[self._methods[0], s] for s in sizes if s >= self._fewest]
            finalists[0] = next(
                small
                for i, small in enumerate(path)
                if all(_excess(small, large, rows, 2) < TOLERANCE for large in path[i:])
            )
        return finalists

    def _error(self, most: int | None) -> float:
        mistakes = np.empty(len(self._folds))
        for fold in np.unique(self._folds):
            own = self._folds == fold
            mistakes[own] = _best(self._finalists(most, ~own), ~own).mistakes[own]
        return float(mistakes.mean())


def _best(finalists: Sequence[Validation], rows: Array) -> Validation:
    """Return the first, unless another beats it on these rows by two standard errors."""
    better = [rival for rival in finalists if _excess(rival, finalists[0], rows, 2) < 0]
    return min(better, key=lambda rival: rival.losses[rows].mean(), default=finalists[0])


def _excess(rival: Validation, first: Validation, rows: Array, errors: int) -> float:
    """Return how much greater the rival's loss is, plus so many standard errors."""
    differences = (rival.losses - first.losses)[rows]
    count = len(np.unique(first.specimens[rows]))
    return differences.mean() + errors * differences.std() / np.sqrt(count)


def _try_fold(
    sample: Sample,
    refit: Refit | None,
    methods: Sequence[Method],
    sizes: Sequence[int | None],
    seed: int,
    task: tuple[int, Array, Array],
    progress: Progress,
) -> dict[tuple[Method, int | None], tuple[Array, Array, Array, list[Any]]]:
    """Return the held-out log densities, log priors and outlyingness, and the selection."""
    fold, rows, held_out = task
    names: Sequence[Any] = range(len(sample.scale))
    if refit:
        X, names = refit(np.flatnonzero(~np.isin(sample.specimens, sample.specimens[held_out])))
        Z, centre, scale = prepared(dense(X))
        sample = replace(sample, Z=Z, centre=centre, scale=scale)
    training, test = sample.rows(rows), sample.Z[held_out]
    narrowed = cache(lambda: strongest_columns(training, VALIDATED_COLUMNS, lambda _: progress(0)))
    results = {}
    for i, method in enumerate(methods):
        report = portion(progress, i / len(methods), (i + 1) / len(methods))
        if method.size or method.selection.taught or method.selection.search is None:
            small, columns = replace(method, size=min(method.size, VALIDATED_MEMBERS)), None
            path = small.path(training, sizes, (seed, fold), report)
        else:
            columns = narrowed()
            path = method.path(training.columns(columns), sizes, (), report)
        for k, (size, fitted) in enumerate(zip(sizes, path, strict=True)):
            if not k or fitted is not path[k - 1]:
                fitted = fitted if columns is None else fitted.renumbered(columns)
                result = (
                    fitted.log_densities(test),
                    np.tile(fitted.log_priors, (len(test), 1)),
                    fitted.outlyingness(test),
                    [] if method.size else [names[j] for j in fitted.members[0].columns],
                )
            results[method, size] = result
    return results


def _validation(
    method: Method,
    size: int | None,
    tested: Sample,
    folds: list[tuple[Array, Array, Array, list[Any]]],
) -> Validation:
    *parts, selections = zip(*folds, strict=True)
    densities, priors, outlying = map(np.vstack, parts)
    rows, codes, weights = (
        np.arange(len(tested.codes)),
        tested.codes,
        tested.weights / tested.weights.mean(),
    )
    taught = method.selection.taught
    sharpness = likely_sharpness(
        log_likelihoods(densities, priors, codes, weights, taught).sum(axis=1)
    )
    # The white noise that a taught model allows for can make it too modest; others never are.
    sharpness = sharpness if taught else min(sharpness, 1)
    # Weak evidence would flatten every size's probabilities alike, and hide which decides best.
    chances = tempered(densities, priors, max(sharpness, 0.5) if taught else sharpness, taught)
    losses = 1 - 2 * chances[rows, codes] + np.square(chances).sum(axis=1)
    return Validation(
        method, size, losses * weights, (chances.argmax(axis=1) != codes) * weights, 1 / sharpness,
        outlying[rows, codes], tested.specimens, list(selections),
    )  # fmt: skip
