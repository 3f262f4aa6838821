"""The first rounds of the longest LightGBM or XGBoost run are exactly a shorter run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from xgboost import XGBClassifier, XGBRegressor

from foldwise.data.build import from_arrays
from foldwise.engine.fitting import fit_alone, fit_models
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.work import FitContext
from foldwise.metrics.catalog import METRICS
from foldwise.models.model import EarlyStopping, Model, Preparation
from foldwise.models.size import model_size
from foldwise.resampling.schemes import SCHEMES
from foldwise.resampling.split import Split
from metrics_support import context_of
from support import evaluate

ROWS = 80
OF_BOTH = {"subsample": [0.7], "colsample_bytree": [0.3], "colsample_bynode": [0.5], "reg_alpha": [0.5]}
OF_LIGHTGBM = {"subsample_freq": [1, 2], "extra_trees": [True], "min_split_gain": [2.0], "num_leaves": [3]}
OF_XGBOOST = {"gamma": [2.0], "tree_method": ["exact", "approx"], "colsample_bylevel": [0.5]}


def table(seed, classes):
    random = np.random.RandomState(seed)
    X = random.normal(size=(ROWS, 4))
    signal = 2 * X[:, 0] + random.normal(size=ROWS)
    return X, np.argsort(np.argsort(signal)) * classes // ROWS if classes else signal


def runs(kind, sizes=(9, 1, 4), **parameters):
    quiet = {"verbose": -1, "min_child_samples": 5} if kind.__name__.startswith("LGBM") else {}
    return [kind(n_estimators=size, n_jobs=1, **{"random_state": 0} | quiet | parameters) for size in sizes]


def served(estimators, X, y, weights=None, metric="mae", **fields):
    """Which of the estimators shared work, after checking each against a fit of its own."""
    task = "classification" if y.dtype.kind == "i" else "regression"
    dataset = from_arrays("d", X, y, task=task)
    dataset = replace(dataset, row_data=replace(dataset.row_data, fit_weight=weights))
    row_fields = frozenset(dataset.row_data.arrays())
    context = FitContext("", SCHEMES["kfold"](), METRICS[metric], context_of(task), 0, row_fields=row_fields)
    data = SplitData(WorkerDataset(dataset), Split(ROWS, np.arange(15)), context)
    models = [Model("m", one, Preparation(impute="none"), **fields) for one in estimators]
    fits = dict(fit_models(models, data, lambda *_: None))
    for position, model in enumerate(models):
        ours, alone = fits[position], fit_alone(model, data)
        assert ours.reason == alone.reason == ""
        np.testing.assert_array_equal(ours.predictions.y_pred, alone.predictions.y_pred)
        np.testing.assert_array_equal(ours.predictions.y_score, alone.predictions.y_score)
        assert ours.alone or ours.size == model_size(alone.estimator)
    return [not fits[position].alone for position in range(len(models))]


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_predictions_and_sizes_are_those_of_a_shorter_run(seed):
    random = np.random.RandomState(seed)

    def pick(options):
        return options[random.randint(len(options))]

    kind = pick([LGBMClassifier, LGBMRegressor, XGBClassifier, XGBRegressor])
    options = OF_BOTH | (OF_LIGHTGBM if kind in (LGBMClassifier, LGBMRegressor) else OF_XGBOOST)
    chosen = {name: pick(values) for name, values in options.items() if random.rand() < 0.4}
    X, y = table(seed, pick([2, 3]) if kind in (LGBMClassifier, XGBClassifier) else 0)
    X = pick([X, np.where(random.rand(*X.shape) < 0.15, np.nan, X), sparse.csr_matrix(X.clip(0))])
    weights = pick([None, random.randint(1, 4, ROWS) / 2])
    assert all(served(runs(kind, random_state=seed, **chosen), X, y, weights))


def test_rounds_that_find_no_split_still_count():
    X, y = table(0, 0)
    estimators = runs(LGBMRegressor, (20, 10, 5), colsample_bytree=0.25, min_split_gain=40.0)
    trees = [estimator.fit(X[15:], y[15:]).n_estimators_ for estimator in estimators]
    assert trees[1] < trees[0] < 10  # so the first ten trees are more than the first ten rounds
    assert all(served(estimators, X, y))


@pytest.mark.filterwarnings("ignore")
def test_what_is_not_a_prefix_is_fitted_alone():
    X, y = table(0, 2)
    for estimators in (
        runs(LGBMClassifier, (4, 2), boosting_type="dart"),
        runs(LGBMClassifier, (4, 2), num_iterations=3),
        runs(XGBClassifier, (4, 2), booster="gblinear"),
        runs(XGBClassifier, (4, 2), rate_drop=0.5),
    ):
        assert not any(served(estimators, X, y))
    assert not any(served(runs(LGBMClassifier), X, y, early_stopping=EarlyStopping()))
    assert not any(served(runs(LGBMClassifier), X, y, metric="model_bytes"))


def test_a_study_keeps_its_predictions_and_times_one_split():
    X, y = table(0, 2)
    frame = pd.DataFrame({"level": list("abcd") * 20, "x": X[:, 0], "z": X[:, 1], "y": y})
    estimator = {"monotone_constraints": [0, 1, 0], "min_child_samples": 5}
    models = {"lightgbm": {"estimator": estimator, "grid": {"n_estimators": [2, 6]}}}
    datasets = [{"data": frame, "target": "y", "name": "d"}]
    shared, alone = (evaluate(datasets, models, share=share, workers=1) for share in (True, False))
    for model in shared.models:
        pd.testing.assert_frame_equal(shared.predictions("d", model), alone.predictions("d", model))
    assert shared.fits.model_size.equals(alone.fits.model_size)
    assert shared.fits.groupby("model").fit_seconds.count().tolist() == [1, 1]
