"""Seeded simulated data for the tests."""

import numpy as np


def shifted(rows=120, features=20, classes=3, informative=4, gap=1.5, seed=0):
    """Independent normal columns, the first few of which have a mean for each class."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, features))
    X[:, :informative] += gap * rng.normal(size=(classes, informative))[y]
    return X, y


def correlated(rows=90, features=7, seed=0):
    """Three classes with correlated columns that differ in mean and in spread."""
    X, y = shifted(rows, features, gap=1, seed=seed)
    X[:, 1] *= 1 + y
    return X @ (
        np.eye(features) + 0.4 * np.random.default_rng(seed).normal(size=(features,) * 2)
    ), y
