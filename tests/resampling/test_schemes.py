import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from foldwise.errors import InputError
from foldwise.resampling.draw import resolve
from foldwise.resampling.split import splits_fingerprint
from resampling_support import DRAWN, dataset_of, description_of, mixed, outer, patients, resolved, splits_of


def given_test_set(train, test):
    return dataset_of(
        np.arange(train + test) % 2, given_splits=((np.arange(train), train + np.arange(test)),)
    )


@pytest.mark.parametrize("name", DRAWN)
@pytest.mark.parametrize("y", [mixed(40, 30, 20), np.linspace(0, 1, 90)], ids=["classes", "values"])
def test_splits_are_disjoint_and_depend_on_neither_inputs_nor_name(name, y):
    dataset = dataset_of(y)
    splits = splits_of(dataset, name)
    for split in outer(splits):
        assert len(split.test) > 0 and len(split.train) == split.train_size > 0
        assert set(split.train).isdisjoint(split.test)
    assert len({(split.repeat, split.fold) for split in splits}) == len(splits)
    twin = replace(dataset, name="other", X=np.ones((90, 7)))
    assert splits_fingerprint(splits_of(twin, name)) == splits_fingerprint(splits)
    moved = splits_fingerprint(splits_of(dataset, name, seed=1)) != splits_fingerprint(splits)
    assert moved == (name not in ("loo", "time_series"))


@pytest.mark.parametrize("name", DRAWN)
def test_resolving_gives_a_concrete_scheme_that_resolves_to_itself(name):
    dataset = dataset_of(mixed(20, 20))
    first = resolved(dataset, name)
    again, _ = resolve(first, dataset)
    assert (again.name, again.settings) == (first.name, first.settings)
    assert first.name not in ("auto", "lim") and json.loads(json.dumps(first.settings)) == first.settings


def pooled_auc_of_one_neighbour(dataset, splits):
    splits = outer(splits)[:20]
    model = KNeighborsClassifier(1)
    guesses = [model.fit(dataset.X[s.train], dataset.y[s.train]).predict(dataset.X[s.test]) for s in splits]
    return roc_auc_score(np.concatenate([dataset.y[s.test] for s in splits]), np.concatenate(guesses))


@pytest.mark.parametrize("name", DRAWN)
def test_no_group_crosses_so_memorising_patients_gains_nothing(name):
    dataset = patients()
    splits = splits_of(dataset, name)
    for split in outer(splits):
        assert set(dataset.groups[split.train]).isdisjoint(dataset.groups[split.test])
    assert pooled_auc_of_one_neighbour(dataset, splits) < 0.7


def test_the_same_patients_leak_when_undeclared():
    dataset = dataset_of(patients().y, patients().X)
    assert pooled_auc_of_one_neighbour(dataset, splits_of(dataset, "kfold")) > 0.95


def test_a_seed_keeps_its_splits_from_release_to_release():
    """The digests are our own earlier output. A change in them moves every user's scores."""
    plain, grouped = dataset_of(mixed(40, 30, 20)), patients()
    found = {
        name: [splits_fingerprint(splits_of(dataset, name))[:8] for dataset in (plain, grouped)]
        for name in ("holdout", "repeated_kfold", "bootstrap")
    }
    assert found == {
        "holdout": ["24cf51a8", "b96f6781"],
        "repeated_kfold": ["77b3af4e", "cbb50b02"],
        "bootstrap": ["ce8956bf", "d4931e42"],
    }


@pytest.mark.parametrize(
    ("dataset", "name", "settings", "why"),
    [
        (given_test_set(30, 10), "predefined", {}, "the given test set of 10 rows"),
        (dataset_of(mixed(5000, 5000)), "holdout", {"test_size": 1 / 3}, "10,000 rows or more"),
        (dataset_of(mixed(5000, 4999)), "repeated_kfold", {"folds": 10, "repeats": 10}, "under 10,000"),
        (dataset_of(mixed(27, 3)), "repeated_kfold", {"folds": 3}, "the class 'b' has only 3 rows"),
        (dataset_of(mixed(30, 30, 1)), "repeated_kfold", {"folds": 10}, "under 10,000"),
        (dataset_of(np.arange(12.0)), "repeated_kfold", {"folds": 6}, "only 12 rows"),
        (dataset_of(np.arange(50) % 2, groups=np.arange(50) // 10), "kfold", {"folds": 5}, "only 5 groups"),
        (dataset_of(np.arange(50.0), time=np.arange(50)), "time_series", {"folds": 5}, "time column"),
        (dataset_of(np.arange(50.0), time=np.arange(50) % 3), "time_series", {"folds": 2}, "time column"),
    ],
)
def test_auto_says_what_it_chose_and_why(dataset, name, settings, why):
    chosen = resolved(dataset, "auto")
    assert chosen.name == name and settings.items() <= chosen.settings.items()
    assert why in description_of(dataset, "auto")


def test_auto_follows_its_settings_or_says_that_it_cannot():
    assert len(splits_of(dataset_of(mixed(20, 20)), "auto", repeats=2)) == 20
    assert len(splits_of(dataset_of(mixed(5000, 5000)), "auto", folds=3, repeats=2)) == 6
    assert "folds cannot apply" in description_of(given_test_set(30, 10), "auto", folds=3)


def test_lim_takes_a_test_set_of_a_thousand_rows():
    assert [len(split.test) for split in splits_of(given_test_set(1000, 1000), "lim")] == [1000]
    assert [len(split.test) for split in splits_of(given_test_set(1001, 999), "lim")] == [200] * 10


def test_a_fold_for_each_row_is_leave_one_out():
    assert resolved(dataset_of(mixed(5, 5)), "repeated_kfold", folds=10).name == "loo"


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="has 1 group, and a split needs two"):
        splits_of(dataset_of(mixed(5, 5), groups=[7] * 10), "auto")
