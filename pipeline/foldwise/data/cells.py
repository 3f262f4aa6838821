"""The cells of one column (floats, datetimes or text), and the texts that stand for a missing value."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A float64 array, a datetime64 array, or an Arrow array of text exactly as it was written.
Cells: TypeAlias = Any
TEXT = pa.large_string()
DATETIME = "datetime64[us]"
MAX_EXACT_INTEGER = 2**53

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOM?", "#NOMBRE!"),  # German and French
)
# The more a text could mean something, the fewer the places where it is taken as missing: these three
# sets hold among class labels, among the levels of an input, and (in lower case) among numbers and dates.
MISSING_LABELS = frozenset({"", "?", "NaN", "nan", "<NA>", "\\N", *_SPREADSHEET_ERRORS})
MISSING_TEXT = MISSING_LABELS | {"NA", "N/A", "n/a", "NULL", "null", "NaT", "."}
MISSING_NUMBERS = frozenset(text.lower() for text in MISSING_TEXT) | {
    *("none", "nil", "missing", "unknown", "n.a.", "k.a.", "-nan", "-", "--", "–", "—", ".."),
}

PADDING = " \t\r\n\0\x0b\x0c\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
MIN_ROWS_FOR_THREADS = 50_000
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def map_in_threads(work: Callable[[_Item], _Result], items: Sequence[_Item], rows: int) -> list[_Result]:
    """Return `work` of each item, in order, on threads if the columns have many `rows`.

    Threads pay on long columns, since Arrow and NumPy release the GIL.
    """
    if rows < MIN_ROWS_FOR_THREADS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(work, items))


def is_text(cells: Cells) -> bool:
    """Return whether the cells are text, and not floats or datetimes."""
    return not isinstance(cells, np.ndarray)


def is_datetime(cells: Cells) -> bool:
    """Return whether the cells are datetimes."""
    return isinstance(cells, np.ndarray) and cells.dtype.kind == "M"


def clean_text(text: str) -> str:
    """Return `text` without padding and with accents composed, since both differences are invisible."""
    text = text.strip(PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def number_text(value: float) -> str:
    """Return a float as text: a whole number without '.0', any other in full precision."""
    return str(int(value)) if value.is_integer() and abs(value) <= MAX_EXACT_INTEGER else repr(value)


def cell_text(value: Any) -> str | None:
    """Return a typed value as a text file would hold it, or None if it is missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else number_text(float(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def from_values(values: Sequence[Any]) -> Cells:
    """Return Python objects as cells: floats if all are numbers that a float holds exactly, else text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return pa.array(values, TEXT)
    if kinds <= {int, float} and not any(type(v) is int and abs(v) > MAX_EXACT_INTEGER for v in values):
        return np.array(values, dtype=float)
    return pa.array([_unmistakable_text(value) for value in values], TEXT)


def _unmistakable_text(value: Any) -> str | None:
    """Return `cell_text`, but with 1.234 as '1.2340', which cannot be read as thousands."""
    text = cell_text(value)
    return f"{text}0" if isinstance(value, float) and _COULD_BE_THOUSANDS.fullmatch(text or "") else text


def from_arrow(array: Any) -> Cells:
    """Return an Arrow array as cells. Durations become seconds, and integers too large for a float text."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return from_arrow(array.cast(kind.value_type))
    if getattr(kind, "extension_name", "").startswith("pandas."):  # periods and intervals, stored as numbers
        return _from_objects(array.to_pandas())
    if pa.types.is_decimal(kind) and kind.scale > 0:
        return from_arrow(array.cast(TEXT).cast(pa.float64()))
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and _fits_a_float(array)):
        return np.asarray(array.to_numpy(zero_copy_only=False), dtype=float)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array.to_numpy(zero_copy_only=False).astype(DATETIME)
    if pa.types.is_duration(kind):
        return array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        text = array.cast(TEXT)
        return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return pa.array([cell_text(value) for value in array.to_pylist()], TEXT)


def _fits_a_float(integers: Any) -> bool:
    return all(abs(end or 0) <= MAX_EXACT_INTEGER for end in pc.min_max(integers).as_py().values())


def from_series(series: pd.Series) -> Cells:
    """Return a pandas Series as cells."""
    if series.dtype == np.float64:
        return series.to_numpy()
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype != object and not isinstance(series.dtype, pd.PeriodDtype):
        try:
            return from_arrow(pa.array(series, from_pandas=True))
        except pa.ArrowException:  # categories of mixed types, complex numbers
            pass
    return _from_objects(series)


def _from_objects(series: pd.Series) -> Cells:
    return from_values(series.astype(object).where(series.notna(), None).tolist())


def as_text(cells: Cells) -> Cells:
    """Return the cells as text, whatever they are."""
    if is_text(cells):
        return cells
    return pa.array([_unmistakable_text(value) for value in cells.tolist()], TEXT)


def texts(cells: Cells) -> tuple[str, ...]:
    """Return each cell as the text of a label; a missing one is empty."""
    return tuple(
        cell_text(value) or "" for value in (cells.to_pylist() if is_text(cells) else cells.tolist())
    )


def concatenate(parts: Sequence[Cells]) -> Cells:
    """Join `parts` end to end. The result is text unless all have the same type."""
    if not any(map(is_text, parts)) and len({part.dtype for part in parts}) == 1:
        return np.concatenate(parts)
    return pa.concat_arrays([as_text(part) for part in parts])


def take(cells: Cells, rows: np.ndarray) -> Cells:
    """Return the cells at the positions `rows`."""
    return cells.take(pa.array(rows)) if is_text(cells) else cells[rows]


def distinct(text: Cells) -> tuple[np.ndarray, Any]:
    """Return each row's position among the distinct texts, and those texts. A null counts as empty."""
    encoded = (text.fill_null("") if text.null_count else text).dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def matches(text: Cells, pattern: str) -> np.ndarray:
    """Return a mask of the cells that contain the regular expression `pattern` (RE2 syntax)."""
    found = pc.match_substring_regex(text, pattern)
    return (found.fill_null(False) if found.null_count else found).to_numpy(zero_copy_only=False)


def is_in(text: Cells, values: Iterable[str]) -> np.ndarray:
    """Return a mask of the cells that equal one of `values`."""
    return pc.is_in(text, value_set=pa.array(list(values), TEXT)).to_numpy(zero_copy_only=False)
