"""The resampling schemes. Each module here registers its own, so a new one needs no other edit."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from foldwise.errors import InputError, check_choice, short_repr
from foldwise.resampling.forms import GIVEN, long_form
from foldwise.resampling.scheme import SCHEMES, Scheme
from foldwise.resampling.schemes.auto import Auto
from foldwise.resampling.split_tests import SplitTest
from foldwise.validation import validate

__all__ = ["SCHEMES", "parse_resampling", "split_tests"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def parse_resampling(given: Any, where: str) -> Scheme:
    """Return the scheme that a name, a number of folds, or a mapping of `name` and settings, stands for.

    A setting that is None keeps its default.
    """
    settings = long_form(given)
    if not isinstance(settings, Mapping) or settings.get("name") == GIVEN:
        raise InputError(
            f"{where} is {short_repr(given)}. Name one scheme, such as kfold, give a number of folds, "
            "or write {name: kfold, folds: 5}."
        )
    settings = dict(settings)
    name = settings.pop("name", Auto.name)
    check_choice(name, SCHEMES, where)
    scheme = SCHEMES[name]
    for key in settings:
        if key not in scheme.model_fields:
            raise InputError(f"{where}: {name} has no setting {key!r}. {scheme.unknown_key_hint(key)}")
    return validate(scheme, {key: value for key, value in settings.items() if value is not None}, where)


def split_tests() -> dict[str, SplitTest]:
    """Return the test of every scheme, by the test's name."""
    tests = (scheme.model_construct().traits.test for scheme in SCHEMES.values())
    return {test.name: test for test in tests if test}
