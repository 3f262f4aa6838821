"""Weights in scores, intervals and tests."""

import numpy as np
import pytest
from sklearn import metrics as sk

from foldwise.data.dataset import RowData
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord
from foldwise.scoring.cell import CellResult
from foldwise.scoring.inference import MetricScores, Pairs
from foldwise.scoring.methods import compare_pairs
from foldwise.scoring.summary import score_dataset
from foldwise.stats.proportions import wilson
from metrics_support import extra_metric

ROWS = 320
RANDOM = np.random.default_rng(0)
Y = np.arange(ROWS) % 2
RISKS = 1 / (1 + np.exp(1 - 2 * Y - RANDOM.normal(0, 1.5, (2, ROWS))))
WEIGHTS = RANDOM.lognormal(size=ROWS) * (RANDOM.random(ROWS) > 0.1)
TESTS = {"holdout": [np.arange(300)], "kfold": np.split(np.arange(ROWS), 4)}
NAMES = ("accuracy", "recall", "precision", "f1", "mcc", "roc_auc", "average_precision", "brier")


def scored(scheme, weights, tests=None, metrics=None):
    record = DatasetRecord(
        "d", "classification", ROWS, 1, "", "", {"name": scheme},
        classes=("0", "1"), label_type="int", positive="1",
    )  # fmt: skip
    splits = [Split(ROWS, test, None, 0, fold) for fold, test in enumerate(tests or TESTS[scheme])]
    design = record.design(RowData(Y, score_weight=weights), splits)
    models = [Predictions((p > 0.5) * 1, np.c_[1 - p, p], "proba") for p in RISKS[:, design.test.row]]
    cells = {name: CellResult(test=model) for name, model in zip("ab", models, strict=True)}
    metrics = metrics or [METRICS[name] for name in NAMES]
    return score_dataset(design, "ab", cells.get, metrics, {}, 0.05, 0), models


def figures(scheme, weights, tests=None):
    """Each metric's value, interval, p-value and standard error of the difference."""
    found, models = scored(scheme, weights, tests)
    rows = []
    for at, name in enumerate(NAMES):
        a, b = (found.summary[model][name] for model in "ab")
        by_split = np.array([found.split_scores[model][at].splits for model in "ab"])
        values = np.array([a.value, b.value])
        scores = MetricScores(found.design, METRICS[name], a.how, values, by_split, models.__getitem__, 0)
        tests = compare_pairs(scores, Pairs(np.array([0]), np.array([1])))
        rows.append([a.value, a.low, a.high, tests.p[0], tests.estimate.se[0]])
    assert np.isfinite(rows).all()
    return np.array(rows)


@pytest.mark.parametrize("scheme", TESTS)
def test_the_scale_of_the_weights_changes_nothing(scheme):
    expected = figures(scheme, WEIGHTS)
    for factor in (1e-120, 0.3, 1e120):
        np.testing.assert_allclose(figures(scheme, WEIGHTS * factor), expected, rtol=1e-9)


@pytest.mark.parametrize("scheme", TESTS)
def test_equal_weights_give_the_unweighted_result(scheme):
    assert np.array_equal(figures(scheme, np.full(ROWS, 0.1)), figures(scheme, None))


@pytest.mark.parametrize("weights", [WEIGHTS, 7.0 * (WEIGHTS > 0)], ids=["unequal", "equal"])
def test_rows_of_weight_zero_might_as_well_not_be_tested(weights):
    without = [np.flatnonzero(weights[:300])]
    np.testing.assert_allclose(figures("holdout", weights), figures("holdout", weights, without), rtol=1e-9)


def test_scores_are_scikit_learns():
    summary = scored("kfold", WEIGHTS, metrics=[METRICS[n] for n in ("tp", *NAMES)])[0].summary["a"]
    risk, label = RISKS[0], RISKS[0] > 0.5
    for name, function, given in [
        ("f1", sk.f1_score, label),
        ("mcc", sk.matthews_corrcoef, label),
        ("roc_auc", sk.roc_auc_score, risk),
        ("average_precision", sk.average_precision_score, risk),
        ("brier", sk.brier_score_loss, risk),
    ]:
        folds = [function(Y[test], given[test], sample_weight=WEIGHTS[test]) for test in TESTS["kfold"]]
        assert summary[name].value == pytest.approx(np.mean(folds), abs=1e-12)
    assert summary["tp"].value == pytest.approx(sk.confusion_matrix(Y, label, sample_weight=WEIGHTS)[1, 1])


def test_an_interval_is_no_narrower_than_wilsons_on_the_effective_rows():
    score, weights = scored("holdout", WEIGHTS)[0].summary["a"]["recall"], WEIGHTS[1:300:2]
    low, high = wilson(score.value, weights.sum() ** 2 / (weights**2).sum(), 0.05)
    assert score.low <= low + 1e-12 and high - 1e-12 <= score.high
    assert score.high - score.low < 1.5 * (high - low)


def test_a_split_without_weight_is_left_out_and_said():
    weights = WEIGHTS * (np.arange(ROWS) >= 80)
    summary = scored("kfold", weights)[0].summary["a"]
    others = scored("kfold", weights, TESTS["kfold"][1:])[0].summary["a"]
    for name in NAMES:
        assert (summary[name].value, summary[name].splits) == (pytest.approx(others[name].value), 3)
        assert "1 of 4 splits: every test row has the weight 0" in summary[name].reason


def test_a_test_set_without_weight_has_no_score():
    for score in scored("holdout", 1.0 * (np.arange(ROWS) >= 300))[0].summary["a"].values():
        assert np.isnan(score.value) and "weight 0" in score.reason


def test_a_users_metric_gets_the_weights_or_has_no_value():
    def hits_score(y_true, y_pred, **ignored):
        return np.mean(y_true == y_pred)

    metrics = [extra_metric("sklearn.metrics.accuracy_score"), extra_metric(hits_score), METRICS["accuracy"]]
    summary = scored("kfold", WEIGHTS, metrics=metrics)[0].summary["a"]
    assert summary["accuracy_score"].value == pytest.approx(summary["accuracy"].value)
    assert np.isnan(summary["hits_score"].value) and "`sample_weight`" in summary["hits_score"].reason
    summary = scored("kfold", 2.0 * (WEIGHTS > 0), metrics=metrics)[0].summary["a"]
    assert summary["hits_score"].value == pytest.approx(summary["accuracy"].value)
