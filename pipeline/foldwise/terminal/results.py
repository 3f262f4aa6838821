"""A study after it has run: the tables of scores, the failures, the verdict and the analyses' sentences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from foldwise.analyses.opening import OPENING_ANALYSES, opening
from foldwise.analyses.registry import AllFindings
from foldwise.comparison.leaderboard import describe_featured, featured_models
from foldwise.comparison.schema import Comparison, deciding_dataset
from foldwise.comparison.uneven import command_note
from foldwise.document.blocks import Cell, Table
from foldwise.document.view import View, comparison_view, study_view
from foldwise.formatting import NO_VALUE, count, format_confidence, format_score, is_finite, join_names
from foldwise.outfolder import short_path
from foldwise.report.ranking import imputed_counts, shortfall_cells, shortfall_heading
from foldwise.report.scores import (
    companion_metrics,
    many_datasets_table,
    one_dataset_table,
    score_cells,
    shown_models,
)
from foldwise.terminal.console import console, print_table, say

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

MAX_CAUSES = 8
MAX_NAMES = 5
MIN_COLUMNS = 4  # the model, its score and both ends of the interval

Column = list[Text]  # its heading first


def print_results(results: StoredResults, comparisons: Sequence[Comparison], analyses: AllFindings) -> None:
    """Print all that a run ends with."""
    view = study_view(results, comparisons)
    for comparison in comparisons:
        if len(comparison["datasets"]) == 1:
            _print_one_dataset(view, results, comparison)
            continue
        for metric in dict.fromkeys([*view.show, comparison["metric"]]):
            if view.metrics[metric].suits(str(comparison["task"])):
                _print_many_datasets(view, comparison, metric)
    _print_failures(results)
    print_verdicts(comparisons, analyses, results)
    print_analyses(analyses)


def print_verdicts(
    comparisons: Sequence[Comparison],
    analyses: AllFindings | None = None,
    results: StoredResults | None = None,
) -> None:
    """Print each comparison's answer, verdict and notes. A table of scores has no analyses or results."""
    for comparison in comparisons:
        answer, outlook = opening(comparison, analyses)
        say()
        if len(comparisons) > 1:
            say(f"For {comparison['task']}:")
        if answer:
            say(answer, "bold")
            say()
        say(comparison["verdict"], None if answer else "bold")
        for note in filter(None, [*_notes(comparison, results), outlook]):
            say(note)


def _notes(comparison: Comparison, results: StoredResults | None) -> list[str]:
    """Return the notes, with the folders named in a command so that it can be pasted."""
    if results is None or not (uneven := comparison.get("uneven_classes")):
        return comparison["notes"]
    command = command_note(uneven, [str(short_path(folder.path)) for folder in results.index.folders])
    return [command if note == command_note(uneven) else note for note in comparison["notes"]]


def print_analyses(analyses: AllFindings) -> None:
    """Print the sentences of each analysis, but for those that stand with the verdict."""
    for key, findings in analyses.items():
        if key not in OPENING_ANALYSES:
            for sentence in findings["sentences"]:
                say(sentence)


def print_ranking(comparison: Comparison, results: StoredResults | None = None) -> None:
    """Print the models, best first, with their mean ranks or scores and whether they differ from the best."""
    models = featured_models(comparison)
    columns: dict[str, Sequence[str | Text]] = {"model": models}
    if published := comparison.get("published"):
        columns["from"] = ["published" if model in published else "study" for model in models]
    view = study_view(results, [comparison]) if results else comparison_view([comparison])
    columns |= (_standing_columns if "mean_ranks" in comparison else _score_columns)(view, comparison, models)
    imputed = imputed_counts(comparison)
    if any(imputed[model] for model in models):
        columns["imputed"] = [str(imputed[model] or "") for model in models]
    print_table(list(columns), list(zip(*columns.values(), strict=True)))
    for sentence in describe_featured(comparison):
        say(f"{sentence} The report's tables have all.")


def _score_columns(
    view: View, comparison: Comparison, models: Sequence[str]
) -> dict[str, Sequence[str | Text]]:
    values = comparison["datasets"][deciding_dataset(comparison)]["values"]
    percent = view.in_percent(comparison["metric"])
    texts = {model: format_score(value, percent) for model, value in values.items() if value is not None}
    undecided = set(comparison["not_separated_from_best"]) - set(comparison["better_than_best"])
    differs = {model: "no" if model in undecided else "yes" for model in texts if comparison["test_name"]}
    columns: dict[str, Sequence[str | Text]] = {
        comparison["metric"]: [texts.get(model, "no score") for model in models]
    }
    if differs:
        columns["significantly different from the best"] = [differs.get(model, "") for model in models]
    return columns


def _standing_columns(
    view: View, comparison: Comparison, models: Sequence[str]
) -> dict[str, Sequence[str | Text]]:
    """Return how the models stand over the data sets."""
    columns: dict[str, Sequence[str | Text]] = {
        "mean rank": [f"{comparison['mean_ranks'][model]:.2f}" for model in models],
        "win rate": [f"{comparison['win_rate'][model]:.3f}" for model in models],
        "Elo": [f"{comparison['elo'][model]:.0f}" for model in models],
    }
    if not comparison.keys() & {"published", "featured"}:  # their long names and marks need the room
        shortfalls = shortfall_cells(view, comparison, models)
        columns[shortfall_heading(comparison).lower()] = [_score_text(cell, False) for cell in shortfalls]
    columns["may be the best"] = ["yes" if model in comparison["may_be_best"] else "no" for model in models]
    return columns


def _print_one_dataset(view: View, results: StoredResults, comparison: Comparison) -> None:
    """Print a row for each model: the metrics in `show`, or else the report's table as far as it fits."""
    (dataset,), ranking = comparison["datasets"], comparison["metric"]
    title = dataset
    if (positive := results.datasets[dataset].positive) is not None:
        title += f" (positive class {positive!r})"
    if view.show:
        columns = _shown_columns(view, comparison, dataset)
    else:
        users_own = [
            name for name in view.metrics_on([dataset]) if view.metrics[name].source and name != ranking
        ]
        table = one_dataset_table(
            view, comparison, ranking, [*companion_metrics(view, comparison), *users_own]
        )
        columns = _table_columns(view, table, star_best=False)
        while len(columns) > MIN_COLUMNS and _width(columns) > console().width:
            columns.pop()
        if any(is_finite(view.score(dataset, model, ranking).low) for model in comparison["models"]):
            title += f", with the {format_confidence(comparison['alpha'])} interval of {ranking}"
    _print_columns(columns, title)


def _shown_columns(view: View, comparison: Comparison, dataset: str) -> list[Column]:
    """Return the metrics in `show` in their given order and without intervals, as in a paper's table."""
    models = shown_models(comparison)
    scored = {metric for model in models for metric in view.lookup.of_cell(dataset, model)}
    metrics = [metric for metric in dict.fromkeys([*view.show, comparison["metric"]]) if metric in scored]
    cells = [score_cells(view, dataset, models, metric) for metric in metrics]
    rows = list(zip(map(view.model_cell, models), *cells, strict=True))
    table = Table("", "", [Cell("Model"), *map(view.metric_cell, metrics)], rows)
    return _table_columns(view, table, star_best=False)


def _print_many_datasets(view: View, comparison: Comparison, metric: str) -> None:
    """Print data sets by models, with the longer side down, in as many parts as the width needs."""
    table = many_datasets_table(view, comparison, metric, with_record=False)
    if metric == comparison["metric"] and "mean_ranks" in comparison:
        shortfalls = shortfall_cells(view, comparison, shown_models(comparison))
        table = replace(table, footer=[*table.footer, [Cell(shortfall_heading(comparison)), *shortfalls]])
    if len(comparison["models"]) > len(table.rows) + len(table.footer):
        table = table.transposed("Model")
    names, *columns = _table_columns(view, table, star_best=True)
    parts = [[names]]
    for column in columns:
        if len(parts[-1]) > 1 and _width([*parts[-1], column]) > console().width:
            parts.append([names])
        parts[-1].append(column)
    _print_columns(parts[0], f"{_metric_heading(view, metric)} (* marks the best)")
    for part in parts[1:]:
        _print_columns(part)


def _table_columns(view: View, table: Table, star_best: bool) -> list[Column]:
    """Return a table of the report as plain text, without spreads or marks of significance."""
    names, *scores = zip(*table.rows, *table.footer, strict=True)
    headings = [_metric_heading(view, cell.csv_text) if cell.csv_text else cell.text for cell in table.header]
    columns = [[Text(cell.text) for cell in names]]
    columns += [[_score_text(cell, star_best) for cell in column] for column in scores]
    return [[Text(heading), *column] for heading, column in zip(headings, columns, strict=True)]


def _metric_heading(view: View, metric: str) -> str:
    if not view.in_percent(metric):
        return metric
    return f"{view.metrics[metric].percent_name or metric} %"


def _score_text(cell: Cell, star_best: bool) -> Text:
    """Write a score in ASCII, which every terminal and log file can show."""
    text = "n/a" if cell.text == NO_VALUE else cell.text.replace("−", "-")
    if not (star_best and cell.bold):
        return Text(text)
    return Text(f"*{text}", "bold")  # in front, so that the decimal points line up


def _width(columns: Sequence[Column]) -> int:
    return sum(max(cell_len(text.plain) for text in column) + 2 for column in columns)


def _print_columns(columns: Sequence[Column], title: str | None = None) -> None:
    headings, *rows = zip(*columns, strict=True)
    say()
    print_table([heading.plain for heading in headings], rows, title)


def _print_failures(results: StoredResults) -> None:
    fits = results.fits
    causes = sorted(fits[fits.status != "ok"].groupby("reason"), key=lambda group: -len(group[1]))
    if causes:
        say()
    for reason, group in causes[:MAX_CAUSES]:
        models, datasets = (join_names(group[column].unique(), MAX_NAMES) for column in ("model", "dataset"))
        say(f"{count(len(group), 'fit')} failed ({models} on {datasets}): {reason}", "red")
    if len(causes) > MAX_CAUSES:
        say(f"The report lists {count(len(causes) - MAX_CAUSES, 'more cause')}.", "red")
    if warned := sum(map(bool, fits.warnings)):
        say(f"{count(warned, 'fit')} gave warnings, which the report lists.", "yellow")
