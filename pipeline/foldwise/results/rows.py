"""The rows of a data set as the user knows them: the table of `results.rows`, and the names of folds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.data.cells import cell_text
from foldwise.data.dataset import RowData
from foldwise.data.source_rows import SourceRows
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord

_FIRST_COLUMNS = ("source_row", "id", "group", "weight")


def rows_frame(source_rows: SourceRows) -> pd.DataFrame:
    """Return row, source_row, id, group, weight, the subgroup columns, file and file_row, where known."""
    known = source_rows.columns
    columns = {"row": pa.array(np.arange(len(known["source_row"])))}
    columns |= {name: known[name] for name in _FIRST_COLUMNS if name in known}
    taken = columns | known
    for name, subgroups in source_rows.subgroups.items():
        while name in taken and not taken[name].equals(subgroups.values):  # such as a body weight
            name += "_subgroup"
        columns[name] = taken[name] = subgroups.values
    return pd.DataFrame({name: _series(values) for name, values in (columns | known).items()})


def _series(values: pa.Array) -> pd.Series:
    """Whole numbers stay whole beside missing ones, since floats would round a long id."""
    if not pa.types.is_integer(values.type):
        return values.to_pandas()
    types = {pa.int64(): pd.Int64Dtype()} if values.null_count else {}
    return values.cast(pa.int64()).to_pandas(types_mapper=types.get)


def unite_source_rows(stored: Sequence[SourceRows | None]) -> SourceRows | None:
    """Join what several folders store of one data set. Where two have a column, the first decides."""
    found = [source_rows for source_rows in stored if source_rows is not None]
    if not found:
        return None
    united = SourceRows({}, {})
    for source_rows in found:
        for name, values in source_rows.columns.items():
            united.columns.setdefault(name, values)
        for name, subgroups in source_rows.subgroups.items():
            united.subgroups.setdefault(name, subgroups)
    return united


def implied_source_rows(record: DatasetRecord, row_data: RowData) -> SourceRows:
    """Return what is known where none were stored: of generated data, and in a folder of 1.0.0.

    Groups then have numbers for names, and `source_row` is unknown if rows were dropped.
    """
    dropped = any(notice["code"] == "missing_target" for notice in record.notices)
    columns = {"source_row": pa.array(np.arange(len(row_data)), mask=np.full(len(row_data), dropped))}
    if row_data.groups is not None:
        columns["group"] = pa.array(row_data.groups)
    return SourceRows(columns)


def fold_names(splits: Sequence[Split], row_data: RowData, source_rows: SourceRows | None) -> list[str]:
    """Return, for each outer split, the name of the one group that it tests, or "" if it tests several.

    The list is empty if no split has a name.
    """
    groups = row_data.groups
    if groups is None or source_rows is None or "group" not in source_rows.columns:
        return []
    written = source_rows.columns["group"]
    names = [
        "" if np.ptp(groups[split.test]) else cell_text(written[int(split.test[0])].as_py()) or ""
        for split in splits
        if split.role == "outer"
    ]
    return names if any(names) else []
