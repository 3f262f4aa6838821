import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise
from foldwise.cli.main import main
from foldwise.data.dataset import RowData
from foldwise.engine.plan import Plan
from foldwise.errors import InputError
from foldwise.scoring.importance import Shuffles, is_needed
from foldwise.stats.student import Estimate
from support import THREE_FOLDS, evaluate, fit_counts, study

NUMBERS = ["value", "low", "high"]
FIVE_FOLDS = {"name": "kfold", "folds": 5}


def visits(rows=240):
    random = np.random.default_rng(0)
    marker, ward = random.normal(size=rows), random.choice(list("abc"), rows)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D")
    y = (3 * marker + 3 * (ward == "a") - 1 + random.normal(size=rows) > 0).astype(int)
    frame = {"marker": marker, "ward": ward, "noise": random.normal(size=rows), "day": day, "y": y}
    return pd.DataFrame(frame).assign(w=random.integers(0, 4, rows).astype(float))


def own_pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["ward"]), ("passthrough", ["marker", "noise"]))
    return make_pipeline(columns, LogisticRegression())


MODELS = {
    "dummy": {},
    "logistic": {},
    "own": {"estimator": own_pipeline(), "encode": "none"},
    "routine": {"preset": "logistic", "features": {"drop": ["marker"]}},
    "tuned": {"preset": "tree", "tune": {"max_depth": [1, 3]}},
}


def run(models=MODELS, **settings):
    entry = {"data": visits(), "target": "y", "weight": "w", "weight_use": "score"}
    settings = {"importance": True, "metric": "roc_auc", "workers": 1} | settings
    return evaluate({"d": entry}, models, FIVE_FOLDS, **settings)


def of(results, model):
    return results.importance.query("model == @model").set_index("input")


def regression(rows=120):
    random = np.random.default_rng(1)
    X = random.normal(size=(rows, 3)) * (random.random((rows, 3)) < 0.7)
    return X, X @ [2.0, 1.0, 0.0] + random.normal(size=rows) / 2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("importance")


@pytest.fixture(scope="module")
def results(folder):
    return run(out=folder / "out", cache=folder / "cache")


def test_inputs_are_the_users_columns_that_a_model_is_given(results):
    assert list(results.importance) == ["dataset", "model", "input", "metric", *NUMBERS]
    assert set(results.importance.metric) == {"roc_auc"}
    assert list(of(results, "logistic").index) == ["marker", "ward", "noise", "day"]
    assert list(of(results, "routine").index) == ["ward", "noise", "day"]
    assert not of(results, "dummy")[NUMBERS].to_numpy().any()
    assert of(results, "own").loc["day", "value"] == 0
    assert of(results, "tuned").loc["marker", "low"] > 0
    pd.testing.assert_frame_equal(pd.read_csv(results.folder / "importance.csv"), results.importance)


def test_values_are_scikit_learns_scores_on_the_same_permutations(results):
    data, losses = visits(), {"marker": [], "ward": [], "noise": []}
    for train, test in results.splits("d"):
        fitted = own_pipeline().fit(data.iloc[train], data.y.iloc[train])
        shuffles = Shuffles(RowData(data.y.to_numpy(), score_weight=data.w.to_numpy()), test, seed=0)
        rows = data.iloc[shuffles.rows]
        assert (np.sort(shuffles.donors) == test[data.w.iloc[test] > 0]).all()

        def score(rows, fitted=fitted):
            return metrics.roc_auc_score(rows.y, fitted.predict_proba(rows)[:, 1], sample_weight=rows.w)

        for name, found in losses.items():
            shuffled = [score(rows.assign(**{name: data[name].to_numpy()[d]})) for d in shuffles.donors]
            found.append(score(rows) - np.mean(shuffled))
    for name, found in losses.items():
        assert of(results, "own").loc[name, "value"] == pytest.approx(np.mean(found), abs=1e-9)


def test_a_loss_agrees_with_permutation_importance_and_sparse_data_with_dense():
    X, y = regression(400)
    data = {"dense": (X, y), "sparse": (sparse.csr_matrix(X), y)}
    results = evaluate(data, {"linear": LinearRegression()}, importance=True, workers=1)
    expected = [
        permutation_importance(
            LinearRegression().fit(X[train], y[train]),
            X[test],
            y[test],
            scoring="neg_root_mean_squared_error",
            n_repeats=15,
            random_state=0,
        ).importances_mean
        for train, test in results.splits("dense")
    ]
    dense, from_sparse = (rows[NUMBERS].to_numpy() for _, rows in results.importance.groupby("dataset"))
    np.testing.assert_allclose(dense[:, 0], np.mean(expected, axis=0), rtol=0.06, atol=0.002)
    np.testing.assert_allclose(from_sparse, dense, atol=1e-4)


def test_it_is_cached_and_independent_of_workers_order_and_names(results, folder):
    again = run(cache=folder / "cache")
    assert fit_counts(again.folder)["computed"] == 0
    pd.testing.assert_frame_equal(again.importance, results.importance)
    assert again.summary.equals(results.summary)
    other = run({"z": MODELS["routine"], "a": {"preset": "logistic"}}, workers=2, cache=False)
    for new, old in (("z", "routine"), ("a", "logistic")):
        pd.testing.assert_frame_equal(of(other, new)[NUMBERS], of(results, old)[NUMBERS], check_exact=True)


def test_another_metric_is_not_taken_from_the_cache_and_merged_folders_keep_each_ones(results, folder):
    other = run({"routine": MODELS["routine"], "tree": {}}, metric="accuracy", cache=folder / "cache")
    assert set(other.importance.metric) == {"accuracy"}
    assert of(other, "routine").value["ward"] != of(results, "routine").value["ward"]
    merged = foldwise.load(results.folder, other.folder)
    pd.testing.assert_frame_equal(of(merged, "tree"), of(other, "tree"))
    entries = merged.analyse()["importance"]["entries"]
    assert {entry["metric"]: "tree" in entry["models"] for entry in entries} == {
        "roc_auc": False,
        "accuracy": True,
    }


def test_the_key_changes_no_score_even_where_a_shortcut_applies():
    models = {f"k{k}": {"preset": "knn", "estimator": {"n_neighbors": k}} for k in (3, 5)} | {"logistic": {}}
    on, off = (run(models, importance=flag, cache=False) for flag in (True, None))
    for model in models:
        pd.testing.assert_frame_equal(
            on.predictions("d", model), off.predictions("d", model), check_exact=True
        )
    assert on.fits.alone.tolist() == off.fits.alone.tolist() and not on.fits.alone.all()
    assert fit_counts(on.folder) == {"planned": 25, "computed": 25, "cached": 0, "failed": 0}
    assert of(on, "k3").value["marker"] > 0.1
    assert off.importance.empty and not (off.folder / "importance.csv").exists()
    assert "importance" not in (off.folder / "study.yaml").read_text()
    assert "importance: true" in (on.folder / "study.yaml").read_text()
    pd.testing.assert_frame_equal(foldwise.load(off.folder, on.folder).importance, on.importance)


def test_the_report_names_the_needed_inputs(results):
    findings = json.loads((results.folder / "analysis.json").read_text())["importance"]
    [entry], [sentence] = findings["entries"], findings["sentences"]
    assert [name for name, found in entry["models"]["own"].items() if found["needed"]] == ["marker", "ward"]
    assert "allowing for 4 inputs" in sentence and "is shown to need marker and ward." in sentence
    assert "The permutation importance of each input" in (results.folder / "report.html").read_text()


def test_naming_allows_for_the_number_of_inputs_and_wants_a_loss():
    values = np.array([2.2, -9.0, *np.zeros(8)])
    assert is_needed(Estimate(values[:1], np.ones(1)), 0.05).all()
    assert not is_needed(Estimate(values, np.ones(10)), 0.05).any()


def test_other_options_move_the_interval_and_keep_the_metrics_name(results, tmp_path, capsys):
    loaded = foldwise.load(results.folder, metric="accuracy", alpha=0.3)
    before, after = of(results, "logistic"), of(loaded, "logistic")
    assert set(after.metric) == {"roc_auc"} and after.value.equals(before.value)
    assert (after.low > before.low).all() and (after.high < before.high).all()
    assert main(["report", str(results.folder), "metric=accuracy", f"out={tmp_path / 'report'}"]) == 0
    assert "(measured in roc_auc, not in accuracy)" in (tmp_path / "report" / "report.html").read_text()


def test_importance_in_cost_is_withheld_under_other_costs():
    results = run(["logistic"], metric="cost", costs={1: {0: 5}})
    assert of(results, "logistic").value["marker"] > 0
    assert foldwise.load(results.folder, costs={1: {0: 50}}).importance[NUMBERS].isna().all(axis=None)


class Fussy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.rows_ = np.unique(y), len(X)
        return self

    def predict(self, X):
        if len(X) > self.rows_:
            raise ValueError("too many rows")
        return (X[:, 0] > 0).astype(int)


def test_a_failure_on_shuffled_rows_costs_no_score_and_is_not_cached(tmp_path):
    X, y = regression()
    for computed in (3, 0):
        results = evaluate((X, y > 0), {"fussy": Fussy()}, importance=True, workers=1, cache=tmp_path / "c")
        assert (results.summary.status == "ok").all() and results.importance.value.isna().all()
        assert fit_counts(results.folder) == {
            "planned": 3,
            "computed": computed,
            "cached": 3 - computed,
            "failed": 0,
        }
        assert "too many rows" in results.analyse()["importance"]["sentences"][0]


def test_designs_give_intervals_and_variants_are_left_alone():
    X, y = regression()
    designs = {
        "holdout": {"name": "holdout", "test_size": 0.5},
        "bootstrap": {"name": "bootstrap", "replicates": 5, "estimate": "oob"},
        "two": {"name": "kfold", "folds": 4},
    }
    data = {name: {"X": X, "y": y, "resampling": design} for name, design in designs.items()}
    results = evaluate(
        data, ["ridge"], importance=True, learning_curve=[0.5], metric="fit_seconds", workers=1
    )
    table = results.importance
    assert list(table.dataset.unique()) == list(designs) and set(table.metric) == {"rmse"}
    first, last = (table.groupby("dataset").nth(position) for position in (0, 2))
    assert (first.low > 0).all() and (last.low < 0).all() and (last.high > 0).all()


def test_an_input_that_is_constant_in_each_tested_group_has_no_value():
    X, y = regression()
    site = np.arange(len(y)) % 3
    results = evaluate(
        (np.column_stack([X, site]), y + 5 * site, site), ["ridge"], importance=True, workers=1
    )
    assert results.importance.value.isna().tolist() == [False, False, False, True]
    assert "only within that group" in results.analyse()["importance"]["entries"][0]["notes"][-1]


def test_only_outer_splits_are_probed():
    scheme = {"name": "conservative_z", "repeats": 2, "halvings": 2}
    plan = Plan(study(datasets=["iris"], models=["tree"], resampling=scheme, importance=True, cache=False))
    assert {(fit.split.role, bool(fit.probes)) for fit in plan.fits} == {("outer", True), ("variance", False)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"resampling": "loo"}, "each split of 'iris' tests one row. Use resampling=repeated_kfold"),
        ({"limits": {"importance_inputs": 3}}, "tree has 4 inputs on 'iris', and the limit is 3"),
        ({"importance": 10}, "true or false"),
    ],
)
def test_refusals_come_before_any_fit(settings, message):
    with pytest.raises(InputError, match=message):
        study(
            **{"datasets": ["iris"], "models": ["tree"], "resampling": THREE_FOLDS, "importance": True}
            | settings
        )
