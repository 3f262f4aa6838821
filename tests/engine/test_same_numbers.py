"""On the same splits, predictions are those of plain scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from foldwise.resampling.schemes import SCHEMES
from support import evaluate, study, value

X, y = (part[np.random.RandomState(0).permutation(178)[:48]] for part in load_wine(return_X_y=True))
SMALL = {
    "repeated_kfold": {"folds": 3, "repeats": 2},
    "bootstrap": {"replicates": 4},
    "auto": {"repeats": 1},
    "conservative_z": {"repeats": 2, "halvings": 2},
}


def assert_same(results, dataset, model, estimator, X, y, method=None):
    ours = results.predictions(dataset, model)
    take = (lambda rows: X.iloc[rows]) if hasattr(X, "iloc") else (lambda rows: X[rows])
    fitted = [(clone(estimator).fit(take(train), y[train]), test) for train, test in results.splits(dataset)]
    assert len(fitted) > 0
    assert ours.row.tolist() == np.concatenate([test for _, test in fitted]).tolist()
    expected = np.concatenate([one.predict(take(test)) for one, test in fitted])
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(ours.y_pred, expected, rtol=1e-10)
    else:
        assert ours.y_pred.tolist() == expected.tolist()
    if method:
        scores = np.concatenate([getattr(one, method)(take(test)) for one, test in fitted])
        np.testing.assert_allclose(ours.iloc[:, 5:], scores, atol=1e-9)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("scheme", sorted(SCHEMES))
def test_every_scheme(scheme, workers):
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    entry = {"X": X, "y": y}
    if scheme == "predefined":
        entry = {"data": frame.assign(fold=np.arange(len(y)) % 3), "target": "y", "fold_column": "fold"}
    models = {"knn": {}, "svm_rbf": {}, "forest": {"estimator": {"n_estimators": 3}}}
    results = evaluate(
        {"d": entry}, models, {"name": scheme, **SMALL.get(scheme, {})}, workers=workers, seed=5
    )

    knn, svm = (make_pipeline(StandardScaler(), one) for one in (KNeighborsClassifier(), SVC()))
    labels = y
    if results.datasets["d"].label_type == "text":
        labels = y.astype(str)
    assert_same(results, "d", "knn", knn, X, labels, "predict_proba")
    assert_same(results, "d", "svm_rbf", svm, X, labels, "decision_function")
    assert_same(results, "d", "forest", RandomForestClassifier(3, random_state=5), X, labels, "predict_proba")


def test_regression_with_gaps_and_minmax():
    X, y = load_diabetes(return_X_y=True)
    X[np.random.RandomState(0).rand(*X.shape) < 0.1] = np.nan
    results = evaluate({"d": (X, y)}, {"ridge": {"scale": "minmax", "estimator": {"alpha": 2.0}}})
    plain = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler(), Ridge(2.0))
    assert_same(results, "d", "ridge", plain, X, y)


@pytest.fixture
def mixed():
    random = np.random.RandomState(1)
    colour = random.choice(["red", "green", "blue"], 90)
    frame = pd.DataFrame({"size": random.normal(size=90), "colour": colour})
    return frame, np.where((colour == "red") ^ (random.rand(90) < 0.2), "ill", "well")


@pytest.mark.parametrize(("encode", "drop"), [("onehot", None), ("k_minus_1", ["red"])])
def test_categories(mixed, encode, drop):
    results = evaluate({"d": mixed}, {"logistic": {"encode": encode}})
    columns = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(drop=drop), ["colour"]))
    assert_same(
        results, "d", "logistic", make_pipeline(columns, LogisticRegression()), *mixed, "predict_proba"
    )


def test_an_unseen_level_is_refused_whatever_the_worker_fitted_before(mixed):
    frame, labels = mixed
    frame.loc[89, "colour"] = "violet"
    knn = {"encode": "ordinal", "impute": "none", "estimator": {"algorithm": "brute"}}
    fits = evaluate({"d": (frame, labels)}, {"knn": knn}, "loo", workers=1).fits
    assert fits.status.tolist() == ["ok"] * 89 + ["failed"]
    assert "contains NaN" in fits.reason.iloc[-1]


def test_a_pipeline_that_picks_columns_gets_the_raw_frame(mixed):
    own = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression())
    assert_same(evaluate({"d": mixed}, {"own": own}), "d", "own", own, *mixed, "predict_proba")


def test_sparse_data_stay_sparse_unless_the_estimator_needs_them_dense():
    data = sparse.csr_matrix(np.where(np.median(X, axis=0) < X, X, 0))
    results = evaluate({"d": (data, y)}, ["logistic", "naive_bayes"])
    plain = make_pipeline(StandardScaler(with_mean=False), LogisticRegression(max_iter=1000))
    assert_same(results, "d", "logistic", plain, data, y)
    assert_same(results, "d", "naive_bayes", GaussianNB(), data.toarray(), y)


def test_class_weights_are_by_label(mixed):
    frame, labels = mixed
    weighted = LogisticRegression(class_weight={"ill": 9, "well": 1})
    results = evaluate({"d": (frame[["size"]], labels)}, {"m": weighted})
    assert_same(results, "d", "m", weighted, frame[["size"]], labels, "predict_proba")


def test_selection_sees_training_rows_only():
    noise, labels = np.random.RandomState(0).normal(size=(60, 2000)), np.arange(60) % 2
    model = {"preset": "logistic", "steps": {"select": SelectKBest(k=20)}}
    assert value(evaluate({"d": (noise, labels)}, {"m": model}, "kfold"), "m") < 0.65


def test_test_rows_do_not_reach_the_preparation(mixed):
    frame, labels = mixed
    frame.loc[::7, "size"] = np.nan
    before = evaluate({"d": (frame, labels)}, ["logistic"], "holdout")
    first = before.splits("d")[0][1][0]
    frame.loc[first] = [1e6, "violet"]
    after = evaluate({"d": (frame, labels)}, ["logistic"], "holdout")
    pd.testing.assert_frame_equal(*(one.predictions("d", "logistic")[1:] for one in (before, after)))


@pytest.mark.parametrize(
    "scheme", ["kfold", "holdout", "loo", {"name": "bootstrap", "replicates": 10, "estimate": "oob"}]
)
def test_near_copies_of_a_patient_give_chance_when_the_group_is_declared(scheme):
    random = np.random.RandomState(0)
    patient = np.repeat(np.arange(60), 4)
    inputs = random.normal(size=(60, 5))[patient] + random.normal(scale=0.01, size=(240, 5))
    labels = random.permutation(np.arange(60) % 2)[patient]
    results = evaluate({"d": (inputs, labels, patient)}, {"m": KNeighborsClassifier(1)}, scheme)
    assert value(results, "m") < 0.72


def test_another_model_or_data_set_moves_no_score():
    alone = evaluate(["wine"], ["tree"], cache=False)
    among = evaluate(["iris", "wine"], {"lda": {}, "renamed": {"preset": "tree"}}, cache=False)
    pd.testing.assert_frame_equal(alone.predictions("wine", "tree"), among.predictions("wine", "renamed"))


def test_gaps_in_sparse_data_are_filled_for_trees():
    gappy = np.where(np.random.RandomState(0).rand(*X.shape) < 0.1, np.nan, X)
    results = evaluate({"d": (sparse.csr_matrix(gappy), y)}, {"forest": {"estimator": {"n_estimators": 3}}})
    plain = make_pipeline(SimpleImputer(strategy="median"), RandomForestClassifier(3, random_state=0))
    assert_same(results, "d", "forest", plain, sparse.csr_matrix(gappy), y, "predict_proba")


@pytest.mark.parametrize(("scheme", "warned"), [("kfold", False), ("bootstrap", True), ("time_series", True)])
def test_an_estimator_with_its_own_cross_validation_is_pointed_out(scheme, warned):
    model = {"estimator": {"_target_": "sklearn.linear_model.RidgeClassifierCV"}}
    [case] = study(datasets=["wdbc"], models={"m": model}, resampling=scheme).evaluations
    assert ("own_cross_validation" in [notice["code"] for notice in case.record.notices]) == warned
