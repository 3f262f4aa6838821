"""Setting aside the training rows on which boosting is stopped."""

from __future__ import annotations

import numpy as np

from foldwise.data.dataset import Dataset, RowData
from foldwise.errors import InputError
from foldwise.resampling.draw import faults, training_inputs
from foldwise.resampling.inputs import SplitInputs, random_stream
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.schemes.holdout import Holdout
from foldwise.resampling.schemes.time_series import TimeSeries
from foldwise.resampling.split import Split


class StoppingError(InputError):
    """A training set has no rows to spare for early stopping."""


def stopping_split(
    fraction: float, outer: Scheme, dataset: Dataset, train: np.ndarray, y_train: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions within `train` to learn from, and those to stop on. No other row affects them.

    As in tuning, groups and copies of a row stay on one side, and the past comes before the future.
    Rows that cannot be scored are on neither side: those of a class that is not learned, or of weight 0.
    """
    inputs, gap = training_inputs(outer, dataset, train, y_train)
    split = _valid_split(inputs, outer, gap) or _drawn_split(inputs, fraction, gap, seed)
    learning, stopping = split.train, split.test
    if dataset.classes:
        stopping = stopping[np.isin(y_train[stopping], y_train[learning])]
    if (weights := inputs.row_data.fit_weight) is not None:
        stopping = stopping[weights[stopping] > 0]
    if not len(stopping):
        raise _refusal(inputs, "has no row to stop on with a weight above 0 and a class that is learned")
    return learning, stopping


def stops_on_valid_rows(outer: Scheme, dataset: Dataset, train: np.ndarray) -> bool:
    """Return whether a role column's valid rows are the stopping rows of `train`."""
    if dataset.row_data.valid is None:
        return False
    rows = dataset.row_data.take(train)
    inputs = SplitInputs("", rows, dataset.classes)
    return _valid_split(inputs, outer, outer.time_gap(has_time=rows.time is not None)) is not None


def _valid_split(inputs: SplitInputs, outer: Scheme, gap: int | None) -> Split | None:
    """Return the split that a role column makes, unless it parts a group or would stop on the past."""
    valid = inputs.row_data.valid
    if valid is None or not outer.tunes_on_valid_rows:
        return None
    split = Split(inputs.rows, np.flatnonzero(valid))
    is_sound = not next(faults(inputs, [split])) and (gap is None or _looks_ahead(split, inputs.row_data))
    return split if is_sound else None


def _looks_ahead(split: Split, rows: RowData) -> bool:
    return rows.time is None or rows.time[split.train].max() <= rows.time[split.test].min()


def _drawn_split(inputs: SplitInputs, fraction: float, gap: int | None, seed: int) -> Split:
    scheme = Holdout(test_size=fraction) if gap is None else TimeSeries(folds=1, test_size=fraction, gap=gap)
    try:
        [split] = scheme.split(inputs, random_stream(seed, "stopping"))
    except InputError:
        raise _refusal(inputs, "leaves no past to learn from") from None
    if fault := next(faults(inputs, [split])):
        raise _refusal(inputs, fault)
    return split


def _refusal(inputs: SplitInputs, fault: str) -> StoppingError:
    return StoppingError(
        f"{inputs.where} cannot be split for early stopping: the split {fault}. Change "
        "early_stopping.fraction, or leave out early_stopping and tune the number of rounds."
    )
