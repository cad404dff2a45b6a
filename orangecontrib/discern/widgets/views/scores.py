"""The table of learners and their scores."""

from collections.abc import Mapping
from typing import Any

from AnyQt.QtCore import QModelIndex, Qt

from orangecontrib.discern.algorithms.arrays import Array
from orangecontrib.discern.modelling.multilabel.results import MEASURES, Evaluation, Measure

from ..common.columns import ColumnsModel, ColumnsView, bold_font
from ..common.report import tooltip

WIDEST_NAME = 380


def hints(measures: Mapping[str, Measure]) -> dict[str, str]:
    """Return the tooltip of each measure's column."""
    return {
        m.title: m.meaning + ("." if m.higher_is_better else "; lower is better.")
        for m in measures.values()
    }


class ScoresModel(ColumnsModel):
    """Sorts by the scores, and shows them with their spread; the best of each are bold."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[list[str]] = []
        self.best: list[Array] = []
        self.failures: list[str | None] = []

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, measure = self.mapToSourceRows(index.row()), index.column() - 1
        if role == Qt.ToolTipRole and self.failures[row]:
            return tooltip(self.failures[row])
        if role == Qt.DisplayRole and measure >= 0:
            text = self.texts[measure][row].replace(" ±", "\n±")
            return "failed" if self.failures[row] else text
        if role == Qt.FontRole and measure >= 0 and self.best[measure][row]:
            return bold_font() if len(self.failures) > 1 else None
        return super().data(index, role)


class ScoresView(ColumnsView):
    def __init__(self) -> None:
        self.scores = ScoresModel()
        super().__init__(self.scores)
        self.setTextElideMode(Qt.ElideMiddle)

    def set_evaluation(self, evaluation: Evaluation | None) -> None:
        """Show one row per learner."""
        if evaluation is None:
            self.set_columns({})
            return
        self.scores.texts = [evaluation.formatted(key) for key in MEASURES]
        self.scores.best = [evaluation.best(key) for key in MEASURES]
        self.scores.failures = [result.error for result in evaluation.results]
        lines = 2 if len(evaluation.folds) > 1 else 1
        self.verticalHeader().setDefaultSectionSize(lines * self.fontMetrics().height() + 6)
        columns = {measure.title: evaluation.scores[key] for key, measure in MEASURES.items()}
        self.set_columns({"Learner": evaluation.names, **columns}, hints(MEASURES))
        self.setColumnWidth(0, min(self.columnWidth(0), WIDEST_NAME))
