"""Run the studies with one version of foldwise: the one that this Python imports. `compare.py` starts it.

Each study gets a folder, with:

    out/            what foldwise wrote
    loaded/         what `foldwise.load` gives for each results folder, also under other choices
    loaded_release/ the same for the folders that the release wrote, if `--release` names them
    mlflow.json     the runs that `foldwise sync` made
    error.txt       the traceback, if the study stopped
"""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import pandas as pd
from studies import STUDIES, command

import foldwise

PROBE = """\
import foldwise
from sklearn.dummy import DummyClassifier


class Probe(DummyClassifier):
    def fit(self, X, y):
        raise RuntimeError(f"<{foldwise.__file__}>")
"""


def check_origin(home):
    """Fail unless this process, the Hydra plugin and the workers all take foldwise from under `home`."""
    from hydra_plugins import foldwise_launcher

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("origin_probe.py").write_text(PROBE)
        models = ["origin_probe.Probe"]
        results = foldwise.evaluate("iris", models, "holdout", cache=False, tracking=False, quiet=True)
    [reason] = results.fits.reason
    for file in (foldwise.__file__, foldwise_launcher.__file__, reason.partition("<")[2].partition(">")[0]):
        assert Path(file).is_relative_to(home), f"{file or reason} is not under {home}"


def results_folders(study_folder):
    return sorted(file.parent for file in (study_folder / "out").rglob("manifest.json"))


def write_json(file, content):
    file.write_text(json.dumps(content), encoding="utf-8")


def write_conclusions(results, into):
    """Write the members of `results` that depend on the metric and the other choices."""
    into.mkdir(parents=True)
    for name in ("summary", "scores", "bootstrap"):
        getattr(results, name).to_csv(into / f"{name}.csv", index=False)
    write_json(into / "comparison.json", {"comparisons": results.compare()["comparisons"]})
    write_json(into / "analysis.json", results.analyse())


def write_record(results, into):
    """Write the members of `results` that hold the splits, the fits and the predictions."""
    record = {}
    for dataset in results.datasets:
        groups = results.groups(dataset)
        record[dataset] = {
            "splits": [[train.tolist(), test.tolist()] for train, test in results.splits(dataset)],
            "groups": None if groups is None else groups.tolist(),
        }
    for (dataset, model), fits in results.fits.groupby(["dataset", "model"], sort=False, observed=True):
        record[dataset][model] = cell = {"chosen": list(fits.chosen)}
        for member in ("predictions", "confusion"):
            try:
                table = getattr(results, member)(dataset, model)
                cell[member] = pd.DataFrame(table).reset_index().rename(columns=str).to_dict("list")
            except foldwise.InputError:
                cell[member] = "refused"
    write_json(into / "record.json", record)


def write_loaded(study, study_folder, into):
    """Open each results folder of the study, as it is and under the study's other choices."""
    for folder in results_folders(study_folder):
        name = folder.relative_to(study_folder / "out").as_posix()
        results = foldwise.load(folder)
        write_conclusions(results, into / name)
        write_record(results, into / name)
        for choices in [{"alpha": 0.3}, *study.rescorings.get(name, [])]:  # a new alpha scores all afresh
            label = ",".join(key if key == "costs" else f"{key}={value}" for key, value in choices.items())
            write_conclusions(foldwise.load(folder, **choices), into / name / label)


def describe_run(client, run):
    """Return what MLflow holds of a run, without the tags that name the studies that share it."""
    series = [key for key in run.data.metrics if key.startswith("folds/")]
    history = {key: client.get_metric_history(run.info.run_id, key) for key in series}
    artifacts = Path(run.info.artifact_uri.removeprefix("file://"))
    return {
        "status": run.info.status,
        "tags": {key: value for key, value in run.data.tags.items() if not key.startswith("study_")},
        "params": run.data.params,
        "metrics": run.data.metrics,
        "series": {key: sorted([point.step, point.value] for point in history[key]) for key in series},
        "inputs": [given.dataset.to_dictionary() for given in run.inputs.dataset_inputs],
        "artifacts": {
            file.relative_to(artifacts).as_posix(): file.read_text(encoding="utf-8")
            if file.name in ("confusion.csv", "config.json")
            else True
            for file in artifacts.rglob("*.*")
        },
    }


def write_mlflow_runs(study_folders):
    """Deliver all results folders to a new store at once, and write each study's runs by results folder."""
    from mlflow import MlflowClient

    folders = [folder for study_folder in study_folders for folder in results_folders(study_folder)]
    described = {}
    if folders:
        with tempfile.TemporaryDirectory() as scratch:
            uri = f"sqlite:///{scratch}/mlflow.db"
            command("sync", *map(str, folders), f"tracking.uri={uri}")
            client = MlflowClient(uri)
            experiment = client.get_experiment_by_name("foldwise").experiment_id
            runs = client.search_runs([experiment], max_results=50_000)
            for summary in (run.data.tags for run in runs if run.data.tags["kind"] == "summary"):
                members = [run for run in runs if f"study_{summary['foldwise.key']}" in run.data.tags]
                described[Path(summary["results_folder"])] = {
                    "names": sorted(run.info.run_name for run in members),
                    "runs": {run.info.run_name: describe_run(client, run) for run in members},
                }
    for study_folder in study_folders:
        own = results_folders(study_folder)
        write_json(
            study_folder / "mlflow.json",
            {folder.relative_to(study_folder).as_posix(): described.get(folder) for folder in own},
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--home", type=Path, required=True, help="the folder that foldwise must come from")
    parser.add_argument("--version", required=True, help="the release's version")
    parser.add_argument("--release", type=Path, help="the folder of the release's side")
    arguments = parser.parse_args()

    # Model keys, and so run keys, cover the version number. Only the rest of them is to be compared.
    foldwise.__version__ = arguments.version
    check_origin(arguments.home)
    folders = [arguments.folder / name for name in arguments.names]
    for folder in folders:
        print(f"==== {folder.name}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        study, path = STUDIES[folder.name], list(sys.path)
        try:
            with contextlib.chdir(folder):
                study.run()
            write_loaded(study, folder, folder / "loaded")
            if arguments.release:
                write_loaded(study, arguments.release / folder.name, folder / "loaded_release")
        except Exception:
            (folder / "error.txt").write_text(traceback.format_exc(), encoding="utf-8")
        sys.path[:] = path  # a study adds its folder
    write_mlflow_runs([folder for folder in folders if not (folder / "error.txt").exists()])


if __name__ == "__main__":
    main()
