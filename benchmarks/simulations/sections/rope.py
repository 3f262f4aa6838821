"""How often a faster model is recommended, when it is worse by just over `rope` and when it is as good."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from foldwise.comparison.margin import Differences, on_one_dataset, over_blocks, shortfall_bounds
from foldwise.comparison.ranking import ComparisonSpec
from simulations.run import Random, Run, row, table
from simulations.worlds import World, nearest_centroid, nearest_neighbour, scored

# From the best possible accuracy of each model to their scores and their differences.
Study = Callable[[list[float], Random], tuple[np.ndarray, Differences]]
BEST, WORSE = 0.85, 0.75
MOST = 0.06


def on_rows(world: World, learner: Callable) -> Study:
    def study(accuracies: list[float], random: Random) -> tuple[np.ndarray, Differences]:
        scores = scored(world, "accuracy", [learner(world, best, random)[0] for best in accuracies])
        return scores.values, partial(on_one_dataset, scores)

    return study


def on_datasets(accuracies: list[float], random: Random) -> tuple[np.ndarray, Differences]:
    scores = random.normal(accuracies, 0.05, (10, len(accuracies)))
    return scores.mean(axis=0), partial(over_blocks, scores)


def line(run: Run, name: str, study: Study, faster: int) -> str:
    """The first model is the slow one. `rope` is its true lead, which is the hardest case."""
    random, spec = run.random(name), ComparisonSpec(list(map(str, range(faster + 1))), "accuracy", True)

    def simulate(accuracy: float, studies: int) -> tuple[np.ndarray, np.ndarray]:
        leads, bounds = [], []
        for _ in range(studies):
            values, differences = study([BEST] + [accuracy] * faster, random)
            leads.append(values[0] - values[1:])
            bounds.append(shortfall_bounds(spec, differences, range(1, faster + 1)).min())
        return np.array(leads), np.array(bounds)

    leads, bounds = simulate(WORSE, run.studies)
    rope = leads.mean()
    wrongly = np.mean((bounds <= rope) & (leads.min(axis=1) >= 0))
    ahead = np.mean(leads.min(axis=1) < 0)  # it is then recommended as the leader, with or without `rope`
    _, bounds = simulate(BEST, max(1, run.studies // 4))
    run.check(wrongly <= MOST, f"{name}: a model worse by more than rope is recommended at most {MOST}")
    return row(name, str(faster), rope, wrongly, ahead, np.mean(bounds <= rope))


def report(run: Run) -> None:
    folds, holdout = World(200, "repeated_kfold"), World(2_000, {"name": "holdout", "test_size": 200})
    cases = [
        ("10 x 10 folds", on_rows(folds, nearest_centroid), 1),
        ("10 x 10 folds, several", on_rows(folds, nearest_centroid), 4),
        ("One test set", on_rows(holdout, nearest_centroid), 1),
        ("10 data sets", on_datasets, 1),
        ("10 data sets, several", on_datasets, 4),
        ("Hard: 1-NN, 10 x 10 folds", on_rows(folds, nearest_neighbour), 1),
    ]
    headers = ["Design", "Faster models", "`rope`", "Worse, and chosen as faster", "Worse, and leads"]
    table([*headers, "As good, and qualifies"], (line(run, *case) for case in cases))
