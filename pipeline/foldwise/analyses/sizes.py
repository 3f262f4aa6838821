"""Model size, in each model's own unit and in bytes."""

from __future__ import annotations

import math
from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import (
    Analysis,
    AnalysisInput,
    Findings,
    argmin_model,
    common_rows,
    geometric_mean,
)
from foldwise.analyses.times import TIME
from foldwise.document.blocks import (
    Block,
    Cell,
    fold_if_long,
    magnitude_cell,
    number_cell,
    table_from_columns,
)
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, finite_or_none, format_bytes, is_finite


class ModelSize(TypedDict):
    """The size of a fitted model, averaged over splits."""

    size: float | None
    unit: str  # "leaves", "rules", "support vectors", ...; empty if the model has none
    bytes: float | None


class SizeEntry(TypedDict):
    """The sizes of one task."""

    task: str
    smallest: str | None  # in bytes
    models: dict[str, ModelSize]  # geometric means over the data sets in `over`
    over: list[str]
    datasets: dict[str, dict[str, ModelSize]]  # by data set, then model


def _compute(study: AnalysisInput) -> Findings[SizeEntry]:
    entries = [entry for task in study.datasets_by_task() if _has_sizes(entry := size_entry(study, task))]
    note = (
        "Sizes are means over splits, and geometric means over several data sets. Models compare only in "
        "the same unit, or in bytes: the length of the fitted model's pickle."
    )
    sentences = [sentence for entry in entries if (sentence := _sentence(study, entry))]
    return {"sentences": sentences, "notes": [note], "entries": entries}


def size_entry(study: AnalysisInput, task: str) -> SizeEntry:
    """Return each model's sizes on the data sets of one task, and over them."""
    datasets = study.datasets_by_task()[task]
    models = study.models_on(datasets)
    in_units, in_bytes = (
        study.measure_table(datasets, models, name) for name in ("model_size", "model_bytes")
    )
    rows = common_rows(np.fmax(in_units, in_bytes))
    mean_bytes = geometric_mean(in_bytes, rows)

    def by_model(sizes: np.ndarray, lengths: np.ndarray, over: list[str]) -> dict[str, ModelSize]:
        return {
            model: {
                "size": finite_or_none(size),
                "unit": study.size_unit(over, model),
                "bytes": finite_or_none(length),
            }
            for model, size, length in zip(models, sizes, lengths, strict=True)
        }

    return {
        "task": task,
        "smallest": argmin_model(models, mean_bytes),
        "models": by_model(geometric_mean(in_units, rows), mean_bytes, datasets),
        "over": [dataset for dataset, is_common in zip(datasets, rows, strict=True) if is_common],
        "datasets": {
            dataset: by_model(in_units[row], in_bytes[row], [dataset]) for row, dataset in enumerate(datasets)
        },
    }


def _has_sizes(entry: SizeEntry) -> bool:
    sizes = (size for models in entry["datasets"].values() for size in models.values())
    return any(size["size"] is not None or size["bytes"] is not None for size in sizes)


def _sentence(study: AnalysisInput, entry: SizeEntry) -> str:
    known = {model: length for model, size in entry["models"].items() if (length := size["bytes"])}
    if len(set(known.values())) < 2:
        return ""
    smallest, largest = min(known, key=known.__getitem__), max(known, key=known.__getitem__)
    low, high = (f"{format_bytes(known[model])} ({model})" for model in (smallest, largest))
    return f"{study.heading('Size', entry['task'])} from {low} to {high}."


def _table(view: View, entry: SizeEntry) -> list[Block]:
    sizes = {
        model: size for model, size in entry["models"].items() if is_finite(size["bytes"] or size["size"])
    }
    if not sizes:
        return []
    models = sorted(sizes, key=lambda model: sizes[model]["bytes"] or math.inf)
    columns = {
        "Model": [view.model_cell(model) for model in models],
        "Bytes": [number_cell(sizes[model]["bytes"], NumberFormat(0)) for model in models],
        "Size": [magnitude_cell(sizes[model]["size"]) for model in models],
        "Unit": [Cell(sizes[model]["unit"]) for model in models],
    }
    over = f" (geometric mean over {len(entry['over'])} data sets)" if len(entry["over"]) > 1 else ""
    table = table_from_columns(
        view.file_name(entry["task"], "size"), f"Size of a fitted model{over}.", columns
    )
    return [fold_if_long("Sizes", table, len(models))]


SIZE = Analysis("size", TIME.title, _compute, _table)
