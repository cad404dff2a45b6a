import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain

from orangecontrib.discern.algorithms.multilabel.baselines import reductions
from orangecontrib.discern.algorithms.multilabel.baselines.forest import (
    fit_forest,
    fit_forest_classifier,
)
from orangecontrib.discern.algorithms.multilabel.baselines.reductions import (
    Problem,
    completed,
    fit_chains,
    fit_powerset,
    fit_relevance,
)

X, Y = make_multilabel_classification(120, 8, n_classes=3, random_state=0)
X, Y = X / 10, Y.astype(float)


def logistic(X, y, weights, _seed):
    return LogisticRegression().fit(X, y, weights)


def test_relevance_is_one_against_the_rest():
    expected = OneVsRestClassifier(LogisticRegression()).fit(X, Y).predict_proba(X)
    assert fit_relevance(logistic, Problem(X, Y)).predict_proba(X) == pytest.approx(expected)


def test_relevance_learns_each_label_where_it_is_known():
    partly, weights = Y.copy(), np.linspace(1, 3, len(Y))
    partly[:50, 0] = partly[:, 1] = np.nan
    partly[:, 2] = 1
    found = fit_relevance(logistic, Problem(X, partly, weights)).predict_proba(X)
    alone = logistic(X[50:], Y[50:, 0], weights[50:], 0)
    assert found[:, 0] == pytest.approx(alone.predict_proba(X)[:, 1])
    assert (found[:, 1:] == [0, 1]).all()


def test_chains_average_different_orders():
    chains = pickle.loads(pickle.dumps(fit_chains(logistic, Problem(X, Y), 4)))
    orders = [tuple(order) for order in chains.orders]
    expected = [
        ClassifierChain(LogisticRegression(), order=order).fit(X, Y).predict_proba(X)
        for order in orders
    ]
    assert len(set(orders)) > 1
    assert chains.predict_proba(X) == pytest.approx(np.mean(expected, axis=0))


def test_powerset_is_one_classifier_of_sets():
    sets, classes = np.unique(Y, axis=0, return_inverse=True)
    expected = LogisticRegression().fit(X, classes)
    labels, marginal = fit_powerset(logistic, Problem(X, Y)).predict(X)
    assert (labels == sets[expected.predict(X)]).all()
    assert marginal == pytest.approx(expected.predict_proba(X) @ sets)


def test_powerset_refuses_too_many_sets(monkeypatch):
    monkeypatch.setattr(reductions, "MAX_POWERSET_CELLS", 100)
    with pytest.raises(ValueError, match="too many for label powerset"):
        fit_powerset(logistic, Problem(X, Y))


@pytest.mark.parametrize("fit", [logistic, fit_forest_classifier])
def test_completion_keeps_known_labels_and_their_frequency(fit):
    rng = np.random.default_rng(0)
    partly = (rng.random((1000, 1)) < 0.2).astype(float)
    partly[500:] = np.nan
    filled = completed(fit, Problem(rng.normal(size=(1000, 3)), partly)).Y
    assert (filled[:500] == partly[:500]).all()
    assert filled[500:].mean() == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_forest_predicts_as_scikit_learns(form):
    problem = Problem(form(X[:80]), Y[:80])
    expected = RandomForestRegressor(300, max_features="sqrt", random_state=0).fit(X[:80], Y[:80])
    assert (
        np.abs(fit_forest(problem, 300).predict_proba(form(X)) - expected.predict(X)).mean() < 0.03
    )
