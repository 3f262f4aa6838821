"""What a user should know about a data set's splits before any model is fitted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.data.dataset import Dataset, Notice
from foldwise.formatting import count
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.split import Split

FEW_TEST_GROUPS = 10
MAX_CLASSES_NAMED = 3
MAX_ROWS_TO_ORDER = 25_000_000  # over all training sets of leave-one-out, which are otherwise never listed


def split_notices(dataset: Dataset, scheme: Scheme, splits: Sequence[Split]) -> list[Notice]:
    """Return the notes and warnings about these splits."""
    outer = [split for split in splits if split.role == "outer"]
    checks = (_missing_classes, _small_test_sets, _repeats, _groups, _time, _order, _given_splits)
    return [notice for check in checks for notice in check(dataset, scheme, outer)]


def is_in_time_order(dataset: Dataset) -> bool:
    """Return whether no row is earlier than the one before it."""
    return dataset.time is None or bool((dataset.time[1:] >= dataset.time[:-1]).all())


def too_many_to_order(scheme: Scheme, dataset: Dataset, splits: Sequence[Split]) -> bool:
    """Return whether listing every training set in time order would take too much memory."""
    return scheme.traits.pools_predictions and len(splits) * dataset.rows > MAX_ROWS_TO_ORDER


def _missing_classes(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    if dataset.task != "classification":
        return
    totals = np.bincount(dataset.y, minlength=len(dataset.classes))
    tested = _class_counts(dataset, [split.test for split in splits])
    trained = totals - tested
    for number, split in enumerate(splits):
        if split.given_train is not None:
            trained[number] = np.bincount(dataset.y[split.given_train], minlength=len(totals))
    unseen, untested = (trained == 0) & (tested > 0), (tested == 0) & (totals > 0)
    if unseen.any():
        advice = "Merge or drop classes this rare."
        if scheme.traits.given_splits:
            advice = "Check that training and test rows spell their classes alike, or drop those rows."
        yield Notice(
            "warning",
            "class_not_in_training",
            f"{_lacking(unseen, 'training')} {_name_classes(dataset, unseen, totals)}, so no model can "
            f"predict those test rows. {advice}",
        )
    if untested.any() and not scheme.traits.pools_predictions:
        rarest = SplitInputs.of(dataset).units_with_class[totals > 0].min()
        yield Notice(
            "warning",
            "class_not_in_test",
            f"{_lacking(untested, 'test')} {_name_classes(dataset, untested, totals)}. Metrics such as "
            "recall and roc_auc can be undefined there: those of labels are then pooled over splits, and "
            f"roc_auc averages the splits that define it. {scheme.rare_class_advice(rarest)}".rstrip(),
        )


def _class_counts(dataset: Dataset, parts: list[np.ndarray]) -> np.ndarray:
    width = len(dataset.classes)
    part_of_row = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    cells = part_of_row * width + dataset.y[np.concatenate(parts)]
    return np.bincount(cells, minlength=len(parts) * width).reshape(len(parts), width)


def _lacking(absent: np.ndarray, side: str) -> str:
    if len(absent) == 1:
        return f"The {side} set lacks"
    number = int(absent.any(axis=1).sum())
    return f"{number:,} of {len(absent):,} {side} sets {'lacks' if number == 1 else 'lack'}"


def _name_classes(dataset: Dataset, absent: np.ndarray, totals: np.ndarray) -> str:
    labels = sorted(np.flatnonzero(absent.any(axis=0)), key=lambda label: totals[label])
    named = [f"{dataset.classes[label]!r} ({count(int(totals[label]), 'row')})" for label in labels]
    more = f" or one of {len(named) - MAX_CLASSES_NAMED} more" if len(named) > MAX_CLASSES_NAMED else ""
    return f"the class {' or '.join(named[:MAX_CLASSES_NAMED])}{more}"


def _small_test_sets(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    if scheme.traits.pools_predictions:
        yield Notice("note", "pooled", "Leave-one-out scores pool the predictions of all splits.")
        if dataset.task == "classification":
            yield Notice(
                "warning",
                "pooled_auc",
                "Pooled leave-one-out roc_auc and average_precision are too low, because leaving rows out "
                "makes their class rarer in training. For those metrics use stratified folds: "
                "resampling=repeated_kfold.",
            )
    elif single := sum(len(split.test) == 1 for split in splits):
        yield Notice(
            "warning",
            "one_row_test_sets",
            f"One row alone is tested in {single:,} of {count(len(splits), 'split')}. There rmse equals mae "
            "and most metrics are undefined. Read the pooled scores, or use fewer folds or resampling=loo.",
        )


def _repeats(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    asked, drawn = scheme.settings.get("repeats", 1), splits[-1].repeat + 1
    if drawn < asked:
        yield Notice(
            "note",
            "fewer_repeats",
            f"{count(drawn, 'repeat')} of the {asked} asked for will run: more would divide the rows in the "
            "same ways again, and identical partitions count once.",
        )


def _groups(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    if dataset.groups is None:
        return
    if scheme.traits.time_ordered:
        yield Notice(
            "note",
            "groups_in_time",
            "A group with rows both before and within a test window keeps those of one side only, so the "
            "scores are for new groups at later times. To forecast known groups, declare no group.",
        )
    if len(splits) == 1 and (tested := len(np.unique(dataset.groups[splits[0].test]))) < FEW_TEST_GROUPS:
        yield Notice(
            "warning",
            "few_test_groups",
            f"The test set holds only {count(tested, 'group')}, so the scores depend on which were drawn. "
            "resampling=kfold or resampling=loo tests every group.",
        )


def _time(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    time = dataset.time
    if time is None:
        if scheme.traits.time_ordered:
            yield Notice("note", "file_order", "No time column is declared, so file order stands for time.")
    elif any(time[split.train].max() > time[split.test].min() for split in splits):
        yield Notice(
            "warning",
            "trains_on_future",
            f"A time column is declared, but {scheme.name} trains on rows that are later than its test "
            "rows, which flatters a forecast. resampling=time_series keeps the order.",
        )


def _order(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    time, valid = dataset.time, dataset.row_data.valid
    if not is_in_time_order(dataset) and too_many_to_order(scheme, dataset, splits):
        yield Notice(
            "warning",
            "not_in_time_order",
            "With so many splits, models get their training rows in file order, which is not that of time. "
            "If a model relies on the order, sort the file by time.",
        )
    if time is not None and valid is not None and scheme.tunes_on_valid_rows:
        train = splits[0].train
        if time[train[~valid[train]]].max() > time[valid].min():
            yield Notice(
                "warning",
                "tunes_on_future",
                "Some train rows are later than valid rows, so tuning on those flatters models that "
                "interpolate. Mark the latest rows as valid, or set tuning.resampling=time_series.",
            )


def _given_splits(dataset: Dataset, scheme: Scheme, splits: list[Split]) -> Iterator[Notice]:
    if not scheme.traits.given_splits:
        yield from unused_splits_notice(dataset)


def unused_splits_notice(dataset: Dataset) -> Iterator[Notice]:
    """Say that the splits which come with `dataset`, if any do, give way to others."""
    given = dataset.given_splits
    if not given:
        return
    if len(given) > 1 and sum(len(train) + len(test) for train, test in given) == dataset.rows:
        yield Notice(
            "warning",
            "given_pairs_mixed",
            f"The {len(given)} given pairs of files are joined and split anew. If they hold the same cases, "
            "copies reach both sides and scores are too good. resampling=predefined keeps the pairs apart.",
        )
    else:
        yield Notice(
            "note",
            "given_splits_unused",
            f"The given splits are not used: all {dataset.rows:,} rows are split anew. "
            "resampling=predefined uses them.",
        )
