import contextlib
import datetime
import decimal
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from scipy import sparse
from scipy.io import arff

from files_support import column, load, names, said, write
from foldwise.data.checks import check_dataset
from foldwise.data.readers.files import read_table
from foldwise.errors import InputError

ARFF = """% A comment
@RELATION 'my data'
@ATTRIBUTE 'the size' REAL % in metres
@attribute kind {'a, b', NA, "it\\'s"}
@attribute seen date "yyyy-MM-dd"
@attribute y{1,2}
@data
1.5, 'a, b', 2024-01-31, 1
?,NA,'2024-02-01',2 % a remark
2 "it\\'s" ? 1
"""
SPARSE_ARFF = """@relation s
@attribute a numeric
@attribute b {0,1}
@attribute c {u,v}
@attribute y {no,yes}
@data
{0 1.5, 3 yes}
{}
{0 ?, 1 1, 2 v}
"""
NAMES = """| A comment
good, bad.
size: continuous.
row: ignore.
kind: a\\,b, 1.5,
      c.
"""
DATA = "1.5, 1, a\\,b, good.\n?, 2, 1.5, bad | a remark\n3, 3, ?, bad\n"
SVMLIGHT = "# A comment\n+1 qid:1 1:0.5 3:2\n-1 qid:1 2:1\n-1 qid:2 3:4 # a remark\n"
CSV = 'Title\nx,z,seen,y\n1.5,"a,b",2024-01-31,p\n?,c,2024-02-01,q\n3,c,2024-02-02,q\n'


def test_arff_with_quotes_comments_and_dates():
    dataset = load(write(ARFF, "d.arff"))
    np.testing.assert_array_equal(column(dataset, "the size"), [1.5, np.nan, 2])
    np.testing.assert_array_equal(column(dataset, "seen (month)"), [1, 2, np.nan])
    assert dataset.columns[1].levels == ("NA", "a, b", "it's")
    assert dataset.classes == ("1", "2") and "'y'" in said(dataset.notices, "target")


def test_arff_agrees_with_scipy(benchmark_data):
    path = next(benchmark_data.rglob("triazines.arff"))
    np.testing.assert_array_equal(read_table(path), pd.DataFrame(arff.loadarff(path)[0]))


def test_sparse_arff_stays_sparse_and_an_absent_value_is_the_first_level():
    dataset = load(write(SPARSE_ARFF, "d.arff"))
    assert sparse.issparse(dataset.X) and names(dataset) == ["a", "b", "c=u", "c=v"]
    np.testing.assert_array_equal(dataset.X.toarray(), [[1.5, 0, 1, 0], [0, 0, 1, 0], [np.nan, 1, 0, 1]])
    assert [dataset.classes[code] for code in dataset.y] == ["yes", "no", "no"]
    assert names(load("d.arff", target="b", drop=["a", "c"])) == ["y=no", "y=yes"]


def test_c45_with_its_test_file():
    write(NAMES, "d.names")
    write("|1x3 Cross validator\n4, 4, c, good.\n", "d.test")
    dataset = load(write(DATA, "d.data"))
    assert names(dataset) == ["size", "kind"] and dataset.columns[1].levels == ("1.5", "a,b", "c")
    np.testing.assert_array_equal(dataset.X, [[1.5, 1], [np.nan, 0], [3, np.nan], [4, 2]])
    assert [list(rows) for rows in dataset.given_splits[0]] == [[0, 1, 2], [3]]
    assert load("d.names").fingerprint == dataset.fingerprint


def test_a_names_file_in_prose_is_passed_over():
    write("1. Title: Iris Plants\n2. Sources: many.\n", "d.names")
    dataset = load(write("1.5,a\n2.5,b\n3.5,a\n", "d.data"), target=2)
    assert dataset.rows == 3 and "d.names" in said(dataset.notices, "names_file")


@pytest.mark.parametrize("name", ["d.svm", "d.txt", "d.scale"])
def test_svmlight_is_known_by_its_content_and_query_ids_are_no_input(name):
    dataset = load(write(SVMLIGHT, name))
    assert dataset.X.toarray().tolist() == [[0.5, 0, 2], [0, 1, 0], [0, 0, 4]]
    assert list(dataset.groups) == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.arff", ARFF + "1,other,?,1\n", "line 11: column 'kind' holds one of .*'other'"),
        ("d.arff", ARFF + "big,NA,?,1\n", "line 11: column 'the size' holds numbers"),
        ("d.arff", ARFF + "1,NA,?\n", "line 11: 3 values, but 4 attributes"),
        ("d.arff", ARFF + "1,NA,?,1,{heavy}\n", "line 11: .*row weight.* holds numbers"),
        ("d.arff", ARFF + "1,'NA,?,1\n", "line 11: a quote is not closed"),
        ("d.arff", ARFF.replace("REAL", "relational"), "line 3: .*type 'relational"),
        ("d.arff", SPARSE_ARFF + "{9 1}\n", "line 10: .*indices from 0 to 3"),
        ("d.svm", SVMLIGHT + "1 qid:2 3:1 2:1\n1 qid:2 1:1\n", "line 5: not a label followed by"),
        ("d.svm", "1 1:1\n0 1:inf\n", "line 2: input '1' is infinite"),
        ("d.data", DATA + "1, 4, c, fair\n", "line 4: column 'class' holds one of 'good' and 'bad'"),
        ("other.names", NAMES, "other.data is not beside it"),
    ],
)
def test_a_fault_is_refused_with_its_line(name, text, message):
    write(NAMES, "d.names")
    with pytest.raises(InputError, match=message):
        load(write(text, name))


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("d.xlsx")
    return "d.xlsx"


def test_the_sheet_with_the_target_is_read_unless_there_are_two():
    first, second = [["x", "y"], [1, "a"], [2, "b"]], [["x", "y"], [3, "a"], [4, "b"]]
    dataset = load(workbook(notes=[["Read", "me"], ["by", "Kim"]], data=first), target="y")
    assert dataset.X[0, 0] == 1 and "'data'" in said(dataset.notices, "sheet")
    with pytest.raises(InputError, match=r"sheets 'one' and 'two' each hold a table. Set sheet"):
        load(workbook(one=first, two=second), target="y")
    assert load("d.xlsx", target="y", sheet="TWO").X[0, 0] == load("d.xlsx", target="y", sheet=2).X[0, 0] == 3
    with pytest.raises(InputError, match=r"no sheet 'tow'. Did you mean 'two'"):
        load("d.xlsx", target="y", sheet="tow")


def test_a_workbooks_own_numbers_are_not_reread_as_thousands():
    day = datetime.datetime(2024, 1, 31)
    rows = [
        ["x", "z", "seen", "y"],
        [1.234, "0,5", day, 1],
        ["n/a", "1,5", "2024-02-01", "2"],
        [2, "#N/A", None, 1],
    ]
    dataset = load(workbook(data=rows), target="y")
    np.testing.assert_array_equal(
        dataset.X[:, [0, 1, 3]], [[1.234, 0.5, 1], [np.nan, 1.5, 2], [2, np.nan, np.nan]]
    )
    assert dataset.classes == ("1", "2")


def test_an_opendocument_sheet():
    def row(number, label):
        text = f'<table:table-cell office:value-type="string"><text:p>{label}</text:p></table:table-cell>'
        return f'<table:table-row><table:table-cell office:value-type="float" office:value="{number}"/>{text}</table:table-row>'  # noqa: E501

    with zipfile.ZipFile("d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        rows = row(2024, "y") + row(1.5, "a") + row(2.5, "b")
        archive.writestr("content.xml", f'<r><table:table table:name="s">{rows}</table:table></r>')
    dataset = load("d.ods", target="y")
    assert names(dataset) == ["2024"] and dataset.X.tolist() == [[1.5], [2.5]]


def test_parquet_types():
    frame = pd.DataFrame(
        {
            "price": [decimal.Decimal("1.234"), None],
            "wait": pd.to_timedelta(["1min", None]),
            "flag": pd.array([True, None]),
            "seen": pd.to_datetime(["2024-01-31 23:00-02:00", None]),
            "who": [2**60 + 1, 2**60],
            "y": [True, False],
        }
    )
    frame.to_parquet("d.parquet")
    dataset = load("d.parquet", target="y", group="who")
    assert list(dataset.X[0, [0, 1, 2, 4]]) == [1.234, 60, 1, 2] and np.isnan(dataset.X[1]).all()
    assert list(dataset.groups) == [1, 0] and dataset.label_type == "bool"


SAMPLES = {
    "d.csv": CSV,
    "d.arff": ARFF,
    "s.arff": SPARSE_ARFF,
    "d.svm": SVMLIGHT,
    "d.data": DATA,
    "d.names": NAMES,
}
PIECES = st.sampled_from(
    [*(bytes([byte]) for byte in b"\0\t\n\r \"#%',.09:;?@\\{|}\xc3\xff"), b"1e999", b"\xc2\xb2"]
)


def gives_data_or_a_clear_error(name, content):
    write(NAMES, "d.names")
    write(DATA, "d.data")
    write(content, name)
    with contextlib.suppress(InputError):
        assert isinstance(read_table(Path(name)), pd.DataFrame)
    try:
        dataset = load(name, target="y" if name == "d.csv" else None)
    except InputError as error:
        assert name[:2] in str(error)
    else:
        assert dataset.X.shape == (dataset.rows, len(dataset.columns))
        check_dataset(dataset)


@pytest.mark.parametrize("name", SAMPLES)
@given(content=st.binary(max_size=80) | st.lists(PIECES, max_size=30).map(b"".join))
def test_any_bytes_give_data_or_a_clear_error(name, content):
    gives_data_or_a_clear_error(name, content)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=st.lists(st.tuples(st.integers(0, 300), st.integers(0, 6), PIECES), min_size=1, max_size=4))
def test_any_damage_gives_data_or_a_clear_error(name, edits):
    content = bytearray(SAMPLES[name].encode())
    for start, length, piece in edits:
        start %= len(content)
        content[start : start + length] = piece
    gives_data_or_a_clear_error(name, bytes(content))


def test_a_fault_in_the_names_file_is_given_as_the_cause_of_a_missing_column():
    write(NAMES + "a stray remark", "d.names")
    with pytest.raises(InputError, match=r"no column 'size'.*d\.names: expected .* found 'a stray remark'"):
        load(write("1.5, 1, c, good\n2, 2, c, bad\n3, 3, c, bad\n", "d.data"), target="size")
