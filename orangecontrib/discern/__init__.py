"""Classifiers that can be explained, for multi-label data and for wide data."""
