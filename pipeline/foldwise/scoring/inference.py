"""What the statistical methods take and give, and the arithmetic that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foldwise.metrics.metric import Metric
from foldwise.predictions import Predictions
from foldwise.resampling.split_tests import CORRECTED_T, SplitDependence, SplitTest, StatisticalTest
from foldwise.scoring.aggregate import POOLED, Score
from foldwise.scoring.cell import SplitScores
from foldwise.scoring.design import Design
from foldwise.scoring.seeds import seed_mean
from foldwise.stats.proportions import paired_shares
from foldwise.stats.ranks import differences
from foldwise.stats.student import Estimate

CHUNK_SIZE = 2_000_000  # numbers held at once when all pairs of many models are compared
NO_TEST = StatisticalTest("none", "", "")


class SplitWeights(NamedTuple):
    """What unequal weights of the rows mean for the scores of the splits."""

    means: np.ndarray  # the mean weight of each split's test rows
    df: float

    @classmethod
    def of(cls, design: Design, metric: Metric) -> SplitWeights | None:
        """Return what `estimate_over_splits` must allow for. Times and counts are not weighted means."""
        is_mean = metric.needs != "fit" and not metric.is_count
        if not (is_mean and design.has_unequal_weights):
            return None
        return cls(design.split_weights, design.weighted_df)


@dataclass(frozen=True, eq=False)
class MetricScores:
    """One metric for one or more models on one data set."""

    design: Design
    metric: Metric
    how: str  # as in `Score`
    values: np.ndarray  # NaN for a model without a score
    by_split: np.ndarray  # models by outer splits
    predictions_of: Callable[[int], Predictions]  # called only for models with a score, when needed
    seed: int
    # Each model's stored standard error, for an extra metric whose code is not available.
    stored_errors: Callable[[], np.ndarray] | None = None
    by_variance_split: np.ndarray | None = None  # models by the design's `variance_splits`
    # The predictions of each of a model's seeds, where `values` may be means over several.
    predictions_by_seed: Callable[[int], Sequence[Predictions]] | None = None

    @classmethod
    def of_one_model(
        cls, design: Design, scores: SplitScores, score: Score, by_seed: Sequence[Predictions], seed: int
    ) -> MetricScores:
        """Return the scores of one model, at position 0. `by_seed` has its seeds' test predictions."""
        return cls(
            design,
            scores.metric,
            score.how,
            np.array([score.value]),
            scores.splits[None],
            lambda model: by_seed[0],
            seed,
            by_variance_split=None if scores.variance is None else scores.variance[None],
            predictions_by_seed=lambda model: by_seed,
        )

    def seeds_of(self, model: int) -> Sequence[Predictions]:
        """Return the predictions of each of the model's seeds. Most models have one."""
        return self.predictions_by_seed(model) if self.predictions_by_seed else [self.predictions_of(model)]

    def over_seeds(self, model: int, compute: Callable[[Predictions], ArrayLike]) -> np.ndarray:
        """Return the mean of `compute` over the predictions of the model's seeds."""
        return seed_mean([compute(predictions) for predictions in self.seeds_of(model)])

    @property
    def scored(self) -> list[int]:
        """The positions of the models that have a score."""
        return np.flatnonzero(~np.isnan(self.values)).tolist()

    @property
    def varies_over_splits(self) -> bool:
        """Whether uncertainty shows between splits. If not, it must come from the test rows."""
        return len(self.design.outer) > 1 and self.how != POOLED

    @property
    def split_weights(self) -> SplitWeights | None:
        return SplitWeights.of(self.design, self.metric)

    def for_each_model(self, compute: Callable[[Predictions], np.ndarray], filler: float) -> np.ndarray:
        """Return `over_seeds` of each model, as rows. One model's predictions are read at a time."""
        found = {model: self.over_seeds(model, compute) for model in self.scored}
        blank = np.full(len(next(iter(found.values()))), filler)
        return np.array([found.get(model, blank) for model in range(len(self.values))])


class Interval(NamedTuple):
    """A confidence interval, or the reason why there is none."""

    low: float = np.nan
    high: float = np.nan
    margin: float = np.nan  # half the width of a t interval, before anything cut or widened it
    reason: str = ""

    @property
    def note(self) -> str:
        """What the column `reason` of a table says of it; empty if there is an interval."""
        return self.reason and f"no interval: {self.reason}"


class Pairs(NamedTuple):
    """The positions of the two models of each pair."""

    a: np.ndarray
    b: np.ndarray

    def differences(self, values: np.ndarray) -> np.ndarray:
        """Return a's value minus b's, for each pair."""
        return differences(values[self.a], values[self.b])

    def differences_in_chunks(self, scores: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the differences of the rows of `scores`, for some pairs at a time."""
        step = max(1, CHUNK_SIZE // scores.shape[1])
        for start in range(0, len(self.a), step):
            yield Pairs(self.a[start : start + step], self.b[start : start + step]).differences(scores)


@dataclass(frozen=True, eq=False)
class PairTests:
    """One test on one data set, with a value for each pair of models; NaN where it was not made."""

    test: StatisticalTest
    diff: np.ndarray
    p: np.ndarray
    estimate: Estimate  # of `diff`, for its interval and its posterior
    min_p: float = 0.0  # the least that the design could have given
    max_diff: float = np.inf  # the bound on the size of a difference

    @classmethod
    def of(cls, test: StatisticalTest, estimate: Estimate) -> PairTests:
        """Return the tests of whether each estimated difference is zero."""
        return cls(test, estimate.value, estimate.p, estimate)

    @classmethod
    def untested(cls, values: np.ndarray, pairs: Pairs) -> PairTests:
        """Return the differences of `values`, with no test of them."""
        diff = pairs.differences(values)
        unknown = np.full(len(diff), np.nan)
        return cls(NO_TEST, diff, unknown, Estimate(diff, unknown))

    def interval(self, alpha: float) -> np.ndarray:
        """Return the low ends and the high ends of the differences' intervals; NaN without a test."""
        ends = np.clip(self.estimate.interval(alpha), -self.max_diff, self.max_diff)
        return np.where(np.isnan(self.p), np.nan, ends)

    def within_range(self, span: float, units: float) -> PairTests:
        """Adjust for a metric whose range is `span` wide, measured on so many independent units.

        A difference that happens not to vary would have p = 0. It gets the standard error that it would
        have if as few units as possible had caused it.
        """
        constant = (self.estimate.se == 0) & (self.diff != 0)
        differing = np.minimum(np.abs(self.diff) / span, 1) * units
        least = paired_shares(differing, np.zeros(1), units).se * span
        estimate = replace(self.estimate, se=np.where(constant, least, self.estimate.se))
        p = np.where(constant, estimate.p, self.p)
        return replace(self, estimate=estimate, p=p, max_diff=min(self.max_diff, span))


def estimate_over_splits(
    test: SplitTest, scores: np.ndarray, dependence: SplitDependence, weights: SplitWeights | None = None
) -> Estimate:
    """Return the mean of `scores`, whose last axis has the splits, with its standard error.

    In a mean over splits a heavy row counts only against the rows of its own split, which biases the mean
    and hides some of the row's influence. So with `weights` the error is at least that of the weighted mean
    over splits, and the gap between the two means is added to it.
    """
    estimate = test.estimate(scores, dependence)
    if weights is None:
        return estimate
    weighted = test.estimate(_linearised(scores, weights.means), dependence)
    se = np.hypot(np.maximum(estimate.se, weighted.se), differences(weighted.value, estimate.value))
    return Estimate(estimate.value, se, np.minimum(estimate.df, weights.df))


def _linearised(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return scores whose plain mean and variance are those of the weighted mean of `scores`."""
    defined = ~np.isnan(scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = defined * weights / (defined * weights).sum(axis=-1, keepdims=True)
        mean = np.where(defined, shares * scores, 0.0).sum(axis=-1, keepdims=True)
        return mean + shares * defined.sum(axis=-1, keepdims=True) * (scores - mean)


def compare_over_splits(
    test: SplitTest,
    scores: np.ndarray,
    dependence: SplitDependence,
    pairs: Pairs,
    weights: SplitWeights | None = None,
) -> PairTests:
    """Test all `pairs` by their `scores`, models by splits. A model without a score is NaN throughout."""
    if not test.applies(scores[~np.isnan(scores).all(axis=1)], dependence):
        test = CORRECTED_T
    tied = pairs.differences(test.estimate(scores, dependence).value) == 0
    chunks, start = [], 0
    for chunk in pairs.differences_in_chunks(scores):
        estimate = estimate_over_splits(test, chunk, dependence, weights)
        estimate = replace(estimate, value=np.where(tied[start : start + len(chunk)], 0.0, estimate.value))
        df = np.broadcast_to(estimate.df, len(chunk))
        p = test.p_values(chunk, estimate)
        if weights is not None:  # for a test that does not go by the standard error
            p = np.maximum(p, test.p_values(_linearised(chunk, weights.means), estimate))
        chunks.append([estimate.value, estimate.se, df, p])
        start += len(chunk)
    diff, se, df, p = np.concatenate(chunks, axis=1)
    return PairTests(test, diff, p, Estimate(diff, se, df))
