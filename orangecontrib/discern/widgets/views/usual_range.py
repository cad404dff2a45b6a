"""One sample against the usual range of a class."""

import numpy as np
import pyqtgraph as pg

from orangecontrib.discern.modelling.discriminant.gaussian import GDAModel
from orangecontrib.discern.modelling.discriminant.verdicts import Judgement

from ..common.plots import BLUE, ORANGE, Plot, translucent
from .spectra import curve

MOST_NAMES = 15


class UsualRangePlot(Plot):
    """Both are drawn as differences from the middle of the range, or they would overlap."""

    def __init__(self) -> None:
        super().__init__(zoom=True)
        self.setMouseEnabled(True, False)

    def show_sample(self, judgement: Judgement, i: int) -> None:
        """Draw a specimen against its nearest class."""
        model, k = judgement.model, judgement.nearest[i]
        names, axis = model.features.names, model.features.axis
        self.reset(shown=bool(names))
        if not names:
            return
        low, high = model.usual(k)
        middle, sample = (low + high) / 2, judgement.spectra[i]
        along = axis is not None and axis.places.keys() >= set(names)
        x = (
            np.array([axis.places[name] for name in names])
            if axis and along
            else np.arange(1.0, len(names) + 1)
        )
        order = np.argsort(x)
        x, reach, sample = x[order], (high - middle)[order], (sample - middle)[order]
        pen, shade = pg.mkPen(ORANGE, width=2), translucent(BLUE, 90)
        if isinstance(model, GDAModel) or len(names) <= MOST_NAMES:
            width = max(np.ptp(x), 1) / 150
            self.addItem(
                pg.BarGraphItem(
                    x=x, y0=-reach, y1=reach, width=width, brush=shade, pen=pg.mkPen(None)
                )
            )
            self.plot(
                x, sample, pen=None, symbol="o", symbolSize=7, symbolBrush=ORANGE, symbolPen=None
            )
        else:
            for side in (reach, -reach):
                self.addItem(curve(x, side, "mean", pen=None, fillLevel=0, brush=shade))
            self.addItem(curve(x, sample, "peak", pen=pen))
        named = not along and len(names) <= MOST_NAMES
        self.getAxis("bottom").setTicks([list(zip(x, names, strict=True))] if named else None)
        self.invertX(bool(axis and along and axis.values[0] > axis.values[-1]))
        derived = any(variable.compute_value for variable in model.features.variables)
        self.set_titles(
            axis.title if axis and along else "Feature",
            "Difference from the class" + ", preprocessed" * derived,
        )
        self.set_legend([(judgement.names[i], ORANGE), (f"95% of {model.classes[k]}", BLUE)])
        self.set_heading(f"{judgement.names[i]}: {judgement.verdicts[i]}")
        self.enableAutoRange()
