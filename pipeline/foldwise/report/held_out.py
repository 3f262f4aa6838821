"""The score on each group, where a split tests one whole group, such as a hospital."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Cell, Table, file_name, fold_if_long, number_cell, text_cells
from foldwise.document.view import View

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

MAX_GROUPS, MAX_MODELS = 200, 8


def held_out_groups(view: View, results: StoredResults, comparison: Comparison, dataset: str) -> list[Block]:
    """Return a table of the ranking metric on each split that tests one group, under the group's name."""
    names, metric = results.fold_names(dataset), comparison["metric"]
    models = view.ranked(comparison, dataset)[:MAX_MODELS]
    if not names or not models:
        return []
    sizes = {name: len(split.test) for name, split in zip(names, results.split_objects(dataset), strict=True)}
    groups = [name for name in sizes if name]
    scores = results.scores[(results.scores["dataset"] == dataset) & (results.scores["metric"] == metric)]
    means = scores.groupby(["group", "model"])["value"].mean().to_dict()
    form = view.score_format(means.values(), metric)
    rows = [
        [
            Cell(name),
            Cell(f"{sizes[name]:,}", sizes[name]),
            *(number_cell(means.get((name, model)), form) for model in models),
        ]
        for name in groups[:MAX_GROUPS]
    ]
    column = results.datasets[dataset].about.get("group", "group")
    caption = (
        f"The {view.label(metric)} on each {column} of {dataset}, by models that were trained without it."
    )
    if len(rows) < len(groups):
        caption += f" The first {len(rows)} of {len(groups):,}; scores.csv has all."
    caption = " ".join([caption, *view.score_notes([dataset], metric)])
    header = [*text_cells(column, "Rows"), *map(view.model_cell, models)]
    table = Table(file_name("held_out_groups", dataset), caption, header, rows)
    return [fold_if_long("Held-out groups", table, len(rows))]
