"""Starting workers from the places where users start studies, and leaving those places undisturbed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import foldwise
from foldwise.engine import processes
from foldwise.engine.supervisor import Supervisor
from support import ROOT, command, evaluate, is_running, wait_until

START_METHODS = ["forkserver", "spawn"]

COUNTS_THREADS = """
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_info

class Counting(HistGradientBoostingClassifier):
    def fit(self, X, y):
        self.model_size_ = max(pool["num_threads"] for pool in threadpool_info())
        return super().fit(X, y)
"""
MANY_THREADS = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}

PREAMBLE = """
import multiprocessing, os, sys
sys.path.append({tests!r})
from foldwise.engine import processes
processes.START_METHOD = {start_method!r}

def study(fault=None):
    import foldwise, faulty
    models = dict(m=faulty.Faulty(fault))
    results = foldwise.evaluate(["iris"], models, "holdout", tracking=False, cache=False, quiet=True)
    print(*results.fits.status, flush=True)
"""


def output_of(script, start_method="forkserver", arguments=("script.py",), **environment):
    """The words that the script prints. It must succeed, with nothing on stderr."""
    source = PREAMBLE.format(tests=str(ROOT / "tests"), start_method=start_method) + script
    Path("script.py").write_text(source)
    options = {"input": source, "env": os.environ | environment, "timeout": 300}
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.slow
@pytest.mark.parametrize("start_method", START_METHODS)
@pytest.mark.parametrize("arguments", [["script.py"], ["-"]], ids=["file", "stdin"])
def test_a_script_without_a_main_guard_runs_once_and_ends_silently(arguments, start_method):
    script = "with open('runs', 'a') as log: log.write('x')\nstudy('keeps_a_semaphore')"
    assert output_of(script, start_method, arguments) == ["ok"]
    assert Path("runs").read_text() == "x"


USES_THE_FORK_SERVER = """
def report():
    print(os.environ["OMP_NUM_THREADS"], "sklearn" in sys.modules, flush=True)

def run_own_process():
    process = multiprocessing.get_context("forkserver").Process(target=report)
    process.start()
    process.join()

if __name__ == "__main__":
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("study(); multiprocessing.set_start_method('spawn'); run_own_process()", "ok 2 False"),
        ("run_own_process(); study(); run_own_process()", "2 False ok 2 False"),
    ],
    ids=["afterwards", "before"],
)
def test_the_users_own_fork_server_is_left_alone(steps, expected):
    assert output_of(f"{USES_THE_FORK_SERVER}    {steps}", **MANY_THREADS) == expected.split()


@pytest.mark.slow
def test_a_forked_daemon_can_run_a_study_after_its_parent():
    script = """
processes.warm_up()
daemon = multiprocessing.get_context("fork").Process(target=study, daemon=True)
daemon.start()
daemon.join()
"""
    assert output_of(script) == ["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("start_method", START_METHODS)
def test_a_file_in_the_working_folder_does_not_shadow_pythons_own(start_method):
    Path("selectors.py").write_text("raise RuntimeError('my feature selectors')")
    assert output_of("study()", start_method, ["-P", "script.py"]) == ["ok"]


@pytest.mark.slow
def test_a_temporary_folder_too_deep_for_a_socket_does_not_stop_a_study():
    deep = Path("x" * 120).resolve()
    deep.mkdir()
    assert output_of("study()", TMPDIR=str(deep)) == ["ok"]


def test_warming_up_imports_nothing_heavy_and_exit_does_not_wait_for_it():
    Path("sklearn.py").write_text("import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)")
    script = """
import psutil
processes.warm_up()
print("numpy" in sys.modules, *(child.pid for child in psutil.Process().children()))
"""
    try:
        is_heavy, *children = output_of(script)
        assert is_heavy == "False"
        assert any(is_running(int(pid)) for pid in children)  # the fork server, held up in its imports
    finally:
        Path("go").touch()
    wait_until(lambda: not any(is_running(int(pid)) for pid in children))


@pytest.mark.slow
def test_the_commands_workers_run_on_one_thread_whatever_the_environment_says():
    Path("counting.py").write_text(COUNTS_THREADS)
    many = os.environ | MANY_THREADS
    done = command(
        "dataset=iris", "model=counting.Counting", "resampling=holdout", "tracking=false", "out=run", env=many
    )
    assert done.returncode == 0, done.stderr
    assert foldwise.load("run").fits.model_size.tolist() == [1]


@pytest.mark.slow
def test_spawned_workers_run_on_one_thread_and_the_callers_environment_stays(monkeypatch):
    Path("counting.py").write_text(COUNTS_THREADS)
    monkeypatch.setattr(processes, "START_METHOD", "spawn")
    for name, threads in MANY_THREADS.items():
        monkeypatch.setenv(name, threads)
    assert evaluate(["iris"], ["counting.Counting"], "holdout").fits.model_size.tolist() == [1]
    assert MANY_THREADS.items() <= os.environ.items()


@pytest.mark.slow
def test_a_fork_server_that_has_died_is_replaced():
    evaluate(["iris"], ["lda"], "holdout")
    [server] = [
        child
        for child in psutil.Process().children()
        if is_running(child.pid) and "foldwise.engine.worker" in " ".join(child.cmdline())
    ]
    server.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_running(server.pid))
    assert evaluate(["iris"], ["knn"], "holdout").manifest["fits"]["computed"] == 1


@pytest.mark.parametrize("platform", ["posix", "windows"])
def test_a_worker_that_died_while_idle_is_replaced_and_no_fit_is_blamed(platform, monkeypatch):
    submit, killed = Supervisor.submit, []

    def closed_pipe():
        raise BrokenPipeError

    def kill_and_submit(supervisor, job, dataset):
        if worker := supervisor._worker:
            worker._process.kill()
            worker._process.join()
            killed.append(worker)
            if platform == "windows":  # where polling a closed pipe raises
                worker.connection.poll = closed_pipe
        submit(supervisor, job, dataset)

    monkeypatch.setattr(Supervisor, "submit", kill_and_submit)
    results = evaluate(["iris", "wine"], ["lda"], "holdout", workers=1)
    assert killed and list(results.fits.status) == ["ok", "ok"]


LOOKS_AROUND = """
import multiprocessing, os, sys
import psutil
from sklearn.dummy import DummyClassifier

class Looking(DummyClassifier):
    def fit(self, X, y):
        server = psutil.Process().parent()
        assert server.cmdline() == server.parent().cmdline(), "the fork server is not a copy of the command"
        assert os.getsid(0) == server.pid, "Ctrl-C would reach it"
        assert all(os.path.samefile(f"/proc/self/fd/{stream}", os.devnull) for stream in (0, 1, 2))
        child = multiprocessing.get_context("spawn").Process(target=sys.exit, args=(7,))
        child.start()
        child.join()
        assert child.exitcode == 7
        with open("server", "w") as file:
            file.write(str(server.pid))
        return super().fit(X, y)
"""


@pytest.mark.slow
def test_the_commands_fork_server_is_a_detached_copy_whose_fits_can_start_processes():
    Path("looking.py").write_text(LOOKS_AROUND)
    done = command("dataset=iris", "model=looking.Looking", "resampling=holdout", "tracking=false")
    assert done.returncode == 0, done.stdout + done.stderr
    wait_until(lambda: not is_running(int(Path("server").read_text())))
