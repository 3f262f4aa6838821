"""Turning a file's bytes into text, for data files and YAML alike."""

from __future__ import annotations

import json

from foldwise.errors import InputError

UTF_8, WINDOWS_1252 = "utf_8", "cp1252"
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # the encodings that a byte-order mark names


def decode(data: bytes, source: str, encoding: str | None = None, strict: bool = True) -> tuple[str, str]:
    """Return `data` as text without a byte-order mark, and the encoding that was used.

    That is the encoding of a byte-order mark; else `encoding`; else the first of UTF-16 or UTF-32, UTF-8
    and Windows-1252 that fits. If none does, `strict` refuses the file, which `source` names.
    """
    unicode = json.detect_encoding(data)  # it reads the first four bytes, and needs no JSON
    if unicode in _MARKED:
        encoding = unicode
    if encoding:
        try:
            return data.decode(encoding), encoding
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{source}, line {line}: this is not {encoding} text. Save the file as UTF-8, or correct "
                "its encoding."
            ) from None

    from charset_normalizer import from_bytes

    # An empty sample turns off the library's judgement of what looks like prose, which a table of symbols
    # and numbers fails: with it, valid UTF-8 is at times read as something else. What remains is exact.
    candidates: list[str] = [UTF_8, WINDOWS_1252] if unicode == "utf-8" else [unicode]
    match = from_bytes(
        data, cp_isolation=candidates, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is not None:
        return str(match), match.encoding
    if not strict:
        return data.decode(WINDOWS_1252, errors="replace"), WINDOWS_1252
    raise InputError(
        f"{source}: this is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Save it as UTF-8, or set "
        "encoding (such as shift_jis or gbk) or format."
    )
