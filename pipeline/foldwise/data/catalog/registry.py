"""The data sets known by name: the bundled datasets.yaml, and the user's own on top of it.

Shell completion reads the registry, so this module imports nothing heavy. `sources` loads the data.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from foldwise.data.catalog.openml_api import OpenML
from foldwise.errors import InputError, check_keys, suggest
from foldwise.limits import Limits
from foldwise.paths import REGISTRY
from foldwise.yamlfile import read_yaml

OPENML, OPENML_TASK, OPENML_SUITE = OPENML_PREFIXES = ("openml:", "openml-task:", "openml-suite:")


@dataclass(frozen=True)
class Registry:
    """The entries of the named data sets, as they were written, and the suites that group them."""

    entries: Mapping[str, Mapping[str, Any]]
    suites: Mapping[str, tuple[str, ...]]
    base: Path  # the folder of the user's registry, which its paths are relative to
    limits: Limits

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the data sets."""
        return tuple(self.entries)

    @cached_property
    def openml(self) -> OpenML:
        """The server of the names that start with one of `OPENML_PREFIXES`."""
        return OpenML(self.limits)

    def is_suite(self, name: object) -> bool:
        """Return whether `name` stands for several data sets."""
        return name in self.suites or str(name).startswith(OPENML_SUITE)

    def expand(self, name: str) -> list[str]:
        """Return the names of the data sets that a suite or a name stands for."""
        if name in self.suites:
            return list(dict.fromkeys(found for member in self.suites[name] for found in self.expand(member)))
        if not name.startswith(OPENML_SUITE):
            return [self.entry(name)["name"]]
        if not re.fullmatch(r"\w[\w.-]*", suite := name.removeprefix(OPENML_SUITE), re.ASCII):
            raise InputError(f"{suite!r} is not the id or alias of an OpenML suite, as in {OPENML_SUITE}99.")
        return [OPENML_TASK + task for task in self.openml.suite(suite)]

    def entry(self, name: str) -> Mapping[str, Any]:
        """Return the entry of a name or of an id on OpenML, or raise an InputError with the nearest name."""
        if name in self.entries:
            return self.entries[name]
        if name.startswith(OPENML):
            return {"name": name, "openml": openml_id(name.removeprefix(OPENML))}
        if name.startswith(OPENML_TASK):
            return {"name": name, "openml_task": openml_id(name.removeprefix(OPENML_TASK))}
        if self.is_suite(name):
            raise InputError(
                f"{name!r} is a suite. Name one of its data sets: {', '.join(self.expand(name))}."
            )
        raise InputError(
            f"There is no data set or suite {name!r}. {suggest(name, [*self.entries, *self.suites])} "
            "`foldwise datasets` lists them."
        )


def load_registry(user_file: Path | None = None, limits: Limits | None = None) -> Registry:
    """Read the bundled registry. An entry or suite of `user_file` replaces the bundled one of its name."""
    limits = limits or Limits()
    entries, suites = copy.deepcopy(_bundled())
    if user_file is None:
        return Registry(entries, _expand_suites(suites, entries, REGISTRY), Path.cwd(), limits)
    own_entries, own_suites = _read_registry(user_file, limits)
    if both := own_entries.keys() & own_suites.keys():
        raise InputError(f"{user_file}: {min(both)!r} names both a data set and a suite. Rename one of them.")
    if taken := (own_entries.keys() & suites.keys()) | (own_suites.keys() & entries.keys()):
        kind = "suite" if min(taken) in suites else "data set"
        raise InputError(f"{user_file}: {min(taken)!r} is the name of a bundled {kind}. Choose another name.")
    entries |= {name: inherit_from_supplied(entry, entries) for name, entry in own_entries.items()}
    flat = _expand_suites(suites | own_suites, entries, user_file)
    return Registry(entries, flat, user_file.absolute().parent, limits)


def openml_id(value: object) -> int:
    """Return `value` as the id of an OpenML data set or task, or refuse it."""
    if not re.fullmatch(r"[1-9][0-9]{0,11}", str(value)):
        raise InputError(
            f"{str(value)!r} is not an OpenML id. Give the number from its page, as in openml:61."
        )
    return int(str(value))


def inherit_from_supplied(entry: Mapping[str, Any], known: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Return `entry` with the task and shape of a `known` bring-your-own data set of its name."""
    wanted = known.get(str(entry.get("name")), {})
    if "supply" not in wanted or "supply" in entry:
        return dict(entry)
    return {key: value for key, value in wanted.items() if key != "supply"} | dict(entry)


@cache
def _bundled() -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    return _read_registry(REGISTRY, Limits())


def _read_registry(path: Path, limits: Limits) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    content = read_yaml(path, limits)
    if not isinstance(content, dict) or not {"datasets", "suites"} & content.keys():
        return _by_name(content, path), {}
    check_keys(content, ("datasets", "suites"), str(path))
    suites = content.get("suites") or {}
    if not isinstance(suites, dict):
        raise InputError(
            f"{path}: `suites` must map each suite's name to a list, as in `mine: [iris, wine]`."
        )
    return _by_name(content.get("datasets"), path), {str(name): names for name, names in suites.items()}


def _by_name(listed: Any, path: Path) -> dict[str, dict[str, Any]]:
    if isinstance(listed, dict):
        listed = [_named(name, entry, path) for name, entry in listed.items()]
    if not isinstance(listed, list | None):
        raise InputError(
            f"{path}: expected a list of data sets, as in `- {{name: visits, path: visits.csv}}`."
        )
    entries: dict[str, dict[str, Any]] = {}
    for number, entry in enumerate(listed or [], start=1):
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str | int | float):
            raise InputError(
                f"{path}: entry {number} has no name. Write it as `- {{name: visits, path: visits.csv}}`."
            )
        name = str(entry["name"])
        if name in entries:
            raise InputError(f"{path}: two entries are named {name!r}. Rename one of them.")
        entries[name] = entry | {"name": name}
    return entries


def _named(name: object, entry: Any, path: Path) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(
            f"{path}: {name!r} is not a data set entry. Write it as `visits: {{path: visits.csv}}`, "
            "or list the entries under `datasets`."
        )
    if str(entry.get("name", name)) != str(name):
        raise InputError(f"{path}: the entry {name!r} is also named {entry['name']!r}. Remove its `name`.")
    return entry | {"name": str(name)}


def _expand_suites(
    suites: Mapping[str, Any], entries: Mapping[str, Any], path: Path
) -> dict[str, tuple[str, ...]]:
    """Return each suite as distinct data set names, with the suites that it lists expanded."""
    flat: dict[str, tuple[str, ...]] = {}

    def members(name: str, within: tuple[str, ...]) -> tuple[str, ...]:
        if name in entries or name.startswith(OPENML_PREFIXES):
            return (name,)
        if name not in suites:
            hint = suggest(name, [*entries, *suites])
            raise InputError(f"{path}: the suite {within[-1]!r} lists {name!r}, which is not known. {hint}")
        if name in within:
            raise InputError(f"{path}: the suite {name!r} contains itself. Remove it from {within[-1]!r}.")
        if not isinstance(suites[name], list) or not suites[name]:
            raise InputError(f"{path}: the suite {name!r} must be a list of names, as in [iris, wine].")
        if name not in flat:
            found = [member for listed in suites[name] for member in members(str(listed), (*within, name))]
            flat[name] = tuple(dict.fromkeys(found))
        return flat[name]

    return {name: members(name, ()) for name in suites}
