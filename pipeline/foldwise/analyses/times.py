"""Training time: as measured, on a reference machine, and against the fastest model."""

from __future__ import annotations

import itertools
import math
from typing import TypedDict

import numpy as np
from scipy import special

from foldwise.analyses.analysis import (
    Analysis,
    AnalysisInput,
    Findings,
    argmin_model,
    common_rows,
    geometric_mean,
)
from foldwise.document.blocks import (
    Block,
    Cell,
    fold_if_long,
    magnitude_cell,
    number_cell,
    table_from_columns,
)
from foldwise.document.view import View
from foldwise.formatting import MAX_NAMES, NumberFormat, finite_or_none, format_seconds, is_finite, join_names

REFERENCE_BENCHMARK = 0.003  # the reference machine is one whose benchmark takes this many seconds
# Smaller gaps arise between equal models, from the order of the fits and the load on the machine.
MIN_RATIO = 1.25
MIN_GAP_SECONDS = 0.001
SINGLE_FIT_NOISE = math.log(1.5)  # the standard deviation assumed for a log time that was measured once


class ModelTime(TypedDict):
    """CPU seconds for one split, averaged over the splits that have a time."""

    fit_seconds: float | None
    predict_seconds: float | None
    scaled_seconds: float | None  # fit_seconds on the reference machine
    times_slower: float | None  # fit_seconds over that of the fastest model
    power_of_ten: float | None  # log10 of times_slower


class TimeEntry(TypedDict):
    """The times of one task."""

    task: str
    fastest: str | None  # the least time measured
    as_fast: list[str]  # the models that `fastest` is not faster than beyond the noise, itself included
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
    if once := _timed_once(study):
        notes.append(
            f"Only one split was timed for {join_names(once, MAX_NAMES)}, so only a wide gap counts as "
            "a real difference. Set share=false to time every split."
        )
    if benchmark := _benchmark_seconds(study):
        notes.append(
            f"Scaled times are those of a reference machine whose benchmark takes "
            f"{format_seconds(REFERENCE_BENCHMARK)}; here it took {format_seconds(benchmark)}."
        )
    sentences = [sentence for entry in entries if (sentence := _sentence(study, entry))]
    return {"sentences": sentences, "notes": notes, "entries": entries}


def _timed_once(study: AnalysisInput) -> list[str]:
    """Return the models that, on some data set, shared work on all splits but one."""
    return [
        model
        for model in study.results.models
        if any(
            study.measure(dataset, model, "timed_fits") == 1 and study.measure(dataset, model, "shared") > 0
            for dataset in study.results.datasets
        )
    ]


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
    fastest = argmin_model(models, mean_fit)
    timed = [model for model, seconds in zip(models, mean_fit, strict=True) if not math.isnan(seconds)]
    over = [dataset for dataset, is_common in zip(datasets, rows, strict=True) if is_common]
    return {
        "task": task,
        "fastest": fastest,
        "as_fast": [model for model in timed if fastest and not _is_faster_on(study, over, fastest, model)],
        "shared": [model for model, is_untimed in zip(models, untimed, strict=True) if is_untimed],
        "models": _model_times(models, mean_fit, geometric_mean(predict, rows), scale),
        "over": over,
        "datasets": {
            dataset: _model_times(models, fit[row], predict[row], scale)
            for row, dataset in enumerate(datasets)
        },
    }


def is_faster(study: AnalysisInput, task: str, model: str, other: str) -> bool:
    """Return whether `model` fits faster than `other` beyond the noise. False if either lacks a time."""
    datasets = study.datasets_by_task()[task]
    rows = common_rows(study.measure_table(datasets, study.models_on(datasets), "fit_seconds"))
    return _is_faster_on(study, list(itertools.compress(datasets, rows)), model, other)


def _is_faster_on(study: AnalysisInput, datasets: list[str], model: str, other: str) -> bool:
    """The gap must be of some size, and stand out from the scatter of the log times over the splits."""
    if not datasets:
        return False
    seconds, logs, variances, counts = (
        study.measure_table(datasets, [model, other], name)
        for name in ("fit_seconds", "log_seconds", "log_seconds_variance", "timed_fits")
    )
    own, others = geometric_mean(seconds, np.ones(len(datasets), dtype=bool))
    if not others >= max(own * MIN_RATIO, own + MIN_GAP_SECONDS):
        return False
    gap = math.log(10) * (logs[:, 1] - logs[:, 0]).sum()
    variances = np.where(counts > 1, math.log(10) ** 2 * variances, SINGLE_FIT_NOISE**2) / counts
    df = _degrees_of_freedom(variances, counts)
    return bool(gap > special.stdtrit(df, 1 - study.results.settings.alpha / 2) * math.sqrt(variances.sum()))


def _degrees_of_freedom(variances: np.ndarray, counts: np.ndarray) -> float:
    """Beside a single time, whose noise is assumed, the measured variances count as in Welch's test."""
    measured = counts > 1
    if measured.all():
        return float((counts - 1).sum())
    doubt = (variances[measured] ** 2 / (counts[measured] - 1)).sum()
    return float(variances.sum() ** 2 / doubt) if doubt else math.inf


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
        if len(entry["as_fast"]) == len(known):
            low, high = (format_seconds(known[model]) for model in (fastest, slowest))
            span = low if low == high else f"from {low} to {high}"
            parts.append(f"a fit takes {span}, and no model is clearly faster than another")
        else:
            parts.append(f"a fit takes from {low} to {high}")
            if rivals := [model for model in entry["as_fast"] if model != fastest]:
                parts.append(f"{fastest} is not clearly faster than {join_names(rivals)}")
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
        "Slower beyond noise": [Cell("no" if model in entry["as_fast"] else "yes") for model in models],
    }
    over = f" (geometric mean over {len(entry['over'])} data sets)" if len(entry["over"]) > 1 else ""
    caption = f"CPU time for one split{over}, and against the fastest model."
    table = table_from_columns(view.file_name(entry["task"], "time"), caption, columns)
    return [fold_if_long("Times", table, len(models))]


TIME = Analysis("time", "Time and size", _compute, _table)
