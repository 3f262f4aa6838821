import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.results.stored import load_results
from foldwise.tracking.planning import plan_study, plan_summary, study_key
from foldwise.tracking.uri import resolve_uri
from support import evaluate
from tracking_support import write_study

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"


def test_keys_are_those_that_release_1_0_0_gave_the_same_folder():
    results = load_results(FORMAT_1)
    study = plan_study(results)
    assert study.key == study_key(results) == "3d81eded9db4"
    assert study.runs["threenorm", "knn"].key == "86431e26cccd4957-ae79a501ab1b7700"  # costs and tuning
    assert study.runs["threenorm", "broken"].key == "86431e26cccd4957-e714ec800eefb55a"
    assert study.runs["friedman1", "svm_rbf(C=1)"].key == "c8c10fec9cf53f1d-0541eb068377ac13"  # bootstrap


def test_the_scores_of_a_run_are_spelled_as_in_the_results_folder():
    with (FORMAT_1 / "scores.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["dataset"], row["model"]) == ("threenorm", "knn")]
    artifact = plan_study(load_results(FORMAT_1)).runs["threenorm", "knn"].files["scores.csv"]
    by_fold = {line["fold"]: line for line in csv.DictReader(io.StringIO(artifact.decode()))}
    assert len(rows) == sum(len(line) - 2 for line in by_fold.values()) > 0
    assert [by_fold[row["fold"]][row["metric"]] for row in rows] == [row["value"] for row in rows]


def test_a_plan_can_be_read_without_numpy_or_pandas(tmp_path):
    """The logger process reads it in one thread while another is still importing them."""
    sent = pickle.dumps(plan_study(write_study(tmp_path / "s", models=["lda", "broken"], repeats=2)))
    assert b"numpy" not in sent and b"pandas" not in sent


def test_many_classes_have_no_per_class_metrics_and_growth_has_no_confusion_matrix():
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(size=132), "y": list("abcdefghijk") * 12})
    results = evaluate({"many": rows}, ["lda"], "holdout", target="y", scaling=[200, 400], workers=1)
    plain, *grown = plan_study(results).runs.values()
    assert "recall[a]" in set(results.summary.metric)
    assert [key for key in plain.metrics if key.startswith("recall")] == ["recall"]
    assert set(plain.files) == {"config.json", "scores.csv", "confusion.csv"}
    assert [set(run.files) for run in grown] == [{"config.json", "scores.csv"}] * 2
    assert [run.params["growth"] for run in grown] == ["200.0", "400.0"]


def test_the_summary_run_opens_with_the_answer_and_names_the_model_to_use(tmp_path):
    results = write_study(tmp_path / "s")
    entry = {"task": "classification", "answer": "Use knn.", "use": "knn"}
    (results.folder / "analysis.json").write_text(json.dumps({"recommendation": {"entries": [entry]}}))
    tags = plan_summary(results, "key", resolve_uri(None)).tags
    assert (tags["mlflow.note.content"], tags["use"]) == ("Use knn.\n\nlda is best.", "knn")
