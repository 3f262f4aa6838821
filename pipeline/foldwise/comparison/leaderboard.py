"""What a leaderboard adds to a comparison: win rates, Elo ratings, and whose each score is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import Comparison, deciding_dataset, json_numbers
from foldwise.comparison.verdict import MAX_NAMES
from foldwise.formatting import count, format_score, join_names
from foldwise.score_tables.table import ScoreTable
from foldwise.stats import bradley_terry

MAX_SHOWN_WHOLE = 40  # of a table with more models, only the leaders and the user's own are featured
LEADERS = 15

Value = TypeVar("Value")


def ratings(spec: ComparisonSpec, ranks: np.ndarray) -> dict[str, Any]:
    """Return `win_rate`, `elo` and `elo_interval`, best first, from `ranks`: blocks by models."""
    means = ranks.mean(axis=0)
    rates = bradley_terry.win_rates(means)
    elo = bradley_terry.ratings(means, len(ranks)).round(4)  # so that equal ranks have equal ratings
    low, high = map(json_numbers, bradley_terry.rating_intervals(ranks, spec.alpha, spec.seed).round(4))
    order = {spec.models[model]: model for model in np.argsort(means, kind="stable")}
    return {
        "win_rate": {name: float(rates[model]) for name, model in order.items()},
        "elo": {name: float(elo[model]) for name, model in order.items()},
        "elo_interval": {name: {"low": low[model], "high": high[model]} for name, model in order.items()},
    }


def with_origins(comparison: Comparison, table: ScoreTable) -> Comparison:
    """Return the comparison of `table`, with what the table knows of its scores and its models."""
    found = comparison.copy()
    found["not_ranked"] = table.not_ranked
    if table.imputed:
        found["imputed"] = [{"dataset": dataset, "model": model} for dataset, model in table.imputed]
    if table.metrics:
        found["dataset_metrics"] = table.metrics
    if table.published:
        found["published"] = [model for model in found["models"] if model in table.published]
        found["dropped"] = table.dropped
    if len(models := found["models"]) > MAX_SHOWN_WHOLE:
        wanted = {*models[:LEADERS], *own_models(found), found["control"]}
        found["featured"] = [model for model in models if model in wanted]
    return found


def own_models(comparison: Comparison) -> list[str]:
    """Return the study's models, best first, if it was joined with a published table."""
    published = comparison.get("published")
    return [model for model in comparison["models"] if model not in published] if published else []


def featured_models(comparison: Comparison) -> list[str]:
    """Return the models that the terminal and the figures show, best first."""
    return comparison.get("featured", comparison["models"])


def featured(comparison: Comparison, by_model: Mapping[str, Value]) -> dict[str, Value]:
    """Return the part of `by_model` that the terminal and the figures show."""
    shown = comparison.get("featured", by_model)
    return {model: value for model, value in by_model.items() if model in shown}


def featured_groups(comparison: Comparison, groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the largest of `groups`, once they are cut down to the featured models."""
    if "featured" not in comparison:
        return [list(group) for group in groups]
    shown = featured_models(comparison)
    cut = dict.fromkeys(frozenset(group).intersection(shown) for group in groups)
    largest = (group for group in cut if not any(group < other for other in cut))
    return [[model for model in shown if model in group] for group in largest]


def describe_featured(comparison: Comparison) -> list[str]:
    """Return a sentence that says which models are shown, or nothing if all are."""
    if "featured" not in comparison:
        return []
    shown = [f"the first {LEADERS}"]
    shown += ["the study's own"] if own_models(comparison) else []
    shown += ["the control"] if comparison["control"] else []
    return [f"Of {len(comparison['models']):,} models, {join_names(shown)} are shown."]


def model_places(comparison: Comparison) -> dict[str, int]:
    """Return the place, from 0, of each model that has a score. Tied models share the first of theirs."""
    values = {model: comparison["estimates"][model]["value"] for model in comparison["models"]}
    scores = comparison.get("mean_ranks") or values
    # Rounding must not break a tie.
    rounded = {model: f"{score:.11g}" for model, score in scores.items() if score is not None}
    first = {score: place for place, score in reversed(list(enumerate(rounded.values())))}
    return {model: first[score] for model, score in rounded.items()}


def describe_places(comparison: Comparison) -> str:
    """Return where a study's models stand among the published methods."""
    place, dataset = model_places(comparison), deciding_dataset(comparison)
    if "win_rate" in comparison:
        where = f"over {count(len(comparison['blocks']), 'data set')}"
        scores = {model: f"win rate {rate:.2f}" for model, rate in comparison["win_rate"].items()}
    else:
        where, values = f"on {dataset}", comparison["datasets"][dataset]["values"]
        scores = {model: format_score(value) for model, value in values.items() if value is not None}
    stands = [
        f"{model} is in place {place[model] + 1} ({scores[model]})"
        if model in place
        else f"{model} has no score"
        for model in own_models(comparison)
    ]
    return (
        f"By {comparison['metric']} {where}, among {len(comparison['models']):,} models of which "
        f"{len(comparison['published']):,} {'is' if len(comparison['published']) == 1 else 'are'} published, "
        f"{join_names(stands, MAX_NAMES)}."
    )
