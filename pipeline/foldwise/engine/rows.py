"""The rows of one split, as estimators get them. Everything is computed on first use, and once."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Dataset, RowData
from foldwise.data.raw_rows import to_frame
from foldwise.engine.work import Setup
from foldwise.models.model import Preparation
from foldwise.models.preparation import Preparer
from foldwise.resampling.split import Split, training_row_data


@dataclass(frozen=True, eq=False)
class Prepared:
    """`asked` holds the rows to predict: the test rows, then under the bootstrap the training rows."""

    train: Any
    asked: Any
    preparer: Preparer | None


class Data:
    """A data set in a worker, with what has been learned about it there."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.memo: dict[Any, Any] = {}  # for shortcuts that serve many splits

    @cached_property
    def complete(self) -> bool:
        """Whether no input is missing."""
        X = self.dataset.X
        return bool(np.isfinite((X.data if sparse.issparse(X) else X).sum()))


class Rows:
    def __init__(self, data: Data, split: Split, setup: Setup) -> None:
        self.data, self.dataset, self.split, self.setup = data, data.dataset, split, setup
        self._prepared: tuple[Preparation, Prepared] | None = None

    @cached_property
    def _training(self) -> tuple[np.ndarray, np.ndarray]:
        if self.setup.change is None or self.split.role == "inner":
            train = self.split.train
            return train, self.dataset.y[train]
        return self.setup.change.training_rows(self.dataset, self.split, self.setup.seed)

    @property
    def train(self) -> np.ndarray:
        return self._training[0]

    @property
    def y(self) -> np.ndarray:
        return self._training[1]

    @cached_property
    def asked(self) -> np.ndarray:
        if predicts_training_rows(self.setup, self.split):
            return np.concatenate([self.split.test, self.split.train])
        return self.split.test

    @cached_property
    def seen(self) -> np.ndarray | None:
        """The classes among the training rows; None for regression."""
        return np.flatnonzero(np.bincount(self.y)) if self.dataset.task == "classification" else None

    @cached_property
    def row_data(self) -> RowData:
        return training_row_data(self.dataset.row_data, self.train, self.y)

    def prepared(self, preparation: Preparation) -> Prepared:
        """Only the latest is kept, since each is as large as the data. Callers go in order of preparation."""
        if self._prepared is None or self._prepared[0] != preparation or not self.setup.share:
            self._prepared = None
            self._prepared = preparation, self._prepare(preparation)
        return self._prepared[1]

    def _prepare(self, preparation: Preparation) -> Prepared:
        if preparation.encode == "none":
            return Prepared(to_frame(self.dataset, self.train), to_frame(self.dataset, self.asked), None)
        preparer = Preparer(preparation, self.dataset.columns)
        # A model that is kept will meet new rows, which may have gaps where these have none.
        complete = self.data.complete and self.split.role != "all"
        train = preparer.fit_transform(self.dataset.X[self.train], complete)
        return Prepared(train, preparer.transform(self.dataset.X[self.asked]), preparer)

    def training_data(self) -> Data:
        """The training rows as a data set of their own, for tuning. The test rows are not in it."""
        return Data(replace(self.dataset.take(self.train), row_data=self.row_data))


def predicts_training_rows(setup: Setup, split: Split) -> bool:
    """The bootstrap's `per_replicate` estimate needs each replicate's training error."""
    return setup.resampling.traits.with_replacement and split.role == "outer"


def split_key(setup: Setup, split: Split) -> bytes:
    """What tells one fit from another among those of the same model on the same data."""
    text = f"{split.fingerprint}|{predicts_training_rows(setup, split)}"
    if setup.change is not None:  # its random draws depend on which split this is
        text += f"|{split.role}|{split.repeat}|{split.fold}"
    return hashlib.sha256(text.encode()).digest()[:16]
