"""One use of the command: the jobs that Hydra hands over, and the studies that they become."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, open_dict

from foldwise.cli import without_garbage_collection
from foldwise.cli.launchers import inherited_addresses, launching, report_outcomes
from foldwise.cli.request import OUR_LAUNCHER, Request
from foldwise.cli.sweeps import (
    ComposedJob,
    check_sweep_size,
    join_jobs,
    read_job,
    study_configs,
    with_interpolated_sweeps,
)
from foldwise.config.interpolation import escaped
from foldwise.config.schema import Execution
from foldwise.engine.processes import share_imports
from foldwise.errors import InputError
from foldwise.formatting import redact
from foldwise.outfolder import claim_folder
from foldwise.tracking.logger_process import EarlyLogger
from foldwise.tracking.tracker import Tracker

_GRID_SWEEPERS = (".FoldwiseSweeper", ".BasicSweeper")  # they read no scores


class Session:
    """Collects Hydra's jobs, and runs them together at the end.

    A single run arrives through `task_function`, and a sweep through `launch`. Under another launcher than
    ours, the task function runs each job at once as a study of its own.
    """

    def __init__(
        self, request: Request, command: str, plan_only: bool, early: EarlyLogger | None = None
    ) -> None:
        self._early_logger = early
        self._request, self._command, self._plan_only = request, redact(command), plan_only
        self._jobs: list[ComposedJob] = []
        self._trackers: dict[tuple[str | None, str], Tracker] = {}
        self._scratch = ""  # takes Hydra's own files of a sweep, which nobody needs
        self._outcomes: Path | None = None  # under another launcher, where its jobs say how they ended
        self._resources = ExitStack()
        self._error: Exception | None = None

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Give another launcher's job what it needs, which is no password and no open resource."""
        request = replace(self._request, addresses={}, literals={})
        return _job_session, (request, self._command, self._plan_only, self._outcomes)

    def prepare_sweep(self, scratch: str, multirun: bool) -> list[str]:
        """Return the override that sends Hydra's files to `scratch`, unless another launcher needs them."""
        request = self._request
        has_own_dir = any(word.lstrip("+").startswith("hydra.sweep.dir=") for word in request.overrides)
        folder = self._scratch = scratch
        if request.launcher != OUR_LAUNCHER and multirun and not self._plan_only:
            shared = Path.cwd()
            if not has_own_dir:
                claim = claim_folder(Path(request.out) if request.out else None, "sweep", self._command)
                shared = self._resources.enter_context(claim)
                folder = str(shared)
            self._outcomes = self._resources.enter_context(launching(request.addresses, shared))
        if has_own_dir:
            return []
        return ["hydra.sweep.dir=" + QuotedString(escaped(folder), Quote.single).with_quotes()]

    def task_function(self) -> Callable[[DictConfig], float | None]:
        """Return the function that Hydra calls for a single run, or another launcher for each job."""

        def task(composed: DictConfig) -> float | None:
            hydra: Any = HydraConfig.get()
            if hydra.mode == RunMode.MULTIRUN:
                return self._run_alone(self._read(composed, hydra), Path(hydra.runtime.output_dir))
            try:
                self._jobs.append(self._read(composed, hydra))
            except Exception as error:  # raised later, or Hydra would print a line of its own above ours
                self._error = error
            return None

        task.session = self  # type: ignore[attr-defined]  # how our launcher finds us
        return task

    def check_sweep(self, overrides: Sequence[Override]) -> None:
        """Refuse a grid that is too large. Our sweeper asks before it makes any job."""
        check_sweep_size(overrides, self._request.limits)

    def launch(
        self, context: HydraContext, config: DictConfig, batch: Sequence[Sequence[str]], first_number: int
    ) -> list[JobReturn]:
        """Compose a batch of a sweep's jobs. They are fitted now only if the sweeper needs their scores."""
        if not batch:
            raise InputError(
                "The sweep has no jobs: a glob or a range matches nothing. Check its pattern or bounds."
            )
        jobs: list[ComposedJob] = []
        with without_garbage_collection():
            for number, overrides in enumerate(batch, first_number):
                composed = _compose(context, config, overrides, number)
                jobs.append(self._read(composed, composed.hydra))
                if len(jobs) == 1:  # a typo is refused before the others are composed
                    join_jobs(jobs)
        self._jobs += jobs
        sweeper = config.hydra.sweeper
        scores: Sequence[float | None] = [None] * len(jobs)
        if not sweeper._target_.endswith(_GRID_SWEEPERS):
            scores = self._score(jobs, sweeper.get("direction"))
        return [
            JobReturn(overrides=list(overrides), status=JobStatus.COMPLETED, _return_value=score)
            for overrides, score in zip(batch, scores, strict=True)
        ]

    def finish(self) -> int:
        """Run or plan the studies that the jobs add up to, and return the exit status."""
        if self._error is not None:
            raise self._error
        if self._outcomes and not self._jobs:
            return report_outcomes(self._outcomes)
        if not self._jobs:
            return 0
        configs = study_configs(with_interpolated_sweeps(self._jobs))
        if self._plan_only:
            return int(_import_studies(for_fits=False).plan_studies(configs))
        if self._early_logger and not any(config.execution.tracking for config in configs.values()):
            self._early_logger.close()
        studies = _import_studies()  # before the trackers, whose threads would keep it from forking
        trackers = {label: self._tracker(config.execution) for label, config in configs.items()}
        return int(studies.run_studies(configs, trackers, self._command))

    def _read(self, composed: DictConfig, hydra: DictConfig) -> ComposedJob:
        job = read_job(composed, hydra, self._request)
        chosen = hydra.sweep.dir if hydra.mode == RunMode.MULTIRUN else hydra.run.dir
        if job.settings["out"] is None and chosen not in (".", self._scratch):
            job.settings["out"] = chosen  # Hydra's users name the folder this way
        return job

    def _score(self, jobs: Sequence[ComposedJob], direction: Any) -> list[float]:
        if self._plan_only:
            raise InputError("This sweeper chooses its trials from scores, so there is no plan to show.")
        direction = direction and str(getattr(direction, "name", direction))  # Optuna's is an enum
        return list(_import_studies().score_jobs(with_interpolated_sweeps(jobs), direction))

    def _run_alone(self, job: ComposedJob, folder: Path) -> float:
        """Run the job as a study of its own, in the folder that Hydra gives it."""
        from foldwise.cli.studies import run_job

        if self._plan_only:
            raise InputError("foldwise plan shows one plan for the whole sweep. Leave out hydra/launcher.")
        job.settings.update(out=str(folder), workers=job.settings["workers"] or 1)
        config = join_jobs([job])
        with Session(self._request, self._command, self._plan_only) as own:
            score, outcome = run_job(config, own._tracker(config.execution), self._command)
        if self._outcomes:
            outcome.save(self._outcomes)
        return score

    def _tracker(self, execution: Execution) -> Tracker | None:
        """Return the tracker for the study's store and experiment. It starts on the first call."""
        if self._plan_only or not execution.tracking:
            return None
        where = execution.tracking_uri, execution.tracking_experiment
        if where not in self._trackers:
            self._trackers[where] = self._resources.enter_context(Tracker(*where, self._early_logger))
        return self._trackers[where]


def _job_session(request: Request, command: str, plan_only: bool, outcomes: Path | None) -> Session:
    session = Session(replace(request, addresses=inherited_addresses()), command, plan_only)
    session._outcomes = outcomes
    return session


def _import_studies(for_fits: bool = True) -> ModuleType:
    """Import the rest of foldwise, and scikit-learn with it, now that the config is known to be sound."""
    with without_garbage_collection():
        if for_fits:
            share_imports()
        from foldwise.cli import studies
    return studies


def _compose(context: HydraContext, config: DictConfig, overrides: Sequence[str], number: int) -> DictConfig:
    composed = context.config_loader.load_sweep_config(config, list(overrides))
    with open_dict(composed):
        composed.hydra.job.id = composed.hydra.job.num = number
        composed.hydra.mode = config.hydra.mode
    HydraConfig.instance().set_config(composed)  # for ${hydra:...}
    return composed
