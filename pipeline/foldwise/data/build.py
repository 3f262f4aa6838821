"""Building a Dataset from files, tables, a DataFrame or arrays.

Files and DataFrames become tables, in which the entry names the target and the other special columns.
Arrays come with those already apart. Both ways end in `_assemble`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from foldwise.data.columns.inputs import InputContext, Inputs, inputs_from_array, read_inputs
from foldwise.data.columns.orders import with_orders
from foldwise.data.columns.per_row import ROW_COLUMNS, GivenSplits, RowColumn, read_folds, read_row_data
from foldwise.data.columns.roles import with_roles
from foldwise.data.columns.target import Target, check_target, choose_positive, read_exact_target, read_target
from foldwise.data.columns.written import id_notices, read_source_rows, read_subgroups, with_positions
from foldwise.data.dataset import Dataset, Notice, Task
from foldwise.data.entry import Entry, parse_entry
from foldwise.data.held_out import stack_arrays, stack_frames
from foldwise.data.readers.files import c45_test_file, load_table, resolve_path, without_compression
from foldwise.data.readers.reader_keys import check_reader_keys
from foldwise.data.row_marks import marks_of_table
from foldwise.data.source_rows import Subgroups
from foldwise.data.stacking import stack_tables
from foldwise.data.table import RawTable, check_distinct_names, table_from_frame, with_dense_columns
from foldwise.errors import InputError, check_keys
from foldwise.formatting import count
from foldwise.limits import Limits

Tables: TypeAlias = RawTable | pd.DataFrame | Sequence[RawTable | pd.DataFrame]


@dataclass(frozen=True)
class Roles:
    """The columns that an entry names, spelled as the table spells them."""

    target: str
    per_row: dict[RowColumn, str]
    split_column: str | None  # the fold column or the role column
    numeric: frozenset[str]
    categorical: frozenset[str]
    ordered: dict[str, tuple[str, ...]]  # these are among the categorical ones
    drop: frozenset[str]
    id: str | None
    subgroups: dict[str, tuple[float, ...]]  # they stay inputs, unless dropped

    @property
    def special(self) -> set[str]:
        """The columns that have another use than being an input."""
        return {name for name in (self.target, *self.per_row.values(), self.id, self.split_column) if name}

    @property
    def label_columns(self) -> set[str]:
        """The columns, besides the target, whose values must keep their spelling: 007 is not 7."""
        per_row = [name for column, name in self.per_row.items() if column.holds_labels]
        return {name for name in (*per_row, self.id, self.split_column, *self.categorical) if name}


def default_name(path: Path) -> str:
    """Return the name of a data set whose entry gives none: its first file's, without the suffixes."""
    return without_compression(path).stem


def load_file(entry: Mapping[str, Any] | Entry, base: Path, limits: Limits) -> Dataset:
    """Read the files of `entry`, whose paths are relative to `base`."""
    entry = parse_entry(entry)
    if not entry.path:
        raise InputError(
            f"Data set {entry.name or 'entry'!r}: path is missing. Name the file that holds the data."
        )
    train, test = ([resolve_path(path, base) for path in paths] for paths in (entry.path, entry.test_path))
    entry = entry.model_copy(update={"name": entry.name or default_name(train[0])})
    per_row = [getattr(entry, column.key) for column in ROW_COLUMNS if column.holds_labels]
    label_columns = [
        name for name in (entry.target, *per_row, entry.id, entry.split_column, *entry.categorical) if name
    ]
    label_columns += entry.ordered
    tables: dict[Path, RawTable] = {}

    def read(path: Path) -> RawTable:
        if path.resolve() not in tables:
            tables[path.resolve()] = load_table(path, entry.options, limits, entry.target, label_columns)
        return tables[path.resolve()]

    notices = []
    splits_are_given = bool(test or entry.split_column)
    if len(train) == 1 and not splits_are_given and (found := c45_test_file(train[0], read(train[0]))):
        test = [found]
        notices.append(Notice("note", "test_file", f"{found.name} is the test set, as is usual in C4.5."))
    notices += check_reader_keys(
        entry.options, [read(path).format for path in (*train, *test)], _where(entry)
    )
    dataset = build_dataset(entry, [read(path) for path in train], [read(path) for path in test], limits)
    source = ", ".join(dict.fromkeys(path.name for path in (*train, *test)))
    return replace(dataset, notices=(*notices, *dataset.notices), about={"source": source, **dataset.about})


def build_dataset(
    entry: Mapping[str, Any] | Entry, train: Tables, test: Tables = (), limits: Limits | None = None
) -> Dataset:
    """Build a Dataset from one or more tables or DataFrames. The entry's paths are not read.

    Without `test`, the tables of `train` are stacked. With it they pair up, and each pair is a given split;
    a single table on one side is paired with each on the other.
    """
    return _from_tables(parse_entry(entry), train, test, limits or Limits())[0]


def from_frame(
    frame: pd.DataFrame, entry: Mapping[str, Any] | Entry, limits: Limits | None = None, test_data: Any = None
) -> Dataset:
    """Build a Dataset from a DataFrame that holds the target too, as if it were a file with that entry."""
    entry, train, test = parse_entry(entry), frame, []
    if entry.path or entry.test_path:
        raise InputError(f"{_where(entry)} is a DataFrame, so it takes no path or test_path. Use test_data.")
    notices = check_reader_keys(entry.options, (), _where(entry))
    if test_data is not None:
        if entry.split_column:
            raise InputError(f"{_where(entry)}: both test_data and a column give the splits. Keep one.")
        frame, test = stack_frames(frame, test_data, _where(entry)), [test_data]
    dataset, roles, has_target = _from_tables(entry, train, test, limits or Limits())
    dataset = replace(dataset, notices=(*notices, *dataset.notices))
    unused = roles.special | roles.drop
    inputs = frame.loc[:, [str(name) not in unused for name in frame.columns]]
    return replace(dataset, frame=inputs if has_target.all() else inputs[has_target])


def from_arrays(
    name: str,
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    positive: object = None,
    weight_use: str | None = None,
    subgroups: Any = None,
    limits: Limits | None = None,
    test_data: Any = None,
    **per_row: Any,
) -> Dataset:
    """Build a Dataset from what scikit-learn would take. Rows are matched by position, and none is dropped.

    `per_row` holds further arrays under the `argument` of their `RowColumn`, such as `groups`, and `id`. If
    `X` is a DataFrame, these and `y` may also name columns of it, as `subgroups` must.
    """
    entry = parse_entry(
        {"name": name, "task": task, "positive": positive, "weight_use": weight_use, "subgroups": subgroups}
    )
    where = _where(entry)
    check_keys(per_row, [*(column.argument for column in ROW_COLUMNS), "id"], where)
    if y is None:
        raise InputError(f"{where}: y is None. Give the value to predict for each row.")
    given = {"y": y} | {key: values for key, values in per_row.items() if values is not None}
    trained = None
    if test_data is not None:
        X, given, trained = stack_arrays(X, given, test_data, where)
    whole = X
    X, given = _split_off_columns(X, given, where)
    inputs = inputs_from_array(X, where, limits or Limits())
    series = {key: _as_series(values, key, X, inputs.X.shape[0], where) for key, values in given.items()}
    table = table_from_frame(pd.DataFrame(series), where)
    target = read_exact_target(series["y"], table, entry)
    check_target(where, target)
    columns = {column: column.argument for column in ROW_COLUMNS if column.argument in series}
    subgroups = _subgroups_of_frame(whole, entry, given)
    id_name = "id" if "id" in series else None
    named = {column.key: column.argument for column in columns} | ({"id": "id"} if id_name else {})
    return replace(
        _assemble(entry, target, inputs, table, columns, id_name, subgroups, slice(trained)),
        given_splits=() if trained is None else ((np.arange(trained), np.arange(trained, table.rows)),),
        frame=X if isinstance(X, pd.DataFrame) else None,
        about={key: str(series[argument].name or key) for key, argument in named.items()},
    )


def _assemble(
    entry: Entry,
    target: Target,
    inputs: Inputs,
    table: RawTable,
    per_row: Mapping[RowColumn, str],
    id_name: str | None,
    subgroups: dict[str, Subgroups],
    training: slice = slice(None),
) -> Dataset:
    """Join the target and the inputs with the `per_row` columns of `table`, and choose the positive class."""
    positive, notices = choose_positive(_where(entry), target.classes, target.y[training], entry.positive)
    row_data = read_row_data(table, target.y, per_row, entry)
    named = {column.key: name for column, name in per_row.items()} | ({"id": id_name} if id_name else {})
    source_rows = read_source_rows(table, named, subgroups, entry.options)
    return Dataset(
        name=entry.name or "data",
        task=target.task,
        X=inputs.X,
        row_data=row_data,
        columns=inputs.columns,
        target=target.name,
        classes=target.classes,
        label_type=target.label_type,
        positive=positive,
        notices=(
            *table.notices,
            *target.notices,
            *notices,
            *inputs.notices,
            *id_notices(source_rows, id_name),
        ),
        about=named,
        source_rows=source_rows,
    )


def _where(entry: Entry) -> str:
    return f"Data set {entry.name or 'data'!r}"


# Tables


def _from_tables(
    entry: Entry, train: Tables, test: Tables, limits: Limits
) -> tuple[Dataset, Roles, np.ndarray]:
    """Return the Dataset, the roles of the tables' columns, and a mask of their rows that were kept."""
    tables, pairs = _pair_tables(train, test, _where(entry))
    roles = _find_roles(tables[0], entry)
    marks = marks_of_table(tables[0], roles.target, roles.special - {roles.target})
    amounts = roles.numeric | ({roles.target} if entry.task == "regression" else set())
    tables = [_drop_columns(table.with_codes(amounts), roles) for table in tables]
    table = stack_tables(tables, roles.target, roles.label_columns, entry.options)
    table = with_orders(table, roles.ordered, entry.options)

    target = read_target(table, roles.target, entry, _declared_task(table, roles))
    has_target = target.present
    table = table.with_notices(*_target_notices(table, entry, target))
    if not has_target.all():
        table, target = table.take(np.flatnonzero(has_target)), target.without_missing()
    check_target(table.source, target)

    splits, training = _splits_from_pairs(table, pairs)
    context = InputContext(table, entry.options, training, roles.numeric, roles.categorical)
    special = roles.special | roles.drop
    inputs = read_inputs(context, [name for name in table.columns if name not in special], limits)
    if not inputs.columns:
        reasons = "".join(f" {notice.message}" for notice in inputs.notices)
        raise InputError(
            f"{table.source}: no column is left as an input.{reasons} {table.describe_columns()}"
        )

    subgroups = read_subgroups(table, roles.subgroups, entry.options, roles.label_columns)
    dataset = _assemble(entry, target, inputs, table, roles.per_row, roles.id, subgroups, training)
    assert dataset.source_rows is not None
    dataset = replace(
        dataset,
        source_rows=with_positions(dataset.source_rows, tables, has_target),
        row_marks=marks,
        dropped_rows=tuple(np.flatnonzero(~has_target).tolist()),
    )
    if roles.split_column and entry.role_column:
        return with_roles(dataset, table, roles.split_column, entry.options), roles, has_target
    if roles.split_column:
        splits, notices = read_folds(table, roles.split_column, entry.options)
        about = dataset.about | {"fold_column": roles.split_column}
        dataset = replace(dataset, notices=(*dataset.notices, *notices), about=about)
    return replace(dataset, given_splits=splits), roles, has_target


def _pair_tables(train: Tables, test: Tables, where: str) -> tuple[list[RawTable], list[tuple[int, int]]]:
    """Return the distinct tables, training ones first, and the positions of each (train, test) pair."""
    trains, tests = (
        [side] if isinstance(side, RawTable | pd.DataFrame) else list(side) for side in (train, test)
    )
    if len(trains) != len(tests) and min(len(trains), len(tests)) > 1:
        raise InputError(
            f"{where}: {len(trains)} training files but {len(tests)} test files. Give as many of each."
        )
    distinct = {id(table): table for table in (*trains, *tests)}
    position = {key: number for number, key in enumerate(distinct)}
    tables = [
        table if isinstance(table, RawTable) else table_from_frame(table, where)
        for table in distinct.values()
    ]
    pairs = [
        (position[id(trains[i % len(trains)])], position[id(tests[i % len(tests)])])
        for i in range(max(len(trains), len(tests)) if tests else 0)
    ]
    if any(first == second for first, second in pairs):
        raise InputError(f"{where}: path and test_path are the same file. Test rows must be other rows.")
    return tables, pairs


def _find_roles(table: RawTable, entry: Entry) -> Roles:
    """Look up the columns that the entry names. Where it names none, the file's format may."""
    target = entry.target or table.target
    if not target:
        raise InputError(
            f"{table.source}: name the column to predict, with target=COLUMN. {table.describe_columns()}"
        )
    defaults = {key: name for key, name in table.row_columns.items() if name not in entry.drop}
    per_row = {column: getattr(entry, column.key) or defaults.get(column.key) for column in ROW_COLUMNS}
    split_key = "role_column" if entry.role_column else "fold_column"
    ordered = {table.find(name, "ordered"): levels for name, levels in entry.ordered.items()}
    for name in entry.options.column_missing:
        table.find(name, "missing")
    roles = Roles(
        target=table.find(target, "target"),
        per_row={column: table.find(name, column.key) for column, name in per_row.items() if name},
        split_column=table.find(entry.split_column, split_key) if entry.split_column else None,
        numeric=frozenset(table.find(name, "numeric") for name in entry.numeric),
        categorical=frozenset(table.find(name, "categorical") for name in entry.categorical).union(ordered),
        ordered=ordered,
        drop=frozenset(table.find(name, "drop") for name in entry.drop),
        id=table.find(entry.id, "id") if entry.id else None,
        subgroups={table.find(name, "subgroups"): cuts for name, cuts in entry.subgroups.items()},
    )
    if roles.target in {*roles.per_row.values(), roles.id, roles.split_column, *roles.drop}:
        others = ", ".join(f"the {key}" for key in (*(column.key for column in ROW_COLUMNS), "id"))
        raise InputError(
            f"{table.source}: {roles.target!r} is the target, so it cannot also be dropped, or be {others} "
            "or the fold column or the role column."
        )
    if both := roles.numeric & roles.categorical:
        other = "ordered" if min(both) in ordered else "categorical"
        raise InputError(f"{table.source}: {min(both)!r} is listed as both numeric and {other}. Keep one.")
    return roles


def _drop_columns(table: RawTable, roles: Roles) -> RawTable:
    table = with_dense_columns(table, roles.special | roles.drop | roles.categorical)
    dropped = {table.lookup(name) for name in roles.drop - roles.special - roles.subgroups.keys()}
    return replace(
        table, columns={name: column for name, column in table.columns.items() if name not in dropped}
    )


def _declared_task(table: RawTable, roles: Roles) -> Task | None:
    """Return the task that follows from the target being declared numeric or categorical, if it is."""
    if roles.target in roles.numeric:
        return "regression"
    return "classification" if roles.target in roles.categorical | table.categorical else None


def _target_notices(table: RawTable, entry: Entry, target: Target) -> list[Notice]:
    name, notices = target.name, []
    if entry.target is None:
        message = f"The target is {name!r}, as is usual in this format. Set target to choose another."
        notices.append(Notice("note", "target", message))
    if missing := int((~target.present).sum()):
        row = int(np.argmin(target.present))
        written = table.cell(name, row)
        first = table.locate(row) + (f", which has {written!r}" if written else "")
        message = f"Dropped {count(missing, 'row')} without a value for {name!r} (the first: {first})."
        notices.append(Notice("warning" if 10 * missing > table.rows else "note", "missing_target", message))
    return notices


def _splits_from_pairs(table: RawTable, pairs: Sequence[tuple[int, int]]) -> tuple[GivenSplits, slice]:
    """Return the rows of each pair in the stacked `table`, and the rows of all its training tables."""
    if not pairs or table.part_of is None:
        return (), slice(None)
    rows = [np.flatnonzero(table.part_of == part) for part in range(len(table.parts))]
    for (source, _), found in zip(table.parts, rows, strict=True):
        if not found.size:
            raise InputError(f"{source}: no row has a target, so it cannot be used to train or to test.")
    last = max(train for train, _ in pairs)
    return tuple((rows[train], rows[test]) for train, test in pairs), slice(int(rows[last][-1]) + 1)


# Arrays


def _split_off_columns(X: Any, given: dict[str, Any], where: str) -> tuple[Any, dict[str, Any]]:
    """Return `X` without the columns that `given` refers to, and `given` with names replaced by columns."""
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "to_pandas"):  # Polars and Arrow
            return _split_off_columns(X.to_pandas(), given, where)
        return X, given
    check_distinct_names([str(name) for name in X.columns], where)
    given, used = dict(given), set()
    for key, value in given.items():
        if isinstance(value, str):
            if value not in X.columns:
                raise InputError(
                    f"{where}: X has no column {value!r} for {key}. It has {list(X.columns)[:25]}."
                )
            given[key] = X[value]
            used.add(value)
        elif key != "y" and isinstance(value, pd.Series) and value.name in X and X[value.name].equals(value):
            used.add(value.name)
    return (X.drop(columns=list(used)) if used else X), given


def _subgroups_of_frame(X: Any, entry: Entry, given: Mapping[str, Any]) -> dict[str, Subgroups]:
    """Read the subgroups from the columns of `X`, some of which are `given` for another use."""
    if not entry.subgroups:
        return {}
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        raise InputError(f"{_where(entry)}: subgroups names columns, and X has none. Give X as a DataFrame.")
    table = table_from_frame(X, _where(entry))
    cuts = {table.find(name, "subgroups"): at for name, at in entry.subgroups.items()}
    return read_subgroups(table, cuts, entry.options, [str(getattr(given.get("groups"), "name", ""))])


def _as_series(values: Any, key: str, X: Any, rows: int, where: str) -> pd.Series:
    """Return `values` as a Series indexed by position, after checking that they match the rows of `X`."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        array = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
        if array.ndim != 1 and array.shape[1:] != (1,):
            raise InputError(f"{where}: {key} has shape {array.shape}. Give one value for each row.")
        values = pd.Series(array.ravel()).infer_objects()
    elif (
        isinstance(values, pd.Series) and isinstance(X, pd.DataFrame) and _is_shuffled(values.index, X.index)
    ):
        raise InputError(
            f"{where}: {key} has the index of X in another order, and rows are matched by position. "
            f"Pass {key}.loc[X.index], or {key}.to_numpy() if the positions are right."
        )
    if len(values) != rows:
        raise InputError(
            f"{where}: X has {count(rows, 'row')} but {key} has {len(values):,}. They must agree."
        )
    return pd.Series(values).reset_index(drop=True)


def _is_shuffled(index: pd.Index, other: pd.Index) -> bool:
    return len(index) == len(other) and not index.equals(other) and bool(index.isin(other).all())
