import bz2
import gzip
import lzma
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from Orange.data import Table
from scipy.sparse import issparse

from orangecontrib.discern.algorithms.arrays import dense
from orangecontrib.discern.data.arff import reader, syntax

NAN = np.nan
HEADER = "@relation r\n@attribute a numeric\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n"
SONGS = """% A comment
@RELATION 'songs: -C -2'
@ATTRIBUTE\t'durée \\'s'\tREAL
@attribute back\\slash INTEGER [0,9]
@attribute key { major, 'minor, mostly' }
@attribute gai { 0, 1 } % another
@attribute triste {yes,no}
@Data
1.5, 3, major, 1, no
?\t4\t'minor, mostly'\t0\tyes

-2e1,5,?,?,no % and another
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.arff", **label_files):
        for stem, labels in label_files.items():
            xml = f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'
            (tmp_path / f"{stem}.xml").write_text(xml, "utf-8")
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(str(tmp_path / name))

    return load


def labels(table):
    return [variable.name for variable in table.domain.class_vars]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SONGS, "a.ARFF"),
        ("\ufeff" + SONGS, "a.arff"),
        (SONGS.replace("\n", "\r\n"), "a.arff"),
        (SONGS.replace("\n", "\r"), "a.arff"),
        (SONGS.replace("\n", " \n\n").strip(), "a.arff"),
        (b"% Gon\xe7alves\n" + SONGS.encode(), "a.arff"),
        (gzip.compress(SONGS.encode()), "a.arff.gz"),
        (bz2.compress(SONGS.encode()), "a.arff.bz2"),
        (lzma.compress(SONGS.encode()), "a.arff.xz"),
    ],
    ids=["plain", "bom", "crlf", "cr", "blank lines", "latin comment", "gz", "bz2", "xz"],
)
def test_the_dialect_however_it_is_saved(load, content, name):
    table = load(content, name)
    assert [v.name for v in table.domain.attributes] == ["durée 's", "back\\slash", "key"]
    assert table.domain["key"].values == ("major", "minor, mostly")
    assert [v.values for v in table.domain.class_vars] == [("0", "1")] * 2
    assert_array_equal(table.X, [[1.5, 3, 0], [NAN, 4, 1], [-20, 5, NAN]])
    assert_array_equal(table.Y, [[1, 0], [0, 1], [NAN, 0]])
    assert table.name == "a"


def test_sparse_rows_omit_the_first_declared_value(load):
    header = HEADER.replace("c {0,1}", "c {1,0}").replace(" r\n", " 'r: -c -1'\n")
    table = load(header + "{0 2.5,2 0}\n{}\n{1 ?, 0 0}, {3}\n7,1,0\n")
    assert issparse(table.X)
    assert all(variable.sparse for variable in table.domain.attributes)
    assert_array_equal(dense(table.X), [[2.5, 0], [0, 0], [0, NAN], [7, 1]])
    assert_array_equal(table.Y, [0, 1, 1, 0])
    assert_array_equal(table.W, [1, 1, 3, 1])


def test_strings_and_dates(load):
    table = load(
        "@attribute s string\n@attribute t date\n@attribute u date 'dd.MM.yyyy'\n@data\n"
        "'why, ?, \\n',1970-01-01T00:01:00,02.01.1970\n?,?,?\n'?',?,?,{2}\n"
    )
    assert list(table.metas[:, 0]) == ["why, ?, \n", "", "?"]
    assert_array_equal(table.X[:2], [[60, 86400], [NAN, NAN]])


def test_targets_need_not_be_binary(load):
    table = load(
        "@relation 'r: -C 3'\n@attribute a {0,1,2}\n@attribute b real\n@attribute c real\n"
        "@data\n2,0.5,-1\n0,1,1\n"
    )
    assert [getattr(v, "values", None) for v in table.domain.class_vars] == [
        ("0", "1", "2"),
        None,
        ("0", "1"),
    ]
    assert_array_equal(table.Y, [[2, 0.5, 0], [0, 1, 1]])


def test_mulan_labels_are_matched_by_name_and_beat_a_stale_count(load):
    nested = '<label name="c"><label name="a"/></label>'
    content = HEADER.replace(" r\n", " 'r: -C 2'\n") + "1,0,0\n"
    assert labels(load(content, "Toy-train-sparse.arff", toy=nested)) == ["a", "c"]
    assert labels(load(content, "toys.arff")) == ["a", "b"]


def test_label_files_that_do_not_fit(load):
    assert labels(load(HEADER, data='<label name="z"/>')) == []
    with pytest.raises(ValueError, match=r"data\.xml names the label 'z'"):
        load(HEADER, data='<label name="z"/><label name="b"/>')
    with pytest.raises(ValueError, match=r"data\.xml is not valid XML.*line 1"):
        load(HEADER, data="<label")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Line 1: .*no @data"),
        ("a,b\n1,2", "Line 1: expected @relation"),
        ("@relation r\n@data", "Line 2: @data comes before"),
        ("@attribute a", "Line 1: .*a name and a type"),
        ("@attribute my name real", "Line 1: .*needs quotes"),
        ("@attribute a relational", "Line 1: .*type 'relational'"),
        ("@attribute a {0,1", "Line 1: .*closing brace"),
        ("@attribute a {0,0}", "Line 1: .*twice"),
        ("@attribute a real\n@attribute a real", "Line 2: .*already"),
        ("@attribute 'a real", "Line 1: .*never closed"),
        ("@attribute a date\n@data\nMonday", "Line 3: .*not a date"),
        ("@attribute a date " + "d M " * 50, "Line 1: .*at most 100"),
        (b"\n@attribute caf\xe9 real", "Line 2: .*UTF-8"),
        (HEADER.encode("utf-16"), "Line 1: .*UTF-8"),
        (HEADER.replace(" r\n", " 'r: -C 4'\n"), "Line 1: -C 4"),
        (HEADER + "1,0,0\n\n1,0", "Line 8: expected 3 values but found 2"),
        (HEADER + "1,5,0,0", "Line 6: .*decimals with a point"),
        (HEADER + "one,0,0", "Line 6: 'a' is numeric"),
        (HEADER + "1,2,0", "Line 6: '2' is not a declared value of 'b'"),
        (HEADER + "1,,0", "Line 6: .*Write \\?"),
        (HEADER + "1,0,0,{-1}", "Line 6: .*weight"),
        (HEADER + "{3 1}", "Line 6: .*between 0 and 2"),
        (HEADER + "{1 1,1 0}", "Line 6: .*twice"),
        (HEADER + "{0 1 1,1}", "Line 6: .*an index and a value"),
        (HEADER + "{0 1,1", "Line 6: .*closing brace"),
    ],
)
def test_broken_files_are_refused_with_line_and_cause(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_line_numbers_hold_across_blocks(load, monkeypatch):
    monkeypatch.setattr(syntax, "BLOCK_LENGTH", 20)
    with pytest.raises(ValueError, match="Line 106:"):
        load(HEADER + "1,0,0\n\n" * 50 + "oops")


def test_a_cut_archive_is_refused(load):
    with pytest.raises(ValueError, match="damaged"):
        load(gzip.compress(SONGS.encode())[:-20], "a.arff.gz")


@pytest.mark.parametrize(
    ("module", "limit"),
    [(syntax, "MAX_LINE_LENGTH"), (syntax, "MAX_TEXT_LENGTH"), (reader, "MAX_STORED_VALUES")],
)
def test_limits(load, monkeypatch, module, limit):
    monkeypatch.setattr(syntax, "BLOCK_LENGTH", 10)
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(ValueError, match="at most 100 "):
        load(HEADER + "1,0,0\n" * 50 + "1" * 200 + ",0,0")


def test_a_script_may_read_other_files_before_the_import(tmp_path):
    (tmp_path / "a.arff").write_text(SONGS, "utf-8")
    script = (
        "from Orange.data import Table; Table('iris'); import orangecontrib.discern;"
        f"assert len(Table({str(tmp_path / 'a.arff')!r})) == 3"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_meka_and_mulan_hold_the_same_enron_labels(real_data):
    meka = Table(str(real_data / "meka/Enron.arff.bz2"))
    mulan = [Table(str(real_data / f"mulan/enron/enron-{part}.arff")) for part in ("train", "test")]
    assert labels(meka) == labels(mulan[0])
    assert_array_equal(meka.Y.sum(axis=0), sum(part.Y.sum(axis=0) for part in mulan))


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("'r-weka.classifiers.functions.SMO -C 1.0'", []),
        ("'r SMO -C 1'", []),
        ("'r: SMO -C 1.0'", []),
        ("'r: -C 1.0'", []),
        ("'r-weka.filters.KernelFilter -K RBFKernel: -C 250007'", []),
        ("'r: -split-number 3 -C -2'", ["b", "c"]),
        ("'r: -C -2-weka.filters.unsupervised.attribute.KernelFilter -C 250007'", ["b", "c"]),
    ],
)
def test_wekas_own_options_mark_no_labels(load, relation, expected):
    assert labels(load(HEADER.replace(" r\n", f" {relation}\n") + "1,0,1")) == expected


def test_attribute_weights_are_passed_over(load):
    header = "@relation r\n@attribute a numeric {0.5}\n@attribute b {x,y} {2.0}\n@attribute c {z}\n"
    assert_array_equal(
        load(header + "@attribute d date {3}\n@data\n1,y,z,1970-01-02").X, [[1, 1, 0, 86400]]
    )


@pytest.mark.parametrize(
    ("form", "text", "seconds"),
    [
        ("EEE MMM dd HH:mm:ss z yyyy", "Thu Jan 01 03:00:00 CET 1970", 7200),
        ("EEEE, d MMMM y H:m z", "Friday, 2 January 1970 0:1 GMT-01:00", 90060),
        ("y-M-d H:m:s.S", "1970-1-1 0:0:1.5", 1.005),
        ("yyyy-MM-dd HH:mm:ss.SSS", "1970-01-01 00:00:01.250", 1.25),
    ],
)
def test_javas_date_formats(load, form, text, seconds):
    assert load(f"@relation r\n@attribute d date '{form}'\n@data\n'{text}'").X[0, 0] == seconds
