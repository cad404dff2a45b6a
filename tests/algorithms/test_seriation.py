import numpy as np
import pytest

from orangecontrib.discern.algorithms import seriation
from orangecontrib.discern.algorithms.seriation import pooled, row_order

VALUES = np.array([[1, 0], [0, -5], [np.nan, np.nan], [3, 1], [0, 2.0]])


@pytest.mark.parametrize(
    ("method", "expected"),
    [("data", [0, 1, 2, 3, 4]), ("strength", [1, 3, 4, 0, 2]), ("peak", [3, 0, 2, 1, 4])],
)
def test_plain_orders(method, expected):
    assert row_order(VALUES, method).tolist() == expected


def test_clustering_joins_rows_of_one_pattern_whatever_their_size(monkeypatch):
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=40)
    values = (np.eye(3)[kind] + 0.05 * rng.normal(size=(40, 3))) * rng.uniform(1, 50, (40, 1))
    assert np.count_nonzero(np.diff(kind[row_order(values, "clustered")])) == 2
    monkeypatch.setattr(seriation, "MOST_CLUSTERED", 10)
    assert sorted(row_order(values, "clustered")) == list(range(40))


def test_pooling_keeps_extremes_and_missing_blocks():
    values = np.zeros((100, 30))
    values[13, 2], values[77, 29], values[78, 28], values[50:60] = 4, -9, 3, np.nan
    expected = np.zeros((10, 3))
    expected[1, 0], expected[7, 2], expected[5] = 4, -9, np.nan
    np.testing.assert_equal(pooled(values, (10, 3)), expected)
    assert pooled(values, (500, 500)) is values
