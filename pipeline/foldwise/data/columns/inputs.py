"""Turning columns into inputs: numeric, categorical, derived from dates, or left out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from foldwise.data import cells
from foldwise.data.columns.dates import (
    Dates,
    are_serial_dates,
    date_part,
    date_parts,
    look_like_recent_dates,
    read_dates,
)
from foldwise.data.columns.names import is_date_name, is_id_name, is_index_name, is_row_number_name
from foldwise.data.columns.numbers import (
    Numbers,
    check_finite,
    could_be_thousands,
    numeric_marks,
    read_numbers,
    table_decimal,
    unparsed_error,
)
from foldwise.data.columns.orders import read_levels
from foldwise.data.dataset import Column, Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.table import ROW_WEIGHT, RawTable, format_names, format_setting, table_from_frame
from foldwise.errors import InputError
from foldwise.limits import Limits

_FEW_VALUES = 10
_MANY_LEVELS = 20
_UNIT = r"^[+-]?\d[\d.,]* ?([\pL°][\pL/²³. ]*)$"
# 14:05, 120/80, 3 févr. 2024, and dates with a time of day that `read_dates` does not know.
_COMPOUND = (
    r"^(?:\d\d?:\d\d|\d{2,3}/\d{2,3}$|\d\d?\.?[ -]?\pL{3,9}\.?[ -]?(?:19|20)\d\d\b"
    r"|\d+[-/.]\d+[-/.]\d+[ T]\d\d?:)"
)
_BLOCK_CELLS = 1 << 17

# What may be said about a column. The columns that share a notice are listed together, in place of {}.
_EMPTY = Notice("note", "empty_column", "Left out, having no values: {}.")
_ID = Notice(
    "warning",
    "id",
    "Left out as an id, since nearly every row has its own value: {}. To use such a column, list it under "
    "numeric or categorical; if rows that share a value belong together, name it as the group.",
)
_INDEX = Notice(
    "note",
    "id",
    "Left out as the row names that pandas and R write: {}. To use them, list them under numeric.",
)
_UNREAD = Notice(
    "warning",
    "unread_values",
    "Left out, since they hold amounts with a unit, or dates or times in an unknown form: {}. Write them as "
    "plain numbers or as 2024-01-31; to use them as levels, list them under categorical.",
)
_MAYBE_THOUSANDS = Notice(
    "note",
    "number_style",
    "Read with a decimal point, though numbers such as 1.234 could be thousands: {}. Set decimal=comma if "
    "they are, or decimal=point if not.",
)
_FREE_TEXT = Notice(
    "note", "free_text", "Left out as free text: {}. To use it as levels, list it under categorical."
)
_NESTED = Notice(
    "warning",
    "nested_values",
    "Left out, as its cells hold lists or records: {}. Give each part its own column; to use whole cells "
    "as levels, list it under categorical.",
)
_DATES = Notice(
    "note", "dates", "Dates, used as days since 1970, month, weekday and any hour of the day: {}."
)
_MAYBE_SERIAL_DATES = Notice(
    "note",
    "dates",
    "Used as plain numbers, though they look like a spreadsheet's dates: {}. For month and weekday too, "
    "format the cells as dates and save the file again.",
)
_CODES = Notice(
    "note",
    "codes",
    "Read as labels, since digits such as 007 are codes: {}. For amounts, list them under numeric.",
)
_MIXED = Notice(
    "warning",
    "mixed_column",
    "Read as labels, since numbers and text are mixed: {}. If the text stands for no value, list it under "
    "missing.",
)


@dataclass(frozen=True)
class Inputs:
    """The input matrix of a data set, what its columns are, and what the user should know about them."""

    X: Any
    columns: tuple[Column, ...]
    notices: Sequence[Notice] = ()


@dataclass(frozen=True)
class _Derived:
    """The inputs that one column of the table turns into: none, one, or several for a date."""

    columns: Sequence[Column] = ()
    values: Sequence[np.ndarray] = ()
    remarks: Sequence[Notice] = ()


@dataclass(frozen=True)
class InputContext:
    """What is needed to read any column of a table as an input."""

    table: RawTable
    options: ReadOptions
    training: slice  # the rows that may decide a column's kind
    numeric: Collection[str] = ()
    categorical: Collection[str] = ()


def read_inputs(context: InputContext, names: Sequence[str], limits: Limits) -> Inputs:
    """Read the columns `names`, and any sparse ones, as the inputs of a data set."""
    table = context.table
    results = cells.map_in_threads(partial(_read_column, context), names, table.rows)
    found = dict(zip(names, results, strict=True))
    columns = [column for derived in found.values() for column in derived.columns]
    values = [array for derived in found.values() for array in derived.values]
    check_width(table.source, columns, len(table.matrix_names), limits)
    names_by_remark: dict[Notice, list[str]] = {}
    for name, derived in found.items():
        for remark in derived.remarks:
            names_by_remark.setdefault(remark, []).append(name)
    notices = [
        replace(remark, message=remark.message.replace("{}", format_names(listed), 1))
        for remark, listed in names_by_remark.items()
    ]
    if table.matrix is not None:
        return Inputs(*_join_with_sparse(table, context.options, columns, values), notices)
    return Inputs(column_stack(values, table.rows), tuple(columns), notices)


def _read_column(context: InputContext, name: str) -> _Derived:
    """Decide what a column is, from its declaration or else its training rows, and read it as that."""
    table = context.table
    context = replace(context, options=table.options_for(name, context.options))
    declared = name in table.categorical or name in table.ordered
    if name in context.categorical or (declared and name not in context.numeric):
        return _as_categorical(context, name)
    if name == ROW_WEIGHT:  # the entry has named other weights
        return _Derived()
    if name in table.nested and name not in context.numeric:
        return _Derived(remarks=[_NESTED])
    numbers = read_numbers(table, name, context.options)
    if name in context.numeric:
        return _as_numeric(context, name, numbers)
    n_unparsed = np.count_nonzero(numbers.unparsed[context.training])
    n_parsed = np.count_nonzero(~np.isnan(numbers.values[context.training]))
    if not n_unparsed and not n_parsed:
        return _without_numbers(context, name)
    if not n_unparsed and not numbers.codes:
        if remark := _id_or_index(name, numbers.values[context.training]):
            return _Derived(remarks=[remark])
        return _as_numeric(context, name, numbers)
    if 0 < n_unparsed <= n_parsed and not numbers.codes and _are_measurements(context, name, numbers):
        return _as_numeric(context, name, numbers)
    remarks = [_MIXED if n_unparsed else _CODES] if n_parsed >= n_unparsed else []
    return _from_text(context, name, remarks)


def _without_numbers(context: InputContext, name: str) -> _Derived:
    """Read a column whose cells would all be missing among numbers: as levels, or as empty.

    Words such as 'none' and 'unknown' are missing values among numbers, but levels among themselves.
    """
    derived = _as_categorical(context, name)
    codes = derived.values[0][context.training]
    return derived if len(np.unique(codes[~np.isnan(codes)])) > 1 else _Derived(remarks=[_EMPTY])


def _id_or_index(name: str, values: np.ndarray) -> Notice | None:
    """Return the reason to leave out whole numbers that are an id or an index, going by name and values."""
    if not (is_id_name(name) or is_row_number_name(name)):
        return None
    rows, values = len(values), values[~np.isnan(values)]
    if (values != np.floor(values)).any():
        return None
    distinct = len(np.unique(values))
    if is_index_name(name):  # sampling leaves gaps in an index, and joining frames repeats it
        return _INDEX if distinct > _FEW_VALUES or distinct == rows else None
    if is_id_name(name):
        return _ID if distinct >= 0.9 * len(values) else None
    # An 'index' may be a measurement.
    return _ID if distinct == rows and np.ptp(values) <= 10 * rows else None


def _are_measurements(context: InputContext, name: str, numbers: Numbers) -> bool:
    """Return whether a mixed column is numbers with a few typing errors.

    The alternatives are levels (2, 4, 'more') and codes (1137, 'A/5 211').
    """
    values, unparsed = numbers.values[context.training], numbers.unparsed[context.training]
    values = np.unique(values[~np.isnan(values)])
    if (values != np.floor(values)).any():
        return True
    words = len(context.table.columns[name][context.training].filter(unparsed).unique())
    if len(values) <= _FEW_VALUES:
        return unparsed.sum() == 1
    return words <= max(3, len(values) // 20)


def _as_numeric(context: InputContext, name: str, numbers: Numbers) -> _Derived:
    if numbers.unparsed.any():
        if (booleans := read_booleans(context.table, name, context.options)) is not None:
            return _Derived([Column(name, missing=context.options.missing)], [booleans])
        advice = f", or {format_setting('categorical', name)}, or {format_setting('drop', name)}"
        raise unparsed_error(context.table, name, numbers.unparsed, "numbers", advice)
    check_finite(context.table, name, numbers.values)
    remarks = []
    if numbers.style:
        remarks.append(Notice("note", "number_style", f"Read as numbers with {numbers.style}: {{}}."))
    if could_be_thousands(context.table, name, context.options):
        remarks.append(_MAYBE_THOUSANDS)
    if (is_date_name(name) or look_like_recent_dates(numbers.values)) and are_serial_dates(numbers.values):
        remarks.append(_MAYBE_SERIAL_DATES)
    decimal = context.options.decimal or table_decimal(context.table)
    return _Derived(
        [Column(name, missing=context.options.missing, decimal=decimal)], [numbers.values], remarks
    )


def read_booleans(table: RawTable, name: str, options: ReadOptions) -> np.ndarray | None:
    """Return the column as 1 and 0 if it holds only true and false, in any letter case; else None."""
    if not cells.is_text(table.columns[name]):
        return None
    rows, texts = table.distinct(name)
    if len(texts) > 5 * _FEW_VALUES:
        return None
    meaning = {text.lower(): np.nan for text in (*cells.MISSING_NUMBERS, *options.missing)}
    meaning |= {"true": 1.0, "false": 0.0}
    words = [cells.clean_text(text).lower() for text in texts.to_pylist()]
    return np.array([meaning[word] for word in words])[rows] if meaning.keys() >= set(words) else None


def _from_text(context: InputContext, name: str, remarks: list[Notice]) -> _Derived:
    table, options = context.table, context.options
    if (booleans := read_booleans(table, name, options)) is not None:
        return _Derived([Column(name, missing=options.missing)], [booleans])
    if (dates := read_dates(table, name, options)) is not None:
        return _from_dates(context, name, dates)
    if remark := _why_not_levels(context, name):
        return _Derived(remarks=[remark])
    derived = _as_categorical(context, name)
    return _Derived(derived.columns, derived.values, [*remarks, *derived.remarks])


def _why_not_levels(context: InputContext, name: str) -> Notice | None:
    """Return the reason to leave out text that holds quantities, ids or sentences; None for levels."""
    rows, texts = context.table.distinct(name)
    texts = pc.utf8_trim(texts, cells.PADDING)
    sizes = np.bincount(rows[context.training], minlength=len(texts))
    sizes[cells.is_in(texts, cells.MISSING_TEXT)] = 0
    levels = texts.filter(sizes > 0).unique()
    if len(levels) > _MANY_LEVELS and _are_quantities(levels[:200]):
        return _UNREAD
    share = len(levels) / max(sizes.sum(), 1)
    wordy = cells.matches(levels[:1000], r"\S+\s+\S+\s+\S+\s+\S").mean() > 0.5 if len(levels) else False
    if wordy and share > 0.5 and len(levels) >= _FEW_VALUES:
        return _FREE_TEXT
    named = is_id_name(name) or is_row_number_name(name)
    return _ID if share >= 0.9 and (named or len(levels) >= _FEW_VALUES) else None


def _are_quantities(levels: cells.Cells) -> bool:
    """Return whether the texts are amounts with one unit, or times or dates in an unknown form."""
    if not (numbered := cells.matches(levels, r"^[+-]?\d")).mean() > 0.9:
        return False
    amounts = levels.filter(numbered & cells.matches(levels, _UNIT))
    one_unit = len(pc.replace_substring_regex(amounts, _UNIT, r"\1").unique()) == 1  # unlike seats 7A and 7B
    return bool(
        (one_unit and len(amounts) > 0.9 * len(levels)) or cells.matches(levels, _COMPOUND).mean() > 0.9
    )


def _from_dates(context: InputContext, name: str, dates: Dates) -> _Derived:
    if dates.unparsed.any():
        raise unparsed_error(
            context.table, name, dates.unparsed, "dates", f", or {format_setting('drop', name)}"
        )
    parts = date_parts(dates.datetimes[context.training])
    missing = context.options.missing
    columns = [Column(f"{name} ({part})", missing=missing, date=(name, part, dates.order)) for part in parts]
    return _Derived(columns, [date_part(dates.datetimes, part) for part in parts], [_DATES])


def _as_categorical(context: InputContext, name: str) -> _Derived:
    table = context.table
    default_na = frozenset() if name in table.categorical else cells.MISSING_TEXT
    labels = read_levels(table, name, context.options, default_na)
    column = Column(
        name, "categorical", labels.levels, context.options.missing, ordered=name in table.ordered
    )
    remarks = []
    if na_values := [text for text in labels.na_values if text not in context.options.missing]:
        message = (
            f"In {{}}, these are taken as missing: {format_names(na_values)}. "
            "If one is a level, list it under not_missing."
        )
        remarks.append(Notice("note", "missing_marks", message))
    return _Derived([column], [np.where(labels.codes < 0, np.nan, labels.codes)], remarks)


# The matrix


def check_width(where: str, columns: Sequence[Column], sparse_columns: int, limits: Limits) -> None:
    """Refuse data with too many sparse columns, or too many `columns` once each level has its own."""
    if sparse_columns > limits.sparse_columns:
        raise InputError(
            f"{where}: {sparse_columns:,} sparse columns, but the limit is {limits.sparse_columns:,}. "
            "Raise limits.sparse_columns to go ahead."
        )
    width = sum(len(column.levels) if len(column.levels) > 2 else 1 for column in columns)
    if width <= limits.encoded_columns:
        return
    widest = max(columns, key=lambda column: len(column.levels), default=Column(""))
    cause = ""
    if len(widest.levels) > 2:
        cause = f"Column {widest.name!r} alone has {len(widest.levels):,} levels; consider dropping it. "
    raise InputError(
        f"{where}: {width:,} columns after encoding, but the limit is {limits.encoded_columns:,}. "
        f"{cause}Raise limits.encoded_columns to go ahead."
    )


def column_stack(values: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """Return the columns as a row-major matrix, filled in blocks that stay in the processor's cache."""
    X = np.empty((rows, len(values)))
    step = max(1024, _BLOCK_CELLS // max(len(values), 1))

    def fill(start: int) -> None:
        block = np.stack([column[start : start + step] for column in values], dtype=float)
        # Formats differ in the sign of a zero and the bits of a NaN, which a fingerprint would see.
        np.copyto(block, np.nan, where=np.isnan(block))
        block += 0.0
        X[start : start + step] = block.T

    cells.map_in_threads(fill, range(0, rows, step) if values else (), rows)
    return X


def _join_with_sparse(
    table: RawTable, options: ReadOptions, columns: Sequence[Column], values: Sequence[np.ndarray]
) -> tuple[Any, tuple[Column, ...]]:
    """Append the dense columns to the table's sparse ones, with an indicator for each level."""
    joined = [Column(name, missing=table.missing_marks(name, options)) for name in table.matrix_names]
    blocks = [without_sparse_marks(table.matrix, joined, table.source)]
    for column, array in zip(columns, values, strict=True):
        if column.kind == "numeric":
            blocks.append(sparse.csr_matrix(array[:, None]))
            joined.append(Column(column.name))
            continue
        rows = np.flatnonzero(~np.isnan(array))
        ones = (np.ones(len(rows)), (rows, array[rows].astype(int)))
        blocks.append(sparse.csr_matrix(ones, shape=(table.rows, len(column.levels))))
        joined += [Column(f"{column.name}={level}") for level in column.levels]
    X = canonical_csr(sparse.hstack(blocks, format="csr") if len(blocks) > 1 else blocks[0])
    if (infinite := np.flatnonzero(np.isinf(X.data))).size:
        row = int(np.searchsorted(X.indptr, infinite[0], side="right")) - 1
        raise InputError(
            f"{table.locate(row)}: input {joined[X.indices[infinite[0]]].name!r} is infinite. Correct it."
        )
    return X, tuple(joined)


def without_sparse_marks(X: sparse.csr_matrix, columns: Sequence[Column], where: str) -> sparse.csr_matrix:
    """Return `X` with NaN for the values that its `columns` mark as missing."""
    positions: dict[tuple[str, ...], list[int]] = {}
    for j, column in enumerate(columns):
        if column.missing:
            positions.setdefault(column.missing, []).append(j)
    X = X.copy() if positions else X
    for marks, marked in positions.items():
        if 0 in (numbers := numeric_marks(marks)):
            raise InputError(
                f"{where}: missing lists 0 for {columns[marked[0]].name!r}, but sparse data leave their "
                "zeros out. Remove that mark, or save the data as a dense table."
            )
        X.data[np.isin(X.data, numbers) & np.isin(X.indices, marked)] = np.nan
    return X


def canonical_csr(matrix: sparse.spmatrix) -> sparse.csr_matrix:
    """Return a float CSR matrix in canonical form, with the 32-bit indices that libsvm requires."""
    X = sparse.csr_matrix(matrix, dtype=np.float32 if matrix.dtype == np.float32 else float)
    if not X.has_canonical_format or not X.data.all():
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    if max(X.nnz, *X.shape) < 2**31:
        X.indices, X.indptr = X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int32, copy=False)
    return X


# Arrays and DataFrames that are given as X


def inputs_from_array(X: Any, where: str, limits: Limits) -> Inputs:
    """Read an array, sparse matrix or DataFrame as inputs.

    Numeric columns are used exactly as they are; text is read as in a file.
    """
    if not isinstance(X, pd.DataFrame):
        X = canonical_csr(X) if sparse.issparse(X) else as_matrix(X, where)
        if X.dtype.kind == "f":
            return numeric_inputs(X, [f"x{j}" for j in range(X.shape[1])], where)
        X = pd.DataFrame(X).add_prefix("x")
    names = [str(name) for name in X.columns]
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes):
        single = set(X.dtypes) == {np.dtype(np.float32)}
        return numeric_inputs(X.to_numpy(np.float32 if single else float), names, where)
    table = table_from_frame(X, where)
    numeric = {name for name, dtype in zip(names, X.dtypes, strict=True) if dtype.kind in "biuf"}
    return read_inputs(InputContext(table, ReadOptions(), slice(None), numeric), list(table.columns), limits)


def as_matrix(X: Any, where: str) -> np.ndarray:
    """Return `X` as a 2-D array, of floats if it holds numbers."""
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError(
            f"{where}: the rows of X differ in length. Give a 2-D array or a DataFrame."
        ) from None
    if array.ndim != 2 or array.dtype.kind == "c":
        raise InputError(
            f"{where}: X has shape {array.shape} and type {array.dtype}. Give real values, a row for each "
            "case and a column for each input; a single input is X.reshape(-1, 1)."
        )
    return array.astype(float) if array.dtype.kind in "biuf" and array.dtype not in ("f4", "f8") else array


def numeric_inputs(X: Any, names: list[str], where: str) -> Inputs:
    """Return a float matrix as inputs with these `names`. An infinite value is refused."""
    if not names:
        raise InputError(f"{where}: X has no columns.")
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        rows, columns = (abs(X) == np.inf).nonzero()
        raise InputError(
            f"{where}, row {rows[0]}: input {names[columns[0]]!r} is infinite. Use NaN for a missing value."
        )
    return Inputs(X, tuple(map(Column, names)))
