"""Choosing settings and thresholds by resampling within the training rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from foldwise.engine.fitting import Fit, fit_alone, fit_models
from foldwise.engine.rows import Rows
from foldwise.engine.work import Setup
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


class TuningError(Exception):
    """No setting could be chosen."""


def fit_tuned(model: Model, rows: Rows, heartbeat: Callable[[bool], None]) -> Fit:
    """Its time covers the inner fits too. Each of them has its own `timeout`, through `heartbeat`."""
    candidates = model.candidates or (model,)
    splits = inner_splits(
        model.inner, rows.setup.resampling, rows.dataset, rows.train, rows.y, rows.setup.seed
    )
    fits = _inner_fits(candidates, splits, rows, heartbeat)
    start = time.process_time()
    best, threshold = _choose(model, fits, splits, rows)
    choosing = time.process_time() - start
    heartbeat(False)
    final = fit_alone(candidates[best], rows)
    every = [fit for of_candidate in fits for fit in of_candidate]
    alone = all(fit.alone for fit in every)
    spent = choosing + sum(fit.seconds + fit.predict_seconds for fit in every if fit.prediction is not None)
    skipped = [f"A setting was left out of the tuning: {fit.reason}" for fit in every if fit.reason]
    messages = [*final.warnings, *skipped, *(text for fit in every for text in fit.warnings)]
    return replace(
        final,
        seconds=final.seconds + spent if alone else np.nan,
        alone=alone,
        chosen=candidates[best].setting | ({} if threshold is None else {"threshold": threshold}),
        warnings=tuple(dict.fromkeys(messages))[:10],
    )


def decided(fit: Fit, decision: Decision | None, setup: Setup) -> Fit:
    """`fit` with the labels that `decision` gives. A tuned threshold is taken from `fit.chosen`."""
    if decision is None or fit.prediction is None:
        return fit
    threshold = fit.chosen["threshold"] if decision.rule == "tuned" else decision.threshold
    prediction = fit.prediction
    y_pred = _labels(decision, threshold, prediction.y_score, prediction.score_kind, setup)
    costs, positive = setup.context.costs, setup.context.positive
    if decision.rule == "min_cost" and costs is not None and positive is not None:
        threshold = decisions.least_cost_threshold(costs, positive)
    chosen = fit.chosen | ({} if threshold is None else {"threshold": threshold})
    return replace(fit, prediction=replace(prediction, y_pred=y_pred), chosen=chosen)


def _labels(
    decision: Decision, threshold: float | None, y_score: np.ndarray | None, kind: str, setup: Setup
) -> np.ndarray:
    if y_score is None or (decision.rule == "min_cost" and kind != "proba"):
        raise TuningError("`decide` needs probabilities, and the fitted model gives none")
    if decision.rule == "min_cost":
        assert setup.context.costs is not None
        return decisions.least_cost_labels(y_score, setup.context.costs)
    assert threshold is not None and setup.context.positive is not None
    return decisions.threshold_labels(y_score, threshold, setup.context.positive)


def _inner_fits(
    candidates: Sequence[Model], splits: Sequence[Split], rows: Rows, heartbeat: Callable[[bool], None]
) -> list[list[Fit]]:
    training = rows.training_data()
    fits: list[list[Fit]] = [[] for _ in candidates]
    for split in splits:
        inner = Rows(training, split, rows.setup)
        for position, fit in fit_models(candidates, inner, lambda _, shared: heartbeat(shared)):
            fits[position].append(replace(fit, estimator=None, preparer=None))
    return fits


def _choose(
    model: Model, fits: Sequence[Sequence[Fit]], splits: Sequence[Split], rows: Rows
) -> tuple[int, float | None]:
    """The best candidate (the first among equals, as in scikit-learn), and its threshold if one is tuned."""
    design = _inner_design(splits, rows)
    stacked, thresholds = {}, {}
    for position, of_candidate in enumerate(fits):
        parts = [fit.prediction for fit in of_candidate if fit.prediction is not None]
        if len(parts) == len(splits):
            stacked[position], thresholds[position] = _decide_inner(
                Predictions.concatenate(parts), design.test.data.y, model.decision, rows.setup
            )
    if not stacked:
        raise TuningError(next(fit.reason for fit in fits[0] if fit.reason))
    if len(fits) == 1:
        return 0, thresholds[0]
    metric = model.tuning_metric or rows.setup.metric
    scores = _candidate_scores(metric, list(stacked.values()), design)
    if np.isnan(scores).all():
        raise TuningError(
            f"{metric.name} is undefined within these training rows. Set tuning: {{metric: ...}} to another"
        )
    best = list(stacked)[int(np.nanargmax(scores if metric.higher_is_better else -scores))]
    return best, thresholds[best]


def _inner_design(splits: Sequence[Split], rows: Rows) -> Design:
    """Treat the inner splits as the folds of one cross-validation, whatever scheme drew them."""
    # Macro averages cover the classes of the training rows; the test rows must have no influence.
    context = replace(rows.setup.context, present=None if rows.seen is None else tuple(rows.seen.tolist()))
    folds = [replace(split, repeat=0, fold=fold) for fold, split in enumerate(splits)]
    return Design(rows.row_data, folds, Traits(test=None, time_ordered=False), context)


def _decide_inner(
    predictions: Predictions, y_true: np.ndarray, decision: Decision | None, setup: Setup
) -> tuple[Predictions, float | None]:
    """Apply `decision` to one candidate's inner predictions, and return its threshold if that is tuned."""
    if decision is None:
        return predictions, None
    y_score, positive, tuned = predictions.y_score, setup.context.positive, None
    if decision.rule == "tuned" and y_score is not None and positive is not None:
        tuned = decisions.best_threshold(
            decision, y_true == positive, y_score[:, positive], setup.context.costs, positive
        )
    threshold = decision.threshold if tuned is None else tuned
    y_pred = _labels(decision, threshold, y_score, predictions.score_kind, setup)
    return replace(predictions, y_pred=y_pred), tuned


def _candidate_scores(metric: Metric, candidates: Sequence[Predictions], design: Design) -> np.ndarray:
    """Return each candidate's score by the summary's rule.

    A choice must be made, so a split on which a user's metric raises counts as undefined; and where the
    summary would have no value, the candidates' pooled figures decide.
    """
    scorers = (CellScorer(design, CellResult(test=predictions)) for predictions in candidates)
    scores = aggregate([replace(scorer.score(metric), problem="") for scorer in scorers], design)
    values = np.array([score.value for score in scores])
    return np.array([score.pooled for score in scores]) if np.isnan(values).any() else values
