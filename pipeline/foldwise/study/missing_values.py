"""Whether an estimator handles missing values itself, in which case they must not be imputed first."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from foldwise.config.merge import as_list
from foldwise.study.estimators import accepts, is_estimator, parts_of

# These hand X to their estimators as it is, though their tags do not always say so.
_WRAPPERS = (
    *("sklearn.model_selection", "sklearn.calibration", "sklearn.multiclass", "sklearn.compose"),
    *("sklearn.ensemble._voting", "sklearn.ensemble._stacking", "sklearn.ensemble._bagging"),
    "sklearn.pipeline",
)


def handles_missing(estimator: Any) -> bool:
    """Return whether the estimator handles NaN. A pipeline with an imputer is assumed to.

    If it does not after all, it fails as it would on its own, which is better than bypassing its imputer.
    """
    steps = [step for _, step in getattr(estimator, "steps", ())]
    has_imputer = imputes(estimator)
    if steps and (has_imputer or any(hasattr(step, "missing_values") for step in steps)):
        return True
    is_wrapper = steps or has_imputer or type(estimator).__module__.startswith(_WRAPPERS)
    if is_wrapper and (inner := _search_candidates(estimator) or _inner_estimators(estimator)):
        return all(map(handles_missing, inner))
    return accepts(estimator, "allow_nan")


def imputes(estimator: Any) -> bool:
    """Return whether the estimator holds an imputer, at any depth."""
    parts = estimator.get_params().values()
    return any(
        hasattr(part, "missing_values") and type(part).__name__ != "MissingIndicator" for part in parts
    )


def has_trees(estimator: Any) -> bool:
    """Return whether the estimator is or holds one of scikit-learn's trees or ensembles."""
    parts = parts_of(estimator)
    return any(type(part).__module__.startswith(("sklearn.tree", "sklearn.ensemble")) for part in parts)


def _search_candidates(search: Any) -> list[Any]:
    """Return the estimators that a search fits, where its grid swaps in other steps or estimators."""
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", None) or []
    if not is_estimator(getattr(search, "estimator", None)):
        return []
    candidates = []
    for grid in as_list(grids):
        if not isinstance(grid, Mapping):
            continue
        swaps = {
            key: values
            for key, values in grid.items()
            if isinstance(values, list | tuple) and any(map(is_estimator, values))
        }
        with suppress(ValueError):  # a faulty grid is for the search itself to report
            candidates += [
                clone(search.estimator).set_params(**clone(swap, safe=False)) for swap in ParameterGrid(swaps)
            ]
    return candidates


def _inner_estimators(estimator: Any) -> list[Any]:
    """Return the estimators directly inside that see the inputs. A stack's last may see only predictions."""
    without_inputs = () if getattr(estimator, "passthrough", True) else ("final_estimator",)
    return [
        part
        for name, part in estimator.get_params().items()
        if "__" not in name and name not in without_inputs and is_estimator(part)
    ]
