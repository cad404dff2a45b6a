"""Our models, scorers and outputs in the hands of Orange's own widgets and tools."""

import numpy as np
import openpyxl
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import AUC, CA, CrossValidation, testing
from Orange.preprocess import Normalize, SelectBestFeatures
from Orange.widgets.evaluate.owpredictions import OWPredictions
from threadpoolctl import threadpool_info, threadpool_limits

from orangecontrib.discern import (
    BayesFactorScorer,
    BayesFactorScreener,
    CanonicalShrinkageLearner,
    GDALearner,
    MultiLabelWrapper,
)
from orangecontrib.discern.modelling.multilabel.predictions import PredictedData
from tests.widgets.base import DiscernWidgetTest, labelled_table

IRIS = Table("iris")


def one_label(values):
    data = labelled_table(labels=1)
    y = 1 - data.Y if values[0] == "yes" else data.Y
    return Table.from_numpy(
        Domain(data.domain.attributes, DiscreteVariable("y", values)), data.X, y
    )


SPELLINGS = [("0", "1"), ("no", "yes"), ("yes", "no")]


@pytest.mark.parametrize("values", SPELLINGS)
def test_one_label_is_cross_validated_beside_stock_learners(values):
    learners = [NaiveBayesLearner(), CanonicalShrinkageLearner(), MultiLabelWrapper(trees=20)]
    results = CrossValidation(k=3)(one_label(values), learners)
    assert not any(results.failed)
    assert CA(results).min() > 0.65 and AUC(results).min() > 0.75


class TestStockPredictions(DiscernWidgetTest):
    def test_one_label(self):
        self.widget = self.create_widget(OWPredictions)
        for values in SPELLINGS:
            data = one_label(values)
            self.send_signal(self.widget.Inputs.data, data)
            self.send_signal(self.widget.Inputs.predictors, CanonicalShrinkageLearner()(data), 1)
            self.assertFalse(self.widget.Error.active)
            self.assertGreater(CA(self.get_output(self.widget.Outputs.evaluation_results))[0], 0.8)


@pytest.mark.filterwarnings("ignore:Some rows are predicted")
def test_a_test_file_may_lack_a_class_and_mistakes_still_count():
    target = DiscreteVariable("iris", IRIS.domain.class_var.values[:2])
    test = Table.from_numpy(Domain(IRIS.domain.attributes, target), IRIS.X[:100], IRIS.Y[:100])
    results = testing.TestOnTestData()(IRIS, test, [GDALearner()])
    assert CA(results)[0] == np.mean(GDALearner()(IRIS)(IRIS[:100]) == test.Y) < 1


@pytest.mark.parametrize("blank", [ContinuousVariable("iris"), DiscreteVariable("iris", ())])
def test_a_blank_class_column_is_no_class_column(blank):
    model = GDALearner()(IRIS)
    test = Table.from_numpy(Domain(IRIS.domain.attributes, blank), IRIS.X, IRIS.Y * np.nan)
    np.testing.assert_array_equal(model(test, model.Probs), model(IRIS, model.Probs))


@pytest.mark.parametrize("steps", [[], [Normalize()], [Normalize(), BayesFactorScreener(2)]])
@pytest.mark.parametrize("search", ["greedy", None])
def test_explain_can_feed_the_models_domain_back(steps, search):
    model = GDALearner("EEE", search, preprocessors=steps)(IRIS)
    backwards = IRIS.transform(Domain(IRIS.domain.attributes[::-1], IRIS.domain.class_var))
    converted = model.data_to_model_domain(backwards)
    assert converted.domain == model.domain
    np.testing.assert_array_equal(converted.Y, IRIS.Y)
    for rows in (converted, converted.X, IRIS.X):
        np.testing.assert_allclose(model(rows, model.Probs), model(IRIS, model.Probs))


def test_select_best_features_keeps_the_best_numeric_ones():
    data = Table("heart_disease")
    kept = SelectBestFeatures(BayesFactorScorer(), k=3)(data).domain.attributes
    assert list(kept) == BayesFactorScreener(3, None).rankings(data).selected


def test_a_fit_leaves_the_threads_of_others_alone():
    seen = set()

    def look(_done):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        CanonicalShrinkageLearner()(labelled_table(), look)
    assert seen == {2}


@pytest.mark.parametrize("name", ["=1+1", "{=1+1}"])
def test_a_label_is_no_formula_in_a_spreadsheet(name, tmp_path):
    data = labelled_table(labels=2)
    labels = [DiscreteVariable(text, ("0", "1")) for text in (name, "b")]
    data = Table.from_numpy(Domain(data.domain.attributes, labels), data.X, data.Y)
    model, path = CanonicalShrinkageLearner()(data), tmp_path / "saved.xlsx"
    for table in (PredictedData(model, data).table, model.coefficient_table()):
        table.save(str(path))
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row]
        assert not [cell for cell in cells if cell.data_type == "f"]
        assert any(str(cell.value).strip() == name for cell in cells)
