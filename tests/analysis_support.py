"""Results folders with known errors, times and sizes, written and compared by the real code."""

import json
import tempfile
from pathlib import Path

import numpy as np

from foldwise.analyses.registry import analyse
from foldwise.comparison.compare import compare_results
from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.write import DatasetFits, write_results

ROWS, FOLDS = 400, 4
SPLITS = [Split(ROWS, test, fold=fold) for fold, test in enumerate(np.arange(ROWS).reshape(FOLDS, -1))]
Y = np.arange(ROWS) % 2
METRICS = {"classification": "accuracy", "regression": "rmse"}


def cell(misses=0, alarms=0, seconds=1.0, size=10, bytes=1000, unit="leaves", **fields):
    """A model's fits, with that many missed positives and false alarms in each fold of 100 rows.

    A list gives a value for each fold. `seconds=None` stands for shared work.
    """
    fits = []
    for fold, split in enumerate(SPLITS):

        def own(value, fold=fold):
            return value[fold] if isinstance(value, list) else value

        y_pred, time = Y[split.test].copy(), np.nan if own(seconds) is None else own(seconds)
        y_pred[1::2][: own(misses)] = 0
        y_pred[0::2][: own(alarms)] = 1
        measures = {"model_size": own(size), "size_unit": own(unit), "model_bytes": bytes}
        timing = {"alone": own(seconds) is not None, "fit_seconds": time, "predict_seconds": time / 10}
        rest = {key: own(value) for key, value in fields.items()}
        fits.append(FitResult(test=Predictions(y_pred), **measures, **timing, **rest))
    return fits


def failed(**fields):
    return [*cell(**fields)[1:], FitResult("timeout", "too slow")]


def data(name, cells, task="classification", **fields):
    labels = {"classes": ("healthy", "ill"), "positive": "ill"} if task == "classification" else {}
    facts = {"family": fields.get("base", name), "train_rows": 300.0, **labels, **fields}
    record = DatasetRecord(name, task, ROWS, 1, name, "splits", {"name": "kfold", "folds": FOLDS}, **facts)
    return DatasetFits(record, RowData(Y if labels else Y.astype(float)), SPLITS, cells)


def stored(*datasets, machine=None, tune=None, **settings):
    models = [
        ModelRecord(
            name,
            name,
            estimator={"classification": "sklearn.dummy.DummyClassifier" if name == "dummy" else "my.Model"},
            keys={"classification": name},
            tune=tune or {},
        )
        for name in dict.fromkeys(name for dataset in datasets for name in dataset.fits)
    ]
    manifest = {"machine": {"benchmark_seconds": 0.003} if machine is None else machine}
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    return write_results(folder, Settings(**{"metrics": METRICS, **settings}), models, datasets, manifest, "")


def analyses_of(results):
    """As read back from JSON, so every test also shows that they can be stored."""
    return json.loads(json.dumps(analyse(results, compare_results(results)), allow_nan=False))


def analysed(kind, *datasets, **settings):
    """The first entry of one analysis, and its sentences as one text."""
    analysis = analyses_of(stored(*datasets, **settings))[kind]
    return analysis["entries"][0], " ".join(analysis["sentences"])
