import numpy as np

from orangecontrib.discern import FullSpectrumLearner, load_benchmark
from orangecontrib.discern.widgets.owfullspectrum import OWFullSpectrum
from tests.widgets.base import DiscernWidgetTest, PlotRobustness, classified_table

OILS = load_benchmark("simulated-oils")[0]


class TestFullSpectrum(PlotRobustness, DiscernWidgetTest):
    widget_class = OWFullSpectrum
    main_output = "model"

    def good_data(self):
        return classified_table()

    def test_the_model_is_the_scripts_and_the_report_describes_it(self):
        self.assertEqual(self.feed(OILS).summary(), FullSpectrumLearner()(OILS).summary())
        for words in (OILS.name, "Made of", "Cross-validated error"):
            self.assertIn(words, self.report())

    def test_pls_is_the_other_method_and_is_restored(self):
        self.widget.controls.method.setCurrentIndex(1)
        self.widget.controls.method.activated.emit(1)
        self.assertIn("PLS-DA with", self.feed(OILS).summary())
        self.assertEqual(self.output("learner", self.reopened()).method, "pls")

    def test_selected_points_and_scores_are_sent(self):
        self.feed(OILS)
        self.widget.samples.selected.emit([3, 50])
        np.testing.assert_array_equal(self.output("selected_data").ids, OILS.ids[[3, 50]])
        self.assertEqual(self.output("scores").X.shape, (160, 3))
