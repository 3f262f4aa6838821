"""Faults in estimators and around the study, with real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression

import foldwise
from faulty import Faulty
from foldwise.engine import processes
from foldwise.engine.supervisor import Supervisor, describe_exit
from support import COMMAND, ROOT, call, command, evaluate, fit_counts, is_running, value, wait_until

CAUSES = {
    "raises": "RuntimeError: half finished",
    "exits": "SystemExit",
    "segfaults": "SIGSEGV",
    "allocates": "ran out of memory",
    "is_killed": "lack of memory",
    "nan": "returned NaN",
    "shape": r"returned shape \(\d+,\)",
    "label": "the classes given to fit",
}


@pytest.fixture(params=["forkserver", pytest.param("spawn", marks=pytest.mark.slow)])
def start_method(request, monkeypatch):
    monkeypatch.setattr(processes, "START_METHOD", request.param)
    return request.param


@pytest.mark.parametrize("engine", ["local", pytest.param("dask", marks=pytest.mark.slow)])
def test_each_fault_is_a_row_with_its_cause_and_the_others_finish(engine, start_method):
    models = {
        "lda": {},
        **{fault: Faulty(fault) for fault in CAUSES},
        "bad_c": LogisticRegression(C=-1),
        "knn": {},
    }
    results = evaluate(["wine"], models, engine=engine)
    summary = results.summary.query("metric == 'accuracy'").set_index("model")
    for fault, cause in (CAUSES | {"bad_c": "'C' parameter"}).items():
        assert summary.status[fault] == "failed"
        assert summary.reason.str.contains(cause)[fault], summary.reason[fault]
    assert summary.value.dropna().index.tolist() == ["lda", "knn"]
    assert results.manifest["fits"] == {"planned": 33, "computed": 6, "cached": 0, "failed": 27}
    again = evaluate(["wine"], {"m": Faulty("raises")})
    assert again.manifest["fits"]["cached"] == 0
    assert again.fits.reason.str.contains(r"\(faulty.py, line \d+\)").all()


@pytest.mark.parametrize("engine", ["local", pytest.param("dask", marks=pytest.mark.slow)])
def test_a_fit_stuck_in_c_code_times_out(engine, start_method):
    results = evaluate(
        ["iris"], {"stuck": Faulty("hangs_in_c"), "lda": {}}, "holdout", timeout=2, engine=engine
    )
    assert results.fits.status.tolist() == ["timeout", "ok"]


def test_when_shared_work_overruns_its_other_fits_still_finish(start_method):
    results = evaluate(
        ["digits"], {"forest": {"grid": {"n_estimators": [2, 20_000]}}}, "holdout", timeout=1.5
    )
    assert results.fits.status.tolist() == ["ok", "timeout"]


def test_shared_work_that_overruns_while_tuning_is_done_again_fit_by_fit(monkeypatch, start_method):
    plain = Supervisor.deadline.fget
    overrun = property(lambda self: 0.0 if self._running and self._shared else plain(self))
    monkeypatch.setattr(Supervisor, "deadline", overrun)
    tuned = {"tune": {"n_estimators": [2, 40]}, "tuning": {"resampling": "holdout"}}
    results = evaluate(["digits"], {"forest": tuned}, "holdout", timeout=60)
    assert (results.fits.status.tolist(), results.fits.alone.tolist()) == (["ok"], [True])


def test_a_slow_import_is_not_counted_against_the_timeout(start_method):
    source = "import os, time\nfrom faulty import Faulty\nclass Slow(Faulty): pass\n"
    Path("my_models.py").write_text(source + f"time.sleep(0 if os.getpid() == {os.getpid()} else 2)")
    assert evaluate(["iris"], ["my_models.Slow"], "holdout", timeout=1.5).fits.status.tolist() == ["ok"]


def test_a_timeout_ends_the_programs_that_the_fit_started(start_method):
    results = evaluate(["iris"], {"m": Faulty("waits_for_a_program")}, "holdout", timeout=1.5)
    assert results.fits.status.tolist() == ["timeout"]
    wait_until(lambda: not is_running(int(Path("program.pid").read_text())), 20)


def test_a_crash_ends_the_programs_that_the_fit_started(start_method):
    results = evaluate(["iris"], {"m": Faulty("leaves_a_program_and_dies")}, "holdout")
    assert results.fits.status.tolist() == ["failed"]
    wait_until(lambda: not is_running(int(Path("program.pid").read_text())), 20)


def test_a_fit_may_start_processes_of_its_own(start_method):
    assert evaluate(["iris"], {"m": Faulty("uses_a_pool")}, "holdout").fits.status.tolist() == ["ok"]


def test_a_windows_crash_code_is_named():
    assert "0xC0000005, which means an access violation" in describe_exit(3221225477)
    assert describe_exit(3).endswith("exit code 3")


def test_a_crash_is_seen_though_the_fit_left_a_child(start_method):
    results = evaluate(["iris"], {"m": Faulty("forks_and_dies")}, "holdout", timeout=20)
    assert results.fits.status.tolist() == ["failed"]


def test_n_jobs_takes_no_work_out_of_the_timed_process(start_method):
    log = Path("fits.log").resolve()
    models = {"one": Faulty(log=str(log)), "many": BaggingClassifier(Faulty(log=str(log)), 4, n_jobs=2)}
    assert (evaluate(["iris"], models, "holdout", workers=1).fits.status == "ok").all()
    assert len(set(log.read_text().split())) == 1


def test_noise_stays_off_the_terminal_and_changed_input_harms_no_one(capfd, start_method):
    models = {"vandal": Faulty("changes_input"), "noisy": Faulty("is_noisy"), "clean": Faulty()}
    results = evaluate(["wine"], models, workers=1)
    assert capfd.readouterr() == ("", "")
    assert results.fits.query("model == 'noisy'").warnings.tolist() == [("UserWarning: mind the gap",)] * 3
    assert "mind the gap" in (results.folder / "report.html").read_text()
    assert value(results, "clean") == value(evaluate(["wine"], ["lda"]), "lda")


def test_a_failure_is_shown_at_once_and_gives_exit_status_1(capsys):
    assert (
        call("dataset=iris", "resampling=holdout", "models=[lda,logistic]", "models.logistic.estimator.C=-1")
        == 1
    )
    out, err = capsys.readouterr()
    assert "logistic failed on iris" in err
    assert "1 fit failed (logistic on iris)" in out


def test_the_next_worker_goes_on_after_a_crash(start_method):
    results = evaluate(["iris"], {"lda": {}, "crash": Faulty("segfaults"), "knn": {}}, "holdout", workers=1)
    assert results.fits.status.tolist() == ["ok", "failed", "ok"]


def slow_study(fault="null", seconds=0.15):
    Path("study.yaml").write_text(f"""
python_path: [{ROOT / "tests"}]
datasets: [wine]
models:
  slow: {{estimator: {{_target_: faulty.Faulty, fault: {fault}, seconds: {seconds}, log: fits.log}}}}
resampling: {{name: repeated_kfold, folds: 10, repeats: 3}}
workers: 2
""")


def fits_started():
    return len(Path("fits.log").read_text().split()) if Path("fits.log").exists() else 0


def interrupted(how, after, start_method):
    program = (
        f"from foldwise.engine import processes; processes.START_METHOD = {start_method!r}; "
        "import runpy; runpy.run_module('foldwise', run_name='__main__')"
    )
    study = subprocess.Popen(
        [sys.executable, "-P", "-c", program, "study.yaml", "out=run"],
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )
    wait_until(lambda: fits_started() >= after)
    family = [child.pid for child in psutil.Process(study.pid).children(recursive=True)]
    study.send_signal(how)
    errors = study.communicate(timeout=60)[1].decode()
    assert len(family) >= 3
    wait_until(lambda: not any(map(is_running, family)), 60)
    return study.returncode, errors


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_study_leaves_no_process_and_resumes(how, start_method):
    slow_study()
    status, errors = interrupted(how, 10, start_method)
    assert status == (-9 if how == signal.SIGKILL else 130)
    assert "Traceback" not in errors

    assert command("study.yaml", "out=run").returncode == 0
    assert fit_counts("run")["cached"] >= 6
    assert fits_started() <= 30 + 4  # those in flight, and those whose outcome was on its way
    undisturbed = evaluate(["wine"], {"slow": Faulty()}, {"name": "repeated_kfold", "repeats": 3})
    pd.testing.assert_frame_equal(
        foldwise.load("run").predictions("wine", "slow"), undisturbed.predictions("wine", "slow")
    )


@pytest.mark.slow
def test_a_worker_stuck_in_c_code_dies_with_the_study(start_method):
    slow_study("hangs_in_c", 0)
    assert interrupted(signal.SIGKILL, 2, start_method)[0] == -9


@pytest.mark.slow
def test_four_studies_start_at_once_in_a_new_folder():
    arguments = [*COMMAND, "dataset=wine", "models=[lda,knn]", "resampling=kfold"]
    studies = [
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        for _ in range(4)
    ]
    outputs = [study.communicate(timeout=300)[0] for study in studies]
    assert [study.returncode for study in studies] == [0] * 4, outputs
    folders = list(Path("outputs").glob("*_wine*"))
    assert len(folders) == 4
    assert len({value(foldwise.load(folder), "knn") for folder in folders}) == 1


def test_out_that_holds_something_else_is_left_alone(capsys):
    arguments = ("dataset=iris", "model=lda", "resampling=holdout")
    Path("thesis").mkdir()
    Path("thesis/summary.csv").write_text("mine")
    assert call(*arguments, "out=thesis") == 2
    assert Path("thesis/summary.csv").read_text() == "mine"
    assert call(*arguments, "out=thesis/summary.csv/below") == 2

    assert call(*arguments, "out=run") == call(*arguments, "out=run") == 0
    before = Path("run/summary.csv").read_bytes()
    assert call(*arguments, "seed=1", "out=run") == 2
    assert Path("run/summary.csv").read_bytes() == before
    assert "the results of another study" in capsys.readouterr().err


@pytest.mark.slow
def test_a_full_disk_gives_one_error_and_spares_earlier_results():
    import resource

    arguments = (
        "dataset=digits",
        "model=naive_bayes",
        "resampling=kfold",
        "tracking.enabled=false",
        "out=run",
    )
    assert command(*arguments).returncode == 0
    before = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    full = command(
        *arguments, "cache=new", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert full.returncode == 2
    assert "Traceback" not in full.stderr and "Error: " in full.stderr
    assert {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()} == before
