"""Which formats each reader key applies to, so that none is accepted and then ignored."""

from __future__ import annotations

from collections.abc import Collection

from foldwise.data.dataset import Notice
from foldwise.data.entry import FORMATS, ReadOptions
from foldwise.errors import InputError

_TABLES = ("csv", "excel")
# A key that is not listed concerns values, and holds for any table.
_APPLIES_TO = {
    "format": (FORMATS, "files"),
    "sheet": (("excel", "r"), "workbooks and R files"),
    "separator": (("csv",), "text tables"),
    "encoding": (set(FORMATS) - {"excel", "parquet"}, "text files and those of statistical packages"),
    "header": (_TABLES, "text tables and workbooks"),
    "columns": (_TABLES, "text tables and workbooks"),
    "footer": (_TABLES, "text tables and workbooks"),
}
_CHANGE_THE_TABLE = ("header", "columns", "footer")


def check_reader_keys(options: ReadOptions, formats: Collection[str], where: str) -> list[Notice]:
    """Refuse a key that asks for other rows or names, if it applies to none of a data set's `formats`.

    Any other idle key gets a warning: the table is right without it, and a study may set it for all its
    data sets. A DataFrame has no format.
    """
    notices = []
    for key, (applies_to, words) in _APPLIES_TO.items():
        value = getattr(options, key)
        is_given = value is False if key == "header" and isinstance(value, bool) else bool(value)
        if is_given and not set(formats) & set(applies_to):
            found = " and ".join(sorted(set(formats))) or "a DataFrame"
            message = f"{where}: {key} applies to {words}, not to {found}. Remove it."
            if key in _CHANGE_THE_TABLE:
                raise InputError(message)
            notices.append(Notice("warning", "unused_key", message))
    return notices
