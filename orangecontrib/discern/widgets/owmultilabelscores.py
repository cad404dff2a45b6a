"""Multi-label Scores: cross-validation and testing for learners of several labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.modelling.multilabel.evaluation import cross_validate, evaluate_on_test
from orangecontrib.discern.modelling.multilabel.results import (
    LABEL_MEASURES,
    Evaluation,
    LearnerResult,
)

from .common.background import BackgroundWidget, Job
from .common.columns import ColumnsView
from .common.controls import Choice, check_box, spin, stacked, text_label
from .common.report import report_items, report_table
from .views.scores import ScoresView, hints

NO_GROUP = {"": "(no groups)"}


class Slot(NamedTuple):
    """A connected learner, and its result on the current data if that is known."""

    learner: Learner
    result: LearnerResult | None = None


class Outcome(NamedTuple):
    """All but the first two are None when every learner failed."""

    evaluation: Evaluation
    scores: Table
    learner: int | None = None
    label_scores: dict[str, Array] | None = None
    label_table: Table | None = None
    predictions: Table | None = None
    label_results: Results | None = None


def run(
    evaluate: Callable[..., Evaluation],
    slots: list[Slot],
    learner_name: str,
    label: str,
    progress: Progress,
) -> Outcome:
    fresh = evaluate([slot.learner for slot in slots if slot.result is None], progress=progress)
    results = iter(fresh.results)
    evaluation = replace(fresh, results=[slot.result or next(results) for slot in slots])
    if not evaluation.succeeded:
        return Outcome(evaluation, evaluation.table())
    names = evaluation.names
    learner = next(
        (i for i in evaluation.succeeded if names[i] == learner_name), evaluation.succeeded[0]
    )
    return Outcome(
        evaluation,
        evaluation.table(),
        learner,
        evaluation.label_scores(learner),
        evaluation.label_table(),
        evaluation.predictions(learner),
        evaluation.label_results(label if label in evaluation.labels else evaluation.labels[0]),
    )


class OWMultiLabelScores(BackgroundWidget):
    name = "Multi-label Scores"
    description = "Compare multi-label learners by cross-validation or on test data."
    icon = "icons/MultiLabelScores.svg"
    priority = 60
    keywords = "test and score, cross-validation, evaluate, hamming loss, multi-label"
    preferred_size = (1260, 600)

    class Inputs:
        data = Input("Data", Table, default=True)
        test_data = Input("Test Data", Table)
        learners = MultiInput("Learners", Learner, default=True, filter_none=True)

    class Outputs:
        scores = Output("Scores", Table, default=True)
        label_scores = Output("Per-label Scores", Table)
        predictions = Output("Predictions", Table)
        evaluation_results = Output("Evaluation Results", Results)

    class Warning(OWWidget.Warning):
        learners_failed = Msg("{}")
        no_group = Msg("The data has no column '{}', so no rows are kept together.")

    use_test_data: bool = Setting(True)
    folds: int = Setting(10)
    seed: int = Setting(0)
    group: str = Setting("", schema_only=True)
    label: str = Setting("", schema_only=True)
    chosen_learner: str = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test_data: Table | None = None
        self.slots: list[Slot] = []
        self._add_controls()
        self._add_tables()
        self.handleNewSignals()

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Testing")
        changed = self._sampling_changed
        hint = "Fit to Data and score on Test Data, instead of cross-validating."
        check_box(box, self, "use_test_data", changed, "Use Test Data if connected", hint)
        self.folds_box = box = gui.vBox(self.controlArea, "Cross-validation")
        hint = "Each fold is tested once, on a model fitted to the others."
        spin(box, self, "folds", (2, 100), changed, "Folds:", hint)
        hint = "The same seed gives the same folds."
        spin(box, self, "seed", (0, 999_999), changed, "Random seed:", hint)
        text_label(box, "Keep rows together by:")
        hint = (
            "Rows with one value of this column share a fold, and the column is not\n"
            "learnt from. With no groups, every label is spread evenly over the folds."
        )
        self.groups = Choice(box, self, "group", NO_GROUP, changed, tooltip=hint)
        box = gui.vBox(self.controlArea, "Label for Evaluation Results")
        hint = "The label that Confusion Matrix and ROC Analysis will show."
        self.labels = Choice(box, self, "label", {}, self.recompute, tooltip=hint)
        gui.rubber(self.controlArea)

    def _add_tables(self) -> None:
        upper, lower = gui.vBox(None), gui.vBox(None)
        self.heading, self.label_heading = text_label(upper), text_label(lower)
        self.scores_view, self.labels_view = ScoresView(), ColumnsView()
        upper.layout().addWidget(self.scores_view)
        lower.layout().addWidget(self.labels_view)
        self.mainArea.layout().addWidget(stacked(upper, lower, (300, 200)))
        self.scores_view.selectionModel().selectionChanged.connect(self._learner_picked)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self._forget_results()
        columns = () if data is None else (*data.domain.metas, *data.domain.attributes)
        self.groups.set_options(NO_GROUP | {v.name: v.name for v in columns})
        self.labels.set_options(
            {} if data is None else {v.name: v.name for v in data.domain.class_vars}
        )

    @Inputs.test_data
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data
        self._forget_results()

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner) -> None:
        self.slots[index] = Slot(learner)

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.slots.insert(index, Slot(learner))

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.slots[index]

    def _forget_results(self) -> None:
        self.slots = [Slot(slot.learner) for slot in self.slots]

    def _sampling_changed(self) -> None:
        self._forget_results()
        self.handleNewSignals()

    def _learner_picked(self) -> None:
        row = self.scores_view.selected_row()
        if self.outcome is None or row is None:
            return
        if row != self.outcome.learner or self.task is not None:
            self.chosen_learner = self.outcome.evaluation.names[row]
            self.recompute()

    def job(self) -> Job | None:
        testing = self.use_test_data and self.test_data is not None
        self.folds_box.setEnabled(not testing)
        self.Warning.no_group.clear()
        if self.data is None or not self.slots:
            return None
        evaluate: Callable[..., Evaluation]
        if testing:
            evaluate = partial(evaluate_on_test, self.data, self.test_data)
        else:
            group = self.group if self.groups.currentIndex() > 0 else None
            self.Warning.no_group(self.group, shown=bool(self.group and not group))
            evaluate = partial(
                cross_validate, self.data, folds=self.folds, seed=self.seed, groups=group
            )
        return partial(run, evaluate, list(self.slots), self.chosen_learner, self.label)

    def show_result(self) -> None:
        outcome = self.outcome
        evaluation = outcome and outcome.evaluation
        if evaluation:
            self.slots = [
                Slot(s.learner, r) for s, r in zip(self.slots, evaluation.results, strict=True)
            ]
        self._show_scores(evaluation)
        self._show_labels()
        self.Outputs.scores.send(outcome and outcome.scores)
        self.Outputs.label_scores.send(outcome and outcome.label_table)
        self.Outputs.predictions.send(outcome and outcome.predictions)
        self.Outputs.evaluation_results.send(outcome and outcome.label_results)

    def _show_scores(self, evaluation: Evaluation | None) -> None:
        # New results always follow a cleared table; a new choice of learner keeps the sorting.
        if evaluation is None or not self.scores_view.table.rowCount():
            self.scores_view.set_evaluation(evaluation)
        waiting = (
            ""
            if self.data is not None and self.slots
            else "Connect Data and at least one multi-label learner."
        )
        self.heading.setText(evaluation.heading if evaluation else waiting)
        failures = evaluation.failures if evaluation else []
        self.Warning.learners_failed("\n".join(failures), shown=bool(failures))

    def _show_labels(self) -> None:
        outcome = self.outcome
        if outcome is None or outcome.learner is None:
            self.label_heading.clear()
            self.labels_view.set_columns({})
            return
        self.scores_view.select_row(outcome.learner)
        self.label_heading.setText(f"By label, for {outcome.evaluation.names[outcome.learner]}")
        columns = {m.title: outcome.label_scores[key] for key, m in LABEL_MEASURES.items()}
        self.labels_view.set_columns(
            {"Label": outcome.evaluation.labels, **columns}, hints(LABEL_MEASURES)
        )

    def send_report(self) -> None:
        if self.outcome is None:
            return
        evaluation = self.outcome.evaluation
        items: dict[str, object] = {"Testing": evaluation.heading}
        if len(evaluation.folds) > 1:
            items |= {"Random seed": self.seed, "Groups": self.groups.currentText()}
        report_items(
            self, "", items | {f"{name} failed": why for name, why in evaluation.errors.items()}
        )
        report_table(self, "Scores", self.scores_view.table)
        if self.outcome.learner is not None:
            report_table(self, self.label_heading.text(), self.labels_view.table)
