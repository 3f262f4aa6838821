"""One data set: each design gets its test, from results folders of real or prescribed predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, precision_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from comparison_support import cases, decisions, near, predicted
from foldwise.comparison.compare import compare_results
from foldwise.resampling.schemes.five_by_two import FIVE_BY_TWO_F
from foldwise.resampling.split_tests import SplitDependence
from foldwise.results.merge import merge_results
from foldwise.results.stored import load_results
from foldwise.scoring.inference import Pairs, compare_over_splits
from metrics_support import extra_metric
from results_support import make_results, write
from support import evaluate

DATA = make_classification(90, 4, class_sep=1.2, weights=[0.55], random_state=1)
MODELS = {"lda": LDA(), "bayes": GaussianNB(), "dummy": DummyClassifier()}


def compare(results, dataset="data"):
    (comparison,) = compare_results(results)
    return comparison, comparison["per_dataset"][dataset]


def compare_predictions(folder, fitted, metric="accuracy", **settings):
    return compare(write(folder, [fitted], metrics={"classification": metric}, **settings))


def split_scores(results, model, metric="accuracy"):
    return results.scores.query("model == @model and metric == @metric")["value"].to_numpy()


def my_f1_score(y_true, y_pred):
    hits = np.sum((y_true == 1) & (y_pred == 1))
    return 2 * hits / (np.sum(y_true == 1) + np.sum(y_pred == 1))


@pytest.mark.parametrize(
    ("resampling", "metric", "test"),
    [
        ("kfold", "accuracy", "corrected_t"),
        ("kfold", "brier", "corrected_t"),
        ("kfold", "fn", "paired_bootstrap"),
        ("five_by_two", "accuracy", "five_by_two_f"),
        ("holdout", "error", "mcnemar"),
        ("holdout", "recall", "mcnemar"),
        ("holdout", "fn", "mcnemar"),
        ("holdout", "roc_auc", "delong"),
        ("holdout", "f1", "paired_bootstrap"),
        ("holdout", "average_precision", "paired_bootstrap"),
        ("loo", "accuracy", "paired_bootstrap"),
        ("bootstrap", "accuracy", "corrected_t"),
        ("time_series", "roc_auc", "corrected_t"),
    ],
)
def test_each_design_gets_its_test_and_finds_the_dummy_worse(tmp_path, resampling, metric, test):
    models = {"bayes": GaussianNB(), "dummy": DummyClassifier()}
    results = make_results(
        tmp_path, {"data": DATA}, models, resampling, metrics={"classification": metric}, rope=0
    )
    comparison, (pair,) = compare(results)
    assert pair["test"] == comparison["test"] == test
    assert comparison["not_separated_from_best"] == ["bayes"]
    assert pair["low"] <= pair["diff"] <= pair["high"]
    assert pair["low"] * pair["high"] > 0
    assert pair["bayes"]["a_better"] > 0.95
    assert "it is significantly better than dummy" in comparison["verdict"]


def test_repeated_folds_get_nadeau_and_bengios_variance_and_holm(tmp_path):
    results = make_results(tmp_path, {"data": DATA}, MODELS, "repeated_kfold")
    comparison, pairs = compare(results)
    for pair in pairs:
        gaps = split_scores(results, pair["a"]) - split_scores(results, pair["b"])
        se = np.sqrt(gaps.var(ddof=1) * (1 / 10 + 1 / 4))
        assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / se, 9))
        assert (pair["low"], pair["high"]) == pytest.approx(stats.t.interval(0.95, 9, gaps.mean(), se))
    assert min(pair["p_holm"] for pair in pairs) == pytest.approx(3 * min(pair["p"] for pair in pairs))
    assert "mean_ranks" not in comparison

    _, against_dummy = compare(load_results(tmp_path, control="dummy"))
    assert [(pair["a"], pair["diff"] < 0) for pair in against_dummy] == [("dummy", True)] * 2
    assert min(pair["p_holm"] for pair in against_dummy) == pytest.approx(
        2 * min(pair["p"] for pair in pairs)
    )


def test_mcnemar_from_stored_predictions_matches_r(reference, tmp_path):
    for case in (case for case in cases(reference, "mcnemar") if "y" not in case["input"]):
        only_a, only_b = case["input"]["only_a_correct"], case["input"]["only_b_correct"]
        a, b = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [only_a, only_b, 9, 4], axis=1)
        y = np.arange(len(a)) % 2
        fitted = predicted(y, {"a": decisions(y, a), "b": decisions(y, b)})
        _, (pair,) = compare_predictions(tmp_path / case["id"], fitted)
        assert pair["p"] == near(case["expected"]["p_exact"], case)
        assert pair["diff"] == pytest.approx((only_a - only_b) / len(y))


def test_delong_from_stored_predictions_matches_proc(reference, tmp_path):
    for case in cases(reference, "delong"):
        given, expected = case["input"], case["expected"]
        fitted = predicted(given["y"], {"a": given["score_a"], "b": given["score_b"]})
        results = write(tmp_path / case["id"], [fitted], metrics={"classification": "roc_auc"})
        assert compare(results)[1][0]["p"] == near(expected["p"], case), case["id"]
        row = results.summary.query("model == 'a' and metric == 'roc_auc'").iloc[0]
        assert [row["low"], row["high"]] == near(expected["ci95_a"], case)


def test_the_one_standard_error_rule_matches_the_reference(reference, tmp_path):
    (case,) = (case for case in cases(reference, "metrics") if case["id"] == "one_standard_error_rule")
    rows, errors = np.arange(case["input"]["n"]), case["input"]["error_rates"]
    models = {
        f"m{at}": decisions(rows % 2, rows >= round(rate * len(rows))) for at, rate in enumerate(errors)
    }
    for metric in ("error", "accuracy"):
        comparison, _ = compare_predictions(tmp_path / metric, predicted(rows % 2, models), metric)
        found = comparison["datasets"]["data"]["one_se"]
        assert found["se"] == near(case["expected"]["se"], case)
        assert [model in found["models"] for model in models] == case["expected"]["within_one_se"]


def test_the_paired_bootstrap_agrees_with_scipys(tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(2, size=300)
    a, b = (random.normal(2 * y - 1, spread) for spread in (1.0, 1.3))
    _, (pair,) = compare_predictions(tmp_path, predicted(y, {"a": a, "b": b}), "f1")
    theirs = stats.bootstrap(
        (y, a > 0, b > 0),
        lambda y, a, b: my_f1_score(y, a) - my_f1_score(y, b),
        paired=True,
        n_resamples=2000,
        rng=random,
    )
    assert pair["diff"] == pytest.approx(f1_score(y, a > 0) - f1_score(y, b > 0))
    assert (pair["high"] - pair["low"]) / (2 * 1.968) == pytest.approx(theirs.standard_error, rel=0.08)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_one_test_set_respects_groups(tmp_path, metric):
    groups = np.repeat(np.arange(12), 50)  # each is 50 copies of one row
    y = groups % 2
    models = {"a": decisions(y, groups >= 2), "b": decisions(y, (groups < 1) | (groups >= 5))}
    _, (as_rows,) = compare_predictions(tmp_path / "rows", predicted(y, models), metric)
    comparison, (as_groups,) = compare_predictions(
        tmp_path / "groups", predicted(y, models, groups=groups), metric
    )
    assert as_rows["p"] < 1e-6
    assert as_groups["p"] > 0.2
    assert as_groups["test"] == "paired_bootstrap"
    assert any("only 12 groups" in note for note in comparison["notes"])


def test_repeats_that_repeat_nothing_count_once(tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(2, size=100)
    models = {name: random.normal(2 * y - 1, 1.5) for name in "ab"}
    sites = np.split(np.arange(100), 5)
    shuffled = [sites[at] for _ in range(10) for at in random.permutation(5)]
    once, ten = (
        write(tmp_path / str(len(tests)), [predicted(y, models, tests=tests)]) for tests in (sites, shuffled)
    )
    assert compare(ten)[1][0] == pytest.approx(compare(once)[1][0])
    assert "45 of the 50 splits" in compare(ten)[0]["notes"][0]
    ends = [results.summary.query("metric == 'accuracy'")[["low", "high"]] for results in (once, ten)]
    np.testing.assert_allclose(*ends)


def test_a_difference_of_one_row_in_each_of_two_folds_is_not_certain(tmp_path):
    rows = np.arange(40)
    models = {"a": decisions(rows % 2, rows >= 0), "b": decisions(rows % 2, rows % 20 > 0)}
    _, (pair,) = compare_predictions(tmp_path, predicted(rows % 2, models, tests=np.split(rows, 2)))
    assert pair["p"] > 0.2
    assert pair["low"] < 0 < pair["high"]


@pytest.mark.parametrize("resampling", ["kfold", "five_by_two", "holdout", "bootstrap"])
def test_identical_models_have_p_one(tmp_path, resampling):
    make_results(tmp_path, {"data": DATA}, {"a": GaussianNB(), "b": GaussianNB()}, resampling)
    for metric in ("accuracy", "roc_auc", "mcc"):
        comparison, (pair,) = compare(load_results(tmp_path, metric=metric))
        assert (pair["diff"], pair["p"]) == (0, 1)
        assert "a is not significantly different from b" in comparison["verdict"]


def test_too_few_test_rows_are_said_to_be(tmp_path):
    y = np.array([0, 1, 0, 1])
    comparison, _ = compare_predictions(tmp_path, predicted(y, {"a": 2.0 * y - 1, "b": 1.0 - 2 * y}))
    assert "too few test rows to find any difference" in comparison["verdict"]
    assert not comparison["can_reject"]


def test_a_failed_model_is_named_and_not_counted_by_holm(tmp_path):
    models = {"broken": LogisticRegression(C=-1), "lda": LDA(), "dummy": DummyClassifier()}
    for resampling in ("kfold", "holdout"):
        comparison, pairs = compare(make_results(tmp_path / resampling, {"data": DATA}, models, resampling))
        assert [pair["p"] is None for pair in pairs] == [True, True, False]
        assert pairs[2]["p_holm"] == pairs[2]["p"]
        assert comparison["models"] == ["lda", "dummy", "broken"]
        assert comparison["not_separated_from_best"] == ["lda"]
        assert "broken has a failed or undefined score" in comparison["verdict"]


def test_when_every_model_fails_there_is_no_best(tmp_path):
    comparison, _ = compare(
        make_results(tmp_path, {"data": DATA}, dict.fromkeys("ab", LogisticRegression(C=-1)))
    )
    assert (comparison["best"], comparison["groups"]) == (None, [])
    assert "no model has a score" in comparison["verdict"]


def test_pooled_leave_one_out_auc_is_not_tested(tmp_path):
    data, models = (DATA[0][:30], DATA[1][:30]), {"bayes": GaussianNB(), "dummy": DummyClassifier()}
    results = make_results(tmp_path, {"data": data}, models, "loo", metrics={"classification": "roc_auc"})
    comparison, (pair,) = compare(results)
    assert (pair["test"], pair["p"]) == ("none", None)
    assert "use stratified folds" in comparison["verdict"]


def test_the_bootstrap_does_not_let_a_memoriser_win_on_noise(tmp_path):
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, 3)), random.integers(2, size=200)
    models = {"1nn": KNeighborsClassifier(1), "bayes": GaussianNB()}
    comparison, (pair,) = compare(make_results(tmp_path, {"data": noise}, models, "bootstrap"))
    values = comparison["datasets"]["data"]["values"]
    assert values["1nn"] > values["bayes"] + 0.1
    assert pair["p"] > 0.05


@pytest.mark.parametrize(("resampling", "test"), [("kfold", "corrected_t"), ("holdout", "none")])
def test_a_size_can_rank(tmp_path, resampling, test):
    metrics = {"classification": "model_bytes"}
    comparison, _ = compare(make_results(tmp_path, {"data": DATA}, MODELS, resampling, metrics=metrics))
    assert (comparison["best"], comparison["test"]) == ("dummy", test)


@pytest.mark.parametrize(
    ("resampling", "test"), [("kfold", "corrected_t"), ("holdout", "unpaired_bootstrap")]
)
def test_an_extra_metric_can_rank_without_its_code(tmp_path, resampling, test):
    extra, metrics = extra_metric(my_f1_score), {"classification": "my_f1_score"}
    make_results(tmp_path, {"data": DATA}, MODELS, resampling, extra_metrics=[extra], metrics=metrics)
    comparison, pairs = compare(load_results(tmp_path, alpha=0.1))
    assert comparison["test"] == test
    assert "dummy" not in comparison["not_separated_from_best"]
    _, built_in = compare(load_results(tmp_path, metric="f1", alpha=0.1))
    assert pairs[1]["low"] == pytest.approx(built_in[1]["low"], abs=0.03)


def my_precision_score(y_true, y_pred):
    return precision_score(y_true, y_pred, zero_division=np.nan)


def test_a_merge_keeps_the_few_degrees_of_freedom_behind_an_extra_metrics_interval(tmp_path):
    extra, folds = extra_metric(my_precision_score), {"name": "kfold", "folds": 3}
    settings = {"extra_metrics": [extra], "metrics": {"classification": extra.name}}
    fitted = {"lda": LDA(), "bayes": GaussianNB()}
    first = make_results(tmp_path / "a", {"data": DATA}, fitted, folds, **settings)
    never = {"never": DummyClassifier(strategy="constant", constant=0)}  # undefined, so all are pooled
    make_results(tmp_path / "b", {"data": DATA}, never, folds, **settings)

    _, pairs = compare(merge_results([tmp_path / "a", tmp_path / "b"]))
    margins = [
        stats.t.ppf(0.975, 2)
        * np.std(split_scores(first, model, extra.name), ddof=1)
        * (1 / 3 + 1 / 2) ** 0.5
        for model in fitted
    ]
    assert pairs[0]["se"] == pytest.approx(np.hypot(*margins) / stats.t.ppf(0.975, len(DATA[1]) - 1))


def test_each_task_has_its_own_comparison_and_a_control_applies_where_it_ran(tmp_path):
    models = MODELS | {"linear": LinearRegression(), "mean": DummyRegressor()}
    datasets = {"data": DATA, "diabetes": load_diabetes(return_X_y=True)}
    labels, values = compare_results(make_results(tmp_path, datasets, models, control="lda"))
    assert (labels["control"], values["control"]) == ("lda", None)
    assert (values["task"], values["metric"], values["models"]) == ("regression", "rmse", ["linear", "mean"])


def test_variants_join_their_data_set_or_stay_out(tmp_path):
    noisy = np.c_[DATA[0], np.random.default_rng(0).normal(size=(90, 5))], DATA[1]
    datasets = {
        "noisy": (*noisy, {"family": "data", "variant": "noise_attributes", "base": "data"}),
        "half": (*DATA, {"family": "data", "variant": "subsample", "base": "data", "level": 0.5}),
        "data": DATA,
    }
    comparison, _ = compare(make_results(tmp_path, datasets, MODELS))
    assert comparison["blocks"] == {"data": ["data", "noisy"]}
    assert comparison["verdict"] == comparison["datasets"]["data"]["verdict"]
    assert comparison["paper_style"]["blocks"] == 2


def test_the_same_data_under_two_names_are_pointed_out(tmp_path):
    comparison, _ = compare(make_results(tmp_path, {"data": DATA, "again": DATA}, MODELS))
    assert "data and again hold the same data" in comparison["notes"][0]


def test_an_undefined_score_is_explained(tmp_path):
    comparison, _ = compare(make_results(tmp_path, {"data": DATA}, MODELS, metrics={"classification": "mcc"}))
    assert comparison["notes"][0].startswith("dummy has no mcc on data (undefined: ")


def test_a_failed_control_leaves_the_others_tested(tmp_path):
    models = MODELS | {"broken": LogisticRegression(C=-1)}
    comparison, pairs = compare(make_results(tmp_path, {"data": DATA}, models, "kfold", control="broken"))
    assert {pair["test"] for pair in pairs} == {"none"}
    assert comparison["test"] == "corrected_t" and "dummy" not in comparison["not_separated_from_best"]
    assert "significantly better than dummy" in comparison["verdict"]
    assert "Holm over 3 pairs" in comparison["verdict"]


def test_one_row_in_both_folds_of_a_repeat_is_no_proof_in_five_by_two():
    gaps = np.r_[1 / 75, 1 / 75, np.zeros(8)]
    scores = np.array([np.linspace(0.8, 0.9, 10) + gaps, np.linspace(0.8, 0.9, 10)])
    dependence = SplitDependence(np.arange(10), 1.0, np.arange(10) // 2)
    tests = compare_over_splits(FIVE_BY_TWO_F, scores, dependence, Pairs(np.array([0]), np.array([1])))
    assert tests.test is FIVE_BY_TWO_F
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * 1.1)
    assert tests.p == pytest.approx([2 * stats.t.sf(t, 9)])


def test_a_model_that_a_merged_folder_lacks_is_said_not_to_have_run(tmp_path):
    make_results(
        tmp_path / "a", {"data": DATA, "half": (DATA[0][::2], DATA[1][::2])}, {"lda": LDA()}, "kfold"
    )
    make_results(tmp_path / "b", {"data": DATA}, {"bayes": GaussianNB()}, "kfold")
    comparison, _ = compare(merge_results([tmp_path / "a", tmp_path / "b"]))
    assert comparison["notes"][:-1] == [
        "bayes has not been run on every data set, and a missing run counts as a failure. "
        "For a fair comparison, run all models on half."
    ]


def test_training_files_that_share_a_test_file_are_as_unsure_as_its_rows():
    random = np.random.default_rng(0)

    def written(name, rows):
        a, b, noise = random.normal(size=(3, rows))
        pd.DataFrame({"a": a, "b": b, "y": a + b + noise}).to_csv(name, index=False)
        return name

    paths = {"path": [written(f"{n}.csv", 1000) for n in range(5)], "test_path": written("test.csv", 100)}
    models = {
        name: make_pipeline(make_column_transformer(("passthrough", [name])), LinearRegression())
        for name in "ab"
    }
    results = evaluate({"data": paths | {"target": "y"}}, models, "predefined", metric="mae")
    errors = [
        (p := results.predictions("data", m)).y_true.sub(p.y_pred).abs().groupby(p.row).mean() for m in "ab"
    ]
    _, (pair,) = compare(results)
    assert pair["p"] == pytest.approx(stats.ttest_rel(*errors).pvalue, rel=0.2)
    row = results.summary.query("model == 'a' and metric == 'mae'").iloc[0]
    assert row.high - row.low == pytest.approx(2 * 1.984 * stats.sem(errors[0]), rel=0.1)
