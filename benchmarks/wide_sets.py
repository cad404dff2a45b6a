"""The real wide data sets with their stored splits, from `wide/` under DISCERN_DATA."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

SUITE = (
    *("meat_nir", "oliveoil_ftir", "wine_ftir", "mayonnaise_nir", "forages_nir", "tablets_nir"),
    *("purees_ftir", "porkfat_raman", "beef_ftir", "meat_ftir", "srbct", "colon"),
)


def wide_set(name: str) -> tuple[Table, np.ndarray]:
    """Return the data, with any specimens as a meta, and a row of training flags per split."""
    path = Path(os.environ.get("DISCERN_DATA", ""), "wide", f"{name}.npz")
    if not path.is_file():
        print(f"Skipped: this needs wide/{name}.npz under DISCERN_DATA.\n")
        sys.exit()
    arrays = dict(np.load(path))
    classes, codes = np.unique(arrays["y"], return_inverse=True)
    names = [f"v{i}" for i in range(arrays["X"].shape[1])]
    if "axis" in arrays:
        names = [f"{place:.6g}" for place in arrays["axis"]]
    metas = arrays["groups"].astype(str).astype(object)[:, None] if "groups" in arrays else None
    domain = Domain(
        list(map(ContinuousVariable, names)),
        DiscreteVariable("class", list(map(str, classes))),
        [] if metas is None else [StringVariable("specimen")],
    )
    return Table.from_numpy(domain, arrays["X"].astype(float), codes, metas), arrays["training"]


def splits(name: str) -> Iterator[tuple[Table, Table]]:
    """Yield each stored split's training and test rows."""
    data, training = wide_set(name)
    return ((data[rows], data[~rows]) for rows in training)
