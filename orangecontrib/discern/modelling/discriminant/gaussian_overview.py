"""Everything that the GDA widget shows and sends, computed in one go."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from Orange.data import Domain, Table

from orangecontrib.discern.algorithms.arrays import Array, dense
from orangecontrib.discern.algorithms.progress import Progress, portion
from orangecontrib.discern.data.tables import column_table

from .gaussian import GDALearner, GDAModel, UnlabelledDataError, unlabelled_values
from .spectra import Columns, MeanSpectra, mean_spectra

ATYPICAL = 0.01
"""A row whose typicality is below this is flagged."""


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
