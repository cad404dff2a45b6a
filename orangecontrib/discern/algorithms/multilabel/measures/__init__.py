"""Measures of multi-label predictions, and the folds to take them on."""
