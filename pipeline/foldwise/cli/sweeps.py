"""From Hydra's jobs to studies. Jobs that differ only in data set, model or model settings are one study.

Jobs are joined while their settings are plain data, and each study is then typed once.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, RangeSweep
from omegaconf import DictConfig, OmegaConf

from foldwise.cli.request import Request
from foldwise.config.datasets import as_entries
from foldwise.config.grids import SettingPath, format_value, grid_with_sweep, is_varied, key_of
from foldwise.config.inheritance import with_inherited, with_inherited_sweeps
from foldwise.config.interpolation import check_expansion, resolved
from foldwise.config.merge import complete
from foldwise.config.models import full_settings
from foldwise.config.presets import preset, preset_names
from foldwise.config.schema import StudyConfig, parse_config
from foldwise.errors import InputError
from foldwise.limits import Limits

Leaves = dict[SettingPath, Any]  # values of nested settings, by path
_MAY_DIFFER = ("datasets", "models", "name", "out", "tracking")  # among the jobs of one study


@dataclass(frozen=True)
class ComposedJob:
    """One job as Hydra composed it. A run without `-m` has one job, in which nothing is swept."""

    settings: dict[str, Any]  # every top-level key
    model_leaves: dict[str, Leaves]  # all that Hydra holds of each model, to see where jobs differ
    swept_in_models: dict[str, Leaves]  # by model; they become its grid
    swept_keys: dict[str, str]  # the other swept keys; each of their values is a study

    @property
    def label(self) -> str:
        """What sets the job's study apart from the others, such as `seed=1`. Empty if there is only one."""
        return ",".join(f"{key}={value}" for key, value in self.swept_keys.items())


def check_sweep_size(overrides: Sequence[Override], limits: Limits) -> None:
    """Refuse a grid of more jobs than the limit, before Hydra lists them."""
    last = {override.key_or_group: override for override in overrides}  # a later one replaces an earlier
    sizes = {
        key: _count_values(each, limits.jobs + 1) for key, each in last.items() if each.is_discrete_sweep()
    }
    if math.prod(sizes.values()) > limits.jobs:
        raise InputError(
            f"The sweep over {', '.join(sizes)} has more than {limits.jobs:,} jobs. Use fewer values, "
            "or raise limits.jobs on the command line."
        )


def _count_values(sweep: Override, at_most: int) -> int:
    given = sweep.value()
    if isinstance(given, RangeSweep) and given.step == 0:
        raise InputError(f"{str(sweep.input_line).lstrip('+')} has a step of 0. Give another step.")
    # Hydra's own iterator lists the whole of a shuffled range first.
    values = given.range() if isinstance(given, RangeSweep) else sweep.sweep_iterator()
    return sum(1 for _ in itertools.islice(values, at_most))


# Reading a job


def read_job(composed: DictConfig, hydra: DictConfig, request: Request) -> ComposedJob:
    """Return the job with its interpolations resolved, and with what the sweep varies in it."""
    unresolved = cast(dict[str, Any], OmegaConf.to_container(composed))
    check_expansion(unresolved, request.limits)
    given = {
        str(key): resolved(composed, key) for key in composed if key not in ("hydra", *request.variables)
    }
    request.restore_addresses(given)
    overrides = _overrides(hydra)
    choice, model = hydra.runtime.choices.get("model"), given.get("model")
    is_preset = False
    if choice and isinstance(model, dict):  # model=NAME
        is_preset = choice in preset_names("model") and "name" not in model
        given["model"] = {"name": choice, **({"preset": choice} if is_preset else {}), **model}
    settings = complete(given)
    models = settings["models"] or {}
    model_leaves = {name: _leaves(models[name], without=("description",)) for name in models}
    swept_in_models: dict[str, Leaves] = {}
    swept_keys = {}
    for key, value in overrides.items():
        name, path = _model_and_path(key, models)
        if path:
            replaces_axis = name in models and _replaces_axis(key, value, name, path, models)
            if key not in request.fixed_keys or replaces_axis:
                swept_in_models.setdefault(name, {})[path] = resolved(composed, key)
        elif key not in (*request.fixed_keys, "dataset", "datasets", "model", "models"):
            swept_keys["experiment" if key == "study" else key] = value
    if is_preset and models[choice]["preset"] == choice:
        models[choice] = {"preset": choice, **_written_over(preset("model", choice), model, overrides)}
    return ComposedJob(settings, model_leaves, swept_in_models, swept_keys)


def _overrides(hydra: DictConfig) -> dict[str, str]:
    """Return the text of each of the job's overrides, by key. It is empty for a deletion."""
    lines = cast(list[str], OmegaConf.to_container(hydra.overrides.task))
    return {key.lstrip("+~"): value for key, _, value in (line.partition("=") for line in lines)}


def _model_and_path(key: str, models: Collection[str]) -> tuple[str, SettingPath]:
    """Return the model whose setting an override's key names, and its path; that is empty for other keys."""
    match key.split("."):
        case ["model", *path]:
            return next(iter(models), ""), tuple(path)
        case ["models", name, *path]:
            return name, tuple(path)
    return "", ()


def _written_over(base: Mapping[str, Any], model: Any, overrides: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings of `model=PRESET` that the user wrote, as a study file would give them.

    Hydra holds a copy of the preset, for `${model.estimator.C}` and `--cfg job`. What a model takes from
    its preset is for `config.models` to decide.
    """

    def written(node: dict[str, Any], in_preset: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        whole = overrides.get(prefix, "")  # as in model.estimator={max_iter: 1000}
        listed = (
            OverridesParser.create().parse_override(f"x={whole}").value() if whole.startswith("{") else ()
        )
        return {
            key: value
            for key, value in node.items()
            if f"{prefix}.{key}" in overrides
            or key in cast(Collection[str], listed)
            or repr(value) != repr(in_preset.get(key, ...))
        }

    own = written(model, base, "model")
    if isinstance(model.get("estimator"), dict):
        own["estimator"] = written(model["estimator"], base["estimator"], "model.estimator")
    return own


def _replaces_axis(key: str, value: str, name: str, path: SettingPath, models: Mapping[str, Any]) -> bool:
    """Return whether an override sets a key of the model's `grid` or `tune`. Refuse one without effect."""
    given = models[name]
    is_spelled_out = isinstance(given, dict) and given.keys() >= {"estimator", "impute", "encode", "scale"}
    if value and is_spelled_out and path == ("preset",):
        raise InputError(
            f"{key}={value} would change nothing, since {name!r} has all its settings written out. "
            f"Name {value} as a model instead."
        )
    settings = full_settings(name, with_inherited(models)[name])
    if value:
        return is_varied(name, settings, path)
    remaining: Any = settings
    for part in path:
        remaining = remaining.get(part) if isinstance(remaining, dict) else None
    if remaining is not None:
        raise InputError(f"~{key} cannot remove a preset's setting. Give it a value instead: {key}=VALUE.")
    return False


# Joining jobs


def with_interpolated_sweeps(jobs: Sequence[ComposedJob]) -> list[ComposedJob]:
    """Return the jobs, with each setting that follows a swept one by interpolation counted as swept too."""
    differing = {
        label: _differing_paths([_leaves(job.settings, _MAY_DIFFER) for job in group])
        for label, group in _by_label(jobs).items()
    }
    marked = []
    for job in jobs:
        values = _leaves(job.settings, _MAY_DIFFER)
        interpolated = {".".join(path): format_value(values.get(path)) for path in differing[job.label]}
        in_models = {name: dict(swept) for name, swept in job.swept_in_models.items()}
        marked.append(replace(job, swept_keys=job.swept_keys | interpolated, swept_in_models=in_models))
    for group in _by_label(marked).values():
        for name in dict.fromkeys(name for job in group for name in job.model_leaves):
            _mark_differences(name, [job for job in group if name in job.model_leaves])
    return marked


def _mark_differences(name: str, jobs: Sequence[ComposedJob]) -> None:
    """Count each setting of the model that differs between the jobs as swept."""
    for path in _differing_paths([job.model_leaves[name] for job in jobs]):
        for job in jobs:
            swept = job.swept_in_models.setdefault(name, {})
            if path and any(f"{key_of(path)}.".startswith(f"{key_of(outer)}.") for outer in swept):
                continue  # the model's name shows it already
            if not path or path not in job.model_leaves[name]:
                raise InputError(
                    f"Model {name!r} has other settings in other jobs of the sweep. Rename one form."
                )
            swept[path] = job.model_leaves[name][path]


def _leaves(node: Any, without: Collection[str] = ()) -> Leaves:
    if not isinstance(node, Mapping):
        return {(): node}
    return {
        (str(key), *path): leaf
        for key, value in node.items()
        if key not in without
        for path, leaf in _leaves(value).items()
    }


def _differing_paths(all_leaves: Sequence[Leaves]) -> list[SettingPath]:
    paths = dict.fromkeys(path for leaves in all_leaves for path in leaves)
    return [path for path in paths if len({repr(leaves.get(path, ...)) for leaves in all_leaves}) > 1]


def _by_label(jobs: Sequence[ComposedJob]) -> dict[str, list[ComposedJob]]:
    groups: dict[str, list[ComposedJob]] = {}
    for job in jobs:
        groups.setdefault(job.label, []).append(job)
    return groups


def study_configs(jobs: Sequence[ComposedJob]) -> dict[str, StudyConfig]:
    """Return the config of each study that the jobs add up to, by its label."""
    return {label: join_jobs(group) for label, group in _by_label(jobs).items()}


def join_jobs(jobs: Sequence[ComposedJob]) -> StudyConfig:
    """Return one study with the data sets and models of all the jobs. The sweep becomes the models' grids."""
    settings = dict(jobs[0].settings)
    if settings["datasets"] is not None:
        entries = [entry for job in jobs for entry in as_entries(job.settings["datasets"], "datasets")]
        settings["datasets"] = _distinct(entries)
    if settings["models"] is not None:
        models: dict[str, Any] = {}
        for job in jobs:
            for name, given in (job.settings["models"] or {}).items():
                models.setdefault(name, given)
        swept = [with_inherited_sweeps(job.settings["models"] or {}, job.swept_in_models) for job in jobs]
        models = settings["models"] = with_inherited(models)
        for name, given in models.items():
            if sweep := _distinct([point for of_job in swept if (point := of_job.get(name))]):
                grid = grid_with_sweep(name, given, sweep)
                models[name] = {**given, "grid": grid}
    return parse_config(settings)


def _distinct(items: Sequence[Any]) -> list[Any]:
    return list({repr(item): item for item in items}.values())
