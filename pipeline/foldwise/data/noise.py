"""Noise attributes: added inputs that have nothing to do with the target."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator
from scipy import sparse

from foldwise.data.dataset import Column, Dataset
from foldwise.data.entry import one_of, parse_keys
from foldwise.data.table import MEGABYTE
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.validation import Integer, Number, Spec, expects

_KINDS = ("normal", "uniform", "integers", "categories")
_MAX_CATEGORIES = 1000
# Keeps these draws apart from those of a generator, or of a user's own simulation, with the same seed.
_STREAM = int.from_bytes(b"noise")
_Bound = Annotated[Integer | Number, Field(gt=-(2**53), lt=2**53), expects("a number below 2**53 in size")]


class NoiseColumns(Spec):
    """`count` attributes of one kind. Normal ones are standard; the others run from `low` to `high`."""

    count: Annotated[Integer, Field(ge=1), expects("the number of attributes to add, from 1 up")]
    kind: Annotated[str, BeforeValidator(str), one_of(_KINDS)] = "normal"
    low: _Bound = 0
    high: _Bound = 1

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.kind == "normal" and self.model_fields_set & {"low", "high"}:
            raise InputError("normal noise has no low or high. Remove them, or set kind.")
        needs_integers = self.kind != "uniform"
        are_integers = isinstance(self.low, int) and isinstance(self.high, int)
        if self.low >= self.high or (needs_integers and not are_integers):
            numbers = "whole numbers" if needs_integers else "numbers"
            raise InputError(f"low is {self.low!r} and high {self.high!r}. Give two rising {numbers}.")
        if self.kind == "categories" and self.high - self.low >= _MAX_CATEGORIES:
            raise InputError(f"more than {_MAX_CATEGORIES:,} categories. Use `kind: integers`.")
        return self


def with_noise_attributes(dataset: Dataset, count: int, seed: int) -> Dataset:
    """Return a copy named NAME_noise with `count` standard normal inputs added.

    A larger count extends a smaller one.
    """
    return add_noise(dataset, [NoiseColumns(count=count)], seed)


def add_noise(dataset: Dataset, noises: Sequence[NoiseColumns], seed: int) -> Dataset:
    """Return a copy named NAME_noise with the attributes of `noises` added, in the family of `dataset`."""
    # The width is part of the seed, so that noise added to a noisy copy does not repeat the noise it has.
    random = np.random.RandomState(np.random.MT19937([_STREAM, len(dataset.columns), seed]))
    values = np.vstack([_draw(noise, dataset.rows, random) for noise in noises]).T
    columns = _columns(dataset, noises)
    if sparse.issparse(dataset.X):
        X = sparse.hstack([dataset.X, sparse.csr_matrix(values)], format="csr", dtype=dataset.X.dtype)
        columns = [Column(column.name) for column in columns]
    else:
        X = np.ascontiguousarray(np.hstack([dataset.X, values], dtype=dataset.X.dtype))
    frame = dataset.frame
    if frame is not None:
        added = pd.DataFrame(values, index=frame.index, columns=[column.name for column in columns])
        frame = pd.concat([frame, added], axis=1)
    return replace(
        dataset,
        name=f"{dataset.name}_noise",
        X=X,
        columns=(*dataset.columns, *columns),
        frame=frame,
        family=dataset.family or dataset.name,
        noisy_copy_of=dataset.name,
    )


def check_generated_size(values: float, limits: Limits, what: str) -> None:
    """Refuse to generate so many numbers that they would take more memory than the limit."""
    if (megabytes := 8 * values / MEGABYTE) > limits.generated_mb:
        raise InputError(
            f"{what} would take {megabytes:,.0f} MB, and the limit is {limits.generated_mb:,}. "
            "Ask for fewer, or raise limits.generated_mb."
        )


def parse_noise(listed: object, max_count: int, where: str) -> list[NoiseColumns]:
    """Return an entry's `noise`, which is one `NoiseColumns` or a list, with up to `max_count` attributes."""
    usage = "say how many attributes to add, as in `noise: {count: 5}`"
    items = listed if listed and isinstance(listed, list) else [listed]
    noises = [parse_keys(NoiseColumns, item, where, usage) for item in items]
    if (total := sum(noise.count for noise in noises)) > max_count:
        raise InputError(
            f"{where}: {total:,} attributes are too many. Add fewer, or raise limits.encoded_columns."
        )
    return noises


def _draw(noise: NoiseColumns, rows: int, random: np.random.RandomState) -> np.ndarray:
    size = (noise.count, rows)
    if noise.kind == "normal":
        return random.standard_normal(size)
    if noise.kind == "uniform":
        return random.uniform(noise.low, noise.high, size)
    positions = random.randint(int(noise.high - noise.low) + 1, size=size, dtype=np.int64).astype(float)
    return positions if noise.kind == "categories" else positions + noise.low


def _columns(dataset: Dataset, noises: Sequence[NoiseColumns]) -> list[Column]:
    """Return the new columns, named noise1, noise2, ... but for names that are taken."""
    taken = {dataset.target, *(column.name for column in dataset.columns)}
    if dataset.frame is not None:
        taken.update(dataset.frame.columns)
    names = (name for number in itertools.count(1) if (name := f"noise{number}") not in taken)
    columns = []
    for noise in noises:
        for name in itertools.islice(names, noise.count):
            if noise.kind == "categories":
                levels = tuple(str(level) for level in range(int(noise.low), int(noise.high) + 1))
                columns.append(Column(name, "categorical", levels))
            else:
                columns.append(Column(name))
    return columns
