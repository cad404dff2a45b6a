"""What the three learners for spectra share: specimens, the axis, and rows with no answer."""

import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import Normalize
from scipy.interpolate import CubicSpline

from orangecontrib.discern import ClassModelLearner, FullSpectrumLearner, GDALearner, load_benchmark
from orangecontrib.discern.data.axis import axis_of
from orangecontrib.discern.data.benchmarks.samples import oils

OILS, NEW = oils(), oils(seed=1)[::4]
GRID = axis_of(OILS.domain.attributes).values
LEARNERS = [FullSpectrumLearner, GDALearner, ClassModelLearner]


@pytest.fixture(scope="module", params=LEARNERS)
def model(request):
    return request.param()(OILS)


def spectra(X, grid=GRID, form="{:g}"):
    return Table.from_numpy(Domain([ContinuousVariable(form.format(x)) for x in grid]), X)


def with_column(data, name, values):
    return data.add_column(StringVariable(name), np.array(list(map(str, values)), object))


@pytest.mark.parametrize("form", ["{}", "{}.0", "{} nm", "X{}", "{},0"])
def test_names_form_an_axis_beside_other_columns(form):
    names = ["moisture", *(form.format(x) for x in range(1100, 1112, 2))]
    assert axis_of(map(ContinuousVariable, names)).values.tolist() == [*range(1100, 1112, 2)]


def test_numbered_columns_are_no_axis():
    assert axis_of(ContinuousVariable(f"X{i}") for i in range(1, 30)) is None


def test_names_spelt_otherwise_give_the_same_answers(model):
    renamed = spectra(NEW.X[:, ::-1], GRID[::-1], "{:.1f} nm")
    np.testing.assert_allclose(model(renamed, model.Probs), model(NEW, model.Probs), atol=1e-9)


def test_a_shifted_grid_is_interpolated_with_a_notice(model):
    grid = GRID + 0.3 * (GRID[1] - GRID[0])
    with pytest.warns(UserWarning, match="interpolated"):
        chances = model(spectra(CubicSpline(GRID, NEW.X, axis=1)(grid), grid), model.Probs)
    assert np.mean(chances.argmax(axis=1) == model(NEW, model.Probs).argmax(axis=1)) > 0.8


@pytest.mark.parametrize(("part", "cause"), [(slice(20), "run from"), (slice(0, None, 5), "")])
def test_a_short_or_coarse_grid_is_refused(model, part, cause):
    with pytest.raises(ValueError, match=f"spectra ({cause}|are too coarse)"):
        model(spectra(NEW.X[:, part], GRID[part] + 0.5))


def test_a_row_that_lacks_most_values_gets_no_answer(model):
    X = NEW.X.copy()
    X[0, 1:] = np.nan
    with pytest.warns(UserWarning, match="1 of 40 rows get no answer"):
        values, chances = model(spectra(X), model.ValueProbs)
    assert np.isnan(values[0]) and np.isnan(chances[0]).all()
    np.testing.assert_array_equal(values[1:], model(NEW)[1:])


@pytest.mark.filterwarnings("ignore:.*no answer")
def test_transmittance_gets_no_answer(model):
    assert np.isnan(model(spectra(10**-NEW.X))).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_preprocessed_spectra_are_not_silently_preprocessed_again(learner):
    prepared = Normalize()(OILS)
    model, once = learner()(prepared), NEW.transform(prepared.domain)
    np.testing.assert_array_equal(model(once), model(NEW))
    with pytest.raises(ValueError, match="already preprocessed"):
        model(spectra(once.X))


def test_a_saved_model_answers_alike(model):
    again = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(again(NEW, again.Probs), model(NEW, model.Probs))
    assert again.summary() == model.summary()


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_specimen_column_is_named_or_evident_and_the_summary_says_so(learner):
    data = with_column(OILS, "Sample ID", np.arange(160) // 2)
    assert "specimens in 'Sample ID'" in learner()(data).summary()
    assert "Each row is taken to be a specimen" in learner(groups=None)(data).summary()
    assert learner()(with_column(OILS, "operator", np.arange(160) % 3)).specimen_column is None
    with pytest.raises(ValueError, match="no feature or meta column 'vial'"):
        learner(groups="vial")(data)


@pytest.mark.parametrize("learner", LEARNERS[:2])
def test_the_olive_oils_error_keeps_scans_together(learner, real_data):
    data = load_benchmark("olive-oils")[0].copy()
    specimens = np.unique(data.get_column("sample"), return_inverse=True)[1]
    with data.unlocked():
        data.Y = np.random.default_rng(0).permutation(np.arange(60) % 2.0)[specimens]
    assert learner()(data).error > 0.35


def test_test_and_score_takes_the_full_spectrum_learner():
    assert CA(CrossValidation(k=2)(OILS, [FullSpectrumLearner()]))[0] > 0.9


def test_max_variables_limits_the_model_and_is_a_point_of_the_curve():
    model = GDALearner(max_variables=3)(OILS)
    errors = dict(model.error_curve.T)
    assert len(model.selected) <= 3
    assert model.error == errors[3] < errors[1]
    assert model.stability[model.features.names.index(model.selected[0].name)] > 0.5


@pytest.mark.parametrize("learner", LEARNERS[:2])
def test_one_absurd_training_row_does_not_spoil_the_fit(learner):
    data = OILS[::3].copy()
    with data.unlocked():
        data.X[0] = 1e7 / GRID
    assert np.mean(learner()(data)(NEW) == NEW.Y) > 0.7


def test_transmittance_is_noticed_in_five_wavelengths_of_meat(real_data):
    meat = load_benchmark("meat")[0]
    model = GDALearner(max_variables=5)(meat[::2])
    assert not np.isnan(model(meat[1::2])).any()
    with pytest.warns(UserWarning, match="transmittance"):
        assert np.isnan(model(10**-meat.X)).all()
