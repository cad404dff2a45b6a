"""The GDA Variable Selection widget."""

from functools import partial

from AnyQt.QtGui import QFont, QFontDatabase
from AnyQt.QtWidgets import QPlainTextEdit, QTabWidget
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.algorithms.discriminant.classifier import MAX_MEMBERS
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.discriminant.gaussian import GDALearner
from orangecontrib.discern.modelling.discriminant.gaussian_overview import (
    ATYPICAL,
    GDAOverview,
    gda_overview,
)

from .common.background import Job
from .common.columns import ColumnsView
from .common.controls import Choice, check_box, spin, stacked, text_label
from .common.learner import LearnerWidget
from .common.plots import Plot
from .common.report import report_table, report_text
from .views.directions import DirectionsPlot
from .views.spectra import VariablePlot

COVARIANCES = {
    "auto": "Automatic",
    "EEE": "EEE: shared (linear)",
    "shrunk": "Shrunk toward shared",
    "VVV": "VVV: per class (quadratic)",
    "EEI": "EEI: diagonal, shared",
    "VVI": "VVI: diagonal, per class",
    "EII": "EII: spherical, shared",
    "VII": "VII: spherical, per class",
    "VEI": "VEI: diagonal, equal shape",
    "EVI": "EVI: diagonal, equal volume",
    "VEE": "VEE: only volume varies",
    "EVE": "EVE: only shape varies",
    "EEV": "EEV: only orientation varies",
    "VVE": "VVE: equal orientation",
    "VEV": "VEV: equal shape",
    "EVV": "EVV: equal volume",
}
SEARCHES = {"headlong": "Headlong", "greedy": "Greedy", "none": "None (keep all)"}
HINTS = {
    "BIC gain": "How much the step improved the criterion. Above 10 is very strong evidence. "
    "A head start also takes steps that lose.",
    "Selected": "The number of selected variables after the step.",
    "Share of members": "How often the committee's members chose the variable.",
    "Probability": "The probability of the predicted class, if the row is of a known class.",
    "Typicality": "The chance that a sample of a known class lies at least this far out.",
}


class OWGDA(LearnerWidget):
    name = "GDA Variable Selection"
    description = "Gaussian discriminant analysis that selects its own variables."
    icon = "icons/GDA.svg"
    priority = 100
    keywords = "gda, discriminant, lda, qda, mclust, spectra, stepwise, variable selection"
    preferred_size = (1100, 660)
    graph_name = "shown_plot"

    class Inputs(LearnerWidget.Inputs):
        unlabelled_data = Input("Unlabelled Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs(LearnerWidget.Outputs):
        reduced_data = Output("Reduced Data", Table, explicit=True)
        search_steps = Output("Search Steps", Table, explicit=True)

    class Warning(OWWidget.Warning):
        nothing_selected = Msg("No variable tells the classes apart; all rows get one prediction.")
        unlabelled_unused = Msg("{} The model is fitted to Data alone.")
        atypical = Msg(f"Unlabelled rows unlike any class (p < {ATYPICAL}): {{}} of {{}}.")

    class Information(LearnerWidget.Information):
        categorical = Msg("Categorical features are left out: {}.")
        nothing_to_update = Msg("Updating needs rows of unknown class, or Unlabelled Data.")

    covariance: str = Setting("auto")
    search: str = Setting("headlong")
    use_committee: bool = Setting(False)
    committee: int = Setting(50)
    updating: bool = Setting(False)

    outcome: GDAOverview | None
    unlabelled: Table | None = None
    preprocessor: Preprocess | None = None

    def add_controls(self) -> None:
        changed = self.settings_changed
        box = gui.vBox(self.controlArea, "Model")
        hint = "How the classes' covariances may differ. Automatic chooses by cross-validation."
        Choice(box, self, "covariance", COVARIANCES, changed, "Covariance:", hint)
        hint = "Headlong adds the first variable that helps; greedy, and a committee, the best."
        Choice(box, self, "search", SEARCHES, changed, "Search:", hint)
        for choice in (self.controls.covariance, self.controls.search):
            choice.setMinimumContentsLength(22)
        label = "Committee of:"
        hint = "Average many selections, each on its own variables. Often more accurate."
        spin(
            box, self, "committee", (2, MAX_MEMBERS), changed, label, hint, checked="use_committee"
        )
        hint = "Updating: EM on the rows of unknown class and on Unlabelled Data."
        check_box(box, self, "updating", changed, "Learn from unlabelled rows too", hint)
        self.status = text_label(self.controlArea, margin=4)
        self._add_views()

    def _add_views(self) -> None:
        self.variables, self.samples = VariablePlot(), DirectionsPlot()
        self.steps, self.verdicts = ColumnsView(), ColumnsView()
        self.summary = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.NoWrap)
        font = QFontDatabase.systemFont(QFontDatabase.FixedFont)
        font.setStyleHint(QFont.Monospace)
        self.summary.setFont(font)
        self.tabs = QTabWidget()
        self.tabs.addTab(stacked(self.variables, self.steps, (420, 180)), "Variables")
        self.tabs.addTab(self.samples, "Samples")
        self.tabs.addTab(self.verdicts, "Unlabelled Rows")
        self.tabs.addTab(self.summary, "Summary")
        self.mainArea.layout().addWidget(self.tabs)

    @property
    def shown_plot(self) -> Plot:
        """The plot that is saved and reported."""
        return self.samples if self.tabs.currentWidget() is self.samples else self.variables

    @Inputs.unlabelled_data
    def set_unlabelled_data(self, data: Table | None) -> None:
        self.unlabelled = data

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor

    def create_learner(self) -> GDALearner:
        return GDALearner(
            self.covariance,
            None if self.search == "none" else self.search,
            self.committee if self.use_committee else 0,
            self.updating,
            self.preprocessor,
            self.unlabelled if self.updating else None,
        )

    def fit_job(self, learner: GDALearner, data: Table) -> Job:
        return partial(gda_overview, learner, data, self.unlabelled)

    def show_fit(self) -> None:
        outcome = self.outcome
        self.Outputs.reduced_data.send(outcome and outcome.reduced)
        self.Outputs.search_steps.send(outcome and outcome.steps_table)
        self.steps.set_columns(outcome.steps if outcome else {}, HINTS)
        self.verdicts.set_columns(outcome.verdicts if outcome else {}, HINTS)
        self.tabs.setTabEnabled(
            self.tabs.indexOf(self.verdicts), bool(outcome and outcome.verdicts)
        )
        self.summary.setPlainText(outcome.summary if outcome else "")
        self._inform()
        if outcome is None:
            self.variables.reset()
            self.samples.reset()
            return
        model = outcome.model
        self.variables.show_selection(
            outcome.measure, model.features.names, outcome.weights, outcome.spectra
        )
        self.samples.show_samples(outcome.coordinates, outcome.groups, model.domain.class_var)

    def _inform(self) -> None:
        self.status.setText(
            "Connect Data with a class to see the fit." if self.data is None else ""
        )
        self.Warning.clear()
        self.Information.categorical.clear()
        self.Information.nothing_to_update.clear()
        if self.outcome is None:
            return
        model = self.outcome.model
        self.status.setText(
            f"Fitted: {model.description.method}.\nVariables in use: {len(model.selected)}."
        )
        if self.outcome.problem:
            self.Warning.unlabelled_unused(self.outcome.problem)
        if not model.selected:
            self.Warning.nothing_selected()
        if self.outcome.n_atypical:
            self.Warning.atypical(self.outcome.n_atypical, self.verdicts.table.rowCount())
        if model.features.ignored:
            self.Information.categorical(name_list(model.features.ignored))
        if self.updating and not model.description.n_unlabelled:
            self.Information.nothing_to_update()

    def described_settings(self) -> dict[str, object]:
        return {
            "Covariance": COVARIANCES[self.covariance],
            "Search": SEARCHES[self.search],
            "Committee": self.committee if self.use_committee else "no",
            "Updating": "yes" if self.updating else "no",
        }

    def send_report(self) -> None:
        super().send_report()
        if self.outcome is not None:
            report_text(self, "Summary", self.outcome.summary)
            report_table(self, "Search", self.steps.table)
            if self.outcome.verdicts:
                report_table(self, "Unlabelled rows", self.verdicts.table)
