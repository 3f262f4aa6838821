"""The sentences that a study ends with and a report opens with: which model to use, in plain words."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from foldwise.comparison.leaderboard import model_places
from foldwise.comparison.schema import Comparison, DatasetComparison, deciding_dataset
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
    beaten = list(_beaten_on(comparison, baseline).values())
    if 2 * sum(beaten) > len(beaten):
        return None
    if "mean_ranks" not in comparison:
        return baseline if beaten else None
    if baseline not in comparison["may_be_best"]:
        return None
    return baseline if beaten or comparison["can_rule_out"] else None


def _beaten_on(comparison: Comparison, baseline: str) -> dict[str, bool]:
    """Return whether the baseline is beaten, for each block's data set on which a test could show it."""
    alone = {block[0]: comparison["datasets"][block[0]] for block in comparison["blocks"].values()}
    higher = comparison["higher_is_better"]
    return {name: _is_beaten(baseline, one, higher) for name, one in alone.items() if one["can_reject"]}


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
        sentences += words.exceptions(baseline)
    if use is not None:
        opening = f"If you must choose, use {use}" if baseline else f"Use {use}"
        sentences.append(f"{opening}: {words.grounds(use, choice.reason)}.")
    if use is not None and not baseline:  # these say "it", so they come before any other model is named
        if not choice.reason:
            sentences += [*words.doubt(use), *words.fragility(use)]
        sentences += words.worst_case(use)
        if interval_of and comparison["estimates"][use]["low"] is not None:
            sentences.append(f"The interval is for {interval_of}.")
    return " ".join([*sentences, *choice.remarks, *words.uneven_classes(use, bool(baselines))])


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

    @property
    def where(self) -> str:
        """Name the data set, if the answer rests on only one of several."""
        alone = len(self.comparison["blocks"]) == 1 and len(self.comparison["datasets"]) > 1
        return f" on {deciding_dataset(self.comparison)}" if alone else ""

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
        return f"{name.format(self.comparison['metric'])} {self.number(model)}{self.where}"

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
            return f"it {stands} {self.metric}{self.where}, {self.number(model)}"
        stands = f"ties with {tied} for first place" if tied else "ranks first"
        over = count(len(self.comparison["blocks"]), "data set")
        mean = "mean rank" if kind == "mean_rank" else "mean"
        return f"it {stands} by {self.metric} over {over}, with a {mean} of {self.number(model)}"

    def doubt(self, model: str) -> list[str]:
        """Name the models that the leader is ahead of, and that may be the best all the same."""
        places = model_places(self.comparison)
        rivals = [other for other in self.comparison["may_be_best"] if places[other] > places[model]]
        return [f"Its lead over {join_names(rivals, MAX_NAMES)} could be chance."] if rivals else []

    def fragility(self, model: str) -> list[str]:
        """Name the models that it beats significantly, but not by the check for unstable learners."""
        if "mean_ranks" in self.comparison:
            return []
        pairs = self.comparison["per_dataset"][deciding_dataset(self.comparison)]
        fragile = [pair for pair in pairs if pair["fragile"] and pair["winner"] == model]
        rivals = [pair["b"] if pair["a"] == model else pair["a"] for pair in fragile]
        return [f"Its lead over {join_names(rivals, MAX_NAMES)} needs confirming."] if rivals else []

    def exceptions(self, baseline: str) -> list[str]:
        """Name the data sets on which a baseline is beaten, though it is not over all of them."""
        names = [name for name, beaten in _beaten_on(self.comparison, baseline).items() if beaten]
        if "mean_ranks" not in self.comparison or not names:
            return []
        over = count(len(self.comparison["blocks"]), "data set")
        return [f"That is over all {over}; on {join_names(names, MAX_NAMES)}, a model does beat it."]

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

    def uneven_classes(self, use: str | None, has_baseline: bool) -> list[str]:
        """Say which model leads by a metric that suits uneven classes, and if none beats a plain guess."""
        uneven = self.comparison.get("uneven_classes")
        if not uneven or len(uneven["ranking"]) < 2:
            return []
        ranking, metric, by_value = uneven["ranking"], uneven["metric"], uneven["score"] == "value"
        best = next(iter(ranking.values()))
        leaders = [model for model, score in ranking.items() if score == best]
        where = "" if by_value else f" on {join_names(uneven['shares'], MAX_NAMES)}"
        if use in leaders:
            leads = "also leads" if len(leaders) == 1 else "shares the lead"
            sentences = [f"The classes are uneven{where}, but {use} {leads} by {metric}, which suits them."]
        else:
            lead = f"{join_names(leaders, MAX_NAMES)} lead{'s' if len(leaders) == 1 else ''}"
            value = f" ({format_score(best)})" if by_value else ""
            finding = f"by {metric}, which suits them better, {lead}{value}"
            sentences = [f"The classes are uneven{where}, and {finding}. Rank by that before you choose."]
        share = max(uneven["shares"].values())
        score = self.comparison["estimates"][use]["value"] if use and by_value else None
        if score is not None and score < share and not has_baseline:
            guess = f"{self.comparison['metric']} {format_score(share, self.percent)}"
            sentences.insert(0, f"But always predicting the commonest class would do better, with {guess}.")
        return sentences
