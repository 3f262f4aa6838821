"""Dates: recognising them in text, and the inputs that are derived from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.columns.numbers import is_missing_number
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable
from foldwise.errors import InputError

_CLOCK = r"((?:[T ]|, )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[aApP][mM])?(?: ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_YEAR_FIRST = rf"^(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_CLOCK}"
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_CLOCK}"
_NAMED = rf"^(?:\d\d?\.?[ -]{_MONTH}[ -](?:\d{{4}}|\d\d)|{_MONTH} (?:\d\d?,? )?\d{{4}}){_CLOCK}"
_SAS = r"^\d\d(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\d{4}$"
_YEAR_AND_MONTH = r"^(?:19|20)\d\d-(?:0[1-9]|1[0-2])$"
_ANY = "|".join((_YEAR_FIRST, _YEAR_LAST, _NAMED, _SAS, _YEAR_AND_MONTH))
_VERSION = r"^(?:\d\.\d\d?|\d\d\.\d)\.\d\d$"  # 1.2.10
_SERIAL_DATES = (10_000, 60_000)  # a spreadsheet's numbers for 1927 to 2064
_MICROSECONDS_PER_DAY = 86_400e6


@dataclass(frozen=True)
class Dates:
    """A column read as dates."""

    datetimes: np.ndarray  # in UTC where a zone was given; NaT where a cell is missing or not a date
    unparsed: np.ndarray  # true where a cell is neither
    order: str = ""  # "dmy" or "mdy", if the year came last


def read_dates(table: RawTable, name: str, options: ReadOptions) -> Dates | None:
    """Read a column as dates, or return None unless most of its values look like dates."""
    column, options = table.columns[name], table.options_for(name, options)
    if cells.is_datetime(column):
        return Dates(_without_marks(column, options), np.zeros(table.rows, dtype=bool))
    if not cells.is_text(column):
        return None
    rows, texts = table.distinct(name)
    texts = pc.utf8_trim(texts, cells.PADDING)
    present = ~is_missing_number(texts, options)
    is_date = present & cells.matches(texts, _ANY) & ~cells.matches(texts, _VERSION)
    if not is_date.any() or 2 * is_date[rows].sum() <= present[rows].sum():
        return None
    order = _date_order(table, name, texts, rows, options)
    datetimes = np.full(len(texts), "NaT", dtype=cells.DATETIME)
    datetimes[is_date] = _parse(texts.filter(is_date), order)
    unparsed = (present & np.isnat(datetimes))[rows]
    return None if 2 * unparsed.sum() > present[rows].sum() else Dates(datetimes[rows], unparsed, order)


def _without_marks(datetimes: np.ndarray, options: ReadOptions) -> np.ndarray:
    """Return `datetimes` with NaT for those that a mark such as 1900-01-01 calls missing."""
    marks = pa.array(options.missing, cells.TEXT)
    if not (dated := cells.matches(marks, _YEAR_FIRST)).any():
        return datetimes
    return np.where(
        np.isin(datetimes, _parse(marks.filter(dated), "")), np.datetime64("NaT", "us"), datetimes
    )


def _date_order(table: RawTable, name: str, texts: Cells, rows: np.ndarray, options: ReadOptions) -> str:
    """Return 'dmy' or 'mdy' for dates that end in the year, else ''. An ambiguous order is refused."""
    year_last = cells.matches(texts, _YEAR_LAST)
    if options.date_order or not year_last.any():
        return options.date_order or ""
    dates = texts.filter(year_last)
    day_first = cells.matches(dates, r"^(?:1[3-9]|[23]\d)").sum()
    month_first = cells.matches(dates, r"^\d+[-/.](?:1[3-9]|[23]\d)").sum()
    if day_first or month_first:
        return "dmy" if day_first >= month_first else "mdy"
    if cells.matches(dates, r"^\d+\.").all():  # no country writes month.day.year
        return "dmy"
    row = int(np.argmax(year_last[rows]))
    raise InputError(
        f"{table.locate(row)}: the date {texts[rows[row]].as_py()!r} in column {name!r} could have the day "
        "or the month first, and no other date settles it. Set date_order=dmy or date_order=mdy."
    )


def _parse(texts: Cells, order: str) -> np.ndarray:
    """Parse dates, after rewriting numeric ones year first, so that pandas has no order to guess."""
    for short, century in ((r"[0-5]\d|6[0-8]", "20"), (r"\d\d", "19")):  # as strptime's %y
        pattern = rf"^(\d\d?[-/.]\d\d?[-/.]|\d\d?\.?[ -]{_MONTH}[ -])({short})($|[T ,])"
        texts = pc.replace_substring_regex(texts, pattern, rf"\1{century}\2\3")
    texts = pc.replace_substring_regex(texts, _YEAR_LAST, r"\3-\1-\2\4" if order == "mdy" else r"\3-\2-\1\4")
    texts = pc.replace_substring_regex(texts, _YEAR_FIRST, r"\1-\2-\3\4")
    values = texts.to_numpy(zero_copy_only=False)
    datetimes = _to_datetimes(values, "ISO8601")
    # dateutil would rescue a 13th month by swapping it with the day.
    again = np.isnat(datetimes) & ~cells.matches(texts, r"^\d{4}-(?:1[3-9]|[2-9]\d)")
    datetimes[again] = _to_datetimes(values[again], "mixed")
    return datetimes


def _to_datetimes(values: np.ndarray, form: str) -> np.ndarray:
    parsed = pd.to_datetime(values, format=form, errors="coerce", utc=True)
    return parsed.tz_localize(None).to_numpy().astype(cells.DATETIME)


def are_serial_dates(values: np.ndarray) -> bool:
    """Return whether there are numbers, and all could be a spreadsheet's numbers for dates."""
    values = values[~np.isnan(values)]
    return bool(values.size and _SERIAL_DATES[0] < values.min() and values.max() < _SERIAL_DATES[1])


def look_like_recent_dates(values: np.ndarray) -> bool:
    """Return whether the numbers are many, and all lie where a spreadsheet has the dates of 1995 to 2035."""
    values = values[:1000][~np.isnan(values[:1000])]
    return len(values) > 10 and 34_700 < values.min() < values.max() < 49_700


def date_parts(datetimes: np.ndarray) -> list[str]:
    """Return the names of the inputs to derive from these dates. The hour is one if any has a time of day."""
    timed = (date_part(datetimes, "hour") > 0).any()
    return ["days", "month", "weekday", *(["hour"] if timed else [])]


def date_part(datetimes: np.ndarray, part: str) -> np.ndarray:
    """Return one of the `date_parts` as numbers. Days count from 1970, so no row depends on another."""
    missing = np.isnat(datetimes)
    days = datetimes.astype("datetime64[D]")
    values: np.ndarray
    if part == "days":
        values = datetimes.astype(cells.DATETIME).astype(np.int64) / _MICROSECONDS_PER_DAY
    elif part == "month":
        values = datetimes.astype("datetime64[M]").astype(np.int64) % 12 + 1
    elif part == "weekday":
        values = (days.astype(np.int64) + 3) % 7 + 1  # 1 January 1970 was a Thursday; Monday is 1
    else:
        values = (datetimes - days) / np.timedelta64(1, "h")
    return np.where(missing, np.nan, values)


def datetimes_from_days(days: np.ndarray) -> np.ndarray:
    """Return the datetimes whose "days" part is `days`, to the millisecond."""
    return np.round(days * 86_400e3).astype("timedelta64[ms]") + np.datetime64(0, "us")
