"""Training time: as measured, on a reference machine, and against the fastest model."""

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
from foldwise.document.blocks import Block, fold_if_long, magnitude_cell, number_cell, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, finite_or_none, format_seconds, is_finite, join_names

REFERENCE_BENCHMARK = 0.003  # the reference machine is one whose benchmark takes this many seconds


class ModelTime(TypedDict):
    """CPU seconds for one split, averaged over the splits that were timed alone."""

    fit_seconds: float | None
    predict_seconds: float | None
    scaled_seconds: float | None  # fit_seconds on the reference machine
    times_slower: float | None  # fit_seconds over that of the fastest model
    power_of_ten: float | None  # log10 of times_slower


class TimeEntry(TypedDict):
    """The times of one task."""

    task: str
    fastest: str | None
    shared: list[str]  # models that lack a time somewhere because their fits shared work
    models: dict[str, ModelTime]  # geometric means over the data sets in `over`
    over: list[str]
    datasets: dict[str, dict[str, ModelTime]]  # by data set, then model


def _compute(study: AnalysisInput) -> Findings[TimeEntry]:
    entries = [time_entry(study, task) for task in study.datasets_by_task()]
    notes = [
        "Times are CPU seconds for one fit. Over several data sets they are geometric means. The power of "
        "ten is the logarithm of a model's time over that of the fastest: 2 means 100 times slower."
    ]
    if benchmark := _benchmark_seconds(study):
        notes.append(
            f"Scaled times are those of a reference machine whose benchmark takes "
            f"{format_seconds(REFERENCE_BENCHMARK)}; here it took {format_seconds(benchmark)}."
        )
    sentences = [sentence for entry in entries if (sentence := _sentence(study, entry))]
    return {"sentences": sentences, "notes": notes, "entries": entries}


def time_entry(study: AnalysisInput, task: str) -> TimeEntry:
    """Return each model's times on the data sets of one task, and over them."""
    datasets = study.datasets_by_task()[task]
    models = study.models_on(datasets)
    fit, predict, shared = (
        study.measure_table(datasets, models, name) for name in ("fit_seconds", "predict_seconds", "shared")
    )
    rows = common_rows(fit)
    mean_fit = geometric_mean(fit, rows)
    untimed = (np.isnan(fit) & (shared > 0)).any(axis=0)
    scale = REFERENCE_BENCHMARK / (_benchmark_seconds(study) or math.nan)
    return {
        "task": task,
        "fastest": argmin_model(models, mean_fit),
        "shared": [model for model, is_untimed in zip(models, untimed, strict=True) if is_untimed],
        "models": _model_times(models, mean_fit, geometric_mean(predict, rows), scale),
        "over": [dataset for dataset, is_common in zip(datasets, rows, strict=True) if is_common],
        "datasets": {
            dataset: _model_times(models, fit[row], predict[row], scale)
            for row, dataset in enumerate(datasets)
        },
    }


def _benchmark_seconds(study: AnalysisInput) -> float | None:
    return study.results.manifest.get("machine", {}).get("benchmark_seconds")


def _model_times(
    models: list[str], fit: np.ndarray, predict: np.ndarray, scale: float
) -> dict[str, ModelTime]:
    slower = fit / np.fmin.reduce(fit, initial=np.inf)
    return {
        model: {
            "fit_seconds": finite_or_none(fit[column]),
            "predict_seconds": finite_or_none(predict[column]),
            "scaled_seconds": finite_or_none(fit[column] * scale),
            "times_slower": finite_or_none(slower[column]),
            "power_of_ten": finite_or_none(np.log10(slower[column])),
        }
        for column, model in enumerate(models)
    }


def _sentence(study: AnalysisInput, entry: TimeEntry) -> str:
    known = {model: seconds for model, time in entry["models"].items() if (seconds := time["fit_seconds"])}
    parts = []
    if len(known) > 1:
        fastest, slowest = min(known, key=known.__getitem__), max(known, key=known.__getitem__)
        low, high = (f"{format_seconds(known[model])} ({model})" for model in (fastest, slowest))
        parts.append(f"a fit takes from {low} to {high}")
    if entry["shared"]:
        parts.append(f"fits of {join_names(entry['shared'])} shared work; set share=false to time them")
    return f"{study.heading('Time', entry['task'])} {'; '.join(parts)}." if parts else ""


def _table(view: View, entry: TimeEntry) -> list[Block]:
    timed = {model: time for model, time in entry["models"].items() if is_finite(time["fit_seconds"])}
    if not timed:
        return []
    models = sorted(timed, key=lambda model: timed[model]["fit_seconds"] or 0)
    times = [timed[model] for model in models]
    columns = {
        "Model": [view.model_cell(model) for model in models],
        "Fit (s)": [magnitude_cell(time["fit_seconds"]) for time in times],
        "Predict (s)": [magnitude_cell(time["predict_seconds"]) for time in times],
        "Fit, scaled (s)": [magnitude_cell(time["scaled_seconds"]) for time in times],
        "Times slower": [number_cell(time["times_slower"], NumberFormat(1)) for time in times],
        "Power of ten": [number_cell(time["power_of_ten"], NumberFormat(1)) for time in times],
    }
    over = f" (geometric mean over {len(entry['over'])} data sets)" if len(entry["over"]) > 1 else ""
    caption = f"CPU time for one split{over}, and against the fastest model."
    table = table_from_columns(view.file_name(entry["task"], "time"), caption, columns)
    return [fold_if_long("Times", table, len(models))]


TIME = Analysis("time", "Time and size", _compute, _table)
