"""A sweep under another launcher than ours, where each job is a study in a process of its own.

The launcher pickles the task function, and submitit keeps its pickles in the sweep's folder. So addresses,
which may hold a password, reach the jobs through the environment. A job's return value goes to the
sweeper, so the job leaves its outcome in a file.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from foldwise.formatting import printable, shell_command

_ADDRESSES = "FOLDWISE_JOB_ADDRESSES"


@dataclass(frozen=True)
class JobOutcome:
    """What the command must know of a job that has ended."""

    folder: str
    problems: list[str]  # sentences; none if the job is complete

    def save(self, outcomes: Path) -> None:
        """Leave this outcome in the folder `outcomes`, unless the command has gone and removed that."""
        with contextlib.suppress(FileNotFoundError):
            (outcomes / uuid.uuid4().hex).write_text(json.dumps(asdict(self)))


@contextlib.contextmanager
def launching(addresses: Mapping[str, str], shared_folder: Path) -> Iterator[Path]:
    """Pass `addresses` on to the jobs that start meanwhile, and yield the folder for their outcomes."""
    os.environ[_ADDRESSES] = json.dumps(addresses)
    try:
        with tempfile.TemporaryDirectory(prefix=".foldwise-jobs-", dir=shared_folder) as outcomes:
            yield Path(outcomes)
    finally:
        del os.environ[_ADDRESSES]


def inherited_addresses() -> dict[str, str]:
    """Return, in a job's process, the addresses that `launching` passed on."""
    return dict(json.loads(os.environ.get(_ADDRESSES, "{}")))


def report_outcomes(outcomes: Path) -> int:
    """Print the jobs' problems, which a launcher may have kept in its logs, and return the exit status."""
    jobs = [JobOutcome(**json.loads(file.read_text())) for file in outcomes.iterdir()]
    for job in sorted(jobs, key=lambda job: (len(job.folder), job.folder)):
        for problem in job.problems:
            print(printable(f"{job.folder}: {problem}"), file=sys.stderr)
    if jobs:
        sweep = os.path.commonpath([Path(job.folder).parent for job in jobs])
        print(f"Join the jobs with: {shell_command(['foldwise', 'compare', sweep])}")
    return int(any(job.problems for job in jobs))
