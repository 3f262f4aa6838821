"""Intervals and tests when rows have unequal weights.

The weights are lognormal and tell how hard a row is, so the weighted score differs from the plain one. Two
fixed rules are equally good once weighted: one is worse on heavy rows, the other is the same on all. Each
row of the table takes a quarter of the run's studies.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import special

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.data.dataset import RowData
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.scoring.aggregate import aggregate
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import compare_pairs, interval
from simulations.run import ALPHA, Run, row, table
from simulations.worlds import World

SHARE = 4
DESIGNS = {
    "One test set": (600, {"name": "holdout", "test_size": 300}),
    "10 folds": (300, "kfold"),
    "10 x 10 folds": (300, "repeated_kfold"),
}
SPREADS = (0.5, 1.0, 1.5)  # of the log weights; 300 rows count as about 235, 120 and 55
GAP, TILT = 0.9, 0.2  # a rule's margin is GAP - TILT z, for a row whose log weight is z spreads


def truth(metric: str, spread: float) -> float:
    """Weighting moves the mean of z from 0 to `spread`, and leaves its variance."""
    gap, variance = GAP - TILT * spread, 1 + TILT**2
    if metric == "rmse":
        return float(np.sqrt((TILT * spread) ** 2 + variance))
    return float(special.ndtr(gap / variance**0.5 * (2**0.5 if metric == "roc_auc" else 1)))


def weighted_row(run: Run, name: str, metric_name: str, spread: float) -> str:
    rows, resampling = DESIGNS[name]
    world, metric = World(rows, resampling), METRICS[metric_name]
    title = f"{name}, {metric_name}, spread {spread}"
    random, pairs = run.random(title), ComparisonSpec(["a", "b"], metric_name, True).pairs
    rejected, covered, widths = [], [], []
    for _ in range(run.studies // SHARE):
        z, unrelated = random.standard_normal((2, rows))
        errors = TILT * np.array([z, unrelated + spread]) + random.standard_normal((2, rows))
        weights = np.exp(spread * z)
        if metric.task == "regression":
            data = RowData(np.zeros(rows), score_weight=weights)
            design = replace(world.design, row_data=data, context=MetricContext("regression"))
            models = [Predictions(error[world.row]) for error in errors]
        else:
            design = replace(world.design, row_data=RowData(world.y, score_weight=weights))
            models = [world.predictions(((2 * world.y - 1) * (GAP - error))[world.row]) for error in errors]
        cells = [CellScorer(design, CellResult(test=model)).score(metric) for model in models]
        found = aggregate(cells, design)
        values, by_split = np.array([one.value for one in found]), np.array([cell.splits for cell in cells])
        scores = MetricScores(design, metric, found[0].how, values, by_split, models.__getitem__, seed=0)
        low, high, *_ = interval(scores, 0, ALPHA)
        rejected.append(compare_pairs(scores, pairs).p[0] <= ALPHA)
        covered.append(low <= truth(metric_name, spread) <= high)
        widths.append(high - low)
    run.check(np.mean(covered) >= 0.92, f"{title}: coverage at least 0.92")
    run.check(np.mean(rejected) <= 0.07, f"{title}: false positives at most 0.07")
    return row(name, f"`{metric_name}`", str(spread), np.mean(rejected), np.mean(covered), np.median(widths))


def report(run: Run) -> None:
    cases = product(DESIGNS, ("accuracy", "roc_auc", "rmse"), SPREADS)
    table(
        ["Weighted design", "Metric", "Spread of log weights", "False positives", "Coverage", "Median width"],
        (weighted_row(run, *case) for case in cases),
    )
