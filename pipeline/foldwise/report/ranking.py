"""The table and the diagram of how each model stands over the data sets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from foldwise.comparison.leaderboard import describe_featured, featured, featured_groups
from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Cell, count_cell, fold_if_long, number_cell, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, format_confidence, format_p
from foldwise.plot.drawing import Drawing
from foldwise.plot.ranks import rank_diagram


def ranking_table(view: View, comparison: Comparison) -> list[Block]:
    """Return each model's mean rank, ratings, worst shortfall and `p_best`; nothing on one data set."""
    if "mean_ranks" not in comparison:
        return []
    models, p_best, kept = comparison["models"], comparison["p_best"], comparison["may_be_best"]
    intervals, imputed = [comparison["elo_interval"][model] for model in models], imputed_counts(comparison)
    columns = {
        "Model": [view.model_cell(model) for model in models],
        "Mean rank": [number_cell(comparison["mean_ranks"][model], NumberFormat(2)) for model in models],
        "Win rate": [number_cell(comparison["win_rate"][model], NumberFormat(3)) for model in models],
        "Elo": [number_cell(comparison["elo"][model], NumberFormat(0)) for model in models],
        "Elo low": [number_cell(ends["low"], NumberFormat(0)) for ends in intervals],
        "Elo high": [number_cell(ends["high"], NumberFormat(0)) for ends in intervals],
        "May be the best": [Cell("yes", bold=True) if model in kept else Cell("no") for model in models],
        "p": [Cell(format_p(p_best[model]), p_best[model]) for model in models],
        "Worst shortfall": [
            replace(cell, text=f"{cell.text}%") if comparison["relative_shortfall"] and cell.value else cell
            for cell in shortfall_cells(view, comparison, models)
        ],
        "On": [Cell(comparison["worst_shortfall_on"][model] or "") for model in models],
        "Imputed": [count_cell(imputed[model]) for model in models],
    }
    unit = ", as a share of that model's score" if comparison["relative_shortfall"] else ""
    label = view.label(comparison["metric"])
    caption = (
        f"A model is ruled out as the best if its p is {comparison['alpha']:g} or less; that does not say "
        f"which model beats it. Its worst shortfall is the most by which its {label} "
        f"is behind the best model's on any data set{unit}. The win rate is its share of wins against each "
        "other model on each data set, with a tie as half. A lead of 400 Elo points is odds of 10 to 1."
    )
    if any(ends["low"] is not None for ends in intervals):
        level = format_confidence(comparison["alpha"])
        caption += f" Low and high bound a {level} interval from resampling the data sets."
    if imputed:
        caption += " Imputed counts the data sets on which its score is not its own."
    caption = " ".join([caption, *view.published_note()])
    table = table_from_columns(view.file_name(comparison["task"], "ranking"), caption, columns)
    if "published" in comparison or "featured" in comparison:  # it is the leaderboard
        return [table]
    return [fold_if_long("Each model's standing", table, len(models))]


def imputed_counts(comparison: Comparison) -> Counter[str]:
    """Return, by model, on how many data sets its score is imputed."""
    return Counter(cell["model"] for cell in comparison.get("imputed", ()))


def featured_rank_diagram(
    view: View,
    comparison: Comparison,
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    cd: float | None = None,
    contenders: Collection[str] = (),
) -> tuple[Drawing, str]:
    """Return `rank_diagram` of the featured models, with the published ones marked."""
    label = view.model_label
    drawing, reading = rank_diagram(
        {label(model): rank for model, rank in featured(comparison, ranks).items()},
        [list(map(label, group)) for group in featured_groups(comparison, groups)],
        {label(model): style for model, style in view.styles.items()},
        cd,
        list(map(label, contenders)),
        among=len(ranks),
    )
    return drawing, " ".join([*describe_featured(comparison), reading, *view.published_note()])


def shortfall_heading(comparison: Comparison) -> str:
    """Return the heading of `shortfall_cells`."""
    return "Worst shortfall %" if comparison["relative_shortfall"] else "Worst shortfall"


def shortfall_cells(view: View, comparison: Comparison, models: Sequence[str]) -> list[Cell]:
    """Return each model's worst shortfall, in the format of the scores or else in percent of the best."""
    scores = (value for one in comparison["datasets"].values() for value in one["values"].values())
    form = view.score_format(scores, comparison["metric"])
    if comparison["relative_shortfall"]:
        form = NumberFormat(1, 100.0)
    return [number_cell(comparison["worst_shortfall"].get(model), form) for model in models]
