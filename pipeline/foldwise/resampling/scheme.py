"""What a resampling scheme is, and the register of all of them.

A scheme is one file in `schemes/`. Later layers read its `Traits`, and never test its name.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from foldwise.references import Reference
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitTest
from foldwise.validation import Integer, Number, Spec, expects

INNER_FOLDS = 5

# The upper bounds lie far above real use: they turn a typing error into a message, not a hang.
Folds = Annotated[Integer, Field(ge=2, le=10**9), expects("a whole number, 2 or more")]
Repeats = Annotated[Integer, Field(ge=1, le=10_000), expects("a whole number, 1 or more and 10,000 at most")]
TestSize = Annotated[
    Annotated[Integer, Field(ge=1)] | Annotated[Number, Field(gt=0, lt=1)],
    expects("a share between 0 and 1, such as 0.25, or a count, such as 500"),
]


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The facts about a scheme that tuning, scoring and comparing need. A results folder stores them."""

    # For its intervals and paired tests. None for a rule that only chooses another scheme, and for a
    # stored scheme whose test is not installed.
    test: SplitTest | None
    time_ordered: bool  # it trains on the past only, so tuning must too, and its rows are not independent
    pools_predictions: bool = False  # its test sets are too small to be scored one by one
    given_splits: bool = False  # it takes splits that come with the data, and they may share a test set
    # Set if it draws training rows with replacement: the `BootstrapEstimates` field that is reported.
    bootstrap_estimate: str = ""
    caveat: str = ""  # a sentence to show with its tests
    methods_sentence: str = ""  # for a methods paragraph; the citations follow it
    references: tuple[Reference, ...] = ()

    @property
    def with_replacement(self) -> bool:
        """Whether training sets hold copies of rows. Each fit then predicts its training rows too."""
        return bool(self.bootstrap_estimate)

    def as_record(self) -> dict[str, Any]:
        """Return the traits as plain values, with the test by its name."""
        return vars(self) | {"test": self.test and self.test.name}

    @classmethod
    def from_record(cls, record: Mapping[str, Any], tests: Mapping[str, SplitTest]) -> Traits:
        """Return the traits of `as_record`. `tests` are those that are installed, by name."""
        known: dict[str, Any] = {
            field.name: record[field.name] for field in fields(cls) if field.name in record
        }
        known["references"] = tuple(Reference(*reference) for reference in record["references"])
        known["test"] = tests.get(record["test"])
        return cls(**known)


class Scheme(Spec):
    """A way to split rows. The fields of a subclass are its settings, with their defaults."""

    name: ClassVar[str]
    is_default: ClassVar[bool] = False  # whether a study has it without asking
    tunes_on_valid_rows: ClassVar[bool] = False  # whether it obeys the valid rows of a role column
    unused_in_tuning: ClassVar[tuple[str, ...]] = ()  # the settings that mean nothing for inner splits
    advice: ClassVar[str] = (  # for when one of its splits cannot be used
        "A class needs two rows or more, in different groups if there are any. Check those columns."
    )

    @property
    def traits(self) -> Traits:
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self)

    @property
    def is_asked_for(self) -> bool:
        """Whether it is anything but the default with no settings."""
        return not self.is_default or any(value is not None for value in self.settings.values())

    def is_same_as(self, other: Scheme) -> bool:
        """Return whether both are known to draw the same splits."""
        return self == other

    @property
    def tuning_key(self) -> str:
        """Its part of a tuned fit's cache key: all that the inner splits depend on, besides the rows."""
        return f"{self.time_gap(has_time=True)}|{self.time_gap(has_time=False)}|{self.tunes_on_valid_rows}"

    @property
    def planned_splits(self) -> int:
        """The number of splits that the settings ask for, so that too many are refused at once."""
        return 1

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        """Return the scheme to use on these rows and, if a rule chose it, the reason."""
        return self, ""

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        """Draw the splits. A group stays on one side. The caller validates them."""
        raise NotImplementedError

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        """Return a phrase for people: as in a table or, if `formal`, as in a methods paragraph."""
        raise NotImplementedError

    def for_tuning(self, inputs: SplitInputs) -> Scheme:
        """Return this scheme as it splits a training set, which may be too small for its settings."""
        return self

    def time_gap(self, has_time: bool) -> int | None:
        """Return the time steps that tuning must leave between past and future, or None if it may shuffle."""
        return 0 if self.traits.time_ordered else None

    def rare_class_advice(self, units: int) -> str:
        """Return how a class found in so few rows or groups could reach every test set, if it can."""
        return ""

    @classmethod
    def unknown_key_hint(cls, key: str) -> str:
        """Return the schemes that have the setting `key`, or else the nearest of this one's."""
        owners = [name for name, scheme in SCHEMES.items() if scheme.owns(key)]
        if owners:
            return f"It belongs to {', '.join(owners)}: name one of those, or remove it."
        return super().unknown_key_hint(key) if cls.model_fields else "It takes none: remove it."

    @classmethod
    def owns(cls, setting: str) -> bool:
        """Return whether `setting` is this scheme's own."""
        return setting in cls.model_fields


SCHEMES: dict[str, type[Scheme]] = {}
SchemeClass = TypeVar("SchemeClass", bound=type[Scheme])


def register(scheme: SchemeClass) -> SchemeClass:
    """Make a scheme available under its name. Use it as a class decorator."""
    SCHEMES[scheme.name] = scheme
    return scheme


def describe_splits(
    what: str, inputs: SplitInputs, formal: bool, *, repeats: int = 1, stratify: bool = False
) -> str:
    """Return a phrase such as '10 x stratified WHAT, by group'."""
    words = ["stratified", what] if stratify and inputs.classes else [what]
    if repeats > 1:
        words.insert(0, f"{repeats} repeats of" if formal else f"{repeats} x")
    return " ".join(words) + ("" if inputs.groups is None else ", by group")
