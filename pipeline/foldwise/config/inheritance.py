"""Models whose `preset` names another model of the same study, as in an ablation.

Such a model is written out as if the user had copied the other's settings and changed some. Later steps and
study.yaml therefore know only bundled presets. A bundled preset's name always means that preset, even if
the study has a model of the same name.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from foldwise.config.grids import SettingPath, is_within, varied_paths, without_axes
from foldwise.config.merge import without_keys
from foldwise.config.models import (
    ModelSettings,
    as_target,
    check_preset,
    full_settings,
    has_inner_splits,
    own_settings,
)
from foldwise.config.presets import preset, preset_names
from foldwise.config.spaces import without_parameters
from foldwise.errors import InputError


def with_inherited(models: Mapping[str, Any]) -> dict[str, Any]:
    """Return the models, with the settings that each takes from another model written out."""
    written = dict(models)
    for name, parent in _parents(models).items():
        written[name] = _over_model(name, own_settings(name, models[name]), parent, written[parent])
    return written


def with_inherited_sweeps(
    models: Mapping[str, Any], swept: Mapping[str, Mapping[SettingPath, Any]]
) -> dict[str, Mapping[SettingPath, Any]]:
    """Return each model's swept settings in one job, with those that it takes from another model."""
    written, all_swept = with_inherited(models), dict(swept)
    for name, parent in _parents(models).items():
        own, base = own_settings(name, models[name]), full_settings(parent, written[parent])
        keys = [(key,) for key in own if key != "estimator" or _changes_estimator(own, base)]
        replaced = [*keys, *_paths_set(name, own, base)]
        inherited = all_swept.get(parent, {})
        kept = {path: value for path, value in inherited.items() if not is_within(path, replaced)}
        all_swept[name] = {**kept, **all_swept.get(name, {})}
    return all_swept


def _parents(models: Mapping[str, Any]) -> dict[str, str]:
    """Return the model that each `preset` names, if it names one. A model comes after its own parent."""
    bundled, waiting = preset_names("model"), {}
    for name, given in models.items():
        parent = own_settings(name, given).get("preset")
        if parent is None or parent == name or parent in bundled:
            continue
        if str(parent) not in models:  # YAML reads the name 2024 as a number
            check_preset(parent, [other for other in models if other != name])
        waiting[name] = str(parent)
    parents: dict[str, str] = {}
    while waiting:
        chain = [next(iter(waiting))]
        while (parent := waiting[chain[-1]]) in waiting:
            if parent in chain:
                cycle = " -> ".join([*chain[chain.index(parent) :], parent])
                raise InputError(
                    f"models: the presets form a cycle ({cycle}). "
                    "Give one of these models an estimator or a bundled preset instead."
                )
            chain.append(parent)
        parents |= {name: waiting.pop(name) for name in reversed(chain)}
    return parents


def _over_model(name: str, own: ModelSettings, parent: str, of_parent: Any) -> ModelSettings:
    """Return `own` over the settings that the user gave the model `parent`."""
    inherited, base = own_settings(parent, of_parent), full_settings(parent, of_parent)
    if _changes_estimator(own, base):
        inherited = without_keys(inherited, "regressor", "space") | {"estimator": {}}
    # The user's description of one model would be wrong for its ablation. The preset's still holds.
    if not base.get("preset") or base.get("description") != preset("model", base["preset"])["description"]:
        inherited = without_keys(inherited, "description")
    if isinstance(inherited.get("space"), Mapping):
        fixed = [*own["estimator"], *as_target(own.get("regressor"))]
        inherited["space"] = without_parameters(inherited["space"], fixed)
    replaced = _paths_set(name, own, base)
    for kind in ("grid", "tune"):  # or their values would take the place of the one that `own` sets
        if inherited.get(kind):
            inherited[kind] = without_axes(parent, base, kind, replaced)
    settings = inherited | without_keys(own, "preset")
    settings["estimator"] = inherited["estimator"] | own["estimator"]
    if "tuning" not in own and not (settings.get("tune") or has_inner_splits(settings)):
        return without_keys(settings, "tuning")
    return settings


def _changes_estimator(own: ModelSettings, base: ModelSettings) -> bool:
    target = base["estimator"].get("_target_")
    return bool(own["estimator"].get("_target_", target) != target)


def _paths_set(name: str, own: ModelSettings, base: ModelSettings) -> list[SettingPath]:
    """Return the settings that `own` fixes, removes or varies."""
    paths: list[SettingPath] = [(key,) for key in own if key not in ("estimator", "regressor", "steps")]
    paths += [(part, str(key)) for part in ("estimator", "regressor") for key in as_target(own.get(part))]
    if "steps" in own and isinstance(base.get("steps"), Mapping):
        steps = as_target(own["steps"])
        paths += [("steps", str(step)) for step in base["steps"] if step not in steps]
        paths += [("steps", str(step), str(key)) for step in steps for key in as_target(steps[step])]
    return paths + varied_paths(name, without_keys(base, "grid", "tune") | own)
