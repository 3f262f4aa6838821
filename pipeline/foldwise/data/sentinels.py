"""Numbers such as -999 that may stand for a missing value."""

from __future__ import annotations

import re

import numpy as np
from scipy import sparse

from foldwise.data.cells import number_text
from foldwise.data.dataset import Dataset, Notice
from foldwise.formatting import join_names, shell_command

_MAX_ROWS = 20_000
_MAX_COLUMNS = 500
_MIN_VALUES = 10  # with fewer, a column is a count or a code, whose gaps say nothing
_MIN_REPEATS = 3
_MIN_STEPS = 3  # in a count, 0 is only one step from 1
_NINES = re.compile(r"-?99+[789]?(\.9+)?")
_ROUND = re.compile(r"0|-\d0*|-32768|32767|65535")


def check_sentinels(dataset: Dataset) -> list[Notice]:
    """Warn of a column's least or greatest value that looks like a mark and lies far from all others."""
    rows = slice(None, None, -(-dataset.rows // _MAX_ROWS))
    columns = {} if dataset.classes else {dataset.target: dataset.y[rows]}
    if not sparse.issparse(dataset.X):
        for j, column in enumerate(dataset.columns[:_MAX_COLUMNS]):
            if column.kind == "numeric" and not column.date:
                columns[column.name] = dataset.X[rows, j]
    found = {name: mark for name, values in columns.items() if (mark := _sentinel(values))}
    if not found:
        return []
    name, mark = next(iter(found.items()))
    key = name if re.fullmatch(r"\w+", name) else f'"{name}"'
    message = (
        f"Far from all other values, these may stand for a missing value: "
        f"{join_names(f'{mark} in {name!r}' for name, mark in found.items())}. "
        f"If so, list them under missing, as in {shell_command([f'missing={{{key}:[{mark}]}}'])}."
    )
    return [Notice("note" if set(found.values()) == {"0"} else "warning", "sentinel", message)]


def _sentinel(values: np.ndarray) -> str | None:
    values = values[~np.isnan(values)]
    for extreme in (values.min(), values.max()) if values.size else ():
        text = number_text(round(float(extreme), 4))
        nines = bool(_NINES.fullmatch(text))
        if not (nines or _ROUND.fullmatch(text)):
            continue
        others = values[values != extreme]
        repeated = len(values) - len(others) >= (1 if nines and abs(extreme) > 900 else _MIN_REPEATS)
        if not repeated or len(distinct := np.unique(others)) < _MIN_VALUES:
            continue
        low, lower, upper, high = np.quantile(others, [0, 0.25, 0.75, 1])
        gap = max(low - extreme, extreme - high)
        if gap <= _MIN_STEPS * np.median(np.diff(distinct)) and not (nines and extreme < 0):
            continue
        # Amounts often have a long upper tail, but seldom a lone value below zero.
        if gap > (high - low if extreme > high or low < 0 else upper - lower) or (
            extreme < 0 <= low and nines
        ):
            return text
    return None
