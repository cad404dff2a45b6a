"""Class models beside DD-SIMCA at alpha 0.05: each class alone, against all other test rows."""

import warnings
from collections.abc import Iterator
from itertools import islice

import numpy as np
from Orange.data import Table
from scipy.signal import savgol_filter
from sklearn.metrics import roc_auc_score

from benchmarks.timing import print_table
from benchmarks.wide_sets import splits
from orangecontrib.discern import ClassModelLearner
from orangecontrib.discern.algorithms.discriminant.views import snv

SETS = (
    *("meat_nir", "oliveoil_ftir", "mayonnaise_nir", "coffee_ftir", "forages_nir"),
    *("purees_ftir", "oregano_nir"),
)
METHODS = {
    "Automatic": ("auto", lambda X: X),
    "DD-SIMCA": ("simca", lambda X: X),
    "DD-SIMCA after SNV and a derivative": ("simca", lambda X: savgol_filter(snv(X), 15, 2, 1)),
}


def tasks(name: str) -> Iterator[tuple[Table, Table, int]]:
    for train, test in islice(splits(name), 2):
        for k, title in enumerate(train.domain.class_var.values):
            if np.sum(k == train.Y) >= 12 and (name != "purees_ftir" or title == "Strawberry"):
                yield train[k == train.Y], test, k


def scores(method: str, train: Table, test: Table, k: int) -> list[float]:
    kind, prepare = METHODS[method]
    train, test = (Table.from_numpy(d.domain, prepare(d.X), d.Y, d.metas) for d in (train, test))
    model, own = ClassModelLearner(method=kind)(train), k == test.Y
    accepted = model.p_values(test)[:, k] > 0.05
    auc = roc_auc_score(~own, model.distances(test)[:, k])
    return [auc, accepted[own].mean(), 1 - accepted[~own].mean()]


def added_band(method: str) -> list[str]:
    """Add a band of 0.05 absorbance, 10 columns wide, to chicken at each of 52 places."""
    train, test = next(splits("meat_nir"))
    k = train.domain.class_var.values.index("Chicken")
    model, X = ClassModelLearner(method=method)(train[k == train.Y]), test.X[k == test.Y]
    bands = 0.05 * np.exp(-0.5 * ((np.arange(1050) - np.arange(10, 1050, 20)[:, None]) / 10) ** 2)
    rejected = np.array([np.mean(model.p_values(X + band)[:, k] <= 0.05) for band in bands])
    return [method, f"{np.sum(rejected == 1)} of {len(bands)}", f"{rejected.min():.2f}"]


def main() -> None:
    warnings.filterwarnings("ignore", "Too few specimens")
    rows = {
        name: [np.mean([scores(method, *task) for task in tasks(name)], 0) for method in METHODS]
        for name in SETS
    }
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    cells = (
        [name, *("{:.3f} / {:.2f} / {:.2f}".format(*s) for s in row)] for name, row in rows.items()
    )
    print_table(["Data", *METHODS], cells, "AUC / genuine accepted / strangers rejected")
    header = ["Method", "Places where every sample is rejected", "Least share rejected"]
    print_table(header, map(added_band, ("auto", "simca")), "A simulated band added to Meat")


if __name__ == "__main__":
    main()
