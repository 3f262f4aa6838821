"""Reading a file of new rows for a fitted model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Column, Notice
from foldwise.data.entry import Entry, parse_options
from foldwise.data.raw_rows import encode_rows
from foldwise.data.readers.files import format_suffix, load_table
from foldwise.data.table import RawTable, format_names
from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.limits import Limits

# These describe the cells of any file. The rest describe one format, and `footer` one file.
_OF_ANY_FORMAT = ("not_missing",)


def read_new_rows(
    path: Path,
    training: Entry,
    columns: Sequence[Column],
    changed: Mapping[str, Any],
    limits: Limits,
) -> RawTable:
    """Read a file as the `training` entry's was, but for the `changed` reader keys.

    It must have all of `columns`. Their cells stay text, for each `Column` to read as it did in training.
    """
    same_format = any(format_suffix(Path(file)) == format_suffix(path) for file in training.path)
    own = training.options.model_dump(exclude_defaults=True, exclude={"footer", "missing", "column_missing"})
    keys = {key: value for key, value in own.items() if same_format or key in _OF_ANY_FORMAT} | dict(changed)
    names = list(dict.fromkeys(column.source for column in columns))

    def read(keys: Mapping[str, Any]) -> RawTable:
        as_text = [*names, training.id] if training.id else names
        return load_table(path, parse_options(keys, path.name), limits, names[0], as_text)

    def read_without_target(known: Sequence[str]) -> RawTable:
        table = read(keys | {"columns": [name for name in known if name != training.target]})
        if training.target == known[-1]:  # then no column has moved
            return table
        message = (
            f"{path.name} has no header, and one column fewer than the training file. That one is taken to "
            f"be the target, {training.target!r}. If it is another, the predictions are wrong."
        )
        return table.with_notices(Notice("warning", "header", message))

    try:
        table = read(keys)
    except InputError:
        if training.target not in keys.get("columns", ()):
            raise
        table = read_without_target(keys["columns"])
    if table.is_numbered and not (keys.get("header") or "columns" in keys) and training.path:
        # Positions name the same columns only in a file of the same width.
        trained = load_table(Path(training.path[0]), training.options, limits, training.target)
        known, width = trained.names, len(table.names)
        if trained.is_numbered and width == len(known) - 1 and training.target in known:
            table = read_without_target(known)
        elif trained.is_numbered and width != len(known):
            raise InputError(
                f"{path.name} has no header and {count(width, 'column')}, where the training file has "
                f"{len(known):,}. Give it the same columns, with or without the target, or list the "
                "positions that its columns have in the training file, as in columns=[2,3,5]."
            )
    if "decimal" in changed:  # it settles what the numbers leave open, in place of the training file's mark
        table = replace(
            table, seen_decimals=frozenset({str(parse_options(keys, path.name).decimal)}), cache={}
        )
    if lacking := [name for name in names if table.lookup(name) is None]:
        raise InputError(
            f"{path.name} lacks {count(len(lacking), 'column')} that the model needs: "
            f"{format_names(lacking)}. It has {format_names(table.names)}. Add or rename them."
        )
    if not table.rows:
        raise InputError(f"{path.name} has no rows to predict.")
    return table.with_notices(*_emptiness(table, columns, path.name))


def _emptiness(table: RawTable, columns: Sequence[Column], source: str) -> list[Notice]:
    """Warn of rows and columns with no value at all, which a model predicts as readily as any."""
    X = encode_rows(table, columns)
    if sparse.issparse(X):
        return []
    missing, messages = np.isnan(X), []
    if (rows := np.flatnonzero(missing.all(axis=1))).size:
        messages.append(
            f"{source} has {count(len(rows), 'row')} with none of the model's inputs, such as new row "
            f"{rows[0] + 1:,}. Such a row is predicted too: remove it if it is not data."
        )
    empty = [column for column, is_empty in zip(columns, missing.all(axis=0), strict=True) if is_empty]
    if empty and table.rows > 1:
        names = list(dict.fromkeys(column.source for column in empty))
        messages.append(
            f"{source} has no value in {format_names(names)}. Check that it was exported in full."
        )
    return [Notice("warning", "empty_inputs", message) for message in messages]
