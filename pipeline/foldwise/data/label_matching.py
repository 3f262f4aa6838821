"""Finding the class that a user means, for `positive`, `costs`, `class_weight` and the like."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from foldwise.data.table import YAML_BOOLEANS, normalize_name
from foldwise.errors import InputError, suggest


def match_label(label: object, classes: Sequence[str]) -> int | None:
    """Return the position of the one class that `label` means, or None.

    YAML, a shell or Python may have changed its case or its type, so `ILL` finds "ill", `True` finds
    "yes" and `1` finds "1.0". The first test that only one class passes decides.
    """
    text, normalized, number = str(label), normalize_name(str(label)), _as_number(label)
    synonyms = next((words for words in YAML_BOOLEANS.values() if normalized in words), ())
    tests = (
        lambda name: name == text,
        lambda name: normalize_name(name) == normalized,
        lambda name: normalize_name(name) in synonyms,
        lambda name: _as_number(name) == number,
        lambda name: is_spelled(label, name),
        lambda name: name.strip("'") == text.strip("'"),
    )
    for test in tests:
        found = [position for position, name in enumerate(classes) if test(name)]
        if len(found) == 1:
            return found[0]
    return None


def require_label(label: object, classes: Sequence[str], where: str) -> int:
    """Return the position of the class that `label` means, or refuse it."""
    position = match_label(label, classes)
    if position is None:
        raise InputError(f"{where}: {label!r} is not a class. {suggest(label, classes)}")
    return position


def require_labels(labels: Iterable[object], classes: Sequence[str], where: str) -> list[int]:
    """Return the position of each label's class, or refuse two labels that mean the same one."""
    found: dict[int, object] = {}
    for label in labels:
        position = require_label(label, classes, where)
        if position in found:
            raise InputError(
                f"{where}: {found[position]!r} and {label!r} both mean {classes[position]!r}. Keep one."
            )
        found[position] = label
    return list(found)


def is_exactly(label: object, name: str) -> bool:
    """Return whether `label` is the class `name` itself: the same text, number or boolean."""
    return is_spelled(label, name) or (not isinstance(label, str) and _as_number(name) == _as_number(label))


def is_spelled(label: object, name: str) -> bool:
    """Return whether `name` is one of the ways in which Python itself writes `label`."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower() == name.lower()
    if isinstance(label, int | float):
        return name in (str(label), f"{label:g}", str(float(label)))
    return name == str(label)


def _as_number(label: Any) -> float:
    try:
        return math.nan if isinstance(label, bool | np.bool_) else float(label)
    except (TypeError, ValueError, OverflowError):
        return math.nan
