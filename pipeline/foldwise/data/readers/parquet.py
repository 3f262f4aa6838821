"""Parquet, through Arrow."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.data import cells
from foldwise.data.table import (
    BYTES_PER_CELL,
    RawTable,
    check_decompressed_size,
    check_distinct_names,
    no_rows_error,
)
from foldwise.errors import InputError
from foldwise.limits import Limits

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, source: str, limits: Limits) -> RawTable:
    """Read a Parquet file.

    Its dictionary columns are categorical or ordered, and an unnamed pandas index is left out.
    """
    from pyarrow import parquet

    # pandas tells Arrow of its periods and intervals on their first use; until then they read as numbers.
    pa.array(pd.array([pd.Period("2000")]))
    try:
        # Arrow gets a copy: its threads abort the process if they release Python's memory as it exits.
        copy = pa.BufferOutputStream()
        copy.write(data)
        file = parquet.ParquetFile(pa.BufferReader(copy.getvalue()))
        facts = file.metadata
        stored = sum(facts.row_group(number).total_byte_size for number in range(facts.num_row_groups))
        check_decompressed_size(
            max(stored, facts.num_rows * facts.num_columns * BYTES_PER_CELL), source, limits
        )
        table = file.read()
        table.validate(full=True)
        names = [cells.clean_text(name) for name in table.column_names]
        check_distinct_names(names, source)
        arrays = {n: a for n, a in zip(names, table.columns, strict=True) if not _PANDAS_INDEX.fullmatch(n)}
        columns = {name: cells.from_arrow(array) for name, array in arrays.items()}
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: not a Parquet file that can be read ({error}). Save it again.") from None
    if not table.num_rows:
        raise no_rows_error(source)
    declared = frozenset(name for name, array in arrays.items() if pa.types.is_dictionary(array.type))
    ordered = {
        name: _levels(arrays[name]) for name in arrays if name in declared and arrays[name].type.ordered
    }
    nested = frozenset(name for name, array in arrays.items() if pa.types.is_nested(array.type))
    return RawTable(source, columns, np.arange(table.num_rows) + 1, "row", declared, ordered, nested=nested)


def _levels(column: pa.ChunkedArray) -> tuple[str, ...]:
    return cells.texts(cells.from_arrow(column.unify_dictionaries().chunk(0).dictionary))
