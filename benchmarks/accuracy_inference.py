"""How often noise and true features pass |t| > 1.96, in simulation."""

import numpy as np

from benchmarks.timing import print_table
from orangecontrib.discern.algorithms.multilabel.estimator import CanonicalShrinkageClassifier

SHAPES = [(300, 50, 6), (300, 50, 20), (100, 200, 8), (2000, 30, 6)]
KINDS = ["auto", "cw", "ficyreg", "rr", "ols"]
TRUE, REPEATS = 4, 50


def passed(shape: tuple[int, int, int], shrinkage: str, seed: int) -> np.ndarray:
    """The first features drive the labels through two factors; the others are noise."""
    rows, features, labels = shape
    rng = np.random.default_rng([1, seed])
    X = rng.normal(size=(rows, features))
    effects = rng.normal(size=(TRUE, 2)) @ rng.normal(size=(2, labels))
    signal = X[:, :TRUE] @ (effects / np.linalg.norm(effects, axis=0))
    Y = signal + 0.6 * rng.normal(size=signal.shape) > 0.5
    model = CanonicalShrinkageClassifier(shrinkage).fit(X, Y)
    return np.abs(model.regression_.inference.get().t_values) > 1.96


def rates(shape: tuple[int, int, int], shrinkage: str) -> str:
    share = np.mean([passed(shape, shrinkage, seed) for seed in range(REPEATS)], axis=(0, 2))
    return f"{share[TRUE:].mean():.1%} / {share[:TRUE].mean():.0%}"


def main() -> None:
    rows = (["{} x {}, {}".format(*shape), *(rates(shape, k) for k in KINDS)] for shape in SHAPES)
    print_table(["Rows x features, labels", *KINDS], rows, "Noise / true effects that pass")


if __name__ == "__main__":
    main()
