"""The rule that chooses hyperparameters, a calibration and a threshold from a training set's inner fits."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from foldwise.data.dataset import RowData
from foldwise.engine.fitting import FitError
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models import decisions
from foldwise.models.calibration import Calibration
from foldwise.models.model import Decision, Model
from foldwise.models.readout import Readout
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.scheme import Traits
from foldwise.resampling.split import Split
from foldwise.scoring.aggregate import aggregate
from foldwise.scoring.cell import CellResult, CellScorer, SplitScores
from foldwise.scoring.design import Design


@dataclass(eq=False)
class Trial:
    """A candidate with its fits on the first inner splits."""

    model: Model
    fits: list[FitResult] = field(default_factory=list)

    @property
    def failure(self) -> FitResult | None:
        """Its first fit that failed. With one, it cannot be chosen."""
        return next((fit for fit in self.fits if fit.status != "ok"), None)

    @property
    def name(self) -> str:
        return f"The setting {', '.join(f'{key}={value}' for key, value in self.model.setting.items())}"


@dataclass(frozen=True, eq=False)
class Assessed:
    """A trial with what is learned from its fits."""

    trial: Trial
    scores: SplitScores | None  # None where there is nothing to choose among
    calibration: Calibration | None = None
    threshold: float | None = None  # if it is tuned
    row_losses: np.ndarray | None = None  # weighted, where each split tests one row

    @property
    def gains(self) -> np.ndarray:
        """What a race compares on each split, where more is better.

        The score of one row will not do: its RMSE is its absolute error, and its weight cancels.
        """
        assert self.scores is not None
        if self.row_losses is not None:
            return -self.row_losses
        return self.scores.splits if self.scores.metric.higher_is_better else -self.scores.splits


def inner_design(row_data: RowData, splits: Sequence[Split], context: MetricContext) -> Design:
    """Treat the inner splits of these training rows as one cross-validation, whatever scheme drew them."""
    # Macro averages cover the classes of the training rows; the test rows must have no influence.
    present = tuple(np.flatnonzero(np.bincount(row_data.y)).tolist()) if context.classes else None
    folds = [replace(split, repeat=0, fold=fold) for fold, split in enumerate(splits)]
    return Design(row_data, folds, Traits(test=None, time_ordered=False), replace(context, present=present))


def split_score(predictions: Predictions, design: Design, metric: Metric, decision: Decision | None) -> float:
    """Return the score on the one split of `design`; NaN if the choice will need the predictions."""
    try:
        scores = _score(_decide(predictions, decision, design)[0], design, metric)
    except FitError:
        return math.nan
    return math.nan if scores.problem or scores.pooled_with_undefined else float(scores.splits[0])


def scores_suffice(model: Model, design: Design, metric: Metric) -> bool:
    """Return whether the score of each split is likely to settle the choice, without the predictions.

    It does not where they must be pooled, as for a metric that a constant prediction leaves undefined.
    """
    if model.calibration or (model.decision is not None and model.decision.rule == "tuned"):
        return False
    if metric.source:  # the user's code is not tried on made-up predictions
        tried = [_unpooled(metric, np.zeros(len(design.outer)))]
    else:
        found = (_score(constant, design, metric) for constant in _constant_predictions(design))
        tried = [replace(scores, repeats=np.array([math.nan])) for scores in found]
    return not np.isnan(values_of(tried, design)).any()


def assess(trial: Trial, design: Design, metric: Metric | None, decision: Decision | None) -> Assessed:
    """Score a trial that has a fit on each split of `design`, after calibrating and deciding."""
    fits = trial.fits[: len(design.outer)]
    parts = [fit.test for fit in fits if fit.test is not None]
    if not parts:
        assert metric is not None
        return Assessed(trial, _unpooled(metric, np.array([fit.score for fit in fits])))
    predictions, calibration, tested = Predictions.concatenate(parts), None, design.test.data
    if trial.model.calibration and design.context.present is not None:
        with _one_thread():
            classes = np.array(design.context.present)
            calibration = Calibration.fit(
                trial.model.calibration, predictions, tested.y, tested.fit_weight, classes
            )
        predictions = calibration.apply(predictions)
    predictions, threshold = _decide(predictions, decision, design)
    if metric is None:
        return Assessed(trial, None, calibration, threshold)
    scores = _score(predictions, design, metric)
    return Assessed(trial, scores, calibration, threshold, _row_losses(predictions, design, scores))


def values_of(scored: Sequence[SplitScores], design: Design) -> np.ndarray:
    """Return each candidate's score by the summary's rule. All are NaN if that needs absent predictions.

    A choice must be made, so a split on which a user's metric raises counts as undefined; and where the
    summary would have no value, the candidates' pooled figures decide.
    """
    scores = aggregate([replace(one, problem="") for one in scored], design)
    values = np.array([score.value for score in scores])
    return np.array([score.pooled for score in scores]) if np.isnan(values).any() else values


def choose(assessed: Sequence[Assessed], values: np.ndarray, metric: Metric) -> tuple[Assessed, list[str]]:
    """Return the best (the first among equals, as in scikit-learn), and where the metric raised an error."""
    if np.isnan(values).all():
        raise FitError(
            f"{metric.name} is undefined within these training rows. Set tuning: {{metric: ...}} to another"
        )
    errors = [
        f"{one.trial.name} was not scored on every inner split: {one.scores.problem}"
        for one in assessed
        if one.scores and one.scores.problem
    ]
    return assessed[int(np.nanargmax(values if metric.higher_is_better else -values))], errors


def deciding(
    readout: Readout | None,
    predictions: Predictions,
    decision: Decision,
    threshold: float | None,
    context: MetricContext,
) -> Readout:
    """Return `readout`, or a bare one, with the decision's rule, after checking that it has its scores."""
    by_cost = decision.rule == "min_cost"
    if predictions.y_score is None or (by_cost and predictions.score_kind != "proba"):
        raise FitError("`decide` needs probabilities, and the fitted model gives none")
    return replace(
        readout or Readout(predictions.y_score.shape[1], None),
        positive=context.positive,
        threshold=threshold,
        costs=context.costs if by_cost else None,
    )


def _decide(
    predictions: Predictions, decision: Decision | None, design: Design
) -> tuple[Predictions, float | None]:
    """Apply `decision` to one candidate's inner predictions, and return its threshold if that is tuned."""
    if decision is None:
        return predictions, None
    tuned = None
    if decision.rule == "tuned" and predictions.y_score is not None:
        tuned = decisions.best_threshold(decision, design.batch(predictions))
    threshold = decision.threshold if tuned is None else tuned
    return deciding(None, predictions, decision, threshold, design.context).decide(predictions), tuned


def _score(predictions: Predictions, design: Design, metric: Metric) -> SplitScores:
    return CellScorer(design, CellResult(test=predictions)).score(metric)


def _row_losses(predictions: Predictions, design: Design, scores: SplitScores) -> np.ndarray | None:
    metric, tested = scores.metric, design.test.data
    lacks_proba = metric.needs == "proba" and predictions.score_kind != "proba"
    if not design.leaves_one_out or metric.loss is None or scores.problem or lacks_proba:
        return None
    losses = metric.loss.of_rows(tested.y, predictions, design.context)
    return losses if tested.score_weight is None else losses * tested.score_weight


def _unpooled(metric: Metric, splits: np.ndarray) -> SplitScores:
    return SplitScores(metric, splits, repeats=np.array([math.nan]))


def _constant_predictions(design: Design) -> list[Predictions]:
    rows, context = len(design.test.row), design.context
    if not context.classes:
        return [Predictions(np.full(rows, design.row_data.y.mean()))]
    even = np.broadcast_to(1 / context.classes, (rows, context.classes))
    return [Predictions(np.full(rows, context.averaged[end]), even, "proba") for end in (0, -1)]


def _one_thread() -> contextlib.AbstractContextManager[Any]:
    """Run BLAS as a worker does, since the order of its sums depends on the number of threads."""
    limit: contextlib.AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
