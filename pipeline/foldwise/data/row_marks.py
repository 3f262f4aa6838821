"""Recognising that two data sets are on the same rows, from digests that a results folder can store.

The same labels in the same order prove nothing, and neither does a column that follows a pattern, such as
a row number, a date or a factor of a designed experiment. Only irregular columns count as evidence.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.checks import hash_rows
from foldwise.data.dataset import Dataset
from foldwise.data.source_rows import RowMarks
from foldwise.data.table import RawTable

HEAD_ROWS = 128
MAX_COLUMNS = 100
MIN_SURPRISES = 8  # values that break any pattern; with fewer, two columns may agree by chance
MIN_MEASURED_VALUES = 20


def marks_of_table(table: RawTable, target: str, of_design: Collection[str]) -> RowMarks:
    """Return the marks of a table with all its columns, whichever the entry goes on to use.

    The columns `of_design`, such as folds and groups, can be alike in unrelated tables.
    """
    names = dict.fromkeys([target, *islice(table.columns, MAX_COLUMNS)])
    heads = {name: _comparable(table.columns[name][:HEAD_ROWS]) for name in names if name in table.columns}
    whole = []
    if len(table.columns) <= MAX_COLUMNS:
        matrix = [] if table.matrix is None else [_digest_of_matrix(table.matrix)]
        whole = [_digest([table.rows, *sorted(map(_digest, heads.values())), *matrix])]
    evidence = [head for name, head in heads.items() if name not in of_design]
    return _marks(whole, evidence, heads.get(target))


def marks_of_dataset(dataset: Dataset) -> RowMarks:
    """Return the marks of its table, or else of its arrays, and one that a sorted copy has too."""
    marks = dataset.row_marks
    if marks is None:
        head = dataset.X[:HEAD_ROWS, :MAX_COLUMNS]
        columns = [*(head.toarray() if sparse.issparse(head) else head).T, dataset.y[:HEAD_ROWS]]
        heads = [_comparable(column.astype(float)) for column in columns]
        marks = _marks([], heads, heads[-1])
    in_any_order = _digest([dataset.X.shape, int(hash_rows(dataset).sum())])
    return replace(marks, whole=f"{marks.whole} {in_any_order}".strip())


def _marks(whole: Iterable[str], columns: Iterable[np.ndarray], target: np.ndarray | None) -> RowMarks:
    digests: Mapping[bool, set[str]] = {True: set(), False: set()}
    for column in columns:
        is_measured, pattern = _pattern(column)
        if _is_irregular(pattern):
            digests[is_measured].add(_digest(pattern))
    return RowMarks(
        " ".join(whole),
        " ".join(sorted(digests[True])),
        " ".join(sorted(digests[False])),
        "" if target is None else _digest(_pattern(target)[1]),
    )


def _comparable(head: Cells) -> np.ndarray:
    """Return cells in a form that does not depend on the format in which they were saved."""
    if cells.is_text(head) or cells.is_datetime(head):
        texts = [cells.clean_text(text or "") for text in cells.as_text(head).to_pylist()]
        head = pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce").astype(float)
        if 2 * np.isnan(head).sum() > len(head):
            return np.array(["" if text in cells.MISSING_TEXT else text for text in texts], dtype=object)
    with np.errstate(over="ignore"):  # parsers differ in the last digits
        return head.astype(np.float32).astype(float) + 0.0


def _pattern(column: np.ndarray) -> tuple[bool, np.ndarray]:
    """Return whether a column is measured, and its values if so; else a number for each distinct value."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    has_fractions = column.dtype != object and bool((column > np.floor(column)).any())
    is_measured = has_fractions and len(values) >= MIN_MEASURED_VALUES
    return is_measured, np.nan_to_num(column) if is_measured else codes


def _is_irregular(values: np.ndarray) -> bool:
    """Return whether the values neither run one way nor repeat with a period. An id's codes only rise."""
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    if 2 * min(rises, falls) < MIN_SURPRISES:
        return False
    lags = np.arange(1, len(values) // 2 + 1)[:, None]
    earlier = np.arange(len(values)) - lags
    return bool(((values[earlier] != values) & (earlier >= 0)).sum(axis=1).min() >= MIN_SURPRISES)


def _digest_of_matrix(matrix: Any) -> str:
    head = matrix[:HEAD_ROWS].sorted_indices()
    return _digest([_digest(part) for part in (head.data, head.indices, head.indptr)])


def _digest(values: Any) -> str:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    return hashlib.sha256(repr(listed).encode()).hexdigest()[:12]
