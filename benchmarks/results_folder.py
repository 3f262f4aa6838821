"""What scoring and writing a study costs, against scoring the same predictions with scikit-learn.

    python benchmarks/results_folder.py [folds] [loo] [many] [rows]

The predictions are random, so no model is fitted. Memory is the process's peak so far: name one workload
to get its own.
"""

from __future__ import annotations

import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn import metrics as sk

from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.write import DatasetFits, write_results

# data sets, models, rows, folds, repeats
WORKLOADS = {
    "folds": (3, 5, 300, 10, 10),
    "loo": (1, 1, 5000, 5000, 1),
    "many": (1, 1000, 300, 10, 10),
    "rows": (1, 1, 1_000_000, 10, 1),
    "smoke": (1, 2, 40, 2, 2),
}
PEER_SPLITS = 20  # scikit-learn scores this many, and its time is scaled up to all


def made_up(name: str, models: int, rows: int, folds: int, repeats: int) -> DatasetFits:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    splits = [
        Split(rows, np.sort(test), None, repeat, fold)
        for repeat in range(repeats)
        for fold, test in enumerate(np.array_split(rng.permutation(rows), folds))
    ]

    def outcome(split: Split) -> FitResult:
        proba = 1 / (1 + np.exp(rng.normal(1 - 2 * y[split.test])))
        scores = np.column_stack([1 - proba, proba])
        return FitResult(test=Predictions(scores.argmax(axis=1), scores, "proba"), fit_seconds=rng.random())

    scheme = {"name": "loo" if folds == rows else "repeated_kfold", "folds": folds, "repeats": repeats}
    record = DatasetRecord(
        name, "classification", rows, 1, name, name, scheme, classes=("a", "b"), positive="b"
    )
    outcomes = {f"model{at}": [outcome(split) for split in splits] for at in range(models)}
    return DatasetFits(record, RowData(y), splits, outcomes)


def peer_seconds_per_fit(dataset: DatasetFits) -> float:
    pairs = list(zip(dataset.splits, dataset.fits["model0"], strict=True))[:PEER_SPLITS]
    of_labels = (sk.accuracy_score, sk.balanced_accuracy_score, sk.precision_score, sk.recall_score)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        for split, fit in pairs:
            for metric in (*of_labels, sk.f1_score, sk.matthews_corrcoef):
                metric(dataset.row_data.y[split.test], fit.test.y_pred)
            for metric in (sk.roc_auc_score, sk.average_precision_score, sk.brier_score_loss):
                metric(dataset.row_data.y[split.test], fit.test.y_score[:, 1])
            sk.log_loss(dataset.row_data.y[split.test], fit.test.y_score, labels=[0, 1])
    return (time.process_time() - start) / len(pairs)


def run(workload: str) -> None:
    count, models, rows, folds, repeats = WORKLOADS[workload]
    datasets = [made_up(f"data{at}", models, rows, folds, repeats) for at in range(count)]
    records = [ModelRecord(name, name) for name in datasets[0].fits]
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        results = write_results(Path(folder), Settings(), records, datasets, {}, "")
        seconds = time.process_time() - start
        fits, scores = len(results.fits), len(results.scores)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    ratio = peer_seconds_per_fit(datasets[0]) * fits / seconds
    print(
        f"{workload}: {fits:,} fits, {scores:,} scores, peak {peak:,.0f} MB; {seconds:.2f} s of CPU, "
        f"{ratio:.1f} times as fast as ten scikit-learn metrics"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["folds", "loo", "many", "rows"]:
        run(name)
