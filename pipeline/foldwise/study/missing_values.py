"""Whether an estimator deals with missing values itself, so that we must not fill them in first."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from foldwise.study.estimators import accepts, is_estimator
from foldwise.study.files import as_list

# These hand X to their estimators as it is, though their tags do not always say so.
_WRAPPERS = (
    *("sklearn.model_selection", "sklearn.calibration", "sklearn.multiclass", "sklearn.compose"),
    *("sklearn.ensemble._voting", "sklearn.ensemble._stacking", "sklearn.ensemble._bagging"),
    "sklearn.pipeline",
)


def takes_gaps(estimator: Any) -> bool:
    """In doubt, one with an imputer does: failing as it would on its own beats bypassing that in silence."""
    steps = [step for _, step in getattr(estimator, "steps", ())]
    has_imputer = imputes(estimator)
    if steps and (has_imputer or any(hasattr(step, "missing_values") for step in steps)):
        return True
    hands_on = steps or has_imputer or type(estimator).__module__.startswith(_WRAPPERS)
    if hands_on and (parts := _searched(estimator) or _parts(estimator)):
        return all(map(takes_gaps, parts))
    return accepts(estimator, "allow_nan")


def _searched(search: Any) -> list[Any]:
    """What a search fits, where its grid puts other steps or estimators in place."""
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", None) or []
    if not is_estimator(getattr(search, "estimator", None)):
        return []
    found = []
    for grid in filter(lambda one: isinstance(one, Mapping), as_list(grids)):
        swaps = {
            key: values
            for key, values in grid.items()
            if isinstance(values, list | tuple) and any(map(is_estimator, values))
        }
        with suppress(ValueError):  # a faulty grid is for the search itself to report
            found += [
                clone(search.estimator).set_params(**clone(swap, safe=False)) for swap in ParameterGrid(swaps)
            ]
    return found


def imputes(estimator: Any) -> bool:
    parts = estimator.get_params().values()
    return any(
        hasattr(part, "missing_values") and type(part).__name__ != "MissingIndicator" for part in parts
    )


def has_trees(estimator: Any) -> bool:
    parts = (estimator, *estimator.get_params().values())
    return any(type(part).__module__.startswith(("sklearn.tree", "sklearn.ensemble")) for part in parts)


def _parts(estimator: Any) -> list[Any]:
    """The estimators directly inside that see the inputs. A stack's last one may see only predictions."""
    blind = () if getattr(estimator, "passthrough", True) else ("final_estimator",)
    return [
        part
        for name, part in estimator.get_params().items()
        if "__" not in name and name not in blind and is_estimator(part)
    ]
