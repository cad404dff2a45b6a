"""Canonical shrinkage regression as an Orange learner and model."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import get_unique_names
from Orange.preprocess import PreprocessorList

from orangecontrib.discern.algorithms.arrays import Array, dense
from orangecontrib.discern.algorithms.multilabel.regression import SCORE_RANGE, Regression, Settings
from orangecontrib.discern.algorithms.multilabel.thresholds.methods import Thresholding
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.algorithms.ridge.design import SCALINGS, LinearScorer
from orangecontrib.discern.algorithms.ridge.kernels import KernelScorer
from orangecontrib.discern.data.tables import column_table
from orangecontrib.discern.data.wording import name_list

from ..heatmap import CoefficientMatrix
from .base import FoldCache, MultiLabelLearner, MultiLabelModel, ScoredModel, cross_validated_scores

MOST_CANONICAL_SCORES = 20


class CanonicalShrinkageModel(MultiLabelModel):
    """Arrays are (features, labels), with a row for each of `feature_names`.

    Inference is computed when first asked for, and is NaN where it cannot be estimated.
    """

    estimator: Regression

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The coded features: a categorical one with several values has a row for each."""
        return self.features.names

    @property
    def coefficients(self) -> Array:
        """The change in score per unit of the feature; for a kernel, its average."""
        return self.estimator.coefficients

    @property
    def intercepts(self) -> Array:
        """The constant in each label's score, (labels,)."""
        return self.estimator.scorer.intercept

    @property
    def standardised_coefficients(self) -> Array:
        """The coefficients in standard deviations of the label per one of the feature."""
        return self.estimator.standardised(self.coefficients)

    @property
    def standard_errors(self) -> Array:
        """Conditional on the chosen ridge and shrinkage."""
        return self.estimator.inference.get().standard_errors

    @property
    def t_values(self) -> Array:
        """The coefficients over their standard errors."""
        return self.estimator.inference.get().t_values

    @property
    def p_values(self) -> Array:
        """Two-sided; they allow for chance meetings of rare features and rare labels."""
        return self.estimator.inference.get().p_values

    @property
    def q_values(self) -> Array:
        """Benjamini and Hochberg's, over all features and labels."""
        return self.estimator.inference.get().q_values

    @property
    def intervals(self) -> Array:
        """The 95% bootstrap limits of the coefficients, (2, features, labels)."""
        if self.estimator.intervals is None:
            raise AttributeError("For intervals, fit with bootstrap draws, such as bootstrap=200.")
        return self.estimator.intervals

    @property
    def canonical_correlations(self) -> Array:
        """Strongest first; a ridge lowers them."""
        return np.sqrt(self.estimator.directions.get().canonical.squared)

    @property
    def shrinkage_factors(self) -> Array:
        """The share of each canonical direction that the model keeps."""
        return self.estimator.directions.get().factors

    def row_holders(self) -> list[str]:
        scorer = self.estimator.scorer
        own = (
            [f"the kernel ({len(scorer.weights)} of them)"]
            if isinstance(scorer, KernelScorer)
            else []
        )
        return own + super().row_holders()

    def summary(self) -> str:
        """Describe the fit, its choices and its clearest effects."""
        return summary(self)

    def contributions(self, row: Table) -> Array:
        scorer = self.estimator.scorer
        if isinstance(scorer, LinearScorer):
            return scorer.contributions(dense(self.coded(row))[0])
        return super().contributions(row)

    def coefficient_matrix(self, progress: Progress = silent) -> CoefficientMatrix:
        """Return the standardised coefficients with their tests, for the heatmap."""
        inference = self.estimator.inference.get(progress)
        values = np.where(inference.estimable, self.standardised_coefficients, np.nan)
        sources = tuple(variable.name for variable in self.features.sources)
        axes = (self.feature_names, sources, self.labels)
        if self.estimator.settings.kernel:
            return CoefficientMatrix("Average sensitivity", *axes, values)
        tests = (inference.t_values, inference.q_values)
        return CoefficientMatrix("Standardised coefficient", *axes, values, *tests)

    def coefficient_table(self, progress: Progress = silent, most: int | None = None) -> Table:
        """Return a row for each feature and label, with the estimate and its uncertainty.

        `most` keeps only so many: the clearest or, where there are no tests, the largest.
        """
        return column_table("Coefficients", self.effects(progress, most))

    def effects(self, progress: Progress = silent, most: int | None = None) -> dict[str, Array]:
        """Return the columns of `coefficient_table`."""
        inference, regression = self.estimator.inference.get(progress), self.estimator
        chosen = np.arange(inference.estimable.size)
        if most is not None and most < len(chosen):
            tested = not np.isnan(inference.p_values).all()
            order = inference.p_values if tested else -np.abs(self.standardised_coefficients)
            chosen = np.sort(np.argpartition(order, most, axis=None)[:most])
        features, labels = cells = np.divmod(chosen, len(self.labels))
        estimates = np.where(inference.estimable[cells], self.coefficients[cells], np.nan)
        columns = {
            "Feature": np.array(self.feature_names, object)[features],
            "Label": np.array(self.labels, object)[labels],
            "Average sensitivity" if regression.settings.kernel else "Coefficient": estimates,
            "Standardised": regression.standardised(estimates, features, labels),
            "Standard error": inference.standard_errors[cells],
            "t": estimates / inference.standard_errors[cells],
            "p": inference.p_values[cells],
            "q": inference.q_values[cells],
        }
        if regression.intervals is not None:
            columns["Lower 95%"], columns["Upper 95%"] = regression.intervals[:, features, labels]
        return columns

    def canonical_scores(self, data: Table) -> Table:
        """Return the rows' scores along the first canonical directions, with labels and metas."""
        directions = self.estimator.directions.get().canonical.directions[:, :MOST_CANONICAL_SCORES]
        centred = self.decision_function(data) - self.estimator.prevalence
        names = [f"Canonical {i + 1}" for i in range(directions.shape[1])]
        taken = [variable.name for variable in (*data.domain.class_vars, *data.domain.metas)]
        variables = [ContinuousVariable(name) for name in get_unique_names(taken, names)]
        domain = Domain(variables, data.domain.class_vars, data.domain.metas)
        scores = centred @ directions * np.sqrt(self.estimator.rows)
        table = Table.from_numpy(domain, scores, data.Y, data.metas, ids=data.ids)
        table.name = "Canonical Scores"
        return table


class CanonicalShrinkageLearner(MultiLabelLearner):
    """Regresses all the labels on the features, and shrinks along their canonical directions.

    Whatever is "auto" is chosen from leave-one-out scores on the training data. `ridge=0` with a
    named `shrinkage` is Bierman's fit.

    Parameters
    ----------
    shrinkage : "auto", "cw" (curds-and-whey), "ficyreg", "rr" (reduced rank) or "ols" (none)
    ridge : "auto", or the penalty on the squared coefficients of the scaled features
    rank : "auto", or the number of canonical directions that reduced rank keeps
    kernel : None or "rbf"
    scaling : "auto", "standardise", "balanced" or "unit_rows"
    landmarks : "auto", "all" for the exact kernel, or the number of rows that approximate it
    bootstrap : the number of draws for the coefficients' intervals
    preprocessors : Orange preprocessors, which the model applies to new data too

    Examples
    --------
    >>> train, test = load_benchmark("simulated-songs")
    >>> CanonicalShrinkageLearner()(train).predict_proba(test).shape
    (200, 6)

    References
    ----------
    Bierman. Interpretable multi-label classification by means of multivariate linear regression.
    """

    name = "Canonical Shrinkage Regression"
    score_range = SCORE_RANGE

    def __init__(
        self,
        shrinkage: str = "auto",
        ridge: str | float = "auto",
        rank: str | int = "auto",
        kernel: str | None = None,
        scaling: str = "auto",
        landmarks: str | int = "auto",
        bootstrap: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors)
        self.shrinkage, self.ridge, self.rank, self.kernel = shrinkage, ridge, rank, kernel
        self.scaling, self.landmarks, self.bootstrap = scaling, landmarks, bootstrap
        self.settings()  # refuses bad values at once

    def settings(self) -> Settings:
        """Return the parameters, checked."""
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def __call__(
        self, data: Table, progress_callback: Progress | None = None, cache: FoldCache | None = None
    ) -> Any:
        """Return the `CanonicalShrinkageModel` fitted to `data`, whose targets are the labels."""
        progress = progress_callback or silent
        scored = self.scored_model(data, portion(progress, 0, 0.95), cache)
        return scored.with_rule(Thresholding().fit(scored.scores, portion(progress, 0.95, 1)))

    def scored_model(
        self, data: Table, progress: Progress, cache: FoldCache | None = None
    ) -> ScoredModel:
        """Return the regression, with no thresholds yet, and its held-out scores."""
        if not any(map(_learns_from_labels, self.active_preprocessors)):
            return self._regress(data, self.settings(), progress, cache)
        # Leave-one-out scores would be flattered by features that were chosen on all rows.
        scored = self._regress(data, self.settings(), portion(progress, 0, 0.2))
        plain = replace(self.settings(), bootstrap=0)
        scores = cross_validated_scores(
            lambda part, step: self._regress(part, plain, step).model,
            self.score_range,
            data,
            portion(progress, 0.2, 1),
        )
        return ScoredModel(scored.model, scores)

    def _regress(
        self, data: Table, settings: Settings, progress: Progress, cache: FoldCache | None = None
    ) -> ScoredModel:
        domain = data.domain
        if not self.preprocessors:
            settings.check_size(len(data), len(domain.attributes), len(domain.class_vars))
        training = self.training_set(data, cache)
        regression, scores = training.regressions.fit(settings, progress)
        model = CanonicalShrinkageModel(training, regression)
        model.name = self.name
        return ScoredModel(model, scores)


def _learns_from_labels(step: Any) -> bool:
    steps = step.preprocessors if isinstance(step, PreprocessorList) else ()
    return getattr(step, "learns_from_labels", False) or any(map(_learns_from_labels, steps))


SHOWN_DIRECTIONS = 8
SHOWN_EFFECTS = 10


def choices(model: Any) -> dict[str, str]:
    """Return how the model was fitted, marking what it chose by itself."""
    regression = model.estimator
    settings, scorer = regression.settings, regression.scorer

    def marked(text: object, *setting: object) -> str:
        return f"{text} (chosen)" if all(value == "auto" for value in setting) else str(text)

    ranked = regression.shrinkage.kind == "rr"
    described = {
        "Data": f"{regression.rows} rows, {len(model.feature_names)} features, "
        f"{len(model.labels)} labels",
        "Features": marked(SCALINGS[regression.scaling], settings.scaling, settings.ridge),
        "Ridge": marked(f"{regression.ridge:.4g}", settings.ridge),
        "Effective features": f"{regression.df:.1f}",
        "Shrinkage": marked(regression.shrinkage, settings.rank if ranked else settings.shrinkage),
        "Thresholds": model.rule.description,
    }
    if isinstance(scorer, KernelScorer):
        described["Kernel"] = marked(f"RBF, gamma {scorer.gamma:.3g}")
    if note := model.privacy_note():
        described["Privacy"] = note
    if model.features.ignored:
        described["Left out as identifiers"] = name_list(model.features.ignored)
    if absent := [
        name for name, p in zip(model.labels, regression.prevalence, strict=True) if not p
    ]:
        described["Never present in training"] = name_list(absent)
    return described


def summary(model: Any) -> str:
    """Return the choices, the canonical analysis and the clearest effects."""
    lines = ["Canonical shrinkage regression", ""]
    lines += [f"{name}: {text}" for name, text in choices(model).items()]
    directions = pd.DataFrame(
        {"Correlation": model.canonical_correlations, "Shrinkage factor": model.shrinkage_factors}
    )
    if len(directions):
        shown = directions.rename(lambda i: i + 1).head(SHOWN_DIRECTIONS).T
        lines += ["", f"Canonical directions ({shown.shape[1]} of {len(directions)}):"]
        lines.append(shown.to_string(float_format="{:.3f}".format))
    return "\n".join([*lines, "", *_effects(model)])


def _effects(model: Any) -> list[str]:
    effects = pd.DataFrame(model.effects(most=SHOWN_EFFECTS))
    effects = effects.dropna(subset="Standardised").sort_values(
        "Standardised", key=lambda v: -abs(v)
    )
    title = "Largest effects (they cannot be tested):"
    if effects["p"].notna().any():
        found = f"{(model.q_values < 0.05).sum()} of {np.isfinite(model.q_values).sum()}"
        title = f"Clearest effects ({found} have q < 0.05, given the choices above):"
        effects = effects.sort_values("p", kind="stable")
    top = effects.head(SHOWN_EFFECTS).dropna(axis=1, how="all")
    if top.empty:
        return ["No effect can be estimated."]
    return [title, top.to_string(index=False, float_format="{:.3g}".format)]
