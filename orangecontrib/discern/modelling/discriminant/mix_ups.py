"""Noticing spectra of the wrong kind: transmittance for absorbance, or already preprocessed."""

from collections.abc import Collection, Mapping

import numpy as np
from Orange.data import Domain, Table

from orangecontrib.discern.algorithms.arrays import Array, Matrix, dense
from orangecontrib.discern.algorithms.discriminant.envelope import Envelope
from orangecontrib.discern.algorithms.discriminant.views import FEWEST_ORDERED, snv

from ..features.coding import FeatureCoder
from .classes import Classified

OUTLINE_COLUMNS = 40
COMPARED_ROWS = 200


def outline_of(coded: Classified) -> dict[str, float]:
    """Return the mean spectrum at a few places, if the training rows all rise and fall with it."""
    variables, count = coded.features.variables, coded.X.shape[1]
    if count < FEWEST_ORDERED or any(variable.compute_value for variable in variables):
        return {}
    columns = np.unique(np.linspace(0, count - 1, OUTLINE_COLUMNS).astype(int))
    X = dense(coded.X[:: 1 + len(coded.y) // COMPARED_ROWS][:, columns])
    X = X[np.isfinite(X).all(axis=1)]
    if len(X) < 3 or np.quantile(_likeness(X, mean := np.median(X, axis=0)), 0.02) < 0.8:
        return {}
    # Rounding keeps the outline from giving away any row's values.
    return dict(
        zip(
            np.take(coded.features.names, columns).tolist(),
            snv(mean[None])[0].round(1).tolist(),
            strict=True,
        )
    )


def upside_down(outline: Mapping[str, float], table: Table) -> Array:
    """Tell which rows fall where the outline rises; none if the table lacks its columns."""
    X = _as_given(outline, table)
    if X is None:
        return np.zeros(len(table), bool)
    with np.errstate(all="ignore"):
        return _likeness(X, np.array(list(outline.values()))) < -0.5


def check_not_preprocessed(
    features: FeatureCoder, envelopes: list[Envelope], table: Table, values: Matrix
) -> None:
    """Refuse spectra that fit the training data as they are, and much less as `values`."""
    if not (envelopes and len(table)) or not any(
        variable.compute_value for variable in features.variables
    ):
        return
    rows = slice(None, None, 1 + len(table) // COMPARED_ROWS)
    if (given := _as_given(features.names, table[rows])) is None:
        return
    # In these units a training row lies at about 1.
    before, after = (
        np.median(np.min([each.distances_with_gaps(X) for each in envelopes], axis=0))
        / np.sqrt(X.shape[1])
        for X in (given, dense(values[rows]))
    )
    if 0.5 < before < 3 and after > 1.4 * max(before, 1):
        raise ValueError(
            "These spectra look already preprocessed, and the model would preprocess them again. "
            "Give them as they were measured."
        )


def _as_given(names: Collection[str], table: Table) -> Array | None:
    variables = [table.domain[name] for name in names if name in table.domain]
    if not names or sum(variable.is_continuous for variable in variables) < len(names):
        return None
    return dense(table.transform(Domain(variables)).X)


def _likeness(X: Array, shape: Array) -> Array:
    return snv(X) @ snv(shape[None])[0] / len(shape)
