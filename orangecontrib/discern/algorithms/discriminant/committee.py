"""One selected model or a committee of them: how it is made, and how it scores rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

import numpy as np
from scipy.special import ndtri

from ..arrays import Array, Matrix, chunks, dense
from ..progress import Progress, parallel_map, silent
from .confidence import Tail, tempered
from .envelope import Envelope
from .gaussians import Gaussians, fit_gaussians
from .sample import Sample
from .screening import log_bayes_factors
from .stepwise import Selection, Step
from .taught import taught_models

MEMBER_COLUMNS = 200
NARROWEST_WINDOW = 0.15


@dataclass(frozen=True)
class Ensemble:
    """Models whose log-posteriors are averaged. `steps` are those of a single model."""

    members: list[Gaussians]
    steps: list[Step] = field(default_factory=list)

    @property
    def log_priors(self) -> Array:
        """The logarithm of each class's share of the rows."""
        return np.mean([member.log_priors for member in self.members], axis=0)

    def log_densities(self, Z: Array) -> Array:
        """Return the members' mean (rows, classes) log densities."""
        return np.asarray(sum(m.log_densities(Z) for m in self.members)) / len(self.members)

    def outlyingness(self, Z: Array) -> Array:
        """Return the members' mean (rows, classes) typicality, as upper-tail normal scores."""
        total, count = np.zeros((2, len(Z), len(self.log_priors)))
        for member in self.members:
            scores = -ndtri(np.clip(member.typicality(Z), 1e-300, 1 - 1e-12))
            total += np.nan_to_num(scores)
            count += ~np.isnan(scores)
        return total / np.where(count, count, np.nan)

    def renumbered(self, columns: Array) -> "Ensemble":
        """Return the ensemble for data in which column i has moved to `columns[i]`."""
        members = [replace(member, columns=columns[member.columns]) for member in self.members]
        return replace(self, members=members)


@dataclass(frozen=True)
class Method:
    """A selection, followed once or by each of `size` committee members on columns of its own.

    A member draws its columns from a random window of neighbouring ones or, if `focused`, from
    those with the most marginal evidence.
    """

    selection: Selection
    size: int = 0
    focused: bool = False

    def __str__(self) -> str:
        pool = ", on the strongest variables" if self.focused else ", on random windows"
        return f"{self.selection}{pool if self.size else ''}"

    def path(
        self, sample: Sample, sizes: Sequence[int | None], seed: tuple[int, ...], progress: Progress
    ) -> list[Ensemble]:
        """Return the fits with at most each number of variables; None sets no limit."""
        if self.selection.taught:
            counts = [size or max(filter(None, sizes)) for size in sizes]
            return [
                Ensemble([fitted], steps)
                for fitted, steps in taught_models(sample, counts, progress)
            ]
        whole = self.fit(sample, seed, progress)
        return [_stopped(whole, sample, size, progress) for size in sizes]

    def fit(self, sample: Sample, seed: tuple[int, ...], progress: Progress = silent) -> Ensemble:
        """Return the fitted ensemble, which depends on `seed` but not on the number of workers."""
        if not self.size:
            fitted, steps = self.selection.fit(sample, progress)
            return Ensemble([fitted], steps)
        pool = np.flatnonzero(sample.scale)
        if self.focused:
            pool = strongest_columns(sample, 2 * MEMBER_COLUMNS, lambda _: progress(0))
        count = min(MEMBER_COLUMNS, -(-2 * len(pool) // 3))
        if self.selection.search is None:
            count = min(count, self.selection.capacity(sample.counts))
        rng = np.random.default_rng(seed)
        draws = []
        # Evenly spaced starts, on a circle, give every column the same chance in any committee.
        for start in (np.arange(self.size) + rng.random()) * len(pool) / self.size:
            share = 1 if self.focused else rng.uniform(NARROWEST_WINDOW, 1)
            offsets = rng.choice(max(count, int(share * len(pool))), count, replace=False)
            draws.append(np.sort(pool[(int(start) + offsets) % len(pool)]))
        return Ensemble(parallel_map(partial(_member, self.selection, sample), draws, progress))


def window_committee(model: str, search: str | None, size: int) -> Method:
    """Return the committee whose members each select generously within a window of columns."""
    return Method(Selection(model, search, aic=True, rows_per_variable=5), size)


def _stopped(whole: Ensemble, sample: Sample, size: int | None, progress: Progress) -> Ensemble:
    """Return the model of a search that stops as soon as it has `size` variables."""
    if size is None or len(whole.members[0].columns) <= size:
        return whole
    selected: list[int] = []
    taken = []
    for step in takewhile(lambda _: len(selected) < size, whole.steps):
        (selected.append if step.added else selected.remove)(step.column)
        taken.append(step)
    fitted = fit_gaussians(sample, whole.members[0].model, np.array(selected), progress)[0]
    return Ensemble([fitted], taken)


def on_selected(ensemble: Ensemble, n_columns: int) -> tuple[Array, Ensemble]:
    """Return the columns in use, most often chosen first, and the ensemble on just those."""
    used = np.concatenate([member.columns for member in ensemble.members])
    columns, entry, votes = np.unique(used, return_index=True, return_counts=True)
    selected = columns[np.lexsort((entry, -votes))]
    positions = np.zeros(n_columns, dtype=int)
    positions[selected] = np.arange(len(selected))
    return selected, Ensemble(ensemble.renumbered(positions).members)


def strongest_columns(sample: Sample, count: int, progress: Progress = silent) -> Array:
    """Return, in their own order, the columns that best tell all the classes apart alone."""
    if np.count_nonzero(sample.scale) <= count:
        return np.flatnonzero(sample.scale)
    apart = tuple((k,) for k in range(len(sample.counts)))
    evidence = log_bayes_factors(sample.Z, sample.codes, [apart], progress)[0]
    return np.sort(np.argsort(np.where(sample.scale > 0, -evidence, np.inf))[:count])


def _member(selection: Selection, sample: Sample, columns: Array, progress: Progress) -> Gaussians:
    fitted = selection.fit(sample.columns(columns), progress)[0]
    return replace(fitted, columns=columns[fitted.columns])


FARTHEST = 1e12
"""Standardised values are clipped to this, so that distances stay finite."""


@dataclass(frozen=True)
class Discriminant:
    """Its methods take (rows, selected) values, in which NaN is integrated out.

    Attributes
    ----------
    centre, scale : (selected,) the standardisation
    temperature : divides the log densities, to temper overconfident probabilities
    steady : see `tempered`
    tail : turns outlyingness into p-values
    envelope : where the training rows lie
    ordered : whether they were spectra, to judge by their values
    """

    ensemble: Ensemble
    centre: Array
    scale: Array
    temperature: float = 1
    tail: Tail = field(default_factory=lambda: Tail(0, 1, np.inf, np.zeros(0)))
    envelope: Envelope | None = None
    ordered: bool = False
    steady: bool = False

    def probabilities(self, values: Matrix, progress: Progress = silent) -> Array:
        """Return the (rows, classes) posterior probabilities."""

        densities = self._by_chunks(self.ensemble.log_densities, values, progress)
        return tempered(densities, self.ensemble.log_priors, 1 / self.temperature, self.steady)

    def log_densities(self, values: Matrix) -> Array:
        """Return the (rows, classes) log densities."""
        return self._by_chunks(self.ensemble.log_densities, values, silent)

    def p_values(self, values: Matrix, progress: Progress = silent) -> Array:
        """Return the chance that a new row of each class lies so far out; NaN with no test."""
        return self.tail.p_values(self._by_chunks(self.ensemble.outlyingness, values, progress))

    def typicality(self, values: Matrix, progress: Progress = silent) -> Array:
        """Return each row's p-value in the class that it fits best."""
        return np.fmax.reduce(self.p_values(values, progress), axis=1)

    def log_likelihood(self, values: Array, codes: Array, progress: Progress = silent) -> float:
        """Return the log-likelihood of rows and their classes; for a committee, its mean."""
        joint = self._by_chunks(self.ensemble.log_densities, values, progress)
        joint += self.ensemble.log_priors
        jacobian = np.isfinite(values).sum(axis=0) @ (self.frequencies() * np.log(self.scale))
        return float(joint[np.arange(len(codes)), codes].sum() - jacobian)

    def frequencies(self) -> Array:
        """Return the share of the members that selected each variable."""
        columns = np.concatenate([member.columns for member in self.ensemble.members])
        return np.bincount(columns, minlength=len(self.scale)) / len(self.ensemble.members)

    def contrasts(self) -> Array:
        """Return (selected, classes) slopes of each class's log-odds against the average class.

        They are per standard deviation of the variable, under the pooled covariance.
        """
        contrasts = np.zeros((len(self.scale), len(self.ensemble.log_priors)))
        for member in self.ensemble.members:
            pooled = (member.covariances * np.exp(member.log_priors)[:, None, None]).sum(axis=0)
            differences = member.means - member.means.mean(axis=0)
            contrasts[member.columns] += np.linalg.solve(pooled, differences.T)
        return contrasts / len(self.ensemble.members)

    def linear_scores(self, values: Matrix) -> Array:
        """Return the rows' (rows, classes) scores along the contrasts."""
        contrasts = self.contrasts()
        return self._by_chunks(lambda Z: np.nan_to_num(Z) @ contrasts, values, silent)

    def usual(self, k: int) -> Array:
        """Return the (2, selected) limits within which 95% of a class's values lie."""
        means, variances = np.zeros((2, len(self.scale)))
        for member in self.ensemble.members:
            means[member.columns] = member.means[k]
            variances[member.columns] = member.covariances[k % len(member.covariances)].diagonal()
        return self.centre + self.scale * (means + np.outer([-1.96, 1.96], np.sqrt(variances)))

    def _by_chunks(
        self, work: Callable[[Array], Array], values: Matrix, progress: Progress
    ) -> Array:
        """Apply `work`, which gives a column per class, to standardised chunks of rows."""
        n_classes = len(self.ensemble.log_priors)
        result = np.empty((values.shape[0], n_classes))
        width = n_classes * sum(len(member.columns) + 1 for member in self.ensemble.members)
        for part in chunks(len(result), min(width, 2000)):
            progress(part.start / len(result))
            Z = (dense(values[part]) - self.centre) / self.scale
            result[part] = work(np.where(np.isinf(Z), np.nan, Z).clip(-FARTHEST, FARTHEST))
        return result
