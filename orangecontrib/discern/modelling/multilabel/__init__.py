"""Learners, models and evaluation for data with several labels."""
