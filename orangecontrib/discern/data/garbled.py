"""Recognises tables that were misread from a spreadsheet, and names the cure."""

import re
from collections.abc import Sequence

import numpy as np
from Orange.data import Domain, Table, Variable

from orangecontrib.discern.algorithms.arrays import dense

from .wording import shown

ROWS_EXAMINED = 200
COLUMNS_EXAMINED = 60

_OR_REMOVE = "If the model is not to use the column, remove it with Select Columns."

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_COMMA_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_FORMATTED = re.compile(r"[-+]?([$€£¥] ?[\d.,]+|[\d.,]+\s?[%$€£]|\d{1,3}(,\d{3})+\.\d+)")
_GAP = re.compile(r"[-–—]+|#.*|n[./]?[ad]\.?|null|none|missing", re.IGNORECASE)
_UNNAMED = re.compile(r"Feature \d+")


def refuse_garbled(table: Table) -> None:
    """Raise ValueError, with the likely cause and its cure, if `table` looks misread."""
    domain = table.domain
    textual = [
        variable
        for part in (domain.attributes, domain.class_vars, domain.metas)
        for variable in part[:COLUMNS_EXAMINED]
        if variable.is_string or (variable.is_discrete and _may_be_garbled(variable.values))
    ]
    head = table[:ROWS_EXAMINED] if textual else table
    cells = {variable: _cells(head, variable) for variable in textual}
    cause = (
        _single_column(domain)
        or _title_row(cells, len(domain.variables) + len(domain.metas))
        or _decimal_commas(cells)
        or _formatted_numbers(cells)
        or _stray_text(table, cells)
        or _numeric_header(table)
    )
    if cause:
        raise ValueError(cause)


def _may_be_garbled(values: Sequence[str]) -> bool:
    return len(values) > 2 or any("," in value for value in values)


def _cells(table: Table, variable: Variable) -> list[str]:
    column = table.get_column(variable)
    if variable.is_string:
        return [str(cell).strip() for cell in column if cell and cell == cell]
    return [variable.values[int(code)] for code in column[~np.isnan(column)]]


def _single_column(domain: Domain) -> str | None:
    if domain.variables or len(domain.metas) != 1:
        return None
    name = domain.metas[0].name
    if any(separator in name for separator in ";,\t|"):
        cure = "Load the file with CSV File Import and choose its separator."
    else:
        cure = "If the file has a title above its column names, delete it and load the file again."
    return f"The data has only the text column {shown(name)}. {cure}"


def _title_row(cells: dict[Variable, list[str]], width: int) -> str | None:
    """The true header then stands above numbers, in many columns at once."""
    headed = [
        column[0]
        for column in cells.values()
        if len(column) > 3 and not _is_number(column[0]) and all(map(_is_number, column[1:]))
    ]
    if len(set(headed)) < max(2, min(width, COLUMNS_EXAMINED) // 3):
        return None
    return (
        f"The column names ('{headed[0]}', '{headed[1]}', ...) were read as a row of data, "
        "probably because a title stands above them. Delete every row above the column names, "
        "and any row of units below them, and load the file again."
    )


def _decimal_commas(cells: dict[Variable, list[str]]) -> str | None:
    for variable, column in cells.items():
        commas = [cell for cell in column if _COMMA_NUMBER.fullmatch(cell)]
        plain = sum(1 for cell in column if "," not in cell and _is_number(cell))
        numeric = 2 * len(commas) >= len(column) > 0 and len(commas) + plain == len(column)
        if numeric and not _are_numbered_tags(column):
            return (
                f"'{variable.name}' was read as text because its numbers have decimal commas "
                f"({commas[0]}). Load the file with CSV File Import and set the decimal "
                f"separator to a comma, or save it as .xlsx. {_OR_REMOVE}"
            )
    return None


def _are_numbered_tags(cells: list[str]) -> bool:
    """Tags such as 1,2 and 2,3 rise within a cell, and the same ones come first and last."""
    if not all(re.fullmatch(r"\d{1,4}(,[1-9]\d{0,3})?", cell) for cell in cells):
        return False
    rows = [list(map(int, cell.split(","))) for cell in cells]
    pairs = [row for row in rows if len(row) == 2]
    recurring = {row[0] for row in rows} & {last for _, last in pairs}
    return bool(recurring) and all(first < last for first, last in pairs)


def _formatted_numbers(cells: dict[Variable, list[str]]) -> str | None:
    for variable, column in cells.items():
        others = [cell for cell in column if not _is_number(cell)]
        if variable.is_string and others and all(map(_FORMATTED.fullmatch, others)):
            return (
                f"'{variable.name}' was read as text because its numbers carry signs or "
                f"separators ({others[0]}). Format them as plain numbers and load the file again. "
                f"{_OR_REMOVE}"
            )
    return None


def _stray_text(table: Table, cells: dict[Variable, list[str]]) -> str | None:
    """One cell such as #DIV/0! turns a numeric feature into a text meta, which no model uses."""
    for variable, head in cells.items():
        filled = [cell for cell in head if not _GAP.fullmatch(cell)]
        if not variable.is_string or not sum(map(_is_number, filled)) >= 0.9 * len(filled) > 5:
            continue
        odd = (cell for cell in _cells(table, variable) if not _is_number(cell))
        if cell := next((cell for cell in odd if _is_mistake(cell, filled)), None):
            return (
                f"'{variable.name}' holds numbers, but was read as text because of the cell "
                f"{shown(cell)}. Correct or empty such cells and load the file again. {_OR_REMOVE}"
            )
    return None


def _is_mistake(cell: str, others: list[str]) -> bool:
    """Whole numbers may be codes: 12b is one too, and so is any word if they never repeat."""
    if cell.startswith(("#", "<", ">")) or any("." in other for other in others):
        return True
    return not any(map(str.isdigit, cell)) and len(set(others)) < 0.95 * len(others)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _numeric_header(table: Table) -> str | None:
    """An all-numeric header, such as wavelengths, becomes a first row unlike any other."""
    attributes = table.domain.attributes[:COLUMNS_EXAMINED]
    unnamed = [i for i, v in enumerate(attributes) if v.is_continuous and _UNNAMED.match(v.name)]
    if len(unnamed) < 5 or len(table) < 5:
        return None
    values = dense(table.X[:ROWS_EXAMINED][:, unnamed])
    first, rest = values[0], values[1:]
    steps = np.diff(first)
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    outside = (first < 2 * low - high) | (first > 2 * high - low)
    if not ((np.all(steps > 0) or np.all(steps < 0)) and outside.mean() > 0.8):
        return None
    return (
        f"The header ({first[0]:g}, {first[1]:g}, ...) was read as a row of data, because the "
        "column names are numbers. Load the file with CSV File Import, or give one column a name "
        "in letters, such as 'sample', and load it again."
    )
