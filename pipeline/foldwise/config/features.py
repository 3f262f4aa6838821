"""A model's `features`, and the study's `feature_sets`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from foldwise.config.merge import as_list
from foldwise.errors import InputError, check_choice, check_keys, short_repr
from foldwise.models.features import Features

FeatureSets = Mapping[str, Mapping[str, Any]]  # by name, as a model's `features` would be written
_VERBS = ("keep", "drop")


def parse_features(given: Any, where: str = "features") -> Features:
    """Return the inputs that `given` chooses."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{where} is {short_repr(given)}. Write {{keep: [age, sex]}} or {{drop: [marker]}}.")
    check_keys(given or {}, _VERBS, where)
    names = {verb: as_list(listed) for verb, listed in (given or {}).items()}
    for verb, listed in names.items():
        if not all(isinstance(name, str | int | float) for name in listed) or (verb == "keep" and not listed):
            raise InputError(f"{where}.{verb} is {short_repr(listed)}. List columns by their names.")
    return Features(**{verb: tuple(sorted(set(map(str, listed)))) for verb, listed in names.items()})


def parse_feature_sets(given: Any) -> FeatureSets:
    """Check `feature_sets`, and return it with its names as text."""
    if not isinstance(given, Mapping | None) or not set(given or ()).isdisjoint(_VERBS):
        raise InputError(
            f"feature_sets is {short_repr(given)}. Name each set, "
            "as in {all: {}, routine: {drop: [marker]}}."
        )
    for name, features in (given or {}).items():
        parse_features(features, f"feature_sets.{name}")
    return {str(name): dict(features or {}) for name, features in (given or {}).items()}


def named_features(given: Any, sets: FeatureSets, where: str) -> Any:
    """Return the set that `given` names, and anything but a name as it is."""
    if not isinstance(given, str | int) or not sets:
        return given
    check_choice(str(given), sets, f"{where}: features, among feature_sets")
    return sets[str(given)]


def is_choice_of_features(value: Any) -> bool:
    """Return whether a grid's value of `features` is ours. If not, it is an estimator's own parameter."""
    return isinstance(value, Mapping) and value.keys() <= set(_VERBS)
