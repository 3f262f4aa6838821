import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_diabetes, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, Settings
from foldwise.results.write import DatasetFits, summarize
from metrics_support import extra_metric
from results_support import fit_dataset, make_results, write

X, Y = load_iris(return_X_y=True)
PAIR = (X[50:, :2], Y[50:])
BAYES = {"bayes": GaussianNB()}


def rows_of(fitted, model="bayes", extra=(), **settings):
    summary = summarize(fitted, Settings(**settings), [extra_metric(spec) for spec in extra])
    assert (summary["value"].notna() | summary["reason"].ne("")).all()
    return summary[summary["model"] == model].set_index("metric")


def altered(fitted, at, **changes):
    outcomes = [replace(fit, **changes) if i in at else fit for i, fit in enumerate(fitted.fits["bayes"])]
    return replace(fitted, fits=fitted.fits | {"bayes": outcomes})


@pytest.fixture(scope="module")
def pair():
    return fit_dataset("pair", PAIR, BAYES | {"svm": SVC()}, "repeated_kfold")


def test_value_is_scikit_learns_mean_over_splits(tmp_path):
    scorers = {"accuracy": "accuracy", "f1": "f1_macro", "roc_auc": "roc_auc_ovr", "log_loss": "neg_log_loss"}
    results = make_results(tmp_path, {"iris": (X, Y)}, BAYES, "repeated_kfold")
    theirs = cross_validate(GaussianNB(), X, Y, cv=results.splits("iris"), scoring=scorers)
    for metric in scorers:
        row, scores = results.summary.set_index("metric").loc[metric], abs(theirs[f"test_{metric}"])
        assert (row["value"], row["sd"]) == pytest.approx((scores.mean(), scores.std(ddof=1)))
        assert (row["how"], row["splits"], row["status"]) == ("mean", 10, "ok")
        assert results.scores.query("metric == @metric")["value"].tolist() == pytest.approx(scores)


def test_pooled_scores_each_repeat_and_counts_are_pooled(tmp_path, pair):
    results = write(tmp_path, [pair])
    repeats = [rows for _, rows in results.predictions("pair", "bayes").groupby("repeat")]
    rows = results.summary.query("model == 'bayes'").set_index("metric")
    f1 = np.mean([sk.f1_score(r.y_true, r.y_pred, pos_label=2) for r in repeats])
    (tn, fp), (fn, tp) = matrix = np.mean([sk.confusion_matrix(r.y_true, r.y_pred) for r in repeats], axis=0)
    assert rows.loc["f1", "pooled"] == pytest.approx(f1)
    assert rows.loc[["tp", "fn", "fp", "tn"], "value"].tolist() == [tp, fn, fp, tn]
    assert rows.loc["tp", "how"] == "pooled"
    assert np.array_equal(results.confusion("pair", "bayes"), matrix)


def test_reference_case_of_pooled_against_averaged(reference):
    cases = json.loads((reference / "metrics.json").read_text())["cases"]
    case = next(case for case in cases if case["id"] == "pooled_versus_averaged")
    fold, y, score, pred = (np.array(case["input"][key]) for key in ("fold", "y", "score", "pred"))
    splits = [Split(60, np.flatnonzero(fold == at), fold=at) for at in range(4)]
    proba = np.column_stack([1 - score, score])
    outcomes = [FitResult(test=Predictions(pred[s.test], proba[s.test], "proba")) for s in splits]
    record = DatasetRecord(
        "d", "classification", 60, 1, "", "", {"name": "kfold"}, classes=("0", "1"), positive="1"
    )
    rows = rows_of(DatasetFits(record, RowData(y), splits, {"bayes": outcomes}))
    found = {
        "f1_pooled": rows.loc["f1", "pooled"],
        "f1_mean_of_folds": rows.loc["f1", "value"],
        "auc_mean_of_folds": rows.loc["roc_auc", "value"],
        "auc_pooled": rows.loc["roc_auc", "pooled"],
    }
    assert found == pytest.approx(case["expected"], rel=1e-8)
    assert rows.loc["precision", "how"] == "pooled"


def test_leave_one_out_is_pooled():
    fitted = fit_dataset("pair", PAIR, BAYES, "loo")
    predicted = np.concatenate([fit.test.y_pred for fit in fitted.fits["bayes"]])
    rows = rows_of(fitted)
    assert rows.loc["f1", "value"] == pytest.approx(sk.f1_score(fitted.row_data.y, predicted))
    assert set(rows.loc[["accuracy", "f1", "roc_auc", "log_loss"], "how"]) == {"pooled"}
    assert rows.loc["fit_seconds", "how"] == "mean"


@pytest.mark.parametrize("scheme", ["loo", {"name": "kfold", "folds": 40}])
def test_rmse_of_one_row_folds_does_not_collapse_to_mae(scheme):
    inputs, target = (part[:40] for part in load_diabetes(return_X_y=True))
    fitted = fit_dataset("d", (inputs, target), {"linear": LinearRegression()}, scheme)
    errors = [
        fit.test.y_pred - target[s.test] for s, fit in zip(fitted.splits, fitted.fits["linear"], strict=True)
    ]
    assert rows_of(fitted, "linear").loc["rmse", "value"] == pytest.approx(
        np.sqrt(np.mean(np.square(errors)))
    )


def test_pooled_leave_one_out_auc_carries_a_warning():
    fitted = fit_dataset("d", (X[25:75], Y[25:75]), {"dummy": DummyClassifier()}, "loo")
    row = rows_of(fitted, "dummy").loc["roc_auc"]
    assert row["value"] == 0 and "prefer stratified folds" in row["reason"]


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("dummy", [DummyClassifier(), DummyClassifier(strategy="constant", constant=1)])
def test_three_positives_in_ten_folds(dummy):
    fitted = fit_dataset("d", (X[23:53], Y[23:53]), {"dummy": dummy}, {"name": "kfold", "folds": 10})
    rows = rows_of(fitted, "dummy")
    assert rows.loc["f1", "how"] == "pooled" and "no test row is of class '1'" in rows.loc["f1", "reason"]
    assert rows.loc["f1", "value"] == (6 / 33 if dummy.constant else 0)
    assert rows.loc["roc_auc", ["value", "how", "splits"]].tolist() == [0.5, "mean", 3]
    assert "undefined on 7 of 10 splits" in rows.loc["roc_auc", "reason"]


def test_a_hidden_minority_shows_and_pools_every_model():
    labels = np.repeat(["healthy", "ill"], [85, 15])
    inputs = (labels == "ill")[:, None] * 9 + X[:100, :1]
    alone = fit_dataset("d", (inputs, labels), BAYES)
    both = fit_dataset("d", (inputs, labels), BAYES | {"dummy": DummyClassifier()})
    dummy = rows_of(both, "dummy")
    assert dummy.loc["recall", "value"] == 0
    assert np.isnan(dummy.loc["precision", "value"]) and np.isnan(dummy.loc["mcc", "value"])
    assert dummy.loc["precision", "reason"] == "undefined: no row is predicted as class 'ill'"
    assert (rows_of(alone).loc["precision", "how"], rows_of(both).loc["precision", "how"]) == (
        "mean",
        "pooled",
    )
    assert rows_of(both).loc["accuracy", "how"] == "mean"


def test_per_class_values_sit_beside_the_macro_average():
    fitted = fit_dataset("iris", (X[:, :2], np.array(["a", "<=50K", "c"])[Y]), BAYES, "holdout")
    truth, predicted = fitted.row_data.y[fitted.splits[0].test], fitted.fits["bayes"][0].test.y_pred
    rows = rows_of(fitted)
    per_class = rows.loc[["recall[<=50K]", "recall[a]", "recall[c]"], "value"]
    assert per_class.tolist() == pytest.approx(sk.recall_score(truth, predicted, average=None))
    assert rows.loc["recall", "value"] == pytest.approx(per_class.mean())
    assert "cost" not in rows.index


def test_a_class_that_is_never_tested_is_left_out_of_macro_averages():
    split = Split(150, np.arange(51, 150, 2))
    fitted = fit_dataset("iris", (X, Y, {"splits": [split]}), BAYES, "predefined")
    rows = rows_of(fitted)
    expected = sk.balanced_accuracy_score(Y[split.test], fitted.fits["bayes"][0].test.y_pred)
    assert rows.loc[["balanced_accuracy", "recall"], "value"].tolist() == pytest.approx([expected] * 2)
    assert rows.loc["recall[0]", "reason"] == "undefined: no test row is of class '0'"


def test_a_decision_function_gives_ranking_metrics_only(pair):
    rows = rows_of(pair, "svm")
    assert rows.loc["roc_auc", "value"] > 0.7 and rows.loc["average_precision", "value"] > 0.7
    assert (
        np.isnan(rows.loc["brier", "value"])
        and rows.loc["brier", "reason"] == "the model gives no probabilities"
    )


@pytest.mark.parametrize("status", ["failed", "timeout"])
def test_one_failed_split_fails_the_cell(pair, status):
    fitted = altered(pair, [3], status=status, reason="out of\nluck", test=None)
    rows = rows_of(fitted)
    assert list(rows.index) == list(rows_of(pair).index)
    assert rows[["value", "pooled", "low"]].isna().all(axis=None)
    assert set(zip(rows["status"], rows["reason"], strict=True)) == {(status, "out of luck (1 of 10 fits)")}
    assert rows_of(fitted, "svm").equals(rows_of(pair, "svm"))


def test_a_time_is_the_mean_over_the_fits_that_have_one(pair):
    shared = {"alone": False, "fit_seconds": np.nan, "predict_seconds": np.nan}
    one = rows_of(altered(pair, range(1, 10), **shared)).loc["fit_seconds"]
    assert (one["value"], one["splits"]) == (pair.fits["bayes"][0].fit_seconds, 1)
    assert np.isnan(one["low"]) and one["reason"].startswith("9 of 10 fits shared work")
    rows = rows_of(altered(pair, range(10), **shared))
    assert np.isnan(rows.loc["fit_seconds", "value"]) and "share=false" in rows.loc["fit_seconds", "reason"]
    assert rows.loc["model_bytes", "value"] == pair.fits["bayes"][0].model_bytes


def test_growth_has_times_and_sizes_only(pair):
    grown = replace(pair, record=replace(pair.record, variant="growth"))
    assert list(rows_of(grown).index) == ["fit_seconds", "predict_seconds", "model_size", "model_bytes"]


def test_an_extra_metric_that_raises_is_nan_with_the_reason(pair):
    calls = []

    def fragile_score(y_true, y_pred):
        calls.append(set(y_true))
        return 1 / (len(calls) - 2)

    rows = rows_of(pair, extra=[fragile_score])
    assert np.isnan(rows.loc["fragile_score", "value"]) and rows.loc["fragile_score", "status"] == "ok"
    assert rows.loc["fragile_score", "reason"] == "fragile_score raised ZeroDivisionError: division by zero"
    assert calls[0] == {1, 2}


def test_with_three_classes_counts_are_per_class_and_averaged(tmp_path):
    results = make_results(tmp_path, {"iris": (X[:, :2], Y)}, BAYES, "repeated_kfold")
    repeats = [rows for _, rows in results.predictions("iris", "bayes").groupby("repeat")]
    theirs = np.mean([sk.multilabel_confusion_matrix(r.y_true, r.y_pred) for r in repeats], axis=0)
    rows = results.summary.set_index("metric")
    for name, counts in zip(("tn", "fp", "fn", "tp"), theirs.reshape(3, 4).T, strict=True):
        found = rows.loc[[f"{name}[0]", f"{name}[1]", f"{name}[2]", name]]
        assert found["value"].tolist() == pytest.approx([*counts, counts.mean()])
        assert set(found["how"]) == {"pooled"}
