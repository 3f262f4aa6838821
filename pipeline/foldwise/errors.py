"""The error for input that foldwise refuses, and the hints that go into its messages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from foldwise.formatting import redact

MAX_CHOICES_LISTED = 30
MAX_REPR_LENGTH = 80


class InputError(ValueError):
    """The user's input was refused. The message says where, what was found and what to do."""


def short_repr(value: object) -> str:
    """Return `value` for a message: an array by its shape, and anything else on one short line."""
    if shape := getattr(value, "shape", None):
        return f"an array of shape {shape}"
    text = " ".join(repr(value).split()) if not isinstance(value, str) else repr(value)
    text = redact(text)  # first, as a password is not recognized once the address is cut short
    return text if len(text) <= MAX_REPR_LENGTH else f"{text[:MAX_REPR_LENGTH]}..."


def suggest(name: object, choices: Iterable[object], otherwise: str = "") -> str:
    """Return a sentence that names the valid choice nearest to `name`; else `otherwise`, or the choices."""
    names = [str(choice) for choice in choices]
    by_lowercase = {choice.casefold(): choice for choice in names}
    near = difflib.get_close_matches(str(name).casefold(), by_lowercase, n=1)
    if near:
        return f"Did you mean {by_lowercase[near[0]]!r}?"
    if otherwise or not names:
        return otherwise or "There is nothing to choose from."
    more = f" and {len(names) - MAX_CHOICES_LISTED:,} more" if len(names) > MAX_CHOICES_LISTED else ""
    return f"Choose from: {', '.join(names[:MAX_CHOICES_LISTED])}{more}."


def check_keys(given: Iterable[object], valid: Iterable[str], where: str) -> None:
    """Refuse the first of the `given` keys that is not `valid`, naming the nearest one that is."""
    valid = list(valid)
    for key in given:
        if key not in valid:
            raise InputError(f"{where}: unknown key {key!r}. {suggest(key, valid)}")


def check_choice(value: object, choices: Iterable[str], where: str) -> None:
    """Refuse a `value` that is not among `choices`, naming the nearest one that is."""
    choices = list(choices)
    if value not in choices:
        raise InputError(f"{where}: {value!r} is not known. {suggest(value, choices)}")
