"""Seeded assignment of rows to cross-validation folds."""

import numpy as np
from scipy import sparse
from sklearn.model_selection import GroupKFold

from ...arrays import Array
from ...estimators import check_count


def stratified_folds(Y: Array, folds: int, seed: int = 0) -> Array:
    """Return each row's fold, spreading every label of `Y` (rows, labels) evenly.

    This is iterative stratification (Sechidis, Tsoumakas and Vlahavas 2011): the label with the
    fewest undealt rows is dealt first. Unknown labels count as absent. No fold is left empty.
    """
    _check(folds, seed, len(Y), "rows")
    rng = np.random.default_rng(seed)
    by_row = sparse.csr_array(Y == 1)
    by_label = by_row.tocsc()
    undealt = np.diff(by_label.indptr).astype(np.intp)
    held = np.zeros((len(undealt), folds), dtype=np.intp)
    sizes = np.zeros(folds, dtype=np.intp)
    fold = np.full(len(Y), -1)
    while undealt.any():
        label = np.where(undealt > 0, undealt, len(Y) + 1).argmin()
        rows = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
        rows = rows[fold[rows] < 0]
        fold[rows] = dealt = _deal(len(rows), held[label], sizes, rng)
        sizes += np.bincount(dealt, minlength=folds)
        carried = by_row[rows]
        np.add.at(held, (carried.indices, dealt.repeat(np.diff(carried.indptr))), 1)
        undealt -= np.bincount(carried.indices, minlength=len(undealt))
    rest = np.flatnonzero(fold < 0)
    fold[rest] = _deal(len(rest), sizes, sizes, rng)
    return fold


def grouped_folds(groups: Array, folds: int, seed: int = 0) -> Array:
    """Return each row's fold, keeping rows with equal `groups` together and the folds even.

    Rows whose group is NaN form one group, since they may belong together.
    """
    names, codes = np.unique(groups, return_inverse=True)
    _check(folds, seed, len(names), "groups")
    shuffled = np.random.default_rng(seed).permutation(len(names))[codes]
    fold = np.empty(len(codes), dtype=int)
    for number, (_, test) in enumerate(GroupKFold(folds).split(codes, groups=shuffled)):
        fold[test] = number
    return fold


def _deal(count: int, held: Array, sizes: Array, rng: np.random.Generator) -> Array:
    """Return folds for `count` rows: each goes where fewest are `held`, then to the smallest."""
    level = -(-(count + held.sum()) // len(held))
    fold, depth = np.nonzero(np.arange(level) >= held[:, None])
    order = np.lexsort((rng.random(len(held))[fold], (sizes - held)[fold], depth))
    return rng.permutation(fold[order[:count]])


def _check(folds: int, seed: int, available: int, units: str) -> None:
    check_count("folds", folds, least=2)
    check_count("seed", seed, least=0)
    if folds > available:
        raise ValueError(
            f"{folds} folds need at least {folds} {units}, but the data has {available}. "
            "Use fewer folds or more data."
        )
