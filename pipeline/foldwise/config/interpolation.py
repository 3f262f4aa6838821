"""`${...}` in settings: which text is literal, and resolving the rest with OmegaConf.

The command has Hydra compose its layers, and `evaluate` composes them here. Both read values by `resolved`.
OmegaConf is imported on first use, since most calls of `evaluate` have nothing to resolve.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.config.merge import TEXT_KEYS, Layer, as_list, expand_short_forms, merge, without_replaced
from foldwise.config.presets import defaults
from foldwise.errors import InputError
from foldwise.limits import CHARACTERS_PER_VALUE, Limits

if TYPE_CHECKING:
    from omegaconf import DictConfig
    from omegaconf.errors import OmegaConfBaseException

# These hold paths, column names and labels, so `${x}` in them is text.
LITERAL_KEYS = frozenset({*TEXT_KEYS, "dataset", "datasets", "entry", "costs", "cache", "python_path"})
# The key in `${a.b}` or `${..b[0]}`, also as the first argument of one of OmegaConf's resolvers.
_REFERENCE = re.compile(
    r"""(?<!\\)(?:\\\\)*\$\{\s*(?:oc\.(?:select|deprecated|dict\.\w+)\s*:\s*['"]?)?(\.*)([^\s${}:,'"]*+)(?!:)"""
)
_MISSING = "???"  # OmegaConf's mark for a value that is not given


def escaped(value: Any) -> Any:
    """Return `value` with each `${` in its text escaped, so that OmegaConf hands it back as it is."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", lambda match: match.group(1) * 2 + r"\${", value)
    if isinstance(value, Mapping):
        return {key: escaped(item) for key, item in value.items()}
    return [escaped(item) for item in value] if isinstance(value, list) else value


def with_literals_escaped(layer: Layer) -> dict[str, Any]:
    """Return `layer` as OmegaConf must get it, with the text of the literal keys escaped."""
    return {key: escaped(value) if key in LITERAL_KEYS else value for key, value in layer.items()}


def resolved(config: DictConfig, key: Any) -> Any:
    """Return the value at a dotted key as plain data, with its interpolations resolved."""
    from omegaconf import OmegaConf

    value = OmegaConf.select(config, key, throw_on_missing=False, default=_MISSING)
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def resolve_study(study: Layer, later: Layer, earlier: Layer, where: str, limits: Limits) -> dict[str, Any]:
    """Return a study file's settings with their interpolations resolved.

    They see the defaults, `earlier`, the file and `later`, in that order. `later` holds Python's values,
    which are never interpolated themselves.
    """
    if not _interpolated_keys(study):
        return dict(study)
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    study = without_replaced(expand_short_forms(study), later)
    layers = merge(with_literals_escaped({**earlier, **study}), expand_short_forms(_as_literal(later)))
    keys = _interpolated_keys(study)
    if isinstance(tracking := layers.get("tracking"), Mapping) and tracking.get("enabled") is False:
        keys = [key for key in keys if key != "tracking"]  # its address is then not needed
    composed = defaults() | merge(defaults(), layers)
    check_expansion(composed, limits)
    try:
        config = OmegaConf.create(composed)
        return study | {key: resolved(config, key) for key in keys}
    except OmegaConfBaseException as error:
        raise InputError(f"{where}: {explain(error)}") from None


def check_expansion(settings: Layer, limits: Limits) -> None:
    """Refuse interpolations that would take too long, without resolving any.

    OmegaConf resolves a value anew at each mention, so the work can grow exponentially with the text.
    """
    sizes: dict[tuple[str, ...], int] = {}

    def size(path: tuple[str, ...], node: Any) -> int:
        if path not in sizes:
            sizes[path] = 0  # meanwhile; OmegaConf refuses a cycle itself
            own = 1 + (len(node) // CHARACTERS_PER_VALUE if isinstance(node, str) else 0)
            parts = [((*path, key), child) for key, child in _children(node).items()]
            sizes[path] = own + sum(size(*part) for part in [*parts, *_mentioned(settings, path, node)])
        return sizes[path]

    def added(path: tuple[str, ...], node: Any) -> int:
        below = sum(added((*path, key), child) for key, child in _children(node).items())
        return below + sum(size(*target) for target in _mentioned(settings, path, node))

    try:
        too_many = added((), settings) > limits.expanded_values
    except RecursionError:
        raise InputError("The interpolations refer to each other in too long a chain. Shorten it.") from None
    if too_many:
        raise InputError(
            f"The interpolations expand to more than {limits.expanded_values:,} values. Let fewer ${{...}} "
            "refer to each other, or raise limits.expanded_values on the command line."
        )


def _children(node: Any) -> dict[str, Any]:
    items = node.items() if isinstance(node, Mapping) else enumerate(node) if isinstance(node, list) else ()
    return {str(key): child for key, child in items}


def _mentioned(settings: Layer, path: tuple[str, ...], node: Any) -> list[tuple[tuple[str, ...], Any]]:
    """Return the path and the value of each setting that the text `node` at `path` refers to."""
    found = []
    for dots, key in _REFERENCE.findall(node) if isinstance(node, str) else ():
        reached: tuple[str, ...] = ()
        target: Any = settings
        for part in (*(path[: -len(dots)] if dots else ()), *re.findall(r"[^.\[\]]+", key)):
            if isinstance(target, str):  # an interpolation in its turn, which is resolved first
                break
            reached, target = (*reached, part), _children(target).get(part)
        found.append((reached, target))
    return found


def _interpolated_keys(study: Layer) -> list[str]:
    return [key for key, value in study.items() if key not in LITERAL_KEYS and "${" in repr(value)]


def _as_literal(value: Any) -> Any:
    """Return a value from Python as OmegaConf can hold it. Data and estimators cannot be referred to."""
    if getattr(value, "ndim", None) == 0:  # a NumPy scalar
        value = value.item()
    if isinstance(value, Mapping):
        return {key: _as_literal(item) for key, item in value.items() if isinstance(key, str | int | float)}
    if isinstance(value, list | tuple | range):
        return [_as_literal(item) for item in as_list(value)]
    if isinstance(value, str | Path):
        return escaped(str(value))
    return value if isinstance(value, int | float | None) else _MISSING


def explain(error: OmegaConfBaseException) -> str:
    """Return one line that says which key OmegaConf could not read, and why."""
    reason = str(error).strip().splitlines()[0].rstrip(".")
    key = error.full_key or "A setting"
    return f"{key} cannot be read: {reason}. To mean the characters ${{ themselves, write \\${{."
