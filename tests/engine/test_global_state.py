"""What a fit inherits from the caller and leaves to the next, and what a failure keeps out of the cache."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from foldwise.engine import cold_start
from foldwise.engine.plan import Plan
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.models import clock
from foldwise.models.model import Model
from support import evaluate, study, value

X, Y = load_iris(return_X_y=True)


def test_the_callers_settings_reach_the_fit_and_its_cache_key():
    by_name = make_column_transformer(("passthrough", ["petal length (cm)"]))
    models = {"m": make_pipeline(StandardScaler(), by_name, LogisticRegression())}
    models |= {"spline_logistic": {}, "rbf_network": {}, "knn": {"scale": "minmax"}}
    data = {"d": load_iris(return_X_y=True, as_frame=True)}
    with sklearn.config_context(transform_output="pandas"):
        results = evaluate(data, models)
    assert set(results.fits.status) == {"ok"} and value(results, "m") > 0.9
    assert set(evaluate(data, {"m": models["m"]}).fits.status) == {"failed"}


def test_a_model_does_not_change_the_process_for_the_next():
    def meddle(X):
        np.seterr(all="raise")
        sklearn.set_config(transform_output="pandas")
        os.chdir("..")
        return np.asarray(X)

    def suffer(X, folder=os.getcwd()):  # noqa: B008
        assert type(X) is np.ndarray and os.getcwd() == folder
        return X + np.exp(-1e4 * np.ones(1))

    tree = DecisionTreeClassifier()
    models = {
        "meddler": make_pipeline(FunctionTransformer(meddle), tree),
        "next": make_pipeline(StandardScaler(), FunctionTransformer(suffer), tree),
    }
    assert set(evaluate({"d": (X, Y)}, models, workers=1).fits.status) == {"ok"}


class Hungry(ClassifierMixin, BaseEstimator):
    def __init__(self, depth=1):
        self.depth = depth

    def fit(self, X, y):
        if self.depth > 1 and Path("short").exists():
            raise MemoryError
        self.tree_ = DecisionTreeClassifier(max_depth=self.depth, random_state=0).fit(X, y)
        return self

    def predict(self, X):
        return self.tree_.predict(X)


def test_a_choice_that_a_failure_shaped_is_named_and_not_cached(capsys):
    depths = {"depth": [1, 3]}
    models = {"ours": {"estimator": Hungry(), "tune": depths}, "theirs": GridSearchCV(Hungry(), depths, cv=2)}
    Path("short").touch()
    starved = evaluate({"d": (X, Y)}, models)
    said = " ".join(capsys.readouterr().err.split())
    assert said.count("ours on d: The setting depth=3 was left out of the tuning: MemoryError") == 1
    assert "theirs on d: its own search left out a setting: MemoryError" in said
    assert all(value(starved, model) < 0.7 for model in models)
    Path("short").unlink()
    fed = evaluate({"d": (X, Y)}, models)
    assert all(value(fed, model) > 0.9 for model in models)


def test_a_shortcut_that_cannot_read_an_estimator_steps_aside():
    plan = Plan(study(datasets=["iris"], models={"svm_rbf": {"grid": {"C": [1, 10]}}}))
    [evaluation] = plan.study.evaluations

    def shared():
        groups = group_models(evaluation.models, evaluation.splits[0], plan.context(evaluation, ()))
        return [shortcut is not None for shortcut, _ in groups]

    for model in evaluation.models:
        vars(model.estimator).pop("probability", None)
    assert shared() == [True]
    for model in evaluation.models:
        del model.estimator.max_iter
    assert shared() == [False, False] and plan.shared_work()


def test_only_a_librarys_first_quick_fit_is_repeated(monkeypatch):
    monkeypatch.setattr(cold_start, "_fitted_kinds", set())
    tree = Model("tree", DecisionTreeClassifier())
    assert [cold_start.is_worth_repeating(tree, seconds) for seconds in (5, 0.01, 0.01)] == [
        False,
        True,
        False,
    ]
    for own in (Hungry(), make_pipeline(FunctionTransformer(lambda X: X), tree.estimator)):
        assert not cold_start.is_worth_repeating(Model("own", own), 0.01)


@pytest.mark.parametrize(("platform", "source"), [("win32", "perf_counter"), ("linux", "process_time")])
def test_windows_is_timed_by_a_finer_clock(monkeypatch, platform, source):
    with monkeypatch.context() as patch:
        patch.setattr(clock.sys, "platform", platform)
        assert getattr(time, source)() <= clock.work_seconds() <= getattr(time, source)()
