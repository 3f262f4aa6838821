"""The optimism of the best of many equal models, before and after its correction."""

from __future__ import annotations

import numpy as np

from foldwise.comparison.best_of_many import corrected_bests
from foldwise.comparison.ranking import ComparisonSpec
from simulations.run import Random, Run, row, table
from simulations.worlds import World, nearest_centroid, scored


def winner(run: Run, random: Random) -> str:
    world, names = World(100, "kfold"), [str(model) for model in range(50)]
    spec, found, truths = ComparisonSpec(names, "accuracy", True), [], []
    for _ in range(run.studies):
        models, truth = zip(*(nearest_centroid(world, 0.8, random) for _ in names), strict=True)
        (best,) = corrected_bests(spec, scored(world, "accuracy", list(models)), ["centroid"] * 50)
        found.append([best["value"], best["corrected"], best["low"], best["high"]])
        truths += [each["accuracy"] for each in truth]
    value, corrected, low, high = (np.array(found) - np.mean(truths)).T
    run.check(abs(corrected.mean()) < 0.01, "the corrected winner's bias under 0.01")
    covered = np.mean((low <= 0) & (high >= 0))
    return row("50 models, 100 rows, 10 folds", f"{value.mean():+.4f}", f"{corrected.mean():+.4f}", covered)


def report(run: Run) -> None:
    table(
        ["Equal models", "Bias of the best", "Bias once corrected", "Coverage"], [winner(run, run.random(22))]
    )
