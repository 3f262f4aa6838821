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
from typing import Any, cast

import pandas as pd

from foldwise.analyses.registry import ANALYSIS_FILE, analyse, write_analyses
from foldwise.comparison.compare import COMPARISON_FILE, compare_results, write_comparison
from foldwise.engine.plan import Fit, Plan
from foldwise.engine.run import run_rounds
from foldwise.engine.saving import SaveModel, final_fit
from foldwise.formatting import redact
from foldwise.machine import machine_facts
from foldwise.models.fingerprint import library_version
from foldwise.outfolder import claim_folder
from foldwise.report.write import write_report
from foldwise.results.model_uris import write_model_uris
from foldwise.results.rows import fold_names
from foldwise.results.stored import StoredResults
from foldwise.results.write import summarize, write_results
from foldwise.study.study import Study
from foldwise.terminal.console import say
from foldwise.terminal.progress import Progress, print_plan, print_warnings
from foldwise.tracking.tracker import Delivery, Tracker


@dataclass(frozen=True, eq=False)
class Run:
    """A study that has run."""

    results: StoredResults
    comparisons: Sequence[Any]
    analyses: Any
    delivery: Delivery | None
    unsaved: int = 0  # models whose final fit failed

    @property
    def complete(self) -> bool:
        """Whether every fit succeeded, and all was delivered."""
        all_fitted = bool((self.results.fits.status == "ok").all()) and not self.unsaved
        return all_fitted and (self.delivery is None or self.delivery.ok)


def run_study(study: Study, tracker: Tracker | None, *, quiet: bool = False, command: str = "") -> Run:
    """Fit, score, compare and report a study, and log it. With `quiet`, only problems are printed."""
    created, started = datetime.now().astimezone(), time.monotonic()
    with claim_folder(study.execution.out, study.settings.name, study.owner) as folder:
        machine = machine_facts()  # before the workers take the cores
        plan = Plan(study)
        if quiet:
            print_warnings(study, errors=True)
        else:
            print_plan(plan, full=False)
        fits = fit_all(plan, tracker, quiet)
        manifest = {
            "created": created.isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - started, 3),
            "command": redact(command),
            "versions": _versions(study),
            "machine": machine,
            "engine": study.execution.engine,
            "fits": fits,
            "inner_fits": {key: plan.workload.inner[key] for key in ("computed", "cached", "failed")},
            "left_out": study.left_out,
        }
        datasets = map(plan.finished, study.evaluations)
        named_folds = any(
            fold_names(one.splits, one.dataset.row_data, one.source_rows) for one in study.evaluations
        )
        results = write_results(
            folder,
            study.settings,
            study.models,
            datasets,
            manifest,
            study.text,
            study.extra_metrics,
            named_folds,
        )
        if tracker:
            tracker.log_runs(results)
        comparisons = compare_results(results)
        analyses = analyse(results, comparisons)
        write_comparison(comparisons, folder / COMPARISON_FILE)
        write_analyses(analyses, folder / ANALYSIS_FILE)
        write_report(results, comparisons, analyses, folder)
        with _saved_models(plan, quiet) as (files, unsaved):
            delivery = tracker.finish(results, files) if tracker else None
        if delivery and delivery.model_uris:
            write_model_uris(folder, delivery.model_uris)
    return Run(results, comparisons, analyses, delivery, unsaved)


def score_study(study: Study) -> pd.DataFrame:
    """Fit and score a study quietly, and return its summary. Nothing is written but the cache."""
    plan = Plan(study)
    fit_all(plan, None, quiet=True)
    return pd.concat(
        summarize(plan.finished(evaluation), study.settings, study.extra_metrics)
        for evaluation in study.evaluations
    )


def fit_all(plan: Plan, tracker: Tracker | None, quiet: bool) -> dict[str, int]:
    """Do the fits that the cache lacks, and count the outer fits by where they came from."""
    warned = set[str]()

    def watch(fits: Sequence[Fit]) -> None:
        progress.advance(fits)
        if tracker and "tracking" not in warned and (problem := tracker.problem()):
            warned.add("tracking")
            progress.warn(f"{problem} The study goes on.")
        if plan.cache and "cache" not in warned and plan.cache.problem:
            warned.add("cache")
            progress.warn(
                f"Fits cannot be cached in {plan.cache.problem}. The study goes on, but could not resume."
            )

    computed = 0
    if any(fit not in plan.results for fit in plan.fits):
        with Progress(plan, quiet) as progress:
            computed = run_rounds(plan, plan.rounds(), watch)
    done, failed = plan.count("ok"), plan.count("failed", "timeout")
    return {"planned": done + failed, "computed": computed, "cached": done - computed, "failed": failed}


def final_fits(plan: Plan) -> Iterator[Fit]:
    """Yield a fit to be saved for each model that did not fail on a data set as given."""
    for evaluation in plan.study.evaluations:
        if evaluation.record.variant:
            continue
        for model in evaluation.models:
            seeded = (model, *evaluation.reseeded[model].values())
            fits = (Fit(evaluation, one, split) for one in seeded for split in evaluation.splits)
            if all(plan.results[fit].status == "ok" for fit in fits):
                yield final_fit(evaluation, model, plan.study.execution.refit)


@contextlib.contextmanager
def _saved_models(plan: Plan, quiet: bool) -> Iterator[tuple[dict[tuple[str, str], Path], int]]:
    """Give the refitted models as temporary files for MLflow, and the number that could not be saved.

    A results folder holds no pickles.
    """
    if not plan.study.execution.save_models:
        yield {}, 0
        return
    files: dict[tuple[str, str], Path] = {}
    fits, trained_on = list(final_fits(plan)), {}
    with tempfile.TemporaryDirectory(prefix="foldwise-") as scratch:

        def save(ended: Sequence[Fit]) -> None:
            for fit in ended:
                result, dataset, model = plan.results.pop(fit), fit.evaluation.record.name, fit.model.name
                if result.status != "ok":
                    say(f"{model} could not be saved for {dataset}: {result.reason}", "red", errors=True)
                    continue
                file = files[dataset, model] = Path(scratch, str(len(files)), "model.pkl")
                file.parent.mkdir()
                result.extras[SaveModel.name].tofile(file)
                trained_on[dataset] = cast(SaveModel, fit.probes[0]).trained_on

        run_rounds(plan, [fits], save)
        for dataset, rows in () if quiet else trained_on.items():
            say(f"The saved models of {dataset} learned from {rows}.")
        yield files, len(fits) - len(files)


def _versions(study: Study) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    searches = (model.search for one in study.evaluations for model in one.models if model.search)
    proposers = ["optuna"] if any(search.method == "tpe" for search in searches) else []
    for package in (*study.packages, *proposers):  # Optuna's proposals differ by version
        version = getattr(sys.modules.get(package), "__version__", None) or library_version(package)
        if version:
            versions["scikit-learn" if package == "sklearn" else package] = str(version)
    return versions
