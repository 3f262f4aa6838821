"""Scales with round ticks, the frame of a plot, and legends."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.plot.drawing import (
    Drawing,
    Label,
    Line,
    Markers,
    Point,
    max_text_width,
    shorten,
    text_width,
)
from foldwise.plot.style import FAINT, GRID, MUTED, Style

TICK_SIZE = 11.0
SMALL_SIZE = 10.1  # for crowded labels; the page shows no text under 10 pixels
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """What an axis is to show, before it is laid out."""

    title: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None  # None: around the data
    ticks: Sequence[tuple[float, str]] = ()  # empty: round numbers


@dataclass(frozen=True)
class Scale:
    """An axis laid along the pixels from `start` to `end`. On a log axis `low` and `high` are exponents."""

    low: float
    high: float
    start: float
    end: float
    log: bool
    ticks: Sequence[tuple[float, str]]

    def __call__(self, values: Any) -> Any:
        along = np.log10(np.maximum(values, 1e-300)) if self.log else np.asarray(values, dtype=float)
        share = np.clip((along - self.low) / (self.high - self.low), 0, 1)
        return self.start + share * (self.end - self.start)


def make_scale(axis: Axis, values: Any, start: float, end: float) -> Scale:
    """Lay `axis` from pixel `start` to `end`, around the finite `values` (positive, on a log axis)."""
    low, high = _extent(axis, np.asarray(values, dtype=float))
    vertical = end < start
    max_ticks = max(2, int(abs(end - start) / (32 if vertical else 56)))
    round_ticks = _log_ticks if axis.log else _linear_ticks
    ticks = axis.ticks or round_ticks(low, high, max_ticks)
    scale = Scale(low, high, start, end, axis.log, ticks)
    return Scale(low, high, start, end, axis.log, _ticks_that_fit(scale, vertical))


def _extent(axis: Axis, values: np.ndarray) -> tuple[float, float]:
    if axis.limits:
        values = np.array(axis.limits, dtype=float)
    values = values[np.isfinite(values)]
    if axis.log:
        values = np.log10(values[values > 0])
    if not values.size:
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        margin = 0.5 if axis.log else abs(low) * 0.05 or 0.5
    else:
        margin = 0.0 if axis.limits else (high - low) * 0.05
    return low - margin, high + margin


def _linear_ticks(low: float, high: float, max_ticks: int) -> list[tuple[float, str]]:
    unit = 10.0 ** math.floor(math.log10((high - low) / max_ticks))
    step = next(
        unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= max_ticks + 1e-9
    )
    values = [step * n for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    if len(values) < 2:
        return _linear_ticks(low, high, max_ticks + 1)
    power = math.floor(math.log10(step) + 1e-9)
    largest = max(map(abs, values))
    if largest >= 1e7 or largest < 1e-4:
        form = f".{math.floor(math.log10(largest)) - power + 1}g"
    else:
        form = f",.{max(0, -power)}f"
    return [(value, format(value, form).replace("-", "−")) for value in values]


def _log_ticks(low: float, high: float, max_ticks: int) -> list[tuple[float, str]]:
    powers = range(math.floor(low), math.ceil(high) + 1)
    for factors in ((1,), (1, 2, 5)):
        ticks = [(f, p) for p in powers for f in factors if low - 1e-9 <= p + math.log10(f) <= high + 1e-9]
        if len(ticks) >= 3:
            break
    else:
        return [tick for tick in _linear_ticks(10**low, 10**high, max_ticks) if tick[0] > 0]
    ticks = ticks[:: math.ceil(len(ticks) / (max_ticks + 2))]
    if ticks[0][1] >= -4 and ticks[-1][1] <= 5:
        return [(f * 10.0**p, f"{f * 10.0**p:,.{max(0, -p)}f}") for f, p in ticks]
    return [(f * 10.0**p, _scientific(f, p)) for f, p in ticks]


def _scientific(factor: int, power: int) -> str:
    text = "10" + str(power).translate(_SUPERSCRIPTS)
    return text if factor == 1 else f"{factor}×{text}"


def _ticks_that_fit(scale: Scale, vertical: bool) -> list[tuple[float, str]]:
    kept: list[tuple[float, str]] = []
    reach = -math.inf
    for value, text in scale.ticks:
        half = 7 if vertical else text_width(text, TICK_SIZE) / 2 + 4
        at = abs(float(scale(value)) - scale.start)
        if at - half >= reach:
            kept.append((value, text))
            reach = at + half
    return kept


def tick_label_width(scale: Scale) -> float:
    """Return the width that the labels of a vertical scale need."""
    return max_text_width([text for _, text in scale.ticks], 90, TICK_SIZE) + 8


def to_pixels(x: Scale, y: Scale, xs: Any, ys: Any) -> list[Point]:
    """Return the pixels of those points that the scales can show."""
    xs, ys = np.asarray(xs, dtype=float), np.asarray(ys, dtype=float)
    shown = np.isfinite(xs) & np.isfinite(ys) & ((xs > 0) | (not x.log)) & ((ys > 0) | (not y.log))
    return list(zip(x(xs[shown]).tolist(), y(ys[shown]).tolist(), strict=True))


def draw_x_axis(drawing: Drawing, x: Scale, top: float, bottom: float, title: str = "") -> None:
    """Draw grid lines from `top` to `bottom`, and under them the ticks and the title: 40 pixels in all."""
    for value, text in x.ticks:
        at = float(x(value))
        half = text_width(text, TICK_SIZE) / 2
        drawing.add(
            Line([(at, top), (at, bottom)], GRID),
            Label(min(at, drawing.width - half - 1), bottom + 11, text, "middle", TICK_SIZE, MUTED),
        )
    drawing.add(Line([(x.start, bottom), (x.end, bottom)], FAINT))
    if title:
        text = shorten(title, x.end - x.start + 16)
        drawing.add(Label((x.start + x.end) / 2, bottom + 30, text, "middle", tooltip=title))


def draw_frame(drawing: Drawing, x: Scale, y: Scale, x_title: str = "", y_title: str = "") -> None:
    """Draw both axes with their grid lines, ticks and titles."""
    for value, text in y.ticks:
        at = float(y(value))
        drawing.add(
            Line([(x.start, at), (x.end, at)], GRID), Label(x.start - 6, at, text, "end", TICK_SIZE, MUTED)
        )
    draw_x_axis(drawing, x, y.end, y.start, x_title)
    drawing.add(Line([(x.start, y.start), (x.start, y.end)], FAINT))
    if y_title:
        text = shorten(y_title, y.start - y.end + 16)
        drawing.add(Label(9, (y.start + y.end) / 2, text, "middle", rotated=True, tooltip=y_title))


@dataclass(frozen=True)
class LegendEntry:
    """A name in a legend, after a sample of its line and its marker."""

    name: str
    style: Style
    note: str = ""
    line: bool = True
    marker: bool = True
    radius: float = 3.5


def draw_legend(drawing: Drawing, entries: Sequence[LegendEntry], left: float) -> None:
    """Add the entries under the drawing, in as many columns as fit, and make it that much taller."""
    if not entries:
        return
    room = drawing.width - left
    notes = max_text_width([entry.note for entry in entries], 120, TICK_SIZE)
    names = max_text_width([entry.name for entry in entries], room - notes - 40, TICK_SIZE)
    if notes:  # some fonts are wider than we estimate
        notes += min(names / 10, room - notes - 40 - names)
    column = 28 + names + notes + (30 if notes else 16)
    rows = math.ceil(len(entries) / max(1, int((room + 16) / column)))
    for position, entry in enumerate(entries):
        x, y = left + position // rows * column, drawing.height + 10 + position % rows * 16
        style = entry.style
        if entry.line:
            drawing.add(Line([(x, y), (x + 22, y)], style.colour, 1.8, style.dash, style.model))
        if entry.marker:
            drawing.add(Markers([(x + 11, y)], style.colour, style.marker, entry.radius, model=style.model))
        name = shorten(entry.name, names, TICK_SIZE)
        drawing.add(Label(x + 28, y, name, size=TICK_SIZE, model=style.model, tooltip=entry.name))
        if entry.note:
            drawing.add(
                Label(x + 34 + names + notes, y, entry.note, "end", TICK_SIZE, MUTED, model=style.model)
            )
    drawing.height += rows * 16 + 6
