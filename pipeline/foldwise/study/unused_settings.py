"""Settings of a model that have no effect on the data sets of a task."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from foldwise.config.grids import GridPoint, ModelSet, SettingPath, key_of, path_of
from foldwise.config.presets import preset
from foldwise.data.dataset import Notice
from foldwise.errors import InputError
from foldwise.study.estimators import regressor_settings


def check_settings(points: Sequence[GridPoint], task: str, tasks: Collection[str]) -> list[Notice]:
    """Warn of settings that do nothing for `task`. Refuse to vary one if the study has no other task."""
    messages: dict[str, None] = {}
    for point in points:
        keys = [*point.values, *(key for axes in point.spec.tune for key in axes)]
        varied = [path_of(key, point.written) for key in keys]
        for path, reason in _unused(point, task, varied):
            opening = f"Model {point.base!r}: {key_of(path)} has no effect, since {reason}"
            if len(tasks) == 1 and any(other[: len(path)] == path for other in varied):
                raise InputError(f"{opening}. All its values would give the same model, so leave it out.")
            messages[f"{opening}."] = None
    return [Notice("warning", "unused_setting", message) for message in messages]


def unused_tuning(tuning: Mapping[str, Any], points: Sequence[GridPoint]) -> list[Notice]:
    """Warn of the keys of the study's `tuning` that apply to no model."""
    if not tuning or any(point.written.get("tune") for point in points):
        return []
    unused = [
        key for key in tuning if not any(key in (point.written.get("tuning") or {}) for point in points)
    ]
    message = (
        f"No model has `tune`, so the study's tuning.{', tuning.'.join(unused)} changes nothing. "
        "Give a model tune: auto, or the values to choose among."
    )
    return [Notice("warning", "unused_setting", message)] if unused else []


def shadowed_presets(models: ModelSet) -> list[Notice]:
    """Say where `preset` means a bundled preset, though a model of the study has that name too."""
    notices = []
    for name, settings in models.written.items():
        shared = settings.get("preset")
        if shared == name or shared not in models.written:
            continue
        own, namesake, bundled = map(
            _fixed_values, (settings, models.written[shared], preset("model", shared))
        )
        if any(own.get(key) == bundled.get(key) != value for key, value in namesake.items()):
            message = (
                f"Model {name!r} starts from the bundled preset {shared!r}, not from this study's model of "
                "that name. To start from that model, give it another name."
            )
            notices.append(Notice("note", "shadowed_preset", message))
    return notices


def _fixed_values(settings: Mapping[str, Any]) -> dict[SettingPath, str]:
    """Return a model's parameters and preprocessing as text, by path."""
    values: dict[SettingPath, Any] = {
        ("estimator", key): value for key, value in settings["estimator"].items()
    }
    values |= {(key,): settings[key] for key in ("steps", "impute", "encode", "scale") if key in settings}
    return {path: repr(value) for path, value in values.items()}


def _unused(point: GridPoint, task: str, varied: Sequence[SettingPath]) -> Iterator[tuple[SettingPath, str]]:
    spec = point.spec
    if task == "classification":
        for path in varied:
            if path[0] == "regressor":
                yield path, "these data are for classification"
    elif spec.decide:
        yield ("decide",), "these data are for regression"
    if task == "regression" and spec.regressor:
        of_preset = preset("model", spec.preset)["estimator"] if spec.preset else {}
        own = {
            key: value
            for key, value in spec.estimator.items()
            if repr(of_preset.get(key, ...)) != repr(value)
        }
        own |= {path[1]: None for path in varied if path[0] == "estimator" and len(path) > 1}
        passed = regressor_settings(spec.regressor, own | spec.estimator, f"Model {point.name!r}")
        for key in own:
            if key not in passed:
                yield ("estimator", key), "only the classifier has it and these data are for regression"
    if spec.decide and not spec.tune:
        for key in ("method", "draws", "metric"):
            if getattr(spec.tuning, key) is not None:
                yield ("tuning", key), "a threshold is chosen by `decide` alone"
