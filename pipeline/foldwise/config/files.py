"""Finding and reading study files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from foldwise.config.datasets import absolute, as_entries, with_absolute_paths
from foldwise.config.merge import as_list, without_nulls
from foldwise.config.presets import preset_names
from foldwise.config.schema import check_study_keys
from foldwise.errors import InputError, check_choice
from foldwise.limits import Limits
from foldwise.paths import CONF
from foldwise.yamlfile import SWITCH_WORDS, read_yaml


def is_study_file(name: str | Path) -> bool:
    """Return whether `name` has the suffix of a study file."""
    return str(name).lower().endswith((".yaml", ".yml"))


def experiment_file(name: str, config_dir: Path | None = None) -> Path:
    """Return the study file that `experiment=` names: a path, the user's own, or a bundled one."""
    if is_study_file(name):
        return Path(name).expanduser()
    if config_dir is not None and (own := config_dir / "experiment" / f"{name}.yaml").is_file():
        return own
    check_choice(name, preset_names("experiment"), "experiment")
    return CONF / "experiment" / f"{name}.yaml"


def read_study_file(path: Path, limits: Limits | None = None) -> dict[str, Any]:
    """Return the file's settings, with its paths, which are relative to the file, made absolute."""
    study = read_yaml(path, limits)
    if not isinstance(study, dict) or not study:
        found = "is empty" if not study else "holds no settings"
        raise InputError(f"{path} {found}. A study file has keys such as `datasets:` and `models:`.")
    check_study_keys(study, str(path), also=("defaults", "hydra"))
    if not isinstance(study.get("hydra", {}), dict):
        raise InputError(f"{path}: hydra is {study['hydra']!r}. Give Hydra's settings, or leave it out.")
    study, folder = without_nulls(study), path.absolute().parent
    for key in ("dataset", "datasets"):
        if key in study:
            entries = as_entries(study[key], f"{path}: {key}")
            study[key] = [with_absolute_paths(entry, folder) for entry in entries]
    for key in ("registry", "cache"):
        if isinstance(study.get(key), str) and study[key].lower() not in SWITCH_WORDS:
            study[key] = absolute(study[key], folder)
    if not folder.is_relative_to(CONF):
        study["python_path"] = absolute([*as_list(study.get("python_path")), "."], folder)
    return study


def name_from_file(path: Path) -> dict[str, str]:
    """Return the `name` that the command gives a study after its file. `study.yaml` gives none."""
    return {} if path.stem == "study" else {"name": path.stem}
