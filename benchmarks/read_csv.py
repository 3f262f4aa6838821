"""The time to load a large CSV file as a data set, against pandas.read_csv alone.

    python benchmarks/read_csv.py [rows] [columns]

Two files are read: one of fractions only, and one as users have them, with whole numbers, levels and gaps.
Each reader runs in turn and its best time counts. All use the threads that they take by default. Arrow's
parser, on which ours is built, runs with its default options; ours are somewhat faster. The exit status
is 1 if a ratio is above the target.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from foldwise.data.build import load_file
from foldwise.limits import Limits

TARGET_RATIO = 2.5
REPEATS = 3


def write_file(path: Path, rows: int, columns: int, mixed: bool) -> None:
    random = np.random.default_rng(0)
    table = {}
    for j in range(columns - 1):
        if mixed and j % 10 == 0:
            values = random.choice(["north", "south", "east", "west"], rows)
        elif mixed and j % 10 in (1, 2):
            values = random.integers(0, 1000, rows)
        else:
            values = random.normal(size=rows).round(6)
        table[f"x{j}"] = pa.array(values, mask=random.random(rows) < 0.01 if mixed else None)
    table["outcome"] = pa.array(random.choice(["ill", "healthy"], rows))
    csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none"))


def check_agreement(path: Path) -> None:
    dataset = load_file({"path": path, "target": "outcome"}, path.parent, Limits())
    frame = pd.read_csv(path, nrows=10_000)
    numeric = [j for j, column in enumerate(dataset.columns) if column.kind == "numeric"]
    np.testing.assert_allclose(dataset.X[: len(frame), numeric], frame.select_dtypes("number"), rtol=1e-14)


def seconds(read: Callable[[], object]) -> float:
    started = time.perf_counter()
    read()
    return time.perf_counter() - started


def best_times(path: Path) -> np.ndarray:
    readers = (
        lambda: load_file({"path": path, "target": "outcome"}, path.parent, Limits()),
        lambda: pd.read_csv(path),
        lambda: csv.read_csv(path),
    )
    return np.min([[seconds(read) for read in readers] for _ in range(REPEATS)], axis=0)


def main(rows: int = 1_000_000, columns: int = 50) -> int:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for kind in ("fractions", "mixed"):
            write_file(path, rows, columns, mixed=kind == "mixed")
            check_agreement(path)
            ours, theirs, arrow = best_times(path)
            ratios.append(ours / theirs)
            print(
                f"{rows:,} x {columns}, {kind}, {path.stat().st_size / 1e6:.0f} MB: load_file {ours:.2f} s, "
                f"pandas.read_csv {theirs:.2f} s, ratio {ratios[-1]:.2f} (target {TARGET_RATIO}); "
                f"Arrow's parser alone {arrow / theirs:.2f}"
            )
    return int(max(ratios) > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
