import numpy as np
import pandas as pd
import pytest

from files_support import load_columns
from foldwise.data.raw_rows import encode_rows, tidy_rows, to_frame
from foldwise.errors import InputError

X = np.arange(12.0).reshape(6, 2)


@pytest.fixture
def dataset():
    return load_columns(
        {"categorical": "grade", "missing": -9},
        x=["1.5", "-9", "2"],
        grade=["1", "2", ""],
        seen=["31/01/2024 10:30", "", "02/03/2024"],
        smoker=["true", "false", "true"],
    )


def test_raw_rows_encode_back_to_x(dataset):
    frame = to_frame(dataset, [0, 1, 2])
    assert list(frame) == ["x", "grade", "seen", "smoker"]
    assert frame.seen[0] == pd.Timestamp("2024-01-31 10:30") and frame.grade[1] == "2"
    np.testing.assert_array_equal(encode_rows(frame, dataset.columns), dataset.X)


def test_new_rows_are_read_as_the_training_file_was(dataset):
    rows = pd.DataFrame(
        {"more": 0, "smoker": [False, True], "seen": ["01/02/2024", None], "grade": [2.0, 7.0], "x": [-9, 4]}
    )
    x, grade, _, month, _, _, smoker = encode_rows(rows, dataset.columns).T
    np.testing.assert_array_equal([x, grade, month, smoker], [[np.nan, 4], [1, -1], [2, np.nan], [0, 1]])
    with pytest.raises(InputError, match="no column 'seen'"):
        encode_rows(rows.drop(columns="seen"), dataset.columns)
    with pytest.raises(InputError, match="column 'x' holds numbers, but this cell is 'big'"):
        encode_rows(rows.assign(x="big"), dataset.columns)
    with pytest.raises(InputError, match="2 columns, but the model takes 4"):
        encode_rows(X, dataset.columns)


@pytest.mark.parametrize(("written", "meant"), [(["0,5", "1,737"], 1.737), (["0.5", "1,737.0"], 1737)])
def test_a_new_row_takes_the_decimal_mark_of_the_training_file(written, meant):
    dataset = load_columns(x=written)
    assert encode_rows(pd.DataFrame({"x": ["1,737"]}), dataset.columns).tolist() == [[meant]]


def test_a_code_that_pandas_read_as_a_number_is_its_level_unless_two_fit():
    columns = load_columns({"categorical": "zip"}, zip=["01067", "07", "007", "10115"]).columns
    codes = encode_rows(pd.DataFrame({"zip": [1067, 10115, 5]}), columns).ravel()
    assert codes.tolist() == [columns[0].levels.index("01067"), columns[0].levels.index("10115"), -1]
    with pytest.raises(InputError, match="number 7 in column 'zip', which could be any of '007' and '07'"):
        encode_rows(pd.DataFrame({"zip": [7]}), columns)


def test_an_unseen_level_reaches_a_pipeline_as_itself_and_not_as_a_gap():
    columns = load_columns(c=["a", "b", "", "a"]).columns
    rows = pd.DataFrame({"c": ["b", " new ", None]}, index=[7, 8, 9])
    assert tidy_rows(rows, columns).c.fillna("gap").tolist() == ["b", "new", "gap"]
