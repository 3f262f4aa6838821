"""The blocks that a report is made of. All text in them is literal: each writer escapes it in its own way."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from foldwise.formatting import NO_VALUE, NumberFormat, finite_or_none, format_magnitude, join_names
from foldwise.plot.drawing import Drawing
from foldwise.plot.style import Style
from foldwise.plot.svg import to_svg

BETTER_MARK, WORSE_MARK = "○", "●"
MARKS = {WORSE_MARK: "significantly worse", BETTER_MARK: "significantly better"}
PUBLISHED_MARK, IMPUTED_MARK = "†", "‡"
MAX_UNFOLDED = 20


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell of a table."""

    text: str = ""
    value: float | None = None  # for sorting and for CSV: unrounded, and never a percentage
    spread: str = ""  # shown after "±"
    mark: str = ""  # one of MARKS
    bold: bool = False
    tooltip: str = ""
    style: Style | None = None  # of the model that the cell names
    sort_key: float | None = None  # for a cell that is not one number
    csv_text: str = ""  # for a name that is shown with a mark, or with a "(%)" that is not true of CSV


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. The first column names the rows."""

    name: str  # of its files in tables/; empty for a table that is only in the page
    caption: str
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    narrow: bool = False  # may stand beside a figure
    original: Table | None = None  # of a transposed table, so that CSV always has the same shape

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers and is therefore aligned right."""
        return [
            any(row[column].value is not None or row[column].sort_key is not None for row in self.rows)
            for column in range(len(self.header))
        ]

    def transposed(self, corner: str) -> Table:
        """Return the table with rows and columns swapped, the footer first, and `corner` as first heading."""
        header, *rows = zip(self.header, *self.footer, *self.rows, strict=True)
        return Table(self.name, self.caption, [Cell(corner), *header[1:]], rows, original=self)


@dataclass(frozen=True)
class Figure:
    """A drawing with its caption."""

    name: str  # of its files in figures/
    caption: str
    drawing: Drawing
    headline: bool = False  # saved by every run, not only by `foldwise report`

    @cached_property
    def svg(self) -> str:
        """The drawing as an `<svg>` element."""
        return to_svg(self.drawing, self.caption)


@dataclass(frozen=True)
class Paragraph:
    """Running text. `kind` chooses how it is set."""

    text: str
    kind: Literal["", "verdict", "note", "label", "code"] = ""


@dataclass(frozen=True)
class BulletList:
    """A list of sentences."""

    items: Sequence[str]
    kind: Literal["", "note", "warning", "references"] = ""
    title: str = ""


@dataclass(frozen=True)
class Switch:
    """Tables of which the page shows one at a time, starting with the first."""

    label: str
    tables: dict[str, Table]


@dataclass(frozen=True)
class Section:
    """Blocks under a title. Sections nest."""

    title: str
    blocks: Sequence[Block]
    folded: bool | None = None  # None: it cannot be folded away
    subtitle: str = ""


Block = Table | Figure | Paragraph | BulletList | Switch | Section


@dataclass(frozen=True)
class Report:
    """A whole report: what its first screen shows, and the sections below that."""

    title: str
    subtitle: str
    answer: Sequence[Block]
    sections: Sequence[Section]
    methods: str  # the methods paragraph and the works that it cites, which are also saved as files
    references: Sequence[str]

    def blocks(self) -> Iterator[Block]:
        """Yield every block, however deeply it is nested."""
        return walk([*self.answer, *self.sections])


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield `blocks` and all the blocks inside them, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
        elif isinstance(block, Switch):
            yield from block.tables.values()


def text_cells(*texts: str) -> list[Cell]:
    """Return a plain cell for each text."""
    return [Cell(text) for text in texts]


def number_cell(value: float | None, form: NumberFormat, signed: bool = False, bold: bool = False) -> Cell:
    """Return a cell that shows `value` in the given format."""
    return Cell(form(value, signed), finite_or_none(value), bold=bold)


def magnitude_cell(value: float | None) -> Cell:
    """Return a cell for a time, a size or a ratio."""
    return Cell(format_magnitude(value), finite_or_none(value))


def count_cell(number: int | None) -> Cell:
    """Return a cell for a count. It is blank for 0."""
    return Cell(f"{number:,}", number) if number else Cell()


def table_from_columns(
    name: str, caption: str, columns: Mapping[str, Sequence[Cell]] | Mapping[Cell, Sequence[Cell]]
) -> Table:
    """Build a table from its columns by heading, leaving out the columns that are empty."""
    kept = {
        Cell(heading) if isinstance(heading, str) else heading: column
        for heading, column in columns.items()
        if any(cell.text not in ("", NO_VALUE) for cell in column)
    }
    return Table(name, caption, list(kept), list(zip(*kept.values(), strict=True)))


def bullets(
    items: Sequence[str], kind: Literal["", "note", "warning", "references"] = "", title: str = ""
) -> list[Block]:
    """Return a `BulletList` of `items`, or no block if there are none."""
    return [BulletList(items, kind, title)] if items else []


def fold_if_long(title: str, block: Block, length: int) -> Block:
    """Fold `block` away under `title` if it has so many entries that it would bury what follows."""
    return Section(title, [block], folded=True) if length > MAX_UNFOLDED else block


def model_remarks(by_model: Mapping[str, str]) -> list[str]:
    """Write a sentence for each distinct remark, naming the models that it is about. For captions."""
    return [
        f"For {join_names([model for model in by_model if by_model[model] == remark], 4)}, {remark}."
        for remark in dict.fromkeys(by_model.values())
        if remark
    ]


def file_name(*parts: str) -> str:
    """Join `parts` into a name that is safe in LaTeX and on any file system, and distinct if they are."""
    return "-".join(_safe_name(part) for part in parts if part)


def _safe_name(text: str) -> str:
    if re.fullmatch(r"[a-z0-9_]{1,48}", text):
        return text
    readable = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:40]
    return f"{readable}_{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}".lstrip("_")
