"""A study before and while it runs: its plan, what the checks found, and how far the fits have come."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

from rich import progress
from rich.text import Text

from foldwise.engine.plan import Fit, Plan
from foldwise.formatting import count, format_wait, join_names, printable
from foldwise.results.records import DatasetRecord
from foldwise.study.study import Study
from foldwise.terminal.console import console, print_table, say

MAX_NAMES = 12
MAX_COLUMNS = 60
MAX_DESCRIBED = 3  # with more data sets, a run shows only the warnings; `foldwise plan` shows all
SECONDS_BETWEEN_LINES = 5
LONG_SECONDS = 30  # a study with this long to go says so, once


def print_plan(plan: Plan, full: bool) -> None:
    """Print the data sets, models, warnings and number of fits. `full` adds columns and sharing."""
    study = plan.study
    records = [evaluation.record for evaluation in study.evaluations if not evaluation.change]
    if full or len(records) <= MAX_DESCRIBED:
        for record in records:
            _print_dataset(record, full)
    else:
        datasets = join_names((record.name for record in records), MAX_NAMES)
        say(f"{count(len(records), 'data set')}: {datasets}", "bold")
        schemes: dict[str, list[str]] = {}
        for record in records:
            schemes.setdefault(record.resampling["description"], []).append(record.name)
        for description, users in schemes.items():
            say(
                f"  {join_names(users, MAX_NAMES)}: {description}" if len(schemes) > 1 else f"  {description}"
            )
    if variants := [evaluation.record.name for evaluation in study.evaluations if evaluation.change]:
        say(f"{count(len(variants), 'variant')}: {join_names(variants, MAX_NAMES)}")
    names = [model.name for model in study.models]
    say(f"{count(len(names), 'model')}: {join_names(names, None if full else MAX_NAMES)}", "bold")
    if seeded := {model.name: model.model_seeds for model in study.models if model.model_seeds > 1}:
        say(f"  with {max(seeded.values())} seeds each: {join_names(seeded, None if full else MAX_NAMES)}")
    print_warnings(study)
    if full:
        for description, fits in plan.shared_work().items():
            say(f"Shared by {count(fits, 'fit')}: {description}")
    to_do, cached = plan.count(None), plan.count("ok")
    say(f"{count(to_do + cached, 'fit')}: {to_do:,} to compute, {cached:,} in the cache.")
    _print_inner_fits(plan)


def _print_inner_fits(plan: Plan) -> None:
    if planned := sum(fits.planned for fits in plan.inner_fits.values()):
        cached = sum(fits.cached for fits in plan.inner_fits.values())
        methods = {kind.model.search.method for kind in plan.inner_fits if kind.model.search}
        most = "at most " if methods & {"race", "tpe"} else ""
        parts = f": {most}{planned - cached:,} to compute, {cached:,} in the cache"
        # TPE finds its own in the cache only as it proposes them.
        say(f"Tuning adds {most}{count(planned, 'inner fit')}{'' if 'tpe' in methods else parts}.")


def print_warnings(study: Study, errors: bool = False) -> None:
    """Print what was left out, and each warning once. `errors` sends them to standard error."""
    for name, reason in study.left_out.items():
        say(f"Left out {name}: {reason}", "yellow", errors)
    datasets_by_message: dict[str, list[str]] = {}
    for evaluation in study.evaluations:
        for notice in evaluation.record.notices:
            if notice["level"] == "warning":
                datasets_by_message.setdefault(notice["message"], []).append(evaluation.record.name)
    for message, names in datasets_by_message.items():
        say(f"Warning ({join_names(names, MAX_NAMES)}): {message}", "yellow", errors)


def _print_dataset(record: DatasetRecord, full: bool) -> None:
    kind = f"{len(record.classes)} classes" if record.classes else "regression"
    positive = f", positive {record.positive!r}" if record.positive is not None else ""
    say(
        f"{record.name}: {count(record.rows, 'row')}, {count(record.inputs, 'input')}; "
        f"target {record.target!r}, {kind}{positive}",
        "bold",
    )
    say(f"  {record.resampling['description']}")
    if full:
        rows = [
            (column["name"], column["kind"], column["levels"] or "", column["missing"] or "")
            for column in record.columns[:MAX_COLUMNS]
        ]
        print_table(["column", "kind", "levels", "missing"], rows)
        if record.inputs > MAX_COLUMNS:
            say(f"... and {count(record.inputs - MAX_COLUMNS, 'more input')}")
    elif "description" not in record.about:  # so the columns were inferred, not described
        for kind in ("numeric", "categorical"):
            if names := [column["name"] for column in record.columns if column["kind"] == kind]:
                say(f"  {kind}: {join_names(names, MAX_NAMES)}")
    for notice in record.notices:
        if notice["level"] == "note":
            say(f"  {notice['message']}")
    if full:
        say()


class Progress:
    """Shows how far the fits have come: a bar on a terminal, plain lines elsewhere, and failures at once."""

    def __init__(self, plan: Plan, quiet: bool = False) -> None:
        self._plan, self._quiet = plan, quiet
        self._workload, self._has_forecast = plan.workload, False
        self._last_line = self._last_estimate = time.monotonic()
        self._failing: set[tuple[str, str]] = set()
        self._left_out: dict[tuple[str, str], set[str]] = {}
        self._bar: progress.Progress | None = None
        if sys.stderr.isatty() and not quiet:
            self._bar = progress.Progress(
                "Fitting",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                "{task.description}",
                console=console(errors=True),
                transient=True,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task("", total=self._workload.total)

    def __enter__(self) -> Progress:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def warn(self, message: str) -> None:
        """Print `message` to standard error, above the bar if there is one."""
        self._say(message, "red")

    def _name_left_out(self, model: str, dataset: str, message: str) -> None:
        """Print each setting that tuning left out once, with its first cause, up to a limit."""
        named, setting = self._left_out.setdefault((model, dataset), set()), message.partition(": ")[0]
        if setting not in named and len(named) < MAX_NAMES:
            named.add(setting)
            self.warn(f"{model} on {dataset}: {message}")

    def advance(self, fits: Sequence[Fit]) -> None:
        """Print the first failure of each model on each data set among `fits`, and show the progress."""
        for fit in fits:
            result, model, dataset = self._plan.results[fit], fit.model.name, fit.evaluation.record.name
            if result.status != "ok" and (model, dataset) not in self._failing:
                self._failing.add((model, dataset))
                again = " (its scores are tried again without importance)" if fit.probes else ""
                self.warn(f"{model} failed on {dataset}: {result.reason}{again}")
            for message in result.left_out:
                self._name_left_out(model, dataset, message)
        if self._bar:
            self._bar.update(self._task, completed=self._workload.done, total=self._workload.total)
        now = time.monotonic()
        if not self._quiet and self._workload.done and now - self._last_estimate >= 1:
            self._last_estimate = now
            self._show_time_left(now)

    def _show_time_left(self, now: float) -> None:
        workload = self._workload
        seconds, is_whole = workload.seconds_left()
        left = f"{'about' if is_whole else 'at least'} {format_wait(seconds)} left"
        if not self._has_forecast and workload.is_measured:
            self._has_forecast = True
            if seconds >= LONG_SECONDS:
                self._say(f"At this pace, the fits will take about {format_wait(seconds)} more.")
        if self._bar:
            self._bar.update(self._task, description=left)
        elif now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._say(f"{workload.done:,} of {workload.total:,} fits done, {left}")

    def _say(self, message: str, style: str = "") -> None:
        if self._bar:
            self._bar.console.print(Text(printable(message), style), soft_wrap=True)
        else:
            say(message, errors=True)
