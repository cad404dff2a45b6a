"""The Canonical Shrinkage Regression widget."""

from dataclasses import dataclass
from functools import partial

from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.algorithms.progress import Progress, portion
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.multilabel.feature_selector import MultiLabelFeatureSelector
from orangecontrib.discern.modelling.multilabel.shrinkage import (
    CanonicalShrinkageLearner,
    CanonicalShrinkageModel,
    choices,
)

from .common.background import Job, explained
from .common.controls import Choice, button, check_box, spin, text_label
from .common.learner import LearnerWidget
from .common.report import report_text
from .views.canonical import CanonicalPlot

SHRINKAGES = {
    "auto": "Automatic",
    "cw": "Curds-and-whey",
    "ficyreg": "FICYREG",
    "rr": "Reduced rank",
    "ols": "None (least squares)",
}
RIDGES = {"auto": "Automatic", "none": "None", "fixed": "Fixed"}


MOST_COEFFICIENTS = 500_000


@dataclass
class Results:
    model: CanonicalShrinkageModel
    canonical_scores: Table | None = None
    coefficients: Table | None = None
    problem: str = ""


def run(learner: CanonicalShrinkageLearner, data: Table, progress: Progress) -> Results:
    """Fit the model, and compute as much as possible of what the widget shows and sends."""
    model = learner(data, portion(progress, 0, 0.8))
    results = Results(model)
    try:
        results.canonical_scores = model.canonical_scores(data)
        results.coefficients = model.coefficient_table(portion(progress, 0.8, 1), MOST_COEFFICIENTS)
    except Exception as error:
        results.problem = explained(error)
    return results


class OWCanonicalShrinkage(LearnerWidget):
    name = "Canonical Shrinkage Regression"
    description = "A linear multi-label classifier that tunes itself and can be read."
    icon = "icons/CanonicalShrinkage.svg"
    priority = 30
    keywords = "multi-label, multilabel, curds and whey, ficyreg, reduced rank, ridge"
    preferred_size = (960, 600)
    graph_name = "plot"

    class Inputs(LearnerWidget.Inputs):
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs(LearnerWidget.Outputs):
        coefficients = Output("Coefficients", Table, explicit=True)
        canonical_scores = Output("Canonical Scores", Table, explicit=True)

    class Warning(OWWidget.Warning):
        identifiers = Msg("Left out, because nearly every row has its own value: {}.")
        extras_failed = Msg("The model is fitted, but not all other outputs could be made. {}")

    class Information(LearnerWidget.Information):
        shortened = Msg("Coefficients has the {:,} clearest of the {:,} effects.")

    shrinkage: str = Setting("auto")
    rank: int = Setting(0)
    ridge_mode: str = Setting("auto")
    ridge: float = Setting(1.0)
    kernel: bool = Setting(False)
    select_features: bool = Setting(False)
    n_features: int = Setting(50)
    use_bootstrap: bool = Setting(False)
    draws: int = Setting(200)

    preprocessor: Preprocess | None = None

    def add_controls(self) -> None:
        changed = self.settings_changed
        box = gui.vBox(self.controlArea, "Regression")
        presets = gui.hBox(box)
        for text, shrinkage, ridge_mode, hint in (
            ("Self-tuning", "auto", "auto", "Choose everything from leave-one-out scores."),
            ("Paper's Fit", "cw", "none", "Bierman's curds-and-whey, with no ridge."),
        ):
            button(presets, text, partial(self.use_preset, shrinkage, ridge_mode), hint)
        hint = "How to damp the blends of labels that the features predict poorly."
        Choice(box, self, "shrinkage", SHRINKAGES, changed, "Shrinkage:", hint)
        hint = "How many canonical directions reduced rank keeps."
        spin(box, self, "rank", (0, 5000), changed, "Rank:", hint)
        self.controls.rank.setSpecialValueText("Automatic")
        hint = "A penalty on large coefficients, which matters most when features are many."
        Choice(box, self, "ridge_mode", RIDGES, changed, "Ridge:", hint)
        hint = "The fixed ridge penalty, on standardised features."
        spin(box, self, "ridge", (0.001, 1e7), changed, "Penalty:", hint, decimals=3)
        hint = "Often more accurate, but it has no t-values and keeps training rows."
        check_box(box, self, "kernel", changed, "Non-linear (RBF kernel)", hint)
        box = gui.vBox(self.controlArea, "Options")
        label = "Keep best features:"
        hint = "Keep the features that an F-test relates most to all the labels."
        spin(box, self, "n_features", (1, 100_000), changed, label, hint, checked="select_features")
        self.bootstrap_box = box = gui.vBox(box)
        label = "Bootstrap draws:"
        hint = "Add 95% intervals to the Coefficients output. Each draw is a fit."
        spin(box, self, "draws", (20, 10_000, 20), changed, label, hint, checked="use_bootstrap")
        self.plot = CanonicalPlot()
        self.mainArea.layout().addWidget(self.plot, 1)
        self.fit_label = text_label(gui.vBox(self.mainArea, "Fitted model"))

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor

    def use_preset(self, shrinkage: str, ridge_mode: str) -> None:
        """Switch to a linear fit with this shrinkage and ridge."""
        self.shrinkage, self.ridge_mode, self.kernel = shrinkage, ridge_mode, False
        self.settings_changed()

    def suit_controls(self) -> None:
        self.controls.rank.box.setEnabled(self.shrinkage == "rr")
        self.controls.ridge.box.setEnabled(self.ridge_mode == "fixed")
        self.controls.kernel.setEnabled(self.ridge_mode != "none")
        self.bootstrap_box.setEnabled(not self._uses_kernel())

    def _uses_kernel(self) -> bool:
        return self.kernel and self.ridge_mode != "none"

    def create_learner(self) -> CanonicalShrinkageLearner:
        preprocessors = [] if self.preprocessor is None else [self.preprocessor]
        if self.select_features:
            preprocessors.append(MultiLabelFeatureSelector(self.n_features))
        ridges: dict[str, str | float] = {"auto": "auto", "none": 0, "fixed": self.ridge}
        return CanonicalShrinkageLearner(
            shrinkage=self.shrinkage,
            ridge=ridges[self.ridge_mode],
            rank=self.rank if self.rank and self.shrinkage == "rr" else "auto",
            kernel="rbf" if self._uses_kernel() else None,
            bootstrap=self.draws if self.use_bootstrap and not self._uses_kernel() else 0,
            preprocessors=preprocessors,
        )

    def fit_job(self, learner: CanonicalShrinkageLearner, data: Table) -> Job:
        return partial(run, learner, data)

    def show_fit(self) -> None:
        results = self.outcome
        self.Warning.clear()
        self.Information.shortened.clear()
        self.Outputs.coefficients.send(None if results is None else results.coefficients)
        self.Outputs.canonical_scores.send(None if results is None else results.canonical_scores)
        if results is None:
            self.plot.reset()
            self.fit_label.setText(
                "Connect Data with labels to see the fit." if self.data is None else ""
            )
            return
        model = results.model
        self.plot.reset()
        if results.canonical_scores is not None:
            self.plot.show_directions(model.canonical_correlations, model.shrinkage_factors)
        if results.problem:
            self.Warning.extras_failed(results.problem)
        elif (effects := len(model.feature_names) * len(model.labels)) > MOST_COEFFICIENTS:
            self.Information.shortened(MOST_COEFFICIENTS, effects)
        self.fit_label.setText("\n".join(f"{k}: {v}" for k, v in choices(model).items()))
        if model.features.ignored:
            self.Warning.identifiers(name_list(model.features.ignored))

    def described_settings(self) -> dict[str, object]:
        return {
            "Shrinkage": SHRINKAGES[self.shrinkage],
            "Ridge": self.ridge if self.ridge_mode == "fixed" else RIDGES[self.ridge_mode],
            "Kernel": "RBF" if self._uses_kernel() else "None",
            "Features": f"The best {self.n_features}" if self.select_features else "All",
        }

    def send_report(self) -> None:
        super().send_report()
        if self.outcome is not None and not self.outcome.problem:
            report_text(self, "Model", self.outcome.model.summary())
