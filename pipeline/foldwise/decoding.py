"""Turning a file's bytes into text, for data files and YAML alike."""

from __future__ import annotations

import codecs
import math
import re
from typing import TYPE_CHECKING

from foldwise.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch, CharsetMatches

UTF_8, WINDOWS_1252 = "utf_8", "cp1252"
_PREFERRED = ("utf_32", "utf_16", UTF_8, WINDOWS_1252)  # the first two need a byte-order mark
_UNMARKED_UTF_16 = ("utf_16_le", "utf_16_be")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def decode(data: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """Return `data` as text without a byte-order mark, and the encoding that was used.

    That is the encoding of a byte-order mark; else `encoding`; else the first of UTF-8, Windows-1252 and
    UTF-16 that fits. `source` names the file in a message.
    """
    if encoding and not data.startswith(_BYTE_ORDER_MARKS):
        try:
            return data.decode(encoding), encoding
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{source}, line {line}: this is not {encoding} text. Correct the encoding, or save the file "
                "as UTF-8."
            ) from None

    from charset_normalizer import from_bytes

    # With no threshold, every encoding that can decode the bytes is a match. The library stops at UTF-8 if
    # its sample looks clean. A short sample mostly does, except in UTF-16, where it holds a NUL.
    matches = from_bytes(
        data,
        cp_isolation=[*_PREFERRED, *_UNMARKED_UTF_16],
        steps=1,
        chunk_size=4,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    if (match := _choose(matches)) is None:
        raise InputError(
            f"{source}: this is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Save it as UTF-8 or, "
            "for a data file, set encoding (such as shift_jis or gbk) or format."
        )
    return str(match), match.encoding


def _choose(matches: CharsetMatches) -> CharsetMatch | None:
    """Return the preferred match, unless NULs between its characters show that it is UTF-16.

    The library's own `best()` asks which looks most like prose, and so misreads some valid UTF-8 tables.
    """
    by_encoding = {match.encoding: match for group in matches for match in (group, *group.submatch)}
    preferred = next((by_encoding[name] for name in _PREFERRED if name in by_encoding), None)
    if preferred is not None:
        start = str(preferred)[:4096]
        if len(re.findall(r"(?<!\0)\0(?!\0)", start)) <= len(start) / 5:
            return preferred
    unmarked = (by_encoding[name] for name in _UNMARKED_UTF_16 if name in by_encoding)
    # In the wrong byte order, a text has no line ends.
    return next((match for match in unmarked if re.search(r"[\r\n]", str(match))), preferred)
