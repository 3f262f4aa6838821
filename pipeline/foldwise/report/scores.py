"""The scores: their tables, in the manner of WEKA's Experimenter, and the figure that shows a verdict."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foldwise.comparison.leaderboard import describe_featured, featured
from foldwise.comparison.schema import Comparison, deciding_dataset, is_adjusted
from foldwise.document.blocks import (
    BETTER_MARK,
    IMPUTED_MARK,
    MARKS,
    WORSE_MARK,
    Block,
    Cell,
    Figure,
    Switch,
    Table,
    file_name,
    model_remarks,
    number_cell,
    table_from_columns,
)
from foldwise.document.view import View
from foldwise.formatting import NO_VALUE, NumberFormat, format_confidence, join_names, shareable
from foldwise.plot.axes import Axis
from foldwise.plot.charts import interval_chart
from foldwise.plot.drawing import HALF_WIDTH, WIDE_WIDTH
from foldwise.report.differences import pairs_against
from foldwise.report.ranking import featured_rank_diagram
from foldwise.scoring.aggregate import MEAN, Score

MAX_MODELS_ACROSS = 8
# Shown beside the ranking metric on one data set, unless the study names others in `show`.
COMPANION_METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc", "cost"),
    "regression": ("mae", "rmse", "nrmse", "r2"),
}
_NO_MARK = ""  # of a model that was tested, and is not significantly different


def score_blocks(view: View, comparison: Comparison) -> list[Block]:
    """Return a table for each metric. Those of the ranking metric and of `show` are also saved as files."""
    saved, tables = (comparison["metric"], *view.show), {}
    for metric in dict.fromkeys([comparison["metric"], *view.metrics_on(list(comparison["datasets"]))]):
        table = score_table(view, comparison, metric)
        tables[metric] = table if metric in saved else replace(table, name="")
    return [Switch("Metric", tables)]


def score_table(view: View, comparison: Comparison, metric: str) -> Table:
    """Return the table of one metric, in the shape that suits the numbers of data sets and models."""
    datasets, models = comparison["datasets"], shown_models(comparison)
    if len(datasets) == 1:
        companions = companion_metrics(view, comparison) if metric == comparison["metric"] else []
        return one_dataset_table(view, comparison, metric, companions)
    table = many_datasets_table(view, comparison, metric)
    return table.transposed("Model") if len(models) > max(MAX_MODELS_ACROSS, len(datasets) + 4) else table


def shown_models(comparison: Comparison) -> list[str]:
    """Return the models of a table of scores. Those that are not ranked have their other scores."""
    return [*comparison["models"], *(() if "published" in comparison else comparison["not_ranked"])]


def companion_metrics(view: View, comparison: Comparison) -> list[str]:
    """Return the metrics to show beside the ranking one."""
    ranking, present = comparison["metric"], view.metrics_on(list(comparison["datasets"]))
    usual = COMPANION_METRICS.get(comparison["task"] or "", ())
    wanted = view.show or [metric for metric in usual if metric != view.metrics[ranking].complement]
    return [metric for metric in wanted if metric in present and metric != ranking]


def one_dataset_table(view: View, comparison: Comparison, metric: str, companions: Sequence[str]) -> Table:
    """Return a row for each model, with its score, that score's interval, and the companion metrics."""
    (dataset,), models = comparison["datasets"], shown_models(comparison)
    marks = _marks(comparison, dataset, metric)
    scores = [view.score(dataset, model, metric) for model in models]
    form = view.score_format((score.value for score in scores), metric)
    main = score_cells(view, dataset, models, metric, marks)
    columns = {
        Cell("Model"): [view.model_cell(model) for model in models],
        view.metric_cell(metric): main,
        Cell("Low"): [number_cell(score.low, form) for score in scores],
        Cell("High"): [number_cell(score.high, form) for score in scores],
    }
    for companion in companions:
        cells = score_cells(view, dataset, models, companion)
        columns[view.metric_cell(companion)] = [replace(cell, spread="") for cell in cells]
    caption = _caption(view, comparison, metric, main, bool(marks), companions)
    if any(not math.isnan(score.low) for score in scores):
        caption += f" Low and high bound each score's {format_confidence(comparison['alpha'])} interval."
    return table_from_columns(view.file_name(comparison["task"], "scores", metric), caption, columns)


def many_datasets_table(view: View, comparison: Comparison, metric: str, with_record: bool = True) -> Table:
    """Return data sets by models. The ranking metric's footer has the win/tie/loss record and mean ranks."""
    models, is_ranking = shown_models(comparison), metric == comparison["metric"]
    marks = {dataset: _marks(comparison, dataset, metric) for dataset in comparison["datasets"]}
    rows = [[Cell(name), *score_cells(view, name, models, metric, marks[name])] for name in marks]
    tested = any(marks.values())
    caption, footer = _caption(view, comparison, metric, [cell for row in rows for cell in row], tested), []
    if is_ranking and with_record and (record := _record_row(comparison, list(marks.values()))):
        tie = "no significant difference" if tested else "an equal score"
        caption += f" Win/tie/loss is each model's record against {_reference(comparison)} (tie: {tie})."
        footer.append(record)
    if is_ranking and (ranks := comparison.get("mean_ranks")):
        best = ranks[models[0]]
        cells = [
            number_cell(ranks.get(model), NumberFormat(2), bold=ranks.get(model) == best) for model in models
        ]
        footer.append([Cell("Mean rank"), *cells])
        if any(len(block) > 1 for block in comparison["blocks"].values()):
            caption += " For the mean rank, data sets on the same rows are averaged and count once."
    header = [Cell("Data set"), *map(view.model_cell, models)]
    return Table(view.file_name(comparison["task"], "scores", metric), caption, header, rows, footer)


def score_cells(
    view: View, dataset: str, models: Sequence[str], metric: str, marks: Mapping[str, str] | None = None
) -> list[Cell]:
    """Return the models' scores on one data set in a common format, with the best in bold."""
    scores = [view.score(dataset, model, metric) for model in models]
    values = np.array([score.value for score in scores])
    form = view.score_format(values.tolist(), metric)
    best = view.metrics[metric].is_best(values)
    if best.all() or not view.metrics[metric].comparable:  # bold would say nothing, or compare unlike units
        best[:] = False
    return [
        _score_cell(
            score, form, is_best, (marks or {}).get(model, _NO_MARK), (dataset, model) in view.imputed
        )
        for model, score, is_best in zip(models, scores, best.tolist(), strict=True)
    ]


def _score_cell(score: Score, form: NumberFormat, is_best: bool, mark: str, imputed: bool) -> Cell:
    reason = score.reason and shareable(score.reason)
    if math.isnan(score.value):
        return Cell(NO_VALUE if score.status == "ok" else score.status, tooltip=reason)
    spread = form(score.sd) if score.how == MEAN and not math.isnan(score.sd) else ""
    text = form(score.value) + (IMPUTED_MARK if imputed else "")
    return Cell(text, score.value, spread, mark, is_best, reason)


def _reference(comparison: Comparison) -> str | None:
    return comparison["control"] or comparison["best"]


def _marks(comparison: Comparison, dataset: str, metric: str) -> dict[str, str]:
    """Return the mark of each model that was tested against the reference on this data set and metric."""
    if metric != comparison["metric"]:
        return {}
    marks = {}
    for model, pair in pairs_against(
        comparison["per_dataset"].get(dataset, ()), _reference(comparison)
    ).items():
        if pair["winner"] is not None:
            marks[model] = BETTER_MARK if pair["winner"] == model else WORSE_MARK
        elif pair["p_holm"] is not None:
            marks[model] = _NO_MARK
    return marks


def _record_row(comparison: Comparison, marks: Sequence[Mapping[str, str]]) -> list[Cell]:
    """Count each model's wins, ties and losses against the reference.

    They go by each data set's test. A table without folds allows none, so there they go by the scores.
    """
    records = {}
    if any(marks):
        for model in comparison["models"]:
            tally = Counter(on_dataset.get(model) for on_dataset in marks)
            records[model] = (tally[BETTER_MARK], tally[_NO_MARK], tally[WORSE_MARK])
    else:
        for model, pair in pairs_against(comparison.get("pairs", ()), _reference(comparison)).items():
            records[model] = (pair["wins"], pair["ties"], pair["losses"])
    if not records:
        return []
    row = [Cell("Win/tie/loss")]
    for model in shown_models(comparison):
        wins, ties, losses = records.get(model, (0, 0, 0))
        row.append(
            Cell(f"{wins}/{ties}/{losses}", sort_key=wins - losses) if wins + ties + losses else Cell()
        )
    return row


def _caption(
    view: View,
    comparison: Comparison,
    metric: str,
    cells: Sequence[Cell],
    tested: bool,
    companions: Sequence[str] = (),
) -> str:
    """Explain the metric, and each kind of sign that the cells use."""
    facts, datasets = view.metrics[metric], list(comparison["datasets"])
    where = f" on {datasets[0]}" if len(datasets) == 1 else ""
    meaning = f": {facts.description.replace('`', '')}" if facts.description else ""
    sentences = [f"The {view.label(metric)}{where}{meaning}; {facts.direction} is better."]
    if any(cell.spread for cell in cells):
        sentences.append("Mean ± standard deviation over splits.")
    sentences += _estimate_notes(view, datasets, metric)
    sentences += view.score_notes(datasets, metric, *companions)
    if any(cell.bold for cell in cells):
        sentences.append("The best is in bold.")
    sentences += view.published_note()
    if view.imputed:
        sentences.append(f"{IMPUTED_MARK}\xa0marks a score that the table's authors imputed.")
    if reasons := list(
        dict.fromkeys(cell.tooltip for cell in cells if cell.text == NO_VALUE and cell.tooltip)
    ):
        sentences.append(f"A dash has no value ({reasons[0]}{', or another cause' if reasons[1:] else ''}).")
    if tested:
        sentences.append(_explain_marks(comparison, {cell.mark for cell in cells}))
    elif metric != comparison["metric"] and len(comparison["models"]) > 1:
        sentences.append(f"Only {comparison['metric']} was tested for differences.")
    return " ".join(sentences)


def _estimate_notes(view: View, datasets: Sequence[str], metric: str) -> list[str]:
    """Write a sentence for each way, other than a mean over splits, in which the values were made."""
    datasets_by_note: dict[str, list[str]] = {}
    for dataset in datasets:
        scores = (view.score(dataset, model, metric) for model in view.styles)
        for note in {score.how_sentence for score in scores if not math.isnan(score.value)} - {""}:
            datasets_by_note.setdefault(note, []).append(dataset)
    return [
        f"{note}." if len(names) == len(datasets) else f"{note} on {join_names(names)}."
        for note, names in datasets_by_note.items()
    ]


def _explain_marks(comparison: Comparison, used: set[str]) -> str:
    on_datasets = comparison["datasets"].values()
    role = "the best overall" if len(on_datasets) > 1 else "the best"
    if comparison["control"]:
        role = "the control"
    tests = " or ".join(filter(None, dict.fromkeys(on_dataset["test_name"] for on_dataset in on_datasets)))
    if is_adjusted(comparison):
        tests += ", Holm"
    marks = [f"{mark}\xa0{meaning}" for mark, meaning in MARKS.items() if mark in used]
    opening = f"{', '.join(marks)} than" if marks else "No score differs significantly from that of"
    return f"{opening} {role}, {_reference(comparison)} ({tests}, alpha {comparison['alpha']:g})."


def headline_figure(view: View, comparison: Comparison) -> list[Block]:
    """Return the critical-difference diagram or, on one data set, the scores with their intervals."""
    if len(comparison["blocks"]) == 1:
        return interval_figure(view, comparison, deciding_dataset(comparison), headline=True)
    if "mean_ranks" not in comparison:
        return []
    drawing, reading = featured_rank_diagram(
        view, comparison, comparison["mean_ranks"], comparison["groups"], contenders=comparison["may_be_best"]
    )
    caption = (
        f"Mean ranks by {comparison['metric']} over {len(comparison['blocks'])} data sets. The shaded models "
        f"may be the best. Pairs are compared by the {comparison['test_name']} (Holm, alpha "
        f"{comparison['alpha']:g}). {reading}"
    )
    if not comparison["can_reject"]:
        caption += " With so few data sets no difference of a pair could be significant, whatever the scores."
    return [
        Figure(view.file_name(comparison["task"], "critical_difference"), caption, drawing, headline=True)
    ]


def interval_figure(view: View, comparison: Comparison, dataset: str, headline: bool = False) -> list[Block]:
    """Return the chart of each model's score and interval on one data set, if any model has a score."""
    metric, on_dataset = comparison["metric"], comparison["datasets"][dataset]
    scores = {model: view.score(dataset, model, metric) for model in view.ranked(comparison, dataset)}
    scores = featured(comparison, scores)
    if not scores:
        return []
    no_interval = {model: shareable(score.reason) for model, score in scores.items() if math.isnan(score.low)}
    intervals = f", with {format_confidence(comparison['alpha'])} intervals"
    sentences = [f"The {metric} on {dataset}{intervals if len(no_interval) < len(scores) else ''}."]
    sentences += view.score_notes([dataset], metric)
    if in_bold := on_dataset["better_than_best"]:
        sentences.append(f"In bold: those that are significantly better than {on_dataset['best']}.")
    elif on_dataset["test_name"]:
        in_bold = on_dataset["not_separated_from_best"]
        sentences.append("In bold: the best and those that are not significantly different from it.")
    form = view.score_format((score.value for score in scores.values()), metric)
    rows = [
        view.interval_row(model, form, score.value, score.low, score.high, bold=model in in_bold)
        for model, score in scores.items()
    ]
    drawing = interval_chart(rows, Axis(view.label(metric)), width=WIDE_WIDTH if headline else HALF_WIDTH)
    caption = " ".join(
        [*sentences, *describe_featured(comparison), *view.published_note(), *model_remarks(no_interval)]
    )
    return [Figure(file_name("intervals", dataset), caption, drawing, headline)]
