"""The spread of a score that is due to the seed alone, beside the uncertainty that is due to the rows."""

from __future__ import annotations

import math
import statistics
from typing import TypedDict

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings
from foldwise.document.blocks import Block, Cell, fold_if_long, number_cell, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import finite_or_none, join_names, score_format

_NOTES = [
    "A model with several seeds is scored by the mean of their scores, which is what one fit can be expected "
    "to give. Seeds do not count as further splits or rows in any interval or test.",
    "SD is that of the whole study's score from one seed to the next, on the same splits. A single fit "
    "varies more. The interval is that of the mean, and shows the uncertainty due to the rows.",
    "Curves, calibration and residual plots, importance, the choices made in tuning, and saved or "
    "final models are those of the first seed alone.",
]


class SeedEntry(TypedDict):
    """The ranking metric of one model on one data set, under each seed."""

    dataset: str
    model: str
    metric: str
    seeds: list[int]
    values: list[float]  # in the order of `seeds`
    mean: float  # the value in the summary
    sd: float  # of `values`
    low: float | None  # the interval in the summary
    high: float | None


def _compute(study: AnalysisInput) -> Findings[SeedEntry]:
    results, entries, sentences = study.results, [], []
    for comparison in study.comparisons:
        metric, datasets = comparison["metric"], comparison["datasets"]
        rows = results.seeds[(results.seeds["metric"] == metric) & results.seeds["dataset"].isin(datasets)]
        own: list[SeedEntry] = []
        for (dataset, model), cell in rows.groupby(["dataset", "model"], sort=False):
            score, values = study.score(dataset, model, metric), cell["value"].tolist()
            if all(map(math.isfinite, [score.value, *values])):
                own.append(
                    {
                        "dataset": dataset,
                        "model": model,
                        "metric": metric,
                        "seeds": cell["seed"].tolist(),
                        "values": values,
                        "mean": score.value,
                        "sd": statistics.stdev(values),
                        "low": finite_or_none(score.low),
                        "high": finite_or_none(score.high),
                    }
                )
        if own:
            entries += own
            heading = study.heading("Seeds", str(comparison["task"]))
            sentences.append(f"{heading} {_describe(study, own, len(datasets) > 1)}")
    return {"sentences": sentences, "notes": _NOTES, "entries": entries}


def _describe(study: AnalysisInput, entries: list[SeedEntry], name_dataset: bool) -> str:
    counts = " or ".join(map(str, sorted({len(entry["seeds"]) for entry in entries})))
    models = join_names(dict.fromkeys(entry["model"] for entry in entries))
    opening, widest = f"the scores of {models} are means over {counts} seeds.", max(entries, key=_sd)
    metric = widest["metric"]
    if widest["sd"] == 0:
        return f"{opening} The seed did not change the {metric}."
    form = score_format([widest["mean"]], study.in_percent(metric))
    unit = "%" if study.in_percent(metric) else ""
    where = f" on {widest['dataset']}" if name_dataset else ""
    spread = (
        f"{metric} from {form(min(widest['values']))}{unit} to {form(max(widest['values']))}{unit} "
        f"(SD {form(widest['sd'])})"
    )
    subject = f"The seed matters most to {widest['model']}{where}, with" if len(entries) > 1 else "They give"
    if widest["low"] is None or widest["high"] is None:
        return f"{opening} {subject} {spread}."
    rows = f"the interval due to the rows is {form(widest['low'])}{unit} to {form(widest['high'])}{unit}"
    return f"{opening} {subject} {spread}; {rows}."


def _sd(entry: SeedEntry) -> float:
    return entry["sd"]


def _tables(view: View, findings: Findings[SeedEntry]) -> list[Block]:
    metrics = dict.fromkeys(entry["metric"] for entry in findings["entries"])
    return [
        _table(view, metric, [entry for entry in findings["entries"] if entry["metric"] == metric])
        for metric in metrics
    ]


def _table(view: View, metric: str, entries: list[SeedEntry]) -> Block:
    form = view.score_format((entry["mean"] for entry in entries), metric)
    columns = {
        "Data set": [Cell(entry["dataset"]) for entry in entries],
        "Model": [view.model_cell(entry["model"]) for entry in entries],
        "Seeds": [Cell(str(len(entry["seeds"])), len(entry["seeds"])) for entry in entries],
        "Mean": [number_cell(entry["mean"], form) for entry in entries],
        "SD over seeds": [number_cell(entry["sd"], form) for entry in entries],
        "Lowest seed": [number_cell(min(entry["values"]), form) for entry in entries],
        "Highest seed": [number_cell(max(entry["values"]), form) for entry in entries],
        "Interval, low": [number_cell(entry["low"], form) for entry in entries],
        "Interval, high": [number_cell(entry["high"], form) for entry in entries],
    }
    caption = f"The spread of {view.label(metric)} due to the seed, and its interval due to the rows."
    table = table_from_columns(view.file_name(None, "seeds", metric), caption, columns)
    return fold_if_long("Seeds", table, len(entries))


SEEDS = Analysis("seeds", "Seeds", _compute, overview_blocks=_tables)
