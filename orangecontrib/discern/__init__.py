"""Classifiers that can be explained, for multi-label data and for wide data."""

from orangecontrib.discern.data.arff import read_arff
from orangecontrib.discern.data.catalogue import load_benchmark

__all__ = [
    "load_benchmark",
    "read_arff",
]
