"""Early stopping and native categories, against the plain libraries on the same rows."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, Pool
from imblearn.over_sampling import RandomOverSampler
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from foldwise import InputError
from foldwise.resampling.schemes import parse_resampling
from foldwise.resampling.stopping import stopping_split
from support import evaluate, study

random = np.random.RandomState(0)
X = pd.DataFrame({"size [cm]": random.normal(size=260), "kind": random.choice(list("abcd"), 260)})
Y = ((X["size [cm]"] + 2 * (X.kind == "b") + random.normal(size=260)) > 0.7).astype(int).to_numpy()
X = X.mask(random.random(X.shape) < 0.1)
X.loc[[170, 230], "kind"] = "e"  # once among the stopping rows, and once among the test rows
WEIGHT = random.uniform(0.5, 1.5, 260)
NUMBERS = X[["size [cm]"]].assign(b=(X.kind == "b") * 1.0).set_axis(["size", "b"], axis=1)
# The last 60 rows are tested, and the last fifth of the 200 before them stops the fit.
FORWARD = {"name": "time_series", "folds": 1, "test_size": 60}
LEARN, STOP, TEST = slice(160), slice(160, 200), slice(200, None)
STOPPING = {"rounds": 4, "fraction": 0.2}
FAST = {"learning_rate": 0.3, "random_state": 1}
LIGHT = {**FAST, "verbose": -1, "n_jobs": 1}


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def scores(results, model):
    return results.predictions("d", model).sort_values("row").iloc[:, -1]


def fit_of(results, model):
    return results.fits.set_index("model").loc[model]


def plain_lightgbm(X, y, X_stop, y_stop, weights=None, stop_weights=None, kind=LGBMClassifier, **more):
    model = kind(**LIGHT, early_stopping_rounds=4, **more)
    return model.fit(X, y, weights, eval_X=X_stop, eval_y=y_stop, eval_sample_weight=[stop_weights])


def test_the_four_libraries_stop_on_the_latest_rows_with_weights_and_native_categories():
    models = {
        name: {"estimator": FAST | more, "encode": "none", "early_stopping": STOPPING}
        for name, more in {"lightgbm": {}, "xgboost": {}, "catboost": {"depth": 3}, "boosting": {}}.items()
    }
    data = {"d": {"in_memory": (X.assign(w=WEIGHT), Y), "weight": "w"}}
    results = evaluate(data, models, FORWARD, workers=1)

    frame = X.set_axis(["size", "kind"], axis=1).astype({"kind": "category"})
    filled = frame.assign(kind=X.kind.fillna("(missing)"))
    learn, stop = (frame[LEARN], Y[LEARN]), (frame[STOP], Y[STOP])
    light = plain_lightgbm(*learn, *stop, WEIGHT[LEARN], WEIGHT[STOP])
    xgb = XGBClassifier(**FAST, enable_categorical=True, early_stopping_rounds=4, n_jobs=1)
    xgb.fit(*learn, sample_weight=WEIGHT[LEARN], eval_set=[stop], sample_weight_eval_set=[WEIGHT[STOP]])
    pools = [Pool(filled[rows], Y[rows], ["kind"], weight=WEIGHT[rows]) for rows in (LEARN, STOP)]
    cat = CatBoostClassifier(**FAST, depth=3, thread_count=1, verbose=False, allow_writing_files=False)
    cat.fit(pools[0], eval_set=pools[1], early_stopping_rounds=4)
    hist = HistGradientBoostingClassifier(**FAST, early_stopping=True, n_iter_no_change=4)
    hist.fit(*learn, WEIGHT[LEARN], X_val=stop[0], y_val=stop[1], sample_weight_val=WEIGHT[STOP])
    best = hist.validation_score_.argmax()
    expected = {
        "lightgbm": (light.best_iteration_, light.predict_proba(frame[TEST])),
        "xgboost": (xgb.best_iteration + 1, xgb.predict_proba(frame[TEST])),
        "catboost": (cat.tree_count_, cat.predict_proba(filled[TEST])),
        "boosting": (best, list(hist.staged_predict_proba(frame[TEST]))[best - 1]),
    }
    for name, (rounds, probabilities) in expected.items():
        fit = fit_of(results, name)
        assert 1 < rounds < 50 and fit.chosen == {"rounds": rounds} and not len(fit.warnings), name
        np.testing.assert_allclose(scores(results, name), probabilities[:, 1], atol=1e-6, err_msg=name)
    for name in ("xgboost", "catboost"):  # a final model is the same, and takes a new level as missing
        final = results.fit("d", name, refit="train")
        np.testing.assert_allclose(final.predict_proba(X[TEST])[1], scores(results, name), atol=1e-6)
        with pytest.warns(UserWarning, match="never saw"):
            new = final.predict_proba(X[:2].assign(kind=["z", None], **{"size [cm]": 0.0}))[1]
        assert new[0] == new[1]


def test_nothing_learns_from_the_stopping_rows_and_samplers_leave_them_alone():
    shifted = NUMBERS.assign(size=NUMBERS["size"] + np.linspace(0, 1, 260))
    light = {"preset": "lightgbm", "estimator": FAST, "early_stopping": STOPPING}
    steps = {"more": RandomOverSampler(random_state=0), "fill": SimpleImputer(), "scale": StandardScaler()}
    models = {
        "prepared": light | {"impute": "mean", "scale": "standard"},
        "steps": light | {"impute": "none", "steps": steps},
        "weighted": light | {"estimator": FAST | {"class_weight": {0: 1, 1: 9}}},
        "tuned": light
        | {"tune": {"num_leaves": [31]}, "decide": {"tune": "f1"}, "tuning": {"resampling": "holdout"}},
        "calibrated": light | {"calibrate": "sigmoid", "tuning": {"resampling": "holdout"}},
        "capped": {"preset": "boosting", "early_stopping": STOPPING, "grid": {"max_iter": [2, 3]}},
    }
    results = evaluate({"d": (shifted, Y)}, models, FORWARD, workers=1)

    rows = shifted.to_numpy()
    sampled = RandomOverSampler(random_state=0).fit_resample(rows[LEARN], Y[LEARN])
    for name, (X_fit, y_fit) in {"prepared": (rows[LEARN], Y[LEARN]), "steps": sampled}.items():
        prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(X_fit)
        plain = plain_lightgbm(prepare.transform(X_fit), y_fit, prepare.transform(rows[STOP]), Y[STOP])
        expected = plain.predict_proba(prepare.transform(rows[TEST]))[:, 1]
        np.testing.assert_allclose(scores(results, name), expected, atol=1e-6, err_msg=name)
    parts = rows[LEARN], Y[LEARN], rows[STOP], Y[STOP]
    weighted = plain_lightgbm(*parts, stop_weights=1 + 8 * Y[STOP], class_weight={0: 1, 1: 9})
    assert fit_of(results, "weighted").chosen == {"rounds": weighted.best_iteration_}
    plain = plain_lightgbm(*parts)
    np.testing.assert_allclose(scores(results, "tuned"), plain.predict_proba(rows[TEST])[:, 1], atol=1e-6)
    assert fit_of(results, "tuned").chosen.keys() == {"num_leaves", "rounds", "threshold"}
    assert fit_of(results, "calibrated").chosen == {"rounds": plain.best_iteration_}
    assert (
        "limit of 2 rounds before it stopped early. Raise max_iter"
        in fit_of(results, "capped(max_iter=2)").warnings[0]
    )


def test_valid_rows_stop_a_regressor_that_has_the_librarys_own_setting():
    part = np.repeat(["train", "valid", "test"], [140, 60, 60])
    y = NUMBERS.b.to_numpy() + WEIGHT
    data = {"d": {"in_memory": NUMBERS.assign(part=part, y=y), "target": "y", "role_column": "part"}}
    results = evaluate(data, {"own": LGBMRegressor(**LIGHT, early_stopping_rounds=4)}, "auto", workers=1)
    rows = NUMBERS.to_numpy()
    plain = plain_lightgbm(rows[:140], y[:140], rows[140:200], y[140:200], kind=LGBMRegressor)
    np.testing.assert_allclose(results.predictions("d", "own").y_pred, plain.predict(rows[TEST]), atol=1e-6)
    assert any(notice["code"] == "early_stopping" for notice in results.datasets["d"].notices)


def test_a_class_that_only_the_stopping_rows_have_is_not_learned():
    y = 2 * Y
    y[[180, 240]] = 1
    models = {name: {"estimator": FAST, "early_stopping": STOPPING} for name in ("lightgbm", "xgboost")}
    results = evaluate({"d": (NUMBERS, y)}, models, FORWARD, workers=1)
    rows, stop = NUMBERS.to_numpy(), np.setdiff1d(np.arange(160, 200), 180)
    plain = plain_lightgbm(rows[LEARN], Y[LEARN], rows[stop], Y[stop])
    np.testing.assert_allclose(scores(results, "lightgbm"), plain.predict_proba(rows[TEST])[:, 1], atol=1e-6)
    assert (results.fits.status == "ok").all()


def test_stopping_rows_keep_groups_copies_classes_and_the_gap():
    def drawn(scheme, train, *groups):
        [evaluation] = study(
            datasets=[{"name": "d", "in_memory": (NUMBERS, Y, *groups)}], models=["dummy"]
        ).evaluations
        positions = stopping_split(0.2, parse_resampling(scheme, ""), evaluation.dataset, train, Y[train], 0)
        return [train[side] for side in positions]

    learn, stop = drawn("kfold", np.arange(200))
    assert len(stop) == 40 and abs(Y[stop].sum() - Y[:200].sum() / 5) <= 1
    assert sorted([*learn, *stop]) == list(range(200))
    learn, stop = drawn("kfold", np.arange(200), np.arange(260) % 25)
    assert len(stop) == 40 and not set(learn % 25) & set(stop % 25)
    learn, stop = drawn("bootstrap", np.random.RandomState(1).randint(260, size=260))
    assert len(stop) > 40 and not set(learn) & set(stop)
    learn, stop = drawn({"name": "time_series", "gap": 5}, np.arange(200))
    assert (learn.max(), stop.min(), stop.max()) == (154, 160, 199)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"preset": "forest"}, "RandomForestClassifier is not one of them. Leave it out"),
        ({"preset": "mlp"}, r"write estimator: \{early_stopping: true\}"),
        ({"preset": "lightgbm", "estimator": {"boosting_type": "dart"}}, "later rounds change the earlier"),
        ({"estimator": XGBClassifier(early_stopping_rounds=7)}, r"write early_stopping: \{rounds: 7\}"),
        (
            {"estimator": CalibratedClassifierCV(XGBClassifier())},
            "XGBClassifier inside CalibratedClassifierCV",
        ),
        (
            {
                "estimator": CalibratedClassifierCV(XGBClassifier(early_stopping_rounds=7)),
                "early_stopping": None,
            },
            "leave out early_stopping_rounds",
        ),
    ],
)
def test_what_cannot_stop_early_is_refused_before_any_fit(model, message):
    with pytest.raises(InputError, match=message):
        study(datasets=["iris"], models={"m": {"early_stopping": STOPPING} | model})


def test_an_estimator_that_would_part_groups_as_it_stops_gets_a_warning():
    data = [{"name": "d", "in_memory": (NUMBERS, Y, np.arange(260) % 25)}]
    own = {"preset": "boosting", "estimator": {"early_stopping": True}}
    models = {"own": own, "ours": own | {"early_stopping": STOPPING}, "boosting": {}}
    [evaluation] = study(datasets=data, models=models).evaluations
    [message] = [n["message"] for n in evaluation.record.notices if n["code"] == "own_early_stopping"]
    assert message.startswith("Model 'own' stops early on rows that it draws itself")


def test_categories_that_are_not_text_reach_the_libraries_and_new_rows_need_not_have_the_dtype():
    codes = X.kind.map({"a": 0.5, "b": 10.0, "c": 2.0, "d": 3.0})
    frame = pd.DataFrame({"size": X["size [cm]"], "kind": pd.Categorical(codes)})
    settings = {
        "lightgbm": {"n_estimators": 5},
        "xgboost": {"n_estimators": 5},
        "catboost": {"iterations": 5, "class_weights": {0: 1, 1: 2}, "monotone_constraints": [1, 0]},
    }
    models = {name: {"estimator": given, "encode": "none"} for name, given in settings.items()}
    results = evaluate({"d": (frame, Y)}, models, FORWARD, workers=1)
    assert (results.fits.status == "ok").all(), results.fits.reason.tolist()
    final = results.fit("d", "lightgbm", refit="train")
    new = frame[TEST].assign(kind=codes[TEST])
    np.testing.assert_allclose(final.predict_proba(new)[1], scores(results, "lightgbm"), atol=1e-6)


def test_parameters_that_the_libraries_ignore_get_a_warning():
    models = {
        "xgboost": {"estimator": {"class_weight": "balanced", "eta": 0.1}},
        "lightgbm": {
            "estimator": {"iterations": 5, "feature_fraction": 0.5},
            "tune": {"subsample": [0.5, 1.0]},
        },
        "sound": {"preset": "lightgbm", "estimator": {"subsample": 0.5, "subsample_freq": 1}},
    }
    [evaluation] = study(datasets=["iris"], models=models).evaluations
    assert {n["message"] for n in evaluation.record.notices if n["code"] == "ignored_parameter"} == {
        "Model 'xgboost': XGBClassifier ignores class_weight. Check the name.",
        "Model 'lightgbm': LGBMClassifier ignores iterations. Check the name.",
        "Model 'lightgbm': LightGBM ignores subsample while subsample_freq is 0. Set subsample_freq: 1.",
    }


def test_a_fit_that_stopped_on_random_rows_is_not_reused_for_a_time_series():
    """Both studies have the same outer split and the same inner one."""
    stops = {"preset": "boosting", "estimator": FAST, "early_stopping": STOPPING}
    forward = {"resampling": {"name": "time_series", "folds": 1}}
    models = {"plain": stops, "calibrated": stops | {"calibrate": "sigmoid", "tuning": forward}}
    data = {"d": (NUMBERS, Y)}
    shuffled = evaluate(data, models, [(np.arange(200), np.arange(200, 260))], workers=1)
    warm, cold = (evaluate(data, models, FORWARD, workers=1, **more) for more in ({}, {"cache": False}))
    for name in models:
        assert scores(warm, name).tolist() == scores(cold, name).tolist() != scores(shuffled, name).tolist()


def test_a_class_weight_that_xgboost_ignores_does_not_move_its_stop():
    models = {
        name: {"preset": "xgboost", "estimator": FAST | more, "early_stopping": STOPPING}
        for name, more in {"plain": {}, "ignored": {"class_weight": {0: 1, 1: 50}}}.items()
    }
    plain, ignored = evaluate({"d": (NUMBERS, Y)}, models, FORWARD, workers=1).fits.chosen
    assert plain == ignored
