"""Drawing valid splits: the outer ones of a data set, and the inner ones that tuning uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.resampling.checks import is_in_time_order, too_many_to_order
from foldwise.resampling.inputs import SplitInputs, random_stream
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.schemes.auto import Auto
from foldwise.resampling.schemes.time_series import TimeSeries
from foldwise.resampling.split import Split, training_row_data


def resolve(requested: Scheme, dataset: Dataset) -> tuple[Scheme, str]:
    """Return the scheme to use on `dataset`, and its description, which says why if a rule chose it."""
    inputs = SplitInputs.of(dataset)
    scheme, why = requested.resolve(inputs)
    description = scheme.describe(inputs, formal=False)
    return scheme, f"{description} ({requested.name}: {why})" if why else description


def outer_splits(scheme: Scheme, dataset: Dataset, seed: int) -> list[Split]:
    """Return valid splits. They depend on the seed, the classes, the groups and the times alone.

    Rows that have a time are listed in its order.
    """
    inputs = SplitInputs.of(dataset)
    splits = _draw(scheme, inputs, seed, "outer")
    for number, fault in enumerate(faults(inputs, splits), start=1):
        if fault:
            raise InputError(
                f"{inputs.where}: split {number} of {len(splits)} ({scheme.name}) {fault}. {scheme.advice}"
            )
    if (valid := dataset.row_data.valid) is not None and scheme.tunes_on_valid_rows:
        train = splits[0].train
        tuning = Split(dataset.rows, train[valid[train]], train[~valid[train]])
        if fault := next(faults(inputs, [tuning])):
            fault = fault.replace("training and test", "train and valid")
            raise InputError(f"{inputs.where}: the split of train from valid rows {fault}. {scheme.advice}")
    if is_in_time_order(dataset) or too_many_to_order(scheme, dataset, splits):
        return splits
    return [split.in_time_order(dataset.time) for split in splits]


def inner_splits(
    requested: Scheme | None,
    outer: Scheme,
    dataset: Dataset,
    train: np.ndarray,
    y_train: np.ndarray,
    seed: int,
) -> list[Split]:
    """Return splits of the positions within `train`. Nothing about the other rows affects them.

    A group, and all copies of a row, stay on one side. A split that no model could be fitted on is
    left out, for every candidate alike. Unless a scheme is requested, a role column's valid rows are
    the one test set.
    """
    inputs, scheme = _inner_design(requested, outer, dataset, train, y_train)
    if scheme is None:
        splits = [Split(len(train), np.flatnonzero(np.asarray(inputs.row_data.valid)))]
    else:
        splits = [split for split in _draw(scheme, inputs, seed, "inner") if split.is_scored]
    found = list(faults(inputs, splits))
    if all(found):
        raise InputError(
            f"{inputs.where} cannot be split for tuning: an inner split {found[0]}. "
            "Give the model fixed hyperparameters, or use a resampling with larger training sets."
        )
    return [replace(split, role="inner") for split, fault in zip(splits, found, strict=True) if not fault]


def describe_inner_splits(
    requested: Scheme | None, outer: Scheme, dataset: Dataset, train: np.ndarray
) -> str:
    """Return the inner splits of a training set as a methods paragraph names them."""
    inputs, scheme = _inner_design(requested, outer, dataset, train, dataset.y[train])
    return "the rows marked for validation" if scheme is None else scheme.describe(inputs, formal=True)


def training_inputs(
    outer: Scheme, dataset: Dataset, train: np.ndarray, y_train: np.ndarray
) -> tuple[SplitInputs, int | None]:
    """Return a training set as rows to be split again, and the `time_gap` that such a split must leave."""
    row_data = training_row_data(dataset.row_data, train, y_train)
    gap = outer.time_gap(has_time=row_data.time is not None)
    if row_data.time is None:
        row_data = replace(row_data, time=train)  # file order stands for time
    return SplitInputs(f"A training set of {dataset.name!r}", row_data, dataset.classes), gap


def _inner_design(
    requested: Scheme | None, outer: Scheme, dataset: Dataset, train: np.ndarray, y_train: np.ndarray
) -> tuple[SplitInputs, Scheme | None]:
    """Return a training set as a scheme sees it, and its scheme; None where its valid rows are tested."""
    inputs, gap = training_inputs(outer, dataset, train, y_train)
    if requested is None and outer.tunes_on_valid_rows and inputs.row_data.valid is not None:
        return inputs, None
    return inputs, _inner_scheme(requested or Auto(), inputs, gap)


def tuning_notices(model: str, requested: Scheme | None, outer: Scheme, dataset: Dataset) -> list[Notice]:
    """Return what a model's `tuning.resampling` asks for in vain, or refuse it before any fit."""
    if requested is None:
        return []
    _check_inner(requested)
    if outer.time_gap(has_time=dataset.time is not None) is not None and not requested.traits.time_ordered:
        message = (
            f"Model {model!r} is tuned on forward splits in place of {requested.name}, which would tune on "
            "the future. Only its folds or test_size apply; tuning.resampling=time_series has more settings."
        )
        return [Notice("note", "tuning_setting", message)]
    return [
        Notice("note", "tuning_setting", f"Model {model!r}: tuning.resampling.{key} has no effect on tuning.")
        for key in requested.unused_in_tuning
        if key in requested.model_fields_set
    ]


def _check_inner(requested: Scheme) -> None:
    if requested.traits.given_splits:
        raise InputError(
            f"tuning.resampling is {requested.name}, but a training set comes with no splits of its own. "
            "Use kfold or holdout."
        )


def _inner_scheme(requested: Scheme, inputs: SplitInputs, time_gap: int | None) -> Scheme:
    _check_inner(requested)
    if time_gap is not None and not requested.traits.time_ordered:
        return TimeSeries.in_place_of(requested, inputs.steps, time_gap)
    return requested.for_tuning(inputs)


def _draw(scheme: Scheme, inputs: SplitInputs, seed: int, purpose: str) -> list[Split]:
    if inputs.units < 2 and not scheme.traits.given_splits:
        raise InputError(
            f"{inputs.where} has {inputs.count_units(inputs.units)}, and a split needs two or "
            "more. Check the data, and the group column if there is one."
        )
    return scheme.split(inputs, random_stream(seed, purpose))


def faults(inputs: SplitInputs, splits: Sequence[Split]) -> Iterator[str]:
    """Yield what is wrong with each split, or "". Leave-one-out is checked in linear time."""
    outside_largest_class = inputs.rows - int(inputs.class_sizes.max())
    scratch = np.empty(inputs.units, dtype=np.intp)
    for split in splits:
        if len(split.test) == 0:
            yield "has no test rows"
        elif split.train_size == 0:
            yield "has no training rows"
        elif split.role == "all":
            yield ""
        elif split.given_train is not None or not _tests_whole_units(inputs, split.test, scratch):
            yield _overlap(inputs, split) or _single_class(inputs, split)
        else:
            yield "" if len(split.test) < outside_largest_class else _single_class(inputs, split)


def _tests_whole_units(inputs: SplitInputs, test: np.ndarray, scratch: np.ndarray) -> bool:
    if inputs.groups is None:
        return True
    units, places = inputs.unit_of_row[test], np.arange(len(test))
    scratch[units] = places  # one place survives for each unit: distinct values with no sort
    return bool(inputs.unit_sizes[units[scratch[units] == places]].sum() == len(test))


def _overlap(inputs: SplitInputs, split: Split) -> str:
    trained = np.zeros(inputs.units, dtype=bool)
    trained[inputs.unit_of_row[split.train]] = True
    leaked = split.test[trained[inputs.unit_of_row[split.test]]]
    if len(leaked) == 0:
        return ""
    if inputs.groups is None:
        return f"has {count(len(leaked), 'row')} in both training and test, such as row {leaked[0]}"
    groups = count(len(np.unique(inputs.groups[leaked])), "group")
    return f"has {groups} in both training and test, such as the group of row {leaked[0]} (counted from 0)"


def _single_class(inputs: SplitInputs, split: Split) -> str:
    if inputs.y is None:
        return ""
    y = inputs.y[split.train]
    return f"would train on the class {inputs.classes[y[0]]!r} alone" if y.min() == y.max() else ""
