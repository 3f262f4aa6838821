"""The files of statistical packages: R through rdata; SPSS, Stata and SAS through pyreadstat."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.columns.numbers import numeric_marks
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable, format_names, no_rows_error, table_from_frame
from foldwise.errors import InputError, suggest

# How each format's files start, once they are decompressed.
STARTS = {
    "r": re.compile(rb"RD[XAB][23]\r?\n|X\n\0\0\0[\x02\x03]|A\r?\n[23]\r?\n\d+\r?\n"),
    "spss": re.compile(rb"\$FL[23]@\(#\)"),
    "stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0"),
    "sas": re.compile(rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB"),
}
_XPORT_RECORD_BYTES = 80
_PACKAGES = {"r": "an R", "spss": "an SPSS", "stata": "a Stata", "sas": "a SAS"}


@contextmanager
def _refusing_damage(source: str, file_format: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of classes and formats that the library passes over
            yield
    except Exception as error:  # the libraries raise whatever their parsers run into
        raise InputError(
            f"{source}: not {_PACKAGES[file_format]} file that can be read ({str(error)[:200]}). "
            "Set encoding if its letters are at fault; otherwise export it as CSV."
        ) from None


def _table(frame: pd.DataFrame, source: str) -> RawTable:
    if frame.empty:
        raise no_rows_error(source)
    table = table_from_frame(frame.rename(columns=lambda name: cells.clean_text(str(name))), source)
    return replace(table, lines=table.lines + 1)


# R


def read_r(data: bytes, source: str, options: ReadOptions) -> RawTable:
    """Read the data frame of an .rds or .RData file. Of several, `options.sheet` names one."""
    import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": lambda columns, _: pd.DataFrame({name: _r_column(x) for name, x in columns.items()}),
        "Date": lambda days, _: pd.to_datetime(_r_numbers(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_r_numbers(seconds), unit="s"),
        "haven_labelled": _haven_column,
    }
    is_workspace = data.startswith(b"RD")
    with _refusing_damage(source, "r"):
        content = (rdata.read_rda if is_workspace else rdata.read_rds)(
            io.BytesIO(data), constructor_dict=constructors, default_encoding=options.encoding or "utf-8"
        )
    objects = content if isinstance(content, Mapping) else {source: content}
    frames = {str(name): item for name, item in objects.items() if isinstance(item, pd.DataFrame)}
    if not frames:
        raise InputError(
            f"{source}: it holds no data frame. Convert the data with as.data.frame, and save that."
        )
    if options.sheet is None and len(frames) > 1:
        raise InputError(
            f"{source}: it holds the data frames {format_names(frames)}. Set sheet to one of them."
        )
    name = options.sheet or next(iter(frames))
    if name not in frames:
        raise InputError(f"{source}: there is no data frame {name!r}. {suggest(name, frames)}")
    return _table(frames[name], source if len(frames) == 1 else f"{source}, data frame {name!r}")


def _r_numbers(vector: Any) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(vector).astype(float), np.nan)


def _r_column(vector: Any) -> Any:
    """Return a vector in a form that keeps its NA. A matrix of several columns gives a list in each row."""
    if isinstance(vector, pd.DataFrame):
        return vector.to_dict("records")
    if np.ma.isMaskedArray(vector):
        return pd.Series(vector.tolist(), dtype=object)
    if getattr(vector, "ndim", 1) > 1:
        return np.asarray(vector).ravel() if vector.shape[1] == 1 else np.asarray(vector).tolist()
    return vector


def _haven_column(vector: Any, attributes: Mapping[str, Any]) -> Any:
    """Return a column that haven imported as its codes, without those that SPSS declared missing."""
    if np.asarray(vector).dtype.kind not in "iuf":
        return vector
    values = _r_numbers(vector)
    low, high = attributes.get("na_range", (np.nan, np.nan))
    missing = np.isin(values, attributes.get("na_values", ())) | ((low <= values) & (values <= high))
    return np.where(missing, np.nan, values)


# SPSS, Stata and SAS


def read_package_file(data: bytes, source: str, file_format: str, options: ReadOptions) -> RawTable:
    """Read an SPSS, Stata or SAS file. User-missing values are missing, and dates are dates.

    A column whose every value has a label becomes those labels; it is ordered if SPSS calls it ordinal.
    """
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{source}: {_PACKAGES[file_format]} file needs: pip install pyreadstat. Or export it as CSV."
        ) from None
    is_transport = data.startswith(b"HEADER")
    if (
        is_transport and len(data) % _XPORT_RECORD_BYTES
    ):  # it states no number of rows for the library to check
        raise InputError(f"{source}: this SAS transport file ends within a record. Copy or save it again.")
    sas = pyreadstat.read_xport if is_transport else pyreadstat.read_sas7bdat
    read: Any = {"spss": pyreadstat.read_sav, "stata": pyreadstat.read_dta, "sas": sas}[file_format]
    with _refusing_damage(source, file_format):
        frame, facts = read(io.BytesIO(data), encoding=options.encoding, dates_as_pandas_datetime=True)
    labelled, partly = [], []
    by_code = _table(frame, source)
    for name, labels in facts.variable_value_labels.items():
        marks = numeric_marks(by_code.missing_marks(name, options))
        codes = frame[name].mask(frame[name].isin([*marks, ""]))
        found = set(codes.dropna())
        if found <= labels.keys():
            ordinal = facts.variable_measure.get(name) == "ordinal"
            levels = dict.fromkeys(labels[code] for code in sorted(found))
            frame[name] = pd.Categorical(codes.map(labels), list(levels), ordered=ordinal)
            labelled.append(name)
        elif found & labels.keys():
            partly.append(name)
    messages = {
        "Read by their value labels: {}. To use the codes as amounts, list them under numeric.": labelled,
        "Read by their codes, since only some values have a label: {}. If such a code stands for no value, "
        "list it under missing.": partly,
    }
    notices = [
        Notice("note", "value_labels", message.format(format_names(names)))
        for message, names in messages.items()
        if names
    ]
    codes_of_labels = {name: by_code.columns[name] for name in labelled}
    return replace(_table(frame, source), codes=codes_of_labels).with_notices(*notices)
