import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import SelectBestFeatures

from orangecontrib.discern import (
    BayesFactorScorer,
    BayesFactorScreener,
    GDALearner,
    KolmogorovScreener,
)
from tests.algorithms.discriminant.simulated import shifted

IRIS = Table("iris")


def test_rankings_name_the_classes():
    rankings = BayesFactorScreener(2).rankings(IRIS)
    assert rankings.log_bayes_factors.shape == (4, 4)
    assert (("Iris-setosa",), ("Iris-versicolor", "Iris-virginica")) in rankings.partitions
    assert "Iris-setosa | Iris-versicolor, Iris-virginica" in rankings.titles
    table = rankings.as_table()
    np.testing.assert_array_equal(table.X[:, 1:], rankings.log_bayes_factors.T)
    assert np.isnan(table.get_column("Order kept")).tolist() == [True, True, False, False]


def test_classes_without_rows_and_rows_without_class_are_left_out():
    data = IRIS[40:].copy()
    with data.unlocked():
        data.Y[:10] = np.nan
    rankings = BayesFactorScreener().rankings(data)
    assert rankings.titles == ["Iris-versicolor | Iris-virginica"]
    np.testing.assert_allclose(rankings.scores, BayesFactorScreener().rankings(IRIS[50:]).scores)


def test_a_misspelt_class_in_a_partition_is_named():
    with pytest.raises(ValueError, match="'setosa'"):
        BayesFactorScreener(partitions=[[["setosa"], ["Iris-virginica"]]])(IRIS)


@pytest.mark.parametrize("screener", [BayesFactorScreener, KolmogorovScreener])
class TestBothScreeners:
    def test_rows_class_and_metas_are_kept(self, screener):
        data = Table("brown-selected")
        reduced = screener(7)(data)
        assert reduced.X.shape == (186, 7)
        assert reduced.domain.metas == data.domain.metas
        np.testing.assert_array_equal(reduced.X, data.transform(reduced.domain).X)
        np.testing.assert_array_equal(reduced.ids, data.ids)

    def test_noise_scores_at_chance_in_orange_cross_validation(self, screener):
        noise = Table.from_numpy(None, *shifted(200, 1050, classes=2, informative=0))
        learner = GDALearner("EEE", preprocessors=[screener()])
        assert CA(CrossValidation(k=5)(noise, [learner]))[0] == pytest.approx(0.5, abs=0.1)

    @pytest.mark.parametrize(
        ("data", "message"),
        [
            (Table("housing"), "make it categorical"),
            (IRIS.transform(Domain(IRIS.domain.attributes)), "no class"),
            (IRIS[:50], "only one class"),
            (IRIS[:0], "no rows"),
            (Table("titanic"), "no numeric features"),
        ],
    )
    def test_unsuitable_data_is_refused_as_the_learner_refuses_it(self, screener, data, message):
        for method in (screener(), GDALearner()):
            with pytest.raises(ValueError, match=message):
                method(data)


def test_the_scorer_is_called_like_oranges():
    data = Table("heart_disease")
    scores = BayesFactorScorer().score_data(data)[0]
    assert np.isnan(scores).tolist() == [v.is_discrete for v in data.domain.attributes]
    assert BayesFactorScorer()(data, "age") == pytest.approx(scores[0])
    best = SelectBestFeatures(BayesFactorScorer(), k=2)(IRIS).domain.attributes
    assert {variable.name for variable in best} == {"petal length", "petal width"}


def test_chance_is_what_shuffled_specimens_reach():
    rng = np.random.default_rng(0)
    X, specimens = rng.normal(size=(30, 200)).repeat(4, axis=0), np.arange(30).repeat(4)
    X[:, 0] += 4 * (specimens % 2)
    domain = Domain(
        [ContinuousVariable(f"v{i}") for i in range(200)],
        DiscreteVariable("kind", ["a", "b"]),
        [ContinuousVariable("specimen")],
    )
    data = Table.from_numpy(domain, X, specimens % 2.0, specimens[:, None] * 1.0)
    rankings = BayesFactorScreener().rankings(data)
    (factors,), (chance,) = rankings.log_bayes_factors, rankings.chance()
    assert factors[1:].max() < chance < factors[0]
