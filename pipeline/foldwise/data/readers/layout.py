"""Finding the table in the rows of a text file or a sheet, among titles, comments, units and totals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.columns.names import UNNAMED
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable, check_distinct_names, format_names, no_rows_error, normalize_name
from foldwise.errors import InputError
from foldwise.formatting import count

Record = tuple[int, Sequence[Any]]  # the line where a row starts, and its cells

HEAD_ROWS = 100
_MAX_TITLE_ROWS = 40
_MAX_COMMENT_ROWS = 4
_COMMENT = re.compile(r"#(?:#|\s|$)")
_PROBED_COLUMNS = 200
_VALUE = re.compile(
    r"[(+\-−$€£ ]*[.,]?\d[\d.,:/'\s+\-TZ]*(?:[eE][+-]?\d+)?[%$€£) ]*|\d\d?[ -][A-Za-z]{3}[ -]\d+"
)
_PLAIN = re.compile(r"-?\d+(?:[.,]\d+)?")
_BATCH_CELLS = 1 << 20
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|totale?|average|avg\.?|mean|(average|mean) rank"
)


@dataclass(frozen=True)
class Layout:
    """Where a table's data start, and what its columns are called."""

    names: list[str]  # empty text where a column has none
    first: int  # the position of the first data row among the records
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class _Head:
    """The first rows as text, and what they show about the columns."""

    lines: list[int]
    rows: list[list[str]]  # of a wide table, the outer columns only
    width: int
    used: int  # the number of columns of `rows` that hold anything
    numeric: list[int]  # the columns of `rows` that mostly hold numbers or dates
    candidates: list[int]  # the rows that are full enough to be a header


def text_of(cell: Any) -> str:
    """Return any cell as text without padding; a missing one is empty."""
    return cells.clean_text(cell if isinstance(cell, str) else cells.cell_text(cell) or "")


def is_blank(row: Sequence[Any]) -> bool:
    """Return whether every cell of the row is empty."""
    return not any(map(text_of, row))


def is_comment(row: Sequence[Any]) -> bool:
    """Return whether the row starts with a # that is followed by a space, another # or nothing."""
    return bool(_COMMENT.match(text_of(row[0])))


def skip_preamble(records: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    """Yield `records` from the header's line on, if it is given; else without most of an opening comment."""
    if not isinstance(options.header, bool | None):
        yield from ((line, row) for line, row in records if line >= options.header)
        return
    opening = []
    records = iter(records)
    for record in records:
        opening.append(record)
        if not is_comment(record[1]):
            break
    # The last line of a comment may be the header.
    yield from chain(opening if len(opening) <= _MAX_COMMENT_ROWS else opening[-2:], records)


def common_width(rows: Sequence[Sequence[Any]]) -> int:
    """Return the usual number of cells in a row. Titles come first, so later rows count for more."""
    widths: Counter[int] = Counter()
    for position, row in enumerate(rows):
        widths[len(row)] += len(rows) + position
    return widths.most_common(1)[0][0]


# Finding the header


def find_layout(
    records: Sequence[Record],
    source: str,
    options: ReadOptions,
    header_hint: str | None,
    row_names: bool = False,
) -> Layout:
    """Find the header and the start of the data among the first non-empty `records`.

    `header_hint` is a column's name. With `row_names`, a header that is one name short may be R's.
    """
    stated = not isinstance(options.header, bool | None)
    if stated and (not records or records[0][0] != options.header):
        raise InputError(f"{source}: header is {options.header}, but that line is empty or past the end.")
    if not records:
        raise InputError(f"{source}: the file is empty. Check that it was saved or exported in full.")
    head = _survey_head(records)
    header = 0 if stated else _find_header(head, options, header_hint)
    if header is None:
        expected = options.header is False or options.columns
        first = 0 if expected else _first_data_row(head)
        names = [str(number + 1) for number in range(head.width)]
        notices = [] if expected else [_no_header_notice(source, head.width)]
        notices += _skipped_notices(source, head, first)
    else:
        first, names = (
            header + 1,
            _column_names(records[header][1], records[header + 1 :], head.width, row_names),
        )
        notices = _skipped_notices(source, head, header)
        rows, what = _rows_below_header(head, first)
        if rows:
            message = f"{source}, line {head.lines[first]}: skipped {what} below the header."
            first, notices = first + rows, [*notices, Notice("note", "layout", message)]
    if options.columns and len(options.columns) != len(names):
        raise InputError(f"{source}: it has {len(names)} columns, but columns lists {len(options.columns)}.")
    return Layout(list(options.columns) or names, first, tuple(notices))


def _survey_head(records: Sequence[Record]) -> _Head:
    width = common_width([row for _, row in records])
    half = _PROBED_COLUMNS // 2
    outer = [row if len(row) <= _PROBED_COLUMNS else [*row[:half], *row[-half:]] for _, row in records]
    rows = [[text_of(cell) for cell in row] for row in outer]
    regular = [row for row, (_, whole) in zip(rows, records, strict=True) if len(whole) == width]
    body = list(zip(*regular[len(regular) // 2 :], strict=True))
    numeric = [
        j
        for j, column in enumerate(body)
        if 2 * sum(map(_is_number_or_date, column)) > sum(map(_is_present, column))
    ]
    used = sum(any(column) for column in body)
    candidates = [
        i
        for i, (row, (_, whole)) in enumerate(zip(rows[:_MAX_TITLE_ROWS], records, strict=False))
        if 2 * sum(map(bool, row)) + (not row[0]) > used and (len(whole) >= width - 1 or _is_present(row[-1]))
        if len(whole) > 1 or width == 1
    ]
    return _Head([line for line, _ in records], rows, width, used, numeric, candidates or [0])


def _is_number_or_date(text: str) -> bool:
    return len(text) < 64 and bool(_VALUE.fullmatch(text))


def _is_present(text: str) -> bool:
    return text.lower() not in cells.MISSING_NUMBERS


def _in_numeric_columns(head: _Head, i: int) -> list[str]:
    row = head.rows[i]
    return [row[j] for j in head.numeric if j < len(row) and _is_present(row[j])]


def _find_header(head: _Head, options: ReadOptions, header_hint: str | None) -> int | None:
    """Return the position of the header among the rows, or None if there is none."""
    if options.header is False or (options.columns and options.header is None):
        return None
    if header_hint and not _is_number_or_date(header_hint):
        named = [
            i
            for i in head.candidates
            if normalize_name(header_hint) in (normalize_name(cell.lstrip("# ")) for cell in head.rows[i])
        ]
        if named:
            return max(named, key=lambda i: _name_count(head.rows[i]))
    header = _likeliest_header(head)
    return header if options.header or not _is_data(head, header) else None


def _name_count(row: Sequence[str]) -> int:
    return len(set(filter(_is_present, row))) + (not row[0])  # the corner above row names is often empty


def _likeliest_header(head: _Head) -> int:
    """Return the fullest row of words that no data row precedes; of equals, one after an empty line."""
    best = head.candidates[0]
    for i in head.candidates[1:]:
        found = _in_numeric_columns(head, i)
        if head.numeric and (not found or any(map(_is_number_or_date, found))):
            filled = sum(map(bool, head.rows[i]))
            if filled <= sum(map(bool, head.rows[best])) or filled >= head.used:
                break
            continue
        gain = _name_count(head.rows[i]) - _name_count(head.rows[best])
        after_gap = head.lines[i] > head.lines[i - 1] + 1 and head.lines[i + 1 : i + 2] == [head.lines[i] + 1]
        if head.numeric and (gain > 0 or (gain == 0 and after_gap)):
            best = i
    return best


def _is_data(head: _Head, i: int) -> bool:
    """Return whether row `i` is like those below it, so that the file has no header."""
    row, found = head.rows[i], _in_numeric_columns(head, i)
    if not all(map(_is_number_or_date, found)) or len(head.rows) == i + 1:
        return False
    words = [j for j in range(len(row)) if j not in head.numeric and row[j]]
    recurring = sum(_recurs(head, i, j) for j in words)
    if not found:
        return 2 * recurring > len(words)
    return recurring > 0 or not _are_numbered_names(head, i, bool(words))


def _recurs(head: _Head, i: int, j: int) -> bool:
    return any(below[j : j + 1] == [head.rows[i][j]] for below in head.rows[i + 1 :])


def _are_numbered_names(head: _Head, i: int, beside_words: bool) -> bool:
    """Return whether the numbers in row `i` are names, such as wavelengths.

    Such names differ from each other and from the values below them.
    """
    row, found = head.rows[i], _in_numeric_columns(head, i)
    if len(set(found)) < len(found):
        return False
    columns = [j for j in head.numeric if j < len(row) and _is_present(row[j])]
    unlike = sum(
        _is_unlike(row[j], [below[j] for below in head.rows[i + 1 :] if j < len(below)]) for j in columns
    )
    if found == [str(number) for number in range(len(found))] and not beside_words:  # as pandas names them
        return unlike > 0 or len(found) > 3
    return 2 * unlike > len(found) if beside_words else unlike == len(found) > 2


def _is_unlike(cell: str, below: Sequence[str]) -> bool:
    """Return whether `cell` is whole above fractions, or far larger than any number below."""
    numbers = [abs(float(text.replace(",", "."))) for text in (cell, *below) if _PLAIN.fullmatch(text)]
    if not _PLAIN.fullmatch(cell) or len(numbers) < 2:
        return False
    fractions = sum(not number.is_integer() for number in numbers[1:])
    return (cell.isdecimal() and fractions >= 0.9 * len(numbers[1:])) or numbers[0] > 10 * max(
        numbers[1:]
    ) > 0


def _first_data_row(head: _Head) -> int:
    numbered = (
        i for i in range(head.candidates[0]) if any(map(_is_number_or_date, _in_numeric_columns(head, i)))
    )
    return next(numbered, head.candidates[0])


def _rows_below_header(head: _Head, i: int) -> tuple[int, str]:
    """Return how many rows from `i` on still belong to the header, and what they are."""
    if i + 1 < len(head.rows) and head.rows[i + 1][0].startswith('{"ImportId"'):
        return 2, "the questions and import ids that Qualtrics writes"
    if i + 1 < len(head.rows) and all(re.fullmatch(r":?-+:?|=+", cell) for cell in head.rows[i]):
        return 1, "a rule"
    return int(_is_units(head, i)), "a row of units"


def _is_units(head: _Head, i: int) -> bool:
    if i + 1 >= len(head.rows) or not (found := _in_numeric_columns(head, i)):
        return False
    row = head.rows[i]
    if any(re.search(r"(?<![A-Za-z^])\d", cell) for cell in found):
        return False
    words = [j for j in range(len(row)) if j not in head.numeric and _is_present(row[j])]
    if any(_recurs(head, i, j) for j in words):
        return False
    # Where other columns are filled as in any row, the same word throughout is a value such as 'failed'.
    return len(set(found)) > 1 or not words or found[0][0] in "(["


def _column_names(header: Sequence[Any], below: Sequence[Record], width: int, row_names: bool) -> list[str]:
    names = [" ".join(text_of(cell).split()) for cell in header]
    if names[0] == "#" and len(names) == width + 1:  # numpy.savetxt
        return names[1:]
    names[0] = names[0].removeprefix("# ") if not names[0].startswith("# of") else names[0]
    if len(names) == width - 1 and below and all(len(row) == width for _, row in below):
        if not any(text_of(row[-1]) for _, row in below):
            return [*names, ""]
        first = [text_of(row[0]) for _, row in below]
        counted = first == [str(number + 1) for number in range(len(first))]
        # A subset keeps the numbers that its rows had.
        named = not any(map(_is_number_or_date, first)) or (
            all(map(str.isdecimal, first)) and (len(first) > 10 or _are_consecutive(first))
        )
        if counted or (row_names and named and len(set(first)) == len(first)):
            return ["", *names]  # R writes no name above its row names
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _are_consecutive(digits: Sequence[str]) -> bool:
    return all(len(text) < 16 for text in digits) and set(np.diff(list(map(int, digits)))) == {1}


def _no_header_notice(source: str, width: int) -> Notice:
    message = f"{source} has no header, so its columns are named 1 to {width}. If it has, set header=true."
    return Notice("note", "layout", message)


def _skipped_notices(source: str, head: _Head, rows: int) -> list[Notice]:
    message = (
        f"{source}: skipped the lines above the table, which starts in line {head.lines[rows]}. "
        "If that is wrong, set header to the line of the column names."
    )
    return [Notice("note", "layout", message)] if rows else []


# From the rows below the header to a table


def records_to_columns(records: Iterable[Record], width: int, source: str) -> tuple[list[Cells], np.ndarray]:
    """Return the columns of `records` and their lines. Batches keep the number of Python objects small."""
    records = iter(records)
    parts: list[list[Cells]] = [[] for _ in range(width)]
    lines: list[int] = []
    while batch := list(islice(records, max(1000, _BATCH_CELLS // width))):
        lines += [line for line, _ in batch]
        rows = [row if len(row) == width else _fit_to_width(line, row, width, source) for line, row in batch]
        for part, values in zip(parts, zip(*rows, strict=True), strict=True):
            part.append(cells.from_values(values))
    if not lines:
        raise no_rows_error(source)
    return [part[0] if len(part) == 1 else cells.concatenate(part) for part in parts], np.array(lines)


def _fit_to_width(line: int, row: Sequence[Any], width: int, source: str) -> Sequence[Any]:
    if len(row) > width and is_blank(row[width:]):
        return row[:width]
    advice = (
        "Put values that hold the separator, such as decimal commas, in double quotes"
        if len(row) > width
        else "Correct the row or the header; for notes below the table, set footer to their number of rows"
    )
    raise InputError(
        f"{source}, line {line}: {count(len(row), 'value')} ({format_names(map(text_of, row), 4)}), but the "
        f"table has {count(width, 'column')}. {advice}. If the table itself was misjudged, set separator or "
        "header."
    )


def table_from_columns(
    source: str, layout: Layout, columns: Sequence[Cells], lines: np.ndarray, unit: str = "line"
) -> RawTable:
    """Return the table, without empty unnamed columns, repeated headers and a closing row of totals."""
    named = [
        (name or f"{UNNAMED}{number + 1}", column)
        for number, (name, column) in enumerate(zip(layout.names, columns, strict=True))
        if (name and name != str(len(columns))) or not _is_empty(column)
    ]
    if not named:
        raise InputError(f"{source}: no column has a name or a value. Check that it was saved in full.")
    check_distinct_names([name for name, _ in named], source)
    table = RawTable(source, dict(named), lines, unit, notices=layout.notices)
    return _without_totals(_without_repeated_headers(table))


def _is_empty(column: Cells) -> bool:
    if not cells.is_text(column):
        return bool(np.isnan(column).all())
    return not pc.any(pc.not_equal(pc.utf8_trim(column, cells.PADDING), "")).as_py()


def _without_repeated_headers(table: RawTable) -> RawTable:
    repeated = np.ones(table.rows, dtype=bool)
    for name, column in table.columns.items():
        if not cells.is_text(column) or name.isdigit():
            return table
        if not name.startswith(UNNAMED):
            repeated &= cells.is_in(pc.utf8_trim(column, cells.PADDING), [name])
        if not repeated.any():
            return table
    if repeated.all():
        return table
    locate, times = table.locate(int(repeated.argmax())), count(int(repeated.sum()), "repeat")
    message = f"{locate}: skipped {times} of the header."
    return table.take(np.flatnonzero(~repeated)).with_notices(Notice("note", "layout", message))


def _without_totals(table: RawTable) -> RawTable:
    """Drop a last row whose first word is 'total' or the like, and stands nowhere else in its column."""
    for column in table.columns.values():
        if label := text_of(column[-1].as_py() if cells.is_text(column) else column[-1]):
            break
    if table.rows < 3 or not _SUMMARY.fullmatch(label.lower().rstrip(":")):
        return table
    if pc.sum(pc.equal(column, column[-1])).as_py() > 1:
        return table
    message = f"{table.locate(table.rows - 1)}: skipped the last row, {label!r}, as a summary of the others."
    return table.take(np.arange(table.rows - 1)).with_notices(Notice("note", "layout", message))
