"""A model's coefficients, filtered and ordered for display, and its significant inputs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from Orange.base import Model
from Orange.data import Table

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.algorithms.seriation import row_order
from orangecontrib.discern.data.tables import column_table, listed, with_features


@dataclass(frozen=True)
class CoefficientMatrix:
    """The result of `model.coefficient_matrix(progress)`. Arrays are (rows, columns).

    NaN marks what cannot be estimated. `t_values` and `q_values` are None for a model that has
    no inference.

    Attributes
    ----------
    kind : what `values` are, such as "Standardised coefficient"
    rows : the name of each coded feature, such as "colour=red"
    sources : for each row, the name of the feature it comes from, such as "colour"
    columns : the names of the labels or classes
    """

    kind: str
    rows: tuple[str, ...]
    sources: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array
    t_values: Array | None = None
    q_values: Array | None = None


FALSE_DISCOVERIES = 0.05
PAPER_CUT_OFF = 2.0
"""Bierman calls an input significant where |t| exceeds this."""


@dataclass(frozen=True)
class Display:
    """What to show. `quantity` is "values" or "t_values"; the orders are those of `row_order`.

    Where no cell is filtered out, `significance` goes by "q" or, as in the paper, by "t".
    """

    quantity: str = "values"
    absolute: bool = False
    value_cut_off: float = 0.0
    t_cut_off: float = 0.0
    max_q: float | None = None
    row_order: str = "strength"
    column_order: str = "data"
    significance: str = "q"

    def suited_to(self, matrix: CoefficientMatrix) -> Self:
        """Fall back on the values themselves if the model has no t-values."""
        return self if matrix.t_values is not None else replace(self, quantity="values")


def coefficients_of(model: Model, progress: Progress = silent) -> CoefficientMatrix:
    """Return the model's coefficients, or raise ValueError if it has none."""
    if not hasattr(model, "coefficient_matrix"):
        raise ValueError(
            "This model has no coefficients to show. Connect a model from Canonical Shrinkage "
            "Regression or GDA Variable Selection."
        )
    matrix = model.coefficient_matrix(progress)
    if not matrix.values.size:
        raise ValueError("This model uses no features, so it has no coefficients to show.")
    return matrix


class Heatmap:
    """A `CoefficientMatrix` as `display` asks. An `earlier` heatmap of it lends its orders.

    Attributes
    ----------
    rows, columns : positions in the matrix, in the order shown
    cells : the values in that order; 0 where filtered out, NaN where they cannot be estimated
    limit : the magnitude at which the colours saturate
    significant, criterion : the matrix's cells that pass the filters, and the filters in words
    """

    def __init__(
        self, matrix: CoefficientMatrix, display: Display, earlier: Self | None = None
    ) -> None:
        self.matrix = matrix
        self.display = display = display.suited_to(matrix)
        self.title = matrix.kind if display.quantity == "values" else "t-value"
        values = getattr(matrix, display.quantity)
        self._values = np.abs(values) if display.absolute else values
        self._orders: dict[tuple, Array] = {} if earlier is None else earlier._orders
        self.columns = self._order(self._values.T, display.column_order)
        self.rows = self._order(
            self._values[:, self.columns], display.row_order, self.display.column_order
        )

        passing, self.criterion = self._filter(values)
        shown = np.where(passing | np.isnan(values), self._values, 0)
        self.cells = shown[np.ix_(self.rows, self.columns)].astype(np.float32)
        self.has_missing = bool(np.isnan(values).any())
        self.limit = _colour_limit(values)
        self.significant = passing
        if not self.criterion and matrix.t_values is not None and matrix.q_values is not None:
            self.significant = matrix.q_values <= FALSE_DISCOVERIES
            self.criterion = f"q-value ≤ {FALSE_DISCOVERIES:g}"
            if display.significance == "t":
                self.significant = np.abs(matrix.t_values) > PAPER_CUT_OFF
                self.criterion = f"|t-value| > {PAPER_CUT_OFF:g}"
        self.criterion = self.criterion or "a value other than 0"

    def overview(self) -> str:
        """Say how many inputs are significant, and by what criterion."""
        q_values = self.matrix.q_values
        if q_values is not None and "q-value" in self.criterion and np.isnan(q_values).all():
            return "No q-value can be estimated for this fit. Try the automatic ridge."
        count = self.significant.any(axis=1).sum()
        return f"{count:,} of {len(self.rows):,} features have {self.criterion}."

    def significant_rows(self) -> list[str]:
        """Return the names of the rows with a significant cell."""
        return [self.matrix.rows[i] for i in np.flatnonzero(self.significant.any(axis=1))]

    def significant_inputs(self) -> Table:
        """Return the paper's Table 6: each significant input, and the labels it matters for."""
        rows = np.flatnonzero(self.significant.any(axis=1))
        significant, values = self.significant[rows], self.matrix.values[rows]
        return column_table(
            "Significant inputs",
            {
                "Position": rows + 1,
                "Count": significant.sum(axis=1),
                "Input": self.significant_rows(),
                "Labels": listed(self.matrix.columns, significant),
                "Raises": listed(self.matrix.columns, significant & (values > 0)),
                "Lowers": listed(self.matrix.columns, significant & (values < 0)),
            },
        )

    def describe(self, row: int, column: int) -> list[str]:
        """Return lines about the cell shown at this place."""
        matrix, cell = self.matrix, (self.rows[row], self.columns[column])
        figures = {
            matrix.kind: matrix.values,
            "t-value": matrix.t_values,
            "q-value": matrix.q_values,
        }
        return [f"{matrix.rows[cell[0]]} → {matrix.columns[cell[1]]}"] + [
            f"{name}: " + ("cannot be estimated" if np.isnan(v[cell]) else f"{v[cell]:.3g}")
            for name, v in figures.items()
            if v is not None
        ]

    def selected_features(
        self, data: Table, rows: Collection[str]
    ) -> tuple[Table | None, list[str]]:
        """Return `data` with only the features behind these rows, and the features it lacks."""
        chosen, matrix = set(rows), self.matrix
        wanted = {s for row, s in zip(matrix.rows, matrix.sources, strict=True) if row in chosen}
        present = wanted & {variable.name for variable in data.domain.attributes}
        return with_features(data, present) if present else None, sorted(wanted - present)

    def _filter(self, values: Array) -> tuple[Array, str]:
        display = self.display
        cut_off = display.value_cut_off if display.quantity == "values" else display.t_cut_off
        passing = np.abs(values) > cut_off
        terms = [f"|{self.title}| > {cut_off:g}"] if cut_off else []
        if display.max_q is not None and self.matrix.q_values is not None:
            passing &= self.matrix.q_values <= display.max_q
            terms.append(f"q-value ≤ {display.max_q:g}")
        return passing, " and ".join(terms)

    def _order(self, values: Array, *methods: str) -> Array:
        key = (self.display.quantity, self.display.absolute, *methods)
        if key not in self._orders:
            self._orders[key] = row_order(values, methods[0])
        return self._orders[key]


def _colour_limit(values: Array) -> float:
    """A few outliers among thousands of cells must not wash out all the others."""
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.quantile(magnitudes, 0.998, method="higher")) if magnitudes.size else 1.0
