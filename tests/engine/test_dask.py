"""A real Dask scheduler and workers, each in a folder of its own, on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import foldwise
from support import COMMAND, ROOT, as_a_user, command, evaluate, is_running, wait_until

pytestmark = pytest.mark.slow
DASK = [sys.executable, "-m", "dask"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    port, processes = free_port(), []
    address = f"tcp://127.0.0.1:{port}"

    def start(*arguments, **environment):
        folder = tmp_path / f"machine{len(processes)}"
        folder.mkdir()
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (folder / "log").open("w") as log:
            options = {"cwd": folder, "stdout": log, "stderr": log, "env": as_a_user() | environment}
            processes.append(subprocess.Popen([*DASK, *arguments, *local], **options))
        wait_until(
            lambda: any(word in (folder / "log").read_text() for word in ("Registered to", "Scheduler at"))
        )
        return processes[-1]

    start("scheduler", "--port", str(port))

    def start_worker(nanny="--no-nanny", **environment):
        return start("worker", address, "--nthreads", "1", nanny, **environment)

    yield address, start_worker
    for process in processes:
        process.kill()
        process.wait()


def test_a_worker_killed_midway_changes_no_score(cluster, tmp_path):
    address, start_worker = cluster
    workers = [start_worker(), start_worker()]
    log = tmp_path / "fits.log"
    Path("my_models.py").write_text((ROOT / "tests/faulty.py").read_text())  # the workers have no such file
    Path("study.yaml").write_text(f"""
datasets: [wine, wdbc]
models:
  mine: {{estimator: {{_target_: my_models.Faulty, seconds: 0.1, log: {log}}}}}
  knn: {{tune: {{n_neighbors: [1, 9]}}}}
  tree: {{}}
resampling: {{name: repeated_kfold, folds: 10, repeats: 2}}
tracking: {{enabled: false}}
""")
    study = subprocess.Popen([*COMMAND, "study.yaml", "engine=dask", f"engine.address={address}", "out=far"])
    wait_until(lambda: study.poll() is not None or (log.exists() and len(set(log.read_text().split())) == 2))
    children = [child.pid for child in psutil.Process(workers[0].pid).children(recursive=True)]
    workers[0].kill()
    assert study.wait(200) == 0
    wait_until(lambda: not any(map(is_running, children)))

    assert command("study.yaml", "out=cached").returncode == 0
    assert foldwise.load("cached").manifest["fits"]["computed"] == 0
    assert command("study.yaml", "out=near", "cache=false").returncode == 0
    far, near = (
        foldwise.load(name).scores.query("~metric.str.contains('seconds|bytes')") for name in ("far", "near")
    )
    pd.testing.assert_frame_equal(far, near, check_exact=True)


def test_helpers_travel_and_a_killed_client_leaves_nothing_running(cluster, tmp_path):
    address, start_worker = cluster
    start_worker("--nanny")  # Dask's default, which makes the worker a daemon process
    log = tmp_path / "fits.log"
    Path("my_helper.py").write_text((ROOT / "tests/faulty.py").read_text())
    Path("machine1/my_helper.py").write_text("raise RuntimeError('an old copy')")
    Path("my_models.py").write_text(f"""
from sklearn.dummy import DummyClassifier

class Lazy(DummyClassifier):
    def fit(self, X, y):
        from my_helper import Faulty
        Faulty(seconds=self.random_state, log={str(log)!r}).fit(X, y)
        return super().fit(X, y)
""")
    arguments = ["dataset=iris", "models=[my_models.Lazy]", "resampling=holdout", "tracking=false"]
    arguments += ["engine=dask", f"engine.address={address}"]
    assert command(*arguments, "seed=0").returncode == 0
    log.unlink()
    study = subprocess.Popen([*COMMAND, *arguments, "seed=600"])
    wait_until(lambda: study.poll() is not None or (log.exists() and log.read_text()))
    study.kill()
    study.wait()
    wait_until(lambda: not is_running(int(log.read_text())), 60)


def test_other_library_versions_are_refused(cluster, tmp_path):
    address, start_worker = cluster
    (tmp_path / "older/lightgbm").mkdir(parents=True)
    (tmp_path / "older/lightgbm/__init__.py").write_text("__version__ = '0.1'")
    start_worker(PYTHONPATH=os.fspath(tmp_path / "older"))
    refused = command("dataset=iris", "model=lightgbm", f"engine.address={address}", "tracking.enabled=false")
    assert refused.returncode == 2
    assert "lightgbm 0.1 (here " in refused.stderr


@pytest.mark.parametrize(
    ("login", "message"), [("", "No Dask scheduler answers"), ("me:hunter2@", "HOST:PORT")]
)
def test_a_wrong_address_gets_one_message(login, message):
    address = f"tcp://{login}127.0.0.1:{free_port()}"
    refused = command(
        "dataset=iris", "engine=dask", f"engine.address={address}", "engine.wait=1", "tracking=false"
    )
    assert refused.returncode == 2
    assert message in refused.stderr and "Traceback" not in refused.stderr
    assert "hunter2" not in refused.stderr + refused.stdout


def test_an_adaptive_cluster_starts_from_no_worker():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **local) as adaptive:
        adaptive.adapt(minimum=0, maximum=1, interval="100ms")
        engine = {"name": "dask", "address": adaptive.scheduler_address}
        results = evaluate(["iris", "wine"], ["lda"], engine=engine)
    assert list(results.fits.status) == ["ok"] * 6
