"""What noise attributes and label noise do to each model's error and size."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, split_sentences, student_interval
from foldwise.document.blocks import (
    Block,
    Cell,
    Figure,
    Section,
    magnitude_cell,
    number_cell,
    table_from_columns,
)
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, finite_or_none, is_finite
from foldwise.metrics.classification import ERROR
from foldwise.metrics.regression import NRMSE
from foldwise.plot.axes import Axis
from foldwise.plot.charts import interval_chart
from foldwise.results.records import DatasetRecord
from foldwise.variants.label_noise import LabelNoise
from foldwise.variants.noise_attributes import NoiseAttributes

ERROR_OF_TASK = {"classification": ERROR.name, "regression": NRMSE.name}
TREE_UNITS = ("leaves", "rules")


class NoiseCell(TypedDict):
    """One model on one noisy copy of a data set."""

    dataset: str  # the noisy one
    base: str
    model: str
    clean: float | None
    noisy: float | None
    change: float | None  # noisy minus clean
    clean_size: float | None
    noisy_size: float | None


class NoiseEffect(TypedDict):
    """One model, over the data sets on which it has both scores."""

    datasets: int
    clean: float | None  # means
    noisy: float | None
    change: float | None
    low: float | None  # Student's interval of `change` over data sets; None for one
    high: float | None
    unit: str
    clean_size: float | None  # means
    noisy_size: float | None
    size_ratio: float | None  # geometric mean of noisy over clean


class NoiseEntry(TypedDict):
    """One task, kind of noise, level and metric."""

    task: str
    kind: str  # "noise_attributes" or "label_noise"
    level: float | None  # the share of labels changed; None for attributes, whose number varies
    title: str  # "noise attributes", "10% label noise"
    metric: str  # error or nrmse; a further entry has the ranking metric, if that says something else
    models: dict[str, NoiseEffect]
    cells: list[NoiseCell]


def _compute(study: AnalysisInput) -> Findings[NoiseEntry]:
    entries = [
        _entry(study, level, records, metric)
        for (task, level), records in _noisy_copies(study).items()
        for metric in _metrics(study, task)
    ]
    of_error = [entry for entry in entries if entry["metric"] == ERROR_OF_TASK[entry["task"]]]
    sentences, rest = split_sentences([text for entry in of_error if (text := _sentence(study, entry))])
    note = (
        "Each change is the score with noise minus the score without, averaged over data sets. Its interval "
        "is Student's over the data sets."
    )
    if any(entry["level"] is not None for entry in entries):
        note += " Label noise is in the training rows only."
    return {"sentences": sentences, "notes": [*rest, note], "entries": entries}


def _noisy_copies(study: AnalysisInput) -> dict[tuple[str, float | None], list[DatasetRecord]]:
    """Group the noisy copies by task and share of noisy labels. All with noise attributes go under None."""
    datasets = study.results.datasets
    groups: dict[tuple[str, float | None], list[DatasetRecord]] = {}
    for record in datasets.values():
        if isinstance(record.change, NoiseAttributes | LabelNoise) and record.base in datasets:
            level = record.level if isinstance(record.change, LabelNoise) else None
            groups.setdefault((record.task, level), []).append(record)
    return groups


def _metrics(study: AnalysisInput, task: str) -> list[str]:
    """Return the task's error, and the ranking metric if it says something else and can be averaged."""
    error, ranking = ERROR_OF_TASK[task], study.results.metrics[study.results.settings.metrics[task]]
    adds_nothing = error in (ranking.name, ranking.complement) or ranking.scale_dependent
    return [error] if adds_nothing else [error, ranking.name]


def _entry(
    study: AnalysisInput, level: float | None, records: list[DatasetRecord], metric: str
) -> NoiseEntry:
    names = [record.name for record in records]
    by_model = {
        model: [_cell(study, record, model, metric) for record in records] for model in study.models_on(names)
    }
    alpha = study.results.settings.alpha
    return {
        "task": records[0].task,
        "kind": records[0].variant,
        "level": level,
        "title": "noise attributes" if level is None else f"{100 * level:g}% label noise",
        "metric": metric,
        "models": {
            model: _effect(study, cells, study.size_unit(names, model), alpha)
            for model, cells in by_model.items()
        },
        "cells": [cell for row in zip(*by_model.values(), strict=True) for cell in row],
    }


def _cell(study: AnalysisInput, record: DatasetRecord, model: str, metric: str) -> NoiseCell:
    clean, noisy = (study.score(name, model, metric).value for name in (record.base, record.name))
    return {
        "dataset": record.name,
        "base": record.base,
        "model": model,
        "clean": finite_or_none(clean),
        "noisy": finite_or_none(noisy),
        "change": finite_or_none(noisy - clean),
        "clean_size": finite_or_none(study.measure(record.base, model, "model_size")),
        "noisy_size": finite_or_none(study.measure(record.name, model, "model_size")),
    }


def _effect(study: AnalysisInput, cells: list[NoiseCell], unit: str, alpha: float) -> NoiseEffect:
    members = [(study.results.datasets[cell["base"]].family, cell) for cell in cells]
    scores = _mean_by_family([(family, cell["clean"], cell["noisy"]) for family, cell in members])
    sizes = _mean_by_family(
        [(family, cell["clean_size"] or None, cell["noisy_size"] or None) for family, cell in members]
    )
    changes = scores[:, 1] - scores[:, 0]
    low = high = None
    if len(changes) > 1:
        se = changes.std(ddof=1) / math.sqrt(len(changes))
        low, high = student_interval(changes.mean(), se, len(changes) - 1, alpha)
    return {
        "datasets": len(scores),
        "clean": _mean(scores[:, 0]),
        "noisy": _mean(scores[:, 1]),
        "change": _mean(changes),
        "low": low,
        "high": high,
        "unit": unit,
        "clean_size": _mean(sizes[:, 0]),
        "noisy_size": _mean(sizes[:, 1]),
        "size_ratio": math.exp(np.log(sizes[:, 1] / sizes[:, 0]).mean()) if len(sizes) else None,
    }


def _mean_by_family(cells: list[tuple[str, float | None, float | None]]) -> np.ndarray:
    """Return a row (clean, noisy) for each family, whose data sets are not independent of each other."""
    by_family: dict[str, list[tuple[float, float]]] = {}
    for family, clean, noisy in cells:
        if clean is not None and noisy is not None:
            by_family.setdefault(family, []).append((clean, noisy))
    return np.array([np.mean(pairs, axis=0) for pairs in by_family.values()]).reshape(-1, 2)


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _sentence(study: AnalysisInput, entry: NoiseEntry) -> str:
    """Give the range of the changes, over the models that have the most data sets. Baselines are left out."""
    effects = {model: effect for model, effect in entry["models"].items() if not study.is_baseline(model)}
    max_datasets = max((effect["datasets"] for effect in effects.values()), default=0)
    effects = {model: effect for model, effect in effects.items() if effect["datasets"] == max_datasets}
    changes = {model: change for model, effect in effects.items() if (change := effect["change"]) is not None}
    if not changes:
        return ""
    if study.in_percent(entry["metric"]):
        scores = _range({model: 100 * change for model, change in changes.items()}, "+.2f", " points")
    else:
        scores = _range(changes, "+.3f")
    growth = {
        model: ratio - 1
        for model, effect in effects.items()
        if effect["unit"] in TREE_UNITS and (ratio := effect["size_ratio"])
    }
    trees = f", and tree size by {_range(growth, '+.0%')}" if growth else ""
    return f"With {entry['title']}, {entry['metric']} changes by {scores}{trees}."


def _range(values: dict[str, float], form: str, unit: str = "") -> str:
    ends = dict.fromkeys([min(values, key=values.__getitem__), max(values, key=values.__getitem__)])
    return " to ".join(f"{values[model]:{form}}{unit} ({model})" for model in ends)


def _blocks(view: View, entry: NoiseEntry) -> list[Block]:
    metric, title, label = entry["metric"], entry["title"], view.label(entry["metric"])
    changes = {
        model: effect["change"] for model, effect in entry["models"].items() if is_finite(effect["change"])
    }
    if not changes:
        return []
    effects = {model: entry["models"][model] for model in view.best_first(changes, metric)}
    form = view.score_format((effect["clean"] for effect in effects.values()), metric)
    datasets = max(effect["datasets"] for effect in effects.values())
    kind = "attributes" if entry["level"] is None else f"labels_{100 * entry['level']:g}"
    name = view.file_name(entry["task"], "noise", kind, metric)

    rows = [
        view.interval_row(model, form, effect["change"], effect["low"], effect["high"], signed=True)
        for model, effect in effects.items()
    ]
    over = f", averaged over {datasets} data sets" if datasets > 1 else ""
    caption = f"Change in {metric} with {title}{over}{', and its interval' if datasets > 1 else ''}."
    figure = Figure(name, caption, interval_chart(rows, Axis(f"Change in {label}"), reference=0.0))

    caption = f"The {label} and size without and with {title}{over}."
    if datasets > 1 and any(is_finite(effect["size_ratio"]) for effect in effects.values()):
        caption += " The size ratio is the geometric mean of the data sets' own ratios."
    table = table_from_columns(name, caption, _columns(view, effects, form))
    return [Section(f"With {title}", [figure, replace(table, narrow=True)], subtitle=metric)]


def _columns(view: View, by_model: dict[str, NoiseEffect], form: NumberFormat) -> dict[str, list[Cell]]:
    effects = by_model.values()
    return {
        "Model": [view.model_cell(model) for model in by_model],
        "Clean": [number_cell(effect["clean"], form) for effect in effects],
        "Noisy": [number_cell(effect["noisy"], form) for effect in effects],
        "Change": [number_cell(effect["change"], form, signed=True) for effect in effects],
        "Clean size": [magnitude_cell(effect["clean_size"]) for effect in effects],
        "Noisy size": [magnitude_cell(effect["noisy_size"]) for effect in effects],
        "Unit": [Cell(effect["unit"]) for effect in effects],
        "Size ratio": [number_cell(effect["size_ratio"], NumberFormat(2)) for effect in effects],
    }


NOISE = Analysis("noise", "Noise", _compute, _blocks, of_variants=True)
