"""Report sections and tooltips in which users' text stays text."""

from collections.abc import Mapping
from html import escape

from AnyQt.QtCore import QAbstractItemModel, Qt
from Orange.widgets.widget import OWWidget

REPORTED_ROWS = 100


def tooltip(*lines: object) -> str:
    """Return lines of plain text as a tooltip; Qt would read bare text as HTML."""
    return "<p style='white-space:pre'>" + "<br>".join(escape(str(x)) for x in lines) + "</p>"


def report_items(widget: OWWidget, title: str, items: Mapping[str, object]) -> None:
    """Add a list of names and values."""
    widget.report_items(escape(title), [(escape(k), escape(str(v))) for k, v in items.items()])


def report_text(widget: OWWidget, title: str, text: str) -> None:
    """Add preformatted text, such as a model's summary."""
    widget.report_raw(escape(title), f"<pre>{escape(text)}</pre>")


def report_table(
    widget: OWWidget,
    title: str,
    model: QAbstractItemModel,
    width: int | None = None,
    most: int = REPORTED_ROWS,
) -> None:
    """Add the first rows of a table model, with all its columns or the first `width`."""
    columns = range(model.columnCount())[:width]
    shown = min(model.rowCount(), most)
    rows = [[model.headerData(column, Qt.Horizontal, Qt.DisplayRole) for column in columns]]
    rows += [[model.index(row, column).data() for column in columns] for row in range(shown)]
    cells = [[escape(str(cell or "")) for cell in row] for row in rows]
    widget.report_name(escape(title))
    widget.report_raw("<table>" + "".join(map(_table_row, cells, ["th"] + ["td"] * shown)))
    widget.report_raw("</table>")
    if model.rowCount() > shown:
        widget.report_caption(f"The first {shown} of {model.rowCount()} rows.")


def _table_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"
