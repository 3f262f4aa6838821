"""Reading `SourceRows`: ids, the names of groups, weights and subgroups, as the user wrote them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.columns.labels import Labels, na_values_among_numbers, read_labels
from foldwise.data.columns.numbers import read_numbers, unparsed_error
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.source_rows import SourceRows, Subgroups
from foldwise.data.table import RawTable, with_dense_columns
from foldwise.errors import InputError
from foldwise.formatting import count

MISSING_LEVEL = "(missing)"
MAX_LEVELS = 100
MAX_UNCUT_NUMBERS = 20


def read_source_rows(
    table: RawTable, named: Mapping[str, str], subgroups: dict[str, Subgroups], options: ReadOptions
) -> SourceRows:
    """Return the columns of `table` that `named` gives for the keys id, group and weight."""
    readers = {"id": _ids, "group": _group_names, "weight": _weights}
    columns = {"source_row": pa.array(np.arange(table.rows), pa.int32())}
    columns |= {key: read(table, named[key], options) for key, read in readers.items() if key in named}
    return SourceRows(columns, subgroups)


def with_positions(source_rows: SourceRows, tables: Sequence[RawTable], kept: np.ndarray) -> SourceRows:
    """Say where each row stood in `tables`. `kept` marks those of their rows that the data set has."""
    # A sheet's empty rows are skipped in reading, but pandas counts them.
    own = [table.lines - table.lines[:1] if _is_typed(table) else np.arange(table.rows) for table in tables]
    starts = np.cumsum([0, *(rows.max(initial=-1) + 1 for rows in own)])
    part = np.repeat(np.arange(len(tables)), [table.rows for table in tables])[kept]
    in_file = np.concatenate(own)[kept]
    columns = {"source_row": pa.array(starts[part] + in_file, pa.int32())}
    if len(tables) > 1:
        names = [table.source for table in tables]
        if len(set(names)) < len(names):
            names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
        columns["file"] = pa.array(names, pa.string()).take(part)
        columns["file_row"] = pa.array(in_file, pa.int32())
    return SourceRows(source_rows.columns | columns, source_rows.subgroups)


def id_notices(source_rows: SourceRows, name: str | None) -> list[Notice]:
    """Warn of ids that do not tell the rows apart."""
    if (ids := source_rows.columns.get("id")) is None:
        return []
    messages = []
    if ids.null_count:
        messages.append(f"has no value in {count(ids.null_count, 'row')}")
    if repeats := len(ids) - ids.null_count - pc.count_distinct(ids).as_py():
        messages.append(f"repeats an earlier value in {count(repeats, 'row')}")
    if not messages:
        return []
    message = f"The id column {name!r} {' and '.join(messages)}, so join the results by source_row."
    if repeats and "group" not in source_rows.columns:
        message += " If rows that share an id belong together, name it as the group too."
    return [Notice("warning", "id_not_unique", message)]


def read_subgroups(
    table: RawTable, cuts: Mapping[str, Sequence[float]], options: ReadOptions, labels: Collection[str] = ()
) -> dict[str, Subgroups]:
    """Read the columns that `cuts` names: cut at its values, or else with a level for each value.

    `labels` are the columns that are declared to hold labels, even if those look like numbers.
    """
    table = with_dense_columns(table, cuts)
    return {
        name: _cut(table, name, at, options) if at else _by_value(table, name, options, name in labels)
        for name, at in cuts.items()
    }


def _cut(table: RawTable, name: str, cuts: Sequence[float], options: ReadOptions) -> Subgroups:
    """A value at a cut belongs to the level above it, as in "65 or more"."""
    numbers = read_numbers(table, name, options)
    if numbers.unparsed.any():
        raise unparsed_error(table, name, numbers.unparsed, "numbers, which subgroups cuts")
    ends = [cells.number_text(float(cut)) for cut in cuts]
    levels = [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in pairwise(ends)), f"{ends[-1]} or more"]
    codes = np.where(np.isnan(numbers.values), -1, np.searchsorted(cuts, numbers.values, side="right"))
    return _with_missing_level(_as_numbers(numbers.values), levels, codes)


def _by_value(table: RawTable, name: str, options: ReadOptions, holds_labels: bool) -> Subgroups:
    default_na = cells.MISSING_LABELS if holds_labels else cells.MISSING_TEXT
    labels = read_labels(table, name, options, default_na | na_values_among_numbers(table, name, options))
    values, found = _label_values(table, name, labels), len(labels.levels)
    is_measured = not (holds_labels or name in table.categorical or pa.types.is_string(values.type))
    if is_measured and found > MAX_UNCUT_NUMBERS and not pa.types.is_timestamp(values.type):
        example = ", ".join(labels.levels[found * third // 3] for third in (1, 2))
        raise InputError(
            f"{table.source}: the subgroup column {name!r} has {found:,} different numbers. Say where to "
            f"cut it, as in subgroups: [{{{name}: [{example}]}}], or list it under categorical."
        )
    if found > MAX_LEVELS:
        raise InputError(
            f"{table.source}: the subgroup column {name!r} has {found:,} levels, and the limit is "
            f"{MAX_LEVELS}. Join the rare ones in a column of their own, and name that."
        )
    return _with_missing_level(values, list(labels.levels), labels.codes)


def _with_missing_level(values: pa.Array, levels: list[str], codes: np.ndarray) -> Subgroups:
    if not (missing := codes < 0).any():
        return Subgroups(values, tuple(levels), codes)
    name = MISSING_LEVEL
    while name in levels:
        name = f"({name})"
    return Subgroups(values, (*levels, name), np.where(missing, len(levels), codes))


def _ids(table: RawTable, name: str, options: ReadOptions) -> pa.Array:
    column = table.columns[name]
    if not cells.is_text(column):
        return pa.array(column, from_pandas=True) if cells.is_datetime(column) else _as_numbers(column)
    texts = pc.if_else(pc.equal(column, ""), None, column).cast(pa.string())
    whole = _whole_numbers(table, texts)
    return texts if whole is None else whole


def _group_names(table: RawTable, name: str, options: ReadOptions) -> pa.Array:
    return _label_values(table, name, read_labels(table, name, options, ()))


def _weights(table: RawTable, name: str, options: ReadOptions) -> pa.Array:
    return pa.array(read_numbers(table, name, options).values, pa.float64())


def _label_values(table: RawTable, name: str, labels: Labels) -> pa.Array:
    """Return each row's label in the type that pandas would give it, unless that changes its spelling."""
    column, missing = table.columns[name], labels.codes < 0
    if cells.is_datetime(column):
        return pa.array(column, mask=missing)
    if not cells.is_text(column):
        return _as_numbers(np.where(missing, np.nan, column))
    levels = pa.array(labels.levels, pa.string())
    if set(labels.levels) <= {"True", "False"}:
        levels = levels.cast(pa.bool_())
    elif (whole := _whole_numbers(table, levels)) is not None:
        levels = whole
    elif not _is_typed(table) and all(map(_is_plain_number, labels.levels)):
        levels = levels.cast(pa.float64())
    return levels.take(pa.array(labels.codes, mask=missing))


def _whole_numbers(table: RawTable, texts: pa.Array) -> pa.Array | None:
    """Return `texts` as integers if they were written as such: 7, but not 007, nor a DataFrame's "7"."""
    try:
        texts[:100].cast(pa.int64())  # Arrow takes long to fail on a long column
        numbers = texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    largest = pc.max(pc.abs(numbers)).as_py() or 0
    were_numbers = not _is_typed(table) or largest > cells.MAX_EXACT_INTEGER  # such cells are held as text
    return numbers if were_numbers and numbers.cast(pa.string()).equals(texts) else None


def _is_plain_number(label: str) -> bool:
    try:
        return cells.number_text(float(label)) == label
    except ValueError:
        return False


def _as_numbers(values: np.ndarray) -> pa.Array:
    are_whole = ((np.abs(values) <= cells.MAX_EXACT_INTEGER) & (values == np.floor(values))).all()
    return pa.array(values.astype(np.int64) if are_whole else values, from_pandas=True)


def _is_typed(table: RawTable) -> bool:
    """Return whether the source tells text from numbers, as a DataFrame, Parquet and a workbook do."""
    return table.unit == "row"
