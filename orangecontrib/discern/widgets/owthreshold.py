"""The Threshold Learner widget."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from orangecontrib.discern.algorithms.multilabel.thresholds.methods import TUNED, HeldOutDecisions
from orangecontrib.discern.algorithms.progress import Progress, portion
from orangecontrib.discern.data.tables import column_table
from orangecontrib.discern.modelling.multilabel.base import MultiLabelModel, ScoredModel
from orangecontrib.discern.modelling.multilabel.threshold import ThresholdLearner, threshold_columns

from .common.background import Job
from .common.columns import ColumnsView
from .common.controls import Choice, button, spin, text_label
from .common.learner import LearnerWidget
from .common.report import report_table
from .views.threshold import ThresholdPlot

METHODS = {
    "auto": "Automatic",
    "quantile": "1: Quantile",
    "optimised": "2: Optimised per label",
    "transfer": "3: Transferred quantile",
    "fixed": "Fixed",
}
MEASURES = {
    "combined": "Combined",
    "hamming_loss": "Hamming loss",
    "f_score": "F-score",
    "accuracy": "Accuracy",
}
HINTS = {
    "Threshold": "The value to exceed; ? for a label that is never, or always, given.",
    "Present": "The share of training rows that have the label.",
    "Given": "The share of held-out rows that are given it.",
    "Set": "Whether the threshold was set by hand.",
}


@dataclass(frozen=True)
class Results:
    scored: ScoredModel
    model: MultiLabelModel
    decisions: HeldOutDecisions
    columns: dict[str, Any]
    measures: dict[str, float]


def run(
    learner: ThresholdLearner, data: Table, scored: ScoredModel | None, progress: Progress
) -> Results:
    """Learn the thresholds, fitting the base learner only if `scored` is not there yet."""
    if scored is None:
        scored = learner.scored_model(data, portion(progress, 0, 0.9))
    model = learner.thresholded(scored, portion(progress, 0.9, 1))
    decisions = HeldOutDecisions(scored.scores, model.rule)
    measures = {title: decisions.measure(name) for name, title in MEASURES.items()}
    return Results(scored, model, decisions, threshold_columns(model.labels, decisions), measures)


class OWThresholdLearner(LearnerWidget):
    name = "Threshold Learner"
    description = "Tune the thresholds that turn a learner's scores into labels."
    icon = "icons/Threshold.svg"
    priority = 40
    keywords = "multi-label, multilabel, threshold, cut-off, calibration"
    preferred_size = (1160, 620)
    graph_name = "plot"

    class Inputs(LearnerWidget.Inputs):
        base_learner = Input("Base Learner", Learner, default=True)

    class Outputs(LearnerWidget.Outputs):
        thresholds = Output("Thresholds", Table, explicit=True)

    method: str = Setting("auto")
    measure: str = Setting("combined")
    threshold: float = Setting(0.5)
    label: str = Setting("", schema_only=True)
    by_hand: dict[str, float] = Setting({}, schema_only=True)

    base_learner: Learner | None = None
    scored: ScoredModel | None = None

    def add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Thresholds")
        hint = "Automatic tunes on held-out probabilities; 1 to 3 are Bierman's methods."
        Choice(box, self, "method", METHODS, self.rule_changed, "Method:", hint)
        hint = "The measure to tune for and to plot. Combined averages the other three."
        Choice(box, self, "measure", MEASURES, self.measure_changed, "Measure:", hint)
        label, hint = "Fixed threshold:", "The score that every label has to exceed."
        spin(box, self, "threshold", (-1, 2, 0.05), self.settings_changed, label, hint, decimals=2)
        box = gui.vBox(self.controlArea, "Labels", stretch=1000)
        self.labels_view = ColumnsView()
        self.labels_view.setMinimumSize(450, 210)
        self.labels_view.selectionModel().selectionChanged.connect(self.label_chosen)
        box.layout().addWidget(self.labels_view)
        hint = "Return to the tuned thresholds."
        self.reset_button = button(box, "Reset Thresholds Set by Hand", self.rule_changed, hint)
        self.plot = ThresholdPlot()
        self.plot.threshold_dragged.connect(self.set_by_hand)
        self.mainArea.layout().addWidget(self.plot, 1)
        self.fit_label = text_label(gui.vBox(self.mainArea, "On held-out training rows"))

    @Inputs.base_learner
    def set_base_learner(self, learner: Learner | None) -> None:
        self.base_learner = learner

    def handleNewSignals(self) -> None:
        self.scored = None
        super().handleNewSignals()

    def rule_changed(self) -> None:
        """Forget the cuts set by hand, which belong to the scale of the rule they were set in."""
        self.by_hand = {}
        self.settings_changed()

    def measure_changed(self) -> None:
        (self.rule_changed if self.method == "auto" else self.settings_changed)()

    def set_by_hand(self, cut: float) -> None:
        """Set the chosen label's threshold."""
        self.by_hand = {**self.by_hand, self.label: cut}
        self.settings_changed()

    def suit_controls(self) -> None:
        self.controls.threshold.box.setEnabled(self.method == "fixed")
        self.reset_button.setEnabled(bool(self.by_hand))

    def create_learner(self) -> ThresholdLearner:
        return ThresholdLearner(
            self.base_learner, self.method, self.measure, self.threshold, dict(self.by_hand)
        )

    def default_name(self) -> str:
        return self.create_learner().name

    def fit_job(self, learner: ThresholdLearner, data: Table) -> Job:
        return partial(run, learner, data, self.scored)

    def show_fit(self) -> None:
        results = self.outcome
        if results is None:
            self.Outputs.thresholds.send(None)
            self.labels_view.set_columns({})
            self.plot.reset()
            waiting = "Connect Data with labels to see the thresholds."
            self.fit_label.setText(waiting if self.data is None else "")
            return
        self.scored = results.scored
        self.Outputs.thresholds.send(column_table("Thresholds", results.columns))
        self.fit_label.setText(",  ".join(f"{k} {v:.3f}" for k, v in results.measures.items()))
        labels = results.model.labels
        self.labels_view.set_columns(results.columns, HINTS)
        self.labels_view.select_row(labels.index(self.label) if self.label in labels else 0)

    def label_chosen(self) -> None:
        """Draw the label that is selected in the table."""
        row = self.labels_view.selected_row()
        if row is None or self.outcome is None:
            return
        model = self.outcome.model
        self.label = model.labels[row]
        profile = self.outcome.decisions.profile(row, self.measure)
        scale = f"{self.label}: {model.rule.scale}"
        self.plot.show_profile(profile, model.rule.cuts[row], scale, MEASURES[self.measure])

    def described_settings(self) -> dict[str, object]:
        base = self.base_learner
        described: dict[str, object] = {
            "Base learner": "Canonical Shrinkage Regression" if base is None else base.name,
            "Method": METHODS[self.method],
        }
        if self.method in TUNED:
            described["Tuned for"] = MEASURES[self.measure]
        return described

    def send_report(self) -> None:
        super().send_report()
        if self.outcome is not None:
            report_table(self, "Thresholds", self.labels_view.table)
