import bz2
import csv
import gzip
import lzma
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import foldwise
from files_support import load, load_text, names, said, visits, write
from foldwise.data import cells
from foldwise.data.checks import check_dataset
from foldwise.data.readers import delimited, files
from foldwise.errors import InputError
from foldwise.limits import Limits

FRAME = visits()
CSV = FRAME.to_csv(index=False)
SPACED = FRAME.to_csv(index=False, sep=" ", na_rep="NA")
HEADER, BODY = CSV.split("\n", 1)


def as_csv(**settings):
    return FRAME.to_csv(index=False, **settings)


def grouped(separator, marks):
    spelled = {c: FRAME[c].map(lambda v: f"{v:,.2f}".translate(marks)) for c in ("weight", "income")}
    return FRAME.assign(**spelled).to_csv(index=False, sep=separator)


SAVED_AS = {
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": as_csv(sep="\t").encode("utf-16"),
    "UTF-16 without a mark": CSV.encode("utf-16-be"),
    "UTF-32": CSV.encode("utf-32"),
    "Windows-1252": CSV.encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CSV),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "tabs": as_csv(sep="\t"),
    "bars": as_csv(sep="|"),
    "spaces": SPACED,
    "aligned with spaces": SPACED.replace(" ", "   ").replace("São   ", "São "),
    "R's row names": FRAME.set_axis(FRAME.index + 1).to_csv(sep=" ", index_label=False, na_rep="NA"),
    "pandas' index": FRAME.to_csv(),
    "decimal commas": as_csv(sep=";", decimal=","),
    "quoted decimal commas": as_csv(decimal=","),
    "thousands commas": grouped(",", {}),
    "thousands points": grouped(";", str.maketrans(",.", ".,")),
    "thousands spaces": grouped(";", str.maketrans(",.", "\xa0,")),
    "thousands apostrophes": grouped(";", str.maketrans(",", "'")),
    "exponents": as_csv(float_format="%.17e"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "spaces before quotes": as_csv(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "stray spaces": CSV.replace(",", " , "),
    "title": "Visits, spring\n\n" + CSV,
    "padded title": "Visits,,,,\nExported,2024-01-31,,,\n,,,,\n" + CSV,
    "group names": "Body,,Money,Place,\n" + CSV,
    "units": f"{HEADER}\nyears,kg,EUR,,\n{BODY}",
    "separator line": "sep=;\n" + as_csv(sep=";"),
    "commented header": "# " + CSV,
    "empty rows": CSV.replace("\n", "\n\n", 5) + ",,,,\n  \n",
    "empty last column": CSV.replace("\n", ",\n"),
    "separator after each data row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "totals": CSV + "Total,2800,99999,,\n",
    "repeated header": CSV.replace("healthy\n", f"healthy\n{HEADER}\n", 1),
    "target in capitals": CSV.replace("outcome", "OUTCOME"),
    **{f"{mark} as a gap": as_csv(na_rep=mark) for mark in ("?", "NA", "n/a", "NULL", "None", "-", "#N/A")},
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
}


@pytest.fixture
def clean():
    return load(write(CSV, "clean.csv"), target="outcome")


def test_the_clean_file_holds_what_was_saved(clean):
    assert clean.name == "clean"
    assert names(clean) == ["age", "weight", "income", "city"]
    np.testing.assert_array_equal(clean.X[:, :3], FRAME[["age", "weight", "income"]])
    assert clean.columns[3].levels == ("Köln", "São Paulo", "Zürich")
    assert [clean.columns[3].levels[int(code)] for code in clean.X[:, 3]] == list(FRAME.city)
    assert [clean.classes[code] for code in clean.y] == list(FRAME.outcome)


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_is_the_clean_one(way, clean):
    assert load(write(SAVED_AS[way]), target="outcome").fingerprint == clean.fingerprint


def test_only_an_assumed_encoding_is_mentioned():
    def notice(content, **entry):
        return said(load(write(content), target="outcome", **entry).notices, "encoding")

    assert "read as Windows-1252" in notice(CSV.encode("cp1252"))
    assert "read as Windows-1252" in notice(CSV.encode() + "30,70,900,Köln,ill\n".encode("cp1252"))
    assert not notice(CSV.encode("cp1252"), encoding="cp1252")
    assert not notice(CSV.encode()) and not notice(CSV.encode("utf-16"))


def test_a_label_that_a_partly_utf8_file_splits_in_two_is_named():
    first, second = "x,y\n1,sain\n2,blessé\n".encode(), "3,sain\n4,blessé\n".encode("cp1252")
    notices = check_dataset(load(write(first + second), target="y"))
    assert "'blessé' and 'blessÃ©' are one label" in said(notices, "mixed_encodings")
    assert not said(check_dataset(load(write(first), target="y")), "mixed_encodings")


def test_large_files_are_read_the_same_by_arrow_and_on_threads(clean, monkeypatch):
    monkeypatch.setattr(delimited, "MIN_BYTES_FOR_ARROW", 0)
    monkeypatch.setattr(cells, "MIN_ROWS_FOR_THREADS", 0)
    datasets = [
        load(write(content, f"{n}.csv"), target="outcome") for n, content in enumerate(SAVED_AS.values())
    ]
    assert {dataset.fingerprint for dataset in (*datasets, *save_in_every_format())} == {clean.fingerprint}


def save_in_every_format():
    FRAME.to_excel("v.xlsx", index=False, startrow=2, startcol=1)
    FRAME.to_parquet("v.parquet")
    FRAME.set_axis(FRAME.index[::-1].to_list()).astype({"city": "category"}).to_parquet("indexed.parquet")
    with zipfile.ZipFile("v.csv.zip", "w") as archive:
        archive.writestr("v.csv", CSV)
    rows = as_csv(header=False, na_rep="?")
    numeric = ("age", "weight", "income")
    declared = "".join(f"@attribute {name} numeric\n" for name in numeric)
    declared += "@attribute city {Zürich,Köln,'São Paulo'}\n@attribute outcome {ill,healthy}\n"
    write(f"@relation v\n{declared}@data\n" + rows.replace("São Paulo", "'São Paulo'"), "v.arff")
    declared = "".join(f"{name}: continuous.\n" for name in numeric)
    write(f"ill, healthy.\n{declared}city: Zürich, Köln, São Paulo.\n", "v.names")
    write(rows, "v.data")
    write(CSV, "Größe, [neu] é/my visits.CSV")
    named = ["v.xlsx", "v.parquet", "indexed.parquet", "v.csv.zip", "Größe, [neu] é/my visits.CSV"]
    return [*(load(path, target="outcome") for path in named), *map(load, ["v.arff", "v.names", "v.data"])]


def test_every_format_gives_the_same_data(clean):
    assert {dataset.fingerprint for dataset in save_in_every_format()} == {clean.fingerprint}


@pytest.mark.slow
def test_every_format_gives_the_same_scores():
    save_in_every_format()
    write(SAVED_AS["thousands points"], "v.csv")
    entries = [{"name": path, "path": path, "target": "outcome"} for path in ("v.csv", "v.xlsx", "v.parquet")]
    entries += [{"name": path, "path": path} for path in ("v.arff", "v.data")]
    results = foldwise.evaluate(
        datasets=entries, models=["logistic"], resampling="holdout", workers=1, tracking={"enabled": False}
    )
    losses = results.summary.query("metric == 'log_loss'").value
    assert len(losses) == 5 and losses.nunique(dropna=False) == 1 and losses.iloc[0] > 0


def test_numbers_are_the_same_floats_in_every_format():
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 3)) * 10.0 ** random.integers(-20, 20, (30, 3))
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=[0, 1] * 15)
    frame.to_csv("n.csv", index=False)
    frame.to_csv("comma.csv", index=False, sep=";", decimal=",")
    frame.to_parquet("n.parquet")
    write("".join(f"{y} 1:{a!r} 2:{b!r} 3:{c!r}\n" for a, b, c, y in frame.itertuples(index=False)), "n.svm")
    for path in ("n.csv", "comma.csv", "n.parquet"):
        np.testing.assert_array_equal(load(path, target="y").X, X)
    np.testing.assert_array_equal(load("n.svm").X.toarray(), X)


def test_sparse_files_stay_sparse_and_share_their_columns():
    X = sparse.random(20, 50_000, density=0.0002, format="csr", random_state=0)
    dump_svmlight_file(X[:12], [1, -1] * 6, "train.svm", zero_based=False)
    dump_svmlight_file(X[12:], [1, -1] * 4, "test.svm", zero_based=False)
    dataset = load("train.svm", test_path="test.svm")
    assert sparse.issparse(dataset.X) and dataset.X.indices.dtype == np.int32
    assert abs(dataset.X - X[:, : X.indices.max() + 1]).max() < 1e-15
    assert dataset.classes == ("-1", "1")


def test_a_test_file_follows_the_training_rows_and_is_matched_by_name():
    write("x,z,y\n1,5,a\n2,6,b\n3,7,\n4,8,a\n", "train.csv")
    write("Y;note;z;x\nb;hello;9;5\nc;there;10;6\n", "test.csv")
    dataset = load("train.csv", test_path="test.csv", target="y")
    assert dataset.X.tolist() == [[1, 5], [2, 6], [4, 8], [5, 9], [6, 10]]
    assert [[list(rows) for rows in split] for split in dataset.given_splits] == [[[0, 1, 2], [3, 4]]]
    assert "'note'" in said(dataset.notices, "extra_columns")


def test_several_files_pair_up_or_are_stacked():
    for number, name in enumerate("abcd"):
        write(f"x,y\n{number},p\n{number},q\n", f"{name}.csv")
    pairs = load(["a.csv", "b.csv"], test_path=["c.csv", "d.csv"], target="y")
    assert [(pairs.X[a[0], 0], pairs.X[b[0], 0]) for a, b in pairs.given_splits] == [(0, 2), (1, 3)]
    shared = load("a.csv", test_path=["c.csv", "d.csv"], target="y")
    assert shared.rows == 6 and [list(train) for train, _ in shared.given_splits] == [[0, 1], [0, 1]]
    stacked = load(["a.csv", "b.csv"], target="y")
    assert stacked.rows == 4 and stacked.given_splits == ()
    with pytest.raises(InputError, match="2 training files but 3 test files"):
        load(["a.csv", "b.csv"], test_path=["b.csv", "c.csv", "d.csv"], target="y")
    with pytest.raises(InputError, match="the same file"):
        load("a.csv", test_path="./a.csv", target="y")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("z,y\n1,a\n", r"test.csv: the column 'x' of train.csv is missing"),
        ("x,y\n1,a\nbig,b\n", r"test.csv, line 3: column 'x' holds numbers, but this cell is 'big'"),
        ("x,y\n1,\n", "test.csv: no row has a target"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(test, message):
    with pytest.raises(InputError, match=message):
        load(write("x,y\n1,a\n2,b\n", "train.csv"), test_path=write(test, "test.csv"), target="y")


def test_test_rows_change_no_training_value():
    train = write("x,day,c,y\n1,2024-01-05,m,a\n?,2024-03-05,n,b\n3,2024-02-01,m,b\n", "train.csv")
    tests = ("1,2024-01-06,m,a\n", "900,1999-01-01 10:30,z,a\n7,2030-01-01,z,a\n")
    first, second = (load(train, test_path=write("x,day,c,y\n" + rows), target="y") for rows in tests)
    np.testing.assert_array_equal(first.X[:3], second.X[:3])
    assert first.positive == second.positive == 0


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"target": None}, "target=COLUMN. The columns are: 'x' and 'y'"),
        ({"target": "yy"}, "no column 'yy' for target. Did you mean 'y'"),
        ({"drop": ["nope"]}, "no column 'nope' for drop"),
        ({"group": "y"}, "'y' is the target"),
        ({"numeric": "x", "categorical": "x"}, "both numeric and categorical"),
        ({"drop": "x"}, "no column is left as an input"),
        ({"tagret": "y"}, "unknown key 'tagret'. Did you mean 'target'"),
        ({"task": "classify"}, "task: 'classify' is not known"),
        ({"encoding": "rot13"}, "encoding 'rot13' is not known"),
        ({"separator": "::"}, "not one character"),
        ({"header": 0}, "counted from 1"),
        ({"footer": "two"}, "footer is 'two'"),
        ({"decimal": ",", "thousands": "comma"}, "must differ"),
        ({"target": ["x", "y"]}, "Give one value"),
        ({"fold_column": "x", "test_path": "t.csv"}, "Keep one of them"),
    ],
)
def test_a_faulty_entry_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        load_text("x,y\n1,a\n2,b\n", **entry)


def test_a_path_that_is_no_file_is_refused():
    write(CSV, "visits.csv")
    for path, message in (
        ("visit.csv", "Did you mean 'visits.csv'"),
        (".", "not a file"),
        (None, "path is missing"),
    ):
        with pytest.raises(InputError, match=message):
            load(path)


def test_the_decompressed_size_is_limited_in_every_container():
    text = "x,y\n" + "1,a\n2,b\n" * 150_000
    small = Limits(decompressed_mb=1)
    write(gzip.compress(text.encode(), 1), "big.csv.gz")
    pd.DataFrame({"x": np.zeros(200_000), "y": 1}).to_parquet("big.parquet")
    FRAME.to_excel("big.xlsx")
    with zipfile.ZipFile("big.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/large.xml", text)
    for path in ("big.csv.gz", "big.parquet", "big.xlsx"):
        with pytest.raises(
            InputError, match=r"more than 1 MB when decompressed. Raise limits.decompressed_mb"
        ):
            load(path, small, target="y")
    assert load("big.csv.gz", Limits(decompressed_mb=2), target="y").rows == 300_000


def test_compressed_content_that_is_measured_first_is_read_whole(clean, monkeypatch):
    monkeypatch.setattr(files, "_MAX_UNMEASURED_BYTES", 100)
    assert load(write(SAVED_AS["gzip"]), target="outcome").fingerprint == clean.fingerprint


def test_columns_after_encoding_are_limited():
    path = write("x,c,y\n" + "".join(f"{i},k{i % 8},{'ab'[i % 2]}\n" for i in range(40)))
    with pytest.raises(
        InputError, match=r"9 columns after encoding.*'c' alone has 8.*limits.encoded_columns"
    ):
        load(path, Limits(encoded_columns=8), target="y")
    assert load(path, Limits(encoded_columns=9), target="y").rows == 40
    with pytest.raises(InputError, match="2,000,000,000 sparse columns"):
        load(write("1 1:1\n0 2000000000:1\n", "wide.svm"))


def test_damaged_files_are_refused():
    FRAME.to_excel("whole.xlsx")
    FRAME.to_parquet("whole.parquet")
    write(gzip.compress(CSV.encode()), "whole.gz")
    for suffix, message in (
        ("xlsx", "not a workbook"),
        ("parquet", "not a Parquet"),
        ("gz", "cannot be read"),
    ):
        with open(f"whole.{suffix}", "rb") as file, pytest.raises(InputError, match=message):
            load(write(file.read()[:-40], f"cut.{suffix}"), target="outcome")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf16_that_starts_in_another_script_needs_its_encoding_named(encoding):
    path = write(("я" + CSV).encode(encoding))
    with pytest.raises(InputError, match=f"UTF-16 without a byte-order mark.*encoding={encoding}"):
        load(path, target="outcome")
    assert load(path, target="outcome", encoding=encoding).columns[0].name.startswith("я")
