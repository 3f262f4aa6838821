"""Dates in a pattern of Java's SimpleDateFormat, as ARFF declares them."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.columns.dates import read_dates
from foldwise.data.columns.labels import distinct_texts
from foldwise.data.columns.numbers import unparsed_error
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable
from foldwise.errors import InputError

_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_BY_LETTER = dict(zip("yMdDHhmsSaEZXz", "YBdjHIMSfpAzzZ", strict=True))
_SHORT_FORMS = {"yy": "y", "M": "m", "MM": "m", "MMM": "b", "E": "a", "EE": "a", "EEE": "a"}


def read_patterned_dates(table: RawTable, name: str, pattern: str, options: ReadOptions) -> np.ndarray:
    """Return a column as datetimes, or refuse a cell that does not fit its `pattern`."""
    rows, written = distinct_texts(table, name)
    texts = pd.Index(map(cells.clean_text, written), dtype=object)
    missing = texts.isin(["", *options.missing])
    try:
        parsed = pd.to_datetime(
            texts.where(~missing), format=_strptime_format(pattern), errors="coerce", utc=True
        )
    except (KeyError, ValueError, re.error):
        raise InputError(
            f"{table.source}: the date pattern {pattern!r} of {name!r} is not known. Use the letters "
            f"{''.join(_BY_LETTER)}, or declare the attribute a string."
        ) from None
    datetimes = parsed.tz_localize(None).to_numpy().astype(cells.DATETIME)[rows]
    unparsed = np.isnat(datetimes) & ~missing[rows]
    # Writers of ISO dates often declare more or less of the time than they write.
    if unparsed.any() and pattern.startswith("yyyy-MM-dd") and (dates := read_dates(table, name, options)):
        datetimes, unparsed = dates.datetimes, dates.unparsed
    if unparsed.any():
        raise unparsed_error(table, name, unparsed, f"dates in the pattern {pattern!r}")
    return datetimes


def _strptime_format(pattern: str) -> str:
    def translate(part: re.Match[str]) -> str:
        if part[1]:
            return "%" + (_SHORT_FORMS.get(part[0]) or _BY_LETTER[part[1]])
        return "%%" if part[0] == "%" else part[0][1:-1].replace("%", "%%") or "'"

    return _PART.sub(translate, pattern)
