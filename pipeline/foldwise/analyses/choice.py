"""The rule that chooses one model: the leader within the time budget, or a faster one within `rope` of it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from foldwise.analyses.analysis import AnalysisInput
from foldwise.analyses.answer import (
    MAX_NAMES,
    Choice,
    format_difference,
    in_order_of_merit,
    leading_choice,
    unbeaten_baseline,
)
from foldwise.analyses.times import is_faster
from foldwise.comparison.margin import study_shortfall_bounds
from foldwise.comparison.schema import Comparison
from foldwise.formatting import format_seconds, join_names

_NO_TIME = "has no time of its own (share=false times fits that would share work)"


def choose(
    study: AnalysisInput,
    comparison: Comparison,
    baselines: Collection[str],
    affordable: Collection[str],
    seconds: Mapping[str, float | None],
) -> Choice:
    """Return the model to use. `affordable` are those known to be within the budget, or all without one."""
    choice = leading_choice(comparison, baselines)
    models = [model for model in in_order_of_merit(comparison, baselines) if model in affordable]
    if choice.use is None:
        return choice
    if choice.use not in models:
        choice = _within_budget(study, choice.use, models, seconds, bool(baselines))
    if choice.use is None or comparison["rope"] is None or unbeaten_baseline(comparison, baselines):
        return choice
    timed = {model: time for model in models if (time := seconds[model]) is not None}
    return _or_faster(study, comparison, choice, models, timed)


def _within_budget(
    study: AnalysisInput,
    leader: str,
    models: list[str],
    seconds: Mapping[str, float | None],
    has_baseline: bool,
) -> Choice:
    budget = format_seconds(study.results.settings.time_budget or 0)
    why = _NO_TIME if seconds[leader] is None else "takes longer"
    remark = f"The best of all, {leader}, {why}."
    if models:
        return Choice(
            models[0], f"it is the best of the models known to train within {budget} a fit", [remark]
        )
    useful = " that is ahead of the baseline" if has_baseline else ""
    return Choice(None, remarks=[f"No model{useful} is known to train within {budget} a fit.", remark])


def _or_faster(
    study: AnalysisInput,
    comparison: Comparison,
    choice: Choice,
    models: list[str],
    seconds: Mapping[str, float],
) -> Choice:
    """Return the fastest model that is shown to be within `rope` of all `models`, or else `choice`."""
    leader, task, rope = str(choice.use), str(comparison["task"]), comparison["rope"] or 0.0
    margin = format_difference(rope, study.in_percent(comparison["metric"]), digits=6)

    def stay(remark: str) -> Choice:
        return replace(choice, remarks=[*choice.remarks, remark])

    if leader not in seconds:
        return stay(f"No faster model can be recommended, since {leader} {_NO_TIME}.")
    faster = [model for model in seconds if model != leader and is_faster(study, task, model, leader)]
    if not faster:
        untimed = [model for model in models if model not in seconds]
        return stay(f"Times are missing for {join_names(untimed, MAX_NAMES)}.") if untimed else choice
    bounds = study_shortfall_bounds(study.results, comparison, models, faster)
    if bounds is None:
        cause = "each data set has its own scale" if "mean_ranks" in comparison else "there is no test"
        return stay(f"No faster model can be shown to be within {margin} of {leader}, since {cause}.")
    if not (within := [model for model in faster if bounds[model] <= rope]):
        return stay(f"No faster model is shown to be within {margin} of {leader}.")
    fastest = min(within, key=seconds.__getitem__)
    use = next(model for model in within if not is_faster(study, task, fastest, model))
    times = f"{format_seconds(seconds[use])} a fit against {format_seconds(seconds[leader])}"
    average = " on average" if "mean_ranks" in comparison else ""
    reason = f"it is shown to be within {margin} of {leader}{average}, trains faster ({times})"
    return Choice(use, reason, choice.remarks)
