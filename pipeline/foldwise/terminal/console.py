"""Lines and tables on the terminal. Text is never read as markup."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from foldwise.formatting import printable, redact

PIPE_WIDTH = 200  # a log file has no width, and a wrapped table is hard to search
_COMMAND = re.compile(r"(?<=: )foldwise \w+.*")
_LABELLED = re.compile(r"\w+: +\S+")  # a path after its label


def console(errors: bool = False) -> Console:
    """Return a console on standard output, or with `errors` on standard error, that reads no markup."""
    stream = sys.stderr if errors else sys.stdout
    width = None if stream.isatty() else PIPE_WIDTH
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False, force_jupyter=False)


def say(text: str = "", style: str | None = None, errors: bool = False) -> None:
    """Print `text` without secrets or control characters, wrapped if it goes to a terminal."""
    out, text = console(errors), printable(redact(text))
    out.print(Text(wrapped(text, out.width) if out.file.isatty() else text, style or ""), soft_wrap=True)


def wrapped(text: str, width: int) -> str:
    """Wrap `text` between words. Paths, links and commands stay whole, so that they can be copied."""
    if "\n" in text or len(text) <= width or _LABELLED.fullmatch(text):
        return text
    if command := _COMMAND.search(text):
        return f"{wrapped(text[: command.start()].rstrip(), width)}\n  {command.group()}"
    indent = "    " if text.startswith(" ") else ""
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print a table with its columns of numbers aligned right. A cell may be a rich Text, to style it."""
    cells = [[_text(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        numbers = position > 0 and any(_is_number(row[position].plain) for row in cells)
        table.add_column(_text(header), justify="right" if numbers else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    if title:
        say(title, "bold")
    console().print(table)


def _text(cell: object) -> Text:
    return Text(printable(cell.plain), cell.style) if isinstance(cell, Text) else Text(printable(str(cell)))


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", "").strip("* "))
    except ValueError:
        return False
    return True
