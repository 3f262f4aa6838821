"""A split: the rows that a model learns from, and those it is tested on."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from foldwise.data.dataset import RowData

Role = Literal["outer", "inner", "all", "variance"]


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers for one fit.

    `role` is "outer" for a split that is scored, "inner" for one that tunes within a training set, and
    "all" for a fit on every row: for the bootstrap's apparent error, or for a saved model. A split of
    role "variance" serves only its scheme's standard errors, and enters no score, prediction or time.

    `given_train` is None when the training rows are all other rows in order, so leave-one-out needs linear
    memory. Under the bootstrap it has copies.
    """

    rows: int
    test: np.ndarray
    given_train: np.ndarray | None = None
    repeat: int = 0
    fold: int = 0
    role: Role = "outer"

    @classmethod
    def of(cls, rows: int, train: np.ndarray, test: np.ndarray, repeat: int = 0, fold: int = 0) -> Split:
        """Return a split that stores its training rows only if they are not simply all the others."""
        implied = cls(rows, test, None, repeat, fold)
        if len(train) + len(test) == rows and np.array_equal(train, implied.train):
            return implied
        return cls(rows, test, train, repeat, fold)

    @property
    def train(self) -> np.ndarray:
        if self.given_train is not None:
            return self.given_train
        in_train = np.ones(self.rows, dtype=bool)
        in_train[self.test] = False
        return np.flatnonzero(in_train)

    @property
    def is_scored(self) -> bool:
        """Whether its test rows count in a score: of the summary, or of a candidate in tuning."""
        return self.role in ("outer", "inner")

    def in_time_order(self, time: np.ndarray | None) -> Split:
        """Return it with both sides sorted by the rows' `time`, since an estimator may rely on that order."""
        if time is None:
            return self
        before = self.train, self.test
        train, test = (rows[np.argsort(time[rows], kind="stable")] for rows in before)
        return replace(
            self, test=test, given_train=self.given_train if np.array_equal(train, before[0]) else train
        )

    @property
    def train_size(self) -> int:
        return self.rows - len(self.test) if self.given_train is None else len(self.given_train)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the rows alone: the same division under another number is the same work."""
        digest = hashlib.sha256(f"{self.rows}|{len(self.test)}|{self.given_train is None}".encode())
        for part in (self.test, self.given_train):
            if part is not None:
                digest.update(np.ascontiguousarray(part, dtype=np.int64).data)
        return digest.hexdigest()[:32]


def splits_fingerprint(splits: Sequence[Split]) -> str:
    """Return a digest of the splits and their numbering. Scores are paired only where it is equal."""
    digest = hashlib.sha256()
    for split in splits:
        digest.update(f"{split.role}|{split.repeat}|{split.fold}|{split.fingerprint};".encode())
    return digest.hexdigest()[:32]


def training_row_data(row_data: RowData, train: np.ndarray, y: np.ndarray) -> RowData:
    """Return the data of the training rows `train`, with the targets `y` that a model learns from.

    Without declared groups the copies of a row form a group, so that no inner split separates them.
    """
    taken = replace(row_data.take(train), y=y)
    has_copies = taken.groups is None and np.bincount(train).max() > 1
    return replace(taken, groups=train) if has_copies else taken
