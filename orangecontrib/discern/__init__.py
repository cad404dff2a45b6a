"""Classifiers that can be explained, for multi-label data and for wide data."""

from orangecontrib.discern.algorithms.multilabel.measures import label_scores, multilabel_scores
from orangecontrib.discern.data.arff import read_arff
from orangecontrib.discern.data.catalogue import load_benchmark
from orangecontrib.discern.data.label_statistics import label_statistics
from orangecontrib.discern.data.labels import Coding
from orangecontrib.discern.data.selection import select_labels
from orangecontrib.discern.data.tags import Tags
from orangecontrib.discern.modelling.discriminant.gda import GDALearner
from orangecontrib.discern.modelling.discriminant.screeners import (
    BayesFactorScorer,
    BayesFactorScreener,
    KolmogorovScreener,
)
from orangecontrib.discern.modelling.multilabel.evaluation import cross_validate, evaluate_on_test
from orangecontrib.discern.modelling.multilabel.feature_selector import MultiLabelFeatureSelector
from orangecontrib.discern.modelling.multilabel.shrinkage import CanonicalShrinkageLearner
from orangecontrib.discern.modelling.multilabel.threshold import ThresholdLearner
from orangecontrib.discern.modelling.multilabel.wrapper import MultiLabelWrapper

__all__ = [
    "BayesFactorScorer",
    "BayesFactorScreener",
    "CanonicalShrinkageLearner",
    "Coding",
    "GDALearner",
    "KolmogorovScreener",
    "MultiLabelFeatureSelector",
    "MultiLabelWrapper",
    "Tags",
    "ThresholdLearner",
    "cross_validate",
    "evaluate_on_test",
    "label_scores",
    "label_statistics",
    "load_benchmark",
    "multilabel_scores",
    "read_arff",
    "select_labels",
]
