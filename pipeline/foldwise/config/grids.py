"""The `models` key: each model spread over its `grid`, and what the keys of a grid refer to.

A setting has a path, such as ("estimator", "C"). In a grid, in `tune` and in a model's name it goes by a
shorter key, `C`. A sweep on the command line becomes a grid too, so that its study.yaml repeats it.
"""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from foldwise.config.features import FeatureSets, is_choice_of_features, named_features
from foldwise.config.merge import as_list, models_by_name, without_keys
from foldwise.config.models import (
    MODEL_KEYS,
    Axes,
    ModelSettings,
    ModelSpec,
    as_axes,
    as_target,
    early_stopping_settings,
    full_settings,
    has_inner_splits,
    inherited_by,
    parse_model,
)
from foldwise.config.spaces import auto_settings, is_auto
from foldwise.config.tuning import DEFAULT_DRAWS, over_study_tuning
from foldwise.errors import InputError

SettingPath = tuple[str, ...]

MANY_MODELS = 1000  # beyond this, their fits are counted before time is spent on each

# The model's own keys that a grid can vary. Any other key of a grid is a parameter.
_VARIABLE_KEYS = frozenset(MODEL_KEYS) - {"preset", "description", "regressor", "grid", "space"}
_EARLY_STOPPING = ("early_stopping",)
# Parameters of these names keep `estimator.` in a key. `features` and `early_stopping` are told by value.
_KEPT_LONG = frozenset(MODEL_KEYS) - {"features", "early_stopping", "space"} | {"_target_"}


@dataclass(frozen=True)
class GridPoint:
    """One model of the comparison: the model called `base`, at one point of its grid if it has one."""

    name: str  # knn(n_neighbors=5)
    base: str  # knn
    values: dict[str, Any]  # {"n_neighbors": 5}
    fixed: ModelSettings  # the settings that all its points share
    feature_sets: FeatureSets
    study_tuning: Mapping[str, Any]
    task: str | None = None  # for which `tune: auto` is written out; None is both

    @cached_property
    def own(self) -> ModelSettings:
        """Its settings without the study's `tuning`, and with `tune: auto` as it is."""
        values = _with_named_features(self.values, self.feature_sets, self.base)
        return with_values(self.fixed, values) if values else self.fixed

    @property
    def is_auto(self) -> bool:
        """Whether it searches its preset's space."""
        return is_auto(self.own.get("tune"))

    @cached_property
    def written(self) -> ModelSettings:
        """Its settings for the record, which keeps the user's spelling."""
        settings = without_keys(self.own, "space")
        if self.is_auto:
            settings |= auto_settings(self.name, self.own, self.values, self.task)
        tuning = settings.get("tuning") or {}
        if isinstance(tuning, Mapping) and (tuning := self._with_defaults(tuning, settings)):
            settings["tuning"] = tuning
        return settings

    def _with_defaults(self, own: Mapping[str, Any], settings: ModelSettings) -> Mapping[str, Any]:
        """Return its `tuning` over as much of the study's as applies to it."""
        if not settings.get("tune"):
            shared = {key: value for key, value in self.study_tuning.items() if key == "resampling"}
            return over_study_tuning(own, shared) if has_inner_splits(settings) else own
        tuning = over_study_tuning(own, self.study_tuning)
        if self.is_auto and not (tuning.get("method") or tuning.get("draws")):
            has_range = not all(isinstance(values, list) for values in settings["tune"].values())
            tuning |= {"draws": DEFAULT_DRAWS} if has_range else {}
        return tuning

    def for_task(self, task: str) -> GridPoint:
        """Return the point with the search space that it has for classification or for regression."""
        return replace(self, task=task) if self.is_auto and task != self.task else self

    @cached_property
    def spec(self) -> ModelSpec:
        """Its checked settings."""
        return parse_model(self.name, self.written)

    def candidate(self, values: Mapping[str, Any]) -> ModelSpec:
        """Return the spec of one combination from `tune`."""
        values = _with_named_features(values, self.feature_sets, self.name)
        return parse_model(self.name, without_keys(with_values(self.written, values), "tune"))


@dataclass(frozen=True)
class ModelSet:
    """The models of a study."""

    points: tuple[GridPoint, ...]
    written: dict[str, ModelSettings]  # by name, with their presets spelled out and their grids whole


def parse_models(
    given: Any,
    max_points: int,
    feature_sets: FeatureSets | None = None,
    tuning: Mapping[str, Any] | None = None,
) -> ModelSet:
    """Merge each model over its preset, spread it over its grid and the feature sets, and check it."""
    written = {name: full_settings(name, settings) for name, settings in models_by_name(given).items()}
    if not written:
        raise InputError("`models` is empty. Name a model, or leave the key out for the default panel.")
    sets = feature_sets or {}
    points = [
        point
        for name in written
        for point in _grid_points(name, written[name], max_points, sets, tuning or {})
    ]
    if len({point.name for point in points}) < len(points):
        raise InputError("models: a grid gives one model the name of another. Rename one of them.")
    for point in points[:MANY_MODELS]:  # the rest are checked as they are built, unless they are too many
        _ = point.spec
    searching = {point.base for point in points if point.is_auto}
    written |= {name: without_keys(written[name], "space") for name in written if name not in searching}
    return ModelSet(tuple(points), written)


def _grid_points(
    base: str, settings: ModelSettings, max_points: int, sets: FeatureSets, tuning: Mapping[str, Any]
) -> list[GridPoint]:
    fixed = _with_named_features(without_keys(settings, "grid"), sets, base)
    crossed = {"features": list(sets)} if sets and _takes_feature_sets(base, settings) else {}
    if not (settings.get("grid") or crossed):
        return [GridPoint(base, base, {}, fixed, sets, tuning)]
    in_grid, tuned = (_varied_keys(base, settings, kind) for kind in ("grid", "tune"))
    if both := [tuned[setting] for setting in in_grid if setting in tuned]:
        raise InputError(
            f"Model {base!r}: {both[0]} is tuned, so values from a grid or the command line would be "
            "ignored. Keep it in `tune` to have it chosen, or take it out to compare the values."
        )
    points: dict[str, GridPoint] = {}
    grids = [axes | crossed for axes in _axes(base, settings, "grid")]
    for values in combinations(grids, f"Model {base!r}: grid", max_points):
        label = ", ".join(f"{key}={format_value(value)}" for key, value in values.items())
        name = f"{base}({label})" if label else base
        points.setdefault(name, GridPoint(name, base, values, fixed, sets, tuning))
    return list(points.values())


def _takes_feature_sets(name: str, settings: ModelSettings) -> bool:
    """A dummy ignores its inputs, and a model that chooses its own features keeps them."""
    is_dummy = _module_of(settings).startswith("sklearn.dummy")
    varied = varied_paths(name, settings)
    chooses = settings.get("features") is not None or any(path[0] == "features" for path in varied)
    return not (is_dummy or chooses)


def _with_named_features(values: Mapping[str, Any], sets: FeatureSets, name: str) -> dict[str, Any]:
    if "features" not in values:
        return dict(values)
    return {**values, "features": named_features(values["features"], sets, f"Model {name!r}")}


def combinations(grids: Sequence[Axes], where: str, max_points: int) -> list[dict[str, Any]]:
    """Return every combination of values in each of the grids, with the last key changing fastest."""
    if count_combinations(grids) > max_points:
        raise InputError(
            f"{where} has more than {max_points:,} points. Use fewer values, or raise limits.fits."
        )
    return [
        dict(zip(axes, values, strict=True)) for axes in grids for values in itertools.product(*axes.values())
    ]


def count_combinations(grids: Sequence[Axes]) -> int:
    """Return the number of combinations, without making them."""
    return sum(math.prod(map(len, axes.values())) for axes in grids)


def format_value(value: Any) -> str:
    """Return a setting's value as it stands in a model's name: like YAML, on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {format_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(format_value, value)) + "]"
    return json.dumps(value) if isinstance(value, bool | None) else " ".join(str(value).split())


# Keys and paths


def with_values(settings: ModelSettings, values: Mapping[str, Any]) -> ModelSettings:
    """Return `settings` with the values of one combination put in place."""
    original = settings["estimator"]
    for key, value in values.items():
        path = path_of(key, settings)
        if path == ("features",) and not is_choice_of_features(value):
            path = ("estimator", key)
        if key == "early_stopping" and _is_our_early_stopping(value, settings):
            path, value = _EARLY_STOPPING, early_stopping_settings(value)
        settings = _with_value(settings, path, value)
        *parent, parameter = path
        set_on_regressor = parameter != "_target_" and parameter in as_target(settings.get("regressor"))
        if parent == ["estimator"] and set_on_regressor and f"regressor.{parameter}" not in values:
            settings = _with_value(settings, ("regressor", parameter), value)  # or its own value would win
    estimator = as_target(settings["estimator"])
    if not any(key.startswith("regressor") for key in values):
        settings = inherited_by(estimator.get("_target_"), settings | {"estimator": original})
    return settings | {"estimator": estimator}


def _is_our_early_stopping(value: Any, settings: ModelSettings) -> bool:
    """Some of scikit-learn's estimators have a parameter of this name, which is true, false or "auto"."""
    if isinstance(value, Mapping | None):
        return True
    return isinstance(value, bool) and _module_of(settings).startswith(("lightgbm", "xgboost", "catboost"))


def _module_of(settings: ModelSettings) -> str:
    target = as_target(settings["estimator"]).get("_target_")
    return target if isinstance(target, str) else getattr(target, "__module__", "")


def _with_value(node: Any, path: SettingPath, value: Any) -> Any:
    if not path:
        return value
    mapping = as_target(node)
    key = next((key for key in mapping if str(key) == path[0]), path[0])  # a class label may be a number
    return mapping | {key: _with_value(mapping.get(key), path[1:], value)}


def path_of(key: str, settings: ModelSettings) -> SettingPath:
    """Return the path that a grid's key refers to: a step's parameter, a model's key, or else a parameter."""
    head, *rest = key.split(".")
    step, _, parameter = key.replace(".", "__", 1).partition("__")
    if parameter and step in (settings.get("steps") or {}):
        return ("steps", step, parameter)
    if key == "early_stopping":  # unless its value is ours
        return ("estimator", key)
    if head in _VARIABLE_KEYS or (head == "regressor" and settings.get("regressor")):
        return (head, *rest)
    if isinstance(as_target(settings["estimator"]).get(head), Mapping):
        return ("estimator", head, *rest)
    return ("estimator", key)


def key_of(path: SettingPath) -> str:
    """Return the short key of a path: `C` for estimator.C, and `pca.n_components` for a step's parameter."""
    of_estimator = path[0] == "estimator" and len(path) > 1 and path[1] not in _KEPT_LONG
    of_step = path[0] == "steps" and len(path) > 2
    return ".".join(path[1:] if of_estimator or of_step else path)


def _canonical(path: SettingPath) -> str:
    """Return one spelling for the paths that reach into a nested estimator by `.` and by `__`."""
    return ".".join(path).replace("__", ".")


def _axes(name: str, settings: ModelSettings, kind: str) -> list[Axes]:
    given = settings.get(kind) or {}
    # `tune: auto` leaves out whatever else sets or varies.
    return as_axes({} if kind == "tune" and is_auto(given) else given, f"Model {name!r}: {kind}")


def _varied_keys(name: str, settings: ModelSettings, kind: str) -> dict[str, str]:
    """Return the keys of `grid` or of `tune`, by the canonical spelling of their paths."""
    return {_canonical(path_of(key, settings)): key for axes in _axes(name, settings, kind) for key in axes}


def varied_paths(name: str, settings: ModelSettings) -> list[SettingPath]:
    """Return the paths of the settings that the model's `grid` or `tune` varies."""
    keys = [key for kind in ("grid", "tune") for axes in _axes(name, settings, kind) for key in axes]
    return [path_of(key, settings) for key in keys]


def is_within(path: SettingPath, paths: Sequence[SettingPath]) -> bool:
    """Return whether `path` is one of `paths`, or a part of one."""
    return any(f"{_canonical(path)}.".startswith(f"{_canonical(outer)}.") for outer in paths)


def without_axes(name: str, settings: ModelSettings, kind: str, paths: Sequence[SettingPath]) -> Any:
    """Return the model's `grid` or `tune` without the keys that vary one of `paths`."""

    def stays(key: str) -> bool:  # `early_stopping` may be the model's key or a parameter
        return not (
            is_within(path_of(key, settings), paths) or ((key,) == _EARLY_STOPPING and (key,) in paths)
        )

    given = settings[kind]
    if not any(_axes(name, settings, kind)):
        return given
    grids = [{key: axes[key] for key in axes if stays(str(key))} for axes in as_list(given)]
    return grids if isinstance(given, list) and any(grids) else grids[0]


# Sweeps


def is_varied(name: str, settings: ModelSettings, path: SettingPath) -> bool:
    """Return whether the model's `grid` or `tune` varies the setting at `path`."""
    return _canonical(path) in map(_canonical, varied_paths(name, settings))


def grid_with_sweep(name: str, given: Any, sweep: Sequence[Mapping[SettingPath, Any]]) -> list[Axes]:
    """Return the model's grid crossed with the points of a sweep, which replace the axes that they set."""
    paths = {path for point in sweep for path in point}
    if any(path[0] == "grid" or path in (("preset",), ("estimator", "_target_")) for path in paths):
        raise InputError(
            f"Model {name!r}: its grid, preset or _target_ cannot be swept. Sweep estimator.PARAMETER, or "
            "whole models: model=lda,sklearn.svm.SVC."
        )
    settings = full_settings(name, given)
    swept, swept_keys = set(map(_canonical, paths)), set(map(key_of, paths))

    def stays(key: str) -> bool:
        """An axis spelled as the sweep's is overwritten below, and so keeps its place in the name."""
        return key in swept_keys or _canonical(path_of(key, settings)) not in swept

    grids = [{key: axes[key] for key in axes if stays(key)} for axes in _axes(name, settings, "grid")]
    points = [{key_of(path): [_swept(path, value)] for path, value in point.items()} for point in sweep]
    return [axes | point for point in points for axes in grids]


def _swept(path: SettingPath, value: Any) -> Any:
    """In a grid, `early_stopping: true` could be taken for the estimator's parameter."""
    return early_stopping_settings(value) if path == _EARLY_STOPPING else value
