"""How often permutation importance names an input of pure noise, and how often its interval covers.

The learners are nearest centroid, the nearest neighbour and least squares, refitted on every split. The
true importance of the one informative input is that of the fit itself on fresh rows where there is one
split, and else the mean over all studies. Each row takes a quarter of the studies, or with more than 20
splits a tenth.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.scoring.design import Design
from foldwise.scoring.importance import (
    PERMUTATIONS,
    Shuffles,
    SplitImportance,
    estimate_importance,
    is_needed,
)
from foldwise.stats.student import Estimate
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import INPUTS, World

FRESH_ROWS = 4_000
Predict = Callable[[np.ndarray], Predictions]


def _decided(decision: np.ndarray) -> Predictions:
    return Predictions((decision > 0).astype(np.intp), np.column_stack([-decision, decision]), "decision")


def centroid(x: np.ndarray, y: np.ndarray) -> Predict:
    first, second = x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)
    return lambda new: _decided((new - (first + second) / 2) @ (second - first))


def neighbour(x: np.ndarray, y: np.ndarray) -> Predict:
    return lambda new: _decided(y[((x**2).sum(axis=1) - 2 * new @ x.T).argmin(axis=1)] - 0.5)


def least_squares(x: np.ndarray, y: np.ndarray) -> Predict:
    slopes = np.linalg.lstsq(x - x.mean(axis=0), y)[0]
    return lambda new: Predictions(y.mean() + (new - x.mean(axis=0)) @ slopes)


@dataclass(frozen=True)
class Case:
    name: str
    resampling: str | dict = "kfold"
    metric: str = "accuracy"
    learner: Callable[[np.ndarray, np.ndarray], Predict] = centroid
    rows: int = 200
    groups: int = 0
    weights: float = 0.0  # the standard deviation of their logarithm


TEST_SET = {"name": "holdout", "test_size": 0.5}
CASES = (
    Case("10 folds"),
    Case("10 folds, 1-NN", learner=neighbour),
    Case("10 folds, RMSE", metric="rmse", learner=least_squares),
    Case("2 folds, RMSE", {"name": "kfold", "folds": 2}, "rmse", least_squares),
    Case("5 x 2 folds, AUC", "five_by_two", "roc_auc"),
    Case("One test set", TEST_SET),
    Case("One test set, AUC", TEST_SET, "roc_auc"),
    Case("One test set, RMSE", TEST_SET, "rmse", least_squares),
    Case("One test set, weights", TEST_SET, weights=0.7),
    Case("One test set of 10 groups", TEST_SET, groups=20),
    Case("5 groups, 5 folds", "auto", groups=5),
    Case("Forward splits", "time_series"),
    Case("Bootstrap", {"name": "bootstrap", "replicates": 20}),
    Case("10 x 10 folds", "repeated_kfold"),
)


def draw(case: Case, world: World, signal: bool, random: Random) -> tuple[np.ndarray, RowData]:
    """With `signal`, the first input alone tells of the target."""
    x, y = world.inputs(0.8 if signal and case.learner is not least_squares else 0.5, random), world.y
    if case.learner is least_squares:
        y = signal * x[:, 0] + random.standard_normal(len(y))
    weights = np.exp(case.weights * random.standard_normal(len(y))) if case.weights else None
    return x, RowData(y, world.group, score_weight=weights)


def measure(case: Case, design: Design, x: np.ndarray, predict: Predict, shuffles: Shuffles) -> list:
    split = SplitImportance(shuffles, METRICS[case.metric], design.context, predict(x[shuffles.rows]))
    found = []
    for position in range(INPUTS):
        shuffled = np.tile(x[shuffles.rows], (PERMUTATIONS, 1))
        shuffled[:, position] = x[shuffles.donors.ravel(), position]
        found.append(split.measure(predict(shuffled)))
    return found


def study(case: Case, world: World, signal: bool, random: Random) -> tuple[Estimate, Design, Predict]:
    x, row_data = draw(case, world, signal, random)
    context = MetricContext("regression") if case.learner is least_squares else world.design.context
    design, seed, found = (
        replace(world.design, row_data=row_data, context=context),
        random.integers(2**32),
        [],
    )
    for split in design.outer:
        predict = case.learner(x[split.train], row_data.y[split.train])
        found.append(measure(case, design, x, predict, Shuffles(row_data, split.test, int(seed))))
    return estimate_importance(design, METRICS[case.metric], *np.array(found).T), design, predict


def rates(run: Run, case: Case) -> str:
    random, world = run.random(f"importance: {case.name}"), World(case.rows, case.resampling, case.groups)
    fresh = World(FRESH_ROWS, "holdout", FRESH_ROWS // 2 if case.groups else 0)
    splits = len(world.design.outer)
    studies, on_noise, with_signal = max(1, run.studies // (4 if splits <= 20 else 10)), [], []
    for _ in range(studies):
        estimate, _, _ = study(case, world, False, random)
        low, high = estimate.interval(ALPHA)
        on_noise.append([is_needed(estimate, ALPHA).any(), np.mean((low > 0) | (high < 0))])
        estimate, design, predict = study(case, world, True, random)
        truth, needed = estimate.value[0], is_needed(estimate, ALPHA)
        if splits == 1:
            x, row_data = draw(case, fresh, True, random)
            truth = measure(case, design, x, predict, Shuffles(row_data, np.arange(FRESH_ROWS), 0))[0][0]
        low, high = estimate.interval(ALPHA)
        with_signal.append([low[0], truth, high[0], needed[0], needed[1:].any()])
    named, excluded = np.mean(on_noise, axis=0)
    low, truth, high, found, beside = np.array(with_signal).T
    truth = truth if splits == 1 else truth.mean()
    covered = np.mean((low <= truth) & (truth <= high))
    for share, what in ((named, "on noise"), (beside.mean(), "beside a real one")):
        run.check(share <= ALPHA, f"Importance, {case.name}: an input is named {what} at most {ALPHA}")
    run.check(excluded <= ALPHA, f"Importance, {case.name}: an interval on noise excludes 0 at most {ALPHA}")
    run.check(covered >= 0.92, f"Importance, {case.name}: coverage at least 0.92")
    return row(case.name, f"{studies:,}", named, excluded, beside.mean(), found.mean(), covered)


def report(run: Run) -> None:
    headers = ["Noise: any named", "Noise: interval excludes 0", "Noise named beside it", "Found", "Covered"]
    table(["Design", "Studies", *headers], (rates(run, case) for case in CASES))
