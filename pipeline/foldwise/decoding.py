"""Turning a file's bytes into text, for data files and YAML alike."""

from __future__ import annotations

from foldwise.errors import InputError

UTF_8, WINDOWS_1252 = "utf_8", "cp1252"
_DOCUMENTED_ENCODINGS = [UTF_8, "utf_16", "utf_32", WINDOWS_1252]


def decode(data: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """Return `data` as text without a byte-order mark, and the encoding that was used.

    Unless `encoding` is given, it is that of a byte-order mark; else UTF-8 if the bytes are valid UTF-8;
    else Windows-1252. `source` names the file in a message.
    """
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{source}, line {line}: this is not {encoding} text. Correct the encoding, or save the file "
                "as UTF-8."
            ) from None

    from charset_normalizer import from_bytes

    # An empty sample turns off the library's judgement of what looks like prose, which a table of symbols
    # and numbers fails: with it, valid UTF-8 is at times read as something else. What remains is exact.
    match = from_bytes(
        data, cp_isolation=_DOCUMENTED_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"{source}: this is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Save it as UTF-8 or, "
            "for a data file, set encoding (such as shift_jis or gbk) or format."
        )
    return str(match), match.encoding
