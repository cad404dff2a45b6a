"""One label's held-out scores, its threshold, and what moving the threshold would do."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, Signal
from Orange.widgets.visualize.utils.plotutils import AxisItem

from orangecontrib.discern.algorithms.multilabel.thresholds.methods import LabelProfile

from ..common.plots import BLUE, GREEN, GREY, ORANGE, Plot, translucent


class ThresholdPlot(Plot):
    """Two histograms on the left axis, the measure on the right, and a line to drag."""

    threshold_dragged = Signal(float)

    def __init__(self) -> None:
        axes = {side: AxisItem(side) for side in ("left", "bottom", "right")}
        super().__init__(axisItems=axes)
        self.showAxis("right")
        self.line = pg.InfiniteLine(
            movable=True, pen=pg.mkPen(GREY, width=3), hoverPen=pg.mkPen(GREY, width=5)
        )
        self.line.setCursor(Qt.SizeHorCursor)
        self.line.setToolTip("Drag to set this label's threshold by hand.")
        self.line.setZValue(10)
        self.line.sigPositionChangeFinished.connect(
            lambda line: self.threshold_dragged.emit(float(line.value()))
        )

    def show_profile(self, profile: LabelProfile, cut: float, scale: str, measure: str) -> None:
        """Draw a label; `scale` and `measure` title the bottom and right axes."""
        self.reset(shown=True)
        edges = profile.edges
        top = max(profile.present.max(), profile.absent.max(), 1e-9)
        for shares, colour in ((profile.absent, BLUE), (profile.present, ORANGE)):
            fill = {"fillLevel": 0, "brush": translucent(colour, 120), "pen": colour}
            self.plot(edges, shares, stepMode="center", **fill)
        self._show_measure(profile, top)
        low, high = (edges[0], edges[-1])
        place = cut if np.isfinite(cut) else np.clip(cut, low, high)
        low, high = min(low, place), max(high, place)
        margin = 0.02 * (high - low)
        self.line.setBounds((low - margin, high + margin))
        self.line.setValue(place)
        self.addItem(self.line)
        self.setRange(xRange=(low, high), padding=0.03)
        self.setYRange(0, 1.05 * top, padding=0)
        self.set_titles(scale, "Share of rows", measure)
        self.set_legend(
            [
                ("Label absent", BLUE),
                ("Label present", ORANGE),
                (measure, GREEN),
                ("Threshold", GREY),
            ]
        )

    def _show_measure(self, profile: LabelProfile, top: float) -> None:
        """Stretch the curve to the histograms' height, and tick the right axis to match."""
        low = float(profile.measure.min())
        span = max(float(np.ptp(profile.measure)), 1e-6)
        self.plot(profile.edges, (profile.measure - low) / span * top, pen=pg.mkPen(GREEN, width=2))
        decimals = max(2, 1 - int(np.floor(np.log10(span))))
        steps = np.linspace(0, 1, 5)
        self.getAxis("right").setTicks(
            [[(s * top, f"{low + s * span:.{decimals}f}") for s in steps]]
        )
