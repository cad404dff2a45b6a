"""Data past a limit is refused before memory is taken, as a cap on memory shows."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.discern import (
    BayesFactorScreener,
    CanonicalShrinkageLearner,
    GDALearner,
    KolmogorovScreener,
    ThresholdLearner,
)
from orangecontrib.discern.algorithms.multilabel.estimator import CanonicalShrinkageClassifier
from orangecontrib.discern.data.labels.coding import label_variable

ROWS = 100_000
SPARE_BYTES = 400_000_000


@pytest.fixture(autouse=True)
def memory_cap():
    resource = pytest.importorskip("resource")
    sizes = Path("/proc/self/statm")
    if not sizes.exists():
        pytest.skip("this system does not tell how much memory the process has")
    used = int(sizes.read_text("ascii").split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def sparse(rows, columns):
    places = np.arange(rows)
    return sp.csr_matrix((np.ones(rows), (places, places % columns)), shape=(rows, columns))


def table(features, targets, Y):
    attributes = [ContinuousVariable(f"x{i}", sparse=True) for i in range(features)]
    return Table.from_numpy(Domain(attributes, targets), sparse(len(Y), features), Y)


def labelled(features, labels):
    Y = sparse(min(ROWS, 1_000_000 // labels), labels).toarray()
    return table(features, [label_variable(f"y{k}") for k in range(labels)], Y)


def classified(features, classes):
    target = DiscreteVariable("class", [f"c{k}" for k in range(classes)])
    return table(features, target, np.arange(ROWS, dtype=float) % classes)


def test_the_cap_holds():
    with pytest.raises(MemoryError):
        np.empty(2 * SPARE_BYTES, dtype=np.uint8)


@pytest.mark.parametrize(
    ("fit", "features", "labels", "cure"),
    [
        (CanonicalShrinkageLearner(), 10, 6_000, "Drop the rare ones"),
        (CanonicalShrinkageLearner(), 13_000, 4_000, "Drop rare features"),
        (ThresholdLearner(CanonicalShrinkageLearner(ridge=0)), 13_000, 2, "Let the ridge"),
        (CanonicalShrinkageLearner(kernel="rbf", landmarks="all"), 10, 2, "Use landmarks"),
    ],
)
def test_multi_label_limits(fit, features, labels, cure):
    with pytest.raises(ValueError, match=cure):
        fit(labelled(features, labels))


def test_sparse_labels_are_refused_before_they_are_unpacked():
    with pytest.raises(ValueError, match="Drop the rare ones"):
        CanonicalShrinkageClassifier().fit(sparse(ROWS, 10), sparse(ROWS, 6_000))


@pytest.mark.parametrize("fit", [GDALearner(), BayesFactorScreener(), KolmogorovScreener()])
@pytest.mark.parametrize(
    ("features", "classes", "cure"), [(6_000, 2, "sample of the rows"), (4_000, 200, "merge rare")]
)
def test_discriminant_limits(fit, features, classes, cure):
    with pytest.raises(ValueError, match=cure):
        fit(classified(features, classes))


def test_too_many_features_without_a_search():
    with pytest.raises(ValueError, match="Choose a search"):
        GDALearner(search=None)(classified(4_000, 2))
