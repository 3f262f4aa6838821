"""With the real logger process."""

import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from foldwise.results.stored import load_results
from foldwise.tracking.tracker import Tracker
from tracking_support import (
    KNN,
    TIMEOUT,
    client_of,
    free_port,
    has_ended,
    runs_in,
    wait_for,
    write_study,
)

# A user's script, with no main guard. It forks, so that its pipe to the child outlives it.
STUDY = """
import os, sys, time
from foldwise.results.stored import load_results
from foldwise.tracking.tracker import Tracker
tracker = Tracker()
tracker.log_runs(load_results(sys.argv[1]))
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
print(tracker._logger.process.pid, flush=True)
time.sleep(600)
"""


@pytest.fixture(scope="module")
def long_study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("studies") / "long", models=KNN[:30], folds=2)


def statuses(store):
    with contextlib.closing(sqlite3.connect(store.file, timeout=0.1)) as database:
        with contextlib.suppress(sqlite3.OperationalError):  # a stopped writer may hold the lock
            return [status for (status,) in database.execute("SELECT status FROM runs")]
        return []


def stop_inside_a_run(child, store):
    """Suspend the child at a moment when it has a run open."""

    def caught():
        child.suspend()
        wait_for(lambda: child.status() == psutil.STATUS_STOPPED, pause=0.001)
        if "RUNNING" in statuses(store):
            return True
        child.resume()
        return False

    wait_for(lambda: statuses(store), pause=0.005)
    wait_for(caught, pause=0.005)


def test_a_script_delivers_beside_files_named_like_libraries(study, tmp_path):
    for name in ("mlflow", "pipeline", "sqlalchemy", "yaml"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    script = f"""
import os, sys, psutil
from foldwise.tracking.tracker import Tracker
with Tracker() as tracker:
    assert "numpy" not in sys.modules  # the logger process starts before anything heavy is imported
    sys.path = [entry for entry in sys.path if entry not in ("", os.getcwd())]
    from foldwise.results.stored import load_results
    results = load_results({str(study.folder)!r})
    tracker.log_runs(results)
    first, again = tracker.finish(results), tracker.finish(results)
    print(first.message, again.message, first.view, tracker.problem(), sep="|")
assert "mlflow" not in sys.modules and not psutil.Process().children()
"""
    environment = os.environ | {"PYTHONPATH": "."}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.strip().split("|") == [
        "MLflow runs in experiment 'foldwise': 3 new.",
        "MLflow runs in experiment 'foldwise': 3 already there.",
        "foldwise ui",
        "None",
    ]
    assert len(runs_in(client_of(f"sqlite:///{tmp_path}/outputs/mlflow.db"))) == 3
    assert not (tmp_path / "mlruns").exists()


@pytest.mark.parametrize(
    ("file", "message"),
    [("scores.csv", "scores.csv was cut short"), ("comparison.json", "cannot be logged (JSONDecodeError")],
)
def test_a_damaged_folder_is_reported_before_a_run_is_begun(file, message, store, study, tmp_path):
    results = load_results(shutil.copytree(study.folder, tmp_path / "cut"))
    (results.folder / file).write_text("")
    with Tracker() as tracker:
        delivery = tracker.finish(results)
    assert not delivery.ok
    assert message in delivery.message
    assert statuses(store) == []


def test_a_stalled_logger_process_does_not_hold_up_the_study(store, tmp_path):
    results = write_study(tmp_path / "s", ["diabetes"], ["ridge", *KNN[:3]], folds=None)
    assert (results.folder / "scores.csv").stat().st_size > 500_000  # its plan does not fit in a pipe
    with Tracker() as tracker:
        logger = psutil.Process(tracker._logger.process.pid)
        logger.suspend()
        with ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(tracker.log_runs, results).result(TIMEOUT)
            finally:
                logger.resume()
        assert tracker.finish(results).runs_created == 5


def test_a_deleted_experiment_is_known_before_the_study_ends(store, study):
    client = client_of(store.raw)
    experiment_id = client.create_experiment("foldwise")
    client.delete_experiment(experiment_id)
    with Tracker() as tracker:
        assert f"mlflow experiments restore -x {experiment_id}" in wait_for(tracker.problem)
        refused = tracker.finish(study)
        assert not refused.ok
        assert refused.message.endswith(f"foldwise sync {study.folder}")
        client.restore_experiment(experiment_id)
        assert tracker.finish(study).runs_created == 3
        assert tracker.problem() is None


@pytest.mark.parametrize("scheme", ["http", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_a_server_that_is_down_is_named_without_its_password(scheme, study):
    port = free_port()
    with Tracker(f"{scheme}://ann:hunter2@127.0.0.1:{port}") as tracker:
        problem, delivery = wait_for(tracker.problem), tracker.finish(study)
        assert "hunter2" not in " ".join(psutil.Process(tracker._logger.process.pid).cmdline())
    assert problem == f"MLflow at {scheme}://127.0.0.1:{port} cannot be used: the connection was refused."
    assert not delivery.ok
    assert "hunter2" not in repr(delivery)


@pytest.mark.slow
def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    mute = socket.create_server(("127.0.0.1", 0))
    with mute, Tracker(f"http://127.0.0.1:{mute.getsockname()[1]}") as tracker:
        assert "no answer came in time" in wait_for(tracker.problem)


@pytest.mark.slow
def test_four_studies_at_once_share_one_new_store(study, tmp_path):
    def track(_):
        with Tracker() as tracker:
            return tracker.finish(study)

    with ThreadPoolExecutor(4) as pool:
        deliveries = list(pool.map(track, range(4)))
    assert [delivery.message for delivery in deliveries if not delivery.ok] == []
    assert sum(delivery.runs_created for delivery in deliveries) == 3
    assert len(runs_in(client_of(f"sqlite:///{tmp_path}/outputs/mlflow.db"))) == 3


@pytest.mark.slow
def test_a_kill_while_the_store_is_made_leaves_no_broken_store(study, tmp_path):
    draft = tmp_path / "outputs" / ".mlflow.db.draft"
    with Tracker() as tracker:
        wait_for(lambda: draft.exists() and draft.stat().st_size, pause=0.001)
        tracker._logger.process.kill()
        assert "ended early" in wait_for(tracker.problem)
        assert not tracker.uri.file.exists()
        assert tracker.finish(study).runs_created == 3
    assert not draft.exists()


@pytest.mark.slow
@pytest.mark.parametrize("end", ["kill -9", "Ctrl-C", "SIGTERM to all"])
def test_the_child_completes_its_run_and_ends_with_the_study(end, store, long_study):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", STUDY, long_study.folder], start_new_session=True, **pipes
    ) as script:
        child = psutil.Process(int(script.stdout.readline()))
        stop_inside_a_run(child, store)
        if end == "Ctrl-C":
            os.killpg(script.pid, signal.SIGINT)
        elif end == "kill -9":
            script.kill()
        else:
            script.terminate()
            child.terminate()
        child.resume()
        script.wait(TIMEOUT)
        wait_for(lambda: has_ended(child))
    assert set(statuses(store)) == {"FINISHED"}


@pytest.mark.slow
def test_a_half_made_run_is_closed_by_any_delivery_and_completed_by_its_own(
    store, deliver, long_study, tmp_path
):
    with Tracker() as tracker:
        tracker.log_runs(long_study)
        child = psutil.Process(tracker._logger.process.pid)
        stop_inside_a_run(child, store)
        child.kill()
    client = client_of(store.raw)
    [(name, half_made)] = runs_in(client, query="status = 'RUNNING'").items()
    other = deliver(write_study(tmp_path / "other", ["wine"], name="other"))
    assert runs_in(client)[name].info.status == "KILLED"
    deliver(long_study)
    runs = runs_in(client)
    assert len(runs) == 31 + other["created"]
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    assert runs[name].info.run_id == half_made.info.run_id
    assert len(client.get_metric_history(half_made.info.run_id, "folds/accuracy")) == 2
    assert len(client.list_artifacts(half_made.info.run_id)) == 3
