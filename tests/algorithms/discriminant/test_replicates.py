import numpy as np
import pytest
from sklearn.datasets import load_digits

from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.inputs import Sample, standardise
from orangecontrib.discern.algorithms.discriminant.replicates import specimens
from tests.algorithms.discriminant.simulated import shifted


def found(X, y):
    Z, _, scale = standardise(X)
    return specimens(Sample(Z, y, scale))


def scanned(X, rows, noise):
    return X[rows] + noise * np.random.default_rng(1).normal(size=X[rows].shape)


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_scans_are_traced_to_their_specimens(seed):
    X, y = shifted(60, 300, seed=seed)
    rng = np.random.default_rng(seed)
    X += 30 * rng.normal(size=(60, 1))  # a baseline, which makes all rows look alike
    rows = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 5, 60)))
    numbers = found(scanned(X, rows, 0.1), y[rows])
    assert np.mean((numbers == numbers[:, None]) != (rows == rows[:, None])) < 0.002
    assert found(X, y) is None


def test_similar_rows_in_long_data_are_no_replicates():
    assert found(*load_digits(return_X_y=True)) is None


def test_rows_that_share_a_batch_are_no_replicates():
    X, y = shifted(240, 300, classes=2)
    batches = np.random.default_rng(1).normal(size=(20, 300))
    assert found(X + batches[np.arange(240) // 12], y) is None


def test_a_common_pattern_is_no_specimen():
    X, y = shifted(300, 100)
    X[:150] = 0
    assert found(X, y) is None


@pytest.mark.parametrize("covariance", ["EEE", "VVV"])
def test_copies_leave_the_model_as_it_was(covariance):
    X, y = shifted(60, 100)
    once = GaussianDiscriminant(covariance).fit(X, y)
    thrice = GaussianDiscriminant(covariance).fit(np.repeat(X, 3, axis=0), np.repeat(y, 3))
    np.testing.assert_allclose(thrice.predict_proba(X), once.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("settings", [{}, {"committee": 8}, {"updating": True}])
def test_replicates_do_no_harm(settings):
    X, y = shifted(660, 300, informative=0)
    X[:, :3] += 2.5 * np.eye(3)[y]
    rows = np.repeat(np.arange(60), 3)
    train, classes = np.vstack([scanned(X, rows, 0.1), X[60:90]]), np.r_[y[rows], [np.nan] * 30]
    fitted = GaussianDiscriminant(**settings).fit(train, classes)
    assert fitted.score(X[90:], y[90:]) > 0.85
    assert np.mean(fitted.typicality(X[90:]) < 0.01) < 0.1
