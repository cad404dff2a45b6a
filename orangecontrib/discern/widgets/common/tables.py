"""Read-only, sortable tables of columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QModelIndex, Qt
from AnyQt.QtWidgets import QTableView
from Orange.widgets.utils.itemmodels import AbstractSortTableModel

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.widgets.common.report import tooltip

ROOT = QModelIndex()


class ColumnsModel(AbstractSortTableModel):
    """Shows named columns of text or numbers. NaN is shown as missing."""

    def __init__(self, decimals: int = 3) -> None:
        super().__init__()
        self.decimals = decimals
        self.headers: list[str] = []
        self.columns: list[Sequence[Any] | Array] = []
        self.hints: Mapping[str, str] = {}

    def set_columns(
        self, columns: Mapping[str, Sequence[Any] | Array], hints: Mapping[str, str] | None = None
    ) -> None:
        """Show these columns; `hints` are their headers' tooltips."""
        self.beginResetModel()
        self.resetSorting()
        self.headers, self.columns, self.hints = list(columns), list(columns.values()), hints or {}
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.columns[0]) if self.columns and not parent.isValid() else 0

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def sortColumnData(self, column: int) -> Array:
        return np.asarray(self.columns[column])

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role not in (Qt.DisplayRole, Qt.ToolTipRole, Qt.TextAlignmentRole):
            return None
        value = self.columns[index.column()][self.mapToSourceRows(index.row())]
        if role == Qt.TextAlignmentRole:
            return Qt.AlignVCenter | (Qt.AlignLeft if isinstance(value, str) else Qt.AlignRight)
        if isinstance(value, float | np.floating):
            value = "?" if np.isnan(value) else f"{value:.{self.decimals}f}"
        return str(value) if role == Qt.DisplayRole else tooltip(value)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Horizontal or section >= len(self.headers):
            return None
        header = self.headers[section]
        if role == Qt.ToolTipRole:
            return tooltip(self.hints.get(header, header))
        return header if role == Qt.DisplayRole else None


class ColumnsView(QTableView):
    """A compact view of a `ColumnsModel`, in which one row can be selected."""

    def __init__(self, model: ColumnsModel | None = None) -> None:
        super().__init__(
            selectionBehavior=QTableView.SelectRows,
            selectionMode=QTableView.SingleSelection,
            alternatingRowColors=True,
            showGrid=False,
            wordWrap=False,
        )
        self.table = ColumnsModel() if model is None else model
        self.setModel(self.table)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(30)
        header.setSortIndicator(-1, Qt.AscendingOrder)
        self.setSortingEnabled(True)

    def set_columns(
        self, columns: Mapping[str, Sequence[Any] | Array], hints: Mapping[str, str] | None = None
    ) -> None:
        """Show these columns, unsorted, each as wide as it needs."""
        self.table.set_columns(columns, hints)
        self.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        self.resizeColumnsToContents()

    def selected_row(self) -> int | None:
        """Return the selected row's position in the columns, whatever the sorting."""
        rows = self.selectionModel().selectedRows()
        return int(self.table.mapToSourceRows(rows[0].row())) if rows else None

    def select_row(self, row: int) -> None:
        """Select the row at this position in the columns."""
        self.selectRow(int(self.table.mapFromSourceRows(row)))
