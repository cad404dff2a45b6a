import numpy as np
import pytest
from scipy.special import expit

from orangecontrib.discern import multilabel_scores
from orangecontrib.discern.algorithms.multilabel.thresholds.methods import (
    HeldOutDecisions,
    Thresholding,
)
from tests.algorithms.multilabel.samples import fit, simulate

METHODS = ["auto", "quantile", "optimised", "transfer", "fixed"]


def trained(rows=400, every_row_labelled=False, hidden=0, **simulation):
    """Training scores, then the scores and labels of new rows."""
    X, Y = simulate(rows + 3000, labels=6, rank=4, **simulation)
    X = X[:, hidden:]
    if every_row_labelled:
        X, Y = X[Y.any(axis=1)], Y[Y.any(axis=1)]
    regression, training = fit(X[:rows], Y[:rows])
    return training, regression.decision_function(X[rows:]), Y[rows:]


def test_threshold_1_is_the_papers_order_statistic():
    training, scores, _ = trained()
    ranks = np.ceil(np.round(len(scores) * (1 - training.truth.mean(0, dtype=float)), 6)).astype(
        int
    )
    expected = scores > np.sort(scores, axis=0)[ranks - 1, range(6)]
    np.testing.assert_array_equal(Thresholding("quantile").fit(training).predict(scores), expected)


def test_threshold_2_has_the_fewest_errors_on_the_papers_grid():
    training, _, _ = trained()
    cuts = Thresholding("optimised", "hamming_loss").fit(training).cuts
    for scores, truth, cut in zip(training.fitted.T, training.truth.T, cuts, strict=True):
        grid = np.linspace(scores.min(), scores.max(), 150)
        assert ((scores > cut) != truth).sum() == ((scores > grid[:, None]) != truth).sum(1).min()


def test_threshold_3_carries_threshold_2_over_as_a_quantile():
    training, scores, _ = trained()
    second, third = (
        Thresholding(m, "hamming_loss").fit(training) for m in ("optimised", "transfer")
    )
    np.testing.assert_allclose(
        third.predict(scores + 5).mean(axis=0), second.predict(training.fitted).mean(0), atol=1e-3
    )


@pytest.mark.parametrize("method", ["auto", "optimised"])
def test_each_measure_is_served_best_by_its_own_tuning(method):
    training, scores, truth = trained(2000, every_row_labelled=True, hidden=2)
    results = {
        measure: multilabel_scores(
            truth, Thresholding(method, measure).fit(training).predict(scores)
        )
        for measure in ("hamming_loss", "f_score", "accuracy")
    }
    assert results["hamming_loss"]["hamming_loss"] < results["f_score"]["hamming_loss"]
    assert results["f_score"]["f_score"] > results["hamming_loss"]["f_score"]
    assert results["accuracy"]["accuracy"] > results["hamming_loss"]["accuracy"] - 0.003


@pytest.mark.parametrize("method", METHODS)
def test_a_row_alone_gets_a_sound_answer(method):
    training, scores, _ = trained()
    rule = Thresholding(method).fit(training)
    alone = np.vstack([rule.predict(row[None]) for row in scores[:300]])
    np.testing.assert_array_equal(alone[:49], rule.predict(scores[:49]))
    agreement = (alone == rule.predict(scores)[:300]).mean()
    assert agreement > 0.96 if method in ("quantile", "transfer") else agreement == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_label_is_forced_only_when_every_training_row_has_one(method):
    training, scores, truth = trained(cut=1.3)
    assert (~truth.any(axis=1)).mean() > 0.4
    assert (~Thresholding(method).fit(training).predict(scores).any(axis=1)).mean() > 0.3
    training, scores, _ = trained(cut=1.3, every_row_labelled=True)
    assert Thresholding(method).fit(training).predict(scores).any(axis=1).all()


def test_auto_does_not_chase_a_rare_label_that_is_noise():
    X, Y = simulate(1300, 30, 6)
    Y[:, 0] = np.isin(np.arange(1300), [5, 90])
    regression, training = fit(X[:300], Y[:300])
    given = Thresholding().fit(training).predict(regression.decision_function(X[300:]))
    assert given[:, 0].mean() < 0.005


def test_thresholds_on_the_score_scale_explain_the_decisions():
    training, scores, _ = trained()
    rule = Thresholding().fit(training)
    np.testing.assert_array_equal(scores > rule.thresholds(scores), rule.predict(scores))


def test_probabilities_are_calibrated_on_new_rows():
    training, scores, truth = trained(2000)
    curve = training.calibration
    probabilities = curve(scores)
    formula = expit(curve.slopes * np.arcsinh(scores / curve.widths) + curve.intercepts)
    np.testing.assert_allclose(probabilities, formula, atol=1e-6)
    for low in np.arange(0, 1, 0.2):
        cells = (probabilities >= low) & (probabilities < low + 0.2)
        assert truth[cells].mean() == pytest.approx(probabilities[cells].mean(), abs=0.05)


def test_a_profile_is_the_measure_with_one_cut_moved():
    training, _, _ = trained()
    rule = Thresholding().fit(training)
    profile = HeldOutDecisions(training, rule).profile(2, "f_score")
    moved = rule.with_cuts({2: profile.edges[25]}).predict(training.held_out)
    assert profile.measure[25] == pytest.approx(multilabel_scores(training.truth, moved)["f_score"])
    assert profile.present.sum() == pytest.approx(1)
