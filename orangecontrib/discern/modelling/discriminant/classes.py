"""What screening and discriminant analysis ask of a table, and what they take from it."""

from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.discern.algorithms.arrays import Array, Matrix
from orangecontrib.discern.algorithms.discriminant.sample import check_size
from orangecontrib.discern.data.garbled import refuse_garbled

from ..features.coding import FeatureCoder, row_weights


def target_problem(domain: Domain) -> str | None:
    """Say why the domain's target is not one categorical class, and what to do."""
    if not domain.class_vars:
        return "The data has no class. Make the class column the target in Select Columns."
    if len(domain.class_vars) > 1:
        return "The data has several targets. Keep one of them as the target in Select Columns."
    if not domain.class_var.is_discrete:
        return (
            f"The target '{domain.class_var.name}' is numeric. If its numbers stand for classes, "
            "make it categorical in the File widget or in Edit Domain."
        )
    return None


def check_table(data: Table) -> None:
    """Raise ValueError if `data` was misread, has no class, or has no rows."""
    refuse_garbled(data)
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    if not len(data):
        raise ValueError("The data has no rows.")


@dataclass(frozen=True)
class Classified:
    """A table's numeric features and class codes as arrays, with NaN for what is missing."""

    features: FeatureCoder
    target: DiscreteVariable
    X: Matrix
    y: Array
    weights: Array | None

    @classmethod
    def of(cls, data: Table) -> "Classified":
        """Code `data`, or raise ValueError naming what is wrong with it."""
        check_table(data)
        check_size(len(data), len(data.domain.attributes))
        features = FeatureCoder(data, numeric_only=True)
        features.means = features.means * np.nan  # the algorithms handle gaps better than a mean
        target = data.domain.class_var
        y, weights = data.get_column(target), row_weights(data)
        if weights is not None:
            y = np.where(weights > 0, y, np.nan)
        return cls(features, target, features.transform(data), y, weights)
