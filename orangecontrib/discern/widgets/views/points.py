"""Plots of rows as points, which have tooltips and can be selected."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt, Signal
from Orange.data import DiscreteVariable

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.modelling.discriminant.class_model import ClassModelOverview
from orangecontrib.discern.modelling.discriminant.spectra import SampleMap

from ..common.plots import GREY, Plot, translucent
from ..common.report import tooltip
from .spectra import class_colours, class_legend

MOST_POINTS = 5000
CLICK_PIXELS = 6


class _Lasso(pg.ViewBox):
    """The left button picks a point or a rectangle; the wheel and other buttons zoom and pan."""

    picked = Signal(QRectF, object)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            area = QRectF(event.pos(), event.pos())
            self._pick(
                area.adjusted(-CLICK_PIXELS, -CLICK_PIXELS, CLICK_PIXELS, CLICK_PIXELS), event
            )

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
        elif event.isFinish():
            self.rbScaleBox.hide()
            self._pick(QRectF(event.buttonDownPos(), event.pos()).normalized(), event)
        else:
            event.accept()
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def _pick(self, area: QRectF, event: Any) -> None:
        event.accept()
        self.picked.emit(self.childGroup.mapRectFromParent(area), event.modifiers())


class PointsPlot(Plot):
    """Points coloured by class; those of unknown class are grey crosses."""

    selected = Signal(list)

    def __init__(self) -> None:
        self.lasso = _Lasso(enableMenu=False)
        super().__init__(zoom=True, viewBox=self.lasso)
        self.lasso.picked.connect(self._pick)
        self.places = np.zeros((0, 2))
        self.selection: set[int] = set()
        self.rings = pg.ScatterPlotItem(size=14, brush=None)

    def show_points(
        self, places: Array, codes: Array, names: Sequence[str], target: DiscreteVariable
    ) -> Array:
        """Draw (rows, 2) places, and return the rows drawn."""
        self.reset(shown=True)
        self.places, rows = places, np.flatnonzero(np.isfinite(places).all(axis=1))
        if len(rows) > MOST_POINTS:
            rows = np.random.default_rng(0).choice(rows, MOST_POINTS, replace=False)
        colours, classes = [*class_colours(target), GREY], [*target.values, "Unlabelled"]
        present = np.unique(codes[rows])
        for code in present:
            own = rows[codes[rows] == code]
            style = {"brush": translucent(colours[code], 200), "symbol": "x" if code < 0 else "o"}
            tips = [tooltip(names[row], classes[code]) for row in own]
            self.addItem(
                pg.ScatterPlotItem(
                    *places[own].T, size=8, pen=None, data=tips, hoverable=True, tip=_tip, **style
                )
            )
        self.addItem(self.rings)
        unknown = [("Unlabelled", GREY)] if -1 in present else []
        self.key_entries = [*class_legend(target, present[present >= 0]), *unknown]
        self.set_legend(self.key_entries)
        self.enableAutoRange()
        return rows

    def set_selection(self, rows: Collection[int]) -> None:
        """Ring these rows."""
        self.selection = {row for row in rows if row < len(self.places)}
        ringed = self.places[sorted(self.selection)[:MOST_POINTS]]
        self.rings.setData(*ringed.T, pen=pg.mkPen(self.text_colour(), width=1.5))

    def _pick(self, area: QRectF, modifiers: Qt.KeyboardModifier) -> None:
        x, y = self.places.T
        inside = (area.left() <= x) & (x <= area.right()) & (area.top() <= y) & (y <= area.bottom())
        rows = set(np.flatnonzero(inside).tolist())
        self.selected.emit(sorted(rows | self.selection if modifiers & Qt.ShiftModifier else rows))


def _tip(data: str, **_place: float) -> str:
    return data


class DirectionsPlot(PointsPlot):
    """The rows in the first two discriminant directions."""

    def show_samples(self, samples: SampleMap) -> None:
        """Draw the rows; with one direction, against the row number."""
        count, directions = samples.coordinates.shape
        if not directions:
            self.reset()
            return
        places = np.column_stack([samples.coordinates, np.arange(1, count + 1)])[:, :2]
        drawn = self.show_points(
            places, samples.codes, samples.names, samples.data.domain.class_var
        )
        part = f" ({len(drawn)} random rows)" if len(drawn) < count else ""
        second = "Row" if directions == 1 else "Second discriminant direction"
        self.set_titles(f"First discriminant direction{part}", second)
        self.set_heading("Training rows: new ones will be less well separated")


class LimitPlot(PointsPlot):
    """Each class's training rows against its acceptance limit."""

    def show_classes(self, overview: ClassModelOverview) -> None:
        """Draw the classes side by side."""
        model, distances = overview.model, overview.distances
        target, codes = model.domain.class_var, np.nan_to_num(overview.codes, nan=-1).astype(int)
        x = (
            np.argsort(np.argsort(np.where(np.isnan(distances), np.inf, codes), kind="stable"))
            + 1.0
        )
        self.show_points(np.column_stack([x, distances]), codes, overview.names, target)
        pen = pg.mkPen(self.text_colour(), width=2, style=Qt.DashLine)
        for name, limit in zip(model.classes, model.class_columns()["Limit"], strict=True):
            own = x[(codes == target.values.index(name)) & ~np.isnan(distances)]
            if len(own):
                self.plot([own.min() - 0.5, own.max() + 0.5], [limit, limit], pen=pen)
        self.set_selection(np.flatnonzero(overview.outlying).tolist())
        kind = (
            "Full distance" if model.method == "simca" else "Distance, with the specimen held out"
        )
        self.set_titles("Training row, by class", kind)
        self.set_heading(f"Dashed: the limit at alpha = {model.alpha:g}. Ringed: set aside.")
