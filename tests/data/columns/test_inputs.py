import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files_support import column, load_columns, load_text, names, said
from foldwise.errors import InputError


def test_one_question_mark_leaves_a_column_numeric():
    dataset = load_columns(x=["1.5", "?", "3", "4"])
    assert dataset.columns[0].kind == "numeric"
    np.testing.assert_array_equal(dataset.X[:, 0], [1.5, np.nan, 3, 4])


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["$1,200.50", "-$3.25", "($7.00)"], [1200.5, -3.25, -7]),
        (["12,5 €", "1.000,25 €"], [12.5, 1000.25]),
        (["12.3%", "100 %"], [0.123, 1]),
        (["−1.5", "１２.５", "+2"], [-1.5, 12.5, 2]),
        (["1,23,456.5", "1,234,567"], [123456.5, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["007.50", "012.25"], [7.5, 12.25]),
    ],
)
def test_numbers_as_people_write_them(written, values):
    assert list(load_columns(x=written).X[:, 0]) == values


@given(
    st.lists(st.integers(-(10**13), 10**13), min_size=2, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_grouped_amounts_are_read_exactly(cents, marks):
    written = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert list(load_columns(x=written).X[:, 0]) == [amount / 100 for amount in cents]


def test_a_mark_that_nothing_settles_is_asked_for():
    text = "x;y\n950;a\n1.234;b\n"
    with pytest.raises(InputError, match=r"line 3: '1.234' in column 'x'.*decimal=point or decimal=comma"):
        load_text(text)
    assert load_text(text, decimal="point").X[1, 0] == 1.234
    assert load_text(text, decimal=",").X[1, 0] == load_text(text, thousands=".").X[1, 0] == 1234
    assert load_text("x;z;y\n950;0,5;a\n1.234;2;b\n").X[1, 0] == 1234
    assert load_text("x;z;y\n950;0.5;a\n1.234;2;b\n").X[1, 0] == 1.234


@pytest.mark.parametrize("slip", ["<0.5", "about 3", "1,5", "inf", "1e999", "10²"])
def test_a_slip_among_measurements_is_refused_with_its_line(slip):
    values = ["1.5", "2.25", slip, "4.5"]
    with pytest.raises(InputError, match=rf"line 4: column 'x' holds .*numbers.*{slip}.*set missing"):
        load_columns(x=values)
    assert np.isnan(load_columns({"missing": [slip]}, x=values).X[2, 0])


def test_amounts_in_two_currencies_are_not_put_on_one_scale():
    assert load_columns(x=["$5", "€5", "$5", "€5"]).columns[0].kind == "categorical"


def test_a_number_can_stand_for_missing():
    dataset = load_columns({"missing": -999, "categorical": "c"}, x=["-999.0", "1.5"], c=["-999.0", "2"])
    assert np.isnan(dataset.X[0]).all() and not np.isnan(dataset.X[1]).any()


def test_levels_that_are_partly_numbers_are_levels_with_a_warning():
    dataset = load_columns(doors=["2", "4", "5more"] * 4)
    assert dataset.columns[0].levels == ("2", "4", "5more")
    assert "'doors'" in said(dataset.notices, "mixed_column")


def test_codes_keep_their_zeros_and_digits():
    dataset = load_columns(zip=["007", "7", "07"] * 2, card=["9007199254740993", "9007199254740992"] * 3)
    assert [len(item.levels) for item in dataset.columns] == [3, 2]
    assert list(load_columns({"numeric": "zip"}, zip=["007", "7"]).X[:, 0]) == [7, 7]


def test_declared_levels_are_sorted_by_value_whatever_their_spelling():
    dataset = load_columns({"categorical": ["c"]}, c=["10", "2.0", "2", "1"])
    assert dataset.columns[0].levels == ("1", "2", "10")
    assert list(dataset.X[:, 0]) == [2, 1, 1, 0]


def test_marks_among_levels_are_missing_unless_declared_otherwise():
    values = ["y", "?", "None", "NA"]
    dataset = load_columns(c=values)
    assert dataset.columns[0].levels == ("None", "y")
    assert "taken as missing: '?' and 'NA'" in said(dataset.notices, "missing_marks")
    assert load_columns({"not_missing": ["?"]}, c=values).columns[0].levels == ("?", "None", "y")


def test_ids_free_text_and_empty_columns_are_left_out_with_a_notice():
    rows = range(20)
    dataset = load_columns(
        x=[i * i for i in rows],
        PatientID=[1000 + 7 * i for i in rows],
        tag=[f"T-{i}" for i in rows],
        remark=[f"came in for visit {i % 15}" for i in rows],
        spare=["NA"] * 20,
    )
    assert names(dataset) == ["x"]
    assert "'PatientID' and 'tag'" in said(dataset.notices, "id")
    assert "'remark'" in said(dataset.notices, "free_text")
    assert "'spare'" in said(dataset.notices, "empty_column")
    assert names(load_columns({"numeric": "id"}, id=list(rows))) == ["id"]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d/%m/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
    ],
)
def test_dates_become_days_month_and_weekday(form):
    days = [datetime.date(2024, 1, 31), datetime.date(1999, 3, 2)]
    dataset = load_columns(seen=[day.strftime(form) for day in days])
    assert names(dataset) == ["seen (days)", "seen (month)", "seen (weekday)"]
    assert dataset.X.tolist() == [
        [(d - datetime.date(1970, 1, 1)).days, d.month, d.isoweekday()] for d in days
    ]


def test_times_of_day_add_the_hour_and_zones_go_to_utc():
    dataset = load_columns(at=["2024-01-31T10:30:00+02:00", "1/31/2024 1:15 PM", "2024-02-01", ""])
    np.testing.assert_array_equal(column(dataset, "at (hour)"), [8.5, 13.25, 0, np.nan])


def test_the_order_of_day_and_month_is_never_guessed():
    dates = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"line 2: the date '01/02/2024'.*date_order=dmy"):
        load_columns(d=dates)
    assert list(column(load_columns({"date_order": "dmy"}, d=dates), "d (month)")) == [2, 4]
    assert list(column(load_columns({"date_order": "mdy"}, d=dates), "d (month)")) == [1, 3]
    with pytest.raises(InputError, match=r"line 4: column 'd' holds dates, but this cell is '01/31/2024'"):
        load_columns(d=["30/01/2024", "31/01/2024", "01/31/2024"])


@given(st.lists(st.text("0123456789.,-+/:eE%$() TJan", max_size=12), min_size=2, max_size=6))
def test_any_cells_give_inputs_or_a_clear_error(values):
    try:
        dataset = load_columns({"header": 1}, x=values, z=[0.5] * len(values))
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert dataset.rows == len(values) and not np.isinf(dataset.X).any()
