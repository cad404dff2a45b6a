import numpy as np
import pytest
import scipy.sparse as sp

from tests.algorithms.multilabel.samples import fit, simulate


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("features", "kernel"), [(150, None), (11, "rbf")])
def test_copies_of_every_row_change_nothing(features, kernel, form):
    X, Y = simulate(100, features)
    Y[::7, 0] = np.nan
    rows = np.tile(np.arange(100), 3)
    once, thrice = (fit(form(X[r]), Y[r], kernel=kernel)[0] for r in (rows[:100], rows))
    np.testing.assert_allclose(thrice.decision_function(X), once.decision_function(X), atol=1e-6)


def test_rows_that_are_alike_by_chance_all_count():
    X, Y = simulate(300, 6)
    assert fit((X > 0).astype(float), Y, kernel="rbf")[0].rows == 300


def test_a_huge_feature_does_not_hide_differences_in_the_others():
    X, Y = simulate(100, 6)
    X = np.column_stack([1e-9 * X, 1e12 * (1 + np.arange(100) // 2)])
    assert fit(X, Y[::2].repeat(2, axis=0), kernel="rbf")[0].rows == 100
