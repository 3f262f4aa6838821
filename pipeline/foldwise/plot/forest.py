"""A forest plot: values with intervals, a line for each item, under headings."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foldwise.plot.axes import TICK_SIZE, Axis, LegendEntry, Scale, draw_legend, draw_x_axis, make_scale
from foldwise.plot.charts import IntervalRow
from foldwise.plot.drawing import (
    MAX_NAME_WIDTH,
    WIDE_WIDTH,
    Drawing,
    Label,
    Line,
    Markers,
    max_text_width,
    shorten,
)
from foldwise.plot.style import MUTED

_LINE, _SERIES, _INDENT = 21.0, 13.0, 12.0


@dataclass(frozen=True)
class ForestItem:
    """A line of a forest plot, with an estimate for each series, such as each model."""

    name: str
    estimates: Sequence[IntervalRow]  # their names go in the legend, and their texts to the right
    note: str = ""  # in a column after the name, such as the number of rows
    bold: bool = False


def forest_plot(
    sections: Mapping[str, Sequence[ForestItem]],
    axis: Axis,
    *,
    reference: float | None = None,
    width: float = WIDE_WIDTH,
) -> Drawing:
    """Draw the items under each heading; an empty heading takes no room. `reference` gets a dashed line."""
    items = [item for section in sections.values() for item in section]
    estimates = [estimate for item in items for estimate in item.estimates]
    name_width = max_text_width([item.name for item in items], MAX_NAME_WIDTH) * 1.08 + _INDENT
    left = name_width + max_text_width([item.note for item in items], 120, TICK_SIZE) + 24
    text_width = max_text_width([estimate.text for estimate in estimates], 220, TICK_SIZE)
    width = max(width, left + text_width + 280)
    bottom = 8 + _LINE * sum(map(bool, sections)) + sum(map(_height, items))
    drawing = Drawing(width, bottom + 42)
    values = [value for estimate in estimates for value in (estimate.value, estimate.low, estimate.high)]
    x = make_scale(
        axis, values + ([] if reference is None else [reference]), left + 12, width - text_width - 16
    )
    draw_x_axis(drawing, x, 4, bottom, axis.title)
    if reference is not None:
        drawing.add(Line([(float(x(reference)), 4), (float(x(reference)), bottom)], MUTED, 1, (4, 4)))
    top = 6.0
    for heading, section in sections.items():
        if heading:
            drawing.add(
                Label(2, top + _LINE / 2, shorten(heading, left), colour=MUTED, bold=True, tooltip=heading)
            )
            top += _LINE
        for item in section:
            _draw_item(drawing, item, x, top + _height(item) / 2, _INDENT if heading else 0, left)
            top += _height(item)
    styles = {estimate.name: estimate.style for estimate in estimates}
    if len(styles) > 1:
        draw_legend(
            drawing, [LegendEntry(name, style, line=False) for name, style in styles.items()], x.start
        )
    return drawing


def _height(item: ForestItem) -> float:
    return _LINE + _SERIES * max(0, len(item.estimates) - 1)


def _draw_item(
    drawing: Drawing, item: ForestItem, x: Scale, middle: float, indent: float, left: float
) -> None:
    drawing.add(
        Label(2 + indent, middle, shorten(item.name, MAX_NAME_WIDTH), bold=item.bold, tooltip=item.name),
        Label(left, middle, item.note, "end", TICK_SIZE, MUTED),
    )
    for position, estimate in enumerate(item.estimates):
        y, style = middle + _SERIES * (position - (len(item.estimates) - 1) / 2), estimate.style
        if math.isfinite(estimate.low) and math.isfinite(estimate.high):
            ends = [(float(x(estimate.low)), y), (float(x(estimate.high)), y)]
            drawing.add(Line(ends, style.colour, 1.7, model=style.model))
        if math.isfinite(estimate.value):
            point = [(float(x(estimate.value)), y)]
            drawing.add(
                Markers(point, style.colour, style.marker, 4, model=style.model, tooltip=estimate.name)
            )
        drawing.add(Label(drawing.width - 2, y, estimate.text, "end", TICK_SIZE, MUTED, model=style.model))
