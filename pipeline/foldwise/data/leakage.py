"""Inputs that would make scores too good: ids, undeclared groups, and those that give the target away.

All rest on one idea. Sort the rows by an input, ties in random order, and compare neighbours. If their
targets hardly ever differ, the input gives the target away. If rows that share a value are alike, while
rows with the next value are not, the value names a group.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from foldwise.data.columns.names import is_group_name, is_id_name, is_row_number_name
from foldwise.data.dataset import Column, Dataset, Notice
from foldwise.data.table import format_names, format_setting

_MAX_ROWS = 20_000
_MAX_COLUMNS = 100
_MAX_GROUP_CANDIDATES = 30
_MAX_REFERENCE_COLUMNS = 20  # the other inputs that show whether rows are alike
_MIN_GROUPS = 10
# How much neighbours that share a value may differ, relative to neighbours with different values.
_MAX_WITHIN_TO_ACROSS = 0.15
# How much the targets of neighbours may differ, relative to those of rows paired at random.
_MAX_LEAK_DIFFERENCE = {"classification": 0.04, "regression": 0.002}


@dataclass(frozen=True, eq=False)
class _SortedInput:
    """The sampled rows in the order of one input."""

    info: Column
    position: int  # in the sample's matrix
    order: np.ndarray
    tied: np.ndarray  # whether each row has the value of the one before
    is_integer: bool  # codes or whole numbers, as an id would be

    @property
    def n_distinct(self) -> int:
        """The number of distinct values in the sample."""
        return len(self.order) - int(self.tied.sum())


def check_leakage(dataset: Dataset) -> list[Notice]:
    """Return warnings about inputs that look like ids or undeclared groups, or that predict the target."""
    if not dataset.columns:
        return []
    rows = np.random.default_rng(0).permutation(dataset.rows)[:_MAX_ROWS]
    chosen = _columns_to_examine(dataset, rows)
    X = (
        dataset.X[rows][:, chosen].toarray()
        if sparse.issparse(dataset.X)
        else dataset.X[np.ix_(rows, chosen)]
    )
    X = np.asfortranarray(X, dtype=float)
    y = dataset.y[rows] if dataset.task == "classification" else _ranks(dataset.y[rows])
    inputs = [_sort(dataset.columns[j], X[:, position], position) for position, j in enumerate(chosen)]
    ids = [column.info.name for column, j in zip(inputs, chosen, strict=True) if _is_id(dataset, column, j)]
    leaks = [column for column in inputs if _predicts_target(dataset, column, y)]
    group = None if dataset.groups is not None else _likeliest_group(dataset, inputs, X, y, leaks)
    leaking = list(dict.fromkeys(column.info.source for column in leaks if column is not group))
    return [
        *([_id_notice(ids)] if ids else []),
        *([_group_notice(dataset, group, chosen[group.position])] if group else []),
        *([_leak_notice(dataset, leaking)] if leaking else []),
    ]


def _columns_to_examine(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return the positions of the inputs to check.

    Of very many, these are the outer ones, the categorical ones, those named like ids and those most
    correlated with the target.
    """
    width = len(dataset.columns)
    if width <= _MAX_COLUMNS:
        return np.arange(width)
    rows = rows[:2000]
    X, y = dataset.X[rows], dataset.y[rows]
    X = X.astype(float) if sparse.issparse(X) else np.nan_to_num(X.astype(float))
    targets = y[:, None] == np.unique(y)[:10] if dataset.task == "classification" else _ranks(y)[:, None]
    targets = targets - targets.mean(axis=0)
    with np.errstate(all="ignore"):
        squares = np.asarray((X.multiply(X) if sparse.issparse(X) else X * X).sum(axis=0)).ravel()
        spread = squares - np.asarray(X.sum(axis=0)).ravel() ** 2 / len(rows)
        strength = np.nan_to_num(((X.T @ targets) ** 2).sum(axis=1) / spread, posinf=0)
    named = [j for j, column in enumerate(dataset.columns[:5000]) if column.levels or is_id_name(column.name)]
    outer = [*range(10), *range(width - 10, width)]
    return np.unique([*outer, *named[:_MAX_COLUMNS], *np.argsort(-strength)[: _MAX_COLUMNS // 2]])


def _ranks(values: np.ndarray) -> np.ndarray:
    """Return mean ranks as shares of the rows, so that outliers and units do not matter."""
    _, position, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes / 2)[position] / len(values)


def _sort(column: Column, values: np.ndarray, position: int) -> _SortedInput:
    values = np.where(np.isnan(values), np.inf, values)
    order = np.argsort(values, kind="stable")
    is_integer = column.date is None and bool((values == np.floor(values)).all())
    return _SortedInput(column, position, order, values[order][1:] == values[order][:-1], is_integer)


def _is_id(dataset: Dataset, column: _SortedInput, j: int) -> bool:
    """Return whether nearly every row has its own value, and the name or the values suggest an id."""
    if not column.is_integer or dataset.rows < 20 or column.n_distinct < 0.9 * len(column.order):
        return False
    if column.info.kind == "categorical" or is_id_name(column.info.name):
        return len(np.unique(_full_column(dataset, j))) >= 0.9 * dataset.rows
    values = _full_column(dataset, j)
    if is_row_number_name(column.info.name) and not column.tied.any() and np.ptp(values) <= 10 * len(values):
        return True
    return bool((np.diff(np.sort(values)) == 1).mean() >= 0.95)  # a counter, in any order


def _full_column(dataset: Dataset, j: int) -> np.ndarray:
    return dataset.X[:, [j]].toarray().ravel() if sparse.issparse(dataset.X) else dataset.X[:, j]


def _target_steps(dataset: Dataset, column: _SortedInput, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Return how much each row's target differs from its neighbour's, and how much it would by chance."""
    steps = np.diff(y[column.order])
    if dataset.task == "regression":
        return steps**2, 2 * float(y.var())
    return steps != 0, 1 - float(((np.bincount(y) / len(y)) ** 2).sum())


def _predicts_target(dataset: Dataset, column: _SortedInput, y: np.ndarray) -> bool:
    """Return whether this input alone predicts the target almost perfectly."""
    steps, chance = _target_steps(dataset, column, y)
    if len(y) < 20 or chance == 0 or (dataset.task == "classification" and chance * len(y) < 9):
        return False
    bound = _MAX_LEAK_DIFFERENCE[dataset.task] * chance
    if column.tied.mean() >= 0.8 and steps[column.tied].mean() <= bound:
        return True
    unavoidable = len(np.unique(y)) - 1 if dataset.task == "classification" else 1 / len(y)
    return bool(steps.sum() - unavoidable <= bound * (len(steps) - unavoidable))


def _likeliest_group(
    dataset: Dataset, inputs: list[_SortedInput], X: np.ndarray, y: np.ndarray, leaks: list[_SortedInput]
) -> _SortedInput | None:
    """Return the input that most looks like the id of a group, by name or by its rows being alike."""
    candidates = [column for column in inputs if _could_be_group(dataset, column)]
    if named := [column for column in candidates if is_group_name(column.info.name)]:
        return max(named, key=lambda column: column.n_distinct)
    candidates = sorted(candidates, key=lambda column: -column.n_distinct)[:_MAX_GROUP_CANDIDATES]
    if not candidates:
        return None
    reference_columns = sorted(inputs, key=lambda column: -column.n_distinct)[: _MAX_REFERENCE_COLUMNS + 1]
    ranks = {column.position: _ranks(X[:, column.position]) for column in reference_columns}
    ratios = {}
    for column in candidates:
        others = [np.diff(rank[column.order]) ** 2 for j, rank in ranks.items() if j != column.position]
        found = [ratio for steps in others if (ratio := _within_to_across(steps, column)) is not None]
        by_target = (
            None
            if column in leaks
            else _within_to_across(_target_steps(dataset, column, y)[0], column, min_steps=8)
        )
        ratios[column.position] = min(
            np.median(found) if len(found) > 1 else 1, 1 if by_target is None else by_target
        )
    best = min(candidates, key=lambda column: ratios[column.position])
    return best if ratios[best.position] <= _MAX_WITHIN_TO_ACROSS else None


def _could_be_group(dataset: Dataset, column: _SortedInput) -> bool:
    """Return whether the input has many values, none of them common, and many rows that share theirs."""
    sampled = len(column.order) / dataset.rows
    if not column.is_integer or column.tied.sum() < max(5, 0.1 * sampled * len(column.order)):
        return False
    if is_group_name(column.info.name):
        return column.n_distinct >= 5
    largest = np.bincount(np.cumsum(~column.tied)).max()
    repeated = column.tied.mean() >= 0.4 * sampled
    return column.n_distinct >= _MIN_GROUPS and largest <= 0.2 * len(column.order) and bool(repeated)


def _within_to_across(steps: np.ndarray, column: _SortedInput, min_steps: int = 3) -> float | None:
    """Return the mean step between tied neighbours over that between others; None if those are few."""
    across = steps[~column.tied]
    return float(steps[column.tied].mean() / across.mean()) if np.count_nonzero(across) >= min_steps else None


def _id_notice(names: list[str]) -> Notice:
    message = (
        f"Looks like an id or a row number, yet is an input: {format_names(names)}. A model can learn the "
        f"order of the rows from it. Set {format_setting('drop', *names[:8])}, or name it as the time if it "
        "orders the rows."
    )
    return Notice("warning", "id", message)


def _group_notice(dataset: Dataset, column: _SortedInput, j: int) -> Notice:
    name, values = column.info.name, len(np.unique(_full_column(dataset, j)))
    message = (
        f"Column {name!r} looks like the id of a group: {values:,} values with {dataset.rows / values:.1f} "
        "rows each on average. Rows of one group on both sides of a split make scores too good. "
        f"If these rows belong together, set {format_setting('group', name)}."
    )
    return Notice("warning", "undeclared_group", message)


def _leak_notice(dataset: Dataset, names: list[str]) -> Notice:
    message = (
        f"The target {dataset.target!r} is given away by {format_names(names)}: one column alone predicts it "
        "almost perfectly. If it is not known at the time of prediction, set "
        f"{format_setting('drop', *names[:8])}; if it is the id of rows that belong together, name it as the "
        "group."
    )
    return Notice("warning", "leak", message)
