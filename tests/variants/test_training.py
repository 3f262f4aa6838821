from dataclasses import replace

import numpy as np
import pytest

from foldwise.data.dataset import RowData
from foldwise.errors import InputError
from foldwise.variants import VARIANTS
from resampling_support import dataset_of, mixed, splits_of

CLASSES = dataset_of(mixed(180, 105, 15))
VALUES = dataset_of(np.arange(300.0))
CHANGES = [("label_noise", 0.2), ("subsample", 0.3), ("growth", 50), ("growth", 1000)]


def changed(kind, level, dataset=CLASSES, seed=0):
    return VARIANTS[kind](level).training_rows(dataset, splits_of(dataset, "holdout")[0], seed)


@pytest.mark.parametrize("dataset", [CLASSES, VALUES], ids=["classes", "values"])
@pytest.mark.parametrize(("kind", "level"), CHANGES)
def test_a_change_is_repeatable_and_never_reads_a_test_row(dataset, kind, level):
    (split,) = splits_of(dataset, "holdout")
    change, before = VARIANTS[kind](level), dataset.y.copy()
    rows, y = change.training_rows(dataset, split, 0)
    assert len(rows) == len(y) == change.train_size(split) and set(rows) <= set(split.train)
    assert np.array_equal(dataset.y, before)
    before[split.test] = 0
    assert np.array_equal(
        change.training_rows(replace(dataset, row_data=RowData(before)), split, 0), (rows, y)
    )
    assert not np.array_equal(change.training_rows(dataset, split, 1), (rows, y))


@pytest.mark.parametrize("dataset", [CLASSES, VALUES], ids=["classes", "values"])
def test_label_noise_changes_exactly_its_share_and_levels_nest(dataset):
    (rows, little), (_, much) = changed("label_noise", 0.1, dataset), changed("label_noise", 0.3, dataset)
    wrong = little != dataset.y[rows]
    assert (wrong.sum(), (much != dataset.y[rows]).sum()) == (20, 60)
    assert np.array_equal(much[wrong], little[wrong])


def test_copies_of_a_row_get_the_same_noisy_label():
    rows, y = VARIANTS["label_noise"](0.4).training_rows(CLASSES, splits_of(CLASSES, "bootstrap")[0], 0)
    assert len(set(zip(rows, y, strict=True))) == len(set(rows)) < len(rows)


def test_subsamples_are_stratified_and_nested():
    tiny, small, half, whole = (changed("subsample", share) for share in (0.015, 0.1, 0.5, 1))
    assert set(tiny[0]) < set(small[0]) < set(half[0]) < set(whole[0])
    assert [list(np.bincount(y)) for _, y in (tiny, small, half)] == [[1, 1, 1], [12, 7, 1], [60, 35, 5]]
    assert np.array_equal(whole[0], splits_of(CLASSES, "holdout")[0].train)


def test_growth_redraws_a_tenth_of_the_labels_uniformly():
    rows, y = changed("growth", 60_000)
    assert (y != CLASSES.y[rows]).mean() == pytest.approx(0.1 * 2 / 3, abs=0.004)
    assert (y == 2).mean() == pytest.approx(0.9 * 0.05 + 0.1 / 3, abs=0.004)


def test_a_larger_set_is_subsampled_with_its_labels_intact():
    rows, y = changed("growth", 100)
    assert len(set(rows)) == 100 and np.array_equal(y, CLASSES.y[rows])


@pytest.mark.parametrize(
    ("kind", "level", "key"),
    [
        ("label_noise", 10, "noise.labels"),
        ("subsample", "half", "learning_curve"),
        ("growth", 0.5, "scaling"),
    ],
)
def test_a_bad_level_names_its_config_key(kind, level, key):
    with pytest.raises(InputError, match=f"{key} holds"):
        VARIANTS[kind].at([level])
