"""Calibration plots: a panel for each model, over the distribution of its probabilities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.plot.axes import TICK_SIZE, Axis, Scale, draw_frame, make_scale, to_pixels
from foldwise.plot.drawing import FULL_WIDTH, Box, Drawing, Label, Line, Markers, shorten
from foldwise.plot.style import FAINT, MUTED, Style

MAX_COLUMNS = 3
_LEFT, _GAP, _HEADING, _TICKS, _HISTOGRAM = 54, 46, 56, 24, 52


@dataclass(frozen=True, eq=False)
class ReliabilityPanel:
    """One model's bins with their intervals, and its histogram. Both axes run from 0 to `end`."""

    name: str
    style: Style
    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    histogram: np.ndarray  # two rows of bars: drawn upwards, and downwards
    end: float
    notes: Sequence[str] = ()  # up to two lines under the name


def reliability_panels(panels: Sequence[ReliabilityPanel], x_title: str, y_title: str) -> Drawing:
    """Draw the panels in rows of up to MAX_COLUMNS."""
    rows = math.ceil(len(panels) / MAX_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    side = min(250.0, (FULL_WIDTH - _LEFT) / columns - _GAP)
    height = _HEADING + side + _TICKS + _HISTOGRAM
    drawing = Drawing(_LEFT + columns * (side + _GAP), rows * height + 24)
    for position, panel in enumerate(panels):
        left, top = _LEFT + position % columns * (side + _GAP), position // columns * height + _HEADING
        axis = Axis(limits=(0.0, panel.end))
        x, y = make_scale(axis, [], left, left + side), make_scale(axis, [], top + side, top)
        _draw_bins(drawing, panel, x, y)
        _draw_histogram(drawing, panel, x, top + side + _TICKS)
        if not position % columns:
            drawing.add(Label(9, top + side / 2, y_title, "middle", rotated=True))
    drawing.add(Label((_LEFT + drawing.width - _GAP) / 2, drawing.height - 10, x_title, "middle"))
    return drawing


def _draw_bins(drawing: Drawing, panel: ReliabilityPanel, x: Scale, y: Scale) -> None:
    style, width = panel.style, x.end - x.start
    draw_frame(drawing, x, y)
    name = shorten(panel.name, width)
    drawing.add(Label(x.start, y.end - 42, name, bold=True, model=style.model, tooltip=panel.name))
    for line, note in enumerate(panel.notes):
        text = shorten(note, width + _GAP, TICK_SIZE)
        drawing.add(Label(x.start, y.end - 27 + 14 * line, text, size=TICK_SIZE, colour=MUTED))
    drawing.add(Line([(x.start, y.start), (x.end, y.end)], MUTED, 1, (4, 4)))
    for at, low, high in zip(panel.predicted, panel.low, panel.high, strict=True):
        drawing.add(Line(to_pixels(x, y, [at, at], [low, high]), style.colour, 1.2, model=style.model))
    points = to_pixels(x, y, panel.predicted, panel.observed)
    if len(points) > 1:
        drawing.add(Line(points, style.colour, 0.8, model=style.model))
    drawing.add(Markers(points, style.colour, style.marker, 3.2, model=style.model, tooltip=panel.name))


def _draw_histogram(drawing: Drawing, panel: ReliabilityPanel, x: Scale, top: float) -> None:
    heights = panel.histogram / panel.histogram.max(axis=1).sum() * (_HISTOGRAM - 6)
    base, width = top + float(heights[0].max()), (x.end - x.start) / heights.shape[1]
    for position, (up, down) in enumerate(heights.T.tolist()):
        left = x.start + position * width
        if up:
            drawing.add(Box(left, base - up, width - 1, up, panel.style.colour))
        if down:
            drawing.add(Box(left, base, width - 1, down, FAINT))
    drawing.add(Line([(x.start, base), (x.end, base)], MUTED, 0.6))
