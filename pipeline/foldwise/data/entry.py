"""The keys of a data set's entry, as written in a study file or a registry, checked and typed."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StrictBool,
    ValidationInfo,
    field_validator,
    model_validator,
)

from foldwise.errors import InputError, check_choice, check_keys
from foldwise.validation import AnySpec, Integer, Spec, expects, is_number, validate

FORMATS = ("csv", "excel", "parquet", "arff", "svmlight", "c45", "r", "spss", "stata", "sas")
WHITESPACE = "whitespace"
# The fields of `RowData` that the weights fill, by `weight_use`.
WEIGHT_FIELDS = {"both": ("fit_weight", "score_weight"), "score": ("score_weight",), "fit": ("fit_weight",)}
OTHER_MARK = {".": ",", ",": "."}  # the thousands separator that goes with a decimal mark, and the reverse
_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    " ": WHITESPACE,
}


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence | set) and not isinstance(value, str)


def _to_text(value: Any, info: ValidationInfo) -> str | None:
    """Return one value as text, since YAML reads a name such as 2024 as a number."""
    if value is None:
        return None
    if _is_list(value) or isinstance(value, Mapping):
        raise InputError(f"{info.field_name} is {value!r}. Give one value.")
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _to_texts(value: Any, info: ValidationInfo) -> tuple[str, ...]:
    """Return one value, or a list of values, as a tuple of text."""
    if value is None:
        return ()
    items = value if _is_list(value) else [value]
    # YAML reads an unquoted null in a list as None.
    return tuple("null" if item is None else str(_to_text(item, info)) for item in items)


def _to_subgroups(value: Any, info: ValidationInfo) -> dict[str, tuple[float, ...]]:
    """Return the values to cut at, by column; none for a column whose values are the levels."""
    found: dict[str, tuple[float, ...]] = {}
    for item in value if _is_list(value) else [] if value is None else [value]:
        for column, cuts in item.items() if isinstance(item, Mapping) else [(item, None)]:
            name, listed = (
                str(_to_text(column, info)),
                [] if cuts is None else cuts if _is_list(cuts) else [cuts],
            )
            if not all(map(is_number, listed)):
                raise InputError(
                    f"subgroups cuts {name!r} at {cuts!r}. Give a list of numbers, as in {{age: [50, 65]}}."
                )
            if name in found:
                raise InputError(f"subgroups lists {name!r} twice. Keep one.")
            found[name] = tuple(sorted(set(map(float, listed))))
    return found


def _to_orders(value: Any, info: ValidationInfo) -> dict[str, tuple[str, ...]]:
    """Return the levels of each ordered column, as text."""
    usage = "Give each column its levels from lowest to highest, as in {stage: [low, medium, high]}."
    if not isinstance(value, Mapping | None):
        raise InputError(f"ordered is {value!r}. {usage}")
    orders = {}
    for name, given in (value or {}).items():
        levels = orders[str(name)] = _to_texts(given, info)
        if isinstance(given, set) or not 2 <= len(set(levels)) == len(levels):
            raise InputError(f"ordered has {given!r} for {name!r}, not two or more different levels. {usage}")
    return orders


def one_of(choices: Iterable[str], **aliases: str) -> AfterValidator:
    """Return an annotation that accepts `choices` and their `aliases`, and else suggests the nearest."""

    def check(value: str | None, info: ValidationInfo) -> str | None:
        if value is not None:
            value = aliases.get(value, value)
            check_choice(value, choices, str(info.field_name))
        return value

    return AfterValidator(check)


Text = Annotated[str | None, PlainValidator(_to_text)]
Texts = Annotated[tuple[str, ...], PlainValidator(_to_texts)]
_Mark = Annotated[Text, one_of(OTHER_MARK, point=".", comma=",")]
_Header = Annotated[
    StrictBool | Annotated[Integer, Field(ge=1)] | None, expects("true, false or its line, counted from 1")
]
_Footer = Annotated[
    Integer, Field(ge=0), BeforeValidator(lambda rows: rows or 0), expects("the number of rows to ignore")
]


class ReadOptions(Spec):
    """The keys that say how to read a file. What is left unset is inferred from the file."""

    format: Annotated[Text, one_of(FORMATS)] = None
    sheet: Text = None  # a name, or a position from 1
    separator: Text = None  # one character, or WHITESPACE
    thousands: _Mark = None
    decimal: _Mark = Field(default=None, validate_default=True)
    encoding: Text = None
    header: _Header = None  # whether there is one, or its line from 1
    columns: Texts = ()  # names for a file without a header
    footer: _Footer = 0  # rows to ignore at the end
    missing: Texts = ()  # texts that stand for a missing value, besides the usual ones
    column_missing: dict[str, Texts] = Field(default_factory=dict)  # the part of `missing` that names columns
    not_missing: Texts = ()  # usual ones that are values here
    date_order: Annotated[Text, one_of(("dmy", "mdy"))] = None

    @model_validator(mode="before")
    @classmethod
    def _split_missing(cls, given: Any) -> Any:
        """Separate the marks for all columns from those for one: [-999, {chol: [0]}] has both."""
        if not isinstance(given, Mapping) or given.get("missing") is None:
            return given
        items = given["missing"] if _is_list(given["missing"]) else [given["missing"]]
        by_column: dict[str, list[Any]] = {}
        for name, marks in (pair for item in items if isinstance(item, Mapping) for pair in item.items()):
            listed = list(marks) if _is_list(marks) else [marks]
            if marks is None or any(_is_list(mark) or isinstance(mark, Mapping) for mark in listed):
                raise InputError(f"missing has {marks!r} for {name!r}. List its marks, as in {{chol: [0]}}.")
            by_column.setdefault(str(name), []).extend(listed)
        for_all = [item for item in items if not isinstance(item, Mapping)]
        if texts := [mark for mark in for_all if isinstance(mark, str) and re.match(r"\{.+:", mark)]:
            raise InputError(
                f"missing has the text {texts[0]!r}. Give a list of marks, or a mapping by column."
            )
        return {**given, "missing": for_all, "column_missing": by_column}

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, given: str | None) -> str | None:
        if given is None:
            return None
        separator = _SEPARATOR_NAMES.get(given, given)
        if separator != WHITESPACE and (len(separator) != 1 or separator in '"\r\n\0'):
            raise InputError(f"the separator {given!r} is not one character, 'tab' or 'whitespace'.")
        return separator

    @field_validator("decimal")
    @classmethod
    def _agree_with_thousands(cls, decimal: str | None, info: ValidationInfo) -> str | None:
        thousands = info.data.get("thousands")
        if thousands is None:
            return decimal
        if decimal == thousands:
            raise InputError(f"decimal and thousands are both {decimal!r}. They must differ.")
        return OTHER_MARK[thousands]

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(codecs.lookup(encoding or "utf-8").name)  # refuses codecs such as rot13
        except (LookupError, ValueError):
            raise InputError(
                f"the encoding {encoding!r} is not known. Try utf-8, utf-16 or cp1252."
            ) from None
        return encoding


class Entry(Spec):
    """The keys that say which files hold a data set, and what its columns are for."""

    name: Text = None
    path: Texts = ()
    test_path: Texts = ()
    fold_column: Text = None
    role_column: Text = None
    target: Text = None
    task: Annotated[Text, one_of(("classification", "regression"))] = None
    positive: Text = None
    # The per-row columns. `columns.per_row.ROW_COLUMNS` says how each is read.
    group: Text = None
    time: Text = None
    weight: Text = None
    weight_use: Annotated[Text, one_of(WEIGHT_FIELDS)] = None  # unset means both
    id: Text = None
    subgroups: Annotated[dict[str, tuple[float, ...]], PlainValidator(_to_subgroups)] = Field(
        default_factory=dict
    )
    numeric: Texts = ()
    categorical: Texts = ()
    ordered: Annotated[dict[str, tuple[str, ...]], PlainValidator(_to_orders)] = Field(default_factory=dict)
    drop: Texts = ()
    options: ReadOptions = Field(default_factory=ReadOptions)  # users write these keys beside the others

    @model_validator(mode="after")
    def _check_one_source_of_splits(self) -> Self:
        given = [key for key in ("fold_column", "role_column", "test_path") if getattr(self, key)]
        if len(given) > 1:
            raise InputError(f"both {given[0]} and {given[1]} give the splits. Keep one of them.")
        return self

    @property
    def split_column(self) -> str | None:
        """The column that gives the splits, if one does."""
        return self.fold_column or self.role_column


READER_KEYS = tuple(key for key in ReadOptions.model_fields if key != "column_missing")
ENTRY_KEYS = (*(key for key in Entry.model_fields if key != "options"), *READER_KEYS)


def describe_entry(given: Mapping[str, Any]) -> str:
    """Return the words that start a message about an entry, such as "Data set 'visits'"."""
    return f"Data set {str(given.get('name') or given.get('path') or 'entry')!r}"


def parse_entry(given: Mapping[str, Any] | Entry) -> Entry:
    """Return the entry with its keys checked and typed."""
    if isinstance(given, Entry):
        return given
    where = describe_entry(given)
    check_keys(given, ENTRY_KEYS, where)
    options = parse_options({key: value for key, value in given.items() if key in READER_KEYS}, where)
    others = {key: value for key, value in given.items() if key not in READER_KEYS}
    return parse_keys(Entry, others | {"options": options}, where)


def parse_options(given: Mapping[str, Any] | ReadOptions | None, where: str) -> ReadOptions:
    """Return the reader keys, checked and typed."""
    return given if isinstance(given, ReadOptions) else parse_keys(ReadOptions, given or {}, where)


def parse_keys(spec: type[AnySpec], given: object, where: str, usage: str = "give a mapping") -> AnySpec:
    """Return `given` as a `spec`, or raise an InputError that starts with `where`.

    `usage` is the advice for a value that is not a mapping at all.
    """
    if not isinstance(given, Mapping):
        raise InputError(f"{where}: {usage}.")
    check_keys(given, spec.model_fields, where)
    try:
        return validate(spec, given)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
