"""How each model stands on the data sets behind a verdict: its score, and its worst shortfall."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.comparison.pairwise import DatasetTests
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import as_rows, json_numbers
from foldwise.stats.ranks import differences
from foldwise.stats.student import corrected_t


def standing(spec: ComparisonSpec, blocks: Sequence[Sequence[DatasetTests]]) -> dict[str, Any]:
    """Return the keys of a `Comparison` that describe each model, whatever the tests find."""
    deciding = [tested for block in blocks for tested in block] if len(blocks) > 1 else blocks[0][:1]
    relative = spec.scale_dependent and len(blocks) > 1
    gains = spec.gains(np.array([tested.values for tested in deciding]))
    best = gains.max(axis=1, keepdims=True)
    shortfalls = np.where(np.isfinite(gains), differences(best, gains), np.inf)
    if relative:
        with np.errstate(divide="ignore", invalid="ignore"):
            shortfalls = np.where(shortfalls == 0, 0.0, shortfalls / np.abs(best))
    where = [deciding[column.argmax()].dataset if column.any() else None for column in shortfalls.T]
    return {
        "estimates": dict(zip(spec.models, _estimates(spec, blocks), strict=True)),
        "worst_shortfall": dict(zip(spec.models, json_numbers(shortfalls.max(axis=0)), strict=True)),
        "worst_shortfall_on": dict(zip(spec.models, where, strict=True)),
        "relative_shortfall": relative,
    }


def _estimates(spec: ComparisonSpec, blocks: Sequence[Sequence[DatasetTests]]) -> list[Any]:
    if len(blocks) == 1:
        tested = blocks[0][0]
        kinds, value = ["value"] * len(spec.models), tested.values
        low, high = np.full((2, len(value)), np.nan) if tested.intervals is None else tested.intervals
    else:
        scores = np.array([np.mean([tested.values for tested in block], axis=0) for block in blocks])
        by_rank = np.isnan(scores).any(axis=0) | spec.scale_dependent
        mean = corrected_t(np.where(by_rank, spec.ranks(scores), scores).T, test_train_ratio=0)
        floor, ceiling = np.where(by_rank, [[1], [len(spec.models)]], np.reshape(spec.bounds, (2, 1)))
        low, high = np.where(mean.se > 0, np.clip(mean.interval(spec.alpha), floor, ceiling), np.nan)
        kinds, value = np.where(by_rank, "mean_rank", "mean").tolist(), mean.value
    numbers = {"value": value, "low": low, "high": high}
    return as_rows({"score": kinds, **{key: json_numbers(column) for key, column in numbers.items()}})
