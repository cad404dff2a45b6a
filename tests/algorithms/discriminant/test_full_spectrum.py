import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge

from orangecontrib.discern.algorithms.discriminant import full_spectrum
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.full_spectrum import FullSpectrumDiscriminant
from orangecontrib.discern.algorithms.discriminant.pls import pls_coefficients
from orangecontrib.discern.algorithms.discriminant.views import View, is_ordered, undone, viewed
from orangecontrib.discern.algorithms.ridge.path import best_ridge_fit
from orangecontrib.discern.data.benchmarks.samples import oils


def smooth(rows, columns=60, seed=0):
    return gaussian_filter1d(np.random.default_rng(seed).normal(size=(rows, columns)), 2)


def test_pls_is_scikit_learns():
    X, Y = smooth(40), np.eye(3)[np.arange(40) % 3]
    coefficients, offsets = pls_coefficients(X, Y, np.ones(40), 5)
    for count in (1, 3, 5):
        peer = PLSRegression(count, scale=False, tol=1e-16, max_iter=10_000).fit(X, Y)
        ours = X @ coefficients[count - 1] + offsets[count - 1]
        np.testing.assert_allclose(ours, peer.predict(X), atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_held_out_scores_are_those_of_refitting_without_each_specimen(seed):
    rng = np.random.default_rng(seed)
    X, weights, groups = smooth(30, seed=seed), rng.uniform(1, 2, 30), rng.integers(14, size=30)
    Y = X[:, [5, 30]] + 0.2 * rng.normal(size=(30, 2))
    fit = best_ridge_fit(X @ X.T, Y, weights, groups)
    whole = Ridge(fit.ridge).fit(X, Y, weights)
    np.testing.assert_allclose(X @ X.T @ fit.amounts + fit.offset, whole.predict(X), atol=1e-6)
    for group in np.unique(groups):
        own = groups == group
        peer = Ridge(fit.ridge).fit(X[~own], Y[~own], weights[~own])
        np.testing.assert_allclose(fit.held_out[own], peer.predict(X[own]), atol=1e-6)


@pytest.mark.parametrize("view", [View(False, 1, 2), View(False, 2, 4)], ids=str)
def test_a_view_is_scipys_derivative_and_its_weights_can_be_undone(view):
    X, weights = smooth(5), smooth(2, seed=1).T
    (seen,) = viewed(X, [view])
    expected = gaussian_filter1d(X, view.width, order=view.order)
    inner = slice(4 * view.width, -4 * view.width)
    assert abs(np.corrcoef(seen[:, inner].ravel(), expected[:, inner].ravel())[0, 1]) > 0.9999
    np.testing.assert_allclose(X @ undone(weights, view), seen @ weights, atol=1e-10)


def test_only_spectra_count_as_ordered():
    X = smooth(30)
    assert is_ordered(X)
    assert not is_ordered(np.random.default_rng(0).permutation(X, axis=1))


@pytest.mark.parametrize("method", ["auto", "pls"])
def test_new_spectra_are_classified(method):
    train, test = oils(), oils(seed=1)
    fitted = FullSpectrumDiscriminant(method).fit(train.X, train.Y)
    assert fitted.score(test.X, test.Y) > 0.9
    assert sum(share for _, share in fitted.account_.parts) == pytest.approx(1, abs=0.01)


def test_rows_beyond_the_tuning_sample_are_used(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(2400) % 2
    X = rng.normal(size=(2400, 100)) + 0.25 * y[:, None]
    monkeypatch.setattr(full_spectrum, "TUNING_ROWS", 60)
    few, many = (FullSpectrumDiscriminant().fit(X[:n], y[:n]) for n in (60, 1200))
    assert many.score(X[1200:], y[1200:]) > few.score(X[1200:], y[1200:]) + 0.02


@pytest.mark.parametrize("kind", [FullSpectrumDiscriminant, GaussianDiscriminant])
def test_replicated_noise_scores_at_chance_and_is_not_confident(kind):
    errors, confidences = [], []
    for seed in range(3):
        X = smooth(40, seed=seed).repeat(3, axis=0) + 0.02 * smooth(120, seed=seed + 9)
        groups = np.arange(40).repeat(3)
        fitted = kind().fit(X, groups % 2, groups=groups)
        errors.append((getattr(fitted, "account_", None) or fitted.description_).error)
        confidences.append(fitted.predict_proba(smooth(100, seed=99)).max(axis=1).mean())
    assert 0.38 < np.mean(errors) < 0.65
    assert np.mean(confidences) < 0.65


def test_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    y = np.arange(3200) % 2
    X = smooth(3200) + 0.1 * rng.normal(size=(3200, 60))
    X[:, 20:30] += 0.35 * y[:, None]
    chances = FullSpectrumDiscriminant().fit(X[:200], y[:200]).predict_proba(X[200:])
    right = np.mean(chances.argmax(axis=1) == y[200:])
    assert 0.65 < right < 0.95
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.06)
