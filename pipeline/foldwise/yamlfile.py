"""Reading and writing YAML as people mean it: `yes`, `010` and `2024-01-01` stay text; `1e-3` is a number."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from foldwise.decoding import decode
from foldwise.errors import InputError
from foldwise.limits import CHARACTERS_PER_VALUE, Limits

SWITCH_WORDS = ("yes", "no", "on", "off")  # true and false in older YAML, and text here
_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)",
    "float": r"[-+]?((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?[1-9][0-9]*[eE][-+]?[0-9]+"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
_NO_BREAK_SPACE = "a no-break space, as in text copied from a web page. Type the spaces of such lines again"
# YAML would take a no-break space for part of a key, and its own error for a fence does not name the cause.
_PASTE_ARTEFACTS = (
    (re.compile(r"^```", re.MULTILINE), "``` is a code fence, which is not part of YAML. Remove such lines"),
    (re.compile(r"^( *|-|\w+:)\xa0", re.MULTILINE), _NO_BREAK_SPACE),
)


class _MisreadError(Exception):
    """Text that YAML would accept, but not as it was meant."""

    def __init__(self, key: yaml.Node, problem: str) -> None:
        super().__init__(f"line {key.start_mark.line + 1}: {problem}.")


class _Loader(_BaseLoader):
    """A safe loader with our scalar rules, which refuses a repeated key and a forgotten space in `{a:1}`."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """Build a mapping, after checking its keys."""
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                if key.value in seen:
                    raise _MisreadError(key, f"the key {key.value!r} is given twice. Keep one")
                has_no_value = node.flow_style and value.value == "" and not (key.style or value.style)
                if has_no_value and (pair := re.fullmatch(r"(\w+) ?[:=] ?(.+)", key.value)):
                    raise _MisreadError(
                        key, f"{key.value!r} is a key without a value. Write {pair[1]}: {pair[2]}"
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        """Write a repeated value out in full each time."""
        return True


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"^(?:{_pattern})$"), None)
    _Dumper.add_implicit_resolver(_TAG + _name, re.compile(f"^(?:{_pattern})$"), None)


def read_yaml(path: Path, limits: Limits | None = None) -> Any:
    """Return the content of a YAML file, or raise an InputError that names the line and the cause."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    text, _ = decode(raw, str(path), strict=False)  # a comment may be in any encoding
    for pattern, problem in _PASTE_ARTEFACTS:
        if found := pattern.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{path}, line {line}: {problem}.")
    return parse_yaml(text, str(path), limits)


def parse_yaml(text: str, where: str, limits: Limits | None = None) -> Any:
    """Return the content of YAML `text`, within the limits on its size. `where` starts any message."""
    try:
        _check_size(text, where, limits or Limits())
        return yaml.load(text, _Loader)
    except InputError:
        raise
    except _MisreadError as error:
        raise InputError(f"{where}, {error}") from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # the parser's own limit, met while it looks ahead
            raise _too_deep(where, limits or Limits()) from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if found := re.search(r"[:-]\xa0", text):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{where}, line {line}: {_NO_BREAK_SPACE}.") from None
        raise InputError(
            f"{where}, line {line}: {error.problem}. Indent with spaces, and put quotes around text "
            "that holds ':', '#', '{' or '[' (single quotes around a Windows path)."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{where} is not YAML text: {error}. Save it as plain UTF-8 text.") from None


def dump_yaml(value: Any) -> str:
    """Return `value` as YAML that `parse_yaml` reads back unchanged, in its own key order."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _too_deep(where: str, limits: Limits) -> InputError:
    return InputError(
        f"{where} nests deeper than {limits.yaml_depth} levels. "
        "Flatten it, or raise limits.yaml_depth on the command line."
    )


def _check_size(text: str, where: str, limits: Limits) -> None:
    """Refuse YAML that is too deep or too large. It walks the parser's events, so no alias is expanded."""
    sizes: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    total = repeated = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            if anchor:
                sizes[anchor] = total - before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise InputError(f"{where}: the alias *{event.anchor} contains itself. Remove it.")
            total += sizes.get(event.anchor or "", 0)
            repeated += sizes.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            total += len(event.value) // CHARACTERS_PER_VALUE
            if event.anchor:
                sizes[event.anchor] = len(event.value) // CHARACTERS_PER_VALUE
        total += 1
        if len(open_nodes) > limits.yaml_depth:
            raise _too_deep(where, limits)
        if repeated > limits.expanded_values:
            raise InputError(
                f"{where}: its aliases expand to more than {limits.expanded_values:,} values. "
                "Use fewer aliases, or raise limits.expanded_values on the command line."
            )
        if total > limits.yaml_nodes:
            raise InputError(
                f"{where} has more than {limits.yaml_nodes:,} values once its aliases are expanded. "
                "Shorten it, or raise limits.yaml_nodes on the command line."
            )
