"""Tables and text as LaTeX that needs booktabs and nothing else."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from foldwise.document.blocks import Cell, Table
from foldwise.plot.drawing import single_line, text_width

LINE_WIDTH = 470.0  # points; a wider table is set smaller, and then goes on in another block below
MAX_ROWS = 44  # a longer table is cut too, since a tabular cannot break across pages
MAX_CELL_WIDTH = 200.0
SMALL_TEXT_RATIO = 0.87  # the width of \footnotesize text over that of normal text

# pdfLaTeX stops at a character that no loaded font encoding has, so it gets the code points instead.
PREAMBLE = r"\providecommand{\foldwisetext}[2]{\ifdefined\Umathcode#1\else#2\fi}"

_GREEK = {
    character: "$\\" + case(unicodedata.name(character).split()[-1]).replace("amda", "ambda") + "$"
    for characters, case in (("αβγδεζηθικλμνξπρστυφχψω", str.lower), ("ΓΔΘΛΞΠΣΦΨΩ", str.capitalize))
    for character in characters
}
_SYMBOLS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # or \\ and \midrule take them as arguments
    **_GREEK,
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}", "\xa0": "~",
    "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": r"\textendash{}", "—": r"\textemdash{}",
    "≤": r"$\le$", "≥": r"$\ge$", "∞": r"$\infty$", "○": r"$\circ$", "●": r"$\bullet$", "·": r"$\cdot$",
    "…": r"\ldots{}", "²": "$^2$", "³": "$^3$", "°": r"$^\circ$", "µ": r"$\mu$", "’": "'", "‘": "`",
    "“": "``", "”": "''", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}",
    "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "£": r"\pounds{}",
    "†": r"$\dagger$", "‡": r"$\ddagger$",
}  # fmt: skip
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c",
}  # fmt: skip
_LIGATURE = re.compile("-(?=-)")


@lru_cache(maxsize=4096)
def escape_latex(text: str) -> str:
    """Return `text` as literal LaTeX. Scripts that pdfLaTeX lacks need `PREAMBLE`."""
    text = unicodedata.normalize("NFC", single_line(text))
    parts = []
    for known, characters in groupby(text, lambda character: _spelling(character) is not None):
        run = "".join(characters)
        if known:
            parts.append(_LIGATURE.sub("-{}", "".join(_spelling(character) or "" for character in run)))
        else:
            codes = " ".join(f"U+{ord(character):04X}" for character in run)
            parts.append(rf"\foldwisetext{{{run}}}{{\textless{{}}{codes}\textgreater{{}}}}")
    return "".join(parts)


def _spelling(character: str) -> str | None:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    known = letter.isascii() and letter.isalpha() and accent in _ACCENTS
    return f"\\{_ACCENTS[accent]}{{{letter}}}" if known else None


def with_preamble(latex: str) -> str:
    """Put `PREAMBLE` before `latex` if it needs it."""
    return f"{PREAMBLE}%\n{latex}" if r"\foldwisetext" in latex else latex


def to_latex(table: Table) -> str:
    """Return one or more `tabular`s, for the author's own `table`. The caption is given as a comment."""
    headings = [[cell.text] for cell in table.header]
    if _is_too_wide(widths := _widths(table, headings)):
        headings = [_heading_lines(cell.text) for cell in table.header]
    small = _is_too_wide(widths := _widths(table, headings))
    set_widths = [
        MAX_CELL_WIDTH + 10 if width > MAX_CELL_WIDTH else SMALL_TEXT_RATIO * width + 12 for width in widths
    ]
    blocks = [
        _tabular(table, headings, columns, widths, start)
        for columns in (_column_blocks(set_widths) if small else [list(range(len(widths)))])
        for start in range(0, max(len(table.rows), 1), MAX_ROWS)
    ]
    body = "\n\n\\medskip\\noindent\n".join(blocks)
    if small:
        body = f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{5pt}}%\n{body}}}"
    comments = f"% Needs \\usepackage{{booktabs}}.\n% \\caption{{{escape_latex(table.caption)}}}\n"
    return with_preamble(f"{comments}{body}\n")


def _heading_lines(text: str) -> list[str]:
    """Break a heading such as `knn(k=5, p=1)` before its bracket and after each setting."""
    return re.split(r"(?<=[^ ])(?=\([^()]*=)|(?<=,) (?=[^ ]*=)", text)


def _widths(table: Table, headings: Sequence[Sequence[str]]) -> list[float]:
    rows = (*table.rows, *table.footer)
    return [
        max([*(text_width(line, 10) for line in lines), *(_width(row[column]) for row in rows)])
        for column, lines in enumerate(headings)
    ]


def _is_too_wide(widths: Sequence[float]) -> bool:
    return sum(min(width, MAX_CELL_WIDTH) + 17 for width in widths) > LINE_WIDTH


def _width(cell: Cell) -> float:
    return text_width(cell.text, 10) + (text_width(cell.spread, 8) + 10 if cell.spread else 0)


def _column_blocks(set_widths: Sequence[float]) -> list[list[int]]:
    """Split the columns into as few blocks as fit the line, of similar width so that no column is alone."""
    fewest = _split_columns(set_widths, LINE_WIDTH)
    narrower = (_split_columns(set_widths, LINE_WIDTH * percent / 100) for percent in range(40, 100, 5))
    return next((blocks for blocks in narrower if len(blocks) == len(fewest)), fewest)


def _split_columns(set_widths: Sequence[float], width: float) -> list[list[int]]:
    """Split the columns into blocks that fit `width`, repeating the first column in each."""
    blocks = [[0]]
    for column in range(1, len(set_widths)):
        if len(blocks[-1]) > 1 and sum(set_widths[at] for at in blocks[-1]) + set_widths[column] > width:
            blocks.append([0])
        blocks[-1].append(column)
    return blocks


def _tabular(
    table: Table,
    headings: Sequence[Sequence[str]],
    columns: Sequence[int],
    widths: Sequence[float],
    start: int,
) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(_cell(row[column]) for column in columns) + r" \\"

    layout = "".join(
        f"p{{{MAX_CELL_WIDTH:g}pt}}" if widths[at] > MAX_CELL_WIDTH else "r" if table.numeric[at] else "l"
        for at in columns
    )
    header = " & ".join(_heading(headings[at], table.numeric[at]) for at in columns) + r" \\"
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule"]
    lines += map(line, table.rows[start : start + MAX_ROWS])
    if table.footer and start + MAX_ROWS >= len(table.rows):
        lines += [r"\midrule", *map(line, table.footer)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _heading(lines: Sequence[str], numeric: bool) -> str:
    text = r"\\".join(map(escape_latex, lines))
    return rf"\shortstack[{'r' if numeric else 'l'}]{{{text}}}" if len(lines) > 1 else text


def _cell(cell: Cell) -> str:
    text = escape_latex(cell.text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.spread:
        text += rf"\,{{\scriptsize$\pm${escape_latex(cell.spread)}}}"
    return text + (rf"\rlap{{\,{escape_latex(cell.mark)}}}" if cell.mark else "")
