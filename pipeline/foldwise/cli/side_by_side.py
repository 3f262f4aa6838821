"""The closing table of a sweep whose values are separate studies."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence

from foldwise.runner import Run
from foldwise.terminal.console import print_table, say

_ONE_VERDICT = (
    "The seed draws the splits and seeds the models, so the SD has both. These studies share their rows, so "
    "it is not a standard error, and their verdicts are not independent. For one joint verdict, run one "
    "study with model_seeds={seeds} in place of the sweep; for more splits too, add "
    "resampling=repeated_kfold."
)


def print_side_by_side(runs: Mapping[str, Run]) -> None:
    """Print each study's scores, and the mean and spread of those that differ only in their seed."""
    values: dict[tuple[str, str, str], dict[str, float | None]] = {}
    for label, run in runs.items():
        for comparison in run.comparisons:
            for dataset, compared in comparison["datasets"].items():
                for model, value in compared["values"].items():
                    values.setdefault((dataset, model, comparison["metric"]), {})[label] = value
    headings = ["data set", "model", "metric"]
    rows = [
        [*key, *(_number(cells[label]) if label in cells else "" for label in runs)]
        for key, cells in values.items()
    ]
    say()
    print_table([*headings, *runs], rows, title="The studies side by side")
    groups = _differing_in_seed(runs)
    for rest, labels in groups.items():
        rows = [
            [*key, *_mean_and_spread([cells.get(label) for label in labels])]
            for key, cells in values.items()
            if cells.keys() & labels
        ]
        say()
        title = f"Over {len(labels)} seeds" + (f", with {rest}" if rest else "")
        print_table([*headings, "mean", "SD", "lowest", "highest"], rows, title=title)
    if groups:
        say(_ONE_VERDICT.format(seeds=max(map(len, groups.values()))))


def _differing_in_seed(runs: Mapping[str, Run]) -> dict[str, list[str]]:
    """Return the labels of the studies that differ only in their seed, by the rest of the label."""
    groups: dict[str, list[str]] = {}
    for label, run in runs.items():
        rest = f",{label},".replace(f",seed={run.results.settings.seed},", ",", 1).strip(",")
        groups.setdefault(rest, []).append(label)
    return {rest: labels for rest, labels in groups.items() if len(labels) > 1}


def _mean_and_spread(values: Sequence[float | None]) -> list[str]:
    """A mean of only the seeds that have a score would flatter the model, so there is then none."""
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return [_number(None)] * 4
    return list(map(_number, (statistics.mean(known), statistics.stdev(known), min(known), max(known))))


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:#.4g}"
