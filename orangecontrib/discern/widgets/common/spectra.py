"""What the widgets for spectra share: the choice of specimens, and a classifier's views."""

from collections.abc import Callable
from typing import Any

import numpy as np
from AnyQt.QtGui import QFont, QFontDatabase
from AnyQt.QtWidgets import QPlainTextEdit, QTabWidget, QWidget
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.data.wording import name_list

from ..views.points import DirectionsPlot
from ..views.spectra import VariablePlot
from .controls import Choice, check_box, stacked, text_label
from .learner import LearnerWidget
from .plots import Plot
from .report import report_items, report_text


class SpecimenChoice(Choice):
    """Chooses the setting `groups`: "auto", "" for none, or a column's name."""

    def __init__(self, box: QWidget, widget: OWWidget, callback: Callable[[], object]) -> None:
        hint = "The column that says which rows are scans of one specimen. They stay together."
        super().__init__(box, widget, "groups", {}, callback, "Specimens:", hint)
        self.offer(None)

    def offer(self, data: Table | None) -> None:
        """List the data's metas and categorical features, and the present choice."""
        columns = (
            []
            if data is None
            else [*data.domain.metas, *(v for v in data.domain.attributes if v.is_discrete)]
        )
        names = [variable.name for variable in columns] + [self._widget.groups]
        options = {"auto": "Automatic", "": "Each row is one"}
        self.set_options(options | {name: name for name in names if name not in options})


def summary_view() -> QPlainTextEdit:
    """Return a view for a model's summary."""
    view = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.NoWrap)
    font = QFontDatabase.systemFont(QFontDatabase.FixedFont)
    font.setStyleHint(QFont.Monospace)
    view.setFont(font)
    return view


class SpectraWidget(LearnerWidget, openclass=True):  # type: ignore[call-arg]
    """A learner's widget that takes a preprocessor, and knows of specimens."""

    class Inputs(LearnerWidget.Inputs):
        preprocessor = Input("Preprocessor", Preprocess)

    class Information(LearnerWidget.Information):
        specimens = Msg("Rows with one value of '{}' are taken as scans of one specimen.")
        left_out = Msg("Features left out: {}.")

    groups: str = Setting("auto", schema_only=True)

    preprocessor: Preprocess | None = None

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor

    def handleNewSignals(self) -> None:
        self.controls.groups.offer(self.data)
        super().handleNewSignals()

    def show_result(self) -> None:
        super().show_result()
        model = self.outcome and self.outcome.model
        column, ignored = (model.specimen_column, model.features.ignored) if model else (None, ())
        self.Information.specimens(column, shown=bool(column) and self.groups == "auto")
        self.Information.left_out(name_list(ignored), shown=bool(ignored))

    def send_report(self) -> None:
        if self.data is not None and self.outcome is not None:
            steps = self.preprocessor
            described = {
                "Name": self.data.name,
                "Size": f"{len(self.data):,} rows, {len(self.data.domain.attributes):,} features",
                "Specimens": self.outcome.model.specimen_column or "each row is one",
                "Preprocessor": "none" if steps is None else " ".join(repr(steps).split()),
            }
            report_items(self, "Data", described)
        super().send_report()
        if self.outcome is not None:
            report_text(self, "Summary", self.outcome.model.summary())


class ClassifierWidget(SpectraWidget, openclass=True):  # type: ignore[call-arg]
    """Shows variables on the spectra, the samples and the summary, in `tabs`.

    The job's result has `samples`. Subclasses implement `draw_variables`.
    """

    preferred_size = (1100, 660)
    graph_name = "shown_plot"

    class Outputs(LearnerWidget.Outputs):
        scores = Output("Discriminant Scores", Table, explicit=True)
        selected_data = Output("Selected Data", Table, explicit=True)

    differences: bool = Setting(True)
    selection: list[int] = Setting([], schema_only=True)

    def add_views(self, title: str, lower: QWidget) -> None:
        """Add the last controls and the tabs. The first has this title, and `lower` in it."""
        differences_box(gui.vBox(self.controlArea, "Plot"), self, self.draw_variables)
        self.status = text_label(self.controlArea, margin=4)
        self.variables, self.samples, self.summary = (
            VariablePlot(),
            DirectionsPlot(),
            summary_view(),
        )
        self.samples.selected.connect(self.select)
        self.tabs = QTabWidget()
        self.tabs.addTab(stacked(self.variables, lower, (420, 170)), title)
        self.tabs.addTab(self.samples, "Samples")
        self.tabs.addTab(self.summary, "Summary")
        self.mainArea.layout().addWidget(self.tabs)

    @property
    def shown_plot(self) -> Plot:
        """The plot that is saved and reported."""
        shown = self.tabs.currentWidget()
        return shown if isinstance(shown, Plot) else self.variables

    def draw_variables(self) -> None:
        """Draw the first tab's plot."""
        raise NotImplementedError

    def select(self, rows: list[int]) -> None:
        """Select these training rows, and send them."""
        data = self.outcome and self.outcome.samples.data
        if data is not None:
            self.selection = [row for row in rows if row < len(data)]
        self.samples.set_selection(self.selection)
        self.Outputs.selected_data.send(data[self.selection] if data and self.selection else None)

    def show_result(self) -> None:
        super().show_result()
        outcome = self.outcome
        self.Outputs.scores.send(outcome and outcome.samples.table)
        self.summary.setPlainText(outcome.model.summary() if outcome else "")
        self.status.setText(self._status())
        self.draw_variables()
        self.samples.show_samples(outcome.samples) if outcome else self.samples.reset()
        self.select(self.selection)

    def _status(self) -> str:
        if self.outcome is None:
            return "Connect Data with a class to see the fit." if self.data is None else ""
        model = self.outcome.model
        if np.isnan(model.error):
            return "Too few specimens to cross-validate."
        unit = (
            f"by '{model.specimen_column}'"
            if model.specimen_column
            else "taking each row as a specimen"
        )
        used = f"Variables in use: {len(model.features.columns):,}."
        return f"{used}\nCross-validated error: {model.error:.1%}, {unit}."


def differences_box(box: QWidget, widget: OWWidget, callback: Callable[[], Any]) -> None:
    """Add the tick box for the setting `differences`."""
    hint = "Draw each class's mean less the mean of all, since the means themselves overlap."
    check_box(box, widget, "differences", callback, "Differences from the overall mean", hint)
