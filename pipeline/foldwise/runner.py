"""A study from its first fit to its results folder, its report and MLflow."""

from __future__ import annotations

import contextlib
import platform
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from foldwise.analysis.analyses import analyse, write_analyses
from foldwise.comparison.compare import compare_results, write_comparison
from foldwise.engine.cache import Cache
from foldwise.engine.execute import execute, fit_on_all_rows, open_executor
from foldwise.engine.plan import CasePlan, make_plan
from foldwise.engine.work import Finished
from foldwise.formatting import redact
from foldwise.machine import machine_facts
from foldwise.models.fingerprint import library_version
from foldwise.outfolder import claim_folder, release_if_unused
from foldwise.report.write import write_report
from foldwise.results.stored import StoredResults
from foldwise.results.write import DatasetFits, write_results
from foldwise.study.study import Study
from foldwise.terminal.console import say
from foldwise.terminal.plan import print_plan, print_warnings
from foldwise.terminal.progress import Progress
from foldwise.tracking.tracker import Delivery, Tracker


@dataclass(frozen=True, eq=False)
class Run:
    results: StoredResults
    comparisons: Sequence[Any]
    analyses: Any
    delivery: Delivery | None
    unsaved: int = 0  # models whose refit on all rows failed

    @property
    def complete(self) -> bool:
        all_fitted = bool((self.results.fits.status == "ok").all()) and not self.unsaved
        return all_fitted and (self.delivery is None or self.delivery.ok)


def run_study(study: Study, tracker: Tracker | None, *, quiet: bool = False, command: str = "") -> Run:
    """With `quiet`, only warnings and failures are printed."""
    created, started = datetime.now().astimezone(), time.monotonic()
    folder = claim_folder(study.execution.out, study.settings.name, study.owner)
    try:
        machine = machine_facts()  # before the workers take the cores
        plans = plan_study(study)
        if quiet:
            print_warnings(study, errors=True)
        else:
            print_plan(study, plans, full=False)
        fits = fit_all(study, plans, tracker, quiet)
        manifest = {
            "created": created.isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - started, 3),
            "command": redact(command),
            "versions": _versions(study),
            "machine": machine,
            "engine": study.execution.engine,
            "fits": fits,
            "left_out": study.left_out,
        }
        datasets = map(dataset_results, plans)
        results = write_results(
            folder, study.settings, study.models, datasets, manifest, study.text, study.extra_metrics
        )
    finally:
        release_if_unused(folder)
    if tracker:
        tracker.log_runs(results)
    comparisons = compare_results(results)
    analyses = analyse(results, comparisons)
    write_comparison(comparisons, folder / "comparison.json")
    write_analyses(analyses, folder / "analysis.json")
    write_report(results, comparisons, analyses, folder)
    with _saved_models(study, plans) as (files, unsaved):
        delivery = tracker.finish(results, files) if tracker else None
    return Run(results, comparisons, analyses, delivery, unsaved)


def plan_study(study: Study) -> list[CasePlan]:
    return make_plan(study, Cache(study.execution.cache) if study.execution.cache else None)


def fit_all(study: Study, plans: Sequence[CasePlan], tracker: Tracker | None, quiet: bool) -> dict[str, int]:
    """Do the fits that the plan lacks, and count the outer fits by where they came from."""
    cache = Cache(study.execution.cache) if study.execution.cache else None
    computed, told = 0, set[str]()

    def watch(fits: list[Finished]) -> None:
        progress.advance(fits)
        if tracker and "tracking" not in told and (problem := tracker.problem()):
            told.add("tracking")
            progress.warn(f"{problem} The study goes on.")
        if cache and "cache" not in told and cache.problem:
            told.add("cache")
            progress.warn(
                f"Fits cannot be cached in {cache.problem}. The study goes on, but could not resume."
            )

    if any(None in outcomes for plan in plans for outcomes in plan.outcomes):
        with open_executor(study) as executor, Progress(plans, quiet) as progress:
            computed = execute(plans, executor, cache, watch)
    done, failed = (
        sum(plan.count(*statuses) for plan in plans) for statuses in (["ok"], ["failed", "timeout"])
    )
    return {"planned": done + failed, "computed": computed, "cached": done - computed, "failed": failed}


def dataset_results(plan: CasePlan) -> DatasetFits:
    case = plan.case
    outcomes = {
        model.name: [outcome for outcome in of_model if outcome is not None]
        for model, of_model in zip(case.models, plan.outcomes, strict=True)
    }
    return DatasetFits(case.record, case.dataset.row_data, case.splits, outcomes)


@contextlib.contextmanager
def _saved_models(
    study: Study, plans: Sequence[CasePlan]
) -> Iterator[tuple[dict[tuple[str, str], Path], int]]:
    """The refitted models as temporary files for MLflow, since a results folder holds no pickles."""
    if not study.execution.save_models:
        yield {}, 0
        return
    files, unsaved = {}, 0
    with tempfile.TemporaryDirectory(prefix="foldwise-") as scratch:
        with open_executor(study) as executor:
            for fit in fit_on_all_rows(plans, executor):
                case = plans[fit.case].case
                dataset, model = case.record.name, case.models[fit.model].name
                if fit.saved is None:
                    say(f"{model} could not be saved for {dataset}: {fit.outcome.reason}", "red", errors=True)
                    unsaved += 1
                else:
                    files[dataset, model] = Path(scratch, f"{fit.case}-{fit.model}", "model.pkl")
                    files[dataset, model].parent.mkdir()
                    files[dataset, model].write_bytes(fit.saved)
        yield files, unsaved


def _versions(study: Study) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in study.packages:
        version = getattr(sys.modules.get(package), "__version__", None) or library_version(package)
        if version:
            versions["scikit-learn" if package == "sklearn" else package] = str(version)
    return versions
