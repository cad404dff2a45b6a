"""What the widgets draw of spectra: the class means, and the rows in discriminant directions."""

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from orangecontrib.discern.algorithms.arrays import Array, chunks, dense
from orangecontrib.discern.algorithms.discriminant.gaussians import fisher_coordinates
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.data.axis import Axis, axis_of
from orangecontrib.discern.data.tables import row_names

from .base import SpectraLearner
from .classes import Classified
from .screeners import Screener

Columns = dict[str, list[str] | Array]


@dataclass(frozen=True)
class MeanSpectra:
    """The (classes, wavelengths) means of the columns that form an axis, along that axis.

    `codes` are the values of `target` that the means belong to.
    """

    axis: Axis
    target: DiscreteVariable
    codes: Array
    means: Array
    preprocessed: bool


def mean_spectra(data: Table, progress: Progress = silent) -> MeanSpectra | None:
    """Return the class means if most numeric features are named by wavelengths."""
    coded = Classified.of(data)
    axis = axis_of(coded.features.variables)
    if axis is None or 2 * len(axis.places) < len(coded.features.columns):
        return None
    codes = np.unique(coded.y[~np.isnan(coded.y)]).astype(int)
    totals, counts = np.zeros((2, len(codes), coded.X.shape[1]))
    for part in chunks(*coded.X.shape):
        progress(part.start / len(data))
        values, members = dense(coded.X[part]), (codes[:, None] == coded.y[part]).astype(float)
        totals += members @ np.nan_to_num(values)
        counts += members @ ~np.isnan(values)
    if not (np.diff(axis.values) < 0).all():
        axis = Axis(dict(sorted(axis.places.items(), key=lambda pair: pair[1])), axis.unit)
    positions = {name: i for i, name in enumerate(coded.features.names)}
    means = (totals / np.where(counts, counts, np.nan))[
        :, [positions[name] for name in axis.places]
    ]
    derived = any(variable.compute_value for variable in coded.features.variables)
    return MeanSpectra(axis, coded.target, codes, means, derived)


def spectra_as_seen(learner: SpectraLearner, data: Table, progress: Progress) -> MeanSpectra | None:
    """Return the class means after the learner's preprocessing, but before any screening."""
    for step in learner.active_preprocessors:
        data = data if isinstance(step, Screener) else step(data)
    return mean_spectra(data, progress)


@dataclass(frozen=True)
class SampleMap:
    """Rows in the discriminant directions: those of `data`, then any unlabelled ones.

    `codes` are the rows' classes, or -1; `table` has the coordinates of `data` as its features.
    """

    data: Table
    coordinates: Array
    codes: Array
    names: list[str]
    table: Table


def sample_map(data: Table, scores: Array, unlabelled: Table | None = None) -> SampleMap:
    """Place rows by their (rows, classes) scores."""
    domain, extra = data.domain, [] if unlabelled is None else row_names(unlabelled)
    codes = np.nan_to_num(data.get_column(domain.class_var), nan=-1).astype(int)
    codes = np.append(codes, np.full(len(extra), -1))
    coordinates = fisher_coordinates(scores, codes)
    taken = [variable.name for variable in (*domain.class_vars, *domain.metas)]
    names = get_unique_names(taken, [f"Direction {i + 1}" for i in range(coordinates.shape[1])])
    scored = Domain(list(map(ContinuousVariable, names)), domain.class_vars, domain.metas)
    table = Table.from_numpy(
        scored, coordinates[: len(data)].copy(), data.Y, data.metas, ids=data.ids
    )
    table.name = "Discriminant Scores"
    return SampleMap(data, coordinates, codes, row_names(data) + extra, table)
