"""Measures of predicted label sets. Unknown (NaN) true labels are left out of all of them."""

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, Matrix
from orangecontrib.discern.algorithms.multilabel.ranking import ranking_measures
from orangecontrib.discern.algorithms.multilabel.truth import Measures, Truth, count, mean, ratio


def multilabel_scores(
    truth: Matrix, predicted: Matrix, scores: Matrix | None = None
) -> dict[str, float]:
    """Score 0/1 predictions against the true labels; all arguments are (rows, labels).

    The keys are hamming_loss, f_score, accuracy, combined, example_f1, subset_accuracy, micro_f1
    and macro_f1. Real-valued `scores` add ranking_loss, average_precision, coverage, one_error
    and macro_auc.
    """
    return _measure(Truth(truth), predicted, scores).overall


def label_scores(
    truth: Matrix, predicted: Matrix, scores: Matrix | None = None
) -> dict[str, Array]:
    """Return each label's positives, predicted, precision, recall, f1 and error.

    Real-valued `scores` add auc. A ratio with nothing to count is NaN.
    """
    return _measure(Truth(truth), predicted, scores).per_label


def paper_measures(
    hits: Array, predicted: Array, actual: Array, known: Array, weights: Array | None = None
) -> dict[str, Array]:
    """Return Bierman's hamming_loss, f_score, accuracy and combined from counts per row.

    The counts are of a row's known labels: correctly predicted, predicted, present, and all.
    Rows run along the last axis; leading axes broadcast. `f_score` is the harmonic mean of mean
    precision and mean recall. A row whose true and predicted sets are both empty scores 1.
    """
    union = predicted + actual - hits
    known = known * np.ones(union.shape[-1])
    weight = (known > 0) * (1.0 if weights is None else weights)
    both_empty = _total(union == 0, weight)

    def average_share(size: Array) -> Array:
        return ratio(_total(hits / np.maximum(size, 1), weight) + both_empty, weight.sum(-1))

    precision, recall, accuracy = map(average_share, (predicted, actual, union))
    f_score = ratio(2 * precision * recall, precision + recall, undefined=precision)
    hamming_loss = ratio(_total(union - hits, weight), _total(known, weight))
    return {
        "hamming_loss": hamming_loss,
        "f_score": f_score,
        "accuracy": accuracy,
        "combined": (1 - hamming_loss + f_score + accuracy) / 3,
    }


def set_measures(truth: Truth, predicted: Matrix) -> Measures:
    """Return the measures that need no scores."""
    values = truth.matching(predicted, "Predictions")
    chosen = values == 1
    if np.count_nonzero(values != 0) != np.count_nonzero(chosen):
        raise ValueError("Predictions must be 0 or 1. Pass real-valued scores as `scores`.")
    if not truth.complete:
        chosen &= ~truth.unknown
    found = chosen[truth.rows, truth.labels]

    hits, size = np.bincount(truth.rows[found], minlength=truth.shape[0]), count(chosen, axis=1)
    paper = paper_measures(hits, size, truth.actual_per_row, truth.known_per_row)
    scored, sizes = truth.known_per_row > 0, size + truth.actual_per_row
    per_label = _per_label(truth, truth.labels[found], count(chosen, axis=0))
    overall = {name: float(value) for name, value in paper.items()} | {
        "example_f1": mean(ratio(2 * hits, sizes, 1)[scored]),
        "subset_accuracy": mean((2 * hits == sizes)[scored]),
        "micro_f1": float(ratio(2 * hits.sum(), sizes.sum(), 0 if scored.any() else np.nan)),
        "macro_f1": mean(np.nan_to_num(per_label["f1"])[truth.known_per_label > 0]),
    }
    return Measures(overall, per_label)


def _per_label(truth: Truth, found_labels: Array, predicted: Array) -> dict[str, Array]:
    hits, actual = np.bincount(found_labels, minlength=truth.shape[1]), truth.actual_per_label
    return {
        "positives": actual,
        "predicted": predicted,
        "precision": ratio(hits, predicted),
        "recall": ratio(hits, actual),
        "f1": ratio(2 * hits, predicted + actual),
        "error": ratio(predicted + actual - 2 * hits, truth.known_per_label),
    }


def _measure(truth: Truth, predicted: Matrix, scores: Matrix | None) -> Measures:
    sets = set_measures(truth, predicted)
    return sets if scores is None else sets | ranking_measures(truth, scores)


def _total(values: Array, weight: Array) -> Array:
    return np.einsum("...i,...i->...", values, weight)
