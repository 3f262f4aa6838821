"""Running the product from tests."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import foldwise
from foldwise.cli.main import main
from foldwise.config.schema import parse_config
from foldwise.study.build import build_study

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-P", "-m", "foldwise"]
THREE_FOLDS = {"name": "kfold", "folds": 3}


def evaluate(datasets, models, resampling=THREE_FOLDS, **settings):
    defaults = {"tracking": False, "quiet": True, "workers": 1}
    return foldwise.evaluate(datasets, models, resampling, **defaults | settings)


def study(**config):
    return build_study(parse_config(config))


def value(results, model, metric="accuracy", dataset=None):
    rows = results.summary.query("model == @model and metric == @metric")
    [found] = (rows if dataset is None else rows[rows.dataset == dataset]).value
    return found


def call(*arguments):
    """The command in this process, without tracking."""
    return main([*map(str, arguments), "tracking.enabled=false"])


def command(*arguments, **options):
    """The command in a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


def fit_counts(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["fits"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_running(pid):
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def as_a_user():
    """The environment without the tests' own folder on the path."""
    return {key: text for key, text in os.environ.items() if key != "PYTHONPATH"}
