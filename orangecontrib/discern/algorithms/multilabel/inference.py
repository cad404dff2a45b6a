"""Standard errors and tests for the coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.ridge.fit import RidgeFit
from orangecontrib.discern.algorithms.progress import Progress


def benjamini_hochberg(p_values: Array) -> Array:
    """Return the q-values of all the p-values that are not NaN, taken as one family."""
    q_values = np.full(p_values.shape, np.nan)
    tested = ~np.isnan(p_values)
    if tested.any():
        q_values[tested] = stats.false_discovery_control(p_values[tested])
    return q_values


@dataclass(frozen=True)
class Inference:
    """Arrays are (features, labels), and NaN where a quantity cannot be estimated.

    `estimable` marks the coefficients that the data determines; `df` is (labels,).
    """

    coefficients: Array
    estimable: Array
    standard_errors: Array
    df: Array

    @property
    def t_values(self) -> Array:
        """Each coefficient over its standard error."""
        return self.coefficients / self.standard_errors

    @property
    def p_values(self) -> Array:
        """Two-sided, from Student's t."""
        return 2 * stats.t.sf(np.abs(self.t_values), self.df)

    @cached_property
    def q_values(self) -> Array:
        """The false discovery rates, over all features and labels."""
        return benjamini_hochberg(self.p_values)


def standard_errors(
    fit: RidgeFit, mixing: tuple[Array, Array] | None, progress: Progress
) -> tuple[Array, Array]:
    """Return the standard errors of the shrunk coefficients, and each label's degrees of freedom.

    They take the ridge and the `mixing` of labels, A D A^-1, as given.
    """
    factors, df = fit.variances(progress)
    df = np.where(np.broadcast_to(df, fit.offset.shape) >= 0.5, df, np.nan)
    scale = np.nan_to_num(df**-0.5)
    covariance = fit.products[2] * np.outer(scale, scale)
    variances = covariance.diagonal()
    if mixing is not None:
        # Labels that are known in different rows differ in precision, much alike for all features.
        per_feature = np.nan_to_num(factors).mean(axis=1, keepdims=True)
        per_label = np.sqrt(np.nan_to_num(factors).sum(axis=0) / max(per_feature.sum(), 1e-300))
        factors = np.where(per_feature > 0, per_feature, np.nan)
        left, right = mixing[0] * per_label[:, None], mixing[1]
        variances = np.einsum("ij,ij->j", right, left.T @ covariance @ left @ right)
    targets = fit.targets
    # No residual variance is left in a label that is constant, or fitted exactly.
    sound = (variances > 1e-12 * targets.means * (1 - targets.means)) & targets.varying
    return np.sqrt(factors * np.where(sound & np.isfinite(df), variances, np.nan)), df
