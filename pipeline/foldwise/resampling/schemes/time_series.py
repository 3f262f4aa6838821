"""Splits that train on the past and test on what follows."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import Field

from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import INNER_FOLDS, Scheme, TestSize, Traits, describe_splits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.validation import Integer, expects

_Positive = Annotated[Integer, Field(ge=1, le=10**9), expects("a whole number, 1 or more")]
_CAVEAT = "Each forward split counts as one observation; a trend or a season makes the test approximate."


@register
class TimeSeries(Scheme):
    """scikit-learn's TimeSeriesSplit over the distinct times, so that rows of one time stay together."""

    name = "time_series"
    advice = "Check the order of the rows, lower resampling.folds, or use resampling=repeated_kfold."

    folds: _Positive = 5  # one window is a holdout of the latest rows
    test_size: TestSize | None = None
    gap: Annotated[Integer, Field(ge=0, le=10**9), expects("a whole number, 0 or more")] = 0
    max_train_size: _Positive | None = None

    @classmethod
    def in_place_of(cls, shuffled: Scheme, steps: int, gap: int) -> TimeSeries:
        """Return forward splits like those of `shuffled`, which would tune on the future."""
        settings = shuffled.settings
        if "test_size" in settings:
            return cls(folds=1, test_size=settings["test_size"], gap=gap)
        folds = max(1, min(settings.get("folds") or INNER_FOLDS, steps - gap - 1))
        return cls(folds=folds, test_size=max(1, (steps - gap) // (folds + 1)), gap=gap)

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=True, caveat=_CAVEAT)

    @property
    def planned_splits(self) -> int:
        return self.folds

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        steps, step, width = inputs.steps, inputs.step_of_row, self._window_width(inputs.steps)
        first = steps - self.folds * width
        if first - self.gap < 1:
            raise InputError(
                f"{inputs.where} has {count(steps, 'time step')}, too few for "
                f"{count(self.folds, 'test window')} of {width:,}, a gap of {self.gap:,} and a past to "
                "train on. Lower resampling.folds, resampling.test_size or resampling.gap."
            )
        splits = []
        for fold, start in enumerate(range(first, steps, width)):
            earliest = start - self.gap - self.max_train_size if self.max_train_size else 0
            train = np.flatnonzero((step >= earliest) & (step < start - self.gap))
            test = np.flatnonzero((step >= start) & (step < start + width))
            if inputs.groups is not None:
                train, test = _separate_groups(inputs, train, test, random)
            splits.append(Split.of(inputs.rows, train, test, fold=fold))
        return splits

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        order = "file" if inputs.time is None else "time"
        return describe_splits(f"{count(self.folds, 'forward split')} in {order} order", inputs, formal)

    def time_gap(self, has_time: bool) -> int | None:
        return self.gap

    def _window_width(self, steps: int) -> int:
        if self.test_size is None:
            return max(1, steps // (self.folds + 1))
        return max(1, round(self.test_size * steps)) if self.test_size < 1 else int(self.test_size)


def _separate_groups(
    inputs: SplitInputs, train: np.ndarray, test: np.ndarray, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Give each group that has rows on both sides to one side, and drop its rows from the other.

    Such groups go to the test side, unless that costs over half of the training rows, as when all
    groups are followed throughout. Then a random third of them does.
    """
    unit = inputs.unit_of_row
    tested = np.bincount(unit[test], minlength=inputs.units) > 0
    if tested[unit[train]].mean() > 0.5:
        trained = np.bincount(unit[train], minlength=inputs.units) > 0
        on_both = random.permutation(np.flatnonzero(tested & trained))
        tested[on_both[round(len(on_both) / 3) :]] = False
    return train[~tested[unit[train]]], test[tested[unit[test]]]
