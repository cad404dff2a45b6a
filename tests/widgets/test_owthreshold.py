import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.widgets.tests.utils import simulate

from orangecontrib.discern import CanonicalShrinkageLearner, ThresholdLearner
from orangecontrib.discern.widgets.owthreshold import OWThresholdLearner
from tests.widgets.base import DiscernWidgetTest, PlotRobustness, labelled_table


class TestThreshold(PlotRobustness, DiscernWidgetTest):
    widget_class = OWThresholdLearner
    main_output = "model"

    def drag(self, place):
        line = self.widget.plot.line
        line.setValue(place)
        line.sigPositionChangeFinished.emit(line)

    def test_changing_the_rule_does_not_refit(self):
        data, base = labelled_table(), CanonicalShrinkageLearner("cw", 0)
        self.send_signal(self.widget.Inputs.base_learner, base)
        first = self.feed(data)
        for index, method in enumerate(("auto", "quantile", "optimised", "transfer", "fixed")):
            simulate.combobox_activate_index(self.widget.controls.method, index)
            model = self.output("model")
            self.assertIs(model.estimator, first.estimator)
            np.testing.assert_array_equal(model(data), ThresholdLearner(base, method)(data)(data))
        self.assertIsNot(self.feed(data[:60]).estimator, first.estimator)

    def test_dragging_sets_one_label_and_is_saved(self):
        data = labelled_table()
        self.widget.method = "quantile"
        before = self.feed(data)
        self.widget.labels_view.select_row(1)
        self.drag(0.9)
        after = self.output("model")
        np.testing.assert_array_equal(after(data)[:, 1], after.decision_function(data)[:, 1] > 0.9)
        np.testing.assert_array_equal(after(data)[:, 0], before(data)[:, 0])
        self.assertEqual(self.output("thresholds").get_column("Threshold")[1], 0.9)

        reopened = self.reopened()
        self.send_signal(reopened.Inputs.data, data, widget=reopened)
        np.testing.assert_array_equal(self.output("model", reopened)(data), after(data))
        self.assertEqual((reopened.label, reopened.plot.line.value()), ("y1", 0.9))

        self.widget.reset_button.click()
        np.testing.assert_array_equal(self.output("model")(data), before(data))

    def test_takes_a_stock_classifier(self):
        data = labelled_table()
        self.send_signal(self.widget.Inputs.base_learner, NaiveBayesLearner())
        self.assertGreater((self.feed(data)(data) == data.Y).mean(), 0.75)
