"""How foldwise writes numbers, lists, commands and users' text, in every message, table and page.

Every layer imports this module, so it uses the standard library only.
"""

from __future__ import annotations

import math
import os
import re
import shlex
import statistics
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

NO_VALUE = "–"  # stands for a number that is undefined or unknown
MAX_NAMES = 8

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_USERINFO = re.compile(r"(?<=://)(?:[^/\s:]*:\S*|[^/\s]*)@")  # a password may hold / and @
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;][\w.-]*(?:token|key|secret|passw(?:or)?d|pwd|sig(?:nature)?|auth|credential)[\w.-]*=)[^&;\s'\"]+"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The folders of an absolute path. They may hold spaces only where it is plain that the path goes on.
_ROOT = r"(?:(?:file://)?/|[A-Za-z]:[\\/]+)"
_FOLDERS = re.compile(
    rf"""(?:(?<=['"])|(?<=path: )){_ROOT}(?:[^\\/\n'",]+[\\/]+)+"""
    rf"""|(?<![^\s(\[=]){_ROOT}(?:[^\\/\s'",]+[\\/]+)+"""
)


# Users' text


def to_cell(text: str) -> str:
    """Escape `text` for a CSV cell: what a spreadsheet would run as a formula gets a leading apostrophe."""
    return "'" + text if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    """Undo `to_cell`."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def redact(text: str) -> str:
    """Hide the user names, passwords and tokens of any address in `text`."""
    return _SECRET_PARAMETER.sub(r"\1***", _USERINFO.sub("***@", text))


def shareable(text: str) -> str:
    """Redact `text`, and cut local paths to their last part, since folders name users and projects."""
    return _FOLDERS.sub("…/", redact(text))


def printable(text: str) -> str:
    """Spell out the control characters in `text`, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match.group()):02x}", text)


def shell_command(words: Iterable[str]) -> str:
    """Join `words` into a line that can be pasted into this platform's shell, quoting where needed."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


# Counts and lists


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun: '1 fit', '1,500 fits'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def join_names(names: Iterable[str], limit: int | None = MAX_NAMES) -> str:
    """Write 'a, b and c', or 'a, b and 5 more' if there are over `limit` names. None lists them all."""
    shown = list(names)
    if limit is not None and len(shown) > limit:
        shown[limit - 1 :] = [f"{len(shown) - limit + 1:,} more"]
    return "".join(shown) if len(shown) < 2 else f"{', '.join(shown[:-1])} and {shown[-1]}"


# Numbers in a sentence


def is_finite(value: float | None) -> bool:
    """Return whether `value` is a number other than NaN and infinity."""
    return value is not None and math.isfinite(value)


def finite_or_none(value: float | None) -> float | None:
    """Return `value` as a plain float, or None for NaN and infinity, which JSON does not have."""
    return float(value) if value is not None and math.isfinite(value) else None


def or_nan(value: float | None) -> float:
    """Return `value`, or NaN for None."""
    return math.nan if value is None else value


def format_significant(value: float, digits: int = 2) -> str:
    """Write `value` to that many significant digits, with no exponent."""
    return f"{float(f'{value:.{digits}g}'):,.12f}".rstrip("0").rstrip(".")


def format_score(value: float, percent: bool = False) -> str:
    """Write one score for a sentence: '0.9533', '1,250' or '95.33%'. Tables use `score_format`."""
    if percent:
        return f"{100 * value:.2f}%"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def format_p(p: float | None) -> str:
    """Write a p-value for a table: '0.042' or '<0.001'."""
    if p is None:
        return NO_VALUE
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float | None) -> str:
    """Write a p-value for a sentence: 'p = 0.042' or 'p < 0.001'."""
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {format_p(p)}"


def format_confidence(alpha: float) -> str:
    """Write the confidence level that goes with `alpha`: '95%'."""
    return f"{100 * (1 - alpha):.6g}%"


def format_seconds(seconds: float) -> str:
    """Write a measured time to two significant digits: '0.042 ms', '1.5 s'."""
    if seconds < 0.995:
        return f"{format_significant(seconds * 1000)} ms"
    return f"{format_significant(seconds)} s"


def format_wait(seconds: float) -> str:
    """Write roughly how long someone must wait: '40 s', '12 min', '2.5 h'."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def format_bytes(size: float) -> str:
    """Write a size in decimal units: '200 bytes', '2.5 MB'."""
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{format_significant(size / factor)} {unit}"
    return f"{size:.0f} bytes"


def format_parameter(value: object) -> str:
    """Write a hyperparameter's value briefly: '0.03162', '100', 'rbf'."""
    return f"{value:.4g}" if isinstance(value, float) and value % 1 else str(value).removesuffix(".0")


def format_parameters(values: Mapping[str, object]) -> str:
    """Write hyperparameters with their values: 'C=100, kernel=rbf'."""
    return ", ".join(f"{name}={format_parameter(value)}" for name, value in values.items())


# Numbers in a table

MAX_DECIMALS = 7  # a number that needs more is written with an exponent


@dataclass(frozen=True)
class NumberFormat:
    """Writes numbers with a fixed number of decimals, so that they line up in a table."""

    decimals: int = 4
    factor: float = 1.0  # 100 for percentages

    def __call__(self, value: float | None, signed: bool = False) -> str:
        if value is None or math.isnan(value):
            return NO_VALUE
        value *= self.factor
        form = ".3g" if self.decimals > MAX_DECIMALS or abs(value) >= 1e10 else f",.{self.decimals}f"
        return format(value, f"{'+' if signed and value else ''}z{form}").replace("-", "−")

    def with_interval(self, value: float | None, low: float | None, high: float | None) -> str:
        """Write '0.95 (0.93 to 0.97)', or the value alone if it has no interval."""
        return self(value) + (f" ({self(low)} to {self(high)})" if is_finite(low) else "")


def score_format(scores: Iterable[float | None], percent: bool = False) -> NumberFormat:
    """Choose a format that gives the median of `scores` about four digits, and counts no decimals."""
    if percent:
        return NumberFormat(2, 100.0)
    sizes = [abs(score) for score in scores if score and is_finite(score)]
    if not sizes:
        return NumberFormat()
    if max(sizes) > 1 and all(size == round(size) for size in sizes):
        return NumberFormat(0)
    median = statistics.median(sizes)
    power = -1 if 1 <= median < 2 else math.floor(math.log10(median))  # a ratio near 1 is written like a rate
    return NumberFormat(1 - power if power < -3 else min(4, max(0, 3 - power)))


def format_magnitude(value: float | None) -> str:
    """Write a time, size or ratio with at least three digits. These span too many powers of ten to align."""
    if value is None or not is_finite(value):
        return NO_VALUE
    if value == round(value) or abs(value) >= 100:
        return NumberFormat(0)(value)
    return NumberFormat(2 - math.floor(math.log10(abs(value))))(value)
