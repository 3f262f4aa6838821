import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files_support import load, load_text, names, said, visits, write
from foldwise.data.entry import ReadOptions
from foldwise.data.readers import delimited
from foldwise.data.readers.files import load_table, read_table
from foldwise.errors import InputError
from foldwise.limits import Limits


def table(text, **options):
    return read_table(Path(write(text)), options)


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n", "1 2 3", 3),
        (" 1.5  2 0 \n 3.5  4 1 \n", "1 2 3", 2),
        ("y,n,rep\nn,n,dem\ny,y,rep\n", "1 2 3", 3),
        ("1,?,?,?,a\n3,4,5,6,b\n5,6,7,8,a\n", "1 2 3 4 5", 3),
        ("1,,,,\n3,4,5,6,b\n5,6,7,8,a\n", "1 2 3 4 5", 3),
        ("5,1.5,rare\n4.5,2.5,b\n3.5,2,b\n", "1 2 3", 3),
        ("0,1\n3,0\n4,1\n", "1 2", 3),
        ("set,1,5,15\niris,0.9,0.8,0.7\nwine,0.7,0.6,0.5\n", "set 1 5 15", 2),
        ("My data\n1,2,0\n3,4,1\n", "1 2 3", 2),
        ("1,5;2,5\n3,5;4,5\n", "1 2", 2),
        ("0,1,2\n0.5,1.5,0\n2.5,3.5,1\n", "0 1 2", 2),
        ("400,402,kind\n0.5,1.5,a\n2.5,3.5,b\n", "400 402 kind", 2),
        ("colour,kind\nred,a\nblue,b\n", "colour kind", 2),
        ("Scores\nBy,Kim,\n\nset,a,b\niris,0.9,0.8\nwine,0.7,0.6\n", "set a b", 2),
        ("set,a,b\niris,NA,NA\nwine,0.7,0.6\nglass,0.5,0.4\n", "set a b", 3),
        ("set,a\niris,failed\nwine,0.7\nglass,0.5\n", "set a", 3),
        ("set,a,b\niris,failed,failed\nwine,0.7,0.6\nglass,0.5,0.4\n", "set a b", 3),
        ("# x z\n1 2\n3 4\n", "x z", 2),
        pytest.param("# a note\n" * 200 + "x,z\n1,2\n3,4\n", "x z", 2, id="long comment"),
        ("tags,x\na;b,1\nc;d,2\n", "tags x", 2),
        ("x\xa0z\n1\xa02\n", "x z", 1),
    ],
)
def test_the_header_and_the_separator_are_found(text, columns, rows):
    frame = table(text)
    assert (list(frame), len(frame)) == (columns.split(), rows)


def test_a_table_has_numbers_parsed_and_text_kept():
    frame = table(",a,code\n NA ,0.5,007\nNone,?,7\nx,1,\n")
    assert frame.iloc[:, 0].tolist() == ["NA", "None", "x"]
    np.testing.assert_array_equal(frame.a, [0.5, np.nan, 1])
    assert frame.code[:2].tolist() == ["007", "7"] and frame.code.isna()[2]


def test_settings_overrule_what_would_be_found():
    assert list(table("1 2\n3 4\n", columns=["a", "b"], separator="whitespace").a) == [1, 3]
    assert list(table("x,z\n3,4\n", columns=["a", "b"], header=True).a) == [3]
    assert list(table("1,2\n3,4\n", header=True)) == ["1", "2"]
    assert list(table("a,b\n\nc,d\n3,4\n", header=3)) == ["c", "d"]
    assert list(table("a note\n" * 200 + "c,d\n3,4\n", header=201)) == ["c", "d"]
    assert len(table("a,b\n3,4\n", header=False)) == 2
    assert len(table("a,b\n1,2\n3,4\nSource: us\n", footer=1)) == 2
    assert table("é,b\nПуба,2\n".replace("é", "a").encode("cp1251"), encoding="cp1251").a[0] == "Пуба"


def test_whatever_is_skipped_is_mentioned():
    dataset = load_text("Title\nx,z,y\nkg,m,\n1,2,a\nx,z,y\n3,4,b\n5,6,a\n7,8,b\nTotal,20,\n")
    for part in ("table, which starts in line 2", "line 3: skipped a row of units", "1 repeat", "'Total'"):
        assert part in said(dataset.notices, "layout")
    assert dataset.rows == 4


def test_a_last_row_whose_label_is_a_class_is_kept():
    assert load_text("x,y\n1,total\n2,partial\n3,total\n").rows == 3
    assert load_text("x,y\n1,good\n2,poor\n3,good\n4,average\n").rows == 4


def test_a_file_without_a_header_has_numbered_columns():
    dataset = load_text("5.1,3,a\n4.9,2,b\n4.7,1,a\n", target=3)
    assert names(dataset) == ["1", "2"] and dataset.rows == 3
    with pytest.raises(InputError, match="no header, so its columns are 1 to 3"):
        load_text("5.1,3,a\n4.9,2,b\n4.7,1,a\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("x,y\n", "no row of data"),
        ("x,x,y\n1,2,a\n", "2 columns are named 'x'"),
        ("x,z,y\n1,2,a\n3,b\n4,5,a\n", r"line 3: 2 values .* 3 columns"),
        ("x,y\n1,5,a\n2,5,b\n7,5,b\n", "line 2: 3 values.*decimal commas"),
        ("who,x,y\nKim,1,5,a\nLee,2,5,b\n", "line 2: 4 values.*decimal commas"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n', "line 3: a double quote"),
        ('x,y\n1,a\n2,"b\n3,a\n4,"b"\n', "line 3: a double quote"),
        ("x,y\n1,\u3000\n".encode("shift_jis"), "not text in UTF-8.*set encoding"),
        (bytes(range(128)), "not text"),
        (bytes(range(256)), "not text"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


@given(
    st.lists(
        st.lists(st.text('ab ,;\t"\n\ré\\', max_size=6), min_size=2, max_size=2), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    rows = [[f"<{cell}>" for cell in row] for row in rows]
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["p", "q"], *rows])
    assert table(out.getvalue(), separator=separator, header=1).to_numpy().tolist() == rows


def outcome(path, large_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "MIN_BYTES_FOR_ARROW", large_bytes)
        try:
            return load(path, target="y").fingerprint
        except InputError as error:
            return str(error).split(": ", 1)[1]


ODD_CELLS = [
    "",
    "?",
    "NA",
    " NA",
    "None",
    "007",
    " 2.5",
    "+1",
    "-0",
    "1e3",
    "inf",
    "nan",
    "1.234",
    "1,5",
    "x",
]
ODD_CELLS += [
    '"1.5"',
    '"a',
    '"a\nb"',
    "0x1F",
    "1_0",
    "5%",
    "Total",
    "9007199254740993",
    "\n",
    ",",
    ";",
    "1d3",
]


@given(
    st.lists(st.tuples(st.integers(100, 119), st.integers(0, 3), st.sampled_from(ODD_CELLS)), max_size=3),
    st.sampled_from([",.", ";,", "\t.", " ."]),
)
def test_the_fast_reader_agrees_with_the_careful_one_on_late_surprises(changes, marks):
    separator, decimal = marks
    rows = [[f"{i}{decimal}25", str(i % 17), "uvw"[i % 3], "ab"[i % 2]] for i in range(120)]
    for row, position, cell in changes:
        rows[row][position] = cell
    path = write("\n".join(separator.join(row) for row in [["f", "i", "c", "y"], *rows]))
    assert outcome(path, 0) == outcome(path, 1 << 30)


def test_a_large_file_takes_the_fast_reader_and_keeps_its_labels():
    frame = visits(12_000).assign(outcome=["1.5", "1.50"] * 6000)
    path = write("Title\n\n" + frame.to_csv(index=False) + ",,,,\n")
    assert load_table(Path(path), ReadOptions(), Limits()).unit == "data row"
    dataset = load(path, target="outcome", task="classification")
    np.testing.assert_array_equal(dataset.X[:, :3], frame.iloc[:, :3])
    assert dataset.classes == ("1.5", "1.50")
