"""Parsing numbers however they are written, without ever guessing between 1.234 and 1234."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.entry import OTHER_MARK, ReadOptions
from foldwise.data.table import RawTable, format_setting
from foldwise.errors import InputError

_PROBED_ROWS = 200
_CURRENCY = "[$€£¥₹]"
_ZERO_PADDED = r"^0\d+$"
_INFINITY = r"(?i)^[+-]?inf(inity)?$"
_WIDE = str.maketrans("０１２３４５６７８９．，－＋％−–’\xa0\u202f\u2009", "0123456789.,-+%--'   ")


def _grammar(decimal: str, other: str) -> str:
    """Return the regular expression of a number with this `decimal` mark and thousands separator."""
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in (other, " ", "'"))
    indian = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"^[+-]?(?:(?:\d+|{grouped}|{indian})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


_GRAMMAR = {decimal: _grammar(decimal, other) for decimal, other in OTHER_MARK.items()}


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: np.ndarray  # NaN where a cell is missing or not a number
    unparsed: np.ndarray  # true where a cell is neither
    codes: bool = False  # digits that a float would corrupt: 007, or more than it can hold
    style: str = ""  # how they were written, if not plainly


def read_numbers(table: RawTable, name: str, options: ReadOptions) -> Numbers:
    """Read a column as numbers. Cells that are not numbers are marked, and the caller decides about them."""
    column, options = table.columns[name], table.options_for(name, options)
    if cells.is_datetime(column):
        return Numbers(np.full(table.rows, np.nan), ~np.isnat(column))
    if not cells.is_text(column):
        numbers = Numbers(column, np.zeros(table.rows, dtype=bool))
    else:
        numbers = _parse_plain(table, column, options) or _parse_formatted(table, name, options)
    if na_values := numeric_marks(options.missing):
        values = np.where(np.isin(numbers.values, na_values), np.nan, numbers.values)
        return Numbers(values, numbers.unparsed, numbers.codes, numbers.style)
    return numbers


def numeric_marks(marks: Iterable[str]) -> list[float]:
    """Return the numbers among the marks for a missing value, each also as single precision stores it."""
    numbers = []
    for text in marks:
        with suppress(ValueError):
            numbers.append(float(text))
    # A whole number that single precision rounds, such as 99999999, would become another plausible one.
    return numbers + [float(np.float32(number)) for number in numbers if abs(number) < 1e30 and number % 1]


def _parse_plain(table: RawTable, text: Cells, options: ReadOptions) -> Numbers | None:
    """Parse the common case in one pass: only numbers as Python writes them. Return None for any other."""
    if options.not_missing:
        return None
    try:
        if len(text) > _PROBED_ROWS:  # Arrow takes long to fail on a long column
            text[:_PROBED_ROWS].cast(pa.float64())
        values = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if (options.decimal or table_decimal(table)) != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    return Numbers(values, np.zeros(len(values), dtype=bool), _are_codes(text, values))


def _are_codes(text: Cells, values: np.ndarray) -> bool:
    """Return whether the numbers are codes: whole, and zero-padded or too long for a float."""
    if (values > np.floor(values)).any():
        return False
    if (np.abs(values) >= cells.MAX_EXACT_INTEGER).any() and cells.matches(text, r"^\d{16,}$").any():
        return True
    padded = _rows_with_leading_zero(text)
    return padded.size > 0 and bool(cells.matches(text.take(padded), _ZERO_PADDED).any())


def _rows_with_leading_zero(text: Cells) -> np.ndarray:
    """Return the rows that start with 0 and have more characters.

    It reads Arrow's buffers directly, since a wide table calls it for every column.
    """
    _, offsets, characters = text.buffers()
    starts = np.frombuffer(offsets or b"", np.int64)[text.offset :][: len(text) + 1]
    longer = np.flatnonzero(starts[1:] - starts[:-1] > 1)
    return longer[np.frombuffer(characters or b"", np.uint8)[starts[longer]] == ord("0")]


def _parse_formatted(table: RawTable, name: str, options: ReadOptions) -> Numbers:
    """Parse numbers with separators, signs or missing values among them, each distinct text once."""
    rows, texts = table.distinct(name)
    texts = pc.utf8_trim(texts, cells.PADDING)
    missing = is_missing_number(texts, options)
    values = np.full(len(texts), np.nan)
    likely = np.flatnonzero(~missing & cells.matches(texts, r"(?i)^[^\pL]*(e[+-]?\d+|inf|infinity)?$"))
    bare, percent = _strip_symbols(texts.take(likely))
    decimal = options.decimal or _column_decimal(table, name, bare)
    valid = cells.matches(bare, _GRAMMAR[decimal]) | cells.matches(bare, _INFINITY)
    numbers = bare.filter(valid)
    values[likely[valid]] = _to_floats(numbers, decimal, percent[valid])
    style = _describe_style(numbers, decimal, percent[valid])
    return Numbers(values[rows], (np.isnan(values) & ~missing)[rows], _are_codes(numbers, values), style)


def is_missing_number(texts: Cells, options: ReadOptions) -> np.ndarray:
    """Return a mask of the `texts` that stand for a missing value among numbers or dates."""
    usual = cells.is_in(pc.utf8_lower(texts), cells.MISSING_NUMBERS)
    return (usual & ~cells.is_in(texts, options.not_missing)) | cells.is_in(texts, options.missing)


def _strip_symbols(texts: Cells) -> tuple[Cells, np.ndarray]:
    """Return `texts` without currency and percent signs and with (7) as -7, and a mask of the percentages."""
    if not cells.matches(texts, r"[^0-9.,eE+-]").any():
        return texts, np.zeros(len(texts), dtype=bool)
    if cells.matches(texts, r"[^\x00-\x7f]").any():
        texts = pa.array([text.translate(_WIDE) for text in texts.to_pylist()], cells.TEXT)
    signs = {text for sign in _CURRENCY[1:-1] if cells.matches(texts, text := f"[{sign}]").any()}
    if len(signs) == 1:  # amounts in several currencies are not on one scale
        texts = pc.replace_substring_regex(texts, rf"^([(+-]?){_CURRENCY} ?| ?{_CURRENCY}$", r"\1")
    texts = pc.replace_substring_regex(texts, r"^\((\d[\d.,]*)\)$", r"-\1")
    percent = cells.matches(texts, r"^[^eEnN]*%$")
    return pc.replace_substring_regex(texts, r"^([^eEnN]*?) ?%$", r"\1"), percent


def _to_floats(numbers: Cells, decimal: str, percent: np.ndarray) -> np.ndarray:
    plain = pc.replace_substring_regex(numbers, f"[{OTHER_MARK[decimal]} ']|^\\+", "")
    plain = pc.replace_substring(plain, decimal, ".")
    if percent.any():  # an exponent gives the very float of 0.123, where a division may miss it
        plain = pc.if_else(percent, pc.replace_substring_regex(plain, "^(.+)$", r"\1e-2"), plain)
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _describe_style(numbers: Cells, decimal: str, percent: np.ndarray) -> str:
    styles = {
        "a decimal comma": decimal == "," and cells.matches(numbers, ",").any(),
        "thousands separators": cells.matches(numbers, f"[{OTHER_MARK[decimal]} ']").any(),
        "percent signs (50% is 0.5)": percent.any(),
    }
    return " and ".join(style for style, found in styles.items() if found)


def _count_decimal_votes(bare: Cells) -> tuple[dict[str, int], np.ndarray]:
    """Return how many numbers can only be read with each decimal mark, and a mask of those that fit both."""
    point, comma = (cells.matches(bare, _GRAMMAR[mark]) for mark in ".,")
    votes = {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}
    return votes, point & comma & cells.matches(bare, "[.,]")


def _column_decimal(table: RawTable, name: str, bare: Cells) -> str:
    """Return a column's decimal mark: by its own numbers, else by the other columns, else by the format."""
    votes, ambiguous = _count_decimal_votes(bare)
    if any(votes.values()) or not ambiguous.any():
        return max(votes, key=votes.__getitem__)
    example = bare.filter(ambiguous)[0].as_py()
    if mark := table_decimal(table):
        return mark
    row = int(np.argmax(pc.match_substring(table.columns[name].fill_null(""), example).to_numpy(False)))
    raise InputError(
        f"{table.locate(row)}: {example!r} in column {name!r} could have a decimal mark or a thousands "
        "separator, and the other numbers do not settle it. Set decimal=point or decimal=comma."
    )


def table_decimal(table: RawTable) -> str | None:
    """Return the decimal mark that the table's numbers show, else that of its format; None if in doubt."""
    if "decimal" not in table.cache:
        heads = [column[:_PROBED_ROWS] for column in table.columns.values() if cells.is_text(column)]
        texts = pc.utf8_trim(pa.concat_arrays(heads or [pa.array([], cells.TEXT)]), cells.PADDING)
        votes, ambiguous = _count_decimal_votes(
            _strip_symbols(texts.filter(cells.matches(texts, r"^[^\pL]*[.,][^\pL]*$")))[0]
        )
        shown = {mark for mark, number in votes.items() if number} | table.seen_decimals
        table.cache["decimal_assumed"] = not shown and ambiguous.any()
        table.cache["decimal"] = shown.pop() if len(shown) == 1 else None if shown else table.decimal
    return table.cache["decimal"]


def could_be_thousands(table: RawTable, name: str, options: ReadOptions) -> bool:
    """Return whether the column has numbers like 1.234, and only the format says they are fractions."""
    column = table.columns[name]
    if options.decimal or not table.cache.get("decimal_assumed") or not cells.is_text(column):
        return False
    votes, ambiguous = _count_decimal_votes(head := pc.utf8_trim(column[:_PROBED_ROWS], cells.PADDING))
    return not any(votes.values()) and bool((ambiguous & cells.matches(head, r"\.")).any())


def unparsed_error(
    table: RawTable, name: str, unparsed: np.ndarray, expected: str, advice: str = ""
) -> InputError:
    """Return the error for the first `unparsed` cell of a column that holds `expected`, such as "numbers"."""
    row = int(np.argmax(unparsed))
    found = table.cell(name, row)[:60]
    more = f" (and {unparsed.sum() - 1:,} more)" if unparsed.sum() > 1 else ""
    return InputError(
        f"{table.locate(row)}: column {name!r} holds {expected}, but this cell is {found!r}{more}. "
        f"Correct it, or set {format_setting('missing', found)} if it stands for no value{advice}."
    )


def check_finite(table: RawTable, name: str, values: np.ndarray) -> None:
    """Refuse a column with an infinite value."""
    if (infinite := np.isinf(values)).any():
        raise unparsed_error(table, name, infinite, "finite numbers")
