import numpy as np
from AnyQt.QtCore import Qt
from Orange.classification import MajorityLearner
from Orange.data import Domain, Table

from orangecontrib.discern import MultiLabelWrapper
from orangecontrib.discern.widgets.owmultilabelpredictions import OWMultiLabelPredictions
from orangecontrib.discern.widgets.views.predictions import BARS
from tests.widgets.base import MARKUP, DiscernWidgetTest, PlotRobustness, labelled_table

MODEL = MultiLabelWrapper(trees=5)(labelled_table(seed=1))


class TestMultiLabelPredictions(PlotRobustness, DiscernWidgetTest):
    widget_class = OWMultiLabelPredictions
    main_output = "predictions"

    def send_other_inputs(self):
        self.send_signal(self.widget.Inputs.model, MODEL, widget=self.widget)

    def label_cells(self, role=Qt.DisplayRole):
        table = self.widget.view.predictions
        columns = range(table.first_label, table.columnCount())
        return [[table.index(r, c).data(role) for c in columns] for r in range(table.rowCount())]

    def test_mistakes_are_marked_where_labels_are_known(self):
        data = labelled_table()
        self.feed(data)
        marked = np.char.startswith(self.label_cells(), "✗")
        np.testing.assert_equal(marked, MODEL(data) != data.Y)
        self.assertNotIn(MARKUP, str(self.label_cells(Qt.ToolTipRole)))

        output = self.feed(data.transform(Domain(data.domain.attributes)))
        self.assertNotIn("✗", str(self.label_cells()))
        np.testing.assert_equal(output.get_column("y2 (predicted)"), MODEL(data)[:, 2])

    def test_features_with_blanks_are_named(self):
        data = labelled_table()
        with data.unlocked():
            data.X[0, 1] = np.nan
        self.feed(data)
        self.assertIn(data.domain[1].name, str(self.widget.Warning.gaps))
        self.feed(data[1:])
        self.assertFalse(self.widget.Warning.active)

    def test_a_cell_of_a_sorted_table_is_explained_and_saved(self):
        data, view = labelled_table(), self.widget.view
        before = self.feed(data)
        view.sortByColumn(0, Qt.DescendingOrder)
        view.setCurrentIndex(view.table.index(2, view.predictions.first_label + 1))
        expected = MODEL.contributions(data[77:78])[:, 1]
        found = {str(row["Feature"]): row["Contribution"] for row in self.output("contributions")}
        self.assertEqual(found, dict(zip(MODEL.features.names, expected, strict=True)))
        self.assertIs(self.output("predictions"), before)
        verdict = self.widget.verdict.text()
        self.assertRegex(verdict, "Row 78 .* 'y1'")

        self.widget = self.reopened()
        self.send_other_inputs()
        self.send_signal(self.widget.Inputs.data, data, widget=self.widget)
        self.output("contributions")
        self.assertEqual(self.widget.verdict.text(), verdict)
        self.assertEqual(self.widget.view.selected_row(), 77)

    def test_absent_features_and_other_models_are_refused(self):
        data = labelled_table()
        self.assertIsNone(self.feed(data.transform(Domain(data.domain.attributes[:-1]))))
        self.assertIn("'x5'", str(self.widget.Error.failed))
        self.send_signal(self.widget.Inputs.model, MajorityLearner()(Table("iris")))
        self.assertIsNone(self.output("contributions"))
        self.assertIn("not a multi-label model", str(self.widget.Error.failed))

    def test_every_bar_is_named_in_a_low_window(self):
        self.widget.resize(900, 400)
        plot = self.shown_plot()
        self.assertGreaterEqual(plot.names.height(), 0.95 * BARS * plot.names.line_height())
