"""Turns chosen columns into 0/1 targets."""

from collections.abc import Mapping, Sequence

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.data.util import get_unique_names

from orangecontrib.discern.algorithms.arrays import Array, dense
from orangecontrib.discern.algorithms.progress import Progress, silent
from orangecontrib.discern.data.candidates import Reading, examine, find_candidates, propose
from orangecontrib.discern.data.garbled import refuse_garbled
from orangecontrib.discern.data.labels import coded, factorised, label_variable, unclear
from orangecontrib.discern.data.tags import Tags, tag_matrix

Columns = Sequence[str] | Mapping[str, Reading | None]

MAX_TAGS = 10_000
MAX_TAG_CELLS = 300_000_000


def select_labels(
    table: Table,
    columns: Columns | None = None,
    min_rows: int = 0,
    progress: Progress = silent,
) -> Table:
    """Return `table` with the named columns as 0/1 targets.

    `columns` may map each name to a `Coding` or `Tags`; otherwise the evident reading is used.
    Without `columns`, the likely ones are taken. Labels present in fewer than `min_rows` rows are
    dropped. Tag columns and former targets become metas, so that no model can learn from them.
    """
    refuse_garbled(table)
    if not len(table):
        raise ValueError("The data has no rows.")
    readings = _readings(table, columns)
    taken = {variable.name for variable in (*table.domain.variables, *table.domain.metas)}
    labels: dict[str, Array] = {}
    tag_columns = []
    for done, (name, reading) in enumerate(readings.items()):
        progress(done / len(readings))
        values, indices = factorised(table, table.domain[name])
        reading = reading or examine(table, table.domain[name]).reading
        if reading is None:
            raise unclear(name, values)
        if isinstance(reading, Tags):
            tag_columns.append(table.domain[name])
            for tag, column in _tag_labels(name, values, indices, reading, min_rows).items():
                clashes = tag in taken or tag in labels
                labels[get_unique_names([*taken, *labels], tag) if clashes else tag] = column
        elif np.nansum(column := coded(values, indices, reading)) >= min_rows:
            labels[name] = column
    if not labels:
        raise ValueError(f"No label is present in at least {max(min_rows, 1)} of the rows.")
    return _with_labels(table, labels, set(readings), tag_columns)


def _readings(table: Table, columns: Columns | None) -> Mapping[str, Reading | None]:
    if columns is None:
        candidates = find_candidates(table)
        evident = {candidate.name: candidate.reading for candidate in candidates}
        columns = {name: evident[name] for name in propose(table, candidates)}
    if not columns:
        raise ValueError("No column is chosen. Choose those that hold the labels.")
    if absent := [name for name in columns if name not in table.domain]:
        raise ValueError(f"The data has no column '{absent[0]}'.")
    return columns if isinstance(columns, Mapping) else dict.fromkeys(columns)


def _tag_labels(
    name: str, cells: Sequence[str], indices: Array, reading: Tags, min_rows: int
) -> dict[str, Array]:
    tags, present = tag_matrix(cells, indices, reading.separator)
    kept = np.flatnonzero(present.getnnz(axis=0) >= min_rows)
    if len(kept) > (most := min(MAX_TAGS, MAX_TAG_CELLS // max(1, len(indices)))):
        raise ValueError(
            f"'{name}' holds {len(kept):,} different tags, and the limit is {most:,}. "
            "Check the separator, or drop the rare labels."
        )
    labels = present[:, kept].toarray(order="F")
    if not reading.blank_is_absent:
        labels[indices < 0] = np.nan
    return dict(zip((tags[k] for k in kept), labels.T, strict=True))


def _with_labels(
    table: Table, labels: Mapping[str, Array], used: set[str], tag_columns: Sequence[Variable]
) -> Table:
    domain = table.domain
    kept = [i for i, variable in enumerate(domain.attributes) if variable.name not in used]
    metas = [v for v in (*domain.metas, *domain.class_vars) if v.name not in used]
    metas += tag_columns
    result = Table.from_numpy(
        Domain([domain[i] for i in kept], list(map(label_variable, labels)), metas),
        table.X if len(kept) == len(domain.attributes) else table.X[:, kept],
        np.array(list(labels.values())).T,
        dense(table.transform(Domain([], None, metas)).metas),
        table.W,
        attributes=dict(table.attributes),
        ids=table.ids,
    )
    result.name = table.name
    return result
