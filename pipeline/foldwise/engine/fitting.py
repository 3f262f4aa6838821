"""Fitting plain models on one split: alone, or together where a shortcut applies."""

from __future__ import annotations

import copy
import inspect
import random
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from foldwise.engine.rows import Rows
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.shortcuts.shortcut import Shortcut
from foldwise.formatting import redact
from foldwise.models.fitted import predict
from foldwise.models.model import Model
from foldwise.models.preparation import Preparer
from foldwise.models.user_code import is_user_file
from foldwise.predictions import Predictions

LONGEST_MESSAGE = 500

# Called with the positions of the models that are about to be worked on, so that a supervisor knows
# whom to blame for a crash, and when to start the clock; and with whether the work is a shortcut's.
Announce = Callable[[Sequence[int], bool], None]

_validated: weakref.WeakSet[Model] = weakref.WeakSet()


@dataclass(frozen=True, eq=False)
class Fit:
    """What came of fitting one model. Without a `prediction` it failed, for `reason`."""

    prediction: Predictions | None = None
    reason: str = ""
    estimator: Any = None  # fitted; None where a shortcut never built one
    preparer: Preparer | None = None
    size: tuple[float, str] = (np.nan, "")  # given by a shortcut, in place of the estimator
    seconds: float = np.nan
    predict_seconds: float = np.nan
    alone: bool = True
    chosen: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def fit_models(models: Sequence[Model], rows: Rows, announce: Announce) -> Iterator[tuple[int, Fit]]:
    """Each model's position and its fit, in the order in which they end."""
    for shortcut, members in group_models(models, rows.split, rows.setup):
        left = dict.fromkeys(members)
        if shortcut is not None:
            announce(members, True)
            for position, fit in _fit_together(shortcut, models, members, rows):
                del left[position]
                yield position, fit
        for position in left:
            announce([position], False)
            yield position, fit_alone(models[position], rows)


def fit_alone(model: Model, rows: Rows) -> Fit:
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            fit = _fit(model, rows)
        except (Exception, SystemExit) as error:
            fit = Fit(reason=describe_error(error))
    return replace(fit, warnings=_messages(caught)) if caught else fit


def _fit(model: Model, rows: Rows) -> Fit:
    prepared = rows.prepared(model.preparation)
    plain = _is_plain(model)
    estimator = copy.copy(model.estimator) if plain else clone(model.estimator)
    # Others get a copy, since the next model shares these arrays.
    train, asked = (
        (prepared.train, prepared.asked) if plain else copy.deepcopy((prepared.train, prepared.asked))
    )
    arguments = {} if plain else _fit_arguments(estimator, rows)
    if hasattr(estimator, "warm_up"):
        estimator.warm_up()
    if not plain:  # for code that draws from the global generators
        random.seed(rows.setup.seed)
        np.random.seed(rows.setup.seed)
    known_good = plain and rows.setup.share and model in _validated
    finite = known_good and rows.data.complete and not model.preparation.emits_nan
    with sklearn.config_context(skip_parameter_validation=known_good, assume_finite=finite):
        start = time.process_time()
        estimator.fit(train, rows.y.copy(), **arguments)
        seconds = time.process_time() - start
        prediction, predict_seconds = predict(estimator, asked, rows.seen, len(rows.dataset.classes))
    _validated.add(model)
    if len(rows.asked) != len(rows.split.test):  # the time would not be that of the test rows
        predict_seconds = _time_to_predict(estimator, asked[: len(rows.split.test)])
    return Fit(
        prediction,
        estimator=estimator,
        preparer=prepared.preparer,
        seconds=seconds,
        predict_seconds=predict_seconds,
    )


def _time_to_predict(estimator: Any, X: Any) -> float:
    start = time.process_time()
    estimator.predict(X)
    return time.process_time() - start


def _fit_together(
    shortcut: Shortcut, models: Sequence[Model], members: Sequence[int], rows: Rows
) -> list[tuple[int, Fit]]:
    """The fits that the shortcut serves. If it fails it serves none, and each model meets its own error."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            served = list(shortcut.serve([models[position] for position in members], rows))
        except Exception:
            return []
    messages = _messages(caught)
    return [
        (
            members[one.position],
            Fit(one.prediction, estimator=one.estimator, size=one.size, alone=False, warnings=messages),
        )
        for one in served
    ]


def _is_plain(model: Model) -> bool:
    """One of scikit-learn's own estimators with nothing inside it, which leaves its input as it is."""
    return (
        type(model.estimator).__module__.startswith("sklearn.")
        and model.preparation.encode != "none"
        and all(
            isinstance(value, str | int | float | None) and not (name.startswith("copy") and value is False)
            for name, value in vars(model.estimator).items()
        )
    )


def _fit_arguments(estimator: Any, rows: Rows) -> dict[str, Any]:
    """An estimator that splits its training rows is told which belong together, if it asks."""
    prefix, final = "", estimator
    if hasattr(estimator, "steps"):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return {}  # the rows that reach the last step are no longer these
        prefix, final = f"{estimator.steps[-1][0]}__", estimator.steps[-1][1]
    if "groups" in inspect.signature(final.fit).parameters and rows.row_data.groups is not None:
        return {prefix + "groups": rows.row_data.groups.copy()}
    return {}


def describe_error(error: BaseException) -> str:
    """The error on one line, with the last place in the user's own code that it passed through."""
    message = " ".join(str(error).split())[:LONGEST_MESSAGE]
    if isinstance(error, MemoryError):
        message = f"ran out of memory. {message}".strip()
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    return redact(f"{name}: {message}{place}" if message else name + place)


def _messages(caught: Sequence[warnings.WarningMessage]) -> tuple[str, ...]:
    texts = (
        redact(f"{warning.category.__name__}: {' '.join(str(warning.message).split())[:LONGEST_MESSAGE]}")
        for warning in caught
    )
    return tuple(dict.fromkeys(texts))[:10]
