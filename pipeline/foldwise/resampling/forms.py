"""The short ways to write a resampling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

GIVEN = "given"  # the name of the scheme that holds a user's splitter or index pairs


def long_form(given: Any) -> Any:
    """Return a name, a number of folds, a splitter or index pairs as a mapping with a `name`.

    Anything else is returned as it is, for its own check.
    """
    if isinstance(given, str):
        return {"name": given}
    if isinstance(given, Integral) and not isinstance(given, bool):
        return {"name": "kfold", "folds": int(given)}
    if hasattr(given, "split") or (isinstance(given, Mapping) and "_target_" in given):
        return {"name": GIVEN, "splitter": given}
    if isinstance(given, list | tuple | Iterator) or getattr(given, "ndim", 0) >= 2:
        pairs = list(given)
        return pairs if pairs and isinstance(pairs[0], str) else {"name": GIVEN, "splits": pairs}
    return given
