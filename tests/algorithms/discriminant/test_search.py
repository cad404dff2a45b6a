from functools import cache

import numpy as np
import pytest

from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.covariance import MCLUST_MODELS
from orangecontrib.discern.algorithms.discriminant.sample import Sample, standardise
from orangecontrib.discern.algorithms.discriminant.stepwise import Selection
from tests.algorithms.discriminant.simulated import correlated, shifted


def brute_force(X, y, model, greedy):
    """The stepwise search with every model and regression fitted from scratch."""
    n = len(y)

    @cache
    def bic(columns):
        if not columns:
            counts = np.bincount(y)
            return 2 * counts @ np.log(counts / n) - (len(counts) - 1) * np.log(n)
        fit = GaussianDiscriminant(model, None).fit(X[:, sorted(columns)], y).description_
        return 2 * fit.log_likelihood - fit.n_parameters * np.log(n)

    def gain(column, given):
        design = np.column_stack([np.ones(n), X[:, given]])
        residuals = X[:, column] - design @ np.linalg.lstsq(design, X[:, column])[0]
        deviance = n * np.log(2 * np.pi * np.e * residuals.var())
        regression = -deviance - (len(given) + 2) * np.log(n)
        return bic(frozenset([*given, column])) - bic(frozenset(given)) - regression

    order = sorted(range(X.shape[1]), key=lambda j: -gain(j, []))
    selected, steps = [], []
    while True:
        before = len(steps)
        gains = {j: g for j in order if j not in selected and (g := gain(j, selected)) > 0}
        if gains:
            column = max(gains, key=gains.get) if greedy else next(iter(gains))
            selected.append(column)
            steps.append((column, True, gains[column]))
        losses = {j: gain(j, [i for i in selected if i != j]) for j in selected}
        if losses and min(losses.values()) < 0:
            column = min(losses, key=losses.get)
            selected.remove(column)
            steps.append((column, False, -losses[column]))
        if len(steps) == before:
            return selected, steps


def assert_like_brute_force(X, y, model, search, tolerance):
    fitted = GaussianDiscriminant(model, search).fit(X, y)
    selected, steps = brute_force(X, y, model, search == "greedy")
    assert fitted.selected_.tolist() == selected
    np.testing.assert_allclose(np.array(fitted.steps_), np.array(steps), atol=tolerance)
    return steps


@pytest.mark.parametrize("search", ["greedy", "headlong"])
@pytest.mark.parametrize("model", ["EEE", "VVV", "EEI", "VVI"])
def test_closed_forms_match_brute_force(model, search):
    for seed in range(3):
        assert_like_brute_force(*correlated(seed=seed), model, search, 1e-7)


@pytest.mark.parametrize("model", MCLUST_MODELS)
def test_every_model_matches_brute_force(model):
    assert_like_brute_force(*correlated(features=5), model, "greedy", 0.1)


@pytest.mark.parametrize("model", ["EEI", "VVI"])
def test_a_marginal_search_keeps_the_variables_that_gain_alone(model):
    X, y = shifted(90, 30, informative=12, gap=0.8)
    Z, _, scale = standardise(np.column_stack([X, X[:, 9]]))
    steps = Selection(model, "greedy", marginal=True).fit(
        Sample(Z, y, 0 * scale, scale, np.ones(len(y)), np.arange(len(y)))
    )[1]
    alone = {j: brute_force(X[:, [j]], y, model, True)[1] for j in range(30)}
    expected = {j: found[0][2] for j, found in alone.items() if found}
    assert 3 < len(expected) < 12
    assert len(steps) == len(expected)
    assert {9 if s.column == 30 else s.column: s.gain for s in steps} == pytest.approx(expected)


def test_a_variable_that_others_explain_is_removed():
    X, y = shifted(300, 3, informative=0)
    X[:, :2] += np.array([[0, 0], [2, 0], [2, 2]])[y]
    X[:, 2] = X[:, 0] + X[:, 1] + 0.3 * X[:, 2]
    steps = assert_like_brute_force(X, y, "EEE", "greedy", 1e-7)
    assert len(steps) > 1
    for search in ("greedy", "headlong"):
        steps += assert_like_brute_force(*correlated(200, 12, seed=1), "EEE", search, 1e-7)
    assert not all(added for _, added, _ in steps)


def test_gains_stay_exact_among_nearly_collinear_columns():
    X, y = correlated(features=10)
    X = 1e-4 * X + np.random.default_rng(1).normal(size=(90, 1)) + y[:, None]
    assert len(assert_like_brute_force(X, y, "EEE", "headlong", 1e-3)) >= 3


def test_the_smallest_class_caps_a_quadratic_model():
    X, y = shifted(36, 200, informative=100, gap=5)
    assert len(GaussianDiscriminant("VVV").fit(X, y).selected_) == 4


def test_unlabelled_rows_take_part_in_the_search():
    """Column 1 differs too little for 20 labelled rows to show it, but 2000 more do."""
    X, y = shifted(2020, 4, classes=2, informative=0)
    X[:, 0] += 6 * y
    X[:20, 1] = np.repeat(X[:10, 1], 2)
    X[20:, 1] += y[20:]
    hidden = np.where(np.arange(len(y)) < 20, y, np.nan)
    assert 1 not in GaussianDiscriminant("EEE").fit(X, hidden).selected_
    assert sorted(GaussianDiscriminant("EEE", updating=True).fit(X, hidden).selected_) == [0, 1]
