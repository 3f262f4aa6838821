"""The time to compare many models on many data sets, from a CSV file to comparison.json.

    python benchmarks/compare_many.py [models] [datasets]

Scores have three decimals, so ties are common and few pairs share an exact Wilcoxon distribution. SciPy's
studentized range is timed on a sample of the same pairs. The exit status is 1 if the comparison takes longer
than the target.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from foldwise.comparison.compare import compare_table, write_comparison
from foldwise.comparison.schema import Comparison
from foldwise.score_tables.reader import read_score_table
from foldwise.stats.blocked import tukey

TARGET_SECONDS = 10
SAMPLED_PAIRS = 50


def make_scores(models: int, datasets: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    skill = np.linspace(0, 0.03, models)
    scores = random.uniform(0.6, 0.85, (datasets, 1)) + skill + random.normal(0, 0.02, (datasets, models))
    return pd.DataFrame(scores.round(3)).rename(index="d{}".format, columns="m{}".format)


def compare(scores: pd.DataFrame, folder: Path) -> tuple[Comparison, float]:
    scores.to_csv(folder / "scores.csv", index_label="dataset")
    started = time.perf_counter()
    comparisons = compare_table(read_score_table(folder / "scores.csv"))
    write_comparison(comparisons, folder / "comparison.json")
    return comparisons[0], time.perf_counter() - started


def against_scipy(scores: pd.DataFrame) -> str:
    test, (a, b) = tukey(scores.to_numpy()), np.triu_indices(scores.shape[1], k=1)
    sample = np.random.default_rng(0).permutation(len(a))[:SAMPLED_PAIRS]
    q = np.abs(test.means[a] - test.means[b])[sample] * test.blocks**0.5 / test.residual_sd
    started = time.perf_counter()
    ours = test.p(a, b)
    middle = time.perf_counter()
    theirs = stats.studentized_range.sf(q, scores.shape[1], test.df)
    ratio = (time.perf_counter() - middle) / len(sample) / ((middle - started) / len(a))
    return (
        f"{ratio:,.0f} times as fast as SciPy's, largest difference {np.abs(ours[sample] - theirs).max():.1e}"
    )


def main(models: int = 100, datasets: int = 100) -> int:
    scores = make_scores(models, datasets)
    with tempfile.TemporaryDirectory() as folder:
        comparison, seconds = compare(scores, Path(folder))
    print(f"{models} models on {datasets} data sets: {seconds:.2f} s (target {TARGET_SECONDS} s)")
    print(f"{len(comparison['pairs']):,} pairs, {len(comparison['groups']):,} groups")
    print(f"Tukey's p-values: {against_scipy(scores)}")
    return int(seconds > TARGET_SECONDS)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(*map(int, sys.argv[1:])))
