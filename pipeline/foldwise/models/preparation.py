"""Imputing, encoding and scaling, learned from training rows alone."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from foldwise.data.dataset import Column
from foldwise.models.model import Preparation

MISSING_LEVEL = np.inf  # sorts after every level


class Preparer:
    """Turns a data set's coded matrix into an estimator's input, keeping the order of the columns.

    Both methods may overwrite the matrix they are given, which saves a copy of large data.
    """

    def __init__(self, preparation: Preparation, columns: Sequence[Column]) -> None:
        self.preparation = preparation
        self.categorical = [i for i, column in enumerate(columns) if column.kind == "categorical"]
        self.numeric = [i for i, column in enumerate(columns) if column.kind == "numeric"]
        self.fill: np.ndarray | None = None
        self.scaler: Any = None
        self.levels: dict[int, np.ndarray] = {}
        self.commonest: dict[int, int] = {}

    def fit_transform(self, X: Any, complete: bool = False) -> Any:
        """Learn from `X` and transform it. `complete` promises that no later row lacks a number."""
        X = self._densified(X)
        for position in self.categorical:
            self.levels[position], counts = np.unique(_codes(X, position), return_counts=True)
            self.commonest[position] = int(counts.argmax())
        numbers = X[:, self.numeric] if self.categorical else X
        if self.numeric:
            if self.preparation.impute != "none" and not complete:
                self.fill = _fill_values(numbers, self.preparation.impute)
            numbers = self._imputed(numbers)
            self.scaler = _scaler(self.preparation.scale, sparse.issparse(X))
            if self.scaler is not None:
                self.scaler.fit(numbers)
        return self._joined(X, self._scaled(numbers))

    def transform(self, X: Any) -> Any:
        """Transform new rows as the training rows were."""
        X = self._densified(X)
        numbers = self._imputed(X[:, self.numeric] if self.categorical else X)
        return self._joined(X, self._scaled(numbers))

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

    def _densified(self, X: Any) -> Any:
        return X.toarray() if self.preparation.dense and sparse.issparse(X) else X

    def _imputed(self, numbers: Any) -> Any:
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
        return np.hstack([blocks[position] for position in sorted(blocks)], dtype=X.dtype)

    def _encoded(self, codes: np.ndarray, position: int) -> np.ndarray:
        """Missing is a level of its own. A level that training lacked sets no indicator."""
        levels = self.levels[position]
        if self.preparation.encode == "ordinal":
            ranks = np.searchsorted(levels, codes).clip(max=len(levels) - 1)
            unseen = np.nan if self.preparation.emits_nan else self.commonest[position]
            return np.where(levels[ranks] == codes, ranks, unseen)[:, None]
        if self.preparation.encode == "k_minus_1":
            return codes[:, None] == levels[:-1]
        return codes[:, None] == (levels[1:] if len(levels) == 2 else levels)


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
