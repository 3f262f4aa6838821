"""Making CatBoost's estimators fit for scikit-learn's `clone`.

Their `get_params` returns deep copies, so `clone` takes any list or mapping for one that `__init__` changed.
"""

from __future__ import annotations

import copy
from typing import Any


class _SharedList(list):
    """A list that is its own deep copy, as a tuple is. Some parameters take no tuple."""

    def __deepcopy__(self, memo: dict) -> _SharedList:
        return self


class _SharedDict(dict):
    """A mapping that is its own deep copy."""

    def __deepcopy__(self, memo: dict) -> _SharedDict:
        return self


def make_cloneable(estimator: Any) -> Any:
    """Return the estimator, or a copy in which each CatBoost has its lists and mappings replaced."""
    if not _in_need(estimator):
        return estimator
    estimator = copy.deepcopy(estimator)
    for part in _in_need(estimator):
        part.set_params(**{name: _shared(value) for name, value in part.get_params().items()})
    return estimator


def _in_need(estimator: Any) -> list[Any]:
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [
        part
        for part in (estimator, *parts)
        if type(part).__module__.startswith("catboost.")
        and hasattr(part, "is_fitted")
        and not part.is_fitted()
        and any(value is not copy.deepcopy(value) for value in part.get_params().values())
    ]


def _shared(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return _SharedList(value)
    return _SharedDict(value) if isinstance(value, dict) else value
