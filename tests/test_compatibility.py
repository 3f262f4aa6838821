"""What a release stored, and the names it gave, stay. The fixtures are never regenerated."""

import hashlib
import json
import math
import platform
import shutil
import subprocess
import sys
import tarfile
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

import foldwise
from foldwise.cli.main import main
from release.differences import differences, read_file
from support import ROOT, as_a_user, call

FORMAT_1 = ROOT / "tests/fixtures/format_1"
ARCHIVES = sorted((ROOT / "tests/fixtures").glob("stored_by_*.tar.xz"))  # see release/write_fixture.py
SCORE_TABLES = ("summary", "scores", "bootstrap")
ANOTHER_MACHINE = 1e-6  # the relative tolerance for refits: the fixture's processor may round otherwise
# A model's key covers the source of our estimator, so these rightly get new runs even under the old version.
EDITED_SINCE = {"1.0.0": {"cart_1se"}}
# Format 1's fixture has an interval for the corrected winner of a .632 estimate. No release gives one.
WITHDRAWN = {
    f"comparisons > 1 > datasets > friedman1 > winners > {position} > {end}": None
    for position in (0, 1)
    for end in ("low", "high")
}


@pytest.fixture
def folder():
    return Path(shutil.copytree(FORMAT_1, "stored"))


def changes(name, today, **tolerance):
    """What the file `name` in the folder `today` lacks or changes of format 1's, times and wording aside."""
    return list(differences(read_file(FORMAT_1 / name), read_file(Path(today, name)), **tolerance))


def test_format_1_opens_whole(folder):
    results = foldwise.load(folder)
    for name in SCORE_TABLES:
        stored = pd.read_csv(folder / f"{name}.csv")
        numbers = stored.select_dtypes("number").dropna(axis=1, how="all").columns
        assert len(stored) > 0
        pd.testing.assert_frame_equal(getattr(results, name)[numbers], stored[numbers], check_dtype=False)
    assert [len(results.splits(name)) for name in results.datasets] == [3, 4]
    assert set(results.fits.status) == {"ok", "failed"}
    assert results.fits.query("model == 'knn'").chosen.map(bool).all()

    table = results.predictions("threenorm", "knn")
    accuracy = (table.y_true == table.y_pred).groupby(table.fold).mean().mean()
    [stored] = results.summary.query(
        "dataset == 'threenorm' and model == 'knn' and metric == 'accuracy'"
    ).value
    assert accuracy == pytest.approx(stored)


def test_format_1_can_be_rescored_compared_and_reported(folder):
    stored = json.loads((folder / "comparison.json").read_text())["comparisons"]
    assert [found["best"] for found in foldwise.load(folder).compare()] == [found["best"] for found in stored]
    assert main(["report", str(folder), "metric=f1", "alpha=0.1", "formats=svg"]) == 0
    assert main(["compare", str(folder), "formats=svg"]) == 0


def test_format_1_rescored_from_its_predictions_gives_its_stored_tables(folder):
    # The least change of alpha has every prediction scored again, and the new costs show that it happened.
    rescored = foldwise.load(folder, alpha=math.nextafter(0.05, 1), costs={1: {0: 7}})
    changed_metrics = {}
    for name in SCORE_TABLES:
        getattr(rescored, name).to_csv(f"{name}.csv", index=False)
        changed_metrics[name] = {found.path[0].split(" / ")[-1] for found in changes(f"{name}.csv", ".")}
    assert changed_metrics == {"summary": {"cost"}, "scores": {"cost"}, "bootstrap": set()}


def test_format_1_gives_its_stored_tests_and_analyses(folder):
    assert main(["report", str(folder), "formats=svg", "out=again"]) == 0
    assert {found.where: found.today for found in changes("comparison.json", "again")} == WITHDRAWN
    assert changes("analysis.json", "again") == []


def test_the_study_file_of_format_1_gives_the_same_splits_scores_intervals_and_p_values(folder):
    assert call(folder / "study.yaml", "out=again") == 1  # one of its models fails on purpose
    before, after = (foldwise.load(source).datasets.values() for source in (folder, "again"))
    assert [data.splits_fingerprint for data in after] == [data.splits_fingerprint for data in before]
    for name in SCORE_TABLES:
        changed = changes(f"{name}.csv", "again", tolerance=ANOTHER_MACHINE)
        # The length of a pickle depends on the versions of Python and the libraries.
        assert [found for found in changed if "model_bytes" not in found.where] == []
    changed = changes("comparison.json", "again", tolerance=ANOTHER_MACHINE)
    assert {found.where: found.today for found in changed} == WITHDRAWN


@pytest.mark.slow
def test_format_1_can_be_delivered_to_mlflow(folder, capsys):
    assert main(["sync", str(folder)]) == 0
    assert "8 new" in capsys.readouterr().out


def test_a_newer_format_is_refused(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(foldwise.InputError, match="format 2, which is newer"):
        foldwise.load(folder)


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def release(request, monkeypatch):
    """What a release saw in its store, which is now in the working folder: not where it was written."""
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path.cwd()}/outputs/mlflow.db")
    versions = json.loads(Path("results/manifest.json").read_bytes())["versions"]
    return json.loads(Path("expected.json").read_bytes()) | {"versions": versions}


def stored_runs():
    from mlflow import MlflowClient

    client = MlflowClient()
    experiment = client.get_experiment_by_name("foldwise")
    return {run.info.run_id: run for run in client.search_runs([experiment.experiment_id])}


def need_the_python_of(release):
    wrote = release["versions"]["python"].rpartition(".")[0]
    if platform.python_version().rpartition(".")[0] != wrote:
        pytest.skip(f"the user's code is stored and keyed as bytecode of Python {wrote}")


def assert_predicts_as_before(address, expected):
    import mlflow.pyfunc

    model, rows = mlflow.pyfunc.load_model(address), pd.read_csv("new_rows.csv")
    assert set(expected["predict"]) == {"ill", "well"}
    assert model.predict(rows).tolist() == expected["predict"]
    probabilities = model.predict(rows, params={"method": "predict_proba"})
    assert probabilities.to_dict("list") == expected["predict_proba"]


def test_a_store_of_the_first_release_is_among_the_fixtures():
    assert "stored_by_1.0.0.tar.xz" in [archive.name for archive in ARCHIVES]


@pytest.mark.parametrize("release", ARCHIVES[1:], indirect=True, ids=lambda archive: archive.name)
def test_the_files_added_after_the_first_release_open_whole_and_can_be_rescored(release):
    results = foldwise.load("extended")
    rescored = foldwise.load("extended", alpha=math.nextafter(0.05, 1))
    for name in ("summary", "scores", "seeds", "subgroups", "importance"):
        stored = pd.read_csv(f"extended/{name}.csv")
        numbers = stored.select_dtypes("number").dropna(axis=1, how="all").columns
        assert len(stored) > 0
        for found in (results, rescored):
            pd.testing.assert_frame_equal(getattr(found, name)[numbers], stored[numbers], check_dtype=False)
    source = pd.read_csv("source/weighted.csv")
    rows = results.rows("weighted")
    assert (list(rows.id), list(rows.weight)) == (list(source.visit), list(source.weight))
    assert set(results.fits.role) == {"outer", "variance"}
    assert foldwise.load("results").model_uris == {
        ("visits", name): model["uri"] for name, model in release["models"].items()
    }
    assert main(["report", "extended", "formats=svg", "out=again"]) == 0
    for name in ("comparison.json", "analysis.json"):
        assert list(differences(*(read_file(Path(folder, name)) for folder in ("extended", "again")))) == []


def test_saved_models_of_our_estimator_and_of_scikit_learn_predict_as_before(release):
    for name in ("cart_1se", "careful"):
        assert_predicts_as_before(release["models"][name]["folder"], release["models"][name])


@pytest.mark.slow
def test_a_users_saved_model_predicts_as_before_from_the_moved_store_without_their_file(release):
    need_the_python_of(release)
    shutil.rmtree("source")
    assert main(["sync", "results"]) == 0  # which points the store at the artifacts beside it
    assert_predicts_as_before(release["models"]["mine"]["uri"], release["models"]["mine"])


@pytest.mark.slow
def test_the_moved_store_opens_whole_and_sync_finds_its_runs_there(release):
    from mlflow.artifacts import download_artifacts

    assert main(["sync", "results"]) == 0
    runs = stored_runs()
    assert len(runs) == 5
    assert runs.keys() == release["runs"].keys()
    for run_id, run in runs.items():
        files = Path(download_artifacts(run_id=run_id, dst_path=run_id))
        digests = {
            file.relative_to(files).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in files.rglob("*.*")
        }
        found = {"name": run.info.run_name, "status": run.info.status, "artifacts": digests}
        assert list(differences(release["runs"][run_id], found | run.data.to_dictionary())) == []


@pytest.mark.slow
def test_the_same_study_reuses_the_runs_and_models_of_the_store(release):
    """Run keys cover version numbers. Ours is set back here; newer libraries rightly give new runs."""
    need_the_python_of(release)
    versions = release["versions"]
    program = (
        f"import sys, foldwise; foldwise.__version__ = {versions['foldwise']!r}; "
        "from foldwise.cli.main import main; sys.exit(main())"
    )
    arguments = [sys.executable, "-P", "-c", program, "source/study.yaml", "out=again"]
    done = subprocess.run(arguments, env=as_a_user(), capture_output=True, text=True, timeout=300)
    assert done.returncode == 1, done.stderr  # one of its models fails on purpose

    same = all(metadata.version(name) == versions[name] for name in ("numpy", "scipy", "scikit-learn"))
    runs, edited = stored_runs(), EDITED_SINCE.get(versions["foldwise"], set())
    assert runs.keys() >= release["runs"].keys()
    added = sorted(run.info.run_name for run_id, run in runs.items() if run_id not in release["runs"])
    renewed = ["clinic (summary)", *(f"visits / {name}" for name in edited)] if edited else []
    assert added == sorted(renewed if same else [run["name"] for run in release["runs"].values()])
    reused = {name for name, model in release["models"].items() if model["uri"] in done.stdout}
    assert reused == (release["models"].keys() - edited if same else set())
