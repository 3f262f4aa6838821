"""Layers of settings as plain data: their short forms, and how a later layer overrides an earlier one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from foldwise.config.presets import defaults, preset, preset_names
from foldwise.errors import InputError, check_choice, check_keys, short_repr
from foldwise.limits import Limits
from foldwise.resampling.forms import long_form

Layer = Mapping[str, Any]  # some top-level keys: a study file, the command line, or evaluate's arguments

TEXT_KEYS = ("name", "target", "group", "positive", "control", "out", "registry")
_LIST_KEYS = ("extra_metrics", "learning_curve", "scaling", "show", "python_path")
_SECTIONS = ("tracking", "noise", "engine", "limits")
_REPLACED_WHOLE = ({"dataset", "datasets"}, {"model", "models"}, {"resampling"}, {"engine"})


def merge(earlier: Layer, later: Layer) -> dict[str, Any]:
    """Return `later` laid over `earlier`. In a section such as `tracking`, only the given keys change."""
    merged = without_replaced(earlier, later)
    for key, value in later.items():
        is_section = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping) and key != "costs"
        merged[key] = {**merged[key], **value} if is_section else value
    return merged


def without_replaced(earlier: Layer, later_keys: Collection[str]) -> dict[str, Any]:
    """Return `earlier` without what the later keys replace whole.

    A singular key and its plural replace each other, and `resampling` also replaces that of each data set.
    """
    replaced = {key for keys in _REPLACED_WHOLE if not keys.isdisjoint(later_keys) for key in keys}
    kept = {key: value for key, value in earlier.items() if key not in replaced}
    if "resampling" in later_keys and isinstance(kept.get("datasets"), list):
        kept["datasets"] = [
            without_keys(entry, "resampling") if isinstance(entry, dict) else entry
            for entry in kept["datasets"]
        ]
    return kept


def without_nulls(layer: Layer) -> dict[str, Any]:
    """Return `layer` without its null keys, which leave the earlier value. Null does clear a text key."""
    return {key: value for key, value in layer.items() if value is not None or key in TEXT_KEYS}


def expand_short_forms(layer: Layer) -> dict[str, Any]:
    """Return `layer` with its short forms as mappings, which `resampling.folds=5` can reach into."""
    expanded = dict(layer)
    if "resampling" in expanded:
        expanded["resampling"] = long_form(expanded["resampling"])
    if isinstance(expanded.get("engine"), str):
        expanded["engine"] = {"name": expanded["engine"]}
    if isinstance(expanded.get("tracking"), bool):
        expanded["tracking"] = {"enabled": expanded["tracking"]}
    if not isinstance(expanded.get("model"), Mapping | None):
        expanded["models"] = as_list(expanded.pop("model"))
    names = expanded.get("models")
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        expanded["models"] = models_by_name(list(dict.fromkeys(names)))
    return expanded


def complete(given: Layer) -> dict[str, Any]:
    """Return `given` over the defaults, with every key in its one long form.

    This is for the last layer, once its interpolations are resolved: until then a text may stand for a list.
    """
    default = defaults()
    settings = default | merge(default, expand_short_forms(given))
    for key in _SECTIONS:
        if settings[key] is None:
            settings[key] = default[key]
        elif not isinstance(settings[key], Mapping):
            keys = ", ".join(f"{key}.{name}" for name in default[key]) or f"{key}.NAME"
            raise InputError(f"{key} is {short_repr(settings[key])}. Set its keys: {keys}.")
    settings["engine"] = _over_engine_preset(settings["engine"])
    settings |= {key: as_list(settings[key]) for key in _LIST_KEYS}
    settings["noise"] = {**settings["noise"], "labels": as_list(settings["noise"]["labels"])}
    if (dataset := settings.pop("dataset")) is not None:
        settings["datasets"] = dataset
    if (model := settings.pop("model")) is not None:
        settings["models"] = {_name_of(model): without_keys(model, "name")}
    if settings["models"] is not None:
        settings["models"] = models_by_name(settings["models"])
    return settings


def _over_engine_preset(given: Mapping[str, Any]) -> dict[str, Any]:
    name = given.get("name", "local")
    if name == "local" and given.get("address"):
        name = "dask"  # no other engine has an address
    check_choice(name, preset_names("engine"), "engine")
    default = preset("engine", name)
    check_keys(given, default, "engine")
    return {**default, **given, "name": name}


def _name_of(model: Mapping[str, Any]) -> Any:
    """Return the name of the one model that `model` sets: its own, its preset's, or its class's."""
    name, estimator = model.get("name") or model.get("preset"), model.get("estimator")
    if not name and isinstance(estimator, Mapping) and "_target_" in estimator:
        name = str(estimator["_target_"]).rpartition(".")[2]
    if not name:
        key = next(iter(without_keys(model, "name")), "estimator")
        raise InputError(
            f"model.{key} is set, but no model is chosen. Add model=NAME, or "
            "change one of a study's models with models.NAME.estimator.PARAMETER=VALUE."
        )
    return name


def models_by_name(models: Any) -> dict[str, Any]:
    """Return `models` as a mapping from name to settings, however it was written."""
    if isinstance(models, Mapping):
        return {str(name): settings for name, settings in models.items()}
    named: dict[str, Any] = {}
    for item in models if isinstance(models, list | tuple) else [models]:
        for name, settings in _named_item(item).items():
            if name in named:
                raise InputError(f"models: {name!r} is given twice. Give each model a name of its own.")
            named[name] = settings
    return named


def _named_item(item: Any) -> dict[str, Any]:
    if isinstance(item, tuple | set | list) or hasattr(item, "shape"):
        raise InputError(
            f"models holds {short_repr(item)}. Give a list of presets and estimators, or a mapping by name."
        )
    if isinstance(item, str):
        return {item: {}}
    if isinstance(item, Mapping):
        return {str(item["name"]): without_keys(item, "name")} if "name" in item else models_by_name(item)
    return {getattr(item, "__name__", type(item).__name__): item}


def as_list(value: Any) -> list[Any]:
    """Return a sequence or a 1-D array as a list, None as an empty list, and anything else as one item."""
    if value is None:
        return []
    if isinstance(value, range) and value[Limits.fits :]:  # `len` overflows on the longest
        raise InputError(f"{value} has more than {Limits.fits:,} values. Use fewer, or a larger step.")
    if getattr(value, "ndim", None) == 1:
        return list(value.tolist())
    return list(value) if isinstance(value, list | tuple | range) else [value]


def without_keys(mapping: Mapping[Any, Any], *keys: str) -> dict[Any, Any]:
    """Return a copy of `mapping` that lacks `keys`."""
    return {key: value for key, value in mapping.items() if key not in keys}
