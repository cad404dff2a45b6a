from orangecontrib.discern import ClassModelLearner, verdicts
from orangecontrib.discern.data.benchmarks.samples import oil_batches
from orangecontrib.discern.widgets.owverdicts import OWVerdicts
from tests.widgets.base import DiscernWidgetTest, PlotRobustness, classified_table

GENUINE, BATCH = oil_batches()
MODEL = ClassModelLearner()(classified_table())


class TestVerdicts(PlotRobustness, DiscernWidgetTest):
    widget_class = OWVerdicts
    main_output = "verdicts"
    model = MODEL

    def good_data(self):
        return classified_table()

    def send_other_inputs(self):
        self.send_signal(self.widget.Inputs.model, self.model)

    def test_the_output_is_the_scripts_and_the_report_has_every_bottle(self):
        self.model = ClassModelLearner()(GENUINE)
        self.widget.claimed = self.widget.truth = BATCH.domain.metas[1].name
        expected = verdicts(self.model, BATCH, self.widget.claimed)
        self.assertEqual(self.feed(BATCH).metas.tolist(), expected.metas.tolist())
        for words in ("Bottle 1", "Bottle 8", "not consistent", "Sensitivity", "alpha = 0.05"):
            self.assertIn(words, self.report())

    def test_a_selected_bottle_sends_both_its_scans_and_is_restored(self):
        self.model = ClassModelLearner()(GENUINE)
        self.feed(BATCH)
        self.widget.view.selectRow(3)
        self.assertEqual(list(self.output("selected_data").ids), list(BATCH.ids[6:8]))
        self.assertEqual(self.reopened().selection, ["Bottle 4"])
