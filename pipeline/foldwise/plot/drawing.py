"""A figure as plain shapes, and the width of text. It is laid out once; `svg` and `export` only trace it.

Lengths are CSS pixels from the top left corner.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from foldwise.formatting import printable
from foldwise.plot.style import INK

HALF_WIDTH, WIDE_WIDTH, FULL_WIDTH = 460.0, 680.0, 940.0  # the last is that of the page
MAX_NAME_WIDTH = 300.0
TEXT_SIZE = 12.0
BASELINE = 0.35  # how far a line's baseline lies below its middle, in units of the font size

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Line:
    """Straight segments through the points."""

    points: Sequence[Point]
    colour: str = INK
    width: float = 1.0
    dash: tuple[float, ...] = ()
    model: int | None = None  # its position in the study; the page highlights all shapes of a model at once
    tooltip: str = ""


@dataclass(frozen=True, slots=True)
class Markers:
    """The same marker at each of the points."""

    points: Sequence[Point]
    colour: str = INK
    marker: str = "circle"
    radius: float = 3.5
    opacity: float = 1.0
    model: int | None = None
    tooltip: str = ""


@dataclass(frozen=True, slots=True)
class Box:
    """A filled rectangle; `x` and `y` are its top left corner."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    tooltip: str = ""


@dataclass(frozen=True, slots=True)
class Label:
    """One line of literal text; `y` is its middle. A rotated label reads upwards."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = TEXT_SIZE
    colour: str = INK
    bold: bool = False
    rotated: bool = False
    model: int | None = None
    tooltip: str = ""


Shape = Line | Markers | Box | Label


@dataclass
class Drawing:
    """Shapes on a white ground, the later ones on top."""

    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        """Draw `shapes` over the others."""
        self.shapes.extend(shapes)


# Advance widths in Helvetica and its metric twins (Arial, Liberation Sans), in units of the font size.
_WIDTHS = {
    character: width
    for characters, width in (
        ("ijl'|", 0.23),
        (" !,./:;I[\\]ft", 0.28),
        ('()-`r{}"', 0.34),
        ("*^Jcksvxyz", 0.5),
        ("#$0123456789?L_abdeghnopqu", 0.56),
        ("+<=>~FTZ−±×", 0.61),
        ("&ABEKPSVXY", 0.67),
        ("CDHNRUw", 0.73),
        ("GOQ", 0.78),
        ("Mm%", 0.89),
        ("W@…", 1.02),
    )
    for character in characters
}


_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


def _width_of(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if ord(character) > 0x1F000 else 1.02
    return 0.8 if character.isupper() else 0.64


@lru_cache(maxsize=8192)
def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """Estimate the width of `text` without loading a font."""
    return size * sum(map(_width_of, text))


def single_line(text: str) -> str:
    """Return `text` on one line, with control characters spelled out and nothing that XML forbids."""
    if text.isprintable():
        return text
    return _NOT_CHARACTERS.sub("\ufffd", " ".join(printable(text).splitlines()).replace("\t", " "))


@lru_cache(maxsize=8192)
def shorten(text: str, width: float, size: float = TEXT_SIZE) -> str:
    """Cut `text` to fit `width`. The middle goes, because the names in a grid differ at the end."""
    text = single_line(text)
    if text_width(text, size) <= width + 0.01:
        return text
    for kept in range(min(len(text) - 1, int(width / (0.2 * size))), 1, -1):
        head = kept * 2 // 5 or 1
        short = f"{text[:head]}…{text[head - kept :]}"
        if text_width(short, size) <= width:
            return short
    return text[:1] + "…"


def max_text_width(texts: Sequence[str], limit: float, size: float = TEXT_SIZE) -> float:
    """Return the width of the widest of `texts`, up to `limit`."""
    return min(limit, max((text_width(single_line(text), size) for text in texts), default=0.0))
