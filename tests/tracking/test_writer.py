import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from foldwise.cli.commands import report
from foldwise.results.stored import load_results
from foldwise.tracking.planning import plan_study
from foldwise.tracking.store import Store
from foldwise.tracking.uri import resolve_uri
from tracking_support import KNN, client_of, runs_in, write_study


def of_study(client, receipt):
    return runs_in(client, query=f"tags.study_{receipt['study_key']} = 'yes'")


def artifact(client, run, name):
    return Path(client.download_artifacts(run.info.run_id, name, tempfile.mkdtemp(dir=Path.cwd())))


def history(client, run, key):
    return sorted((point.step, point.value) for point in client.get_metric_history(run.info.run_id, key))


def test_runs_hold_what_the_results_folder_holds(store, deliver, tmp_path):
    labels = ("<=50K", ">50K", "=1+1")
    results = write_study(tmp_path / "s", ["wine"], ["lda", KNN[4]], repeats=2, labels=labels)
    receipt, client = deliver(results), client_of(store.raw)
    runs = runs_in(client)
    assert set(runs) == {"wine / lda", "wine / knn(n_neighbors=5)", "study (summary)"}
    assert receipt["created"] == 3
    assert {run.info.status for run in runs.values()} == {"FINISHED"}

    run = runs["wine / knn(n_neighbors=5)"]
    summary = results.summary[results.summary.model == KNN[4]].set_index("metric")
    folds = results.scores.query("model == @KNN[4] and metric == 'accuracy'").value.to_list()
    assert run.data.metrics["accuracy"] == pytest.approx(np.mean(folds)) != folds[-1]
    assert history(client, run, "folds/accuracy") == list(enumerate(folds))
    for name in ("f1", "mcc", "fit_seconds"):
        assert run.data.metrics[name] == summary.value[name]
    assert run.data.metrics["low/accuracy"] == summary.low["accuracy"]
    assert np.isnan(run.data.metrics["roc_auc"])  # no scores were stored, and undefined is not 0
    recalls = [value for key, value in run.data.metrics.items() if key.startswith("recall/")]
    assert sorted(recalls) == sorted(summary.value[f"recall[{label}]"] for label in labels)
    assert {"dataset": "wine", "n_neighbors": "5", "resampling.folds": "3"}.items() <= run.data.params.items()
    assert [given.dataset.name for given in run.inputs.dataset_inputs] == ["wine"]

    confusion = pd.read_csv(artifact(client, run, "confusion.csv"), index_col=0)
    np.testing.assert_allclose(confusion, results.confusion("wine", KNN[4]))
    assert list(confusion) == ["<=50K", ">50K", "'=1+1"]
    assert pd.read_csv(artifact(client, run, "scores.csv")).accuracy.to_list() == pytest.approx(folds)
    assert json.loads(artifact(client, run, "config.json").read_text()) == run.data.params
    report = artifact(client, runs["study (summary)"], "report.html")
    assert report.read_text() == "<h1>The report</h1>"
    assert run.info.artifact_uri.startswith((tmp_path / "outputs").as_uri())
    assert runs["study (summary)"].data.tags["best"] == "lda"


def test_a_failed_model_is_a_failed_run_with_its_reason(store, deliver, tmp_path):
    results = write_study(tmp_path / "s", models=["broken", "lda"])
    deliver(results)
    assert deliver(results)["created"] == 0
    runs = runs_in(client_of(store.raw))
    assert (runs["iris / broken"].info.status, runs["iris / lda"].info.status) == ("FAILED", "FINISHED")
    assert "'C' parameter" in runs["iris / broken"].data.tags["reason"]
    assert runs["iris / broken"].data.metrics == {}


def test_infinite_scores_are_stored_and_runs_can_be_searched_by_score_and_data_set(store, tmp_path):
    from foldwise.tracking.writer import RunWriter

    study = plan_study(write_study(tmp_path / "s", models=["lda", "dummy", "broken"]))
    lda = study.runs["iris", "lda"]
    study.runs["iris", "lda"] = replace(lda, metrics=lda.metrics | {"mcc": -np.inf, "kappa": np.inf})
    RunWriter(Store(store, "foldwise")).log_runs(study)
    [run] = runs_in(client_of(store.raw), query="metrics.accuracy > 0.9 AND dataset.name = 'iris'").values()
    assert (run.data.metrics["mcc"], run.data.metrics["kappa"]) == (-sys.float_info.max, sys.float_info.max)


def test_a_repeated_study_adds_no_run(store, deliver, study, tmp_path):
    first = deliver(study)
    again = deliver(write_study(tmp_path / "again"))  # new fits, with other times
    assert (again["created"], again["reused"], again["study_key"]) == (0, 3, first["study_key"])
    assert len(runs_in(client_of(store.raw))) == 3


def test_other_splits_or_another_seed_are_other_runs(deliver, study, tmp_path):
    deliver(study)
    assert deliver(write_study(tmp_path / "folds", folds=4))["created"] == 3
    assert deliver(write_study(tmp_path / "seed", seed=1))["created"] == 3


def test_a_wider_study_shares_runs_and_each_study_lists_all_of_its_own(store, deliver, study, tmp_path):
    narrow = deliver(study)
    client = client_of(store.raw)
    before = of_study(client, narrow)
    metrics = {"classification": "mcc"}
    results = write_study(tmp_path / "wide", ["iris", "wine"], ["dummy", "lda", KNN[4]], metrics=metrics)
    wide = deliver(results)
    assert (wide["created"], wide["reused"]) == (5, 2)
    assert of_study(client, narrow).keys() == before.keys()
    assert len(of_study(client, wide)) == 7
    shared = of_study(client, wide)["iris / lda"]
    assert shared.info.run_id == before["iris / lda"].info.run_id
    assert len(history(client, shared, "folds/mcc")) == len(history(client, shared, "folds/accuracy")) == 3
    # The dummy leaves precision undefined, so the wider study pools it for every model.
    precision = results.summary.set_index(["dataset", "model", "metric"]).value["iris", "lda", "precision"]
    assert shared.data.metrics["precision"] == precision != before["iris / lda"].data.metrics["precision"]


def test_runs_are_found_among_many_on_the_same_data(deliver, tmp_path):
    deliver(write_study(tmp_path / "sweep", models=KNN[:12], folds=2))
    assert deliver(write_study(tmp_path / "two", models=[KNN[0], KNN[11]], folds=2))["reused"] == 2


def test_a_leave_one_out_series_is_bounded(store, deliver, tmp_path):
    results = write_study(tmp_path / "s", ["diabetes"], ["ridge"], folds=None)
    deliver(results)
    client = client_of(store.raw)
    run = runs_in(client)["diabetes / ridge"]
    errors = results.scores.query("metric == 'rmse'").value.to_numpy()
    points = history(client, run, "folds/rmse")
    assert 50 < len(points) <= 100 < len(errors)
    assert all(value == errors[step] for step, value in points)
    assert run.data.metrics["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_run_deleted_in_the_ui_comes_back(store, deliver, study):
    deliver(study)
    client = client_of(store.raw)
    client.delete_run(runs_in(client)["iris / lda"].info.run_id)
    assert deliver(study)["created"] == 1
    assert len(runs_in(client)) == 3


def test_open_runs_of_others_are_left_alone(store, deliver, study):
    client = client_of(store.raw)
    experiment_id = deliver(study)["experiment_id"]
    client.create_run(experiment_id, run_name="the user's own")
    client.create_run(experiment_id, run_name="elsewhere", tags={"foldwise.writer": "other 99999999999"})
    client.create_run(experiment_id, run_name="elsewhere, long ago", tags={"foldwise.writer": "other 1"})
    deliver(study)
    assert runs_in(client, query="status = 'RUNNING'").keys() == {"the user's own", "elsewhere"}


def test_artifacts_and_models_follow_a_moved_outputs_folder(store, deliver, study, tmp_path):
    import mlflow

    (tmp_path / "model.pkl").write_bytes(cloudpickle.dumps(None))
    model_uri = deliver(study, {("iris", "lda"): tmp_path / "model.pkl"})["model_uris"][0][2]
    moved = shutil.move(tmp_path / "outputs", tmp_path / "a b%20?#é")
    uri = resolve_uri(str(moved / "mlflow.db"))
    deliver(write_study(tmp_path / "next", ["wine"], name="next"), uri=uri)
    client = client_of(uri.raw)
    for name in ("iris / lda", "wine / lda"):
        run = runs_in(client)[name]
        assert artifact(client, run, "scores.csv").is_file()
        assert (moved / "mlflow_artifacts" / run.info.run_id).is_dir()
    location = client.get_logged_model(model_uri.removeprefix("models:/")).artifact_location
    assert [Path(file.path).name for file in mlflow.artifacts.list_artifacts(f"{location}/data")] == [
        "model.pkl"
    ]
    assert not (tmp_path / "outputs").exists()


def test_secrets_and_links_in_a_folder_do_not_reach_the_store(deliver, study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "theirs")
    (folder / "study.yaml").write_text("tracking: {uri: 'http://ann:hunter2@127.0.0.1'}\n")
    (tmp_path / "private").write_text("hunter2")
    (folder / "analysis.json").symlink_to(tmp_path / "private")
    deliver(load_results(folder))
    stored = {file.name: file.read_bytes() for file in (tmp_path / "outputs").rglob("*") if file.is_file()}
    assert b"127.0.0.1" in stored["study.yaml"]
    assert not any(b"hunter2" in content for content in stored.values())


def test_the_summary_of_a_rebuilt_report_names_the_choices_of_its_figures(store, deliver, tmp_path):
    folder = write_study(tmp_path / "s", ["iris", "wine"]).folder
    assert report.main([str(folder), "metric=log_loss", "alpha=0.2", "formats=svg"]) == 0
    deliver(load_results(folder))
    params = runs_in(client_of(store.raw))["study (rebuilt summary)"].data.params
    assert (params["metric"], params["alpha"]) == ("log_loss", "0.2")
