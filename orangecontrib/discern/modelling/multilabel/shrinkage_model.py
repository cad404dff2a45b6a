"""A fitted canonical shrinkage regression, and what can be read from it."""

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import get_unique_names

from orangecontrib.discern.algorithms.arrays import Array, dense
from orangecontrib.discern.algorithms.multilabel.regression import Regression
from orangecontrib.discern.algorithms.multilabel.scorers import LinearScorer
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.data.tables import column_table
from orangecontrib.discern.modelling.coefficients import CoefficientMatrix
from orangecontrib.discern.modelling.multilabel.base import MultiLabelModel
from orangecontrib.discern.modelling.multilabel.shrinkage_summary import summary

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
            tested = not np.isnan(inference.df).all()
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
