"""Scores with intervals for each level of a subgroup column, from the test predictions.

A split holds too few rows of a level to be scored alone, so each repeat's predictions are pooled. The
interval is a jackknife over the level's units, widened for the overlap of the training sets.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.data.source_rows import Subgroups
from foldwise.formatting import count
from foldwise.metrics.batch import Batch
from foldwise.metrics.metric import Metric
from foldwise.metrics.subsets import BootstrapSamples, Subsets
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split
from foldwise.scoring.aggregate import POOLED, Score, aggregate
from foldwise.scoring.bootstrap_estimates import Replicates
from foldwise.scoring.cell import SplitScores, one_line
from foldwise.scoring.design import Design
from foldwise.scoring.inference import Interval, MetricScores
from foldwise.scoring.methods import IS_COUNT, ONE_ROW, Method, skewed_interval
from foldwise.scoring.row_bootstrap import bundle_units
from foldwise.scoring.seeds import seed_mean
from foldwise.stats.proportions import wilson
from foldwise.stats.student import Estimate

MIN_ROWS = 20  # a level with fewer is small: only its rates have intervals
MIN_CLASS_ROWS = 5
FEW_GROUPS = 10
# With more units, they are put at random into so many bundles. A user's metric is called once for each.
MAX_BUNDLES, MAX_CALLS = 200, 20
ONE_GROUP = "one group, so the interval takes its rows as independent and describes only that group"


class LevelScore(NamedTuple):
    """One metric of one model on one level."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    rows: int = 0  # distinct test rows
    reason: str = ""


def levels_of(design: Design, subgroups: Subgroups, seed: int) -> Iterator[Level]:
    """Yield each level of a column, in order."""
    codes = subgroups.codes[design.test.row]
    for code in range(len(subgroups.levels)):
        yield Level(design, np.flatnonzero(codes == code), seed)


@dataclass(frozen=True, eq=False)
class Level:
    """Some of a design's test rows, which all models share."""

    whole: Design
    positions: np.ndarray  # among the stacked test rows
    seed: int

    def scores(
        self, metrics: Sequence[Metric], seeds: Sequence[Predictions], alpha: float
    ) -> list[LevelScore]:
        """Score a model by the mean over its `seeds`, each with predictions for all test rows."""
        if not self.rows:
            return [LevelScore(reason="none of its rows is tested")] * len(metrics)
        scorer = _LevelScorer(self, [predictions.take(self._by_repeat) for predictions in seeds])
        return [scorer.score(metric, alpha) for metric in metrics]

    @cached_property
    def design(self) -> Design:
        """The level on its own, with one split for each repeat."""
        whole, positions = self.whole, self._by_repeat
        starts = np.searchsorted(whole.repeat[whole.test.split[positions]], np.unique(whole.repeat)[1:])
        parts = np.split(whole.test.row[positions], starts)
        splits = [Split(len(whole.row_data), rows, repeat=repeat) for repeat, rows in enumerate(parts)]
        row_data = replace(whole.row_data, groups=None) if self._is_one_group else whole.row_data
        return replace(whole, row_data=row_data, splits=splits)

    @cached_property
    def rows(self) -> int:
        return len(self._tested)

    @cached_property
    def class_rows(self) -> np.ndarray:
        """The distinct test rows of each class; empty for regression."""
        classes = self.whole.context.classes
        return np.bincount(self.whole.row_data.y[self._tested], minlength=classes) if classes else np.empty(0)

    @cached_property
    def rarest_class_rows(self) -> float:
        context = self.whole.context
        return float(self.class_rows[context.averaged].min()) if context.classes else math.inf

    @cached_property
    def fits(self) -> int:
        """The number of different fits that predict its rows."""
        splits = np.flatnonzero(np.bincount(self.whole.test.split[self.positions]))
        return len(np.intersect1d(splits, self.whole.dependence.distinct))

    @cached_property
    def caveats(self) -> list[str]:
        """What to know of all its scores."""
        found = [f"only {count(self.rows, 'test row')}"] if self.rows < MIN_ROWS else []
        names, present = self.whole.context.class_names, np.flatnonzero(self.class_rows)
        if len(present) == 1:
            found.append(f"every test row is of class {names[present[0]]!r}")
        elif not found and self.rarest_class_rows < MIN_CLASS_ROWS:
            rarest = min(self.whole.context.averaged, key=self.class_rows.__getitem__)
            found.append(f"class {names[rarest]!r} has {count(int(self.rarest_class_rows), 'test row')}")
        return found

    @cached_property
    def units(self) -> np.ndarray:
        """The independent unit of each stacked row: its stretch of time, its group, or else the row."""
        test = self.design.test
        if self.whole.traits.time_ordered:
            labels = self.whole.test.split[self._by_repeat]
        else:
            labels = test.row if test.data.groups is None else test.data.groups
        return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]

    def jackknife(self, bundles: int) -> tuple[BootstrapSamples, float]:
        """Return the samples that each leave one unit out, and their degrees of freedom.

        Unequal weights give fewer. A heavy unit cannot hide its own error here, as it can in a bootstrap.
        """
        if bundles not in self._jackknives:
            unit, units = bundle_units(self.units, bundles, [self.seed, 3])
            df = min(units - 1, self.design.weighted_df)
            self._jackknives[bundles] = BootstrapSamples(1 - np.eye(units), unit), df
        return self._jackknives[bundles]

    @cached_property
    def _jackknives(self) -> dict[int, tuple[BootstrapSamples, float]]:
        return {}

    @cached_property
    def _tested(self) -> np.ndarray:
        """Its distinct test rows, but for those of weight 0."""
        return np.flatnonzero(np.bincount(self.whole.test.row[self._by_repeat]))

    @cached_property
    def _by_repeat(self) -> np.ndarray:
        """Its `positions` in order of their repeat, but for those of weight 0."""
        positions = self.positions[self.whole.counted[self.positions]]
        return positions[np.argsort(self.whole.repeat[self.whole.test.split[positions]], kind="stable")]

    @cached_property
    def _is_one_group(self) -> bool:
        groups = self.whole.row_data.groups
        return groups is not None and not np.ptp(groups[self._tested])

    @property
    def interval_caveat(self) -> str:
        if self.whole.row_data.groups is None or self.whole.traits.time_ordered:
            return ""
        if self._is_one_group:
            return ONE_GROUP
        groups = self.design.units
        return f"the interval describes new groups, and rests on only {groups}" if groups < FEW_GROUPS else ""


class _LevelScorer(Method):
    """Scores one model on one level. Its metrics share the counts and sorts of the predictions."""

    def __init__(self, level: Level, seeds: Sequence[Predictions]) -> None:
        self._level, self._design, self._seeds = level, level.design, seeds
        test = self._design.test
        self._by_repeat = self._batches(Subsets(test.split, len(self._design.outer)))
        self._left_out: dict[int, list[Batch]] = {}

    def score(self, metric: Metric, alpha: float) -> LevelScore:
        level = self._level
        by_seed, problems = zip(*map(metric.score_with_reason, self._by_repeat), strict=True)
        repeats, problem = seed_mean(by_seed), next(filter(None, problems), "")
        value = math.nan if problem else self._value(metric, by_seed)
        scores = SplitScores(metric, repeats, repeats)
        if math.isnan(value):
            [undefined] = aggregate([scores], self._design)
            reason = problem or "; ".join([*level.caveats, undefined.reason])
            return LevelScore(rows=level.rows, reason=one_line(reason))
        found = Interval(reason=self._why_no_interval(metric))
        if not found.reason:
            score = Score(value, how=POOLED)
            alone = MetricScores.of_one_model(self._design, scores, score, self._seeds, level.seed)
            found = self.interval(alone, 0, alpha)
        reason = one_line("; ".join(filter(None, [*level.caveats, found.note or level.interval_caveat])))
        return LevelScore(value, float(found.low), float(found.high), level.rows, reason)

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        bundles = MAX_CALLS if scores.metric.source else MAX_BUNDLES
        samples, df = self._level.jackknife(bundles)
        if bundles not in self._left_out:
            self._left_out[bundles] = self._batches(samples)
        left_out, value = (
            seed_mean(list(map(scores.metric.score, self._left_out[bundles]))),
            scores.values[model],
        )
        with np.errstate(invalid="ignore", over="ignore"):
            variance = (len(left_out) - 1) * left_out.var()
        if self._level.fits > 1:
            variance *= self._level.whole.variance_inflation
        se = math.sqrt(variance)
        if math.isnan(se) and (scores.metric.proportion or scores.metric.is_roc_area):
            se = 0.0  # one unit holds a whole class, which leaves Wilson's interval
        return Estimate(np.array(value), np.array(0.0 if se <= 1e-12 * abs(value) else se), df)

    def interval(self, scores: MetricScores, model: int, alpha: float) -> Interval:
        """Add what a symmetric interval misses on few rows: near a bound, a score seems to vary little."""
        found, metric, value = super().interval(scores, model, alpha), scores.metric, scores.values[model]
        ends = [found.low, found.high]
        if metric.is_roc_area:
            ends += wilson(float(value), self._rows_behind_area(), alpha)
        elif found.reason:
            return found
        elif not metric.proportion:
            floor, ceiling = metric.bounds_in(self._design.context)
            if floor < value < ceiling:
                ends += skewed_interval(float(value), found.margin, floor, ceiling)
        return Interval(np.nanmin(ends), np.nanmax(ends), found.margin)

    def _rows_behind_area(self) -> float:
        """Return the n for which A (1 - A) / n is the variance of an ROC area A of one half."""
        sizes = self._design.class_sample_sizes[self._design.context.averaged]
        return float(3 / (1 / np.sort(sizes[sizes > 0])[:2]).sum())

    def _value(self, metric: Metric, by_seed: Sequence[np.ndarray]) -> float:
        """Return the mean over the repeats that define it or, under the bootstrap, the out-of-bag score."""
        is_of_rows = not (metric.is_scored_by_repeat or metric.needs == "score" or metric.source)
        if self._design.traits.with_replacement and is_of_rows:
            pairs = zip(self._replicates, by_seed, strict=True)
            return float(seed_mean([one.estimate(metric, repeats).oob for one, repeats in pairs]))
        repeats = seed_mean(by_seed)
        defined = repeats[~np.isnan(repeats)]
        return float(defined.mean()) if len(defined) else math.nan

    def _why_no_interval(self, metric: Metric) -> str:
        level, whole = self._level, self._level.whole
        if metric.is_count:
            return IS_COUNT
        if metric.needs == "score" and whole.leaves_one_out and level.fits > 1:
            return "ranking the scores of leave-one-out fits together is biased; use stratified folds"
        if not level.units.any():
            in_time = "rows close in time are not independent, and one split tests them all"
            return in_time if whole.traits.time_ordered else ONE_ROW
        if metric.proportion or metric.is_roc_area:
            return ""
        is_few = level.rows < MIN_ROWS or (not metric.loss and level.rarest_class_rows < MIN_CLASS_ROWS)
        return "too few rows" if is_few else ""

    def _batches(self, subsets: Subsets | BootstrapSamples) -> list[Batch]:
        return [Batch(self._design.test.data, one, self._design.context, subsets) for one in self._seeds]

    @cached_property
    def _replicates(self) -> list[Replicates]:
        return [Replicates(batch, self._design.test.row, None, None) for batch in self._by_repeat]
