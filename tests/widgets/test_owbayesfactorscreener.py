import numpy as np
import pyqtgraph as pg
from Orange.data import DiscreteVariable, Domain, Table
from Orange.widgets.data.owrank import OWRank

from orangecontrib.discern import BayesFactorScreener, KolmogorovScreener, load_benchmark
from orangecontrib.discern.widgets.owbayesfactorscreener import OWBayesFactorScreener
from tests.algorithms.discriminant.simulated import shifted
from tests.widgets.base import DiscernWidgetTest, PlotRobustness, classified_table


class TestBayesFactorScreener(PlotRobustness, DiscernWidgetTest):
    widget_class = OWBayesFactorScreener
    main_output = "reduced_data"

    def good_data(self):
        return classified_table()

    def listed(self):
        table = self.widget.partitions.table
        return table.columns[table.headers.index("Partition")]

    def test_outputs_are_the_scripts(self):
        data = Table("brown-selected")
        self.assertEqual(self.feed(data).domain, BayesFactorScreener()(data).domain)
        self.assertTrue(self.widget.Information.not_for_testing.is_shown())
        self.assertEqual(self.output("rankings").X.shape, (79, 1 + 4))
        self.widget.method, self.widget.n_variables = "kolmogorov", 5
        self.widget.apply()
        expected = KolmogorovScreener(5)(data).domain
        self.assertEqual(self.output("reduced_data").domain, expected)
        self.assertEqual(self.output("preprocessor")(data).domain, expected)

    def test_the_hardest_subproblem_is_listed_first(self):
        self.feed(Table("iris"))
        self.assertIn("Iris-versicolor | Iris-virginica", self.listed()[:2])
        self.assertEqual(self.listed()[-1], "Iris-setosa | Iris-versicolor | Iris-virginica")

    def test_chosen_partitions_limit_the_screening_and_are_restored(self):
        data = self.good_data()
        self.widget.n_variables = 2
        self.feed(data)
        self.widget.controls.limited.click()
        self.assertTrue(self.widget.Information.nothing_chosen.is_shown())
        self.widget.partitions.select_row(self.listed().index("b | c"))
        kept = self.output("reduced_data").domain.attributes
        self.assertEqual([variable.name for variable in kept], ["x1", "x2"])
        self.assertEqual(self.output("preprocessor").partitions, [(("b",), ("c",))])

        self.widget = self.reopened()
        self.assertEqual(self.feed(data).domain.attributes, kept)
        self.assertEqual(self.listed()[self.widget.partitions.selected_row()], "b | c")
        self.assertIsNotNone(self.feed(Table("iris")))
        self.assertEqual(self.widget.selection, [])

    def test_numeric_names_form_an_axis_in_either_direction(self):
        oils = load_benchmark("simulated-oils")[0]
        falling = oils.transform(Domain(oils.domain.attributes[::-1], oils.domain.class_var))
        plot = self.widget.plot
        for data, inverted in ((oils, False), (falling, True)):
            kept = [float(variable.name) for variable in self.feed(data).domain.attributes]
            self.assertEqual(plot.getViewBox().xInverted(), inverted)
            (marks,) = (i for i in plot.plotItem.items if isinstance(i, pg.ScatterPlotItem))
            np.testing.assert_array_equal(np.sort(marks.getData()[0]), sorted(kept))
        self.feed(Table("iris"))
        self.assertEqual([type(item) for item in plot.plotItem.items], [pg.BarGraphItem])

    def test_thirty_classes(self):
        X, y = shifted(300, classes=30)
        target = DiscreteVariable("kind", [f"k{k}" for k in range(30)])
        domain = Domain(Domain.from_numpy(X).attributes, target)
        self.assertIsNotNone(self.feed(Table.from_numpy(domain, X, y)))
        self.assertIn("one-vs-rest and pairs", str(self.widget.Information.fewer_partitions))

    def test_the_preprocessor_scores_in_rank(self):
        data = Table("heart_disease")
        rank = self.create_widget(OWRank)
        self.assertTrue(issubclass(self.widget.Outputs.preprocessor.type, rank.Inputs.scorer.type))
        self.send_signal(rank.Inputs.scorer, self.output("preprocessor"), 1, widget=rank)
        self.send_signal(rank.Inputs.data, data, widget=rank)
        scores = self.output("scores", rank)
        found = scores.get_column("Log Bayes factor")
        expected = BayesFactorScreener().rankings(data).log_bayes_factors[0]
        np.testing.assert_allclose(
            found[[v.is_continuous for v in data.domain.attributes]], expected
        )
