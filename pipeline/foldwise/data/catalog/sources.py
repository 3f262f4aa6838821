"""Loading an entry's data set, whatever its source, and what can be said of it without loading it.

`SOURCES`, at the end, is the table of the keys that say where an entry's rows come from.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from foldwise.data.build import build_dataset, load_file
from foldwise.data.catalog import openml
from foldwise.data.catalog.download import (
    RemoteFile,
    Unavailable,
    fetch,
    files_named,
    find_local,
    listed_values,
    remote_files,
    where_to_put,
)
from foldwise.data.catalog.generators import Sample, dataset_from_sample, generate
from foldwise.data.catalog.recipes import RECIPES
from foldwise.data.catalog.registry import Registry, inherit_from_supplied, openml_id
from foldwise.data.columns.per_row import ROW_COLUMNS
from foldwise.data.dataset import Column, Dataset, Notice
from foldwise.data.entry import ENTRY_KEYS, READER_KEYS, Text, describe_entry, parse_entry, parse_keys
from foldwise.data.noise import NoiseColumns, add_noise, check_generated_size, parse_noise
from foldwise.data.raw_rows import to_frame
from foldwise.data.readers.files import load_table, read_table
from foldwise.errors import InputError, check_choice, check_keys
from foldwise.formatting import redact
from foldwise.limits import Limits
from foldwise.validation import Integer, Spec, expects

RawEntry: TypeAlias = Mapping[str, Any]  # as the user wrote it

# The statuses that `foldwise datasets` shows.
BUILT_IN = "built in"
AT_HAND = "at hand"
TO_DOWNLOAD = "to download"
BRING_YOUR_OWN = "bring your own"
FILE_MISSING = "file missing"

DESCRIPTIVE_KEYS = ("description", "credit", "licence", "reconstruction", "note")  # kept in `Dataset.about`
_COMMON_KEYS = (
    *(key for key in ENTRY_KEYS if key not in (*READER_KEYS, "path", "test_path")),
    "missing",  # the one reader key that also means something without a file
    *DESCRIPTIVE_KEYS,
    *("shape", "family", "warning"),
    *("costs", "resampling"),  # read by the study
)
_SKLEARN_DATASETS = ("iris", "wine", "breast_cancer", "digits", "diabetes")


@dataclass(frozen=True)
class Source:
    """One way to get a data set's rows. An entry chooses it by having its `key`."""

    key: str
    load: Callable[[RawEntry, Path, Registry], Dataset]  # the path is the folder that files are relative to
    extra_keys: tuple[str, ...] = ()  # those that it accepts besides the common ones
    remote_files: Callable[[RawEntry], list[RemoteFile]] = lambda entry: []
    status: Callable[[RawEntry, Registry], str] = lambda *_: BUILT_IN  # once its remote files are here
    needs_name: bool = True
    fixed_task: bool = False  # the entry's task and shape hold whichever column is the target


def source_of(entry: RawEntry) -> Source:
    """Return the source of `entry`, which must have exactly one."""
    found = [key for key in SOURCES if entry.get(key) is not None]
    if len(found) != 1:
        has = " and ".join(found) if found else f"no source among its keys ({', '.join(map(str, entry))})"
        named = f"Data set {entry['name']!r}" if "name" in entry else "A data set entry"
        raise InputError(f"{named} has {has}. Give exactly one of: {', '.join(SOURCES)}.")
    return SOURCES[found[0]]


# Loading


def load_named(registry: Registry, name: str, overrides: RawEntry | None = None) -> Dataset:
    """Load a data set of the registry, with `overrides` (target, group, drop, ...) on top of its entry."""
    return _load(registry.entry(name), overrides or {}, registry.base, registry)


def load_entry(registry: Registry, entry: RawEntry, base: Path) -> Dataset:
    """Load an entry of a study: one with a source of its own, or a name in the registry and overrides.

    The entry's own paths are relative to `base`.
    """
    if "name" in entry and SOURCES.keys().isdisjoint(entry):
        overrides = {key: value for key, value in entry.items() if key != "name"}
        return load_named(registry, str(entry["name"]), overrides)
    return _load(inherit_from_supplied(entry, registry.entries), {}, base, registry)


def _load(entry: RawEntry, overrides: RawEntry, base: Path, registry: Registry) -> Dataset:
    source = source_of(entry)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    entry = _apply_overrides(entry, overrides, source)
    check_keys(entry, (source.key, *source.extra_keys, *_COMMON_KEYS), describe_entry(entry))
    if source.needs_name and "name" not in entry:
        raise InputError(f"A data set entry with `{source.key}` needs a name, as in `name: visits`.")
    shape = _shape_after_overrides(_declared_shape(entry), overrides, source)
    dataset = source.load(entry, base, registry)
    _check_shape(dataset, shape)
    about = dataset.about | {key: str(entry[key]) for key in DESCRIPTIVE_KEYS if entry.get(key)}
    notices = [Notice("warning", "entry", str(entry["warning"]))] if entry.get("warning") else []
    return replace(
        dataset,
        notices=(*notices, *dataset.notices),
        family=str(entry.get("family") or dataset.family),
        family_is_declared=bool(entry.get("family")) or dataset.family_is_declared,
        about=about,
    )


def _apply_overrides(entry: RawEntry, overrides: RawEntry, source: Source) -> RawEntry:
    """Lay `overrides` over `entry`.

    Their lists of columns add to the entry's. With another target, the entry's task and positive class go.
    """
    merged = dict(entry)
    new_target = (
        "target" in overrides and str(overrides["target"]).lower() != str(entry.get("target")).lower()
    )
    if new_target and not source.fixed_task:
        merged = {key: value for key, value in entry.items() if key not in ("task", "positive")}
    own, given = parse_entry(_settings(entry)), parse_entry(_settings(overrides))
    lists = {
        "drop": [*own.drop, *given.drop],
        "numeric": [*(name for name in own.numeric if name not in given.categorical), *given.numeric],
        "categorical": [*(name for name in own.categorical if name not in given.numeric), *given.categorical],
    }
    others = {key: value for key, value in {**merged, **overrides}.items() if key not in lists}
    return others | {key: names for key, names in lists.items() if names}


def _settings(entry: RawEntry) -> dict[str, Any]:
    """Return the part of `entry` that an `Entry` holds: how to read it, and what its columns are for."""
    return {key: value for key, value in entry.items() if key in ENTRY_KEYS and value is not None}


# The shape that an entry declares


class ShapeSpec(Spec):
    """The sizes that an entry declares, verified on loading. With a test set, `rows` are training rows."""

    rows: Annotated[Integer | None, expects("a whole number")] = None
    test_rows: Annotated[Integer | None, expects("a whole number")] = None
    inputs: Annotated[Integer | None, expects("a whole number")] = None
    classes: Annotated[Integer | None, expects("a whole number")] = None


def shape_of(dataset: Dataset) -> dict[str, int]:
    """Return the sizes of `dataset` under the keys of `ShapeSpec`."""
    test_rows = len(dataset.given_splits[0][1]) if len(dataset.given_splits) == 1 else 0
    return {
        "rows": dataset.rows - test_rows,
        "test_rows": test_rows,
        "inputs": len(dataset.columns),
        "classes": len(dataset.classes),
    }


def _declared_shape(entry: RawEntry) -> dict[str, int]:
    usage = "give whole numbers, as in `shape: {rows: 150, inputs: 4}`"
    shape = parse_keys(ShapeSpec, entry.get("shape") or {}, f"{describe_entry(entry)}, shape", usage)
    return shape.model_dump(exclude_none=True)


def _shape_after_overrides(shape: dict[str, int], overrides: RawEntry, source: Source) -> dict[str, int]:
    """Return the part of a declared shape that `overrides` cannot have changed."""
    split_keys = {"fold_column", "role_column"}
    if overrides.keys() & {"target", "task", "missing", *split_keys} and not source.fixed_task:
        return {}
    if overrides.keys() & {"drop", "id", *split_keys, *(column.key for column in ROW_COLUMNS)}:
        return {key: size for key, size in shape.items() if key != "inputs"}
    return shape


def _check_shape(dataset: Dataset, declared: Mapping[str, int]) -> None:
    found = shape_of(dataset)
    wrong = [
        f"{found[key]:,} {key.replace('_', ' ')} instead of {size:,}"
        for key, size in declared.items()
        if found[key] != size
    ]
    if wrong:
        raise InputError(
            f"Data set {dataset.name!r} does not have the shape of its entry: {', '.join(wrong)}. "
            "Check the files, the target and the columns left out; give other data another name."
        )


# Describing without loading


def original_entry(registry: Registry, name: str) -> RawEntry:
    """Return the entry that holds the data: that of `name`, or of the data set it is a noisy copy of."""
    chain = [name]
    while source_of(entry := registry.entry(chain[-1])) is _NOISY_COPY:
        chain.append(str(entry[_NOISY_COPY.key]))
        if chain[-1] in chain[:-1]:
            raise InputError(f"Data set {chain[-1]!r} is a noisy copy of itself. Correct its noisy_copy_of.")
    return entry


def files_of(registry: Registry, name: str) -> list[RemoteFile]:
    """Return the files with an address that the data set needs."""
    entry = original_entry(registry, name)
    return source_of(entry).remote_files(entry)


def declared_facts(registry: Registry, name: str) -> dict[str, Any]:
    """Return the entry of `name`, always with a `shape`. A noisy copy inherits what it does not state."""
    entry = registry.entry(name)
    if original_entry(registry, name)["name"] == entry["name"]:
        return {**entry, "shape": _declared_shape(entry)}
    base = declared_facts(registry, str(entry[_NOISY_COPY.key]))
    noises = _noises(entry, registry.limits)
    added = sum(noise.count for noise in noises)
    shape = {key: size + added if key == "inputs" else size for key, size in base["shape"].items()}
    description = _describe_noisy_copy(base["name"], noises)
    return {**base, "description": description, **entry, "shape": shape | _declared_shape(entry)}


def statuses(registry: Registry, names: Sequence[str]) -> dict[str, str]:
    """Return the status of each data set, such as `AT_HAND`. Nothing is downloaded."""
    files = {name: files_of(registry, name) for name in names}
    local = find_local(file for needed in files.values() for file in needed)

    def status(name: str) -> str:
        if not local.keys() >= set(files[name]):
            return TO_DOWNLOAD
        entry = original_entry(registry, name)
        return source_of(entry).status(entry, registry)

    return {name: status(name) for name in names}


# path: files on this machine


def _load_path(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    return load_file(_settings(entry), base, registry.limits)


def _path_status(entry: RawEntry, registry: Registry) -> str:
    base = registry.base
    listed = [entry[key] for key in ("path", "test_path") if entry.get(key)]
    paths = [path for value in listed for path in listed_values(value)]
    return AT_HAND if all((base / Path(str(path)).expanduser()).exists() for path in paths) else FILE_MISSING


# url: files to find by their checksum, or to download


def _load_url(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    where, settings = describe_entry(entry), _settings(entry)
    if "recipe" in entry:
        check_choice(entry["recipe"], RECIPES, f"{where}, recipe")
    train, test = remote_files(entry), remote_files(entry, "test_")
    paths = fetch([*train, *test], where, registry.limits)
    if "recipe" in entry:
        dataset = _apply_recipe(entry["recipe"], paths, settings, registry.limits)
    else:
        located = {"path": paths[: len(train)], "test_path": paths[len(train) :]}
        dataset = load_file(settings | located, Path(), registry.limits)
    addresses = ", ".join(redact(file.url) for file in (*train, *test))
    return replace(dataset, about=dataset.about | {"source": addresses})


def _apply_recipe(recipe: str, paths: list[Path], settings: RawEntry, limits: Limits) -> Dataset:
    options = parse_entry(settings).options
    try:
        train, *test = (
            table
            for path in paths
            for table in RECIPES[recipe](path, lambda file: read_table(file, options, limits))
        )
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, NotImplementedError) as error:
        raise InputError(
            f"{describe_entry(settings)}: the recipe {recipe!r} does not fit {paths[0].name} ({error}). "
            "A recipe suits only the files and settings of the bundled entry that names it."
        ) from None
    return build_dataset(settings, train, test, limits)


# supply: published data without a public source, which each user brings


class SupplySpec(Spec):
    """The names of the files to look for."""

    path: Text
    test_path: Text = None


def what_to_supply(entry: RawEntry, names: Sequence[str] | None = None) -> str:
    """Return a sentence that says which files to put where: all of the entry's, or those in `names`."""
    shape = entry.get("shape") or {}
    rows = {"path": shape.get("rows"), "test_path": shape.get("test_rows")}
    files = [
        f"{name} ({rows[key]} rows)" if rows[key] else name
        for key, name in _files_to_supply(entry).items()
        if names is None or name in names
    ]
    columns = f", with {shape['inputs']} inputs and then the target," if "inputs" in shape else ""
    return f"To use it, put {' and '.join(files)}{columns} {where_to_put()}."


def _files_to_supply(entry: RawEntry) -> dict[str, str]:
    usage = "name the file to look for, as in `supply: {path: visits.csv}`"
    supply = parse_keys(SupplySpec, entry["supply"], f"{describe_entry(entry)}, supply", usage)
    return {
        key: str(getattr(supply, key)) for key in SupplySpec.model_fields if key in supply.model_fields_set
    }


def _supplied_paths(entry: RawEntry) -> dict[str, str]:
    """Return the `path` and any `test_path` of the supplied files, or raise `Unavailable`."""
    wanted = _files_to_supply(entry)
    found = files_named(set(wanted.values()))
    if missing := [name for name in wanted.values() if not found[name]]:
        raise Unavailable(f"{entry['name']} has no public source. {what_to_supply(entry, missing)}")
    return {key: str(found[name][0]) for key, name in wanted.items()}


def _load_supplied(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    settings = _settings(entry) | _supplied_paths(entry)
    if "target" not in settings:
        table = load_table(Path(settings["path"]), parse_entry(settings).options, registry.limits)
        settings["target"] = table.target or table.names[-1]
    return load_file(settings, Path(), registry.limits)


def _supply_status(entry: RawEntry, registry: Registry) -> str:
    try:
        _supplied_paths(entry)
    except Unavailable:
        return BRING_YOUR_OWN
    return AT_HAND


# openml


def _openml_dataset(entry: RawEntry) -> int | str:
    """Return the id, or the name, that the entry gives."""
    which = entry["openml"]
    return which if isinstance(which, str) and which[:1].isalpha() else openml_id(which)


def _load_openml(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    return openml.load_dataset(registry.openml, _openml_dataset(entry), _settings(entry))


def _openml_status(entry: RawEntry, registry: Registry) -> str:
    return AT_HAND if openml.has_dataset(registry.openml, _openml_dataset(entry)) else TO_DOWNLOAD


def _load_openml_task(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    return openml.load_task(registry.openml, openml_id(entry["openml_task"]), _settings(entry))


def _openml_task_status(entry: RawEntry, registry: Registry) -> str:
    return AT_HAND if openml.has_task(registry.openml, openml_id(entry["openml_task"])) else TO_DOWNLOAD


# noisy_copy_of: another data set, plus noise attributes


class _NoiseSeed(Spec):
    seed: Annotated[Integer, Field(ge=0), expects("a whole number from 0 up")] = 0


def _load_noisy_copy(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    original = str(entry[_NOISY_COPY.key])
    original_entry(registry, original)  # refuses copies that lead in a circle
    noises = _noises(entry, registry.limits)
    seed = parse_keys(_NoiseSeed, {"seed": entry.get("seed", 0)}, describe_entry(entry)).seed
    overrides = {key: value for key, value in _settings(entry).items() if key != "name"}
    dataset = load_named(registry, original, overrides)
    values = dataset.rows * sum(noise.count for noise in noises)
    check_generated_size(values, registry.limits, f"{describe_entry(entry)}: its noise")
    noisy = add_noise(dataset, noises, seed)
    about = noisy.about | {"description": _describe_noisy_copy(original, noises)}
    return replace(noisy, name=str(entry["name"]), about=about)


def _noises(entry: RawEntry, limits: Limits) -> list[NoiseColumns]:
    return parse_noise(entry.get("noise"), limits.encoded_columns, f"{describe_entry(entry)}, noise")


def _describe_noisy_copy(original: str, noises: Sequence[NoiseColumns]) -> str:
    return f"{original} with {sum(noise.count for noise in noises)} noise attributes"


# generator and sklearn: data that are made in memory


def _load_generated(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    return _apply_roles(generate(str(entry["name"]), entry["generator"]), _settings(entry), registry.limits)


def _load_sklearn(entry: RawEntry, base: Path, registry: Registry) -> Dataset:
    from sklearn import datasets

    name, which = str(entry["name"]), entry["sklearn"]
    check_choice(which, _SKLEARN_DATASETS, f"{describe_entry(entry)}, sklearn")
    bunch = getattr(datasets, f"load_{which}")()
    X = np.ascontiguousarray(bunch.data)
    columns = tuple(Column(str(feature)) for feature in bunch.feature_names)
    if "target_names" in bunch:
        dataset = dataset_from_sample(name, Sample(X, bunch.target_names[bunch.target], columns))
    else:
        dataset = replace(dataset_from_sample(name, Sample(X, bunch.target, columns)), target="progression")
    dataset = replace(dataset, about={"source": f"sklearn.datasets.load_{which}"})
    return _apply_roles(dataset, _settings(entry), registry.limits)


def _apply_roles(dataset: Dataset, settings: dict[str, Any], limits: Limits) -> Dataset:
    """Return `dataset`, read again as a table if `settings` give its columns new roles."""
    if settings.items() <= {"name": dataset.name, "task": dataset.task}.items():
        return dataset
    categorical = [column.name for column in dataset.columns if column.kind == "categorical"]
    target_values = dataset.y
    if dataset.classes:
        categorical.append(dataset.target)
        target_values = np.array(dataset.classes)[dataset.y]
    frame = to_frame(dataset).assign(**{dataset.target: target_values})
    frame = frame.astype(dict.fromkeys(categorical, "category"))
    defaults = {} if "target" in settings else {"target": dataset.target, "task": dataset.task}
    train, *test = [frame.iloc[rows] for split in dataset.given_splits for rows in split] or [frame]
    rebuilt = build_dataset(defaults | settings, train, test, limits)
    return replace(rebuilt, about=dataset.about | rebuilt.about)


_NOISY_COPY = Source("noisy_copy_of", _load_noisy_copy, ("noise", "seed"))
SOURCES = {
    source.key: source
    for source in (
        Source("path", _load_path, ("test_path", *READER_KEYS), status=_path_status, needs_name=False),
        Source(
            "url",
            _load_url,
            ("sha256", "test_url", "test_sha256", "mirrors", "recipe", *READER_KEYS),
            remote_files=lambda entry: [*remote_files(entry), *remote_files(entry, "test_")],
            status=lambda *_: AT_HAND,
        ),
        Source("sklearn", _load_sklearn),
        Source("generator", _load_generated),
        Source("openml", _load_openml, status=_openml_status),
        Source("openml_task", _load_openml_task, status=_openml_task_status),
        _NOISY_COPY,
        Source("supply", _load_supplied, READER_KEYS, status=_supply_status, fixed_task=True),
    )
}
