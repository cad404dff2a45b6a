"""Gaussian discriminant analysis with variable selection, as an Orange learner and model."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess import Preprocess

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.sample import check_size
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.data.wording import name_list

from ..features.coding import FeatureCoder
from ..heatmap import CoefficientMatrix
from ..model import CodedModel, NewData, answer, in_coding_of
from .classes import Classified, check_table, target_problem
from .screeners import Screener


class GDAModel(CodedModel):
    """A Gaussian for each class on the selected features, which are all that new data needs.

    Missing values in new data are integrated out.

    Attributes
    ----------
    classes : the names of the classes that had training rows
    steps : (feature name, whether it was added, gain in BIC) for each step of the search
    """

    def __init__(
        self,
        estimator: GaussianDiscriminant,
        features: FeatureCoder,
        target: DiscreteVariable,
        source: Domain,
    ) -> None:
        self.discriminant = estimator.discriminant_
        self.description = estimator.description_
        self.classes = tuple(target.values[int(code)] for code in estimator.classes_)
        self.steps = [
            (features.columns[i].name, added, gain) for i, added, gain in estimator.steps_
        ]
        super().__init__(features.subset(estimator.selected_), [target], source)

    def __call__(self, data: NewData, ret: int = Model.Value) -> Any:
        """Return classes, probabilities or both, coded as the data's own target codes them."""
        table = self.table(data)
        chances = self.discriminant.probabilities(self.features.transform(table))
        target, own = table.domain.class_var, self.domain.class_var
        if target is None or not target.is_discrete or target.name != own.name or not target.values:
            target = own
        elif not set(target.values) & set(own.values):
            raise ValueError(
                f"'{target.name}' holds {name_list(target.values)}, but in training it held "
                f"{name_list(own.values)}. Spell the classes as in training, or remove the target."
            )
        return answer(
            data, ret, *in_coding_of(target.values, self.classes, chances.argmax(axis=1), chances)
        )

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
        values = self.features.transform(self.table(data))
        return self.discriminant.typicality(values, progress)

    def summary(self) -> str:
        """Return the fit in words and tables."""
        text = self.description.text(self.classes, self.features.names, self.frequencies)
        if self.features.ignored:
            text += f"\n\nCategorical features left out: {name_list(self.features.ignored, 30)}"
        return f"{text}\n\n{self.privacy_note()}".strip()

    def row_holders(self) -> list[str]:
        sizes = self.description.confusion.sum(axis=1)
        alone = [name for name, size in zip(self.classes, sizes, strict=True) if size == 1]
        own = [f"the mean of a class of one row ({name_list(alone)})"] if alone else []
        return own + super().row_holders()

    def coefficient_matrix(self, progress: Progress = silent) -> CoefficientMatrix:
        """Return the standardised class contrasts, for Coefficient Heatmap."""
        names, contrasts = self.features.names, self.discriminant.contrasts()
        return CoefficientMatrix(
            "Standardised class contrast", names, names, self.classes, contrasts
        )

    def predict(self, X: Matrix) -> Array:
        """Return the class probabilities."""
        return self(X, Model.Probs)

    def __repr__(self) -> str:
        return f"<GDAModel {self.covariance} on {len(self.selected)} features>"


class UnlabelledDataError(ValueError):
    """The unlabelled rows do not suit the model."""


def unlabelled_values(features: FeatureCoder, unlabelled: Table) -> Array:
    """Return the features of the unlabelled rows, or name that input in the error."""
    try:
        return dense(features.transform(unlabelled))
    except ValueError as error:
        raise UnlabelledDataError(f"Unlabelled Data cannot be used. {error}") from None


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
    preprocessors : Orange preprocessors, which the model applies to new data too

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> GDALearner("EEE")(oils)(oils[:2]).tolist()
    [0.0, 0.0]

    References
    ----------
    Murphy, Dean and Raftery (2010). Variable selection and updating in model-based discriminant
    analysis for high dimensional data with food authenticity applications.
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
        kept = self.preprocess(data, portion(progress, 0, 0.1))
        coded = Classified.of(kept)
        X, y, weights = self._with_unlabelled(coded.features, coded.X), coded.y, coded.weights
        if more := X.shape[0] - len(y):
            y = np.append(y, np.full(more, np.nan))
            if weights is not None:
                weights = np.append(weights, np.full(more, weights[weights > 0].mean()))
        refit = None
        if self.preprocessors and np.isin(kept.ids, data.ids).all():
            # A preprocessor may drop rows.
            seen = data if len(kept) == len(data) else data[np.isin(data.ids, kept.ids)]
            refit = partial(self._refitted, seen) if len(seen) == len(kept) else None
        estimator = GaussianDiscriminant(
            self.covariance, self.search, self.committee, self.updating, self.seed
        ).fit(X, y, portion(progress, 0.1, 1), weights, refit)
        model = GDAModel(estimator, coded.features, coded.target, data.domain)
        model.name = self.name
        return model

    def _refitted(self, data: Table, rows: Array) -> Matrix:
        """Return the features of all rows, from preprocessing that was fitted to some of them."""
        features = Classified.of(self.preprocess(data[rows[rows < len(data)]])).features
        return self._with_unlabelled(features, features.transform(data))

    def _with_unlabelled(self, features: FeatureCoder, X: Matrix) -> Matrix:
        if not (self.updating and self.unlabelled):
            return X
        check_size(X.shape[0] + len(self.unlabelled), X.shape[1])
        return np.vstack([dense(X), unlabelled_values(features, self.unlabelled)])

    def preprocess(self, data: Table, progress_callback: Progress | None = None) -> Table:
        progress = progress_callback or silent
        for step in self.active_preprocessors:
            progress(0)
            data = step(data, progress) if isinstance(step, Screener) else step(data)
        return data

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Say why data of this domain cannot be learnt from, if it cannot."""
        return target_problem(domain)
