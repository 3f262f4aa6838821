"""Colours, markers and dashes: the style of each model, and the shades of heat maps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

INK = "#1f2328"
MUTED = "#59636e"
FAINT = "#c4c9cf"
GRID = "#e9ebee"
PAPER = "#ffffff"

# Okabe and Ito's colours without the yellow, which is too pale for a thin line, and Tol's indigo and wine.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#444444")

# Outlines around the origin, of about equal visual weight. A circle has none.
MARKERS: dict[str, tuple[tuple[float, float], ...]] = {
    "circle": (),
    "square": ((-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)),
    "up": ((0, -1.25), (1.15, 0.85), (-1.15, 0.85)),
    "diamond": ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)),
    "down": ((0, 1.25), (1.15, -0.85), (-1.15, -0.85)),
    "star": (
        (0, -1.5), (0.45, -0.45), (1.5, 0), (0.45, 0.45), (0, 1.5), (-0.45, 0.45), (-1.5, 0), (-0.45, -0.45),
    ),
    "bow": ((-1.1, -1.1), (0, -0.3), (1.1, -1.1), (1.1, 1.1), (0, 0.3), (-1.1, 1.1)),
}  # fmt: skip
_DASHES: tuple[tuple[float, ...], ...] = (
    (), (6, 3), (1.5, 2.5), (7, 2.5, 1.5, 2.5), (3, 3), (11, 3), (6, 2, 1.5, 2, 1.5, 2),
)  # fmt: skip
_PALEST, _DARKEST = (240, 246, 251), (8, 72, 135)


@dataclass(frozen=True)
class Style:
    """How a series is drawn."""

    colour: str
    marker: str = "circle"
    dash: tuple[float, ...] = ()
    model: int | None = None  # the position in the study of the model that has this style


def style_at(position: int) -> Style:
    """Return the style of the model at `position`.

    Only nine colours stay distinct, so marker and dash vary too: 63 styles before any repeats.
    """
    markers = tuple(MARKERS)
    return Style(
        COLOURS[position % len(COLOURS)],
        markers[position % len(markers)],
        _DASHES[position // len(COLOURS) % len(_DASHES)],
        position,
    )


def model_styles(names: Iterable[str]) -> dict[str, Style]:
    """Give each model a style, in the study's order, so that ranking by another metric recolours nothing."""
    return {name: style_at(position) for position, name in enumerate(dict.fromkeys(names))}


def shade(level: float) -> tuple[str, str]:
    """Return the fill for a level from 0 to 1, and a colour of text that is legible on it."""
    level = min(max(level, 0.0), 1.0)
    red, green, blue = (
        round(pale + (dark - pale) * level) for pale, dark in zip(_PALEST, _DARKEST, strict=True)
    )
    return f"#{red:02x}{green:02x}{blue:02x}", PAPER if level > 0.58 else INK
