"""What a saved model is made of, and what it gives away."""

import io
import pickle
from contextlib import suppress

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.classification import KNNLearner, SimpleTreeLearner, SVMLearner, TreeLearner
from Orange.data import DiscreteVariable, Table
from Orange.modelling import KNNLearner as AnyKNN
from Orange.preprocess import Impute, ProjectPCA, impute

from orangecontrib.discern import (
    CanonicalShrinkageLearner,
    GDALearner,
    MultiLabelWrapper,
    ThresholdLearner,
)
from orangecontrib.discern.modelling import storage
from tests.widgets.base import classified_table, labelled_table


def with_names(data, **place):
    names = DiscreteVariable(f"name {len(place)}", [f"Patient {i}" for i in range(len(data))])
    return data.add_column(names, np.arange(len(data), dtype=float), **place)


def imputer(learner):
    return Impute(impute.Model(learner))


LABELLED, CLASSIFIED = (
    with_names(d, to_metas=True) for d in (labelled_table(), classified_table())
)
CASES = {
    "linear": (CanonicalShrinkageLearner(bootstrap=5), with_names(LABELLED), False),
    "wide": (ThresholdLearner(method="transfer"), labelled_table(30, 60), False),
    "kernel": (CanonicalShrinkageLearner(kernel="rbf"), LABELLED, True),
    "components": (CanonicalShrinkageLearner(preprocessors=[ProjectPCA(3)]), LABELLED, False),
    "tree imputer": (GDALearner(preprocessors=[imputer(SimpleTreeLearner())]), CLASSIFIED, False),
    "knn imputer": (GDALearner(preprocessors=[imputer(AnyKNN())]), CLASSIFIED, True),
    "committee": (GDALearner(committee=3), with_names(CLASSIFIED), False),
    "forest": (MultiLabelWrapper(trees=3), with_names(LABELLED), False),
    "trees": (MultiLabelWrapper(TreeLearner(), "chains", chains=1), LABELLED, False),
    "knn": (MultiLabelWrapper(KNNLearner(), "powerset"), LABELLED, True),
    "svm": (ThresholdLearner(SVMLearner()), LABELLED, True),
}
each_case = pytest.mark.parametrize(("learner", "data", "keeps"), CASES.values(), ids=CASES)


def parts(value, seen):
    """Everything that can be reached from an unpickled object."""
    if id(value) in seen or isinstance(value, type):
        return
    seen[id(value)] = value
    yield value
    inside = list(getattr(value, "__dict__", {}).values())
    if isinstance(value, dict | list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        inside += list(value.values() if isinstance(value, dict) else value)
    for part in inside:
        yield from parts(part, seen)


def holds_a_column(part, X):
    """Whether a column of `part` is, up to scale and order, mostly one of the training columns."""
    part = part.toarray() if sp.issparse(part) else part
    if not isinstance(part, np.ndarray) or part.ndim != 2 or not 10 < len(part) <= len(X):
        return False
    with suppress(ValueError, TypeError), np.errstate(all="ignore"):
        for column in np.sort(part.astype(float), axis=0).T:
            for own in np.sort(X[:, :3], axis=0).T:
                if len(column) == len(own) and np.corrcoef(column, own)[0, 1] > 1 - 1e-9:
                    return True
                if np.isin(column.round(5), ((own - own.mean()) / own.std()).round(5)).mean() > 0.9:
                    return True
    return False


@each_case
def test_a_saved_model_holds_no_names_and_rows_only_if_it_says_so(learner, data, keeps):
    model = learner(data)
    loaded = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(loaded(data, model.Probs), model(data, model.Probs))
    assert loaded.summary() == model.summary()
    reached = list(parts(loaded, {}))
    assert not [part for part in reached if isinstance(part, str) and "Patient" in part]
    assert any(holds_a_column(part, data.X) for part in reached) == keeps
    assert model.keeps_rows == ("keeps training rows" in model.summary()) == keeps


def test_a_class_of_one_row_is_named():
    assert "class of one row ('Iris-virginica')" in GDALearner()(Table("iris")[:101]).summary()


@each_case
def test_the_loader_is_all_that_a_file_names_of_ours(learner, data, keeps):
    named = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(learner(data)))).load()
    assert [n for n in named if "discern" in n] == ["orangecontrib.discern.modelling.storage.load"]


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "VERSION", storage.VERSION + 1)
        saved = pickle.dumps(GDALearner()(CLASSIFIED))
    with pytest.raises(ValueError, match=r"later Orange3-Discern.*Update the add-on"):
        pickle.loads(saved)
