"""The columns that reach an estimator, against the plain estimator on the same splits."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTENC
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from xgboost import XGBRegressor

from foldwise import InputError
from foldwise.data.dataset import Column
from foldwise.models.model import Preparation
from foldwise.models.preparation import Preparer
from foldwise.study import inputs
from support import evaluate, study, value

random = np.random.RandomState(0)
DATA = pd.DataFrame({"region": random.choice(list("abc"), 90), "price": random.normal(size=90).round(2)})
Y = (2 * DATA.price + (DATA.region == "b") + random.normal(size=90) / 4).round(2)
CODED = pd.get_dummies(DATA.region, dtype=float).assign(price=DATA.price).to_numpy()
HGB = {"max_iter": 5, "min_samples_leaf": 3}


@pytest.fixture
def file(tmp_path):
    DATA.assign(y=Y).to_csv(tmp_path / "d.csv", index=False)
    return {"path": str(tmp_path / "d.csv"), "target": "y"}


def assert_plain(results, name, estimator, X, y=Y, dataset="d"):
    found = results.predictions(dataset, name).sort_values("row").y_pred
    plain = cross_val_predict(estimator, X, y, cv=results.splits(dataset))
    np.testing.assert_allclose(found, plain, atol=1e-6, err_msg=name)


def test_raw_columns_are_categories_from_a_file_and_from_a_frame(file):
    by_text = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include="string")))
    plain = {
        "lgb": LGBMRegressor(n_estimators=5, min_child_samples=3, verbose=-1, n_jobs=1),
        "hgb": HistGradientBoostingRegressor(**HGB, monotonic_cst={"price": -1}),
        "xgb": XGBRegressor(n_estimators=3, n_jobs=1),
    }
    models = {name: {"estimator": estimator, "encode": "none"} for name, estimator in plain.items()}
    picks = make_pipeline(by_text, LinearRegression())
    results = evaluate([file, {"name": "own", "in_memory": (DATA, Y)}], models | {"picks": picks}, workers=1)
    plain["xgb"] = XGBRegressor(n_estimators=3, n_jobs=1, enable_categorical=True)
    for dataset in ("d", "own"):
        for name, estimator in plain.items():
            assert_plain(results, name, estimator, DATA.astype({"region": "category"}), dataset=dataset)
        assert_plain(results, "picks", picks, DATA, dataset=dataset)


def test_parameters_that_count_columns_mean_the_users(file):
    def xgb(**parameters):
        return XGBRegressor(n_estimators=3, n_jobs=1, **parameters)

    def hgb(**parameters):
        return HistGradientBoostingRegressor(**HGB, **parameters)

    def picking(columns):
        return make_pipeline(make_column_transformer(("passthrough", columns)), Ridge())

    pairs = {
        "text": (xgb(monotone_constraints="(0,-1)"), xgb(monotone_constraints="(0,0,0,-1)")),
        "by_name": (hgb(monotonic_cst={"price": -1}), hgb(monotonic_cst=[0, 0, 0, -1])),
        "encoded": (hgb(monotonic_cst=[0, 0, 0, -1]), hgb(monotonic_cst=[0, 0, 0, -1])),
        "apart": (hgb(interaction_cst=[[0], [1]]), hgb(interaction_cst=[[0, 1, 2], [3]])),
        "picked": (picking(["region"]), picking([0, 1, 2])),
    }
    models = {name: {"estimator": given, "encode": "onehot"} for name, (given, _) in pairs.items()}
    results = evaluate([file], models, workers=1)
    for name, (_, plain) in pairs.items():
        assert_plain(results, name, plain, CODED)
    [notice] = [n["message"] for n in results.datasets["d"].notices if n["code"] == "column_positions"]
    assert "'encoded': monotonic_cst does not fit your columns" in notice


@pytest.mark.parametrize(
    ("constraint", "message"),
    [([1, 0], "'region', whose indicators have no order"), ({"prize": 1}, "'price'")],
)
def test_a_constraint_that_cannot_hold_is_refused(file, constraint, message):
    with pytest.raises(InputError, match=message):
        study(datasets=[file], models={"boosting": {"estimator": {"monotonic_cst": constraint}}})


def test_a_samplers_categorical_column_follows_the_features():
    X, y = DATA[["price", "region"]].assign(size=Y)[["size", "price", "region"]], (Y > 1).astype(int)
    smote = {"steps": {"smote": SMOTENC([2], random_state=0)}, "encode": "ordinal"}
    results = evaluate(
        {"d": (X, y)}, {"knn": smote | {"scale": "none", "features": {"drop": "size"}}}, workers=1
    )
    plain = with_sampler(SMOTENC([1], random_state=0), KNeighborsClassifier())
    assert_plain(results, "knn", plain, np.column_stack([DATA.price, CODED[:, :3].argmax(axis=1)]), y)
    with pytest.raises(InputError, match="leave none of the columns"):
        evaluate({"d": (X, y)}, {"knn": smote | {"features": {"drop": "region"}}})


def test_a_declared_order_reaches_the_estimator(file):
    entry = file | {"ordered": {"region": ["a", "c", "b"]}}
    results = evaluate([entry], {"linear": {"encode": "ordinal"}}, workers=1)
    assert_plain(results, "linear", LinearRegression(), DATA.assign(region=DATA.region.map("acb".index)))


def test_a_precomputed_kernel_is_cut_both_ways_also_while_tuning():
    X, y = CODED[:, 2:] + random.normal(size=(90, 2)), (Y > 0).astype(int)
    K, D = X @ X.T, np.linalg.norm(X[:, None] - X, axis=2)
    models = {
        "svc": SVC(kernel="precomputed"),
        "tuned": {"estimator": SVC(kernel="precomputed"), "tune": {"C": [1e-4, 1]}},
    }
    results = evaluate({"d": (K, y)}, models, workers=1)
    assert_plain(results, "svc", SVC(kernel="linear"), X, y)
    assert_plain(results, "tuned", SVC(kernel="linear"), X, y)
    results = evaluate({"d": (D, y)}, {"knn": KNeighborsClassifier(metric="precomputed")}, workers=1)
    assert_plain(results, "knn", KNeighborsClassifier(), X, y)
    with pytest.raises(InputError, match="90 rows and 2 inputs"):
        evaluate({"d": (X, y)}, models)


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_a_column_that_is_empty_in_training_has_no_effect():
    folds = np.arange(90) % 3
    X = np.column_stack([DATA.price, np.where(folds == 0, 250 + random.normal(size=90), np.nan)])
    frame = pd.DataFrame(X, columns=["price", "late"]).assign(y=Y, fold=folds)
    models = {"svm_rbf": {"estimator": {"gamma": 1}}, "boosting": {"estimator": HGB}}
    models["raw"] = {"preset": "boosting", "estimator": HGB, "encode": "none"}
    results = evaluate({"d": frame}, models, "predefined", target="y", fold_column="fold", workers=1)
    assert_plain(
        results, "svm_rbf", make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVR(gamma=1)), X
    )
    assert value(results, "boosting", "rmse") == pytest.approx(value(results, "raw", "rmse"))


def test_ordered_levels_keep_their_distances_and_missing_is_not_the_highest():
    column = Column("stage", "categorical", ("low", "medium", "high", "top"), ordered=True)
    preparer = Preparer(Preparation(encode="ordinal"), [column])
    assert preparer.fit_transform(np.array([[0], [2], [2], [np.nan], [3]])).T.tolist() == [[0, 2, 2, 2, 3]]
    assert preparer.transform(np.array([[1.0], [-1]])).T.tolist() == [[1, 2]]


@pytest.mark.parametrize("encode", ["onehot", "k_minus_1"])
def test_sparse_indicators_equal_dense_ones_and_have_names(encode):
    columns = [
        Column("c", "categorical", ("a", "b", "z")),
        Column("x"),
        Column("s", "categorical", ("f", "m")),
    ]
    train, new = np.array([[0, 1, 0], [1, np.nan, 1], [np.nan, 4, 1]]), np.array([[2.0, 0, 0], [1, 1, -1]])
    dense, thin = (Preparer(Preparation("median", encode, "standard", sparse=s), columns) for s in (0, 1))
    assert np.array_equal(thin.fit_transform(train.copy()).toarray(), dense.fit_transform(train.copy()))
    assert sparse.issparse(X := thin.transform(new)) and np.array_equal(X.toarray(), dense.transform(new))
    names = {"onehot": ["c=a", "c=b", "c (missing)", "x", "s=m"], "k_minus_1": ["c=a", "c=b", "x", "s=f"]}
    assert thin.feature_names == names[encode]


def test_wide_indicators_stay_sparse_or_get_a_warning(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_INDICATOR_CELLS", 100)
    X, y = pd.DataFrame({"shop": [f"s{i % 15}" for i in range(90)], "price": DATA.price}), Y > 0
    results = evaluate({"d": (X, y)}, ["logistic", "lda"], workers=1)
    assert [n["message"][:62] for n in results.datasets["d"].notices if n["code"] == "wide_indicators"] == [
        "Model 'lda' needs dense inputs, and the 15 levels of 'shop' ma"
    ]
    monkeypatch.undo()
    dense = evaluate({"d": (X, y)}, ["logistic"], workers=1)
    assert value(results, "logistic", "log_loss") == pytest.approx(value(dense, "logistic", "log_loss"))
