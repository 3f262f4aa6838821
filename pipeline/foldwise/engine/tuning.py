"""Choosing hyperparameters, calibrations and thresholds by resampling within the training rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.engine.fitting import FitError, FittedModel, distinct_warnings, fit_alone, fit_models
from foldwise.engine.shortcuts.catalog import typical_split
from foldwise.engine.split_data import SplitData
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models import decisions
from foldwise.models.calibration import Calibration
from foldwise.models.clock import work_seconds
from foldwise.models.model import Decision, Model
from foldwise.models.readout import Readout
from foldwise.predictions import Predictions
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.scheme import Traits
from foldwise.resampling.split import Split
from foldwise.scoring.aggregate import aggregate
from foldwise.scoring.cell import CellResult, CellScorer, SplitScores
from foldwise.scoring.design import Design

# Called as each piece of work starts, with whether it is a shortcut's. It restarts the `timeout`.
Heartbeat = Callable[[bool], None]


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A candidate whose inner fits all succeeded, with what is learned from their predictions."""

    model: Model
    predictions: Predictions  # of the inner test rows, calibrated and decided
    calibration: Calibration | None
    threshold: float | None  # if it is tuned


def fit_tuned(model: Model, data: SplitData, heartbeat: Heartbeat) -> FittedModel:
    """Choose a candidate, its calibration and its threshold by inner resampling, then refit.

    The time includes the inner fits. Where a shortcut served some, it is known only on the timed split.
    """
    models, context = model.candidates or (model,), data.context
    splits = inner_splits(model.inner, context.resampling, data.dataset, data.train, data.y, context.seed)
    fits = _inner_fits(models, splits, data, heartbeat)
    start, design = work_seconds(), _inner_design(splits, data)
    candidates, failures = _candidates(models, fits, model.decision, design, data)
    best, unscored = _choose(candidates, design, model.tuning_metric or context.metric)
    seconds = work_seconds() - start
    heartbeat(False)
    final = _calibrated(fit_alone(best.model, data), best.calibration)
    inner = [fitted for of_candidate in fits for fitted in of_candidate]
    seconds += sum(_inner_seconds(of_candidate, context.is_timed(data.split)) for of_candidate in fits)
    left_out = [*failures, *unscored]
    warned = [message for fitted in inner for message in fitted.warnings]
    return replace(
        final,
        fit_seconds=final.fit_seconds + seconds,
        alone=all(fitted.alone for fitted in inner),
        chosen=best.model.setting | ({} if best.threshold is None else {"threshold": best.threshold}),
        warnings=distinct_warnings([*final.warnings, *left_out, *warned]),
        left_out=distinct_warnings(
            [*left_out, *(cause for one in (final, *inner) for cause in one.left_out)]
        ),
    )


def apply_decision(fitted: FittedModel, decision: Decision | None, context: MetricContext) -> FittedModel:
    """Return `fitted` with the labels that `decision` gives. A tuned threshold is in `fitted.chosen`."""
    if decision is None or fitted.predictions is None:
        return fitted
    threshold = fitted.chosen["threshold"] if decision.rule == "tuned" else decision.threshold
    readout = _deciding(fitted.readout, fitted.predictions, decision, threshold, context)
    if decision.rule == "min_cost" and context.costs is not None and context.positive is not None:
        threshold = decisions.least_cost_threshold(context.costs, context.positive)
    chosen = fitted.chosen | ({} if threshold is None else {"threshold": threshold})
    predictions = readout.decide(fitted.predictions)
    return replace(fitted, predictions=predictions, readout=fitted.readout and readout, chosen=chosen)


def _deciding(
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


def _calibrated(fitted: FittedModel, calibration: Calibration | None) -> FittedModel:
    if calibration is None or fitted.predictions is None or fitted.readout is None:
        return fitted
    readout = replace(fitted.readout, calibration=calibration)
    return replace(fitted, predictions=calibration.apply(fitted.predictions), readout=readout)


def _inner_fits(
    candidates: Sequence[Model], splits: Sequence[Split], data: SplitData, heartbeat: Heartbeat
) -> list[list[FittedModel]]:
    """Return each candidate's fit on each split, without its estimator."""
    training = data.training_dataset()
    timed = typical_split(splits) if data.context.is_timed(data.split) else None
    context = replace(data.context, timed_split=timed)
    fits: list[list[FittedModel]] = [[] for _ in candidates]
    for split in splits:
        inner = SplitData(training, split, context)
        for position, fitted in fit_models(candidates, inner, lambda _, shared: heartbeat(shared)):
            fits[position].append(replace(fitted, estimator=None, preparer=None))
    return fits


def _inner_seconds(fits: Sequence[FittedModel], is_timed: bool) -> float:
    """Return the time of a candidate's inner fits. If `is_timed`, those that have one stand for the rest."""
    seconds = np.array([fitted.fit_seconds + fitted.predict_seconds for fitted in fits if not fitted.reason])
    known = seconds[~np.isnan(seconds)]
    return float(known.mean() * len(seconds) if is_timed and len(known) else seconds.sum())


def _inner_design(splits: Sequence[Split], data: SplitData) -> Design:
    """Treat the inner splits as the folds of one cross-validation, whatever scheme drew them."""
    # Macro averages cover the classes of the training rows; the test rows must have no influence.
    present = None if data.train_classes is None else tuple(data.train_classes.tolist())
    folds = [replace(split, repeat=0, fold=fold) for fold, split in enumerate(splits)]
    context = replace(data.context.metric_context, present=present)
    return Design(data.row_data, folds, Traits(test=None, time_ordered=False), context)


def _candidates(
    models: Sequence[Model],
    fits: Sequence[Sequence[FittedModel]],
    decision: Decision | None,
    design: Design,
    data: SplitData,
) -> tuple[list[_Candidate], list[str]]:
    """Return the candidates that can be chosen, and a message for each of the others."""
    rows = np.concatenate([split.test for split in design.outer])
    tested = data.row_data.take(rows)
    candidates, reasons = [], {}
    for model, of_model in zip(models, fits, strict=True):
        parts = [fitted.predictions for fitted in of_model if fitted.predictions is not None]
        if len(parts) < len(of_model):
            reasons[model] = next(fitted.reason for fitted in of_model if fitted.reason)
            continue
        predictions, calibration = Predictions.concatenate(parts), None
        if model.calibration and data.train_classes is not None:
            calibration = Calibration.fit(
                model.calibration, predictions, tested.y, tested.fit_weight, data.train_classes
            )
            predictions = calibration.apply(predictions)
        predictions, threshold = _decide_inner(predictions, decision, design)
        candidates.append(_Candidate(model, predictions, calibration, threshold))
    if not candidates:
        raise FitError(reasons[models[0]])
    return candidates, [f"{_name(model)} was left out of the tuning: {why}" for model, why in reasons.items()]


def _choose(candidates: Sequence[_Candidate], design: Design, metric: Metric) -> tuple[_Candidate, list[str]]:
    """Return the best (the first among equals, as in scikit-learn), and where the metric raised an error."""
    if len(candidates) == 1:
        return candidates[0], []
    scored = [CellScorer(design, CellResult(test=one.predictions)).score(metric) for one in candidates]
    scores = _candidate_scores(scored, design)
    if np.isnan(scores).all():
        raise FitError(
            f"{metric.name} is undefined within these training rows. Set tuning: {{metric: ...}} to another"
        )
    errors = [
        f"{_name(candidate.model)} was not scored on every inner split: {found.problem}"
        for candidate, found in zip(candidates, scored, strict=True)
        if found.problem
    ]
    return candidates[int(np.nanargmax(scores if metric.higher_is_better else -scores))], errors


def _name(candidate: Model) -> str:
    return f"The setting {', '.join(f'{key}={value}' for key, value in candidate.setting.items())}"


def _decide_inner(
    predictions: Predictions, decision: Decision | None, design: Design
) -> tuple[Predictions, float | None]:
    """Apply `decision` to one candidate's inner predictions, and return its threshold if that is tuned."""
    if decision is None:
        return predictions, None
    tuned = None
    if decision.rule == "tuned" and predictions.y_score is not None:
        tuned = decisions.best_threshold(decision, design.batch(predictions))
    threshold = decision.threshold if tuned is None else tuned
    return _deciding(None, predictions, decision, threshold, design.context).decide(predictions), tuned


def _candidate_scores(scored: Sequence[SplitScores], design: Design) -> np.ndarray:
    """Return each candidate's score by the summary's rule.

    A choice must be made, so a split on which a user's metric raises counts as undefined; and where the
    summary would have no value, the candidates' pooled figures decide.
    """
    scores = aggregate([replace(one, problem="") for one in scored], design)
    values = np.array([score.value for score in scores])
    return np.array([score.pooled for score in scores]) if np.isnan(values).any() else values
