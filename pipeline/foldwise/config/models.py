"""The settings of one model: their types, their short forms, and their merge over a preset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, field_validator, model_validator

from foldwise.config.features import parse_features
from foldwise.config.merge import as_list, without_keys
from foldwise.config.presets import preset, preset_names
from foldwise.config.spaces import without_parameters
from foldwise.config.tuning import TuningSpec, check_search, parse_tuning, tuned_values
from foldwise.errors import InputError, check_choice, short_repr, suggest
from foldwise.models.features import ALL_FEATURES, Features
from foldwise.models.model import CALIBRATIONS, ENCODINGS, IMPUTATIONS, SCALINGS, Decision, EarlyStopping
from foldwise.validation import Integer, Number, Spec, expects, is_number, validate

ModelSettings = dict[str, Any]  # a model's keys as plain data, in the order that study.yaml keeps
Axes = dict[str, list[Any]]  # the values of each key of a `grid` or of `tune`

FINAL_STEP = "estimator"  # the name of the estimator in the pipeline that `steps` make
_PREPROCESSING_CHOICES = {"impute": IMPUTATIONS, "encode": ENCODINGS, "scale": SCALINGS}
_DECISIONS = "min_cost, a threshold such as 0.3, {tune: cost}, {tune: f1} or {recall: 0.9}"


# The types


def _parse_regressor(given: Any) -> dict[Any, Any] | None:
    is_empty = isinstance(given, str | Mapping | list | int | None) and not given
    return None if is_empty else as_target(given)


def _parse_steps(given: Any) -> dict[Any, Any]:
    if not given:
        return {}
    if not isinstance(given, Mapping) or FINAL_STEP in given:
        raise InputError(
            f"give each step a name other than {FINAL_STEP!r}, as in "
            "steps: {pca: {_target_: sklearn.decomposition.PCA, n_components: 5}}."
        )
    return {name: as_target(step) for name, step in given.items()}


def _parse_tune(given: Any) -> list[dict[str, Any]]:
    if not given:
        return []
    return [
        {key: tuned_values(key, values) for key, values in axes.items()} for axes in as_axes(given, "tune")
    ]


def _parse_decision(given: Any) -> Decision | None:
    match given:
        case None | False:
            return None
        case "min_cost":
            return Decision("min_cost")
        case int() | float() if is_number(given):
            return Decision("threshold", threshold=float(given))
        case {"threshold": threshold} if len(given) == 1 and is_number(threshold):
            return Decision("threshold", threshold=float(threshold))
        case {"tune": goal} if len(given) == 1:
            check_choice(goal, ("cost", "f1"), "decide.tune")
            return Decision("tuned", goal=goal)
        case {"recall": recall} if len(given) == 1 and is_number(recall) and 0 < recall <= 1:
            return Decision("tuned", goal="recall", recall=float(recall))
    raise InputError(f"decide is {given!r}. Give {_DECISIONS}.")


def _parse_calibration(given: Any) -> str | None:
    if given is None or given is False:
        return None
    check_choice(given, CALIBRATIONS, "calibrate")
    return None if given == "none" else str(given)


class _EarlyStoppingSpec(Spec):
    rounds: Annotated[Integer, Field(ge=1), expects("a whole number, 1 or more")] = EarlyStopping.rounds
    fraction: Annotated[Number, Field(gt=0, lt=1), expects("a share between 0 and 1, such as 0.15")] = (
        EarlyStopping.fraction
    )


def early_stopping_settings(given: Any) -> Any:
    """Return a model's `early_stopping` with its defaults written out, or None where it is off."""
    if given is True or isinstance(given, Mapping):
        return asdict(EarlyStopping()) | ({} if given is True else dict(given))
    return None if given is False else given


def _parse_early_stopping(given: Any) -> EarlyStopping | None:
    settings = early_stopping_settings(given)
    if not isinstance(settings, Mapping | None):
        raise InputError(
            f"early_stopping is {given!r}. Give true, or {{rounds: 20, fraction: 0.15}}. The estimator's own "
            "parameter of that name is set as estimator.early_stopping."
        )
    return (
        EarlyStopping(**dict(validate(_EarlyStoppingSpec, settings, "early_stopping"))) if settings else None
    )


class ModelSpec(Spec):
    """The checked settings of one model in the comparison. A field is a key that users write.

    The preset is already merged in, and a `grid` is already spread into one spec for each of its points.
    """

    preset: str | None = None
    description: Annotated[str, BeforeValidator(lambda given: str(given or ""))] = ""
    estimator: dict[Any, Any]  # `_target_` and its parameters, as is each step and the regressor
    regressor: Annotated[dict[Any, Any] | None, BeforeValidator(_parse_regressor)] = None
    steps: Annotated[dict[Any, Any], BeforeValidator(_parse_steps)] = Field(default_factory=dict)
    features: Annotated[Features, PlainValidator(lambda given: parse_features(given))] = ALL_FEATURES
    impute: str | None = None  # these three are None when not given, and then depend on the estimator
    encode: str | None = None
    scale: str | None = None
    # Each mapping gives a key a list of values, a Distribution, or a distribution of SciPy's.
    tune: Annotated[list[dict[str, Any]], PlainValidator(_parse_tune)] = Field(default_factory=list)
    tuning: Annotated[TuningSpec, BeforeValidator(parse_tuning)] = Field(default_factory=TuningSpec)
    decide: Annotated[Decision | None, PlainValidator(_parse_decision)] = None
    calibrate: Annotated[str | None, PlainValidator(_parse_calibration)] = None
    early_stopping: Annotated[EarlyStopping | None, PlainValidator(_parse_early_stopping)] = None

    @field_validator(*_PREPROCESSING_CHOICES, mode="before")
    @classmethod
    def _check_preprocessing(cls, given: Any, info: ValidationInfo) -> Any:
        key, choice = str(info.field_name), "none" if given is None else given
        check_choice(choice, _PREPROCESSING_CHOICES[key], key)
        return choice

    @model_validator(mode="after")
    def _check_combinations(self) -> ModelSpec:
        if self.encode == "none" and (self.scale not in (None, "none") or self.impute in ("median", "mean")):
            raise InputError("encode: none hands over the raw columns. Set scale and impute to none too.")
        check_search(self.tuning, self.tune)
        return self


MODEL_KEYS = (*ModelSpec.model_fields, "grid", "space")


def has_inner_splits(settings: ModelSettings) -> bool:
    """Return whether a model calibrates or tunes a threshold. Faulty settings are left to `parse_model`."""
    with suppress(InputError):
        decision = _parse_decision(settings.get("decide"))
        return bool(_parse_calibration(settings.get("calibrate")) or (decision and decision.rule == "tuned"))
    return False


def parse_model(name: str, settings: ModelSettings) -> ModelSpec:
    """Check the settings of a model that has no grid."""
    try:
        return validate(ModelSpec, settings)
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None


# Short forms and presets


def full_settings(name: str, given: Any) -> ModelSettings:
    """Return a model's settings over those of its bundled preset."""
    settings = own_settings(name, given)
    if settings.get("preset") is None:
        return settings
    check_preset(settings["preset"])
    return _over_preset(preset("model", settings["preset"]), settings)


def own_settings(name: str, given: Any) -> ModelSettings:
    """Return the settings that the user gave a model, in their long form and with the preset's name.

    The preset is the one named, or else the one of the model's name. An estimator with a `_target_` of its
    own needs none, and a name with a dot is an import path.
    """
    settings = _as_settings(name, given)
    estimator = settings["estimator"] = as_target(settings.get("estimator"))
    if "early_stopping" in settings:
        settings["early_stopping"] = early_stopping_settings(settings["early_stopping"])
    if "preset" not in settings and "_target_" not in estimator:
        if "." in name and name not in preset_names("model"):
            estimator["_target_"] = name
        else:
            settings["preset"] = name
    return settings


def _as_settings(name: str, given: Any) -> ModelSettings:
    """Return `given`, which may be a preset's name, an import path or an estimator, as a mapping."""
    where = f"Model {name!r}"
    if isinstance(given, int | float | list):
        raise InputError(
            f"{where} is {short_repr(given)}. A model's parameters go under it, as in "
            "knn: {estimator: {n_neighbors: 3}}, or for several values under `grid`."
        )
    if isinstance(given, str) and "." not in given:
        return {"preset": given}
    if not isinstance(given, Mapping | None):
        return {"estimator": given}
    settings = dict(given or {})
    unknown = [key for key in settings if key not in MODEL_KEYS]
    if unknown and name in MODEL_KEYS:
        raise InputError(
            f"models: `{name}` is listed as a model. Indent it under the model that it belongs to."
        )
    if "_target_" in unknown:
        raise InputError(f"{where}: _target_ belongs under `estimator`: {{estimator: {{_target_: ...}}}}.")
    if unknown:
        key = unknown[0]
        parameter = "PARAMETER" if key in ("params", "parameters", "kwargs", "args") else key
        hint = suggest(key, MODEL_KEYS, f"A parameter of the estimator is set as estimator.{parameter}.")
        raise InputError(f"{where}: unknown key {key!r}. {hint}")
    return settings


def _over_preset(base: ModelSettings, given: ModelSettings) -> ModelSettings:
    target = given["estimator"].get("_target_", base["estimator"]["_target_"])
    inherited = inherited_by(target, base, also_drop=("estimator", "description"))
    dropped = base.keys() - inherited.keys()
    # A study.yaml spells out its presets, so what is dropped may stand in the settings too.
    own = {key: value for key, value in given.items() if key not in dropped or value != base[key]}
    if dropped and not isinstance(target, str):
        own["preset"] = None  # study.yaml gives the object's class as text, which may be the preset's
    settings = inherited | own | {"estimator": inherited.get("estimator", {}) | given["estimator"]}
    if isinstance(settings.get("space"), Mapping):
        settings["space"] = without_parameters(settings["space"], _set_by_user(base, given))
    return settings


def _set_by_user(base: ModelSettings, given: ModelSettings) -> list[Any]:
    """Return the parameters that `given` sets. A study.yaml repeats its preset's, which do not count."""
    is_spelled_out = "space" in given or given.get("description") == base["description"]
    return [
        key
        for part in ("estimator", "regressor")
        for key, value in as_target(given.get(part)).items()
        if not (is_spelled_out and repr(value) == repr(base.get(part, {}).get(key, ...)))
    ]


def inherited_by(target: Any, settings: ModelSettings, also_drop: tuple[str, ...] = ()) -> ModelSettings:
    """Return what the estimator `target` keeps of `settings`, which were written for their own estimator.

    A regressor and a search space belong to one estimator, so they never pass to another.
    """
    if target == as_target(settings["estimator"]).get("_target_"):
        return settings
    return without_keys(settings, "regressor", "space", *also_drop)


def check_preset(name: Any, other_models: Sequence[str] = ()) -> None:
    """Refuse a name that is not a bundled preset. The hint also knows their classes and `other_models`."""
    names = preset_names("model")
    if name in names:
        return
    if isinstance(name, str) and "," in name:
        raise InputError(f"models is the text {name!r}. Put the names in brackets: [{name}].")
    by_class = {preset("model", known)["estimator"]["_target_"].split(".")[-1]: known for known in names}
    own = [model for model in other_models if model not in names]
    of_study = f" A preset may also be another model of this study: {', '.join(own)}." if own else ""
    hint = suggest(by_class.get(str(name), name), [*names, *own], f"`foldwise models` lists them.{of_study}")
    raise InputError(
        f"There is no model preset {name!r}. {hint} To use your own estimator, give its import path, such "
        "as my_models.MyClassifier. In a model's settings, write "
        "estimator: {_target_: my_models.MyClassifier}."
    )


def as_target(estimator: Any) -> dict[Any, Any]:
    """Return an import path or an object as a mapping with `_target_`, and a mapping as a copy."""
    return dict(estimator or {}) if isinstance(estimator, Mapping | None) else {"_target_": estimator}


def as_axes(grid: Any, where: str) -> list[Axes]:
    """Return a `grid` or a `tune` as a list of mappings, each with a list of values for every key."""
    grids = grid if isinstance(grid, list) else [grid]
    if not all(isinstance(axes, Mapping) for axes in grids):
        auto = ", or auto for the preset's own" if where.endswith("tune") else ""
        raise InputError(
            f"{where} is {grid!r}. Give the values of each parameter, as in {{C: [1, 10, 100]}}{auto}."
        )
    if any("_target_" in axes for axes in grids):
        raise InputError(f"{where} has the key _target_. To vary the estimator, write estimator._target_.")
    return [{str(key): _axis(values, f"{where}.{key}") for key, values in axes.items()} for axes in grids]


def _axis(values: Any, where: str) -> list[Any]:
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str) and "," in values:
        example = "1, 2, 4" if "(" in values else values
        raise InputError(f"{where} is the text {values!r}. List the values in brackets: [{example}].")
    listed = as_list(values) if isinstance(values, list | tuple | range) else [values]
    if not listed:
        raise InputError(f"{where} has no values. List some, or leave it out.")
    return listed
