"""A fitted discriminant model as users meet it: on its selected variables, in their own units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks, dense
from orangecontrib.discern.algorithms.discriminant.ensemble import Ensemble
from orangecontrib.discern.algorithms.discriminant.gaussians import normalise
from orangecontrib.discern.algorithms.progress import Progress, silent

FARTHEST = 1e12
"""Standardised values are clipped to this, so that distances stay finite."""


@dataclass(frozen=True)
class Discriminant:
    """Its methods take (rows, selected) values, in which NaN is integrated out.

    Attributes
    ----------
    centre, scale : (selected,) the standardisation
    temperature : divides the log densities, to temper overconfident probabilities
    typical_range : the centre and spread of held-out rows' outlyingness
    """

    ensemble: Ensemble
    centre: Array
    scale: Array
    temperature: float = 1
    typical_range: tuple[float, float] = (0, 1)

    def probabilities(self, values: Matrix, progress: Progress = silent) -> Array:
        """Return the (rows, classes) posterior probabilities."""

        def posterior(Z: Array) -> Array:
            densities = self.ensemble.log_densities(Z) / self.temperature
            return normalise(densities + self.ensemble.log_priors)[0]

        return self._by_chunks(posterior, values, progress)

    def typicality(self, values: Matrix, progress: Progress = silent) -> Array:
        """Return each row's p-value in the class that it fits best; NaN if there is no test."""
        scores = self._by_chunks(self.ensemble.outlyingness, values, progress)
        centre, spread = self.typical_range
        return ndtr((centre - np.fmin.reduce(scores, axis=1)) / spread)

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

    def directions(self, values: Array, codes: Array) -> Array:
        """Return the rows' coordinates on Fisher's discriminant directions, the best first.

        The directions lie in the span of the contrasts, and are those of the rows whose code is
        not -1. Those rows' coordinates have mean 0 and variance 1.
        """
        contrasts = self.contrasts()
        scores = self._by_chunks(lambda Z: np.nan_to_num(Z) @ contrasts, values, silent)
        known = codes >= 0
        scores -= scores[known].mean(axis=0)
        variances, axes = np.linalg.eigh(scores[known].T @ scores[known] / known.sum())
        real = variances > 1e-13 * variances[-1]
        white = scores @ (axes[:, real] / np.sqrt(variances[real]))
        groups = [white[codes == k] for k in np.unique(codes[known])]
        between = np.array([group.sum(axis=0) / np.sqrt(len(group)) for group in groups])
        return white @ np.linalg.eigh(between.T @ between)[1][:, ::-1]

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
