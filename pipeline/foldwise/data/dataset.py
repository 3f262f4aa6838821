"""A data set, ready to be split: numbers in a matrix, and what they stand for."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.source_rows import RowMarks, SourceRows

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Column:
    """An input. A categorical one holds positions in `levels`; NaN is missing in either kind."""

    name: str
    kind: Literal["numeric", "categorical"] = "numeric"
    levels: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # the user's own marks for a missing value, which hold for new rows too
    date: tuple[str, str, str] | None = None  # if derived from dates: their column, the part, the date order
    decimal: str | None = field(default=".", compare=False)  # the mark in its file; None if that showed none
    ordered: bool = False  # whether `levels` run from lowest to highest; they may then include unused ones

    @property
    def source(self) -> str:
        """The name of the user's column that this input comes from: 'seen' for 'seen (days)'."""
        return self.date[0] if self.date else self.name


@dataclass(frozen=True)
class Notice:
    """Something the user should know before trusting the scores."""

    level: Literal["note", "warning"]
    code: str
    message: str


@dataclass(frozen=True, eq=False)
class RowData:
    """All that is known of each row apart from its inputs.

    It is the only carrier of such data, from the reader through fitting and scoring to the results folder.
    A field added here is subset by `take`, counted in the fingerprint and stored with the results.
    """

    y: np.ndarray  # positions in the data set's classes, or float targets
    groups: np.ndarray | None = None  # an integer for each row
    time: np.ndarray | None = None  # the rank of each row's time; ties share a rank
    fit_weight: np.ndarray | None = None  # how much each row counts in a fit
    score_weight: np.ndarray | None = None  # how much it counts in every score, also those that tune
    valid: np.ndarray | None = None  # whether a role column sets the row aside for tuning

    def __len__(self) -> int:
        return len(self.y)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields that are present, by name."""
        return {name: array for name, array in vars(self).items() if array is not None}

    def take(self, rows: np.ndarray) -> RowData:
        """Return the data of `rows`, in that order. A row may be named more than once."""
        return RowData(**{name: array[rows] for name, array in self.arrays().items()})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs and their target. Rows count from 0 in file order; given test rows follow the training rows."""

    name: str
    task: Task
    X: Any  # 2-D float array, or a CSR matrix (then all columns are numeric)
    row_data: RowData
    columns: tuple[Column, ...]
    target: str = "y"
    classes: tuple[str, ...] = ()  # in their declared order; else by value if all are numbers, or by text
    label_type: Literal["text", "int", "float", "bool"] = "text"  # what the labels were in the source
    positive: int | None = None  # position in `classes`; set exactly when there are two
    given_splits: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # (train, test) row numbers
    dropped_rows: tuple[int, ...] = ()  # the positions, in the user's table, of the rows without a target
    frame: pd.DataFrame | None = None  # the user's own DataFrame, for pipelines that select by name
    family: str = ""  # shared by a data set and its noisy copies; empty means `name`
    noisy_copy_of: str = ""  # set when these data are that data set plus noise attributes
    notices: tuple[Notice, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)  # JSON-able: source, credit, licence, group, ...
    source_rows: SourceRows | None = None  # None if the rows come from no table of the user's
    row_marks: RowMarks | None = None  # of its first table, if it has one
    family_is_declared: bool = False

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def y(self) -> np.ndarray:
        return self.row_data.y

    @property
    def groups(self) -> np.ndarray | None:
        return self.row_data.groups

    @property
    def time(self) -> np.ndarray | None:
        return self.row_data.time

    def count_missing(self) -> np.ndarray:
        """Return the number of missing values in each input."""
        X = self.X
        if sparse.issparse(X):
            return np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
        return np.isnan(X).sum(axis=0) if np.isnan(X.sum()) else np.zeros(X.shape[1], dtype=int)

    def take(self, rows: np.ndarray) -> Dataset:
        """Return `rows` as a data set of their own."""
        frame = None if self.frame is None else self.frame.iloc[rows]
        return replace(
            self,
            X=self.X[rows],
            row_data=self.row_data.take(rows),
            frame=frame,
            given_splits=(),
            source_rows=None,
        )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a fit can see. The name and the file's location are not part of it."""
        digest = hashlib.sha256()
        columns = [(column.name, column.kind, column.levels) for column in self.columns]
        digest.update(json.dumps([self.task, self.X.shape, columns, self.classes]).encode())
        if ordered := [column.name for column in self.columns if column.ordered]:
            digest.update(json.dumps(ordered).encode())
        inputs = [self.X.data, self.X.indices, self.X.indptr] if sparse.issparse(self.X) else [self.X]
        per_row = self.row_data.arrays()
        # Only these three leave a mark when absent, so a new field changes no stored fingerprint.
        marked = [per_row.pop(name, None) for name in ("y", "groups", "time")]
        digest.update("".join(per_row).encode())
        for array in (*inputs, *marked, *per_row.values()):
            digest.update(b"|" if array is None else f"|{array.dtype}".encode())
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        if self.frame is not None:
            digest.update(repr(list(self.frame.dtypes.items())).encode())
            for dtype in self.frame.dtypes:
                if isinstance(dtype, pd.CategoricalDtype):  # its repr leaves out the middle of many levels
                    digest.update(repr(dtype.categories.tolist()).encode())
            digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy().data)
        return digest.hexdigest()[:32]
