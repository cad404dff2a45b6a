"""The default rule: two numbers, shared by all labels, on held-out probabilities.

With nothing tuned per label, rare labels cannot be overfitted.
"""

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.rule import ThresholdRule
from orangecontrib.discern.algorithms.multilabel.training_scores import TrainingScores
from orangecontrib.discern.algorithms.progress import Progress

RELATIVES = (0.0, 0.2, 0.35, 0.5, 0.65)
CANDIDATES = 24
MOST_ROWS = 3_000
MANY_EMPTY = 0.02
"""With this share of training rows that have no label, a label is never forced."""


def auto_rule(training: TrainingScores, measure: str, progress: Progress) -> ThresholdRule:
    """Return the rule that does best, by `measure`, on the held-out scores."""
    rows = slice(MOST_ROWS)
    probabilities = training.calibration(training.held_out[rows])
    count, labels = probabilities.shape
    top_label = probabilities.argmax(axis=1)
    top = probabilities[np.arange(count), top_label]
    top_known, top_right = (
        a[np.arange(count), top_label] for a in (training.known, training.present)
    )
    # Only a row's highest probabilities can cross a threshold.
    likely = (probabilities >= top[:, None] / 6) & training.known[rows]
    row, label = np.divmod(np.flatnonzero(likely), labels)
    values, right = probabilities[row, label], training.present[row, label]
    most_given = 3 * training.sizes[0][rows].sum() + count

    empty_share = training.targets.empty_share
    forcing = [False] if empty_share >= MANY_EMPTY else [not empty_share, bool(empty_share)]
    best = (-np.inf, 0.0, 0.5, forcing[0])
    for relative in RELATIVES if labels > 1 else RELATIVES[:1]:
        progress(relative)
        margins = values - relative * top[row]
        cuts = _candidate_cuts(margins, most_given)
        passed = np.searchsorted(cuts, margins)
        given = _counts_above(passed, row, count)
        hits = _counts_above(passed[right], row[right], count)
        for force in forcing:
            forced = force & (top * (1 - relative) <= cuts[:, None])
            merit = _smoothed(
                training.merit(measure, hits + forced * top_right, given + forced * top_known, rows)
            )
            if merit.max() > best[0]:
                best = (merit.max(), relative, cuts[_middle_of_best(merit)], force)
    _, relative, cut, force = best
    return ThresholdRule(np.full(labels, float(cut)), training.calibration, relative, force)


def _candidate_cuts(margins: Array, most_given: int) -> Array:
    """Return rising cuts, half of them evenly spaced and half at even ranks."""
    # Below 0, a row whose top probability is low would get every label.
    ordered = np.sort(np.append(margins[margins > 0], 1e-5))[-most_given:]
    steps = (np.arange(CANDIDATES // 2) + 0.5) / (CANDIDATES // 2)
    even = ordered[0] - 1e-6 + (ordered[-1] - ordered[0] + 2e-6) * np.linspace(0, 1, len(steps))
    return np.sort(np.concatenate([even, ordered[(steps * len(ordered)).astype(int)] + 1e-6]))


def _counts_above(passed: Array, row: Array, rows: int) -> Array:
    """Return how many cells of each row are above each cut, (cuts, rows)."""
    counts = np.bincount(passed * rows + row, minlength=(CANDIDATES + 1) * rows)
    return counts.reshape(-1, rows)[:0:-1].cumsum(axis=0)[::-1].astype(np.float32)


def _smoothed(merit: Array) -> Array:
    """Average neighbouring cuts, so that a lucky spike does not win."""
    window = np.array([1, 2, 3, 4, 3, 2, 1]) / 16
    return np.convolve(np.pad(np.nan_to_num(merit), len(window) // 2, "edge"), window, "valid")


def _middle_of_best(merit: Array) -> int:
    best = np.flatnonzero(merit == merit.max())
    return int(best[len(best) // 2])
