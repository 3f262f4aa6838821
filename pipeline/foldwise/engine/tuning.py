"""Choosing hyperparameters and thresholds by resampling within the training rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from foldwise.engine.fitting import FitError, FittedModel, distinct_warnings, fit_alone, fit_models
from foldwise.engine.split_data import SplitData
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models import decisions
from foldwise.models.model import Decision, Model
from foldwise.predictions import Predictions
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.scheme import Traits
from foldwise.resampling.split import Split
from foldwise.scoring.aggregate import aggregate
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.design import Design

# Called as each piece of work starts, with whether it is a shortcut's. It restarts the `timeout`.
Heartbeat = Callable[[bool], None]


def fit_tuned(model: Model, data: SplitData, heartbeat: Heartbeat) -> FittedModel:
    """Choose a candidate and a threshold by inner resampling, then refit. The time includes inner fits."""
    candidates, context = model.candidates or (model,), data.context
    splits = inner_splits(model.inner, context.resampling, data.dataset, data.train, data.y, context.seed)
    fits = _inner_fits(candidates, splits, data, heartbeat)
    start = time.process_time()
    best, threshold = _choose(model, fits, _inner_design(splits, data), model.tuning_metric or context.metric)
    seconds = time.process_time() - start
    heartbeat(False)
    final = fit_alone(candidates[best], data)
    inner = [fitted for of_candidate in fits for fitted in of_candidate]
    seconds += sum(fitted.fit_seconds + fitted.predict_seconds for fitted in inner if not fitted.reason)
    skipped = [f"A setting was left out of the tuning: {fitted.reason}" for fitted in inner if fitted.reason]
    warned = [message for fitted in inner for message in fitted.warnings]
    return replace(
        final,
        fit_seconds=final.fit_seconds + seconds,
        alone=all(fitted.alone for fitted in inner),
        chosen=candidates[best].setting | ({} if threshold is None else {"threshold": threshold}),
        warnings=distinct_warnings([*final.warnings, *skipped, *warned]),
    )


def apply_decision(fitted: FittedModel, decision: Decision | None, context: MetricContext) -> FittedModel:
    """Return `fitted` with the labels that `decision` gives. A tuned threshold is in `fitted.chosen`."""
    if decision is None or fitted.predictions is None:
        return fitted
    threshold = fitted.chosen["threshold"] if decision.rule == "tuned" else decision.threshold
    predictions = _relabel(fitted.predictions, decision, threshold, context)
    if decision.rule == "min_cost" and context.costs is not None and context.positive is not None:
        threshold = decisions.least_cost_threshold(context.costs, context.positive)
    chosen = fitted.chosen | ({} if threshold is None else {"threshold": threshold})
    return replace(fitted, predictions=predictions, chosen=chosen)


def _relabel(
    predictions: Predictions, decision: Decision, threshold: float | None, context: MetricContext
) -> Predictions:
    y_score = predictions.y_score
    if y_score is None or (decision.rule == "min_cost" and predictions.score_kind != "proba"):
        raise FitError("`decide` needs probabilities, and the fitted model gives none")
    if decision.rule == "min_cost":
        assert context.costs is not None
        return replace(predictions, y_pred=decisions.least_cost_labels(y_score, context.costs))
    assert threshold is not None and context.positive is not None
    return replace(predictions, y_pred=decisions.threshold_labels(y_score, threshold, context.positive))


def _inner_fits(
    candidates: Sequence[Model], splits: Sequence[Split], data: SplitData, heartbeat: Heartbeat
) -> list[list[FittedModel]]:
    """Return each candidate's fit on each split, without its estimator."""
    training = data.training_dataset()
    fits: list[list[FittedModel]] = [[] for _ in candidates]
    for split in splits:
        inner = SplitData(training, split, data.context)
        for position, fitted in fit_models(candidates, inner, lambda _, shared: heartbeat(shared)):
            fits[position].append(replace(fitted, estimator=None, preparer=None))
    return fits


def _inner_design(splits: Sequence[Split], data: SplitData) -> Design:
    """Treat the inner splits as the folds of one cross-validation, whatever scheme drew them."""
    # Macro averages cover the classes of the training rows; the test rows must have no influence.
    present = None if data.train_classes is None else tuple(data.train_classes.tolist())
    folds = [replace(split, repeat=0, fold=fold) for fold, split in enumerate(splits)]
    context = replace(data.context.metric_context, present=present)
    return Design(data.row_data, folds, Traits(test=None, time_ordered=False), context)


def _choose(
    model: Model, fits: Sequence[Sequence[FittedModel]], design: Design, metric: Metric
) -> tuple[int, float | None]:
    """Return the best candidate (the first among equals, as in scikit-learn), and its tuned threshold."""
    stacked, thresholds = {}, {}
    for position, of_candidate in enumerate(fits):
        parts = [fitted.predictions for fitted in of_candidate if fitted.predictions is not None]
        if len(parts) == len(design.outer):
            joined = Predictions.concatenate(parts)
            stacked[position], thresholds[position] = _decide_inner(joined, model.decision, design)
    if not stacked:
        raise FitError(next(fitted.reason for fitted in fits[0] if fitted.reason))
    if len(fits) == 1:
        return 0, thresholds[0]
    scores = _candidate_scores(metric, list(stacked.values()), design)
    if np.isnan(scores).all():
        raise FitError(
            f"{metric.name} is undefined within these training rows. Set tuning: {{metric: ...}} to another"
        )
    best = list(stacked)[int(np.nanargmax(scores if metric.higher_is_better else -scores))]
    return best, thresholds[best]


def _decide_inner(
    predictions: Predictions, decision: Decision | None, design: Design
) -> tuple[Predictions, float | None]:
    """Apply `decision` to one candidate's inner predictions, and return its threshold if that is tuned."""
    if decision is None:
        return predictions, None
    if decision.rule != "tuned" or predictions.y_score is None:
        return _relabel(predictions, decision, decision.threshold, design.context), None
    threshold = decisions.best_threshold(decision, design.batch(predictions))
    return _relabel(predictions, decision, threshold, design.context), threshold


def _candidate_scores(metric: Metric, candidates: Sequence[Predictions], design: Design) -> np.ndarray:
    """Return each candidate's score by the summary's rule.

    A choice must be made, so a split on which a user's metric raises counts as undefined; and where the
    summary would have no value, the candidates' pooled figures decide.
    """
    scorers = (CellScorer(design, CellResult(test=predictions)) for predictions in candidates)
    scores = aggregate([replace(scorer.score(metric), problem="") for scorer in scorers], design)
    values = np.array([score.value for score in scores])
    return np.array([score.pooled for score in scores]) if np.isnan(values).any() else values
