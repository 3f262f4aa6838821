"""Write tests/fixtures/stored_by_VERSION.tar.xz with a release's own code: `write_fixture.py COMMIT`.

Run it once for a new release. The archive holds a working folder after one study with `save_models`:

    source/         the study file, its data and the user's code
    results/        the results folder
    extended/       the results of a second study, with the files that were added after 1.0.0
    outputs/        the MLflow store: mlflow.db, and the artifacts with the saved models
    new_rows.csv    rows that no model has seen
    expected.json   the store's runs and the saved models' predictions for those rows, as the release saw them
"""

import getpass
import hashlib
import json
import os
import re
import socket
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import mlflow
import pandas as pd
from compare import ROOT, git, install_release, version_of
from sample_files import USER_CODE, save, visits

STUDY = """\
name: clinic
datasets:
  - {path: visits.csv, target: outcome, group: patient, positive: ill}
costs: {ill: {well: 6}}
models:
  cart_1se: {}
  mine: {estimator: {_target_: my_code.NearestMedian, power: 2}, scale: standard, decide: 0.45}
  careful: {preset: tree, estimator: {max_depth: 3}, encode: ordinal, impute: mean, decide: min_cost}
  broken: {preset: logistic, estimator: {C: -1}}
resampling: {name: kfold, folds: 3}
save_models: true
"""
EXTENDED_STUDY = """\
name: extended
datasets:
  - {path: weighted.csv, target: outcome, positive: ill, id: visit, group: patient, weight: weight,
     subgroups: [ward]}
feature_sets: {all: {}, no_ward: {drop: [ward]}}
models:
  logistic: {calibrate: sigmoid, tune: {C: [0.1, 1]}}
  tree: {estimator: {max_depth: 3, max_features: 2}}
resampling: {name: conservative_z, test_size: 0.25, repeats: 3, halvings: 2}
model_seeds: 2
importance: true
"""


def run_study():
    """Run the study in the working folder."""
    Path("source").mkdir()
    save("source/visits.csv", visits(400, seed=1))
    save("source/my_code.py", USER_CODE)
    save("source/study.yaml", STUDY)
    rows = visits(40, seed=2).drop(columns="outcome")
    rows.loc[0, "ward"] = "a new level"
    save("new_rows.csv", rows)
    command = [sys.executable, "-P", "-m", "foldwise", "source/study.yaml", "out=results", "cache=false"]
    assert subprocess.run(command).returncode == 1  # one model fails on purpose

    rows = visits(200, seed=3)
    save("source/weighted.csv", rows.assign(visit=rows.index.map("V{:03}".format), weight=1 + rows.index % 3))
    save("source/extended.yaml", EXTENDED_STUDY)
    command[4:6] = ["source/extended.yaml", "out=extended", "tracking.enabled=false"]
    subprocess.run(command, check=True)


def write_expected():
    """Write down what MLflow finds in the store, and what its models predict."""
    mlflow.set_tracking_uri("sqlite:///outputs/mlflow.db")
    rows, runs, models = pd.read_csv("new_rows.csv"), {}, {}
    for run in mlflow.search_runs(experiment_names=["foldwise"], output_format="list"):
        assert run.data.tags["mlflow.user"] == "user"
        artifacts = Path(run.info.artifact_uri.removeprefix("file://"))
        runs[run.info.run_id] = {
            "name": run.info.run_name,
            "status": run.info.status,
            **run.data.to_dictionary(),
            "artifacts": {
                file.relative_to(artifacts).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
                for file in sorted(artifacts.rglob("*.*"))
            },
        }
        if uri := run.data.tags.get("foldwise.model_uri"):
            model = mlflow.pyfunc.load_model(uri)
            location = mlflow.get_logged_model(model.model_id).artifact_location
            models[run.data.tags["model"]] = {
                "uri": uri,
                "folder": Path(location.removeprefix("file://")).relative_to(Path.cwd()).as_posix(),
                "predict": model.predict(rows).tolist(),
                "predict_proba": model.predict(rows, params={"method": "predict_proba"}).to_dict("list"),
            }
    save("expected.json", json.dumps({"runs": runs, "models": models}, indent=1))


def content_of(file):
    """Return a file's bytes, or what a zip file holds, whose own bytes can spell a short name by chance."""
    if file.suffix != ".zip":
        return file.read_bytes()
    with zipfile.ZipFile(file) as packed:
        return b"\n".join(map(packed.read, packed.namelist()))


def pack(folder, archive):
    """Write the archive, unless a file names this machine or its user."""
    paths = [str(ROOT), str(Path.home()), sys.prefix, sys.base_prefix + "/lib"]
    names = [rf"\b{re.escape(socket.gethostname())}\b", re.escape(f'"{getpass.getuser()}"')]
    private = re.compile("|".join([*map(re.escape, paths), *names]).encode())
    files = [file for file in sorted(folder.rglob("*")) if file.is_file() and file.suffix != ".lock"]
    for file in files:
        if found := private.search(content_of(file)):
            sys.exit(f"{file.relative_to(folder)} holds {found[0]!r}, so the archive was not written.")
    with tarfile.open(archive, "x:xz") as packed:
        for file in files:
            member = tarfile.TarInfo(file.relative_to(folder).as_posix())  # without an owner
            member.size = file.stat().st_size
            with file.open("rb") as content:
                packed.addfile(member, content)


def main(release):
    commit = git("rev-parse", "--verify", f"{release}^{{commit}}")
    archive = ROOT / f"tests/fixtures/stored_by_{version_of(commit)}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and a fixture is never regenerated.")
    with tempfile.TemporaryDirectory() as scratch:
        python = install_release(commit, Path(scratch, "environment"))
        folder = Path(scratch, "project")
        folder.mkdir()
        environment = {"PATH": os.environ["PATH"], "LOGNAME": "user", "MLFLOW_DISABLE_TELEMETRY": "true"}
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        subprocess.run([python, Path(__file__).resolve(), "--here"], cwd=folder, env=environment, check=True)
        pack(folder, archive)
    print(f"Wrote {archive}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--here":  # in the release's environment
        run_study()
        write_expected()
    else:
        main(sys.argv[1])
