"""False positives with scikit-learn's own learners, on rows drawn from real data.

The null is exact: each of the two models gets its own draw of rows, with the same classes in the same order.
A study takes 200 real fits, so there are fewer studies than in the other sections.
"""

from __future__ import annotations

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from foldwise.predictions import Predictions
from simulations.fragile import rates
from simulations.run import Random, Run, row, table
from simulations.worlds import World, scored

ROWS, FEWER = 100, 16


def fitted(world: World, learner: BaseEstimator, X: np.ndarray, y: np.ndarray, random: Random) -> Predictions:
    rows = np.empty(len(world.y), dtype=int)
    for label in (0, 1):
        own = world.y == label
        rows[own] = random.choice(np.flatnonzero(y == label), own.sum(), replace=False)
    x, outer = X[rows], world.design.outer
    return Predictions(
        np.concatenate([learner.fit(x[s.train], world.y[s.train]).predict(x[s.test]) for s in outer])
    )


def report(run: Run) -> None:
    cancer, digits = load_breast_cancer(), load_digits()
    data = {
        "wdbc": (scale(cancer.data), 1 - cancer.target),
        "digits, odd or even": (digits.data, digits.target % 2),
    }
    tree, logistic = DecisionTreeClassifier(random_state=0), LogisticRegression(solver="liblinear")
    cases = [
        ("Tree", tree, "wdbc", 2),
        ("Tree", tree, "wdbc", 10),
        ("Tree", tree, "digits, odd or even", 2),
        ("Logistic regression", logistic, "wdbc", 2),
        ("1-NN", KNeighborsClassifier(1, algorithm="ball_tree"), "digits, odd or even", 2),
    ]
    studies = max(1, run.studies // FEWER)

    def line(name: str, learner: BaseEstimator, source: str, one_in: int) -> str:
        world, random = World(ROWS, "repeated_kfold", one_in=one_in), run.random(f"{name} {source} {one_in}")
        pairs = ([fitted(world, learner, *data[source], random) for _ in "ab"] for _ in range(studies))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            found = rates(scored(world, "accuracy", pair) for pair in pairs)
        return row(name, source, f"{1 / one_in:.0%}", *found)

    print(f"{studies:,} studies a row\n")
    table(["Learner", "Data", "Positives", "Significant", "And not fragile"], (line(*case) for case in cases))
