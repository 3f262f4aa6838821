"""From a batch to one outcome for each of its models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from foldwise.engine.fitting import Announce, Fit, describe_error, fit_models
from foldwise.engine.rows import Rows
from foldwise.engine.tuning import TuningError, decided, fit_tuned
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.models.size import model_bytes, model_size
from foldwise.predictions import FitResult


def run_batch(models: Sequence[Model], rows: Rows, announce: Announce) -> Iterator[tuple[int, Fit]]:
    """Each model's position and its fit, tuned and with its decision rule applied."""
    plain = [position for position, model in enumerate(models) if not model.is_tuned]
    fits = fit_models(
        [models[i] for i in plain], rows, lambda some, shared: announce([plain[i] for i in some], shared)
    )
    for index, fit in fits:
        try:
            fit = decided(fit, models[plain[index]].decision, rows.setup)
        except TuningError as error:
            fit = Fit(reason=str(error))
        yield plain[index], fit
    for position, model in enumerate(models):
        if model.is_tuned:
            announce([position], False)
            try:
                fit = decided(
                    fit_tuned(model, rows, partial(announce, [position])), model.decision, rows.setup
                )
            except (TuningError, InputError) as error:
                fit = Fit(reason=str(error))
            except Exception as error:
                fit = Fit(reason=describe_error(error))
            yield position, fit


def to_outcome(fit: Fit, rows: Rows) -> FitResult:
    if fit.prediction is None:
        return FitResult("failed", fit.reason, warnings=fit.warnings)
    tested = len(rows.split.test)
    size, unit = fit.size if fit.estimator is None else model_size(fit.estimator)
    return FitResult(
        test=fit.prediction.take(slice(tested)),
        train=fit.prediction.take(slice(tested, None)) if len(fit.prediction) > tested else None,
        alone=fit.alone,
        fit_seconds=fit.seconds,
        predict_seconds=fit.predict_seconds if fit.alone else np.nan,
        model_size=size,
        size_unit=unit,
        model_bytes=np.nan if fit.estimator is None else model_bytes(fit.estimator),
        chosen=fit.chosen,
        warnings=fit.warnings,
    )
