"""A zoomable grid of coloured cells with named rows and columns, in which rows are selected."""

from collections.abc import Collection
from functools import partial
from html import escape
from itertools import groupby
from math import ceil, floor
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, QSignalBlocker, Qt, Signal
from AnyQt.QtGui import QColor, QHelpEvent, QPainterPath
from AnyQt.QtWidgets import (
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGridLayout,
    QScrollBar,
    QToolTip,
    QWidget,
)
from Orange.widgets.visualize.utils.plotutils import AxisItem

from orangecontrib.discern.algorithms.seriation import pooled
from orangecontrib.discern.modelling.heatmap import Heatmap

from ..common.plots import GREEN, GREY, Plot, translucent
from ..common.report import tooltip
from .name_axis import NameAxis

# ColorBrewer's colour-blind-safe RdBu and Purples.
SIGNED = pg.ColorMap(None, ["#2166AC", "#67A9CF", "#F7F7F7", "#EF8A62", "#B2182B"])
ABSOLUTE = pg.ColorMap(None, ["#F7F7F7", "#9E9AC8", "#3F007D"])


class _Grid(pg.ViewBox):
    """The left button picks rows; the wheel and the other buttons zoom and pan."""

    picked = Signal(range, object)

    def __init__(self) -> None:
        super().__init__(enableMenu=False, invertY=True, defaultPadding=0)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            self._pick(event.pos(), event)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
        elif event.isFinish():
            self.rbScaleBox.hide()
            self._pick(event.buttonDownPos(), event)
        else:
            event.accept()
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def _pick(self, start: QPointF, event: Any) -> None:
        event.accept()
        top, bottom = sorted(floor(self.mapToView(point).y()) for point in (start, event.pos()))
        self.picked.emit(range(max(top, 0), max(bottom + 1, 0)), event.modifiers())


class HeatmapPlot(Plot):
    """Draws a `Heatmap` at no more cells than there are pixels."""

    selected = Signal(list)

    def __init__(self) -> None:
        self.grid = _Grid()
        self.row_axis, self.column_axis = NameAxis("left", 290), NameAxis("bottom", 130)
        axes = {"left": self.row_axis, "bottom": self.column_axis}
        super().__init__(zoom=True, viewBox=self.grid, axisItems=axes)
        self.hideButtons()
        self.setMinimumSize(480, 320)
        self.heatmap: Heatmap | None = None
        self.selection: set[str] = set()
        self.backdrop = QGraphicsRectItem()
        self.backdrop.setBrush(QColor(GREY))
        self.backdrop.setPen(pg.mkPen(None))
        self.image = pg.ImageItem(axisOrder="row-major")
        self.outline = QGraphicsPathItem()
        self.outline.setPen(pg.mkPen(GREEN, width=2))
        self.outline.setBrush(translucent(GREEN, 30))
        for item in (self.backdrop, self.image, self.outline):
            self.addItem(item)
        self.scale_bar = _ScaleBar()
        self.plotItem.layout.addItem(self.scale_bar, 2, 3)
        self.grid.picked.connect(self._pick)
        self.grid.sigRangeChanged.connect(self._paint_cells)
        self.grid.sigResized.connect(self._resized)
        self.grid.sigRangeChangedManually.connect(self._leave_zoom)
        self._named: bool | None = True

    def set_heatmap(self, heatmap: Heatmap | None) -> None:
        """Show `heatmap`; the zoom stays while the model is the same."""
        same = heatmap and self.heatmap and heatmap.matrix is self.heatmap.matrix
        self.heatmap = heatmap
        self.plotItem.setVisible(heatmap is not None)
        if heatmap is None:
            return
        matrix, absolute = heatmap.matrix, heatmap.display.absolute
        self.row_axis.set_names([matrix.rows[i] for i in heatmap.rows])
        self.column_axis.set_names([matrix.columns[i] for i in heatmap.columns])
        self.set_titles("Label or class", "Feature")
        self.set_legend([("Cannot be estimated", GREY)] if heatmap.has_missing else [])
        colours = ABSOLUTE if absolute else SIGNED
        levels = (0 if absolute else -heatmap.limit, heatmap.limit)
        self.image.setColorMap(colours)
        self.image.setLevels(levels)
        self.scale_bar.describe(
            f"|{heatmap.title}|" if absolute else heatmap.title, colours, levels
        )
        if not same:
            rows, columns = heatmap.cells.shape
            self.grid.setLimits(xMin=0, xMax=columns, yMin=0, yMax=rows, minXRange=1, minYRange=1)
            self.zoom(named=True)
        self._paint_cells()

    def set_selection(self, names: Collection[str]) -> None:
        """Outline the rows with these names."""
        self.selection = set(names)
        self.row_axis.mark(self.selection)
        self._outline_selection()

    def zoom(self, named: bool) -> None:
        """Show as many cells as can all be named, or else the whole matrix."""
        self._named = named
        if self.heatmap is not None:
            line = self.row_axis.line_height() if named else 1e-6
            rows, columns = self.heatmap.cells.shape
            self.grid.setRange(
                xRange=(0, min(columns, max(1, self.grid.width() // line))),
                yRange=(0, min(rows, max(1, self.grid.height() // line))),
            )

    def scroll_to(self, axis: int, start: int) -> None:
        """Make this column (axis 0) or row (axis 1) the first in view."""
        shift = [0.0, 0.0]
        shift[axis] = start - self.grid.viewRange()[axis][0]
        self._leave_zoom()
        self.grid.translateBy(shift)

    def tooltip_at(self, point: QPointF) -> str:
        """Return the tooltip for a point of the scene."""
        if self.heatmap is None or not self.grid.sceneBoundingRect().contains(point):
            return ""
        at = self.grid.mapSceneToView(point)
        row, column = np.clip([at.y(), at.x()], 0, np.subtract(self.heatmap.cells.shape, 1))
        return tooltip(*self.heatmap.describe(int(row), int(column)))

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        QToolTip.showText(event.globalPos(), self.tooltip_at(self.mapToScene(event.pos())), self)
        return True

    def _leave_zoom(self) -> None:
        """The user has chosen a view, which resizing must keep."""
        self._named = None

    def _resized(self) -> None:
        if self._named is not None:
            self.zoom(self._named)
        self._paint_cells()

    def _paint_cells(self) -> None:
        """Draw only what is in view: that is quick, and saved SVG is not clipped."""
        if self.heatmap is None:
            return
        (left, right), (top, bottom) = (
            (max(0, floor(low)), ceil(high)) for low, high in self.grid.viewRange()
        )
        cells = self.heatmap.cells[top:bottom, left:right]
        if cells.size:
            pixels = (max(1, int(self.grid.height())), max(1, int(self.grid.width())))
            self.image.setImage(pooled(cells, pixels), autoLevels=False)
            self.backdrop.setRect(left, top, cells.shape[1], cells.shape[0])
            self.image.setRect(self.backdrop.rect())
            self._outline_selection()

    def _outline_selection(self) -> None:
        area, path = self.backdrop.rect(), QPainterPath()
        top = int(area.top())
        names = self.row_axis.names[top : int(area.bottom())]
        for chosen, run in groupby(name in self.selection for name in names):
            height = len(list(run))
            if chosen:
                path.addRect(area.left(), top, area.width(), height)
            top += height
        self.outline.setPath(path)

    def _pick(self, rows: range, modifiers: Qt.KeyboardModifier) -> None:
        names = set(self.row_axis.names[rows.start : rows.stop])
        if modifiers & Qt.ControlModifier:
            names ^= self.selection
        elif modifiers & Qt.ShiftModifier:
            names |= self.selection
        self.selected.emit(sorted(names))


class _ScaleBar(pg.PlotItem):
    """The legend of the colours."""

    def __init__(self) -> None:
        self.axis = AxisItem("right")
        super().__init__(enableMenu=False, axisItems={"right": self.axis})
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.showAxis("right")
        self.axis.setStyle(maxTickLevel=0)
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.setContentsMargins(12, 0, 0, 0)
        self.setFixedWidth(98)
        self.axis.enableAutoSIPrefix(False)
        self.axis.setWidth(68)
        self.strip = pg.ImageItem(np.linspace(0, 1, 256)[:, None], axisOrder="row-major")
        self.addItem(self.strip)

    def describe(self, title: str, colours: pg.ColorMap, levels: tuple[float, float]) -> None:
        low, high = levels
        self.strip.setColorMap(colours)
        self.strip.setRect(QRectF(0, low, 1, high - low))
        self.setRange(xRange=(0, 1), yRange=levels, padding=0)
        self.axis.setLabel(escape(title))


class HeatmapView(QWidget):
    """A `HeatmapPlot` with scroll bars."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = HeatmapPlot()
        self.bars = [QScrollBar(Qt.Horizontal), QScrollBar(Qt.Vertical)]
        layout = QGridLayout(self, spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot, 0, 0)
        for axis, bar in enumerate(self.bars):
            layout.addWidget(bar, 1 - axis, axis)
            bar.setRange(0, 0)
            bar.valueChanged.connect(partial(self.plot.scroll_to, axis))
        self.plot.grid.sigStateChanged.connect(self._follow_plot)

    def _follow_plot(self) -> None:
        counts = len(self.plot.column_axis.names), len(self.plot.row_axis.names)
        for bar, count, (low, high) in zip(
            self.bars, counts, self.plot.grid.viewRange(), strict=True
        ):
            with QSignalBlocker(bar):
                bar.setRange(0, max(0, ceil(count - (high - low) - 1e-6)))
                bar.setPageStep(round(high - low))
                bar.setValue(round(low))
