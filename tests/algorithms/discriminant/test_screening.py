from itertools import combinations

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from orangecontrib.discern.algorithms.discriminant import partitions
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.screening import (
    BayesFactorScreen,
    KolmogorovScreen,
    kolmogorov_statistics,
    log_bayes_factors,
    round_robin,
)
from tests.algorithms.discriminant.simulated import shifted


def integrated_evidence(values):
    """Integrate likelihood times prior over the mean and the log variance."""
    mean, log_variance = np.meshgrid(np.linspace(-25, 25, 1501), np.linspace(-6, 8, 281))
    sd = np.exp(log_variance / 2)
    density = stats.norm.pdf(mean, 0, sd) * stats.invgamma.pdf(sd**2, 0.5, scale=0.5) * sd**2
    for value in values:
        density *= stats.norm.pdf(value, mean, sd)
    return np.log(integrate.simpson(integrate.simpson(density, x=mean[0]), x=log_variance[:, 0]))


def test_bayes_factor_matches_numerical_integration():
    X, y = shifted(rows=15, features=1, informative=1)
    z = stats.zscore(X[:, 0])
    a, b, c = (z[y == k] for k in range(3))
    alone = [integrated_evidence(values) for values in (a, b, c)]
    whole, pair = integrated_evidence(z), integrated_evidence(np.r_[b, c])
    found = log_bayes_factors(X, y, [((0,), (1,), (2,)), ((0,), (1, 2)), ((1,), (2,))])
    expected = [sum(alone) - whole, alone[0] + pair - whole, alone[1] + alone[2] - pair]
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-5)


def test_a_missing_value_leaves_its_own_column_only():
    X, y = shifted()
    every = partitions.all_partitions(3)
    gappy = X.copy()
    gappy[:7, 0] = np.nan
    found = log_bayes_factors(gappy, y, every)
    np.testing.assert_allclose(found[:, :1], log_bayes_factors(X[7:, :1], y[7:], every))
    np.testing.assert_allclose(found[:, 1:], log_bayes_factors(X[:, 1:], y, every))


def test_bayes_factors_do_not_depend_on_units():
    X, y = shifted()
    rescaled = (X + 1000) * np.geomspace(1e-9, 1e9, X.shape[1])
    expected = BayesFactorScreen().fit(X, y).log_bayes_factors_
    np.testing.assert_allclose(BayesFactorScreen().fit(rescaled, y).log_bayes_factors_, expected)


@pytest.mark.parametrize(
    ("classes", "family", "count"),
    [
        (2, partitions.ALL, 1),
        (5, partitions.ALL, 51),
        (8, partitions.ALL, 4139),
        (9, partitions.TWO_BLOCKS, 255),
        (14, partitions.TWO_BLOCKS, 8191),
        (30, partitions.PAIRS, 465),
    ],
)
def test_the_family_follows_the_number_of_classes(classes, family, count):
    screen = BayesFactorScreen(4).fit(*shifted(20 * classes, classes=classes, gap=3))
    assert (screen.family_, len(set(screen.partitions_))) == (family, count)
    assert screen.log_bayes_factors_.shape == (count, 20)
    assert screen.selected_[0] < 4


def test_wide_data_gets_a_smaller_family_or_a_refusal():
    assert partitions.choose_partitions(8, 100_000)[0] == partitions.TWO_BLOCKS
    with pytest.raises(ValueError, match="Merge classes"):
        partitions.choose_partitions(100, 100_000)


def test_round_robin_takes_the_top_of_each_ranking_in_turn():
    assert round_robin(np.array([[9, 8, 7, 0, 1], [2, 0, 1, 4, 3]])).tolist() == [0, 3, 1, 4, 2]


def hard_and_easy():
    """Ten near-copies separate class 0; only column 10 separates classes 1 and 2."""
    X, y = shifted(300, 30, informative=0)
    X[:, :10] = (X[:, 0] + 8 * (y == 0))[:, None] + 0.01 * X[:, 11:21]
    X[:, 10] += np.array([0, -1, 1])[y]
    return X[:, :11], y


def test_decorrelation_skips_near_copies():
    X, y = hard_and_easy()
    assert len(BayesFactorScreen(5, None).fit(X, y).selected_) == 5
    kept = BayesFactorScreen(5).fit(X, y).selected_
    assert len(kept) == 2
    assert 10 in kept


def test_chosen_partitions_decide_what_is_kept():
    X, y = hard_and_easy()
    assert BayesFactorScreen(1, partitions=[[[1], [2]]]).fit(X, y).selected_ == [10]
    with pytest.raises(ValueError, match="None of the chosen"):
        BayesFactorScreen(partitions=[[[1], [7]]]).fit(X, y)
    with pytest.raises(ValueError, match="only one block"):
        BayesFactorScreen(partitions=[[[1], [1, 2]]]).fit(X, y)


def test_kolmogorov_statistic_matches_scipy_with_ties_and_gaps():
    X, y = shifted()
    X = X.round()
    X[:9, 2] = np.nan
    expected = [
        max(
            stats.ks_2samp(x[y == a], x[y == b], nan_policy="omit", method="asymp").statistic
            for a, b in combinations(range(3), 2)
        )
        for x in X.T
    ]
    np.testing.assert_allclose(kolmogorov_statistics(X, y), expected)


@pytest.mark.parametrize("screen", [BayesFactorScreen, KolmogorovScreen])
class TestBothScreens:
    def test_constant_and_empty_columns_are_never_kept(self, screen):
        X, y = shifted(features=6)
        X[:, 0], X[:, 1] = 0.1, np.nan
        assert sorted(screen().fit(X, y).selected_) == [2, 3, 4, 5]

    def test_noise_scores_at_chance_inside_cross_validation(self, screen):
        X, y = shifted(200, 1050, classes=2, informative=0)
        pipeline = make_pipeline(screen(), GaussianDiscriminant("EEI", None))
        assert cross_val_score(pipeline, X, y).mean() == pytest.approx(0.5, abs=0.1)
        leaked = screen().fit_transform(X, y)
        assert cross_val_score(GaussianDiscriminant("EEI", None), leaked, y).mean() > 0.65

    def test_grid_search(self, screen):
        pipeline = make_pipeline(screen(), GaussianDiscriminant("EEE", None))
        grid = {f"{screen.__name__.lower()}__n_variables": [1, 4]}
        search = GridSearchCV(pipeline, grid).fit(*shifted(300, gap=1))
        assert list(search.best_params_.values()) == [4]
