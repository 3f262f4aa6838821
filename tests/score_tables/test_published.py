import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import KFold

from foldwise.cli.commands.compare import main
from foldwise.comparison.compare import compare_table
from foldwise.comparison.published import join_published
from foldwise.errors import InputError
from foldwise.score_tables.reader import read_published, read_score_table
from openml_support import serve_recorded
from registry_support import isolate, serving
from support import evaluate, value

AMLB, TABARENA = "results-amlb/all_results_1h.csv", "results-tabarena/results_per_split.csv"
KR_VS_KP, IRIS = "openml-task:3", "openml-task:59"


def run(*arguments):
    assert main([*map(str, arguments), "out=out"]) == 0
    return json.loads(Path("out/comparison.json").read_text(), parse_constant=pytest.fail)["comparisons"][0]


def join(results, table, metric=None):
    if isinstance(table, pd.DataFrame):
        table.to_csv("table.csv", index=False)
        table = "table.csv"
    return compare_table(join_published(results, read_published(Path(table), metric), metric))[0]


def notes(comparison):
    return " ".join(comparison["notes"])


def folds_of(results, dataset, model, metric):
    rows = results.scores.query("dataset == @dataset and model == @model and metric == @metric")
    return rows.value.to_numpy()


@pytest.fixture(scope="module")
def studies(benchmark_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    with pytest.MonkeyPatch.context() as patch, serving() as server:
        isolate(patch, folder)
        patch.chdir(folder)
        serve_recorded(server, benchmark_data / "openml")
        patch.setenv("FOLDWISE_OPENML_URL", f"{server.address}/api/v1/xml/")
        changed = {"openml_task": 59, "name": IRIS, "drop": ["petalwidth"]}
        return {
            "official": evaluate([KR_VS_KP, IRIS], ["dummy", "tree"], None),
            "drawn": evaluate(IRIS, ["tree"], {"name": "kfold", "folds": 10}),
            "given": evaluate(IRIS, ["tree"], KFold(10, shuffle=True, random_state=0)),
            "changed": evaluate([changed], ["tree"], None),
        }


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Named as TabArena's sets are: its diabetes has two classes."""
    X = np.random.default_rng(0).normal(size=(60, 2))
    datasets = {"Credit_G": (X, X[:, 0] > 0), "churn": (X[1:], X[1:, 1] > 0), "diabetes": (X, X[:, 0])}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("local"))
        return evaluate(datasets, ["dummy", "tree"])


def iris_table(folds=range(10), **columns):
    scores = [0.9 + 0.01 * (fold % 3) for fold in folds]
    return pd.DataFrame({"task_id": 59, "model": "theirs", "fold": folds, "accuracy": scores} | columns)


# The benchmarks' files alone


def test_tabarena_gives_its_leaderboard(benchmark_data, capsys):
    board = pd.read_csv(benchmark_data / "results-tabarena/tabarena_leaderboard.csv", index_col="method")

    comparison = run(benchmark_data / TABARENA)

    assert (len(comparison["blocks"]), len(comparison["models"])) == (51, 78)
    assert comparison["mean_ranks"] == pytest.approx(board["rank"].to_dict(), abs=0.1)
    assert comparison["win_rate"] == pytest.approx(board.winrate.to_dict(), abs=0.002)
    assert stats.spearmanr(board.elo, board.index.map(comparison["elo"])).statistic > 0.99
    assert all(
        ends["low"] < comparison["elo"][m] < ends["high"] for m, ends in comparison["elo_interval"].items()
    )
    assert len(comparison["imputed"]) == 426
    assert "‡" in Path("out/tables/scores-metric_error.md").read_text()
    printed, figure = capsys.readouterr().out, Path("out/figures/critical_difference.svg").read_text()
    for text in (printed, figure):
        assert "TA-TABPFN-3 (default)" in text
        assert "KNN (default)" not in text


def test_the_automl_benchmark_is_ranked_by_each_tasks_own_metric(benchmark_data):
    rows = pd.read_csv(benchmark_data / AMLB)
    errors = rows.result.where(rows.type == "multiclass", 1 - rows.result)
    expected = (
        errors.groupby([rows.task, rows.framework]).agg(lambda folds: folds.mean(skipna=False)).unstack()
    )

    table = read_score_table(benchmark_data / AMLB)

    pd.testing.assert_frame_equal(table.values, expected, check_like=True, check_names=False)
    assert (table.metric, table.higher_is_better) == ("metric_error", False)
    assert "autosklearn on kc1 (1 of 10)" in " ".join(table.notes)
    by_auc = read_score_table(benchmark_data / AMLB, metric="auc")
    assert (by_auc.metric, len(by_auc.values)) == ("roc_auc", rows.query("type == 'binary'").task.nunique())
    with pytest.raises(InputError, match=r"has no scores in f1\. It has roc_auc, accuracy and log_loss"):
        read_score_table(benchmark_data / AMLB, metric="f1")


def test_the_benchmarks_files_may_be_respelled_and_hold_several_budgets():
    Path("amlb.csv").write_text(
        "ID, Task, Framework, Constraint, Fold, Type, Result, RMSE\n"
        "openml.org/t/7, boston, flaml, 1h, 0, regression, -3, 3\n"
        "openml.org/t/7, boston, flaml, 4h, 0, regression, -2, 2\n"
    )
    [boston] = read_published(Path("amlb.csv"), None).datasets
    assert (boston.task_id, boston.kind) == (7, "regression")
    assert boston.scores["rmse"].iloc[0].to_dict() == {"flaml (1h)": 3, "flaml (4h)": 2}


def test_higher_is_better_is_refused_only_if_it_contradicts_tabarenas_columns():
    Path("t.csv").write_text(
        "dataset,fold,method,metric_error,metric,problem_type\nd,0,a,0.1,roc_auc,binary\nd,0,b,0.2,roc_auc,binary"
    )
    assert run("t.csv", "metric=roc_auc", "higher_is_better=false")["best"] == "a"
    with pytest.raises(InputError, match="leave out higher_is_better"):
        run("t.csv", "higher_is_better=true")


def test_a_table_that_names_its_models_is_not_the_automl_benchmarks():
    Path("t.csv").write_text("id,task,framework,model,fold,result\nd,x,torch,a,0,0.9\nd,x,torch,b,0,0.8\n")
    assert read_score_table(Path("t.csv")).values.loc["d"].to_dict() == {"a": 0.9, "b": 0.8}


def test_doubtful_spellings_get_a_note():
    Path("t.csv").write_text("dataset,model,Accuracy (%)\niris,net,0.9\nwine,NET.,0.8\n")
    alike = "'net' and 'NET.' are taken as different models"
    assert alike in " ".join(read_score_table(Path("t.csv")).notes)
    said = " ".join(read_published(Path("t.csv"), None).notes)
    assert alike in said and "although none is above 1" in said


def test_a_percent_sign_counts_once_among_bare_percentages():
    Path("t.csv").write_text("dataset,a,b\niris,95% ± 1%,93.5\nwine,90,0.5%\n")
    iris, wine = (one.scores["accuracy"].iloc[0] for one in read_published(Path("t.csv"), "acc").datasets)
    assert [*iris, *wine] == pytest.approx([0.95, 0.935, 0.9, 0.005])


# Beside a study


def test_a_study_on_the_official_splits_is_tested_fold_by_fold(studies, benchmark_data, capsys):
    results = studies["official"]
    theirs = pd.read_csv(benchmark_data / AMLB).query("task == 'kr-vs-kp' and framework == 'autoweka'")
    differences = folds_of(results, KR_VS_KP, "tree", "accuracy") - theirs.sort_values("fold").acc.to_numpy()
    t = differences.mean() / np.sqrt((1 / 10 + 1 / 9) * differences.var(ddof=1))

    comparison = run(results.folder, benchmark_data / AMLB)

    pairs = {(pair["a"], pair["b"]): pair for pair in comparison["per_dataset"][KR_VS_KP]}
    assert pairs["tree", "autoweka"]["p"] == pytest.approx(2 * stats.t.sf(abs(t), 9))
    assert pairs["dummy", "constantpredictor"]["diff"] == 0  # the table has six digits
    assert set(comparison["models"]) - set(comparison["published"]) == {"dummy", "tree"}
    assert list(comparison["dropped"]) == [IRIS]
    assert "34 of its 35 data sets" in notes(comparison)
    assert "run for roc_auc" in notes(comparison)
    assert "published" in next(line for line in capsys.readouterr().out.splitlines() if "tpot" in line)
    page = Path("out/report.html").read_text()
    assert "tpot †" in page
    assert "tree †" not in page


@pytest.mark.parametrize(
    ("asked", "ours", "column"), [("error", "error", "acc"), ("metric_error", "roc_auc", "auc")]
)
def test_metrics_are_converted(studies, benchmark_data, asked, ours, column):
    theirs = pd.read_csv(benchmark_data / AMLB).query("task == 'kr-vs-kp' and framework == 'tpot'")
    own = value(studies["official"], "tree", ours, KR_VS_KP)

    values = join(studies["official"], benchmark_data / AMLB, asked)["datasets"][KR_VS_KP]["values"]

    assert values["tpot"] == pytest.approx(1 - theirs[column].mean())
    assert values["tree"] == pytest.approx(own if asked == ours else 1 - own)


@pytest.mark.parametrize("study", ["drawn", "given"])
def test_other_splits_get_no_paired_test(studies, study):
    comparison = join(studies[study], iris_table())
    assert comparison["per_dataset"] == {IRIS: []}
    assert comparison["datasets"][IRIS]["values"]["tree"] == value(studies[study], "tree")
    assert "did not use the task's official splits" in comparison["verdict"]


def test_dropped_columns_are_named(studies):
    assert "the study set drop" in notes(join(studies["changed"], iris_table()))
    assert "the study set" not in notes(join(studies["official"], iris_table()))


@pytest.mark.parametrize(
    ("folds", "used"),
    [([0], [0]), ([7, 0, 2], [0, 2, 7]), (range(1, 11), range(10)), ([1, 2], None), (range(12), None)],
)
def test_only_the_folds_that_both_have_are_scored(studies, folds, used):
    ours = folds_of(studies["official"], IRIS, "tree", "accuracy")

    comparison = join(studies["official"], iris_table(folds))

    assert comparison["datasets"][IRIS]["values"]["tree"] == pytest.approx(
        ours[list(used or range(10))].mean()
    )
    assert bool(comparison["per_dataset"][IRIS]) == (len(used or ()) > 1)
    if used == [0, 2, 7]:  # three folds of ten still train on nine tenths
        differences = ours[used] - [0.9, 0.92, 0.91]
        pair = comparison["per_dataset"][IRIS][-1]
        assert pair["se"] == pytest.approx(np.sqrt((1 / 3 + 1 / 9) * differences.var(ddof=1)))
        assert "3 of the study's 10 splits" in notes(comparison)


def test_a_name_on_both_sides_is_two_models_and_imputed_cells_are_marked(studies):
    comparison = join(studies["official"], iris_table(model="tree", imputed=[True] + [False] * 9))
    assert comparison["published"] == ["tree (published)"]
    assert comparison["datasets"][IRIS]["values"]["tree (published)"] == pytest.approx(0.909)
    assert comparison["imputed"] == [{"dataset": IRIS, "model": "tree (published)"}]


def test_another_task_of_the_same_name_is_not_joined(studies):
    with pytest.raises(InputError, match="iris is OpenML task 10, and the study's is task 59"):
        join(studies["official"], iris_table(task_id=10, dataset="iris"))


def test_tabarena_by_name(local, benchmark_data, capsys):
    with pytest.raises(InputError, match="credit-g has 1,000 rows, and the study's has 60"):
        join(local, benchmark_data / TABARENA)

    comparison = run(local.folder, shutil.copy(benchmark_data / TABARENA, "."))

    assert comparison["metric"] == "roc_auc"
    assert comparison["per_dataset"] == {"Credit_G": [], "churn": []}
    assert "is a binary task, and the study's is regression" in comparison["dropped"]["diabetes"]
    assert "Credit_G as credit-g" in notes(comparison)
    assert set(comparison["featured"]) == {*comparison["models"][:15], "dummy", "tree"}
    assert "dummy is in place 80" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("name", "score", "metric", "expected"),
    [
        ("1 - AUC", 0.2, "roc_auc", 0.8),
        ("Error (%)", 0.5, "accuracy", 0.995),
        ("Error (%)", "22.4%", "accuracy", 0.776),
        ("acc", 85, "accuracy", 0.85),
        ("neg_log_loss", -0.3, "log_loss", 0.3),
    ],
)
def test_a_tables_own_names_for_metrics(local, name, score, metric, expected):
    comparison = join(local, pd.DataFrame({"dataset": ["churn"], "model": "theirs", name: score}))
    assert comparison["metric"] == metric
    assert comparison["datasets"]["churn"]["values"]["theirs"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("columns", "metric", "message"),
    [
        ({"a": 0.1, "b": 0.2}, None, "does not say what its scores are"),
        ({"a": 0.1, "b": 0.2}, "elegance", "has no score like 'elegance'"),
        ({"a": -0.1, "b": -0.2}, "log_loss", "which log_loss cannot be"),
        ({"a": 0.1, "b": 0.2}, "rmse", "no data set in common"),
    ],
)
def test_scores_of_doubtful_meaning_are_refused(local, columns, metric, message):
    with pytest.raises(InputError, match=message):
        join(local, pd.DataFrame({"dataset": ["churn"], **columns}), metric)
