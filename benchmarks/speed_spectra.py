"""Screening and discriminant analysis against scikit-learn, and on very wide and long data."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector, f_classif

from benchmarks.timing import Call, Comparison, compare, measure, print_comparisons, print_costs
from orangecontrib.discern import (
    BayesFactorScreener,
    GDALearner,
    KolmogorovScreener,
    load_benchmark,
)
from orangecontrib.discern.algorithms.discriminant.partitions import all_partitions


def simulated(rows: int, wavelengths: int, classes: int = 5) -> Table:
    """Return noise in which 20 wavelengths have a mean for each class."""
    rng = np.random.default_rng(0)
    means, y = rng.normal(size=(classes, 20)), np.arange(rows) % classes
    X = rng.standard_normal((rows, wavelengths))
    X[:, np.linspace(0, wavelengths - 1, 20).astype(int)] += means[y]
    domain = Domain(
        [ContinuousVariable(str(400 + i)) for i in range(wavelengths)],
        DiscreteVariable("kind", [f"kind {k}" for k in range(classes)]),
    )
    return Table.from_numpy(domain, X, y.astype(float))


def comparisons() -> Iterator[Comparison]:
    meat = load_benchmark("meat")[0]
    X, y = meat.X, meat.Y.astype(int)
    one_step = SequentialFeatureSelector(LinearDiscriminantAnalysis(), n_features_to_select=1)
    yield Comparison(
        "A greedy EEE selection on Meat, with its cross-validation / "
        "one step of SequentialFeatureSelector",
        measure(partial(GDALearner("EEE", "greedy"), meat)),
        measure(partial(one_step.fit, X, y), repeats=1),
    )
    blocks = [
        sum(i * np.isin(y, block) for i, block in enumerate(partition))
        for partition in all_partitions(5)
    ]
    yield compare(
        "Screening Meat, 51 partitions / f_classif for each",
        partial(BayesFactorScreener(), meat),
        lambda: [f_classif(X, labels) for labels in blocks],
        repeats=9,
    )


def workloads() -> Iterator[tuple[str, Table, Call]]:
    screened = GDALearner(preprocessors=BayesFactorScreener())
    meat = load_benchmark("meat")[0]
    yield "Default GDA on Meat", meat, partial(GDALearner(), meat)
    yield "Committee of 50 on Meat", meat, partial(GDALearner(committee=50), meat)
    yield "Kolmogorov filter on Meat", meat, partial(KolmogorovScreener(), meat)
    many = simulated(600, 1000, classes=30)
    yield "Screening, 30 classes", many, partial(BayesFactorScreener(), many)
    for wavelengths in (10_000, 100_000):
        wide = simulated(500, wavelengths)
        yield "Screening and GDA", wide, partial(screened, wide)
    yield "GDA without screening", wide, partial(GDALearner(), wide)
    model = GDALearner()(simulated(500, 200))
    for rows in (100_000, 1_000_000):
        long = simulated(rows, 200)
        yield "Predicting", long, partial(model, long, model.ValueProbs)
        yield "Default GDA", long, partial(GDALearner(), long)


def main() -> None:
    for comparison in comparisons():
        print_comparisons("Spectra", [comparison])
    print_costs("Spectra at scale; all but Meat are simulated", workloads())


if __name__ == "__main__":
    main()
