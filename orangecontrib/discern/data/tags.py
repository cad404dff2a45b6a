"""Columns that list several tags in each cell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from scipy.sparse import csr_matrix

from orangecontrib.discern.algorithms.arrays import Array

SEPARATORS = (";", "|", ",", "\n", "/")
CELLS_EXAMINED = 2000


@dataclass(frozen=True)
class Tags:
    """How to read a column of tags. With no separator, each cell is one tag."""

    separator: str = ";"
    blank_is_absent: bool = True


def split_tags(cell: str, separator: str) -> list[str]:
    """Return the tags in a cell, which may be written as a list: ['a', 'b']."""
    cell = normalize("NFC", cell).strip()
    is_list = bool(separator) and cell.startswith("[") and cell.endswith("]")
    parts = (cell[1:-1] if is_list else cell).split(separator) if separator else [cell]
    tags = (part.strip().strip("'\"") if is_list else part.strip() for part in parts)
    return [tag for tag in tags if tag]


def tag_matrix(
    cells: Sequence[str], indices: Array, separator: str
) -> tuple[list[str], csr_matrix]:
    """Return a factorised column's tags, sorted, and the (rows, tags) matrix of who has them.

    Tags that differ only in case are one tag, under its commonest spelling.
    """
    counts = np.bincount(indices[indices >= 0], minlength=len(cells))
    tags_of = [split_tags(cell, separator) for cell in cells]
    spellings: Counter[str] = Counter()
    for tags, count in zip(tags_of, counts, strict=True):
        spellings.update(dict.fromkeys(tags, count))
    names = {tag.casefold(): tag for tag, _ in reversed(spellings.most_common())}
    columns = {key: column for column, key in enumerate(sorted(names))}
    rows = [sorted({columns[tag.casefold()] for tag in tags}) for tags in [*tags_of, []]]
    bounds = np.cumsum([0, *map(len, rows)])
    entries = (np.ones(bounds[-1]), [column for row in rows for column in row], bounds)
    by_cell = csr_matrix(entries, shape=(len(rows), len(columns)))
    return [names[key] for key in columns], by_cell[indices]


def likely_separator(cells: Sequence[str], indices: Array, expected: bool) -> str | None:
    """Return the separator that splits a column into varying numbers of recurring tags, if any.

    Where tags are `expected`, less evidence will do, and a space may be the separator.
    """
    sample = [cells[index] for index in indices[indices >= 0][:CELLS_EXAMINED]]
    for separator in (*SEPARATORS, " ") if expected else SEPARATORS:
        rows = [split_tags(cell, separator) for cell in sample]
        tags = [tag.casefold() for row in rows for tag in row]
        lengths = set(map(len, rows))
        splits = max(lengths, default=0) > 1 and (len(lengths) > 1 or expected)
        if splits and len(set(tags)) <= len(tags) * (0.9 if expected else 0.5):
            return separator
    return None
