"""How the models score on each level of the subgroup columns, and where the leading one does worst."""

from __future__ import annotations

from dataclasses import replace
from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, split_sentences
from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Cell, Figure, Section, Table, bullets, file_name, text_cells
from foldwise.document.view import View
from foldwise.formatting import (
    NumberFormat,
    count,
    finite_or_none,
    format_confidence,
    format_score,
    join_names,
    or_nan,
    shareable,
)
from foldwise.plot.axes import Axis
from foldwise.plot.forest import ForestItem, forest_plot
from foldwise.scoring.level_scores import MIN_ROWS, Level
from foldwise.stats.ranks import as_gains

MAX_MODELS_DRAWN = 3
MAX_MODELS_LISTED = 8


class ModelScore(TypedDict):
    """The ranking metric of one model on one level."""

    value: float | None
    low: float | None
    high: float | None
    reason: str


class LevelEntry(TypedDict):
    """One level of a subgroup column."""

    column: str
    level: str
    rows: int
    models: dict[str, ModelScore]


class SubgroupEntry(TypedDict):
    """The subgroups of one data set."""

    dataset: str
    metric: str
    alpha: float
    model: str  # the one that the sentence is about
    models: list[str]  # that one first, then by rank
    overall: float | None  # its score on all test rows, pooled as those of the levels are
    worst: dict[str, str] | None  # column and level; None unless two levels can be compared
    levels: list[LevelEntry]


def _compute(study: AnalysisInput) -> Findings[SubgroupEntry]:
    entries = [
        entry
        for comparison in study.comparisons
        for dataset in comparison["datasets"]
        if study.results.datasets[dataset].subgroups
        and study.results.datasets[dataset].base not in study.results.datasets
        and (entry := _entry(study, comparison, dataset))
    ]
    sentences, rest = split_sentences([_sentence(study, entry) for entry in entries])
    note = (
        "A level's score pools the test predictions of each repeat. The intervals are for one level each, "
        "and the worst of many levels is partly bad luck, so confirm a gap on new data. Levels also differ "
        "in their mix of cases, which moves a score by itself. subgroups.csv has every model and metric."
    )
    if any(study.results.metrics[entry["metric"]].needs == "score" for entry in entries):
        note += " Pooling ranks the scores of different fits together, so even a dummy can stray from chance."
    return {"sentences": sentences, "notes": [*rest, note], "entries": entries}


def _entry(study: AnalysisInput, comparison: Comparison, dataset: str) -> SubgroupEntry | None:
    results, metric = study.results, study.results.metrics[comparison["metric"]]
    if metric.needs == "fit" or metric.is_count:  # neither says how well a level is served
        metric = results.metrics["accuracy" if results.datasets[dataset].classes else "rmse"]
    table = results.subgroups
    table = table[(table["dataset"] == dataset) & (table["metric"] == metric.name)]
    scored = set(table["model"][table["value"].notna()])
    models = [model for model in comparison["models"] if model in scored]
    if not models:
        return None
    models.sort(key=study.is_baseline)
    levels: list[LevelEntry] = [
        {
            "column": str(column),
            "level": str(level),
            "rows": int(rows["rows"].iloc[0]),
            "models": {row["model"]: _model_score(row) for row in rows.to_dict("records")},
        }
        for (column, level), rows in table.groupby(["column", "level"], sort=False)
    ]
    design, settings = results.design(dataset), results.settings
    overall = study.score(dataset, models[0], metric.name).pooled
    if design.traits.with_replacement and metric.computable:
        everyone = Level(design, np.arange(len(design.test.row)), settings.seed)
        [score] = everyone.scores([metric], results.predictions_by_seed(dataset, models[0]), settings.alpha)
        overall = score.value
    worst = _worst(levels, models[0], metric.higher_is_better)
    return {
        "dataset": dataset,
        "metric": metric.name,
        "alpha": settings.alpha,
        "model": models[0],
        "models": models,
        "overall": finite_or_none(overall),
        "worst": worst and {"column": worst["column"], "level": worst["level"]},
        "levels": levels,
    }


def _model_score(row: dict) -> ModelScore:
    value, low, high = (finite_or_none(row[key]) for key in ("value", "low", "high"))
    return {"value": value, "low": low, "high": high, "reason": row["reason"]}


def _judged(levels: list[LevelEntry], model: str) -> list[LevelEntry]:
    """Return the levels that are large enough to be called the worst, and have another beside them."""
    large = [
        level for level in levels if level["rows"] >= MIN_ROWS and level["models"][model]["value"] is not None
    ]
    columns = [level["column"] for level in large]
    return [level for level in large if columns.count(level["column"]) > 1]


def _worst(levels: list[LevelEntry], model: str, higher_is_better: bool) -> LevelEntry | None:
    judged = _judged(levels, model)
    gains = as_gains(np.array([level["models"][model]["value"] for level in judged], float), higher_is_better)
    return judged[int(np.argmin(gains))] if judged and np.ptp(gains) > 0 else None


def _is_worst(level: LevelEntry, entry: SubgroupEntry) -> bool:
    return entry["worst"] == {"column": level["column"], "level": level["level"]}


def _sentence(study: AnalysisInput, entry: SubgroupEntry) -> str:
    model, metric, judged = entry["model"], entry["metric"], _judged(entry["levels"], entry["model"])
    opening = f"Subgroups of {entry['dataset']}:"
    if entry["worst"] is None:
        if judged:
            return f"{opening} {model} has the same {metric} on all levels of {MIN_ROWS} test rows or more."
        return f"{opening} no column has two levels with {MIN_ROWS} test rows and a value of {metric}."
    worst = next(level for level in judged if _is_worst(level, entry))
    score = worst["models"][model]

    def shown(value: float | None) -> str:
        return format_score(or_nan(value), study.in_percent(metric))

    facts = f"{worst['rows']:,} rows"
    if score["low"] is not None:
        level = format_confidence(entry["alpha"])
        facts = f"{level} interval {shown(score['low'])} to {shown(score['high'])}; {facts}"
    against = "" if entry["overall"] is None else f", against {shown(entry['overall'])} on all rows pooled"
    left_out = len(entry["levels"]) - len(judged)
    among = f"of {len(judged)} levels" + (f" ({left_out} more cannot be judged)" if left_out else "")
    return (
        f"{opening} {among}, {model} does worst where {worst['column']} is {worst['level']}, with {metric} "
        f"{shown(score['value'])} ({facts}){against}. {_how_sure(score, entry['overall'])}"
    )


def _how_sure(score: ModelScore, overall: float | None) -> str:
    low, high = score["low"], score["high"]
    if low is None or high is None or overall is None:
        return "Without an interval, that gap could be chance."
    if low <= overall <= high:
        return "That gap may be chance."
    return "The interval excludes the overall score, though the worst level tends to look worse than it is."


def _blocks(view: View, entry: SubgroupEntry) -> list[Block]:
    values = (score["value"] for level in entry["levels"] for score in level["models"].values())
    form = view.score_format(values, entry["metric"])
    blocks = [_figure(view, entry, form), _table(view, entry, form), *bullets(_reasons(entry), "note")]
    return [Section(entry["dataset"], blocks)]


def _with_interval(score: ModelScore, form: NumberFormat) -> str:
    return form.with_interval(score["value"], score["low"], score["high"])


def _figure(view: View, entry: SubgroupEntry, form: NumberFormat) -> Figure:
    models, sections = entry["models"][:MAX_MODELS_DRAWN], dict[str, list[ForestItem]]()
    for level in entry["levels"]:
        estimates = []
        for model in models:
            score = level["models"][model]
            row = view.interval_row(model, form, score["value"], score["low"], score["high"])
            estimates.append(replace(row, text=_with_interval(score, form)))
        item = ForestItem(level["level"], estimates, count(level["rows"], "row"), _is_worst(level, entry))
        sections.setdefault(level["column"], []).append(item)
    overall = entry["overall"]
    drawing = forest_plot(
        sections,
        Axis(view.label(entry["metric"])),
        reference=None if overall is None else form.factor * overall,
    )
    caption = (
        f"The {entry['metric']} of {join_names(models)} on each subgroup of {entry['dataset']}, with "
        f"{format_confidence(entry['alpha'])} intervals."
    )
    if overall is not None:
        caption += f" The dashed line is that of {entry['model']} on all rows."
    if entry["worst"]:
        caption += f" In bold: the worst level for {entry['model']}, among those of {MIN_ROWS} rows or more."
    caption = " ".join([caption, *view.score_notes([entry["dataset"]], entry["metric"])])
    return Figure(file_name("subgroups", entry["dataset"]), caption, drawing, headline=True)


def _table(view: View, entry: SubgroupEntry, form: NumberFormat) -> Table:
    models = entry["models"][:MAX_MODELS_LISTED]
    rows = [
        [
            *text_cells(level["column"], level["level"]),
            Cell(f"{level['rows']:,}", level["rows"]),
            *(
                Cell(form(score["value"]), score["value"], tooltip=shareable(score["reason"]))
                for score in map(level["models"].__getitem__, models)
            ),
        ]
        for level in entry["levels"]
    ]
    caption = f"The {view.label(entry['metric'])} on each subgroup of {entry['dataset']}."
    if len(models) < len(entry["models"]):
        caption += f" The first {len(models)} of {len(entry['models'])} models."
    caption = " ".join([caption, *view.score_notes([entry["dataset"]], entry["metric"])])
    header = [*text_cells("Column", "Level", "Rows"), *map(view.model_cell, models)]
    return Table(file_name("subgroups", entry["dataset"]), caption, header, rows)


def _reasons(entry: SubgroupEntry) -> list[str]:
    """Write a sentence for each thing to know about some levels."""
    levels: dict[str, list[str]] = {}
    for level in entry["levels"]:
        if reason := level["models"][entry["model"]]["reason"]:
            levels.setdefault(shareable(reason), []).append(f"{level['column']} is {level['level']}")
    return [f"Where {join_names(names)}: {reason}." for reason, names in levels.items()]


SUBGROUPS = Analysis("subgroups", "Subgroups", _compute, _blocks)
