"""Running the studies of one command, and saying what came of them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from foldwise.cli.launchers import JobOutcome
from foldwise.cli.side_by_side import print_side_by_side
from foldwise.cli.sweeps import ComposedJob, join_jobs, study_configs
from foldwise.config.schema import StudyConfig
from foldwise.engine.plan import Plan
from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.outfolder import claim_folder, safe_name, short_path
from foldwise.runner import Run, run_study, score_study
from foldwise.study.build import build_study
from foldwise.study.study import Study
from foldwise.terminal.console import say
from foldwise.terminal.progress import print_plan
from foldwise.terminal.results import print_results
from foldwise.tracking.tracker import Tracker

Configs = Mapping[str, StudyConfig]  # by label, which is empty for a lone study


def plan_studies(configs: Configs) -> int:
    """Print the plan of each study, and return the exit status."""
    for label, study in _built(configs).items():
        if label:
            say(f"\n{label}", "bold underline")
        print_plan(Plan(study), full=True)
    return 0


def run_studies(configs: Configs, trackers: Mapping[str, Tracker | None], command: str) -> int:
    """Run the studies, each in a subfolder if there are several, and return the exit status."""
    studies = _built(configs)  # all of them, so that a mistake in the last is refused before the first fit
    if list(studies) == [""]:
        return int(not _run(studies[""], trackers[""], command).complete)
    first = next(iter(studies.values()))
    runs = {}
    with claim_folder(first.execution.out, first.settings.name, f"sweep {first.owner}") as parent:
        for label, study in studies.items():
            say(f"\n{label}", "bold underline")
            out = parent / _folder_name(label, studies)
            runs[label] = _run(
                replace(study, execution=replace(study.execution, out=out)), trackers[label], command
            )
    print_side_by_side(runs)
    say(f"\nResults: {short_path(parent)}")
    return int(not all(run.complete for run in runs.values()))


def run_job(config: StudyConfig, tracker: Tracker | None, command: str) -> tuple[float, JobOutcome]:
    """Run one job of another launcher as a study, and return its ranking score and its outcome."""
    study = build_study(config)
    run = _run(study, tracker, command)
    problems = [run.delivery.message] if run.delivery and not run.delivery.ok else []
    if not replace(run, delivery=None).complete:
        problems.append("Some fits failed. The job's output gives the causes.")
    score = _best_mean_score(run.results.summary, study, _model_names(config, study), _all_datasets(study))
    return score, JobOutcome(str(run.results.folder.absolute()), problems)


def score_jobs(jobs: Sequence[ComposedJob], direction: str | None) -> list[float]:
    """Fit the jobs together and return each one's ranking score. Nothing is written but the cache."""
    summaries, studies = {}, _built(study_configs(jobs))
    for label, study in studies.items():
        _check_direction(study, direction)
        summaries[label] = score_study(study)
    scores = []
    for job in jobs:
        study, config = studies[job.label], join_jobs([job])
        models = _model_names(config, study)
        scores.append(_best_mean_score(summaries[job.label], study, models, _dataset_names(config, study)))
        say(f"{', '.join(models)}: {study.evaluations[0].metric.name} {scores[-1]:.4g}")
    return scores


def _model_names(job: StudyConfig, study: Study) -> list[str]:
    return [point.name for point in job.models.points] if job.models else [m.name for m in study.models]


def _dataset_names(job: StudyConfig, study: Study) -> list[str]:
    """Return the job's data set if it has only one, and otherwise all those of the study."""
    if job.datasets and len(job.datasets) == 1:
        [spec] = job.datasets
        name = spec.name or Path(str(spec.entry.get("path"))).stem
        if any(evaluation.record.name == name for evaluation in study.evaluations):
            return [name]
    return _all_datasets(study)


def _all_datasets(study: Study) -> list[str]:
    return [evaluation.record.name for evaluation in study.evaluations if not evaluation.change]


def _best_mean_score(
    summary: pd.DataFrame, study: Study, models: Sequence[str], datasets: Sequence[str]
) -> float:
    """Return the best of the models' mean scores over the data sets. A failure is the worst of all."""
    metric = study.evaluations[0].metric
    rows = summary[
        (summary.metric == metric.name) & summary.model.isin(models) & summary.dataset.isin(datasets)
    ]
    sign = 1 if metric.higher_is_better else -1
    gains = [sign * values.mean(skipna=False) for _, values in rows.groupby("model").value]
    return float(sign * max((gain for gain in gains if not math.isnan(gain)), default=-math.inf))


def _check_direction(study: Study, direction: str | None) -> None:
    metric = study.evaluations[0].metric
    wanted = "maximize" if metric.higher_is_better else "minimize"
    if direction is not None and direction != wanted:
        raise InputError(
            f"The sweeper would {direction} {metric.name}. Set hydra.sweeper.direction={wanted}."
        )


def _built(configs: Configs) -> dict[str, Study]:
    return {label: build_study(config) for label, config in configs.items()}


def _folder_name(label: str, labels: Collection[str]) -> str:
    """Return the label as a folder's name, with a number if another label would give the same."""
    names = [safe_name(other).casefold() for other in labels]
    name = safe_name(label)
    return name if names.count(name.casefold()) == 1 else f"{name}_{list(labels).index(label)}"


def _run(study: Study, tracker: Tracker | None, command: str) -> Run:
    run = run_study(study, tracker, command=command)
    print_results(run.results, run.comparisons, run.analyses)
    fits, folder = run.results.manifest["fits"], short_path(run.results.folder)
    sources = ", ".join(f"{fits[key]:,} {key}" for key in ("computed", "cached", "failed"))
    say(f"\n{count(fits['planned'], 'fit')}: {sources}.")
    if total := sum((inner := run.results.manifest["inner_fits"]).values()):
        say(f"{count(total, 'inner fit')}: {', '.join(f'{fits:,} {key}' for key, fits in inner.items())}.")
    say(f"Results: {folder}")
    say(f"Report:  {folder / 'report.html'}")
    if run.delivery and not run.delivery.ok:
        say(run.delivery.message, "red", errors=True)
    elif run.delivery:
        how_to_view = f"Open with: {run.delivery.view}" if run.delivery.view else ""
        say(f"{run.delivery.message} {how_to_view}".strip())
    for (dataset, model), uri in run.delivery.model_uris.items() if run.delivery else ():
        say(f"Saved {model} for {dataset}: {uri}")
    return run
