"""Named columns as a reader found them, before anything is decided about their use."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from foldwise.data import cells
from foldwise.data.cells import Cells
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.errors import InputError, suggest
from foldwise.formatting import MAX_NAMES, join_names, shell_command
from foldwise.limits import Limits

ROW_WEIGHT = "(row weight)"  # the column for weights that a format keeps apart from its columns
MEGABYTE = 1 << 20
BYTES_PER_CELL = 8  # for the size of a table that is not yet read
_MAX_COLUMNS_LISTED = 30
# The words that YAML may have turned into each of Python's booleans.
YAML_BOOLEANS = {"True": ("true", "yes", "on"), "False": ("false", "no", "off")}


@dataclass(frozen=True, eq=False)
class RawTable:
    """Named columns of cells, with where each row came from and what the file declares about them."""

    source: str  # for messages
    columns: dict[str, Cells]
    lines: np.ndarray  # where each row stands in its source, from 1
    unit: str = "line"  # what `lines` counts
    categorical: frozenset[str] = frozenset()  # declared so by the file
    ordered: dict[str, tuple[str, ...]] = field(default_factory=dict)  # declared levels, lowest first
    target: str | None = None  # by the format's convention
    row_columns: dict[str, str] = field(default_factory=dict)  # likewise, by entry key: {"group": "qid"}
    decimal: str | None = "."  # the mark to assume if no number shows it; None if neither is safe
    seen_decimals: frozenset[str] = frozenset()  # the marks in numbers that the reader has parsed
    matrix: Any = None  # the sparse columns, as CSR
    matrix_names: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    parts: tuple[tuple[str, str], ...] = ()  # source and unit of each table that was stacked
    part_of: np.ndarray | None = None  # each row's position in `parts`
    format: str = ""  # of its file
    codes: dict[str, Cells] = field(default_factory=dict)  # of the columns that hold value labels
    nested: frozenset[str] = frozenset()  # the columns whose cells were lists or records, and are now text
    _distinct: dict[str, tuple[np.ndarray, Any]] = field(default_factory=dict, init=False)
    cache: dict[str, Any] = field(default_factory=dict)  # facts about the whole table, found on first need

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        """The names of all columns, the sparse ones first."""
        return [*self.matrix_names, *self.columns]

    @property
    def is_numbered(self) -> bool:
        """Whether the columns are named by their positions, as in a file without a header."""
        return all(name == str(number) for number, name in enumerate(self.names, 1))

    def locate(self, row: int) -> str:
        """Return where a row stands in its file, such as 'visits.csv, line 14'."""
        source, unit = (self.source, self.unit) if self.part_of is None else self.parts[self.part_of[row]]
        return f"{source}, {unit} {self.lines[row]}"

    def distinct(self, name: str) -> tuple[np.ndarray, Any]:
        """Return `cells.distinct` of a text column. The result is cached, as many steps need it."""
        if name not in self._distinct:
            self._distinct[name] = cells.distinct(self.columns[name])
        return self._distinct[name]

    def cell(self, name: str, row: int) -> str:
        """Return one cell as text, without padding."""
        return cells.clean_text(cells.as_text(self.columns[name][row : row + 1])[0].as_py() or "")

    def take(self, rows: np.ndarray) -> RawTable:
        """Return a table of the rows at the positions `rows`."""
        return replace(
            self,
            columns={name: cells.take(column, rows) for name, column in self.columns.items()},
            codes={name: cells.take(column, rows) for name, column in self.codes.items()},
            lines=self.lines[rows],
            matrix=None if self.matrix is None else self.matrix[rows],
            part_of=None if self.part_of is None else self.part_of[rows],
        )

    def with_codes(self, names: Iterable[str]) -> RawTable:
        """Return the table with codes in place of value labels, in those of `names` that have them."""
        if not self.codes:
            return self
        codes = {
            found: self.codes[found] for name in names if (found := self.lookup(name)) in self.codes and found
        }
        ordered = {name: order for name, order in self.ordered.items() if name not in codes}
        return replace(self, columns=self.columns | codes, ordered=ordered)

    def with_notices(self, *notices: Notice) -> RawTable:
        """Return the table with `notices` added."""
        return replace(self, notices=(*self.notices, *notices))

    def lookup(self, name: str) -> str | None:
        """Return the column that `name` means: itself, or the only one that differs in case or spaces."""
        if name in self.columns:
            return name
        for spelling in (name, *YAML_BOOLEANS.get(name, ())):
            found = self._by_normalized_name.get(normalize_name(spelling), [])
            if name in found or len(found) == 1:
                return name if name in found else found[0]
        return None

    def find(self, name: str, key: str) -> str:
        """Return the column that `name` means, or raise an InputError that says it was given for `key`."""
        if (found := self.lookup(name)) is not None:
            return found
        hint = suggest(name, self.names)
        hint = f"{hint} " if hint.startswith("Did") else ""
        raise InputError(
            f"{self.source}: there is no column {name!r} for {key}. {hint}{self.describe_columns()}"
        )

    def missing_marks(self, name: str, options: ReadOptions) -> tuple[str, ...]:
        """Return the user's marks for a missing value in the column `name`."""
        own = (marks for key, marks in options.column_missing.items() if self.lookup(key) == name)
        return sum(own, options.missing)

    def options_for(self, name: str, options: ReadOptions) -> ReadOptions:
        """Return `options` with the marks that hold in the column `name` as their `missing`."""
        if not options.column_missing:
            return options
        return options.model_copy(update={"missing": self.missing_marks(name, options), "column_missing": {}})

    def describe_columns(self) -> str:
        """Return a sentence that lists the columns, for a message."""
        names = self.names
        if self.is_numbered:
            why = (notice.message for notice in self.notices if notice.code == "names_file")
            remedy = next(why, "If it has one, set header=true.")
            return f"It has no header, so its columns are 1 to {len(names)}. {remedy}"
        return f"The columns are: {format_names(names, _MAX_COLUMNS_LISTED)}."

    @cached_property
    def _by_normalized_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(normalize_name(name), []).append(name)
        return found


def normalize_name(text: str) -> str:
    """Return `text` without differences of letter case, width or spacing, to compare names by."""
    return " ".join(unicodedata.normalize("NFKC", cells.clean_text(text)).casefold().split())


def format_names(names: Iterable[str], limit: int = MAX_NAMES) -> str:
    """Return `names` as a list for a message, each quoted and cut short if it is long."""
    return join_names((repr(name if len(name) <= 60 else name[:57] + "...") for name in names), limit)


def format_setting(key: str, *values: str) -> str:
    """Return `key=value`, or `key=[values]`, as it can be pasted on a command line."""
    if len(values) == 1 and not set(values[0]) & set(",[]'\""):
        return f"{key}={shell_command(values)}"
    items = ",".join(f"'{value}'" if '"' in value else f'"{value}"' for value in values)
    return f"{key}={shell_command([f'[{items}]'])}"


def no_rows_error(source: str) -> InputError:
    """Return the error for a file that has columns but no rows."""
    return InputError(f"{source}: there is no row of data. Check that it was saved in full.")


def check_distinct_names(names: Sequence[str], source: str) -> None:
    """Refuse columns that share a name."""
    if len(set(names)) < len(names):
        [(name, times)] = Counter(names).most_common(1)
        raise InputError(f"{source}: {times} columns are named {name!r}. Give each a name of its own.")


def check_decompressed_size(size: int, source: str, limits: Limits) -> None:
    """Refuse a table that would take more than `limits.decompressed_mb`. `size` is in bytes."""
    if size > limits.decompressed_mb * MEGABYTE:
        raise InputError(
            f"{source}: more than {limits.decompressed_mb:,} MB when decompressed. "
            "Raise limits.decompressed_mb if the file is meant to be that large."
        )


def table_from_frame(frame: pd.DataFrame, source: str) -> RawTable:
    """Return a DataFrame as a RawTable. Its dtypes declare columns categorical or ordered."""
    names = [str(name) for name in frame.columns]
    check_distinct_names(names, source)
    lines = np.arange(len(frame))
    dtypes = frame.dtypes.tolist()
    if names and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        matrix = sparse.csr_matrix(frame.sparse.to_coo(), dtype=float)
        return RawTable(source, {}, lines, "row", matrix=matrix, matrix_names=tuple(names))
    columns = {
        name: cells.from_series(series) for name, (_, series) in zip(names, frame.items(), strict=True)
    }
    declared = {
        name: dtype
        for name, dtype in zip(names, dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype)
    }
    ordered = {
        name: cells.texts(cells.from_series(pd.Series(dtype.categories, dtype=dtype)))
        for name, dtype in declared.items()
        if dtype.ordered
    }
    nested = frozenset(
        name for name, (_, series) in zip(names, frame.items(), strict=True) if _is_nested(series)
    )
    notices = frame.attrs.get("notices", ())
    return RawTable(
        source, columns, lines, "row", frozenset(declared), ordered, notices=notices, nested=nested
    )


def _is_nested(series: pd.Series) -> bool:
    if isinstance(series.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(series.dtype.pyarrow_dtype))
    return series.dtype == object and any(isinstance(cell, list | dict | set | np.ndarray) for cell in series)


def with_dense_columns(table: RawTable, names: Iterable[str]) -> RawTable:
    """Return `table` with those of `names` that are sparse moved among the ordinary columns."""
    wanted = set(names)
    moved = np.array([name in wanted for name in table.matrix_names], dtype=bool)
    if not moved.any():
        return table
    dense = {table.matrix_names[j]: table.matrix[:, j].toarray().ravel() for j in np.flatnonzero(moved)}
    kept = tuple(name for name in table.matrix_names if name not in wanted)
    return replace(table, columns=table.columns | dense, matrix=table.matrix[:, ~moved], matrix_names=kept)
