"""Which inputs the models need, by permutation importance on the test rows."""

from __future__ import annotations

from collections.abc import Sequence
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
    join_names,
    score_format,
    shareable,
)
from foldwise.plot.axes import Axis
from foldwise.plot.forest import ForestItem, forest_plot
from foldwise.results.importance import InputImportance
from foldwise.scoring.importance import PERMUTATIONS, is_needed
from foldwise.stats.student import Estimate

MAX_MODELS_DRAWN, MAX_INPUTS_DRAWN = 3, 20
MAX_MODELS_LISTED = 8

_NOTE = (
    "An input's importance is how much worse the score gets when its values are shuffled among a split's "
    f"test rows, averaged over {PERMUTATIONS} shuffles and all splits. The intervals are for one input each; "
    "naming an input as needed allows for their number, by Holm's procedure. It shows what a model relies "
    "on, not what causes the outcome. Correlated inputs can hide or inflate one another, and a model fitted "
    "without an input may do just as well: feature_sets tests that. importance.csv has every model."
)


class InputEntry(TypedDict):
    """The importance of one input to one model."""

    value: float | None
    low: float | None
    high: float | None
    needed: bool  # above zero, allowing for the number of the model's inputs
    reason: str


class ImportanceEntry(TypedDict):
    """The importance of the inputs of one data set, in one metric."""

    dataset: str
    metric: str  # the one that it was measured in, which need not be the one that ranks now
    alpha: float
    model: str  # the one that the sentence is about
    models: dict[str, dict[str, InputEntry]]  # that one first, then by rank; inputs by falling importance
    notes: list[str]


def _compute(study: AnalysisInput) -> Findings[ImportanceEntry]:
    entries, sentences = [], []
    for comparison in study.comparisons:
        for dataset in comparison["datasets"]:
            by_metric: dict[str, dict[str, list[InputImportance]]] = {}
            for row in study.results.importance_estimates(dataset):
                by_metric.setdefault(row.metric, {}).setdefault(row.model, []).append(row)
            for metric, by_model in by_metric.items():  # merged folders may differ in it
                entries.append(_entry(study, comparison, dataset, metric, by_model))
                sentences.append(_sentence(study, entries[-1], comparison["metric"]))
    shown, rest = split_sentences(sentences)
    return {"sentences": shown, "notes": [*rest, _NOTE], "entries": entries}


def _entry(
    study: AnalysisInput,
    comparison: Comparison,
    dataset: str,
    metric: str,
    by_model: dict[str, list[InputImportance]],
) -> ImportanceEntry:
    alpha, ranks = study.results.settings.alpha, {name: i for i, name in enumerate(comparison["models"])}

    def order(model: str) -> tuple[bool, bool, int]:
        is_unknown = all(np.isnan(row.value) for row in by_model[model])
        return study.is_baseline(model), is_unknown, ranks.get(model, len(ranks))

    models = {model: _inputs(by_model[model], alpha) for model in sorted(by_model, key=order)}
    notes = _reasons(models)
    if any(study.results.fold_names(dataset)):
        notes.append(
            "Where a split tests one group, values move only within that group. What an input says about "
            "the differences between groups is not counted there."
        )
    return {
        "dataset": dataset,
        "metric": metric,
        "alpha": alpha,
        "model": next(iter(models)),
        "models": models,
        "notes": notes,
    }


def _inputs(rows: Sequence[InputImportance], alpha: float) -> dict[str, InputEntry]:
    estimate = Estimate(*np.array([(row.value, row.se, row.df) for row in rows]).T)
    needed, inputs = is_needed(estimate, alpha), dict[str, InputEntry]()
    for position in np.argsort(-estimate.value, kind="stable"):
        row = rows[position]
        value, low, high = map(finite_or_none, (row.value, *row.interval(alpha)))
        inputs[row.input] = {
            "value": value,
            "low": low,
            "high": high,
            "needed": bool(needed[position]),
            "reason": shareable(row.reason),
        }
    return inputs


def _reasons(models: dict[str, dict[str, InputEntry]]) -> list[str]:
    """Write a sentence for each cause of a missing value or interval."""
    concerned: dict[tuple[str, str], list[str]] = {}
    for model, inputs in models.items():
        for reason in filter(None, dict.fromkeys(found["reason"] for found in inputs.values())):
            names = [name for name, found in inputs.items() if found["reason"] == reason]
            which = "all inputs" if len(names) == len(inputs) else join_names(names)
            concerned.setdefault((which, reason), []).append(model)
    return [f"For {which} of {join_names(names)}: {why}." for (which, why), names in concerned.items()]


def _sentence(study: AnalysisInput, entry: ImportanceEntry, ranking: str) -> str:
    model, metric, inputs = entry["model"], entry["metric"], entry["models"][entry["model"]]
    other = "" if metric == ranking else f" (measured in {metric}, not in {ranking})"
    opening = f"Inputs of {entry['dataset']}{other}:"
    found = next(iter(inputs.values()))
    if found["value"] is None:
        return f"{opening} their importance to {model} is not known: {found['reason']}."
    form = score_format(_values(entry), study.in_percent(metric))
    tested = sum(one["low"] is not None for one in inputs.values())
    if not tested:
        return f"{opening} without intervals, it is not known whether {model} needs them."
    among = f"allowing for {count(tested, 'input')}"
    if not (needed := [name for name, one in inputs.items() if one["needed"]]):
        return f"{opening} {among}, none is shown to matter to {model}. Some may matter all the same."
    first, found = needed[0], inputs[needed[0]]
    return (
        f"{opening} {among}, {model} is shown to need {join_names(needed)}. Shuffling {first} makes its "
        f"{metric} worse by {form(found['value'])}{' points' if study.in_percent(metric) else ''} "
        f"({format_confidence(entry['alpha'])} interval {form(found['low'])} to {form(found['high'])})."
    )


def _values(entry: ImportanceEntry) -> list[float | None]:
    return [found["value"] for inputs in entry["models"].values() for found in inputs.values()]


def _blocks(view: View, entry: ImportanceEntry) -> list[Block]:
    form, blocks = view.score_format(_values(entry), entry["metric"]), list[Block]()
    known = [
        m for m, inputs in entry["models"].items() if any(i["value"] is not None for i in inputs.values())
    ]
    if known:
        blocks += [_figure(view, entry, known, form), _table(view, entry, known, form)]
    return [Section(entry["dataset"], [*blocks, *bullets(entry["notes"], "note")])]


def _input_names(entry: ImportanceEntry, models: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in entry["models"][model]))


def _with_interval(found: InputEntry, form: NumberFormat) -> str:
    return form.with_interval(found["value"], found["low"], found["high"])


def _figure(view: View, entry: ImportanceEntry, known: Sequence[str], form: NumberFormat) -> Figure:
    first, *others = known  # a model that ignores its inputs would only add a column of zeros
    models = [first, *(m for m in others if any(i["value"] for i in entry["models"][m].values()))]
    models = models[:MAX_MODELS_DRAWN]
    names, items = _input_names(entry, models), []
    for name in names[:MAX_INPUTS_DRAWN]:
        of_models = {model: found for model in models if (found := entry["models"][model].get(name))}
        estimates = [
            replace(
                view.interval_row(model, form, found["value"], found["low"], found["high"]),
                text=_with_interval(found, form),
            )
            for model, found in of_models.items()
        ]
        items.append(ForestItem(name, estimates, bold=first in of_models and of_models[first]["needed"]))
    axis = Axis(f"worsening of {view.label(entry['metric'])} when shuffled")
    caption = (
        f"The permutation importance of each input of {entry['dataset']} to {join_names(models)}, in "
        f"{entry['metric']}, with {format_confidence(entry['alpha'])} intervals."
    )
    if any(item.bold for item in items):
        caption += f" In bold: the inputs that {first} is shown to need, allowing for their number."
    if len(items) < len(names):
        caption += f" The first {len(items)} of {len(names)} inputs."
    drawing = forest_plot({"": items}, axis, reference=0.0)
    return Figure(_file_name(entry), caption, drawing, headline=True)


def _table(view: View, entry: ImportanceEntry, known: Sequence[str], form: NumberFormat) -> Table:
    def cell(found: InputEntry | None) -> Cell:
        if found is None:
            return Cell("", tooltip="The model is not given this input.")
        return Cell(
            form(found["value"]), found["value"], tooltip=found["reason"] or _with_interval(found, form)
        )

    models = known[:MAX_MODELS_LISTED]
    rows = [
        [*text_cells(name), *(cell(entry["models"][model].get(name)) for model in models)]
        for name in _input_names(entry, models)
    ]
    caption = (
        f"How much worse {view.label(entry['metric'])} gets when an input of {entry['dataset']} is shuffled."
    )
    if len(models) < len(known):
        caption += f" The first {len(models)} of {len(known)} models."
    return Table(_file_name(entry), caption, [*text_cells("Input"), *map(view.model_cell, models)], rows)


def _file_name(entry: ImportanceEntry) -> str:
    return file_name("importance", entry["dataset"], entry["metric"])


IMPORTANCE = Analysis("importance", "Which inputs matter", _compute, _blocks)
