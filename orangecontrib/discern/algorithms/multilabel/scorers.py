"""Fitted regressions: what is kept to score new rows."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks
from orangecontrib.discern.algorithms.multilabel.design import unit_length


@dataclass(frozen=True)
class LinearScorer:
    """Scores are `X @ coef + intercept`, with each row of X of length 1 if `unit_rows`.

    `coef` is (features, labels); `means` (features,) is the average training row.
    """

    coef: Array
    intercept: Array
    unit_rows: bool
    means: Array

    def __call__(self, X: Matrix) -> Array:
        """Return the scores, (rows, labels)."""
        if sp.issparse(X):
            scores = self.inputs(X) @ self.coef
        else:
            scores = np.empty((len(X), len(self.intercept)))
            for rows in chunks(*X.shape):
                np.matmul(self.inputs(X[rows]), self.coef, out=scores[rows])
        scores += self.intercept
        return scores

    def inputs(self, X: Matrix) -> Matrix:
        """Return what the coefficients multiply."""
        return unit_length(X) if self.unit_rows else X

    def contributions(self, x: Array) -> Array:
        """Return each feature's part in a row's scores, less the average row's."""
        return (self.inputs(x[None])[0] - self.means)[:, None] * self.coef
