"""What a data variant is. Later layers read its facts, and never test its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError
from foldwise.formatting import join_names
from foldwise.limits import Limits
from foldwise.references import Reference
from foldwise.resampling.inputs import random_stream
from foldwise.resampling.split import Split


@dataclass(frozen=True)
class Variant:
    """A change to a data set, at one `level`."""

    kind: ClassVar[str]  # as stored in the manifest
    config_key: ClassVar[str]  # where a study lists its levels
    compared: ClassVar[bool]  # whether it joins its data set's block in a comparison, as a noisy copy
    keeps_predictions: ClassVar[bool] = True  # False if it only measures times and sizes
    changes_training_rows: ClassVar[bool] = False  # so a score on the split's training rows means nothing
    references: ClassVar[tuple[Reference, ...]] = ()  # cited after its `methods_sentence`

    level: float

    @classmethod
    def at(cls, levels: Any) -> list[Variant]:
        """Return the variants for the value of `config_key`, or refuse that."""
        raise NotImplementedError

    @classmethod
    def methods_sentence(cls, levels: Sequence[float]) -> str:
        """Return the sentence of a methods paragraph for these levels, without its full stop."""
        raise NotImplementedError

    def name_for(self, base: str) -> str:
        """Return the name of this variant of the data set `base`."""
        raise NotImplementedError

    def change_dataset(self, dataset: Dataset, seed: int, limits: Limits) -> Dataset:
        """Return the data set that the models see. It has the same rows, so that the splits still hold."""
        return dataset

    def train_size(self, split: Split) -> int:
        """Return the number of rows that a model learns from."""
        return split.train_size

    def notices(self, base: str, train_rows: float, levels: Sequence[float]) -> list[Notice]:
        """Return warnings about running these `levels` on a data set with so many training rows."""
        return []


class TrainingVariant(Variant):
    """A change to the rows that each model learns from. Test rows are never touched."""

    changes_training_rows = True
    expected: ClassVar[str]  # the levels that `allows` accepts, in words

    @classmethod
    def allows(cls, level: float) -> bool:
        """Return whether `level` is valid."""
        raise NotImplementedError

    @classmethod
    def at(cls, levels: Any) -> list[Variant]:
        for level in levels:
            if isinstance(level, bool) or not isinstance(level, Real) or not cls.allows(float(level)):
                raise InputError(f"{cls.config_key} holds {level!r}. Give {cls.expected}.")
        return [cls(level) for level in levels]

    def training_rows(self, dataset: Dataset, split: Split, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the row numbers to train on, and their targets.

        The level is not part of the random stream, so a lower level's change lies within a higher one's.
        """
        return self.draw(dataset, split, random_stream(seed, self.kind, split.fingerprint))

    def draw(
        self, dataset: Dataset, split: Split, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Do the work of `training_rows`."""
        raise NotImplementedError


def percentages(shares: Sequence[float]) -> str:
    """Return '10%, 20% and 50%'."""
    return join_names([f"{100 * share:g}%" for share in sorted(shares)], 20)
