"""Tables as Markdown and CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence

from foldwise.document.blocks import Cell, Table
from foldwise.document.latex import to_latex
from foldwise.formatting import to_cell
from foldwise.plot.drawing import single_line

# An underscore between two letters or digits is no emphasis, so `svm_rbf` can stay readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape_markdown(text: str) -> str:
    """Return `text` as literal Markdown on one line."""
    return _MARKUP.sub(r"\\\g<0>", single_line(text))


def to_markdown(table: Table) -> str:
    """Return a pipe table, with its caption below it."""
    rule = "| " + " | ".join("--:" if numeric else ":--" for numeric in table.numeric) + " |"
    lines = [_markdown_row(row) for row in (table.header, *table.rows, *table.footer)]
    return "\n".join([lines[0], rule, *lines[1:], "", f"Table: {escape_markdown(table.caption)}", ""])


def _markdown_row(row: Sequence[Cell]) -> str:
    return "| " + " | ".join(map(_markdown_cell, row)) + " |"


def _markdown_cell(cell: Cell) -> str:
    text = escape_markdown(cell.text).strip()
    parts = (f"**{text}**" if cell.bold and text else text, cell.spread and f"± {cell.spread}", cell.mark)
    return " ".join(filter(None, parts))


def to_csv(table: Table) -> str:
    """Return the unrounded numbers without marks or footer, for programs such as `foldwise compare`."""
    table, text = table.original or table, io.StringIO()
    writer = csv.writer(text)
    writer.writerow(to_cell(cell.csv_text or cell.text) for cell in table.header)
    writer.writerows(map(_csv_cell, row, table.numeric) for row in table.rows)
    return text.getvalue()


def _csv_cell(cell: Cell, numeric: bool) -> str:
    if cell.value is not None:
        return repr(cell.value)
    return "" if numeric and cell.sort_key is None else to_cell(cell.csv_text or cell.text)


# The forms in which a table is saved and copied: the name, the files' suffix and the writer.
TABLE_FORMATS = (("LaTeX", "tex", to_latex), ("Markdown", "md", to_markdown), ("CSV", "csv", to_csv))
