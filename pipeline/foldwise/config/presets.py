"""The bundled YAML files: the defaults, and the presets of each config group."""

from __future__ import annotations

import copy
from functools import cache
from typing import Any

from foldwise.paths import CONF
from foldwise.yamlfile import read_yaml


def preset_names(group: str) -> list[str]:
    """Return the names of the files in a group such as `model`, which Hydra calls its options."""
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def preset(group: str, name: str) -> dict[str, Any]:
    """Return a copy of the settings in conf/GROUP/NAME.yaml."""
    return copy.deepcopy(_read(f"{group}/{name}.yaml"))


def defaults() -> dict[str, Any]:
    """Return every top-level key with its default. conf/config.yaml is the one place that states them."""
    plain = {key: value for key, value in _read("config.yaml").items() if key not in ("defaults", "hydra")}
    groups = {"engine": preset("engine", "local"), "dataset": None, "model": None}
    return copy.deepcopy(plain) | groups


@cache
def _read(name: str) -> dict[str, Any]:
    return dict(read_yaml(CONF / name))
