"""Standard errors and tests for the coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.canonical import Canonical
from orangecontrib.discern.algorithms.multilabel.design import FeatureDesign
from orangecontrib.discern.algorithms.multilabel.shrunk import ShrunkFit
from orangecontrib.discern.algorithms.progress import Progress

LOPSIDED = 0.2
"""Above this skewness, as of a rare word with a rare label, chance alone gives large t-values."""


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

    `estimable` marks the coefficients that the data determines; `df` is (labels,). The outer
    product of the two `skews`, (features,) and (labels,), is the skewness of t under no effect.
    """

    coefficients: Array
    estimable: Array
    standard_errors: Array
    df: Array
    skews: tuple[Array, Array]

    @property
    def t_values(self) -> Array:
        """Each coefficient over its standard error."""
        return self.coefficients / self.standard_errors

    @cached_property
    def p_values(self) -> Array:
        """Two-sided, from Student's t or, where that would overstate the evidence, Pearson III."""
        t_values, skewness = self.t_values, np.outer(*self.skews)
        tails = stats.t.sf(np.abs(t_values), self.df)
        lopsided = (np.abs(skewness) > LOPSIDED) & (t_values * skewness > 0)
        long_tails = stats.pearson3.sf(np.abs(t_values[lopsided]), np.abs(skewness[lopsided]))
        tails[lopsided] = np.maximum(tails[lopsided], long_tails)
        return 2 * tails

    @cached_property
    def q_values(self) -> Array:
        """The false discovery rates, over all features and labels."""
        return benjamini_hochberg(self.p_values)


def skews(features: FeatureDesign, shrunk: ShrunkFit) -> tuple[Array, Array]:
    """Return the skewness of each feature, and of each label's mean.

    Shrinkage mixes the labels, which are taken as independent for this purpose.
    """
    targets = shrunk.fit.targets
    share = targets.weights / targets.weights.sum()
    first, second, third = moments = np.zeros((3, features.shape[1]))
    for rows in features.blocks():
        block = features.rows(rows)
        squares = block * block
        moments += [powers.T @ share[rows] for powers in (block, squares, squares * block)]
    of_features = _skewness(second - first**2, third - 3 * first * second + 2 * first**3)

    means, rows_known = targets.means, np.maximum(targets.totals, 1)
    second = means * (1 - means) / rows_known
    third = second * (1 - 2 * means) / rows_known
    if shrunk.mixing is not None:
        mixing = shrunk.mixing[0] @ shrunk.mixing[1]
        second, third = second @ mixing**2, third @ mixing**3
    return of_features * (features.deviations > 0), _skewness(second, third)


def _skewness(second: Array, third: Array) -> Array:
    return third / np.maximum(second, 1e-100) ** 1.5


def selection_inflation(canonical: Canonical, df: float, rows: int) -> Array:
    """Return how many times a noise feature's variance is inflated along each direction.

    The directions are chosen to fit well, so noise is larger along them. Within the range that
    noise alone can reach, the direction's F-ratio is all noise. Above it, the noise part follows
    from the spiked model of random matrix theory, and falls as the signal grows.
    """
    df, residual_df = max(df, 1e-9), max(rows - 1 - df, 1e-9)
    c2, labels = canonical.squared, canonical.label_rank
    crowding = min(labels / residual_df, 0.9)
    aspect = labels / df * (1 - crowding) + crowding
    ratio = c2 / np.maximum(1 - c2, 1e-12) * residual_df / df * (1 - crowding) ** 2
    edge = (1 + np.sqrt(aspect)) ** 2
    excess = np.maximum(ratio, edge) - 1 - aspect
    signal = (excess + np.sqrt(np.maximum(excess**2 - 4 * aspect, 0))) / 2
    noise = np.minimum(ratio, (1 + aspect / signal) ** 2)
    return np.maximum(noise / (1 - crowding) ** 2, 1)


def standard_errors(shrunk: ShrunkFit, progress: Progress) -> tuple[Array, Array]:
    """Return the standard errors of the coefficients, and each label's degrees of freedom.

    They take the ridge and the shrinkage factors as given.
    """
    fit = shrunk.fit
    factors, df = fit.variances(progress)
    df = np.where(np.broadcast_to(df, fit.offset.shape) >= 0.5, df, np.nan)
    scale = np.nan_to_num(df**-0.5)
    covariance = fit.products[2] * np.outer(scale, scale)
    variances = covariance.diagonal()
    if shrunk.mixing is not None:
        # Labels that are known in different rows differ in precision, much alike for all features.
        per_feature = np.nan_to_num(factors).mean(axis=1, keepdims=True)
        per_label = np.sqrt(np.nan_to_num(factors).sum(axis=0) / max(per_feature.sum(), 1e-300))
        factors = np.where(per_feature > 0, per_feature, np.nan)
        found = shrunk.directions.get()
        inflation = selection_inflation(found.canonical, fit.df, len(fit.targets.Y))
        left, right = found.canonical.mixing(found.factors * np.sqrt(inflation))
        left *= per_label[:, None]
        variances = np.einsum("ij,ij->j", right, left.T @ covariance @ left @ right)
    targets = fit.targets
    if targets.weighted and fit.ridge:
        variances = variances * _design_effects(shrunk)
    # No residual variance is left in a label that is constant, or fitted exactly.
    sound = (variances > 1e-12 * targets.means * (1 - targets.means)) & targets.varying
    return np.sqrt(factors * np.where(sound & np.isfinite(df), variances, np.nan)), df


def _design_effects(shrunk: ShrunkFit) -> Array:
    """Return how many times unequal weights inflate each label's variance.

    A weight says how much a row matters, not that its labels are more precise.
    """
    targets = shrunk.fit.targets
    rows = targets.sample
    squares = np.nan_to_num(targets.truth(rows) - shrunk.fitted(rows)) ** 2
    weights = targets.weights[rows]
    return np.maximum(weights**2 @ squares / np.maximum(weights @ squares, 1e-300), 1)
