import numpy as np
import pytest

from orangecontrib.discern.algorithms.multilabel.estimator import CanonicalShrinkageClassifier
from orangecontrib.discern.algorithms.ridge import solvers
from orangecontrib.discern.algorithms.ridge.targets import Targets
from tests.algorithms.multilabel.samples import texts


@pytest.mark.parametrize("solver", ["primal", "dual", "iterative"])
def test_labels_with_few_positives_stay_near_their_prevalence(solver, monkeypatch):
    X, Y = texts(1000, 600 if solver == "dual" else 300)
    rare = np.zeros((1000, 6))
    order = Targets(Y[:500], np.ones(500)).sample
    inside, outside = order[:100], order[100:]  # of the iterative solver's held-out rows
    for label, rows in enumerate(
        [inside[:1], outside[:1], inside[:2], outside[:2], [inside[0], outside[0]]], start=1
    ):
        rare[rows, label] = 1
    if solver == "iterative":
        monkeypatch.setattr(solvers, "DIRECT_SIZE", 5)
    fitted = CanonicalShrinkageClassifier().fit(X[:500], np.hstack([Y, rare])[:500])
    chances = fitted.predict_proba(X[500:])[:, 5:]
    np.testing.assert_allclose(chances.mean(axis=0), rare[:500].mean(axis=0), atol=1e-4)
    assert chances.max() < 0.005
    assert not fitted.predict(X[500:])[:, 5:].any()
