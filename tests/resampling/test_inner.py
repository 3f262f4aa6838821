from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from foldwise.errors import InputError
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.schemes import parse_resampling
from foldwise.resampling.split import splits_fingerprint
from resampling_support import DRAWN, dataset_of, mixed, outer, patients, resolved, splits_of


def inside(dataset, outer_name, inner=None, **settings):
    train = outer(splits_of(dataset, outer_name, **settings))[-1].train
    inner = inner and parse_resampling(inner, "tuning.resampling")
    scheme = resolved(dataset, outer_name, **settings)
    return train, inner_splits(inner, scheme, dataset, train, dataset.y[train], 0)


@pytest.mark.parametrize("outer_name", DRAWN)
@pytest.mark.parametrize("inner", [None, "holdout", "loo", {"name": "bootstrap", "replicates": 3}])
def test_no_group_crosses_an_inner_split(outer_name, inner):
    dataset = patients()
    train, splits = inside(dataset, outer_name, inner)
    assert {(split.role, split.rows) for split in splits} == {("inner", len(train))}
    for split in splits:
        assert set(dataset.groups[train[split.train]]).isdisjoint(dataset.groups[train[split.test]])


def test_bootstrap_copies_stay_on_one_side_so_one_neighbour_scores_at_chance():
    dataset = dataset_of(mixed(150, 150), np.random.RandomState(2).normal(size=(300, 4)))
    train, splits = inside(dataset, "bootstrap", replicates=2)
    assert all(set(train[split.train]).isdisjoint(train[split.test]) for split in splits)

    def accuracy(cv):
        return cross_val_score(KNeighborsClassifier(1), dataset.X[train], dataset.y[train], cv=cv).mean()

    assert accuracy([(split.train, split.test) for split in splits]) < 0.6
    assert accuracy(StratifiedKFold(5, shuffle=True, random_state=0)) > 0.7


@pytest.mark.parametrize(("inner", "number"), [(None, 5), ({"name": "kfold", "folds": 3}, 3), ("holdout", 1)])
def test_time_order_and_the_gap_carry_over(inner, number):
    time = np.random.RandomState(0).permutation(120) // 2
    train, splits = inside(dataset_of(np.arange(120.0), time=time), "time_series", inner, gap=2)
    assert len(splits) == number
    for split in splits:
        assert time[train[split.test]].min() - time[train[split.train]].max() == 3


def test_test_labels_have_no_bearing():
    dataset = dataset_of(mixed(30, 30))
    train, splits = inside(dataset, "holdout")
    flipped = 1 - dataset.y
    flipped[train] = dataset.y[train]
    scheme = resolved(dataset, "holdout")
    again = inner_splits(
        None,
        scheme,
        replace(dataset, row_data=replace(dataset.row_data, y=flipped)),
        train,
        dataset.y[train],
        0,
    )
    assert splits_fingerprint(again) == splits_fingerprint(splits)


def test_folds_shrink_to_fit_the_training_set():
    sites = dataset_of(np.arange(40) % 2, groups=np.arange(40) // 10)
    assert len(inside(sites, "loo", "kfold")[1]) == 3
    assert len(inside(dataset_of(mixed(40, 4)), "kfold", folds=4)[1]) == 3


def test_a_split_with_one_class_to_learn_is_left_out():
    dataset = dataset_of(mixed(20, 2))
    train, splits = inside(dataset, "kfold", folds=2)
    assert len(splits) == 4 and all(dataset.y[train[split.train]].any() for split in splits)


def test_what_cannot_tune_is_refused():
    with pytest.raises(InputError, match="no splits of its own"):
        inside(patients(), "kfold", "predefined")
    with pytest.raises(InputError, match="cannot be split for tuning"):
        inside(dataset_of([0, 0, 1, 1]), "kfold", folds=2)
