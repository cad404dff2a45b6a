"""Canonical shrinkage regression: a ridge fit, shrunk along the labels' canonical directions."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, Matrix
from orangecontrib.discern.algorithms.copies import distinct_rows
from orangecontrib.discern.algorithms.lazy import Lazy
from orangecontrib.discern.algorithms.multilabel.bootstrap import bootstrap_intervals
from orangecontrib.discern.algorithms.multilabel.canonical import Shrinkage
from orangecontrib.discern.algorithms.multilabel.design import FeatureDesign
from orangecontrib.discern.algorithms.multilabel.inference import (
    Inference,
    label_skews,
    standard_errors,
)
from orangecontrib.discern.algorithms.multilabel.kernel import (
    ExactKernel,
    KernelScorer,
    NystroemKernel,
)
from orangecontrib.discern.algorithms.multilabel.scorers import LinearScorer
from orangecontrib.discern.algorithms.multilabel.search import Chosen, search
from orangecontrib.discern.algorithms.multilabel.settings import Settings
from orangecontrib.discern.algorithms.multilabel.shrunk import Directions, ShrunkFit
from orangecontrib.discern.algorithms.multilabel.targets import Targets, teaching_rows
from orangecontrib.discern.algorithms.multilabel.training_scores import TrainingScores
from orangecontrib.discern.algorithms.multilabel.tuning import choose_shrinkage, trial_rows
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.algorithms.sharing import shared


@dataclass(frozen=True)
class Regression:
    """A fitted regression. It pickles with no training rows, unless it has a kernel.

    Attributes
    ----------
    df : the effective number of features
    prevalence : (labels,)
    deviations : (features,) the standard deviation of what each coefficient multiplies
    intervals : (2, features, labels) the 95% bootstrap intervals, if any were asked for
    """

    settings: Settings
    scorer: LinearScorer | KernelScorer
    scaling: str
    ridge: float
    shrinkage: Shrinkage
    rows: int
    df: float
    prevalence: Array
    deviations: Array
    directions: Lazy[Directions]
    inference: Lazy[Inference]
    intervals: Array | None

    def decision_function(self, X: Matrix) -> Array:
        """Return the scores on the labels' 0/1 scale, (rows, labels)."""
        return self.scorer(X)

    @property
    def coefficients(self) -> Array:
        """The coefficients, or a kernel's average sensitivities, (features, labels)."""
        if isinstance(self.scorer, LinearScorer):
            return self.scorer.coef
        return self.inference.get().coefficients

    def standardised(
        self, coefficients: Array, features: Any = np.s_[:, None], labels: Any = ...
    ) -> Array:
        """Return these coefficients in standard deviations of the label per one of the feature."""
        spreads = np.sqrt(self.prevalence * (1 - self.prevalence))
        return coefficients * self.deviations[features] / np.where(spreads, spreads, np.nan)[labels]


def fit_regression(
    X: Matrix,
    Y: Array,
    sample_weight: Array | None,
    settings: Settings,
    progress: Progress = silent,
) -> tuple[Regression, TrainingScores]:
    """Fit finite X (rows, features) to Y (rows, labels) of 0, 1 and NaN."""
    settings.check_size(X.shape[0], X.shape[1], Y.shape[1])
    inputs = (X, Y, sample_weight)
    return shared(settings, inputs, lambda: _fit(inputs, settings, progress))


def _fit(
    inputs: tuple[Matrix, Array, Array | None], settings: Settings, whole: Progress
) -> tuple[Regression, TrainingScores]:
    progress = portion(whole, 0, 0.1 if settings.bootstrap else 1)
    X, targets = shared("targets", inputs, lambda: teaching_rows(*inputs))
    if settings.ridge == "auto":
        merging = partial(_without_copies, X, targets, bool(settings.kernel))
        X, targets = shared(("distinct", settings.kernel), inputs, merging)
    unshrunk = replace(settings, shrinkage="ols", rank="auto", bootstrap=0)
    searching = partial(search, X, targets, unshrunk, portion(progress, 0, 0.8))
    chosen = shared(("search", unshrunk), inputs, searching)
    fit, features, sample = chosen.fit, chosen.features, chosen.solver.sample
    progress(0.8)
    held_out = shared("held out", (fit,), lambda: fit.held_out(sample))
    shrunk = ShrunkFit(fit, _shrinkage(chosen, held_out, settings, portion(progress, 0.85, 0.95)))
    progress(1)
    scores = TrainingScores(
        targets, sample, shrunk.scores(held_out), partial(shrunk.fitted, sample)
    )
    intervals = None
    if settings.bootstrap:
        intervals = bootstrap_intervals(
            features, shrunk, scores, settings.bootstrap, portion(whole, 0.1, 1)
        )
    scorer = _scorer(features, shrunk)
    regression = Regression(
        settings=settings,
        scorer=scorer,
        scaling=features.name,
        ridge=0.0 if settings.ridge == 0 else fit.ridge,
        shrinkage=shrunk.shrinkage,
        rows=X.shape[0],
        df=fit.df,
        prevalence=targets.means,
        deviations=features.deviations,
        directions=shrunk.directions,
        inference=Lazy(partial(_inference, features, shrunk, scorer)),
        intervals=intervals,
    )
    if not features.owns_rows:  # the caller may change X at any time
        regression.inference.get()
        regression.directions.get()
    return regression, scores


def _without_copies(X: Matrix, targets: Targets, kernel: bool) -> tuple[Matrix, Targets]:
    found = distinct_rows(X, targets.truth, targets.weights, kernel)
    if found is None:
        return X, targets
    rows, weights = found
    return X[rows], Targets(targets.truth(rows), weights / weights.mean())


def _shrinkage(
    chosen: Chosen, held_out: Array, settings: Settings, progress: Progress
) -> Shrinkage:
    kind = settings.shrinkage
    if kind in ("auto", "rr") and settings.rank != "auto":
        return Shrinkage("rr", rank=int(settings.rank))
    if kind not in ("auto", "rr"):
        return Shrinkage(kind)
    rows = trial_rows(chosen.solver, chosen.fit.targets)
    return choose_shrinkage(chosen.fit, rows, held_out[: len(rows)], kind == "rr", progress)


def _scorer(features: FeatureDesign, shrunk: ShrunkFit) -> LinearScorer | KernelScorer:
    scaling, design = features.scaling, shrunk.fit.design
    if isinstance(design, ExactKernel | NystroemKernel):
        weights = design.landmark_weights(shrunk.coef)
        return KernelScorer(scaling, design.landmarks, design.gamma, weights, shrunk.offset)
    coef = shrunk.coef * scaling.factors[:, None]
    intercept = shrunk.offset - scaling.shift @ coef
    return LinearScorer(coef, intercept, scaling.unit_rows, features.means)


def _inference(
    features: FeatureDesign,
    shrunk: ShrunkFit,
    scorer: LinearScorer | KernelScorer,
    progress: Progress,
) -> Inference:
    varying, rows = shrunk.fit.targets.varying, features.shape[0]
    estimable = np.outer(features.deviations > 0, varying)
    if isinstance(scorer, KernelScorer):
        slopes = scorer.sensitivities(progress)
        return Inference(
            slopes, estimable, slopes * np.nan, varying * np.nan, (features.skews, 0 * varying)
        )
    factors, df, factor_df = shrunk.fit.variances(progress)
    errors, df = standard_errors(shrunk, factors, df)
    df = 1 / (1 / df + 1 / factor_df)
    estimable &= shrunk.fit.coef != 0  # exactly 0 for a feature that was set aside
    # A weight says how much a row matters, not that its labels are more precise.
    errors *= (features.scaling.factors * np.sqrt(features.inflations))[:, None]
    errors[~estimable] = np.nan
    skewness = _feature_skews(features, factors, shrunk.fit.ridge), label_skews(shrunk)
    if shrunk.fit.df > max(rows / 2, 0.75 * min(int(np.count_nonzero(features.deviations)), rows)):
        df = (
            df * np.nan
        )  # hardly penalised and crowded: t is far from Student's, so there is no test
    return Inference(scorer.coef, estimable, errors, df, skewness)


def _feature_skews(features: FeatureDesign, factors: Array, ridge: float) -> Array:
    """Of a rare feature that others nearly repeat, only the few rows where they differ count."""
    squares = features.shape[0] * (features.deviations * features.scaling.factors) ** 2
    collinearity = np.fmin.reduce(factors, axis=1) * (squares + ridge) ** 2 / (squares + 1e-300)
    rare = np.abs(features.skews) > 2
    return features.skews * np.where(rare, np.sqrt(np.fmax(collinearity, 1)), 1)
