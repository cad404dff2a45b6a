import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.covariance import MCLUST_MODELS
from orangecontrib.discern.algorithms.discriminant.gaussians import fisher_coordinates
from tests.algorithms.discriminant import mclust
from tests.algorithms.discriminant.simulated import correlated, shifted


def assert_like_mclust(name, X, y, model):
    log_likelihood, n_covariance, errors = mclust.EDDA[name][model]
    fitted = GaussianDiscriminant(model, None).fit(X, y)
    assert fitted.description_.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)
    assert fitted.description_.n_parameters == n_covariance + 3 * X.shape[1] + 2
    assert (fitted.predict(X) != y).sum() == errors


@pytest.mark.parametrize("model", MCLUST_MODELS)
def test_iris_matches_mclust(model):
    assert_like_mclust("iris", *load_iris(return_X_y=True), model)


@pytest.mark.parametrize("model", MCLUST_MODELS)
def test_wine_matches_mclust(model, real_data):
    wine = pd.read_csv(real_data / "spectra" / "wine27.csv")
    assert_like_mclust("wine27", wine.iloc[:, :27].to_numpy(), wine["Type"].to_numpy(), model)


def test_updating_matches_mclust():
    X, y = load_iris(return_X_y=True)
    hidden = np.where(np.arange(150) % 2, np.nan, y)
    fitted = GaussianDiscriminant("EEE", None, updating=True).fit(X, hidden)
    model = fitted.discriminant_
    (gaussians,) = model.ensemble.members
    np.testing.assert_allclose(gaussians.counts / 150, mclust.UPDATED_PROPORTIONS, atol=1e-4)
    means = gaussians.means * model.scale + model.centre
    np.testing.assert_allclose(means, mclust.UPDATED_MEANS, atol=1e-3)
    assert (fitted.predict(X) != y)[1::2].sum() == mclust.UPDATED_ERRORS


def test_eee_is_linear_discriminant_analysis():
    X, y = correlated()
    fitted = GaussianDiscriminant("EEE", None).fit(X, y)
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(X, y)
    np.testing.assert_allclose(fitted.predict_proba(X), peer.predict_proba(X), atol=1e-9)
    slopes = (peer.coef_ - peer.coef_.mean(axis=0)).T * X.std(axis=0)[:, None]
    np.testing.assert_allclose(fitted.discriminant_.contrasts(), slopes)
    directions = fisher_coordinates(fitted.discriminant_.linear_scores(X), y)
    agreement = np.corrcoef(directions.T, peer.transform(X).T)
    np.testing.assert_allclose(np.abs(np.diag(agreement, 2)), 1)


def test_shrinkage_follows_how_much_the_classes_differ():
    X, y = shifted(600, 4, classes=2)

    def variance_ratio(X):
        (fitted,) = GaussianDiscriminant("shrunk", None).fit(X, y).discriminant_.ensemble.members
        return np.diag(fitted.covariances[1]) / np.diag(fitted.covariances[0])

    np.testing.assert_allclose(variance_ratio(X), 1, atol=0.1)
    np.testing.assert_allclose(variance_ratio(X * (1 + 2 * y[:, None])), 9, rtol=0.35)


@pytest.mark.parametrize("model", ["EEE", "VVV", "EEI", "VVI"])
def test_typicality_is_uniform_for_new_rows_of_a_class(model):
    p_values = []
    for seed in range(60):
        X, y = shifted(124, 4, classes=2, gap=30, seed=seed)
        p_values.append(GaussianDiscriminant(model, None).fit(X[:24], y[:24]).typicality(X[24:]))
    shares = [np.mean(np.array(p_values) < level) for level in (0.05, 0.5)]
    assert shares == [pytest.approx(0.05, abs=0.02), pytest.approx(0.5, abs=0.06)]


@pytest.mark.parametrize("model", ["EEE", "VVV"])
def test_a_missing_value_gives_the_model_without_its_variable(model):
    X, y = correlated()
    gappy = X.copy()
    gappy[::2, 0], gappy[1] = np.nan, np.nan
    fitted = GaussianDiscriminant(model, None).fit(X, y)
    without = GaussianDiscriminant(model, None).fit(X[:, 1:], y)
    found = fitted.predict_proba(gappy)
    np.testing.assert_allclose(found[::2], without.predict_proba(X[::2, 1:]), atol=1e-9)
    np.testing.assert_allclose(found[3::2], fitted.predict_proba(X[3::2]))
    np.testing.assert_allclose(found[1], 1 / 3)
    np.testing.assert_allclose(fitted.typicality(gappy)[::2], without.typicality(X[::2, 1:]))
    assert np.isnan(fitted.typicality(gappy)[1])
