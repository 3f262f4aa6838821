"""Which models differ: tables of pairs, the pairwise matrix, and Friedman's, Nemenyi's and Tukey's tests."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from foldwise.comparison.leaderboard import describe_featured, featured, featured_models
from foldwise.comparison.schema import Comparison, Friedman, PaperStyle, Tukey, deciding_dataset, is_adjusted
from foldwise.document.blocks import (
    Block,
    BulletList,
    Cell,
    Figure,
    Paragraph,
    Section,
    bullets,
    file_name,
    fold_if_long,
    number_cell,
    table_from_columns,
)
from foldwise.document.view import View
from foldwise.formatting import (
    NumberFormat,
    format_confidence,
    format_p,
    join_names,
    or_nan,
    p_phrase,
)
from foldwise.plot.axes import Axis, LegendEntry
from foldwise.plot.charts import interval_chart
from foldwise.plot.drawing import WIDE_WIDTH, max_text_width
from foldwise.plot.matrices import Tile, heat_map
from foldwise.plot.ranks import groups_within
from foldwise.plot.style import INK, MUTED, Style
from foldwise.report.ranking import featured_rank_diagram, ranking_table

BETTER, WORSE, NOT_SIGNIFICANT = "#8fc1e6", "#f6d3b3", "#f1f2f4"  # fills of the pairwise matrix
MAX_HEADING_WIDTH = 100.0  # with longer names, the matrix numbers its rows and its columns carry the numbers
MAX_MODELS_NAMED = 20
_BAYES_HEADINGS = {"a_better": "P(better)", "equivalent": "P(equivalent)", "b_better": "P(worse)"}

Pairs = Sequence[Mapping[str, Any]]  # of one data set, or over data sets; see the comparison's schema


def difference_blocks(view: View, comparison: Comparison) -> list[Block]:
    """Return the tests behind the verdict: those over the data sets, or else those on the only one."""
    if "mean_ranks" in comparison:
        blocks = [
            *ranking_table(view, comparison),
            *_pairwise_matrix(view, comparison, comparison["pairs"], "p_wilcoxon_holm"),
            *_tables_over_datasets(view, comparison),
            Section("Friedman, Nemenyi and Tukey", _omnibus_blocks(view, comparison, comparison)),
        ]
    else:
        dataset = deciding_dataset(comparison)
        pairs = comparison["per_dataset"].get(dataset, ())
        blocks = [
            *_pairwise_matrix(view, comparison, pairs, "p_holm"),
            *dataset_differences(view, comparison, dataset),
        ]
    if paper := comparison.get("paper_style"):
        tests = [BulletList([paper["label"]], "warning"), *_omnibus_blocks(view, comparison, paper)]
        blocks.append(
            Section(
                "With every noisy copy as a data set", tests, folded=True, subtitle="overstates significance"
            )
        )
    return blocks


def pairs_against(pairs: Pairs, reference: str | None) -> dict[str, Mapping[str, Any]]:
    """Return the pairs that hold `reference`, by the other model, each swapped so that the other is `a`."""
    as_given = {pair["a"]: pair for pair in pairs if pair["b"] == reference}
    return as_given | {pair["b"]: _swapped(pair) for pair in pairs if pair["a"] == reference}


def _swapped(pair: Mapping[str, Any]) -> dict[str, Any]:
    swapped = {**pair, "a": pair["b"], "b": pair["a"]}
    for key, source in (("diff", "diff"), ("low", "high"), ("high", "low")):
        if source in pair:
            swapped[key] = None if pair[source] is None else -pair[source]
    if "wins" in pair:
        swapped.update(wins=pair["losses"], losses=pair["wins"])
    if bayes := pair.get("bayes"):
        swapped["bayes"] = {**bayes, "a_better": bayes["b_better"], "b_better": bayes["a_better"]}
    return swapped


# On one data set


def dataset_differences(view: View, comparison: Comparison, dataset: str) -> list[Block]:
    """Tabulate each model against the control, or else against this data set's best."""
    on_dataset, metric, alpha = comparison["datasets"][dataset], comparison["metric"], comparison["alpha"]
    reference = comparison["control"] or on_dataset["best"]
    by_model = pairs_against(comparison["per_dataset"].get(dataset, ()), reference)
    pairs = [by_model[model] for model in view.ranked(comparison, dataset) if model in by_model]
    form = view.score_format(on_dataset["values"].values(), metric)
    notes = bullets(_selection_notes(comparison, dataset, form, view.label(metric)), "note")
    if all(pair["p"] is None for pair in pairs):
        return notes
    columns = {
        "Model": [view.model_cell(pair["a"]) for pair in pairs],
        "Difference": [number_cell(pair["diff"], form, signed=True) for pair in pairs],
        "Low": [number_cell(pair["low"], form, signed=True) for pair in pairs],
        "High": [number_cell(pair["high"], form, signed=True) for pair in pairs],
        "p": [Cell(format_p(pair["p"]), pair["p"]) for pair in pairs],
        "Holm p": [_p_cell(pair["p_holm"], alpha) for pair in pairs],
        "Fragile": [Cell("yes" if pair["fragile"] else "") for pair in pairs],
        **_bayes_columns(pairs),
    }
    if not is_adjusted(comparison):
        columns["p"] = columns.pop("Holm p")
    label = (
        f"out-of-bag {view.label(metric)}"
        if view.uses_training_error(dataset, metric)
        else view.label(metric)
    )
    caption = (
        f"Each model's {label} on {dataset} minus that of {reference}, by the {on_dataset['test_name']}. "
        f"Low and high bound a {format_confidence(alpha)} interval that is not adjusted for the number of "
        f"pairs.{_bayes_note(view, comparison)}"
    )
    if any(pair["fragile"] for pair in pairs):
        caption += (
            " A fragile difference is significant, but not by a check that allows for unstable predictions."
        )
    table = replace(table_from_columns(file_name("differences", dataset), caption, columns), narrow=True)
    return [fold_if_long(f"Each model against {reference}", table, len(pairs)), *notes]


def _selection_notes(comparison: Comparison, dataset: str, form: NumberFormat, label: str) -> list[str]:
    """Give the one-standard-error rule, and the best scores corrected for having been chosen."""
    on_dataset, notes = comparison["datasets"][dataset], []
    if (rule := on_dataset["one_se"]) and len(on_dataset["values"]) > 1:
        models = join_names(rule["models"], MAX_MODELS_NAMED)
        notes.append(f"Within one standard error ({form(rule['se'])}) of the best {label}: {models}.")
    for best in on_dataset["winners"]:
        among = "models" if best["base"] is None else f"settings of {best['base']}"
        notes.append(
            f"{best['model']} is the best of {best['candidates']} {among}, so its {label} "
            f"of {form(best['value'])} may be optimistic. Corrected for the choice, it is "
            f"{form.with_interval(best['corrected'], best['low'], best['high'])}."
        )
    return notes


def _p_cell(p: float | None, alpha: float) -> Cell:
    return Cell(format_p(p), p, bold=p is not None and p <= alpha)


def _bayes_columns(pairs: Pairs) -> dict[str, list[Cell]]:
    """Return the posterior probabilities. Without a rope the columns are empty, and tables drop them."""
    return {
        heading: [number_cell(pair.get("bayes", {}).get(key), NumberFormat(3)) for pair in pairs]
        for key, heading in _BAYES_HEADINGS.items()
    }


def _bayes_note(view: View, comparison: Comparison) -> str:
    if (rope := comparison["rope"]) is None:
        return ""
    width = f"{100 * rope:g}%" if view.in_percent(comparison["metric"]) else f"{rope:g}"
    return f" P is a posterior probability; equivalent means within ±{width}."


# Over data sets


def _tables_over_datasets(view: View, comparison: Comparison) -> list[Block]:
    """Tabulate each model against the control or the best, and then every pair."""
    task, all_pairs = comparison["task"], comparison["pairs"]
    reference = comparison["control"] or comparison["best"]
    by_model = pairs_against(all_pairs, reference)
    pairs = [by_model[model] for model in comparison["models"] if model in by_model]
    reading = (
        f"on how many data sets its {comparison['metric']} is better, equal or worse, and each test's "
        f"p-value, in bold where significant. The verdict follows Wilcoxon's, which has Holm's "
        f"adjustment.{_bayes_note(view, comparison)}"
    )
    title = f"Each model against {reference}"
    columns = {"Model": [view.model_cell(pair["a"]) for pair in pairs], **_test_columns(comparison, pairs)}
    table = table_from_columns(view.file_name(task, "differences"), f"{title}: {reading}", columns)
    blocks = [fold_if_long(title, replace(table, narrow=True), len(pairs))]
    if len(all_pairs) > len(pairs):
        columns = {
            "Model": [Cell(view.model_label(pair["a"]), csv_text=pair["a"]) for pair in all_pairs],
            "Against": [Cell(view.model_label(pair["b"]), csv_text=pair["b"]) for pair in all_pairs],
            **_test_columns(comparison, all_pairs),
        }
        caption = f"Each model against each other: {reading}"
        table = table_from_columns(view.file_name(task, "pairs"), caption, columns)
        blocks.append(Section("Every pair", [table], folded=True, subtitle=f"{len(all_pairs):,}"))
    return blocks


def _test_columns(comparison: Comparison, pairs: Pairs) -> dict[str, list[Cell]]:
    counts = {"Better": "wins", "Equal": "ties", "Worse": "losses"}
    tests = {"Wilcoxon p": "p_wilcoxon_holm", "Nemenyi p": "p_nemenyi", "Tukey p": "p_tukey"}
    alpha = comparison["alpha"]
    return {
        **{heading: [Cell(str(pair[key]), pair[key]) for pair in pairs] for heading, key in counts.items()},
        **{heading: [_p_cell(pair[key], alpha) for pair in pairs] for heading, key in tests.items()},
        **_bayes_columns(pairs),
    }


def _omnibus_blocks(view: View, comparison: Comparison, tests: Comparison | PaperStyle) -> list[Block]:
    """Show Friedman's, Nemenyi's and Tukey's tests: the comparison's own, or those of its `paper_style`."""
    suffix = caveat = ""
    if tests is not comparison:
        suffix = "copies_as_blocks"
        caveat = " Noisy copies count as data sets here, which overstates significance."
    ranks, cd = tests["mean_ranks"], tests["nemenyi"]["cd"]
    summary = (
        f"{_friedman_sentence(tests['friedman'])} Within Nemenyi's critical difference ({cd:.2f}) of the "
        f"best mean rank: {join_names(tests['nemenyi']['equivalent_to_best'], MAX_MODELS_NAMED)}."
    )
    drawing, reading = featured_rank_diagram(view, comparison, ranks, groups_within(ranks, cd), cd)
    caption = (
        f"Mean ranks with Nemenyi's test at alpha {comparison['alpha']:g}. {reading} Its result for a pair "
        f"depends on the other models, so the verdict does not use it.{caveat}"
    )
    figure = Figure(view.file_name(comparison["task"], "nemenyi", suffix), caption, drawing)
    return [Paragraph(summary), figure, *_tukey_blocks(view, comparison, tests["tukey"], suffix, caveat)]


def _friedman_sentence(test: Friedman) -> str:
    result = f"χ² = {test['chi2']:.2f}, {p_phrase(test['p_chi2'])}"
    if test["F"] is not None:
        result += f" (Iman-Davenport F = {test['F']:.2f}, {p_phrase(test['p_F'])})"
    return f"Friedman's test of equal mean ranks gives {result}."


def _tukey_blocks(view: View, comparison: Comparison, tukey: Tukey, suffix: str, caveat: str) -> list[Block]:
    if tukey["reason"]:
        return [Paragraph(f"Tukey's test is left out. {tukey['reason']}", "note")]
    metric, equivalent, half = comparison["metric"], tukey["equivalent_to_best"], or_nan(tukey["hsd"]) / 2
    form = view.score_format(tukey["means"].values(), metric)
    summary = (
        f"The test of equal means, with data sets as blocks, gives F = {NumberFormat(2)(tukey['F'])}, "
        f"{p_phrase(tukey['p_F'])}. Within Tukey's significant difference ({form(tukey['hsd'])}) of the "
        f"best mean: {join_names(equivalent, MAX_MODELS_NAMED)}."
    )
    rows = [
        view.interval_row(model, form, mean, mean - half, mean + half, bold=model in equivalent)
        for model, mean in featured(comparison, tukey["means"]).items()
    ]
    caption = (
        f"Mean {metric} over {tukey['blocks']} data sets. Each bar is as long as Tukey's significant "
        f"difference at alpha {comparison['alpha']:g}, so models whose bars do not overlap differ "
        f"significantly.{caveat}"
    )
    caption = " ".join([caption, *describe_featured(comparison), *view.published_note()])
    drawing = interval_chart(rows, Axis(f"mean {view.label(metric)}"), width=WIDE_WIDTH)
    return [Paragraph(summary), Figure(view.file_name(comparison["task"], "tukey", suffix), caption, drawing)]


# The pairwise matrix


def _pairwise_matrix(view: View, comparison: Comparison, pairs: Pairs, p_key: str) -> list[Block]:
    """Draw the adjusted p-value, `pair[p_key]`, of every tested pair, in the colour of its outcome.

    The colour follows the pair's own winner: a model can have the better mean rank and lose head to head.
    """
    shown = set(featured_models(comparison))
    pairs = [pair for pair in pairs if pair[p_key] is not None and {pair["a"], pair["b"]} <= shown]
    tested = {pair[side] for pair in pairs for side in ("a", "b")}
    models = [model for model in comparison["models"] if model in tested]
    if len(models) < 3 or comparison["control"]:  # the table of differences then says it all
        return []
    positions, tiles = {model: position for position, model in enumerate(models)}, {}
    for pair in pairs:
        a, b, p = pair["a"], pair["b"], pair[p_key]
        text = format_p(p).replace("0.", ".", 1) if p < 0.9995 else "1"
        for row, column in ((a, b), (b, a)):
            fill, text_colour = NOT_SIGNIFICANT, MUTED
            if pair["winner"] is not None:
                fill, text_colour = BETTER if pair["winner"] == row else WORSE, INK
            tooltip = f"{a} and {b}: {p_phrase(p)}{', fragile' if pair['fragile'] else ''}"
            tile = Tile(fill, f"{text}?" if pair["fragile"] else text, text_colour, tooltip=tooltip)
            tiles[positions[row], positions[column]] = tile
    rows = columns = list(map(view.model_label, models))
    if max_text_width(rows, math.inf) > MAX_HEADING_WIDTH:
        columns = [str(position + 1) for position in range(len(models))]
        rows = [f"{model}  {number}" for model, number in zip(rows, columns, strict=True)]
    meanings = {"row is better": BETTER, "row is worse": WORSE, "not significant": NOT_SIGNIFICANT}
    legend = [
        LegendEntry(text, Style(fill, "square"), line=False, radius=6.5) for text, fill in meanings.items()
    ]
    caption = (
        f"Every pair by the {comparison['test_name']} with Holm's adjustment; in colour where p is "
        f"{comparison['alpha']:g} or less."
    )
    if any(pair["fragile"] for pair in pairs):
        caption += " A question mark shows a fragile difference."
    caption = " ".join([caption, *describe_featured(comparison), *view.published_note()])
    drawing = heat_map(tiles, rows, columns, legend=legend)
    return [Figure(view.file_name(comparison["task"], "pairwise"), caption, drawing)]
