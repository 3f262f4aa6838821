"""Reading `key=value` arguments without Hydra: those of the small commands, and a study's literal text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin

from foldwise.errors import InputError, check_keys
from foldwise.yamlfile import parse_yaml

if TYPE_CHECKING:
    from foldwise.validation import Spec

_SETTING = re.compile(r"[+~]{0,2}[A-Za-z_][^=\s\\]*=")
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", dict: "a mapping like {a: 1}"}


def is_setting(argument: str) -> bool:
    """Return whether `argument` is `key=value`, as opposed to a file whose name happens to hold '='."""
    return bool(_SETTING.match(argument)) and not exists(argument)


def exists(text: str) -> bool:
    """Return whether `text` names a file or a folder."""
    try:
        return bool(text) and Path(text).expanduser().exists()
    except (OSError, ValueError, RuntimeError):  # too long, or not a path at all
        return False


def parse_arguments(
    arguments: Sequence[str], valid: Mapping[str, type], command: str
) -> tuple[list[str], dict[str, Any]]:
    """Return the positional arguments, and the settings converted to their `valid` types."""
    where = f"foldwise {command}"
    positional, settings = [], {}
    for argument in arguments:
        if is_setting(argument):
            key, text = argument.lstrip("+").split("=", 1)
            check_keys([key], valid, where)
            settings[key] = _convert(text, valid[key], f"{where}: {key}")
        elif argument.startswith("-") and not exists(argument):
            raise InputError(
                f"{where}: unknown option {argument}. Settings are key=value; see {where} --help."
            )
        else:
            positional.append(argument)
    return positional, settings


def argument_types(spec: type[Spec]) -> dict[str, type]:
    """Return the keys of `spec` with their plain types, as `parse_arguments` takes them."""
    return {key: _plain_type(field.annotation) for key, field in spec.model_fields.items()}


def _plain_type(annotation: Any) -> Any:
    while get_origin(annotation) in (Annotated, Union, UnionType):  # to T from `Annotated[T, ...] | None`
        annotation = get_args(annotation)[0]
    origin = get_origin(annotation)
    return dict if origin is Mapping else origin or annotation


def unquote(text: str) -> str:
    """Return `text` without the inner quotes that Hydra's users put around text."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def split_list(text: str) -> list[str]:
    """Return the items of `[a,b]` or `a,b` as text. A comma inside quotes or parentheses does not split."""
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|(?:\([^)]*\)|[^,])+)""", inner)
    return [unquote(item.strip()) for item in items if item.strip()]


def parse_value(text: str, where: str) -> Any:
    """Parse a YAML value, in which a mapping may be written Hydra's way, with no space after a colon."""
    if text.startswith(("{", "[")):
        text = re.sub(r"""('[^']*'|"[^"]*")|:(?!\s|//)""", lambda match: match.group(1) or ": ", text)
    return parse_yaml(text, where)


def _convert(text: str, kind: type, where: str) -> Any:
    if kind is str:
        return unquote(text)
    if kind is Path:
        return Path(unquote(text)).expanduser()
    if kind is list:
        return split_list(text)
    value = parse_value(text, where)
    if kind is float and type(value) is int:
        return float(value)
    if kind in _WANTED and type(value) is not kind:
        raise InputError(f"{where} must be {_WANTED[kind]}, not {text!r}.")
    return value
