"""The table of rows with their predicted labels, and the bars that explain one of them."""

from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QModelIndex, Qt
from Orange.widgets.visualize.utils.plotutils import AxisItem

from orangecontrib.discern.modelling.multilabel.predictions import Explanation, PredictedData

from ..common.columns import ColumnsModel, ColumnsView, bold_font
from ..common.plots import BLUE, GREY, ORANGE, Plot, translucent
from ..common.report import tooltip
from .name_axis import NameAxis

BARS = 12
WIDEST_TEXT = 230
FEW_LABELS = 10
"""With so few labels the crosses show every mistake, and need no lists beside them."""
DECISIONS = {
    (True, False): "Given",
    (False, False): "Not given",
    (True, True): "Given wrongly",
    (False, True): "Missed",
}


class PredictionsModel(ColumnsModel):
    """Ends in a column of probabilities per label: bold if given, crossed if mistaken."""

    def __init__(self) -> None:
        super().__init__(decimals=2)
        self.predicted: PredictedData | None = None
        self.first_label = 0

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        value = super().data(index, role)
        label = index.column() - self.first_label
        if self.predicted is None or label < 0:
            return value.removesuffix(".00") if self._is_count(index, role) else value
        cell = self.mapToSourceRows(index.row()), label
        given, wrong = (
            bool(self.predicted.prediction.labels[cell]),
            bool(self.predicted.mistakes[cell]),
        )
        if role == Qt.DisplayRole and wrong:
            return f"✗ {value}"
        if role == Qt.BackgroundRole and (given or wrong):
            return translucent(ORANGE if wrong else BLUE, 80)
        if role == Qt.FontRole and given:
            return bold_font()
        if role == Qt.ToolTipRole:
            return tooltip(f"{DECISIONS[given, wrong]}: {self.predicted.model.labels[label]}")
        return value

    def _is_count(self, index: QModelIndex, role: int) -> bool:
        return role == Qt.DisplayRole and self.headers[index.column()] == "Mistakes"


class PredictionsView(ColumnsView):
    def __init__(self) -> None:
        self.predictions = PredictionsModel()
        super().__init__(self.predictions)

    def set_predicted(self, predicted: PredictedData | None) -> None:
        """Show one row per row of the data."""
        model = self.predictions
        model.predicted = predicted
        if predicted is None:
            self.set_columns({})
            return
        leading = {**predicted.row_names(), **predicted.summary}
        headers = [f"P({label})" for label in predicted.model.labels]
        model.first_label = len(leading)
        model.set_columns(
            leading | dict(zip(headers, predicted.prediction.probabilities.T, strict=True))
        )
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.AscendingOrder)
        unneeded = ("Missed labels", "Wrong labels") if len(headers) <= FEW_LABELS else ()
        for column, title in enumerate(model.headers):
            self.setColumnHidden(column, title in unneeded)
            # Measuring the cells of every label would be slow.
            cells = self.sizeHintForColumn(column) if column < len(leading) else 60
            header.resizeSection(
                column, min(WIDEST_TEXT, max(cells, header.sectionSizeHint(column)))
            )


class ContributionPlot(Plot):
    """Bars for the features that move one score the most."""

    def __init__(self) -> None:
        self.names = NameAxis("left", 340)
        axes = {"left": self.names, "bottom": AxisItem("bottom")}
        super().__init__("Change from an average row", "Feature", axisItems=axes)
        self.invertY()
        self.setMinimumHeight((BARS + 6) * self.names.line_height())
        self.set_legend([("Pushes toward the label", BLUE), ("Pushes away", ORANGE)])

    def set_explanation(self, explanation: Explanation | None) -> None:
        """Draw the largest contributions, largest on top."""
        self.reset(shown=explanation is not None)
        if explanation is None:
            return
        sizes = explanation.contributions[:BARS]
        pairs = zip(explanation.features[:BARS], explanation.values, strict=False)
        self.names.set_names([f"{name} = {value:.3g}" for name, value in pairs])
        self.addItem(
            pg.BarGraphItem(
                x0=0,
                x1=sizes,
                y=[i + 0.5 for i in range(len(sizes))],
                height=0.75,
                pen=pg.mkPen(None),
                brushes=[BLUE if size > 0 else ORANGE for size in sizes],
            )
        )
        self.addLine(x=0, pen=GREY)
        self.setYRange(0, len(sizes), padding=0)
