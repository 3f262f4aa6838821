"""The recommendation: the model to use and, beside it, the models that are equivalent to the best.

"Equivalent" is Lim, Loh and Shih's word for a model that no test finds significantly worse than the best.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, argmin_model
from foldwise.analyses.answer import describe_choice, unbeaten_baseline
from foldwise.analyses.choice import choose
from foldwise.analyses.sizes import size_entry
from foldwise.analyses.times import TIME, TimeEntry, time_entry
from foldwise.comparison.across_datasets import tukey_among
from foldwise.comparison.schema import Comparison, deciding_dataset
from foldwise.document.blocks import Block, Cell, Figure, Paragraph, fold_if_long, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import NO_VALUE, format_bytes, format_seconds, is_finite, join_names
from foldwise.plot.axes import Axis
from foldwise.plot.charts import labelled_point, xy_chart
from foldwise.scoring.design import Design

_NOTE = (
    "A candidate must not be significantly different from the best by any test: the verdict's and, over "
    "several data sets, Tukey's on means and Nemenyi's on mean ranks. That is not proof that they are "
    "equal, least of all on few data. A model is in the Pareto set unless another is as good on score, time "
    "and size, and better on one of them. A model that lacks one of these is left out of it."
)
_TUKEY_OF_COMPLETE = "Here Tukey's test is made among the models that have all their scores."


class Criteria(TypedDict):
    """What one model is judged by."""

    score: float | None  # see RecommendationEntry.score
    fit_seconds: float | None  # as in TimeEntry.models
    bytes: float | None  # as in SizeEntry.models


class RecommendationEntry(TypedDict):
    """The recommendation for one task with two or more models. Lists of models are ordered best first."""

    task: str
    metric: str
    use: str | None  # None if no model is ahead of the baseline, or none of those is within the budget
    answer: str  # the sentences that say so
    equivalents_sentence: str  # on the keys from `by_mean` onwards
    score: str  # what Criteria.score is: "value" on one data set, else "mean" or "mean_rank"
    higher_is_better: bool  # of Criteria.score
    best: str
    by_mean: list[str] | None  # equivalent by Tukey's test; None where that does not apply
    by_rank: list[str] | None  # equivalent by Nemenyi's critical difference; None on one block
    by_verdict: list[str]  # the comparison's better_than_best, or else its not_separated_from_best
    equivalent: list[str]  # in all of those three, and with a score on every data set
    time_budget: float | None
    over_budget: list[str]  # of all models
    untimed: list[str]  # of `equivalent`
    recommended: list[str]  # `equivalent`, less those not known to be within a budget that is set
    fallback: str | None  # if none is recommended: the best model with all scores within the budget
    fastest: str | None  # of `recommended`, baselines aside; None if only one of several has a time
    smallest: str | None
    pareto: list[str]  # no other model is as good on all of `pareto_criteria` and better on one
    pareto_criteria: list[str]  # the keys of Criteria for which any model has a number
    models: dict[str, Criteria]


def _compute(study: AnalysisInput) -> Findings[RecommendationEntry]:
    entries = []
    for comparison in study.comparisons:
        task, best = comparison["task"], comparison["best"]
        if task in study.datasets_by_task() and best is not None and _has_a_choice(comparison):
            entry = _entry(study, comparison, str(task), best)
            entry["equivalents_sentence"] = _sentence(study, comparison, entry)
            entries.append(entry)
    return {"sentences": [entry["answer"] for entry in entries], "notes": [_NOTE], "entries": entries}


def _has_a_choice(comparison: Comparison) -> bool:
    """Return whether several models are ranked or, on one data set, only one of several could be."""
    return len(comparison["models"]) > 1 or bool(comparison["not_ranked"] and len(comparison["blocks"]) == 1)


def _entry(study: AnalysisInput, comparison: Comparison, task: str, best: str) -> RecommendationEntry:
    times, sizes = time_entry(study, task), size_entry(study, task)
    complete = _complete_models(comparison)
    means, by_mean = _tukey(study, comparison, complete)
    score_kind, scores = _scores(comparison, means)
    higher_is_better = comparison["higher_is_better"] and score_kind != "mean_rank"
    criteria: dict[str, Criteria] = {
        model: {
            "score": scores.get(model),
            "fit_seconds": times["models"][model]["fit_seconds"],
            "bytes": sizes["models"][model]["bytes"],
        }
        for model in comparison["models"]
    }

    # Requiring the verdict's test as well keeps the recommendation from contradicting the verdict.
    by_verdict = comparison["better_than_best"] or comparison["not_separated_from_best"]
    by_rank = comparison["nemenyi"]["equivalent_to_best"] if "mean_ranks" in comparison else None
    tests = [passed for passed in (by_verdict, by_mean, by_rank) if passed is not None]
    equivalent = [model for model in complete if all(model in passed for passed in tests)]

    budget = study.results.settings.time_budget
    over_budget, untimed = _over_budget(times, budget), _untimed(times)
    affordable = set(criteria) if budget is None else set(criteria) - {*over_budget, *untimed}
    allowed = [model for model in complete if model in affordable]
    recommended = [model for model in equivalent if model in allowed]
    choices = [model for model in recommended if not study.is_baseline(model)]
    pareto, pareto_criteria = _pareto({model: criteria[model] for model in complete}, higher_is_better)
    use, answer = _use(study, comparison, affordable, criteria)
    answer = " ".join([*_scope(study, comparison), answer])
    return {
        "task": task,
        "metric": comparison["metric"],
        "use": use,
        "answer": answer,
        "equivalents_sentence": "",
        "score": score_kind,
        "higher_is_better": higher_is_better,
        "best": best,
        "by_mean": by_mean,
        "by_rank": by_rank,
        "by_verdict": by_verdict,
        "equivalent": equivalent,
        "time_budget": budget,
        "over_budget": over_budget,
        "untimed": [model for model in equivalent if model in untimed],
        "recommended": recommended,
        "fallback": allowed[0] if allowed and not recommended else None,
        "fastest": _cheapest(choices, [criteria[model]["fit_seconds"] for model in choices]),
        "smallest": _cheapest(choices, [criteria[model]["bytes"] for model in choices]),
        "pareto": pareto,
        "pareto_criteria": pareto_criteria,
        "models": criteria,
    }


def _scope(study: AnalysisInput, comparison: Comparison) -> list[str]:
    """Say that the answer is among the models shown, and if a hidden baseline does as well as any."""
    if not (hidden := comparison.get("hidden_models")):
        return []
    whole = study.with_hidden(comparison)
    sentences = [f"This answer is about {len(comparison['models'])} of the {len(whole['models'])} models."]
    baseline = unbeaten_baseline(whole, list(filter(study.is_baseline, whole["models"])))
    if baseline in hidden:
        sentences.append(f"None of them is shown to beat {baseline}, which ignores the inputs and is hidden.")
    return sentences


def _use(
    study: AnalysisInput, comparison: Comparison, affordable: set[str], criteria: Mapping[str, Criteria]
) -> tuple[str | None, str]:
    """Return the model to use, and the answer in words."""
    baselines = list(filter(study.is_baseline, comparison["models"]))
    seconds = {model: own["fit_seconds"] for model, own in criteria.items()}
    choice, interval_of = choose(study, comparison, baselines, affordable, seconds), ""
    if "mean_ranks" not in comparison:
        interval_of = _subject_of_interval(study.results.design(deciding_dataset(comparison)))
    percent = study.in_percent(comparison["metric"])
    return choice.use, describe_choice(
        comparison, choice, baselines, percent=percent, interval_of=interval_of
    )


def _subject_of_interval(design: Design) -> str:
    rows = design.row_data
    one_fit = len(design.outer) == 1
    subject = "this one fitted model" if one_fit else "its average over training sets of this size"
    return subject if rows.score_weight is None else f"{subject}, with rows counted by their weights"


def _complete_models(comparison: Comparison) -> list[str]:
    """Return the models with a score on every data set on which any model has one."""
    scored = {dataset for block in comparison["blocks"].values() for dataset in block}
    failed = {cell["model"] for cell in comparison["failed"] if cell["dataset"] in scored}
    return [model for model in comparison["models"] if model not in failed]


def _tukey(
    study: AnalysisInput, comparison: Comparison, complete: list[str]
) -> tuple[dict[str, float], list[str] | None]:
    """Return the mean scores, and the models that are equivalent to the best by Tukey's test.

    The comparison's own test drops the data sets on which any model failed. Here that model is dropped
    instead: it cannot be picked, so it must not decide among the others.
    """
    if "tukey" not in comparison:
        return {}, None
    if len(complete) == len(comparison["models"]):
        return comparison["tukey"]["means"], comparison["tukey"]["equivalent_to_best"] or None
    if len(complete) < 2:
        return {}, None
    test = tukey_among(comparison, complete, study.results.metrics[comparison["metric"]].scale_dependent)
    return test["means"], [model for model in complete if model in test["equivalent_to_best"]] or None


def _scores(comparison: Comparison, means: Mapping[str, float]) -> tuple[str, Mapping[str, float | None]]:
    """Return the kind of score that stands for a model, and that score by model."""
    if "mean_ranks" not in comparison:
        return "value", comparison["datasets"][deciding_dataset(comparison)]["values"]
    return ("mean", means) if means else ("mean_rank", comparison["mean_ranks"])


def _over_budget(times: TimeEntry, budget: float | None) -> list[str]:
    """Return the models whose mean time for a fit is over the budget on any data set."""
    if budget is None:
        return []
    return [
        model
        for model in times["models"]
        if any((by_model[model]["fit_seconds"] or 0) > budget for by_model in times["datasets"].values())
    ]


def _untimed(times: TimeEntry) -> set[str]:
    """Return the models that are not known to be within any budget, since they lack a time."""
    lacking = {model for model, time in times["models"].items() if time["fit_seconds"] is None}
    return lacking | set(times["shared"])


def _cheapest(models: list[str], prices: list[float | None]) -> str | None:
    """Return the model with the least time or size. If only one of several has a number, there is none."""
    known = len(prices) - prices.count(None)
    return argmin_model(models, prices) if len(models) == 1 or known > 1 else None


def _pareto(criteria: Mapping[str, Mapping[str, Any]], higher_is_better: bool) -> tuple[list[str], list[str]]:
    """Return the Pareto set and the criteria behind it. A model that lacks one of them is left out."""
    signs = {"score": -1 if higher_is_better else 1, "fit_seconds": 1, "bytes": 1}
    used = [key for key in signs if any(values[key] is not None for values in criteria.values())]
    costs = {
        model: [float(f"{signs[key] * values[key]:.12g}") for key in used]  # rounding must not break a tie
        for model, values in criteria.items()
        if all(values[key] is not None for key in used)
    }
    return pareto_set(costs), used


def pareto_set(costs: Mapping[str, Sequence[float]]) -> list[str]:
    """Return the names that are not dominated: no other has costs as low in all places and lower in one."""
    table = np.array(list(costs.values()), dtype=float)
    return [
        name
        for name, own in zip(costs, table, strict=True)
        if not ((table <= own).all(axis=1) & (table < own).any(axis=1)).any()
    ]


# The sentence on the equivalents


def _sentence(study: AnalysisInput, comparison: Comparison, entry: RecommendationEntry) -> str:
    choices = [model for model in entry["recommended"] if not study.is_baseline(model)]
    budget = entry["time_budget"]
    within = "" if budget is None else f" within {format_seconds(budget)} a fit"
    standing = "not significantly different from the best"
    if comparison["better_than_best"]:
        standing = f"significantly better than {entry['best']}"
    parts = [_pick(entry, choices, standing, within) if choices else _no_pick(entry, standing, within)]
    if len(choices) > 1 and not comparison["can_reject"]:
        parts.append("With so few data, large differences can hide among them.")
    if baselines := [model for model in entry["equivalent"] if study.is_baseline(model)]:
        over = " over the data sets" if "mean_ranks" in comparison else ""
        parts.append(f"No test{over} finds the baseline {baselines[0]} worse than the best.")
    parts += _why_left_out(comparison, entry)
    if entry["untimed"] and (entry["fastest"] or budget is not None):
        parts.append(f"Times are missing for {join_names(entry['untimed'])}.")
    return " ".join([study.heading("Equivalents by the rule of Lim, Loh and Shih", entry["task"]), *parts])


def _pick(entry: RecommendationEntry, choices: list[str], standing: str, within: str) -> str:
    trains = f" and train{'s' if len(choices) == 1 else ''}{within}" if within else ""
    if len(choices) == 1:
        return f"{choices[0]}, which is {'the best' if choices[0] == entry['best'] else standing}{trains}."
    fastest, smallest, models = entry["fastest"], entry["smallest"], entry["models"]
    picks = []
    if fastest:
        picks.append(f"{fastest} is the fastest ({format_seconds(models[fastest]['fit_seconds'] or 0)})")
    if smallest:
        subject = "" if smallest == fastest else f"{smallest} is "
        picks.append(f"{subject}the smallest ({format_bytes(models[smallest]['bytes'] or 0)})")
    if not picks:
        return f"{join_names(choices)} are {standing}{trains}."
    return f"of the {len(choices)} models that are {standing}{trains}, {' and '.join(picks)}."


def _no_pick(entry: RecommendationEntry, standing: str, within: str) -> str:
    if entry["recommended"]:
        return "none, since only a baseline qualifies."
    if entry["equivalent"]:
        cause = f"none of the models that are {standing} is known to train{within}."
    else:
        cause = "none, since every model lacks a score or is ruled out by a test."
    return f"{cause} The best that finished{within} is {entry['fallback']}." if entry["fallback"] else cause


def _why_left_out(comparison: Comparison, entry: RecommendationEntry) -> list[str]:
    """Say why fewer models are equivalent than the verdict leaves, which would read as a contradiction."""
    complete = _complete_models(comparison)
    dropped = [model for model in entry["by_verdict"] if model not in entry["equivalent"]]
    sentences = []
    if worse := [model for model in dropped if model in complete]:
        by_tukey, by_nemenyi = (
            set(worse) - set(passed or worse) for passed in (entry["by_mean"], entry["by_rank"])
        )
        tests = [test for test, rejected in (("Tukey's", by_tukey), ("Nemenyi's", by_nemenyi)) if rejected]
        both = by_tukey == by_nemenyi == set(worse)
        finding = f"{' and '.join(tests)} tests find" if both else f"{' or '.join(tests)} test finds"
        sentences.append(
            f"This leaves out {join_names(worse)}, which {finding} worse though the "
            f"{comparison['test_name']} does not."
        )
        if by_tukey and len(complete) < len(entry["models"]):
            sentences.append(_TUKEY_OF_COMPLETE)
    if incomplete := [model for model in dropped if model not in complete]:
        sentences.append(f"A missing score rules out {join_names(incomplete)}.")
    return sentences


# The report


def _blocks(view: View, entry: RecommendationEntry) -> list[Block]:
    return [
        Paragraph(entry["equivalents_sentence"]),
        *_trade_off_figure(view, entry, "fit_seconds", "time", "CPU seconds for a fit"),
        *_trade_off_figure(view, entry, "bytes", "size", "Size in bytes"),
        _conditions_table(view, entry),
    ]


def _trade_off_figure(
    view: View, entry: RecommendationEntry, key: str, price: str, axis_title: str
) -> list[Block]:
    """Plot each model's score against the criterion `key`, if two or more models have both."""
    metric, label = entry["metric"], view.label(entry["metric"])
    factor = 100 if entry["score"] != "mean_rank" and view.in_percent(metric) else 1
    title = {"value": label, "mean": f"mean {label}", "mean_rank": f"mean rank by {metric}"}[entry["score"]]
    criteria: Mapping[str, Any] = entry["models"]
    models = [model for model in criteria if is_finite(criteria[model]["score"]) and criteria[model][key]]
    if len(models) < 2:
        return []
    named = (entry["use"], entry["best"], entry["fastest"], entry["smallest"])
    models.sort(key=lambda model: (model not in named, model not in entry["pareto"]))  # first to be labelled
    points = [
        labelled_point(
            model, criteria[model][key], factor * criteria[model]["score"], view.styles[model], model
        )
        for model in models
    ]
    drawing = xy_chart(
        points, Axis(axis_title, log=True), Axis(title), height=300 if len(points) < 12 else 420
    )
    direction = "higher" if entry["higher_is_better"] else "lower"
    caption = f"The {title} against {price}; {direction} and further left is better."
    return [Figure(view.file_name(entry["task"], f"score_against_{price}"), caption, drawing)]


def _conditions_table(view: View, entry: RecommendationEntry) -> Block:
    """Tabulate which models meet each condition of being equivalent."""
    models, budget = list(entry["models"]), entry["time_budget"]
    untested = [model for model in models if entry["models"][model]["score"] is None]

    def passes(passed: Sequence[str], outside: Sequence[str] = (), bold: bool = False) -> list[Cell]:
        yes, no = Cell("yes", bold=bold), Cell("no")
        return [Cell(NO_VALUE) if model in outside else yes if model in passed else no for model in models]

    columns = {"Model": [view.model_cell(model) for model in models], "Verdict": passes(entry["by_verdict"])}
    if entry["by_mean"] is not None:
        columns["Mean (Tukey)"] = passes(entry["by_mean"], untested)
    if entry["by_rank"] is not None:
        columns["Rank (Nemenyi)"] = passes(entry["by_rank"])
    if budget is not None:
        columns[f"Within {budget:g} s"] = [Cell(_within_budget(entry, model)) for model in models]
    columns["Candidate"] = passes(entry["recommended"], bold=True)
    columns["Pareto set"] = passes(entry["pareto"], bold=True)
    caption = (
        f"Which models each test finds not significantly different from the best by {entry['metric']}. The "
        "candidates meet every condition and have all their scores."
    )
    if entry["by_mean"] is not None and untested:
        caption += f" {_TUKEY_OF_COMPLETE}"
    if entry["best"] not in entry["by_verdict"]:
        caption += f" The verdict's test puts some models ahead of {entry['best']}, so only they pass it."
    table = table_from_columns(view.file_name(entry["task"], "level_with_best"), caption, columns)
    return fold_if_long("Equivalents of the best", table, len(models))


def _within_budget(entry: RecommendationEntry, model: str) -> str:
    if model in entry["over_budget"]:
        return "no"
    return NO_VALUE if model in entry["untimed"] or entry["models"][model]["fit_seconds"] is None else "yes"


RECOMMENDATION = Analysis("recommendation", TIME.title, _compute, _blocks)
