"""The conservative Z test in the cases where the corrected t is too liberal, and what it costs in power."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import compare_pairs, interval
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import Case, World, nearest_centroid, nearest_neighbour

Fit = tuple[Predictions, dict[str, float]]


class HalvedWorld(World):
    """A world whose learners predict on every split: the outer ones, and then those in the halves."""

    def __init__(self, case: Case) -> None:
        super().__init__(case.rows, "conservative_z", case.groups)
        splits = self.design.splits
        self.row = np.concatenate([split.test for split in splits])
        self.split = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        self.copies = np.array([np.bincount(split.train, minlength=case.rows) for split in splits])
        shares = self.copies * (self.y == np.arange(2)[:, None, None])
        self.centroid_weights = shares / shares.sum(axis=2, keepdims=True)

    def scored(self, name: str, models: list[Predictions]) -> MetricScores:
        design, metric, outer = self.design, METRICS[name], len(self.design.test.row)
        cells = [CellResult(test=m.take(slice(outer)), variance=m.take(slice(outer, None))) for m in models]
        scores = [CellScorer(design, cell).score(metric) for cell in cells]
        by_split = np.array([score.splits for score in scores])
        return MetricScores(
            design, metric, "mean", by_split.mean(axis=1), by_split, lambda model: cells[model].test, seed=0,
            by_variance_split=np.array([score.variance for score in scores]),
        )  # fmt: skip


def stump(world: World, best_accuracy: float, random: Random) -> Fit:
    """The one cut of one input with the fewest training errors."""
    x = world.inputs(best_accuracy, random)
    order, signed = np.argsort(x, axis=0).T, world.copies * (2 * world.y - 1)
    gain = signed.sum(axis=1)[:, None, None] - 2 * np.cumsum(signed[:, order], axis=2)
    gain = gain.reshape(len(signed), -1)
    best = np.abs(gain).argmax(axis=1)
    column, place = np.divmod(best, len(x))
    cut, side = x[order[column, place], column], np.sign(gain[np.arange(len(gain)), best])
    above = x[world.row, column[world.split]] > cut[world.split]
    return world.predictions(np.where(above, 1.0, -1.0) * side[world.split]), {}


CASES = (
    Case("Nearest centroid"),
    Case("Nearest centroid, AUC", metric="roc_auc"),
    Case("1-NN", rows=100, learner=nearest_neighbour),
    Case("No signal", accuracy=0.5),
    Case("A stump, no signal", rows=100, accuracy=0.5, learner=stump),
    Case("Accuracy 0.99", rows=100, accuracy=0.99),
    Case("5 groups", rows=240, groups=5),
    Case("10 groups", rows=240, groups=10),
    Case("10 groups, no signal", rows=240, groups=10, accuracy=0.5),
    Case("20 groups, 1-NN", rows=120, groups=20, learner=nearest_neighbour),
    Case("60 groups", rows=240, groups=60),
)


def studies(run: Run, case: Case, accuracies: tuple[float, float]) -> Iterator[tuple[float, ...]]:
    """Yield the p-value and the difference of each study, and the first model's value and interval."""
    world, random = HalvedWorld(case), run.random(f"conservative Z: {case.name}")
    pairs = ComparisonSpec(["a", "b"], case.metric, True).pairs
    for _ in range(run.studies):
        study = world.scored(case.metric, [case.learner(world, each, random)[0] for each in accuracies])
        tests, found = compare_pairs(study, pairs), interval(study, 0, ALPHA)
        assert tests.test.name == "conservative_z"
        yield tests.p[0], tests.diff[0], study.values[0], found.low, found.high


def under_the_null(run: Run, case: Case) -> str:
    p, _, value, low, high = np.array(list(studies(run, case, (case.accuracy, case.accuracy)))).T
    false, truth = np.mean(p <= ALPHA), value.mean()  # the mean over all studies stands in for the true score
    run.check(false <= 0.05, f"conservative Z, {case.name}: false positives at most 0.05")
    return row(case.name, str(case.rows), false, np.mean((low <= truth) & (truth <= high)))


def report(run: Run) -> None:
    table(["Conservative Z", "Rows", "False positives", "Coverage"], (under_the_null(run, c) for c in CASES))
    case = replace(CASES[0], name="0.85 against 0.75", learner=nearest_centroid)
    p, diff, *_ = np.array(list(studies(run, case, (0.85, 0.75)))).T
    table(
        ["Conservative Z", "Rows", "Power"],
        [row(case.name, str(case.rows), np.mean((p <= ALPHA) & (diff > 0)))],
    )
