from AnyQt.QtCore import QSize

from orangecontrib.discern.widgets.common.controls import text_label
from orangecontrib.discern.widgets.common.plots import BLUE, Plot
from orangecontrib.discern.widgets.owthreshold import OWThresholdLearner
from tests.widgets.base import DiscernWidgetTest


class TestCommonParts(DiscernWidgetTest):
    widget_class = OWThresholdLearner

    def test_window_opens_as_large_as_it_needs_and_the_screen_allows(self):
        self.widget.show()
        screen = self.widget.screen().availableSize()
        wanted = self.widget.sizeHint().boundedTo(screen)
        self.assertGreater(self.widget.height(), 0.8 * wanted.height())
        self.assertGreater(self.widget.width(), 0.8 * wanted.width())
        self.assertLessEqual(self.widget.width(), screen.width())

    def test_long_heading_and_legend_wrap_and_leave_the_axes_in_view(self):
        plot = Plot("x", "y")
        plot.reset(shown=True)
        plot.set_heading("Chicken, Turkey | " * 8)
        plot.set_legend([("A long class name", BLUE)] * 8)
        plot.resize(QSize(400, 400))
        plot.grab()
        self.assertLessEqual(plot.plotItem.geometry().right(), 401)
        for caption in (plot.heading, plot.key):
            self.assertGreater(caption.size().height(), 2 * plot.fontMetrics().height())

    def test_name_box_shows_the_name_that_other_widgets_will_show(self):
        self.widget.method = "transfer"
        self.widget.settings_changed()
        shown = self.widget.controls.learner_name.placeholderText()
        self.assertEqual(shown, self.output("learner").name)

    def test_long_text_does_not_widen_the_controls(self):
        label = text_label(self.widget.controlArea)
        before = self.widget.controlArea.sizeHint().width()
        label.setText("Unbreakable" * 20)
        self.assertEqual(self.widget.controlArea.sizeHint().width(), before)
