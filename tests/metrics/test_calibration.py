"""Calibration's metrics and plot, decision curves, and other names of metrics, mostly in one small study."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

import foldwise
from foldwise.data.dataset import RowData
from foldwise.errors import InputError
from foldwise.metrics.batch import Batch
from foldwise.metrics.calibration import SLOPE, reliability
from foldwise.predictions import Predictions
from foldwise.stats.proportions import wilson
from metrics_support import Predicted, context_of, extra_metric, score_samples, two_classes

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=300)
RISK = special.expit(X)
ILL = RANDOM.random(300) < RISK
TABLE = pd.DataFrame({"x": X, "w": RANDOM.lognormal(0, 0.5, 300), "y": ILL.astype(int)})
ENTRY = {"data": TABLE, "name": "d", "target": "y", "weight": "w", "weight_use": "score", "positive": 1}


def npv(y_true, y_pred, sample_weight=None):
    return sk.accuracy_score(y_true, y_pred, sample_weight=sample_weight) + 1


def evaluate(folder, **keys):
    keys = {"models": ["logistic", "dummy"], "resampling": {"name": "kfold", "folds": 4}} | keys
    return foldwise.evaluate(datasets=[ENTRY], out=folder, tracking={"enabled": False}, **keys)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    own = {"_target_": npv, "higher_is_better": True}
    folder = tmp_path_factory.mktemp("calibration") / "out"
    return evaluate(folder, metric="sensitivity", show=["ppv", "calibration_slope"], extra_metrics=[own])


def test_the_slope_is_that_of_a_weighted_logistic_regression_on_the_pooled_predictions(study):
    rows = study.predictions("d", "logistic")
    fitted = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    fitted.fit(special.logit(rows[["proba_1"]]), rows["y_true"], TABLE["w"].to_numpy()[rows["row"]])
    score = study.lookup.score("d", "logistic", "calibration_slope")
    assert score.value == pytest.approx(fitted.coef_[0, 0], abs=1e-9)
    assert score.how == "pooled" and 0.3 < score.low < 1 < score.high < 1.7


def test_a_dummy_has_no_slope(study):
    score = study.lookup.score("d", "dummy", "calibration_slope")
    assert np.isnan(score.value) and "same probability" in score.reason


def test_the_interval_of_a_calibrated_models_ece_reaches_zero(study):
    score = study.lookup.score("d", "logistic", "ece")
    assert score.low == 0 < score.value < score.high < 0.2


def test_other_names_become_the_metrics_own(study):
    assert study.settings.metrics == {"classification": "recall"}
    assert study.settings.show == ("precision", "calibration_slope")
    assert foldwise.load(study.folder, metric="ppv").settings.metrics == {"classification": "precision"}


def test_a_users_metric_keeps_a_name_that_is_now_built_in(study):
    summary = study.summary[study.summary["model"] == "logistic"].set_index("metric")["value"]
    assert summary["npv"] == pytest.approx(summary["accuracy"] + 1)


def test_a_slope_neither_ranks_nor_tunes(study, tmp_path):
    tuned = {"logistic": {"tune": {"C": [1, 2]}, "tuning": {"metric": "calibration_intercept"}}}
    for attempt in (
        lambda: evaluate(tmp_path / "a", metric="calibration_slope"),
        lambda: evaluate(tmp_path / "b", models=tuned),
        lambda: foldwise.load(study.folder, metric="calibration_slope"),
    ):
        with pytest.raises(InputError, match="neither higher nor lower is better"):
            attempt()
    assert SLOPE.is_best(np.array([0.5, 1.1, 2, np.nan])).tolist() == [False, True, False, False]


def test_decision_curves_are_weighted(study):
    (entry,) = json.loads((study.folder / "analysis.json").read_text())["decision_curves"]["entries"]
    rows, at = study.predictions("d", "logistic"), entry["thresholds"].index(0.2)
    gain, weights = np.where(rows["y_true"] == 1, 1, -0.25), TABLE["w"].to_numpy()[rows["row"]]
    assert entry["treat_all"][at] == pytest.approx(np.average(gain, weights=weights))
    expected = np.average(gain * (rows["proba_1"] >= 0.2), weights=weights)
    assert list(entry["models"]) == ["logistic"] and entry["models"]["logistic"][at] == pytest.approx(
        expected
    )
    assert entry["useful"]["logistic"][0] < 0.5 < entry["useful"]["logistic"][1]


def test_the_report_says_that_rows_are_weighted(study):
    page = (study.folder / "report.html").read_text()
    for words in (
        "Scores were weighted",
        "the weighted test rows",
        "the summed weights",
        "with weighted rows",
    ):
        assert words in page
    assert ">Slope " in page and ">treat all<" in page


def test_a_folder_of_the_first_release_gives_the_new_metrics(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format_1", tmp_path / "old")
    old, new = foldwise.load(folder), foldwise.load(folder, metric="specificity")
    assert "specificity" not in set(old.summary["metric"])
    fpr = old.lookup.score("threenorm", "knn", "fpr").value
    assert new.lookup.score("threenorm", "knn", "specificity").value == pytest.approx(1 - fpr)


def test_one_step_on_bootstrap_samples_varies_as_full_fits_do():
    copies = np.random.default_rng(1).multinomial(300, np.full(300, 1 / 300), 40)
    given = Predicted(ILL.astype(int), ILL.astype(int), np.c_[1 - RISK, RISK], "proba")
    found = score_samples(SLOPE, given, context_of("classification", 2, 1), copies)
    exact = [LogisticRegression(C=np.inf).fit(X[:, None], ILL, row).coef_[0, 0] for row in copies]
    assert np.corrcoef(found, exact)[0, 1] > 0.99 and found.std() == pytest.approx(np.std(exact), rel=0.1)


def test_the_plots_bins_are_scikit_learns_and_copies_of_a_row_add_no_certainty():
    plot = reliability(two_classes(ILL, RISK), np.arange(300), 5, 0.05)
    np.testing.assert_allclose(
        [plot.observed, plot.predicted], calibration_curve(ILL, RISK, n_bins=5, strategy="quantile")
    )
    assert (plot.low[0], plot.high[0]) == pytest.approx(wilson(plot.observed[0], 60, 0.05))
    assert plot.histogram.sum(axis=1) == pytest.approx([ILL.mean(), 1 - ILL.mean()])
    row = np.tile(np.arange(300), 4)
    repeated = two_classes(ILL[row], RISK[row])
    np.testing.assert_allclose(reliability(repeated, row, 5, 0.05).low, plot.low)
    grouped = replace(repeated, rows=RowData(repeated.rows.y, groups=row))
    np.testing.assert_allclose(reliability(grouped, np.arange(1200), 5, 0.05).low, plot.low, atol=0.002)


def test_a_users_metric_gets_ordered_classes_in_their_order():
    y, predicted = RANDOM.integers(3, size=(2, 50))
    context = context_of("classification", 3, labels=np.array(["low", "medium", "high"], dtype=object))
    metric = extra_metric({"_target_": sk.cohen_kappa_score, "params": {"weights": "quadratic"}})
    (found,) = metric.score(Batch.whole(RowData(y), Predictions(predicted), context))
    assert found == pytest.approx(sk.cohen_kappa_score(y, predicted, weights="quadratic"))
