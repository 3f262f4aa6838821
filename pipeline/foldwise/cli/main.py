"""Which model is better on these data, and how sure can I be?

Usage: foldwise [plan] [STUDY.yaml | DATA FILE ...] [key=value ...] [-m]

Examples:
  foldwise                                          the default study; needs no download
  foldwise visits.csv target=outcome group=patient positive=ill
  foldwise dataset=wine model=svm_rbf model.estimator.C=10 resampling=bootstrap
  foldwise datasets=[iris,wine] models=[lda,knn,my_models.MyClassifier]
  foldwise -m dataset=digits model=svm_rbf model.estimator.C=1,10,100
  foldwise experiment=abe_thyroid                   a bundled study
  foldwise study.yaml seed=3                        your own study file, then overrides

Commands (each has --help):
  plan ...         the same arguments as a study: columns, checks and fits; fits nothing
  compare ...      test a table of scores made elsewhere, or join results folders
  report DIR       rebuild the report, and write every figure for a paper
  predict DIR FILE predict new rows with the recommended model
  datasets | models | metrics      list what is available
  ui               open MLflow on the latest study
  sync DIR         deliver a results folder to MLflow
  cache            show or prune the cache of fits

Keys:
  data       dataset datasets registry target group positive, and drop, time, task, sheet, ...
  models     model models save_models refit
  design     resampling (resampling.folds=5) seed model_seeds noise learning_curve scaling importance
  verdict    metric extra_metrics costs alpha control rope time_budget
  running    out workers timeout share cache engine tracking.uri tracking.experiment tracking.enabled

Hydra's flags work: -m (--multirun), --cfg job, --resolve, -sc install=bash, --hydra-help.
Exit status: 0 all done, 1 failed fits or undelivered tracking, 2 input refused, 130 interrupted.
"""

from __future__ import annotations

import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence

from foldwise import __version__
from foldwise.cli import without_garbage_collection
from foldwise.cli.commands import COMMANDS
from foldwise.errors import InputError
from foldwise.formatting import printable, redact

REFUSED, INTERRUPTED = 2, 130
# Arguments after which this process is unlikely to need MLflow. A wrong guess only costs time.
_NOTHING_TO_LOG = re.compile(
    r"tracking(\.enabled)?=false|hydra/launcher=|-sc$|-c$|-i$|--(shell|cfg|info|hydra)"
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, by default with the arguments of this process, and return its exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # This process only scores. Its small matrix products are slower on several threads than on one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a name that the terminal cannot show must not end a study
            stream.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        print(f"Error: {printable(redact(str(error)))}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        print("Interrupted. Finished fits are in the cache, and the same command resumes.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `foldwise datasets | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    wants_help = first == "help" or not {"--help", "-h"}.isdisjoint(arguments)
    if first in COMMANDS:
        command = importlib.import_module(f"foldwise.cli.commands.{first}")
        if not wants_help:
            return int(command.main(arguments[1:]))
        print(command.__doc__)
    elif wants_help:
        print(__doc__)
    elif first == "--version":
        print(f"foldwise {__version__}")
    else:
        return _run_or_plan(arguments)
    return 0


def _run_or_plan(arguments: list[str]) -> int:
    from foldwise.tracking.logger_process import EarlyLogger

    is_plan = arguments[:1] == ["plan"]
    logger = None if is_plan or any(map(_NOTHING_TO_LOG.match, arguments)) else EarlyLogger()
    try:
        with without_garbage_collection():
            from foldwise.cli.app import run_app

        return run_app(arguments[1:], plan_only=True) if is_plan else run_app(arguments, logger=logger)
    finally:
        if logger:
            logger.close()
