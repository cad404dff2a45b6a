"""The usual preprocessings of spectra, each a view in which to compare them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array

FEWEST_ORDERED = 20
WIDTHS = (1, 3, 9, 27)
PADDING = 4 * WIDTHS[-1]


class View(NamedTuple):
    """Standard normal variate or not, then a Gaussian derivative, then scaled columns or not."""

    snv: bool = False
    order: int = 0
    width: int = 0
    scaled: bool = False

    def __str__(self) -> str:
        derivative = f"{('', '1st', '2nd')[self.order]} derivative (width {self.width})"
        steps = ["SNV"] * self.snv + [derivative] * (self.order > 0) + ["autoscaled"] * self.scaled
        return ", ".join(steps) or "raw"


def is_ordered(X: Array) -> bool:
    """Tell whether neighbouring columns are much more alike than others, as along a spectrum."""
    if X.shape[1] < FEWEST_ORDERED:
        return False
    rows = X[:: 1 + len(X) // 100]
    shuffled = np.random.default_rng(0).permutation(X.shape[1])
    standardised = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-300)
    return any(
        np.square(np.diff(part)).sum() < share * np.square(np.diff(part[:, shuffled])).sum()
        for part, share in ((rows, 0.2), (standardised, 0.5))
    )


def derivatives(X: Array, widths: Iterable[int] = WIDTHS) -> list[tuple[int, int]]:
    """Return the (order, width) of the derivatives that suit the data; none if it has no order."""
    fitting = [width for width in widths if 6 * width <= X.shape[1]] if is_ordered(X) else []
    return [(order, width) for order in (1, 2) for width in fitting]


def snv_choices(X: Array) -> list[bool]:
    """The standard normal variate of a few columns would mean nothing."""
    return [False, True] if X.shape[1] >= FEWEST_ORDERED else [False]


def snv(X: Array) -> Array:
    """Return each row with mean 0 and standard deviation 1."""
    centred = X - X.mean(axis=1, keepdims=True)
    return centred / (np.sqrt(np.square(centred).mean(axis=1, keepdims=True)) + 1e-300)


def viewed(X: Array, views: Iterable[View]) -> Iterator[Array]:
    """Yield X in each view, unscaled. Neighbouring views share their transforms."""
    columns, kind, spectrum = X.shape[1], None, None
    size = fft.next_fast_len(columns + 2 * PADDING, real=True)
    for view in views:
        if view.snv != kind:
            kind, base, spectrum = view.snv, snv(X) if view.snv else X, None
        if not view.order:
            yield base
            continue
        if spectrum is None:
            spectrum = fft.rfft(np.pad(base, ((0, 0), (PADDING, size - columns - PADDING)), "edge"))
        response = _response(view.order, view.width, size)
        yield fft.irfft(spectrum * response, size)[:, PADDING : PADDING + columns]


def undone(weights: Array, view: View) -> Array:
    """Return the (columns, k) weights that score as `weights` do on the view's derivative."""
    if not view.order:
        return weights
    columns = len(weights)
    size = fft.next_fast_len(columns + 2 * PADDING, real=True)
    padded = np.pad(weights.T, ((0, 0), (PADDING, size - columns - PADDING)))
    spread = fft.irfft(fft.rfft(padded) * _response(view.order, view.width, size).conj(), size)
    return np.add.reduceat(spread, np.r_[0, PADDING + np.arange(1, columns)], axis=1).T


@lru_cache(maxsize=64)
def _response(order: int, width: int, size: int) -> Array:
    taps = gaussian_filter1d(
        np.eye(1, 8 * width + 1, 4 * width)[0], width, order=order, mode="constant"
    )
    return fft.rfft(np.roll(np.pad(taps - taps.mean(), (0, size - len(taps))), -4 * width))
