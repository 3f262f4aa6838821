import numpy as np
import pytest

from foldwise.errors import InputError
from resampling_support import dataset_of, mixed, outer, patients, splits_of


def test_five_by_two_halves_the_rows_five_times():
    splits = splits_of(dataset_of(mixed(20, 20)), "five_by_two")
    assert [(s.repeat, s.fold, len(s.test)) for s in splits] == [(r, f, 20) for r in range(5) for f in (0, 1)]


def test_leave_one_out_stores_no_training_rows_and_leaves_whole_groups_out():
    splits = splits_of(dataset_of(mixed(5, 5)), "loo")
    assert [(list(split.test), split.given_train) for split in splits] == [([row], None) for row in range(10)]
    assert [len(split.test) for split in splits_of(patients(), "loo")] == [4] * 60


def test_the_bootstrap_tests_the_rows_not_drawn_and_ends_with_all_rows():
    *replicates, apparent = splits_of(dataset_of(mixed(100, 100)), "bootstrap")
    for number, split in enumerate(replicates):
        assert (split.repeat, split.fold, split.train_size) == (number, 0, 200)
        assert np.array_equal(split.test, np.setdiff1d(np.arange(200), split.train))
    assert np.mean([len(split.test) for split in replicates]) / 200 == pytest.approx(0.368, abs=0.01)
    assert apparent.role == "all" and list(apparent.train) == list(apparent.test) == list(range(200))


def test_the_bootstrap_draws_whole_groups():
    dataset = patients()
    for split in outer(splits_of(dataset, "bootstrap", replicates=5)):
        copies = np.bincount(split.train, minlength=240)
        assert copies.max() > 1 and len(set(zip(dataset.groups, copies, strict=True))) == 60


def test_a_tiny_bootstrap_always_has_two_classes_and_a_test_row():
    dataset = dataset_of([0, 0, 1, 1])
    for split in splits_of(dataset, "bootstrap"):
        assert len(split.test) > 0 and set(dataset.y[split.train]) == {0, 1}


def test_given_splits_are_kept_and_start_a_repeat_when_a_row_returns():
    pairs = [([0, 1, 2, 3], [4, 5]), ([5, 4, 3, 2], [0, 1]), ([0, 1], [4, 5])]
    dataset = dataset_of(np.arange(6) % 2, given_splits=tuple(tuple(map(np.array, pair)) for pair in pairs))
    splits = splits_of(dataset, "predefined")
    assert [(list(split.train), list(split.test)) for split in splits] == pairs
    assert [(split.repeat, split.fold) for split in splits] == [(0, 0), (0, 1), (1, 0)]
    assert [split.given_train is None for split in splits] == [True, False, False]


@pytest.mark.parametrize(
    ("groups", "name", "settings", "message"),
    [
        (None, "predefined", {}, "test_path, a fold_column or a role_column"),
        (None, "holdout", {"test_size": 12}, "leaves none to train on"),
        (None, "kfold", {"folds": 13}, "12 rows, too few for 13 folds"),
        (np.arange(12) // 4, "kfold", {}, "3 groups, too few for 10 folds. Set resampling.folds=3"),
        (np.arange(12) // 4, "five_by_two", {}, "five different ways"),
        (np.arange(12) % 2, "bootstrap", {}, "too few for a bootstrap sample"),
    ],
)
def test_what_cannot_be_drawn_is_refused(groups, name, settings, message):
    with pytest.raises(InputError, match=message):
        splits_of(dataset_of(np.arange(12) % 2, groups=groups), name, **settings)
