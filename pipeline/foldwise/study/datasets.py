"""Loading the data sets that a config names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from foldwise.config.datasets import IN_MEMORY, DatasetSpec
from foldwise.config.merge import without_keys
from foldwise.data.build import from_arrays, from_frame
from foldwise.data.catalog.download import Unavailable
from foldwise.data.catalog.registry import Registry
from foldwise.data.catalog.sources import load_entry
from foldwise.data.columns.per_row import ROW_COLUMNS
from foldwise.data.dataset import Dataset
from foldwise.data.held_out import TEST_DATA
from foldwise.errors import InputError
from foldwise.resampling.scheme import Scheme
from foldwise.study.designs import parse_design

_PER_ROW_KEYS = (*(column.argument for column in ROW_COLUMNS), "id")
# The keys of an entry that mean something for (X, y).
_ARRAY_KEYS = (*_PER_ROW_KEYS, "weight_use", "subgroups", "task", "positive")


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    """A data set with its spec, and the costs and resampling that its entry or the registry gives it."""

    dataset: Dataset
    spec: DatasetSpec
    costs: Any
    resampling: Any

    @cached_property
    def scheme(self) -> Scheme | None:
        """Its own resampling, if it has one. A generator of splits can be read only once."""
        if self.resampling is None:
            return None
        return parse_design(self.resampling, f"{self.dataset.name}: resampling")

    @property
    def recorded_entry(self) -> Any:
        """The entry as study.yaml gives it, which holds no data."""
        if self.spec.is_in_memory:
            return without_keys(self.spec.entry, "X", "y", TEST_DATA, *_PER_ROW_KEYS) | {IN_MEMORY: True}
        return self.spec.name if self.spec.is_name_only else self.spec.entry


def load_datasets(
    specs: Sequence[DatasetSpec], overrides: Mapping[str, Any], registry: Registry
) -> tuple[list[LoadedDataset], dict[str, str]]:
    """Load each data set, with `overrides` laid over its entry.

    Also return the members of suites that were not supplied or could not be fetched, each with the reason.
    """
    by_name: dict[str, LoadedDataset] = {}
    left_out = {}
    for spec, in_suite in _expand_suites(specs, registry):
        try:
            loaded = _load(spec.overridden(overrides), registry)
        except Unavailable as error:
            if not in_suite:
                raise
            left_out[spec.name] = str(error)
            continue
        name = loaded.dataset.name
        if name in by_name:
            raise InputError(f"Two data sets are called {name!r}. Give each entry its own `name`.")
        by_name[name] = loaded
    if not by_name:
        raise InputError(next(iter(left_out.values()), "`datasets` is empty. Name a data set, or a file."))
    return list(by_name.values()), left_out


def _expand_suites(specs: Sequence[DatasetSpec], registry: Registry) -> list[tuple[DatasetSpec, bool]]:
    """Return each distinct data set's spec, and whether a suite named it. Nothing is read yet."""
    expanded: list[tuple[DatasetSpec, bool]] = []
    seen = []  # suites may overlap
    for spec in specs:
        is_suite = registry.is_suite(spec.name) and "path" not in spec.entry
        members = [spec]
        if is_suite or spec.is_name_only:
            members = [spec.overridden({"name": name}) for name in registry.expand(str(spec.name))]
        for member in members:
            if member.is_in_memory:
                expanded.append((member, is_suite))
            elif member.entry not in seen:
                seen.append(member.entry)
                expanded.append((member, is_suite))
    return expanded


def _load(spec: DatasetSpec, registry: Registry) -> LoadedDataset:
    if spec.is_in_memory:
        dataset = _from_memory(without_keys(spec.data_keys, "family"), registry)
        if family := spec.entry.get("family"):
            dataset = replace(dataset, family=str(family), family_is_declared=True)
        return LoadedDataset(dataset, spec, spec.costs, spec.resampling)
    if TEST_DATA in spec.entry:
        raise InputError(
            "test_data goes with data given from Python. For a file, name the test file as test_path."
        )
    is_registered = "path" not in spec.entry and spec.name in registry.entries
    registered = registry.entry(spec.name) if is_registered else {}
    return LoadedDataset(
        load_entry(registry, spec.data_keys, Path.cwd()),
        spec,
        costs=spec.costs or registered.get("costs"),
        resampling=registered.get("resampling") if spec.resampling is None else spec.resampling,
    )


def _from_memory(entry: dict[str, Any], registry: Registry) -> Dataset:
    data, name = entry.pop(IN_MEMORY), str(entry["name"])
    test_data = entry.pop(TEST_DATA, None)
    if data is True:
        raise InputError(
            f"Data set {name!r} was given from Python, so no study file can load it. "
            "Repeat that call, or save the data and put its `path` and `target` in the entry."
        )
    if not isinstance(data, tuple):
        return from_frame(data, entry, registry.limits, test_data)
    if stray := [key for key in entry if key not in ("name", *_ARRAY_KEYS)]:
        raise InputError(
            f"Data set {name!r} is a pair of arrays, where {stray[0]!r} has no meaning. Give groups as "
            "(X, y, groups), or pass one DataFrame and name its columns with target= and group=."
        )
    X, y, *groups = data
    options = {key: entry[key] for key in _ARRAY_KEYS if key in entry}
    if groups:
        options.setdefault("groups", groups[0])
    return from_arrays(name, X, y, limits=registry.limits, test_data=test_data, **options)
