"""Writing study.yaml, the study file that repeats a study.

Its text also tells one study's results folder from another's, so the same study must keep the same text.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foldwise.config.grids import ModelSet
from foldwise.config.interpolation import LITERAL_KEYS, escaped
from foldwise.config.presets import defaults
from foldwise.config.schema import StudyConfig
from foldwise.resampling.given import OwnDesign
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.schemes.auto import Auto
from foldwise.study.datasets import LoadedDataset
from foldwise.study.designs import written_design
from foldwise.study.evaluations import Evaluation
from foldwise.study.instantiate import describe
from foldwise.yamlfile import dump_yaml

_HOW_IT_IS_RUN = ("out", "tracking", "engine", "workers", "cache", "save_models")
_PART_OF_OTHER_KEYS = ("dataset", "model", "target", "group", "positive", "entry")


def study_yaml(
    config: StudyConfig,
    name: str,
    resampling: Scheme,
    datasets: Sequence[LoadedDataset],
    models: ModelSet,
    evaluations: Sequence[Evaluation],
) -> str:
    """Return the study with nothing left to a default or a preset that a later release might change."""
    keys = [key for key in defaults() if key not in (*_HOW_IT_IS_RUN, *_PART_OF_OTHER_KEYS)]
    of_study = _written(resampling)
    by_name = {evaluation.record.name: evaluation for evaluation in evaluations}
    spelled_out = {
        "name": name,
        "datasets": [_entry(loaded, None if of_study else resampling, by_name) for loaded in datasets],
        "models": models.written,
        "registry": config.registry_file,
        "resampling": of_study or _written(Auto()),
        "extra_metrics": [{"_target_": spec} if callable(spec) else spec for spec in config.extra_metrics],
        "noise": dict(config.noise),
        "python_path": _folders_used(config.code_folders, [models.written, config.extra_metrics]),
        "limits": config.changed_limits,
    }
    study = describe({key: getattr(config, key) for key in keys} | spelled_out)
    study = {key: value for key, value in study.items() if value not in (None, [], {})}
    return dump_yaml({key: value if key in LITERAL_KEYS else escaped(value) for key, value in study.items()})


def _written(resampling: Scheme) -> dict[str, Any] | None:
    """Return the study's resampling, or None if only each data set's own splits can repeat it."""
    if isinstance(resampling, OwnDesign):
        return written_design(resampling, None)
    return {"name": resampling.name, **resampling.settings}


def _entry(loaded: LoadedDataset, unwritten: Scheme | None, evaluations: Mapping[str, Evaluation]) -> Any:
    """Return a data set's entry, with the user's own design in a form that a file can hold."""
    entry, design = loaded.recorded_entry, loaded.scheme or unwritten
    if not isinstance(design, OwnDesign):
        return entry
    evaluation = evaluations.get(loaded.dataset.name)
    written = written_design(design, evaluation.dataset if evaluation else None)
    return ({"name": entry} if isinstance(entry, str) else entry) | {"resampling": written}


def _folders_used(folders: Sequence[Path], settings: Any) -> list[str]:
    """Return those of `folders` that hold a module which an import path in `settings` names."""
    text = repr(describe(settings))
    files = [
        Path(file)
        for name, module in list(sys.modules.items())
        if f"'{name}." in text and (file := getattr(module, "__file__", None))
    ]
    homes = {file.parent.parent if file.stem == "__init__" else file.parent for file in files}
    return sorted({str(folder) for folder in folders if folder in homes})
