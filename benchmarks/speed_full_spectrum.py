"""The full-spectrum classifier and class models against a tuned PLS-DA and SIMCA, and at scale."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from Orange.data import Table
from scipy.ndimage import gaussian_filter1d
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks.speed_spectra import simulated
from benchmarks.timing import Call, Comparison, compare, measure, print_comparisons, print_costs
from benchmarks.wide_sets import splits
from orangecontrib.discern import ClassModelLearner, FullSpectrumLearner, verdicts
from orangecontrib.discern.algorithms.discriminant.views import snv

SETS = ("wine_ftir", "oliveoil_ftir", "meat_nir", "purees_ftir")
PREPROCESSINGS = [
    None,
    snv,
    lambda X: savgol_filter(X, 15, 2, 1),
    lambda X: savgol_filter(X, 15, 2, 2),
    lambda X: savgol_filter(snv(X), 15, 2, 1),
]


def spectra(rows: int, wavelengths: int) -> Table:
    """Return simulated smooth spectra of five classes."""
    data = simulated(rows, wavelengths)
    noise = 0.02 * np.random.default_rng(1).standard_normal(data.X.shape)
    return Table.from_numpy(data.domain, gaussian_filter1d(data.X, 3) + noise, data.Y)


def grid_search(data: Table) -> GridSearchCV:
    """Tune PLS-DA over 1 to 15 components and five preprocessings, in five folds."""
    pipeline = Pipeline([("prepare", FunctionTransformer()), ("pls", PLSRegression(scale=False))])
    return GridSearchCV(
        pipeline,
        {"prepare__func": PREPROCESSINGS, "pls__n_components": range(1, 16)},
        scoring=lambda fitted, X, Y: np.mean(fitted.predict(X).argmax(1) == Y.argmax(1)),
        cv=KFold(5, shuffle=True, random_state=0),
    ).fit(data.X, np.eye(len(data.domain.class_var.values))[data.Y.astype(int)])


def workloads() -> Iterator[tuple[str, Table, Call]]:
    for rows in (10_000, 100_000):
        data = spectra(rows, 500)
        yield "Full-spectrum fit", data, partial(FullSpectrumLearner(), data)
    yield "Predicting", data, partial(FullSpectrumLearner()(data[:500]), data)
    yield "Class model", data, partial(ClassModelLearner(), data)
    yield "Verdicts", data[:10_000], partial(verdicts, ClassModelLearner()(data), data[:10_000])


def main() -> None:
    tables = {name: next(splits(name))[0] for name in SETS}
    tables = {"{}, {} x {:,}".format(name, *data.X.shape): data for name, data in tables.items()}
    whole, auto, simca = (
        FullSpectrumLearner(),
        ClassModelLearner(),
        ClassModelLearner(0.05, "simca"),
    )
    print_comparisons(
        "Full-spectrum fit / GridSearchCV over PLS-DA",
        (
            Comparison(name, measure(partial(whole, d)), measure(partial(grid_search, d), 1))
            for name, d in tables.items()
        ),
    )
    print_comparisons(
        "Class model / DD-SIMCA with cross-validated components",
        (compare(name, partial(auto, d), partial(simca, d)) for name, d in tables.items()),
    )
    print_costs("Simulated spectra at scale", workloads())


if __name__ == "__main__":
    main()
