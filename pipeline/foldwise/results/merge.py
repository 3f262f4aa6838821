"""Several results folders as one study, provided that their scores can be compared as pairs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.metrics.catalog import METRICS
from foldwise.metrics.metric import Metric
from foldwise.results.families import with_families
from foldwise.results.folder import Folder, is_unfinished
from foldwise.results.index import CellLocation, ResultsIndex
from foldwise.results.model_names import MergedModel, tuning_metrics, unite_models
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.stored import StoredResults

_REMEDY = "Compare the folders one at a time, or run the models again"
_ORIGIN = ("created", "command", "versions", "machine")


def find_results(path: str | os.PathLike[str]) -> list[Path]:
    """Return `path` itself if it is a results folder, or else those below it, as in a sweep.

    Unfinished ones are listed too, so that loading refuses them and none is left out unnoticed.
    """
    root = Path(path).expanduser()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give a study's results folder, such as outputs/NAME.")
    found = []
    for parent, subfolders, files in os.walk(root):  # which follows no link
        if "manifest.json" in files or is_unfinished(Path(parent)):
            found.append(Path(parent))
            subfolders.clear()
        visible = (
            name for name in subfolders if not name.startswith(".") and name not in ("mlruns", "cache")
        )
        subfolders[:] = sorted(visible, key=lambda name: (len(name) if name.isdigit() else 0, name))
    if not found:
        raise InputError(
            f"There are no results in or below {root}: no folder has a manifest.json. "
            "Give a study's results folder, such as outputs/NAME."
        )
    return found


def merge_results(folders: Iterable[str | os.PathLike[str]], **options: Any) -> StoredResults:
    """Join results folders in memory. `options` are those of `load_results`; the rest are the first's."""
    paths = {os.path.realpath(path): path for path in (Path(folder).expanduser() for folder in folders)}
    if not paths:
        raise InputError("No results folder was given. Give one or more, such as outputs/NAME.")
    opened = [Folder(path) for path in paths.values()]
    index = (
        ResultsIndex.of(opened[0]) if len(opened) == 1 else _unite(opened, options.get("costs") is not None)
    )
    merged = index.with_options(**options)
    for name, record in merged.datasets.items():
        if record.costs is None:  # either none had any, or the new costs did not settle a clash
            _common_costs(name, opened, overridden=False)
    return StoredResults(merged)


def _unite(folders: Sequence[Folder], new_costs: bool) -> ResultsIndex:
    names = dict.fromkeys(name for folder in folders for name in folder.datasets)
    records = with_families([_common_dataset(name, folders, new_costs) for name in names])
    datasets = {record.name: record for record in records}
    models = unite_models(folders)
    cells = {name: _cells(name, models) for name in names}
    return ResultsIndex(
        tuple(folders),
        _manifest(folders),
        _settings(folders, models),
        {name: _with_origin_notices(record, cells[name]) for name, record in datasets.items()},
        {record.name: record for record, _ in models},
        METRICS | _extra_metrics(folders),
        cells,
        rescored=True,  # whether a metric is pooled depends on all the models together
    )


def _common_dataset(name: str, folders: Sequence[Folder], new_costs: bool) -> DatasetRecord:
    first, *others = (folder for folder in folders if name in folder.datasets)
    for other in others:
        if difference := _difference(first, other, name):
            what, here, there, remedy = difference
            raise InputError(
                f"Data set {name!r} cannot be compared across these folders, because {what}: "
                f"{here} in {first.path}, against {there} in {other.path}. {_REMEDY} {remedy}."
            )
    record = replace(first.datasets[name], costs=_common_costs(name, folders, new_costs))
    for more in (other.datasets[name] for other in others):
        record = replace(
            record,
            subgroups=record.subgroups | more.subgroups | record.subgroups,  # the first's order and levels
            about=more.about | record.about,
            row_marks=record.row_marks or more.row_marks,
        )
    return record


def _difference(first: Folder, second: Folder, name: str) -> tuple[str, str, str, str] | None:
    """Return what differs, how it is in each folder, and the remedy."""
    a, b = first.datasets[name], second.datasets[name]
    if (a.fingerprint, a.variant, a.level) != (b.fingerprint, b.variant, b.level):
        here, there = _contrast(_data_facts(a), _data_facts(b))
        return "its data differ", here, there, "on the same data"
    if a.splits_fingerprint != b.splits_fingerprint or (
        a.variant and first.settings.seed != second.settings.seed
    ):
        here, there = _contrast(_split_facts(a, first.settings), _split_facts(b, second.settings))
        return "its splits differ", here, there, "with the same resampling and seed"
    if (estimate := a.traits.bootstrap_estimate) != (other := b.traits.bootstrap_estimate):
        return "its bootstrap estimate differs", estimate, other, "with the same one"
    if a.positive != b.positive:
        return "its positive class differs", repr(a.positive), repr(b.positive), "with the same `positive`"
    return None


def _data_facts(record: DatasetRecord) -> list[dict[str, str]]:
    shape = {
        "task": record.task,
        "target": f"target {record.target!r}",
        "rows": f"{record.rows:,} rows",
        "inputs": f"{record.inputs:,} inputs",
        "classes": f"{len(record.classes)} classes",
        "variant": f"{record.variant} {record.level:g}" if record.variant else "no variant",
    }
    return [shape, {"values": f"values with fingerprint {record.fingerprint[:12]}"}]


def _split_facts(record: DatasetRecord, settings: Settings) -> list[dict[str, str]]:
    scheme = record.resampling
    given = {
        key: count(value, key[:-1]) if key in ("folds", "repeats", "replicates") else f"{key}={value}"
        for key, value in scheme.items()
        if key not in ("name", "description")
    }
    return [
        {"name": str(scheme["name"])} | given,
        {"seed": f"seed {settings.seed}"},
        {"rows": f"splits with fingerprint {record.splits_fingerprint[:12]}"},
    ]


def _contrast(first: Sequence[Mapping[str, str]], second: Sequence[Mapping[str, str]]) -> tuple[str, str]:
    """Return the facts that differ, at the first level of detail where any do."""
    a, b = next(((a, b) for a, b in zip(first, second, strict=True) if a != b), (first[-1], second[-1]))
    here = ", ".join(fact for key, fact in a.items() if b.get(key) != fact)
    there = ", ".join(fact for key, fact in b.items() if a.get(key) != fact)
    return here or "the defaults", there or "the defaults"


def _common_costs(name: str, folders: Sequence[Folder], overridden: bool) -> Any:
    """Return the costs of the folders that give any; None if they clash and new ones replace them."""
    given = {folder.datasets[name].costs: folder for folder in folders if name in folder.datasets}
    given.pop(None, None)
    for folder in (folder for folder in folders if given and name in folder.datasets):
        if any(notice["code"] == "no_costs" for notice in folder.datasets[name].notices):
            raise InputError(
                f"Data set {name!r} has costs in {next(iter(given.values())).path}, but none in "
                f"{folder.path}, where models that decide by cost did not. {_REMEDY} with the same costs."
            )
    if len(given) <= 1:
        return next(iter(given), None)
    deciding = any(
        _fitted_to_costs(model, folder) for folder in given.values() for model in folder.models.values()
    )
    if overridden and not deciding:
        return None
    (here, first), (there, second), *_ = given.items()
    remedy = (
        f"Models were fitted to them. {_REMEDY} with the same costs" if deciding else "Give `costs` for all"
    )
    raise InputError(
        f"Data set {name!r} has different costs in these folders: {here} in {first.path}, "
        f"against {there} in {second.path}. {remedy}."
    )


def _fitted_to_costs(model: ModelRecord, folder: Folder) -> bool:
    tuned_for = (METRICS[name] for name in tuning_metrics(model, folder).values() if name in METRICS)
    return model.decide in ("min_cost", {"tune": "cost"}) or any(metric.uses_costs for metric in tuned_for)


def _cells(dataset: str, models: Sequence[tuple[ModelRecord, MergedModel]]) -> dict[str, CellLocation]:
    """Of a cell that several folders hold, take one that finished, has importance, and was timed alone."""

    def preference(location: CellLocation) -> tuple[bool, bool, int]:
        status, _ = location.folder.cells[dataset][location.model]
        has_importance = any(not row.reason for row in location.folder.importance(dataset, location.model))
        return (
            status == "ok",
            has_importance,
            sum(location.folder.fits(dataset, location.model)["alone"].to_pylist()),
        )

    cells = {}
    for record, merged_model in models:
        locations = [CellLocation(folder, there.name) for folder, there in merged_model.records.items()]
        if held := [
            location for location in locations if location.model in location.folder.cells.get(dataset, ())
        ]:
            cells[record.name] = max(held, key=preference) if len(held) > 1 else held[0]
    return cells


def _with_origin_notices(record: DatasetRecord, cells: Mapping[str, CellLocation]) -> DatasetRecord:
    machines = {
        repr({key: fact for key, fact in machine.items() if key != "benchmark_seconds"})
        for machine in (location.folder.manifest.get("machine", {}) for location in cells.values())
    }
    if len(machines) <= 1:
        return record
    message = "The models ran on different machines, so their times cannot be compared as they stand."
    return replace(
        record, notices=(*record.notices, {"level": "warning", "code": "machines", "message": message})
    )


def _settings(folders: Sequence[Folder], models: Sequence[tuple[ModelRecord, MergedModel]]) -> Settings:
    first = folders[0]
    renamed = {model.records[first].name: record.name for record, model in models if first in model.records}
    return replace(
        first.settings,
        metrics={
            task: name for folder in reversed(folders) for task, name in folder.settings.metrics.items()
        },
        control=renamed.get(first.settings.control or ""),
        share=any(folder.settings.share for folder in folders),
    )


def _extra_metrics(folders: Sequence[Folder]) -> dict[str, Metric]:
    found: dict[str, tuple[Metric, Folder]] = {}
    for folder in folders:
        for name, metric in folder.extra_metrics.items():
            known, holder = found.setdefault(name, (metric, folder))
            if replace(known, description="") != replace(metric, description=""):
                raise InputError(
                    f"The extra metric {name!r} is not the same in {holder.path} ({known.source}) and in "
                    f"{folder.path} ({metric.source}). {_REMEDY} with the same metric, or with two names."
                )
    return {name: metric for name, (metric, _) in found.items()}


def _manifest(folders: Sequence[Folder]) -> dict[str, Any]:
    """Return the first folder's, with the sum of all the runs' work and where each came from."""
    fits: Counter[str] = Counter()
    inner_fits: Counter[str] = Counter()
    for folder in folders:
        fits.update(folder.manifest.get("fits", {}))
        inner_fits.update(folder.manifest.get("inner_fits", {}))
    particular = ("settings", "datasets", "models", "extra_metrics", "files")
    return {key: value for key, value in folders[0].manifest.items() if key not in particular} | {
        "fits": dict(fits),
        "inner_fits": dict(inner_fits),
        "seconds": sum(folder.manifest.get("seconds", 0) for folder in folders),
        "merged": [
            {"folder": str(folder.path)} | {key: folder.manifest.get(key) for key in _ORIGIN}
            for folder in folders
        ],
    }
