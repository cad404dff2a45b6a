"""Array types, checks of arrays, and walking over large inputs in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = Any
"""A two-dimensional NumPy array, possibly memory-mapped, or a SciPy CSR matrix."""

CHUNK_CELLS = 2_000_000


def chunks(length: int, width: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
    """Split `length` rows of `width` values into slices of about `cells` values."""
    step = max(1, cells // max(1, width))
    for start in range(0, length, step):
        yield slice(start, min(start + step, length))


def dense(matrix: Matrix) -> Array:
    """Return `matrix` as a NumPy array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def checked_weights(weights: Array) -> Array:
    """Return row weights as a flat array, or refuse them."""
    weights = np.asarray(weights, dtype=float).ravel()
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("Instance weights must be known, not negative, and not all zero.")
    return weights


def check_squares(squares: Array) -> None:
    """Refuse features whose sums of squares have overflowed."""
    if not np.isfinite(squares).all():
        raise ValueError(
            "A feature has values too large to compute with (over 1e150). Rescale it, or empty "
            "such cells if they stand for missing values."
        )
