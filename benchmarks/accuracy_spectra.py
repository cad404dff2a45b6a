"""Test error on 50 stratified half splits of the Meat spectra, beside the usual classifiers.

The splits are read from spectra/meat-splits.json under DISCERN_DATA. Without that file, 50 seeded
splits are drawn. An argument limits the run to the first so many.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from Orange.data import Table
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from benchmarks.timing import print_table
from orangecontrib.discern import (
    BayesFactorScreener,
    FullSpectrumLearner,
    GDALearner,
    KolmogorovScreener,
    load_benchmark,
)

Method = Callable[[Table, Table], np.ndarray]
"""Learns from the first table and predicts the second."""

RED_MEATS = ("Beef", "Lamb")
MOST_COMPONENTS = 30


class TunedPLSDA(ClassifierMixin, BaseEstimator):
    """PLS on class indicators, with the number of components chosen by 5-fold cross-validation."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "TunedPLSDA":
        Y = np.eye(int(y.max()) + 1)[y.astype(int)]
        errors = np.zeros(MOST_COMPONENTS)
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            pls = PLSRegression(MOST_COMPONENTS, scale=False).fit(X[train], Y[train])
            terms = pls.transform(X[test])[:, None, :] * pls.y_loadings_
            predicted = (terms.cumsum(axis=2) + Y[train].mean(axis=0)[:, None]).argmax(axis=1)
            errors += (predicted != y[test, None]).sum(axis=0)
        self.pls_ = PLSRegression(int(errors.argmin()) + 1, scale=False).fit(X, Y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.pls_.predict(X).argmax(axis=1)


def ours(*arguments: object, **settings: object) -> Method:
    return lambda train, test: GDALearner(*arguments, **settings)(train)(test)


def updated(train: Table, test: Table) -> np.ndarray:
    return GDALearner(updating=True, unlabelled=test)(train)(test)


def peer(estimator: BaseEstimator) -> Method:
    return lambda train, test: estimator.fit(train.X, train.Y).predict(test.X)


DEFAULTS = {
    "FullSpectrumLearner()": lambda train, test: FullSpectrumLearner()(train)(test),
    "GDALearner()": ours(),
    "After Bayes-factor screening to 50": ours(preprocessors=[BayesFactorScreener(50)]),
    "GDALearner(committee=50)": ours(committee=50),
    "Updating with the test rows, unlabelled": updated,
    "scikit-learn LDA": peer(LinearDiscriminantAnalysis()),
    "PLS-DA, tuned": peer(TunedPLSDA()),
    "scikit-learn random forest": peer(RandomForestClassifier(random_state=0)),
}
SCREENERS = {
    "No screening": None,
    "Bayes factors, 50": BayesFactorScreener(50),
    "Bayes factors, 50, no decorrelation": BayesFactorScreener(50, None),
    "Kolmogorov, 50": KolmogorovScreener(50),
    "Bayes factors, 100": BayesFactorScreener(100),
    "Bayes factors, 100, no decorrelation": BayesFactorScreener(100, None),
    "Kolmogorov, 100": KolmogorovScreener(100),
}


def training_rows(meat: Table) -> tuple[str, list]:
    """Return where the splits come from, and each one's training rows."""
    path = Path(os.environ.get("DISCERN_DATA", ""), "spectra", "meat-splits.json")
    if path.is_file():
        return "fixed", json.loads(path.read_text(encoding="utf-8"))
    splitter = StratifiedShuffleSplit(50, test_size=len(meat) // 2, random_state=0)
    return "drawn", [train for train, _ in splitter.split(meat.X, meat.Y)]


def score(name: str, method: Method, splits: list[tuple[Table, Table]]) -> list[str]:
    red = np.isin(splits[0][0].domain.class_var.values, RED_MEATS)
    errors, start = [], perf_counter()
    for train, test in splits:
        predicted, truth = method(train, test).astype(int), test.Y.astype(int)
        errors.append([np.mean(predicted != truth), np.mean(red[predicted] != red[truth])])
    overall, colour = 100 * np.transpose(errors)
    seconds = (perf_counter() - start) / len(splits)
    spread = f"{overall.mean():.2f} ({overall.std(ddof=1):.1f})"
    return [name, spread, f"{colour.mean():.2f}", f"{seconds:.2f}"]


def main(count: int = 50) -> None:
    meat = load_benchmark("meat")[0]
    origin, rows = training_rows(meat)
    splits = [(meat[train], meat[np.delete(np.arange(len(meat)), train)]) for train in rows[:count]]
    header = ["Method", "Error % (sd)", "White against red %", "Seconds per split"]
    greedy = {name: ours("EEE", "greedy", preprocessors=s) for name, s in SCREENERS.items()}
    for title, methods in (("Meat", DEFAULTS), ("Screening before greedy EEE", greedy)):
        results = (score(name, method, splits) for name, method in methods.items())
        print_table(header, results, f"{title}, {len(splits)} {origin} splits")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
