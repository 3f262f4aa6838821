"""The rows of one split, as estimators get them. Everything is computed on first use, and once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Dataset, RowData
from foldwise.engine.work import FitContext
from foldwise.models.frames import frame_of
from foldwise.models.model import Model, Preparation
from foldwise.models.preparation import Preparer
from foldwise.models.readout import Readout
from foldwise.resampling.split import Split, training_row_data


@dataclass(frozen=True, eq=False)
class Preprocessed:
    """An estimator's inputs: those of a split's training rows, and those of its `predict_rows`."""

    X_train: Any
    X_predict: Any
    preparer: Preparer | None


class WorkerDataset:
    """A data set in a worker, with what has been computed about it there."""

    def __init__(self, dataset: Dataset, origin: np.ndarray | None = None) -> None:
        self.dataset = dataset
        self.origin = origin  # for some rows of a data set: their numbers in the whole
        self.memo: dict[Any, Any] = {}  # for shortcuts that serve many splits
        self._training: tuple[object, WorkerDataset] | None = None

    def training_rows_of(self, split: Split, context: FitContext) -> WorkerDataset:
        """Return the split's `training_dataset`. The latest is kept, for the next batch of its inner fits."""
        key = split.fingerprint, context.change, context.seed
        if self._training is None or self._training[0] != key:
            self.forget_training_rows()
            self._training = key, SplitData(self, split, context).training_dataset()
        return self._training[1]

    def forget_training_rows(self) -> None:
        """Free them. They are nearly as large as the data."""
        self._training = None

    @cached_property
    def complete(self) -> bool:
        """Whether no input is missing."""
        X = self.dataset.X
        return bool(np.isfinite((X.data if sparse.issparse(X) else X).sum()))


class SplitData:
    """What the fits on one split learn from and predict."""

    def __init__(self, source: WorkerDataset, split: Split, context: FitContext) -> None:
        self.source, self.dataset, self.split, self.context = source, source.dataset, split, context
        self._preprocessed: tuple[Preparation, Preprocessed] | None = None

    @property
    def train(self) -> np.ndarray:
        """The numbers of the training rows, after a variant's change."""
        return self._training[0]

    @property
    def y(self) -> np.ndarray:
        """Their targets."""
        return self._training[1]

    @cached_property
    def row_data(self) -> RowData:
        """All that is known of the training rows."""
        return training_row_data(self.dataset.row_data, self.train, self.y)

    @cached_property
    def train_classes(self) -> np.ndarray | None:
        """The classes among the training rows; None for regression."""
        return np.flatnonzero(np.bincount(self.y)) if self.dataset.task == "classification" else None

    @cached_property
    def predict_rows(self) -> np.ndarray:
        """The test rows, and then the training rows if the scheme needs their predictions."""
        if self.context.predicts_training_rows(self.split):
            return np.concatenate([self.split.test, self.split.train])
        return self.split.test

    def preprocessed(self, preparation: Preparation) -> Preprocessed:
        """Return the inputs. Only the latest are kept, so callers go in order of `preparation`."""
        if self._preprocessed is None or self._preprocessed[0] != preparation or not self.context.share:
            self._preprocessed = None  # each is as large as the data
            self._preprocessed = preparation, self._preprocess(preparation)
        return self._preprocessed[1]

    def readout(self, model: Model) -> Readout:
        """Return the readout of a model that was fitted on these rows, before it is calibrated."""
        classes = len(self.dataset.classes)
        return Readout(classes, self.train_classes, prefers_decision=bool(model.calibration))

    def training_dataset(self) -> WorkerDataset:
        """Return the training rows as a data set of their own, for tuning. The test rows are not in it."""
        return WorkerDataset(replace(self.dataset.take(self.train), row_data=self.row_data), self._origin)

    def inputs_of(
        self, dataset: Dataset, rows: np.ndarray, preparation: Preparation, preparer: Preparer | None
    ) -> Any:
        """Return what an estimator that was fitted here gets for `rows` of this or a like data set."""
        if preparer is None:
            return frame_of(dataset, rows, preparation)
        return preparer.transform(dataset.X[rows])

    @property
    def _origin(self) -> np.ndarray:
        """The training rows' numbers in the whole data set, which are their columns in a kernel."""
        return self.train if self.source.origin is None else self.source.origin[self.train]

    @cached_property
    def _training(self) -> tuple[np.ndarray, np.ndarray]:
        if change := self.context.change_on(self.split):
            return change.training_rows(self.dataset, self.split, self.context.seed)
        train = self.split.train
        return train, self.dataset.y[train]

    def _preprocess(self, preparation: Preparation) -> Preprocessed:
        dataset, preparer = self.dataset, None
        if preparation.encode == "none":
            X_train = frame_of(dataset, self.train, preparation)
            for name in X_train.select_dtypes("number") if preparation.zero_empty else ():
                if X_train[name].isna().all():
                    X_train[name] = 0.0
        else:
            positions = self._origin.tolist() if preparation.pairwise else None
            preparer = Preparer(preparation, dataset.columns, positions)
            # A model that is kept will meet new rows, which may have missing values where these have none.
            complete = self.source.complete and self.split.role != "all"
            X_train = preparer.fit_transform(dataset.X[self.train], complete)
        return Preprocessed(
            X_train, self.inputs_of(dataset, self.predict_rows, preparation, preparer), preparer
        )
