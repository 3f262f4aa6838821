"""The interface of a shortcut."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.model import Model
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split


@dataclass(frozen=True, eq=False)
class SharedPrediction:
    """The prediction of the model at `position`, with the fitted `estimator` or else its `size`."""

    position: int
    predictions: Predictions
    estimator: Any = None
    size: tuple[float, str] = (np.nan, "")


@dataclass(frozen=True)
class Shortcut:
    """A way to get the predictions of several fits for less than they cost one by one.

    `group_key` gives None for a model that the shortcut does not cover. Models with the same key and
    the same preparation, `min_models` or more, go to `predict_all` together. It yields only the predictions
    that equal a plain fit's; a model that it passes over is fitted alone.
    """

    description: str
    group_key: Callable[[Model, Split, FitContext], Hashable | None]
    predict_all: Callable[[Sequence[Model], SplitData], Iterator[SharedPrediction]]
    min_models: int = 2
    row_fields: frozenset[str] = frozenset()  # the fields of RowData that it honours, beyond the known ones
    keeps_time: bool = False  # its models are fitted alone on the timed split


def parameters_except(estimator: Any, varied: Collection[str], known: Collection[str]) -> Hashable | None:
    """Return the estimator's class and its parameters other than `varied`; None if one is not `known`."""
    parameters = {name: value for name, value in vars(estimator).items() if name not in varied}
    return key_of(estimator, parameters, known)


def key_of(estimator: Any, parameters: dict[str, Any], known: Collection[str]) -> Hashable | None:
    """Return the estimator's class and these of its `parameters`, if all are `known` and are plain values."""
    if not parameters.keys() <= set(known):
        return None
    if not all(isinstance(value, str | Real | dict | None) for value in parameters.values()):
        return None
    return type(estimator).__name__, repr(sorted(parameters.items()))


def is_positive_integer(value: object) -> bool:
    """Return whether `value` is a whole number, 1 or more."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def is_positive_number(value: object) -> bool:
    """Return whether `value` is a finite number above 0."""
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < np.inf


def is_dense_double(X: Any) -> bool:
    """Return whether `X` is an array of 64-bit floats with none missing, as the tolerances assume."""
    return isinstance(X, np.ndarray) and X.dtype == np.float64 and bool(np.isfinite(X.sum()))
