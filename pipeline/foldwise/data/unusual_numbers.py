"""The numbers of new rows that are far from a model's training values, as another unit would make them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.dataset import Column, Dataset
from foldwise.data.table import format_names
from foldwise.formatting import count

MAX_SPANS = 3  # how far a number may lie outside the training range, in widths of that range
MAX_SHRINKAGE = 10  # how many times smaller than the least it may be, if all training values are positive


def ranges_in(dataset: Dataset, rows: np.ndarray, positions: Sequence[int]) -> np.ndarray | None:
    """Return the least and the greatest value in `rows`, or NaN, for each column at `positions`."""
    if sparse.issparse(dataset.X):
        return None
    X = dataset.X[np.ix_(rows, np.array(positions, dtype=int))]
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)])


def unusual_numbers(X: Any, columns: Sequence[Column], ranges: np.ndarray | None) -> list[str]:
    """Return a sentence if new rows have numbers far outside `ranges`. `X` is coded rows, or a DataFrame."""
    if ranges is None or sparse.issparse(X):
        return []
    if isinstance(X, pd.DataFrame):
        numbers = X.select_dtypes("number").rename(columns=str)
        numbers = numbers.loc[:, ~numbers.columns.duplicated()]
        X = numbers.reindex(columns=[column.name for column in columns]).to_numpy(float, na_value=np.nan)
    low, high = ranges
    reach = MAX_SPANS * (high - low)
    far = (low - reach > X) | (high + reach < X) | ((X > 0) & (low / MAX_SHRINKAGE > X))
    far &= np.array([column.kind == "numeric" and not column.date for column in columns]) & (low < high)
    if not (found := np.flatnonzero(far.any(axis=0))).size:
        return []
    first = int(found[0])
    return [
        f"In {int(far.any(axis=1).sum()):,} of {count(len(X), 'new row')}, numbers are far from those that "
        f"the model learned from, in {format_names([columns[int(at)].name for at in found])}. For example, "
        f"{columns[first].name!r} is {X[far[:, first].argmax(), first]:g}, and was {low[first]:g} to "
        f"{high[first]:g}. Check the unit and the decimal mark, or do not trust those predictions."
    ]
