"""Checks of the data before any fit: ids, undeclared groups, leaks, duplicates and label spellings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Dataset, Notice
from foldwise.data.leakage import check_leakage
from foldwise.data.sentinels import check_sentinels
from foldwise.data.table import format_names, normalize_name
from foldwise.formatting import count

_BLOCK_CELLS = 1 << 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


def check_dataset(dataset: Dataset) -> list[Notice]:
    """Return the notices about the data themselves. Those from reading them are in `dataset.notices`."""
    checks = (check_leakage, _duplicates, _spellings, _unseen_levels, _missing_values, check_sentinels)
    return [notice for check in checks for notice in check(dataset)]


def hash_rows(dataset: Dataset) -> np.ndarray:
    """Return a 64-bit hash of each row's inputs and target."""
    return _row_hashes(dataset.X) + _hash_cells(dataset.y, np.full(dataset.rows, -1))


def _duplicates(dataset: Dataset) -> list[Notice]:
    if not dataset.columns:
        return []
    hashes = hash_rows(dataset)
    ordered = np.sort(hashes)
    repeats = int((ordered[1:] == ordered[:-1]).sum())
    if not repeats:
        return []
    verb = "repeats" if repeats == 1 else "repeat"
    message = f"{count(repeats, 'row')} of {dataset.rows:,} {verb} an earlier row."
    notices = [Notice("note", "duplicates", message)]
    shared = sum(int(np.isin(hashes[test], hashes[train]).sum()) for train, test in dataset.given_splits)
    if shared:
        tested = sum(len(test) for _, test in dataset.given_splits)
        verb = "is" if shared == 1 else "are"
        message = f"{shared:,} of the {tested:,} given test rows {verb} also among the training rows."
        notices.append(Notice("note", "duplicates_across", message))
    return notices


def _row_hashes(X: Any) -> np.ndarray:
    """Return a 64-bit hash of each row.

    Among a million rows, a collision has a chance of 3 in 100 million.
    """
    if sparse.issparse(X):
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_hash_cells(X.data, X.indices))])
        return totals[X.indptr[1:]] - totals[X.indptr[:-1]]
    step, columns = max(1, _BLOCK_CELLS // X.shape[1]), np.arange(X.shape[1])
    return np.concatenate([_hash_cells(X[i : i + step], columns).sum(axis=1) for i in range(0, len(X), step)])


def _hash_cells(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    bits = np.add(values, 0.0, dtype=np.float64, order="C").view(np.uint64)
    bits += (columns + 2).astype(np.uint64) * _ODD
    for shift in (32, 29):
        bits ^= bits >> np.uint64(shift)
        bits *= _ODD
    return bits ^ (bits >> np.uint64(32))


def _spellings(dataset: Dataset) -> list[Notice]:
    notices = []
    if alike := _near_duplicates(dataset.classes):
        message = (
            f"The labels {format_names(alike)} differ only in letter case, spaces or a final period, and "
            "count as different classes. If they are the same, spell them alike."
        )
        notices.append(Notice("warning", "label_spelling", message))
    for labels in (dataset.classes, *(column.levels for column in dataset.columns)):
        if twins := _in_two_encodings(labels):
            message = (
                f"{format_names(twins)} are one label in two encodings, but count as different: the file is "
                "only partly UTF-8, as when two exports are joined. Save each part as UTF-8, and join them."
            )
            notices.append(Notice("warning", "mixed_encodings", message))
            break
    found = {column.name: alike for column in dataset.columns if (alike := _near_duplicates(column.levels))}
    if found:
        message = (
            f"In {format_names(found)}, levels such as {format_names(next(iter(found.values())))} differ "
            "only in case, spaces or a final period, and count as different. If they are the same, spell "
            "them alike."
        )
        notices.append(Notice("warning", "level_spelling", message))
    return notices


def _near_duplicates(labels: Sequence[str]) -> list[str]:
    """Return the labels that differ from another only in letter case, spaces or a final period."""
    by_form: dict[str, list[str]] = {}
    for label in labels:
        by_form.setdefault(re.sub(r"\s|\.$", "", normalize_name(label)), []).append(label)
    return [label for spellings in by_form.values() if len(spellings) > 1 for label in spellings]


def _in_two_encodings(labels: Sequence[str]) -> list[str]:
    """Return a label and what its UTF-8 looks like in Windows-1252, such as Köln and KÃ¶ln, if both occur."""
    garbled = {label.encode().decode("cp1252", "replace"): label for label in labels if not label.isascii()}
    return next(([garbled[label], label] for label in labels if label in garbled), [])


def _unseen_levels(dataset: Dataset) -> list[Notice]:
    """Warn of a test file that codes a column in its own way: 0 and 1 where training has f and m."""
    if not dataset.given_splits:
        return []
    train, test = dataset.given_splits[0]
    names = []
    for j, column in enumerate(dataset.columns):
        if column.levels:
            tested = dataset.X[test, j]
            tested = tested[~np.isnan(tested)]
            if tested.size and not np.isin(np.unique(tested), dataset.X[train, j]).any():
                names.append(column.name)
    message = (
        f"In {format_names(names)}, no level of the given test rows occurs in the training rows, so models "
        "cannot use it. If the two are coded differently, code them alike."
    )
    return [Notice("warning", "unseen_levels", message)] if names else []


def _missing_values(dataset: Dataset) -> list[Notice]:
    missing = dataset.count_missing()
    if not missing.any():
        return []
    names = [dataset.columns[j].name for j in np.flatnonzero(missing)]
    return [
        Notice(
            "note",
            "missing_values",
            f"{count(int(missing.sum()), 'missing value')}, in {format_names(names)}.",
        )
    ]
