"""Learning curves: the ranking metric against the number of training rows."""

from __future__ import annotations

from typing import TypedDict

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, argmin_model, split_sentences
from foldwise.document.blocks import Block, Figure, file_name
from foldwise.document.view import View
from foldwise.formatting import finite_or_none, format_score, is_finite, or_nan
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, xy_chart
from foldwise.variants.subsample import Subsample


class CurvePoint(TypedDict):
    """One model's score, with its interval, when it trains on a share of the rows."""

    share: float
    train_rows: float
    value: float | None
    low: float | None
    high: float | None


class LearningCurveEntry(TypedDict):
    """The curves on one data set. The last point is the full training set."""

    dataset: str
    metric: str
    models: dict[str, list[CurvePoint]]
    best: list[str | None]  # the model with the best value at each point


def _compute(study: AnalysisInput) -> Findings[LearningCurveEntry]:
    entries = [_entry(study, base, names) for base, names in study.variants_by_base(Subsample).items()]
    sentences, rest = split_sentences([text for entry in entries if (text := _sentence(study, entry))])
    note = "Each point trains on a share of every training set, and is scored on the same test rows."
    return {"sentences": sentences, "notes": [*rest, note], "entries": entries}


def _entry(study: AnalysisInput, base: str, subsamples: list[str]) -> LearningCurveEntry:
    results = study.results
    shares = {name: results.datasets[name].level for name in subsamples}
    if base in results.datasets:
        shares = {name: share for name, share in shares.items() if share < 1} | {base: 1.0}
    metric = results.settings.metrics[results.datasets[subsamples[0]].task]
    sign = -1 if results.metrics[metric].higher_is_better else 1
    models = study.models_on(list(shares))
    return {
        "dataset": base,
        "metric": metric,
        "models": {
            model: [_point(study, name, share, model, metric) for name, share in shares.items()]
            for model in models
        },
        "best": [
            argmin_model(models, [sign * study.score(name, model, metric).value for model in models])
            for name in shares
        ],
    }


def _point(study: AnalysisInput, dataset: str, share: float, model: str, metric: str) -> CurvePoint:
    score = study.score(dataset, model, metric)
    return {
        "share": share,
        "train_rows": study.results.datasets[dataset].train_rows,
        "value": finite_or_none(score.value),
        "low": finite_or_none(score.low),
        "high": finite_or_none(score.high),
    }


def _sentence(study: AnalysisInput, entry: LearningCurveEntry) -> str:
    scored = [(position, model) for position, model in enumerate(entry["best"]) if model]
    if len(scored) < 2:
        return ""
    ends = []
    for position, model in (scored[0], scored[-1]):
        point = entry["models"][model][position]
        value = format_score(point["value"] or 0.0, study.in_percent(entry["metric"]))
        ends.append(f"{value} ({model}) with {point['train_rows']:,.0f}")
    return f"On {entry['dataset']}, the best {entry['metric']} is {ends[0]} training rows and {ends[1]}."


def _figure(view: View, entry: LearningCurveEntry) -> list[Block]:
    metric, dataset = entry["metric"], entry["dataset"]
    last = {model: points[-1]["value"] for model, points in entry["models"].items()}
    form = view.score_format(last.values(), metric)
    curves = []
    for model in view.best_first(last, metric):
        points = entry["models"][model]
        rows = [point["train_rows"] for point in points]
        values = [form.factor * or_nan(point["value"]) for point in points]
        if any(map(is_finite, values)):
            curves.append(Series(model, rows, values, view.styles[model], form(last[model]), marker=True))
    if not curves:
        return []
    caption = f"The {metric} on {dataset} as the training set grows. The legend has the last value."
    drawing = xy_chart(curves, Axis("Training rows"), Axis(view.label(metric)))
    return [Figure(file_name("learning_curve", dataset), caption, drawing)]


LEARNING_CURVES = Analysis("learning_curves", "Learning curves", _compute, _figure, of_variants=True)
