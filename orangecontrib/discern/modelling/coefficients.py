"""What a model shows of itself in Coefficient Heatmap."""

from dataclasses import dataclass

from orangecontrib.discern.algorithms.arrays import Array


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
