"""Charts with axes: curves and scatter plots, values with intervals, and small multiples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from foldwise.plot.axes import (
    TICK_SIZE,
    Axis,
    LegendEntry,
    Scale,
    draw_frame,
    draw_legend,
    draw_x_axis,
    make_scale,
    tick_label_width,
    to_pixels,
)
from foldwise.plot.drawing import (
    FULL_WIDTH,
    HALF_WIDTH,
    MAX_NAME_WIDTH,
    Drawing,
    Label,
    Line,
    Markers,
    Point,
    max_text_width,
    shorten,
    text_width,
)
from foldwise.plot.style import FAINT, MUTED, Style

MAX_IN_COLOUR = 9
OUTLIER_FACTOR = 4  # a panel whose range is this many times the median range does not set the scale
_REFERENCE = Style("#8c959f", dash=(4, 4))
_GREYED = Style("#d5d9de")


@dataclass(frozen=True, eq=False)
class Series:
    """Points to draw as a line, as markers, or both."""

    name: str
    x: Any
    y: Any
    style: Style
    note: str = ""  # beside the name in the legend
    line: bool = True
    marker: bool = False
    labels: Sequence[str] = ()  # one for each point, written beside it where there is room
    in_legend: bool = True


def reference_line(x: Sequence[float], y: Sequence[float], name: str = "") -> Series:
    """Return a dashed grey line, such as that of chance. It is in the legend if it has a name."""
    return Series(name, x, y, _REFERENCE, in_legend=bool(name))


def labelled_point(name: str, x: float, y: float, style: Style, label: str = "") -> Series:
    """Return a single marker with `label` beside it, and no entry in the legend."""
    return Series(name, [x], [y], style, line=False, marker=True, labels=[label], in_legend=False)


def xy_chart(
    all_series: Sequence[Series],
    x_axis: Axis,
    y_axis: Axis,
    *,
    width: float = HALF_WIDTH,
    height: float = 320,
) -> Drawing:
    """Draw lines and points, given the most important first. Of many lines, only the first are in colour."""
    drawing = Drawing(width, height)
    y = make_scale(y_axis, _concatenate([series.y for series in all_series]), height - 42, 10)
    left = 22 + tick_label_width(y)
    x = make_scale(x_axis, _concatenate([series.x for series in all_series]), left, width - 14)
    draw_frame(drawing, x, y, x_axis.title, y_axis.title)
    lines = [
        series for series in all_series if series.line and series.in_legend and series.style != _REFERENCE
    ]
    greyed = lines[MAX_IN_COLOUR - 1 :] if len(lines) > MAX_IN_COLOUR else []
    for series in greyed:
        points, tooltip = to_pixels(x, y, series.x, series.y), f"{series.name} {series.note}"
        drawing.add(Line(points, _GREYED.colour, model=series.style.model, tooltip=tooltip))
    coloured = [series for series in all_series if series not in greyed]
    for series in reversed(coloured):
        _draw_series(drawing, series, to_pixels(x, y, series.x, series.y))
    _draw_point_labels(drawing, coloured, x, y)
    legend = [
        LegendEntry(series.name, series.style, series.note, series.line, series.marker)
        for series in coloured
        if series.in_legend
    ]
    if greyed:
        legend.append(LegendEntry(f"{len(greyed)} others", _GREYED, marker=False))
    draw_legend(drawing, legend, x.start)
    return drawing


def _concatenate(arrays: Sequence[Any]) -> np.ndarray:
    return np.concatenate([np.empty(0), *arrays], dtype=float)


def _draw_series(drawing: Drawing, series: Series, points: list[Point]) -> None:
    style, tooltip = series.style, f"{series.name} {series.note}".strip()
    if series.line and len(points) > 1:
        width = 1 if style == _REFERENCE else 1.7
        drawing.add(Line(points, style.colour, width, style.dash, style.model, tooltip))
    if points and (series.marker or len(points) == 1):
        radius = 3 if series.line else 4.2
        drawing.add(Markers(points, style.colour, style.marker, radius, model=style.model, tooltip=tooltip))


def _draw_point_labels(drawing: Drawing, all_series: Sequence[Series], x: Scale, y: Scale) -> None:
    """Write each label in the first free place around its point. One that finds none is left out."""
    labels = [
        (point, text, series.style.model)
        for series in all_series
        for px, py, text in zip(series.x, series.y, series.labels, strict=False)
        for point in to_pixels(x, y, [px], [py])
        if text
    ]
    if not labels:
        return
    taken = _occupied_boxes(all_series, x, y)
    for (px, py), text, model in labels:
        short = shorten(text, 200, TICK_SIZE)
        width = text_width(short, TICK_SIZE)
        for left, middle in _label_positions(px, py, width):
            box = (left, middle - 6, left + width, middle + 6)
            inside = box[0] > x.start and box[2] < drawing.width and box[1] > 0 and box[3] < y.start
            if inside and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                if abs(middle - py) > 13:
                    gap = math.copysign(6, middle - py)
                    drawing.add(Line([(px, py + gap), (px, middle - gap)], MUTED, 0.6, model=model))
                drawing.add(Label(left, middle, short, size=TICK_SIZE, model=model, tooltip=text))
                break


def _occupied_boxes(all_series: Sequence[Series], x: Scale, y: Scale) -> list[tuple[float, ...]]:
    """Return (left, top, right, bottom) around each marker, and of points along each line."""
    boxes: list[tuple[float, ...]] = []
    for series in all_series:
        points = to_pixels(x, y, series.x, series.y)
        if series.marker:
            boxes += [(px - 4, py - 4, px + 4, py + 4) for px, py in points]
        for start, end in pairwise(points):
            boxes += [(px, py, px, py) for px, py in np.linspace(start, end, 40).tolist()]
    return boxes


def _label_positions(x: float, y: float, width: float) -> list[Point]:
    """Return where a label's left middle may go: beside its point, above or below it, then further off."""
    lefts = (x - width / 2, x - 3, x + 3 - width)
    stacked = [(left, y + step) for step in (-12, 12, -25, 25, -38, 38) for left in lefts]
    return [(x + 8, y), (x - 8 - width, y), *stacked]


def _overlap(a: Sequence[float], b: Sequence[float]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@dataclass(frozen=True)
class IntervalRow:
    """A named value with its interval, for `interval_chart`."""

    name: str
    style: Style
    value: float
    low: float = math.nan
    high: float = math.nan
    text: str = ""  # written at the end of the row
    bold: bool = False


def interval_chart(
    rows: Sequence[IntervalRow], axis: Axis, *, reference: float | None = None, width: float = HALF_WIDTH
) -> Drawing:
    """Draw for each row its name, a marker on its interval, and its text. `reference` gets a dashed line."""
    step = 22 if len(rows) <= 12 else 17
    name_width = max_text_width([row.name for row in rows], MAX_NAME_WIDTH) * 1.08
    value_width = max_text_width([row.text for row in rows], 200, TICK_SIZE)
    width = max(width, name_width + value_width + 280)
    bottom = 8 + step * len(rows)
    drawing = Drawing(width, bottom + 42)
    values = [value for row in rows for value in (row.value, row.low, row.high)]
    if reference is not None:
        values.append(reference)
    x = make_scale(axis, values, name_width + 12, width - value_width - 14)
    draw_x_axis(drawing, x, 4, bottom, axis.title)
    if reference is not None:
        at = float(x(reference))
        drawing.add(Line([(at, 4), (at, bottom)], _REFERENCE.colour, 1, _REFERENCE.dash))
    for position, row in enumerate(rows):
        y, style = 6 + step * (position + 0.5), row.style
        name = shorten(row.name, MAX_NAME_WIDTH)
        drawing.add(Label(name_width + 2, y, name, "end", bold=row.bold, model=style.model, tooltip=row.name))
        if math.isfinite(row.low) and math.isfinite(row.high):
            ends = [(float(x(row.low)), y), (float(x(row.high)), y)]
            drawing.add(Line(ends, style.colour, 1.7, model=style.model))
        if math.isfinite(row.value):
            drawing.add(Markers([(float(x(row.value)), y)], style.colour, style.marker, 4, model=style.model))
        drawing.add(Label(width - 2, y, row.text, "end", TICK_SIZE, MUTED))
    return drawing


def scatter_panels(all_series: Sequence[Series], x_axis: Axis, y_axis: Axis, reference: Series) -> Drawing:
    """Draw a small scatter plot for each series, on common scales, with the `reference` line in each."""
    all_x = _without_outliers([series.x for series in all_series], reference.x)
    all_y = _without_outliers([series.y for series in all_series], reference.y)
    left = 22 + tick_label_width(make_scale(y_axis, all_y, 240, 0))
    rows = math.ceil(len(all_series) / 5)
    columns = math.ceil(len(all_series) / rows)
    side = min(240.0, (FULL_WIDTH - left) / columns - 16)
    drawing = Drawing(left + columns * (side + 16), rows * (side + 48) + 20)
    across, up = make_scale(x_axis, all_x, 0, side), make_scale(y_axis, all_y, side, 0)
    for position, series in enumerate(all_series):
        x0, y0 = left + position % columns * (side + 16), 22 + position // columns * (side + 48)
        ticks = [(value, "" if position % columns else text) for value, text in up.ticks]
        x, y = replace(across, start=x0, end=x0 + side), replace(up, start=y0 + side, end=y0, ticks=ticks)
        _draw_panel(drawing, series, reference, x, y)
    middle, x_title = (drawing.height - 24) / 2, shorten(x_axis.title, drawing.width - left)
    drawing.add(
        Label((left + drawing.width) / 2, drawing.height - 10, x_title, "middle"),
        Label(9, middle, shorten(y_axis.title, 2 * middle), "middle", rotated=True),
    )
    return drawing


def _without_outliers(panels: Sequence[np.ndarray], reference: Sequence[float]) -> np.ndarray:
    """Return the values that set a scale. One panel that is far off would flatten all the others."""
    ranges = np.array([np.ptp(values) for values in panels])
    median = ranges.min() if len(ranges) == 2 else np.sort(ranges)[len(ranges) // 2]
    limit = OUTLIER_FACTOR * max(median, np.ptp(reference))
    kept = [values for values, extent in zip(panels, ranges, strict=True) if extent <= limit or not limit]
    return _concatenate([*kept, reference])


def _draw_panel(drawing: Drawing, series: Series, reference: Series, x: Scale, y: Scale) -> None:
    draw_frame(drawing, x, y)
    inside = (x.low <= series.x) & (series.x <= x.high) & (y.low <= series.y) & (series.y <= y.high)
    points, style = to_pixels(x, y, series.x[inside], series.y[inside]), series.style
    title = shorten(series.name, x.end - x.start)
    drawing.add(
        Label(x.start, y.end - 11, title, model=style.model, tooltip=series.name),
        Markers(points, style.colour, "circle", 2.2 if len(points) < 200 else 1.5, 0.6, style.model),
        Line(to_pixels(x, y, reference.x, reference.y), MUTED, 1, _REFERENCE.dash),
        Line([(x.start, y.end), (x.end, y.end), (x.end, y.start)], FAINT),
    )
    if beyond := len(inside) - len(points):
        drawing.add(Label(x.start + 5, y.end + 10, f"{beyond:,} beyond the axes", size=TICK_SIZE, bold=True))
