"""Coefficient Heatmap: which features matter for which labels."""

from functools import partial
from typing import NamedTuple

from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.data.wording import name_list
from orangecontrib.discern.modelling.heatmap import Display, Heatmap, coefficients_of

from .common.background import BackgroundWidget, Job
from .common.controls import Choice, button, check_box, spin, text_label
from .common.report import report_items
from .views.heatmap import HeatmapView

QUANTITIES = {"values": "Coefficients", "t_values": "t-values"}
COLUMN_ORDERS = {"data": "As in the data", "strength": "Strongest first", "clustered": "Clustered"}
ROW_ORDERS = {**COLUMN_ORDERS, "peak": "By strongest label"}
SIGNIFICANCES = {"q": "5% false discovery rate", "t": "|t| > 2, as in the paper"}
NO_MODEL = "Connect a Model. A learner's widget gives one once it has Data."


class Outcome(NamedTuple):
    heatmap: Heatmap
    significant: Table
    selected: Table | None
    absent: list[str]


def run(
    model: Model,
    earlier: Heatmap | None,
    display: Display,
    data: Table | None,
    selection: list[str],
    progress: Progress,
) -> Outcome:
    matrix = coefficients_of(model, progress) if earlier is None else earlier.matrix
    heatmap = Heatmap(matrix, display, earlier)
    selected, absent = (None, []) if data is None else heatmap.selected_features(data, selection)
    return Outcome(heatmap, heatmap.significant_inputs(), selected, absent)


class OWCoefficientHeatmap(BackgroundWidget):
    name = "Coefficient Heatmap"
    description = "See which features matter for which labels or classes, and select them."
    icon = "icons/CoefficientHeatmap.svg"
    priority = 70
    keywords = "coefficients, t-values, q-values, significant, multi-label, explain"
    preferred_size = (1150, 660)
    graph_name = "plot"

    class Inputs:
        model = Input("Model", Model, default=True)
        data = Input("Data", Table)

    class Outputs:
        selected_features = Output("Selected Features", Table, default=True)
        significant_inputs = Output("Significant Inputs", Table)

    class Warning(OWWidget.Warning):
        absent = Msg("The data lacks some selected features: {}.")

    class Information(BackgroundWidget.Information):
        no_data = Msg("Connect Data to send the selected features on.")

    quantity: str = Setting("values")
    absolute: bool = Setting(False)
    value_cut_off: float = Setting(0.0)
    t_cut_off: float = Setting(0.0)
    mask_by_q: bool = Setting(False)
    max_q: float = Setting(0.05)
    row_order: str = Setting("strength")
    column_order: str = Setting("data")
    significance: str = Setting("q")
    selection: list[str] = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.model: Model | None = None
        self.data: Table | None = None
        self._earlier: Heatmap | None = None
        view = HeatmapView()
        self.plot = view.plot
        self.plot.selected.connect(self.select)
        self.mainArea.layout().addWidget(view)
        self._add_cell_controls()
        self._add_layout_controls()
        gui.rubber(self.controlArea)
        self.show_result()

    def _add_cell_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Show")
        changed = self.recompute
        hint = "A t-value is a coefficient divided by its standard error."
        self.quantities = Choice(box, self, "quantity", QUANTITIES, changed, tooltip=hint)
        hint = "Colour by size alone, whatever the sign."
        check_box(box, self, "absolute", changed, "Absolute values", hint)
        box = gui.vBox(self.controlArea, "Blank out cells")
        hint = "Cells no larger than this, whatever their sign, are blank. 0 shows them all."
        spin(box, self, "value_cut_off", (0, 9999, 0.01), changed, "Size up to:", hint, decimals=3)
        spin(box, self, "t_cut_off", (0, 9999, 0.5), changed, "|t| up to:", hint, decimals=2)
        self.cut_offs = {"values": self.controls.value_cut_off, "t_values": self.controls.t_cut_off}
        hint = "The expected share of false discoveries among the cells that stay."
        spin(box, self, "max_q", (0.001, 1, 0.01), changed, "q-value over:", hint, 3, "mask_by_q")

    def _add_layout_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Order and zoom")
        hint = "Strength is the largest absolute value. Clustering puts similar patterns together."
        Choice(box, self, "row_order", ROW_ORDERS, self.recompute, "Rows:", hint)
        Choice(box, self, "column_order", COLUMN_ORDERS, self.recompute, "Columns:", hint)
        row = gui.hBox(box)
        hint = "Fit the whole matrix. The mouse wheel zooms."
        button(row, "Show All", partial(self.plot.zoom, named=False), hint)
        hint = "Zoom until every row and column is named."
        button(row, "Show Names", partial(self.plot.zoom, named=True), hint)
        box = gui.vBox(self.controlArea, "Significant inputs and selection")
        hint = "Used while no cell is blanked out. Noise passes |t| > 2 in one cell of twenty."
        Choice(box, self, "significance", SIGNIFICANCES, self.recompute, tooltip=hint)
        self.status = text_label(box, minimumWidth=230)
        row = gui.hBox(box)
        hint = "Select the significant inputs. Or click or drag over rows; Ctrl or Shift adds."
        button(row, "Select These", self._select_significant, hint)
        button(row, "Select None", lambda: self.select([]), "Clear the selection.")

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model, self._earlier = model, None

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def select(self, rows: list[str]) -> None:
        """Select the rows with these names."""
        self.selection = rows
        self.recompute()

    def _select_significant(self) -> None:
        if self.outcome is not None:
            self.select(self.outcome.heatmap.significant_rows())

    def job(self) -> Job | None:
        if self.model is None:
            return None
        display = Display(
            self.quantity,
            self.absolute,
            self.value_cut_off,
            self.t_cut_off,
            self.max_q if self.mask_by_q else None,
            self.row_order,
            self.column_order,
            self.significance,
        )
        return partial(run, self.model, self._earlier, display, self.data, self.selection)

    def show_result(self) -> None:
        heatmap, significant, selected, absent = self.outcome or (None, None, None, [])
        self._earlier = heatmap or self._earlier
        self.plot.set_heatmap(heatmap)
        self.plot.set_selection(self.selection)
        self._suit_controls(heatmap)
        self.status.setText(
            heatmap.overview() if heatmap else NO_MODEL if self.model is None else ""
        )
        self.Warning.absent(name_list(absent), shown=bool(absent))
        self.Information.no_data(shown=bool(heatmap and self.selection) and self.data is None)
        self.Outputs.selected_features.send(selected)
        self.Outputs.significant_inputs.send(significant)

    def _suit_controls(self, heatmap: Heatmap | None) -> None:
        """Name the values as the model does, and offer only the inference that it has."""
        has_t = heatmap is None or heatmap.matrix.t_values is not None
        names = QUANTITIES | ({"values": heatmap.matrix.kind} if heatmap else {})
        self.quantities.set_options(names if has_t else {"values": names["values"]})
        cut = self.t_cut_off if self.quantity == "t_values" else self.value_cut_off
        self.controls.significance.setEnabled(has_t and not cut and not self.mask_by_q)
        for quantity, cut_off in self.cut_offs.items():
            cut_off.box.setVisible(quantity == (self.quantity if has_t else "values"))
        self.controls.mask_by_q.parent().setEnabled(
            heatmap is None or heatmap.matrix.q_values is not None
        )

    def send_report(self) -> None:
        if self.outcome is None:
            return
        items = {
            "Shown": self.outcome.heatmap.title,
            "Significant inputs": self.status.text(),
            "Selected": name_list(self.selection, most=30) or "nothing",
        }
        report_items(self, "", items)
        self.report_plot()
