"""A preprocessor that keeps the features most related to the labels."""

import numpy as np
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess

from orangecontrib.discern.algorithms.estimators import check_count
from orangecontrib.discern.algorithms.multilabel.selection import Association, association
from orangecontrib.discern.data.labels.coding import label_matrix
from orangecontrib.discern.data.tables import column_table, with_features

from ..features.coding import FeatureCoder, row_weights


class MultiLabelFeatureSelector(Preprocess):
    """Keeps the `n_features` with the highest F against all labels, and the labels themselves.

    A categorical feature counts by its best value.

    Parameters
    ----------
    n_features : how many to keep

    Examples
    --------
    >>> len(MultiLabelFeatureSelector(3)(load_benchmark("simulated-songs")[0]).domain.attributes)
    3

    References
    ----------
    Wilks (1932). Certain generalizations in the analysis of variance.
    """

    learns_from_labels = True

    def __init__(self, n_features: int = 50) -> None:
        check_count("n_features", n_features)
        self.n_features = n_features

    def __call__(self, data: Table) -> Table:
        """Return `data` with only the best features."""
        features, tests = _test(data)
        sources = features.sources
        ranked = dict.fromkeys(sources[i].name for i in np.argsort(-tests.f_values, kind="stable"))
        return with_features(data, set(list(ranked)[: self.n_features]))

    def tests(self, data: Table) -> Table:
        """Return each feature's R², F, p-value and q-value."""
        features, tests = _test(data)
        columns = {
            "R²": tests.r_squared,
            "F": tests.f_values,
            "p": tests.p_values,
            "q": tests.q_values,
        }
        return column_table("Feature Tests", {"Feature": features.names, **columns})


def _test(data: Table) -> tuple[FeatureCoder, Association]:
    features = FeatureCoder(data)
    return features, association(features.transform(data), label_matrix(data)[1], row_weights(data))
