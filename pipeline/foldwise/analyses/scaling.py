"""How training time grows with the number of rows: the slope of log time on log rows."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, student_interval
from foldwise.document.blocks import (
    Block,
    Figure,
    Table,
    bullets,
    file_name,
    model_remarks,
    number_cell,
    table_from_columns,
    text_cells,
)
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, finite_or_none, join_names, or_nan
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, xy_chart
from foldwise.variants.growth import REDRAWN_SHARE, Growth

OVERHEAD_SECONDS = 0.01  # below this, checking the input costs about as much as fitting
_SLOPE_FORMAT = NumberFormat(2)


class ScalingPoint(TypedDict):
    """One model's time and size with that many training rows."""

    train_rows: float
    fit_seconds: float | None  # the geometric mean over splits
    size: float | None


class Slope(TypedDict):
    """One model's line: log10(seconds) = intercept + slope * log10(rows)."""

    slope: float | None
    low: float | None  # at 1 - alpha; None with fewer than three sizes
    high: float | None
    intercept: float | None
    reason: str  # why a number is missing, or should be doubted
    points: list[ScalingPoint]


class ScalingEntry(TypedDict):
    """The slopes on one data set."""

    dataset: str
    grown_from: float | None  # sizes above this many rows were grown; the others are subsamples
    models: dict[str, Slope]


def _compute(study: AnalysisInput) -> Findings[ScalingEntry]:
    entries = [_entry(study, base, names) for base, names in study.variants_by_base(Growth).items()]
    note = (
        "With a slope of 1, twice the rows take twice the time; with 2, four times. Grown sets have "
        f"{REDRAWN_SHARE:.0%} of their labels redrawn and serve timing only. Subsampled ones keep their "
        "labels, so a line through both kinds can bend where they meet."
    )
    return {"sentences": [_sentence(entries)] if entries else [], "notes": [note], "entries": entries}


def _entry(study: AnalysisInput, base: str, names: list[str]) -> ScalingEntry:
    results = study.results
    slopes = {}
    for model in study.models_on(names):
        points = [_point(study, name, model) for name in names]
        slopes[model] = slope = fit_slope(points, results.settings.alpha)
        if any(study.measure(name, model, "shared") == 1 for name in names):
            slope["reason"] += "; fits shared work, so their true times need share=false"
    grown_from = results.datasets[base].train_rows if base in results.datasets else None
    return {"dataset": base, "grown_from": grown_from, "models": slopes}


def _point(study: AnalysisInput, dataset: str, model: str) -> ScalingPoint:
    return {
        "train_rows": study.results.datasets[dataset].level,
        "fit_seconds": finite_or_none(10 ** study.measure(dataset, model, "log_seconds")),
        "size": finite_or_none(study.measure(dataset, model, "model_size")),
    }


def fit_slope(points: Sequence[ScalingPoint], alpha: float) -> Slope:
    """Fit a line to the logarithms by least squares, with Student's interval for its slope.

    Each size is one observation, however many splits were timed. Counting splits would measure the
    clock's steadiness and hide a curve.
    """
    timed = [(point["train_rows"], point["fit_seconds"]) for point in points if point["fit_seconds"]]
    result: Slope = {
        "slope": None,
        "low": None,
        "high": None,
        "intercept": None,
        "reason": "fewer than two sizes have a time",
        "points": list(points),
    }
    if len({rows for rows, _ in timed}) < 2:
        return result
    x, y = np.log10(np.array(timed, dtype=float)).T
    slope, intercept = (float(value) for value in np.polyfit(x, y, 1))
    result.update({"slope": slope, "intercept": intercept})
    if (df := len(x) - 2) > 0:
        se = math.sqrt(np.sum((y - intercept - slope * x) ** 2) / df / np.sum((x - x.mean()) ** 2))
        result["low"], result["high"] = student_interval(slope, se, df, alpha)
    doubts = {
        f"only {len(timed)} of {len(points)} sizes have a time": len(timed) < len(points),
        "an interval needs three sizes": df == 0,
        "fits this quick are mostly overhead, which flattens the slope": _flattened_by_overhead(result),
    }
    result["reason"] = "; ".join(doubt for doubt, holds in doubts.items() if holds)
    return result


def _flattened_by_overhead(line: Slope) -> bool:
    quick = all((point["fit_seconds"] or 0) < OVERHEAD_SECONDS for point in line["points"])
    return quick and line["slope"] is not None


def _slopes_by_model(entries: Sequence[ScalingEntry]) -> dict[str, dict[str, float]]:
    """Return the slopes that are known, by model and then data set."""
    slopes: dict[str, dict[str, float]] = {}
    for entry in entries:
        for model, line in entry["models"].items():
            if line["slope"] is not None:
                slopes.setdefault(model, {})[entry["dataset"]] = line["slope"]
    return slopes


def _mean_slopes(entries: Sequence[ScalingEntry]) -> dict[str, float]:
    return {model: statistics.fmean(slopes.values()) for model, slopes in _slopes_by_model(entries).items()}


def _sentence(entries: list[ScalingEntry]) -> str:
    lines = [(model, line) for entry in entries for model, line in entry["models"].items()]
    if not (means := _mean_slopes(entries)):
        fullest_reason = max((line["reason"] for _, line in lines), key=len)
        return f"Scaling: there is no slope, as {fullest_reason}."
    ends = []
    for model in dict.fromkeys([min(means, key=means.__getitem__), max(means, key=means.__getitem__)]):
        interval = ""
        if len(entries) == 1 and (line := entries[0]["models"][model])["low"] is not None:
            interval = f", interval {line['low']:.2f} to {line['high']:.2f}"
        ends.append(f"{means[model]:.2f} ({model}{interval})")
    span = f"runs from {ends[0]} to {ends[1]}" if len(ends) > 1 else f"is {ends[0]}"
    up_to = "up to " if any(line["slope"] is None for model, line in lines if model in means) else ""
    averaged = f", averaged over {up_to}{len(entries)} data sets," if len(entries) > 1 else ""
    quick = dict.fromkeys(model for model, line in lines if _flattened_by_overhead(line))
    doubt = f" Overhead flattens it for {join_names(quick)}: use larger sizes." if quick else ""
    return f"Scaling: the slope of log time on log rows{averaged} {span}.{doubt}"


def _overview(view: View, findings: Findings[ScalingEntry]) -> list[Block]:
    """Repeat the sentence, and set several data sets' slopes side by side with the mean that it quotes."""
    entries, sentence = findings["entries"], bullets(findings["sentences"])
    slopes, means = _slopes_by_model(entries), _mean_slopes(entries)
    if len(entries) < 2 or not slopes:
        return sentence
    datasets, rows = [entry["dataset"] for entry in entries], []
    for model in sorted(means, key=means.__getitem__, reverse=True):
        values = [means[model], *map(slopes[model].get, datasets)]
        rows.append([view.model_cell(model), *(number_cell(value, _SLOPE_FORMAT) for value in values)])
    caption = "The slope of log time on log rows for each data set: 1 is linear, 2 quadratic."
    return [*sentence, Table("scaling", caption, text_cells("Model", "Mean", *datasets), rows)]


def _blocks(view: View, entry: ScalingEntry) -> list[Block]:
    lines = dict(sorted(entry["models"].items(), key=lambda item: -(item[1]["slope"] or 0)))
    dataset, name = entry["dataset"], file_name("scaling", entry["dataset"])

    curves = []
    for model, line in lines.items():
        rows = [point["train_rows"] for point in line["points"]]
        seconds = [or_nan(point["fit_seconds"]) for point in line["points"]]
        curves.append(
            Series(model, rows, seconds, view.styles[model], _SLOPE_FORMAT(line["slope"]), marker=True)
        )
    drawing = xy_chart(curves, Axis("Training rows", log=True), Axis("CPU seconds for a fit", log=True))
    caption = f"Fit time on {dataset}, on log axes. The legend has the slopes: 1 is linear, 2 quadratic."
    figure = Figure(name, caption, drawing)

    columns = {
        "Model": [view.model_cell(model) for model in lines],
        "Slope": [number_cell(line["slope"], _SLOPE_FORMAT) for line in lines.values()],
        "Low": [number_cell(line["low"], _SLOPE_FORMAT) for line in lines.values()],
        "High": [number_cell(line["high"], _SLOPE_FORMAT) for line in lines.values()],
    }
    remarks = model_remarks({model: line["reason"] for model, line in lines.items()})
    caption = " ".join([f"The slope of log time on log rows for {dataset}, with its interval.", *remarks])
    return [figure, replace(table_from_columns(name, caption, columns), narrow=True)]


SCALING = Analysis("scaling", "Scaling", _compute, _blocks, _overview, of_variants=True)
