"""The plan of an MLflow run, and the rules that turn users' text into its keys and values.

Plans travel from the study's process to the logger process, so they hold built-in types only.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from foldwise.formatting import printable, redact

MAX_NAME_LENGTH = 100  # MLflow allows a key 250 characters, and ours hold up to two names
MAX_VALUE_LENGTH = 5000

_MARKDOWN = re.compile(r"([\\`*_\[\]<>#|~$!&])")

DatasetAndModel = tuple[str, str]
Series = dict[str, list[tuple[int, float]]]  # (step, value) by metric key


@dataclass(frozen=True)
class InputPlan:
    """The description of a run's data set. The last three fields are JSON, as MLflow takes them."""

    name: str
    digest: str
    source: str
    schema: str | None
    profile: str


@dataclass(frozen=True)
class RunPlan:
    """All that one MLflow run should hold."""

    key: str  # a digest of the content, by which a later delivery finds the run
    name: str
    status: str  # FINISHED or FAILED
    start_time: int  # milliseconds since 1970
    duration: int  # milliseconds
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    series: Series = field(default_factory=dict)  # scores split by split
    files: dict[str, bytes] = field(default_factory=dict)  # artifacts, by relative path
    dataset: InputPlan | None = None


@dataclass(frozen=True)
class StudyPlan:
    """The runs of a study's models. Its summary run is planned later, once the report is written."""

    key: str  # also that of the summary run, unless the report was rebuilt
    runs: dict[DatasetAndModel, RunPlan]


class Receipt(TypedDict):
    """What the logger process reports of a delivered study. The counts include the summary run."""

    experiment_id: str
    study_key: str
    created: int
    reused: int
    model_uris: list[tuple[str, str, str]]  # data set, model and URI
    model_errors: list[tuple[str, str, str]]  # data set, model and why it was not logged


def digest(value: Any, length: int = 16) -> str:
    """Return the first `length` hexadecimal digits of the SHA-256 of `value` as JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def safe_name(name: str, length: int = MAX_NAME_LENGTH) -> str:
    """Return `name` in the characters that MLflow allows in a key. One bad key would lose a whole batch.

    A name that had to change gets a digest, so that `<=50K` and `>50K` stay different.
    """
    safe = re.sub(r"[^\w. -]+", "_", name)[:length].strip(". ")
    return name if name and safe == name else f"{safe}-{digest(name, 6)}"


def metric_key(name: str) -> str:
    """Return MLflow's key for a metric of the summary: `recall[ill]` becomes `recall/ill`."""
    metric, bracket, label = name.partition("[")
    if bracket and label.endswith("]"):
        return f"{safe_name(metric)}/{safe_name(label[:-1])}"
    return safe_name(name)


def as_text(value: Any) -> str:
    """Return `value` as a parameter's or tag's text. A number stays plain, so that the UI can plot it."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | tuple | dict) else str(value)
    return printable(redact(text))[:MAX_VALUE_LENGTH]


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return nested settings as text under dotted keys."""
    flat: dict[str, str] = {}
    for name, value in settings.items():
        key = prefix + safe_name(name)
        if isinstance(value, Mapping) and value and len(key) < MAX_NAME_LENGTH:
            flat |= flatten(value, key + ".")
        else:
            flat[key] = as_text(value)
    return flat


def as_note(*paragraphs: str) -> str:
    """Return plain text as a run's description, escaped because the UI reads that as Markdown."""
    return as_text("\n\n".join(_MARKDOWN.sub(r"\\\1", redact(text)) for text in paragraphs))
