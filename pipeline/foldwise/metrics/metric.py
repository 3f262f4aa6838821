"""What a metric is: its formula, and the facts that later layers read in place of its name."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from foldwise.metrics.batch import Batch, MetricContext, complement_counts, share
from foldwise.metrics.weights import are_equal
from foldwise.predictions import Predictions
from foldwise.stats.ranks import as_gains, average_ranks

UNIT_RANGE, NON_NEGATIVE = (0.0, 1.0), (0.0, math.inf)
_STORED = ("name", "task", "needs", "higher_is_better", "description", "scale_dependent", "source")


@dataclass(frozen=True)
class Trials:
    """The rows that a rate or a count is about, and whether it counts their correct or wrong predictions.

    Recall is `Trials("positives", correct=True)`. The formula, Wilson's interval and McNemar's test all
    follow from this.
    """

    among: Literal["all", "positives", "negatives", "predicted_positives", "predicted_negatives"]
    correct: bool

    @property
    def of_all_rows(self) -> bool:
        return self.among == "all"

    @property
    def paired(self) -> bool:
        """Whether they are the same rows for every model."""
        return not self.among.startswith("predicted")

    def support(self, positives: np.ndarray, predicted_positives: np.ndarray) -> np.ndarray:
        """Return the number of trials for each class, from the rows that are of it and predicted as it."""
        counts = positives if self.paired else predicted_positives
        return complement_counts(counts) if self.among.endswith("negatives") else counts

    def count(self, batch: Batch, classes: list[int]) -> np.ndarray:
        """Return the number of successes, or their total weight, for each of `classes` against the rest."""
        return self._successes(batch, classes) * batch.weight_unit

    def _successes(self, batch: Batch, classes: list[int]) -> np.ndarray:
        correct, wrong = {
            "positives": ("tp", "fn"),
            "negatives": ("tn", "fp"),
            "predicted_positives": ("tp", "fp"),
            "predicted_negatives": ("tn", "fn"),
        }[self.among]
        return getattr(batch, correct if self.correct else wrong)[:, classes]

    def rate(self, batch: Batch, classes: list[int]) -> np.ndarray:
        """Return the share of successes for each of `classes` against the rest."""
        return share(self._successes(batch, classes), getattr(batch, self.among)[:, classes])

    def successes(self, y_true: np.ndarray, y_pred: np.ndarray, positive: int | None) -> np.ndarray:
        """Return whether each of the `paired` trials is a success. One class's trials need two classes."""
        success = (y_true == y_pred) == self.correct
        return success if self.of_all_rows else success[(y_true == positive) == (self.among == "positives")]


@dataclass(frozen=True)
class Loss:
    """A loss of each row, from the targets, the predictions and the context."""

    of_rows: Callable[[np.ndarray, Predictions, MetricContext], np.ndarray]
    # For a regression loss: its mean over all pairs of a target and a prediction, without forming them.
    of_pairs: Callable[[Batch], float] | None = None

    def no_information(self, batch: Batch) -> float:
        """Return the mean loss of a whole batch if targets and predictions were unrelated, for .632+."""
        y_true, predictions, context = batch.rows.y, batch.predictions, batch.context
        if not context.classes:
            return self.of_pairs(batch) if self.of_pairs else math.nan
        as_if = (np.full_like(y_true, actual) for actual in range(context.classes))
        losses = [batch.mean(self.of_rows(y, predictions, context))[0] for y in as_if]
        return float(batch.positives[0] / batch.sizes[0] @ losses)

    def mean(self, batch: Batch) -> np.ndarray:
        """Return the mean loss in each subset."""
        return batch.mean(self.of_rows(batch.rows.y, batch.predictions, batch.context))


def _unchanged(loss: np.ndarray, batch: Batch) -> np.ndarray:
    return loss


@dataclass(frozen=True)
class Metric:
    """A way to score predictions, or a measure of a fit."""

    name: str
    task: str  # classification | regression | any
    # prediction: labels or values; score: probabilities or decision values; proba: probabilities only;
    # fit: measured while fitting
    needs: str
    higher_is_better: bool  # means nothing if there is an `ideal`
    bounds: tuple[float, float] = (-math.inf, math.inf)
    description: str = ""
    scale_dependent: bool = False  # has a unit, so a mean over data sets means nothing
    proportion: bool = False  # a share of rows, which people may want in percent
    is_count: bool = False
    undefined: str = ""  # when it is NaN; "{which}" stands for a class
    source: str = ""  # an extra metric's import path and params; empty for a built-in one

    # The code is the first of these that is set. Each gives a value for every subset of a batch.
    formula: Callable[[Batch], np.ndarray] | None = None
    of_classes: Callable[[Batch, list[int]], np.ndarray] | None = None  # shape (subsets, those classes)
    loss: Loss | None = None
    from_loss: Callable[[np.ndarray, Batch], np.ndarray] = _unchanged  # from a mean loss to the score

    # For scoring and inference.
    trials: Trials | None = None  # if it counts rows
    # For a proportion by class: the rows behind each class's value, as in `Trials.support`.
    support: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    is_roc_area: bool = False  # so DeLong's variance is its own
    pooled_with: Metric | None = None  # it is pooled over the splits whenever that one is
    ideal: float | None = None  # the best value, if that is at neither end; such a metric cannot rank
    always_pooled: bool = False  # it is biased on few rows, so a repeat's predictions are scored together
    # For a metric that noise alone raises: by about how much, on a whole batch.
    chance_excess: Callable[[Batch], float] | None = None
    two_classes_only: bool = False
    needs_varying_scores: bool = False  # within a split; when pooled, differences of the fits would pass
    uses_costs: bool = False
    takes_weights: bool = True  # if not, it is undefined where rows have unequal weights
    narrowed_bounds: Callable[[MetricContext], tuple[float, float] | None] | None = None  # on one data set
    is_time: bool = False  # so a fit that shared its work has none
    comparable: bool = True  # False if each model has its own unit

    # For the views.
    complement: str = ""  # the metric that is one minus this, and need not be shown beside it
    percent_name: str = ""  # what it is called when given in percent

    @property
    def computable(self) -> bool:
        """False for times and sizes, and for an extra metric that was read from a results folder."""
        return bool(self.formula or self.of_classes or self.loss)

    @property
    def is_scored_by_repeat(self) -> bool:
        """Whether a repeat's predictions are scored together in every design, and never split by split."""
        return self.is_count or self.always_pooled

    def suits(self, task: str) -> bool:
        """Return whether it applies to `task`."""
        return self.task in (task, "any")

    def bounds_in(self, context: MetricContext) -> tuple[float, float]:
        """Return its range on one data set, which can be narrower than `bounds`."""
        return (self.narrowed_bounds and self.narrowed_bounds(context)) or self.bounds

    @property
    def direction(self) -> str:
        """What is better, for people: "higher", "lower" or such as "nearer 1"."""
        if self.ideal is not None:
            return f"nearer {self.ideal:g}"
        return "higher" if self.higher_is_better else "lower"

    def gains(self, values: np.ndarray) -> np.ndarray:
        """Return `values` turned so that more is better. NaN is the worst."""
        if self.ideal is not None:
            return as_gains(np.abs(values - self.ideal), False)
        return as_gains(values, self.higher_is_better)

    def is_best(self, values: np.ndarray) -> np.ndarray:
        """Return which of `values` are the best, or tie with it but for rounding. NaN is the worst."""
        ranks = average_ranks(-self.gains(values))
        return ranks == ranks.min()

    def score(self, batch: Batch) -> np.ndarray:
        """Return the score of each subset of `batch`; NaN where it is undefined."""
        return self.score_with_reason(batch)[0]

    def score_with_reason(self, batch: Batch) -> tuple[np.ndarray, str]:
        """Return the scores, and what kept any from being computed. Merely undefined ones have no reason."""
        if missing := self._missing_input(batch):
            return np.full(batch.subsets.count, np.nan), missing
        try:
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                return self._compute(batch), ""
        except MetricError as error:
            return error.values, f"{self.name} raised {error}"

    def for_class(self, position: int) -> Metric:
        """Return this per-class metric for one class against the rest."""
        of_classes = self.of_classes
        assert of_classes is not None
        return replace(
            self,
            formula=lambda batch: of_classes(batch, [position])[:, 0],
            pooled_with=self.pooled_with and self.pooled_with.for_class(position),
        )

    def as_record(self) -> dict[str, Any]:
        """Return the facts of an extra metric for JSON, which has no infinity. Its code is not stored."""
        bounds = [bound if math.isfinite(bound) else None for bound in self.bounds]
        return {key: getattr(self, key) for key in _STORED} | {"bounds": bounds}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Metric:
        """Return the metric of `as_record`, which is not `computable`."""
        low, high = record["bounds"]
        bounds = (-math.inf if low is None else float(low), math.inf if high is None else float(high))
        return cls(**{key: record[key] for key in _STORED}, bounds=bounds)

    def _missing_input(self, batch: Batch) -> str:
        if not self.computable:
            return f"{self.name} was not computed when this model was run"
        if self.needs == "score" and batch.predictions.y_score is None:
            return "the model gives neither probabilities nor decision values"
        if self.needs == "proba" and batch.predictions.score_kind != "proba":
            return "the model gives no probabilities"
        if self.two_classes_only and batch.context.positive is None:
            return f"{self.name} is for two classes"
        if self.uses_costs and batch.context.costs is None:
            return "no costs are given for this data set"
        if not self.takes_weights and not are_equal(batch.rows.score_weight):
            return (
                f"the rows have weights, and {self.name} takes none; give its function a parameter "
                "`sample_weight`, or set weight_use=fit to score without weights"
            )
        return ""

    def _compute(self, batch: Batch) -> np.ndarray:
        if self.formula:
            return self.formula(batch)
        if self.of_classes:
            return self.of_classes(batch, batch.context.reported).mean(axis=1)
        assert self.loss is not None
        return self.from_loss(self.loss.mean(batch), batch)


class MetricError(Exception):
    """An extra metric raised on some subsets. `values` holds the scores of the others, and NaN."""

    def __init__(self, message: str, values: np.ndarray) -> None:
        super().__init__(message)
        self.values = values


def per_class_name(metric: str, label: str) -> str:
    """Return the name of a metric's value for one class against the rest, such as `recall[setosa]`."""
    return f"{metric}[{label}]"
