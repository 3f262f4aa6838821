"""How often the tests find a real difference."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from foldwise.comparison.across_datasets import compare_over_blocks
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.scoring.methods import compare_pairs
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import CASES, World, learned_scores, nearest_centroid, scored


def power(run: Run, random: Random) -> Iterator[str]:
    spec = ComparisonSpec(["a", "b"], "accuracy", True)
    for case in (CASES[0], CASES[2], CASES[4], CASES[8]):
        world, found = World(case.rows, case.resampling), []
        for _ in range(run.studies):
            models = [nearest_centroid(world, accuracy, random)[0] for accuracy in (0.85, 0.75)]
            tests = compare_pairs(scored(world, "accuracy", models), spec.pairs)
            found.append(tests.p[0] <= ALPHA and tests.diff[0] > 0)
        yield row(f"{case.name}, 200 rows tested", "0.85 against 0.75", np.mean(found))
    world, spec, found = World(200, "kfold"), ComparisonSpec(list("abcde"), "accuracy", True), []
    for _ in range(run.studies):
        accuracies = random.uniform(0.6, 0.9, (15, 1)) + np.array([0.05, 0, 0, 0, 0])
        pair = compare_over_blocks(spec, learned_scores(world, accuracies, random), "data sets")["pairs"][0]
        found.append(pair["p_wilcoxon_holm"] <= ALPHA and pair["wins"] > pair["losses"])
    yield row(
        "5 models, 15 data sets of 200 rows, 10 folds", "one model 0.05 above a given other", np.mean(found)
    )


def report(run: Run) -> None:
    table(["Design", "Best possible accuracy", "Power"], power(run, run.random(21)))
