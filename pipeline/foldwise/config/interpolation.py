"""`${...}` in settings: which text is literal, and resolving the rest with OmegaConf.

The command has Hydra compose its layers, and `evaluate` composes them here. Both read values by `resolved`.
OmegaConf is imported on first use, since most calls of `evaluate` have nothing to resolve.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.config.merge import TEXT_KEYS, Layer, expand_short_forms, merge, without_replaced
from foldwise.config.presets import defaults
from foldwise.errors import InputError

if TYPE_CHECKING:
    from omegaconf import DictConfig
    from omegaconf.errors import OmegaConfBaseException

# These hold paths, column names and labels, so `${x}` in them is text.
LITERAL_KEYS = frozenset({*TEXT_KEYS, "dataset", "datasets", "entry", "costs", "cache", "python_path"})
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


def resolve_study(study: Layer, later: Layer, earlier: Layer, where: str) -> dict[str, Any]:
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
    try:
        config = OmegaConf.create(defaults() | merge(defaults(), layers))
        return study | {key: resolved(config, key) for key in keys}
    except OmegaConfBaseException as error:
        raise InputError(f"{where}: {explain(error)}") from None


def _interpolated_keys(study: Layer) -> list[str]:
    return [key for key, value in study.items() if key not in LITERAL_KEYS and "${" in repr(value)]


def _as_literal(value: Any) -> Any:
    """Return a value from Python as OmegaConf can hold it. Data and estimators cannot be referred to."""
    if getattr(value, "ndim", None) == 0:  # a NumPy scalar
        value = value.item()
    if isinstance(value, Mapping):
        return {key: _as_literal(item) for key, item in value.items() if isinstance(key, str | int | float)}
    if isinstance(value, list | tuple | range):
        return [_as_literal(item) for item in value]
    if isinstance(value, str | Path):
        return escaped(str(value))
    return value if isinstance(value, int | float | None) else _MISSING


def explain(error: OmegaConfBaseException) -> str:
    """Return one line that says which key OmegaConf could not read, and why."""
    reason = str(error).strip().splitlines()[0].rstrip(".")
    key = error.full_key or "A setting"
    return f"{key} cannot be read: {reason}. To mean the characters ${{ themselves, write \\${{."
