"""Figures made of shaded cells: heat maps and confusion matrices."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.plot.axes import SMALL_SIZE, TICK_SIZE, LegendEntry, draw_legend
from foldwise.plot.drawing import (
    FULL_WIDTH,
    MAX_NAME_WIDTH,
    Box,
    Drawing,
    Label,
    Markers,
    max_text_width,
    shorten,
    text_width,
)
from foldwise.plot.style import INK, MUTED, Style, shade


@dataclass(frozen=True, slots=True)
class Tile:
    """One cell of a heat map."""

    fill: str
    text: str = ""
    text_colour: str = INK
    bold: bool = False
    tooltip: str = ""


@dataclass(frozen=True)
class _CellLayout:
    """The measures that all cells of a figure share."""

    width: float
    height: float
    text_size: float
    name_width: float  # the room for the name of a column
    shows_text: bool  # whether the cells' texts fit
    rotated: bool  # whether the columns' names must be rotated to fit


def heat_map(
    tiles: Mapping[tuple[int, int], Tile],
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    row_title: str = "",
    column_title: str = "",
    legend: Sequence[LegendEntry] = (),
) -> Drawing:
    """Draw `tiles`, given by (row, column). If the cells are too small for their texts, none is written."""
    size = TICK_SIZE if max(len(rows), len(columns)) <= 30 else SMALL_SIZE
    row_name_width = max_text_width(rows, MAX_NAME_WIDTH, size)
    left = row_name_width + (30 if row_title else 10)
    cell = _heat_map_layout([tile.text for tile in tiles.values()], len(rows), columns, left, size)
    top = (cell.name_width + 10 if cell.rotated else 20) + (20 if column_title else 0)
    width = max(left + cell.width * len(columns) + 2, 340 if legend else 0)
    drawing = Drawing(width, top + cell.height * len(rows) + 4)
    for row, name in enumerate(rows):
        y, text = top + cell.height * (row + 0.5), shorten(name, row_name_width, size)
        drawing.add(Label(left - 7, y, text, "end", size, tooltip=name))
    for column, name in enumerate(columns):
        x, text = left + cell.width * (column + 0.5), shorten(name, cell.name_width, size)
        if cell.rotated:
            drawing.add(Label(x, top - 6, text, "start", size, rotated=True, tooltip=name))
        else:
            drawing.add(Label(x, top - 10, text, "middle", size, tooltip=name))
    for (row, column), tile in tiles.items():
        _draw_tile(drawing, tile, cell, left + cell.width * column, top + cell.height * row)
    _draw_titles(drawing, left, top, row_title, column_title)
    draw_legend(drawing, legend, 0)
    return drawing


def _heat_map_layout(
    texts: Sequence[str], rows: int, columns: Sequence[str], left: float, size: float
) -> _CellLayout:
    needed = max_text_width(texts, 90, size) + 10
    available = max(11.0, (FULL_WIDTH - left) / len(columns))
    name_width = max_text_width(columns, MAX_NAME_WIDTH, size)
    shows_text, rotated = needed <= available + 4, name_width + 8 > min(available, 84)
    wanted = max(
        needed if shows_text else 0, 26 if rotated else name_width + 8, 44 if len(columns) < 9 else 0
    )
    width = min(available, wanted)
    return _CellLayout(width, min(width, 28 if rows <= 12 else 20), size, name_width, shows_text, rotated)


def _draw_tile(drawing: Drawing, tile: Tile, cell: _CellLayout, left: float, top: float) -> None:
    drawing.add(Box(left, top, cell.width - 1, cell.height - 1, tile.fill, tile.tooltip))
    if cell.shows_text and tile.text:
        x, y = left + cell.width / 2 - 0.5, top + cell.height / 2 - 0.5
        drawing.add(
            Label(
                x, y, tile.text, "middle", max(cell.text_size - 0.5, SMALL_SIZE), tile.text_colour, tile.bold
            )
        )


def _draw_titles(drawing: Drawing, left: float, top: float, row_title: str, column_title: str) -> None:
    if column_title:
        text = shorten(column_title, drawing.width)
        x = min((left + drawing.width) / 2, drawing.width - text_width(text) / 2)
        drawing.add(Label(x, 9, text, "middle", colour=MUTED))
    if row_title:
        text = shorten(row_title, drawing.height)
        y = min((top + drawing.height) / 2, drawing.height - text_width(text) / 2)
        drawing.add(Label(9, y, text, "middle", colour=MUTED, rotated=True))


def confusion_panels(
    matrices: Mapping[str, np.ndarray], classes: Sequence[str], styles: Mapping[str, Style]
) -> Drawing:
    """Draw each model's matrix, actual classes down and predicted across, shaded by the share of the row."""
    cell = _confusion_layout(classes, max(float(matrix.max()) for matrix in matrices.values()))
    left, below = cell.name_width + 28, cell.name_width + 16 if cell.rotated else 26
    panel_width = max(cell.width * len(classes), max_text_width(list(matrices), 200) + 16) + 18
    panel_height = 24 + cell.height * len(classes) + below
    rows = math.ceil(len(matrices) / max(1, int((FULL_WIDTH - left) / panel_width)))
    columns = math.ceil(len(matrices) / rows)
    drawing = Drawing(left + columns * panel_width, rows * panel_height + 16)
    for position, (model, matrix) in enumerate(matrices.items()):
        row, column = divmod(position, columns)
        x, y, style = left + column * panel_width, 24 + row * panel_height, styles[model]
        drawing.add(
            Markers([(x + 5, y - 12)], style.colour, style.marker, model=style.model),
            Label(x + 14, y - 12, shorten(model, panel_width - 26), model=style.model, tooltip=model),
        )
        _draw_counts(drawing, matrix, cell, x, y)
        _draw_class_names(drawing, classes, cell, x, y, name_rows=column == 0)
    drawing.add(
        Label((left + drawing.width - 18) / 2, drawing.height - 9, "Predicted", "middle"),
        Label(9, (drawing.height - below + 8) / 2, "Actual", "middle", rotated=True),
    )
    return drawing


def _confusion_layout(classes: Sequence[str], max_count: float) -> _CellLayout:
    size = TICK_SIZE if len(classes) <= 6 else SMALL_SIZE
    name_width = max_text_width(classes, 130, size)
    needed = text_width(_format_count(max_count), size) + 7
    width = min(max(needed, 150 / len(classes)), 64, (FULL_WIDTH - name_width - 46) / len(classes))
    height = min(width, 30 if len(classes) <= 4 else 18)
    return _CellLayout(width, height, size, name_width, needed <= width + 3, name_width + 6 > width)


def _draw_class_names(
    drawing: Drawing, classes: Sequence[str], cell: _CellLayout, left: float, top: float, name_rows: bool
) -> None:
    bottom, size = top + cell.height * len(classes), cell.text_size
    for position, name in enumerate(classes):
        text = shorten(name, cell.name_width, size)
        x, y = left + cell.width * (position + 0.5), top + cell.height * (position + 0.5)
        if name_rows:
            drawing.add(Label(left - 6, y, text, "end", size, MUTED, tooltip=name))
        if cell.rotated:
            drawing.add(Label(x, bottom + 4, text, "end", size, MUTED, rotated=True, tooltip=name))
        else:
            drawing.add(Label(x, bottom + 9, text, "middle", size, MUTED, tooltip=name))


def _draw_counts(drawing: Drawing, matrix: np.ndarray, cell: _CellLayout, left: float, top: float) -> None:
    """Draw the cells of one matrix. In a large one the zeros are left blank, so that the errors stand out."""
    width, height, totals = cell.width - 1, cell.height - 1, matrix.sum(axis=1).tolist()
    drawing.add(Box(left, top, cell.width * len(matrix) - 1, cell.height * len(matrix) - 1, "#f8f9fa"))
    rows, columns = np.nonzero(matrix) if len(matrix) > 3 else np.indices(matrix.shape).reshape(2, -1)
    counts = matrix[rows, columns].tolist()
    for row, column, count in zip(rows.tolist(), columns.tolist(), counts, strict=True):
        fill, text_colour = shade(count / totals[row] if count else 0)
        x, y = left + cell.width * column, top + cell.height * row
        drawing.add(Box(x, y, width, height, fill))
        if cell.shows_text:
            text = _format_count(count)
            drawing.add(Label(x + width / 2, y + height / 2, text, "middle", cell.text_size, text_colour))


def _format_count(count: float) -> str:
    """Write a mean count over repeats, which need not be whole. One that is not 0 must not read as 0."""
    if count == round(count) or count >= 100:
        return f"{count:.0f}"
    return f"{count:.1f}" if count >= 0.05 else "<.1"
