"""The DataFrame that an estimator gets under `encode: none`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.dataset import Column, Dataset
from foldwise.data.raw_rows import decode_rows, encode_rows, tidy_rows
from foldwise.models.features import source_of
from foldwise.models.model import Preparation

MISSING_LEVEL = "(missing)"
_NOT_IN_NAMES = re.compile(r'[\s",:<\[\]{}]')  # what LightGBM or XGBoost refuses or replaces


def frame_of(dataset: Dataset, rows: np.ndarray, preparation: Preparation) -> pd.DataFrame:
    """Return the model's inputs in `rows`. A column has the same categories whichever rows are taken."""
    positions = preparation.features.positions(dataset.columns)
    columns = [dataset.columns[position] for position in positions]
    X = dataset.X[rows][:, positions] if preparation.features else dataset.X[rows]
    names = own_columns(dataset, preparation)
    if dataset.frame is None or not names:
        return _for_library(_decoded(X, columns, preparation), preparation)
    own = dataset.frame.iloc[rows]
    own = own[list(names)] if len(names) < own.shape[1] else own
    return _for_library(_from_own(own, X, columns, preparation), preparation)


def frame_of_new_rows(
    rows: Any,
    columns: Sequence[Column],
    names: Sequence[Any],
    preparation: Preparation,
    categories: Mapping[str, pd.Categorical],
) -> pd.DataFrame:
    """Return new rows in the form that `frame_of` gave. `columns` and `names` are those that the model uses.

    A level that the data set lacked is a missing category, and keeps its spelling as text. `categories` is
    what `own_categories` gave.
    """
    if names:
        own = rows[list(names)]
        read = [column for column in columns if _is_read(column, preparation)]
        frame = _from_own(own, encode_rows(own, read), read, preparation, categories) if read else own
        return _for_library(frame, preparation)
    if preparation.frame == "text" and not _has_loose_parts(columns):
        return tidy_rows(rows, columns)
    return _for_library(_decoded(encode_rows(rows, columns), columns, preparation), preparation)


def own_categories(dataset: Dataset, preparation: Preparation) -> dict[str, pd.Categorical]:
    """Return the user's own category for each level, in the columns that keep the user's dtype."""
    found: dict[str, pd.Categorical] = {}
    if dataset.frame is None or preparation.frame == "text":
        return found
    labels = {str(name): name for name in own_columns(dataset, preparation)}
    for position, column in enumerate(dataset.columns):
        if column.levels and not column.ordered and column.name in labels:
            given = dataset.frame[labels[column.name]].array
            if isinstance(given, pd.Categorical):
                codes, rows = dataset.X[:, position], np.full(len(column.levels), -1)
                known = np.flatnonzero(~np.isnan(codes))
                rows[codes[known].astype(int)] = known
                found[column.name] = given.take(rows, allow_fill=True)
    return found


def own_columns(dataset: Dataset, preparation: Preparation) -> tuple[Any, ...]:
    """Return the columns of the user's own DataFrame that the model gets; none if it gets them decoded."""
    if dataset.frame is None:
        return ()
    features = preparation.features
    used = [dataset.columns[position] for position in features.positions(dataset.columns)]
    if _has_loose_parts(used) or (preparation.frame == "inputs" and any(column.date for column in used)):
        return ()
    names = set(map(source_of, used))
    if preparation.frame != "inputs":  # the model may make use of what foldwise left out, such as free text
        others = {str(name) for name in dataset.frame} - set(map(source_of, dataset.columns))
        names |= (others.intersection(features.keep) if features.keep else others) - set(features.drop)
    return tuple(name for name in dataset.frame if str(name) in names)


def _is_read(column: Column, preparation: Preparation) -> bool:
    """Return whether a column of the user's own DataFrame may need foldwise's reading of it."""
    if column.date:
        return bool(column.missing) and column.date[1] == "days"
    if column.missing or preparation.frame == "inputs":
        return True
    return column.kind == "categorical" and preparation.frame == "categories"


def _from_own(
    own: pd.DataFrame,
    X: Any,
    columns: Sequence[Column],
    preparation: Preparation,
    categories: Mapping[str, pd.Categorical] | None = None,
) -> pd.DataFrame:
    """Return the user's own columns, with those replaced whose dtype does not say what they are.

    New rows get the `categories` of the training rows, whatever dtype they come in.
    """
    if sparse.issparse(X):
        return own
    labels, frame = {str(name): name for name in own}, own.copy(deep=False)
    for column, values in zip(columns, X.T, strict=True):
        if not _is_read(column, preparation) or source_of(column) not in labels:
            continue
        label = labels[source_of(column)]
        given = own[label]
        if column.kind == "numeric" and not column.date:
            if column.missing or given.dtype.kind not in "biuf":
                frame[label] = values
        elif (
            column.date
            or preparation.frame == "text"
            or (categories is None and isinstance(given.dtype, pd.CategoricalDtype) and not column.ordered)
        ):
            frame[label] = given.mask(np.isnan(values))
        else:
            frame[label] = _categories(values, column, (categories or {}).get(column.name))
    return frame


def _categories(codes: np.ndarray, column: Column, own: pd.Categorical | None = None) -> Any:
    positions = np.nan_to_num(codes, nan=-1).astype(int)
    if own is not None:
        return own.take(positions, allow_fill=True)
    return pd.Categorical.from_codes(positions, list(column.levels), column.ordered)


def _for_library(frame: pd.DataFrame, preparation: Preparation) -> pd.DataFrame:
    """Return the frame with names and categories that the boosting library takes, where it needs that."""
    if not (preparation.plain_names or preparation.missing_level):
        return frame
    frame = frame.rename(columns=str)
    for name in frame.select_dtypes("category"):
        values = frame[name].cat.rename_categories(str)
        if preparation.missing_level:
            values = values.cat.set_categories(list(dict.fromkeys([*values.cat.categories, MISSING_LEVEL])))
            values = values.fillna(MISSING_LEVEL)
        frame[name] = values
    return frame.set_axis(plain_names(list(frame)), axis="columns") if preparation.plain_names else frame


def plain_names(names: Sequence[Any]) -> list[str]:
    """Return different names, leaving those that are plain already as they are."""
    taken, plain = set(names), []
    for name in names:
        if _NOT_IN_NAMES.search(name):
            name = _NOT_IN_NAMES.sub("_", name)
            while name in taken:
                name += "_"
            taken.add(name)
        plain.append(name)
    return plain


def _decoded(X: Any, columns: Sequence[Column], preparation: Preparation) -> pd.DataFrame:
    as_parts = _has_loose_parts(columns) or preparation.frame == "inputs"
    frame = decode_rows(X, [Column(c.name) if c.date and as_parts else c for c in columns])
    for position, column in enumerate(columns):
        if column.kind == "categorical" and preparation.frame != "text":
            frame[column.name] = _categories(X[:, position], column)
    return frame


def _has_loose_parts(columns: Collection[Column]) -> bool:
    """Return whether only some parts of a date are chosen, so that the date itself would say too much."""
    parts: dict[str, set[str]] = {}
    for column in columns:
        if column.date:
            parts.setdefault(column.date[0], set()).add(column.date[1])
    return any(not chosen >= {"days", "month", "weekday"} for chosen in parts.values())
