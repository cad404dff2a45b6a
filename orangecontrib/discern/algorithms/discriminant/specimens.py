"""Samples and folds that keep the repeated scans of a specimen together."""

import numpy as np
import pandas as pd

from ..arrays import Array

FOLDS = 5


def specimen_numbers(groups: Array | None, rows: int, kept: Array | slice = slice(None)) -> Array:
    """Number the specimens of the `kept` rows from 0, in order. A row with no group is one."""
    groups = np.full(rows, np.nan) if groups is None else np.asarray(groups)
    if groups.shape != (rows,):
        raise ValueError(f"Give a group for each of the {rows} rows.")
    numbers = pd.factorize(groups[kept])[0]
    return pd.factorize(np.where(numbers < 0, -1 - np.arange(len(numbers)), numbers))[0]


def specimen_counts(codes: Array, specimens: Array) -> Array:
    """Return the number of specimens in each class."""
    classes = codes.max() + 1
    return np.bincount(np.unique((specimens * classes + codes)[codes >= 0]) % classes)


def sampled_rows(codes: Array, specimens: Array, most: int, seed: int = 0) -> Array:
    """Return about `most` labelled rows, in whole specimens. Small classes get over their share."""
    labelled = np.flatnonzero(codes >= 0)
    if len(labelled) <= most:
        return labelled
    rng = np.random.default_rng(seed)
    turns, parts = rng.permutation(specimens.max() + 1)[specimens], []
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        wanted = max(most * len(rows) // len(labelled), most // (3 * codes.max() + 3), 6)
        # A few large batches must not use up the sample.
        rows = rng.permutation(rows)
        rows = rows[np.argsort(turns[rows], kind="stable")]
        place = np.arange(len(rows)) - np.searchsorted(turns[rows], turns[rows])
        each = max(wanted // min(FOLDS * 2, int((place == 0).sum())), 1)
        parts.append(rows[place < each][:wanted])
    return np.sort(np.concatenate(parts))


def specimen_folds(codes: Array, specimens: Array, seed: int = 0) -> Array:
    """Return each labelled row's fold, stratified; -1 where its class is too small to spare it."""
    _, firsts, owners = np.unique(specimens, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), codes[firsts]))
    folds = (np.argsort(order) % FOLDS)[owners]
    for code, count in enumerate(specimen_counts(codes, specimens)):
        if count < 3 or len(np.unique(folds[codes == code])) < 2:
            folds[np.isin(owners, owners[codes == code])] = -1
    return folds
