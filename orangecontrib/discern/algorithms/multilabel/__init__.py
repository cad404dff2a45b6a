"""Canonical shrinkage regression, thresholds, inference and multi-label measures."""
