import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

from orangecontrib.discern.algorithms.multilabel.measures.scoring import (
    label_scores,
    multilabel_scores,
    paper_measures,
)


def example(seed, rows=40, labels=7):
    """Simulated labels with an empty row, a full row and tied scores."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((rows, labels)) < 0.3).astype(float)
    truth[0], truth[1] = 0, 1
    scores = (truth + rng.normal(size=truth.shape)).round(seed % 3)
    scores[0] = -1
    return truth, (scores > 0.7).astype(float), scores


@pytest.mark.parametrize(
    ("seed", "shape"), [(0, (40, 7)), (1, (40, 2)), (2, (9, 33)), (3, (64, 16)), (4, (900, 130))]
)
def test_agrees_with_scikit_learn(seed, shape):
    truth, predicted, scores = example(seed, *shape)
    pair = truth, predicted
    some = truth.any(axis=1), predicted.any(axis=1)
    precision, recall = (
        np.mean(np.where(some[0] | some[1], measure(truth.T, predicted.T, **options), 1))
        for options in [{"average": None, "zero_division": 0}]
        for measure in (metrics.precision_score, metrics.recall_score)
    )
    expected = {
        "hamming_loss": metrics.hamming_loss(*pair),
        "f_score": 2 * precision * recall / (precision + recall),
        "accuracy": metrics.jaccard_score(*pair, average="samples", zero_division=1),
        "example_f1": metrics.f1_score(*pair, average="samples", zero_division=1),
        "subset_accuracy": metrics.accuracy_score(*pair),
        "micro_f1": metrics.f1_score(*pair, average="micro"),
        "macro_f1": metrics.f1_score(*pair, average="macro"),
        "ranking_loss": metrics.label_ranking_loss(truth, scores),
        "average_precision": metrics.label_ranking_average_precision_score(truth, scores),
        "coverage": metrics.coverage_error(truth, scores),
        "one_error": np.mean(
            [1 - t[s.argmax()] for t, s in zip(truth, scores, strict=True) if t.any()]
        ),
        "macro_auc": metrics.roc_auc_score(truth, scores),
    }
    expected["combined"] = (
        1 - expected["hamming_loss"] + expected["f_score"] + expected["accuracy"]
    ) / 3
    assert multilabel_scores(truth, predicted, scores) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_unknown_labels_are_left_out(seed):
    truth, predicted, scores = example(seed)
    truth[2:][np.random.default_rng(seed + 10).random(truth[2:].shape) < 0.2] = np.nan
    truth[5] = np.nan
    known = ~np.isnan(truth)
    result = multilabel_scores(truth, predicted, scores)

    rows = [
        multilabel_scores(t[None, k], p[None, k], s[None, k])
        for t, p, s, k in zip(truth, predicted, scores, known, strict=True)
        if k.any()
    ]
    for name in ("accuracy", "example_f1", "subset_accuracy", "ranking_loss", "coverage"):
        assert result[name] == pytest.approx(np.mean([row[name] for row in rows]))
    for name in ("average_precision", "one_error"):
        assert result[name] == pytest.approx(np.nanmean([row[name] for row in rows]))
    assert result["hamming_loss"] == pytest.approx(np.mean(truth[known] != predicted[known]))
    assert result["micro_f1"] == pytest.approx(metrics.f1_score(truth[known], predicted[known]))

    per_label = label_scores(truth, predicted, scores)
    for label, k in enumerate(known.T):
        t, p = truth[k, label], predicted[k, label]
        assert {name: values[label] for name, values in per_label.items()} == pytest.approx(
            {
                "positives": t.sum(),
                "predicted": p.sum(),
                "precision": metrics.precision_score(t, p),
                "recall": metrics.recall_score(t, p),
                "f1": metrics.f1_score(t, p),
                "error": np.mean(t != p),
                "auc": metrics.roc_auc_score(t, scores[k, label]),
            }
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 3])
def test_nothing_known_gives_no_figure(rows):
    zeros = np.zeros((rows, 2))
    assert np.isnan(list(multilabel_scores(zeros + np.nan, zeros, zeros).values())).all()


def test_label_that_never_occurs():
    truth = np.array([[1, 0], [0, 0]])
    result = multilabel_scores(truth, truth, truth)
    assert result["macro_f1"] == metrics.f1_score(truth, truth, average="macro", zero_division=0)
    assert result["macro_auc"] == result["combined"] == 1
    assert np.isnan(label_scores(truth, truth)["f1"][1])


def test_vectors_lists_and_sparse_matrices():
    truth, predicted, _ = example(0)
    expected = multilabel_scores(truth, predicted)
    assert "coverage" not in expected
    assert multilabel_scores(sparse.csr_matrix(truth), predicted.astype(bool).tolist()) == expected
    assert multilabel_scores(truth[:, 0], predicted[:, :1]) == multilabel_scores(
        truth[:, :1], predicted[:, 0]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 2]], [[0, 1]]), "True labels must be 0, 1"),
        (([[0, 1]], [[0.2, 0.9]]), "Predictions must be 0 or 1"),
        (([[0, 1]], [[0, np.nan]]), "Predictions must be 0 or 1"),
        (([[0, 1]], [[0, 1, 1]]), "Predictions have the shape"),
        (([[0, 1]], [[0, 1]], [[0, np.nan]]), "Scores must be numbers"),
        (([["a", "b"]], [[0, 1]]), "Give numbers"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        multilabel_scores(*arguments)


def test_counts_broadcast_and_weights_repeat_rows():
    truth, _, scores = example(1)
    weights = np.random.default_rng(0).integers(0, 4, len(truth))
    candidates = scores > np.array([-9, 0, 1, 9])[:, None, None]
    result = paper_measures(
        (candidates * truth).sum(-1), candidates.sum(-1), truth.sum(-1), truth.shape[1], weights
    )
    for i, predicted in enumerate(candidates):
        expected = multilabel_scores(truth.repeat(weights, 0), predicted.repeat(weights, 0))
        for name, values in result.items():
            assert values[i] == pytest.approx(expected[name])
