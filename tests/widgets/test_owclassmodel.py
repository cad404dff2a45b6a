import numpy as np

from orangecontrib.discern import ClassModelLearner
from orangecontrib.discern.data.benchmarks.samples import oil_batches
from orangecontrib.discern.widgets.owclassmodel import OWClassModel
from tests.widgets.base import DiscernWidgetTest, PlotRobustness, classified_table

GENUINE, BATCH = oil_batches()


class TestClassModel(PlotRobustness, DiscernWidgetTest):
    widget_class = OWClassModel
    main_output = "model"

    def good_data(self):
        return classified_table()

    def test_the_model_is_the_scripts(self):
        expected = ClassModelLearner()(GENUINE).p_values(BATCH)
        np.testing.assert_allclose(self.feed(GENUINE).p_values(BATCH), expected)

    def test_a_stranger_among_the_training_rows_is_shown_and_sent(self):
        data = GENUINE.copy()
        with data.unlocked():
            data.X[5] = BATCH.X[12]
        self.feed(data)
        self.assertTrue(self.widget.Warning.outliers.is_shown())
        self.assertIn(data.ids[5], self.output("outliers").ids)

    def test_too_few_specimens_for_alpha_are_warned_of(self):
        self.feed(GENUINE)
        self.assertFalse(self.widget.Warning.doubts.is_shown())
        self.feed(GENUINE[:10])
        self.assertTrue(self.widget.Warning.doubts.is_shown())
