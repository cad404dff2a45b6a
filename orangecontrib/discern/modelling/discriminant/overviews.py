"""Everything that the screening and the GDA widget show and send, computed in one go."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.discern.algorithms.arrays import Array, chunks, dense
from orangecontrib.discern.algorithms.discriminant.partitions import choose_partitions
from orangecontrib.discern.algorithms.progress import Progress, portion, silent
from orangecontrib.discern.data.tables import column_table
from orangecontrib.discern.modelling.discriminant.gda import (
    GDALearner,
    GDAModel,
    UnlabelledDataError,
    unlabelled_values,
)
from orangecontrib.discern.modelling.discriminant.screeners import (
    BayesFactorScreener,
    Rankings,
    Screener,
)
from orangecontrib.discern.modelling.discriminant.tables import Classified

FEWEST_WAVELENGTHS = 5
ATYPICAL = 0.01
"""A row whose typicality is below this is flagged."""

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


@dataclass(frozen=True)
class ScreeningOverview:
    """A screening with its views.

    `rankings` holds the screener's kept features, but the evidence for all that the user may
    choose from: the partitions, and each pair of classes by itself.
    """

    rankings: Rankings
    hardest_first: Array
    partitions: Columns
    spectra: MeanSpectra | None
    reduced: Table
    table: Table


def screening_overview(screener: Screener, data: Table, progress: Progress) -> ScreeningOverview:
    """Screen `data`, and list the partitions by the evidence of their best feature."""
    rankings = used = screener.rankings(data, portion(progress, 0, 0.5))
    if isinstance(screener, BayesFactorScreener):
        rankings = replace(_on_offer(data, portion(progress, 0.5, 0.8)), kept=used.kept)
    evidence, best = rankings.scores.max(axis=1), rankings.scores.argmax(axis=1)
    order = np.argsort(evidence, kind="stable")
    partitions: Columns = {
        "Best variable": [rankings.features[i].name for i in best[order]],
        "Evidence": evidence[order],
        "Partition": [rankings.titles[i] for i in order],
    }
    spectra = mean_spectra(data, portion(progress, 0.8, 1))
    return ScreeningOverview(
        rankings, order, partitions, spectra, used.reduce(data), used.as_table()
    )


def _on_offer(data: Table, progress: Progress) -> Rankings:
    target = data.domain.class_var
    codes = np.unique(data.get_column(target))
    classes = [target.values[int(code)] for code in codes[~np.isnan(codes)]]
    n_features = sum(variable.is_continuous for variable in data.domain.attributes)
    family, partitions = choose_partitions(len(classes), n_features)
    named = [[[classes[k] for k in block] for block in partition] for partition in partitions]
    named += [[[a], [b]] for a, b in combinations(classes, 2)]
    return replace(BayesFactorScreener(1, None, named).rankings(data, progress), family=family)


@dataclass(frozen=True)
class GDAOverview:
    """A model with its views.

    Attributes
    ----------
    steps : the search's steps or, for a committee, its selection frequencies
    measure, weights : how much each selected feature matters, and the name of that quantity
    coordinates : (rows, up to 2) on the discriminant directions, unlabelled rows last
    groups : each of those rows' class code, or -1
    verdicts : the predicted class and the typicality of each unlabelled row
    problem : why the unlabelled rows were left out, if they were
    """

    model: GDAModel
    summary: str
    steps: Columns
    steps_table: Table
    measure: str
    weights: Array
    spectra: MeanSpectra | None
    coordinates: Array
    groups: Array
    verdicts: Columns
    n_atypical: int
    reduced: Table
    problem: str = ""


def gda_overview(
    learner: GDALearner, data: Table, unlabelled: Table | None, progress: Progress
) -> GDAOverview:
    """Fit `learner` to `data`, and judge the `unlabelled` rows. If they do not suit, go without."""
    try:
        return _gda_overview(learner, data, unlabelled, progress)
    except UnlabelledDataError as error:
        alone = copy(learner)
        alone.unlabelled = None
        return replace(_gda_overview(alone, data, None, progress), problem=str(error))


def _gda_overview(
    learner: GDALearner, data: Table, unlabelled: Table | None, progress: Progress
) -> GDAOverview:
    model = learner(data, portion(progress, 0, 0.85))
    finishing = portion(progress, 0.85, 1)
    values = dense(model.features.transform(data))
    groups = np.nan_to_num(data.transform(Domain([], model.domain.class_var)).Y, nan=-1).astype(int)
    verdicts: Columns = {}
    if unlabelled is not None:
        new = unlabelled_values(model.features, unlabelled)
        values, groups = np.vstack([values, new]), np.append(groups, np.full(len(new), -1))
        verdicts = _verdicts(model, new, finishing)
    steps = _steps(model)
    measure, weights = "Share of members", model.frequencies
    if not model.description.members:
        measure, weights = "Largest class contrast", np.abs(model.discriminant.contrasts()).max(1)
    spectra = mean_spectra(data, finishing)
    if spectra and not spectra.positions.keys() >= set(model.features.names):
        spectra = None
    return GDAOverview(
        model,
        model.summary(),
        steps,
        column_table("Search steps", steps),
        measure,
        weights,
        spectra,
        model.discriminant.directions(values, groups)[:, :2],
        groups,
        verdicts,
        int(np.count_nonzero(np.asarray(verdicts.get("Typicality", [])) < ATYPICAL)),
        data.transform(Domain(model.selected, data.domain.class_vars, data.domain.metas)),
    )


def _steps(model: GDAModel) -> Columns:
    if model.description.members:
        return {"Variable": list(model.features.names), "Share of members": model.frequencies}
    changes = np.array([1 if added else -1 for _, added, _ in model.steps], dtype=int)
    return {
        "Step": np.arange(1, len(changes) + 1),
        "Action": ["add" if change > 0 else "remove" for change in changes],
        "Variable": [name for name, _, _ in model.steps],
        "BIC gain": np.array([gain for _, _, gain in model.steps]),
        "Selected": changes.cumsum(),
    }


def _verdicts(model: GDAModel, values: Array, progress: Progress) -> Columns:
    probabilities = model.discriminant.probabilities(values, progress)
    typicality = model.discriminant.typicality(values, progress)
    return {
        "Row": np.arange(1, len(values) + 1),
        "Predicted": np.array(model.classes)[probabilities.argmax(axis=1)],
        "Probability": probabilities.max(axis=1),
        "Typicality": typicality,
        "Note": np.where(typicality < ATYPICAL, "unlike any class", ""),
    }
