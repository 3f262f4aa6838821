"""Which models of several results folders are the same, and what to call those that are not."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.results.folder import Folder
from foldwise.results.records import ModelRecord


@dataclass(eq=False)
class MergedModel:
    """One model, as each folder that has it records it."""

    records: dict[Folder, ModelRecord]

    @property
    def record(self) -> ModelRecord:
        """The record whose name says most, with the tasks of all."""
        records = list(self.records.values())
        return replace(
            max(records, key=lambda record: len(record.point)),
            keys={task: key for record in records for task, key in record.keys.items()},
            estimator={task: path for record in records for task, path in record.estimator.items()},
            inner_splits=tuple(dict.fromkeys(phrase for record in records for phrase in record.inner_splits)),
        )


def unite_models(folders: Sequence[Folder]) -> list[tuple[ModelRecord, MergedModel]]:
    """Return each distinct model once, under a name of its own."""
    merged = _identify(folders)
    by_base = defaultdict(list)
    for model in merged:
        by_base[model.record.base].append(model)
    records: dict[MergedModel, ModelRecord] = {}
    for same_base in by_base.values():
        records |= _tell_apart(same_base)
    taken: set[str] = set()
    return [(replace(records[model], name=_unused(records[model].name, taken)), model) for model in merged]


def _identify(folders: Sequence[Folder]) -> list[MergedModel]:
    """Match the models across the folders. Two names in one folder stay two: its author asked for both."""
    merged: list[MergedModel] = []
    for folder in folders:
        earlier = [(model, model.record) for model in merged]
        waiting = dict(folder.models)
        for by_name in (True, False):
            for name, record in list(waiting.items()):
                for model, known in earlier:
                    named = not by_name or any(other.name == name for other in model.records.values())
                    if named and folder not in model.records and _same(known, model, record, folder):
                        model.records[folder] = waiting.pop(name)
                        break
        merged += [MergedModel({folder: record}) for record in waiting.values()]
    return merged


def _same(first: ModelRecord, model: MergedModel, second: ModelRecord, folder: Folder) -> bool:
    if tasks := first.keys.keys() & second.keys.keys():
        if any(first.keys[task] != second.keys[task] for task in tasks):
            return False
        if first.model_seeds != second.model_seeds:
            return False
        ours, theirs = tuning_metrics(second, folder), _tuning_metrics_of(model)
        return all(ours.get(task) == theirs.get(task) for task in tasks)
    # One met classification data only and the other regression, so their keys cannot be compared.
    return (first.name, first.preset, first.params) == (second.name, second.preset, second.params)


def tuning_metrics(record: ModelRecord, folder: Folder) -> dict[str, str]:
    """Return the metric that tuned a model, by task. Its key leaves that out if it is the study's own."""
    tasks = record.keys if record.tune else ()
    return {task: record.tuning.get("metric") or folder.settings.metrics.get(task, "") for task in tasks}


def _tuning_metrics_of(model: MergedModel) -> dict[str, str]:
    by_folder = (tuning_metrics(record, folder) for folder, record in model.records.items())
    return {task: metric for metrics in by_folder for task, metric in metrics.items()}


def _tell_apart(same_base: Sequence[MergedModel]) -> dict[MergedModel, ModelRecord]:
    """Name models of one base by every setting that a sweep varied or that separates two of one name."""
    records = {model: model.record for model in same_base}
    settings = {model: _settings_of(model) for model in same_base}
    axes = [key for record in records.values() for key in record.point]
    for describe in (_settings_of, _seed_of, _folder_of):  # the later ones are last resorts
        same_name = defaultdict(list)
        for model, record in records.items():
            same_name[_renamed(record, axes, settings[model]).name].append(model)
        for group in same_name.values():
            described = {model: describe(model) for model in group}
            if differing := _differing(list(described.values())):
                axes += differing
                for model in group:
                    settings[model] |= described[model]
    return {model: _renamed(record, axes, settings[model]) for model, record in records.items()}


def _renamed(record: ModelRecord, axes: Sequence[str], settings: Mapping[str, Any]) -> ModelRecord:
    point = {key: settings[key] for key in axes if key in settings}
    if point == record.point:
        return record
    listed = ", ".join(f"{key}={_as_text(value)}" for key, value in point.items())
    return replace(record, name=f"{record.base}({listed})", point=point)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")


def _settings_of(model: MergedModel) -> dict[str, Any]:
    record = model.record
    tuned_for = "/".join(sorted(set(_tuning_metrics_of(model).values())))
    around = {"tune": record.tune, "tuning": record.tuning, "tuned_for": tuned_for, "decide": record.decide}
    around["calibrate"] = record.calibrate
    around["early_stopping"] = record.early_stopping
    around["features"] = record.features
    around["model_seeds"] = record.model_seeds
    found = record.preparation | {key: value for key, value in around.items() if value}
    if record.estimator:
        found["estimator"] = record.estimator[min(record.estimator)].rpartition(".")[2]
    return found | record.params | record.point


def _seed_of(model: MergedModel) -> dict[str, Any]:
    return {"seed": next(iter(model.records)).settings.seed}


def _folder_of(model: MergedModel) -> dict[str, Any]:
    """Tell apart models that differ only in their code or their libraries' versions."""
    return {"folder": next(iter(model.records)).path.name}


def _differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for given in settings for key in given)
    return [
        key
        for key in keys
        if any(key not in given or given[key] != settings[0].get(key) for given in settings)
    ]


def _unused(name: str, taken: set[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} #{number}"
    taken.add(candidate)
    return candidate
