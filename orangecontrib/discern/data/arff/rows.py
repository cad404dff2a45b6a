"""The rows after "@data".

A block of ordinary rows is parsed in bulk. Any other block is parsed row by row, which knows the
whole dialect and can say what is wrong.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from operator import call

import numpy as np
from scipy.sparse import csr_matrix

from orangecontrib.discern.algorithms.arrays import Array, Matrix

from ..wording import shown
from .attributes import MISSING, Attribute, Numeric
from .syntax import Line, at_line, listed, tokenised

_LONE_QUESTION_MARK = re.compile(r"\?(?<![^ ,]\?)(?![^ ,}])")
_ENTRY = r"[0-9]++ [!#$&(-+\--z]++"
_ORDINARY_SPARSE_ROW = re.compile(rf"\{{ ?(?:{_ENTRY}(?:, ?{_ENTRY})*+)? ?\}}")


class RowParser:
    """Turns blocks of lines into matrices with a column for each attribute."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self.attributes = attributes
        self.columns = {str(column): column for column in range(len(attributes))}
        self.parsers = [attribute.bulk_parser() for attribute in attributes]
        self.converters: dict[int | str, Callable[[str], float]] = {
            column: parser for column, parser in enumerate(self.parsers) if parser is not float
        }

    def parse(self, lines: Sequence[Line]) -> tuple[Matrix, Array]:
        """Return the values and the weights of the rows."""
        texts = [
            _LONE_QUESTION_MARK.sub(MISSING, text) if "?" in text else text for _, text in lines
        ]
        with suppress(ValueError, KeyError):
            in_bulk = self._sparse_block if texts[0][0] == "{" else self._dense_block
            return in_bulk(texts), np.ones(len(lines))
        columns: list[int] = []
        values: list[float] = []
        lengths, weights = [], []
        for number, text in lines:
            with at_line(number):
                tokens, weight = _without_weight(tokenised(text))
                row = self._sparse_row(tokens) if tokens[0] == "{" else self._dense_row(tokens)
            columns.extend(row.keys())
            values.extend(row.values())
            lengths.append(len(row))
            weights.append(weight)
        return self._matrix(columns, np.array(values), lengths), np.array(weights)

    def _dense_block(self, texts: list[str]) -> Array:
        block = np.loadtxt(texts, delimiter=",", comments=None, converters=self.converters, ndmin=2)
        if block.shape != (len(texts), len(self.attributes)):
            raise ValueError("not an ordinary block")
        return block

    def _sparse_block(self, texts: list[str]) -> csr_matrix:
        if not all(map(_ORDINARY_SPARSE_ROW.fullmatch, texts)):
            raise ValueError("not an ordinary block")
        tokens = " ".join([text[1:-1] for text in texts]).replace(",", " ").split()
        columns = list(map(self.columns.__getitem__, tokens[::2]))
        values = map(call, map(self.parsers.__getitem__, columns), tokens[1::2])
        lengths = [text.count(",") + 1 if text.strip("{ }") else 0 for text in texts]
        block = self._matrix(columns, np.fromiter(values, float, len(columns)), lengths)
        if not block.has_canonical_format:
            raise ValueError("not an ordinary block")
        return block

    def _dense_row(self, tokens: list[str]) -> dict[int, float]:
        values = listed(tokens)
        if len(values) != len(self.attributes):
            raise ValueError(
                f"expected {len(self.attributes)} values but found {len(values)}. Separate values "
                "with commas, write decimals with a point, and quote text that has spaces."
            )
        return {column: self.attributes[column][value] for column, value in enumerate(values)}

    def _sparse_row(self, tokens: list[str]) -> dict[int, float]:
        if tokens[-1] != "}":
            raise ValueError("a sparse row must end with a closing brace.")
        entries = listed(tokens[1:-1])
        if len(entries) % 2 or not _commas_follow_pairs(tokens[1:-1]):
            raise ValueError("each entry of a sparse row needs an index and a value.")
        row: dict[int, float] = {}
        for index, value in zip(entries[::2], entries[1::2], strict=True):
            column = self.columns.get(index)
            if column is None:
                last = len(self.attributes) - 1
                raise ValueError(f"the index {shown(index)} is not between 0 and {last}.")
            if column in row:
                raise ValueError(f"the index {index} occurs twice.")
            row[column] = self.attributes[column][value]
        return row

    def _matrix(self, columns: list[int], values: Array, lengths: list[int]) -> csr_matrix:
        structure = (values, np.array(columns, dtype=np.int32), np.cumsum([0, *lengths]))
        return csr_matrix(structure, shape=(len(lengths), len(self.attributes)))


def _without_weight(tokens: list[str]) -> tuple[list[str], float]:
    if len(tokens) < 4 or tokens[-3] != "{" or tokens[-1] != "}":
        return tokens, 1.0
    weight = Numeric("the row's weight")[tokens[-2]]
    if not 0 <= weight < inf:
        raise ValueError(f"a row's weight must be 0 or more, but is {shown(tokens[-2])}.")
    return tokens[: -4 if len(tokens) > 4 and tokens[-4] == "," else -3], weight


def _commas_follow_pairs(tokens: list[str]) -> bool:
    commas = [position for position, token in enumerate(tokens) if token == ","]
    return all((position - earlier) % 2 == 0 for earlier, position in enumerate(commas))
