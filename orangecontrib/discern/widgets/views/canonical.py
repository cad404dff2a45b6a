"""The canonical correlations, with the share of each direction that the model keeps."""

import numpy as np
import pyqtgraph as pg

from orangecontrib.discern.algorithms.arrays import Array

from ..common.plots import BLUE, ORANGE, Plot

MOST_TICKS = 15


class CanonicalPlot(Plot):
    """Bars for the correlations and a line for the shrinkage factors."""

    def __init__(self) -> None:
        super().__init__("Canonical direction", "Correlation or factor")
        self.setToolTip(
            "Each direction is a blend of labels. The bar shows how well the features predict "
            "it;\nthe factor shows how much of it the model keeps, from 1 (all) to 0 (none)."
        )
        self.setYRange(0, 1.05, padding=0)
        self.set_legend(
            [("Canonical correlation", BLUE), ("Shrinkage factor (1 keeps all)", ORANGE)]
        )

    def show_directions(self, correlations: Array, factors: Array) -> None:
        """Draw the directions, strongest first."""
        count = len(correlations)
        self.reset(shown=count > 0)
        places = np.arange(1, count + 1)
        few = count <= MOST_TICKS
        self.getAxis("bottom").setTicks([[(i, str(i)) for i in places]] if few else None)
        if not count:
            return
        width = 0.7 if count <= 50 else 1.0
        self.addItem(
            pg.BarGraphItem(x=places, height=correlations, width=width, brush=BLUE, pen=None)
        )
        marks = {"symbol": "o", "symbolBrush": ORANGE, "symbolPen": None} if count <= 50 else {}
        self.plot(places, factors, pen=pg.mkPen(ORANGE, width=2), **marks)
        self.setXRange(0.4, count + 0.6, padding=0)
