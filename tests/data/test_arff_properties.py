"""The reader against liac-arff, on generated and real files, and on damaged ones."""

import random
import re
import warnings
from unittest.mock import patch

import arff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from orangecontrib.discern import read_arff
from orangecontrib.discern.algorithms.arrays import dense
from orangecontrib.discern.data.arff.rows import RowParser

TEXTS = st.text("ab é'\"\\,%{}?\t", min_size=1, max_size=5)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-2, 2).map(float)
SEEDS = [
    "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute 'a b' real\n@attribute s string\n"
    "@attribute d date 'yyyy-MM'\n@data\n1,2.5,'x y',2020-01\n0,?,z,?,{2}\n",
    "@attribute a real\n@attribute b {u,v}\n@attribute c real\n@data\n1,u,?\n-2e3, v ,4\n",
    "@attribute a real\n@attribute b {0,1}\n@attribute c real\n@data\n{0 1.5,1 1}\n{}\n{2 ?}\n",
]
PIECES = [*"{}',\"\\%?@ \t\n-.0129eé\0\x0c\xa0", "nan", "inf", "@data", "{0 1}", "9" * 30]


@st.composite
def documents(draw):
    kinds = draw(st.lists(st.none() | st.lists(TEXTS, min_size=1, unique=True), min_size=1))
    cells = [st.none() | (NUMBERS if kind is None else st.sampled_from(kind)) for kind in kinds]
    return kinds, draw(st.lists(st.tuples(*cells), min_size=1, max_size=5))


def quoted(text):
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def written(kinds, rows, sparse):
    def token(cell):
        return "?" if cell is None else quoted(cell) if isinstance(cell, str) else repr(cell)

    lines = ["@relation r"]
    for i, kind in enumerate(kinds):
        declared = "real" if kind is None else "{" + ",".join(map(quoted, kind)) + "}"
        lines.append(f"@attribute a{i} {declared}")
    lines.append("@data")
    for row in rows:
        entries = [f"{i} {token(c)}" for i, c in enumerate(row) if c != (kinds[i] or [0])[0]]
        lines.append("{" + ",".join(entries) + "}" if sparse else ",".join(map(token, row)))
    return "\n".join(lines)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(documents(), st.booleans())
def test_what_is_written_is_read(tmp_path_factory, document, sparse):
    kinds, rows = document
    path = tmp_path_factory.mktemp("arff") / "data.arff"
    path.write_text(written(kinds, rows, sparse), "utf-8")
    table = read_arff(path)
    expected = [
        [k.index(c) if isinstance(c, str) else c for k, c in zip(kinds, row, strict=True)]
        for row in rows
    ]
    assert [list(getattr(v, "values", ())) or None for v in table.domain.attributes] == kinds
    assert_array_equal(dense(table.X), np.array(expected, dtype=float))


@pytest.mark.parametrize(
    "name",
    [
        "mulan/emotions/emotions-train.arff",
        "mulan/flags/flags-test.arff",
        "mulan/corel5k/Corel5k-test-sparse.arff",
        "meka/Music_missing_classes.arff",
    ],
)
def test_real_files_agree_with_liac_arff(real_data, name):
    table = read_arff(real_data / name)
    theirs = arff.loads((real_data / name).read_text("utf-8"), encode_nominal=True)
    columns = [table.domain.index(name) for name, _ in theirs["attributes"]]
    ours = np.hstack([dense(table.X), table.Y])[:, columns]
    assert_array_equal(ours, np.array(theirs["data"], dtype=float))


def outcome(path):
    """The table's contents, or the reason for refusing it."""
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            table = read_arff(path)
    except ValueError as error:
        assert re.match(r"Line \d+: |.* is marked as a label", str(error)), error
        return str(error)
    return repr([part.tolist() for part in (dense(table.X) + 0.0, table.Y, table.metas, table.W)])


def check_any_input(path):
    """A file loads or is refused with a cause, and bulk parsing changes nothing."""
    in_bulk = outcome(path)
    with (
        patch.object(RowParser, "_dense_block", side_effect=ValueError),
        patch.object(RowParser, "_sparse_block", side_effect=ValueError),
    ):
        assert outcome(path) == in_bulk, path.read_bytes()


def test_damaged_files_load_or_are_refused(tmp_path):
    rng = random.Random(0)
    for _ in range(600):
        text = rng.choice(SEEDS)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(rng.choice([0, len(text) * 2 // 3]), len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 2) :]
        (tmp_path / "data.arff").write_text(text, "utf-8")
        check_any_input(tmp_path / "data.arff")
