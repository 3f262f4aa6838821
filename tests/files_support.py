"""A small table with every kind of column, and short ways to load files."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.build import load_file
from foldwise.limits import Limits


def visits(rows=40):
    random = np.random.default_rng(1)
    weight = random.normal(70, 9, rows).round(2)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 80, rows),
            "weight": weight,
            "income": random.uniform(500, 60_000, rows).round(2),
            "city": random.choice(["Zürich", "Köln", "São Paulo"], rows),
            "outcome": np.where(weight + random.normal(0, 9, rows) > 73, "ill", "healthy"),
        }
    )
    frame.loc[3, "weight"] = np.nan
    return frame


def write(content, name="data.csv"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def load(path, limits=None, **entry):
    return load_file({"path": path, **entry}, Path.cwd(), limits or Limits())


def load_text(content, **entry):
    return load(write(content), **{"target": "y", **entry})


def load_columns(entry=None, **columns):
    """A file of these columns, with an alternating target unless one is given."""
    rows = len(next(iter(columns.values())))
    frame = pd.DataFrame({"y": ["a", "b"] * (rows // 2) + ["a"] * (rows % 2), **columns})
    return load_text(frame.to_csv(index=False, sep="\t"), **(entry or {}))


def column(dataset, name):
    values = dataset.X[:, names(dataset).index(name)]
    return values.toarray().ravel() if sparse.issparse(values) else values


def names(dataset):
    return [item.name for item in dataset.columns]


def said(notices, code):
    return " ".join(notice.message for notice in notices if notice.code == code)
