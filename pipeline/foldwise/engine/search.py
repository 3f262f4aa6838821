"""A tuned fit as a search: steps of inner fits, the choice among them, and the final fit.

A search runs in the study's process. It yields the tasks that the cache lacks, and goes on when all have
results. What it asks for depends on those alone, so neither the workers nor an interruption can matter.
"""

from __future__ import annotations

import contextlib
import math
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from foldwise.engine import race, tpe
from foldwise.engine.choosing import Assessed, Trial, assess, choose, inner_design, scores_suffice, values_of
from foldwise.engine.fit_batch import reason_of
from foldwise.engine.fitting import distinct_warnings
from foldwise.engine.keys import inner_key, refit_key, scoring_key, search_key
from foldwise.engine.shortcuts.catalog import typical_split
from foldwise.engine.spill import Spill
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.store import Fit, FitStore, Task
from foldwise.engine.work import Inner, Refit
from foldwise.engine.workload import Kind, Workload
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.split import Split
from foldwise.scoring.design import Design

T = TypeVar("T")
Steps = Generator[list[Task], None, T]


class InnerFits:
    """The inner splits of one tuned fit, and the tasks on them."""

    def __init__(self, store: FitStore, fit: Fit) -> None:
        self._fit, self._model = fit, fit.model
        self.context = store.context(fit.evaluation, fit.probes)
        self._method = fit.model.search.method if fit.model.search else "grid"
        # The candidates that are known before any fit.
        self.listed = () if self._method == "tpe" else fit.model.candidates or (fit.model,)
        self.metric = (fit.model.tuning_metric or self.context.metric) if fit.model.candidates else None
        self.file = search_key(self.context, fit.model, fit.split)
        self._data = SplitData(WorkerDataset(fit.evaluation.dataset), fit.split, self.context)

    @cached_property
    def splits(self) -> list[Split]:
        data, context = self._data, self.context
        splits = inner_splits(
            self._model.inner, context.resampling, data.dataset, data.train, data.y, context.seed
        )
        if self._method == "race" and not self._tests_random_rows(splits):
            return race.spread_over_targets(splits, data.y)
        return splits

    @cached_property
    def design(self) -> Design:
        return self.design_of_first(len(self.splits))

    def design_of_first(self, splits: int) -> Design:
        """Return the design of so many of the splits."""
        return inner_design(self._data.row_data, self.splits[:splits], self.context.metric_context)

    @cached_property
    def looks(self) -> tuple[list[int], float]:
        """The looks of a race, if it is one. One row has a score of its own only if the metric is a loss."""
        if self._method != "race" or not self.metric or (self.design.leaves_one_out and not self.metric.loss):
            return [], math.nan
        return race.looks(self.splits)

    @cached_property
    def inner(self) -> Inner:
        """What the workers are asked for: scores if those should do, or else predictions."""
        timed = None
        if self.context.is_timed(self._fit.split):  # among the splits that every candidate reaches
            timed = typical_split(self.splits[: min(self.looks[0], default=None)])
        inner = Inner(self._fit.split, replace(self.context, probes=(), timed_split=timed), "score")
        if self.metric and scores_suffice(self._model, self.design, self.metric):
            return replace(inner, metric=self.metric, decision=self._model.decision)
        return self._with_predictions(inner)

    def ask_for_predictions(self) -> None:
        """Have all further tasks keep their predictions."""
        self.inner = self._with_predictions(self.inner)

    def tasks(self, candidates: Sequence[Model], splits: Sequence[Split]) -> list[Task]:
        """Return a task for each candidate on the first split, then on the second, and so on."""
        inner, context, scoring = self.inner, self.context, scoring_key(self.context, self.inner)
        return [
            Task(self._fit, one, split, context, (self.file, inner_key(scoring, one, split)), inner)
            for split in splits
            for one in candidates
        ]

    def _tests_random_rows(self, splits: Sequence[Split]) -> bool:
        """Return whether each split tests a sample of the rows, and not one row, some groups or a period."""
        rows, inner = self._data.row_data, self._model.inner
        gap = self.context.resampling.time_gap(has_time=rows.time is not None)
        is_forward = gap is not None or (inner is not None and inner.traits.time_ordered)
        return rows.groups is None and not is_forward and all(len(split.test) > 1 for split in splits)

    def _with_predictions(self, inner: Inner) -> Inner:
        model, metric = self._model, self.metric
        is_plain = metric and metric.needs == "prediction" and not (model.calibration or model.decision)
        return Inner(inner.outer, inner.context, "y_pred" if is_plain else "predictions")


class Search:
    """One tuned fit under way. `steps` yields its tasks, and returns its result."""

    def __init__(self, store: FitStore, fit: Fit, workload: Workload) -> None:
        self._store, self._fit, self._workload = store, fit, workload
        self._model, self._fits, self._spill = fit.model, InnerFits(store, fit), Spill()
        self._trials: list[Trial] = []
        self._seconds = 0.0  # of its own work here
        self._awaited = 0

    def steps(self) -> Steps[FitResult]:
        """Choose a candidate, its calibration and its threshold by inner resampling, then fit it."""
        try:
            return (yield from self._choose_and_fit())
        except Exception as error:
            return FitResult("failed", reason_of(error))

    def receive(self, task: Task, result: FitResult) -> bool:
        """Take the result of a task, and return whether it was the last of its step."""
        task.result, self._awaited = self._spill.keep(result), self._awaited - 1
        return not self._awaited

    def _choose_and_fit(self) -> Steps[FitResult]:
        self._trials = [Trial(one) for one in self._fits.listed]
        if not self._trials:
            yield from self._propose()
        while not (finalists := (yield from self._finalists())):
            if all(trial.failure for trial in self._trials):
                break
        planned = self._model.settings_tried * len(self._fits.splits)
        self._workload.note_search(self._fit, planned, planned - sum(len(one.fits) for one in self._trials))
        if not finalists:
            failure = self._trials[0].failure
            assert failure is not None
            return FitResult(failure.status, failure.reason)
        assessed, values = finalists
        best, unscored = assessed[0], list[str]()
        if self._fits.metric and len(assessed) > 1:
            best, unscored = choose(assessed, values, self._fits.metric)
        [final] = yield from self._run([self._final_task(best)])
        return self._whole(final, best, unscored) if final.status == "ok" else final

    def _finalists(self) -> Steps[tuple[list[Assessed], np.ndarray] | None]:
        """Take the trials through the splits, and judge those that arrive. None if all of those failed.

        The trials that a race has stopped then get their turn.
        """
        running, (looks, level) = _usable(self._trials), self._fits.looks
        for splits in looks:
            yield from self._extend(running, splits)
            if len(running := _usable(running)) < 2:
                break
            try:
                assessed = self._assess(running, self._fits.design_of_first(splits))
            except ValueError:  # these splits lack the rows to tune a threshold on, and later ones may not
                continue
            behind = race.are_behind(np.array([one.gains for one in assessed]), level)
            running = [trial for trial, stops in zip(running, behind, strict=True) if not stops]
        assessed, values = yield from self._judge(running)
        return (assessed, values) if assessed else None

    def _propose(self) -> Steps[None]:
        """Add the trials that TPE proposes. A repeated setting counts as a draw, and is not refitted."""
        search, metric = self._model.search, self._fits.metric
        assert search is not None and metric is not None
        proposer = tpe.Proposer(search.space, self._fits.context.seed, metric.higher_is_better)
        tried: dict[str, Trial] = {}
        for size in tpe.step_sizes(search.draws):
            with self._own_work():
                proposals = [proposer.ask() for _ in range(size)]
                new = {one.identity: self._trial_of(one) for one in proposals if one.identity not in tried}
            tried |= new
            self._trials += new.values()
            yield from self._extend(list(new.values()), len(self._fits.splits))
            for proposal in proposals:
                proposer.tell(proposal, (yield from self._value(tried[proposal.identity])))

    def _trial_of(self, proposal: tpe.Proposal) -> Trial:
        assert self._model.search is not None
        try:
            candidate = self._model.search.candidate(proposal.values)
        except InputError as error:
            return Trial(replace(self._model, setting=proposal.values), [FitResult("failed", str(error))])
        return Trial(replace(candidate, key=candidate.key + proposal.identity))

    def _value(self, trial: Trial) -> Steps[float]:
        """Return the trial's score, as if it were the only one; NaN if it has none."""
        _, values = yield from self._judge([trial], least=1)
        return float(values[0]) if len(values) else math.nan

    def _judge(self, trials: Sequence[Trial], least: int = 2) -> Steps[tuple[list[Assessed], np.ndarray]]:
        """Fit the trials on all splits, and return those that succeed; with values, if `least` or more do."""
        while True:
            yield from self._extend(trials, len(self._fits.splits))
            assessed = self._assess(_usable(trials), self._fits.design)
            scored = [one.scores for one in assessed if one.scores]
            if len(scored) < least:
                return assessed, np.array([])
            values = values_of(scored, self._fits.design)
            if self._fits.inner.keeps != "score" or not np.isnan(values).any():
                return assessed, values
            self._fits.ask_for_predictions()  # a score was undefined after all, so they must be pooled
            for trial in _usable(self._trials):
                trial.fits.clear()

    def _assess(self, trials: Sequence[Trial], design: Design) -> list[Assessed]:
        with self._own_work():
            return [assess(trial, design, self._fits.metric, self._model.decision) for trial in trials]

    def _extend(self, trials: Sequence[Trial], splits: int) -> Steps[None]:
        """Give each trial that has not failed its fits on the first so many splits."""
        owners, tasks = [], []
        for have in sorted({len(trial.fits) for trial in trials}):
            alike = [trial for trial in _usable(trials) if len(trial.fits) == have]
            wanted = self._fits.splits[have:splits]
            tasks += self._fits.tasks([trial.model for trial in alike], wanted)
            owners += alike * len(wanted)
        for trial, result in zip(owners, (yield from self._run(tasks)), strict=True):
            trial.fits.append(result)

    def _run(self, tasks: Sequence[Task]) -> Steps[list[FitResult]]:
        self._store.look_up(tasks)
        for task in tasks:
            if task.result is not None:
                task.result = self._spill.keep(task.result)
                self._workload.note_cached(task, was_counted=bool(self._fits.listed))
        if missing := [task for task in tasks if task.result is None]:
            self._awaited = len(missing)
            yield missing
        return [task.result for task in tasks if task.result is not None]

    def _final_task(self, best: Assessed) -> Task:
        fit, model = self._fit, self._model
        # A probe may ask which inputs the candidates have, and one of each preparation tells it.
        preparations = {one.preparation: one for one in model.candidates if fit.probes}
        tuned = replace(model, candidates=tuple(preparations.values()), search=None)
        refit = Refit(tuned, best.trial.model, best.calibration, best.threshold)
        context = self._fits.context
        key = refit_key(context, refit, fit.split) if model.candidates and not fit.probes else None
        return Task(fit, refit, fit.split, context, key)

    def _whole(self, final: FitResult, best: Assessed, unscored: Sequence[str]) -> FitResult:
        """Return the final fit with the time, the warnings and the failures of the search."""
        inner = [result for trial in self._trials for result in trial.fits]
        is_timed = self._fits.context.is_timed(self._fit.split)
        seconds = final.fit_seconds + self._seconds + sum(_seconds(one, is_timed) for one in self._trials)
        failures = ((trial, trial.failure) for trial in self._trials)
        left_out = [
            f"{trial.name} was left out of the tuning: {why.reason}" for trial, why in failures if why
        ]
        left_out += unscored
        return replace(
            final,
            fit_seconds=seconds,
            predict_seconds=final.predict_seconds if math.isfinite(seconds) else math.nan,
            alone=all(result.alone for result in (final, *inner)),
            chosen=best.trial.model.setting | final.chosen,
            warnings=distinct_warnings(
                [*final.warnings, *left_out, *(message for one in inner for message in one.warnings)]
            ),
            left_out=distinct_warnings(
                [*left_out, *(cause for one in (final, *inner) for cause in one.left_out)]
            ),
        )

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        """Time work that belongs to the fit, and keep the caller's handling of warnings out of it."""
        start = time.thread_time()
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
        self._seconds += time.thread_time() - start


def _usable(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.failure is None]


def _seconds(trial: Trial, is_timed: bool) -> float:
    """Return the time of a candidate's inner fits. If `is_timed`, those that have one stand for the rest."""
    seconds = [fit.fit_seconds + fit.predict_seconds for fit in trial.fits if fit.status == "ok"]
    known = [one for one in seconds if not math.isnan(one)]
    return sum(known) / len(known) * len(seconds) if is_timed and known else sum(seconds)


class InnerCount(NamedTuple):
    """Inner fits: how many the searches try at most, and how many of those are known to be in the cache."""

    planned: int
    cached: int


def count_inner_fits(store: FitStore, fits: Sequence[Fit]) -> dict[Kind, InnerCount]:
    """Count the inner fits of `fits`. A training set with none cached is taken to split like the last."""
    counts: dict[Kind, InnerCount] = {}
    splits: dict[Kind, int] = {}
    for fit in (fit for fit in fits if fit.model.is_tuned):
        inner, kind, cached = InnerFits(store, fit), Kind.of(fit, inner=True), 0
        has_file = inner.listed and store.cache is not None and store.cache.has(inner.file)
        with contextlib.suppress(Exception):  # it cannot be split, which its search will report
            if has_file or kind not in splits:
                splits[kind] = len(inner.splits)
            if has_file:
                store.look_up(tasks := inner.tasks(inner.listed, inner.splits))
                cached = sum(task.result is not None for task in tasks)
        before = counts.get(kind, InnerCount(0, 0))
        planned = fit.model.settings_tried * splits.get(kind, 0)
        counts[kind] = InnerCount(before.planned + planned, before.cached + cached)
    return counts
