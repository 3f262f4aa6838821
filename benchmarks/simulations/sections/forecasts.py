"""The power of a new study that is as large as a first one forecast."""

from __future__ import annotations

from functools import cache

import numpy as np

from foldwise.analyses.precision import detectable_difference, rows_factor
from foldwise.comparison.across_datasets import contenders
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.scoring.inference import PairTests
from foldwise.scoring.methods import compare_pairs
from foldwise.stats.best_subset import blocks_to_rule_out
from simulations.run import ALPHA, Run, row, table
from simulations.worlds import World, nearest_centroid, scored

ROWS, ACCURACIES = 200, (0.85, 0.79)
ROUNDED_TO = 20  # rows, so that few sets of splits are drawn
DATASETS, MOST_DATASETS, FEWER = 10, 200, 4


def more_rows(run: Run, name: str, resampling: str) -> str:
    random, pairs = run.random(name), ComparisonSpec(["a", "b"], "accuracy", True).pairs
    world_of = cache(lambda rows: World(rows, resampling))

    def study(rows: int) -> PairTests:
        world = world_of(rows)
        models = [nearest_centroid(world, best, random)[0] for best in ACCURACIES]
        return compare_pairs(scored(world, "accuracy", models), pairs)

    sizes, found = [], []
    for _ in range(run.studies):
        first = study(ROWS).estimate
        detectable = detectable_difference(first.se.item(), np.asarray(first.df).item(), ALPHA)
        factor = rows_factor(detectable, ACCURACIES[0] - ACCURACIES[1])
        sizes.append(ROUNDED_TO * max(1, round(factor * ROWS / ROUNDED_TO)))
        tests = study(sizes[-1])
        found.append(tests.p[0] <= ALPHA and tests.diff[0] > 0)
    run.check(0.72 <= np.mean(found) <= 0.90, f"{name}: power at the forecast from 0.72 to 0.90")
    return row(name, f"{np.median(sizes):,.0f}", np.mean(found))


def more_datasets(run: Run) -> str:
    """The forecast is for the third of six graded models, where the first leads and has not ruled it out."""
    name = f"Data sets, from {DATASETS}"
    random, spec = run.random(name), ComparisonSpec(list("abcdef"), "score", True)
    sizes, found = [], []
    while len(found) < max(1, run.studies // FEWER):
        ranks = spec.ranks(random.normal(np.linspace(0, -2, 6), 1, (DATASETS, 6)))
        kept = contenders(spec, ranks)[1]
        if kept[0] == "a" and "c" in kept:
            needed = blocks_to_rule_out(ranks[:, 2] - ranks[:, 0], 6, ALPHA)
            sizes.append(int(np.clip(needed, DATASETS + 1, MOST_DATASETS)))
            scores = random.normal(np.linspace(0, -2, 6), 1, (sizes[-1], 6))
            found.append("c" not in contenders(spec, spec.ranks(scores))[1])
    return row(name, f"{np.median(sizes):,.0f}", np.mean(found))


def report(run: Run) -> None:
    schemes = {"10 x 10 folds": "repeated_kfold", "10 folds": "kfold"}
    rows = [more_rows(run, f"Rows, from {ROWS} in {name}", scheme) for name, scheme in schemes.items()]
    table(["Forecast", "Median size", "Power at that size"], [*rows, more_datasets(run)])
