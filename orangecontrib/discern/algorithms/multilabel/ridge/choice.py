"""Picks the solver that suits the shape of the data."""

from functools import partial
from typing import Any

from orangecontrib.discern.algorithms.multilabel.ridge.dual import DualSolver
from orangecontrib.discern.algorithms.multilabel.ridge.fit import Solver
from orangecontrib.discern.algorithms.multilabel.ridge.iterative import IterativeSolver
from orangecontrib.discern.algorithms.multilabel.ridge.patterns import (
    PatternSolver,
    pattern_variances,
)
from orangecontrib.discern.algorithms.multilabel.ridge.primal import PrimalSolver
from orangecontrib.discern.algorithms.multilabel.targets import Targets
from orangecontrib.discern.algorithms.progress import Progress

DIRECT_SIZE = 5_000
"""Gram matrices are used while all of them together are no larger than this, squared."""

LARGEST_GRAM = 12_000
"""The most rows or columns, whichever are fewer, for what needs a Gram matrix."""


def fits_directly(size: int, targets: Targets) -> bool:
    """Tell whether a Gram matrix of this size per pattern of unknown labels is affordable."""
    return len(targets.patterns) * size**2 <= DIRECT_SIZE**2


def make_solver(design: Any, targets: Targets, progress: Progress, direct: bool = False) -> Solver:
    """Return the primal or the dual solver, whichever is smaller, or the iterative one.

    `direct` rules out the iterative solver, which needs a ridge and explicit features.
    """
    rows, columns = design.shape
    size = min(rows, columns)
    build = DualSolver if columns >= rows else PrimalSolver
    affordable = fits_directly(size, targets)
    if targets.complete and (affordable or direct):
        return build(design, targets, progress)
    by_pattern = PatternSolver(design, targets, build, keep=affordable)  # type: ignore[arg-type]
    if affordable or direct:
        return by_pattern
    quick = len(targets.patterns) * size**3 <= DIRECT_SIZE**3
    variances = partial(pattern_variances, by_pattern) if quick else None
    return IterativeSolver(design, targets, variances)
