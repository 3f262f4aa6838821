"""All that happens to the models of one split in a worker: fit, decide, probe, and measure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from foldwise.engine.choosing import inner_design
from foldwise.engine.fitting import Announce, FitError, FittedModel, describe_error, fit_models
from foldwise.engine.split_data import SplitData
from foldwise.engine.tuning import apply_decision, fit_chosen, inner_result
from foldwise.engine.work import Inner, Refit
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.models.size import model_bytes, model_size
from foldwise.predictions import FitResult


def fit_batch(
    work: Sequence[Model | Refit], data: SplitData, announce: Announce
) -> Iterator[tuple[int, FitResult]]:
    """Yield the position and the result of each untuned model, in the order in which they end; or a refit."""
    match work:
        case [Refit() as refit]:
            try:
                fitted = fit_chosen(refit, data, announce)
            except Exception as error:
                fitted = FittedModel(reason=reason_of(error))
            yield 0, _finish(refit.tuned, fitted, data)
        case _:
            models = cast(Sequence[Model], work)
            for position, fitted in fit_models(models, data, announce):
                yield position, _finish(models[position], fitted, data)


def fit_inner_batch(
    candidates: Sequence[Model], inner: Inner, data: SplitData, announce: Announce
) -> Iterator[tuple[int, FitResult]]:
    """The same for a search's candidates, where `data` is an inner split of a training set."""
    design = inner_design(data.dataset.row_data, [data.split], data.context.metric_context)
    for position, fitted in fit_models(candidates, data, announce):
        try:
            result = inner_result(fitted, inner, design)
        except Exception as error:
            result = FitResult("failed", reason_of(error))
        yield position, result


def _finish(model: Model, fitted: FittedModel, data: SplitData) -> FitResult:
    """Apply the model's decision rule, run the probes, and keep what outlives the estimator."""
    if fitted.predictions is None:
        return FitResult("failed", fitted.reason, warnings=fitted.warnings)
    try:
        fitted = apply_decision(fitted, model.decision, data.context.metric_context)
        extras = {probe.name: probe.examine(model, fitted, data) for probe in data.context.probes}
    except Exception as error:
        return FitResult("failed", reason_of(error))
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


def reason_of(error: Exception) -> str:
    """Return why a fit failed. Our own errors are whole reasons."""
    return str(error) if isinstance(error, FitError | InputError) else describe_error(error)
