"""A model's answers for a table: label sets, mistakes, and the reasons for one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names, get_unique_names_duplicates

from orangecontrib.discern.algorithms.arrays import Array, chunks, dense
from orangecontrib.discern.data.labels.coding import label_variable
from orangecontrib.discern.data.labels.known import labels_by_name
from orangecontrib.discern.data.tables import column_table, inert_cells, listed
from orangecontrib.discern.data.wording import inert

from .base import MultiLabelModel, Prediction

MOST_DENSE_CELLS = 50_000_000
"""Spreadsheets cannot hold sparse features, so they are made dense, or past this size left out."""


@dataclass(frozen=True)
class Explanation:
    """Why one row has or lacks one label. Arrays are by feature, the most influential first."""

    row: int
    label: str
    given: bool
    score: float
    threshold: float
    features: list[str]
    values: Array
    contributions: Array

    def verdict(self) -> str:
        """Say in a sentence what was decided."""
        decision = f"Row {self.row + 1} {'gets' if self.given else 'does not get'} '{self.label}'"
        if not np.isfinite(self.threshold):
            return f"{decision}, whatever its score."
        over = self.score > self.threshold
        comparison = (
            f"its score, {self.score:.4g}, is {'over' if over else 'not over'} "
            f"the threshold, {self.threshold:.4g}."
        )
        if over == self.given:
            return f"{decision}: {comparison}"
        return f"{decision} in its best label set, although {comparison}"

    def table(self) -> Table:
        """Return one row per feature."""
        columns = {"Contribution": self.contributions, "Value": self.values}
        return column_table("Contributions", {**columns, "Feature": self.features})


class PredictedData:
    """A model applied to data, which may have all, some or none of its labels."""

    def __init__(self, model: MultiLabelModel, data: Table) -> None:
        if not isinstance(model, MultiLabelModel):
            raise ValueError("This is not a multi-label model. Use Orange's Predictions for it.")
        if not len(data):
            raise ValueError("The data has no rows.")
        self.model, self.data = model, data
        self.prediction = model.prediction(data)
        self.notice = model.features.notice(data)
        self.gaps = model.features.gaps(data)
        self.truth = labels_by_name(data, model.labels)
        self.mistakes = self.truth == ~self.prediction.labels
        self.summary = summary_columns(model.labels, self.prediction.labels, self.truth)
        self.table = prediction_table(data, model.labels, self.prediction, self.summary)
        self._thresholds = model.rule.thresholds(self.prediction.scores)

    def row_names(self) -> dict[str, Array]:
        """Return the rows' numbers and, if the data has a text column, their first text."""
        names = {"Row": np.arange(1, len(self.data) + 1)}
        texts = [variable for variable in self.data.domain.metas if variable.is_string]
        if texts:
            (title,) = get_unique_names([*names, *self.summary], [texts[0].name])
            names[title] = self.data.get_column(texts[0]).astype(object)
        return names

    def overview(self) -> str:
        """Say in a sentence or two how many labels were given, and how many rows are right."""
        given = np.count_nonzero(self.prediction.labels) / len(self.data)
        text = f"{len(self.data):,} rows, with {given:.2f} labels each on average."
        if (mistakes := self.summary.get("Mistakes")) is not None:
            right, known = np.sum(mistakes == 0), np.sum(~np.isnan(mistakes))
            text += f" {right:,} of the {known:,} with known labels have no mistake."
        return text

    def explain(self, row: int, name: str = "") -> Explanation:
        """Explain a row's score for the named label, or else for its likeliest one."""
        labels = self.model.labels
        label = (
            labels.index(name) if name in labels else self.prediction.probabilities[row].argmax()
        )
        example = self.data[row : row + 1]
        contributions = self.model.contributions(example)[:, label]
        order = np.argsort(-np.abs(contributions), kind="stable")
        names = self.model.features.names
        return Explanation(
            row,
            self.model.labels[label],
            bool(self.prediction.labels[row, label]),
            float(self.prediction.scores[row, label]),
            float(self._thresholds[row, label]),
            [names[i] for i in order],
            dense(self.model.coded(example))[0, order],
            contributions[order],
        )


def summary_columns(labels: Sequence[str], given: Array, truth: Array) -> dict[str, Array]:
    """Return each row's label set as text and, if any truth is known, its mistakes."""
    columns = {"Predicted labels": listed(labels, given)}
    unknown = np.isnan(truth).all(axis=1)
    if not unknown.all():
        columns["Missed labels"] = listed(labels, (truth == 1) & ~given)
        columns["Wrong labels"] = listed(labels, (truth == 0) & given)
        columns["Mistakes"] = np.where(unknown, np.nan, (truth == ~given).sum(axis=1))
    return columns


def prediction_table(
    data: Table, labels: Sequence[str], prediction: Prediction, columns: Mapping[str, Array]
) -> Table:
    """Return `data` with more metas: `columns`, then each label's prediction and probability."""
    domain = data.domain
    makers = [StringVariable if c.dtype == object else ContinuousVariable for c in columns.values()]
    makers += [label_variable] * len(labels) + [_probability_variable] * len(labels)
    names = [*columns, *(f"{name} (predicted)" for name in labels), *(f"P({n})" for n in labels)]
    taken = [variable.name for variable in (*domain.variables, *domain.metas)]
    unique = get_unique_names_duplicates(taken + list(map(inert, names)))[len(taken) :]
    added = [make(name) for make, name in zip(makers, unique, strict=True)]

    cells = (inert_cells(c) if c.dtype == object else c for c in columns.values())
    blocks = [dense(data.metas), *(column[:, None] for column in cells)]
    # The labels may have been made from tags.
    targets = [
        v if inert(v.name) == v.name else v.renamed(inert(v.name)) for v in domain.class_vars
    ]
    metas = np.empty((len(data), len(domain.metas) + len(added)), dtype=object)
    zero_one = np.array([0.0, 1.0], dtype=object)
    for rows in chunks(*metas.shape, cells=200_000):  # making Python objects blocks other threads
        given = zero_one[prediction.labels[rows].astype(np.intp)]
        metas[rows] = np.hstack([*(b[rows] for b in blocks), given, prediction.probabilities[rows]])

    fits = not data.is_sparse() or len(data) * len(domain.attributes) <= MOST_DENSE_CELLS
    table = Table.from_numpy(
        Domain(domain.attributes if fits else [], targets, [*domain.metas, *added]),
        dense(data.X) if fits else np.empty((len(data), 0)),
        dense(data.Y),
        metas,
        data.W,
        ids=data.ids,
    )
    table.name = data.name
    return table


def _probability_variable(name: str) -> Variable:
    variable = ContinuousVariable(name)
    variable.number_of_decimals = 4
    return variable
