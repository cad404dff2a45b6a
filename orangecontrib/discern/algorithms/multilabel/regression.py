"""Canonical shrinkage regression: a ridge fit, shrunk along the labels' canonical directions."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from ..copies import distinct_rows
from ..estimators import check_choice, check_count
from ..progress import Lazy, Progress, portion, silent
from ..ridge.design import SCALINGS, FeatureDesign, LinearScorer
from ..ridge.kernels import ExactKernel, KernelScorer, NystroemKernel
from ..ridge.solvers import LARGEST_GRAM
from ..ridge.targets import Targets, labelled_rows
from ..ridge.tuning import RidgeSettings, TunedRidge, tune_ridge, tuning_rows
from .canonical import (
    KINDS,
    Canonical,
    Directions,
    Shrinkage,
    ShrunkFit,
    canonical_of,
    choose_shrinkage,
)
from .inference import Inference, bootstrap_intervals, infer
from .thresholds.scores import TrainingScores

MOST_LABELS = 5_000
MOST_COEFFICIENTS = 50_000_000
MOST_RESAMPLED = 250_000_000
"""Bootstrap draws times coefficients."""


@dataclass(frozen=True)
class Settings:
    """The parameters of `CanonicalShrinkageLearner`, checked."""

    shrinkage: str = "auto"
    ridge: str | float = "auto"
    rank: str | int = "auto"
    kernel: str | None = None
    scaling: str = "auto"
    landmarks: str | int = "auto"
    bootstrap: int = 0

    def __post_init__(self) -> None:
        check_choice("shrinkage", self.shrinkage, ["auto", *KINDS])
        check_choice("kernel", self.kernel, [None, "rbf"])
        check_choice("scaling", self.scaling, ["auto", *SCALINGS])
        check_count("rank", self.rank, words=["auto"])
        check_count("landmarks", self.landmarks, least=2, words=["auto", "all"])
        check_count("bootstrap", self.bootstrap, least=0)
        ridge = self.ridge
        if ridge != "auto" and not (isinstance(ridge, Real) and 0 <= float(ridge) < np.inf):
            raise ValueError(f"ridge must be 'auto' or a number from 0 up, not {ridge!r}.")
        if self.kernel and ridge == 0:
            raise ValueError("A kernel needs a ridge: with none it only memorises the rows.")
        if self.kernel and self.bootstrap:
            raise ValueError("Bootstrap intervals are for the linear model, not for a kernel.")

    def check_size(self, rows: int, features: int, labels: int) -> None:
        """Refuse data past the limits, before any memory is taken."""
        if labels > MOST_LABELS:
            raise ValueError(
                f"There are {labels:,} labels; the limit is {MOST_LABELS:,}. "
                "Drop the rare ones in Select Labels."
            )
        if features * labels > MOST_COEFFICIENTS:
            raise ValueError(
                f"{features:,} features by {labels:,} labels is over the limit of "
                f"{MOST_COEFFICIENTS:,} coefficients. Drop rare features or rare labels."
            )
        if self.ridge == 0 and min(rows, features) > LARGEST_GRAM:
            raise ValueError(
                f"With no ridge, the limit is {LARGEST_GRAM:,} rows or features, whichever are "
                "fewer. Let the ridge be chosen automatically, or keep fewer features."
            )
        wanted = {"auto": 0, "all": rows}.get(str(self.landmarks), self.landmarks)
        if self.kernel and min(rows, int(wanted)) > LARGEST_GRAM:
            raise ValueError(
                f"The exact kernel takes at most {LARGEST_GRAM:,} rows, and the data has "
                f"{rows:,}. Use landmarks='auto', which approximates the kernel."
            )
        if self.bootstrap * features * labels > MOST_RESAMPLED:
            raise ValueError(
                f"For this many coefficients the limit is {MOST_RESAMPLED // (features * labels)} "
                "bootstrap draws. Ask for fewer, or keep fewer features."
            )


SCORE_RANGE = (-1.0, 2.0)
"""Scores estimate the 0/1 labels; those further out than this are wild."""


@dataclass(frozen=True, eq=False)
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


class Regressions:
    """Fits finite X (rows, features) to Y (rows, labels) of 0, 1 and NaN, under any settings.

    It keeps its fits, so that learners that differ only in shrinkage or thresholds share them.
    """

    def __init__(self, X: Matrix, Y: Array, sample_weight: Array | None) -> None:
        self._X, self._Y, self._weights = X, Y, sample_weight
        self._ridges: dict[RidgeSettings, tuple[TunedRidge, Lazy[Canonical]]] = {}
        self._fits: dict[Settings, tuple[Regression, TrainingScores]] = {}

    def fit(
        self, settings: Settings, progress: Progress = silent
    ) -> tuple[Regression, TrainingScores]:
        """Return the regression, and the held-out scores of training rows."""
        settings.check_size(self._X.shape[0], self._X.shape[1], self._Y.shape[1])
        key = RidgeSettings(settings.ridge, settings.kernel, settings.scaling, settings.landmarks)
        share = 0.08 if settings.bootstrap else 0.8
        if key not in self._ridges:
            X, targets = labelled_rows(self._X, self._Y, self._weights)
            if key.ridge == "auto":
                X, targets = _without_copies(X, targets, bool(key.kernel))
            tuned = tune_ridge(X, targets, key, portion(progress, 0, share))
            self._ridges[key] = tuned, canonical_of(tuned.fit)
        if settings not in self._fits:
            self._fits[settings] = _fit(*self._ridges[key], settings, portion(progress, share, 1))
        return self._fits[settings]


def _fit(
    tuned: TunedRidge, canonical: Lazy[Canonical], settings: Settings, progress: Progress
) -> tuple[Regression, TrainingScores]:
    fit, features, sample, targets = (
        tuned.fit,
        tuned.features,
        tuned.solver.sample,
        tuned.fit.targets,
    )
    shrunk = ShrunkFit(fit, _shrinkage(tuned, settings, portion(progress, 0, 0.1)), canonical)
    progress(0.1)
    scores = TrainingScores(
        targets, sample, shrunk.scores(tuned.held_out), SCORE_RANGE, partial(shrunk.fitted, sample)
    )
    intervals = None
    if settings.bootstrap:
        intervals = bootstrap_intervals(
            features, shrunk, scores, settings.bootstrap, portion(progress, 0.1, 1)
        )
    scorer = _scorer(features, shrunk)
    regression = Regression(
        settings=settings,
        scorer=scorer,
        scaling=features.name,
        ridge=0.0 if settings.ridge == 0 else fit.ridge,
        shrinkage=shrunk.shrinkage,
        rows=targets.shape[0],
        df=fit.df,
        prevalence=targets.means,
        deviations=features.deviations,
        directions=shrunk.directions,
        inference=Lazy(partial(infer, features, shrunk, scorer)),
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


def _shrinkage(tuned: TunedRidge, settings: Settings, progress: Progress) -> Shrinkage:
    kind = settings.shrinkage
    if kind in ("auto", "rr") and settings.rank != "auto":
        return Shrinkage("rr", rank=int(settings.rank))
    if kind not in ("auto", "rr"):
        return Shrinkage(kind)
    rows = tuning_rows(tuned.solver, tuned.fit.targets)
    return choose_shrinkage(tuned.fit, rows, tuned.held_out[: len(rows)], kind == "rr", progress)


def _scorer(features: FeatureDesign, shrunk: ShrunkFit) -> LinearScorer | KernelScorer:
    scaling, design = features.scaling, shrunk.fit.design
    if isinstance(design, ExactKernel | NystroemKernel):
        weights = design.landmark_weights(shrunk.coef)
        return KernelScorer(scaling, design.landmarks, design.gamma, weights, shrunk.offset)
    coef = shrunk.coef * scaling.factors[:, None]
    intercept = shrunk.offset - scaling.shift @ coef
    return LinearScorer(coef, intercept, scaling.unit_rows, features.means)
