"""A worker's part in tuning: the inner fits, the final fit of what was chosen, and decision rules."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from foldwise.engine.choosing import deciding, split_score
from foldwise.engine.fitting import Announce, FittedModel, fit_alone, fit_models
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import Inner, Refit
from foldwise.metrics.batch import MetricContext
from foldwise.models import decisions
from foldwise.models.model import Decision
from foldwise.predictions import FitResult, Predictions
from foldwise.scoring.design import Design


def inner_result(fitted: FittedModel, inner: Inner, design: Design) -> FitResult:
    """Return no more of an inner fit than the choice needs. `design` has its one split."""
    if (predictions := fitted.predictions) is None:
        return FitResult("failed", fitted.reason, warnings=fitted.warnings, left_out=fitted.left_out)
    score, kept = np.nan, None
    if inner.metric is not None:
        score = split_score(predictions, design, inner.metric, inner.decision)
    else:
        y_pred, classes = predictions.y_pred, design.context.classes
        y_pred = y_pred.astype(np.min_scalar_type(classes)) if classes else y_pred
        kept = Predictions(y_pred) if inner.keeps == "y_pred" else replace(predictions, y_pred=y_pred)
    return FitResult(
        test=kept,
        score=score,
        alone=fitted.alone,
        fit_seconds=fitted.fit_seconds,
        predict_seconds=fitted.predict_seconds,
        warnings=fitted.warnings,
        left_out=fitted.left_out,
    )


def fit_chosen(refit: Refit, data: SplitData, announce: Announce) -> FittedModel:
    """Fit the chosen candidate on the whole training set, and give it its calibration and threshold."""
    [(shortcut, _)] = group_models([refit.candidate], data.split, data.context)
    if shortcut is not None and shortcut.keeps_time:  # its inner fits on this split have no time either
        [(_, fitted)] = fit_models([refit.candidate], data, announce)
    else:
        announce([0], False)
        fitted = fit_alone(refit.candidate, data)
    if refit.threshold is not None:
        fitted = replace(fitted, chosen=fitted.chosen | {"threshold": refit.threshold})
    if refit.calibration is None or fitted.predictions is None:
        return fitted
    readout = fitted.readout and replace(fitted.readout, calibration=refit.calibration)
    return replace(fitted, predictions=refit.calibration.apply(fitted.predictions), readout=readout)


def apply_decision(fitted: FittedModel, decision: Decision | None, context: MetricContext) -> FittedModel:
    """Return `fitted` with the labels that `decision` gives. A tuned threshold is in `fitted.chosen`."""
    if decision is None or fitted.predictions is None:
        return fitted
    threshold = fitted.chosen["threshold"] if decision.rule == "tuned" else decision.threshold
    readout = deciding(fitted.readout, fitted.predictions, decision, threshold, context)
    if decision.rule == "min_cost" and context.costs is not None and context.positive is not None:
        threshold = decisions.least_cost_threshold(context.costs, context.positive)
    chosen = fitted.chosen | ({} if threshold is None else {"threshold": threshold})
    predictions = readout.decide(fitted.predictions)
    return replace(fitted, predictions=predictions, readout=fitted.readout and readout, chosen=chosen)
