"""The columns that describe the rows and are never inputs: groups, time, weights and fold numbers.

`ROW_COLUMNS` lists those that go into `RowData`, for files, DataFrames and arrays alike. A new one needs a
line there and a key in `Entry`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.data import cells
from foldwise.data.columns.dates import read_dates
from foldwise.data.columns.labels import Labels, na_values_among_numbers, read_labels
from foldwise.data.columns.numbers import read_numbers, unparsed_error
from foldwise.data.columns.roles import looks_like_roles
from foldwise.data.dataset import Notice, RowData
from foldwise.data.entry import WEIGHT_FIELDS, Entry, ReadOptions
from foldwise.data.table import RawTable, format_names
from foldwise.errors import InputError
from foldwise.formatting import count

GivenSplits = tuple[tuple[np.ndarray, np.ndarray], ...]
_PERIOD = re.compile(r"\d{4}[- ]?(Q[1-4]|H[12]|W\d\d)|\d\d:\d\d(:\d\d)?")


@dataclass(frozen=True)
class RowColumn:
    """A kind of column that gives each row a value in `RowData`, besides its target."""

    key: str  # the key of `Entry` that names the column
    argument: str  # its name in `from_arrays`
    read: Callable[[RawTable, str, ReadOptions], np.ndarray]  # takes the table and the column's name
    holds_labels: bool  # whether its values must keep their spelling: 007 is not 7
    fields: Callable[[Entry], tuple[str, ...]]  # those of `RowData` that it fills


def _read_groups(table: RawTable, name: str, options: ReadOptions) -> np.ndarray:
    """Return a number for each row's group."""
    return _complete_labels(table, name, options, "group").codes


def _read_time(table: RawTable, name: str, options: ReadOptions) -> np.ndarray:
    """Return each row's rank in time.

    Text is refused unless its alphabetical order is surely that of time.
    """
    numbers = read_numbers(table, name, options)
    if numbers.codes and not numbers.unparsed.any():  # nanoseconds since 1970 are more than a float holds
        labels = _complete_labels(table, name, options, "time")
        if all(level.isdecimal() for level in labels.levels):
            ranks = np.unique(np.array([int(level) for level in labels.levels], object), return_inverse=True)
            return ranks[1][labels.codes]
    values, unparsed = numbers.values, numbers.unparsed
    if unparsed.any() and (dates := read_dates(table, name, options)) is not None:
        values, unparsed = dates.datetimes, dates.unparsed
    if unparsed.any():
        labels = _complete_labels(table, name, options, "time")
        if all(map(_PERIOD.fullmatch, labels.levels)) and len(set(map(len, labels.levels))) == 1:
            return labels.codes
        raise unparsed_error(table, name, unparsed, "the time order, as numbers or dates such as 2024-01-31")
    _check_complete(table, name, np.isnan(values), "time")
    return np.unique(values, return_inverse=True)[1]


def _read_weights(table: RawTable, name: str, options: ReadOptions) -> np.ndarray:
    """Return each row's weight, unscaled. Some may be zero, but not all."""
    numbers = read_numbers(table, name, options)
    if numbers.unparsed.any():
        raise unparsed_error(table, name, numbers.unparsed, "the weights, as numbers")
    weights = np.array(numbers.values, dtype=float)
    _check_complete(table, name, np.isnan(weights), "weight")
    if (invalid := (weights < 0) | np.isinf(weights)).any():
        row = int(np.argmax(invalid))
        raise InputError(
            f"{table.locate(row)}: the weight column {name!r} has {table.cell(name, row)} "
            f"({count(int(invalid.sum()), 'such row')} in all). Give each row a finite weight of 0 or more."
        )
    if not weights.any():
        raise InputError(
            f"{table.source}: the weight column {name!r} is 0 throughout, so no row would count. "
            "Correct it, or leave `weight` out."
        )
    return weights


ROW_COLUMNS = (
    RowColumn("group", "groups", _read_groups, True, lambda entry: ("groups",)),
    RowColumn("time", "time", _read_time, False, lambda entry: ("time",)),
    RowColumn(
        "weight", "weight", _read_weights, False, lambda entry: WEIGHT_FIELDS[entry.weight_use or "both"]
    ),
)


def read_row_data(table: RawTable, y: np.ndarray, names: Mapping[RowColumn, str], entry: Entry) -> RowData:
    """Return the targets `y` with the columns of `table` that `names` gives for each kind."""
    if entry.weight_use and not any(column.key == "weight" for column in names):
        raise InputError(
            f"{table.source}: weight_use is {entry.weight_use}, but there are no weights. "
            "Name their column with weight=COLUMN, or leave weight_use out."
        )
    arrays: dict[str, np.ndarray] = {}
    for column, name in names.items():
        arrays |= dict.fromkeys(column.fields(entry), column.read(table, name, entry.options))
    return RowData(y, **arrays)


def read_folds(table: RawTable, name: str, options: ReadOptions) -> tuple[GivenSplits, list[Notice]]:
    """Return the splits of a fold column.

    Each value is a test fold, but rows of -1 or 'train' always train.
    """
    labels = _complete_labels(table, name, options, "fold")
    words = [level.lower() for level in labels.levels]
    tested = [code for code, word in enumerate(words) if word not in ("-1", "train", "training")]
    if len(labels.levels) < 2 or not tested:
        raise InputError(
            f"{table.source}: the fold column {name!r} is {labels.levels[0]!r} throughout. "
            "It needs two or more fold numbers, or the values train and test."
        )
    splits = tuple(
        (np.flatnonzero(labels.codes != code), np.flatnonzero(labels.codes == code)) for code in tested
    )
    if len(tested) == 1 or not looks_like_roles(name, words):
        return splits, []
    message = (
        f"The fold column {name!r} gives {len(tested)} splits: each of "
        f"{format_names(labels.levels[code] for code in tested)} is tested in turn, by models trained on all "
        "the other rows. If it says which rows to train on, name it as role_column instead."
    )
    return splits, [Notice("warning", "fold_column", message)]


def _complete_labels(table: RawTable, name: str, options: ReadOptions, role: str) -> Labels:
    """Read a column as labels, and refuse it if any is missing."""
    # NA may name a region, but not a fold.
    default_na = cells.MISSING_TEXT if role == "fold" else cells.MISSING_LABELS
    labels = read_labels(table, name, options, default_na | na_values_among_numbers(table, name, options))
    _check_complete(table, name, labels.codes < 0, role)
    return labels


def _check_complete(table: RawTable, name: str, missing: np.ndarray, role: str) -> None:
    if missing.any():
        raise InputError(
            f"{table.locate(int(np.argmax(missing)))}: the {role} column {name!r} has no value "
            f"({count(int(missing.sum()), 'row')} in all). Fill it in, or remove the row."
        )
