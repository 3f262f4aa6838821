"""Training sets drawn with replacement, each tested on the rows that it lacks."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from foldwise.errors import InputError, check_choice
from foldwise.references import EFRON_1997
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.partitions import MAX_RETRIES
from foldwise.resampling.scheme import Scheme, Traits, describe_splits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.validation import Integer, expects

OUT_OF_BAG = "oob"
ESTIMATES = {
    "b632": ".632",
    "b632plus": ".632+",
    "per_replicate": "per-replicate .632",
    OUT_OF_BAG: "out-of-bag",
}
_CAVEAT = (
    "The tests compare the replicates' out-of-bag scores, because a .632 estimate flatters a model "
    "that fits its training rows closely."
)


def uses_training_error(estimate: str) -> bool:
    """Return whether `estimate` is a bootstrap estimate that mixes in the score on training rows."""
    return estimate in ESTIMATES and estimate != OUT_OF_BAG


@register
class Bootstrap(Scheme):
    """Draw units with replacement. All four estimates are computed, and `estimate` is reported."""

    name = "bootstrap"
    unused_in_tuning = ("estimate",)  # candidates are scored out of bag

    replicates: Annotated[
        Integer, Field(ge=2, le=100_000), expects("a whole number, 2 or more and 100,000 at most")
    ] = 100
    estimate: str = "b632"

    @field_validator("estimate", mode="before")
    @classmethod
    def _known_estimate(cls, estimate: Any) -> Any:
        check_choice(estimate, ESTIMATES, "resampling.estimate")
        return estimate

    @property
    def traits(self) -> Traits:
        is_efrons = self.estimate in ("b632", "b632plus")
        return Traits(
            test=CORRECTED_T,
            time_ordered=False,
            bootstrap_estimate=self.estimate,
            caveat=_CAVEAT,
            methods_sentence="The bootstrap estimates follow the usual definitions" if is_efrons else "",
            references=(EFRON_1997,) if is_efrons else (),
        )

    @property
    def planned_splits(self) -> int:
        return self.replicates

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        """Draw the replicates, then add the fit on all rows that gives the apparent error."""
        rows = np.arange(inputs.rows)
        splits = []
        for replicate in range(self.replicates):
            copies = _draw_copies(inputs, random)
            splits.append(Split(len(rows), np.flatnonzero(copies == 0), np.repeat(rows, copies), replicate))
        return [*splits, Split(len(rows), rows, rows, repeat=self.replicates, role="all")]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        what = f"{ESTIMATES[self.estimate]} bootstrap of {self.replicates:,} replicates"
        return describe_splits(what, inputs, formal)


def _draw_copies(inputs: SplitInputs, random: np.random.RandomState) -> np.ndarray:
    """Return how often each row is drawn. A draw with nothing to test, or with one class, is made again."""
    units, y = inputs.units, inputs.y
    for _ in range(MAX_RETRIES):
        drawn = random.randint(units, size=units, dtype=np.int64)
        copies = np.bincount(drawn, minlength=units)[inputs.unit_of_row]
        if not copies.all() and (y is None or np.count_nonzero(np.bincount(y, weights=copies)) > 1):
            return copies
    raise InputError(
        f"{inputs.where} has {inputs.count_units(units)}, too few for a bootstrap sample that "
        "holds two classes and leaves rows to test. Add data, or check the target and group columns."
    )
