"""What a file says besides its values: date patterns, weights, merged cells, value labels and types."""

import datetime
import io
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata

from files_support import column, load, load_columns, load_text, names, said, visits, write
from foldwise.data.build import from_frame
from foldwise.data.checks import check_dataset
from foldwise.data.entry import ReadOptions
from foldwise.data.raw_rows import encode_rows, to_frame
from foldwise.data.readers.files import load_table
from foldwise.errors import InputError
from foldwise.limits import Limits


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arff(rows, x="numeric", name="data.arff"):
    header = f"@relation r\n@attribute x {x}\n@attribute job {{'a b',c}}\n@attribute y {{p,q}}\n@data\n"
    return write(header + rows, name)


@pytest.mark.parametrize(
    ("pattern", "written", "meant"),
    [
        ('"yy-MM-dd"', "21-01-15", "2021-01-15"),
        ("MM/dd/yyyy", "01/02/2024", "2024-01-02"),
        ("yyyyMMdd", "20240102", "2024-01-02"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'2 Jan 2024 at 3:30 PM'", "2024-01-02 15:30"),
        ('"yyyy-MM-dd HH:mm:ss"', "2024-01-02", "2024-01-02"),
    ],
)
def test_arff_dates_follow_their_pattern(pattern, written, meant):
    dates = to_frame(load(arff(f"{written},c,p\n?,c,q\n", f"date {pattern}")))["x"]
    assert dates.tolist() == [pd.Timestamp(meant), pd.NaT]


def test_an_arff_date_that_does_not_fit_its_pattern_is_refused():
    with pytest.raises(InputError, match=r"line 7: .* pattern 'yy-MM-dd', but this cell is '21-15-01'"):
        load(arff("21-01-15,c,p\n21-15-01,c,q\n", 'date "yy-MM-dd"'))


@pytest.mark.parametrize(
    "rows",
    [
        "1,'a b',p,\n2,c,q,\n",
        "1 'a b',p\n2, c q\n",
        "1,'a b',p % {3}\n{0 2, 1 c, 2 q}\n",
        "1,,'a b',p,{1}\n2\tc\tq",
    ],
)
def test_arff_forms_that_weka_takes(rows):
    assert load(arff(rows, "numeric {0.5}")).fingerprint == load(arff("1,'a b',p\n2,c,q\n")).fingerprint


@pytest.mark.parametrize(
    "rows", ["1,'a b',p,{0.5}\n2,c,q\n3,c,q {2} % x\n", "{0 1}, {0.5}\n2,c,q\n{0 3,2 q} {2}\n"]
)
def test_arff_row_weights_are_weights_and_never_an_input(rows):
    dataset = load(arff(rows))
    assert dataset.row_data.fit_weight.tolist() == [0.5, 1, 2]
    assert column(dataset, "x").tolist() == [1, 2, 3]
    assert not any("weight" in name for name in names(dataset) + names(load(arff(rows), weight="x")))
    tested = load(arff(rows), test_path=arff("{0 4}\n" if rows[0] == "{" else "4,c,p\n", name="test.arff"))
    assert tested.row_data.fit_weight.tolist() == [0.5, 1, 2, 1]


@pytest.mark.parametrize("selection", ["attributes excluded: b, c.", "attributes included: a."])
def test_c50_selects_attributes_and_orders_levels(selection):
    write(f"y.\na: [ordered] low, high.\nb: continuous.\nc: continuous.\ny: p, q.\n{selection}\n", "d.names")
    dataset = load(write("high,1,2,p\nlow,3,4,q\n", "d.data"))
    assert (names(dataset), dataset.X.tolist()) == (["a"], [[1], [0]])


def workbook(rows, merges=(), strict=False):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(saved)
    with zipfile.ZipFile(saved) as usual, zipfile.ZipFile("data.xlsx", "w") as archive:
        for member in usual.namelist():
            xml = usual.read(member)
            for part in (b"spreadsheetml/%bmain", b"officeDocument/%brelationships") if strict else ():
                xml = xml.replace(
                    b"schemas.openxmlformats.org/" + part % b"2006/", b"purl.oclc.org/ooxml/" + part % b""
                )
            archive.writestr(member, xml)
    return "data.xlsx"


@pytest.mark.parametrize("strict", [False, True])
def test_merged_cells_have_the_value_shown_across_them(strict):
    rows = [
        ["Ward survey"],
        ["site", "pressure", None, "y"],
        [None, "high", "low"],
        ["north", 120, 80, "p"],
        [None, 100, None, "q"],
        ["A heading"],
        ["south", 130, None, None],
        ["south", 140, 90, "p"],
    ]
    merges = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "A6:D6"]
    dataset = load(workbook(rows, merges, strict), target="y")
    assert to_frame(dataset).to_numpy().tolist() == [
        ["north", 120, 80],
        ["north", 100, 100],
        ["south", 140, 90],
    ]
    assert "merged cells" in said(dataset.notices, "merged_cells")


def test_serial_numbers_are_dates_among_dates_and_otherwise_get_a_notice():
    rows = [["seen", "BirthDate", "y"], [datetime.datetime(2024, 1, 1), None, "p"], [45293.5, 30000, "q"]]
    dataset = load(workbook(rows), target="y")
    assert to_frame(dataset)["seen"].tolist() == [
        pd.Timestamp("2024-01-01"),
        pd.Timestamp("2024-01-02 12:00"),
    ]
    assert "spreadsheet's dates: 'BirthDate'" in said(dataset.notices, "dates")
    found = said(load_columns(seen=range(45300, 45312), pay=range(30000, 54000, 2000)).notices, "dates")
    assert "spreadsheet's dates: 'seen'." in found


def test_parquet_types_give_what_the_frame_gives():
    frame = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2024-01", "2024-02", None, "2024-04"], freq="M"),
            "band": pd.arrays.IntervalArray.from_tuples([(0, 1), (1, 2)] * 2),
            "price": [Decimal("1.234"), Decimal("2.500")] * 2,
            "tags": [[1], [1, 2]] * 2,
            "address": [{"a": 1}, {"a": 2}] * 2,
            "y": list("pqpq"),
        }
    )
    frame.to_parquet("data.parquet")
    for dataset in (load("data.parquet", target="y"), from_frame(frame, {"target": "y"})):
        np.testing.assert_array_equal(column(dataset, "month (month)"), [1, 2, np.nan, 4])
        assert names(dataset)[3:] == ["band", "price"]
        assert dataset.columns[3].levels == ("(0, 1]", "(1, 2]")
        assert column(dataset, "price").tolist() == [1.234, 2.5] * 2
        assert "'tags' and 'address'" in said(dataset.notices, "nested_values")
    with pytest.raises(InputError, match="holds lists or records"):
        load("data.parquet", target="tags")


SAVE = {
    "data.rds": lambda frame, path: rdata.write_rds(path, frame),
    "data.RData": lambda frame, path: rdata.write_rda(path, {"visits": frame, "seed": 1}, compression="xz"),
    "data.sav": pyreadstat.write_sav,
    "data.dta": pyreadstat.write_dta,
    "old.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "data.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("path", SAVE)
def test_files_of_statistical_packages_give_the_result_of_a_csv_file(path):
    frame = visits().astype({"city": object, "outcome": object})
    frame.to_csv("data.csv", index=False)
    SAVE[path](frame, path)
    dataset, expected = load(path, target="outcome"), load("data.csv", target="outcome")
    assert (dataset.columns, dataset.y.tolist()) == (expected.columns, expected.y.tolist())
    np.testing.assert_allclose(dataset.X, expected.X, rtol=1e-14)


@pytest.mark.parametrize("path", ["data.sav", "data.dta"])
def test_a_damaged_file_of_a_statistical_package_is_refused(path):
    SAVE[path](visits(), path)
    with pytest.raises(InputError, match="file that can be read"):
        load(write(Path(path).read_bytes()[:300], path), target="outcome")


def test_spss_labels_missing_values_and_dates():
    frame = pd.DataFrame(
        {
            "pain": [3, 1, 9, 2],
            "age": [30, 99, 50, 60],
            "y": [1, 2, 1, 2],
            "seen": [datetime.date(2024, 3, 1)] * 4,
        }
    )
    pain = {1: "none", 2: "mild", 3: "bad", 9: "refused"}
    pyreadstat.write_sav(
        frame,
        "data.sav",
        variable_value_labels={"pain": pain, "age": {99: "unknown"}, "y": {1: "well", 2: "ill"}},
        missing_ranges={"pain": [9]},
        variable_measure={"pain": "ordinal"},
    )
    dataset = load("data.sav", target="y")
    assert (dataset.columns[0].levels, dataset.classes) == (("none", "mild", "bad"), ("ill", "well"))
    np.testing.assert_array_equal(dataset.X[:, :2].T, [[2, 0, np.nan, 1], [30, 99, 50, 60]])
    assert column(dataset, "seen (month)").tolist() == [3] * 4
    assert "only some values have a label: 'age'" in said(dataset.notices, "value_labels")
    amounts = load("data.sav", target="y", numeric="pain", task="regression")
    np.testing.assert_array_equal([amounts.X[:, 0], amounts.y], [[3, 1, np.nan, 2], [1, 2, 1, 2]])
    new = load_table(Path("data.sav"), ReadOptions(), Limits())
    for known in (dataset, amounts):
        np.testing.assert_array_equal(encode_rows(new, known.columns), known.X)
    frame.to_parquet("codes.parquet")
    assert load("data.sav", test_path="codes.parquet", target="y").classes == ("1", "2")
    assert load("data.sav", target="y", missing={"pain": [3]}).columns[0].levels == ("none", "mild")


def r_vector(kind, values, **attributes):
    """A vector in R's text serialization: 10 is logical, 13 integer, 14 double, 16 text and 19 a list."""
    items = [f"262153 {len(text)} {text}" for text in values] if kind == 16 else map(str, values)
    pairs = [f"1026 1 262153 {len(key)} {key} {value}" for key, value in attributes.items()]
    return " ".join([f"{kind + 768 * bool(pairs)} {len(values)}", *items, *pairs, *["254"] * bool(pairs)])


def test_r_factors_dates_and_missing_values():
    def of_class(*classes, **others):
        return {"class": r_vector(16, classes), **others}

    columns = {
        "y": r_vector(13, [2, 1, 2], **of_class("ordered", "factor", levels=r_vector(16, ["low", "high"]))),
        "count": r_vector(13, [1, "NA", 3]),
        "flag": r_vector(10, [1, 0, "NA"]),
        "coded": r_vector(14, [1, 9, 2], **of_class("haven_labelled", na_values=r_vector(14, [9]))),
        "day": r_vector(14, [19723, "NA", 19724], **of_class("Date")),
        "time": r_vector(14, [3600, 7200, "NA"], **of_class("POSIXct", "POSIXt")),
    }
    facts = {"names": r_vector(16, list(columns)), "row.names": r_vector(13, ["NA", -3])}
    frame = r_vector(19, list(columns.values()), **of_class("tbl_df", "tbl", "data.frame", **facts))
    dataset = load(write("\n".join(f"A 2 262400 131840 {frame}".split()) + "\n", "data.rds"), target="y")
    assert (dataset.classes, dataset.y.tolist()) == (("low", "high"), [1, 0, 1])
    found = [column(dataset, name) for name in ("count", "flag", "coded", "day (days)", "time (hour)")]
    nan = np.nan
    np.testing.assert_array_equal(
        found, [[1, nan, 3], [1, 0, nan], [1, nan, 2], [19723, nan, 19724], [1, 2, nan]]
    )


def test_one_of_several_r_data_frames_is_chosen_by_sheet():
    frame = visits()[["age", "income"]]
    rdata.write_rda("data.rda", {"all": frame, "few": frame[:12]})
    assert load("data.rda", target="income", sheet="few").rows == 12
    with pytest.raises(InputError, match="Set sheet to one of them"):
        load("data.rda", target="income")


def test_r_row_names_need_not_start_at_1():
    dataset = load_text('"a","b","y"\n"140",1.5,2,0\n"141",2.5,3,1\n"142",3.5,4,0\n')
    assert dataset.X.tolist() == [[1.5, 2], [2.5, 3], [3.5, 4]]
    with pytest.raises(InputError, match="such as decimal commas"):
        load_text("year,y\n2001,1,5\n2002,2,5\n2003,3,5\n")


def test_single_quotes_enclose_values_unless_one_is_an_apostrophe():
    dataset = load_text("job,x,y\n'a, b',1,'1'\n'it''s 5\"',2,'-1'\n'a, b',3,'1'\n", positive=1)
    assert (dataset.columns[0].levels, dataset.classes) == (("a, b", "it's 5\""), ("-1", "1"))
    assert encode_rows(pd.DataFrame({"job": ["'a, b'"], "x": [1]}), dataset.columns).tolist() == [[0, 1]]
    assert load_text("who,y\n't Hooft,p\n'x',q\n").columns[0].levels == ("'t Hooft", "'x'")


def test_a_number_that_may_stand_for_no_value_gets_a_notice():
    random = np.random.default_rng(0)
    usual = random.normal(20, 5, 97).round(1)
    columns = {
        "temp": [-200] * 3 + [*usual],
        "age": [999, 20, 21, *usual],
        "rain": [0] * 30 + [*random.exponential(5, 70).round(1)],
        "change": [-1] * 3 + [*random.uniform(-1, 1, 97).round(2)],
        "partners": [0] * 3 + [1] * 85 + [*range(2, 14)],
        "score": [99] * 3 + [*random.integers(0, 99, 97)],
    }
    found = said(check_dataset(load_columns(**columns)), "sentinel")
    assert [name for name in columns if f"in {name!r}" in found] == ["temp", "age"]
    assert "missing={temp:[-200]}" in found
    assert not said(check_dataset(load_columns({"missing": [-200, 999]}, **columns)), "sentinel")


def test_a_reader_key_that_applies_to_none_of_the_files_is_not_passed_over():
    visits().to_parquet("data.parquet")
    visits().to_csv("data.csv", index=False)
    for key, value in {"footer": 2, "header": False, "columns": list("abcde")}.items():
        with pytest.raises(InputError, match=f"{key} applies to text tables and workbooks, not to parquet"):
            load("data.parquet", target="outcome", **{key: value})
    assert load("data.csv", test_path="data.parquet", target="outcome", footer=2).rows == 78
    assert "not to csv" in said(load("data.csv", target="outcome", sheet=2).notices, "unused_key")
    assert "DataFrame" in said(
        from_frame(visits(), {"target": "outcome", "separator": ";"}).notices, "unused_key"
    )
    with pytest.raises(InputError, match="takes no path or test_path"):
        from_frame(visits(), {"target": "outcome", "test_path": "data.csv"})


def test_a_sas_transport_file_that_was_cut_short_is_refused():
    pyreadstat.write_xport(pd.DataFrame({"x": np.arange(40.0), "y": ["p", "q"] * 20}), "data.xpt")
    Path("data.xpt").write_bytes(Path("data.xpt").read_bytes()[:-90])
    with pytest.raises(InputError, match="ends within a record"):
        load("data.xpt")
