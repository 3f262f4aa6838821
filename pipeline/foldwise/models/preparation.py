"""Imputing, encoding and scaling, learned from training rows alone."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from foldwise.data.dataset import Column
from foldwise.models.model import Preparation
from foldwise.models.standardizing import fit_scaler

MISSING_LEVEL = np.inf  # sorts after every level


class Output(NamedTuple):
    """A column of an estimator's input."""

    name: str  # age, or region=north
    input: str  # the name of the data set's input that it comes from
    direction: int = 1  # 1 if it rises with that input, -1 if it falls, and 0 if neither


class Preparer:
    """Turns a data set's coded matrix into an estimator's input, keeping the order of the columns.

    It takes the columns at `positions`, which by default are those of the model's features. Both methods
    may overwrite the matrix they are given, which saves a copy of large data.
    """

    # What a model that was saved by 1.0.0 lacks.
    columns: Sequence[Column] = ()
    takes_all = True
    empty: Sequence[int] = ()  # those among the numeric columns that have no value in the training rows
    ranked: Sequence[int] = ()  # the positions of the ordered columns, under ordinal encoding

    def __init__(
        self, preparation: Preparation, columns: Sequence[Column], positions: Sequence[int] | None = None
    ) -> None:
        self.preparation, self.columns = preparation, columns
        self.takes_all = positions is None and not preparation.features
        positions = preparation.features.positions(columns) if positions is None else positions
        self.categorical = [i for i in positions if columns[i].kind == "categorical"]
        self.numeric = [i for i in positions if columns[i].kind == "numeric"]
        self.ranked = [i for i in self.categorical if columns[i].ordered and preparation.encode == "ordinal"]
        self.fill: np.ndarray | None = None
        self.scaler: Any = None
        self.levels: dict[int, np.ndarray] = {}
        self.commonest: dict[int, int] = {}  # the rank of that level; in a ranked column, the median one

    def fit_transform(self, X: Any, complete: bool = False) -> Any:
        """Learn from `X` and transform it. `complete` promises that no later row lacks a number."""
        for position in self.categorical:
            codes = _codes(X, position)
            self.levels[position], counts = np.unique(codes, return_counts=True)
            self.commonest[position] = int(counts.argmax())
            if position in self.ranked and (known := codes[codes != MISSING_LEVEL]).size:
                self.commonest[position] = int(np.quantile(known, 0.5, method="lower"))
        numbers = self._numbers(X)
        if self.numeric:
            imputes = self.preparation.impute != "none"
            if (imputes or self.preparation.zero_empty) and not complete:
                self.empty = _empty_columns(numbers)
            if imputes and not complete:
                self.fill = _fill_values(numbers, self.preparation.impute)
            numbers = self._imputed(numbers)
            self.scaler = _scaler(self.preparation.scale, sparse.issparse(numbers))
            if self.scaler is not None:
                fit_scaler(self.scaler, numbers)
        return self._joined(X, self._scaled(numbers))

    def transform(self, X: Any) -> Any:
        """Transform new rows as the training rows were."""
        return self._joined(X, self._scaled(self._imputed(self._numbers(X))))

    @property
    def feature_names(self) -> list[str]:
        """The names of the columns that the estimator gets: `age`, `region=north`, `visit (month)`."""
        return [output.name for output in self.outputs]

    @property
    def outputs(self) -> list[Output]:
        """The columns that the estimator gets, once the training rows have been seen."""
        outputs = []
        for position in sorted([*self.numeric, *self.categorical]) if self.categorical else self.numeric:
            name, levels = self.columns[position].name, self.columns[position].levels
            if position not in self.levels or self.preparation.encode == "ordinal":
                outputs.append(Output(name, name))
                continue
            for code in self._indicated(position):
                if code == MISSING_LEVEL:
                    outputs.append(Output(f"{name} (missing)", name, 0))
                else:
                    direction = (1 if code else -1) if len(levels) == 2 else 0
                    outputs.append(Output(f"{name}={levels[int(code)]}", name, direction))
        return outputs

    def narrowed(self) -> Preparer:
        """Return a fitted copy for rows that have only the columns of the model's features."""
        kept = self.preparation.features.positions(self.columns)
        moved, narrow = {old: new for new, old in enumerate(kept)}, copy.copy(self)
        narrow.columns = [self.columns[position] for position in kept]
        for name in ("numeric", "categorical", "ranked"):
            setattr(narrow, name, [moved[position] for position in getattr(self, name)])
        for name in ("levels", "commonest"):
            setattr(narrow, name, {moved[position]: item for position, item in getattr(self, name).items()})
        return narrow

    def _numbers(self, X: Any) -> Any:
        numbers = X if self.takes_all and not self.categorical else X[:, self.numeric]
        return numbers.toarray() if self.preparation.dense and sparse.issparse(numbers) else numbers

    def _scaled(self, numbers: Any) -> Any:
        if (
            type(self.scaler) is StandardScaler
            and type(numbers) is np.ndarray
            and numbers.dtype == np.float64
        ):
            # The scaler's own arithmetic, without its checks, which take longer than a small fit.
            numbers -= self.scaler.mean_
            numbers /= self.scaler.scale_
            return numbers
        return numbers if self.scaler is None else self.scaler.transform(numbers)

    def _imputed(self, numbers: Any) -> Any:
        """A column that training saw no value of stays constant: its scale, and its effect, are unknown."""
        if self.empty and sparse.issparse(numbers):
            numbers.data[np.isin(numbers.indices, self.empty)] = 0
        elif self.empty:
            numbers[:, self.empty] = 0
        if self.fill is None:
            return numbers
        if sparse.issparse(numbers):
            missing = np.isnan(numbers.data)
            numbers.data[missing] = self.fill[numbers.indices[missing]]
        else:
            np.copyto(numbers, self.fill, where=np.isnan(numbers), casting="same_kind")
        return numbers

    def _joined(self, X: Any, numbers: Any) -> Any:
        if not self.categorical:
            return numbers
        blocks = {position: numbers[:, [i]] for i, position in enumerate(self.numeric)}
        blocks |= {position: self._encoded(_codes(X, position), position) for position in self.categorical}
        ordered = [blocks[position] for position in sorted(blocks)]
        if self.preparation.sparse:
            return sparse.hstack(list(map(sparse.csr_matrix, ordered)), format="csr", dtype=X.dtype)
        return np.hstack(ordered, dtype=X.dtype)

    def _encoded(self, codes: np.ndarray, position: int) -> Any:
        """Missing is a level, except among ordered ones. A level that training lacked sets no indicator."""
        levels = self.levels[position]
        if levels[0] == MISSING_LEVEL:  # training saw no value
            codes = np.full_like(codes, MISSING_LEVEL)
        unknown = np.nan if self.preparation.emits_nan else self.commonest[position]
        if position in self.ranked and levels[0] != MISSING_LEVEL:
            return np.where((codes >= 0) & (codes != MISSING_LEVEL), codes, unknown)[:, None]
        if self.preparation.encode == "ordinal":
            ranks = np.searchsorted(levels, codes).clip(max=len(levels) - 1)
            return np.where(levels[ranks] == codes, ranks, unknown)[:, None]
        indicated = self._indicated(position)
        if not self.preparation.sparse:
            return codes[:, None] == indicated
        rows = np.flatnonzero(np.isin(codes, indicated))
        ones = np.ones(len(rows)), (rows, np.searchsorted(indicated, codes[rows]))
        return sparse.csr_matrix(ones, shape=(len(codes), len(indicated)))

    def _indicated(self, position: int) -> np.ndarray:
        """Return the codes of the levels that have an indicator."""
        levels = self.levels[position]
        if self.preparation.encode == "k_minus_1":
            return levels[:-1]
        return levels[1:] if len(levels) == 2 else levels


def _empty_columns(numbers: Any) -> list[int]:
    if sparse.issparse(numbers):
        missing = np.bincount(numbers.indices[np.isnan(numbers.data)], minlength=numbers.shape[1])
        return np.flatnonzero(missing == numbers.shape[0]).tolist()
    return np.flatnonzero(np.isnan(numbers).all(axis=0)).tolist()


def _codes(X: np.ndarray, position: int) -> np.ndarray:
    return np.where(np.isnan(X[:, position]), MISSING_LEVEL, X[:, position])


def _fill_values(numbers: Any, impute: str) -> np.ndarray:
    """Return the median or mean of each column; 0 for one that has no value in the training rows."""
    if sparse.issparse(numbers):
        from sklearn.impute import SimpleImputer

        return SimpleImputer(strategy=impute, keep_empty_features=True).fit(numbers).statistics_
    with warnings.catch_warnings(action="ignore"):
        values = np.nanmedian(numbers, axis=0) if impute == "median" else np.nanmean(numbers, axis=0)
    return np.nan_to_num(values)


def _scaler(scale: str, is_sparse: bool) -> Any:
    """Sparse data are not shifted, since that would fill them in."""
    if scale == "standard":
        return StandardScaler(copy=False, with_mean=not is_sparse)
    if scale == "minmax":
        return MaxAbsScaler(copy=False) if is_sparse else MinMaxScaler(copy=False)
    return None
