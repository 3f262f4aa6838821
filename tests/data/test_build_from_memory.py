import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from files_support import load_columns, names, visits
from foldwise.data.build import build_dataset, from_arrays, from_frame
from foldwise.data.raw_rows import encode_rows, to_frame
from foldwise.errors import InputError

X = np.arange(12.0).reshape(6, 2)
Y = [0, 1, 0, 1, 0, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_float_array_is_used_as_it_is(dtype):
    array = X.astype(dtype)
    assert from_arrays("d", array, Y).X is array
    assert from_arrays("d", pd.DataFrame(array), Y).X.dtype == dtype


def test_other_numbers_become_doubles_as_in_scikit_learn():
    for values in (X.astype(np.uint8), X.tolist(), pd.DataFrame(X.astype(np.uint8)), X.astype(object)):
        dataset = from_arrays("d", values, Y)
        assert dataset.X.dtype == np.float64 and dataset.X.tolist() == X.tolist()


def test_sparse_data_stay_sparse_and_the_original_is_untouched():
    matrix = sparse.csr_array(([1.0, 0.0, 2.0], [1, 0, 1], [0, 2, 3, 3, 3, 3, 3]), shape=(6, 2))
    dataset = from_arrays("d", matrix, Y)
    assert dataset.X.format == "csr" and dataset.X.nnz == 2 and matrix.nnz == 3
    frame = to_frame(dataset, [0, 1])
    assert frame.sparse.to_dense().to_numpy().tolist() == [[0, 1], [0, 2]]
    assert encode_rows(frame, dataset.columns).toarray().tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("y", "classes", "label_type"),
    [
        ([10, 2] * 3, ("2", "10"), "int"),
        (np.array([1.0, 0.0] * 3), ("0", "1"), "float"),
        ([True, False] * 3, ("False", "True"), "bool"),
        (["NA", "?"] * 3, ("?", "NA"), "text"),
        (pd.Series([10, 2] * 3, dtype="category"), ("2", "10"), "int"),
        (pd.Series([10, 2] * 3, dtype="Int64"), ("2", "10"), "int"),
        (np.array([["b"], ["a"]] * 3), ("a", "b"), "text"),
    ],
)
def test_labels_keep_their_type_and_scikit_learns_order(y, classes, label_type):
    dataset = from_arrays("d", X, y)
    assert (dataset.classes, dataset.label_type, list(dataset.y[:2])) == (classes, label_type, [1, 0])


def test_task_positive_groups_and_time():
    assert from_arrays("d", X, Y, task="regression").y.tolist() == Y
    assert from_arrays("d", X, X[:, 0] / 3).task == "regression"
    dataset = from_arrays(
        "d", X, Y, positive=0, groups=list("bbaacc"), time=pd.date_range("2024", periods=6)[::-1]
    )
    assert dataset.positive == 0
    assert list(dataset.groups) == [1, 1, 0, 0, 2, 2] and list(dataset.time) == [5, 4, 3, 2, 1, 0]


def test_a_frames_group_column_is_not_an_input():
    frame = pd.DataFrame({"x": X[:, 0], "who": [1, 1, 2, 2, 3, 3]})
    for groups in ("who", frame.who):
        dataset = from_arrays("d", frame, Y, groups=groups)
        assert names(dataset) == list(dataset.frame) == ["x"]
    assert list(frame) == ["x", "who"]


def test_a_frame_is_read_as_its_file_would_be():
    frame = visits().assign(seen=pd.date_range("2024-01-01", periods=40), smoker=[True, False] * 20)
    frame.loc[5, "outcome"] = None
    dataset = from_frame(frame, {"name": "v", "target": "outcome"})
    saved = load_columns(**frame.rename(columns={"outcome": "y"}))
    np.testing.assert_array_equal(dataset.X, saved.X)
    assert dataset.columns == saved.columns
    assert to_frame(dataset, [5]).equals(frame.drop(columns="outcome").iloc[[6]])


def test_frames_can_be_given_as_training_and_test_tables():
    dataset = build_dataset({"target": "outcome"}, visits()[:30], visits()[30:])
    assert [len(rows) for rows in dataset.given_splits[0]] == [30, 10]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[:5]), "X has 6 rows but y has 5"),
        ((X[:, 0], Y), r"reshape\(-1, 1\)"),
        (([[1], [1, 2]], [0, 1]), "differ in length"),
        ((X, X), r"y has shape \(6, 2\)"),
        ((X, None), "y is None"),
        ((X, [0, 1, None, 0, 1, 0]), "row 2: y has no value"),
        ((np.where(X == 5, np.inf, X), Y), "row 2: input 'x1' is infinite"),
        ((X[:0], []), "0 rows"),
        ((pd.DataFrame(X), pd.Series(Y)[::-1]), "index of X in another order"),
        ((pd.DataFrame(X, columns=["a", "a"]), Y), "2 columns are named 'a'"),
    ],
)
def test_unusable_arrays_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        from_arrays("d", *arguments)


def test_the_order_of_many_categories_is_part_of_the_fingerprint():
    levels = [f"level {number}" for number in range(200)]
    swapped = [*levels[:100], levels[101], levels[100], *levels[102:]]
    frames = (pd.DataFrame({"c": pd.Categorical(levels, order, ordered=True)}) for order in (levels, swapped))
    first, second = (from_arrays("d", frame, [0, 1] * 100) for frame in frames)
    assert first.fingerprint != second.fingerprint
