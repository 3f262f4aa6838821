"""Fitting untuned models on one split: alone, or together where a shortcut applies."""

from __future__ import annotations

import copy
import inspect
import random
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.shortcuts.shortcut import Shortcut
from foldwise.engine.split_data import SplitData
from foldwise.formatting import redact
from foldwise.models.model import Model
from foldwise.models.preparation import Preparer
from foldwise.models.user_code import is_user_file
from foldwise.predictions import Predictions

MAX_MESSAGE_LENGTH = 500
MAX_WARNINGS = 10

# Called with the positions of the models that are about to be worked on, so that a supervisor knows
# which to blame for a crash, and when to start the clock; and with whether the work is a shortcut's.
Announce = Callable[[Sequence[int], bool], None]

_validated: weakref.WeakSet[Model] = weakref.WeakSet()


class FitError(Exception):
    """A fit cannot go on. The message is the whole reason."""


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model in the worker, after its fit. Without `predictions` it failed, for `reason`."""

    predictions: Predictions | None = None  # of the split's `predict_rows`
    reason: str = ""
    estimator: Any = None  # None where a shortcut never built one
    preparer: Preparer | None = None
    size: tuple[float, str] = (np.nan, "")  # given by a shortcut, in place of the estimator
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    alone: bool = True
    chosen: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def fit_models(
    models: Sequence[Model], data: SplitData, announce: Announce
) -> Iterator[tuple[int, FittedModel]]:
    """Yield each model's position and its fit, in the order in which they end."""
    for shortcut, members in group_models(models, data.split, data.context):
        left = dict.fromkeys(members)
        if shortcut is not None:
            announce(members, True)
            for position, fitted in _fit_together(shortcut, models, members, data):
                del left[position]
                yield position, fitted
        for position in left:
            announce([position], False)
            yield position, fit_alone(models[position], data)


def fit_alone(model: Model, data: SplitData) -> FittedModel:
    """Fit one model and predict. Its error, or its warnings, are part of the result."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            fitted = _fit(model, data)
        except (Exception, SystemExit) as error:
            fitted = FittedModel(reason=describe_error(error))
    return replace(fitted, warnings=_describe_warnings(caught)) if caught else fitted


def describe_error(error: BaseException) -> str:
    """Return the error on one line, with the last place in the user's own code that it passed through."""
    name, message = type(error).__name__, _one_line(error)
    if isinstance(error, MemoryError):
        name, message = "MemoryError", f"ran out of memory. {message}".strip()
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return redact(f"{name}: {message}{place}" if message else name + place)


def distinct_warnings(messages: Iterable[str]) -> tuple[str, ...]:
    """Return the first few different messages."""
    return tuple(dict.fromkeys(messages))[:MAX_WARNINGS]


def _fit(model: Model, data: SplitData) -> FittedModel:
    inputs, context, trusted = data.preprocessed(model.preparation), data.context, _is_trusted(model)
    estimator = copy.copy(model.estimator) if trusted else clone(model.estimator)
    X_train, X_predict = inputs.X_train, inputs.X_predict
    if not trusted:  # the next model shares these arrays
        X_train, X_predict = copy.deepcopy((X_train, X_predict))
    params = _fit_params(estimator, data)
    if hasattr(estimator, "warm_up"):
        estimator.warm_up()
    if not trusted:  # for code that draws from the global generators
        random.seed(context.seed)
        np.random.seed(context.seed)
    validated = trusted and context.share and model in _validated
    finite = validated and data.source.complete and not model.preparation.emits_nan
    with sklearn.config_context(skip_parameter_validation=validated, assume_finite=finite):
        start = time.process_time()
        estimator.fit(X_train, data.y.copy(), **params)
        fit_seconds = time.process_time() - start
        predictions, predict_seconds = data.predict(estimator, X_predict)
    _validated.add(model)
    if len(data.predict_rows) != len(data.split.test):  # the time would not be that of the test rows
        start = time.process_time()
        estimator.predict(X_predict[: len(data.split.test)])
        predict_seconds = time.process_time() - start
    return FittedModel(
        predictions,
        estimator=estimator,
        preparer=inputs.preparer,
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
    )


def _fit_together(
    shortcut: Shortcut, models: Sequence[Model], members: Sequence[int], data: SplitData
) -> list[tuple[int, FittedModel]]:
    """Return the fits that the shortcut serves. If it fails there are none, and each meets its own error."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            served = list(shortcut.predict_all([models[position] for position in members], data))
        except Exception:
            return []
    common = FittedModel(alone=False, warnings=_describe_warnings(caught))
    return [
        (
            members[shared.position],
            replace(common, predictions=shared.predictions, estimator=shared.estimator, size=shared.size),
        )
        for shared in served
    ]


def _is_trusted(model: Model) -> bool:
    """Return whether it is scikit-learn's own estimator with nothing inside, so it leaves its input alone."""
    return (
        type(model.estimator).__module__.startswith("sklearn.")
        and model.preparation.encode != "none"
        and all(
            isinstance(value, str | int | float | None) and not (name.startswith("copy") and value is False)
            for name, value in vars(model.estimator).items()
        )
    )


def _fit_params(estimator: Any, data: SplitData) -> dict[str, Any]:
    """Return the per-row arguments of `fit`: those of the training rows' data that the estimator asks for.

    One that splits its training rows learns in this way which of them belong together.
    """
    prefix, final = "", estimator
    if hasattr(estimator, "steps"):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return {}  # the rows that reach the last step are no longer these
        prefix, final = f"{estimator.steps[-1][0]}__", estimator.steps[-1][1]
    offered = {"groups": data.row_data.groups}
    return {
        prefix + name: values.copy()
        for name, values in offered.items()
        if values is not None and name in inspect.signature(final.fit).parameters
    }


def _describe_warnings(caught: Sequence[warnings.WarningMessage]) -> tuple[str, ...]:
    return distinct_warnings(
        redact(f"{warning.category.__name__}: {_one_line(warning.message)}") for warning in caught
    )


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:MAX_MESSAGE_LENGTH]
