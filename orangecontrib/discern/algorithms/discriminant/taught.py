"""A few variables, taught by the whole spectrum: preconditioning, after Paul et al. (2008).

Variables are selected forward to reproduce the penalised model's scores on the training rows with
white noise added. The noise is taken in expectation: it adds its variance to each variable's, and
its covariance with the scores follows from their slopes.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..products import forward_selection, squared_lengths
from ..progress import Progress, portion
from .gaussians import Gaussians
from .penalised import ViewGrams
from .sample import Sample, memberships
from .specimens import sampled_rows
from .stepwise import Step
from .views import is_ordered

TEACHER_ROWS = 300
TAUGHT_ROWS = 2_000


def taught_models(
    sample: Sample, sizes: Sequence[int], progress: Progress
) -> list[tuple[Gaussians, list[Step]]]:
    """Return a model with each number of variables, and its steps.

    A step's gain is the percentage of the teacher's scores that it explains.
    """
    rows = sampled_rows(sample.codes, sample.specimens, TAUGHT_ROWS)
    own = sampled_rows(sample.codes[rows], sample.specimens[rows], TEACHER_ROWS)
    # Rows of unknown class are scored by the teacher like any other.
    sample = sample.rows(np.append(rows, np.flatnonzero(sample.codes < 0)[:TAUGHT_ROWS]))
    X = sample.Z * sample.scale + sample.centre
    grams = ViewGrams(
        X[own],
        sample.codes[own],
        sample.weights[own],
        sample.specimens[own],
        portion(progress, 0, 0.3),
    )
    every = np.arange(len(own))
    blend = grams.blend(grams.members(every, False, portion(progress, 0.3, 0.9)), every)
    teacher = grams.model(blend._replace(mixing=np.eye(len(blend.offset))))

    share = sample.weights / sample.weights.sum()
    centre = share @ sample.Z
    Z, noise = (sample.Z - centre) * np.sqrt(share)[:, None], _noise(X[own], sample.codes[own])
    noise = noise / np.where(sample.scale, sample.scale, 1) ** 2 + 1e-9
    scores, slopes = teacher(X), teacher.slopes(X) * sample.scale[:, None]
    scores = (scores - share @ scores) * np.sqrt(share)[:, None]
    moments = Z.T @ scores + noise[:, None] * slopes
    total = np.square(scores).sum() + noise @ squared_lengths(slopes)
    columns, gains = forward_selection(
        lambda j: Z[:, j] @ Z + noise[j] * (np.arange(len(noise)) == j),
        squared_lengths(Z.T) + noise,
        moments,
        max(sizes),
        portion(progress, 0.9, 1),
    )
    steps = [
        Step(int(j), True, float(100 * gain / total))
        for j, gain in zip(columns, gains, strict=True)
    ]
    models = []
    for size in sizes:
        chosen = columns[:size]
        models.append((_gaussians(sample, chosen, centre, noise, moments), steps[:size]))
    return models


def _noise(X: Array, codes: Array) -> Array:
    """Return the variance of each column's white noise."""
    classes = memberships(codes)
    deviations = X - classes @ (classes.T @ X / classes.sum(axis=0)[:, None])
    if is_ordered(X):
        rough = np.pad(np.square(np.diff(deviations, 2)).mean(axis=0) / 6, 1, "edge")
        variances = 3 * gaussian_filter1d(rough, 5)  # more than is there steadies the choice
    else:  # with no neighbours to go by, up to half of what varies within the classes
        variances = deviations.var(axis=0) * X.shape[1] / (2 * sum(X.shape))
    # On a coarse or screened grid, bands look like noise. But they lie in the leading components.
    scaled = deviations / (deviations.std(axis=0) + 1e-300)
    leading = min(len(X) - classes.shape[1], X.shape[1]) // 2
    rest = np.linalg.eigh(scaled @ scaled.T)[1][:, : len(X) - leading].T @ deviations
    return np.minimum(variances, 10 * squared_lengths(rest.T) / len(X))


def _gaussians(
    sample: Sample, columns: Array, centre: Array, noise: Array, moments: Array
) -> Gaussians:
    """Return Gaussians that differ only in the taught scores.

    Given those scores, the variables are a regression that is the same for all classes.
    """
    Z, weights = sample.Z[:, columns] - centre[columns], sample.memberships()
    counts, white = weights.sum(axis=0), np.diag(noise[columns])
    total = (Z.T * sample.weights) @ Z / sample.weights.sum() + white
    directions = np.linalg.solve(total, moments[columns])
    inverse = np.linalg.pinv(directions.T @ moments[columns], 1e-9, hermitian=True)
    onto = directions @ inverse @ moments[columns].T
    means = weights.T @ Z @ onto / counts[:, None]
    deviations = Z @ onto - memberships(sample.codes) @ means
    within = (
        deviations.T * weights.sum(axis=1)
    ) @ deviations / counts.sum() + onto.T @ white @ onto
    rest = np.eye(len(columns)) - onto
    values, axes = np.linalg.eigh(within + rest.T @ total @ rest + 1e-3 * white)
    covariance = axes * values.clip(1e-13 * values[-1]) @ axes.T  # against rounding
    return Gaussians("EEE", columns, counts, means + centre[columns], covariance[None])
