"""Gaussian discriminant analysis with variable selection, as a scikit-learn classifier."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin

from ..arrays import Array, Matrix, dense
from ..copies import distinct_rows
from ..estimators import Estimator, check_choice, check_count
from ..progress import Progress, portion, silent
from .committee import Discriminant, Ensemble, Method
from .covariance import MCLUST_MODELS, POOLED_MODELS, SHRUNK, is_diagonal
from .model_selection import Refit, best_validation, candidate_methods, validate_methods
from .sample import Sample, prepared, training_arrays
from .stepwise import SEARCHES, Selection
from .summary import describe

COVARIANCES = ("auto", SHRUNK, *MCLUST_MODELS)
MAX_MEMBERS = 1000
MAX_COVARIANCE_CELLS = 20_000_000
MAX_ROTATED_FEATURES = 60


class GaussianDiscriminant(ClassifierMixin, Estimator):
    """Selects variables by stepwise BIC and fits a Gaussian to each class.

    Parameters
    ----------
    covariance : "auto" (by cross-validation), "shrunk", or one of mclust's 14 model names
    search : "headlong", "greedy", or None to keep every variable that is not constant
    committee : the number of selections on random subsets of the variables to average, or 0
    updating : whether rows whose class is NaN take part, through EM
    seed : fixes the folds and the committee's subsets

    Attributes
    ----------
    selected_ : column indices in order of entry; for a committee, the most often chosen first
    steps_ : the accepted steps of the search; none for a committee
    discriminant_ : the fitted model on the selected columns
    description_ : what `summary` says of the fit

    Examples
    --------
    >>> oils, _ = load_benchmark("simulated-oils")
    >>> GaussianDiscriminant("EEE").fit(oils.X, oils.Y).predict_proba(oils.X).shape
    (160, 4)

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
        seed: int = 0,
    ) -> None:
        self.covariance = covariance
        self.search = search
        self.committee = committee
        self.updating = updating
        self.seed = seed

    def fit(
        self,
        X: Matrix,
        y: Array,
        progress: Progress = silent,
        sample_weight: Array | None = None,
        refit: Refit | None = None,
    ) -> Self:
        """Select and fit. `X` may have missing values; `y` is NaN where the class is unknown.

        If `X` came from screening or other preprocessing, `refit` takes row numbers and returns
        what X would be had that seen those rows alone. Probabilities then allow for it.
        """
        self._check_parameters()
        X, self.classes_, codes, weights = training_arrays(self, X, y, sample_weight)
        rows = np.flatnonzero(weights * (self.updating | (codes >= 0)))
        self._check_support(np.bincount(codes[codes >= 0]), X.shape[1])
        X, weights = dense(X if len(rows) == len(codes) else X[rows]), weights[rows]
        if merged := distinct_rows(X, codes[rows].__getitem__, weights):
            X, rows, weights = X[merged[0]], rows[merged[0]], merged[1]
        Z, centre, scale = prepared(X, portion(progress, 0, 0.05))
        sample = Sample(Z, codes[rows], scale, weights=weights)
        refitted = refit and (lambda seen: refit(rows[seen])[rows])
        methods = candidate_methods(sample, self.covariance, self.search, self.committee)
        validations = []
        if len(methods) > 1 or refit:
            validations = validate_methods(
                sample, methods, self.seed, portion(progress, 0.05, 0.65), refitted
            )
        best = best_validation(validations) if validations else None
        method = best.method if best else methods[0]
        ensemble = method.fit(sample, (self.seed,), portion(progress, 0.65, 0.95))
        self.steps_ = ensemble.steps
        self.selected_, ensemble = _on_selected(ensemble, X.shape[1])

        finishing = portion(progress, 0.95, 1)
        model = Discriminant(ensemble, centre[self.selected_], scale[self.selected_])
        if best:
            model = replace(model, temperature=best.temperature, typical_range=best.typical_range())
        elif self.search:
            fixed = Method(Selection(method.selection.model, None))
            for validation in validate_methods(
                sample.columns(self.selected_), [fixed], self.seed, finishing
            ):
                model = replace(model, typical_range=validation.typical_range())
        self.discriminant_ = model
        self.description_ = describe(
            model, X[:, self.selected_], sample, method, validations, finishing
        )
        return self

    def predict(self, X: Matrix) -> Array:
        """Return the likeliest class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Matrix) -> Array:
        """Return the (rows, classes) posterior probabilities."""
        values = self._selected_values(X)
        return self.discriminant_.probabilities(values)

    def typicality(self, X: Matrix) -> Array:
        """Return each row's p-value for belonging to any of the known classes."""
        values = self._selected_values(X)
        return self.discriminant_.typicality(values)

    def _selected_values(self, X: Matrix) -> Matrix:
        return self.checked(X, reset=False)[:, self.selected_]

    def _check_parameters(self) -> None:
        check_choice("covariance", self.covariance, COVARIANCES)
        check_choice("search", self.search, SEARCHES)
        check_count("committee", self.committee, least=0)
        check_count("seed", self.seed, least=0)
        if self.committee > MAX_MEMBERS:
            raise ValueError(f"A committee can have at most {MAX_MEMBERS} members.")

    def _check_support(self, counts: Array, n_features: int) -> None:
        if counts.max() < 2:
            raise ValueError("Every class has only one row. Add rows, or merge classes.")
        if self.covariance not in ("auto", SHRUNK, *POOLED_MODELS) and counts.min() < 3:
            raise ValueError(
                f"The {self.covariance} model needs at least 3 rows in every class, and one class "
                f"has {counts.min()}. Choose the automatic, EEE or shrunk covariance."
            )
        most = _most_unselected(self.covariance, len(counts))
        if self.search is None and not self.committee and n_features > most:
            raise ValueError(
                f"Without a search this model takes at most {most:,} features, and the data has "
                f"{n_features:,}. Choose a search, or screen the features first."
            )


def _most_unselected(covariance: str, n_classes: int) -> int:
    """Return the most features that a model is fitted to without a search."""
    if covariance in ("EVE", "VVE"):
        return MAX_ROTATED_FEATURES
    cheap = covariance in ("auto", "EEE") or is_diagonal(covariance)
    return int(np.sqrt(MAX_COVARIANCE_CELLS / n_classes / (1 if cheap else 10)))


def _on_selected(ensemble: Ensemble, n_columns: int) -> tuple[Array, Ensemble]:
    """Return the columns in use, most often chosen first, and the ensemble on just those."""
    used = np.concatenate([member.columns for member in ensemble.members])
    columns, entry, votes = np.unique(used, return_index=True, return_counts=True)
    selected = columns[np.lexsort((entry, -votes))]
    positions = np.zeros(n_columns, dtype=int)
    positions[selected] = np.arange(len(selected))
    return selected, Ensemble(ensemble.renumbered(positions).members)
