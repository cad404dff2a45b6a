"""Gaussian discriminant analysis with variable selection, as an Orange learner and model."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from Orange.classification import Learner, Model
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess import Preprocess

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.inputs import check_size
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.coefficients import CoefficientMatrix
from orangecontrib.discern.modelling.discriminant.screeners import Screener
from orangecontrib.discern.modelling.discriminant.tables import (
    Classified,
    check_table,
    target_problem,
)
from orangecontrib.discern.modelling.features import FeatureCoder
from orangecontrib.discern.modelling.matching import as_table


class GDAModel(Model):
    """A Gaussian for each class on the selected features, which are all that new data needs.

    It keeps no training rows. Missing values in new data are integrated out.

    Attributes
    ----------
    classes : the names of the classes that had training rows
    steps : (feature name, whether it was added, gain in BIC) for each step of the search
    """

    def __init__(
        self, estimator: GaussianDiscriminant, features: FeatureCoder, target: DiscreteVariable
    ) -> None:
        self.features = features.subset(estimator.selected_)
        self.discriminant = estimator.discriminant_
        self.description = estimator.description_
        self.classes = tuple(target.values[int(code)] for code in estimator.classes_)
        self.steps = [
            (features.columns[i].name, added, gain) for i, added, gain in estimator.steps_
        ]
        super().__init__(Domain(self.selected, target))

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        """Predict as Orange's models do, and for a DataFrame too."""
        if isinstance(data, pd.DataFrame):
            data = as_table(data, self.original_domain)
        return super().__call__(data, ret)

    @property
    def selected(self) -> list[Variable]:
        """The selected features in order of entry; for a committee, the most often chosen first."""
        return list(self.features.sources)

    @property
    def frequencies(self) -> Array:
        """The share of a committee's members that chose each selected feature."""
        return self.discriminant.frequencies()

    @property
    def covariance(self) -> str:
        """The name of the covariance model that was fitted."""
        return self.description.covariance

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the labelled training rows; for a committee, its members' mean."""
        return self.description.log_likelihood

    def typicality(self, data: Table, progress: Progress = silent) -> Array:
        """Return each row's p-value for belonging to any known class. Small values are suspect."""
        values = self.features.transform(as_table(data, self.original_domain))
        return self.discriminant.typicality(values, progress)

    def summary(self) -> str:
        """Return the fit in words and tables."""
        return self.description.text(self.classes, self.features.names, self.frequencies)

    def coefficient_matrix(self, progress: Progress = silent) -> CoefficientMatrix:
        """Return the standardised class contrasts, for Coefficient Heatmap."""
        names, contrasts = self.features.names, self.discriminant.contrasts()
        return CoefficientMatrix(
            "Standardised class contrast", names, names, self.classes, contrasts
        )

    def predict(self, X: Matrix) -> Array:
        """Return the class probabilities for rows with the columns of the training data."""
        return self.predict_storage(as_table(X, self.original_domain))

    def predict_storage(self, data: Table) -> Array:
        values = self.domain.class_var.values
        probabilities = np.zeros((len(data), len(values)))
        seen = [values.index(name) for name in self.classes]
        probabilities[:, seen] = self.discriminant.probabilities(self.features.transform(data))
        self._check_classes(data.domain.class_var, probabilities.argmax(axis=1))
        return probabilities

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """Leave `data` as it is: Orange would fill absent features with NaN, unannounced."""
        return data

    def _check_classes(self, target: Variable | None, predicted: Array) -> None:
        """Orange would force a row into another class if the data's target lacks its own."""
        if target is None or not target.is_discrete:
            return
        names = (self.domain.class_var.values[k] for k in np.unique(predicted))
        if absent := [name for name in names if name not in target.values]:
            raise ValueError(
                f"The model predicts {name_list(absent)}, but '{target.name}' in this data has "
                "no such value. Spell the classes as in training, or remove the target."
            )

    def __repr__(self) -> str:
        return f"<GDAModel {self.covariance} on {len(self.selected)} features>"


class GDALearner(Learner):
    """Gaussian discriminant analysis that selects its numeric features by stepwise BIC.

    Parameters
    ----------
    covariance : "auto" (by cross-validation), "shrunk", or one of mclust's 14 model names
    search : "headlong", "greedy", or None to keep all features
    committee : the number of selections on random subsets of the features to average, or 0
    updating : whether to learn from rows of unknown class too
    unlabelled : further rows for updating; their class, if they have one, is never read
    seed : fixes the folds and the committee's subsets
    """

    def __init__(
        self,
        covariance: str = "auto",
        search: str | None = "headlong",
        committee: int = 0,
        updating: bool = False,
        preprocessors: Iterable[Preprocess] | Preprocess | None = None,
        unlabelled: Table | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(preprocessors)
        self.covariance = covariance
        self.search = search
        self.committee = committee
        self.updating = updating
        self.unlabelled = unlabelled
        self.seed = seed
        self.name = "GDA"

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> GDAModel:
        """Return the model fitted to `data`."""
        progress = progress_callback or silent
        check_table(data)
        coded = Classified.of(self.preprocess(data, portion(progress, 0, 0.1)))
        X, y = coded.X, coded.y
        if self.updating and self.unlabelled is not None and len(self.unlabelled):
            check_size(len(y) + len(self.unlabelled), X.shape[1])
            X = np.vstack([dense(X), dense(coded.features.transform(self.unlabelled))])
            y = np.append(y, np.full(len(self.unlabelled), np.nan))
        estimator = GaussianDiscriminant(
            self.covariance, self.search, self.committee, self.updating, self.seed
        ).fit(X, y, portion(progress, 0.1, 1))
        model = GDAModel(estimator, coded.features, coded.target)
        model.name, model.original_domain = self.name, data.domain
        return model

    def preprocess(self, data: Table, progress_callback: Progress | None = None) -> Table:
        progress = progress_callback or silent
        for step in self.active_preprocessors:
            progress(0)
            data = step(data, progress) if isinstance(step, Screener) else step(data)
        return data

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Say why data of this domain cannot be learnt from, if it cannot."""
        return target_problem(domain)
