"""Forests from the compiled builder are scikit-learn's own, and keep a true time."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone

from foldwise.data.build import from_arrays
from foldwise.engine.fitting import fit_alone, fit_models
from foldwise.engine.shortcuts import forests, tree_builder
from foldwise.engine.shortcuts.catalog import typical_split
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.work import FitContext
from foldwise.metrics.catalog import METRICS
from foldwise.models.model import Model, Preparation
from foldwise.models.size import model_bytes, model_size
from foldwise.resampling.schemes import SCHEMES
from foldwise.resampling.split import Split
from metrics_support import context_of
from support import evaluate, value

CLASSIFIERS = [ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier]
REGRESSORS = [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor]
ROWS, TEST = 60, np.arange(15)
PARAMETERS = {
    "max_depth": [3],
    "min_samples_split": [7, 0.2],
    "min_samples_leaf": [3, 0.07],
    "min_weight_fraction_leaf": [0.1],
    "max_features": [2, 0.8, "log2", None],
    "max_leaf_nodes": [5],
    "min_impurity_decrease": [0.02],
    "ccp_alpha": [0.03],
    "monotonic_cst": [[1, 0, -1, 0]],
    "bootstrap": [True, False],
    "max_samples": [30, 0.6],
}
OF_CLASSIFIERS = {
    "criterion": ["entropy", "log_loss"],
    "class_weight": ["balanced", "balanced_subsample", {0: 3.0, 1: 0.5}],
}
OF_REGRESSORS = {"criterion": ["absolute_error", "poisson"]}


def table(seed, classes):
    random = np.random.RandomState(seed)
    X = random.normal(size=(ROWS, 4)).round(1)
    signal = X[:, 0] + random.normal(size=ROWS)
    return X, np.argsort(np.argsort(signal)) * classes // ROWS if classes else np.exp(signal)


def split_data(X, y, weights=None, **context):
    task = "classification" if y.dtype.kind == "i" else "regression"
    dataset = from_arrays("d", X, y, task=task)
    dataset = replace(dataset, row_data=replace(dataset.row_data, fit_weight=weights))
    common = {"resampling": SCHEMES["kfold"](), "metric": METRICS["mae"], "metric_context": context_of(task)}
    context = FitContext("", seed=0, row_fields=frozenset(dataset.row_data.arrays()), **common | context)
    return SplitData(WorkerDataset(dataset), Split(ROWS, TEST), context)


def served(estimators, data, **fields):
    """Which of the estimators the shortcut served, after checking each against plain scikit-learn."""
    models = [Model("m", one, Preparation(impute="none"), **fields) for one in estimators]
    fits = dict(fit_models(models, data, lambda *_: None))
    inputs = data.preprocessed(models[0].preparation)
    assert sparse.issparse(inputs.X_train) == sparse.issparse(data.dataset.X)
    for position, model in enumerate(models):
        ours, alone = fits[position], fit_alone(model, data)
        assert (ours.reason, ours.warnings) == (alone.reason, alone.warnings)
        if ours.reason:
            continue
        np.testing.assert_array_equal(ours.predictions.y_pred, alone.predictions.y_pred)
        np.testing.assert_array_equal(ours.predictions.y_score, alone.predictions.y_score)
        assert model_size(ours.estimator) == model_size(alone.estimator)
        assert model_bytes(ours.estimator) == model_bytes(alone.estimator)
        if not ours.alone:
            plain = clone(model.estimator).fit(inputs.X_train, data.y, data.row_data.fit_weight)
            np.testing.assert_array_equal(ours.predictions.y_pred, plain.predict(inputs.X_predict))
    return [None if fits[i].reason else not fits[i].alone for i in range(len(models))]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=70)
@given(st.integers(0, 10_000))
def test_predictions_and_sizes_are_those_of_a_plain_forest(seed):
    random = np.random.RandomState(seed)

    def pick(options):
        return options[random.randint(len(options))]

    kind = pick(CLASSIFIERS + REGRESSORS)
    options = PARAMETERS | (OF_CLASSIFIERS if kind in CLASSIFIERS else OF_REGRESSORS)
    chosen = {name: pick(values) for name, values in options.items() if random.rand() < 0.35}
    X, y = table(seed, pick([2, 3]) if kind in CLASSIFIERS else 0)
    form = pick(["dense", "missing", "sparse", "lacks a class"])
    if form == "missing":
        X[random.rand(*X.shape) < 0.15] = np.nan
    elif form == "sparse":
        X = sparse.csr_matrix(np.where(abs(X) < 0.7, 0, X))
    elif form == "lacks a class" and kind in CLASSIFIERS:
        y = np.where(np.arange(ROWS) < 3, 0, y + 1)
        chosen |= {"class_weight": {1: 3.0}} if isinstance(chosen.get("class_weight"), dict) else {}
    data = split_data(X, y, pick([None, random.randint(0, 4, ROWS) / 2]))
    # scikit-learn refuses some of these mixtures. All that it fits must be served.
    assert False not in served([kind(size, random_state=seed, **chosen) for size in (6, 1)], data)


def forest(**parameters):
    return ensemble.RandomForestClassifier(**{"n_estimators": 5, "random_state": 0} | parameters)


def _wrong_leaves(self, seed, build=tree_builder.TreeGrower._build):
    nodes = build(self, seed)
    nodes.value[-1] += 1e-12
    return nodes


def _repeated_seed(self, count):
    return [self._fitted(self._template.random_state) for _ in range(count)]


def _wrong_sums(*arguments, means=tree_builder.running_means):
    return {size: mean[:, ::-1] for size, mean in means(*arguments).items()}


BREAKS = {
    "no bootstrap": (tree_builder.TreeGrower, "_row_weights", lambda *_: None),
    "wrong leaves": (tree_builder.TreeGrower, "_build", _wrong_leaves),
    "wrong seeds": (tree_builder.TreeGrower, "grow", _repeated_seed),
    "wrong sums": (tree_builder, "running_means", _wrong_sums),
    "names gone": (tree_builder, "compiled", object()),
    "too many rows": (forests, "MAX_ROWS", 44),
}


@pytest.mark.parametrize("case", BREAKS)
def test_a_broken_builder_steps_aside(case, monkeypatch):
    data = split_data(*table(0, 2))
    assert served([forest()], data) == [True]
    monkeypatch.setattr(*BREAKS[case])
    assert served([forest()], data) == [False]


def test_a_builder_that_cannot_be_imported_steps_aside(monkeypatch):
    monkeypatch.setitem(sys.modules, tree_builder.__name__, None)
    assert served([forest()], split_data(*table(0, 2))) == [False]


@pytest.mark.filterwarnings("ignore")
def test_what_it_cannot_prove_is_fitted_alone():
    X, y = table(0, 2)
    for parameters in ({"oob_score": True}, {"warm_start": True}, {"monotonic_cst": np.array([1, 0, 0, 0])}):
        assert served([forest(**parameters)], split_data(X, y)) == [False]
    assert served([forest()], split_data(X, y), labels=(1, 0)) == [False]
    timed = {"timed_split": Split(ROWS, TEST).fingerprint}
    for context in ({"share": False}, {"probes": (object(),)}, {"metric": METRICS["fit_seconds"]}, timed):
        assert served([forest(), forest(n_estimators=3)], split_data(X, y, **context)) == [False, False]


def test_the_callers_settings_hold():
    config = {"enable_metadata_routing": True, "transform_output": "pandas", "assume_finite": True}
    data = split_data(*table(0, 2), np.arange(1.0, ROWS + 1), sklearn_config=config)
    assert served([forest()], data) == [True]


def test_the_timed_split_is_of_typical_size():
    growing = [Split(ROWS, np.array([end]), np.arange(end)) for end in (10, 20, 30, 40, 50)]
    assert typical_split([Split(ROWS, TEST, np.arange(30), role="all"), *growing]) == growing[2].fingerprint


def small(**keys):
    return {"estimator": {"_target_": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 4}, **keys}


def test_a_study_keeps_its_predictions_and_sizes_and_times_one_split():
    X, y = table(0, 2)
    frame = pd.DataFrame({"level": list("abc") * 20, "x": X[:, 0], "z": X[:, 1], "y": y})
    inner = {"resampling": {"name": "kfold", "folds": 2}}
    models = {
        "plain": small(decide={"threshold": 0.3}),
        "sizes": small(grid={"n_estimators": [3, 5]}),
        "tuned": small(tune={"min_samples_leaf": [1, 5]}, tuning=inner, calibrate="sigmoid"),
        "rising": {"estimator": small()["estimator"] | {"monotonic_cst": [0, 1, 0]}},
    }
    datasets = [{"data": frame, "target": "y", "name": "d"}]
    shared, alone = (evaluate(datasets, models, share=share, workers=1) for share in (True, False))
    for model in shared.models:
        pd.testing.assert_frame_equal(shared.predictions("d", model), alone.predictions("d", model))
        fits = shared.fits[shared.fits.model == model]
        assert fits.fit_seconds.count() == 1 and fits.alone.sum() == (model != "tuned")
        assert value(shared, model, "fit_seconds") == fits.fit_seconds.mean()
    same = ["model_size", "model_bytes", "chosen"]
    pd.testing.assert_frame_equal(shared.fits[same], alone.fits[same])
    assert alone.fits.alone.all() and alone.fits.fit_seconds.notna().all()


def test_the_timed_split_gets_its_time_whatever_the_cache_holds():
    datasets, models = ["iris"], {"forest": small()}
    first = evaluate(datasets, models, workers=1)
    untimed = [pair for pair, timed in zip(first.splits("iris"), first.fits.alone, strict=True) if not timed]
    second = evaluate(datasets, models, untimed, workers=1)
    assert second.fits.fit_seconds.count() == 1
    assert (second.manifest["fits"]["computed"], second.manifest["fits"]["cached"]) == (1, 1)
