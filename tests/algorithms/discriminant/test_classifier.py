import numpy as np
import pytest
import scipy.sparse as sp
from joblib import parallel_config

from orangecontrib.discern.algorithms.discriminant.classifier import (
    COVARIANCES,
    GaussianDiscriminant,
)
from tests.algorithms.discriminant.simulated import shifted


def held_out_error(X, y, rows, **settings):
    fitted = GaussianDiscriminant(**settings).fit(X[:rows], y[:rows])
    return 1 - fitted.score(X[rows:], y[rows:]), fitted


@pytest.mark.parametrize("committee", [0, 8])
class TestAutomaticChoice:
    def test_classes_that_differ_only_in_spread(self, committee):
        X, y = shifted(600, 30, classes=2, informative=0)
        X[:, :4] *= 1 + 3 * y[:, None]
        error, fitted = held_out_error(X, y, 200, committee=committee)
        assert fitted.description_.covariance in ("VVV", "VVI")
        assert error < 0.12

    def test_few_signals_among_much_noise(self, committee):
        X, y = shifted(500, 800, classes=2, informative=0)
        X[:, :3] += 1.5 * y[:, None]
        assert held_out_error(X, y, 100, committee=committee)[0] < 0.2

    def test_independent_signals_bring_little_noise_along(self, committee):
        extra = []
        for seed in range(3):
            X, y = shifted(100, 500, classes=2, informative=0, seed=seed)
            X[:, :5] += 1.6 * y[:, None]
            selected = set(GaussianDiscriminant(committee=committee).fit(X, y).selected_)
            assert selected >= set(range(5))
            extra.append(len(selected) - 5)
        assert np.median(extra) <= 1

    def test_signal_hidden_by_shared_disturbances(self, committee):
        X, y = shifted(500, 60, classes=4, informative=60, gap=0.7)
        rng = np.random.default_rng(1)
        X += 20 * rng.normal(size=(500, 5)) @ rng.normal(size=(5, 60))
        assert held_out_error(X, y, 160, committee=committee)[0] < 0.15

    def test_thirty_classes(self, committee):
        X, y = shifted(600, 40, classes=30, informative=15)
        assert held_out_error(X, y, 300, committee=committee)[0] < 0.05

    def test_an_unseen_class_is_atypical(self, committee):
        X, y = shifted(800, 30, classes=4, informative=8, gap=3)
        train = (np.arange(800) < 200) & (y < 3)
        fitted = GaussianDiscriminant(committee=committee).fit(X[train], y[train])
        flagged = fitted.typicality(X[200:]) < 0.01
        assert flagged[y[200:] == 3].mean() > 0.8
        assert flagged[y[200:] < 3].mean() < 0.04


def test_the_committee_does_not_depend_on_the_workers():
    X, y = shifted()
    alone = GaussianDiscriminant(committee=6).fit(X, y)
    with parallel_config("threading", n_jobs=3):
        together = GaussianDiscriminant(committee=6).fit(X, y)
    np.testing.assert_array_equal(alone.predict_proba(X), together.predict_proba(X))
    frequencies = alone.discriminant_.frequencies()
    assert (np.diff(frequencies) <= 0).all()
    assert alone.selected_[0] < 4


def test_gaps_in_training_spectra_do_little_harm():
    rng = np.random.default_rng(0)
    y, axis = np.arange(400) % 2, np.linspace(0, 1, 60)
    band = np.exp(-(((axis - 0.5) / 0.15) ** 2))
    X = rng.normal(size=(400, 1)) + 0.03 * y[:, None] * band + 0.005 * rng.normal(size=(400, 60))
    X[rng.random(X.shape) < 0.05] = np.nan
    assert held_out_error(X, y, 200)[0] < 0.05


def test_sparse_and_dense_input_agree():
    X, y = shifted()
    sparse = GaussianDiscriminant().fit(sp.csr_matrix(X), y).predict_proba(sp.csr_matrix(X))
    np.testing.assert_allclose(sparse, GaussianDiscriminant().fit(X, y).predict_proba(X))


def test_a_column_that_is_constant_in_each_class_is_used():
    X, y = shifted(informative=0)
    X[:, 5] = y
    assert held_out_error(X, y, 60)[0] == 0


def awkward_cases():
    X, y = shifted(45, 5)
    yield X, np.r_[y[:-1], 3]
    yield X, np.r_[y[:-2], 3, 3]
    yield X[:4], y[:4]
    yield np.column_stack([X, X[:, 0], np.ones(45), np.full(45, np.nan)]), y
    yield np.column_stack([X, X[:, 0] * (y > 0), y]), y
    yield X * np.geomspace(1e-9, 1e9, 5), y
    yield np.where(y[:, None] == 0, 1, X), y
    yield np.eye(45, 1), y
    yield shifted(12, 14)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("search", ["greedy", None])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_awkward_data_gives_a_sound_fit_or_a_clear_message(covariance, search):
    for X, y in awkward_cases():
        try:
            fitted = GaussianDiscriminant(covariance, search).fit(X, y)
        except ValueError as error:
            assert covariance not in ("auto", "shrunk", "EEE")
            assert "at least 3 rows" in str(error) or "Standardise" in str(error)
        else:
            far = np.vstack([X, np.full(X.shape[1], 1e200)])
            np.testing.assert_allclose(fitted.predict_proba(far).sum(axis=1), 1)
            assert np.isfinite(fitted.description_.log_likelihood)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{"committee": 3}, {"updating": True}])
def test_awkward_data_in_committees_and_updating(settings):
    for X, y in awkward_cases():
        fitted = GaussianDiscriminant(**settings).fit(np.vstack([X, X[:2]]), np.r_[y, [np.nan] * 2])
        np.testing.assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("settings", "shape", "classes", "message"),
    [
        ({}, (9, 2), 1, "only one class"),
        ({}, (9, 2), 3, "constant or missing"),
        ({}, (3, 2), 3, "only one row"),
        ({}, (300, 2), 150, "limit is 100"),
        ({}, (100_000, 100_000), 2, "sample of the rows"),
        ({"search": None}, (9, 5000), 3, "Choose a search"),
        ({"covariance": "XYZ"}, (9, 2), 3, "must be one of"),
        ({"committee": -1}, (9, 2), 3, "whole number"),
        ({"committee": 10**6}, (9, 2), 3, "at most 1000"),
    ],
)
def test_refusals_name_the_cause(settings, shape, classes, message):
    with pytest.raises(ValueError, match=message):
        GaussianDiscriminant(**settings).fit(sp.csr_matrix(shape), np.arange(shape[0]) % classes)


@pytest.mark.parametrize("settings", [{}, {"committee": 5}, {"covariance": "VVE"}])
def test_progress_can_interrupt(settings):
    seen = []

    def progress(done):
        seen.append(done)
        if done > 0.66:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        GaussianDiscriminant(**settings).fit(*shifted(), progress)
    assert 0 <= min(seen) < max(seen) < 0.95


@pytest.mark.parametrize("covariance", ["EEE", "VVV"])
def test_copies_leave_the_model_as_it_was(covariance):
    X, y = shifted(60, 100)
    once = GaussianDiscriminant(covariance).fit(X, y)
    thrice = GaussianDiscriminant(covariance).fit(np.repeat(X, 3, axis=0), np.repeat(y, 3))
    np.testing.assert_allclose(thrice.predict_proba(X), once.predict_proba(X), atol=1e-8)
