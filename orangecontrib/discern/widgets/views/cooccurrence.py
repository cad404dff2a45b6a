"""The plot of which labels occur together."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.widgets.common.plots import BLUE, Plot, translucent
from orangecontrib.discern.widgets.common.report import tooltip

LONGEST_NAME = 22
SHADES = pg.ColorMap([0, 1], [translucent(BLUE, 0), translucent(BLUE, 255)])


class CooccurrencePlot(Plot):
    """Rows are numbered and named; columns carry the same numbers."""

    def __init__(self) -> None:
        super().__init__("… the share that also have this label", "Of the rows with this label …")
        self.names: Sequence[str] = ()
        self.shares: Array = np.empty((0, 0))
        self.image = pg.ImageItem(axisOrder="row-major")
        self.addItem(self.image)
        self.invertY(True)
        self.scale_bar = pg.ColorBarItem((0, 100), 12, SHADES, interactive=False)
        self.scale_bar.setImageItem(self.image, insert_in=self.plotItem)
        self.scale_bar.axis.setTicks([[(share, f"{share}%") for share in (0, 50, 100)]])
        self.scale_bar.axis.setStyle(hideOverlappingLabels=False)
        self.getAxis("left").setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 2.0)])
        self.scene().sigMouseMoved.connect(self._describe)

    def show_shares(self, names: Sequence[str], shares: Array) -> None:
        """Draw the square matrix `shares`, whose rows and columns are the first `names`."""
        self.names, self.shares = names[: len(shares)], shares
        short = [n if len(n) <= LONGEST_NAME else n[: LONGEST_NAME - 1] + "…" for n in self.names]
        self.getAxis("left").setTicks([[(i + 0.5, f"{n}  {i + 1}") for i, n in enumerate(short)]])
        self.getAxis("bottom").setTicks([[(i + 0.5, str(i + 1)) for i in range(len(short))]])
        self.image.clear()
        if short:
            self.image.setImage(100 * np.nan_to_num(shares), autoLevels=False)
            self.setRange(xRange=(0, len(short)), yRange=(0, len(short)), padding=0)

    def paintEvent(self, event: object) -> None:
        if self.scale_bar.axis.textPen().color() != self.text_colour():
            self.scale_bar.axis.setTextPen(self.text_colour())
        super().paintEvent(event)

    def _describe(self, position: QPointF) -> None:
        point = self.plotItem.vb.mapSceneToView(position)
        row, column = int(np.floor(point.y())), int(np.floor(point.x()))
        text = ""
        if 0 <= row < len(self.names) and 0 <= column < len(self.names):
            share = self.shares[row, column]
            rows = "No" if np.isnan(share) else f"{share:.0%} of the"
            text = tooltip(f"{rows} rows with {self.names[row]}", f"also have {self.names[column]}")
        self.setToolTip(text)
