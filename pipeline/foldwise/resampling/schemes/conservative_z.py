"""Repeated holdouts with Nadeau and Bengio's conservative Z test, whose variance comes from halved data."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from foldwise.data.dataset import RowData
from foldwise.errors import InputError
from foldwise.references import NADEAU_2003
from foldwise.resampling.inputs import SplitInputs, positions_by_label
from foldwise.resampling.partitions import distinct_partitions, draw_folds
from foldwise.resampling.scheme import Scheme, TestSize, Traits, register
from foldwise.resampling.schemes.holdout import Holdout
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitDependence, SplitTest
from foldwise.stats.ranks import ROUNDING
from foldwise.validation import Integer, Switch, expects

MIN_UNITS = 4  # each half needs one to train on and one to test
_Count = Annotated[Integer, Field(ge=2, le=10_000), expects("a whole number, 2 or more and 10,000 at most")]


class ConservativeZTest(SplitTest):
    """Two disjoint halves give independent estimates, so half their squared difference is a variance.

    It is that of an estimate from half of the rows, and so too large. Each half is a repeat of the splits
    of role "variance", and the two halves of a halving follow one another.
    """

    def applies(self, scores: np.ndarray, dependence: SplitDependence) -> bool:
        """What is not measured in the halves, such as a time, gets the corrected t test."""
        return False

    def from_variance_splits(
        self, scores: np.ndarray, repeat: np.ndarray, groups: int | None
    ) -> tuple[np.ndarray, float]:
        """The variance rests on few halvings, and perhaps on fewer groups, so the statistic is taken as t.

        The published test takes it as normal, and then exceeds alpha on data without signal.
        """
        starts, defined = np.flatnonzero(np.diff(repeat, prepend=-1)), ~np.isnan(scores)
        with np.errstate(divide="ignore", invalid="ignore"):
            sums = np.add.reduceat(np.where(defined, scores, 0.0), starts, axis=-1)
            means = sums / np.add.reduceat(defined.astype(int), starts, axis=-1)
            gaps = means[..., 0::2] - means[..., 1::2]
            gaps = np.where(np.abs(gaps) <= ROUNDING * np.abs(means[..., 0::2]), 0.0, gaps)
            variance = np.nansum(gaps**2, axis=-1) / (2 * (~np.isnan(gaps)).sum(axis=-1))
        halvings = gaps.shape[-1]
        return np.sqrt(variance), float(halvings if groups is None else min(halvings, groups - 1))


CONSERVATIVE_Z = ConservativeZTest(
    "conservative_z", "conservative Z test", "the conservative Z test", (NADEAU_2003,)
)


@register
class ConservativeZ(Scheme):
    """Holdouts of all rows give the scores. The same holdouts within random halves give their variance."""

    name = "conservative_z"
    unused_in_tuning = ("halvings",)
    advice = "Each half of the rows needs two classes to learn from. Use resampling=repeated_kfold."

    test_size: TestSize = 0.1
    repeats: _Count = 15
    halvings: _Count = 10
    stratify: Switch = True

    @property
    def traits(self) -> Traits:
        return Traits(test=CONSERVATIVE_Z, time_ordered=False)

    @property
    def planned_splits(self) -> int:
        return self.repeats * (1 + 2 * self.halvings)

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        tested = self.test_size * inputs.rows if self.test_size < 1 else self.test_size
        if inputs.units < MIN_UNITS:
            raise InputError(
                f"{inputs.where} has {inputs.count_units(inputs.units)}, and conservative_z needs "
                f"{MIN_UNITS} or more to split each half. Use resampling=auto."
            )
        if tested > inputs.rows / 3:
            raise InputError(
                f"{inputs.where} has {inputs.rows:,} rows, and each half must hold a test set of "
                f"{tested:,.0f} and rows to train on. Lower resampling.test_size to a third or less."
            )
        inputs = inputs.stratified(self.stratify)
        splits = self._holdouts(self.test_size).split(inputs, random)
        halvings = distinct_partitions(lambda: _draw_halves(inputs, random), self.halvings)
        halves = [half for half_of_row in halvings for half in positions_by_label(half_of_row)]
        for repeat, half in enumerate(halves, start=len(splits)):
            within = replace(inputs, row_data=inputs.row_data.take(half))
            holdouts = self._holdouts(min(tested / len(half), 0.9)).split(within, random)
            splits += [
                Split(inputs.rows, half[split.test], half[split.train], repeat, fold, "variance")
                for fold, split in enumerate(holdouts)
            ]
        return splits

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        holdouts = self._holdouts(self.test_size).describe(inputs, formal)
        return f"{holdouts}, and the same within {self.halvings} pairs of halves for the variance"

    def for_tuning(self, inputs: SplitInputs) -> Scheme:
        """Choosing a candidate needs no variance."""
        return self._holdouts(self.test_size)

    def _holdouts(self, test_size: float) -> Holdout:
        return Holdout(test_size=test_size, repeats=self.repeats, stratify=self.stratify)


def _draw_halves(inputs: SplitInputs, random: np.random.RandomState) -> np.ndarray:
    """Return each row's half. Groups are dealt out by number, so that a large one never stands alone."""
    if inputs.groups is None:
        return draw_folds(inputs, 2, random)
    groups = replace(inputs, row_data=RowData(inputs.stratum_of_unit))
    return draw_folds(groups, 2, random)[inputs.unit_of_row]
