"""Measures of how scores order the labels of a row, and the rows of a label.

Only the ranks of the true labels matter, so scores are sorted, which is several times faster
than ranking them, and the true labels are then looked up.
"""

from collections.abc import Callable

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks
from orangecontrib.discern.algorithms.multilabel.truth import Measures, Truth, mean, ratio
from orangecontrib.discern.algorithms.sharing import shared


def ranking_measures(truth: Truth, scores: Matrix) -> Measures:
    """Return the measures that need real-valued `scores` (rows, labels)."""
    scores = truth.matching(scores, "Scores")
    if np.isnan(scores).any():
        raise ValueError("Scores must be numbers, but some are missing (NaN).")
    if not truth.complete:
        scores = np.where(truth.unknown, np.nan, scores)  # NaN sorts last and is below nothing
    auc = _label_auc(truth, scores)
    return Measures(_row_measures(truth, scores) | {"macro_auc": mean(auc)}, {"auc": auc})


def sorted_columns(scores: Array) -> Array:
    """Return each label's scores in rising order, (labels, rows). Quantiles and AUC share it."""

    def compute() -> Array:
        ordered = np.empty(scores.shape[::-1], scores.dtype)
        for rows in chunks(len(scores), scores.shape[1], cells=50_000):  # stays in the cache
            ordered[:, rows] = scores[rows].T
        ordered.sort(axis=1)
        return ordered

    return shared("sorted columns", (scores,), compute)


def _row_measures(truth: Truth, scores: Array) -> dict[str, float]:
    """As in scikit-learn, tied labels all take the worst of their ranks."""
    n_rows, n_labels = truth.shape
    rows, actual, known = truth.rows, truth.actual_per_row, truth.known_per_row
    (below,) = _positions(np.sort(scores, axis=1), rows, scores[rows, truth.labels], np.less)
    keys = np.sort(rows * (n_labels + 1) + known[rows] - below)
    rank = keys % (n_labels + 1)
    rank_among_true = np.searchsorted(keys, keys, "right") - (np.cumsum(actual) - actual)[rows]

    misordered = np.bincount(rows, rank - rank_among_true, n_rows)
    precision = np.bincount(rows, rank_among_true / rank, n_rows)
    scored, labelled = known > 0, actual > 0
    last_rank = rank[np.cumsum(actual)[labelled] - 1]
    ranked = scores if truth.complete else np.where(truth.unknown, -np.inf, scores)
    top_is_true = truth.present[np.arange(n_rows), ranked.argmax(axis=1)]
    return {
        "ranking_loss": mean(ratio(misordered, actual * (known - actual), 0)[scored]),
        "average_precision": mean(ratio(precision, actual, 1)[scored]),
        "coverage": float(ratio(last_rank.sum(), scored.sum())),
        "one_error": mean(~top_is_true[labelled]),
    }


def _label_auc(truth: Truth, scores: Array) -> Array:
    """The Mann-Whitney statistic; NaN for a label that is always or never present."""
    order = np.argsort(truth.labels)
    rows, labels = truth.rows[order], truth.labels[order]
    below, up_to = _positions(
        sorted_columns(scores), labels, scores[rows, labels], np.less, np.less_equal
    )
    rank_sums = np.bincount(labels, (below + up_to) / 2, truth.shape[1])
    positives = truth.actual_per_label
    return ratio(rank_sums - positives**2 / 2, positives * (truth.known_per_label - positives))


def _positions(matrix: Array, rows: Array, values: Array, *tests: Callable) -> Array:
    """For each test, count the entries of `matrix[rows[i]]` that pass it against `values[i]`.

    Each row of `matrix` is sorted, and so is `rows`. All the binary searches advance together.
    """
    counts = np.empty((len(tests), len(rows)), dtype=np.intp)
    width = matrix.shape[1]
    for part in chunks(len(matrix), width, cells=100_000):
        ordered = matrix[part]
        inside = slice(*np.searchsorted(rows, [part.start, part.stop]))
        first, wanted = (rows[inside] - part.start) * width, values[inside]
        for found, test in zip(counts, tests, strict=True):
            low, span = first.copy(), width
            while span > 1:
                half = span // 2
                low += half * test(ordered.take(low + half), wanted)
                span -= half
            found[inside] = low - first + test(ordered.take(low), wanted)
    return counts
