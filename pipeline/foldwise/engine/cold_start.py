"""Keeping what a worker pays only once, such as lazy imports and page faults, out of the times of fits."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from foldwise.models.model import Model
from foldwise.models.user_code import is_user_file

MAX_REPEATED_SECONDS = 0.05  # in a longer fit, what is left of the cold start is lost in the noise

_fitted_kinds: set[tuple[type, ...]] = set()


@cache
def warm_up_worker() -> None:
    """Run the checks and conversions that nearly every estimator shares, once."""
    X, y = np.arange(16.0).reshape(8, 2), np.arange(8) % 2
    DecisionTreeClassifier(random_state=0).fit(X, y).predict(X)


def is_worth_repeating(model: Model, seconds: float) -> bool:
    """Return whether a fit that took `seconds` was quick, and this worker's first of its kind.

    The user's own code is never run twice, since it may have effects beyond its result.
    """
    if not seconds < MAX_REPEATED_SECONDS:
        return False
    parts = [model.estimator, *model.estimator.get_params().values()]
    kind = tuple(type(part) for part in parts if hasattr(part, "fit"))
    if kind in _fitted_kinds or any(map(_is_users, parts)):
        return False
    _fitted_kinds.add(kind)
    return True


def _is_users(part: Any) -> bool:
    if not (callable(part) or hasattr(part, "fit")):
        return False
    module = getattr(part, "__module__", None) or ""
    file = getattr(sys.modules.get(module), "__file__", None)
    return file is None or module in ("__main__", "__mp_main__") or is_user_file(file)
