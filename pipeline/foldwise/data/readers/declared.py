"""What ARFF and C4.5 files share: attributes that are declared before the data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.columns.labels import plain_number
from foldwise.data.columns.numbers import read_numbers, unparsed_error
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.date_patterns import read_patterned_dates
from foldwise.data.readers.layout import Record, records_to_columns
from foldwise.data.table import RawTable, check_distinct_names, format_names
from foldwise.errors import InputError
from foldwise.formatting import count


@dataclass(frozen=True)
class Attribute:
    """A column as the file declares it."""

    name: str
    kind: str  # "numeric", "nominal", or "text" for strings and dates
    levels: tuple[str, ...] = ()  # of a nominal one; empty if any value will do
    ordered: bool = False
    date_pattern: str = ""  # of a text one that holds dates, as Java writes it: yy-MM-dd


def declared_table(
    records: Iterable[Record], attributes: Sequence[Attribute], source: str, options: ReadOptions
) -> RawTable:
    """Return `records`, whose missing cells are None, as a table checked against the declarations."""
    names = [attribute.name for attribute in attributes]
    check_distinct_names(names, source)
    columns, lines = records_to_columns(_check_widths(records, len(names), source), len(names), source)
    nominal = frozenset(attribute.name for attribute in attributes if attribute.kind == "nominal")
    table = RawTable(source, dict(zip(names, columns, strict=True)), lines, categorical=nominal)
    checked = {attribute.name: _as_declared(table, attribute, options) for attribute in attributes}
    ordered = {attribute.name: attribute.levels for attribute in attributes if attribute.ordered}
    return RawTable(source, checked, lines, categorical=nominal, ordered=ordered, target=names[-1])


def _check_widths(records: Iterable[Record], width: int, source: str) -> Iterable[Record]:
    for line, row in records:
        if len(row) != width:
            raise InputError(
                f"{source}, line {line}: {count(len(row), 'value')}, but {count(width, 'attribute')} "
                "declared. Correct the row, or the declarations."
            )
        yield line, row


def _canonical_level(level: str) -> str:
    return plain_number(cells.clean_text(level))


def _as_declared(table: RawTable, attribute: Attribute, options: ReadOptions) -> Cells:
    """Return a column as the type that was declared, or refuse a cell that does not fit."""
    column, options = table.columns[attribute.name], table.options_for(attribute.name, options)
    if attribute.kind == "numeric":
        numbers = read_numbers(table, attribute.name, ReadOptions(decimal=".", missing=options.missing))
        if numbers.unparsed.any():
            raise unparsed_error(table, attribute.name, numbers.unparsed, "numbers")
        return numbers.values
    column = cells.as_text(column)
    if attribute.date_pattern:
        return read_patterned_dates(table, attribute.name, attribute.date_pattern, options)
    if attribute.levels:
        known = {*map(_canonical_level, attribute.levels), *options.missing}
        unknown = [
            text for text in column.drop_null().unique().to_pylist() if _canonical_level(text) not in known
        ]
        if unknown:
            unparsed = np.asarray(cells.is_in(column, unknown))
            raise unparsed_error(table, attribute.name, unparsed, f"one of {format_names(attribute.levels)}")
    return pc.fill_null(column, pa.scalar("?", cells.TEXT)) if "?" in options.not_missing else column
