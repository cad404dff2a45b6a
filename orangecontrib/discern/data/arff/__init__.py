"""Weka's ARFF format, with Mulan's and MEKA's ways of marking labels."""

from .reader import ArffReader, read_arff

__all__ = ["ArffReader", "read_arff"]
