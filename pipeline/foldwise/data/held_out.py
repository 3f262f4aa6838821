"""An entry's `test_data`: a test set given from Python, which is put below the training rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.errors import InputError, short_repr

TEST_DATA = "test_data"


def stack_frames(train: pd.DataFrame, test: Any, where: str) -> pd.DataFrame:
    """Return the rows of both under the columns of `train`, matched by name. Categories stay categories."""
    if not isinstance(test, pd.DataFrame):
        raise InputError(f"{where}: test_data has {short_repr(test)}. Give a DataFrame, as for training.")
    if missing := [name for name in train.columns if name not in test.columns]:
        raise InputError(f"{where}: test_data lacks the column {missing[0]!r}. Add it, or drop it from both.")
    stacked = pd.concat([train, test[train.columns]], ignore_index=True)
    for name, dtype in train.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and stacked[name].dtype != dtype:
            levels = dict.fromkeys([*dtype.categories, *stacked[name].dropna().unique()])
            stacked[name] = pd.Categorical(stacked[name], list(levels), dtype.ordered)
    return stacked


def stack_arrays(
    X: Any, per_row: Mapping[str, Any], test: Any, where: str
) -> tuple[Any, dict[str, Any], int]:
    """Return `X` and the arrays `per_row`, y among them, each with its test rows; and the training rows.

    `test` is (X, y), (X, y, groups), or a mapping of X and the keys of `per_row`.
    """
    if isinstance(test, tuple) and len(test) in (2, 3):
        test = dict(zip(("X", "y", "groups"), test, strict=False))
    if not isinstance(test, Mapping) or "X" not in test:
        raise InputError(f"{where}: test_data is {short_repr(test)}. Give (X_test, y_test), as for training.")
    arrays = {key: values for key, values in per_row.items() if not isinstance(values, str)}
    if odd := sorted((arrays.keys() - test.keys()) | (test.keys() - per_row.keys() - {"X"})):
        raise InputError(
            f"{where}: {odd[0]} is given for only one of the training data and test_data. "
            f"Give it for both, as in test_data={{'X': ..., 'y': ..., {odd[0]!r}: ...}}."
        )
    X, X_test = (part.to_pandas() if hasattr(part, "to_pandas") else part for part in (X, test["X"]))
    stacked, sizes = _stack_inputs(X, X_test, where), [np.shape(part)[0] for part in (X, X_test)]
    found = dict(per_row)
    for key, values in arrays.items():
        parts = [_as_column(part) for part in (values, test[key])]
        if [len(part) for part in parts] != sizes:
            raise InputError(
                f"{where}: X has {sizes[0]:,} training rows and {sizes[1]:,} test rows, but {key} has "
                f"{len(parts[0]):,} and {len(parts[1]):,}. They must agree."
            )
        found[key] = pd.concat(parts, ignore_index=True)
    return stacked, found, sizes[0]


def _stack_inputs(train: Any, test: Any, where: str) -> Any:
    if isinstance(train, pd.DataFrame):
        return stack_frames(train, test, where)
    shapes = np.shape(train), np.shape(test)
    if len(shapes[0]) != 2 or shapes[0][1:] != shapes[1][1:]:
        raise InputError(
            f"{where}: X has shape {shapes[0]}, and that of test_data {shapes[1]}. Give the same columns."
        )
    if sparse.issparse(train) or sparse.issparse(test):
        return sparse.vstack([sparse.csr_matrix(train), sparse.csr_matrix(test)], format="csr")
    return np.concatenate([train, test])


def _as_column(values: Any) -> pd.Series:
    if isinstance(values, pd.DataFrame):
        values = values.squeeze(axis="columns")
    return pd.Series(values if np.ndim(values) == 1 else np.ravel(values))
