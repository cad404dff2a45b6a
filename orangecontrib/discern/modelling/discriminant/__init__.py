"""Screeners and the discriminant learner for wide data with one class."""
