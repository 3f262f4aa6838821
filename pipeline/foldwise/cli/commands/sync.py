"""Deliver results folders to MLflow. Runs that are already there are not made again.

usage: foldwise sync DIR [DIR ...] [tracking.uri=URI] [tracking.experiment=NAME]

  DIR                  a results folder, or a folder that holds several, such as outputs
  tracking.uri         by default MLFLOW_TRACKING_URI, else outputs/mlflow.db
  tracking.experiment  by default MLFLOW_EXPERIMENT_NAME, else foldwise

Exit status 1 if the store did not take a folder. Exit status 2 if a folder is damaged or unfinished;
the others are delivered all the same.
"""

from __future__ import annotations

from pathlib import Path

from foldwise.cli.arguments import parse_arguments
from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.results.merge import find_results
from foldwise.results.stored import StoredResults, load_results
from foldwise.terminal.console import say
from foldwise.tracking.tracker import Tracker

_SETTINGS = {"tracking.uri": str, "tracking.experiment": str}


def main(arguments: list[str]) -> int:
    """Run the command, and return its exit status."""
    paths, settings = parse_arguments(arguments, _SETTINGS, "sync")
    if not paths:
        raise InputError("foldwise sync: name a results folder, as in `foldwise sync outputs`.")
    studies: dict[Path, StoredResults] = {}
    refusals = []
    for folder in dict.fromkeys(folder for path in paths for folder in find_results(path)):
        try:
            studies[folder] = load_results(folder)
        except InputError as error:
            refusals.append(str(error))
    delivered = True
    if studies:
        with Tracker(settings.get("tracking.uri"), settings.get("tracking.experiment")) as tracker:
            delivered = _deliver(tracker, studies)
    if refusals:
        raise InputError("\n".join(refusals))
    return 0 if delivered else 1


def _deliver(tracker: Tracker, studies: dict[Path, StoredResults]) -> bool:
    """Deliver the studies until one fails. Each is taken out of `studies`, which frees its tables."""
    for folder in list(studies):
        delivery = tracker.finish(studies.pop(folder))
        say(f"{folder}: {delivery.message}", errors=not delivery.ok)
        if not delivery.ok:
            if studies:
                untried = count(len(studies), "more folder")
                say(f"{untried} not tried. The same command delivers them.", errors=True)
            return False
    if delivery.view:
        say(f"See the runs: {delivery.view}")
    return True
