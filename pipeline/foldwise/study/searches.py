"""The settings that a search tries: every combination of listed values, or draws from a space."""

from __future__ import annotations

import importlib.util
import math
from dataclasses import dataclass
from typing import Any

from foldwise.config.grids import combinations, count_combinations
from foldwise.config.models import ModelSpec
from foldwise.config.tuning import is_listed, method_and_draws
from foldwise.errors import InputError
from foldwise.models.model import Distribution


def count_draws(spec: ModelSpec) -> int:
    """Return how many settings the model tries in a training set, without making them."""
    _, draws = method_and_draws(spec.tuning, spec.tune)
    if not is_listed(spec.tune):
        return draws or 1
    listed = max(1, count_combinations(spec.tune))
    return min(draws or listed, listed)


def is_exhaustive(spec: ModelSpec) -> bool:
    """Return whether the draws cover every combination of the values."""
    return is_listed(spec.tune) and count_draws(spec) >= count_combinations(spec.tune)


def search_method(spec: ModelSpec) -> str:
    """Return the method that is used. With draws enough for every combination, tpe could only miss some."""
    method, _ = method_and_draws(spec.tuning, spec.tune)
    return "grid" if method == "tpe" and is_exhaustive(spec) else method


def planned_settings(spec: ModelSpec, seed: int, max_points: int, where: str) -> list[dict[str, Any]]:
    """Return the settings that are known before any fit, in the order of GridSearchCV or RandomizedSearchCV.

    The order matters, since the first of equally good settings is chosen. For tpe, which proposes its own,
    they are examples that hold every listed value.
    """
    grids = [{key: _sampler(axes[key]) for key in sorted(axes)} for axes in spec.tune]
    asked, draws = method_and_draws(spec.tuning, spec.tune)
    if asked == "tpe" and grids:
        _check_optuna(where)
    method = search_method(spec)
    if draws is None or method == "grid" or not grids:
        return combinations(grids, f"{where}: tune", max_points)
    if draws > max_points:
        raise InputError(f"{where}: tune: tuning.draws is {draws:,}. Draw fewer, or raise limits.fits.")
    from sklearn.model_selection import ParameterSampler

    settings = [
        {key: drawn[key].item() if hasattr(drawn[key], "item") else drawn[key] for key in sorted(drawn)}
        for drawn in ParameterSampler(grids, 1 if method == "tpe" else count_draws(spec), random_state=seed)
    ]
    if method == "tpe":
        listed = {key: values for key, values in grids[0].items() if isinstance(values, list)}
        [drawn] = settings
        first = drawn | {key: values[0] for key, values in listed.items()}
        return [first, *(first | {key: value} for key, values in listed.items() for value in values[1:])]
    return settings


def _check_optuna(where: str) -> None:
    if importlib.util.find_spec("optuna") is None:
        raise InputError(
            f"{where}: method: tpe needs Optuna, which the extra `tpe` brings. "
            "Install it with: pip install optuna"
        )


@dataclass(frozen=True)
class _LogInteger:
    """Whole numbers from `low` to `high`, where k has a chance in proportion to log((k + 1) / k)."""

    low: int
    high: int

    def rvs(self, random_state: Any) -> int:
        drawn = math.exp(random_state.uniform(math.log(self.low), math.log(self.high + 1)))
        return min(max(int(drawn), self.low), self.high)  # rounding may pass an end


def _sampler(values: Any) -> Any:
    """Return a Distribution as an object with SciPy's `rvs`, and anything else as it is."""
    if not isinstance(values, Distribution):
        return values
    from scipy import stats

    low, high = values.low, values.high
    if values.is_integer:
        return _LogInteger(int(low), int(high)) if values.is_log else stats.randint(low, high + 1)
    return stats.loguniform(low, high) if values.is_log else stats.uniform(low, high - low)
