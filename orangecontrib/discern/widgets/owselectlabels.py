"""The Select Labels widget."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtWidgets import QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from orangecontrib.discern.algorithms.progress import Progress, portion
from orangecontrib.discern.data.labels.coding import Coding
from orangecontrib.discern.data.labels.selection import (
    Candidate,
    Reading,
    find_candidates,
    propose,
    select_labels,
)
from orangecontrib.discern.data.labels.statistics import LabelStatistics, label_statistics
from orangecontrib.discern.data.labels.tags import Tags

from .common.background import BackgroundWidget, Job
from .common.columns import ColumnsView
from .common.controls import button, spin, text_label
from .common.report import report_items, report_table
from .views.cooccurrence import CooccurrencePlot
from .views.label_columns import LabelColumns, in_words

Saved = Mapping[str, Mapping[str, Any]]
"""By column name: the values the column had, and the fields of the reading the user gave it."""


@dataclass
class Outcome:
    candidates: Sequence[Candidate]
    columns: dict[str, Reading | None]
    data: Table | None = None
    statistics: LabelStatistics | None = None
    problem: str = ""


def current_readings(candidates: Sequence[Candidate], saved: Saved) -> dict[str, Reading | None]:
    """Return each column's reading: the user's, unless the column is now spelt otherwise."""
    readings = {candidate.name: candidate.reading for candidate in candidates}
    for candidate in candidates:
        fields = dict(saved.get(candidate.name, {}))
        values = fields.pop("values", ())
        if "separator" in fields:
            readings[candidate.name] = Tags(**fields)
        elif set(values) & set(candidate.values):
            readings[candidate.name] = Coding(**fields)
    return readings


def run(
    data: Table,
    candidates: Sequence[Candidate] | None,
    chosen: list[str] | None,
    saved: Saved,
    min_rows: int,
    progress: Progress,
) -> Outcome:
    """Select the labels. The columns are returned even on failure, for the user to put right."""
    if candidates is None:
        candidates = find_candidates(data, portion(progress, 0, 0.4))
    readings = current_readings(candidates, saved)
    if chosen is None or (chosen and not readings.keys() & chosen):
        chosen = propose(data, candidates)
    wanted = set(chosen)
    outcome = Outcome(candidates, {name: r for name, r in readings.items() if name in wanted})
    try:
        outcome.data = select_labels(data, outcome.columns, min_rows, portion(progress, 0.4, 0.9))
        outcome.statistics = label_statistics(outcome.data)
    except ValueError as error:
        outcome.problem = str(error)
    return outcome


class OWSelectLabels(BackgroundWidget):
    name = "Select Labels"
    description = "Turn yes/no columns, or a column of tags, into labels."
    icon = "icons/SelectLabels.svg"
    priority = 20
    keywords = "multi-label, multilabel, tags, targets, cardinality, co-occurrence"
    preferred_size = (1150, 660)
    graph_name = "plot"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        statistics = Output("Label Statistics", Table)

    chosen: list[str] | None = Setting(None, schema_only=True)
    readings: dict[str, dict[str, Any]] = Setting({}, schema_only=True)
    min_rows: int = Setting(0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.candidates: Sequence[Candidate] | None = None

        box = gui.vBox(self.controlArea, "Label columns")
        self.columns = LabelColumns()
        self.columns.ticked.connect(self._tick)
        self.columns.reread.connect(self._reread)
        box.layout().addWidget(self.columns)
        box = gui.vBox(self.controlArea, "Rare labels")
        label = "Drop labels with fewer rows than:"
        hint = "Labels that are present in fewer rows are left out. 0 keeps them all."
        spin(box, self, "min_rows", (0, 1_000_000), self.recompute, label, hint)
        hint = "Go back to the proposed columns and readings."
        button(self.buttonsArea, "Reset", self._reset, hint)

        self.summary = text_label(self.mainArea)
        self.summary.setToolTip(
            "Cardinality is the mean number of labels in a row.\n"
            "Density is the cardinality as a share of all the labels."
        )
        self.plot = CooccurrencePlot()
        self.frequencies = ColumnsView()
        tabs = QTabWidget()
        tabs.addTab(self.plot, "Co-occurrence")
        tabs.addTab(self.frequencies, "Frequencies")
        self.mainArea.layout().addWidget(tabs)
        self.show_result()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.candidates = data, None

    def job(self) -> Job | None:
        if self.data is None:
            return None
        return partial(run, self.data, self.candidates, self.chosen, self.readings, self.min_rows)

    def show_result(self) -> None:
        outcome = self.outcome or Outcome((), {})
        self.candidates = self.outcome and outcome.candidates
        self._show_columns(list(outcome.columns))
        self._show_statistics(outcome.statistics)
        if outcome.problem:
            self.Error.failed(outcome.problem)
        self.Outputs.data.send(outcome.data)
        self.Outputs.statistics.send(outcome.statistics and outcome.statistics.as_table())

    def send_report(self) -> None:
        if self.outcome is None or self.outcome.data is None:
            return
        columns = {name: in_words(reading) for name, reading in self.outcome.columns.items()}
        report_items(self, "Label columns, and what marks a label as present", columns)
        self.report_paragraph(self.summary.text())
        report_table(self, "Frequencies", self.frequencies.table)
        self.report_plot("Co-occurrence")

    def _show_columns(self, ticks: list[str]) -> None:
        candidates = self.candidates or ()
        self.columns.show_columns(candidates, current_readings(candidates, self.readings), ticks)

    def _show_statistics(self, found: LabelStatistics | None) -> None:
        if found is None:
            self.summary.setText(
                "Connect Data to choose its labels." if self.data is None else "No labels."
            )
            self.frequencies.set_columns({})
            self.plot.show_shares([], np.empty((0, 0)))
            return
        drawn = len(found.cooccurrence)
        self.summary.setText(
            f"Labels: {len(found.names):,}. Labels per row (cardinality): {found.cardinality:.2f}. "
            f"Density: {found.density:.1%}. Different label sets: {found.label_sets:,}."
            + (f" The plot shows the {drawn} commonest." if drawn < len(found.names) else "")
        )
        self.frequencies.set_columns(
            {
                "Label": found.names,
                "Present": found.present,
                "Unknown": found.unknown,
                "Frequency": found.frequency,
            },
            {"Frequency": "The share of the rows where the label is known that have it."},
        )
        self.plot.show_shares(found.names, found.cooccurrence)

    def _tick(self, names: list[str], wanted: bool) -> None:
        ticks = set(self.columns.model.ticks)
        self.chosen = sorted(ticks.union(names) if wanted else ticks.difference(names))
        self._show_columns(self.chosen)
        self.recompute()

    def _reread(self, readings: Mapping[str, Reading]) -> None:
        values = {candidate.name: candidate.values for candidate in self.candidates or ()}
        self.readings = self.readings | {
            name: asdict(reading)
            | ({"values": values[name]} if isinstance(reading, Coding) else {})
            for name, reading in readings.items()
        }
        self._tick(list(readings), True)

    def _reset(self) -> None:
        self.chosen, self.readings = None, {}
        self.recompute()
