"""Files as particular programs and people write them, and the advice that their messages give."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from files_support import column, load, load_columns, load_text, names, said, visits, write
from foldwise.cli.arguments import split_list
from foldwise.data.checks import check_dataset
from foldwise.data.readers import delimited
from foldwise.data.table import format_setting
from foldwise.errors import InputError

FRAME = visits(60).rename(columns={"outcome": "y"})
INPUTS = ["age", "weight", "income", "city"]
GERMAN = {"sep": ";", "decimal": ",", "index": False}


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(delimited, "MIN_BYTES_FOR_ARROW", 0)


@pytest.mark.parametrize("name", [None, "Unnamed: 0", "...1"])
@pytest.mark.parametrize("index", [np.arange(60) * 97, np.arange(60) % 30], ids=["sampled", "joined"])
def test_an_index_is_no_input(index, name):
    dataset = load_text(FRAME.set_axis(index).to_csv(index_label=name))
    assert names(dataset) == INPUTS and "row names" in said(dataset.notices, "id")


def test_the_row_names_of_a_subset_in_r():
    text = FRAME.set_axis(FRAME.index * 3 + 1).to_csv(sep=" ", index_label=False, na_rep="NA")
    assert load_text(text).fingerprint == load_text(FRAME.to_csv(index=False)).fingerprint


def test_an_id_with_a_gap_is_left_out():
    assert names(load_columns(id=[*range(29), None], x=[0.5] * 30)) == ["x"]


@pytest.mark.parametrize(
    ("name", "flagged"),
    [
        ("patient_nbr", True),
        ("PatNr", True),
        ("site_id", True),
        ("admission_type_id", False),
        ("family", False),
    ],
)
def test_names_of_groups_and_names_of_kinds(name, flagged):
    dataset = load_text(FRAME.assign(**{name: np.arange(60) % 6}).to_csv(index=False))
    assert bool(said(check_dataset(dataset), "undeclared_group")) == flagged


@pytest.mark.parametrize(
    "form", ["{}.5 kg", "1{}/80", "14:{}", "3 févr. 20{}", "2024/03/01 3:{}:11 PM GMT+1"]
)
def test_quantities_that_cannot_be_read_do_not_become_levels(form):
    columns = {"v": [form.format(10 + i % 25) for i in range(100)], "x": [0.5] * 100}
    dataset = load_columns(**columns)
    assert names(dataset) == ["x"] and "'v'" in said(dataset.notices, "unread_values")
    assert names(load_columns({"categorical": ["v"]}, **columns)) == ["v", "x"]


def test_codes_that_start_with_a_number_stay_levels():
    assert names(load_columns(seat=[f"{i % 9}{'ABCD'[i % 4]}" for i in range(100)])) == ["seat"]


def test_dates_from_sas():
    assert column(load_columns(d=["02JAN1970", "01FEB1970"]), "d (days)").tolist() == [1, 31]


@pytest.mark.parametrize(
    "extra", ["-----,---\n", 'Your age in 2024?,Buy?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n']
)
def test_rows_that_belong_to_the_header(extra, either_reader):
    dataset = load_text(f"x,y\n{extra}" + "1.5,a\n2.5,b\n" * 3)
    assert column(dataset, "x").tolist() == [1.5, 2.5] * 3 and "line 2" in said(dataset.notices, "layout")


@pytest.mark.parametrize(("mark", "missing"), [("k.A.", []), ("#WERT!", []), ("-99,0", ["-99,0"])])
def test_german_marks_for_a_missing_value(mark, missing, either_reader):
    dataset = load_text(f"x;y\n1,5;a\n{mark};b\n2,5;b\n", missing=missing)
    np.testing.assert_array_equal(column(dataset, "x"), [1.5, np.nan, 2.5])


def test_a_point_that_could_be_for_thousands_is_mentioned():
    assert "'x'" in said(load_columns(x=["4.733", "512"]).notices, "number_style")
    assert not said(load_columns(x=["4.733", "512"], z=["0.5", "1"]).notices, "number_style")
    assert not said(load_columns({"decimal": "point"}, x=["4.733", "512"]).notices, "number_style")


def test_a_skipped_row_of_a_large_file_is_not_given_a_false_line(monkeypatch):
    monkeypatch.setattr(delimited, "MIN_BYTES_FOR_ARROW", 0)
    assert "data row 3:" in said(load_text("y,x\na,1\nb,2\nTotal,3\n").notices, "layout")


@pytest.mark.parametrize(
    "train", [{"index": False}, {"index": True}, GERMAN], ids=["plain", "index", "German"]
)
@pytest.mark.parametrize("test", [{"index": False}, GERMAN], ids=["plain", "German"])
def test_training_and_test_files_that_were_saved_differently(train, test, monkeypatch):
    frame = FRAME.assign(dose=[0.25] * 50 + [1.234] * 10)
    expected = load_text(frame.to_csv(index=False)).fingerprint
    paths = write(frame[:50].to_csv(**train), "a.csv"), write(frame[50:].to_csv(**test), "b.csv")
    for large in (10**6, 1000):
        monkeypatch.setattr(delimited, "MIN_BYTES_FOR_ARROW", large)
        assert load(paths[0], test_path=paths[1], target="y").fingerprint == expected


def test_a_test_file_without_the_target_or_with_other_codes():
    train = write(FRAME.to_csv(index=False), "a.csv")
    with pytest.raises(InputError, match=r"b\.csv: the target 'y' is missing"):
        load(train, test_path=write(FRAME[INPUTS].to_csv(index=False), "b.csv"), target="y")
    for frame, warned in ((FRAME.assign(city=1), True), (FRAME, False)):
        dataset = load(train, test_path=write(frame.to_csv(index=False), "b.csv"), target="y")
        assert ("'city'" in said(check_dataset(dataset), "unseen_levels")) == warned


def test_fold_columns_that_may_not_mean_folds():
    def folds(*values):
        return load_columns({"fold_column": "f"}, f=list(values) * 4, x=[0.5] * 4 * len(values))

    assert "'test' and 'valid' is tested in turn" in said(
        folds("train", "valid", "test").notices, "fold_column"
    )
    assert said(folds(True, False).notices, "fold_column")
    assert not said((*folds("train", "test").notices, *folds(1, 2, 3).notices), "fold_column")
    with pytest.raises(InputError, match="fold column 'f' has no value"):
        folds("Fold1", "Fold2", "NA")


@pytest.mark.parametrize("values", [["k"], [">89"], ["0,5"], ["it's"], ['5"'], ["[x]"], ["a b", "c (d"]])
def test_advice_can_be_pasted_on_a_command_line(values):
    [argument] = shlex.split(format_setting("drop", *values))
    assert split_list(argument.removeprefix("drop=")) == values


def test_a_leaking_date_is_named_as_drop_knows_it():
    columns = {"seen": pd.date_range("2020-01-01", periods=60), "x": [0.5] * 60, "y": np.arange(60) + 0.5}
    [name] = re.findall(r"drop=(\w+);", said(check_dataset(load_columns(**columns)), "leak"))
    assert names(load_columns({"drop": [name]}, **columns)) == ["x"]


def test_a_repeated_row_is_only_counted():
    assert (
        said(check_dataset(load_columns(x=[1, 2, 1])), "duplicates") == "1 row of 3 repeats an earlier row."
    )


def test_a_period_after_every_test_label_as_in_adult():
    train = write("39, <=50K\n50, >50K\n38, <=50K\n", "adult.data")
    test = write("|1x3 Cross validator\n25, >50K.\n44, <=50K.\n", "adult.test")
    dataset = load(train, test_path=test, target=2)
    assert dataset.classes == ("<=50K", ">50K") and dataset.y.tolist() == [0, 1, 0, 1, 0]
    assert "ignored the period" in said(dataset.notices, "layout")
