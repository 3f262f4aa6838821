"""The table of how each model stands over the data sets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Cell, fold_if_long, number_cell, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, format_p, score_format


def ranking_table(view: View, comparison: Comparison) -> list[Block]:
    """Return each model's mean rank, worst shortfall and `p_best`; nothing on one data set."""
    if "mean_ranks" not in comparison:
        return []
    models, p_best, kept = comparison["models"], comparison["p_best"], comparison["may_be_best"]
    columns = {
        "Model": [view.model_cell(model) for model in models],
        "Mean rank": [number_cell(comparison["mean_ranks"][model], NumberFormat(2)) for model in models],
        "May be the best": [Cell("yes", bold=True) if model in kept else Cell("no") for model in models],
        "p": [Cell(format_p(p_best[model]), p_best[model]) for model in models],
        "Worst shortfall": [
            replace(cell, text=f"{cell.text}%") if comparison["relative_shortfall"] and cell.value else cell
            for cell in shortfall_cells(view, comparison, models)
        ],
        "On": [Cell(comparison["worst_shortfall_on"][model] or "") for model in models],
    }
    unit = ", as a share of that model's score" if comparison["relative_shortfall"] else ""
    label = view.label(comparison["metric"])
    caption = (
        f"A model is ruled out as the best if its p is {comparison['alpha']:g} or less; that does not say "
        f"which model beats it. Its worst shortfall is the most by which its {label} "
        f"is behind the best model's on any data set{unit}."
    )
    table = table_from_columns(view.file_name(comparison["task"], "ranking"), caption, columns)
    return [fold_if_long("Each model's standing", table, len(models))]


def shortfall_heading(comparison: Comparison) -> str:
    """Return the heading of `shortfall_cells`."""
    return "Worst shortfall %" if comparison["relative_shortfall"] else "Worst shortfall"


def shortfall_cells(view: View, comparison: Comparison, models: Sequence[str]) -> list[Cell]:
    """Return each model's worst shortfall, in the format of the scores or else in percent of the best."""
    scores = (value for one in comparison["datasets"].values() for value in one["values"].values())
    form = score_format(scores, view.in_percent(comparison["metric"]))
    if comparison["relative_shortfall"]:
        form = NumberFormat(1, 100.0)
    return [number_cell(comparison["worst_shortfall"].get(model), form) for model in models]
