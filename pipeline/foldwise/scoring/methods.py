"""The one table of statistical methods. The first that applies gives the interval and the paired test."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from foldwise.references import DELONG_1988, DIETTERICH_1998
from foldwise.resampling.schemes import split_tests
from foldwise.resampling.schemes.bootstrap import uses_training_error
from foldwise.resampling.split_tests import StatisticalTest
from foldwise.scoring.design import Design
from foldwise.scoring.inference import (
    CHUNK_SIZE,
    Interval,
    MetricScores,
    Pairs,
    PairTests,
    compare_over_splits,
    estimate_over_splits,
)
from foldwise.scoring.row_bootstrap import row_bootstrap
from foldwise.stats.curves import delong
from foldwise.stats.proportions import mcnemar, paired_shares, wilson
from foldwise.stats.ranks import differences
from foldwise.stats.student import Estimate

# Folders of 1.0.0 hold this one, and `Folder` looks for it there, so its wording must stay.
NO_SPREAD = "the score does not vary, so its uncertainty cannot be measured"
TOO_FEW = "too few splits or rows define the score"
NO_CODE = "it needs the code of the extra metric, which is not stored with the results"
IS_COUNT = "a count describes these rows only"
ONE_ROW = "there is one test row"
MAX_LOG_SHIFT = 50.0  # keeps the exponential finite


class Method:
    """A way to measure the uncertainty of scores. `model` is a position in `scores.values`."""

    test: StatisticalTest | None = None  # None if the scheme names it
    caveat = ""  # a sentence to show with its tests

    def applies(self, scores: MetricScores) -> bool:
        """Return whether it suits this metric in this design."""
        raise NotImplementedError

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        """Return one model's value with its standard error."""
        raise NotImplementedError

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        """Test the difference of each pair."""
        raise NotImplementedError

    def interval(self, scores: MetricScores, model: int, alpha: float) -> Interval:
        """Return the interval of `estimate`, within the metric's range and never narrower than Wilson's."""
        estimate = self.estimate(scores, model)
        value, se = float(estimate.value), float(estimate.se)
        if np.isnan(se):
            return Interval(reason=TOO_FEW)
        low, high = (float(end) for end in estimate.interval(alpha))
        margin = high - value
        if scores.metric.proportion:
            rows = _rows_behind(scores, model)
            if se == 0:  # nothing then shows that the rows of a group are more than copies
                rows = min(rows, scores.design.effective_units)
            wilson_low, wilson_high = wilson(value, rows, alpha)
            low, high = min(low, wilson_low), max(high, wilson_high)
        elif se == 0:
            return Interval(margin=0.0, reason=NO_SPREAD)
        if excess := scores.metric.chance_excess:  # the value is of one repeat's rows, and a batch has all
            of_all = scores.over_seeds(model, lambda found: excess(scores.design.batch(found)))
            low -= float(of_all) * scores.design.repeats**0.5
        floor, ceiling = scores.metric.bounds_in(scores.design.context)
        if scores.design.has_unequal_weights and scores.metric.needs != "fit" and floor < value < ceiling:
            skewed_low, skewed_high = skewed_interval(value, margin, floor, ceiling)
            low, high = min(low, skewed_low), max(high, skewed_high)
        return Interval(min(value, max(low, floor)), max(value, min(high, ceiling)), margin)


class OverVarianceSplits(Method):
    """The test of a scheme that draws further splits for the variance alone, as the conservative Z does."""

    def applies(self, scores: MetricScores) -> bool:
        return scores.by_variance_split is not None and scores.design.traits.test is not None

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        assert scores.by_variance_split is not None
        return Estimate(np.array(scores.values[model]), *self._error(scores, scores.by_variance_split[model]))

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        test, by_split = scores.design.traits.test, scores.by_variance_split
        assert test is not None and by_split is not None
        errors, dfs = zip(
            *(self._error(scores, c) for c in pairs.differences_in_chunks(by_split)), strict=True
        )
        return PairTests.of(test, Estimate(pairs.differences(scores.values), np.concatenate(errors), dfs[0]))

    def _error(self, scores: MetricScores, by_split: np.ndarray) -> tuple[np.ndarray, float]:
        design, groups = scores.design, scores.design.row_data.groups
        assert design.traits.test is not None
        repeat = np.array([split.repeat for split in design.variance_splits])
        units = None if groups is None else len(np.unique(groups))
        return design.traits.test.from_variance_splits(by_split, repeat, units)


class OverSplits(Method):
    """The scheme's own test on the scores of the splits, usually the corrected t."""

    def applies(self, scores: MetricScores) -> bool:
        return scores.varies_over_splits

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        design = scores.design
        assert design.traits.test is not None
        estimate = estimate_over_splits(
            design.traits.test, scores.by_split[model], design.dependence, scores.split_weights
        )
        estimate = replace(estimate, value=np.array(scores.values[model]))
        if self._hides_sampling_of_rows(scores):
            return estimate.widened_by(PairedBootstrap().estimate(scores, model))
        return estimate

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        design = scores.design
        assert design.traits.test is not None
        by_split = np.where(np.isnan(scores.values)[:, None], np.nan, scores.by_split)
        tests = compare_over_splits(
            design.traits.test, by_split, design.dependence, pairs, scores.split_weights
        )
        if self._hides_sampling_of_rows(scores):
            over_rows = PairedBootstrap().compare(scores, pairs)
            return PairTests.of(tests.test, tests.estimate.widened_by(over_rows.estimate))
        return tests

    def _hides_sampling_of_rows(self, scores: MetricScores) -> bool:
        return scores.design.reuses_test_set and scores.metric.needs != "fit"


class PairedBootstrap(Method):
    """A bootstrap of the test rows, widened for the overlap of the training sets if there are several."""

    test: StatisticalTest = StatisticalTest(
        "paired_bootstrap", "paired bootstrap", "a paired bootstrap of the test predictions"
    )

    def applies(self, scores: MetricScores) -> bool:
        return scores.metric.computable

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        bootstrap = row_bootstrap(scores.design, scores.seed)
        se = bootstrap.standard_error(scores.over_seeds(model, partial(bootstrap.scores, scores.metric)))
        return self._widened(Estimate(np.array(scores.values[model]), se, bootstrap.df), scores.design)

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        """p comes from the standard error, because a share of replicates is never small enough for Holm."""
        bootstrap = row_bootstrap(scores.design, scores.seed)
        replicates = scores.for_each_model(lambda found: bootstrap.scores(scores.metric, found), np.nan)
        se = np.concatenate(list(map(bootstrap.standard_error, pairs.differences_in_chunks(replicates))))
        estimate = Estimate(pairs.differences(scores.values), se, bootstrap.df)
        return PairTests.of(PairedBootstrap.test, self._widened(estimate, scores.design))

    def _widened(self, estimate: Estimate, design: Design) -> Estimate:
        """Allow for the overlap of the training sets, and for unequal weights."""
        return design.weigh(replace(estimate, se=estimate.se * design.variance_inflation**0.5))


class Binomial(PairedBootstrap):
    """Wilson's interval and McNemar's test, for a metric that counts independent rows.

    Models that count different rows, as in precision, are compared by the bootstrap.
    """

    test = StatisticalTest(
        "mcnemar", "exact McNemar test", "the exact form of McNemar's test", (DIETTERICH_1998,)
    )

    def applies(self, scores: MetricScores) -> bool:
        trials, design = scores.metric.trials, scores.design
        if trials is None or not design.has_independent_rows:
            return False
        return trials.of_all_rows or design.context.positive is not None

    def interval(self, scores: MetricScores, model: int, alpha: float) -> Interval:
        share, rows = float(scores.values[model]), _rows_behind(scores, model)
        return Interval(*wilson(share, rows, alpha))

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        trials, design = scores.metric.trials, scores.design
        if trials is None or not trials.paired:
            return super().compare(scores, pairs)
        y_true, positive = design.test.data.y[design.counted], design.context.positive
        successes = scores.for_each_model(
            lambda found: trials.successes(y_true, found.y_pred[design.counted], positive), False
        )
        rows, both = successes.shape[1], _shared_successes(successes)
        a, b = pairs
        only_a, only_b = both[a, a] - both[a, b], both[b, b] - both[a, b]
        only_b = np.where(differences(both[a, a], both[b, b]) == 0, only_a, only_b)  # but for rounding
        diff, shares = pairs.differences(scores.values), paired_shares(only_a, only_b, rows)
        span = rows * _weight_of_a_row(design) if scores.metric.is_count else 1.0
        p = np.where(np.isnan(diff), np.nan, mcnemar(only_a, only_b))
        estimate = Estimate(shares.value * span, shares.se * span)
        return PairTests(self.test, diff, p, estimate, min_p=2.0 ** (1 - rows), max_diff=span)


class DeLong(Method):
    """DeLong's variance of the two-class ROC area on independent rows."""

    test: StatisticalTest = StatisticalTest("delong", "DeLong test", "DeLong's test", (DELONG_1988,))

    def applies(self, scores: MetricScores) -> bool:
        design = scores.design
        if not scores.metric.is_roc_area or design.context.positive is None:
            return False
        return design.has_independent_rows and bool(design.class_sample_sizes.min() >= 2)

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        variance = self._covariance(scores, [model])[model, model]
        return Estimate(np.array(scores.values[model]), np.sqrt(variance))

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        covariance = self._covariance(scores, scores.scored)
        a, b = pairs
        variance = differences(covariance[a, a] + covariance[b, b], 2 * covariance[a, b])
        estimate = Estimate(pairs.differences(scores.values), np.sqrt(np.maximum(variance, 0.0)))
        return PairTests.of(self.test, estimate)

    def _covariance(self, scores: MetricScores, models: list[int]) -> np.ndarray:
        """Return the covariances of the models' areas, each a mean over its seeds; 0 for other models."""
        positive, rows = scores.design.context.positive, scores.design.counted
        owners, y_scores = [], []
        for model in models:
            for predictions in scores.seeds_of(model):
                owners.append(model)
                y_scores.append(np.asarray(predictions.y_score)[rows, positive])
        _, of_seeds = delong(scores.design.test.data.y[rows] == positive, np.array(y_scores))
        shares = np.equal.outer(np.arange(len(scores.values)), owners) / np.bincount(owners)[owners]
        return shares @ of_seeds @ shares.T


class UnpairedBootstrap(Method):
    """Each model's stored standard error. It is conservative, as models tend to err on the same rows."""

    test: StatisticalTest = StatisticalTest(
        "unpaired_bootstrap", "unpaired bootstrap", "an unpaired bootstrap of the test predictions"
    )
    caveat = (
        "The code of an extra metric is not stored, so the test combines each model's own standard error "
        "and is conservative. Cross-validation would give a paired test."
    )

    def applies(self, scores: MetricScores) -> bool:
        return not scores.metric.computable

    def estimate(self, scores: MetricScores, model: int) -> Estimate:
        assert scores.stored_errors is not None
        df = row_bootstrap(scores.design, scores.seed).df
        return Estimate(np.array(scores.values[model]), scores.stored_errors()[model], df)

    def interval(self, scores: MetricScores, model: int, alpha: float) -> Interval:
        return Interval(reason=NO_CODE)

    def compare(self, scores: MetricScores, pairs: Pairs) -> PairTests:
        assert scores.stored_errors is not None
        errors, df = scores.stored_errors(), row_bootstrap(scores.design, scores.seed).df
        se = np.hypot(errors[pairs.a], errors[pairs.b])
        # The stored errors were read back from the intervals, so they already allow for any weights.
        return PairTests.of(self.test, Estimate(pairs.differences(scores.values), se, df))


METHODS = (OverVarianceSplits(), OverSplits(), Binomial(), DeLong(), PairedBootstrap(), UnpairedBootstrap())


def method_for(scores: MetricScores) -> Method:
    """Return the first method that applies. `why_no_standard_error` must have found nothing."""
    return next(method for method in METHODS if method.applies(scores))


def statistical_tests() -> dict[str, StatisticalTest]:
    """Return every test that can compare two models on one data set, by name."""
    return {**split_tests(), **{method.test.name: method.test for method in METHODS if method.test}}


def why_no_standard_error(scores: MetricScores) -> str:
    """Return why the design cannot show the uncertainty of these scores; empty if it can."""
    design, metric = scores.design, scores.metric
    if design.reuses_test_set and metric.needs != "fit" and not metric.computable:
        return "the splits share a test set, and the code of the extra metric is not stored to resample it"
    if scores.varies_over_splits:
        if design.traits.test is None:
            return "the test of this resampling scheme is not installed"
        return "all splits are the same" if len(design.dependence.distinct) < 2 else ""
    if metric.needs == "fit":
        return "it was measured once"
    if design.traits.time_ordered:
        return "rows close in time are not independent, and it is one score for all of them"
    if design.units < 2:
        return ONE_ROW if design.row_data.groups is None else "the test rows are all of one group"
    if metric.needs == "score" and len(design.outer) > 1:
        return "ranking the scores of different fits together is biased; use stratified folds"
    return ""


def interval(scores: MetricScores, model: int, alpha: float) -> Interval:
    """Return the 1 - `alpha` interval around one model's value, or the reason why there is none."""
    if scores.metric.is_count:
        return Interval(reason=IS_COUNT)
    if uses_training_error(scores.how):
        return Interval(reason="the estimate mixes in training rows; resampling.estimate=oob has one")
    if reason := why_no_standard_error(scores):
        return Interval(reason=reason)
    return method_for(scores).interval(scores, model, alpha)


def compare_pairs(scores: MetricScores, pairs: Pairs) -> PairTests:
    """Test the difference of each pair. `why_no_standard_error` must have found nothing."""
    tests = method_for(scores).compare(scores, pairs)
    low, high = scores.metric.bounds_in(scores.design.context)
    return tests.within_range(high - low, scores.design.effective_units) if 0 < high - low < np.inf else tests


def skewed_interval(value: float, margin: float, floor: float, ceiling: float) -> tuple[float, float]:
    """Return the interval on the log scale, or between two bounds the logit scale, by the delta method.

    A sample that lacks the few heavy rows with large errors has both too good a score and too small a
    standard error. This reaches further on the side away from the bound, up to twice the margin.
    """
    below, above = value - floor, ceiling - value
    shift = np.array([-1, 1]) * min(margin * (1 / below + 1 / above), MAX_LOG_SHIFT)
    if np.isfinite(below + above):
        ends = floor + (below + above) * special.expit(np.log(below / above) + shift)
    elif np.isfinite(below):
        ends = floor + below * np.exp(shift)
    else:
        ends = ceiling - above * np.exp(-shift) if np.isfinite(above) else np.full(2, value)
    low, high = np.clip(ends, value - 2 * margin, value + 2 * margin).tolist()
    return low, high


def _shared_successes(successes: np.ndarray) -> np.ndarray:
    """Count, for each two models, the rows that both get right.

    With several seeds a row's success is the share of them that get it right, and two models have the
    smaller share in common. So a row still counts once at most, and McNemar's test is conservative.
    """
    both = np.zeros((len(successes), len(successes)))
    for chunk in np.array_split(successes, successes.size // CHUNK_SIZE + 1, axis=1):
        levels = np.ones(1) if chunk.dtype == bool else np.unique(chunk[chunk > 0])
        for level, step in zip(levels, np.diff(levels, prepend=0), strict=True):
            reached = (chunk >= level).astype(float)
            both += step * (reached @ reached.T)
    return both


def _rows_behind(scores: MetricScores, model: int) -> float:
    """Return how many distinct test rows a proportion is a share of; for a macro average, the equivalent."""
    design, metric = scores.design, scores.metric
    if metric.support is None:
        return design.sample_size
    classes = design.context.reported if metric.of_classes else design.context.averaged
    rows = scores.over_seeds(model, partial(design.support_sizes, metric.support))[classes]
    return min(len(design.tested_rows), len(rows) ** 2 / (1 / np.maximum(rows, 1)).sum())


def _weight_of_a_row(design: Design) -> float:
    """Return what a test row adds to a count, where all that count have the same weight."""
    weights = design.test.data.score_weight
    return 1.0 if weights is None else float(weights.max())
