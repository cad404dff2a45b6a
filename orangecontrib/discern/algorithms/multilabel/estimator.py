"""Canonical shrinkage regression with thresholds, as a scikit-learn classifier."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from orangecontrib.discern.algorithms.arrays import Array, Matrix, checked_weights, chunks, dense
from orangecontrib.discern.algorithms.multilabel.measures import multilabel_scores
from orangecontrib.discern.algorithms.multilabel.regression import fit_regression
from orangecontrib.discern.algorithms.multilabel.settings import Settings
from orangecontrib.discern.algorithms.multilabel.thresholds import Thresholding


class CanonicalShrinkageClassifier(ClassifierMixin, BaseEstimator):
    """Multi-label classification on arrays, which may be sparse or memory-mapped.

    The parameters are those of `Settings` and of `Thresholding`.

    Attributes
    ----------
    regression_ : the `Regression`, with its choices and its inference
    rule_ : the `ThresholdRule`
    """

    def __init__(
        self,
        shrinkage: str = "auto",
        ridge: str | float = "auto",
        rank: str | int = "auto",
        kernel: str | None = None,
        scaling: str = "auto",
        landmarks: str | int = "auto",
        bootstrap: int = 0,
        method: str = "auto",
        measure: str = "combined",
        threshold: float = 0.5,
    ) -> None:
        self.shrinkage = shrinkage
        self.ridge = ridge
        self.rank = rank
        self.kernel = kernel
        self.scaling = scaling
        self.landmarks = landmarks
        self.bootstrap = bootstrap
        self.method = method
        self.measure = measure
        self.threshold = threshold

    def fit(self, X: Matrix, y: Matrix, sample_weight: Array | None = None) -> Self:
        """Fit finite X (rows, features) to y (rows, labels) of 0, 1 and NaN for unknown."""
        settings = Settings(**{f.name: getattr(self, f.name) for f in fields(Settings)})
        thresholding = Thresholding(self.method, self.measure, self.threshold)
        X = self._checked(X, reset=True)
        check_consistent_length(X, y, sample_weight)
        settings.check_size(X.shape[0], X.shape[1], np.shape(y)[1] if np.ndim(y) > 1 else 1)
        weights = None if sample_weight is None else checked_weights(sample_weight)
        self.regression_, scores = fit_regression(X, _checked_labels(y), weights, settings)
        self.rule_, self.calibration_ = thresholding.fit(scores), scores.calibration
        self.classes_ = np.arange(len(self.rule_.cuts))
        return self

    @property
    def coef_(self) -> Array:
        """The coefficients, or a kernel's average sensitivities, (labels, features)."""
        return self.regression_.coefficients.T

    def decision_function(self, X: Matrix) -> Array:
        """Return the scores, (rows, labels)."""
        check_is_fitted(self)
        return self.regression_.decision_function(self._checked(X, reset=False))

    def predict(self, X: Matrix) -> Array:
        """Return the labels, (rows, labels) of 0/1."""
        scores = self.decision_function(X)
        return self.rule_.predict(scores).astype(np.int8)

    def predict_proba(self, X: Matrix) -> Array:
        """Return each label's probability, (rows, labels)."""
        scores = self.decision_function(X)
        return self.calibration_(scores)

    def score(self, X: Matrix, y: Matrix, sample_weight: None = None) -> float:
        """Return Bierman's combined measure."""
        return multilabel_scores(y, self.predict(X))["combined"]

    def _checked(self, X: Matrix, reset: bool) -> Matrix:
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags


def _checked_labels(y: Matrix) -> Array:
    Y = dense(y)
    Y = Y.reshape(len(Y), -1)
    for rows in chunks(*Y.shape):
        block = Y[rows].astype(float, copy=False)
        if not ((block == 0) | (block == 1) | np.isnan(block)).all():
            raise ValueError("Labels must be 0, 1, or NaN for unknown, with a column per label.")
    return Y
