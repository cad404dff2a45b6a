"""What the estimators share: checks of parameters and input, for any supported scikit-learn."""

from collections.abc import Collection
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from .arrays import Array, Matrix, checked_weights


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1, words: Collection[str] = ()) -> None:
    """Refuse a value that is neither a whole number from `least` up nor one of the words."""
    if value not in list(words) and not (isinstance(value, Integral) and int(value) >= least):
        also = "".join(f"{word!r} or " for word in words)
        raise ValueError(f"{name} must be {also}a whole number from {least} up, not {value!r}.")


class Estimator(BaseEstimator):
    """Takes dense or sparse features, which may have gaps if `takes_gaps`."""

    takes_gaps: ClassVar[bool] = True
    needs_target: ClassVar[bool] = True
    multilabel: ClassVar[bool] = False

    def checked(self, X: Matrix, reset: bool) -> Matrix:
        """Return X as an array or a CSR matrix. Unless `reset`, it must match the fitted one."""
        if not reset:
            validation.check_is_fitted(self)
        options = {"reset": reset, "accept_sparse": "csr", "dtype": [np.float64, np.float32]}
        if hasattr(validation, "validate_data"):
            return validation.validate_data(
                self, X, ensure_all_finite=not self.takes_gaps, **options
            )
        return self._validate_data(X, force_all_finite=not self.takes_gaps, **options)  # 1.5

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_gaps
        tags.input_tags.sparse, tags.target_tags.required = True, self.needs_target
        return tags

    def _more_tags(self) -> dict[str, bool]:  # 1.5
        return {
            "allow_nan": self.takes_gaps,
            "multilabel": self.multilabel,
            "requires_y": self.needs_target,
        }


def estimator_weights(X: Matrix, sample_weight: Array | None) -> Array:
    """Return a weight for each row of X."""
    if sample_weight is None:
        return np.ones(X.shape[0])
    if (shape := np.asarray(sample_weight).shape) != (X.shape[0],):
        raise ValueError(f"sample_weight has the shape {shape}; give one weight per row.")
    return checked_weights(sample_weight)


def class_codes(y: Array, weights: Array, fewest: int = 2) -> tuple[Array, Array]:
    """Return the classes that have weight, and each row's index among them; -1 for NaN."""
    y = validation.column_or_1d(y, warn=True)
    validation.check_consistent_length(y, weights)
    known = (y == y) & (weights > 0)
    check_classification_targets(y[known])
    classes, indices = np.unique(y[known], return_inverse=True)
    if len(classes) < fewest:
        found = "only one class" if len(classes) else "no row whose class is known"
        cure = " Give it rows from at least two classes." * (fewest > 1)
        raise ValueError(f"The data has {found}.{cure}")
    codes = np.full(len(y), -1)
    codes[known] = indices
    return classes, codes
