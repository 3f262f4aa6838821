"""Passing `sample_weight` and `groups` to the estimator that learns, through whatever surrounds it."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

WEIGHTS, GROUPS = "sample_weight", "groups"
# These samplers only pick rows, and say which in `sample_indices_`. The others make up new rows.
_PICKING_SAMPLERS = ("imblearn.under_sampling._prototype_selection", "imblearn.over_sampling._random")
# Without metadata routing, these hand `sample_weight` to their members though `fit` does not name it.
_FORWARDING = ("GridSearchCV", "RandomizedSearchCV", "Voting", "Stacking")


def fit_with(estimator: Any, X: Any, y: np.ndarray, offered: Mapping[str, np.ndarray]) -> None:
    """Fit the estimator in place, with those of the per-row arguments that can reach it."""
    given = reaching(estimator, offered)
    if not given:
        estimator.fit(X, y)
    elif is_pipeline(estimator):
        fit_with(estimator.steps[-1][1], *fit_steps(estimator, X, y, given))
    elif _is_sklearn(estimator):
        routed = (GROUPS in given and _routes_groups(estimator)) or (
            WEIGHTS in given and not _takes_directly(estimator)
        )
        with sklearn.config_context(enable_metadata_routing=routed):
            if routed and WEIGHTS in given:
                _request_weights(estimator)
            estimator.fit(X, y, **given)
    else:
        estimator.fit(X, y, **given)


def reaching(estimator: Any, offered: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return copies of those per-row arguments that can reach the estimator."""
    return {name: values.copy() for name, values in offered.items() if not obstacle(estimator, name)}


def obstacle(estimator: Any, argument: str, nested: bool = False) -> str:
    """Return why the argument cannot reach the estimator, as a clause; "" if it can."""
    if is_pipeline(estimator):
        for step in _samplers(estimator):
            if nested or not type(step).__module__.startswith(_PICKING_SAMPLERS):
                return f"the rows that {type(step).__name__} returns cannot be traced to the training rows"
        return obstacle(estimator.steps[-1][1], argument, nested)
    if argument == WEIGHTS and _takes_directly(estimator):
        is_routable = not nested or hasattr(estimator, "get_metadata_routing")
        return "" if is_routable else f"scikit-learn cannot route {argument} to {type(estimator).__name__}"
    if argument == WEIGHTS and (members := list(_members(estimator))):
        if reason := next(filter(None, (obstacle(member, argument, nested=True) for member in members)), ""):
            return reason
        if _is_router(estimator):
            return ""
    if argument == GROUPS and asks_for_groups(estimator):
        return ""
    return f"{type(estimator).__name__} takes no {argument}"


def asks_for_groups(estimator: Any) -> bool:
    """Return whether the estimator, or the last step of a pipeline, takes `groups` or splits by them."""
    if is_pipeline(estimator):
        return asks_for_groups(estimator.steps[-1][1])
    return _names(estimator, GROUPS) or _routes_groups(estimator)


def splits_by_group(cv: Any) -> bool:
    """Return whether `cv` is a splitter that needs the groups, as `GroupKFold` does."""
    return hasattr(cv, "get_n_splits") and _consumes(cv, "split", GROUPS)


def _routes_groups(estimator: Any) -> bool:
    """Return whether metadata routing hands `groups` to a splitter in one of scikit-learn's estimators."""
    if not _is_sklearn(estimator) or not any(map(splits_by_group, estimator.get_params().values())):
        return False
    return _consumes(estimator, "fit", GROUPS)


def _takes_directly(estimator: Any) -> bool:
    """Return whether `fit(X, y, sample_weight=...)` weights all that it fits, without metadata routing."""
    if isinstance(estimator, FrozenEstimator):
        return True  # it learns nothing
    # Bagging draws its rows by their weights, whatever its members take.
    if not _is_sklearn(estimator) or isinstance(estimator, BaggingClassifier | BaggingRegressor):
        return _names(estimator, WEIGHTS)
    forwards = _names(estimator, WEIGHTS) or type(estimator).__name__.startswith(_FORWARDING)
    return forwards and all(_names(one, WEIGHTS) and _takes_directly(one) for one in _members(estimator))


def fit_steps(
    pipeline: Any, X: Any, y: np.ndarray, given: dict[str, np.ndarray]
) -> tuple[Any, np.ndarray, dict[str, np.ndarray]]:
    """Fit all steps but the last, and return what that gets. The arguments follow a sampler's rows."""
    for _, step in pipeline.steps[:-1]:
        if step is None or isinstance(step, str):  # "passthrough"
            continue
        if hasattr(step, "fit_resample"):
            X, y = step.fit_resample(X, y)
            given = {name: values[step.sample_indices_] for name, values in given.items()}
            continue
        own = {WEIGHTS: given[WEIGHTS]} if WEIGHTS in given and _has_requested_weights(step) else {}
        can_join = hasattr(step, "fit_transform")
        X = step.fit_transform(X, y, **own) if can_join else step.fit(X, y, **own).transform(X)
    return X, y, given


def _request_weights(estimator: Any) -> None:
    """Set the requests that metadata routing needs: members and scorers get weights, transformers do not."""
    members = [estimator.steps[-1][1]] if is_pipeline(estimator) else list(_members(estimator))
    for part in estimator.get_params().values():  # the members among them are set again below
        if _names(part, WEIGHTS) and not isinstance(part, type) and not _has_requested_weights(part):
            _request(part, "fit", False)
    _request(estimator, "fit", True)
    _request(estimator, "score", True)
    if _is_router(estimator) and (scoring := getattr(estimator, "scoring", None)) is not None:
        estimator.scoring = _weighted_scoring(scoring)
    for member in members:
        _request_weights(member)


def _request(part: Any, method: str, wanted: bool) -> None:
    if hasattr(part, f"set_{method}_request") and _names(part, WEIGHTS, method):
        getattr(part, f"set_{method}_request")(sample_weight=wanted)


def _weighted_scoring(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set | dict):
        named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        return {name: _weighted_scoring(one) for name, one in named.items()}
    scorer = copy.deepcopy(get_scorer(scoring))
    return scorer.set_score_request(sample_weight=True) if hasattr(scorer, "set_score_request") else scorer


def _members(estimator: Any) -> Iterator[Any]:
    """Yield the predictors among the estimator's own parameters, and those that a search tries."""

    def within(value: Any) -> Iterator[Any]:
        if isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from within(item)
        elif not isinstance(value, type) and (hasattr(value, "predict") or hasattr(value, "final_estimator")):
            yield value

    is_open = _is_sklearn(estimator) and not isinstance(estimator, FrozenEstimator)
    return within(estimator.get_params(deep=False) if is_open else {})


def _has_requested_weights(step: Any) -> bool:
    return _consumes(step, "fit", WEIGHTS)


def _consumes(part: Any, method: str, argument: str) -> bool:
    try:
        return bool(get_routing_for_object(part).consumes(method, [argument]))
    except NotImplementedError:
        return False


def _is_router(estimator: Any) -> bool:
    try:
        return isinstance(estimator.get_metadata_routing(), MetadataRouter)
    except NotImplementedError:  # it, or a member, does not support routing
        return False


def _samplers(pipeline: Any) -> list[Any]:
    return [step for _, step in pipeline.steps[:-1] if hasattr(step, "fit_resample")]


def is_pipeline(estimator: Any) -> bool:
    """Return whether it is a plain pipeline. A subclass with a `fit` of its own is like any estimator."""
    return isinstance(estimator, Pipeline) and estimator.fit.__module__.startswith(("sklearn.", "imblearn."))


def last_step(estimator: Any) -> Any:
    """Return the estimator at the end of any pipelines."""
    return last_step(estimator.steps[-1][1]) if is_pipeline(estimator) else estimator


def _is_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _names(estimator: Any, argument: str, method: str = "fit") -> bool:
    try:
        return argument in inspect.signature(getattr(estimator, method)).parameters
    except (AttributeError, TypeError, ValueError):  # it has no such method, or a compiled one
        return False
