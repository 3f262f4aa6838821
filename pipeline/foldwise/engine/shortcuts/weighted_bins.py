"""One sort for all the bins of a column, when histogram boosting has row or class weights.

scikit-learn 1.9 sorts the column again for each of its 254 bin edges, which takes several times as long as
the boosting itself. This is not a `Shortcut`, since it works inside a fit that is otherwise plain.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_MODULE, _FUNCTION = "sklearn.ensemble._hist_gradient_boosting.binning", "_weighted_percentile"


@contextlib.contextmanager
def sorting_bins_once(enabled: bool = True) -> Iterator[None]:
    """Stand in for the private function that gives one bin edge, if this scikit-learn has it."""
    module = sys.modules.get(_MODULE)
    if not enabled or (plain := getattr(module, _FUNCTION, None)) is None:
        yield
        return
    setattr(module, _FUNCTION, _StandIn(plain))
    try:
        yield
    finally:
        setattr(module, _FUNCTION, plain)


class _SortedColumn:
    """The weighted percentiles of some values, by the averaged inverted distribution function."""

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(values)
        self._values, self._below = values[order], np.cumsum(weights[order], dtype=float)

    def percentile(self, rank: float) -> float:
        wanted, last = rank / 100 * self._below[-1], len(self._values) - 1
        row = min(int(self._below.searchsorted(wanted)), last)
        if self._below[row] - wanted > sys.float_info.epsilon:
            return self._values[row]
        return (self._values[row] + self._values[min(row + 1, last)]) / 2


class _StandIn:
    """Gives a column's first edge by `plain`, and the others from one sort if that gave the same edge."""

    def __init__(self, plain: Callable[..., Any]) -> None:
        self._plain = plain
        self._latest: tuple[Any, Any, _SortedColumn | None] = None, None, None

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if len(arguments) != 3 or options != {"average": True} or not isinstance(arguments[2], float):
            return self._plain(*arguments, **options)
        values, weights, rank = arguments
        latest_values, latest_weights, column = self._latest
        if values is latest_values and weights is latest_weights:
            return column.percentile(rank) if column else self._plain(*arguments, **options)
        edge, column = self._plain(*arguments, **options), None
        if values.ndim == 1 and values.dtype == np.float64 and (weights > 0).all():
            column = _SortedColumn(values, weights)
        self._latest = values, weights, column if column and column.percentile(rank) == edge else None
        return edge
