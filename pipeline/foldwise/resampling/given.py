"""The user's own design: a scikit-learn splitter, or pairs of training rows and test rows."""

from __future__ import annotations

import copy
import hashlib
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError, short_repr
from foldwise.formatting import count
from foldwise.resampling import overlap
from foldwise.resampling.checks import unused_splits_notice
from foldwise.resampling.forms import GIVEN
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme, Traits
from foldwise.resampling.schemes.predefined import GivenSplits
from foldwise.resampling.schemes.time_series import TimeSeries

_RANGE = r"\d{1,18}(-\d{1,18})?"


class OwnDesign(Scheme):
    """A splitter or index pairs as the user gave them. `with_own_splits` applies it to a data set."""

    name = GIVEN

    splitter: Any = None
    splits: Any = None

    def is_same_as(self, other: Scheme) -> bool:
        return self is other  # arrays have no single truth value


class Given(GivenSplits):
    """The splits of an `OwnDesign`, which travel as the data set's given splits."""

    name = GIVEN
    advice = "Correct the splitter or the index pairs, or draw new splits with resampling=repeated_kfold."
    tunes_on_valid_rows = False

    source: str = ""  # the splitter's class
    gap: int | None = None  # the steps between training and test, if all splits go forward in time
    several: bool = True
    leaves_one_out: bool = False

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        pairs = inputs.given_splits
        lead = overlap.least_lead(pairs, inputs.step_of_row)
        # Without a time column, one split of the first rows from the last is an ordinary holdout.
        is_forward = lead >= 0 and (len(pairs) > 1 or inputs.time is not None)
        found = {
            "gap": max(0, lead - 1) if is_forward else None,
            "several": len(pairs) > 1,
            "leaves_one_out": len(pairs) == inputs.rows and all(len(test) == 1 for _, test in pairs),
            "five_by_two": self.are_five_by_two(inputs),
        }
        return self.model_copy(update=found), ""

    @property
    def traits(self) -> Traits:
        if self.gap is not None and self.several:
            return replace(TimeSeries().traits, given_splits=True)
        return replace(super().traits, pools_predictions=self.leaves_one_out)

    def time_gap(self, has_time: bool) -> int | None:
        return super().time_gap(has_time) if self.gap is None else self.gap

    def in_repeats(self, inputs: SplitInputs) -> overlap.Repeats:
        """Random holdouts that happen not to overlap are still repeats of their own."""
        pairs, repeats = inputs.given_splits, super().in_repeats(inputs)
        if overlap.are_partitions(pairs, repeats):
            return repeats
        return [[position] for position in range(len(pairs))]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        what = super().describe(inputs, formal)
        if self.traits.time_ordered:
            order = "file" if inputs.time is None else "time"
            what = f"{count(len(inputs.given_splits), 'given forward split')} in {order} order"
        return f"{what}, from {self.source}" if self.source else what


def with_own_splits(
    design: OwnDesign, dataset: Dataset, seed: int, check_splits: Callable[[int], None]
) -> tuple[Dataset, Given]:
    """Return `dataset` with the splits of `design` as its given splits, and the scheme that uses them.

    `check_splits` gets the number of splits before they are made, and refuses too many.
    """
    where, splitter = f"Data set {dataset.name!r}: resampling", design.splitter
    if (splitter is None) == (design.splits is None):
        raise InputError(f"{where} needs either a `splitter` or `splits`. Give one of the two.")
    if splitter is None:
        pairs = _of_kept_rows(design.splits, dataset, where)
    elif hasattr(splitter, "test_fold"):  # a PredefinedSplit numbers the rows of the user's table
        if len(splitter.test_fold) != (rows := dataset.rows + len(dataset.dropped_rows)):
            raise InputError(
                f"{where} has {len(splitter.test_fold):,} fold numbers for {rows:,} rows. Give one for each."
            )
        pairs = _of_kept_rows(list(splitter.split()), dataset, where)
    else:
        pairs = _of_splitter(splitter, dataset, seed, where, check_splits)
    if not pairs:
        raise InputError(f"{where} holds no splits. If it is a generator that was used before, make it anew.")
    notices = (*dataset.notices, *unused_splits_notice(dataset), *_notices(pairs, dataset))
    scheme = Given(source="" if splitter is None else type(splitter).__name__)
    return replace(dataset, given_splits=tuple(_in_one_order(pairs)), notices=notices), scheme


def written_splits(dataset: Dataset) -> list[dict[str, str]]:
    """Return the given splits for a study file, as ranges of the rows of the user's table."""
    source, written = _source_rows(dataset), []
    for train, test in dataset.given_splits:
        sides = {"train": train, "test": test}
        if np.array_equal(train, np.delete(np.arange(dataset.rows), test)):
            del sides["train"]
        written.append({key: _ranges(source[rows]) for key, rows in sides.items()})
    return written


# Splitters


def _of_splitter(
    splitter: Any, dataset: Dataset, seed: int, where: str, check_splits: Callable[[int], None]
) -> overlap.Pairs:
    """One that trains on the first rows and tests on the next is given the rows in time order."""
    if isinstance(splitter, str | type) or not hasattr(splitter, "split"):
        raise InputError(f"{where} is {short_repr(splitter)}. Give a splitter object, such as KFold(5).")
    pairs = _call(splitter, dataset, seed, where, check_splits)
    if dataset.time is None or overlap.least_lead(pairs, np.arange(dataset.rows)) < 0:
        return pairs
    order = np.argsort(dataset.time, kind="stable")
    pairs = _call(splitter, dataset.take(order), seed, where, check_splits)
    return [(order[train], order[test]) for train, test in pairs]


def _call(
    splitter: Any, dataset: Dataset, seed: int, where: str, check_splits: Callable[[int], None]
) -> overlap.Pairs:
    splitter = copy.deepcopy(splitter)  # its random state must not move on from one data set to the next
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    data = dataset.X if dataset.frame is None else dataset.frame, dataset.y, dataset.groups
    try:
        with warnings.catch_warnings(action="ignore"):  # rare classes and ignored groups get our own checks
            if hasattr(splitter, "get_n_splits"):
                check_splits(splitter.get_n_splits(*data))
            pairs = list(splitter.split(*data))
    except InputError:
        raise
    except Exception as error:
        lacks_groups = dataset.groups is None and "group" in str(error)
        advice = "Declare a group column, or give (X, y, groups)." if lacks_groups else "Check its settings."
        raise InputError(
            f"{where}: {type(splitter).__name__} cannot split these rows ({type(error).__name__}: "
            f"{str(error).rstrip('.')}). {advice}"
        ) from None
    return [_read_pair(pair, dataset.rows, f"{where}: split {i}") for i, pair in enumerate(pairs, start=1)]


# Index pairs


def _of_kept_rows(given: Any, dataset: Dataset, where: str) -> overlap.Pairs:
    """Return pairs that number the rows of the user's table as pairs that number the data set's."""
    if not isinstance(given, list | tuple):
        raise InputError(f"{where}.splits is {short_repr(given)}. Give a list of (train, test) pairs.")
    source, rows = _source_rows(dataset), dataset.rows + len(dataset.dropped_rows)
    pairs = [_read_pair(pair, rows, f"{where}: split {i}") for i, pair in enumerate(given, start=1)]
    if not dataset.dropped_rows or not pairs:
        return pairs
    named = np.unique(np.concatenate([side for pair in pairs for side in pair]))
    if np.array_equal(named, np.arange(dataset.rows)) and not np.array_equal(named, source):
        raise InputError(
            f"{where} names {dataset.rows:,} rows, as many as have a target, but row numbers count all "
            f"{rows:,} rows of your table. Drop the rows without a target from the table too."
        )
    position = np.full(rows, -1)
    position[source] = np.arange(dataset.rows)
    moved = ((position[train], position[test]) for train, test in pairs)
    return [(train[train >= 0], test[test >= 0]) for train, test in moved]


def _source_rows(dataset: Dataset) -> np.ndarray:
    return np.delete(np.arange(dataset.rows + len(dataset.dropped_rows)), list(dataset.dropped_rows))


def _read_pair(pair: Any, rows: int, where: str) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(pair, Mapping) and "test" in pair and pair.keys() <= {"train", "test"}:
        pair = pair.get("train"), pair["test"]
    if not isinstance(pair, list | tuple | np.ndarray) or len(pair) != 2:
        raise InputError(f"{where} is {short_repr(pair)}. Give a list of (train, test) pairs of rows.")
    test = _read_side(pair[1], rows, where)
    if len(np.unique(test)) < len(test):
        raise InputError(f"{where} lists a test row twice. List each once.")
    return np.delete(np.arange(rows), test) if pair[0] is None else _read_side(pair[0], rows, where), test


def _read_side(side: Any, rows: int, where: str) -> np.ndarray:
    """Return the positions that numbers, a boolean mask or a text of ranges stand for."""
    if isinstance(side, str):
        return _read_ranges(side, rows, where)
    values = side.to_numpy() if isinstance(side, pd.Series | pd.Index) else side
    if not isinstance(values, np.ndarray) or values.dtype == object:
        flat = isinstance(values, Sequence | np.ndarray) and all(map(np.isscalar, values))
        values = np.array(list(values)) if flat else np.array(None)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iub"):
        raise InputError(
            f"{where} has the side {short_repr(side)}. Give positions as whole numbers, or a boolean mask."
        )
    if values.dtype == bool:
        if len(values) != rows:
            raise InputError(
                f"{where} has a mask of {len(values):,} values for {rows:,} rows. Give one for each row."
            )
        return np.flatnonzero(values)
    _check_range(values, rows, where)
    if len(values) == rows > 2 and values.max() <= 1:
        raise InputError(f"{where} has a mask of 0 and 1. Give it as booleans, with .astype(bool).")
    return values.astype(np.intp)


def _check_range(values: np.ndarray, rows: int, where: str) -> None:
    if (outside := values[(values < 0) | (values >= rows)]).size:
        raise InputError(
            f"{where} names row {outside[0]}. Give positions from 0 to {rows - 1}, not labels of an index."
        )


def _read_ranges(text: str, rows: int, where: str) -> np.ndarray:
    parts = text.replace(",", " ").split()
    if not all(re.fullmatch(_RANGE, part, re.ASCII) for part in parts):
        raise InputError(f"{where} has the side {short_repr(text)}. Write rows as in '0-79 85 90-99'.")
    ends = np.array([(int(part.partition("-")[0]), int(part.rpartition("-")[2])) for part in parts], np.intp)
    _check_range(ends, rows, where)
    first, last = ends.reshape(-1, 2).T
    if (last < first).any():
        raise InputError(f"{where} has a range that runs backwards. Write the lower number first.")
    sizes = last - first + 1
    return np.arange(sizes.sum()) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)


def _ranges(rows: np.ndarray) -> str:
    """Invert `_read_ranges`, keeping the order."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    ends = zip(rows[starts].tolist(), rows[np.append(starts[1:], len(rows)) - 1].tolist(), strict=True)
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in ends)


def _in_one_order(pairs: overlap.Pairs) -> overlap.Pairs:
    """List the same rows in the same order wherever they recur, so that they are known to be the same."""
    first: dict[tuple[int, bytes], np.ndarray] = {}

    def as_before(side: int, rows: np.ndarray) -> np.ndarray:
        return first.setdefault((side, hashlib.sha256(np.sort(rows).data).digest()), rows)

    return [(as_before(0, train), as_before(1, test)) for train, test in pairs]


def _notices(pairs: overlap.Pairs, dataset: Dataset) -> list[Notice]:
    used, notices = np.zeros(dataset.rows, dtype=bool), []
    for train, test in pairs:
        used[train] = used[test] = True
    if unused := int((~used).sum()):
        message = f"The given splits leave out {unused:,} of the {dataset.rows:,} rows, which no model sees."
        notices.append(Notice("warning", "rows_in_no_split", message))
    if dataset.time is not None and overlap.least_lead(pairs, dataset.time) == 0:
        message = (
            "Rows of the same time are on both sides of a given split, which can flatter a forecast. "
            "resampling=time_series keeps them together."
        )
        notices.append(Notice("warning", "time_on_both_sides", message))
    return notices
