"""Simulated data and learners, on the product's own splits and scores.

The null is exact: one learner on disjoint, identically distributed blocks of Gaussian inputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.data.dataset import Column, Dataset, RowData
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.resampling.draw import outer_splits, resolve
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.records import DatasetRecord
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.inference import MetricScores
from simulations.run import Random

INPUTS = 4


class World:
    """Two classes, by default equally common, and the splits that foldwise draws for them."""

    def __init__(self, rows: int, resampling: str | dict, groups: int = 0, one_in: int = 2) -> None:
        self.y = (np.arange(rows) % one_in == 1).astype(int)
        self.group = np.arange(rows) * groups // rows if groups else None
        data = Dataset(
            "simulated", "classification", np.zeros((rows, 1)), RowData(self.y, self.group), (Column("x"),),
            classes=("a", "b"), positive=1,
        )  # fmt: skip
        scheme, _ = resolve(parse_resampling(resampling, "resampling"), data)
        record = DatasetRecord(
            data.name,
            data.task,
            rows,
            INPUTS,
            "",
            "",
            {"name": scheme.name, **scheme.settings},
            classes=data.classes,
            positive="b",
        )
        self.design = record.design(data.row_data, outer_splits(scheme, data, seed=0))
        self.split, self.row = self.design.test.split, self.design.test.row
        self.copies = np.array([np.bincount(split.train, minlength=rows) for split in self.design.outer])
        shares = self.copies * (self.y == np.arange(2)[:, None, None])
        self.centroid_weights = shares / shares.sum(axis=2, keepdims=True)

    def inputs(self, best_accuracy: float, random: Random) -> np.ndarray:
        """Unit-variance inputs. With groups, half of the variance is shared by a group's rows of a class."""
        x = random.standard_normal((len(self.y), INPUTS))
        if self.group is not None:
            x = (x + random.standard_normal((self.group.max() + 1, 2, INPUTS))[self.group, self.y]) / 2**0.5
        x[:, 0] += (2 * self.y - 1) * special.ndtri(best_accuracy)
        return x

    def predictions(self, decision: np.ndarray) -> Predictions:
        scores = np.column_stack([-decision, decision])
        predicted = (decision > 0).astype(np.intp)
        return Predictions(predicted, scores, "decision")


def nearest_centroid(
    world: World, best_accuracy: float, random: Random
) -> tuple[Predictions, dict[str, float]]:
    """Its predictions on every split, and the exact scores of those fits on new rows, averaged."""
    x = world.inputs(best_accuracy, random)
    first, second = world.centroid_weights @ x
    direction = (second - first) / np.linalg.norm(second - first, axis=1, keepdims=True)
    cut = ((first + second) / 2 * direction).sum(axis=1)
    decision = (x[world.row] * direction[world.split]).sum(axis=1) - cut[world.split]
    gap = direction[:, 0] * special.ndtri(best_accuracy)
    recall, specificity = special.ndtr(gap - cut), special.ndtr(gap + cut)
    truth = {
        "accuracy": (recall + specificity) / 2,
        "f1": 2 * recall / (2 + recall - specificity),
        "roc_auc": special.ndtr(2**0.5 * gap),
    }
    return world.predictions(decision), {metric: float(scores.mean()) for metric, scores in truth.items()}


def nearest_neighbour(
    world: World, best_accuracy: float, random: Random
) -> tuple[Predictions, dict[str, float]]:
    """Its true score has no formula: the mean over all studies stands in for it."""
    x = world.inputs(best_accuracy, random)
    squares = (x**2).sum(axis=1)
    distance = (squares - 2 * x @ x.T)[world.row]
    nearest = np.where(world.copies[world.split] > 0, distance, np.inf).argmin(axis=1)
    return world.predictions(world.y[nearest] - 0.5), {}


def scored(world: World, metric_name: str, models: list[Predictions]) -> MetricScores:
    design, metric = world.design, METRICS[metric_name]
    scores = np.array([CellScorer(design, CellResult(test=model)).score(metric).splits for model in models])
    how = "pooled" if design.leaves_one_out else "mean"
    return MetricScores(design, metric, how, scores.mean(axis=1), scores, models.__getitem__, seed=0)


@dataclass(frozen=True)
class Case:
    name: str
    resampling: str | dict = "repeated_kfold"
    rows: int = 200
    groups: int = 0
    learner: Callable = nearest_centroid
    accuracy: float = 0.8  # the best possible
    metric: str = "accuracy"
    targets: tuple[str, ...] = ()


TEST_SET = {"resampling": {"name": "holdout", "test_size": 200}, "rows": 2_000}
CASES = (
    Case("10 x 10 folds", targets=("corrected", "naive")),
    Case("10 x 10 folds, AUC", metric="roc_auc", targets=("corrected",)),
    Case("10 folds", "kfold", targets=("corrected",)),
    Case("25 holdouts", {"name": "holdout", "repeats": 25}, targets=("corrected",)),
    Case("5 x 2 folds", "five_by_two"),
    Case("Leave-one-out", "loo", rows=100),
    Case("Bootstrap, out of bag", {"name": "bootstrap", "replicates": 50, "estimate": "oob"}),
    Case("Forward splits, no trend", "time_series"),
    Case("One test set", **TEST_SET),
    Case("One test set, AUC", metric="roc_auc", **TEST_SET),
    Case("One test set, F1", metric="f1", **TEST_SET),
    Case("One test set of 10 groups", groups=100, **TEST_SET),
    Case("Hard: 1-NN, 10 x 10 folds", rows=100, learner=nearest_neighbour),
    Case("Hard: 1-NN, leave-one-out", "loo", rows=100, learner=nearest_neighbour),
    Case("Hard: no signal, 10 x 10 folds", accuracy=0.5),
    Case("Hard: accuracy 0.99, 10 x 10 folds", rows=100, accuracy=0.99),
    Case("Hard: 5 groups, 5 folds", "auto", rows=240, groups=5),
    Case("Hard: 10 groups, 10 folds", "auto", rows=240, groups=10),
    Case("Hard: 10 groups, 10 x 5 folds", {"name": "repeated_kfold", "folds": 5}, rows=240, groups=10),
    Case("Hard: 60 groups, 10 x 10 folds", "auto", rows=240, groups=60),
)


def learned_scores(world: World, accuracies: np.ndarray, random: Random) -> np.ndarray:
    """Nearest centroid's cross-validated accuracy on fresh inputs, for each of an array of difficulties."""
    x = random.standard_normal((accuracies.size, len(world.y), INPUTS))
    x[..., 0] += (2 * world.y - 1) * special.ndtri(accuracies.reshape(-1, 1))
    first, second = ((weights @ x)[:, world.split] for weights in world.centroid_weights)
    decision = ((x[:, world.row] - (first + second) / 2) * (second - first)).sum(axis=2)
    return ((decision > 0) == world.y[world.row]).mean(axis=1).reshape(accuracies.shape)
