import json

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.data.dataset import RowData
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord
from foldwise.results.stored import load_results
from foldwise.results.write import DatasetFits
from results_support import make_results, write

ESTIMATES = ["b632", "b632plus", "per_replicate", "oob"]
CASES = [
    *("lda_two_classes", "one_nn_three_classes", "rows_never_out_of_bag", "oob_below_apparent"),
    *("one_nn_random_labels", "regression_squared_error"),
]


def from_case(given, estimate):
    y, everything = np.array(given["y"]), np.arange(len(given["y"]))
    splits, outcomes = [], []
    for repeat, replicate in enumerate(given["replicates"]):
        train, predictions = np.array(replicate["train_indices"]), np.array(replicate["predictions"])
        splits.append(Split(len(y), np.setdiff1d(everything, train), train, repeat))
        outcomes.append(
            FitResult(test=Predictions(predictions[splits[-1].test]), train=Predictions(predictions[train]))
        )
    splits.append(Split(len(y), everything, everything, role="all"))
    outcomes.append(FitResult(test=Predictions(np.array(given["full_fit_predictions"]))))
    classes = () if given["loss"] == "squared" else tuple(map(str, np.unique(y)))
    scheme = {"name": "bootstrap", "estimate": estimate}
    task = "classification" if classes else "regression"
    record = DatasetRecord("case", task, len(y), 1, "", "", scheme, classes=classes)
    return DatasetFits(record, RowData(y), splits, {"model": outcomes})


@pytest.mark.parametrize(("name", "estimate"), list(zip(CASES, ESTIMATES * 2, strict=False)))
def test_reference_cases(reference, tmp_path, name, estimate):
    cases = json.loads((reference / "bootstrap_632.json").read_text())["cases"]
    case = next(case for case in cases if case["id"] == name)
    metric, power = ("rmse", 2) if case["input"]["loss"] == "squared" else ("error", 1)
    expected = {
        "b632": case["expected"]["err_632"],
        "b632plus": case["expected"]["err_632_plus"],
        "per_replicate": case["other_variants"]["per_replicate_632"],
        "oob": case["expected"]["loo_bootstrap"],
        "apparent": case["expected"]["apparent"],
        "no_information": case["expected"]["no_information"],
    }

    results = write(tmp_path, [from_case(case["input"], estimate)])

    found = results.bootstrap.set_index("metric").loc[metric]
    assert {key: found[key] ** power for key in expected} == pytest.approx(expected, rel=1e-8, abs=1e-12)
    row = results.summary.set_index("metric").loc[metric]
    assert (row["value"], row["how"]) == (found[estimate], estimate)


def test_no_information_is_the_mean_loss_over_all_pairs(tmp_path):
    X, y = load_iris(return_X_y=True)
    X, y, target = X[20:, :2], y[20:], X[20:, 3]
    costs = np.array([[0, 1, 5], [2, 0, 1], [9, 3, 0]])
    data = {"classes": (X, y, {"costs": costs.tolist()}), "values": (X, target)}
    models = {"bayes": GaussianNB(), "knn": KNeighborsRegressor()}
    results = make_results(tmp_path, data, models, {"name": "bootstrap", "replicates": 3})

    actual, given = (side.ravel() for side in np.indices((len(y), len(y))))
    proba = GaussianNB().fit(X, y).predict_proba(X)[given]
    expected = {
        "log_loss": sk.log_loss(y[actual], proba),
        "brier": sk.brier_score_loss(y[actual], proba),
        "cost": costs[y[actual], proba.argmax(axis=1)].mean(),
        "mae": sk.mean_absolute_error(target[actual], KNeighborsRegressor().fit(X, target).predict(X)[given]),
    }
    found = results.bootstrap.set_index("metric")["no_information"]
    assert found[list(expected)].to_dict() == pytest.approx(expected)


@pytest.fixture(scope="module")
def on_noise(tmp_path_factory):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(40, 3))
    data = {"labels": (X, np.arange(40) % 2), "values": (X, rng.normal(size=40))}
    models = {"knn": KNeighborsClassifier(1), "regressor": KNeighborsRegressor(1)}
    scheme = {"name": "bootstrap", "estimate": "b632plus"}
    return make_results(tmp_path_factory.mktemp("noise"), data, models, scheme)


def test_632_plus_stays_in_range_on_noise(on_noise):
    rows = on_noise.summary.query("how == 'b632plus'")
    assert set(rows["metric"]) == {"accuracy", "error", "log_loss", "brier", "mae", "rmse", "nrmse", "r2"}
    for row in rows.itertuples():
        low, high = METRICS[row.metric].bounds
        assert low <= row.value <= high
    error = on_noise.bootstrap.set_index("metric").loc["error"]
    assert error["b632"] < 0.4 < error["b632plus"] < 0.65


def test_a_metric_without_a_632_plus_form_says_so(on_noise):
    for metric in ("f1", "roc_auc"):
        row = on_noise.summary.set_index("metric").loc[metric]
        estimates = on_noise.bootstrap.set_index("metric").loc[metric]
        assert np.isnan(estimates["b632plus"]) and "no .632+ form" in estimates["reason"]
        assert (row["how"], row["value"]) == ("oob", estimates["oob"]) and "no .632+ form" in row["reason"]


def test_other_metrics_blend_the_out_of_bag_and_apparent_scores(on_noise):
    rows = on_noise.predictions("labels", "knn")
    weights = 1 / rows.groupby("row")["row"].transform("size")
    auc = np.mean([sk.roc_auc_score(part.y_true, part.proba_1) for _, part in rows.groupby("repeat")])
    found = on_noise.bootstrap.set_index("metric")
    assert found.loc["f1", "oob"] == pytest.approx(
        sk.f1_score(rows.y_true, rows.y_pred, sample_weight=weights)
    )
    assert found.loc["roc_auc", ["b632", "per_replicate"]].tolist() == pytest.approx(
        [0.368 + 0.632 * auc] * 2
    )


def test_the_estimates_can_be_derived_again_from_the_folder(on_noise):
    assert load_results(on_noise.folder, alpha=0.2).bootstrap.equals(on_noise.bootstrap)
