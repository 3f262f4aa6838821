"""Converting between rows as users have them and the numeric coding of `Dataset.X`."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data import cells
from foldwise.data.columns.dates import date_part, datetimes_from_days, read_dates
from foldwise.data.columns.inputs import (
    as_matrix,
    canonical_csr,
    column_stack,
    numeric_inputs,
    read_booleans,
    without_sparse_marks,
)
from foldwise.data.columns.labels import distinct_texts, plain_number
from foldwise.data.columns.numbers import check_finite, read_numbers, unparsed_error
from foldwise.data.dataset import Column, Dataset
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable, format_names, table_from_frame, with_dense_columns
from foldwise.errors import InputError


def to_frame(dataset: Dataset, rows: Any = slice(None)) -> pd.DataFrame:
    """Return the inputs of `rows` as the user would write them: numbers, levels as text, and dates."""
    if dataset.frame is not None:
        return dataset.frame.iloc[rows]
    return decode_rows(dataset.X[rows], dataset.columns)


def decode_rows(X: Any, columns: Sequence[Column]) -> pd.DataFrame:
    """Return coded rows as a DataFrame; the inverse of `encode_rows`. An unseen level becomes missing."""
    names = [column.name for column in columns]
    if sparse.issparse(X):
        frame = pd.DataFrame.sparse.from_spmatrix(X, columns=names)
        return frame if frame.dtypes.iloc[0].fill_value == 0 else _filled_with_zeros(X.tocsc(), names)
    if not any(column.date or column.kind == "categorical" for column in columns):
        return pd.DataFrame(X, columns=names)
    raw: dict[str, Any] = {}
    for column, values in zip(columns, X.T, strict=True):
        if column.kind == "categorical":
            levels = np.array([*column.levels, np.nan], dtype=object)
            raw[column.name] = levels[np.nan_to_num(values, nan=-1).astype(int)]
        elif column.date is None:
            raw[column.name] = values
        elif column.date[1] == "days":
            raw[column.date[0]] = datetimes_from_days(values)
    return pd.DataFrame(raw)


def _filled_with_zeros(X: Any, names: list[str]) -> pd.DataFrame:
    """Return a sparse DataFrame whose omitted values are 0.

    It is built column by column, since pandas 3 otherwise takes them for NaN.
    """
    return pd.DataFrame(
        {name: pd.arrays.SparseArray.from_spmatrix(X[:, [j]]) for j, name in enumerate(names)}
    )


def encode_rows(rows: Any, columns: Sequence[Column]) -> Any:
    """Return new raw rows in the coding of X. An unseen level becomes -1, and sparse rows stay sparse.

    A DataFrame's columns are matched by name, and extra ones ignored; an array's are matched by position.
    """
    new = _as_table(rows, columns)
    return _encode_all(new, columns) if isinstance(new, RawTable) else new


def tidy_rows(rows: Any, columns: Sequence[Column]) -> pd.DataFrame:
    """Return new raw rows in the form in which `to_frame` gives the known ones.

    An unseen level keeps its text.
    """
    new = _as_table(rows, columns)
    if not isinstance(new, RawTable):
        return decode_rows(new, columns)
    X = _encode_all(new, columns)
    frame = decode_rows(X, columns)
    for column, codes in zip(columns, X.T, strict=True):
        if column.kind == "categorical" and (unseen := np.flatnonzero(codes < 0)).size:
            name = new.find(column.name, "the model's inputs")
            frame.loc[unseen, column.name] = [new.cell(name, row) for row in unseen.tolist()]
    return frame


def _as_table(rows: Any, columns: Sequence[Column]) -> Any:
    """Return new rows as a RawTable, or as a matrix if they need no coding."""
    where = "The new rows"
    names = list(dict.fromkeys(column.source for column in columns))
    if isinstance(rows, pd.DataFrame) and list(rows.columns) == list(range(len(names))) and "0" not in names:
        rows = rows.set_axis(names, axis="columns")
    if not isinstance(rows, pd.DataFrame | RawTable):
        rows = canonical_csr(rows) if sparse.issparse(rows) else as_matrix(rows, where)
        if rows.shape[1] != len(names):
            raise InputError(f"{where} have {rows.shape[1]} columns, but the model takes {len(names)}.")
        plain = not any(column.date or column.levels or column.missing for column in columns)
        if sparse.issparse(rows):
            return numeric_inputs(without_sparse_marks(rows, columns, where), names, where).X
        if plain and rows.dtype.kind == "f":
            return numeric_inputs(rows, names, where).X
        rows = pd.DataFrame(rows, columns=names)
    table = rows if isinstance(rows, RawTable) else table_from_frame(rows, where)
    table = table.with_codes(column.name for column in columns if all(map(str.isdecimal, column.levels)))
    if list(table.matrix_names) == names:
        return without_sparse_marks(canonical_csr(table.matrix), columns, where)
    # A few new rows may not show whether 1,234 is a fraction, where the training file did.
    decimal = next((column.decimal for column in columns if column.decimal != "."), ".")
    return replace(with_dense_columns(table, table.matrix_names), decimal=decimal)


def _encode_all(table: RawTable, columns: Sequence[Column]) -> np.ndarray:
    return column_stack([_encode(table, column) for column in columns], table.rows)


def _encode(table: RawTable, column: Column) -> np.ndarray:
    name = table.find(column.source, "the model's inputs")
    date_order = column.date[2] if column.date else None
    options = ReadOptions(missing=column.missing, date_order=date_order or None)
    if column.kind == "categorical":
        return _encode_levels(table, name, column)
    numbers = read_numbers(table, name, options)
    if column.date:
        dates = read_dates(table, name, options)
        unparsed = dates.unparsed if dates else numbers.unparsed | ~np.isnan(numbers.values)
        if unparsed.any():
            raise unparsed_error(table, name, unparsed, "dates")
        return date_part(dates.datetimes, column.date[1]) if dates else numbers.values
    if numbers.unparsed.any():
        if (booleans := read_booleans(table, name, options)) is None:
            raise unparsed_error(table, name, numbers.unparsed, "numbers")
        return booleans
    check_finite(table, name, numbers.values)
    return numbers.values


def _encode_levels(table: RawTable, name: str, column: Column) -> np.ndarray:
    code = dict.fromkeys((*cells.MISSING_TEXT, *map(plain_number, column.missing)), np.nan)
    code |= {level: float(position) for position, level in enumerate(column.levels)}
    for word, typed in (("true", "True"), ("false", "False")):  # pandas reads these words as booleans
        code.setdefault(typed, code.get(word, code.get(word.upper(), -1.0)))
    rows, texts = distinct_texts(table, name)
    if not cells.is_text(table.columns[name]):
        code |= _codes_by_number(name, column, set(texts))
    for level, position in list(code.items()):  # pandas keeps the single quotes that our reader removes
        code.setdefault(f"'{level}'", position)
    found = [code.get(text, code.get(plain_number(text), -1.0)) for text in map(cells.clean_text, texts)]
    return np.array(found, dtype=float)[rows]


def _codes_by_number(name: str, column: Column, numbers: Collection[str]) -> dict[str, float]:
    """Return the codes of the levels that `numbers` stand for. pandas reads the level 007 as the number 7,
    which means that level unless 07 is a level too.
    """
    meant: dict[str, list[str]] = {}
    for level in column.levels:
        if re.fullmatch(r"[+-]?\d+(\.\d*)?", level, re.ASCII) and len(level) < 16:
            meant.setdefault(cells.number_text(float(level)), []).append(level)
    for number in numbers:
        if len(meant.get(number, ())) > 1:
            raise InputError(
                f"The new rows have the number {number} in column {name!r}, which could be "
                f"any of {format_names(meant[number])}. Read the column as text: dtype={{{name!r}: str}}."
            )
    return {number: float(column.levels.index(meant[number][0])) for number in numbers if number in meant}
