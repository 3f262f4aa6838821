"""Reading columns whose values name things: classes, levels, groups and folds."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_WHOLE_WITH_COMMA = re.compile(r"([+-]?\d+),00?", re.ASCII)
_CODE = re.compile(r"[+-]?(?:0\d+|\d{16,})")


@dataclass(frozen=True)
class Labels:
    """A column read as labels."""

    codes: np.ndarray  # positions in `levels`; -1 is missing
    levels: tuple[str, ...]  # `read_labels` sorts them: by value if all are numbers, else by text
    na_values: tuple[str, ...] = ()  # the texts that were taken as missing
    merged: tuple[str, ...] = ()  # levels that were also written with spaces around them


def read_labels(table: RawTable, name: str, options: ReadOptions, default_na: Collection[str]) -> Labels:
    """Read a column as labels. Those in `default_na` are missing, unless `options` say otherwise."""
    rows, written = distinct_texts(table, name)
    texts = [cells.clean_text(text) for text in written]
    na_values = _na_values(texts, default_na, table.options_for(name, options))
    canonical = _canonical_spellings({text for text in texts if text not in na_values})
    levels = _sort_labels(set(canonical.values()))
    position = {level: code for code, level in enumerate(levels)}
    codes = np.array(
        [position[canonical[text]] if text in canonical else -1 for text in texts], dtype=np.int64
    )
    repeated = pd.Index(texts, dtype=object).duplicated()
    merged = {canonical[texts[i]] for i in np.flatnonzero(repeated) if texts[i] in canonical}
    return Labels(codes[rows], levels, tuple(sorted(na_values - {""})), tuple(sorted(merged)))


def na_values_among_numbers(table: RawTable, name: str, options: ReadOptions) -> set[str]:
    """Return the texts such as NA in a column whose other labels are all numbers.

    There they are missing values, though among words they could be labels.
    """
    if not cells.is_text(table.columns[name]):
        return set()
    texts = set(map(cells.clean_text, distinct_texts(table, name)[1]))
    na_values = {text for text in texts if text.lower() in cells.MISSING_NUMBERS - {"none"}}
    marks = set(table.missing_marks(name, options))
    others = [text for text in texts - na_values - marks if text.lower() != "none"]
    return na_values if others and all(map(_NUMBER.fullmatch, others)) else set()


def distinct_texts(table: RawTable, name: str) -> tuple[np.ndarray, list[str]]:
    """Return each row's position among a column's distinct values, and those values as text."""
    column = table.columns[name]
    if cells.is_text(column):
        rows, texts = table.distinct(name)
        return rows, texts.to_pylist()
    values, rows = np.unique(column, return_inverse=True)
    return rows, [cells.cell_text(value) or "" for value in values.tolist()]


def _na_values(texts: Sequence[str], default_na: Collection[str], options: ReadOptions) -> set[str]:
    numbers = {float(text) for text in options.missing if _NUMBER.fullmatch(text)}
    na_values = {text for text in texts if text in default_na and text not in options.not_missing}
    na_values |= {"", *options.missing}.intersection(texts)
    if numbers:
        na_values |= {text for text in texts if _NUMBER.fullmatch(text) and float(text) in numbers}
    return na_values


def _canonical_spellings(texts: set[str]) -> dict[str, str]:
    """Map each text to one spelling of its number: 1, 1.0 and +1 are one, as formats disagree on them.

    If any text would lose its identity (007 is not 7, nor 1.10 1.1), all stay as they were written.
    """
    as_written = {text: text for text in texts}
    values = {}
    for text in texts:
        whole = _WHOLE_WITH_COMMA.fullmatch(text)
        number = whole.group(1) if whole else text
        if not _NUMBER.fullmatch(number) or _CODE.fullmatch(number):
            return as_written
        values[text] = float(number)
    fractions = [value for value in values.values() if not value.is_integer()]
    if len(set(fractions)) < len(fractions) or any(abs(value) > 1e15 for value in values.values()):
        return as_written
    return {text: cells.number_text(value) for text, value in values.items()}


def _sort_labels(labels: Collection[str]) -> tuple[str, ...]:
    if all(_NUMBER.fullmatch(label) for label in labels):
        return tuple(sorted(labels, key=lambda label: (float(label), label)))
    return tuple(sorted(labels))


def plain_number(label: str) -> str:
    """Return '1' for '1.0'. A label that is not a plain number stays as it is."""
    return _canonical_spellings({label})[label]
