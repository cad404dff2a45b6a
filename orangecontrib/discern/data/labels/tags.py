"""Columns that list several tags in each cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from orangecontrib.discern.algorithms.arrays import Array

LISTING = (";", "|", ",", "\n")
SEPARATORS = (*LISTING, "/")
CELLS_EXAMINED = 2000
NO_TAG = ("-", "–", "—")


@dataclass(frozen=True)
class Tags:
    """How to read a column of tags.

    Parameters
    ----------
    separator : what stands between the tags; with none, each cell is one tag
    blank_is_absent : whether a blank means no tags, and not unknown ones

    Examples
    --------
    >>> select_labels(load_benchmark("simulated-recipes")[0], {"tags": Tags(";")}).Y.shape
    (300, 5)
    """

    separator: str = ";"
    blank_is_absent: bool = True


def tag_matrix(
    cells: Sequence[str], indices: Array, separator: str
) -> tuple[list[str], csr_matrix]:
    """Return a factorised column's tags, sorted, and the (rows, tags) matrix of who has them.

    Tags that differ only in case are one tag, under its commonest spelling.
    """
    parts_of = [_parts(cell, separator) for cell in cells]
    text = "".join(cells)
    if separator and any(other in text for other in LISTING if other != separator):
        parts_of = _split_further(parts_of)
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
        recur = len(set(tags)) <= len(tags) * (0.9 if expected else 0.5)
        if splits and recur and ((expected and separator in LISTING) or _recombine(rows)):
            return separator
    return None


def _recombine(rows: list[list[str]]) -> bool:
    """Tell tags, which mix freely, from the parts of values such as "Paris, France" or "n/a"."""
    sets = [frozenset(map(str.casefold, row)) for row in rows]
    settings = Counter(chain.from_iterable(set(sets)))
    return bool(np.mean([settings[tag] > 1 for tags in sets for tag in tags]) >= 0.6)


def _parts(cell: str, separator: str) -> list[str]:
    """Split a cell, which may be written as a list: ['a', 'b']."""
    if not separator:
        return [cell]
    return (cell[1:-1] if cell[:1] + cell[-1:] == "[]" else cell).split(separator)


def _split_further(parts_of: list[list[str]]) -> list[list[str]]:
    """Split the parts that list known tags with another separator, as "a, b" does beside "a;b"."""
    parts = set(chain.from_iterable(parts_of))
    known = {"", *(_tag(part).casefold() for part in parts)}
    pieces = {part: re.split(f"[{''.join(LISTING)}]", part) for part in parts}
    lists = {p: cut for p, cut in pieces.items() if {_tag(c).casefold() for c in cut} <= known}
    return [[tag for part in row for tag in lists.get(part, [part])] for row in parts_of]


def _tag(part: str) -> str:
    tag = normalize("NFC", part).strip()
    if tag in NO_TAG:
        return ""
    return tag[1:-1] if tag[:1] + tag[-1:] in ("''", '""') else tag
