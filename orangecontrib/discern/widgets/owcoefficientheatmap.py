"""Coefficient Heatmap: which features matter for which labels."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.discern.algorithms.progress import Progress
from orangecontrib.discern.modelling.heatmap import Display, Heatmap, coefficients_of
from orangecontrib.discern.modelling.matching import name_list
from orangecontrib.discern.widgets.common.background import BackgroundWidget, Job
from orangecontrib.discern.widgets.common.controls import Choice
from orangecontrib.discern.widgets.common.report import report_items
from orangecontrib.discern.widgets.views.heatmap import HeatmapView

QUANTITIES = {"values": "Coefficients", "t_values": "t-values"}
COLUMN_ORDERS = {"data": "As in the data", "strength": "Strongest first", "clustered": "Clustered"}
ROW_ORDERS = {**COLUMN_ORDERS, "peak": "By strongest label"}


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
    graph_name = "plot"

    class Inputs:
        model = Input("Model", Model)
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
        self.quantities = Choice(
            box,
            self,
            "quantity",
            QUANTITIES,
            self.recompute,
            tooltip="A t-value is a coefficient divided by its standard error.",
        )
        gui.checkBox(
            box,
            self,
            "absolute",
            "Absolute values",
            callback=self.recompute,
            tooltip="Colour by size alone, whatever the sign.",
        )
        box = gui.vBox(self.controlArea, "Blank out cells")
        spin = partial(
            gui.doubleSpin,
            box,
            self,
            callback=self.recompute,
            alignment=Qt.AlignRight,
            controlWidth=85,
            keyboardTracking=False,
        )
        hint = "Cells no larger than this, whatever their sign, are blank. 0 shows them all."
        self.cut_offs = {
            "values": spin(
                "value_cut_off", 0, 9999, 0.01, label="Size up to:", decimals=3, tooltip=hint
            ),
            "t_values": spin(
                "t_cut_off", 0, 9999, 0.5, label="|t| up to:", decimals=2, tooltip=hint
            ),
        }
        spin(
            "max_q",
            0.001,
            1,
            0.01,
            label="q-value over:",
            decimals=3,
            checked="mask_by_q",
            checkCallback=self.recompute,
            tooltip="The expected share of false discoveries among the cells that stay.",
        )

    def _add_layout_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Order and zoom")
        hint = "Strength is the largest absolute value. Clustering puts similar patterns together."
        Choice(box, self, "row_order", ROW_ORDERS, self.recompute, "Rows:", hint)
        Choice(box, self, "column_order", COLUMN_ORDERS, self.recompute, "Columns:", hint)
        self._add_buttons(
            box,
            (
                "Show All",
                "Fit the whole matrix. The mouse wheel zooms.",
                lambda: self.plot.zoom(named=False),
            ),
            (
                "Show Names",
                "Zoom until every row and column is named.",
                lambda: self.plot.zoom(named=True),
            ),
        )
        box = gui.vBox(self.controlArea, "Significant inputs and selection")
        self.status = gui.widgetLabel(box, wordWrap=True, textFormat=Qt.PlainText)
        self._add_buttons(
            box,
            (
                "Select These",
                "Select the significant inputs. Or click or drag over rows; Ctrl or Shift adds.",
                self._select_significant,
            ),
            ("Select None", "Clear the selection.", lambda: self.select([])),
        )

    def _add_buttons(self, box: QWidget, *buttons: tuple[str, str, Callable[[], None]]) -> None:
        row = gui.hBox(box)
        for text, hint, action in buttons:
            gui.button(row, self, text, action, tooltip=hint, autoDefault=False)

    def sizeHint(self) -> QSize:
        return QSize(1150, 660)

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
        )
        return partial(run, self.model, self._earlier, display, self.data, self.selection)

    def show_result(self) -> None:
        heatmap, significant, selected, absent = self.outcome or (None, None, None, [])
        self._earlier = heatmap or self._earlier
        self.plot.set_heatmap(heatmap)
        self.plot.set_selection(self.selection)
        self._suit_controls(heatmap)
        self.status.setText(heatmap.overview() if heatmap else "")
        self.Warning.absent(name_list(absent), shown=bool(absent))
        self.Information.no_data(shown=bool(heatmap and self.selection) and self.data is None)
        self.Outputs.selected_features.send(selected)
        self.Outputs.significant_inputs.send(significant)

    def _suit_controls(self, heatmap: Heatmap | None) -> None:
        """Name the values as the model does, and offer only the inference that it has."""
        has_t = heatmap is None or heatmap.matrix.t_values is not None
        names = QUANTITIES | ({"values": heatmap.matrix.kind} if heatmap else {})
        self.quantities.set_options(names if has_t else {"values": names["values"]})
        for quantity, spin in self.cut_offs.items():
            spin.box.setVisible(quantity == (self.quantity if has_t else "values"))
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
