"""A drawing as SVG, for the page, for notebooks and as a file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from html import escape
from itertools import chain, pairwise

from foldwise.plot.drawing import (
    BASELINE,
    TEXT_SIZE,
    Box,
    Drawing,
    Label,
    Line,
    Markers,
    Point,
    Shape,
    single_line,
)
from foldwise.plot.style import INK, MARKERS, Style

FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"


def to_svg(drawing: Drawing, description: str) -> str:
    """Return a complete `<svg>` element that needs no style sheet."""
    width, height = round(drawing.width), round(drawing.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{_text(description)}" font-family="{FONTS}" '
        f'font-size="{TEXT_SIZE:g}" fill="{INK}" stroke-linejoin="round" direction="ltr">'
        f'<rect width="{width}" height="{height}" fill="#fff"/>{"".join(map(_shape, drawing.shapes))}</svg>'
    )


@cache
def swatch(style: Style) -> str:
    """Return a model's marker as a small SVG, to stand before its name in a table."""
    mark = _markers(Markers([(6, 6)], style.colour, style.marker, 3.8))
    return f'<svg class="swatch" width="12" height="12" aria-hidden="true">{mark}</svg>'


def _shape(shape: Shape) -> str:
    if isinstance(shape, Label):
        return _label(shape)
    if isinstance(shape, Box):
        place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.4g}" height="{shape.height:.4g}"'
        return _element("rect", f'{place} fill="{shape.colour}"', shape.tooltip)
    return _line(shape) if isinstance(shape, Line) else _markers(shape)


def _line(line: Line) -> str:
    paint = f'fill="none" stroke="{line.colour}"'
    if line.width != 1:
        paint += f' stroke-width="{line.width:g}"'
    if line.dash:
        paint += f' stroke-dasharray="{" ".join(f"{step:g}" for step in line.dash)}"'
    return _element("path", f'd="M{_repeat("%.1f %.1f ", line.points)}" {paint}', line.tooltip, line.model)


def _markers(markers: Markers) -> str:
    if markers.marker == "circle":  # a stroke of no length with round ends: the shortest way to write a dot
        path = _repeat("M%.1f %.1fh0", markers.points)
        paint = f'stroke="{markers.colour}" stroke-width="{2 * markers.radius:g}" stroke-linecap="round"'
    else:
        corners = [(x * markers.radius, y * markers.radius) for x, y in MARKERS[markers.marker]]
        steps = [corners[0], *((x - px, y - py) for (px, py), (x, y) in pairwise(corners))]
        path = _repeat("M%.1f %.1fm" + _repeat("%.1f %.1f ", steps) + "z", markers.points)
        paint = f'fill="{markers.colour}"'
    if markers.opacity < 1:
        paint += f' opacity="{markers.opacity:g}"'
    return _element("path", f'd="{path}" {paint}', markers.tooltip, markers.model)


def _label(label: Label) -> str:
    drop = BASELINE * label.size
    if label.rotated:
        attributes = f'transform="translate({label.x + drop:.1f} {label.y:.1f})rotate(-90)"'
    else:
        attributes = f'x="{label.x:.1f}" y="{label.y + drop:.1f}"'
    if label.anchor != "start":
        attributes += f' text-anchor="{label.anchor}"'
    if label.size != TEXT_SIZE:
        attributes += f' font-size="{label.size:g}"'
    if label.colour != INK:
        attributes += f' fill="{label.colour}"'
    if label.bold:
        attributes += ' font-weight="bold"'
    tooltip = label.tooltip if label.tooltip != label.text else ""
    return _element("text", attributes, tooltip, label.model, _text(label.text))


def _element(tag: str, attributes: str, tooltip: str, model: int | None = None, content: str = "") -> str:
    if model is not None:
        attributes += f' data-model="{model}"'
    if tooltip:
        content += f"<title>{_text(tooltip)}</title>"
    return f"<{tag} {attributes}>{content}</{tag}>" if content else f"<{tag} {attributes}/>"


def _repeat(template: str, points: Sequence[Point]) -> str:
    return (template * len(points)) % tuple(chain.from_iterable(points))


def _text(text: str) -> str:
    return escape(single_line(text))
