"""A report as one HTML file that loads nothing."""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from foldwise.document.blocks import MARKS, Block, Cell, Report, Table
from foldwise.document.text_tables import TABLE_FORMATS
from foldwise.formatting import printable
from foldwise.plot.drawing import FULL_WIDTH, TEXT_SIZE, Drawing, Label, max_text_width, text_width
from foldwise.plot.svg import swatch

_ASSETS = Path(__file__).with_name("assets")
MIN_TEXT_SIZE = 10  # pixels; on a narrow screen a figure shrinks until then, and then scrolls


def render_page(report: Report) -> str:
    """Return the report as a complete HTML page, with its styles and its script inside."""
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = _asset("blocks.css") + _asset("page.css")
    return (
        _environment()
        .get_template("page.html")
        .render(report=report, style=style, script=script, digest=digest, has_script=True)
    )


def render_fragment(blocks: Sequence[Block]) -> str:
    """Return HTML for a notebook's cell: no script, and styles that reach nothing outside it."""
    template = _environment().get_template("fragment.html")
    return template.render(blocks=blocks, style=_asset("blocks.css"), has_script=False)


def _asset(name: str) -> Markup:
    return Markup((_ASSETS / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        row=_row_markup,
        content=_cell_markup,
        fit=_fit_to_page,
        kind=lambda block: type(block).__name__,
        as_texts=_as_texts,
        least_width=_least_width,
    )
    return environment


def _as_texts(table: Table) -> dict[str, str]:
    """Return the table in each form that can be copied. An attribute cannot hold a carriage return."""
    return {name: write(table).replace("\r\n", "\n") for name, _, write in TABLE_FORMATS}


def _least_width(drawing: Drawing) -> int:
    """Return the width below which the drawing's smallest text would be under MIN_TEXT_SIZE."""
    smallest = min((shape.size for shape in drawing.shapes if isinstance(shape, Label)), default=TEXT_SIZE)
    return math.ceil(round(drawing.width) * MIN_TEXT_SIZE / smallest) + 1


def _fit_to_page(table: Table) -> dict[str, Any]:
    """Choose how a wide table fits the page: spreads go under their scores, then headings are rotated."""
    if not table.rows or not all(table.numeric[1:]):
        return {"classes": "", "zoom": 1}
    # Estimated widths in pixels, with the font sizes and paddings of blocks.css.
    names = max_text_width([row[0].text for row in table.rows], 320, 13.5) + 40
    headings = [
        max_text_width([cell.text], 180, 13.5) + (17 if cell.style else 0) for cell in table.header[1:]
    ]
    longest = [
        max(column, key=lambda cell: len(cell.text + cell.spread)) for column in zip(*table.rows, strict=True)
    ][1:]
    plain = [text_width(cell.text + cell.spread, 13.5) + (12 if cell.spread else 0) for cell in longest]
    stacked = [max(text_width(cell.text), text_width(f"±{cell.spread}", 10)) for cell in longest]
    if names + sum(map(max, headings, plain)) + 21 * len(headings) <= FULL_WIDTH:
        return {"classes": "", "zoom": 1}
    if names + sum(map(max, headings, stacked)) + 10 * len(headings) <= FULL_WIDTH:
        return {"classes": " tight", "zoom": 1}
    return {
        "classes": " tight rotated",
        "zoom": min(1, round(FULL_WIDTH / (names + sum(stacked) + 13 * len(headings)), 2)),
    }


def _row_markup(row: Sequence[Cell], numeric: Sequence[bool]) -> Markup:
    """Write one row of a table. The template would be too slow for tens of thousands of cells."""
    first, *others = row
    parts = [f'<tr><th scope="row">{_cell_markup(first)}</th>']
    for cell, is_number in zip(others, numeric[1:], strict=True):
        key = cell.value if cell.sort_key is None else cell.sort_key
        attributes = "" if is_number else ' class="text"'
        attributes += "" if key is None else f' data-value="{key:.10g}"'
        attributes += f' title="{escape(printable(cell.tooltip))}"' if cell.tooltip else ""
        parts.append(f"<td{attributes}>{_cell_html(cell)}</td>")
    return Markup("".join(parts) + "</tr>")


def _cell_markup(cell: Cell) -> Markup:
    return Markup(_cell_html(cell))


def _cell_html(cell: Cell) -> str:
    html = escape(printable(cell.text))
    if cell.bold:
        html = f"<b>{html}</b>"
    if cell.style:
        name = f"{swatch(cell.style)}<bdi>{html}</bdi>"
        html = f'<span class="model" data-model="{cell.style.model}">{name}</span>'
    if cell.spread:
        html += f"<small> ±{escape(cell.spread)}</small>"
    if cell.mark:
        html += f'<abbr title="{MARKS[cell.mark]}">{cell.mark}</abbr>'
    return html
