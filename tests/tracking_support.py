"""Small real results folders, and plain MLflow to read back what was made of them."""

import json
import socket
import time
from dataclasses import replace

import numpy as np
import psutil
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier

from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.write import DatasetFits, write_results

DATA = {"iris": load_iris, "wine": load_wine, "diabetes": load_diabetes}
MODELS = {
    "lda": LinearDiscriminantAnalysis(),
    "dummy": DummyClassifier(),
    "ridge": Ridge(),
    "broken": LogisticRegression(C=-1),
    **{f"knn(n_neighbors={k})": KNeighborsClassifier(k) for k in range(1, 61)},
}
KNN = [name for name in MODELS if name.startswith("knn")]
TIMEOUT = 180  # seconds, for a busy machine


def write_study(
    folder, datasets=("iris",), models=("lda", KNN[4]), *, folds=3, repeats=1, labels=None, **settings
):
    """A results folder from real fits. `folds=None` leaves one out."""
    settings = replace(Settings(metrics={"classification": "accuracy", "regression": "rmse"}), **settings)
    folder.mkdir(parents=True)
    results = [_fit_dataset(name, models, folds, repeats, labels) for name in datasets]
    manifest = {"created": "2026-01-02T03:04:05+00:00", "seconds": 2.5}
    stored = write_results(
        folder, settings, [_record(name) for name in models], results, manifest, "seed: 0\n"
    )
    (folder / "report.html").write_text("<h1>The report</h1>")
    comparison = {"task": "classification", "verdict": f"{models[0]} is best.", "best": models[0]}
    comparison |= {name: getattr(settings, name) for name in ("alpha", "control", "rope")}
    comparison["metric"] = settings.metrics["classification"]
    (folder / "comparison.json").write_text(json.dumps({"comparisons": [comparison]}))
    return stored


def _record(name):
    kind, tasks = type(MODELS[name]), ("classification", "regression")
    point = {"n_neighbors": MODELS[name].n_neighbors} if name in KNN else {}
    path = dict.fromkeys(tasks, f"{kind.__module__}.{kind.__name__}")
    return ModelRecord(
        name, name.partition("(")[0], estimator=path, keys=dict.fromkeys(tasks, name), point=point
    )


def _fit_dataset(name, models, folds, repeats, labels):
    X, y = DATA[name](return_X_y=True)
    classes = () if name == "diabetes" else labels or ("a", "b", "c")
    size = folds or len(y)
    scheme = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=0) if folds else KFold(size)
    splits = [Split(len(y), test, None, *divmod(at, size)) for at, (_, test) in enumerate(scheme.split(X))]
    resampling = {"name": "repeated_kfold", "folds": folds, "repeats": repeats} if folds else {"name": "loo"}
    task = "classification" if classes else "regression"
    columns = tuple({"name": f"x{at}", "kind": "numeric"} for at in range(X.shape[1]))
    record = DatasetRecord(
        name, task, *X.shape, name, f"{folds}x{repeats}", resampling, classes=classes, columns=columns
    )
    fits = {model: [_fit_split(MODELS[model], X, y, split) for split in splits] for model in models}
    return DatasetFits(record, RowData(y), splits, fits)


def _fit_split(estimator, X, y, split):
    started = time.process_time()
    try:
        fitted = clone(estimator).fit(X[split.train], y[split.train])
    except ValueError as error:
        return FitResult("failed", str(error))
    predictions = Predictions(np.asarray(fitted.predict(X[split.test])))
    return FitResult(test=predictions, fit_seconds=time.process_time() - started)


def client_of(uri):
    from mlflow import MlflowClient

    return MlflowClient(uri.replace("postgresql://", "postgresql+psycopg2://"))


def runs_in(client, experiment="foldwise", query=""):
    """By name. Two runs of one name fail the test."""
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], query)
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs)
    return by_name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition, pause=0.02):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result
