from orangecontrib.discern.widgets.owbenchmarkdata import NAMES, OWBenchmarkData
from tests.data.server import flags_server
from tests.widgets.base import DiscernWidgetTest


class TestBenchmarkData(DiscernWidgetTest):
    widget_class = OWBenchmarkData

    def setUp(self):
        self.server = self.enterContext(flags_server())
        super().setUp()

    def choose(self, name):
        self.widget.view.select_row(NAMES.index(name))

    def test_samples_load_at_once(self):
        self.assertEqual((len(self.output("data")), len(self.output("test_data"))), (400, 200))
        self.choose("simulated-oils")
        self.assertEqual(self.output("data").name, "simulated-oils")
        self.assertIsNone(self.output("test_data"))
        self.assertEqual(self.output("data", self.reopened()).name, "simulated-oils")

    def test_downloads_only_on_request(self):
        self.choose("flags")
        self.assertIsNone(self.output("data"))
        self.assertIsNone(self.output("data", self.reopened()))
        self.assertTrue(self.widget.Warning.not_here.is_shown())
        self.assertEqual(self.server.requests, [])

        self.widget.download_button.click()
        self.assertEqual(len(self.output("data")), 1000)
        self.assertFalse(self.widget.Warning.active)
        self.assertEqual(self.widget.view.table.columns[-1][NAMES.index("flags")], "ready")
        self.assertIn("Gonçalves", self.report())

    def test_a_cut_download_is_reported_and_can_be_repeated(self):
        self.server.fault = "cut"
        self.choose("flags")
        self.widget.download_button.click()
        self.assertIsNone(self.output("data"))
        self.assertIn("could not be downloaded", str(self.widget.Error.failed))
        self.server.fault = None
        self.widget.download_button.click()
        self.assertIsNotNone(self.output("data"))

    def test_cancelling_and_deletion_while_loading(self):
        self.choose("simulated-oils")
        self.widget.cancel_button.click()
        self.assertIsNone(self.output("data"))
        self.widget.cancel_button.click()
        self.widget.onDeleteWidget()
        self.process_events()
        self.assertIsNone(self.widget.outcome)
