"""The interface of a shortcut."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldwise.engine.rows import Rows
from foldwise.engine.work import Setup
from foldwise.models.model import Model
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split


@dataclass(frozen=True, eq=False)
class Served:
    """The prediction of the model at `position`, with the fitted `estimator` or else its `size`."""

    position: int
    prediction: Predictions
    estimator: Any = None
    size: tuple[float, str] = (np.nan, "")


@dataclass(frozen=True)
class Shortcut:
    """A way to get the predictions of several fits for less than they cost one by one.

    `family` gives None for a model that the shortcut does not cover. Models with the same family and
    the same preparation, `fewest` or more, go to `serve` together. It yields only the predictions
    that equal a plain fit's; a model that it passes over is fitted alone.
    """

    description: str
    family: Callable[[Model, Split, Setup], Hashable | None]
    serve: Callable[[Sequence[Model], Rows], Iterator[Served]]
    fewest: int = 2


def settings_but(estimator: Any, varied: Collection[str], known: Collection[str]) -> Hashable | None:
    """The estimator's class and its settings other than `varied`; None if one is not `known` to us."""
    settings = {name: value for name, value in vars(estimator).items() if name not in varied}
    if not settings.keys() <= set(known):
        return None
    if not all(isinstance(value, str | Real | dict | None) for value in settings.values()):
        return None
    return type(estimator).__name__, repr(sorted(settings.items()))


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def is_positive(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < np.inf


def is_dense_double(X: Any) -> bool:
    """Tolerances here assume 64-bit floats, and no gaps."""
    return isinstance(X, np.ndarray) and X.dtype == np.float64 and bool(np.isfinite(X.sum()))
