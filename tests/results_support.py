"""Real results folders, made from plain scikit-learn fits.

    results = make_results(tmp_path / "study", {"iris": load_iris(return_X_y=True)}, {"lda": LDA()})

A data set is (X, y) or (X, y, options). Options are `groups`, `resampling`, and any field of DatasetRecord,
such as positive, costs, family or variant. A model runs on the data sets of its task, and one that raises
gives a failed cell. `points` gives grid points by model name. Other keywords are fields of Settings.
"""

import hashlib
import pickle
import time

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, StratifiedKFold, TimeSeriesSplit

from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.write import DatasetFits, write_results


def make_results(folder, datasets, models, resampling=None, *, extra_metrics=(), points=None, **settings):
    fitted = [fit_dataset(name, data, models, resampling) for name, data in datasets.items()]
    records = [model_record(name, model, (points or {}).get(name)) for name, model in models.items()]
    return write(folder, fitted, records, extra_metrics=extra_metrics, **settings)


def write(folder, fitted, records=None, *, extra_metrics=(), **settings):
    """Write DatasetFits, which may hold outcomes that were made up or altered."""
    names = dict.fromkeys(name for one in fitted for name in one.fits)
    records = records or [ModelRecord(name, name, keys={"classification": name}) for name in names]
    defaults = {"classification": "accuracy", "regression": "rmse"}
    settings.setdefault("metrics", {one.record.task: defaults[one.record.task] for one in fitted})
    fits = [
        fit
        for one in fitted
        for cell in one.fits.values()
        for split, fit in zip(one.splits, cell, strict=True)
        if split.role == "outer"
    ]
    failed = sum(fit.status != "ok" for fit in fits)
    manifest = {
        "versions": {"foldwise": "1.0.0"},
        "machine": {"benchmark_seconds": 0.1},
        "created": "2026-01-01T00:00:00+00:00",
        "seconds": 1.0,
        "command": "foldwise study.yaml",
        "fits": {"planned": len(fits), "computed": len(fits) - failed, "cached": 0, "failed": failed},
        "left_out": [],
    }
    folder.mkdir(parents=True, exist_ok=True)
    return write_results(folder, Settings(**settings), records, fitted, manifest, "seed: 0\n", extra_metrics)


def model_record(name, estimator, point=None):
    task = "classification" if is_classifier(estimator) else "regression"
    kind = type(estimator)
    defaults = kind().get_params() if "steps" not in estimator.get_params() else estimator.get_params()
    return ModelRecord(
        name,
        base=name.partition("(")[0] if point else name,
        estimator={task: f"{kind.__module__}.{kind.__name__}"},
        keys={task: _digest(repr(estimator).encode())},
        params={
            key: value
            for key, value in estimator.get_params().items()
            if repr(value) != repr(defaults.get(key))
        },
        point=point or {},
    )


def fit_dataset(name, data, models, resampling=None):
    X, y, options = np.asarray(data[0]), np.asarray(data[1]), dict(*data[2:])
    task = options.pop("task", "regression" if y.dtype.kind == "f" else "classification")
    groups = options.pop("groups", None)
    groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
    scheme = _scheme(options.pop("resampling", resampling))
    if task == "classification":
        labels, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
        options["classes"] = tuple(str(label) for label in labels)
        options["label_type"] = {"i": "int", "f": "float", "b": "bool"}.get(labels.dtype.kind, "text")
        if len(labels) == 2:
            options.setdefault("positive", options["classes"][int(sizes[1] <= sizes[0])])
    splits = options.pop("splits", None) or draw(scheme, y, groups, task)
    record = DatasetRecord(
        name,
        task,
        *X.shape,
        fingerprint=_digest(X.tobytes() + y.tobytes()),
        splits_fingerprint=_digest("".join(split.fingerprint for split in splits).encode()),
        resampling=scheme,
        train_rows=float(np.mean([split.train_size for split in splits])),
        **options,
    )
    outcomes = {
        model: [_fit(estimator, X, y, split, record) for split in splits]
        for model, estimator in models.items()
        if is_classifier(estimator) == (task == "classification")
    }
    return DatasetFits(record, RowData(y, groups), splits, outcomes)


def draw(scheme, y, groups=None, task="classification"):
    rows, name = len(y), scheme["name"]
    if name == "bootstrap":
        bags = np.random.default_rng(0).integers(rows, size=(scheme["replicates"], rows))
        splits = [Split(rows, np.setdiff1d(np.arange(rows), bag), bag, at) for at, bag in enumerate(bags)]
        return [*splits, Split(rows, np.arange(rows), np.arange(rows), role="all")]
    splits = []
    for repeat in range(scheme.get("repeats", 1)):
        kind = GroupKFold if groups is not None else StratifiedKFold if task == "classification" else KFold
        splitter = kind(scheme.get("folds", 3), shuffle=True, random_state=repeat)
        splitter = {"loo": LeaveOneOut(), "time_series": TimeSeriesSplit(scheme.get("folds", 3))}.get(
            name, splitter
        )
        pairs = list(splitter.split(y, y, groups))[: 1 if name in ("holdout", "predefined") else None]
        splits += [Split(rows, test, train, repeat, fold) for fold, (train, test) in enumerate(pairs)]
    return splits


def _scheme(resampling):
    given = {"name": resampling} if isinstance(resampling, str) else resampling or {"name": "kfold"}
    defaults = {
        "kfold": {"folds": 5},
        "repeated_kfold": {"folds": 5, "repeats": 2},
        "five_by_two": {"folds": 2, "repeats": 5},
        "bootstrap": {"replicates": 20, "estimate": "b632"},
    }
    scheme = defaults.get(given["name"], {}) | given
    folds = f"{scheme['folds']}-fold " if "folds" in scheme else ""
    return {"description": folds + scheme["name"]} | scheme


def _fit(estimator, X, y, split, record):
    started = time.process_time()
    try:
        fitted = clone(estimator).fit(X[split.train], y[split.train])
    except Exception as error:
        return FitResult("failed", f"{type(error).__name__}: {error}")
    fit_ended = time.process_time()
    test = _predict(fitted, X[split.test], len(record.classes))
    predict_seconds = time.process_time() - fit_ended
    in_bag = record.resampling["name"] == "bootstrap" and split.role == "outer"
    size, unit = (fitted.get_n_leaves(), "leaves") if hasattr(fitted, "get_n_leaves") else (np.nan, "")
    return FitResult(
        test=test,
        train=_predict(fitted, X[split.train], len(record.classes)) if in_bag else None,
        fit_seconds=fit_ended - started,
        predict_seconds=predict_seconds,
        model_size=float(size),
        size_unit=unit,
        model_bytes=float(len(pickle.dumps(fitted))),
    )


def _predict(fitted, X, classes):
    if hasattr(fitted, "predict_proba"):
        kind, known, scores = "proba", fitted.predict_proba(X), np.zeros((len(X), classes))
    elif hasattr(fitted, "decision_function"):
        kind, known, scores = "decision", fitted.decision_function(X), np.full((len(X), classes), -np.inf)
    else:
        return Predictions(fitted.predict(X))
    scores[:, fitted.classes_] = known if known.ndim == 2 else np.column_stack([-known, known])
    return Predictions(fitted.predict(X), scores, kind)


def _digest(content):
    return hashlib.sha256(content).hexdigest()[:32]
