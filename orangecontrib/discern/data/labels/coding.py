"""Label columns as 0, 1 or NaN, however they are spelt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Table, Variable

from orangecontrib.discern.algorithms.arrays import Array, chunks, dense

from ..wording import name_list

NO_LABELS = (
    "The data has no labels. Choose them with Select Labels, "
    "or set the role of each label column to 'target' in the File widget."
)
_PRESENT = {"yes", "y", "true", "t", "+", "present", "positive", "x", "✓", "✔"}
_ABSENT = {"no", "n", "false", "f", "-", "absent", "negative"}
_UNKNOWN = {"?", "na", "n/a", "nan", "unknown"}
_NUMBERS = {1.0: True, 0.0: False, -1.0: False}
# Either value has a meaning alone, but side by side they are two different things.
_CLASHES = ({0.0, -1.0}, {"x", "y"})


@dataclass(frozen=True)
class Coding:
    """How to read one column as a label.

    Parameters
    ----------
    present : the values that mean "present"
    blank_is_absent : whether a blank means absent, and not unknown

    Examples
    --------
    >>> recipes, _ = load_benchmark("simulated-recipes")
    >>> select_labels(recipes, {"season": Coding(("winter",))}).Y.shape
    (300,)
    """

    present: tuple[str, ...]
    blank_is_absent: bool = False


def label_variable(name: str) -> DiscreteVariable:
    """Return a label in the coding that every part of the add-on outputs."""
    return DiscreteVariable(name, ("0", "1"))


def normalised(text: str) -> str | float:
    """Return what all spellings of one value share: "Yes" is "yes", and "1,0" is 1."""
    word = text.strip().casefold()
    try:
        return float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        return word


def truth_of(text: str) -> bool | None:
    """Tell whether `text` spells "present" or "absent"; None if it spells neither."""
    word = normalised(text)
    if isinstance(word, float):
        return _NUMBERS.get(word)
    return True if word in _PRESENT else False if word in _ABSENT else None


def evident_coding(values: Sequence[str]) -> Coding | None:
    """Return the coding of a column with these values, or None if it would be a guess.

    A blank means "absent" in a column that has no other way to say so.
    """
    truths = {value: truth_of(value) for value in values if not _is_unknown(value)}
    words = set(map(normalised, truths))
    if None in truths.values() or any(clash <= words for clash in _CLASHES):
        return None
    present = tuple(value for value, truth in truths.items() if truth)
    return Coding(present, blank_is_absent=0 < len(present) == len(truths))


def factorised(table: Table, variable: Variable) -> tuple[tuple[str, ...], Array]:
    """Return a column's distinct values as text, and each row's index in them (-1 if blank)."""
    column = table.get_column(variable)
    if variable.is_discrete:
        return variable.values, np.nan_to_num(column, nan=-1).astype(np.intp)
    if variable.is_string:
        indices, texts = pd.factorize(np.where(column == "", np.nan, column), sort=True)
        return tuple(map(str, texts)), indices
    indices, numbers = pd.factorize(column, sort=True)
    return tuple(f"{number:.15g}" for number in numbers), indices


def coded(values: Sequence[str], indices: Array, coding: Coding) -> Array:
    """Return a factorised column as 0, 1 or NaN."""
    present = set(map(normalised, coding.present))
    lookup = [1 if normalised(v) in present else np.nan if _is_unknown(v) else 0 for v in values]
    return np.array([*lookup, 0.0 if coding.blank_is_absent else np.nan])[indices]


def label_matrix(table: Table) -> tuple[tuple[str, ...], Array]:
    """Return the names of the targets and their (rows, labels) matrix of 0, 1 and NaN.

    The matrix is the table's own when that needs no recoding, so do not write to it.
    """
    variables = table.domain.class_vars
    if not variables:
        raise ValueError(NO_LABELS)
    stored = dense(table.Y).reshape(len(table), len(variables))
    to_recode = np.flatnonzero(~_already_coded(variables, stored))
    labels = stored.copy() if len(to_recode) else stored
    for k in to_recode:
        labels[:, k] = label_column(table, variables[k])
    return tuple(variable.name for variable in variables), labels


def unclear(name: str, values: Sequence[str]) -> ValueError:
    """Return the error for a column that has no evident coding."""
    return ValueError(
        f"It is unclear which value of '{name}' ({name_list(values)}) means that the label is "
        "present. Say so in Select Labels, or spell the labels 0/1 or yes/no. For one class "
        "per row, use GDA Variable Selection and Test and Score."
    )


def _is_unknown(text: str) -> bool:
    return text.strip().casefold() in _UNKNOWN


def _already_coded(variables: Sequence[Variable], stored: Array) -> Array:
    """Tell for each column whether its stored numbers are its labels."""
    ready = np.array([v.is_discrete and v.values == ("0", "1") for v in variables])
    numeric = np.array([v.is_continuous for v in variables])
    if numeric.any():
        has_zero, has_blank, has_other = np.zeros((3, len(variables)), dtype=bool)
        for rows in chunks(*stored.shape):
            zero, blank = stored[rows] == 0, np.isnan(stored[rows])
            has_zero |= zero.any(axis=0)
            has_blank |= blank.any(axis=0)
            has_other |= ~(zero | blank | (stored[rows] == 1)).all(axis=0)
        ready |= numeric & ~has_other & (has_zero | ~has_blank)
    return ready


def label_column(table: Table, variable: Variable) -> Array:
    """Return one column as 0, 1 or NaN, in its evident coding."""
    values, indices = factorised(table, variable)
    coding = evident_coding(values)
    if coding is not None:
        return coded(values, indices, coding)
    if (indices < 0).all():
        return np.full(len(table), np.nan)
    raise unclear(variable.name, values)
