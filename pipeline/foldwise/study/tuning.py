"""Reading a model's `tune` and `decide`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from foldwise.errors import InputError, check_choice
from foldwise.models.model import Decision
from foldwise.study.config import is_number, is_whole
from foldwise.study.specs import as_axes, points

_RANGES = ("uniform", "loguniform", "randint")
_DECISIONS = "min_cost, a threshold such as 0.3, {tune: cost}, {tune: f1} or {recall: 0.9}"


def candidate_settings(tune: Any, draws: Any, seed: int, most: int, where: str) -> list[dict[str, Any]]:
    """In the order of scikit-learn's GridSearchCV or RandomizedSearchCV, so that ties break alike."""
    if not tune:
        return []
    where = f"{where}: tune"
    grids = [
        {key: _axis(axes[key], f"{where}.{key}") for key in sorted(axes)} for axes in as_axes(tune, where)
    ]
    for key in (key for axes in grids for key in axes if key.split(".")[0] in ("decide", "tune", "tuning")):
        raise InputError(f"{where}: {key} cannot be tuned here. For a threshold, write decide: {{tune: f1}}.")
    listed = all(isinstance(axis, list) for axes in grids for axis in axes.values())
    if draws is None and not listed:
        raise InputError(f"{where} has a range to draw from. Say how often: tuning: {{draws: 20}}.")
    if draws is None:
        return points(grids, where, most)
    if not (is_whole(draws) and 1 <= draws <= most):
        raise InputError(f"{where}: tuning.draws is {draws!r}. Give a whole number from 1 to {most:,}.")
    from sklearn.model_selection import ParameterSampler

    if listed:
        draws = min(draws, sum(math.prod(map(len, axes.values())) for axes in grids))
    drawn = ParameterSampler(grids, draws, random_state=seed)
    return [{key: getattr(one[key], "item", lambda v=one[key]: v)() for key in sorted(one)} for one in drawn]


def _axis(values: list[Any], where: str) -> Any:
    """A list of values, or a distribution: SciPy's own, or {loguniform: [low, high]} and its like."""
    only = values[0] if len(values) == 1 else None
    if hasattr(only, "rvs"):
        return only
    if not (isinstance(only, Mapping) and len(only) == 1 and next(iter(only)) in _RANGES):
        return values
    from scipy import stats

    [(kind, ends)] = only.items()
    allows = is_whole if kind == "randint" else is_number
    sound = isinstance(ends, list) and len(ends) == 2 and all(map(allows, ends)) and ends[0] < ends[1]
    if not sound or (kind == "loguniform" and ends[0] <= 0):
        raise InputError(f"{where}: {kind} is {ends!r}. Give [low, high], as in {{{kind}: [1, 100]}}.")
    low, high = ends
    if kind == "uniform":
        return stats.uniform(low, high - low)
    return stats.loguniform(low, high) if kind == "loguniform" else stats.randint(low, high + 1)


def parse_decision(given: Any, where: str) -> Decision | None:
    match given:
        case None:
            return None
        case "min_cost":
            return Decision("min_cost")
        case int() | float() if is_number(given):
            return Decision("threshold", threshold=float(given))
        case {"threshold": threshold} if len(given) == 1 and is_number(threshold):
            return Decision("threshold", threshold=float(threshold))
        case {"tune": goal} if len(given) == 1:
            check_choice(goal, ("cost", "f1"), f"{where}: decide.tune")
            return Decision("tuned", goal=goal)
        case {"recall": recall} if len(given) == 1 and is_number(recall) and 0 < recall <= 1:
            return Decision("tuned", goal="recall", recall=float(recall))
    raise InputError(f"{where}: decide is {given!r}. Give {_DECISIONS}.")
