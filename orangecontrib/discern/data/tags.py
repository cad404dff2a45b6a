"""Columns that list several tags in each cell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from orangecontrib.discern.algorithms.arrays import Array

SEPARATORS = (";", "|", ",", "\n", "/")
CELLS_EXAMINED = 2000


@dataclass(frozen=True)
class Tags:
    """How to read a column of tags. With no separator, each cell is one tag."""

    separator: str = ";"
    blank_is_absent: bool = True


def tag_matrix(
    cells: Sequence[str], indices: Array, separator: str
) -> tuple[list[str], csr_matrix]:
    """Return a factorised column's tags, sorted, and the (rows, tags) matrix of who has them.

    Tags that differ only in case are one tag, under its commonest spelling.
    """
    parts_of = [_parts(cell, separator) for cell in cells]
    owners = np.repeat(np.arange(len(cells)), list(map(len, parts_of)))
    codes, parts = pd.factorize(np.fromiter(chain.from_iterable(parts_of), dtype=object))
    tags = list(map(_tag, parts))
    uses = np.bincount(codes, np.bincount(indices[indices >= 0], minlength=len(cells))[owners])
    spellings: Counter[str] = Counter()
    for tag, count in zip(tags, uses, strict=True):
        spellings[tag] += count
    names = {tag.casefold(): tag for tag, _ in reversed(spellings.most_common()) if tag}
    keys = sorted(names)
    columns = pd.Index(keys).get_indexer([tag.casefold() for tag in tags])[codes]
    real = columns >= 0
    # The extra last row is empty; blank cells, whose index is -1, take it.
    by_cell = csr_matrix((real[real], (owners[real], columns[real])), (len(cells) + 1, len(keys)))
    return [names[key] for key in keys], by_cell.astype(float)[indices]


def likely_separator(cells: Sequence[str], indices: Array, expected: bool) -> str | None:
    """Return the separator that splits a column into varying numbers of recurring tags, if any.

    Where tags are `expected`, less evidence will do, and a space may be the separator.
    """
    sample = [cells[index] for index in indices[indices >= 0][:CELLS_EXAMINED]]
    for separator in (*SEPARATORS, " ") if expected else SEPARATORS:
        rows = [list(filter(None, map(_tag, _parts(cell, separator)))) for cell in sample]
        tags = [tag.casefold() for row in rows for tag in row]
        lengths = set(map(len, rows))
        splits = max(lengths, default=0) > 1 and (len(lengths) > 1 or expected)
        if splits and len(set(tags)) <= len(tags) * (0.9 if expected else 0.5):
            return separator
    return None


def _parts(cell: str, separator: str) -> list[str]:
    """Split a cell, which may be written as a list: ['a', 'b']."""
    if not separator:
        return [cell]
    return (cell[1:-1] if cell[:1] + cell[-1:] == "[]" else cell).split(separator)


def _tag(part: str) -> str:
    tag = normalize("NFC", part).strip()
    return tag[1:-1] if tag[:1] + tag[-1:] in ("''", '""') else tag
