"""How often the interval of a subgroup's score covers that level's score on new rows.

The level is harder than the other rows. The learners are nearest centroid and least squares, refitted on
every split. The truth is their score on a large fresh sample of the level: that of the fit itself where one
fit predicts the level, and else the mean over all studies. Each row takes a quarter of the studies.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.scoring.level_scores import Level
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import INPUTS, World

FRESH_ROWS_PER_ROW = 30  # of the level
GAP, GAP_IN_LEVEL = 0.9, 0.65  # half the distance between the classes
CLASSIFICATION = ("accuracy", "recall", "f1", "mcc", "roc_auc", "average_precision", "log_loss")
REGRESSION = ("mae", "rmse", "r2")


@dataclass(frozen=True)
class Case:
    name: str
    resampling: str | dict = "kfold"
    rows: int = 300
    level: int = 60  # its rows
    positives: float = 0.5  # their share in the level
    groups: int = 0
    whole_group: bool = False
    shares: tuple[float, ...] = ()  # of the level, by group
    weights: float = 0.0  # the standard deviation of their logarithm


CASES = (
    Case("10 folds"),
    Case("10 folds, a small level", level=20),
    Case("10 x 10 folds", "repeated_kfold"),
    Case("5 x 2 folds", "five_by_two"),
    Case("One test set", {"name": "holdout", "test_size": 0.5}, rows=600, level=120),
    Case("One test set, a large level", {"name": "holdout", "test_size": 0.5}, rows=2_000, level=1_000),
    Case("Leave-one-out", "loo", rows=120, level=40),
    Case("Bootstrap", {"name": "bootstrap", "replicates": 30}),
    Case("Forward splits", "time_series", level=120),
    Case("10 x 10 folds, 10% positives", "repeated_kfold", level=100, positives=0.1),
    Case("10 x 10 folds, weights", "repeated_kfold", level=100, weights=0.7),
    Case("One test set, weights", {"name": "holdout", "test_size": 0.5}, rows=600, level=200, weights=0.7),
    Case("30 groups", "auto", level=120, groups=30),
    Case("4 groups", "auto", level=120, groups=4),
    Case("4 groups, 90% of the level in two", "auto", groups=4, shares=(0.5, 0.4, 0.07, 0.03)),
    Case("4 groups, the level is one", "auto", level=75, groups=4, whole_group=True),
)


def fit(x: np.ndarray, target: np.ndarray, copies: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return, for each split, the coefficients of the two learners: shape (splits, inputs + 1, 2)."""
    first, second = (copies * (y == label) @ x / (copies @ (y == label))[:, None] for label in (0, 1))
    centroid = np.column_stack([second - first, ((first**2 - second**2) / 2).sum(axis=1)])
    terms = np.column_stack([x, np.ones(len(x))])
    weighted = copies[:, None, :] * terms.T
    return np.stack([centroid, np.linalg.solve(weighted @ terms, (weighted @ target)[..., None])[..., 0]], -1)


def outputs(x: np.ndarray, coefficients: np.ndarray) -> tuple[Predictions, Predictions]:
    decision, value = ((x[..., None] * coefficients[..., :-1, :]).sum(axis=1) + coefficients[..., -1, :]).T
    proba = special.expit(np.column_stack([-decision, decision]))
    return Predictions((decision > 0).astype(np.intp), proba, "proba"), Predictions(value)


def draw(case: Case, y: np.ndarray, in_level: np.ndarray, group: np.ndarray | None, random: Random) -> tuple:
    """Return inputs, a numeric target and weights. Rows of more weight are harder."""
    x, noise = random.standard_normal((len(y), INPUTS)), random.standard_normal(len(y))
    if group is not None and not case.whole_group:  # a fifth of the variance is shared within a group
        x = 0.8**0.5 * x + 0.2**0.5 * random.standard_normal((group.max() + 1, 2, INPUTS))[group, y]
        noise = 0.8**0.5 * noise + 0.2**0.5 * random.standard_normal(group.max() + 1)[group]
    weights = np.exp(case.weights * random.standard_normal(len(y)))
    x[:, 0] += (2 * y - 1) * np.where(in_level, GAP_IN_LEVEL, GAP) * weights**-0.2
    target = x[:, 1] + noise * np.where(in_level, 1.0, 0.7) * weights**0.1
    return x, target, weights if case.weights else None


def members(case: Case, world: World, random: Random) -> np.ndarray:
    if case.whole_group:
        return world.group == 0
    positives = round(case.level * case.positives)
    sizes = (case.level - positives, positives)
    odds = np.array(case.shares)[world.group] if case.shares else np.ones(case.rows)
    chances = [odds * (world.y == label) / odds[world.y == label].sum() for label in (0, 1)]
    chosen = [random.choice(case.rows, size, False, p) for size, p in zip(sizes, chances, strict=True)]
    return np.isin(np.arange(case.rows), np.concatenate(chosen))


def coverage(run: Run, case: Case) -> str:
    random, world = run.random(f"subgroups: {case.name}"), World(case.rows, case.resampling, case.groups)
    fresh_rows = FRESH_ROWS_PER_ROW * case.level
    fresh_y = (np.arange(fresh_rows) < case.positives * fresh_rows).astype(np.intp)
    tasks = ((CLASSIFICATION, world.design.context), (REGRESSION, MetricContext("regression")))
    found = []
    for _ in range(max(1, run.studies // 4)):
        in_level = members(case, world, random)
        x, target, weights = draw(case, world.y, in_level, world.group, random)
        fits, positions = fit(x, target, world.copies, world.y), np.flatnonzero(in_level[world.row])
        new_x, new_target, new_weights = draw(case, fresh_y, np.ones(fresh_rows, bool), None, random)
        tested = outputs(x[world.row], fits[world.split])
        fresh = outputs(new_x, fits[world.split[random.choice(positions)]])
        study = []
        for task, (names, context) in enumerate(tasks):
            row_data = RowData((world.y, target)[task], world.group, score_weight=weights)
            level = Level(replace(world.design, row_data=row_data, context=context), positions, seed=0)
            new_rows = RowData((fresh_y, new_target)[task], score_weight=new_weights)
            batch, metrics = Batch.whole(new_rows, fresh[task], context), [METRICS[name] for name in names]
            scores = zip(metrics, level.scores(metrics, [tested[task]], ALPHA), strict=True)
            study += [(score.low, metric.score(batch)[0], score.high) for metric, score in scores]
        found.append(study)
    low, truth, high = np.array(found).T
    if level.fits > 1:
        truth = truth.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):  # of the intervals that were given
        covered = ((low <= truth) & (truth <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)
    for name, share in zip((*CLASSIFICATION, *REGRESSION), covered, strict=True):
        run.check(not share < 0.92, f"Subgroups, {case.name}: coverage of {name} at least 0.92")
    return row(case.name, f"{case.level} of {case.rows}", *covered)


def report(run: Run) -> None:
    table(["Subgroup", "Rows", *CLASSIFICATION, *REGRESSION], (coverage(run, case) for case in CASES))
