"""What all multi-label learners and models have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Domain, Table, Variable

from orangecontrib.discern.algorithms.arrays import Array, Matrix, chunks, dense
from orangecontrib.discern.algorithms.multilabel.calibration import Calibration
from orangecontrib.discern.algorithms.multilabel.rule import ThresholdRule
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.algorithms.sharing import shared
from orangecontrib.discern.data.garbled import refuse_garbled
from orangecontrib.discern.data.labels import NO_LABELS, label_matrix, label_variable
from orangecontrib.discern.modelling.features import FeatureCoder, row_weights
from orangecontrib.discern.modelling.model import CodedModel, NewData, answer, in_coding_of
from orangecontrib.discern.modelling.recoding import truth_codes


@dataclass(frozen=True)
class TrainingSet:
    """Training data of the `source` domain, preprocessed. Y is 0/1, and NaN where unknown."""

    source: Domain
    targets: list[Variable]
    features: FeatureCoder
    labels: tuple[str, ...]
    X: Matrix
    Y: Array
    weights: Array | None


@dataclass(frozen=True)
class Prediction:
    """A model's answer. Arrays are (rows, labels); `labels` holds bools."""

    labels: Array
    scores: Array
    calibration: Calibration | None = None

    @cached_property
    def probabilities(self) -> Array:
        """The probability of each label."""
        if self.calibration is None:
            return np.clip(self.scores, 0, 1)
        return self.calibration(self.scores)


class MultiLabelModel(CodedModel):
    """Scores each label, then applies a threshold rule. It keeps no training rows.

    Attributes
    ----------
    labels : the labels' names, in the order of all outputs
    features : codes new data as the training data was coded
    estimator : has `decision_function(X)`, on the coded features
    rule : turns scores into labels
    calibration : turns scores into probabilities; None if they already are
    """

    supports_multiclass = True

    def __init__(self, training: TrainingSet, estimator: Any) -> None:
        self.labels = training.labels
        self.estimator = estimator
        self.rule = ThresholdRule(np.full(len(self.labels), 0.5))
        self.calibration: Calibration | None = None
        super().__init__(training.features, training.targets, training.source)

    def __call__(self, data: NewData, ret: int = Model.Value) -> Any:
        """Return (rows, labels) of 0/1, or (rows, labels, 2) probabilities, or both.

        With one label there is no axis of labels, and values are coded as the target codes them.
        """
        table = self.table(data)
        prediction = self.prediction(table)
        values, single = prediction.labels.astype(float), len(self.labels) == 1
        if ret == Model.Value and not single:
            return answer(data, ret, values, None)
        chances = np.stack([1 - prediction.probabilities, prediction.probabilities], axis=-1)
        if single:
            target = table.domain.class_var
            given = target is not None and target.is_discrete and target.name in self.labels
            truths = (given and truth_codes(target)) or truth_codes(self.domain.class_var) or []
            predicted = prediction.labels[:, 0].astype(int)
            values, chances = in_coding_of(truths, [False, True], predicted, chances[:, 0])
        return answer(data, ret, values, chances)

    def predict(self, X: Table | Matrix) -> Array:
        """Return (rows, labels) of 0/1."""
        return self.prediction(X).labels.astype(float)

    def prediction(self, data: Table) -> Prediction:
        """Return the labels, scores and probabilities, from one pass over the data."""
        scores = self.decision_function(data)
        return Prediction(self.rule.predict(scores), scores, self.calibration)

    def decision_function(self, data: Table) -> Array:
        """Return real-valued scores, (rows, labels); higher means likelier."""
        return shared(
            "scores",
            (self.estimator, data),
            lambda: self.estimator.decision_function(self.coded(data)),
        )

    def predict_proba(self, data: Table) -> Array:
        """Return the probability of each label, (rows, labels)."""
        return self.prediction(data).probabilities

    def contributions(self, row: Table) -> Array:
        """Return how far each coded feature moves the scores of one row, (features, labels).

        This is the change in score when that feature alone is set to its training mean.
        """
        x = dense(self.coded(row))[0]
        moved = np.flatnonzero(x != self.features.means)
        scores = self.estimator.decision_function(x[None])
        contributions = np.zeros((len(x), len(self.labels)))
        for part in chunks(len(moved), len(x)):
            features = moved[part]
            variants = np.tile(x, (len(features), 1))
            variants[np.arange(len(features)), features] = self.features.means[features]
            contributions[features] = scores - self.estimator.decision_function(variants)
        return contributions

    def coded(self, data: NewData) -> Matrix:
        """Return the matrix that the estimator sees."""
        table = self.table(data)
        return shared("coded", (self.features, table), lambda: self.features.transform(table))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {len(self.labels)} labels>"


def _targets(variables: tuple[Variable, ...]) -> list[Variable]:
    """Labels are 0/1, but Orange's own widgets need a single one as the data spells it."""
    first = variables[0]
    if len(variables) == 1 and first.is_discrete and len(set(truth_codes(first) or ())) == 2:
        return [first]
    return [
        v if v.is_discrete and v.values == ("0", "1") else label_variable(v.name) for v in variables
    ]


class MultiLabelLearner(Learner):
    """Checks, preprocesses and codes the data. Subclasses implement `fit_model` or `__call__`."""

    supports_multiclass = True
    supports_weights = True

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> MultiLabelModel:
        """Return the model fitted to `data`, whose targets are the labels."""
        progress = progress_callback or silent
        return self.named(self.fit_model(self.training_set(data), progress))

    def fit_model(self, training: TrainingSet, progress: Progress) -> MultiLabelModel:
        """Return the fitted model."""
        raise NotImplementedError

    def training_set(self, data: Table) -> TrainingSet:
        """Return `data` preprocessed and coded, or raise ValueError naming what is wrong."""
        return shared("training set", (data, *self.active_preprocessors), lambda: self._code(data))

    def named(self, model: MultiLabelModel) -> MultiLabelModel:
        """Give `model` this learner's name."""
        model.name = self.name
        return model

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Say why data of this domain cannot be learnt from, if it cannot."""
        return None if domain.class_vars else NO_LABELS

    def _code(self, data: Table) -> TrainingSet:
        refuse_garbled(data)
        if reason := self.incompatibility_reason(data.domain):
            raise ValueError(reason)
        if len(data) < 2:
            raise ValueError(f"At least 2 rows are needed to learn from; the data has {len(data)}.")
        source, data = data.domain, self.preprocess(data)
        labels, Y = label_matrix(data)
        if np.isnan(np.fmax.reduce(Y, axis=None)):
            raise ValueError("All the labels are missing, so there is nothing to learn from.")
        features = FeatureCoder(data)
        targets = _targets(data.domain.class_vars)
        return TrainingSet(
            source, targets, features, labels, features.transform(data), Y, row_weights(data)
        )
