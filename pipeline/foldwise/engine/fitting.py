"""Fitting untuned models on one split: alone, or together where a shortcut applies."""

from __future__ import annotations

import copy
import random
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
from sklearn.exceptions import FitFailedWarning

from foldwise.engine.cold_start import is_worth_repeating, warm_up_worker
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.shortcuts.shortcut import Shortcut
from foldwise.engine.shortcuts.weighted_bins import sorting_bins_once
from foldwise.engine.split_data import SplitData
from foldwise.engine.stopping import LearningData
from foldwise.models.clock import work_seconds
from foldwise.models.column_parameters import place_column_parameters
from foldwise.models.early_stopping import fit_until_best
from foldwise.models.fitted import Labels
from foldwise.models.global_state import deciding_settings, isolated
from foldwise.models.model import Model, Preparation
from foldwise.models.preparation import Preparer
from foldwise.models.readout import Readout
from foldwise.models.row_arguments import GROUPS, WEIGHTS, fit_with
from foldwise.models.user_code import is_user_file
from foldwise.predictions import Predictions
from foldwise.resampling.stopping import StoppingError
from foldwise.scoring.cell import one_line
from foldwise.study.label_parameters import relabelled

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
    preparation: Preparation = field(default_factory=Preparation)  # that of the chosen candidate, if tuned
    preparer: Preparer | None = None
    readout: Readout | None = None  # None after a shortcut
    size: tuple[float, str] = (np.nan, "")  # given by a shortcut, in place of the estimator
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    alone: bool = True
    chosen: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # see FitResult

    def predict(self, X: Any) -> Predictions:
        """Predict other rows as the test rows were, calibration and decision included.

        `X` is what the estimator takes: `SplitData.inputs_of`, given this `preparation` and `preparer`.
        """
        assert self.readout is not None, "a probed model is fitted alone"
        with isolated({}):
            return self.readout.predict(self.estimator, X)[0]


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
            if data.split.role != "all" and is_worth_repeating(model, fitted.fit_seconds):
                fitted = _fit(model, data)
        except StoppingError as error:
            fitted = FittedModel(reason=str(error))
        except (Exception, SystemExit) as error:
            fitted = FittedModel(reason=describe_error(error))
    if not caught:
        return fitted
    return replace(fitted, warnings=_describe_warnings(caught), left_out=_skipped_failures(caught))


def describe_error(error: BaseException) -> str:
    """Return the error on one line, with the last place in the user's own code that it passed through."""
    name, message = type(error).__name__, _shortened(error)
    if isinstance(error, MemoryError):
        name, message = "MemoryError", f"ran out of memory. {message}".strip()
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{name}: {message}{place}" if message else name + place


def distinct_warnings(messages: Iterable[str]) -> tuple[str, ...]:
    """Return the first few different messages."""
    return tuple(dict.fromkeys(messages))[:MAX_WARNINGS]


def _fit(model: Model, data: SplitData) -> FittedModel:
    """Fit on the classes as the model knows them, or else on those of the training rows numbered anew.

    Where the training rows lack a class, some estimators refuse the gap in the numbers (XGBoost), and others
    a parameter that names the class.
    """
    warm_up_worker()
    if model.early_stopping:
        data = LearningData(data, model.early_stopping.fraction)
    present, classes = data.train_classes, len(data.dataset.classes)
    if present is None or len(present) == classes:
        return _fit_as(model.labels, model, data)
    try:
        if not model.early_stopping:  # LightGBM closes the gap in its training rows, and not in others
            return _fit_as(model.labels, model, data)
    except MemoryError:
        raise
    except Exception:
        if model.labels is not None:
            raise
    absent_last = np.argsort(~np.isin(np.arange(classes), present), kind="stable")
    return _fit_as(tuple(np.argsort(absent_last).tolist()), model, data)


def _fit_as(labels: Labels | None, model: Model, data: SplitData) -> FittedModel:
    """Fit and predict, with the classes called `labels`."""
    inputs, context, trusted = data.preprocessed(model.preparation), data.context, _is_trusted(model)
    X_train, X_predict = inputs.X_train, inputs.X_predict
    if not trusted:  # the next model shares these arrays
        X_train, X_predict = copy.deepcopy((X_train, X_predict))
    config = dict(context.sklearn_config)
    if trusted and context.share and model in _validated:
        finite = data.source.complete and not model.preparation.emits_nan
        config |= {"skip_parameter_validation": True, "assume_finite": finite}
    with isolated(config), sorting_bins_once(context.share):
        estimator, y = _unfitted(model, labels, data, trusted)
        place_column_parameters(estimator, model.column_parameters, inputs.preparer)
        if hasattr(estimator, "warm_up"):
            estimator.warm_up()
        if not trusted:  # for code that draws from the global generators
            random.seed(context.seed)
            np.random.seed(context.seed)
        stopping = data.stopping_rows(model.preparation, labels) if isinstance(data, LearningData) else None
        start, chosen = work_seconds(), {}
        if stopping and model.early_stopping:
            patience = model.early_stopping.rounds
            chosen["rounds"] = fit_until_best(estimator, X_train, y, _row_arguments(data), stopping, patience)
        else:
            fit_with(estimator, X_train, y, _row_arguments(data))
        fit_seconds = work_seconds() - start
        readout = replace(data.readout(model), labels=labels, config=deciding_settings(sklearn.get_config()))
        predictions, predict_seconds = readout.predict(estimator, X_predict)
        if len(data.predict_rows) != len(data.split.test):  # the time would not be that of the test rows
            start = work_seconds()
            estimator.predict(X_predict[: len(data.split.test)])
            predict_seconds = work_seconds() - start
    _validated.add(model)
    return FittedModel(
        predictions,
        estimator=estimator,
        preparation=model.preparation,
        preparer=inputs.preparer,
        readout=readout,
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
        chosen=chosen,
    )


def _unfitted(model: Model, labels: Labels | None, data: SplitData, trusted: bool) -> tuple[Any, np.ndarray]:
    """Return a copy of the estimator and of its targets, both with the classes called `labels`."""
    if labels is None or data.train_classes is None:
        return copy.copy(model.estimator) if trusted else clone(model.estimator), data.y.copy()
    return relabelled(model.estimator, labels, data.train_classes.tolist()), np.array(labels)[data.y]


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
        and not model.early_stopping
        and all(
            isinstance(value, str | int | float | None) and not (name.startswith("copy") and value is False)
            for name, value in vars(model.estimator).items()
        )
    )


def _row_arguments(data: SplitData) -> dict[str, np.ndarray]:
    """Return the per-row arguments of `fit` that the training rows have, for the estimators that take them.

    One that splits its training rows learns from the groups which of them belong together.
    """
    offered = {GROUPS: data.row_data.groups, WEIGHTS: data.row_data.fit_weight}
    return {name: values for name, values in offered.items() if values is not None}


def _skipped_failures(caught: Sequence[warnings.WarningMessage]) -> tuple[str, ...]:
    """Return the failures that a search of the estimator's own went on without."""
    return distinct_warnings(
        f"its own search left out a setting: {_last_line(warning.message)}"
        for warning in caught
        if issubclass(warning.category, FitFailedWarning) or str(warning.message).startswith("Scoring failed")
    )


def _describe_warnings(caught: Sequence[warnings.WarningMessage]) -> tuple[str, ...]:
    return distinct_warnings(
        f"{warning.category.__name__}: {_shortened(warning.message)}" for warning in caught
    )


def _last_line(message: object) -> str:
    return _shortened(str(message).strip().rpartition("\n")[2])


def _shortened(message: object) -> str:
    return one_line(str(message))[:MAX_MESSAGE_LENGTH]
