"""Standard errors, tests and bootstrap intervals for the coefficients."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import stats
from scipy.special import gammaincc, stdtr

from ..arrays import Array, chunks
from ..progress import Progress, parallel_map
from ..ridge.design import FeatureDesign, LinearScorer
from ..ridge.kernels import KernelScorer
from ..ridge.solvers import make_solver
from ..ridge.targets import Targets
from .canonical import Canonical, Shrinkage, ShrunkFit, canonical_of
from .thresholds.scores import TrainingScores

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

    `estimable` marks the coefficients that the data determines.
    """

    coefficients: Array
    estimable: Array
    standard_errors: Array
    p_values: Array

    @property
    def t_values(self) -> Array:
        """Each coefficient over its standard error."""
        return self.coefficients / self.standard_errors

    @cached_property
    def q_values(self) -> Array:
        """The false discovery rates, over all features and labels."""
        return benjamini_hochberg(self.p_values)


def infer(
    features: FeatureDesign,
    shrunk: ShrunkFit,
    scorer: LinearScorer | KernelScorer,
    progress: Progress,
) -> Inference:
    """Return the tests of a linear model's coefficients, or a kernel's slopes with none."""
    fit, varying = shrunk.fit, features.deviations > 0
    estimable = np.outer(varying, fit.targets.varying)
    if isinstance(scorer, KernelScorer):
        slopes = scorer.sensitivities(progress)
        return Inference(slopes, estimable, slopes * np.nan, slopes * np.nan)
    factors, df, factor_df = fit.variances(progress)
    errors, df = standard_errors(shrunk, factors, df)
    estimable &= fit.coef != 0  # exactly 0 for a feature that was set aside
    # A weight says how much a row matters, not that its labels are more precise.
    errors *= (features.scaling.factors * np.sqrt(features.inflations))[:, None]
    errors[~estimable] = np.nan
    rows, df = features.shape[0], 1 / (1 / df + 1 / factor_df)
    if fit.df > max(rows / 2, 0.75 * min(int(varying.sum()), rows)):
        df = df * np.nan  # hardly penalised and crowded: t is far from Student's
    skewness = np.outer(_feature_skews(features, factors, fit.ridge), _label_skews(shrunk))
    p_values = _p_values(np.abs(scorer.coef / errors), df, skewness)
    return Inference(scorer.coef, estimable, errors, p_values)


def _p_values(t_values: Array, df: Array, skewness: Array) -> Array:
    """Two-sided, from Student's t or, where that would overstate the evidence, Pearson III."""
    tails = _student_tails(t_values, df)
    lopsided = (skewness > LOPSIDED) & (t_values > 1)
    shape = 4 / skewness[lopsided] ** 2
    long_tails = gammaincc(shape, shape + t_values[lopsided] * np.sqrt(shape))
    tails[lopsided] = np.maximum(tails[lopsided], long_tails)
    return 2 * tails


def _feature_skews(features: FeatureDesign, factors: Array, ridge: float) -> Array:
    """Of a rare feature that others nearly repeat, only the few rows where they differ count."""
    squares = features.shape[0] * (features.deviations * features.scaling.factors) ** 2
    collinearity = np.fmin.reduce(factors, axis=1) * (squares + ridge) ** 2 / (squares + 1e-300)
    skews = np.abs(features.skews)
    return skews * np.where(skews > 2, np.sqrt(np.fmax(collinearity, 1)), 1)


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


def _label_skews(shrunk: ShrunkFit) -> Array:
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


def bootstrap_intervals(
    features: FeatureDesign,
    shrunk: ShrunkFit,
    scores: TrainingScores,
    draws: int,
    progress: Progress,
) -> Array:
    """Return the 95% limits, (2, features, labels); NaN where nothing is estimated.

    Resampling rows can never show a rare feature with a rare label that it has not met. So, as in
    the PIT-trap of Warton, Thibaut and Wang (2017), labels are drawn from the probabilities,
    each row with the luck of another.

    Each draw keeps the ridge and the kind of shrinkage, and finds the directions afresh. The limits
    are symmetric: a rare feature's draws lean one way if it has no effect, and the other if it has.
    """
    fit = shrunk.fit
    unseen = np.vstack([shrunk.fitted(rows) for rows in chunks(*features.shape)])
    unseen[scores.rows] = scores.held_out
    chances = scores.calibration(unseen)
    work = partial(_draw, features, fit.targets, chances, fit.ridge, shrunk.shrinkage)
    drawn = np.array(parallel_map(work, range(draws), progress))
    drawn -= drawn.mean(axis=0)
    reach = np.quantile(np.abs(drawn, out=drawn), 0.95, axis=0, method="weibull")
    limits = shrunk.coef + np.array([-reach, reach])
    return np.where(fit.coef != 0, limits * features.scaling.factors[:, None], np.nan)


def _draw(
    features: FeatureDesign,
    targets: Targets,
    chances: Array,
    ridge: float,
    shrinkage: Shrinkage,
    seed: int,
    progress: Progress,
) -> Array:
    rng = np.random.default_rng(seed)
    truth, uniform = targets.truth(slice(None)), rng.random(chances.shape, np.float32)
    luck = np.select(
        [truth == 1, truth == 0], [uniform * chances, chances + uniform * (1 - chances)], uniform
    )
    labels = rng.choice(luck, len(luck)) < chances
    drawn = Targets(np.where(np.isnan(truth), truth, labels), targets.weights)
    fit = make_solver(features, drawn, progress, direct=not ridge).fit(ridge, progress)
    return ShrunkFit(fit, shrinkage, canonical_of(fit)).coef.astype(np.float32)
