import os
import signal
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from registry_support import closed_address

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["FOLDWISE_OPENML_URL"] = closed_address()  # so that no test can reach OpenML itself
os.environ.pop("MLFLOW_EXPERIMENT_NAME", None)

# A suite started in the background ignores Ctrl-C, and so would the processes that tests interrupt.
if (
    signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    and threading.current_thread() is threading.main_thread()
):
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _folder_from(variable, holds):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to the folder of {holds}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def benchmark_data():
    return _folder_from("FOLDWISE_DATA", "the benchmark files")


@pytest.fixture(scope="session")
def reference():
    return _folder_from("FOLDWISE_REFERENCE", "the reference values")


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    """Tests run side by side, and threads that wait for a busy core make a small fit take seconds."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # a study adds its folder
    yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
