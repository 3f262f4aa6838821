"""A cell is one model on one data set. This joins its fits, and scores them on each split and repeat."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

import numpy as np

from foldwise.formatting import count, printable, redact
from foldwise.metrics.batch import Batch
from foldwise.metrics.metric import Metric, per_class_name
from foldwise.metrics.subsets import Subsets
from foldwise.predictions import FIT_MEASURES, FitResult, Predictions, common_score_kind
from foldwise.scoring.bootstrap_estimates import BootstrapEstimates, Replicates
from foldwise.scoring.design import Design, StackedRows
from foldwise.scoring.seeds import seed_mean

NO_TIME = "shared work with others and have no time of their own; use share=false to time each fit alone"


@dataclass(frozen=True, eq=False)
class CellResult:
    """The fits of one cell. Predictions are stacked as the design's rows of the same name are."""

    status: str = "ok"
    reason: str = ""
    test: Predictions | None = None  # None if the cell failed, or its variant keeps no predictions
    train: Predictions | None = None  # under the bootstrap: each replicate's training rows
    apparent: Predictions | None = None  # under the bootstrap: the fit on all rows
    measures: Mapping[str, np.ndarray] = field(default_factory=dict)  # FIT_MEASURES, for each outer split
    shared: int = 0  # how many of the outer fits shared work with others
    variance: Predictions | None = None  # on the splits that serve only the standard errors
    # Under `model_seeds`, the same for each further seed. The fields above are of the study's own.
    other_seeds: tuple[CellResult, ...] = ()
    seeds: tuple[int, ...] = ()  # all of them, if there are several

    @property
    def test_by_seed(self) -> list[Predictions]:
        """The test predictions of each seed, if there are any."""
        return [cell.test for cell in (self, *self.other_seeds) if cell.test is not None]

    @classmethod
    def of_seeds(cls, design: Design, fits: Mapping[int, Sequence[FitResult]]) -> CellResult:
        """Join the fits of each seed. One that fails fails the cell: a mean of the rest would flatter it."""
        cells = {seed: cls.of(design, own) for seed, own in fits.items()}
        if failed := [seed for seed, cell in cells.items() if cell.status != "ok"]:
            cell, share = cells[failed[0]], f"{len(failed)} of {len(cells)} seeds failed"
            return replace(cell, reason=f"{cell.reason} with seed {failed[0]}; {share}")
        first, *others = cells.values()
        return replace(first, other_seeds=tuple(others), seeds=tuple(cells))

    @classmethod
    def of(cls, design: Design, fits: Sequence[FitResult]) -> CellResult:
        """Join `fits`, one for each of the design's splits. One failed fit fails the cell."""
        if failures := [fit for fit in fits if fit.status != "ok"]:
            return _failed(failures, len(fits))
        pairs = list(zip(design.splits, fits, strict=True))
        outer = [fit for split, fit in pairs if split.is_scored]
        measures = {name: np.array([getattr(fit, name) for fit in outer], float) for name in FIT_MEASURES}
        shared = sum(not fit.alone for fit in outer)
        if not design.keeps_predictions:
            return cls(measures=measures, shared=shared)
        kind = common_score_kind([fit.test for fit in fits if fit.test is not None])

        def stacked(parts: Sequence[Predictions | None]) -> Predictions | None:
            present = [part for part in parts if part is not None]
            return Predictions.concatenate(present, kind) if present and len(present) == len(parts) else None

        test = stacked([fit.test for fit in outer])
        if test is None or test.y_pred.shape != design.test.row.shape:
            raise ValueError(f"the fits do not hold one prediction for each of {len(design.test.row)} rows")
        train = stacked([fit.train for fit in outer])
        apparent = stacked([fit.test for split, fit in pairs if split.role == "all"])
        variance = stacked([fit.test for split, fit in pairs if split.role == "variance"])
        return cls("ok", "", test, train, apparent, measures, shared, variance)


def _failed(failures: Sequence[FitResult], fits: int) -> CellResult:
    first = next((fit for fit in failures if fit.status == "failed"), failures[0])
    causes = len({fit.reason for fit in failures})
    others = f", with {count(causes - 1, 'other cause')}" if causes > 1 else ""
    reason = f"{one_line(first.reason)} ({len(failures):,} of {count(fits, 'fit')}{others})"
    return CellResult(first.status, reason)


def one_line(message: str) -> str:
    """Return a message from somebody else's code without line breaks, secrets or invalid bytes."""
    return printable(redact(" ".join(message.split()))).encode(errors="backslashreplace").decode()


@dataclass(frozen=True, eq=False)
class SplitScores:
    """One metric in one cell, before `aggregate` chooses its one value."""

    metric: Metric
    splits: np.ndarray  # the score of each outer split
    repeats: np.ndarray  # the score of each repeat's predictions together
    estimates: BootstrapEstimates | None = None
    problem: str = ""  # what kept scores from being computed, as opposed to their being undefined
    label: str | None = None  # the class, in a per-class value
    pooled_with_undefined: bool = False  # a split leaves the metric's `pooled_with` undefined
    variance: np.ndarray | None = None  # the score of each of the design's `variance_splits`
    seeds: tuple[SplitScores, ...] = ()  # those of each seed, if these are the mean of several

    @classmethod
    def mean_of(cls, seeds: Sequence[SplitScores]) -> SplitScores:
        """Return the mean of the seeds' scores. What one seed leaves undefined, the mean does too."""
        if len(seeds) == 1:
            return seeds[0]
        estimates = [astuple(one.estimates) for one in seeds if one.estimates]
        variance = [one.variance for one in seeds if one.variance is not None]
        return cls(
            seeds[0].metric,
            seed_mean([one.splits for one in seeds]),
            seed_mean([one.repeats for one in seeds]),
            BootstrapEstimates(*seed_mean(estimates).tolist()) if len(estimates) == len(seeds) else None,
            next((one.problem for one in seeds if one.problem), ""),
            seeds[0].label,
            any(one.pooled_with_undefined for one in seeds),
            seed_mean(variance) if len(variance) == len(seeds) else None,
            tuple(seeds),
        )

    @property
    def name(self) -> str:
        return self.metric.name if self.label is None else per_class_name(self.metric.name, self.label)


class CellScorer:
    """Scores one cell, by the mean of its seeds' scores."""

    def __init__(self, design: Design, cell: CellResult) -> None:
        self._design = design
        self._seeds = [_SeedScorer(design, one) for one in (cell, *cell.other_seeds)]

    def score_all(self, metrics: Iterable[Metric], stored: Mapping[str, SplitScores]) -> list[SplitScores]:
        """Score `metrics`, each followed by its per-class values if no class is the positive one.

        `stored` has the scores of extra metrics whose code is not available.
        """
        found, context = [], self._design.context
        for metric in metrics:
            scores = stored.get(metric.name) or self.score(metric)
            found.append(scores)
            if metric.of_classes and context.positive is None and not scores.problem:
                found += [
                    self.score(metric.for_class(position), label)
                    for position, label in enumerate(context.class_names)
                ]
        return found

    def score(self, metric: Metric, label: str | None = None) -> SplitScores:
        """Score one metric on each split and each repeat, and under the bootstrap estimate it."""
        return SplitScores.mean_of([seed.score(metric, label) for seed in self._seeds])

    def variance_scores(self, metric: Metric) -> np.ndarray | None:
        """Score one metric on the splits that serve only the standard errors, if there are any."""
        by_seed = [found for seed in self._seeds if (found := seed.variance_scores(metric)) is not None]
        return seed_mean(by_seed) if by_seed else None


class _SeedScorer:
    """Scores the fits of one seed. Its metrics share the counts and sorts of the predictions."""

    def __init__(self, design: Design, cell: CellResult) -> None:
        self._design, self._cell = design, cell

    def score(self, metric: Metric, label: str | None) -> SplitScores:
        if metric.needs == "fit":
            return self._measure(metric)
        splits, problem = metric.score_with_reason(self._by_split)
        if metric.needs_varying_scores and not problem and self._scores_are_constant:
            problem = "the model gives all test rows of a split the same probability"
            return SplitScores(metric, splits, np.full(self._design.repeats, np.nan), problem=problem)
        repeats = splits
        if self._by_repeat is not self._by_split:
            repeats, pooled_problem = metric.score_with_reason(self._by_repeat)
            problem = pooled_problem or problem
        estimates = None
        if self._design.traits.with_replacement and not metric.is_scored_by_repeat:
            estimates = BootstrapEstimates() if problem else self._replicates.estimate(metric, splits)
        other, counted = metric.pooled_with, self._design.counted_splits
        other_undefined = other is not None and bool(np.isnan(other.score(self._by_split)[counted]).any())
        variance = None if label is not None else self.variance_scores(metric)
        return SplitScores(metric, splits, repeats, estimates, problem, label, other_undefined, variance)

    def variance_scores(self, metric: Metric) -> np.ndarray | None:
        return None if self._cell.variance is None else metric.score_with_reason(self._by_variance_split)[0]

    @cached_property
    def _by_variance_split(self) -> Batch:
        rows, splits = self._design.variance, len(self._design.variance_splits)
        return self._batch(rows, self._cell.variance, Subsets(rows.split, splits))

    def _measure(self, metric: Metric) -> SplitScores:
        values, shared = self._cell.measures[metric.name], self._cell.shared
        missing = int(np.isnan(values).sum())
        problem = ""
        if metric.is_time and missing <= shared:
            if missing == len(values):  # or else the value is the mean over the fits that have a time
                problem = f"{missing:,} of {missing:,} fits {NO_TIME}"
        elif missing:
            problem = f"not known for {missing:,} of this model's {len(values):,} fits"
        return SplitScores(metric, values, np.array([np.nan]), problem=problem)

    @cached_property
    def _scores_are_constant(self) -> bool:
        y_score, split = np.asarray(self._by_split.predictions.y_score)[:, 0], self._design.test.split
        same_split = split[1:] == split[:-1]
        return bool(same_split.any() and (y_score[1:] == y_score[:-1])[same_split].all())

    def _batch(self, rows: StackedRows, predictions: Predictions | None, subsets: Subsets) -> Batch:
        assert predictions is not None
        return Batch(rows.data, predictions, self._design.context, subsets)

    @cached_property
    def _by_split(self) -> Batch:
        design = self._design
        return self._batch(design.test, self._cell.test, Subsets(design.test.split, len(design.outer)))

    @cached_property
    def _by_repeat(self) -> Batch:
        design = self._design
        if design.repeats == len(design.outer):
            return self._by_split
        _, repeat = np.unique(design.repeat, return_inverse=True)
        return self._batch(design.test, self._cell.test, Subsets(repeat[design.test.split], design.repeats))

    @cached_property
    def _replicates(self) -> Replicates:
        design, cell = self._design, self._cell
        train = apparent = None
        if cell.train is not None:
            rows = design.train
            train = self._batch(rows, cell.train, Subsets(rows.split, len(design.outer)))
        if cell.apparent is not None:
            apparent = Batch.whole(design.apparent.data, cell.apparent, design.context)
        return Replicates(self._by_split, design.test.row, train, apparent)
