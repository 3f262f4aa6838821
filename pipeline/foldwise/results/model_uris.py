"""models.json: where MLflow keeps the models that a study saved."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from foldwise.errors import InputError
from foldwise.outfolder import replace_file
from foldwise.results.index import ResultsIndex

MODELS_FILE = "models.json"


def write_model_uris(folder: Path, uris: Mapping[tuple[str, str], str]) -> None:
    """Record the URI of each data set's and model's saved model."""
    listed = [{"dataset": dataset, "model": model, "uri": uri} for (dataset, model), uri in uris.items()]
    replace_file(folder / MODELS_FILE, json.dumps(listed, indent=1, ensure_ascii=False) + "\n")


def read_model_uris(index: ResultsIndex) -> dict[tuple[str, str], str]:
    """Return the URIs by data set and model, under the names that the models have in `index`."""
    stored = {folder: _read(folder.path / MODELS_FILE) for folder in index.folders}
    return {
        (dataset, model): stored[folder][dataset, name]
        for dataset, locations in index.cells.items()
        for model, (folder, name) in locations.items()
        if (dataset, name) in stored[folder]
    }


def _read(file: Path) -> dict[tuple[str, str], str]:
    if not file.is_file():
        return {}
    try:
        return {(saved["dataset"], saved["model"]): saved["uri"] for saved in json.loads(file.read_bytes())}
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{file} is damaged. Repeat the study with save_models=true.") from None
