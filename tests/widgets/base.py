"""The checks that every widget with a Data input has to pass."""

import ast
import dis
import sys
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from AnyQt.QtGui import QColor, QImage, QPainter
from AnyQt.QtSvg import QSvgRenderer
from AnyQt.QtWidgets import QAbstractSpinBox, QComboBox, QLabel, QWidget
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.tests.base import WidgetTest
from orangecanvas.styles import breeze_dark
from orangewidget.io import PdfFormat, PngFormat, SvgFormat

from orangecontrib.discern.widgets.common import background

MARKUP = "<b>x</b>"


def labelled_table(rows=80, features=6, labels=3, seed=0):
    """Simulated multi-label data; the first feature and label have markup in their names."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    Y = X[:, np.arange(labels) % features] + 0.5 * rng.normal(size=(rows, labels)) > 0.2
    domain = Domain(
        [ContinuousVariable(f"x{i}" if i else MARKUP) for i in range(features)],
        [DiscreteVariable(f"y{k}" if k else MARKUP + "y", ("0", "1")) for k in range(labels)],
    )
    return Table.from_numpy(domain, X, Y.astype(float))


def classified_table(rows=90, features=12, seed=0):
    """Simulated data with three classes; a feature and a class have markup in their names."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    X = rng.normal(size=(rows, features)) + 3 * np.eye(3, features)[y]
    domain = Domain(
        [ContinuousVariable(f"x{i}" if i else MARKUP) for i in range(features)],
        DiscreteVariable("kind", (MARKUP + "a", "b", "c")),
    )
    return Table.from_numpy(domain, X, y.astype(float))


def with_values(data, X):
    return Table.from_numpy(data.domain, X, data.Y, data.metas)


def coloured_pixels(image):
    """How many of every third row's and column's pixels are far from grey."""
    points = [(x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3)]
    return sum(image.pixelColor(x, y).saturation() > 60 for x, y in points)


def rendered_svg(path):
    renderer = QSvgRenderer(str(path))
    image = QImage(renderer.defaultSize(), QImage.Format_RGB32)
    image.fill(QColor("white"))
    painter = QPainter(image)
    renderer.render(painter)
    painter.end()
    return image


class Robustness:
    """Mix into a `DiscernWidgetTest`. Set `main_output`, the output that depends on the data."""

    main_output = ""

    def good_data(self):
        return labelled_table()

    def send_other_inputs(self):
        """Send whatever the widget needs beside the data."""

    def feed(self, data):
        self.send_other_inputs()
        self.send_signal(self.widget.Inputs.data, data)
        return self.output(self.main_output)

    @contextmanager
    def recorded_refusals(self):
        """Collect the messages of the ValueErrors that our own `raise` statements raise."""
        self.refusals = []

        def trace(frame, event, raised):
            if "discern" not in frame.f_code.co_filename:
                return None
            frame.f_trace_lines = False
            if event == "exception" and raised[2].tb_next is None:
                opcode = dis.opname[frame.f_code.co_code[frame.f_lasti]]
                if isinstance(raised[1], ValueError) and opcode == "RAISE_VARARGS":
                    self.refusals.append(str(raised[1]))
            return trace

        run = background._run

        def traced(*arguments):
            sys.settrace(trace)
            try:
                return run(*arguments)
            finally:
                sys.settrace(None)

        with patch.object(background, "_run", traced):
            yield

    def assert_sound(self, data):
        """The widget gives its output or a message of ours, and then recovers."""
        with self.recorded_refusals():
            output = self.feed(data)
        for message in self.widget.Error.active:
            self.assertIsNone(output)
            self.assertIn(str(message), self.refusals, message.tb)
        if output is None:
            self.assertTrue(any(group.active for group in self.widget.message_groups))
        self.widget.grab()
        self.report()
        self.assertIsNotNone(self.feed(self.good_data()))
        self.assertFalse(self.widget.Error.active)
        return output

    def test_removing_the_data_clears_the_output(self):
        self.assertIsNotNone(self.feed(self.good_data()))
        self.assertIsNone(self.feed(None))
        self.assertFalse(self.widget.Error.active)
        self.report()

    def test_empty_data(self):
        self.assert_sound(self.good_data()[:0])

    def test_one_row(self):
        self.assert_sound(self.good_data()[:1])

    def test_all_missing_column(self):
        X = self.good_data().X.copy()
        X[:, 1] = np.nan
        self.assertIsNotNone(self.assert_sound(with_values(self.good_data(), X)))

    def test_all_values_missing(self):
        self.assert_sound(with_values(self.good_data(), self.good_data().X * np.nan))

    def test_infinity(self):
        data = self.good_data().copy()
        with data.unlocked():
            data.X[2, 1] = np.inf
        self.assert_sound(data)

    def test_sparse_data(self):
        data = with_values(self.good_data(), sp.csr_matrix(self.good_data().X))
        self.assertIsNotNone(self.assert_sound(data))

    def test_wrong_kinds_of_target(self):
        iris = Table("iris")
        for data in (Table("housing"), iris, iris.transform(Domain(iris.domain.attributes))):
            self.assert_sound(data)
        self.assert_sound(labelled_table())

    def test_input_changed_or_removed_while_computing(self):
        self.send_other_inputs()
        self.send_signal(self.widget.Inputs.data, self.good_data())
        self.assertIsNotNone(self.feed(self.good_data()[::2]))
        self.send_signal(self.widget.Inputs.data, self.good_data())
        self.assertIsNone(self.feed(None))

    def test_cancel_and_run_again(self):
        self.send_other_inputs()
        self.send_signal(self.widget.Inputs.data, self.good_data())
        self.widget.cancel_button.click()
        self.assertIsNone(self.output(self.main_output))
        self.assertTrue(self.widget.Information.cancelled.is_shown())
        self.widget.cancel_button.click()
        self.assertIsNotNone(self.output(self.main_output))

    def test_deletion_while_computing(self):
        self.send_other_inputs()
        self.send_signal(self.widget.Inputs.data, self.good_data())
        self.widget.onDeleteWidget()
        self.process_events()
        self.assertIsNone(self.widget.task)
        self.assertIsNone(self.widget.outcome)

    def test_names_stay_text(self):
        self.feed(self.good_data())
        report = self.report()
        self.assertTrue(report)
        self.assertNotIn(MARKUP, report)
        for child in self.widget.findChildren(QWidget):
            self.assertNotIn(MARKUP, child.toolTip())

    def test_controls_have_tooltips(self):
        for kind in (QAbstractSpinBox, QComboBox):
            for control in self.widget.controlArea.findChildren(kind):
                self.assertTrue(control.toolTip(), control)

    def test_settings_are_plain_values(self):
        self.feed(self.good_data())
        settings = self.widget.settingsHandler.pack_data(self.widget)
        self.assertEqual(ast.literal_eval(repr(settings)), settings)


class PlotRobustness(Robustness):
    """The further checks for a widget with a plot."""

    def shown_plot(self):
        self.feed(self.good_data())
        self.widget.show()
        self.process_events()
        self.widget.grab()
        return attrgetter(self.widget.graph_name)(self.widget)

    def test_plot_is_saved_as_png_svg_and_pdf(self):
        plot = self.shown_plot()
        folder = Path(self.enterContext(TemporaryDirectory()))
        for writer in (PngFormat, SvgFormat, PdfFormat):
            self.assertIn(writer, self.widget.graph_writers)
            writer.write(str(folder / f"plot{writer.EXTENSIONS[0]}"), plot)
        self.assertGreater(coloured_pixels(QImage(str(folder / "plot.png"))), 50)
        self.assertGreater(coloured_pixels(rendered_svg(folder / "plot.svg")), 50)
        pdf = (folder / "plot.pdf").read_bytes()
        self.assertTrue(pdf.startswith(b"%PDF") and b"/Font" in pdf)

    def test_saved_plot_keeps_a_dark_background(self):
        plot = self.shown_plot()
        plot.setPalette(breeze_dark())
        path = Path(self.enterContext(TemporaryDirectory())) / "plot.svg"
        SvgFormat.write(str(path), plot)
        image = rendered_svg(path)
        for x in (18, image.width() - 20):
            self.assertLess(image.pixelColor(x, image.height() - 20).lightness(), 60)

    def test_axes_are_titled_and_in_view(self):
        plot = self.shown_plot()
        self.assertTrue(plot.plotItem.isVisible())
        self.assertLessEqual(plot.plotItem.geometry().right(), plot.width() + 1)
        self.assertLessEqual(plot.plotItem.geometry().bottom(), plot.height() + 1)
        for side in ("left", "bottom"):
            self.assertTrue(plot.getAxis(side).labelText)

    def test_no_axes_without_input(self):
        self.assertFalse(attrgetter(self.widget.graph_name)(self.widget).plotItem.isVisible())
        labels = [label.text() for label in self.widget.findChildren(QLabel)]
        self.assertTrue(any(text.startswith("Connect") for text in labels))


class DiscernWidgetTest(WidgetTest):
    """Creates `self.widget` from `widget_class`."""

    widget_class = None

    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(self.widget_class) if self.widget_class else None

    def output(self, name, widget=None):
        """The named output, once the widget has finished."""
        widget = widget or self.widget
        self.wait_until_finished(widget, timeout=60_000)
        return self.get_output(getattr(widget.Outputs, name), widget=widget)

    def report(self):
        self.widget.report_html = ""
        self.widget.send_report()
        return self.widget.report_html

    def reopened(self):
        """A new widget with this one's saved settings."""
        settings = self.widget.settingsHandler.pack_data(self.widget)
        return self.create_widget(self.widget_class, stored_settings=settings)
