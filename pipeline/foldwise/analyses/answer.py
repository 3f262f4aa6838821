"""The sentences that a study ends with and a report opens with: which model to use, in plain words."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from foldwise.comparison.leaderboard import model_places
from foldwise.comparison.schema import Comparison, DatasetComparison
from foldwise.formatting import count, format_confidence, format_score, format_significant, join_names
from foldwise.metrics.catalog import METRICS

MAX_NAMES = 4
_PLAIN_WORDS = re.compile(r"[A-Za-z' -]{1,45}")  # a description that can stand in a sentence


@dataclass(frozen=True)
class Choice:
    """The model to use, and why."""

    use: str | None
    reason: str = ""  # if it is not simply the best: "it is the best of those that ..."
    remarks: Sequence[str] = ()  # whole sentences, to follow


def in_order_of_merit(comparison: Comparison, baselines: Collection[str]) -> list[str]:
    """Return the models that have a score and are ahead of every baseline, with the leader first.

    A model that the test puts ahead of the top score comes before it.
    """
    places = model_places(comparison)
    bar = min((places[model] for model in baselines if model in places), default=float("inf"))
    ahead = [model for model, place in places.items() if place < bar]
    return sorted(ahead, key=lambda model: model not in comparison["better_than_best"])


def leading_choice(comparison: Comparison, baselines: Collection[str]) -> Choice:
    """Return the leader, or no model if none is ahead of the baselines."""
    use = next(iter(in_order_of_merit(comparison, baselines)), None)
    if use not in comparison["better_than_best"]:
        return Choice(use)
    return Choice(use, f"it is significantly better than {comparison['best']}, which only looks best")


def unbeaten_baseline(comparison: Comparison, baselines: Collection[str]) -> str | None:
    """Return the best baseline if no model is ahead of it, or if tests were made and none beats it."""
    baseline = next((model for model in model_places(comparison) if model in baselines), None)
    if baseline is None or len(comparison["models"]) < 2:
        return None
    if not in_order_of_merit(comparison, baselines):
        return baseline
    alone = [comparison["datasets"][block[0]] for block in comparison["blocks"].values()]
    beaten = [_is_beaten(baseline, one, comparison["higher_is_better"]) for one in alone if one["can_reject"]]
    if 2 * sum(beaten) > len(beaten):
        return None
    if "mean_ranks" not in comparison:
        return baseline if beaten else None
    if baseline not in comparison["may_be_best"]:
        return None
    return baseline if beaten or comparison["can_rule_out"] else None


def _is_beaten(baseline: str, on_dataset: DatasetComparison, higher_is_better: bool) -> bool:
    """Return whether a model with a better score shares no group with the baseline."""
    values, sign = on_dataset["values"], 1 if higher_is_better else -1
    if (own := values[baseline]) is None:
        return False
    alike = {model for group in on_dataset["groups"] if baseline in group for model in group}
    return any(
        value is not None and sign * value > sign * own and model not in alike
        for model, value in values.items()
    )


def describe_choice(
    comparison: Comparison,
    choice: Choice,
    baselines: Collection[str],
    *,
    percent: bool = False,
    interval_of: str = "",
) -> str:
    """Write the answer. `interval_of` says what an interval on one data set is about."""
    if comparison["best"] is None:
        return ""
    words, use = _Words(comparison, percent), choice.use
    sentences = []
    if baseline := unbeaten_baseline(comparison, baselines):
        beats = "is shown to beat" if in_order_of_merit(comparison, baselines) else "beats"
        sentences.append(
            f"No model {beats} {baseline}, which ignores the inputs and has {words.score(baseline)}."
        )
    if use is not None:
        opening = f"If you must choose, use {use}" if baseline else f"Use {use}"
        sentences.append(f"{opening}: {words.grounds(use, choice.reason)}.")
    sentences += [*choice.remarks, *words.other_leader(use)]
    if use is not None and not baseline:
        if not choice.reason:
            sentences += words.doubt(use)
        sentences += words.worst_case(use)
        if interval_of and comparison["estimates"][use]["low"] is not None:
            sentences.append(f"The interval is for {interval_of}.")
    return " ".join(sentences)


def format_shortfall(comparison: Comparison, shortfall: float, percent: bool) -> str:
    """Write a value of `worst_shortfall` for a sentence."""
    if comparison["relative_shortfall"]:
        return f"{format_significant(100 * shortfall)}%"
    return format_difference(shortfall, percent, digits=3)


def format_difference(difference: float, percent: bool, digits: int = 2) -> str:
    """Write a difference of two scores: '0.01', or in percent '1 point'."""
    text = format_significant(100 * difference if percent else difference, digits)
    return f"{text} point{'' if text == '1' else 's'}" if percent else text


@dataclass(frozen=True)
class _Words:
    """The phrases of an answer."""

    comparison: Comparison
    percent: bool

    @property
    def metric(self) -> str:
        """The metric's name, with its meaning if that takes only a few words."""
        name = self.comparison["metric"]
        meaning = METRICS[name].description if name in METRICS else ""
        return f"{name} ({meaning})" if _PLAIN_WORDS.fullmatch(meaning) else name

    def number(self, model: str) -> str:
        """Write '0.95 (95% interval 0.93 to 0.97)'."""
        estimate = self.comparison["estimates"][model]
        value, low, high = (
            "" if number is None
            else f"{number:.2f}" if estimate["score"] == "mean_rank"
            else format_score(number, self.percent)
            for number in (estimate["value"], estimate["low"], estimate["high"])
        )  # fmt: skip
        if not low:
            return value
        scope = "" if estimate["score"] == "value" else ", for data sets like these"
        return f"{value} ({format_confidence(self.comparison['alpha'])} interval {low} to {high}{scope})"

    def score(self, model: str) -> str:
        kind = self.comparison["estimates"][model]["score"]
        name = {"value": "{}", "mean": "mean {}", "mean_rank": "a mean rank by {} of"}[kind]
        return f"{name.format(self.comparison['metric'])} {self.number(model)}"

    def grounds(self, model: str, reason: str) -> str:
        if reason:
            return f"{reason}, and has {self.score(model)}"
        places = model_places(self.comparison)
        tied = join_names([other for other in places if other != model and not places[other]], MAX_NAMES)
        kind = self.comparison["estimates"][model]["score"]
        if kind == "value":
            stands = f"ties with {tied} for the best" if tied else "has the best"
            if len(places) == 1:
                stands = "is the only model with a score, and has"
            return f"it {stands} {self.metric}, {self.number(model)}"
        stands = f"ties with {tied} for first place" if tied else "ranks first"
        over = count(len(self.comparison["blocks"]), "data set")
        mean = "mean rank" if kind == "mean_rank" else "mean"
        return f"it {stands} by {self.metric} over {over}, with a {mean} of {self.number(model)}"

    def doubt(self, model: str) -> list[str]:
        """Name the models that the leader is ahead of, and that may be the best all the same."""
        places = model_places(self.comparison)
        rivals = [other for other in self.comparison["may_be_best"] if places[other] > places[model]]
        return [f"Its lead over {join_names(rivals, MAX_NAMES)} could be chance."] if rivals else []

    def worst_case(self, model: str) -> list[str]:
        comparison = self.comparison
        if "mean_ranks" not in comparison:
            return []
        shortfall, where = comparison["worst_shortfall"][model], comparison["worst_shortfall_on"][model]
        if failed := [cell["dataset"] for cell in comparison["failed"] if cell["model"] == model]:
            return [f"It has no score on {join_names(failed, MAX_NAMES)}."]
        if where is None:
            return ["No model is ahead of it on any data set."]
        if shortfall is None:
            return []
        behind = format_shortfall(comparison, shortfall, self.percent)
        return [f"At worst, on {where}, it is {behind} behind the best model there."]

    def other_leader(self, use: str | None) -> list[str]:
        uneven = self.comparison.get("uneven_classes")
        if not uneven or len(uneven["ranking"]) < 2:
            return []
        (leader, best), metric = next(iter(uneven["ranking"].items())), uneven["metric"]
        if uneven["ranking"].get(use or "") == best:
            return [f"The classes are uneven, but it also leads by {metric}, which suits them better."]
        value = f" ({format_score(best)})" if uneven["score"] == "value" else ""
        return [
            f"But the classes are uneven, and by {metric}, which suits them better, {leader} leads{value}."
        ]
