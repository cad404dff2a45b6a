"""Multi-label Predictions: each row's labels, its mistakes, and the reasons for them."""

from functools import partial
from typing import NamedTuple

from AnyQt.QtCore import QModelIndex, QSignalBlocker
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.multilabel.predictions import Explanation, PredictedData

from .common.background import BackgroundWidget, Job
from .common.controls import Choice, stacked, text_label
from .common.report import report_items, report_table
from .views.predictions import ContributionPlot, PredictionsView

LIKELIEST = {"": "(the row's likeliest)"}


class Outcome(NamedTuple):
    predicted: PredictedData
    explanation: Explanation


def run(
    model: Model, data: Table, known: PredictedData | None, row: int, label: str, progress: Progress
) -> Outcome:
    predicted = known or PredictedData(model, data)
    progress(0.8)
    return Outcome(predicted, predicted.explain(row if row < len(data) else 0, label))


class OWMultiLabelPredictions(BackgroundWidget):
    name = "Multi-label Predictions"
    description = "Label new rows, see the mistakes, and see why a row got a label."
    icon = "icons/MultiLabelPredictions.svg"
    priority = 80
    keywords = "predict, explain, contributions, probabilities, tags, multi-label"
    preferred_size = (1200, 660)
    graph_name = "plot"

    class Inputs:
        data = Input("Data", Table, default=True)
        model = Input("Model", Model, default=True)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        contributions = Output("Contributions", Table)

    class Warning(OWWidget.Warning):
        gaps = Msg("Blanks or unseen categories in {} count as the training average.")
        interpolated = Msg("{}")

    row: int = Setting(0, schema_only=True)
    label: str = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None

        self.status = text_label(gui.vBox(self.controlArea, "Rows"), minimumWidth=190)
        box = gui.vBox(self.controlArea, "Label to explain")
        hint = "The label whose score the bars explain, for the selected row."
        self.labels = Choice(box, self, "label", LIKELIEST, self.recompute, tooltip=hint)
        advice = "Click a row, or one of its probabilities, to see the reasons."
        text_label(box, advice)
        gui.rubber(self.controlArea)

        self.view, self.plot, lower = PredictionsView(), ContributionPlot(), gui.vBox(None)
        self.verdict = text_label(lower)
        lower.layout().addWidget(self.plot, 1)
        self.mainArea.layout().addWidget(stacked(self.view, lower, (300, 330)))
        self.view.selectionModel().currentChanged.connect(self._cell_picked)
        self.show_result()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model
        self.labels.set_options(LIKELIEST | {name: name for name in getattr(model, "labels", ())})

    def _cell_picked(self, index: QModelIndex) -> None:
        if self.outcome is None or not index.isValid():
            return
        row = int(self.view.table.mapToSourceRows(index.row()))
        label = index.column() - self.view.predictions.first_label
        if label >= 0:
            self.label = self.outcome.predicted.model.labels[label]
        if label >= 0 or row != self.outcome.explanation.row or self.task is not None:
            self.row = row
            self.recompute()

    def job(self) -> Job | None:
        if self.data is None or self.model is None:
            return None
        known = self.outcome and self.outcome.predicted
        return partial(run, self.model, self.data, known, self.row, self.label)

    def show_result(self) -> None:
        predicted, explanation = self.outcome or (None, None)
        if predicted is not self.view.predictions.predicted:
            self.view.set_predicted(predicted)
            self.Outputs.predictions.send(predicted and predicted.table)
            if explanation is not None:
                with QSignalBlocker(self.view.selectionModel()):
                    self.view.select_row(explanation.row)
        gaps = predicted.gaps if predicted else []
        self.Warning.gaps(name_list(gaps), shown=bool(gaps))
        notice = predicted and predicted.notice
        self.Warning.interpolated(notice, shown=bool(notice))
        self.status.setText(self._status(predicted))
        self.verdict.setText(explanation.verdict() if explanation else "")
        self.plot.set_explanation(explanation)
        self.Outputs.contributions.send(explanation and explanation.table())

    def _status(self, predicted: PredictedData | None) -> str:
        if predicted is None:
            return "Connect Data and a Model." if self.data is None or self.model is None else ""
        key = "Labels given are in bold."
        if "Mistakes" in predicted.summary:
            key += " ✗ marks a mistake."
        return f"{predicted.overview()}\n\n{key}"

    def send_report(self) -> None:
        if self.outcome is None:
            return
        predicted, explanation = self.outcome
        report_items(self, "", {"Model": predicted.model.name, "Rows": predicted.overview()})
        report_items(self, "Explanation", {"Decision": explanation.verdict()})
        self.report_plot()
        report_table(self, "Predictions", self.view.table, self.view.predictions.first_label)
