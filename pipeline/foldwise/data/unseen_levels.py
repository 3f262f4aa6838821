"""The levels of new rows that a fitted model never saw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.dataset import Column, Dataset
from foldwise.data.raw_rows import encode_rows, tidy_rows
from foldwise.data.table import RawTable, format_names
from foldwise.formatting import count


def levels_in(dataset: Dataset, rows: np.ndarray) -> dict[str, tuple[str, ...]]:
    """Return the levels that `rows` have, for each categorical column without an order."""
    return {
        column.name: tuple(column.levels[int(code)] for code in np.unique(dataset.X[rows, at]) if code >= 0)
        for at, column in enumerate(dataset.columns)
        if column.kind == "categorical" and not column.ordered
    }


def unseen_levels(rows: Any, columns: Sequence[Column], seen: Mapping[str, Sequence[str]]) -> list[str]:
    """Return a sentence for each column in which `rows` have levels that the training rows lacked.

    `seen` gives those that they had, where that may be fewer than the column's own.
    """
    categorical = [column for column in columns if column.kind == "categorical"]
    if not categorical or sparse.issparse(rows):
        return []
    # With nothing but the seen levels, the coding marks all others.
    narrowed = [replace(column, levels=tuple(seen.get(column.name, column.levels))) for column in columns]
    if isinstance(rows, RawTable) or (isinstance(rows, pd.DataFrame) and categorical[0].name in rows):
        narrowed = [column for column in narrowed if column.kind == "categorical"]
    sentences, codes = [], encode_rows(rows, narrowed)
    written = tidy_rows(rows, narrowed) if (codes < 0).any() else None
    for column, unseen in zip(narrowed, codes.T < 0, strict=True):
        if written is not None and column.kind == "categorical" and unseen.any():
            levels = written[column.name][unseen].value_counts().index
            sentences.append(
                f"In {int(unseen.sum()):,} of {count(len(codes), 'new row')}, {column.name!r} has a value "
                f"that the model never saw: {format_names(levels)}. It knows {format_names(column.levels)}. "
                "Correct the spelling, or do not trust those predictions."
            )
    return sentences
