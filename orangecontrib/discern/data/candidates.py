"""Finds the columns that could hold labels, and proposes the likely ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table, Variable
from scipy.sparse import issparse

from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.data.labels import Coding, evident_coding, factorised, normalised
from orangecontrib.discern.data.tags import Tags, likely_separator

Reading = Coding | Tags

MOST_VALUES = 12
"""A column with more distinct values can hold tags, but cannot be one label."""

ROWS_EXAMINED = 200
_TELLING_NAME = re.compile(
    r"(?<![a-z])(tag|label|class|categor(y|ie)|genre|topic|keyword)(e?s)?(?![a-z])", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    """A column, its first values, and the way to read it if that is evident."""

    variable: Variable
    values: tuple[str, ...]
    reading: Reading | None

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def choices(self) -> list[tuple[str, ...]]:
        """The groups of values that could mean "present"."""
        if isinstance(self.reading, Coding):
            others = tuple(value for value in self.values if value not in self.reading.present)
            return [self.reading.present, *([others] if others else [])]
        spellings: dict[str | float, tuple[str, ...]] = {}
        for value in self.values if len(self.values) <= MOST_VALUES else ():
            spellings[normalised(value)] = (*spellings.get(normalised(value), ()), value)
        return list(spellings.values())


def examine(table: Table, variable: Variable) -> Candidate:
    """Work out how a column would be read as labels."""
    if variable.is_discrete and (coding := evident_coding(variable.values)):
        return Candidate(variable, variable.values, coding)
    values, indices = factorised(table, variable)
    reading: Reading | None = evident_coding(values) if len(values) <= MOST_VALUES else None
    if reading is None and not variable.is_continuous:
        separator = likely_separator(values, indices, expected=_has_telling_name(variable))
        if separator or (len(values) > 2 and variable in table.domain.class_vars):
            reading = Tags(separator or "", blank_is_absent=bool(separator))
    return Candidate(variable, values[: MOST_VALUES + 1], reading)


def find_candidates(table: Table, progress: Progress = silent) -> list[Candidate]:
    """Examine the targets, the metas, and the features that are not plainly measurements."""
    domain = table.domain
    variables = [*domain.class_vars, *_coarse_features(table), *domain.metas]
    candidates = []
    for done, variable in enumerate(variables):
        progress(done / len(variables))
        candidate = examine(table, variable)
        if not variable.is_continuous or len(candidate.values) <= MOST_VALUES:
            candidates.append(candidate)
    return candidates


def propose(table: Table, candidates: Sequence[Candidate]) -> list[str]:
    """Name the likely label columns: the targets, else a column of tags, else the yes/no columns.

    Among the last two kinds, names such as "tags" or "label 1" come first. All the yes/no columns
    are proposed otherwise, because a label left among the features would flatter every model.
    """
    targets = set(table.domain.class_vars)
    tags = [c for c in candidates if isinstance(c.reading, Tags)]
    yes_no = [c for c in candidates if isinstance(c.reading, Coding) and c.values]
    named_yes_no = [c for c in yes_no if _has_telling_name(c.variable)]
    kinds = (
        [c for c in candidates if c.variable in targets],
        [c for c in tags if _has_telling_name(c.variable)][:1],
        named_yes_no if len(named_yes_no) > 1 else [],
        tags[:1],
        yes_no,
    )
    return [candidate.name for candidate in next(filter(None, kinds), [])]


def _has_telling_name(variable: Variable) -> bool:
    return _TELLING_NAME.search(variable.name) is not None


def _coarse_features(table: Table) -> list[Variable]:
    attributes = table.domain.attributes
    if issparse(table.X):
        return [variable for variable in attributes if variable.is_discrete]
    head = np.sort(table.X[:ROWS_EXAMINED], axis=0)
    few = (head[1:] > head[:-1]).sum(axis=0) < MOST_VALUES
    return [v for v, coarse in zip(attributes, few, strict=True) if coarse or v.is_discrete]
