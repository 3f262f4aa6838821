"""The keys `ordered` and `missing`, and the orders that files and DataFrames declare."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from files_support import column, load, load_columns, said, write
from foldwise.data.build import from_arrays, from_frame
from foldwise.data.dataset import Column
from foldwise.data.raw_rows import encode_rows
from foldwise.errors import InputError

STAGES = ["low", "medium", "high"]
WORDS = ["high", "low", "medium", "low", "high", "medium"]
RANKS = [2, 0, 1, 0, 2, 1]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_order_is_kept_wherever_it_is_declared():
    plain = pd.DataFrame({"stage": WORDS, "y": WORDS[::-1]})
    typed = plain.astype(pd.CategoricalDtype(STAGES, ordered=True))
    plain.to_csv("data.csv", index=False)
    typed.to_parquet("data.parquet", row_group_size=2)
    keys = {"target": "y", "ordered": {"Stage": STAGES, "y": STAGES}}
    for dataset in (
        load("data.csv", **keys),
        load("data.parquet", target="y"),
        from_frame(plain, keys),
        from_frame(typed, {"target": "y"}),
        from_arrays("data", typed[["stage"]], typed["y"]),
    ):
        assert dataset.columns == (Column("stage", "categorical", tuple(STAGES), ordered=True),)
        assert (dataset.X[:, 0].tolist(), dataset.y.tolist()) == (RANKS, RANKS[::-1])
        assert dataset.classes == tuple(STAGES)
    assert load("data.parquet", target="y", ordered={"y": STAGES[::-1]}).classes == tuple(STAGES[::-1])


def test_an_unused_level_keeps_its_rank_but_is_not_a_class():
    order = ["none", *STAGES]
    dataset = load_columns({"ordered": {"stage": order, "y": order}}, stage=WORDS, y=WORDS)
    assert dataset.classes == tuple(STAGES)
    new = pd.DataFrame({"stage": ["none", "high", "other"]})
    assert encode_rows(new, dataset.columns)[:, 0].tolist() == [0, 3, -1]


@pytest.mark.parametrize(
    ("values", "order", "codes"),
    [
        (["yes", "no", "maybe", "NA"], [False, "maybe", True], [2, 0, 1, np.nan]),  # as YAML reads no and yes
        (["NA", "1", "2", "1"], ["NA", 2, 1], [0, 2, 1, 2]),
        (["3.0", "1", "2", "1"], [3, 2.0, 1], [0, 2, 1, 2]),
    ],
)
def test_levels_are_matched_as_labels_are(values, order, codes):
    np.testing.assert_array_equal(load_columns({"ordered": {"x": order}}, x=values).X[:, 0], codes)


def test_the_bins_of_pandas_cut_are_ordered():
    frame = pd.DataFrame({"age": pd.cut([150, 1, 20, 7], [0, 5, 10, 100, 200]), "y": list("abab")})
    assert from_frame(frame, {"target": "y"}).X[:, 0].tolist() == [3, 0, 2, 1]


def test_an_order_that_lacks_a_level_of_another_file_is_given_up_with_a_warning():
    train = pd.DataFrame({"stage": pd.Categorical(WORDS, STAGES, ordered=True), "y": list("ababab")})
    train.to_parquet("train.parquet")
    dataset = load("train.parquet", test_path=write("stage,y\nextreme,a\nlow,b\n"), target="y")
    assert not dataset.columns[0].ordered
    assert "lacks 'extreme'" in said(dataset.notices, "ordered")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ordered": {"stage": ["low", "high"]}}, "line 4: column 'stage' has the level 'medium'"),
        ({"ordered": {"stag": STAGES}}, "no column 'stag' for ordered. Did you mean 'stage'"),
        ({"ordered": ["stage"]}, "from lowest to highest"),
        ({"ordered": {"stage": ["low", "low"]}}, "two or more different levels"),
        ({"ordered": {"stage": STAGES}, "numeric": "stage"}, "both numeric and ordered"),
        ({"ordered": {"y": ["a", "b"]}, "task": "regression"}, "but the task is regression"),
        ({"missing": {"stag": [0]}}, "no column 'stag' for missing. Did you mean 'stage'"),
        ({"missing": {"stage": None}}, "List its marks"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_columns(keys, stage=WORDS)


def test_a_column_that_was_pickled_before_orders_existed_is_unordered():
    old = Column("stage", "categorical", ("a", "b"))
    del vars(old)["ordered"]
    assert pickle.loads(pickle.dumps(old)) == Column("stage", "categorical", ("a", "b"), ordered=False)


def test_marks_hold_for_their_own_column_in_files_frames_and_new_rows():
    frame = pd.DataFrame(
        {
            "chol": [0, 200, -9, 180],
            "children": [0, 2, -9, 1],
            "ward": ["x", "a", "b", "a"],
            "dose": np.array([-99.9, 1.5, 2.5, 1], np.float32),
            "seen": pd.to_datetime(["1900-01-01", "2024-01-02", "2024-01-03", "2024-01-04"]),
            "y": list("abab"),
        }
    )
    frame.to_csv("data.csv", index=False)
    frame.to_parquet("data.parquet")
    keys = {"target": "y", "missing": [-9, {"Chol": [0], "ward": "x", "dose": [-99.9], "seen": "1900-01-01"}]}
    for dataset in (load("data.csv", **keys), load("data.parquet", **keys), from_frame(frame, keys)):
        np.testing.assert_array_equal(column(dataset, "chol"), [np.nan, 200, np.nan, 180])
        np.testing.assert_array_equal(column(dataset, "children"), [0, 2, np.nan, 1])
        assert np.isnan(dataset.X[:, 2:]).all(axis=1).tolist() == [True, False, False, False]
        np.testing.assert_array_equal(encode_rows(frame, dataset.columns), dataset.X)
    assert frame.notna().all(axis=None)


def test_marks_hold_in_sparse_columns():
    path = write("1 1:-9 2:-9\n0 1:2\n1 2:3\n", "data.svm")
    dataset = load(path, missing={"1": [-9]})
    np.testing.assert_array_equal(dataset.X.toarray(), [[np.nan, -9], [2, 0], [0, 3]])
    new = encode_rows(sparse.csr_matrix([[-9.0, -9.0]]), dataset.columns)
    np.testing.assert_array_equal(new.toarray(), [[np.nan, -9]])
    with pytest.raises(InputError, match="sparse data leave their zeros out"):
        load(path, missing={"2": [0]})
