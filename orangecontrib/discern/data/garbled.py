"""Recognises tables that were misread from a spreadsheet, and names the cure."""

import re
from collections.abc import Sequence

import numpy as np
from Orange.data import Domain, Table, Variable

from orangecontrib.discern.algorithms.arrays import dense

ROWS_EXAMINED = 200
COLUMNS_EXAMINED = 60

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_COMMA_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_IDENTIFIER = re.compile(r"[\w-]*\d[\w-]*")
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
    return f"The data has only the text column '{name[:60]}'. {cure}"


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
        if 2 * len(commas) >= len(column) > 0 and len(commas) + plain == len(column):
            return (
                f"'{variable.name}' was read as text because its numbers have decimal commas "
                f"({commas[0]}). Load the file with CSV File Import and set the decimal "
                "separator to a comma, or save it as .xlsx. If the column is not a number, "
                "remove it with Select Columns."
            )
    return None


def _stray_text(table: Table, cells: dict[Variable, list[str]]) -> str | None:
    """One cell such as #DIV/0! turns a numeric feature into a text meta, which no model uses."""
    for variable, head in cells.items():
        if not variable.is_string or not sum(map(_is_number, head)) >= 0.9 * len(head) > 5:
            continue
        measured = any("." in cell for cell in head)
        # Among whole numbers, a cell such as 12b marks an identifier rather than a mistake.
        odd = (
            cell
            for cell in _cells(table, variable)
            if not _is_number(cell) and (measured or not _IDENTIFIER.fullmatch(cell))
        )
        if cell := next(odd, None):
            return (
                f"'{variable.name}' holds numbers, but was read as text because of the cell "
                f"'{cell[:30]}'. Correct or empty such cells and load the file again. If the "
                "column is not a number, remove it with Select Columns."
            )
    return None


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
