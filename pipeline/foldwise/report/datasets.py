"""Each data set on its own: its verdict, its tests, and the figures of its grids and its predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Cell, Paragraph, Section, Table, bullets, file_name, text_cells
from foldwise.document.view import View, deciding_dataset
from foldwise.formatting import count, join_names
from foldwise.report.differences import dataset_differences
from foldwise.report.grids import grid_figures
from foldwise.report.held_out import held_out_groups
from foldwise.report.predictions import classification_figures, regression_figures
from foldwise.report.scores import interval_figure
from foldwise.results.records import DatasetRecord

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

DATASETS_TITLE = "Data sets"


def dataset_sections(
    view: View,
    results: StoredResults,
    comparisons: Sequence[Comparison],
    analysis_blocks: Mapping[str, Sequence[Block]],
) -> list[Section]:
    """Return a section with a part for each data set; for just one, sections of its grids and predictions.

    `analysis_blocks` has, by data set, what analyses add to the figures of its predictions.
    """
    compared = [(comparison, dataset) for comparison in comparisons for dataset in comparison["datasets"]]
    parts: list[Block] = []
    for comparison, dataset in compared:
        grids = grid_figures(view, comparison, dataset, results.models.values())
        figures = _prediction_blocks(view, results, comparison, dataset, analysis_blocks.get(dataset, ()))
        figures = [*held_out_groups(view, results, comparison, dataset), *figures]
        facts = _describe(results.datasets[dataset])
        if len(compared) == 1:
            predictions = [Section(dataset, figures, subtitle=facts)] if figures else []
            return [Section("Grids", grids), Section("Predictions", predictions)]
        blocks = [*_test_blocks(view, comparison, dataset), *grids, *figures]
        parts.append(Section(dataset, blocks, folded=bool(parts), subtitle=facts))
    return [Section(DATASETS_TITLE, parts)]


def table_dataset_section(view: View, comparisons: Sequence[Comparison]) -> Section:
    """Return the same for a table made elsewhere, which has tests on a data set only if it has folds."""
    parts = [
        Section(dataset, blocks, folded=True)
        for comparison in comparisons
        for dataset, pairs in comparison["per_dataset"].items()
        if pairs and (blocks := _test_blocks(view, comparison, dataset))
    ]
    return Section(DATASETS_TITLE, parts)


def _test_blocks(view: View, comparison: Comparison, dataset: str) -> list[Block]:
    """Return the data set's own verdict and tests, unless they are the study's and so stand above."""
    if len(comparison["blocks"]) <= 1 and dataset == deciding_dataset(comparison):
        return []
    on_dataset = comparison["datasets"][dataset]
    blocks = [Paragraph(on_dataset["verdict"]), *bullets(on_dataset["notes"], "note")]
    if view.has_intervals:
        blocks += interval_figure(view, comparison, dataset)
    return [*blocks, *dataset_differences(view, comparison, dataset)]


def _prediction_blocks(
    view: View, results: StoredResults, comparison: Comparison, dataset: str, of_analyses: Sequence[Block]
) -> list[Block]:
    record, metric = results.datasets[dataset], comparison["metric"]
    fitted = [
        model for model in results.models_on(dataset) if view.score(dataset, model, metric).status == "ok"
    ]
    models = list(dict.fromkeys([*view.ranked(comparison, dataset), *fitted]))
    if not models:
        return list(of_analyses)
    first_seed: list[Block] = []
    if seeded := results.seeded_models([dataset]):
        note = (
            f"For {join_names(seeded)}, curves and plots of predictions show the first seed alone. Scores, "
            "those in legends included, and confusion matrices are means over the seeds."
        )
        first_seed.append(Paragraph(note, "note"))
    if record.task == "regression":
        return [*first_seed, *regression_figures(view, results, dataset, models), *of_analyses]
    curves, confusion = classification_figures(view, results, dataset, models)
    return [*first_seed, *curves, *of_analyses, confusion, *_cost_matrix(record)]


def _cost_matrix(record: DatasetRecord) -> list[Block]:
    if record.costs is None:
        return []
    rows = [
        [Cell(actual), *(Cell(f"{cost:g}", cost) for cost in row)]
        for actual, row in zip(record.classes, record.costs, strict=True)
    ]
    caption = f"The costs behind the cost metric on {record.name}: actual class down, predicted class across."
    return [
        Table(file_name("cost_matrix", record.name), caption, text_cells("Actual", *record.classes), rows)
    ]


def _describe(record: DatasetRecord) -> str:
    facts = [count(record.rows, "row"), count(record.inputs, "input")]
    if record.positive is not None:
        facts.append(f"positive class: {record.positive}")
    elif record.classes:
        facts.append(count(len(record.classes), "class", "classes"))
    return " · ".join(facts)
