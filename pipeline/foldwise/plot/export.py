"""A drawing as PDF or PNG. The shapes go straight to matplotlib's renderers, with no axes to lay out."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from foldwise.formatting import join_names
from foldwise.plot.drawing import BASELINE, Box, Drawing, Label, Line, Markers, text_width
from foldwise.plot.style import MARKERS

PIXELS_PER_INCH = 96
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
PNG_DPI = 192
_LATIN_FONTS = ("Arial", "Liberation Sans", "Arimo", "Helvetica", "DejaVu Sans")
_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}


def save_drawings(drawings: Mapping[Path, Drawing]) -> list[str]:
    """Write each file in the format that its suffix names. Return a remark if a character has no font."""
    without_font: set[str] = set()
    for path, drawing in drawings.items():
        families, missing = _choose_fonts(drawing)
        without_font |= missing
        _save(drawing, families, path)
    if not without_font:
        return []
    return [
        f"No font that matplotlib knows has {join_names(sorted(without_font))}, so PDF and PNG figures show "
        "boxes there. Use the SVG files, or install a font that has them and delete matplotlib's font cache."
    ]


def _save(drawing: Drawing, families: tuple[str, ...], path: Path) -> None:
    figure = Figure(figsize=(drawing.width / PIXELS_PER_INCH, drawing.height / PIXELS_PER_INCH))
    figure.add_artist(_DrawingArtist(drawing, families))
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    # Publishers refuse Type 3 fonts, but matplotlib can embed no other kind of outline than TrueType's.
    true_type = all(_font_file(family).lower().endswith(".ttf") for family in families)
    # The other two keep a user's own matplotlibrc from cropping the page or changing the font.
    settings: Any = {
        "pdf.fonttype": 42 if true_type else 3,
        "savefig.bbox": "standard",
        "pdf.use14corefonts": False,
    }
    options: dict[str, Any] = {"metadata": {"CreationDate": None}} if path.suffix == ".pdf" else {}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # said once, by `save_drawings`
        figure.savefig(path, dpi=PNG_DPI, facecolor="white", **options)


class _DrawingArtist(Artist):
    def __init__(self, drawing: Drawing, families: tuple[str, ...]) -> None:
        super().__init__()
        self.drawing, self.families = drawing, families

    def draw(self, renderer: RendererBase) -> None:
        zoom: Any = renderer.points_to_pixels(POINTS_PER_PIXEL)
        to_page = Affine2D().translate(0, -self.drawing.height).scale(zoom, -zoom).frozen()
        for shape in self.drawing.shapes:
            pen = renderer.new_gc()
            if isinstance(shape, Label):
                _draw_label(renderer, pen, shape, to_page, self.families)
            elif isinstance(shape, Line):
                _draw_line(renderer, pen, shape, to_page)
            else:
                _draw_filled(renderer, pen, shape, to_page)
            pen.restore()


def _draw_line(renderer: RendererBase, pen: Any, line: Line, to_page: Any) -> None:
    if len(line.points) > 1:
        pen.set_foreground(line.colour)
        pen.set_linewidth(line.width * POINTS_PER_PIXEL)
        pen.set_dashes(0, [step * POINTS_PER_PIXEL for step in line.dash] or None)
        renderer.draw_path(pen, Outline(line.points), to_page)


def _draw_filled(renderer: RendererBase, pen: Any, shape: Box | Markers, to_page: Any) -> None:
    pen.set_linewidth(0)
    if isinstance(shape, Box):
        left, top, right, bottom = shape.x, shape.y, shape.x + shape.width, shape.y + shape.height
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        renderer.draw_path(pen, Outline(corners), to_page, to_rgba(shape.colour))
    elif shape.points:
        outline = MARKERS[shape.marker]
        marker = Outline([*outline, outline[0]]) if outline else Outline.unit_circle()
        size = shape.radius * to_page.get_matrix()[0, 0]
        pen.set_alpha(shape.opacity)
        fill = to_rgba(shape.colour, shape.opacity)
        renderer.draw_markers(
            pen, marker, Affine2D().scale(size, -size), Outline(shape.points), to_page, fill
        )


def _draw_label(
    renderer: RendererBase, pen: Any, label: Label, to_page: Any, families: tuple[str, ...]
) -> None:
    if not label.text.strip():
        return
    font, width = _fitted_font(label.text, families, label.size, label.bold)
    along, across = -width * _ANCHORS[label.anchor], BASELINE * label.size
    x, y = (label.x + across, label.y - along) if label.rotated else (label.x + along, label.y + across)
    x, y = to_page.transform_affine([(x, y)])[0]
    if renderer.flipy():
        y = renderer.get_canvas_width_height()[1] - y
    pen.set_foreground(label.colour)
    renderer.draw_text(pen, x, y, label.text, font, 90 if label.rotated else 0, ismath=False)


@lru_cache(maxsize=8192)
def _fitted_font(
    text: str, families: tuple[str, ...], size: float, bold: bool
) -> tuple[FontProperties, float]:
    """Return the font, made smaller if the text would overrun the room laid out, and the text's width."""
    points, _, _ = text_to_path.get_text_width_height_descent(text, _font(families, size, bold), ismath=False)
    width = points / POINTS_PER_PIXEL
    shrink = min(1.0, 1.1 * text_width(text, size) / width) if width else 1.0
    return _font(families, round(size * shrink, 1), bold), width * shrink


@cache
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    return FontProperties(
        family=list(families), weight="bold" if bold else "normal", size=size * POINTS_PER_PIXEL
    )


def _choose_fonts(drawing: Drawing) -> tuple[tuple[str, ...], set[str]]:
    """Return the font families that the labels need, and the characters that no installed font has.

    matplotlib falls back from one family of a list to the next, but does not look beyond the list. A list of
    all installed families would be slow, and would not tell whether the fonts in use are TrueType.
    """
    missing = set("a").union(*(shape.text for shape in drawing.shapes if isinstance(shape, Label)))
    families = []
    for family in _installed_families():
        face = font_manager.get_font(_font_file(family))
        if covered := {character for character in missing if face.get_char_index(ord(character))}:
            families.append(family)
            missing -= covered
        if not missing:
            break
    return tuple(families), missing


@cache
def _installed_families() -> list[str]:
    """Return the font families in the order to try them: those that suit the layout come first."""
    fonts = font_manager.fontManager.ttflist
    installed = {font.name for font in fonts if font.style == "normal" and font.weight == 400}
    others = sorted(
        (name for name in installed if "Last Resort" not in name and "Color" not in name),
        key=lambda name: ("Sans" not in name, "Mono" in name, name),
    )
    return [name for name in _LATIN_FONTS if name in installed] + others


@cache
def _font_file(family: str) -> str:
    return font_manager.findfont(_font((family,), 12, False))
