"""Intervals for the coefficients from the PIT-trap of Warton, Thibaut and Wang (2017).

Resampling rows can never show a rare feature with a rare label that it has not met, so the feature
looks surely protective. Here the features stay, and labels are drawn from the model's
probabilities. Each row takes the luck of another, which keeps the labels' correlations.
"""

from functools import partial

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array, chunks
from orangecontrib.discern.algorithms.multilabel.canonical import Shrinkage
from orangecontrib.discern.algorithms.multilabel.design import FeatureDesign
from orangecontrib.discern.algorithms.multilabel.ridge.choice import make_solver
from orangecontrib.discern.algorithms.multilabel.shrunk import ShrunkFit
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.multilabel.training_scores import TrainingScores
from orangecontrib.discern.algorithms.parallel import parallel_map
from orangecontrib.discern.algorithms.progress import Progress


def bootstrap_intervals(
    features: FeatureDesign,
    shrunk: ShrunkFit,
    scores: TrainingScores,
    draws: int,
    progress: Progress,
) -> Array:
    """Return the 95% limits, (2, features, labels); NaN where nothing is estimated.

    Each draw keeps the ridge and the kind of shrinkage, and finds the directions afresh. The limits
    are symmetric: a rare feature's draws lean one way if it has no effect, and the other if it has.
    """
    fit = shrunk.fit
    unseen = np.vstack([shrunk.fitted(rows) for rows in chunks(*features.shape)])
    unseen[scores.rows] = scores.held_out
    chances = scores.calibration(unseen)
    work = partial(_draw, features, fit.targets, chances, fit.ridge, shrunk.shrinkage)
    drawn = np.array(parallel_map(work, range(draws), progress))
    drawn -= drawn.mean(axis=0)
    reach = np.quantile(np.abs(drawn, out=drawn), 0.95, axis=0, method="weibull")
    limits = shrunk.coef + np.array([-reach, reach])
    return np.where(fit.coef != 0, limits * features.scaling.factors[:, None], np.nan)


def _draw(
    features: FeatureDesign,
    targets: Targets,
    chances: Array,
    ridge: float,
    shrinkage: Shrinkage,
    seed: int,
    progress: Progress,
) -> Array:
    rng = np.random.default_rng(seed)
    truth, uniform = targets.truth(slice(None)), rng.random(chances.shape, np.float32)
    luck = np.select(
        [truth == 1, truth == 0], [uniform * chances, chances + uniform * (1 - chances)], uniform
    )
    labels = rng.choice(luck, len(luck)) < chances
    drawn = Targets(np.where(np.isnan(truth), truth, labels), targets.weights)
    fit = make_solver(features, drawn, progress, direct=not ridge).fit(ridge, progress)
    return ShrunkFit(fit, shrinkage).coef.astype(np.float32)
