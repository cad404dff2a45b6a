"""The samples in the first two discriminant directions."""

import numpy as np
import pyqtgraph as pg
from Orange.data import DiscreteVariable

from orangecontrib.discern.algorithms.arrays import Array

from ..common.plots import GREY, Plot, translucent
from .spectra import class_colours, class_legend

MOST_SAMPLES = 5000


class DirectionsPlot(Plot):
    """A scatter plot coloured by class, with unlabelled rows as grey crosses."""

    def __init__(self) -> None:
        super().__init__(zoom=True)

    def show_samples(self, coordinates: Array, groups: Array, target: DiscreteVariable) -> None:
        """Draw (rows, directions) coordinates; with one direction, against the row number."""
        self.reset(shown=coordinates.shape[1] > 0)
        if not coordinates.shape[1]:
            return
        rows = np.arange(len(groups))
        if len(rows) > MOST_SAMPLES:
            rows = np.random.default_rng(0).choice(len(rows), MOST_SAMPLES, replace=False)
        flat = coordinates.shape[1] == 1
        x, y, groups = (
            coordinates[rows, 0],
            rows + 1 if flat else coordinates[rows, 1],
            groups[rows],
        )
        colours = [*class_colours(target), GREY]
        codes = np.unique(groups)
        for code in codes:
            own = groups == code
            brush, symbol = translucent(colours[code], 200), "x" if code < 0 else "o"
            self.addItem(
                pg.ScatterPlotItem(x[own], y[own], size=8, pen=None, brush=brush, symbol=symbol)
            )
        part = f" ({MOST_SAMPLES} random rows)" if len(rows) < len(coordinates) else ""
        self.set_titles(
            f"First discriminant direction{part}",
            "Row" if flat else "Second discriminant direction",
        )
        unknown = [("Unlabelled", GREY)] if codes[0] < 0 else []
        self.set_legend([*class_legend(target, codes[codes >= 0]), *unknown])
        self.enableAutoRange()
