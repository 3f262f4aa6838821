import numpy as np
import pytest

from files_support import load_columns, said
from foldwise.errors import InputError


def with_target(labels, **entry):
    return load_columns(entry, x=np.arange(len(labels)) / 4, y=labels)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["007", "7", "007"], ("007", "7")),
        (["None", "mild", "severe"], ("None", "mild", "severe")),
        (["NA", "EU", "NA"], ("EU", "NA")),
        (["None", "1", "2", "1", "2"], ("1", "2", "None")),
        (["+", "-"], ("+", "-")),
        (["10", "9", "+9", "10.0"], ("9", "10")),
        (["<=50K", ">50K"], ("<=50K", ">50K")),
    ],
)
def test_labels_are_text(labels, classes):
    dataset = with_target(labels)
    assert dataset.classes == classes and dataset.rows == len(labels)


def test_a_class_that_may_be_a_gap_is_pointed_out_and_can_be_declared_one():
    labels = ["yes", "NA", "no"]
    assert "set missing=NA" in said(with_target(labels).notices, "label_or_missing")
    assert with_target(labels, missing="NA").classes == ("no", "yes")
    assert not said(with_target(labels, not_missing="NA").notices, "label_or_missing")


@pytest.mark.parametrize("labels", [["a", "?", "b", ""], ["0", "NA", "1", ""], ["0.5", "n/a", "1.5", ""]])
def test_rows_without_a_target_are_dropped_and_counted(labels):
    dataset = with_target(labels)
    assert list(dataset.X[:, 0]) == [0, 0.5]
    assert "Dropped 2 rows" in said(dataset.notices, "missing_target")
    assert f"line 3, which has {labels[1]!r}" in said(dataset.notices, "missing_target")


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ([1, 2, 3] * 5, "classification"),
        ([0.0, 1.0], "classification"),
        (list(range(26)) * 10, "classification"),
        ([1.5, 2, 2.5] * 5, "regression"),
        ([3, 10, 25, 40, 41, 60], "regression"),
        (list(np.random.default_rng(0).poisson(30, 400)), "regression"),
    ],
)
def test_the_task_is_inferred_and_stated(labels, task):
    dataset = with_target(labels)
    assert dataset.task == task
    assert f"The task is {task}" in said(dataset.notices, "task")


def test_a_declared_task_holds_and_needs_no_notice():
    dataset = with_target([1, 2, 3] * 5, task="regression")
    assert list(dataset.y[:3]) == [1, 2, 3] and not said(dataset.notices, "task")
    assert with_target(["1.1", "1.10"], task="classification").classes == ("1.1", "1.10")


def test_the_positive_class_is_the_rarer_unless_named():
    labels = ["well", "ill", "well"]
    assert with_target(labels).positive == 0
    assert "'ill', the rarer one" in said(with_target(labels).notices, "positive")
    assert with_target(labels, positive="WELL").positive == 1
    assert with_target(["a", "b"]).positive == 1
    assert with_target(["a", "b", "c"]).positive is None


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["no", "yes"], True),
        (["no", "yes"], "yes"),
        (["0", "1"], 1.0),
        (["7", "007"], "007"),
        (["007", "7"], 7),
    ],
)
def test_the_positive_class_survives_yaml(labels, wanted):
    dataset = with_target([*labels, labels[1]], positive=wanted)
    assert dataset.classes[dataset.positive] == labels[1]


def test_stray_spaces_in_labels_are_ignored_and_mentioned():
    dataset = with_target(["ill", "ill ", "well"])
    assert dataset.classes == ("ill", "well")
    assert "'ill'" in said(dataset.notices, "label_spaces")


@pytest.mark.parametrize(
    ("labels", "entry", "message"),
    [
        (["a", "a"], {}, "is 'a' in every row"),
        (["a", "b"], {"positive": "c"}, "not a class. Choose from: a, b"),
        (["a", "b", "c"], {"positive": "c"}, "there are 3 classes"),
        (["1.5", "2.5", "high"], {}, "line 4: column 'y' holds numbers"),
        (["a", "b"], {"task": "regression"}, "line 2: column 'y' holds numbers"),
        ([f"{i} kg" for i in range(30)], {}, "30 different labels in 30 rows"),
        (["", "?"], {}, "0 rows with a value"),
    ],
)
def test_an_unusable_target_is_refused(labels, entry, message):
    with pytest.raises(InputError, match=message):
        with_target(labels, **entry)
