"""Reading a model's search from its record, in which `tune` stands as the user wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from foldwise.formatting import format_parameter, format_parameters, join_names
from foldwise.models.model import DISTRIBUTIONS, Distribution
from foldwise.results.records import ModelRecord

MAX_VALUES_NAMED = 15


def spaces_of(model: ModelRecord) -> list[dict[str, Any]]:
    """Return the values of each tuned key. A `tune` that is a list of mappings gives several spaces."""
    grids = model.tune.get("grids")
    if isinstance(grids, list) and all(isinstance(grid, dict) for grid in grids):
        return grids
    return [model.tune] if model.tune else []


def tuned_keys(model: ModelRecord) -> list[str]:
    """Return the keys of `tune`, as a split's choice has them."""
    return list(dict.fromkeys(key for space in spaces_of(model) for key in space))


def without_tuned(settings: Mapping[str, Any], model: ModelRecord) -> dict[str, Any]:
    """Return `settings` without those that every candidate of the model replaces."""
    spaces = [set(map(_plain, space)) for space in spaces_of(model)]
    replaced = set.intersection(*spaces) if spaces else set()
    return {key: value for key, value in settings.items() if _plain(key) not in replaced}


def _plain(key: str) -> str:
    return key.removeprefix("estimator.").removeprefix("steps.").replace("__", ".")


def range_of(values: Any) -> Distribution | None:
    """Return the range that a key's values stand for, or None if they are listed."""
    only = values[0] if isinstance(values, list) and len(values) == 1 else values
    if isinstance(only, dict) and len(only) == 1 and (kind := next(iter(only))) in DISTRIBUTIONS:
        return Distribution(kind, *only[kind])
    return None


def describe_space(model: ModelRecord) -> str:
    """Return a model's search space in words: "C (log-uniform from 0.1 to 100) and p (1 or 2)"."""
    return "; or ".join(
        join_names([f"{_describe_key(key)} ({_describe_values(space[key])})" for key in space], None)
        or "its own settings"
        for space in spaces_of(model)
    )


def _describe_key(key: str) -> str:
    return key.replace("regressor.", "the regressor's ", 1)


def _describe_values(values: Any) -> str:
    if found := range_of(values):
        shape = ("log-uniform" if found.is_log else "uniform") + (" integers" if found.is_integer else "")
        return f"{shape} from {found.low:g} to {found.high:g}"
    names = [_describe_value(value) for value in (values if isinstance(values, list) else [values])]
    if len(names) > MAX_VALUES_NAMED:
        return f"{len(names):,} values from {names[0]} to {names[-1]}"
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _describe_value(value: Any) -> str:
    if not isinstance(value, dict):
        return format_parameter(value)
    settings = format_parameters({key: item for key, item in value.items() if key != "_target_"})
    target = str(value.get("_target_", ""))
    if target.startswith("<"):  # an object that a file cannot hold, such as a distribution of SciPy's
        return "given from Python"
    return " with ".join(filter(None, [target.rpartition(".")[2], settings]))
