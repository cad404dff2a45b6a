"""Every public estimator against scikit-learn's own checks and scorers."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib.discern import multilabel_scores
from orangecontrib.discern.algorithms.discriminant.class_model import ClassModelDetector
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant
from orangecontrib.discern.algorithms.discriminant.full_spectrum import FullSpectrumDiscriminant
from orangecontrib.discern.algorithms.discriminant.screening import (
    BayesFactorScreen,
    KolmogorovScreen,
)
from orangecontrib.discern.algorithms.multilabel.estimator import CanonicalShrinkageClassifier
from tests.algorithms.multilabel.samples import simulate


@parametrize_with_checks(
    [
        CanonicalShrinkageClassifier(),
        GaussianDiscriminant(),
        GaussianDiscriminant("EEE"),
        FullSpectrumDiscriminant(),
        FullSpectrumDiscriminant("pls"),
        ClassModelDetector(),
        ClassModelDetector(method="simca"),
        BayesFactorScreen(2),
        KolmogorovScreen(2),
    ]
)
def test_protocol(estimator, check):
    if isinstance(estimator, FullSpectrumDiscriminant) and check.keywords.get("kind") == "zeros":
        pytest.skip("scikit-learn 1.5 also reorders the rows, which changes the folds")
    check(estimator)


@pytest.mark.parametrize("names", [(0, 1), ("no", "yes")])
def test_one_column_of_classes_is_scored_the_right_way_round(names):
    X, Y = simulate()
    y = np.array(names)[Y[:, 0].astype(int)]
    assert cross_val_score(CanonicalShrinkageClassifier(), X, y, scoring="roc_auc").mean() > 0.85


def test_a_named_threshold_rule_holds_for_two_classes():
    X, Y = simulate()
    fitted = CanonicalShrinkageClassifier(method="quantile").fit(X, Y[:, 0])
    assert fitted.predict(X).sum() == Y[:, 0].sum()


def test_score_honours_weights():
    X, Y = simulate()
    fitted, weights = CanonicalShrinkageClassifier().fit(X, Y), np.arange(200) % 3
    repeated = multilabel_scores(Y.repeat(weights, 0), fitted.predict(X).repeat(weights, 0))
    assert fitted.score(X, Y, weights) == pytest.approx(repeated["combined"])
    X, y = load_iris(return_X_y=True)
    expected = accuracy_score(y, fitted.fit(X, y).predict(X), sample_weight=y)
    assert fitted.score(X, y, y) == pytest.approx(expected)
