"""Screeners and Gaussian discriminant analysis on Orange tables."""
