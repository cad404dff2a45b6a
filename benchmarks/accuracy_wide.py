"""Discriminant analysis on simulated wide data, where one selection has its limits."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.accuracy_spectra import TunedPLSDA
from benchmarks.timing import print_table
from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.discriminant.classifier import GaussianDiscriminant

TRAINING, TEST, COLUMNS, CLASSES, REPEATS = 120, 1200, 600, 3, 20
Simulation = Callable[[Array, np.random.Generator], Array]


def few_signals(y: Array, rng: np.random.Generator) -> Array:
    """Independent noise, in which six columns each mark one class."""
    X = rng.normal(size=(len(y), COLUMNS))
    X[:, :6] += 1.5 * (y[:, None] == np.arange(6) % CLASSES)
    return X


def spectra(noise: float, y: Array, rng: np.random.Generator) -> Array:
    """Twenty-five overlapping bands, six of which differ by class, with scatter and baselines."""
    axis = np.linspace(0, 1, COLUMNS)
    bands = np.exp(-(((axis - rng.random((25, 1))) / rng.uniform(0.01, 0.08, (25, 1))) ** 2))
    heights = rng.normal(1, 0.1, (len(y), 25))
    heights[:, :6] += rng.normal(0, 0.15, (CLASSES, 6))[y]
    scatter, offset, slope = rng.normal([1, 0, 0], [0.1, 0.3, 0.2], (len(y), 3)).T[:, :, None]
    clean = scatter * (heights @ bands) + offset + slope * axis
    return clean + rng.normal(0, noise, clean.shape)


SIMULATIONS: dict[str, Simulation] = {
    "6 signals among independent noise": few_signals,
    "Spectra with little white noise": partial(spectra, 0.001),
    "Spectra with much white noise": partial(spectra, 0.1),
}
METHODS = {
    "GDA": GaussianDiscriminant(),
    "GDA, committee of 50": GaussianDiscriminant(committee=50),
    "LDA": LinearDiscriminantAnalysis(),
    "PLS-DA, tuned": TunedPLSDA(),
}


def errors(simulate: Simulation, seed: int) -> list[float]:
    y = np.arange(TRAINING + TEST) % CLASSES
    X = simulate(y, np.random.default_rng([2, seed]))
    train, test = (X[:TRAINING], y[:TRAINING]), (X[TRAINING:], y[TRAINING:])
    return [1 - method.fit(*train).score(*test) for method in METHODS.values()]


def row(name: str, simulate: Simulation) -> list[str]:
    means = np.mean([errors(simulate, seed) for seed in range(REPEATS)], axis=0)
    return [name, *(f"{100 * mean:.1f}" for mean in means)]


def main() -> None:
    rows = (row(*simulation) for simulation in SIMULATIONS.items())
    print_table(["Simulated data", *METHODS], rows, "Test error %")


if __name__ == "__main__":
    main()
