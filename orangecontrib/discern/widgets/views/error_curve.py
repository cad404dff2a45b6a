"""Cross-validated error against the number of variables."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, Signal

from orangecontrib.discern.algorithms.arrays import Array

from ..common.plots import BLUE, GREY, ORANGE, Plot


class ErrorCurvePlot(Plot):
    """A click picks a number of variables."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Number of variables", "Cross-validated error (%)")
        self.setToolTip("Click to choose the number of variables.")
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_curve(self, curve: Array, chosen: int, full_error: float) -> None:
        """Draw (2, points) sizes and errors, the model's size, and the full spectrum's error."""
        self.reset(shown=curve.size > 0)
        if not curve.size:
            return
        marks = {"symbol": "o", "symbolSize": 7, "symbolBrush": BLUE, "symbolPen": None}
        self.plot(curve[0], 100 * curve[1], pen=pg.mkPen(BLUE, width=2), **marks)
        self.addLine(x=chosen, pen=pg.mkPen(GREY, width=2))
        key = [("Selected variables", BLUE), (f"This model: {chosen}", GREY)]
        if not np.isnan(full_error):
            self.addLine(y=100 * full_error, pen=pg.mkPen(ORANGE, width=2, style=Qt.DashLine))
            key.append(("Full spectrum", ORANGE))
        self.set_legend(key)
        self.setYRange(0, 105 * max(np.nanmax([*curve[1], full_error]), 0.01), padding=0.02)
        self.setXRange(0, max(curve[0, -1], chosen) + 1, padding=0)

    def _clicked(self, event: Any) -> None:
        area = self.getViewBox()
        if self.plotItem.isVisible() and area.sceneBoundingRect().contains(event.scenePos()):
            self.picked.emit(max(1, round(area.mapSceneToView(event.scenePos()).x())))
