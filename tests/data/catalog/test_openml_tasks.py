import time

import pandas as pd
import pytest
from scipy.io import arff

from foldwise.cli.main import main
from foldwise.data.catalog.registry import load_registry
from foldwise.data.catalog.sources import load_named, statuses
from foldwise.errors import InputError
from openml_support import serve_recorded, suite_reply
from registry_support import closed_address, isolate, serving
from support import call, evaluate, study, value

SPLITS, DATA = "/api_splits/get/59/Task_59_splits.arff", "/data/v1/download/61/iris.arff"


@pytest.fixture(autouse=True)
def server(benchmark_data, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setattr(time, "sleep", lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.01)))
    with serving() as running:
        serve_recorded(running, benchmark_data / "openml")
        monkeypatch.setenv("FOLDWISE_OPENML_URL", f"{running.address}/api/v1/xml/")
        yield running


def go_offline(monkeypatch):
    monkeypatch.setenv("FOLDWISE_OPENML_URL", closed_address())


def test_task_3_gives_the_automl_benchmarks_baselines(benchmark_data):
    published = pd.read_csv(benchmark_data / "results-amlb/all_results_1h.csv").query("task == 'kr-vs-kp'")
    accuracy = published.pivot(index="fold", columns="framework", values="acc")

    results = evaluate("openml-task:3", ["dummy", "forest"], None)

    ours = results.scores.query("model == 'dummy' and metric == 'accuracy'").sort_values("fold")
    assert ours.value.tolist() == pytest.approx(accuracy.constantpredictor.tolist(), abs=1e-6)
    assert value(results, "forest") == pytest.approx(accuracy.randomforest.mean(), abs=0.003)
    assert results.datasets["openml-task:3"].about["openml_task"] == 3


@pytest.mark.parametrize(
    ("task", "kind", "inputs", "repeats", "folds"),
    [(1882, "classification", 38, 10, 10), (632, "regression", 2, 5, 2)],
)
def test_a_task_runs_on_its_repeats_and_folds_also_once_the_server_is_gone(
    task, kind, inputs, repeats, folds, monkeypatch
):
    name = f"openml-task:{task}"
    assert statuses(load_registry(), [name]) == {name: "to download"}
    assert main(["datasets", "fetch", name]) == 0
    go_offline(monkeypatch)

    results = evaluate(name, ["dummy"], None)

    assert statuses(load_registry(), [name]) == {name: "at hand"}
    assert (results.datasets[name].task, results.datasets[name].inputs) == (kind, inputs)
    assert list(zip(results.fits.repeat, results.fits.fold, strict=True)) == [
        (repeat, fold) for repeat in range(repeats) for fold in range(folds)
    ]


def test_the_splits_are_those_of_the_file(benchmark_data):
    lines = pd.DataFrame(arff.loadarff(benchmark_data / "openml/task_59/datasplits.arff")[0])

    [evaluation] = study(datasets="openml-task:59", models=["dummy"]).evaluations

    for split, (_, part) in zip(evaluation.splits, lines.groupby("fold"), strict=True):
        assert set(split.test) == set(part.rowid[part.type == b"TEST"])
        assert set(split.train) == set(part.rowid[part.type == b"TRAIN"])


def test_a_tasks_target_cannot_be_changed():
    with pytest.raises(InputError, match=r"has its own target and splits.*use its data set, openml:61"):
        load_named(load_registry(), "openml-task:59", {"target": "petalwidth"})


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_a_passing_fault_is_tried_again(server, status):
    server.pages[SPLITS] = [status, status, server.pages[SPLITS]]

    assert len(load_named(load_registry(), "openml-task:59").given_splits) == 10


def refusal(handler):
    handler.send_response(412)
    handler.end_headers()
    handler.wfile.write(b"failed to perform action generate_folds")


@pytest.mark.parametrize(
    ("path", "fault", "expected"),
    [
        (SPLITS, lambda page: refusal, r'answered 412 .*\("failed to perform action generate_folds"\)'),
        (SPLITS, lambda page: page[: page.index(b"TRAIN", len(page) // 2)], "it is cut short"),
        (SPLITS, lambda page: b"<!DOCTYPE html><p>Down for maintenance", "it is a web page"),
        (DATA, lambda page: 404, "data set 61: the server answered 404"),
        (DATA, lambda page: page[:-100], "md5 checksum"),
        ("/api/v1/xml/task/59", lambda page: 503, "task 59: the server answered 503.*Try again later"),
        ("/api/v1/json/data/features/61", lambda page: 503, "answered 503"),
    ],
)
def test_a_fault_is_named_and_not_kept(server, path, fault, expected):
    sound = server.pages[path]
    server.pages[path] = fault(sound)
    with pytest.raises(InputError, match=expected):
        load_named(load_registry(), "openml-task:59")

    server.pages[path] = sound

    assert load_named(load_registry(), "openml-task:59").rows == 150


def test_a_suite_runs_on_what_it_has_and_names_what_it_lacks(server, capsys, monkeypatch):
    server.pages["/api/v1/xml/study/mine-v0.1"] = suite_reply(59, 4, 632)
    server.pages["/api/v1/xml/task/4"] = 504

    assert main(["datasets", "fetch", "openml-suite:mine-v0.1"]) != 0
    assert "1 of 3 data sets could not be fetched: openml-task:4" in " ".join(capsys.readouterr().err.split())
    go_offline(monkeypatch)
    assert call("datasets=openml-suite:mine-v0.1", "model=dummy", "out=run") == 0

    assert "openml-task:4" in capsys.readouterr().out
    assert set(pd.read_csv("run/summary.csv").dataset) == {"openml-task:59", "openml-task:632"}


def test_the_recorded_suite_lists_its_tasks():
    assert load_registry().expand("openml-suite:146") == [f"openml-task:{task}" for task in (4, 5, 6)]


def test_a_silent_server_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr("foldwise.data.catalog.download._TIMEOUTS", (1, 0.05))
    server.pages["/api/v1/xml/study/1"] = suite_reply(4, 5, 6)
    server.pages["/api/v1/xml/task/4"] = lambda handler: handler.rfile.read(1)

    with pytest.raises(InputError, match="cannot reach OpenML"):
        study(datasets="openml-suite:1")

    assert set(server.hits) == {"/api/v1/xml/study/1", "/api/v1/xml/task/4"}
