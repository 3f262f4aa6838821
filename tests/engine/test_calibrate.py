"""`calibrate`, against scikit-learn's CalibratedClassifierCV on the same inner splits."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from foldwise import InputError
from foldwise.engine.plan import Fit, Plan
from foldwise.engine.run import run_rounds
from foldwise.engine.saving import SaveModel
from foldwise.models.sources import Sources
from foldwise.report.methods import describe_methods
from foldwise.resampling.draw import inner_splits
from support import THREE_FOLDS, evaluate, study, value

random = np.random.RandomState(0)
TWO_FOLDS, TUNING = {"name": "kfold", "folds": 2}, {"resampling": THREE_FOLDS}
METHODS = ("sigmoid", "isotonic")


def entry(name, classes, **keys):
    y = random.randint(classes, size=120)
    frame = pd.DataFrame(random.normal(size=(120, 2)) + y[:, None], columns=["a", "b"]).assign(y=y)
    extra = {"w": random.gamma(2, 1, 120), "site": np.arange(120) // 4}
    frame.assign(**{column: extra[column] for column in keys.values()}).to_csv(f"{name}.csv", index=False)
    return {"path": f"{name}.csv", "target": "y", **keys}


def test_probabilities_equal_scikit_learns_with_weights_groups_and_many_classes():
    estimators = {
        "logistic": LogisticRegression(),  # it has both kinds of score
        "bayes": GaussianNB(),
        "svm": SVC(),
        "boosted": GradientBoostingClassifier(n_estimators=2, max_depth=1, random_state=0),
    }
    models = {
        f"{name}_{method}": {"estimator": estimator, "calibrate": method, "tuning": TUNING}
        for name, estimator in estimators.items()
        for method in METHODS
    }
    models["svm_isotonic"]["tune"] = {"C": [1, 100]}
    models["boosted_sigmoid"]["tune"] = {"n_estimators": [2, 4]}
    entries = [entry("two", 2, weight="w", group="site"), entry("three", 3)]
    results = evaluate(entries, models, TWO_FOLDS, metric="log_loss")
    for evaluation in study(datasets=entries, models=models, resampling=TWO_FOLDS).evaluations:
        data, split = evaluation.dataset, evaluation.splits[0]
        rows = data.row_data.take(split.train)
        inner = inner_splits(evaluation.models[0].inner, evaluation.resampling, data, split.train, rows.y, 0)
        if rows.groups is not None:
            assert all(set(rows.groups[one.train]).isdisjoint(rows.groups[one.test]) for one in inner)
        for name, model in models.items():
            chosen = results.fits.query("dataset == @data.name and model == @name").chosen.iloc[0]
            estimator = type(model["estimator"])(**model["estimator"].get_params() | chosen)
            folds = [(one.train, one.test) for one in inner]
            plain = CalibratedClassifierCV(estimator, method=model["calibrate"], cv=folds, ensemble=False)
            plain.fit(data.X[split.train], rows.y, rows.fit_weight)
            found = results.predictions(data.name, name).query("fold == 0").filter(like="proba_").to_numpy()
            assert found == pytest.approx(plain.predict_proba(data.X[split.test]), abs=1e-5), name
    paragraph = describe_methods([], results).paragraph
    assert "svm_isotonic and boosted_isotonic were calibrated by isotonic regression" in paragraph


@pytest.mark.parametrize("decide", [0.3, {"tune": "f1"}, "min_cost"])
def test_decisions_act_on_calibrated_probabilities_and_a_saved_model_repeats_both(decide):
    by_name = make_pipeline(StandardScaler(), FunctionTransformer(lambda frame: frame[["x0"]]), SVC())
    model = {"estimator": by_name, "calibrate": "sigmoid", "decide": decide, "tuning": TUNING}
    costs = {1: {0: 4}, 0: {1: 1}}
    plan = Plan(study(datasets=[entry("d", 2) | {"positive": 1}], models={"m": model}, costs=costs))
    [evaluation] = plan.study.evaluations
    fit = Fit(
        evaluation, evaluation.models[0], evaluation.splits[0], (SaveModel(Sources({}), "the training rows"),)
    )
    with sklearn.config_context(transform_output="pandas"):  # the saved model must keep this too
        run_rounds(plan, [[fit]])
    result = plan.results[fit]
    assert result.test.score_kind == "proba" and 0 < result.chosen["threshold"] < 1
    assert (result.test.y_pred == (result.test.y_score[:, 1] >= result.chosen["threshold"])).all()
    saved, rows = pickle.loads(result.extras[SaveModel.name]), pd.read_csv("d.csv").iloc[fit.split.test]
    assert saved.predict(rows).tolist() == result.test.y_pred.tolist()
    assert saved.predict_proba(rows).to_numpy() == pytest.approx(result.test.y_score)


def test_noise_stays_at_chance():
    noise = np.random.RandomState(1)
    data = {"d": (noise.normal(size=(600, 10)), noise.permutation(np.arange(600) % 2))}
    model = {
        "preset": "tree",
        "estimator": {"min_samples_leaf": 3},
        "decide": {"tune": "f1"},
        "tuning": TUNING,
    }
    results = evaluate(data, {method: model | {"calibrate": method} for method in METHODS})
    for method in METHODS:
        assert value(results, method, "roc_auc") < 0.57 and value(results, method) < 0.57
        assert 0.68 < value(results, method, "log_loss") < 0.8  # ln 2 is the least that noise allows


def test_a_class_with_one_row_and_a_time_order_are_no_obstacle():
    y = np.append(2, np.arange(89) % 2)
    data = {"d": (random.normal(size=(90, 2)) + y[:, None], y)}
    for resampling in (THREE_FOLDS, {"name": "time_series", "folds": 2}):
        results = evaluate(data, {"svm_rbf": {"grid": {"calibrate": list(METHODS)}}}, resampling)
        assert set(results.fits.status) == {"ok"} and len(results.models) == 2
        for model in results.models:
            assert results.predictions("d", model).filter(like="proba_").sum(
                axis=1
            ).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    ("dataset", "model", "message"),
    [
        ("iris", {"preset": "tree", "calibrate": "sigmod"}, "Did you mean 'sigmoid'"),
        ("iris", {"preset": "tree", "calibrate": True}, "sigmoid, isotonic"),
        ("iris", {"preset": "tree", "tune": {"calibrate": METHODS}}, "put it under `grid`"),
        (
            {"name": "d", "sklearn": "diabetes"},
            {"preset": "tree", "calibrate": "sigmoid"},
            "is for classification",
        ),
    ],
)
def test_a_calibration_that_cannot_be_obeyed_is_refused(dataset, model, message):
    with pytest.raises(InputError, match=message):
        study(datasets=[dataset], models={"m": model})
