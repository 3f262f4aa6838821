"""How often each test over data sets separates any pair of equal models."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from foldwise.comparison.across_datasets import compare_over_blocks
from foldwise.comparison.ranking import ComparisonSpec
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import World, learned_scores


def over_datasets(run: Run, draw: Callable[[], np.ndarray]) -> dict[str, float]:
    """How often each test separates any pair."""
    keys = {"wilcoxon": "p_wilcoxon_holm", "nemenyi": "p_nemenyi", "tukey": "p_tukey"}
    rejected = []
    for _ in range(run.studies):
        scores = draw()
        spec = ComparisonSpec([str(model) for model in range(scores.shape[1])], "accuracy", True)
        pairs = compare_over_blocks(spec, scores, "data sets")["pairs"]
        rejected.append([min(pair[key] for pair in pairs) <= ALPHA for key in keys.values()])
    return dict(zip(keys, np.mean(rejected, axis=0), strict=True))


def many_datasets(run: Run, random: Random) -> Iterator[str]:
    world = World(60, {"name": "kfold", "folds": 5})

    def equal(datasets: int, models: int) -> np.ndarray:
        difficulty = random.uniform(0.6, 0.95, (datasets, 1))
        return learned_scores(world, np.repeat(difficulty, models, axis=1), random)

    def with_copies() -> np.ndarray:
        originals = equal(16, 5)
        return np.stack([originals, originals + random.normal(0, 0.01, originals.shape)])

    for datasets, models in ((10, 2), (10, 5), (20, 8)):
        rates = over_datasets(run, lambda size=(datasets, models): equal(*size))
        run.check(rates["wilcoxon"] <= 0.06, f"{models} models on {datasets} data sets: at most 0.06")
        yield row(f"{models} models, {datasets} data sets", *rates.values())
    others = {
        "Hard: 5 models, 20 data sets, one with 5 times the others' standard deviation": lambda: (
            random.uniform(0.6, 0.8, (20, 1)) + random.normal(0, [0.01] * 4 + [0.05], (20, 5))
        ),
        "5 models, 16 data sets with noisy copies, as 16 blocks": lambda: with_copies().mean(axis=0),
        "The same as 32 blocks": lambda: with_copies().reshape(32, 5),
    }
    for name, draw in others.items():
        yield row(name, *over_datasets(run, draw).values())


def report(run: Run) -> None:
    table(["Equal models", "Wilcoxon and Holm", "Nemenyi", "Tukey"], many_datasets(run, run.random(20)))
