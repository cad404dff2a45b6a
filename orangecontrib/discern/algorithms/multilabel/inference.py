"""Standard errors and tests for the coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from scipy.special import gammaincc, stdtr

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.multilabel.canonical import Canonical
from orangecontrib.discern.algorithms.multilabel.shrunk import ShrunkFit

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
        t_values, skewness = np.abs(self.t_values), np.outer(*self.skews)
        tails = _student_tails(t_values, self.df)
        lopsided = (np.abs(skewness) > LOPSIDED) & (t_values > 1)
        shape = 4 / skewness[lopsided] ** 2
        long_tails = gammaincc(shape, shape + t_values[lopsided] * np.sqrt(shape))
        tails[lopsided] = np.maximum(tails[lopsided], long_tails)
        return 2 * tails

    @cached_property
    def q_values(self) -> Array:
        """The false discovery rates, over all features and labels."""
        return benjamini_hochberg(self.p_values)


def _student_tails(t_values: Array, df: Array) -> Array:
    """Many values that share their degrees of freedom are read off a fine table."""
    if t_values.size < 100_000 or len(np.unique(df)) > 1:
        return stdtr(df, -t_values)
    steps = np.minimum(t_values, 39) * 1000
    table = stdtr(df[0], -np.arange(39_002) / 1000)
    below = np.nan_to_num(steps).astype(np.int32)
    steps -= below
    steps *= np.diff(table)[below]
    return np.add(steps, table[below], out=steps)


def label_skews(shrunk: ShrunkFit) -> Array:
    """Return the skewness of each label's mean, alone or as shrinkage mixes it, if larger."""
    targets = shrunk.fit.targets
    means = targets.means
    skews = np.abs(1 - 2 * means) / np.sqrt(np.maximum(means * (1 - means), 1e-100))
    if shrunk.mixing is not None:
        second, third = np.zeros((2, len(means)))
        for rows in chunks(*targets.shape):
            truth = targets.truth(rows)
            mixed = shrunk.scores(np.where(np.isnan(truth), np.float32(means), truth)) - means
            second += np.einsum("ij,ij->j", mixed, mixed) / targets.shape[0]
            third += np.einsum("ij,ij,ij->j", mixed, mixed, mixed) / targets.shape[0]
        skews = np.maximum(skews, np.abs(third) / np.maximum(second, 1e-100) ** 1.5)
    return skews / np.sqrt(np.maximum(targets.totals, 1))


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


def standard_errors(shrunk: ShrunkFit, factors: Array, df: Array) -> tuple[Array, Array]:
    """Return the standard errors of the coefficients, and each label's degrees of freedom.

    They take the ridge and the shrinkage factors as given.
    """
    fit = shrunk.fit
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
        inflation = selection_inflation(found.canonical, fit.df, fit.targets.shape[0])
        left, right = found.canonical.mixing(found.factors * np.sqrt(inflation))
        left *= per_label[:, None]
        variances = np.einsum("ij,ij->j", right, left.T @ covariance @ left @ right)
    targets = fit.targets
    # No residual variance is left in a label that is constant, or fitted exactly.
    sound = (variances > 1e-12 * targets.means * (1 - targets.means)) & targets.varying
    return np.sqrt(factors * np.where(sound & np.isfinite(df), variances, np.nan)), df
