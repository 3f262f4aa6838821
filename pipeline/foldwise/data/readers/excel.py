"""Workbooks: .xlsx through openpyxl, and the rarer kinds through calamine."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.layout import (
    HEAD_ROWS,
    Record,
    find_layout,
    is_blank,
    records_to_columns,
    skip_preamble,
    table_from_columns,
    text_of,
)
from foldwise.data.table import RawTable, check_decompressed_size, format_names, normalize_name
from foldwise.errors import InputError, suggest
from foldwise.limits import Limits

Sheets = dict[str, Callable[[], Iterable[Sequence[Any]]]]
_BYTES_PER_CELL = 8


def read_excel(
    data: bytes, source: str, options: ReadOptions, limits: Limits, header_hint: str | None
) -> RawTable:
    """Read one sheet of a workbook. `header_hint`, the name of a column, helps to find sheet and header."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions that it drops
            sheets = _open(data, source, limits)
            name = _choose_sheet(sheets, source, options.sheet, header_hint)
            records = list(skip_preamble(_records(sheets[name]()), options))
    except InputError:
        raise
    except Exception as error:  # the libraries raise whatever their parsers run into
        raise InputError(
            f"{source}: not a workbook that can be read ({error}). Remove any password and save it as .xlsx."
        ) from None
    where = source if len(sheets) == 1 else f"{source}, sheet {name!r}"
    table = _table(records[: max(len(records) - options.footer, 0)], where, options, limits, header_hint)
    if len(sheets) > 1 and options.sheet is None:
        message = f"{source}: read the sheet {name!r} of {format_names(sheets)}. Set sheet to choose another."
        table = table.with_notices(Notice("note", "sheet", message))
    return table


def _open(data: bytes, source: str, limits: Limits) -> Sheets:
    """Return, by sheet name, a function that yields the sheet's rows."""
    members = []
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_decompressed_size(sum(member.file_size for member in archive.infolist()), source, limits)
            members = archive.namelist()
    if "xl/workbook.xml" in members:
        from openpyxl import load_workbook

        sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong extent, which would cut the table short
        return {sheet.title: partial(sheet.iter_rows, values_only=True) for sheet in sheets}
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise InputError(
            f"{source}: this kind of workbook needs: pip install python-calamine. Or save it as .xlsx."
        ) from None
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def rows(name: str) -> Iterable[Sequence[Any]]:
        cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        return ([None if cell == "" else cell for cell in row] for row in cells)

    return {name: partial(rows, name) for name in book.sheet_names}


def _choose_sheet(sheets: Sheets, source: str, wanted: str | None, header_hint: str | None) -> str:
    """Return the sheet `wanted`; else the only one with the target in it, or the only one with a table."""
    names = list(sheets)
    if wanted is not None:
        by_name = {str(number + 1): name for number, name in enumerate(names)} | {
            normalize_name(n): n for n in names
        }
        if normalize_name(wanted) not in by_name:
            raise InputError(f"{source}: there is no sheet {wanted!r}. {suggest(wanted, names)}")
        return by_name[normalize_name(wanted)]
    if len(names) == 1:
        return names[0]
    heads = {name: [row for _, row in islice(_records(rows()), HEAD_ROWS)] for name, rows in sheets.items()}
    wide = {
        name: [row for row in head if sum(cell is not None for cell in row) > 1]
        for name, head in heads.items()
    }
    tables = [name for name in names if len(wide[name]) > 1]
    named = [
        name for name in tables if header_hint and any(_is_header(row, header_hint) for row in wide[name])
    ]
    if len(found := named or tables) > 1:
        raise InputError(
            f"{source}: the sheets {format_names(found)} each hold a table. Set sheet to one of them."
        )
    return (found or names)[0]


def _is_header(row: Sequence[Any], name: str) -> bool:
    return any(normalize_name(text_of(cell)) == normalize_name(name) for cell in row)


def _records(rows: Iterable[Sequence[Any]]) -> Iterator[Record]:
    """Yield the rows that hold anything, without the empty cells at their end."""
    for line, row in enumerate(rows, 1):
        if not is_blank(row):
            end = next(end for end in range(len(row), 0, -1) if row[end - 1] is not None)
            yield line, row[:end]


def _table(
    records: list[Record], source: str, options: ReadOptions, limits: Limits, header_hint: str | None
) -> RawTable:
    width = max((len(row) for _, row in records), default=0)
    check_decompressed_size(width * len(records) * _BYTES_PER_CELL, source, limits)
    margin = min((next(j for j, cell in enumerate(row) if cell is not None) for _, row in records), default=0)
    records = [(line, [*row[margin:], *[None] * (width - len(row))]) for line, row in records]
    layout = find_layout(records[:HEAD_ROWS], source, options, header_hint)
    layout = replace(layout, names=layout.names + [""] * (width - margin - len(layout.names)))
    columns, lines = records_to_columns(records[layout.first :], width - margin, source)
    return table_from_columns(source, layout, columns, lines, "row")
