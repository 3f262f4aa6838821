"""A scheme, a metric and an analysis are one file each, and nothing else needs to know their names."""

import ast
import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import recall_score

import foldwise
from foldwise.analyses.registry import ANALYSES
from foldwise.metrics.catalog import METRICS
from foldwise.resampling.schemes import SCHEMES
from foldwise.variants import VARIANTS
from report_support import visible_text
from support import ROOT, evaluate

SOURCE = ROOT / "pipeline/foldwise"
MODELS = ["lda", "naive_bayes"]


@pytest.fixture
def toys(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    for name in ("toy_scheme", "toy_metric", "toy_analysis"):
        monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.import_module(name)
    yield
    SCHEMES.pop("stripes", None)
    del METRICS["toy_tnr"], ANALYSES["names"]


def score_of(results, model):
    return results.summary.query("model == @model and metric == 'toy_tnr'").iloc[0]


def test_the_toys_reach_the_report(toys):
    results = evaluate(["wdbc"], MODELS, {"name": "stripes", "stripes": 5}, metric="toy_tnr")

    by_fold = [
        [recall_score(rows.y_true, rows.y_pred, pos_label="benign") for _, rows in table.groupby("fold")]
        for table in (results.predictions("wdbc", model) for model in MODELS)
    ]
    [pair] = results.compare().per_dataset["wdbc"]
    assert pair["test"] == "plain_t"
    assert pair["p"] == pytest.approx(stats.ttest_rel(*by_fold).pvalue)
    assert pair["se"] == pytest.approx(stats.sem(np.subtract(*by_fold)))
    assert score_of(results, "lda").value == pytest.approx(np.mean(by_fold[0]))
    errors = results.scores.query("model == 'lda' and metric == 'mcc'").value
    [ends] = results.summary.query("model == 'lda' and metric == 'mcc'")[["low", "high"]].to_numpy()
    assert tuple(ends) == pytest.approx(stats.t.interval(0.95, 4, errors.mean(), stats.sem(errors)))

    page = " ".join(visible_text((results.folder / "report.html").read_text()).split())
    of_scheme = ["5 interleaved stripes", "plain t test", "Stripes are only a toy.", "Biometrika"]
    of_analysis = ["Lengths of names", "naive_bayes has the longest name.", "The length of each name."]
    for text in [*of_scheme, "the uncorrected t test (Student, 1908)", "the best toy_tnr", *of_analysis]:
        assert text in page
    assert pd.read_csv(results.folder / "tables/letters.csv")["Letters"].tolist() == [3, 11]
    assert "names" in json.loads((results.folder / "analysis.json").read_text())


def test_a_new_rate_gets_wilsons_interval_and_mcnemars_test_on_its_own_rows(toys):
    results = evaluate(["wdbc"], MODELS, "holdout", metric="toy_tnr")
    a, b = (
        results.predictions("wdbc", model).query("y_true == 'benign'").y_pred == "benign" for model in MODELS
    )
    wilson = stats.binomtest(int(b.sum()), len(b)).proportion_ci(method="wilson")
    assert tuple(score_of(results, "naive_bayes")[["low", "high"]]) == pytest.approx(tuple(wilson))
    [pair] = results.compare().per_dataset["wdbc"]
    assert pair["test"] == "mcnemar"
    assert pair["p"] == pytest.approx(stats.binomtest(int((a & ~b).sum()), int((a != b).sum())).pvalue)


def test_results_open_without_their_scheme_and_borrow_no_other_test(toys):
    results = evaluate(["wdbc"], MODELS, "stripes")
    del SCHEMES["stripes"]
    again = foldwise.load(results.folder)
    pd.testing.assert_frame_equal(again.summary, results.summary)
    assert again.compare().test == "none" and "not installed" in again.compare().verdict
    assert "4 interleaved stripes" in again.report().read_text()


def compared_texts(file):
    """The strings that the file's code compares something with, each with the comparison."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Compare | ast.MatchValue):
            operands = [node.value] if isinstance(node, ast.MatchValue) else [node.left, *node.comparators]
            for operand in operands:
                for part in getattr(operand, "elts", [operand]):
                    if isinstance(part, ast.Constant):
                        yield part.value, ast.unparse(node)


def test_no_code_tests_the_name_of_a_scheme_a_metric_or_a_variant():
    names = {*SCHEMES, *METRICS, *VARIANTS}
    # The same words in other meanings: a threshold's goal, a parameter's "auto", a failed request.
    homonyms = ("goal", "gamma", "solver", "impute", "formats", "kind != 'auto'", "reply", ".status")
    homonyms += ("stops == 'auto'", "value != 'auto'")
    found = [
        f"{file.relative_to(SOURCE)}: {code}"
        for file in SOURCE.rglob("*.py")
        for text, code in compared_texts(file)
        if text in names and not any(word in code for word in homonyms)
    ]
    assert found == []
