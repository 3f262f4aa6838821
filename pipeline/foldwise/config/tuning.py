"""The settings of a search: the values and ranges of `tune`, and `tuning`, which says how they are tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import Field, field_validator

from foldwise.errors import InputError, check_choice
from foldwise.models.model import DISTRIBUTIONS, SEARCH_METHODS, Distribution
from foldwise.results.options import MetricName
from foldwise.validation import Integer, Spec, expects, is_number, validate

DEFAULT_DRAWS = 30

Space = Sequence[Mapping[str, Any]]  # each key has a list of values, a Distribution, or one of SciPy's


class TuningSpec(Spec):
    """How a model's `tune`, or its tuned threshold, is searched within each training set."""

    method: str | None = None  # None is random if there are draws, and else grid
    draws: Annotated[Integer, Field(ge=1), expects("a whole number, 1 or more")] | None = None
    resampling: Any = None  # see StudyConfig.resampling; None is the scheme's own inner splits
    metric: MetricName | None = None  # None is the study's

    @field_validator("method", mode="before")
    @classmethod
    def _check_method(cls, given: Any) -> Any:
        if given is not None:
            check_choice(given, SEARCH_METHODS, "tuning.method")
        return given


def parse_tuning(given: Any) -> TuningSpec:
    """Check a model's `tuning`, or the study's."""
    if not isinstance(given, Mapping | None):
        method = given if isinstance(given, str) and given in SEARCH_METHODS else "random"
        raise InputError(f"tuning is {given!r}. Write tuning: {{method: {method}, draws: 20}}.")
    return validate(TuningSpec, given or {}, "tuning")


def tuned_values(key: str, values: list[Any]) -> Any:
    """Return the list of values, or the distribution that it holds: ours, or one of SciPy's."""
    if key.split(".")[0] in ("decide", "tune", "tuning"):
        raise InputError(f"tune: {key} cannot be tuned here. For a threshold, write decide: {{tune: f1}}.")
    if key == "calibrate":
        raise InputError("tune: calibrate cannot be tuned. To compare calibrations, put it under `grid`.")
    only = values[0] if len(values) == 1 else None
    if hasattr(only, "rvs"):
        return only
    if not (isinstance(only, Mapping) and len(only) == 1 and next(iter(only)) in DISTRIBUTIONS):
        return values
    [(kind, ends)] = only.items()
    number = Integral if kind.endswith("randint") else Real
    is_pair = isinstance(ends, list) and len(ends) == 2 and all(is_number(end, number) for end in ends)
    if not is_pair or ends[0] >= ends[1] or (kind.startswith("log") and ends[0] <= 0):
        raise InputError(f"tune.{key}: {kind} is {ends!r}. Give [low, high], as in {{{kind}: [1, 100]}}.")
    return Distribution(kind, *ends)


def is_listed(space: Space) -> bool:
    """Return whether a space has only lists of values, and no distribution."""
    return all(isinstance(values, list) for axes in space for values in axes.values())


def method_and_draws(tuning: TuningSpec, space: Space) -> tuple[str, int | None]:
    """Return how a space is searched, and how many settings are drawn. None is every combination."""
    method = tuning.method or ("grid" if tuning.draws is None else "random")
    takes_all = method == "grid" or (method == "race" and is_listed(space))
    return method, tuning.draws or (None if takes_all else DEFAULT_DRAWS)


def check_search(tuning: TuningSpec, space: Space) -> None:
    """Refuse a method that cannot search the space."""
    method, draws = method_and_draws(tuning, space)
    if method == "grid" and draws:
        raise InputError(
            "tuning.method is grid, which tries every combination, so `draws` does not apply. "
            "Leave it out, or set method: random."
        )
    if method == "grid" and not is_listed(space):
        if tuning.method is None:
            raise InputError("tune has a range to draw from. Say how many draws: tuning: {draws: 20}.")
        raise InputError(
            "tune has a range to draw from, and tuning.method is grid. List the values to try, "
            "or set the method to random, race or tpe."
        )
    if method != "tpe":
        return
    if len(space) > 1:
        raise InputError("method: tpe searches one space, and `tune` lists several. Use race or random.")
    if foreign := [key for axes in space for key, values in axes.items() if hasattr(values, "rvs")]:
        raise InputError(
            f"tune.{foreign[0]} is a distribution of SciPy's, which method: tpe cannot search. "
            f"Give its range by one of {', '.join(DISTRIBUTIONS)}."
        )


def over_study_tuning(own: Mapping[str, Any], of_study: Mapping[str, Any]) -> dict[str, Any]:
    """Return a model's `tuning` over the study's, key by key. Its own choice of grid or of draws stands."""
    inherited = dict(of_study)
    if own.get("method") == "grid":
        inherited.pop("draws", None)
    if own.get("draws") and inherited.get("method") == "grid":
        del inherited["method"]
    return inherited | dict(own)
