"""`tune: auto`, which searches a preset's `space` without the parameters that the user has set."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from foldwise.errors import InputError

AUTO = "auto"
MAX_ROUNDS = 2000  # under early stopping: the libraries' own limits are too low for small learning rates

_ROUNDS = {"n_estimators", "max_iter", "iterations", "num_iterations", "num_boost_round", "num_trees"}
_OWN_EARLY_STOPPING = {"early_stopping_rounds", "early_stopping_round"}
# The boosting libraries know a parameter by several names. To set one of them fixes it.
_SYNONYMS = (
    _ROUNDS,
    {"learning_rate", "eta", "shrinkage_rate"},
    {"max_depth", "depth"},
    {"num_leaves", "max_leaves", "max_leaf_nodes"},
    {"min_child_samples", "min_data_in_leaf", "min_samples_leaf", "min_data"},
    {"colsample_bytree", "feature_fraction"},
    {"reg_lambda", "lambda", "lambda_l2", "l2_leaf_reg", "l2_regularization"},
)


def is_auto(tune: Any) -> bool:
    """Return whether a model's `tune` asks for its preset's space."""
    return isinstance(tune, str) and tune == AUTO


def without_parameters(space: Mapping[str, Any], keys: Iterable[Any]) -> dict[str, Any]:
    """Return `space` without the parameters that `keys` name, for the estimator or for its regressor."""
    fixed = {_parameter(key) for key in keys}
    fixed = fixed.union(*(names for names in _SYNONYMS if names & fixed))
    return {key: values for key, values in space.items() if _parameter(key) not in fixed}


def _parameter(key: Any) -> str:
    return str(key).removeprefix("estimator.").removeprefix("regressor.")


def auto_settings(
    name: str, settings: Mapping[str, Any], varied: Iterable[str], task: str | None
) -> dict[str, Any]:
    """Return the settings behind `tune: auto`, for a task or for either. `varied` has a grid's keys."""
    space = settings.get("space")
    if space is None:
        raise InputError(
            f"Model {name!r} has no search space for tune: auto. `foldwise models` shows which presets have "
            "one. List the values yourself, as in tune: {PARAMETER: [1, 10, 100]}, or leave `tune` out."
        )
    if not isinstance(space, Mapping):
        raise InputError(f"Model {name!r}: space is {space!r}. Write it like `tune`: {{C: [1, 10, 100]}}.")
    stops = settings.get("early_stopping") or any(map(settings["estimator"].get, _OWN_EARLY_STOPPING))
    space = without_parameters(space, varied)
    limit = {key: MAX_ROUNDS for key in space if stops and key in _ROUNDS}
    space = without_parameters(space, limit)
    if task == "classification":
        space = {key: values for key, values in space.items() if not str(key).startswith("regressor.")}
    if not space:
        raise InputError(
            f"Model {name!r}: tune: auto has nothing left to choose, since every parameter of its search "
            "space is set. Take one of them out, or leave `tune` out."
        )
    return {"tune": space, "estimator": settings["estimator"] | limit}
