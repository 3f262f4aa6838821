"""Reading the words of a study's command line, so that Hydra composes what the user means.

Left to itself, Hydra merges a later `resampling` into an earlier one, wants `+` before a parameter that a
preset does not list, and reads paths and labels by its own grammar. So the study file and all literal text
go into one stored config, an option of the `study` group, which is composed after the defaults. What is left
on the command line is plain Hydra.
"""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf.errors import OmegaConfBaseException

from foldwise.cli.arguments import exists, is_setting, parse_value, split_list, unquote
from foldwise.cli.commands import COMMANDS
from foldwise.config.datasets import as_entries, with_absolute_paths
from foldwise.config.files import experiment_file, is_study_file, name_from_file, read_study_file
from foldwise.config.interpolation import check_expansion, explain, with_literals_escaped
from foldwise.config.merge import (
    TEXT_KEYS,
    as_list,
    expand_short_forms,
    merge,
    without_keys,
    without_nulls,
    without_replaced,
)
from foldwise.config.models import check_preset
from foldwise.config.presets import defaults, preset_names
from foldwise.config.schema import parse_limits, unknown_key_hint
from foldwise.data.catalog.registry import load_registry
from foldwise.data.entry import ENTRY_KEYS
from foldwise.errors import InputError, check_choice, suggest
from foldwise.formatting import redact
from foldwise.limits import Limits
from foldwise.models.model import DISTRIBUTIONS

OUR_LAUNCHER = "foldwise"

# Our sweeper is Hydra's basic one, except that it checks limits.jobs before it lists the jobs.
_BASIC_SWEEPER, _OUR_SWEEPER = "hydra/sweeper=basic", "hydra/sweeper=foldwise"
_GROUPS = ("dataset", "model", "resampling", "engine")
_RESET_BY_NULL = ("resampling", "engine", "costs", "noise", "tracking", "limits")  # to their defaults
_ADDRESS_KEYS = ("tracking.uri", "engine.address")  # they may hold a password
_INTERPOLATED_SECRET = re.compile(r":\$\{[^@]*\}@|=\$\{")
_ENTRY_LISTS = ("numeric", "categorical", "drop", "columns", "missing", "not_missing")
_SWEEP_FUNCTION = re.compile(r"(glob|choice|range|sort|shuffle|tag)\(.*\)")
_SEVERAL_LISTS = re.compile(r"\[[^\[\]]*\](,\[[^\[\]]*\])+")
_SEARCH_KEY = re.compile(r"(model|models\.[^.]+)\.((?P<space>space)|(space|tune)\.[^.]+)")
_LIST_OR_RANGE = re.compile(rf"\[|\{{ *({'|'.join(DISTRIBUTIONS)}) *:")
_SYNTAX = "Settings are key=value with no spaces, lists are [a,b], and a path with spaces needs quotes."


@dataclass
class Request:
    """What a command line asks for, sorted into what Hydra may parse and what it may not."""

    overrides: list[str] = field(default_factory=list)  # for Hydra
    sweeps: list[str] = field(default_factory=list)  # the overrides that have several values
    fixed_keys: set[str] = field(default_factory=set)  # the keys of those that have one
    literals: dict[str, Any] = field(default_factory=dict)  # a layer of settings that Hydra must not parse
    replaced_keys: set[str] = field(default_factory=set)  # those that replace a study file's whole
    variables: set[str] = field(default_factory=set)  # keys added with + only to be interpolated
    addresses: dict[str, str] = field(default_factory=dict)  # by their redacted form, which Hydra may save
    study_files: list[Path] = field(default_factory=list)
    data_files: list[Path] = field(default_factory=list)
    dataset_options: dict[str, dict[str, Any]] = field(default_factory=dict)  # entries, by option name
    registry_file: Path | None = None
    limits: Limits = field(default_factory=Limits)  # as the command line sets them
    launcher: str = OUR_LAUNCHER
    multirun: bool = False  # by `hydra.mode`, which can stand for -m
    out: str | None = None  # which another launcher needs before Hydra composes

    def hide_addresses(self, settings: dict[str, Any]) -> None:
        """Redact the addresses in `settings`, and remember them."""
        for section, key, address in _addresses_in(settings):
            if _INTERPOLATED_SECRET.search(address):  # the secret is elsewhere, and Hydra must fetch it
                continue
            self.addresses[redact(address)] = address
            settings[section] = settings[section] | {key: redact(address)}

    def restore_addresses(self, settings: dict[str, Any]) -> None:
        """Undo `hide_addresses` in the settings that Hydra has composed."""
        for section, key, address in _addresses_in(settings):
            settings[section][key] = self.addresses.get(address, address)


def _addresses_in(settings: dict[str, Any]) -> list[tuple[str, str, str]]:
    return [
        (section, key, address)
        for section, key in (dotted.split(".") for dotted in _ADDRESS_KEYS)
        if isinstance(settings.get(section), dict) and isinstance(address := settings[section].get(key), str)
    ]


def read_request(words: Sequence[str], config_dir: Path | None) -> Request:
    """Sort the words of a command line, and store the configs that its overrides select."""
    request = Request()
    settings = [word for word in words if is_setting(word) or _is_deletion(word)]
    for word in words:
        if word not in settings:
            _add_file(request, word)
    for setting in settings:
        _add_setting(request, setting, settings, config_dir)
    _join_data_files(request)
    _check_model_overrides(request, settings)
    if _names_nothing(request):
        request.study_files.append(experiment_file("default"))
    request.limits = _limits(settings)
    _store_studies(request)
    request.overrides = [_OUR_SWEEPER if word == _BASIC_SWEEPER else word for word in request.overrides]
    for override in OverridesParser.create().parse_overrides(request.overrides):
        if override.is_sweep_override():
            request.sweeps.append(str(override.input_line).lstrip("+"))
        else:
            request.fixed_keys.add(override.key_or_group)
            if override.key_or_group == "hydra/launcher":
                request.launcher = str(override.value())
            elif override.key_or_group == "hydra.mode":
                request.multirun = override.value() == "MULTIRUN"
    return request


def _is_deletion(word: str) -> bool:
    """Tell Hydra's `~key` from a quoted `~/visits.csv`."""
    return word.startswith("~") and not word.startswith("~/")


def _check_model_overrides(request: Request, settings: Sequence[str]) -> None:
    """Refuse `models.NAME.KEY=VALUE` where it would be lost."""
    setting = next((word for word in settings if word.lstrip("+").startswith("models.")), None)
    if setting and any(override.startswith("++models=") for override in request.overrides):
        raise InputError(f"{setting} does not work with swept lists of models. Give one list: models=[a,b].")
    if setting and "model" in request.replaced_keys:
        raise InputError(
            f"model= replaces `models`, so {setting} would be lost. "
            "Write model.estimator.PARAMETER=VALUE, or choose the models with models=[...]."
        )


def _names_nothing(request: Request) -> bool:
    """Return whether the command says nothing about data or models, so that the default study runs."""
    return (
        not request.study_files
        and request.replaced_keys.isdisjoint({"dataset", "datasets", "model", "models"})
        and request.literals.keys().isdisjoint({"target", "group", "positive", "entry"})
        and not any(
            "sweeper.params" in override or override.lstrip("+").startswith("model.")
            for override in request.overrides
        )
    )


# Files


def _add_file(request: Request, word: str) -> None:
    path = Path(word).expanduser()
    if not exists(word):
        raise InputError(_no_such_file(word))
    if (path / "study.yaml").is_file():
        raise InputError(
            f"{word} is a results folder. Use foldwise report {word}, "
            f"or repeat the study with foldwise {path / 'study.yaml'}."
        )
    if path.is_dir():
        raise InputError(f"{word} is a folder. Name a data file or a study file in it.")
    if path.suffix == ".py":
        raise InputError(f"{word} is code. Name an estimator in it: model={path.stem}.MyClassifier.")
    (request.study_files if is_study_file(path) else request.data_files).append(path)


def _no_such_file(word: str) -> str:
    for key, names in (
        ("dataset", load_registry().names),
        ("experiment", preset_names("experiment")),
        ("model", preset_names("model")),
    ):
        if word in names:
            return f"There is no file {word}. Did you mean {key}={word}? {_SYNTAX}"
    commands = [*COMMANDS, "plan"]
    if word in commands:
        return f"The command comes first: foldwise {word} ..."
    if re.fullmatch(r"[a-z]+", word):
        hint = _SYNTAX if word in defaults() else suggest(word, commands, _SYNTAX)
        return f"{word!r} is neither a command nor a file. {hint} See foldwise --help."
    folder = Path(word).parent
    beside = [str(folder / other.name) for other in folder.glob("*.*")] if exists(str(folder)) else []
    return f"There is no file {word}. {suggest(word, beside, _SYNTAX)}"


def _join_data_files(request: Request) -> None:
    """Put the data files in front of the data sets of `datasets=`."""
    if not request.data_files:
        return
    if "dataset" in request.replaced_keys:
        raise InputError(
            f"dataset= would replace {request.data_files[0]}. Leave one out, or for both write "
            "datasets=[NAME] beside the file. To name the file's data set, write name=."
        )
    files = [{"path": str(path.absolute())} for path in request.data_files]
    _set_literal(request, "datasets", files + as_entries(request.literals.get("datasets"), "datasets"))


# Settings


def _add_setting(request: Request, setting: str, settings: Sequence[str], config_dir: Path | None) -> None:
    """Add one `key=value` to the study files, the overrides or the literals."""
    written, _, value = setting.partition("=")
    key = _without_entry_prefix(written.lstrip("+"))
    head = re.split(r"[./@]", key)[0]
    if written.startswith("~") or head == "hydra":
        request.overrides.append(setting)
    elif not value:
        raise InputError(f"{key}= has no value. Write one with no space after the =, or leave the key out.")
    elif value == "null" and key in _RESET_BY_NULL:
        _set_literal(request, key, None)
    elif key == "experiment":
        names = _listed_names(value, preset_names("experiment"))
        request.study_files += [experiment_file(name, config_dir) for name in names]
    elif key in (*_GROUPS, "datasets", "models"):
        _replace_whole(request, key, value, config_dir)
    elif key in (*TEXT_KEYS, *_ADDRESS_KEYS, "tracking.experiment"):
        is_null = value == "null" and key not in ("target", "positive")
        _set_literal(request, key, None if is_null else unquote(value))
    elif key == "tracking" and value.startswith("{"):  # Hydra would print and save its address
        for name, given in parse_value(value, key).items():
            _set_literal(request, f"tracking.{name}", given)
    elif key in ENTRY_KEYS:
        _set_literal(request, f"entry.{key}", _entry_value(key, value))
    elif key == "python_path":
        _set_literal(request, key, split_list(value))
    elif key == "cache":
        _set_literal(request, key, {"true": True, "false": False}.get(value.lower(), unquote(value)))
    elif key == "costs":
        _set_literal(request, key, parse_value(value, key))
    elif _sets_search_values(key, value):
        # Hydra would merge the new values into the old ones, and fails where a list meets a range.
        request.overrides += [f"++{key}=null", f"+{key}={value}"]
    elif head in defaults():
        request.overrides.append(f"++{key}={value}")
    elif written != key and any("${" + key in other for other in settings):
        request.variables.add(head)
        request.overrides.append(f"++{key}={value}")
    else:
        parameter = f"A model's parameter is set as model.estimator.{key}={value}; --help lists the keys."
        hint = unknown_key_hint(head, ["experiment", *ENTRY_KEYS], parameter)
        raise InputError(f"Unknown key {head!r}. {hint}")


def _sets_search_values(key: str, value: str) -> bool:
    """Return whether an override gives a model's whole `space`, or one list or range of it or of `tune`."""
    match = _SEARCH_KEY.fullmatch(key)
    if not match or OverridesParser.create().parse_override(f"{key}={value}").is_sweep_override():
        return False
    return bool(match["space"] or _LIST_OR_RANGE.match(value))


def _without_entry_prefix(key: str) -> str:
    """Return `drop` for dataset.drop and entry.drop, which mean the same."""
    if key.removeprefix("dataset.") in (*ENTRY_KEYS, "costs"):
        return key.removeprefix("dataset.")
    return key.removeprefix("entry.")


def _entry_value(key: str, value: str) -> Any:
    if key == "ordered" or (key in ("missing", "subgroups") and "{" in value):
        return parse_value(value, key)
    if key in (*_ENTRY_LISTS, "subgroups") or (key == "test_path" and value.startswith("[")):
        return split_list(value)
    return parse_value(value, key) if key in ("header", "footer") else unquote(value)


def _set_literal(request: Request, key: str, value: Any) -> None:
    section, _, name = key.rpartition(".")
    if section:
        request.literals[section] = {**(request.literals.get(section) or {}), name: value}
    else:
        request.literals[name] = value
    request.replaced_keys.add(key)


def _replace_whole(request: Request, key: str, value: str, config_dir: Path | None) -> None:
    """Set the data sets, the models, the resampling or the engine, in place of a study file's."""
    if (
        key in _GROUPS
        and not value.startswith(("[", "{"))
        and not (key == "resampling" and value.isdecimal())
    ):
        request.replaced_keys.add(key)
        request.overrides.append(f"{key}={_group_options(request, key, value, config_dir)}")
    elif key in ("datasets", "models") and _SEVERAL_LISTS.fullmatch(value):
        request.replaced_keys.add(key)
        request.overrides.append(f"++{key}={value}")
    else:
        key = f"{key}s" if key in ("dataset", "model") and value.startswith("[") else key
        _set_literal(request, key, _whole_value(key, value))


def _whole_value(key: str, value: str) -> Any:
    """Return a group's settings, or the names that a list or a glob gives."""
    if key not in ("datasets", "models") or "{" in value.replace("${", ""):
        return parse_value(value, key)
    if key == "models":
        return _listed_names(value, preset_names("model"))
    return [with_absolute_paths(name, Path.cwd()) for name in _listed_names(value, load_registry().names)]


def _listed_names(value: str, names: Sequence[str]) -> list[str]:
    """Return the items of a list, or the `names` that a glob selects."""
    if not value.startswith("glob("):
        return [value] if exists(value) else split_list(value)
    include, _, exclude = value[5:-1].partition(",exclude=")

    def matches(name: str, patterns: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in split_list(patterns))

    if found := [name for name in names if matches(name, include) and not matches(name, exclude)]:
        return found
    raise InputError(f"{value} matches nothing, so there is nothing to run. {suggest(include, names)}")


def _group_options(request: Request, group: str, value: str, config_dir: Path | None) -> str:
    """Return a group's value, in which files, suites and import paths have become options for Hydra."""
    if _SWEEP_FUNCTION.fullmatch(value) or value == "null":
        return value
    if group == "dataset":
        names = [value] if exists(value) else split_list(value)
        options = [_dataset_option(request, name) for name in names]
    else:
        options = [_option(group, name, config_dir) for name in split_list(value)]
    if not options:
        raise InputError(f"{group}={value} names nothing. Name one, or leave the key out.")
    return ",".join(options)


def _dataset_option(request: Request, name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
    option = name if is_plain else f"given_{len(request.dataset_options)}"
    entry = with_absolute_paths(name, Path.cwd())
    request.dataset_options[option] = entry if isinstance(entry, dict) else {"name": name}
    return option


def _option(group: str, name: str, config_dir: Path | None) -> str:
    if group == "model" and "." in name:
        option = re.sub(r"\W", "_", name, flags=re.ASCII)
        ConfigStore.instance().store(option, {"name": name, "estimator": {"_target_": name}}, group)
        return option
    own = [path.stem for path in (config_dir / group).glob("*.yaml")] if config_dir else []
    if group == "model" and name not in own:
        check_preset(name)
    check_choice(name, [*preset_names(group), *own], group)
    return name


# The stored studies


def _limits(settings: Sequence[str]) -> Limits:
    """Return the limits of the command line, which are needed before a study file is read."""
    pairs = [setting.lstrip("+").partition("=") for setting in settings]
    given = {key: parse_value(value, key) for key, _, value in pairs if key.startswith("limits.")}
    return parse_limits({key.removeprefix("limits."): value for key, value in given.items()})


def _store_studies(request: Request) -> None:
    """Store each study file with the literals over it, and add the override that selects them."""
    studies = {
        path.stem: name_from_file(path) | read_study_file(path, request.limits)
        for path in request.study_files
    }
    if len(studies) < len(request.study_files):
        raise InputError("Two of the study files have the same name. Rename one, or run them one at a time.")
    options = [_store_study(request, name, study) for name, study in (studies or {"given": {}}).items()]
    request.overrides.append(f"+study={','.join(options)}")
    registry = request.literals.get("registry") or next(iter(studies.values()), {}).get("registry")
    request.registry_file = Path(registry).expanduser() if isinstance(registry, str) else None


def _store_study(request: Request, name: str, study: dict[str, Any]) -> str:
    study = without_replaced(expand_short_forms(study), request.replaced_keys)
    study = without_keys(study, *(key for key in _RESET_BY_NULL if request.literals.get(key, ...) is None))
    study = merge(study, expand_short_forms(without_nulls(request.literals)))
    request.hide_addresses(study)
    if isinstance(out := study.get("out"), str | int):
        request.out = str(out)
    _note_hydra_settings(request, study)
    match study:
        case {"hydra": {"sweeper": {"params": dict(params)} as sweeper}}:  # these need no + either
            keys = [f"++{key.lstrip('+')}" if "." in key else key.lstrip("+") for key in params]
            study["hydra"]["sweeper"] = {**sweeper, "params": dict(zip(keys, params.values(), strict=True))}
    check_expansion(with_literals_escaped(study), request.limits)  # before `--resolve` can expand it
    option = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
    try:
        ConfigStore.instance().store(option, with_literals_escaped(study), "study", package="_global_")
    except OmegaConfBaseException as error:
        raise InputError(f"{name}: {explain(error)}") from None
    return option


def _note_hydra_settings(request: Request, study: dict[str, Any]) -> None:
    """Take a study file's mode, launcher and sweeper. Hydra would let our defaults override the last two."""
    request.multirun |= study.get("hydra", {}).get("mode") == "MULTIRUN"
    for default in as_list(study.get("defaults")):
        for key, choice in default.items() if isinstance(default, dict) else ():
            group = re.sub(r"^override +/?", "", str(key))
            is_given = any(override.startswith(f"{group}=") for override in request.overrides)
            if group in ("hydra/launcher", "hydra/sweeper") and not is_given:
                request.overrides.append(f"{group}={choice}")
