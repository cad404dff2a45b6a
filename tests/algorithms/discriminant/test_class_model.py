import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.decomposition import PCA

from orangecontrib.discern.algorithms.discriminant.class_model import (
    RIDGES,
    ClassModelDetector,
    RidgeDistance,
    Simca,
)
from orangecontrib.discern.algorithms.discriminant.confidence import Tail
from orangecontrib.discern.algorithms.discriminant.views import View

BAND = np.exp(-(((np.arange(80) - 50) / 1.5) ** 2))


def genuine(specimens, scans=1, seed=0):
    """Simulated spectra, and their specimens."""
    rng = np.random.default_rng(seed)
    X = gaussian_filter1d(rng.normal(size=(specimens, 80)), 5).repeat(scans, axis=0)
    noise = 0.002 * rng.normal(size=X.shape)
    return X + noise + np.linspace(1, 3, 80), np.arange(specimens).repeat(scans)


def test_a_ridge_distance_is_a_mahalanobis_distance_also_when_held_out():
    X, groups = genuine(12, scans=2)
    distance, held_out = RidgeDistance.fit(X, groups, [View(False, 0, 0)])
    ridges = RIDGES * np.square(X - X.mean(axis=0)).sum()

    def brute(rows, new):
        centred, apart = rows - rows.mean(axis=0), new - rows.mean(axis=0)
        inverses = [np.linalg.inv(centred.T @ centred + ridge * np.eye(80)) for ridge in ridges]
        return distance._joined(np.log([((apart @ M) * apart).sum(axis=1) for M in inverses]).T)

    new = genuine(5, seed=1)[0]
    np.testing.assert_allclose(distance(new), brute(X, new), atol=1e-5)
    np.testing.assert_allclose(held_out[:2], brute(X[2:], X[:2]), atol=1e-5)


def test_simcas_distances_are_those_of_pca():
    X = genuine(30)[0]
    pca = PCA(3).fit(X)
    scores = pca.transform(X)
    parts = [np.square(scores / scores.std(axis=0)), np.square(X - pca.inverse_transform(scores))]
    parts = np.array([part.sum(axis=1) for part in parts])
    freedoms = np.round(2 * parts.mean(axis=1) ** 2 / parts.var(axis=1, ddof=1))
    np.testing.assert_allclose(Simca.of(X, 3)(X), freedoms / parts.mean(axis=1) @ parts)


@pytest.mark.parametrize("scans", [1, 3])
@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_alpha_holds_for_new_specimens(alpha, scans):
    new, rejected = genuine(300, seed=99)[0], []
    for seed in range(12):
        X, groups = genuine(30, scans, seed)
        rejected.append(ClassModelDetector(alpha).fit(X, groups=groups).predict(new) < 0)
    assert 0.5 * alpha < np.mean(rejected) < 1.5 * alpha


@pytest.mark.parametrize("count", [5, 40, 500])
def test_the_limit_is_where_the_p_value_reaches_alpha(count):
    for values in (np.random.default_rng(0).uniform(size=count) ** power for power in (0.2, 9)):
        tail = Tail.of(values, np.arange(count))
        for alpha in (0.01, 0.05, 0.3):
            inside, outside = tail.p_values(tail.limit(alpha) + np.array([-1e-7, 1e-7]))
            assert outside <= alpha <= inside


@pytest.mark.parametrize("method", ["auto", "simca"])
def test_a_stranger_in_training_is_set_aside_and_its_kind_still_rejected(method):
    X, new = genuine(60)[0], genuine(20, seed=1)[0]
    X[7] += BAND
    fitted = ClassModelDetector(method=method).fit(X)
    assert np.flatnonzero(fitted.outliers_).tolist() == [7]
    assert (fitted.predict(new + 4 * BAND) < 0).all()


def test_too_few_specimens_are_refused():
    X, groups = genuine(2, scans=5)
    with pytest.raises(ValueError, match="at least 3 specimens"):
        ClassModelDetector().fit(X, groups=groups)
