"""CSV and other delimited text. The csv module reads any such file; Arrow reads large regular ones faster."""

from __future__ import annotations

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.dataset import Notice
from foldwise.data.entry import WHITESPACE, ReadOptions
from foldwise.data.readers.layout import (
    HEAD_ROWS,
    Layout,
    Record,
    common_width,
    find_layout,
    is_blank,
    is_comment,
    records_to_columns,
    skip_preamble,
    table_from_columns,
)
from foldwise.data.table import RawTable, normalize_name
from foldwise.errors import InputError

MIN_BYTES_FOR_ARROW = 1 << 18
_SNIFFED_BYTES = 1 << 20
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)  # of two that fit, the one less likely to be part of a value
_DECLARED = re.compile(rb'"?sep=(.)"?[\r\n]')
_TOKEN = re.compile(r'"((?:[^"]|"")*)"(?![^ \t\r\n])|([^ \t\r\n]+)')
_ESCAPED_QUOTE = re.compile(rb"['\\]'")
_NO_BREAK_SPACE = re.compile(r"(?<!\d)\xa0|\xa0(?!\d{3}(?!\d))")  # other than between thousands
_FRACTION = re.compile(r"-?\d*[.,]\d+(?:[eE][+-]?\d+)?", re.ASCII)
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

csv.field_size_limit(2**31 - 1)  # a long text is not an error


def read_delimited(
    data: bytes,
    source: str,
    options: ReadOptions,
    header_hint: str | None = None,
    label_columns: Collection[str] = (),
) -> RawTable:
    """Read a text table from UTF-8 bytes, finding its separator and header unless `options` give them.

    `header_hint` is a name in the header. The `label_columns` are never parsed as numbers.
    """
    declared = _DECLARED.match(data)
    separator = (
        options.separator
        or (declared and declared[1].decode())
        or _detect_separator(data, source, options, header_hint)
    )
    requoted = _with_double_quotes(data, separator)
    data = requoted or data
    last_quote = data.rfind(b'"', 0)
    padded = _has_space_before_quote(data, separator, last_quote)
    records = _without_footer(
        skip_preamble(_records(data, source, separator, padded), options), options.footer
    )
    head = list(islice(records, HEAD_ROWS))
    # A row with one comma too many may have a decimal comma, but R puts its row names in quotes.
    row_names = separator != "," or (
        data.startswith(b'"') and len(head) > 1 and _starts_quoted(data, head[-1][0])
    )
    layout = find_layout(head, source, options, header_hint, row_names)
    fast = None
    if len(data) > MIN_BYTES_FOR_ARROW and not (options.footer or padded) and len(head) > layout.first:
        fast = _read_with_arrow(
            data, separator, last_quote, layout, head[layout.first :], options, label_columns
        )
    if fast is None:
        columns, lines = records_to_columns(chain(head[layout.first :], records), len(layout.names), source)
        table = table_from_columns(source, layout, columns, lines)
    else:
        columns, seen_decimals = fast
        table = table_from_columns(source, layout, columns, np.arange(len(columns[0])) + 1, "data row")
        table = replace(table, seen_decimals=seen_decimals)
    if requoted:
        table = table.with_notices(Notice("note", "layout", f"{source}: single quotes enclose its values."))
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    return replace(table, decimal=None if separator == ";" else ".")


def _starts_quoted(data: bytes, line: int) -> bool:
    return data.startswith(b'"', _line_offset(data, line))


def _with_double_quotes(data: bytes, separator: str) -> bytes | None:
    """Return a file that quotes its values as 'a b', as WEKA and SQL do, with double quotes instead.

    Return None unless every single quote that starts a value is closed where it ends: 't Hooft is a name.
    """
    start = data[:_SNIFFED_BYTES]
    if b"'" not in start or not separator.isascii():
        return None
    ends = rb" \t\r\n" if separator == WHITESPACE else re.escape(separator.encode()) + rb"\r\n"
    opening = rb"(?<![^%b])( *+)" % ends
    if not re.search(opening + b"'", start):
        return None
    quoted = re.compile(opening + rb"'((?:[^'\\\r\n]|''|\\.)*+)'(?= *(?:[%b]|\Z))" % ends)
    if re.search(opening + rb"['\"]", quoted.sub(b"", data)):
        return None
    return quoted.sub(lambda match: b'"%b"' % _ESCAPED_QUOTE.sub(b"'", match[2]).replace(b'"', b'""'), data)


def _detect_separator(data: bytes, source: str, options: ReadOptions, header_hint: str | None) -> str:
    """Return the separator that gives the most rows one width, preferring one that finds the hint."""
    start = data[:_SNIFFED_BYTES].decode(errors="ignore").encode()
    scores = {}
    for separator in _SEPARATORS:
        rows = _first_rows(start, source, separator, options)
        if len(data) > len(start) and 1 < len(rows) < HEAD_ROWS:
            rows.pop()  # it was cut short
        body = [row for row in rows if not is_comment(row)] or rows
        if body and (width := common_width(body)) > 1:
            named = header_hint and any(
                normalize_name(header_hint) in map(normalize_name, row) for row in rows[:10] if len(row) > 1
            )
            scores[separator] = sum(len(row) == width for row in body) / len(body) + (0.5 if named else 0)
    return max(scores, key=scores.__getitem__, default=",")


def _first_rows(start: bytes, source: str, separator: str, options: ReadOptions) -> list[Sequence[str]]:
    rows = []
    records = _records(start, source, separator, _has_space_before_quote(start, separator, start.rfind(b'"')))
    with suppress(InputError):  # quotes that make no sense with this separator, or that the cut left open
        for _, row in islice(skip_preamble(records, options), HEAD_ROWS):
            rows.append(row)
    return rows


def _records(data: bytes, source: str, separator: str, padded: bool) -> Iterator[Record]:
    """Yield the rows that hold anything, with their line numbers."""
    lines = io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", newline="")
    if separator == WHITESPACE:
        records: Iterator[Record] = enumerate(map(_split_on_spaces, lines), 1)
    else:
        records = _parse(lines, source, separator, padded)
    for line, row in records:
        if is_blank(row) or (len(row) == 1 and row[0].startswith("```")):
            continue
        if line > 1 or not _DECLARED.match(data):
            yield line, row


def _split_on_spaces(line: str) -> list[str]:
    if '"' not in line and line.isascii():
        return line.split()
    line = _NO_BREAK_SPACE.sub(" ", line)
    return [bare or quoted.replace('""', '"') for quoted, bare in _TOKEN.findall(line)]


def _has_space_before_quote(data: bytes, separator: str, last_quote: int) -> bool:
    """Return whether a space stands between a separator and a quote anywhere.

    A search for one byte is many times faster than for three, so it narrows the range first.
    """
    first = data.find(b" ", 0, max(last_quote, 0))
    return first >= 0 and data.find(f'{separator} "'.encode(), max(first - 4, 0), last_quote + 1) >= 0


def _parse(lines: Iterable[str], source: str, separator: str, padded: bool) -> Iterator[Record]:
    row_lines: list[str] = []

    def recording_lines() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    number = 1
    try:
        for row in csv.reader(recording_lines(), delimiter=separator, skipinitialspace=padded):
            if len(row_lines) > 1:  # a line break in a value, unless an unclosed quote has swallowed rows
                list(csv.reader(row_lines, delimiter=separator, skipinitialspace=padded, strict=True))
            yield number, row
            number += len(row_lines)
            row_lines.clear()
    except csv.Error:
        raise InputError(
            f"{source}, line {number}: a double quote opens a value and is not closed where the value ends. "
            'Close it, and write a quote within a value twice: "5"" disk".'
        ) from None


def _without_footer(records: Iterator[Record], rows: int) -> Iterator[Record]:
    held: deque[Record] = deque()
    for record in records:
        held.append(record)
        if len(held) > rows:
            yield held.popleft()


def _read_with_arrow(
    data: bytes,
    separator: str,
    last_quote: int,
    layout: Layout,
    head: Sequence[Record],
    options: ReadOptions,
    label_columns: Collection[str],
) -> tuple[list[Cells], frozenset[str]] | None:
    """Return the columns and the decimal mark seen in them, or None if the file is at all irregular."""
    width, start = len(layout.names), _line_offset(data, head[0][0])
    quoted = last_quote >= start
    if any(len(row) != width for _, row in head) or not separator.isascii():
        return None
    body = pa.py_buffer(data)[start:]
    if separator == WHITESPACE:
        text = body.to_pybytes()
        if quoted or not text.isascii():
            return None
        lines = text.splitlines()
        body, separator = pa.py_buffer(b"\n".join(b" ".join(line.split()) for line in lines)), " "
    decimal, floats = _float_columns(layout, head, options, label_columns)
    for numeric in (floats, set()) if floats else (floats,):
        if (table := _arrow_table(body, separator, width, quoted, decimal, numeric)) is not None:
            chunked, rows, table = dict(enumerate(table.columns)), table.num_rows, None
            columns = _without_blank_rows(
                cells.map_in_threads(partial(_pop_column, chunked), range(width), rows)
            )
            # Only the csv module tells a line break in a value from rows after an unclosed quote.
            if not len(columns[0]) or (quoted and any(map(_has_line_break, columns))):
                return None
            return columns, frozenset(decimal if numeric else "")
    return None


def _pop_column(chunked: dict[int, pa.ChunkedArray], position: int) -> Cells:
    """Remove a column from `chunked` and convert it, so that the next one can use its memory."""
    return cells.from_arrow(chunked.pop(position))


def _line_offset(data: bytes, line: int) -> int:
    ends = list(islice(re.finditer(rb"\r\n?|\n", data), line - 1))
    return ends[-1].end() if ends else 0


def _float_columns(
    layout: Layout, head: Sequence[Record], options: ReadOptions, label_columns: Collection[str]
) -> tuple[str, set[int]]:
    """Return the decimal mark, and the columns that Arrow may parse as floats.

    These have a fraction that shows the mark; whole numbers may yet prove to be codes.
    """
    kept = {normalize_name(name) for name in label_columns}
    found: dict[str, set[int]] = {".": set(), ",": set()}
    marks = chain(options.missing, *options.column_missing.values())
    by_spelling = options.not_missing or any("," in mark for mark in marks)  # such as -99,0
    for j, name in enumerate(layout.names):
        if normalize_name(name) in kept or by_spelling:
            continue
        if fraction := next(filter(_is_sure_fraction, (row[j].strip() for _, row in head)), None):
            found["," if "," in fraction else "."].add(j)
    decimal = options.decimal or max(found, key=lambda mark: len(found[mark]))
    return decimal, found[decimal]


def _is_sure_fraction(cell: str) -> bool:
    if not _FRACTION.fullmatch(cell) or _COULD_BE_THOUSANDS.fullmatch(cell):
        return False
    return float(cell.replace(",", ".")) % 1 > 0


def _arrow_table(
    body: pa.Buffer, separator: str, width: int, quoted: bool, decimal: str, floats: Collection[int]
) -> pa.Table | None:
    from pyarrow import csv as arrow_csv

    names = [str(j) for j in range(width)]
    types = {name: pa.float64() if j in floats else cells.TEXT for j, name in enumerate(names)}
    block = min(max(1 << 20, width << 14), 1 << 30)  # a small one is converted while in the processor's cache
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, block_size=block),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quoted and '"', newlines_in_values=quoted),
            arrow_csv.ConvertOptions(
                column_types=types,
                null_values=sorted(cells.MISSING_TEXT | cells.MISSING_NUMBERS),
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _has_line_break(column: Cells) -> bool:
    if not cells.is_text(column) or (text := column.buffers()[2]) is None:
        return False
    characters = text.to_pybytes()
    return b"\n" in characters or b"\r" in characters


def _without_blank_rows(columns: list[Cells]) -> list[Cells]:
    blank = np.arange(len(columns[0]))
    for column in sorted(columns, key=cells.is_text):
        part = column if len(blank) == len(column) else cells.take(column, blank)
        blank = blank[~cells.matches(part, f"[^{cells.PADDING}]") if cells.is_text(part) else np.isnan(part)]
        if not blank.size:
            return columns
    rows = np.setdiff1d(np.arange(len(columns[0])), blank)
    return [cells.take(column, rows) for column in columns]
