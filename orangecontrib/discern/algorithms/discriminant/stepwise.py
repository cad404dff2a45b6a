"""Stepwise selection of the variables of a Gaussian discriminant model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..progress import Progress, silent
from .covariance import SHRUNK, needs_class_matrices
from .gains import CLOSED_FORMS, Deviations, Gains, Prices, RefittedGains
from .gaussians import NEGLIGIBLE, Gaussians, fit_gaussians
from .sample import Sample

SEARCHES = ("headlong", "greedy", None)
MAX_SELECTED = 100
ROWS_PER_VARIABLE = 3
MAX_UPDATING_ROUNDS = 5
LEAST_GAIN = 1e-6


class Step(NamedTuple):
    """One accepted change of the selection."""

    column: int
    added: bool
    gain: float


@dataclass(frozen=True)
class Selection:
    """How one model is selected and fitted.

    Attributes
    ----------
    aic : price parameters by AIC instead of BIC
    surcharge : a further price for each variable, which makes BIC the extended BIC
    taught : follow the full-spectrum model instead of a criterion
    marginal : judge each variable alone, against noise; for EEI and VVI
    rows_per_variable : sets the most variables that may be selected
    """

    model: str
    search: str | None
    aic: bool = False
    surcharge: float = 0
    taught: bool = False
    marginal: bool = False
    rows_per_variable: int = ROWS_PER_VARIABLE

    def __str__(self) -> str:
        if self.search is None:
            return f"{self.model}, no search"
        if self.taught:
            return f"{self.model}, taught by the full spectrum"
        criterion = "AIC" if self.aic else "extended BIC" if self.surcharge else "BIC"
        if self.marginal:
            return f"{self.model}, each variable alone by {criterion}"
        return f"{self.model}, {self.search} by {criterion}"

    def capacity(self, counts: Array) -> int:
        """Return the most variables that classes of these sizes can support."""
        rows = counts.min() if needs_class_matrices(self.model) else counts.sum() - len(counts)
        return int(np.clip(rows // self.rows_per_variable, 1, MAX_SELECTED))

    def fit(self, sample: Sample, progress: Progress = silent) -> tuple[Gaussians, list[Step]]:
        """Return the model and the steps that led to it.

        Unlabelled rows join by structural EM: the search goes on with their class probabilities
        held fixed, then those are updated, until the selection stands.
        """
        if self.search is None:
            return fit_gaussians(sample, self.model, np.flatnonzero(sample.scale), progress)[0], []
        steps: list[Step] = []
        selected: list[int] = []
        weights = sample.memberships()

        def tick(_done: float) -> None:
            progress(len(steps) / (len(steps) + 30))

        for attempt in range(MAX_UPDATING_ROUNDS if sample.codes.min() < 0 else 1):
            deviations = Deviations(sample.Z, weights, tick)
            prices = Prices(2 if self.aic else np.log(deviations.counts.sum()), self.surcharge)
            gains = self._gains(sample, deviations, prices, tick)
            if self.marginal:
                steps = strongest_alone(gains, deviations.rows)
                found = [step.column for step in steps]
            else:
                for step in stepwise(gains, self.search == "greedy", selected):
                    steps.append(step)
                found = gains.selected
            if attempt and set(found) == set(selected):
                break
            selected = found
            fitted, weights = fit_gaussians(sample, self.model, np.array(selected, int), tick)
        return fitted, steps

    def _gains(
        self, sample: Sample, deviations: Deviations, prices: Prices, tick: Progress
    ) -> Gains:
        model = "EEE" if self.model == SHRUNK else self.model
        kind = Gains if model in CLOSED_FORMS else RefittedGains
        return kind(model, deviations, sample.scale, self.capacity(sample.counts), prices, tick)


def strongest_alone(gains: Gains, rows: Array) -> list[Step]:
    """Return the variables that gain as a first step, the best first, without duplicates.

    Against a regression, whose price grows with the selection, even noise would gain by joining a
    diagonal model. A first step compares a variable with independent noise instead.
    """
    columns, values = next(gains.of_adding(np.flatnonzero(gains.usable())))
    best = np.argsort(-values, kind="stable")[: 2 * gains.capacity]
    best = best[values[best] > LEAST_GAIN]
    unit = rows[:, columns[best]] / np.linalg.norm(rows[:, columns[best]], axis=0)
    repeated = np.triu((unit.T @ unit) ** 2 > 1 - NEGLIGIBLE, 1).any(axis=0)
    return [
        Step(int(columns[i]), True, float(values[i])) for i in best[~repeated][: gains.capacity]
    ]


def stepwise(gains: Gains, greedy: bool, start: list[int]) -> Iterator[Step]:
    """Add and remove variables in turn, beginning from `start`, until neither gains.

    Greedy adds the best candidate; headlong the first that gains, in order of univariate merit.
    Every step raises one criterion of the whole selection, so the search cannot cycle.
    """
    order = np.flatnonzero(gains.usable())
    if len(order) and not greedy:
        merits = np.concatenate([batch for _, batch in gains.of_adding(order)])
        order = order[np.argsort(-merits, kind="stable")]
    for column in start:
        if gains.usable()[column]:
            gains.add(column)
    for _ in range(20 * gains.capacity):  # bounds the time when gains are only approximate
        addition = _addition(gains, order, greedy)
        if addition:
            gains.add(addition.column)
            yield addition
        removal = _removal(gains, addition)
        if removal:
            gains.remove(removal.column)
            yield removal
        if not addition and not removal:
            return


def _addition(gains: Gains, order: Array, greedy: bool) -> Step | None:
    if len(gains.selected) == gains.capacity:
        return None
    best = None
    for candidates, values in gains.of_adding(order[gains.usable()[order]]):
        better = np.flatnonzero(values > (best.gain if best else LEAST_GAIN))
        if len(better):
            i = better[values[better].argmax()] if greedy else better[0]
            best = Step(int(candidates[i]), True, float(values[i]))
            if not greedy:
                break
    return best


def _removal(gains: Gains, addition: Step | None) -> Step | None:
    """Return the removal that gains most, never of the variable just added."""
    older = len(gains.selected) - bool(addition)
    if not older:
        return None
    values = np.fmax(gains.of_removing()[:older], 0)
    i = values.argmax()
    return Step(gains.selected[i], False, float(values[i])) if values[i] > LEAST_GAIN else None
