"""What manifest.json records of a study, as plain values. Nothing here refers to an estimator's code."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from foldwise.data.dataset import RowData
from foldwise.data.source_rows import RowMarks
from foldwise.metrics.batch import MetricContext
from foldwise.resampling.scheme import Traits
from foldwise.resampling.schemes import SCHEMES, split_tests
from foldwise.resampling.split import Split
from foldwise.scoring.design import Design
from foldwise.variants import VARIANTS
from foldwise.variants.variant import Variant

FORMAT = 1

Record = TypeVar("Record")
Number = int | float  # kept as it was written, because MLflow's run keys tell 0 from 0.0


@dataclass(frozen=True)
class Settings:
    """The study's choices that bear on scoring and comparing."""

    name: str = "study"
    metrics: dict[str, str] = field(default_factory=dict)  # the ranking metric of each task
    seed: int = 0
    alpha: float = 0.05
    control: str | None = None
    rope: Number | None = None
    time_budget: Number | None = None  # seconds a fit, for the recommendation
    percent: bool = False  # show rates to people in percent; files always hold fractions
    show: tuple[str, ...] = ()  # the metrics to print beside the ranking one
    share: bool = True


@dataclass(frozen=True)
class DatasetRecord:
    """A data set, or a variant of one, as the study used it."""

    name: str
    task: str
    rows: int
    inputs: int
    fingerprint: str
    splits_fingerprint: str
    # {"name": the scheme that drew the splits; its settings; "description": a phrase for people}
    resampling: dict[str, Any]
    target: str = "y"
    classes: tuple[str, ...] = ()
    label_type: str = "text"
    positive: str | None = None
    costs: tuple[tuple[Number, ...], ...] | None = None  # [actual][predicted], in the order of `classes`
    family: str = ""  # data sets of one family are one block in a comparison; never empty once stored
    variant: str = ""  # the `kind` of the Variant that derives it from the data set `base`
    base: str = ""
    level: Number = 0.0  # the variant's
    train_rows: float = 0.0  # the mean number of rows that a fit learned from
    columns: tuple[dict[str, Any], ...] = ()  # name, kind, levels (a count), missing (a count)
    notices: tuple[dict[str, str], ...] = ()  # level, code, message
    about: dict[str, Any] = field(default_factory=dict)  # source, credit, licence, the columns id, group, ...
    resampling_phrase: str = ""  # the scheme as a methods paragraph names it
    resampling_traits: dict[str, Any] = field(default_factory=dict)  # for where it is not installed
    subgroups: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the levels of each column
    row_marks: RowMarks | None = None  # to recognise another data set on the same rows
    family_is_declared: bool = False  # by the key `family` of its entry

    @property
    def traits(self) -> Traits:
        """Those of its resampling scheme."""
        scheme = SCHEMES.get(self.resampling["name"])
        # What given splits amount to was found from their rows, and no setting records it.
        if scheme is None or self.resampling_traits.get("given_splits"):
            return Traits.from_record(self.resampling_traits, split_tests())
        settings = {key: value for key, value in self.resampling.items() if key in scheme.model_fields}
        return scheme.model_validate(settings).traits

    @property
    def scheme_phrase(self) -> str:
        """Its `resampling_phrase`. A folder of 1.0.0 has only the description, less why a rule chose it."""
        description = str(self.resampling.get("description") or self.resampling["name"])
        return self.resampling_phrase or description.partition(" (")[0]

    @property
    def change(self) -> Variant | None:
        """What sets it apart from the data set `base`, if it is a variant."""
        return VARIANTS[self.variant](self.level) if self.variant else None

    @property
    def compared(self) -> bool:
        """Whether it takes part in comparisons: it is a data set as given, or a noisy copy of one."""
        return self.change is None or self.change.compared

    @property
    def keeps_predictions(self) -> bool:
        """False for a variant that only measures times and sizes."""
        return self.change is None or self.change.keeps_predictions

    def design(self, row_data: RowData, splits: Sequence[Split]) -> Design:
        """Return the design of its models' fits on those rows and splits."""
        context = MetricContext(self.task)
        if self.task != "regression":
            positive = None if self.positive is None else self.classes.index(self.positive)
            costs = None if self.costs is None else np.array(self.costs, dtype=float)
            context = MetricContext(self.task, self.classes, positive, costs, labels=self._labels())
        return Design(row_data, splits, self.traits, context, self.change).with_tested_classes()

    def _labels(self) -> np.ndarray:
        """Return the classes as they were in the user's data: text, numbers or booleans."""
        if self.label_type == "int":
            return np.array([int(label) for label in self.classes])
        if self.label_type == "float":
            return np.array([float(label) for label in self.classes])
        if self.label_type == "bool":
            return np.array([label.lower() in ("true", "1") for label in self.classes])
        return np.array(self.classes, dtype=object)


@dataclass(frozen=True)
class ModelRecord:
    """A model of the study, as its config describes it."""

    name: str  # as in the tables: "knn(n_neighbors=5)"
    base: str  # the name without the grid's point: "knn"
    preset: str = ""
    estimator: dict[str, str] = field(default_factory=dict)  # import path of its class, by task
    keys: dict[str, str] = field(default_factory=dict)  # content key, by task
    params: dict[str, Any] = field(default_factory=dict)  # JSON-able hyperparameters that the config gives
    point: dict[str, Any] = field(default_factory=dict)  # those that vary over a grid or a sweep
    preparation: dict[str, str] = field(default_factory=dict)  # impute, encode, scale
    tune: dict[str, Any] = field(default_factory=dict)  # candidate values, by hyperparameter
    tuning: dict[str, Any] = field(default_factory=dict)  # method, draws, resampling and metric, as written
    decide: Any = None  # as in the config
    description: str = ""
    features: str = ""  # "drop marker"; empty when it takes all inputs
    calibrate: str | None = None  # sigmoid or isotonic
    model_seeds: int = 1  # how many seeds its scores are the mean of, where it is randomised
    search: dict[str, Any] = field(default_factory=dict)  # as run: method, draws, exhaustive, metrics by task
    inner_splits: tuple[str, ...] = ()  # those of its search, as a methods paragraph names them
    early_stopping: dict[str, Any] = field(default_factory=dict)  # rounds and fraction, or tuned


def to_json_types(value: Any) -> Any:
    """Return `value` in JSON's own types. What has none, such as infinity or an estimator, becomes text."""
    if isinstance(value, np.generic | np.ndarray):
        return to_json_types(value.tolist())
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_types(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: to_json_types(getattr(value, field.name)) for field in fields(value)}
    return str(value)


def encode_manifest(manifest: Mapping[str, Any]) -> bytes:
    """Return the content of manifest.json, as strict JSON."""
    text = json.dumps(to_json_types(manifest), indent=1, ensure_ascii=False, allow_nan=False)
    return text.encode(errors="backslashreplace") + b"\n"


def read_record(kind: type[Record], stored: Mapping[str, Any]) -> Record:
    """Return the record of a manifest's entry. Unknown keys are ignored, and absent ones take defaults."""
    try:
        return _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))!r}: {fault['msg'].lower()}") from None


_adapter = cache(TypeAdapter)
