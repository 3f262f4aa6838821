"""What a feature set gains or loses: each model against itself with its first set, by the paired test."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, split_sentences
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.study_scores import compared_datasets, metric_scores
from foldwise.document.blocks import Block, Cell, file_name, number_cell, table_from_columns, text_cells
from foldwise.document.view import View
from foldwise.formatting import (
    finite_or_none,
    format_confidence,
    format_p,
    format_parameter,
    format_parameters,
    score_format,
)
from foldwise.results.records import ModelRecord
from foldwise.scoring.inference import MetricScores, Pairs, PairTests
from foldwise.scoring.methods import compare_pairs, why_no_standard_error
from foldwise.stats.multiple import holm


class FeatureDifference(TypedDict):
    """One model with one feature set, against the same model with its first."""

    model: str  # its name without the features
    features: str
    reference: str
    value: float | None
    reference_value: float | None
    diff: float | None  # `value` minus `reference_value`, whatever the metric's direction
    low: float | None  # the interval of `diff`, not adjusted
    high: float | None
    p: float | None
    p_holm: float | None  # adjusted over the differences of this data set


class FeatureSetEntry(TypedDict):
    """The differences on one data set."""

    dataset: str
    metric: str
    differences: list[FeatureDifference]


def _compute(study: AnalysisInput) -> Findings[FeatureSetEntry]:
    entries = list(_entries(study))
    sentences, rest = split_sentences(
        [_sentence(study, entry, row) for entry in entries for row in entry["differences"]]
    )
    note = (
        "Each feature set is compared with the model's first, on the same splits and by the test of the "
        "verdict. The p-values are adjusted by Holm's method over a data set's table; the intervals are not."
    )
    return {"sentences": sentences, "notes": [*rest, note], "entries": entries}


def _entries(study: AnalysisInput) -> Iterator[FeatureSetEntry]:
    results, shown = study.results.with_hidden, study.results.models  # the adjustment counts hidden models
    for task, records in compared_datasets(study.results).items():
        records = [record for record in records if not record.variant]
        names = replace(study, results=results).models_on([record.name for record in records])
        models = [results.models[name] for name in names]
        if (pairs := _pairs(models)) is None:
            continue
        metric = results.metrics[results.settings.metrics[task]]
        spec = ComparisonSpec(names, metric.name, metric.higher_is_better, seed=results.settings.seed)
        for record, scores in zip(records, metric_scores(results, spec, records), strict=True):
            differences = _differences(models, scores, pairs, results.settings.alpha)
            if kept := [
                row
                for row, a, b in zip(differences, *pairs, strict=True)
                if {names[a], names[b]} <= shown.keys()
            ]:
                yield {"dataset": record.name, "metric": metric.name, "differences": kept}


def _names(model: ModelRecord) -> tuple[str, str]:
    """Return the model's name without its features, and theirs: empty if they are not varied."""
    own = {key: value for key, value in model.point.items() if key.split(".")[0] == "features"}
    others = {key: value for key, value in model.point.items() if key not in own}
    name = f"{model.base}({format_parameters(others)})" if others else model.base
    is_named = isinstance(own.get("features"), str | int)
    return name, format_parameter(own["features"]) if is_named else (model.features or "all") if own else ""


def _pairs(models: list[ModelRecord]) -> Pairs | None:
    first: dict[str, int] = {}
    pairs = []
    for position, (name, features) in enumerate(map(_names, models)):
        if features and (reference := first.setdefault(name, position)) != position:
            pairs.append((position, reference))
    return Pairs(*np.array(pairs).T) if pairs else None


def _differences(
    models: list[ModelRecord], scores: MetricScores, pairs: Pairs, alpha: float
) -> list[FeatureDifference]:
    can_test = len(scores.scored) > 1 and not why_no_standard_error(scores)
    tests = compare_pairs(scores, pairs) if can_test else PairTests.untested(scores.values, pairs)
    (low, high), adjusted = tests.interval(alpha), holm(tests.p)
    return [
        {
            "model": _names(models[a])[0],
            "features": _names(models[a])[1],
            "reference": _names(models[b])[1],
            "value": finite_or_none(scores.values[a]),
            "reference_value": finite_or_none(scores.values[b]),
            "diff": finite_or_none(tests.diff[i]),
            "low": finite_or_none(low[i]),
            "high": finite_or_none(high[i]),
            "p": finite_or_none(tests.p[i]),
            "p_holm": finite_or_none(adjusted[i]),
        }
        for i, (a, b) in enumerate(zip(*pairs, strict=True))
    ]


def _sentence(study: AnalysisInput, entry: FeatureSetEntry, row: FeatureDifference) -> str:
    metric, diff, alpha = entry["metric"], row["diff"], study.results.settings.alpha
    change = f"On {entry['dataset']}, going from {row['reference']} to {row['features']}"
    if diff is None:
        return f"{change} cannot be judged for {row['model']}, which lacks a score."
    form = score_format([row["value"], row["reference_value"]], study.in_percent(metric))
    change += f" changes the {metric} of {row['model']} by {form(diff, True)}"
    if study.in_percent(metric):
        change += " points"
    if row["p_holm"] is None:
        return f"{change}; the design allows no test."
    is_better = (diff > 0) == study.results.metrics[metric].higher_is_better
    finding = f"significantly {'better' if is_better else 'worse'}"
    if row["p_holm"] > alpha:
        finding = "not significant" + (" after adjustment" if (row["p"] or 0) <= alpha else "")
    elif _is_open_in_verdict(study, entry["dataset"], row):
        finding += ". The verdict adjusts for more pairs, and does not find this difference"
    interval = f"{format_confidence(alpha)} interval {form(row['low'], True)} to {form(row['high'], True)}"
    return f"{change} ({interval}): {finding}."


def _is_open_in_verdict(study: AnalysisInput, dataset: str, row: FeatureDifference) -> bool:
    """Return whether the verdict tested this pair of feature sets, and did not find a difference."""
    names = {name: _names(model) for name, model in study.results.models.items()}
    wanted = {(row["model"], row["features"]), (row["model"], row["reference"])}
    return any(
        {names[pair["a"]], names[pair["b"]]} == wanted and not pair["winner"]
        for comparison in study.comparisons
        if "mean_ranks" not in comparison
        for pair in comparison["per_dataset"].get(dataset, ())
    )


def _table(view: View, entry: FeatureSetEntry) -> list[Block]:
    rows, metric, dataset = entry["differences"], entry["metric"], entry["dataset"]
    form = view.score_format([row["value"] for row in rows], metric)
    columns = {
        "Model": text_cells(*(row["model"] for row in rows)),
        "Features": text_cells(*(row["features"] for row in rows)),
        "Score": [number_cell(row["value"], form) for row in rows],
        "Against": text_cells(*(row["reference"] for row in rows)),
        "Its score": [number_cell(row["reference_value"], form) for row in rows],
        "Difference": [number_cell(row["diff"], form, signed=True) for row in rows],
        "Low": [number_cell(row["low"], form, signed=True) for row in rows],
        "High": [number_cell(row["high"], form, signed=True) for row in rows],
        "p (Holm)": [Cell(format_p(row["p_holm"]), row["p_holm"]) for row in rows],
    }
    caption = f"The {view.label(metric)} on {dataset} by feature set, with the interval of each difference."
    caption = " ".join([caption, *view.score_notes([dataset], metric)])
    return [table_from_columns(file_name("feature_sets", dataset), caption, columns)]


FEATURE_SETS = Analysis("feature_sets", "Feature sets", _compute, _table, opens_report=True)
