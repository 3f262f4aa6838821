import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import foldwise
from foldwise.cli.main import main
from support import evaluate, fit_counts

SUBGROUPS = ["site", "ward", {"age": [50, 65]}]
REFERENCES = {
    "accuracy": lambda rows, weight: metrics.accuracy_score(rows.y_true, rows.y_pred, sample_weight=weight),
    "f1": lambda rows, weight: metrics.f1_score(rows.y_true, rows.y_pred, sample_weight=weight),
    "roc_auc": lambda rows, weight: metrics.roc_auc_score(rows.y_true, rows.proba_1, sample_weight=weight),
    "log_loss": lambda rows, weight: metrics.log_loss(rows.y_true, rows.proba_1, sample_weight=weight),
}


def visits(rows=360):
    """The marker says nothing at the site c. One ward is small, and another has only healthy rows."""
    random = np.random.default_rng(0)
    y, site = np.arange(rows) % 2, np.array(list("abc"))[np.arange(rows) * 3 // rows]
    age = np.where(np.arange(rows) % 9 == 0, np.nan, random.integers(35, 80, rows))
    ward = np.where(
        np.arange(rows) < 6, "small", np.where((y == 0) & (np.arange(rows) > 260), "healthy", "main")
    )
    marker = random.normal(size=rows) + 3 * np.where(site == "c", random.integers(2, size=rows), y)
    weight = random.integers(0, 9, rows) / 3
    return pd.DataFrame({"marker": marker, "age": age, "site": site, "ward": ward, "w": weight, "y": y})


def run(resampling, models=("logistic",), **keys):
    entry = {
        "data": visits(),
        "target": "y",
        "positive": 1,
        "drop": ["site", "ward", "w"],
        "subgroups": SUBGROUPS,
    }
    settings = {key: keys.pop(key) for key in ("extra_metrics", "cache") if key in keys}
    return evaluate({"d": entry | keys}, list(models), resampling, **settings)


def score(results, level, metric, model="logistic"):
    table = results.subgroups
    [row] = table[(table.level == level) & (table.metric == metric) & (table.model == model)].itertuples()
    return row


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("subgroups"))
        jaccard = {"_target_": "sklearn.metrics.jaccard_score", "name": "jaccard", "higher_is_better": True}
        return run({"name": "kfold", "folds": 3}, ["dummy", "logistic"], extra_metrics=[jaccard])


@pytest.mark.parametrize(
    ("resampling", "keys"),
    [
        ({"name": "repeated_kfold", "folds": 3, "repeats": 2}, {"weight": "w"}),
        ("holdout", {}),
        ("loo", {"group": "site"}),
    ],
)
def test_scores_equal_scikit_learns_on_the_stored_predictions(resampling, keys):
    results = run(resampling, **keys)
    rows = results.predictions("d", "logistic").merge(results.rows("d"), on="row")
    levels = {"a": rows.site == "a", "50 to under 65": rows.age.between(50, 64), "(missing)": rows.age.isna()}
    for level, members in levels.items():
        for metric, reference in REFERENCES.items():
            values = [
                reference(repeat, repeat.get("weight")) for _, repeat in rows[members].groupby("repeat")
            ]
            assert score(results, level, metric).value == pytest.approx(np.mean(values), abs=1e-9)
    for metric in ("accuracy", "roc_auc"):
        found = score(results, "c", metric)
        assert found.low < found.value < found.high and ("one group" in found.reason) == ("group" in keys)


def test_under_the_bootstrap_each_row_counts_once():
    results = run({"name": "bootstrap", "replicates": 8})
    rows = results.predictions("d", "logistic").merge(results.rows("d"), on="row").query("site == 'c'")
    by_row = (rows.y_true == rows.y_pred).groupby(rows.row).mean()
    found = score(results, "c", "accuracy")
    assert (found.value, found.rows) == (pytest.approx(by_row.mean(), abs=1e-9), len(by_row))


def test_the_interval_of_a_mean_loss_is_the_t_interval_widened_for_overlap(results):
    rows = results.predictions("d", "logistic").merge(results.rows("d"), on="row").query("site == 'c'")
    losses = -np.log(np.where(rows.y_true == 1, rows.proba_1, rows.proba_0))
    margin = 1.9800999 * losses.std(ddof=1) / 120**0.5 * (1 + 3 / 2) ** 0.5  # t on 119 df; 3 folds
    assert score(results, "c", "log_loss").low == pytest.approx(losses.mean() - margin)


def test_small_and_one_class_levels_get_a_reason(results):
    columns = "dataset,model,column,level,metric,value,low,high,rows,reason"
    assert (results.folder / "subgroups.csv").read_text().splitlines()[0] == columns
    assert score(results, "small", "log_loss").reason == "only 6 test rows; no interval: too few rows"
    assert score(results, "healthy", "accuracy").reason == "every test row is of class '0'"
    undefined = score(results, "healthy", "roc_auc")
    assert np.isnan(undefined.value) and "undefined: no test row" in undefined.reason


def test_the_worst_level_is_called_out_for_any_metric(results, tmp_path, capsys):
    assert main(["report", str(results.folder), "metric=roc_auc", "formats=svg", f"out={tmp_path}"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert (
        "logistic does worst where site is c, with roc_auc" in printed and "excludes the overall" in printed
    )
    assert "50 to under 65" in (tmp_path / "figures/subgroups-d.svg").read_text()


def test_another_alpha_narrows_the_intervals_and_keeps_extra_metrics(results):
    again = foldwise.load(results.folder, alpha=0.2)
    pd.testing.assert_series_equal(again.subgroups.value, results.subgroups.value)
    assert score(again, "c", "accuracy").low > score(results, "c", "accuracy").low
    assert score(results, "c", "jaccard").low > 0 and np.isnan(score(again, "c", "jaccard").low)


def test_adding_subgroups_refits_nothing_and_merging_scores_every_model(results, tmp_path):
    folds, cache = {"name": "kfold", "folds": 3}, str(tmp_path / "cache")
    plain = run(folds, ["lda"], subgroups=[], cache=cache)
    full = run(folds, ["lda"], cache=cache)
    assert plain.subgroups.empty and fit_counts(full.folder)["computed"] == 0
    merged = foldwise.load(plain.folder, results.folder)
    assert score(merged, "c", "f1", "lda")[1:] == score(full, "c", "f1", "lda")[1:]
    assert score(merged, "c", "jaccard")[1:] == score(results, "c", "jaccard")[1:]


def test_a_level_across_few_groups_says_so():
    results = run("loo", group="site", subgroups=[{"age": 60}])
    assert score(results, "under 60", "accuracy").reason.endswith("new groups, and rests on only 3")
