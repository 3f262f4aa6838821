"""Workbooks: .xlsx through openpyxl, and the rarer kinds through calamine."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from foldwise.data.columns.dates import are_serial_dates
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
from foldwise.data.readers.merged_cells import Merge, SheetRow, fill_across, fill_down
from foldwise.data.table import (
    BYTES_PER_CELL,
    RawTable,
    check_decompressed_size,
    format_names,
    normalize_name,
)
from foldwise.errors import InputError, suggest
from foldwise.formatting import count
from foldwise.limits import Limits

_STRICT = b"purl.oclc.org/ooxml"  # the namespace of Strict workbooks, which openpyxl does not know
_MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


@dataclass(frozen=True)
class _Sheet:
    rows: Callable[[], Iterable[Sequence[Any]]]
    merges: Callable[[], list[Merge]]
    epoch: datetime.datetime | None = None  # the date whose serial number is 0, if the library tells


Sheets = dict[str, _Sheet]


def read_excel(
    data: bytes, source: str, options: ReadOptions, limits: Limits, header_hint: str | None
) -> RawTable:
    """Read one sheet of a workbook. `header_hint`, the name of a column, helps to find sheet and header."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions that it drops
            sheets = _open(data, source, limits)
            name = _choose_sheet(sheets, source, options.sheet, header_hint)
            records = list(skip_preamble(_records(sheets[name].rows()), options))
            merges = sheets[name].merges()
    except InputError:
        raise
    except Exception as error:  # the libraries raise whatever their parsers run into
        advice = (
            "Remove its password" if "password" in str(error).lower() else "Save it again as .xlsx or CSV"
        )
        raise InputError(f"{source}: not a workbook that can be read ({error}). {advice}.") from None
    where = source if len(sheets) == 1 else f"{source}, sheet {name!r}"
    records = records[: max(len(records) - options.footer, 0)]
    table = _table(records, merges, sheets[name].epoch, where, options, limits, header_hint)
    if len(sheets) > 1 and options.sheet is None:
        message = f"{source}: read the sheet {name!r} of {format_names(sheets)}. Set sheet to choose another."
        table = table.with_notices(Notice("note", "sheet", message))
    return table


def _open(data: bytes, source: str, limits: Limits) -> Sheets:
    """Return the sheets by name, none of them read yet."""
    is_usual = False
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_decompressed_size(sum(member.file_size for member in archive.infolist()), source, limits)
            is_usual = "xl/workbook.xml" in archive.namelist() and _STRICT not in archive.read(
                "xl/workbook.xml"
            )
    if is_usual:
        from openpyxl import load_workbook

        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs state a wrong extent, which would cut the table short
        return {
            sheet.title: _Sheet(
                partial(sheet.iter_rows, values_only=True), partial(_merges, sheet), workbook.epoch
            )
            for sheet in workbook.worksheets
        }
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise InputError(
            f"{source}: this kind of workbook needs: pip install python-calamine. "
            "Or save it as an ordinary .xlsx."
        ) from None
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def rows(name: str) -> Iterable[Sequence[Any]]:
        cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        return ([None if cell == "" else cell for cell in row] for row in cells)

    def merges(name: str) -> list[Merge]:
        ranges = book.get_sheet_by_name(name).merged_cell_ranges or ()
        return [Merge(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in ranges]

    return {name: _Sheet(partial(rows, name), partial(merges, name)) for name in book.sheet_names}


def _merges(sheet: Any) -> list[Merge]:
    """Return the merged ranges from a sheet's XML, since openpyxl's streaming reader drops them."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as xml:
        ranges = [range_boundaries(found.decode()) for found in _MERGE.findall(xml.read())]
    return [Merge(top, left - 1, bottom, right - 1) for left, top, right, bottom in ranges]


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
    heads = {
        name: [row for _, row in islice(_records(sheet.rows()), HEAD_ROWS)] for name, sheet in sheets.items()
    }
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
    records: list[Record],
    merges: list[Merge],
    epoch: datetime.datetime | None,
    source: str,
    options: ReadOptions,
    limits: Limits,
    header_hint: str | None,
) -> RawTable:
    width = max((len(row) for _, row in records), default=0)
    check_decompressed_size(width * len(records) * BYTES_PER_CELL, source, limits)
    margin = min((next(j for j, cell in enumerate(row) if cell is not None) for _, row in records), default=0)
    rows = [(line, [*row[margin:], *[None] * (width - len(row))]) for line, row in records]
    filled = fill_down(rows, merges, margin)
    layout = find_layout(rows[:HEAD_ROWS], source, options, header_hint)
    layout = replace(layout, names=layout.names + [""] * (width - margin - len(layout.names)))
    rows = rows[layout.first :]
    filled += fill_across(rows, merges, margin, layout.names)
    if epoch is not None:
        _restore_dates(rows, epoch)
    columns, lines = records_to_columns(rows, width - margin, source)
    table = table_from_columns(source, layout, columns, lines, "row")
    message = f"{source}: gave {count(filled, 'merged cell')} the value shown across them."
    return table.with_notices(Notice("note", "merged_cells", message)) if filled else table


def _restore_dates(rows: list[SheetRow], epoch: datetime.datetime) -> None:
    """Turn serial numbers into dates in a column that has dates too, where they only lack the format."""
    for j, column in enumerate(zip(*(row for _, row in rows), strict=True)):
        if datetime.datetime not in set(map(type, column)):
            continue
        serials = {i: cell for i, cell in enumerate(column) if type(cell) in (int, float) and cell > 0}
        if are_serial_dates(np.array(list(serials.values()), dtype=float)):
            for i, serial in serials.items():
                rows[i][1][j] = epoch + datetime.timedelta(seconds=round(serial * 86_400))
