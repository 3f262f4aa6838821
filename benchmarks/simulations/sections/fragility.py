"""False positives and power of the corrected t, before and after its fragile differences are set aside."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import MetricContext
from foldwise.predictions import Predictions
from foldwise.scoring.inference import MetricScores
from simulations.fragile import rates
from simulations.run import Random, Run, row, table
from simulations.worlds import INPUTS, World, nearest_centroid, nearest_neighbour, scored

Study = Callable[[Random], MetricScores]


def stump(world: World, best_accuracy: float, random: Random) -> tuple[Predictions, dict[str, float]]:
    """The one cut of one input that has the least Gini impurity on the training rows."""
    x = world.inputs(best_accuracy, random)
    order = x.argsort(axis=0).T
    copies = world.copies[:, order]  # splits by inputs by sorted rows
    left, left_ones = copies.cumsum(axis=2), (copies * world.y[order]).cumsum(axis=2)
    right, right_ones = left[..., -1:] - left, left_ones[..., -1:] - left_ones
    shares = left_ones / np.maximum(left, 1), right_ones / np.maximum(right, 1)
    purity = np.where(copies > 0, left_ones * shares[0] + right_ones * shares[1], -np.inf)
    column, place = np.divmod(purity.reshape(len(copies), -1).argmax(axis=1), len(x))
    below, above = (share[np.arange(len(copies)), column, place][world.split] for share in shares)
    is_below = x[world.row, column[world.split]] <= x[order[column, place], column][world.split]
    return world.predictions(np.where(is_below, below, above) - 0.5), {}


def classifiers(world: World, learner: Callable, *accuracies: float) -> Study:
    return lambda random: scored(world, "accuracy", [learner(world, best, random)[0] for best in accuracies])


def neighbour_regression(world: World, metric: str) -> Study:
    """The target is the sum of one input of each model, and noise."""

    def study(random: Random) -> MetricScores:
        inputs = random.standard_normal((2, len(world.y), INPUTS))
        y, models = inputs[..., 0].sum(axis=0) + random.standard_normal(len(world.y)), []
        for x in inputs:
            distance = ((x**2).sum(axis=1) - 2 * x @ x.T)[world.row]
            models.append(Predictions(y[np.where(world.copies[world.split] > 0, distance, np.inf).argmin(1)]))
        numeric = copy.copy(world)
        numeric.design = replace(world.design, row_data=RowData(y), context=MetricContext("regression"))
        return scored(numeric, metric, models)

    return study


def report(run: Run) -> None:
    small, large = World(100, "repeated_kfold"), World(200, "repeated_kfold")
    few = World(100, {"name": "repeated_kfold", "folds": 5, "repeats": 2})
    fifth, rare = (World(200, "repeated_kfold", one_in=one_in) for one_in in (5, 16))
    nulls: dict[str, tuple[Study, float]] = {  # with the most false positives that may remain
        "Nearest centroid": (classifiers(large, nearest_centroid, 0.8, 0.8), 0.05),
        "1-NN": (classifiers(small, nearest_neighbour, 0.8, 0.8), 0.07),
        "No signal": (classifiers(large, nearest_centroid, 0.5, 0.5), 0.045),
        "A stump, no signal": (classifiers(large, stump, 0.5, 0.5), 0.065),
        "1-NN, 2 x 5 folds": (classifiers(few, nearest_neighbour, 0.8, 0.8), 1),
        "1-NN regression, rmse": (neighbour_regression(small, "rmse"), 1),
        "1-NN regression, mae": (neighbour_regression(small, "mae"), 1),
        "20% positives, 1-NN": (classifiers(fifth, nearest_neighbour, 0.8, 0.8), 1),
        "6% positives, 1-NN": (classifiers(rare, nearest_neighbour, 0.8, 0.8), 1),
        "6% positives, nearest centroid": (classifiers(rare, nearest_centroid, 0.8, 0.8), 1),
    }

    def line(name: str, study: Study, least: float, most: float, winners: str = "ab") -> str:
        random = run.random(name)
        significant, sturdy = rates((study(random) for _ in range(run.studies)), winners)
        run.check(least <= sturdy <= most, f"{name}: significant and not fragile from {least} to {most}")
        return row(name, significant, sturdy)

    headers = ["Significant", "And not fragile"]
    power = classifiers(large, nearest_centroid, 0.85, 0.75)
    table(["Power", *headers], [line("0.85 against 0.75", power, 0.62, 1, "a")])
    table(["Equal models", *headers], (line(name, study, 0, most) for name, (study, most) in nulls.items()))
