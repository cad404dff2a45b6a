"""Intervals for the coefficients from Rubin's Bayesian bootstrap, which loses no row."""

from functools import partial

import numpy as np

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.canonical import Shrinkage
from orangecontrib.discern.algorithms.multilabel.design import FeatureDesign
from orangecontrib.discern.algorithms.multilabel.ridge.choice import make_solver
from orangecontrib.discern.algorithms.multilabel.shrunk import ShrunkFit
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.parallel import parallel_map
from orangecontrib.discern.algorithms.progress import Progress


def bootstrap_intervals(
    features: FeatureDesign, shrunk: ShrunkFit, draws: int, progress: Progress
) -> Array:
    """Return the 2.5% and 97.5% points, (2, features, labels); NaN where nothing is estimated.

    Each draw keeps the ridge and the kind of shrinkage, and finds the directions afresh.
    """
    fit = shrunk.fit
    work = partial(_draw, features, fit.targets, fit.ridge, shrunk.shrinkage)
    limits = np.quantile(parallel_map(work, range(draws), progress), [0.025, 0.975], axis=0)
    return np.where(fit.coef != 0, limits * features.scaling.factors[:, None], np.nan)


def _draw(
    features: FeatureDesign,
    targets: Targets,
    ridge: float,
    shrinkage: Shrinkage,
    seed: int,
    progress: Progress,
) -> Array:
    weights = targets.weights * np.random.default_rng(seed).exponential(size=len(targets.Y))
    drawn = Targets(targets.Y, weights / weights.mean())
    fit = make_solver(features, drawn, progress, direct=not ridge).fit(ridge, progress)
    return ShrunkFit(fit, shrinkage).coef.astype(np.float32)
