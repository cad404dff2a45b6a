"""Multi-label Wrapper: the usual baselines, around any of Orange's classifiers."""

from functools import partial
from typing import NamedTuple

from AnyQt.QtCore import Qt
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input

from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.modelling.multilabel.baselines import (
    METHODS,
    MultiLabelWrapper,
    WrapperModel,
)

from .common.background import Job
from .common.controls import Choice, spin, text_label
from .common.learner import LearnerWidget

EXPLANATIONS = {
    "relevance": "One classifier is fitted for each label, on its own.",
    "chains": "Each label's classifier also sees the labels before it, in a random order.",
    "powerset": "One classifier chooses among the label sets seen in training.",
    "forest": "With no Base Learner connected, one random forest predicts all the labels.",
}


class Outcome(NamedTuple):
    model: WrapperModel


def run(learner: MultiLabelWrapper, data: Table, progress: Progress) -> Outcome:
    return Outcome(learner(data, progress))


class OWMultiLabelWrapper(LearnerWidget):
    name = "Multi-label Wrapper"
    description = "Predict several labels with any classifier, or with a random forest."
    icon = "icons/MultiLabelWrapper.svg"
    priority = 50
    keywords = "binary relevance, classifier chains, label powerset, random forest, baseline"
    want_main_area = False
    resizing_enabled = False

    class Inputs(LearnerWidget.Inputs):
        base_learner = Input("Base Learner", Learner, default=True)

    method: str = Setting("relevance")
    chains: int = Setting(10)
    trees: int = Setting(100)
    seed: int = Setting(0)

    base_learner: Learner | None = None

    def add_controls(self) -> None:
        changed = self.settings_changed
        box = gui.vBox(self.controlArea, "Method")
        hint = "How a classifier of one target is made to predict several labels."
        Choice(box, self, "method", METHODS, changed, tooltip=hint)
        self.explanation = text_label(box, alignment=Qt.AlignTop)
        self.explanation.setMinimumSize(300, 3 * self.fontMetrics().height())
        spin(box, self, "chains", (1, 100), changed, "Chains:", "How many chains are averaged.")
        spin(box, self, "trees", (1, 5000, 10), changed, "Trees:", "The size of the forest.")
        hint = "The same seed gives the same model."
        spin(box, self, "seed", (0, 999_999), changed, "Random seed:", hint)

    @Inputs.base_learner
    def set_base_learner(self, learner: Learner | None) -> None:
        self.base_learner = learner

    @property
    def _kind(self) -> str:
        return "forest" if self.base_learner is None else self.method

    def suit_controls(self) -> None:
        self.explanation.setText(EXPLANATIONS[self._kind])
        self.controls.method.setEnabled(self._kind != "forest")
        self.controls.chains.box.setEnabled(self._kind == "chains")
        self.controls.trees.box.setEnabled(self._kind == "forest")

    def create_learner(self) -> MultiLabelWrapper:
        return MultiLabelWrapper(self.base_learner, self.method, self.chains, self.trees, self.seed)

    def default_name(self) -> str:
        return self.create_learner().description

    def fit_job(self, learner: MultiLabelWrapper, data: Table) -> Job:
        return partial(run, learner, data)

    def described_settings(self) -> dict[str, object]:
        size = {"chains": {"Chains": self.chains}, "forest": {"Trees": self.trees}}
        return {"Method": self.default_name(), **size.get(self._kind, {}), "Random seed": self.seed}
