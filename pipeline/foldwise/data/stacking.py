"""Joining the tables of one data set, which different programs may have saved, into one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.columns.labels import distinct_texts
from foldwise.data.columns.names import is_index_name
from foldwise.data.columns.numbers import read_numbers, table_decimal
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable, format_names, format_setting
from foldwise.errors import InputError


def stack_tables(
    tables: Sequence[RawTable], target: str, label_columns: Collection[str], options: ReadOptions
) -> RawTable:
    """Return the rows of all `tables` under the column names of the first, matching columns by name.

    Differences in how the files were saved are removed first. The `label_columns` stay as they were written.
    """
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        if table.lookup(target) is None:
            raise InputError(
                f"{table.source}: the target {target!r} is missing, so its rows can be neither learned nor "
                f"scored. Add it, or leave the file out. {table.describe_columns()}"
            )
    tables = _with_shared_codes(_with_shared_weights(tables))
    tables = [
        _drop_unshared_index(tables, target, label_columns),
        *(_strip_label_periods(table, tables[0], target) for table in tables[1:]),
    ]
    return _concatenate(_parse_numbers_by_file(tables, target, label_columns, options))


def _with_shared_codes(tables: Sequence[RawTable]) -> Sequence[RawTable]:
    """Use codes in place of a column's value labels, if another file has the column as numbers."""
    names = {name for table in tables for name in table.codes}
    as_numbers = [
        name
        for name in names
        for table in tables
        if (found := table.lookup(name)) and not cells.is_text(table.columns.get(found))
    ]
    return [table.with_codes(as_numbers) for table in tables]


def _with_shared_weights(tables: Sequence[RawTable]) -> Sequence[RawTable]:
    """Give the rows of a file without weights the weight 1, if another file's format weights its rows."""
    weighted = (table for table in tables if table.row_columns.get("weight") in table.columns)
    if (name := next((table.row_columns["weight"] for table in weighted), None)) is None:
        return tables
    return [
        replace(
            table,
            columns=table.columns | {name: table.columns.get(name, np.ones(table.rows))},
            row_columns=table.row_columns | {"weight": name},
        )
        for table in tables
    ]


def _drop_unshared_index(tables: Sequence[RawTable], target: str, label_columns: Collection[str]) -> RawTable:
    """Return the first table without its column of row names, if another table lacks it."""
    first = tables[0]
    name = next(iter(first.columns), "")
    if (
        not is_index_name(name)
        or name in (target, *label_columns)
        or all(table.lookup(name) for table in tables)
    ):
        return first
    message = f"{first.source}: ignored its row names, {name!r}, which another of the files does not have."
    kept = {other: column for other, column in first.columns.items() if other != name}
    return replace(first, columns=kept).with_notices(Notice("note", "extra_columns", message))


def _strip_label_periods(table: RawTable, first: RawTable, target: str) -> RawTable:
    """Remove a period after every label, if `first` has the labels without it.

    C4.5 ends a row with a period, which UCI's adult.test has kept and its adult.data has not.
    """
    name = table.lookup(target) or target
    if not cells.is_text(table.columns[name]) or not table.cell(name, 0).endswith("."):
        return table
    written, known = (
        set(map(cells.clean_text, distinct_texts(*side)[1])) - {""}
        for side in ((table, name), (first, target))
    )
    if written & known or not written <= {f"{label}." for label in known}:
        return table
    labels = pc.utf8_slice_codeunits(pc.utf8_trim(table.columns[name], cells.PADDING), 0, -1)
    message = f"{table.source}: ignored the period after each label, which {first.source} does not have."
    return replace(table, columns=table.columns | {name: labels}).with_notices(
        Notice("note", "layout", message)
    )


def _parse_numbers_by_file(
    tables: Sequence[RawTable], target: str, label_columns: Collection[str], options: ReadOptions
) -> list[RawTable]:
    """Parse each file's numbers by its own decimal mark, where the files differ in mark or in type.

    Stacked as text beside 0.5, the 1,234 of a German test file would be read as 1234.
    """
    decimals = [options.decimal or table_decimal(table) for table in tables]
    shared_options = (
        options.model_copy(update={"decimal": ","}) if set(decimals) - {None} == {","} else options
    )
    tables = [replace(table, columns=dict(table.columns)) for table in tables]
    for name in [name for name in tables[0].columns if name not in label_columns]:
        found = [
            (table, own_name)
            for table in tables
            if (own_name := table.lookup(name)) in table.columns and own_name
        ]
        texts = [cells.is_text(table.columns[own_name]) for table, own_name in found]
        if not any(texts) or (all(texts) and len(set(decimals)) == 1):
            continue
        parts = [read_numbers(table, own_name, shared_options) for table, own_name in found]
        if any(part.codes or part.unparsed.any() for part in parts) or np.isnan(parts[0].values).all():
            continue
        if name != target or any(part.style for part in parts):  # the target may hold labels
            for (table, own_name), part in zip(found, parts, strict=True):
                table.columns[own_name] = part.values
    return tables


def _concatenate(tables: Sequence[RawTable]) -> RawTable:
    """Join the rows of `tables`, and record which table each row came from."""
    first = tables[0]
    columns = {
        name: cells.concatenate([_same_column(table, name, first) for table in tables])
        for name in first.columns
    }
    matrix, matrix_names = _stack_sparse(tables)
    return replace(
        first,
        columns=columns,
        lines=np.concatenate([table.lines for table in tables]),
        codes={},
        ordered=_fullest_orders(tables),
        decimal=first.decimal if all(table.decimal for table in tables) else None,
        seen_decimals=frozenset().union(*(table.seen_decimals for table in tables)),
        matrix=matrix,
        matrix_names=matrix_names,
        notices=tuple(
            notice for table in tables for notice in (*table.notices, *_extra_columns_notices(table, first))
        ),
        parts=tuple((table.source, table.unit) for table in tables),
        part_of=np.repeat(np.arange(len(tables)), [table.rows for table in tables]),
        cache={},
    )


def _fullest_orders(tables: Sequence[RawTable]) -> dict[str, tuple[str, ...]]:
    """Return, for each column that the first table declares ordered, the longest order of any table."""
    return {
        name: max((table.ordered.get(table.lookup(name) or name, ()) for table in tables), key=len)
        for name in tables[0].ordered
    }


def _same_column(table: RawTable, name: str, first: RawTable) -> Cells:
    found = table.lookup(name)
    if found not in table.columns:
        raise InputError(
            f"{table.source}: the column {name!r} of {first.source} is missing. "
            f"Add it, or set {format_setting('drop', name)}. {table.describe_columns()}"
        )
    if name.isdigit() and len(table.columns) > len(first.columns):
        raise InputError(
            f"{table.source} has {len(table.columns)} columns and {first.source} has {len(first.columns)}. "
            "Files without a header must have the same columns."
        )
    return table.columns[found]


def _extra_columns_notices(table: RawTable, first: RawTable) -> list[Notice]:
    extra = [name for name in table.columns if first.lookup(name) is None]
    message = f"{table.source}: ignored {format_names(extra)}, which {first.source} does not have."
    return [Notice("note", "extra_columns", message)] if extra else []


def _stack_sparse(tables: Sequence[RawTable]) -> tuple[Any, tuple[str, ...]]:
    """Return the stacked sparse columns and their names.

    The names are united, because a sparse file does not mention a column that is all zeros in it.
    """
    if all(table.matrix is None for table in tables):
        return None, ()
    if any(table.matrix is None for table in tables):
        raise InputError(f"{tables[0].source}: only some of its files are sparse. Save all in one format.")
    names = list(dict.fromkeys(name for table in tables for name in table.matrix_names))
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    position = {name: j for j, name in enumerate(names)}
    blocks = []
    for table in tables:
        moved = np.array([position[name] for name in table.matrix_names], dtype=np.int32)
        parts = (table.matrix.data, moved[table.matrix.indices], table.matrix.indptr)
        blocks.append(sparse.csr_matrix(parts, shape=(table.rows, len(names))))
    return sparse.vstack(blocks, format="csr"), tuple(names)
