"""Bierman's twelve procedures, and the data sets on which the paper compares them."""

from orangecontrib.discern import CanonicalShrinkageLearner, ThresholdLearner

DATA_SETS = ("emotions", "scene", "yeast", "enron", "bibtex", "corel5k")
PROCEDURES = {
    f"{short}{number}": ThresholdLearner(
        CanonicalShrinkageLearner(shrinkage, ridge=0), method, "hamming_loss"
    )
    for short, shrinkage in {"CW": "cw", "FICY": "ficyreg", "OLS": "ols", "RR": "rr"}.items()
    for number, method in enumerate(("quantile", "optimised", "transfer"), start=1)
}
