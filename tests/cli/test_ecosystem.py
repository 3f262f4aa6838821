"""Whole processes: Hydra's plugins, MLflow runs, scripts, notebooks and installs."""

import base64
import json
import shutil
import site
import sqlite3
import subprocess
import sys
import threading
import venv
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import foldwise
from support import ROOT, as_a_user, command, fit_counts

QUICK = ("resampling=kfold", "resampling.folds=3")
USES_BOTH_CORES = """
import os, time
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
import foldwise

class Mine(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        time.sleep(0.3)
        self.model_size_ = os.getpid()
        return self

    def predict(self, X):
        return np.zeros(len(X))

print("top level")
results = foldwise.evaluate({"mine": load_iris(return_X_y=True)}, {"m": Mine(), "lda": "lda"}, "kfold")
print("workers", results.fits.query("model == 'm'").model_size.nunique())
print("computed", results.manifest["fits"]["computed"])
"""


@pytest.mark.parametrize(
    ("arguments", "printed", "unneeded"),
    [
        (["--help"], "foldwise visits.csv target=outcome", {"hydra", "pydantic"}),
        (["-sc", "query=bash"], "dataset=wine", {"pydantic"}),
        (["plan", "dataset=iris", "model=lda", "model.scale=standrd"], "Did you mean 'standard'?", set()),
    ],
)
def test_help_completion_and_a_typo_import_nothing_heavy(arguments, printed, unneeded, monkeypatch):
    monkeypatch.setenv("COMP_LINE", "foldwise dataset=wi")
    code = f"import sys; from foldwise.cli.main import main; main({arguments}); "
    code += f"print({ {'numpy', 'pandas', *unneeded} } & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed in done.stdout + done.stderr
    assert done.stdout.endswith("set()\n")


@pytest.mark.slow
def test_a_grid_gives_six_runs_and_a_summary_and_fits_nothing_the_second_time():
    for out, computed in (("first", 600), ("second", 0)):
        done = command("-m", "dataset=iris,wine", "model=lda,knn,svm_rbf", f"out={out}")
        assert done.returncode == 0, done.stderr
        assert fit_counts(out)["computed"] == computed
        assert "foldwise ui" in done.stdout
        with sqlite3.connect("outputs/mlflow.db") as store:
            assert store.execute("select status from runs").fetchall() == [("FINISHED",)] * 7


@pytest.mark.slow
def test_optuna_drives_foldwise():
    sweep = [
        "-m",
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=6",
        "hydra.sweeper.sampler.seed=0",
        "dataset=wdbc",
        "model=svm_rbf",
        "model.estimator.C=tag(log,interval(0.001,100))",
        *QUICK,
        "out=run",
        "tracking=false",
    ]
    assert "direction=maximize" in command(*sweep).stderr

    done = command(*sweep, "hydra.sweeper.direction=maximize")
    assert done.returncode == 0, done.stderr
    [compared] = json.loads(Path("run/comparison.json").read_text())["comparisons"]
    [winner] = compared["datasets"]["wdbc"]["winners"]
    assert winner["candidates"] == 6
    assert float(done.stdout.split("Best value: ")[1].split()[0]) == pytest.approx(winner["value"])
    assert "corrected" in Path("run/report.html").read_text()


@pytest.mark.slow
def test_under_the_joblib_launcher_each_job_works_alone_and_compare_joins_them():
    done = command(
        "-m",
        "hydra/launcher=joblib",
        "dataset=iris",
        "model=svm_rbf",
        "model.estimator.C=1,10",
        *QUICK,
        "out=sweep",
    )
    assert done.returncode == 0, done.stderr
    assert list(foldwise.load("sweep/1").models) == ["svm_rbf(C=10)"]
    assert command("compare", "sweep", "out=joined").returncode == 0
    [compared] = json.loads(Path("joined/comparison.json").read_text())["comparisons"]
    assert sorted(compared["models"]) == ["svm_rbf(C=1)", "svm_rbf(C=10)"]


@pytest.mark.slow
def test_under_submitit_the_password_reaches_the_server_and_no_file_and_a_refusal_is_status_1():
    logins = set()

    class Refuses(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.add(self.headers["Authorization"])
            self.send_error(401)

    Path("s.yaml").write_text("{defaults: [override /hydra/launcher: submitit_local], out: sweep}")
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuses) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        uri = f"tracking.uri=http://ann:hunter2@127.0.0.1:{server.server_port}"
        done = command("-m", "s.yaml", "dataset=iris", "model=lda", *QUICK, uri)
        server.shutdown()
    assert done.returncode == 1, done.stderr
    assert "the login was refused" in done.stderr and "hunter2" not in done.stdout + done.stderr
    assert logins == {"Basic " + base64.b64encode(b"ann:hunter2").decode()}
    assert fit_counts("sweep/0")["computed"] == 3 and list(Path("sweep").rglob("*.pkl"))
    assert [file for file in Path().rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()] == []


@pytest.mark.slow
def test_a_script_without_a_main_guard():
    import joblib

    Path("pipeline.py").write_text(USES_BOTH_CORES)
    first, second = (
        subprocess.run([sys.executable, "pipeline.py"], capture_output=True, text=True) for _ in range(2)
    )
    assert first.stdout.count("top level") == 1, first.stderr
    assert int(first.stdout.split("workers ")[1].split()[0]) >= min(2, joblib.cpu_count())
    assert "computed 20" in first.stdout and "computed 0" in second.stdout


@pytest.mark.slow
def test_a_notebook():
    import joblib
    import nbformat
    from nbclient import NotebookClient

    cells = [USES_BOTH_CORES, "results", "results.compare()"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=200).execute()
    printed = "".join(output.get("text", "") for output in notebook.cells[0].outputs)
    assert int(printed.split("workers ")[1].split()[0]) >= min(2, joblib.cpu_count())
    for cell in notebook.cells[1:]:
        assert "<table" in cell.outputs[0].data["text/html"] and "<svg" in cell.outputs[0].data["text/html"]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_default_study(source, tmp_path):
    def run(*arguments, cwd=tmp_path):
        done = subprocess.run(
            list(map(str, arguments)), cwd=cwd, capture_output=True, text=True, env=as_a_user()
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for name in ("pipeline", "conf", "pyproject.toml", "datasets.yaml", "README.md", ".gitignore"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
            ROOT / name, _made(tmp_path / "source") / name
        )
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "source")
        [package] = tmp_path.glob("dist/*.whl")
    else:
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "t"],
        ):
            run("git", *arguments, cwd=tmp_path / "source")
        package = f"git+{(tmp_path / 'source').as_uri()}"
    venv.create(tmp_path / "env", symlinks=True)
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", package)
    shutil.rmtree(tmp_path / "source")
    # The dependencies are borrowed. A folder named in a .pth file brings no editable install along.
    next(tmp_path.glob("env/lib/*/site-packages")).joinpath("borrowed.pth").write_text(
        site.getsitepackages()[0]
    )
    assert run("env/bin/python", "-c", "import foldwise; print(foldwise.__file__)").startswith(str(tmp_path))

    cache = f"cache={tmp_path / 'cache'}"
    (_made(tmp_path / "busy") / "pipeline.py").write_text("raise SystemExit('this is not foldwise')")
    for folder in ("busy", "empty"):
        assert "mean rank" in run(tmp_path / "env/bin/foldwise", cache, cwd=_made(tmp_path / folder))


def _made(folder):
    folder.mkdir(exist_ok=True)
    return folder
