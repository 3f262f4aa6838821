"""The data files and the user's code that the studies and the fixtures read. All are generated."""

from pathlib import Path

import numpy as np
import pandas as pd

USER_CODE = """\
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


def distances(X, centres, power):
    return (np.abs(X[:, None] - centres) ** power).sum(axis=2)


class NearestMedian(ClassifierMixin, BaseEstimator):
    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.centres_ = np.array([np.median(X[y == label], axis=0) for label in self.classes_])
        return self

    def predict_proba(self, X):
        closeness = 1 / (1 + distances(X, self.centres_, self.power))
        return closeness / closeness.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def worst_miss(y_true, y_pred):
    return np.abs(y_true - y_pred).max()
"""


def visits(rows=150, seed=0, ill=0.35):
    """Return patients' visits: numbers and levels with missing values, and a target of two classes.

    The column `patient` can serve as the group, and `day` as the time. The share `ill` is positive.
    """
    rng = np.random.RandomState(seed)
    patient = rng.randint(rows // 5, size=rows)
    marker = rng.normal(size=rows) + rng.normal(size=rows // 5)[patient] / 2
    age = rng.randint(20, 80, size=rows)
    ward = rng.choice(["east", "north", "west"], size=rows)
    risk = marker + (age - 50) / 25 + 1.5 * (ward == "west") + rng.normal(size=rows) * 0.8
    return pd.DataFrame(
        {
            "patient": [f"P{number}" for number in patient],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.randint(rows // 2, size=rows), "D"),
            "age": age,
            "marker": np.where(rng.rand(rows) < 0.08, np.nan, marker.round(3)),
            "pressure": rng.normal(120, 15, size=rows).round(1),
            "ward": np.where(rng.rand(rows) < 0.08, None, ward),
            "smoker": rng.choice(["no", "yes"], size=rows),
            "outcome": np.where(risk > np.quantile(risk, 1 - ill), "ill", "well"),
        }
    )


def plain_visits(rows=150, seed=0, ill=0.35):
    """Return `visits` without the group and the time."""
    return visits(rows, seed, ill).drop(columns=["patient", "day"])


def stays(rows=120, seed=0):
    """Return the inputs of `visits` with a numeric target, `cost`."""
    table = visits(rows, seed)
    noise = np.random.RandomState(seed + 1).normal(size=rows)
    cost = 5 + table.age / 20 + table.marker.fillna(0) + 2 * (table.pop("outcome") == "ill") + noise
    return table.assign(cost=cost.round(3))


def blobs(counts, seed=0):
    """Return three numeric inputs and the target `kind`, with `counts[label]` rows of each class."""
    rng = np.random.RandomState(seed)
    position = rng.permutation(np.repeat(np.arange(len(counts)), list(counts.values())))
    inputs = rng.normal(size=(len(counts), 3))[position] * 1.2 + rng.normal(size=(len(position), 3))
    return pd.DataFrame(inputs.round(3), columns=["a", "b", "c"]).assign(kind=np.array([*counts])[position])


def save(name, content):
    """Write a table as CSV, or text as it is, and return the file's name."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n")
    Path(name).write_bytes(content.encode())
    return name
