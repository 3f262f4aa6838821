import pandas as pd
import pytest

from files_support import load_columns, names
from foldwise.data.build import from_arrays, from_frame
from foldwise.data.noise import with_noise_attributes
from foldwise.errors import InputError

X = [0.5, 1.5, 2.5, 3.5]


def test_group_time_and_fold_columns_are_never_inputs():
    entry = {"group": "Who", "time": "when", "fold_column": "fold", "numeric": ["when"]}
    dataset = load_columns(entry, x=X, who=["007", "7", "007", "8"], when=[5, 1, 5, 30], fold=[1, 1, 2, 2])
    assert names(dataset) == ["x"]
    assert list(dataset.groups) == [0, 1, 0, 2]
    assert list(dataset.time) == [1, 0, 1, 2]
    assert dataset.about["group"] == "who"


@pytest.mark.parametrize(
    "times",
    [
        ["9", "10", "2", "100"],
        ["15/02/2024", "01/03/2024", "31/12/2023", "01/01/2025"],
        ["2024-Q1", "2024-Q2", "2023-Q4", "2025-Q1"],
        [str(1_700_000_000_000_000_000 + n) for n in (2, 3, 1, 4)],
    ],
)
def test_time_is_ordered_by_value_not_by_spelling(times):
    assert list(load_columns({"time": "t"}, x=X, t=times).time) == [1, 2, 0, 3]


@pytest.mark.parametrize(
    ("folds", "splits"),
    [
        ([2, 10, 2, 10], [([1, 3], [0, 2]), ([0, 2], [1, 3])]),
        ([-1, -1, 0, 1], [([0, 1, 3], [2]), ([0, 1, 2], [3])]),
        (["Train", "Test", "Train", "Train"], [([0, 2, 3], [1])]),
    ],
)
def test_a_fold_column_gives_the_splits(folds, splits):
    dataset = load_columns({"fold_column": "f"}, x=X, f=folds)
    assert [(list(train), list(test)) for train, test in dataset.given_splits] == splits


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        ("group", ["a", "", "b", "b"], "line 3: the group column 'c' has no value"),
        ("group", ["1", "NA", "2", "2"], "line 3: the group column 'c' has no value"),
        ("time", ["1", "2", "?", "4"], "line 4: the time column 'c' has no value"),
        ("time", ["spring", "summer", "autumn", "winter"], "holds the time order"),
        ("fold_column", [1, 1, 1, 1], "is '1' throughout"),
    ],
)
def test_gaps_and_unordered_times_are_refused(key, values, message):
    with pytest.raises(InputError, match=message):
        load_columns({key: "c"}, x=X, c=values)


@pytest.mark.parametrize(
    ("use", "fields"),
    [(None, {"fit_weight", "score_weight"}), ("fit", {"fit_weight"}), ("score", {"score_weight"})],
)
def test_weights_fill_the_fields_that_weight_use_names(use, fields):
    weights, y = [2.5, 0, 1, 40], list("abab")
    frame = pd.DataFrame({"x": X, "w": weights})
    for dataset in (
        load_columns({"weight": "w", "weight_use": use}, x=X, w=weights),
        from_frame(frame.assign(y=y), {"target": "y", "weight": "w", "weight_use": use}),
        from_arrays("data", frame, y, weight="w", weight_use=use),
        from_arrays("data", frame[["x"]], y, weight=weights, weight_use=use),
    ):
        assert names(dataset) == ["x"]
        arrays = with_noise_attributes(dataset, 1, seed=0).row_data.arrays()
        assert {name: list(arrays[name]) for name in arrays.keys() - {"y"}} == dict.fromkeys(fields, weights)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2, 1, 1], "line 3: the weight column 'w' has -2"),
        ([1, 1, "inf", 1], "line 4: the weight column 'w' has inf"),
        ([1, "", 1, 1], "line 3: the weight column 'w' has no value"),
        ([1, "heavy", 1, 1], "holds the weights"),
        ([0, 0, 0, 0], "is 0 throughout"),
    ],
)
def test_impossible_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        load_columns({"weight": "w"}, x=X, w=weights)


def test_weight_use_needs_weights():
    with pytest.raises(InputError, match="weight_use is fit, but there are no weights"):
        load_columns({"weight_use": "fit"}, x=X)
