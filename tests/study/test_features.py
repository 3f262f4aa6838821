"""Feature sets, against models on a file that has only those columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import foldwise
from foldwise import InputError
from foldwise.engine.fitting import fit_alone
from foldwise.engine.plan import Plan
from foldwise.engine.saving import SaveModel
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.models.sources import Sources
from foldwise.study.models import ModelBuilder
from support import THREE_FOLDS, call, evaluate, study

random = np.random.RandomState(0)
DATA = pd.DataFrame({"marker": random.normal(size=90), "site": random.choice(list("abc"), 90)}).round(3)
DATA["seen"] = pd.date_range("2020-01-01", periods=90, freq="5D").astype(str)
DATA["age"] = random.randint(20, 80, 90)
DATA["y"] = np.where(DATA.marker + random.normal(size=90) / 4 > 0, "ill", "well")
SETS = {"all": {}, "routine": {"drop": ["marker", "seen"]}}
MODELS = {
    "dummy": {},
    "logistic": {"tune": {"C": [0.1, 1]}},
    "knn": {"grid": {"n_neighbors": [3, 5]}},
    "boosting": {"encode": "none", "estimator": {"max_iter": 3, "min_samples_leaf": 3}},
}


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    DATA.to_csv(path := tmp_path_factory.mktemp("features") / "d.csv", index=False)
    return {"path": str(path), "target": "y"}


def test_a_feature_set_is_the_model_without_those_columns_and_the_analysis_has_the_paired_test(entry):
    results = evaluate([entry], MODELS, feature_sets=SETS, workers=1)
    fewer = evaluate([entry | {"drop": ["marker", "seen"]}], MODELS, workers=1)
    assert len(results.models) == 9 and "dummy" in results.models
    for name in ("logistic", "knn(n_neighbors=3)", "boosting"):
        crossed = f"{name[:-1]}, features=routine)" if "(" in name else f"{name}(features=routine)"
        pd.testing.assert_frame_equal(results.predictions("d", crossed), fewer.predictions("d", name))

    findings = results.analyse(control="dummy")["feature_sets"]
    row = findings["entries"][0]["differences"][0]
    pairs = results.compare().per_dataset["d"]
    [pair] = [
        p for p in pairs if (p["a"], p["b"]) == ("logistic(features=all)", "logistic(features=routine)")
    ]
    assert [row["diff"], row["low"], row["p"]] == pytest.approx([-pair["diff"], -pair["high"], pair["p"]])
    assert row["high"] < 0
    assert "from all to routine changes the accuracy of logistic by −0." in findings["sentences"][0]
    page = (results.folder / "report.html").read_text()
    assert "Operating points of knn" in page and "Operating points of logistic" not in page
    again = evaluate(None, None, None, experiment=results.folder / "study.yaml", workers=1)
    assert again.models == results.models


def test_the_command_line_sweeps_named_sets(entry, tmp_path):
    sets = "feature_sets={all:{},routine:{drop:[marker]},unused:{keep:[age]}}"
    words = [entry["path"], "target=y", "model=lda", "model.features=all,routine", "resampling=holdout", sets]
    assert call("-m", *words, "workers=1", f"out={tmp_path / 'out'}") == 0
    models = foldwise.load(tmp_path / "out").models
    assert {name: model.features for name, model in models.items()} == {
        "lda(features=all)": "",
        "lda(features=routine)": "drop marker",
    }


def test_the_closed_form_of_leave_one_out_takes_the_features():
    X, y = random.normal(size=(12, 3)), random.normal(size=12)
    results = evaluate({"d": (X, y)}, {"linear": {"features": {"keep": ["x0", "x2"]}}}, "loo", workers=1)
    plain = cross_val_predict(LinearRegression(), X[:, [0, 2]], y, cv=results.splits("d"))
    np.testing.assert_allclose(results.predictions("d", "linear").y_pred, plain)


@pytest.mark.parametrize("settings", [{"preset": "logistic"}, MODELS["boosting"] | {"preset": "boosting"}])
def test_a_saved_model_needs_only_its_own_columns(entry, settings):
    models = {"m": settings | {"features": {"keep": ["site", "age", "seen (month)"]}}}
    built = study(datasets=[entry], models=models, resampling=THREE_FOLDS)
    [evaluation] = built.evaluations
    data = SplitData(
        WorkerDataset(evaluation.dataset), evaluation.splits[0], Plan(built).context(evaluation, ())
    )
    fitted = fit_alone(evaluation.models[0], data)
    saved = pickle.loads(
        SaveModel(Sources({}), "all rows").examine(evaluation.models[0], fitted, data).tobytes()
    )
    rows = DATA.iloc[data.split.test][["age", "seen", "site"]]
    np.testing.assert_allclose(saved.predict_proba(rows), fitted.predictions.y_score)
    assert len(saved.predict(rows.assign(site="new"))) == len(rows)


def test_a_model_that_keeps_some_inputs_still_meets_the_noise(entry):
    built = study(datasets=[entry], models={"lda": {"features": {"keep": "age"}}}, noise={"attributes": 2})
    assert built.evaluations[1].models[0].preparation.features.keep == ("age", "noise1", "noise2")


def test_a_name_that_only_another_data_set_has_is_a_warning(entry):
    built = study(datasets=[entry, "iris"], models=["lda"], feature_sets=SETS)
    codes = [[notice["code"] for notice in evaluation.record.notices] for evaluation in built.evaluations]
    assert ["absent_features" in found for found in codes] == [False, True]


class OwnFeatures(ClassifierMixin, BaseEstimator):
    def __init__(self, features=1):
        self.features = features

    fit = predict = lambda self, *_: self


def test_an_estimators_own_parameter_called_features_can_still_be_varied():
    built = study(datasets=["iris"], models={"m": {"estimator": OwnFeatures(), "grid": {"features": [2, 3]}}})
    assert [model.estimator.features for model in built.evaluations[0].models] == [2, 3]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"feature_sets": {"a": {"drop": ["markr"]}}}, "'markr', which is not an input of 'd'. Did you mean"),
        ({"feature_sets": {"a": {"keep": ["y"]}}}, "'y', which is not an input"),
        ({"feature_sets": {"a": {"keep": ["age"], "drop": ["age"]}}}, "leave no input"),
        ({"feature_sets": {"a": {"keep": []}}}, "List columns"),
        ({"feature_sets": {"a": ["age"]}}, "feature_sets.a is"),
        ({"feature_sets": {"drop": ["age"]}}, "Name each set"),
        ({"feature_sets": SETS, "models": {"lda": {"features": "rutine"}}}, "Did you mean 'routine'"),
    ],
)
def test_faulty_features_are_refused(entry, settings, message):
    with pytest.raises(InputError, match=message):
        study(**{"datasets": [entry], "models": ["lda"], **settings})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tune": {"ccp_alpha": {"log_uniform": [0.1, 1]}}}, "cannot be drawn from"),
        ({"grid": {"ccp_alpha": {"loguniform": [0.1, 1]}}}, "cannot be drawn from"),
        ({"tune": {"ccp_alpha": {"beta": [1, 2]}}}, "takes a single value"),
        ({"grid": {"class_weight": [None, "balanced"]}}, "class_weight has no effect"),
        ({"tune": {"class_weight": [None, "balanced"]}}, "class_weight has no effect"),
        ({"grid": {"decide": [0.3, 0.5]}}, "decide has no effect"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        study(datasets=["diabetes"], models={"tree": settings})


def test_a_classifiers_parameter_is_a_warning_where_another_data_set_uses_it():
    built = study(
        datasets=["iris", "diabetes"], models={"tree": {"grid": {"class_weight": [None, "balanced"]}}}
    )
    codes = [[notice["code"] for notice in evaluation.record.notices] for evaluation in built.evaluations]
    assert [found.count("unused_setting") for found in codes] == [0, 1]


@pytest.mark.parametrize("kind", ["grid", "tune"])
def test_too_many_settings_are_refused_before_their_models_are_built(kind, monkeypatch):
    monkeypatch.delattr(ModelBuilder, "for_task")
    models = {"svm_rbf": {kind: {"C": [1, 2, 3], "gamma": [1, 2, 3]}}}
    with pytest.raises(InputError, match="at least 27 fits"):
        study(datasets=["iris"], models=models, resampling=THREE_FOLDS, limits={"fits": 20})
