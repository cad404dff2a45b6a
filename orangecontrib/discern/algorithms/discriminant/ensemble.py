"""One selected model, or a committee of them, and the plans by which they are made."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.discriminant.evidence import log_bayes_factors
from orangecontrib.discern.algorithms.discriminant.gaussians import Gaussians
from orangecontrib.discern.algorithms.discriminant.inputs import Sample
from orangecontrib.discern.algorithms.discriminant.search import Recipe, Step
from orangecontrib.discern.algorithms.parallel import parallel_map
from orangecontrib.discern.algorithms.progress import Progress, silent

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
class Plan:
    """A recipe, followed once or by each of `size` committee members on columns of its own.

    A member draws its columns from a random window of neighbouring ones or, if `focused`, from
    those with the most marginal evidence.
    """

    recipe: Recipe
    size: int = 0
    focused: bool = False

    def __str__(self) -> str:
        pool = ", on the strongest variables" if self.focused else ", on random windows"
        return f"{self.recipe}{pool if self.size else ''}"

    def fit(self, sample: Sample, seed: tuple[int, ...], progress: Progress = silent) -> Ensemble:
        """Return the fitted ensemble, which depends on `seed` but not on the number of workers."""
        if not self.size:
            fitted, steps = self.recipe.fit(sample, progress)
            return Ensemble([fitted], steps)
        pool = np.flatnonzero(sample.scale)
        if self.focused:
            pool = strongest_columns(sample, 2 * MEMBER_COLUMNS, lambda _: progress(0))
        count = min(MEMBER_COLUMNS, -(-2 * len(pool) // 3))
        if self.recipe.search is None:
            count = min(count, self.recipe.capacity(sample.counts))
        rng = np.random.default_rng(seed)
        draws = []
        # Evenly spaced starts, on a circle, give every column the same chance in any committee.
        for start in (np.arange(self.size) + rng.random()) * len(pool) / self.size:
            share = 1 if self.focused else rng.uniform(NARROWEST_WINDOW, 1)
            offsets = rng.choice(max(count, int(share * len(pool))), count, replace=False)
            draws.append(np.sort(pool[(int(start) + offsets) % len(pool)]))
        return Ensemble(parallel_map(partial(_member, self.recipe, sample), draws, progress))


def strongest_columns(sample: Sample, count: int, progress: Progress = silent) -> Array:
    """Return, in their own order, the columns that best tell all the classes apart alone."""
    if np.count_nonzero(sample.scale) <= count:
        return np.flatnonzero(sample.scale)
    apart = tuple((k,) for k in range(len(sample.counts)))
    evidence = log_bayes_factors(sample.Z, sample.codes, [apart], progress)[0]
    return np.sort(np.argsort(np.where(sample.scale > 0, -evidence, np.inf))[:count])


def _member(recipe: Recipe, sample: Sample, columns: Array, progress: Progress) -> Gaussians:
    fitted = recipe.fit(sample.columns(columns), progress)[0]
    return replace(fitted, columns=columns[fitted.columns])
