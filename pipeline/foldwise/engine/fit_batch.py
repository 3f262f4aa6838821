"""All that happens to the models of one split in a worker: fit or tune, decide, probe, and measure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from foldwise.engine.fitting import Announce, FitError, FittedModel, describe_error, fit_models
from foldwise.engine.split_data import SplitData
from foldwise.engine.tuning import apply_decision, fit_tuned
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.models.size import model_bytes, model_size
from foldwise.predictions import FitResult


def fit_batch(
    models: Sequence[Model], data: SplitData, announce: Announce
) -> Iterator[tuple[int, FitResult]]:
    """Yield each model's position and its result, in the order in which they end."""
    untuned = [position for position, model in enumerate(models) if not model.is_tuned]

    def announce_untuned(members: Sequence[int], shared: bool) -> None:
        announce([untuned[member] for member in members], shared)

    for member, fitted in fit_models([models[position] for position in untuned], data, announce_untuned):
        yield untuned[member], _finish(models[untuned[member]], fitted, data)
    for position, model in enumerate(models):
        if model.is_tuned:
            announce([position], False)
            try:
                fitted = fit_tuned(model, data, partial(announce, [position]))
            except Exception as error:
                fitted = FittedModel(reason=_reason(error))
            yield position, _finish(model, fitted, data)


def _finish(model: Model, fitted: FittedModel, data: SplitData) -> FitResult:
    """Apply the model's decision rule, run the probes, and keep what outlives the estimator."""
    if fitted.predictions is None:
        return FitResult("failed", fitted.reason, warnings=fitted.warnings)
    try:
        fitted = apply_decision(fitted, model.decision, data.context.metric_context)
        extras = {probe.name: probe.examine(model, fitted, data) for probe in data.context.probes}
    except Exception as error:
        return FitResult("failed", _reason(error))
    predictions, tested = fitted.predictions, len(data.split.test)
    assert predictions is not None
    size, unit = fitted.size if fitted.estimator is None else model_size(fitted.estimator)
    return FitResult(
        test=predictions.take(slice(tested)),
        train=predictions.take(slice(tested, None)) if len(predictions) > tested else None,
        alone=fitted.alone,
        fit_seconds=fitted.fit_seconds,
        predict_seconds=fitted.predict_seconds if np.isfinite(fitted.fit_seconds) else np.nan,
        model_size=size,
        size_unit=unit,
        model_bytes=np.nan if fitted.estimator is None else model_bytes(fitted.estimator),
        chosen=fitted.chosen,
        warnings=fitted.warnings,
        left_out=fitted.left_out,
        extras=extras,
    )


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, FitError | InputError) else describe_error(error)
