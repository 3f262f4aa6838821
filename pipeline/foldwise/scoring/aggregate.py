"""The one rule that turns the scores of the splits into a single value, for the summary and for tuning."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.resampling.schemes.bootstrap import ESTIMATES, OUT_OF_BAG, uses_training_error
from foldwise.scoring.bootstrap_estimates import mean_score
from foldwise.scoring.cell import NO_TIME, SplitScores
from foldwise.scoring.design import Design

MEAN, POOLED = "mean", "pooled"
NO_PLUS_FORM = "has no .632+ form, as it is not a mean loss over rows"
_NO_WEIGHT = "every test row has the weight 0"
_POOLED_RANKING = (
    "pooled over leave-one-out fits, which biases it downwards (a model that learns only the class shares "
    "scores a roc_auc of 0); prefer stratified folds"
)


@dataclass(frozen=True, slots=True)
class Score:
    """One metric in one cell: a row of summary.csv, whose columns docs/results.md describes."""

    value: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    pooled: float = math.nan
    how: str = ""  # MEAN, POOLED, or the name of a bootstrap estimate
    splits: int = 0
    status: str = "ok"
    reason: str = ""

    @property
    def uses_training_error(self) -> bool:
        """Whether the value mixes in the score on training rows, as a .632 estimate does."""
        return uses_training_error(self.how)

    @property
    def how_sentence(self) -> str:
        """How the value was made, without a full stop; empty for a mean over the splits."""
        if self.how in ESTIMATES:
            return f"The value is the bootstrap's {ESTIMATES[self.how]} estimate"
        return "The predictions of each repeat are pooled" if self.how == POOLED else ""


def aggregate(models: Sequence[SplitScores], design: Design) -> list[Score]:
    """Return the value of one metric for each of the models, without intervals.

    It is the mean over the splits where that is defined. If it is not for one model, all are pooled, so
    that their values stay comparable.
    """
    pool = any(_needs_pooling(scores, design) for scores in models)
    return [_with_pooled(_choose(scores, pool, design), scores, design) for scores in models]


def seed_values(scores: SplitScores, score: Score, design: Design) -> list[float]:
    """Return the value of each seed, made in the same way as `score`, which is their mean."""
    return [_choose(seed, score.how == POOLED, design).value for seed in scores.seeds]


def _needs_pooling(scores: SplitScores, design: Design) -> bool:
    if scores.metric.needs != "prediction" or scores.problem:
        return False
    return scores.pooled_with_undefined or bool(np.isnan(scores.splits[design.counted_splits]).any())


def _choose(scores: SplitScores, pool: bool, design: Design) -> Score:
    metric = scores.metric
    if metric.needs == "fit":
        return _mean(scores, design)
    if scores.estimates:
        return _bootstrap(scores, design)
    if design.leaves_one_out:
        return _pooled(scores, design, _POOLED_RANKING if metric.needs == "score" else "")
    if metric.is_scored_by_repeat:
        subject = "a count" if metric.is_count else "this metric"
        note = f"{subject} has no bootstrap estimate: this is the mean over the replicates' out-of-bag rows"
        return _pooled(scores, design, note if design.traits.with_replacement else "")
    if scores.problem:
        return Score(how=MEAN)
    if pool and len(design.outer) > 1:
        cause = _when_undefined(scores, design)
        note = f"pooled, because a split leaves it undefined for at least one model: {cause}"
        return _pooled(scores, design, note)
    return _mean(scores, design)


def _with_pooled(score: Score, scores: SplitScores, design: Design) -> Score:
    """Add the pooled figure, and the reason if there is no value."""
    if math.isnan(score.value):
        score = Score(how=score.how, reason=scores.problem or f"undefined: {_when_undefined(scores, design)}")
    return replace(score, pooled=_pooled_value(scores, design))


def _mean(scores: SplitScores, design: Design) -> Score:
    values = scores.splits if scores.metric.needs == "fit" else scores.splits[design.counted_splits]
    splits, notes = len(scores.splits), []
    undefined = int(np.isnan(values).sum())
    if undefined and scores.metric.is_time:
        notes.append(f"{undefined:,} of {splits:,} fits {NO_TIME}")
    elif undefined:
        notes.append(f"undefined on {undefined:,} of {splits:,} splits: {_when_undefined(scores, design)}")
    if len(values) < splits:
        notes.append(f"undefined on {splits - len(values):,} of {splits:,} splits: {_NO_WEIGHT}")
    value = mean_score(scores.metric, values[~np.isnan(values)] if scores.metric.is_time else values)
    return Score(value, _sd(values), how=MEAN, splits=len(values) - undefined, reason="; ".join(notes))


def _pooled_value(scores: SplitScores, design: Design) -> float:
    if scores.metric.needs == "fit":
        return math.nan
    return mean_score(scores.metric, scores.repeats[design.counted_repeats])


def _pooled(scores: SplitScores, design: Design, note: str = "") -> Score:
    value = _pooled_value(scores, design)
    return Score(value, _sd(scores.repeats), how=POOLED, splits=len(scores.splits), reason=note)


def _bootstrap(scores: SplitScores, design: Design) -> Score:
    how, notes = design.traits.bootstrap_estimate, []
    if how == "b632plus" and not scores.metric.loss:
        how = OUT_OF_BAG  # not .632, whose optimism is the reason to ask for .632+
        notes.append(f"{scores.name} {NO_PLUS_FORM}: this is the out-of-bag estimate")
    score = replace(_mean(scores, design), how=how, value=getattr(scores.estimates, how))
    if scores.metric.needs == "score":
        return replace(score, reason="; ".join(filter(None, [*notes, score.reason])))
    return replace(score, splits=len(scores.splits), reason="; ".join(notes))


def _sd(scores: np.ndarray) -> float:
    scores = scores[~np.isnan(scores)]
    return float(scores.std(ddof=1)) if len(scores) > 1 else math.nan


def _when_undefined(scores: SplitScores, design: Design) -> str:
    if not design.counted_splits.any():
        return _NO_WEIGHT
    context, label = design.context, scores.label
    if label is None and context.positive is not None:
        label = context.class_names[context.positive]
    which = "one of the classes" if label is None else f"class {label!r}"
    return scores.metric.undefined.format(which=which) or f"{scores.name} gave no finite number"
