"""The class means of spectra, for plotting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Table

from orangecontrib.discern.algorithms.arrays import Array, chunks, dense
from orangecontrib.discern.algorithms.progress import Progress, silent

from .classes import Classified

FEWEST_WAVELENGTHS = 5

Columns = dict[str, list[str] | Array]


@dataclass(frozen=True)
class MeanSpectra:
    """The (classes, wavelengths) means of data whose feature names form an axis."""

    axis: Array
    positions: dict[str, int]
    target: DiscreteVariable
    codes: Array
    """Which values of `target` the means belong to."""
    means: Array


def mean_spectra(data: Table, progress: Progress = silent) -> MeanSpectra | None:
    """Return the class means if the numeric features are named by rising or falling numbers."""
    names = [variable.name for variable in data.domain.attributes if variable.is_continuous]
    axis = pd.to_numeric(np.array(names, dtype=object), errors="coerce").astype(float)
    if len(axis) < FEWEST_WAVELENGTHS or not np.isfinite(axis).all():
        return None
    if not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()):
        return None
    coded = Classified.of(data)
    codes = np.unique(coded.y[~np.isnan(coded.y)]).astype(int)
    totals, counts = np.zeros((2, len(codes), len(axis)))
    for part in chunks(*coded.X.shape):
        progress(part.start / len(data))
        values, members = dense(coded.X[part]), (codes[:, None] == coded.y[part]).astype(float)
        totals += members @ np.nan_to_num(values)
        counts += members @ ~np.isnan(values)
    positions = {name: i for i, name in enumerate(names)}
    means = totals / np.where(counts, counts, np.nan)
    return MeanSpectra(axis, positions, coded.target, codes, means)
