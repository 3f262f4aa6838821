"""All that a split may depend on: the classes, groups and times of the rows, and a seed."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.data.dataset import Dataset, RowData
from foldwise.formatting import count


def random_stream(seed: int, *purpose: str) -> np.random.RandomState:
    """Return the random generator for one purpose.

    NumPy keeps the streams of PCG64 and of RandomState's methods fixed across releases, which it does
    not promise for Generator. So a seed gives the same splits after an upgrade.
    """
    words = [int(seed) % 2**64, *(zlib.crc32(word.encode()) for word in purpose)]
    return np.random.RandomState(np.random.PCG64(words))


def shuffled_within(strata: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Return positions in the order of `strata`, and in random order within each stratum."""
    shuffled = random.permutation(len(strata))
    narrow = strata.astype(np.min_scalar_type(strata.max()))  # short integers sort in linear time
    return shuffled[np.argsort(narrow[shuffled], kind="stable")]


def positions_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """Return, for each label from 0 up, the positions that have it, in order."""
    order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
    ends = np.cumsum(np.bincount(labels)).tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True, eq=False)
class SplitInputs:
    """The rows to be split. A unit is what stays together: a group if there are any, else a row."""

    where: str  # starts an error message
    row_data: RowData
    classes: tuple[str, ...] = ()  # empty for regression, and when the classes are to be ignored
    given_splits: Sequence[tuple[np.ndarray, np.ndarray]] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> SplitInputs:
        """Return what the splits of `dataset` may depend on."""
        return cls(f"Data set {dataset.name!r}", dataset.row_data, dataset.classes, dataset.given_splits)

    @property
    def rows(self) -> int:
        return len(self.row_data)

    @property
    def y(self) -> np.ndarray | None:
        """Each row's class; None when there are no classes to balance."""
        return self.row_data.y if self.classes else None

    @property
    def groups(self) -> np.ndarray | None:
        return self.row_data.groups

    @property
    def time(self) -> np.ndarray | None:
        return self.row_data.time

    def stratified(self, stratify: bool) -> SplitInputs:
        """Return these rows, without their classes unless `stratify`."""
        return self if stratify else replace(self, classes=())

    @cached_property
    def unit_of_row(self) -> np.ndarray:
        return self._ranks(self.groups)

    @cached_property
    def step_of_row(self) -> np.ndarray:
        """The rank of each row's time among the distinct times; without times, file order."""
        return self._ranks(self.time)

    @cached_property
    def unit_sizes(self) -> np.ndarray:
        return np.bincount(self.unit_of_row)

    @property
    def units(self) -> int:
        return self.rows if self.groups is None else len(self.unit_sizes)

    @property
    def steps(self) -> int:
        return int(self.step_of_row.max()) + 1

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.array([self.rows]) if self.y is None else np.bincount(self.y, minlength=len(self.classes))

    @cached_property
    def units_with_class(self) -> np.ndarray:
        """For each class, the number of units in which it occurs."""
        if self.y is None:
            return np.array([self.units])
        if self.groups is None:
            return self.class_sizes
        width = len(self.class_sizes)
        pairs = np.sort(self.unit_of_row * width + self.y)
        return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % width, minlength=width)

    @cached_property
    def rarity_of_row(self) -> np.ndarray:
        """Each row's class, renumbered so that 0 is the rarest."""
        if self.y is None:
            return np.zeros(self.rows, dtype=np.intp)
        return np.argsort(np.argsort(self.class_sizes, kind="stable"))[self.y]

    @cached_property
    def stratum_of_unit(self) -> np.ndarray:
        """The rarest class in each unit, since that is the one a fold could lack."""
        if self.groups is None:
            return self.rarity_of_row
        strata = np.full(self.units, len(self.class_sizes))
        np.minimum.at(strata, self.unit_of_row, self.rarity_of_row)
        return strata

    def count_units(self, number: int) -> str:
        """Return '3 rows' or '3 groups'."""
        return count(int(number), "row" if self.groups is None else "group")

    def _ranks(self, values: np.ndarray | None) -> np.ndarray:
        return np.arange(self.rows) if values is None else np.unique(values, return_inverse=True)[1]
