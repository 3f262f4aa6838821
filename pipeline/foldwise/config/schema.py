"""`StudyConfig`: every top-level key with its type. The defaults are in conf/config.yaml."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    InstanceOf,
    PlainValidator,
    StrictBool,
    StrictStr,
    ValidationInfo,
    WrapValidator,
    create_model,
    model_validator,
)

from foldwise import paths
from foldwise.config.datasets import DatasetSpec, parse_datasets, with_absolute_paths
from foldwise.config.features import FeatureSets, parse_feature_sets
from foldwise.config.grids import ModelSet, parse_models
from foldwise.config.inheritance import with_inherited
from foldwise.config.merge import Layer, complete, models_by_name
from foldwise.config.models import MODEL_KEYS
from foldwise.config.presets import defaults, preset, preset_names
from foldwise.config.tuning import TuningSpec, parse_tuning
from foldwise.data.entry import ENTRY_KEYS, one_of
from foldwise.errors import InputError, suggest
from foldwise.limits import Limits
from foldwise.results.options import Alpha, Costs, MetricName, Rope
from foldwise.validation import Integer, Number, Seconds, Spec, Switch, expects, validate
from foldwise.yamlfile import SWITCH_WORDS

# scikit-learn's words for our keys. The nearest by spelling would mislead: `scoring` is not `scaling`.
_SCIKIT_LEARN_KEYS = {"cv": "resampling", "scoring": "metric", "random_state": "seed", "n_jobs": "workers"}


REFITS = ("all", "train")


def _keep_integer(value: Any, handler: Any) -> Any:
    """Check a number, but return an integer as it was given.

    600 must not become 600.0 in study.yaml and in MLflow, and a model's key covers the type of the seed.
    """
    checked = handler(value)
    return value if isinstance(value, Integral) else checked


def _refuse_switch_word(folder: str) -> str:
    if folder.lower() in (*SWITCH_WORDS, "none", "null", "0", "1"):
        raise ValueError("this was meant as true or false")
    return folder


_AS_WRITTEN = WrapValidator(_keep_integer)
_Path = StrictStr | InstanceOf[PathLike]
_Scalar = _Path | Integer | Number  # YAML reads the name 2024 as a number

Text = Annotated[_Scalar, expects("text")]
ColumnName = Annotated[_Scalar, expects("the name of a column; arrays are given as (X, y) or (X, y, groups)")]
Seed = Annotated[Integer, Field(ge=0, lt=2**32), expects("a whole number from 0 to 4294967295")]
ModelSeeds = Annotated[Integer, Field(ge=1, le=1000), expects("a number of seeds, from 1 to 1000")]
Workers = Annotated[
    Annotated[Integer, Field(gt=0)] | Annotated[Integer, Field(ge=-1, le=-1)],
    expects("a number of processes, or null for every core"),
]
CacheSetting = Annotated[
    StrictBool | InstanceOf[PathLike] | Annotated[StrictStr, AfterValidator(_refuse_switch_word)],
    expects("true, false or a folder"),
]
Limit = Annotated[Number, Field(ge=1), expects("a whole number above 0")]  # 1e6 is a float


class NoiseSpec(Spec):
    """The noisy variants of each data set."""

    attributes: Annotated[Integer, Field(ge=0), expects("a number of attributes to add")]
    labels: list[Any]  # the variant checks its levels


class TrackingSpec(Spec):
    """Where a study is logged."""

    enabled: Switch
    uri: Text | None
    experiment: Text | None


class EngineSpec(Spec):
    """What runs the fits. The engine's file in conf/engine says which of these keys it takes."""

    name: str
    address: Any = None
    wait: Annotated[Seconds, _AS_WRITTEN] | None = None


@dataclass(frozen=True)
class Execution:
    """How a study is run and where it goes, with absolute paths. None of it changes a score."""

    out: Path | None
    cache: Path | None  # None turns it off
    workers: int | None  # None is every core
    timeout: float | None
    engine: str
    address: str | None
    wait: float
    save_models: bool
    refit: str | None
    tracking: bool
    tracking_uri: str | None
    tracking_experiment: str


_LIMIT_FIELDS: dict[str, Any] = {field.name: (Limit, field.default) for field in dataclasses.fields(Limits)}
_LimitsSpec = create_model("_LimitsSpec", __base__=Spec, **_LIMIT_FIELDS)


def parse_limits(given: Mapping[str, Any]) -> Limits:
    """Return the default limits, changed by those given."""
    return Limits(**{key: int(value) for key, value in validate(_LimitsSpec, given, "limits")})


def _checked_tuning(given: Any) -> dict[str, Any]:
    parse_tuning(given)
    return {key: value for key, value in (given or {}).items() if value is not None}


def _parse_models(given: Any, info: ValidationInfo) -> ModelSet:
    limits = info.data.get("limits", Limits())  # absent if they are faulty, which is then reported first
    models = with_inherited(models_by_name(given))
    return parse_models(models, limits.fits, info.data.get("feature_sets"), info.data.get("tuning"))


class StudyConfig(Spec):
    """A study as the user asked for it, checked as far as that needs neither the data nor the estimators.

    docs/config.md explains each key. A new key is a field here and a default in conf/config.yaml.
    """

    limits: Annotated[Limits, PlainValidator(parse_limits)]  # first, since `models` is checked against them
    changed_limits: dict[Any, Any] = Field(validation_alias="limits")  # the same key as written

    # Data
    name: Text | None
    datasets: Annotated[tuple[DatasetSpec, ...], PlainValidator(parse_datasets)] | None
    registry: Text | None
    target: ColumnName | None
    group: ColumnName | None
    positive: Any
    entry: Annotated[Mapping[Any, Any], expects("a mapping of a data set entry's keys")]

    # Design. A scheme, a metric and a variant each check their own settings, when the study is built.
    resampling: Any
    seed: Annotated[Seed, _AS_WRITTEN]
    model_seeds: ModelSeeds | None
    noise: NoiseSpec
    learning_curve: list[Any]
    scaling: list[Any]
    extra_metrics: list[Any]
    importance: Switch | None

    # Scoring and comparing
    metric: MetricName | None
    costs: Costs | None
    alpha: Alpha
    control: Text | None
    rope: Annotated[Rope, _AS_WRITTEN] | None
    time_budget: Annotated[Seconds, _AS_WRITTEN] | None
    show: list[Any]
    percent: Switch

    # Running
    out: Text | None
    save_models: Switch
    refit: Annotated[str | None, one_of(REFITS)]  # None is all
    tracking: TrackingSpec
    engine: EngineSpec
    workers: Workers | None
    timeout: Annotated[Seconds, _AS_WRITTEN] | None
    share: Switch
    cache: CacheSetting
    python_path: Annotated[list[_Path], expects("a list of folders")]

    feature_sets: Annotated[
        FeatureSets, PlainValidator(parse_feature_sets)
    ]  # before the models that they cross
    tuning: Annotated[dict[str, Any], PlainValidator(_checked_tuning)]  # as written; each model inherits it
    models: Annotated[ModelSet, PlainValidator(_parse_models)] | None

    @model_validator(mode="after")
    def _check_combinations(self) -> StudyConfig:
        if self.save_models and not self.tracking.enabled:
            raise InputError("save_models=true logs the models to MLflow. Leave out tracking.enabled=false.")
        if self.datasets is None and self.entry_overrides:
            raise InputError(
                f"{next(iter(self.entry_overrides))} is set, but no data are named. "
                "Name the file: foldwise visits.csv target=outcome."
            )
        return self

    @property
    def entry_overrides(self) -> dict[Any, Any]:
        """The keys that are laid over every data set's entry."""
        columns = {"target": self.target, "group": self.group, "positive": self.positive}
        given = {key: value for key, value in columns.items() if value is not None}
        return dict(with_absolute_paths({**self.entry, **given}, Path.cwd()))

    @property
    def registry_file(self) -> Path | None:
        """The user's own datasets.yaml."""
        return _absolute(self.registry) if self.registry else None

    @property
    def code_folders(self) -> list[Path]:
        """Where the user's estimators and metrics are looked for."""
        return [Path.cwd(), *map(Path, self.python_path)]

    @property
    def execution(self) -> Execution:
        """The keys that say how to run the study, in the form that the runner and the engine use."""
        return Execution(
            out=None if self.out is None else _absolute(self.out),
            cache=paths.cache() if self.cache is True else _absolute(self.cache) if self.cache else None,
            workers=None if self.workers == -1 else self.workers,
            timeout=self.timeout,
            engine=self.engine.name,
            address=self.engine.address,
            wait=self.engine.wait or 0,
            save_models=self.save_models,
            refit=self.refit,
            tracking=self.tracking.enabled,
            tracking_uri=None if self.tracking.uri is None else str(self.tracking.uri),
            tracking_experiment=str(self.tracking.experiment or ""),
        )


def _absolute(path: object) -> Path:
    return Path(path if isinstance(path, os.PathLike) else str(path)).expanduser().absolute()


def parse_config(given: Layer) -> StudyConfig:
    """Lay `given` over the defaults and check it, or raise an InputError for the first fault."""
    check_study_keys(given, "The study")
    return validate(StudyConfig, complete(given))


def check_study_keys(given: Iterable[object], where: str, also: Iterable[str] = ()) -> None:
    """Refuse the first key that is neither a top-level key nor one of `also`."""
    valid = {*defaults(), *also}
    for key in given:
        if key == "experiment":
            raise InputError(f"{where}: a study file cannot start from another. Copy that one's keys here.")
        if key not in valid:
            raise InputError(f"{where}: unknown key {key!r}. {unknown_key_hint(str(key))}")


def unknown_key_hint(key: str, also: Iterable[str] = (), otherwise: str = "") -> str:
    """Return a sentence that says where the key belongs, or names the nearest top-level key or `also`."""
    if key in _SCIKIT_LEARN_KEYS:
        return f"Did you mean {_SCIKIT_LEARN_KEYS[key]!r}?"
    if any(key in preset("resampling", name) for name in preset_names("resampling")):
        return f"It is a setting of the resampling: resampling.{key}."
    if key in TuningSpec.model_fields:
        return f"It is a setting of the search: tuning.{key}."
    if key in MODEL_KEYS:
        return f"It is a setting of a model: model.{key}, or models.NAME.{key}."
    if key in ENTRY_KEYS:
        return "It belongs in a data set's entry, beside `path` and `target`."
    return suggest(key, [*defaults(), *also], otherwise or "foldwise --help lists the keys.")
