"""The list of columns that can become labels, with the controls for how each is read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from AnyQt.QtCore import QModelIndex, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLineEdit, QTableView, QVBoxLayout, QWidget

from orangecontrib.discern.data.labels.coding import Coding
from orangecontrib.discern.data.labels.selection import Candidate, Reading
from orangecontrib.discern.data.labels.tags import Tags

from ..common.columns import ColumnsModel, ColumnsView

BLANK_MEANINGS = ("unknown", "absent")


def in_words(reading: Reading | None) -> str:
    """Say what marks a label as present."""
    if reading is None:
        return "(not chosen)"
    if isinstance(reading, Coding):
        return ", ".join(reading.present) or "(no value)"
    return f"tags, split at {reading.separator!r}" if reading.separator else "a label per value"


class _TickedModel(ColumnsModel):
    """Has a tick box before each name in its first column."""

    ticked = Signal(str, bool)

    def __init__(self) -> None:
        super().__init__()
        self.ticks: Collection[str] = ()

    def name(self, index: QModelIndex) -> str:
        return self.columns[0][self.mapToSourceRows(index.row())]

    def flags(self, index: QModelIndex) -> Any:
        flags = super().flags(index)
        return flags | Qt.ItemIsUserCheckable if index.column() == 0 else flags

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.CheckStateRole and index.column() == 0:
            return Qt.Checked if self.name(index) in self.ticks else Qt.Unchecked
        return super().data(index, role)

    def setData(self, index: QModelIndex, _value: Any, role: int = Qt.EditRole) -> bool:
        if role == Qt.CheckStateRole:
            self.ticked.emit(self.name(index), self.name(index) not in self.ticks)
        return role == Qt.CheckStateRole


class LabelColumns(QWidget):
    """Shows the choices it is given, and signals what the user wants changed."""

    ticked = Signal(list, bool)
    """The names of columns, and whether they should be labels."""

    reread = Signal(object)
    """New readings by column name."""

    def __init__(self) -> None:
        super().__init__()
        self.candidates: Sequence[Candidate] = ()
        self.readings: Mapping[str, Reading | None] = {}
        self.model = _TickedModel()
        self.model.ticked.connect(self._tick)
        self.view = ColumnsView(self.model)
        self.view.setSelectionMode(QTableView.ExtendedSelection)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.setMinimumWidth(440)
        self.view.setToolTip(
            "Tick the columns that hold labels. Select several to change them all."
        )
        self.view.selectionModel().selectionChanged.connect(self._show_selected)

        self.present = QComboBox(toolTip="The value that marks the label as present.")
        self.present.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.present.activated.connect(self._choose_present)
        self.separator = QLineEdit(toolTip="What stands between the tags in a cell.")
        self.separator.setPlaceholderText("none")
        self.separator.textEdited.connect(self._choose_separator)
        self.blank = QComboBox(toolTip="Unknown values are left out of learning and scoring.")
        self.blank.addItems(BLANK_MEANINGS)
        self.blank.activated.connect(self._choose_blank)

        form = QFormLayout()
        form.addRow("Present when:", self.present)
        form.addRow("Tag separator:", self.separator)
        form.addRow("Blank means:", self.blank)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        layout.addLayout(form)
        self._show_selected()

    def show_columns(
        self,
        candidates: Sequence[Candidate],
        readings: Mapping[str, Reading | None],
        ticks: Collection[str],
    ) -> None:
        """Show the columns, keeping the selection if they are the same as before."""
        is_new = candidates is not self.candidates
        self.candidates, self.readings, self.model.ticks = candidates, readings, set(ticks)
        names = [candidate.name for candidate in candidates]
        columns = {
            "Column": names,
            "Present when": [in_words(readings[name]) for name in names],
            "Blank means": [
                BLANK_MEANINGS[r.blank_is_absent] if (r := readings[name]) else "" for name in names
            ],
        }
        if is_new:
            self.view.set_columns(columns)
            self.view.setColumnWidth(0, 175)
            self.view.setColumnWidth(1, 135)
            if names:
                self.view.select_row(names.index(next(iter(ticks), names[0])))
        else:
            self.view.refresh(columns)
        self._show_selected()

    def _selected(self) -> list[Candidate]:
        return [self.candidates[row] for row in self.view.selected_rows()]

    def _show_selected(self) -> None:
        selected = self._selected()
        reading = self.readings[selected[0].name] if selected else None
        self.present.clear()
        if selected:
            options = [Coding(values) for values in selected[0].choices]
            for option in options:
                self.present.addItem(in_words(option), option)
            self.present.addItem("listed as a tag", Tags())
            texts = [in_words(option) for option in options]
            shown = texts.index(in_words(reading)) if in_words(reading) in texts else -1
            self.present.setCurrentIndex(len(options) if isinstance(reading, Tags) else shown)
        separator = reading.separator if isinstance(reading, Tags) else ""
        if separator != self.separator.text():
            self.separator.setText(separator)
        self.blank.setCurrentIndex(int(reading.blank_is_absent) if reading else -1)
        self.present.setEnabled(bool(selected))
        self.separator.setEnabled(isinstance(reading, Tags))
        self.blank.setEnabled(reading is not None)

    def _tick(self, name: str, wanted: bool) -> None:
        selected = [candidate.name for candidate in self._selected()]
        self.ticked.emit(selected if name in selected else [name], wanted)

    def _choose_present(self) -> None:
        option = self.present.currentData()

        def change(candidate: Candidate, old: Reading | None) -> Reading | None:
            if isinstance(option, Tags):
                return next(r for r in (old, candidate.reading, option) if isinstance(r, Tags))
            if option.present not in candidate.choices:
                return None
            return replace(option, blank_is_absent=bool(old and old.blank_is_absent))

        self._change(change)

    def _choose_separator(self, text: str) -> None:
        self._change(lambda _, old: replace(old, separator=text) if isinstance(old, Tags) else None)

    def _choose_blank(self, index: int) -> None:
        self._change(lambda _, old: old and replace(old, blank_is_absent=bool(index)))

    def _change(self, change: Callable[[Candidate, Reading | None], Reading | None]) -> None:
        changed = {c.name: change(c, self.readings[c.name]) for c in self._selected()}
        self.reread.emit({name: reading for name, reading in changed.items() if reading})
