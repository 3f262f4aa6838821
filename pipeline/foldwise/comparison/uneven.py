"""A second ranking, beside one by accuracy on uneven classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import UnevenClasses
from foldwise.formatting import format_score, join_names, shell_command
from foldwise.metrics.classification import BALANCED_ACCURACY
from foldwise.results.stored import StoredResults
from foldwise.results.uneven_classes import describe_share, misleads, suitable_metric

MAX_NAMES = 4


def uneven_classes(
    results: StoredResults, spec: ComparisonSpec, blocks: Mapping[str, Sequence[str]]
) -> UnevenClasses | None:
    """Return the ranking by a suitable metric, if the classes of any data set make accuracy mislead."""
    designs = {block[0]: results.design(block[0]) for block in blocks.values()}
    uneven = {name: one for name, one in designs.items() if misleads(results.metrics[spec.metric], one)}
    if not uneven:
        return None
    groups = list(blocks.values()) if len(blocks) > 1 else [list(designs)]

    def scores_by(metric: str) -> np.ndarray:
        def on(dataset: str) -> list[float]:
            return [results.lookup.score(dataset, model, metric).value for model in spec.models]

        return np.array([np.mean(list(map(on, group)), axis=0) for group in groups])

    metric = suitable_metric(*designs.values()).name
    if (np.isnan(scores_by(metric)) > np.isnan(scores_by(spec.metric))).any():  # a model gives only labels
        metric = BALANCED_ACCURACY.name
    scores = scores_by(metric)
    ranks = spec.ranks(scores).mean(axis=0)
    shown = ranks if len(groups) > 1 else scores[0]
    order = [model for model in np.argsort(ranks, kind="stable") if not np.isnan(shown[model])]
    return {
        "shares": {name: float(design.class_shares.max()) for name, design in uneven.items()},
        "metric": metric,
        "score": "mean_rank" if len(groups) > 1 else "value",
        "ranking": {spec.models[model]: float(shown[model]) for model in order},
    }


def describe_uneven(spec: ComparisonSpec, uneven: UnevenClasses) -> str:
    """Return the sentence that the verdict ends with."""
    by_rank, shares = uneven["score"] == "mean_rank", uneven["shares"]
    if by_rank:
        where = f"on {join_names(shares, MAX_NAMES)}"
    else:
        where = f"({describe_share(max(shares.values()))} of the rows are of one class)"
    sentence = f"The classes are uneven {where}, so {spec.metric} can mislead"
    if len(uneven["ranking"]) < 2:
        return f"{sentence}."
    places = [
        f"{model} ({f'{value:.2f}' if by_rank else format_score(value)})"
        for model, value in uneven["ranking"].items()
    ]
    basis = f"mean rank in {uneven['metric']}" if by_rank else uneven["metric"]
    return f"{sentence}; by {basis} the order is {join_names(places, MAX_NAMES + 2)}."


def command_note(uneven: UnevenClasses, folders: Sequence[str] = ("DIR",)) -> str:
    """Return the note with the command. A stored one names no folder, since reports are shared."""
    words = ["foldwise", "report" if len(folders) == 1 else "compare", *folders, f"metric={uneven['metric']}"]
    return f"For the verdict by {uneven['metric']}, without refitting: {shell_command(words)}"
