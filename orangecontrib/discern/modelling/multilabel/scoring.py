"""Fits a learner together with held-out scores, from which thresholds can be learnt."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from Orange.data import Table

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.multilabel.folds import stratified_folds
from orangecontrib.discern.algorithms.multilabel.rule import ThresholdRule
from orangecontrib.discern.algorithms.multilabel.targets import Targets, relative_weights
from orangecontrib.discern.algorithms.multilabel.training_scores import TrainingScores
from orangecontrib.discern.algorithms.parallel import parallel_map
from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.data.labels import label_matrix
from orangecontrib.discern.modelling.features import row_weights
from orangecontrib.discern.modelling.multilabel.base import MultiLabelModel

FOLDS = 5
Fit = Callable[[Table, Progress], MultiLabelModel]


@dataclass(frozen=True)
class ScoredModel:
    """A model, and the scores that its training rows get when they are held out."""

    model: MultiLabelModel
    scores: TrainingScores

    def with_rule(self, rule: ThresholdRule) -> MultiLabelModel:
        """Return a copy of the model that decides by `rule`, with calibrated probabilities."""
        model = copy.copy(self.model)
        model.rule, model.calibration = rule, self.scores.calibration
        return model


def cross_validated_scores(fit: Fit, data: Table, progress: Progress) -> TrainingScores:
    """Return the scores of the labelled rows, each from a model fitted without its fold."""
    Y = label_matrix(data)[1]
    weights = relative_weights(Y, row_weights(data))
    labelled = np.flatnonzero(weights)
    if len(labelled) < FOLDS:
        raise ValueError(f"Tuning thresholds needs at least {FOLDS} labelled rows.")
    targets = Targets(Y[labelled], weights[labelled])
    folds = stratified_folds(Y[labelled], FOLDS)
    sample = targets.sample
    tasks = [(labelled[folds != f], labelled[sample[folds[sample] == f]]) for f in range(FOLDS)]
    held_out = np.empty((len(sample), Y.shape[1]), np.float32)
    for fold, scores in enumerate(parallel_map(partial(_score_fold, fit, data), tasks, progress)):
        held_out[folds[sample] == fold] = scores
    return TrainingScores(targets, sample, held_out)


def _score_fold(fit: Fit, data: Table, rows: tuple[Array, Array], progress: Progress) -> Array:
    return fit(data[rows[0]], progress).decision_function(data[rows[1]])
