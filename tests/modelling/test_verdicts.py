import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain, StringVariable, Table

from orangecontrib.discern import ClassModelLearner, FullSpectrumLearner, GDALearner, verdicts
from orangecontrib.discern.data.benchmarks.samples import oil_batches, oils
from orangecontrib.discern.modelling.discriminant.verdicts import Judgement

OILS = oils()
GENUINE, BATCH = oil_batches()
CLAIM = BATCH.domain.metas[1].name


def texts(table, name):
    variable = table.domain[name]
    return [variable.str_val(value) for value in table.get_column(variable)]


def test_a_batch_gets_one_verdict_per_bottle_and_claims_are_checked():
    table = verdicts(ClassModelLearner(0.03)(GENUINE), BATCH, claimed=CLAIM)
    false = [i // 2 in (3, 6) for i in range(16)]
    assert texts(table, "Verdict") == ["none of these" if f else "Olive" for f in false]
    assert texts(table, "Claim") == ["not " * f + "consistent" for f in false]
    np.testing.assert_array_equal(*table.get_column("p(Olive)").reshape(8, 2).T)


def test_no_class_column_is_needed_and_the_reason_names_the_band():
    plain = GENUINE.transform(Domain(GENUINE.domain.attributes))
    table = verdicts(ClassModelLearner()(plain), BATCH)
    assert texts(table, "Verdict")[0] == "genuine"
    assert abs(float(texts(table, "Reason")[6].split("near ")[-1].split()[0][:-1]) - 1540) < 20


def test_too_few_specimens_for_alpha_are_named():
    with pytest.warns(UserWarning, match="Too few specimens for alpha = 0.01 in 'Olive'"):
        ClassModelLearner(0.01)(GENUINE)


@pytest.mark.parametrize("learner", [ClassModelLearner, FullSpectrumLearner, GDALearner])
def test_an_unseen_class_is_none_of_these_and_an_empty_row_cannot_be_told(learner):
    model, new = learner()(OILS[OILS.Y != 3]), oils(seed=1).copy()
    with new.unlocked():
        new.X[0] = np.nan
    said = np.array(texts(verdicts(model, new), "Verdict"))
    assert said[0] == "cannot tell"
    assert np.mean(said[new.Y == 3] == "none of these") > 0.8
    assert np.mean(said[new.Y == 2] == "Rapeseed") > 0.8
    notes = " ".join(Judgement(model, new).notes())
    assert ("selected wavelengths were checked" in notes) == (learner is GDALearner)


def test_classes_that_are_alike_are_ambiguous():
    twins = OILS[OILS.Y == 1].copy()
    with twins.unlocked():
        twins.Y[::2] = 2
    table = verdicts(ClassModelLearner()(twins), GENUINE)
    assert texts(table, "Verdict").count("ambiguous") > 30
    assert texts(table, "Reason").count("It could be Olive or Rapeseed.") > 30


def test_sensitivity_and_specificity_have_exact_intervals():
    new = oils(seed=1)
    judgement = Judgement(ClassModelLearner()(GENUINE), new[new.Y > 1])
    # R: binom.test(80, 80) gives 0.955 to 1.
    assert judgement.performance("oil")["Specificity"] == ["100% (95% to 100%), 80 of 80"]


def test_another_kind_of_model_is_refused():
    iris = Table("iris")
    with pytest.raises(ValueError, match="needs a model from Class Model"):
        verdicts(NaiveBayesLearner()(iris), iris)


def test_the_samples_of_a_batch_do_not_share_a_verdict():
    def batched(data):
        data = data.transform(Domain(data.domain.attributes))
        return data.add_column(StringVariable("batch"), [f"b{i // 8}" for i in range(len(data))])

    model = ClassModelLearner(0.2)(batched(GENUINE))
    assert model.specimen_column == "batch"
    assert texts(verdicts(model, batched(BATCH)), "Verdict")[12] == "none of these"
