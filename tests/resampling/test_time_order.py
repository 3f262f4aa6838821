import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from foldwise.errors import InputError
from resampling_support import dataset_of, splits_of

VALUES = np.arange(103.0)


@pytest.mark.parametrize("settings", [{}, {"gap": 3}, {"test_size": 7}, {"max_train_size": 20, "gap": 2}])
def test_file_order_gives_the_splits_of_scikit_learn(settings):
    ours = splits_of(dataset_of(VALUES), "time_series", folds=4, **settings)
    theirs = TimeSeriesSplit(4, **settings).split(VALUES)
    assert [(list(s.train), list(s.test)) for s in ours] == [(list(a), list(b)) for a, b in theirs]


def test_the_time_column_orders_the_rows_and_ties_stay_together():
    time = np.random.RandomState(0).randint(20, size=103)
    for split in splits_of(dataset_of(VALUES, time=time), "time_series", gap=1):
        start, end = time[split.test].min(), time[split.test].max()
        assert np.array_equal(split.train, np.argsort(time, kind="stable")[: (time < start - 1).sum()])
        assert np.array_equal(np.sort(split.test), np.flatnonzero((time >= start) & (time <= end)))


def test_one_window_holds_out_the_latest_share():
    (split,) = splits_of(dataset_of(VALUES[:100]), "time_series", folds=1, test_size=0.2)
    assert list(split.test) == list(range(80, 100)) and split.given_train is None


def test_a_group_that_straddles_the_boundary_leaves_the_training_side():
    dataset = dataset_of(VALUES[:20], groups=np.arange(20) // 4)
    (split,) = splits_of(dataset, "time_series", folds=1, test_size=6)
    assert (list(split.train), list(split.test)) == (list(range(12)), list(range(14, 20)))


def test_groups_followed_throughout_are_shared_out():
    time, groups = np.divmod(np.arange(108), 9)
    for split in splits_of(dataset_of(np.arange(108.0), time=time, groups=groups), "time_series"):
        assert time[split.train].max() < time[split.test].min()
        trained, tested = set(groups[split.train]), set(groups[split.test])
        assert (len(trained), len(tested)) == (6, 3) and trained.isdisjoint(tested)


def test_too_short_a_series_is_refused():
    with pytest.raises(InputError, match="103 time steps, too few for 5 test windows of 17, a gap of 18"):
        splits_of(dataset_of(VALUES), "time_series", gap=18)


def test_a_file_sorted_by_class_is_refused():
    with pytest.raises(InputError, match=r"alone\. Check the order of the rows"):
        splits_of(dataset_of([0] * 30 + [1] * 30), "time_series")
