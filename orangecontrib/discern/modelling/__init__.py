"""Orange learners, models, preprocessors and evaluation. Imports no Qt."""
