"""Keeping a study's class scores in a temporary file, once those in memory reach a limit.

They are the one output that grows with rows, repeats, classes and models together.
"""

from __future__ import annotations

import math
import os
import tempfile
import weakref
from dataclasses import replace
from functools import cached_property
from typing import IO, NamedTuple

import numpy as np

from foldwise.predictions import FitResult, Predictions

MAX_HELD_BYTES = 32 << 20
MIN_SPILLED_BYTES = 1 << 10  # for less, the note of where they are would be as large


class Spill:
    """The file has no name and goes with the last predictions in it, or with the process."""

    def __init__(self) -> None:
        self._held = 0

    def keep(self, result: FitResult) -> FitResult:
        """Return `result`, or an equal one that reads its class scores from the file whenever asked."""
        test, train = self._keep(result.test), self._keep(result.train)
        return (
            result
            if test is result.test and train is result.train
            else replace(result, test=test, train=train)
        )

    def read(self, place: _Place) -> np.ndarray:
        """Return the array that was written at `place`."""
        self._file.seek(place.offset)
        return np.fromfile(self._file, place.dtype, math.prod(place.shape)).reshape(place.shape)

    def _keep(self, predictions: Predictions | None) -> Predictions | None:
        if predictions is None or (scores := predictions.y_score) is None:
            return predictions
        if self._held + scores.nbytes > MAX_HELD_BYTES and scores.nbytes >= MIN_SPILLED_BYTES:
            try:
                offset = self._file.seek(0, os.SEEK_END)
                if self._file.write(scores.tobytes()) == scores.nbytes:
                    return _Spilled(predictions, self, _Place(offset, scores.shape, scores.dtype))
            except OSError:
                pass  # without room on the disk, they stay in memory
        self._held += scores.nbytes
        return predictions

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0, prefix="foldwise-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


class _Place(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype


class _Spilled(Predictions):
    """Predictions whose `y_score` is in the file."""

    __slots__ = ("_place", "_spill")
    _place: _Place
    _spill: Spill

    def __init__(self, predictions: Predictions, spill: Spill, place: _Place) -> None:
        object.__setattr__(self, "y_pred", predictions.y_pred)
        object.__setattr__(self, "score_kind", predictions.score_kind)
        object.__setattr__(self, "_spill", spill)
        object.__setattr__(self, "_place", place)

    @property
    def y_score(self) -> np.ndarray:  # type: ignore[override]
        return self._spill.read(self._place)
