"""Simulated data sets. Each depends on its entry alone, never on the study's seed.

Draws come from `RandomState`, whose stream NumPy keeps the same from release to release.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import RandomState
from pydantic import BeforeValidator, Field, model_validator

from foldwise.data.columns.target import choose_positive
from foldwise.data.dataset import Column, Dataset, RowData
from foldwise.data.entry import one_of, parse_keys
from foldwise.errors import InputError, check_keys
from foldwise.validation import Integer, Number, Spec, expects

_SEGMENTS = ("top", "upper_left", "upper_right", "middle", "lower_left", "lower_right", "bottom")
_DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
_LIT = np.array([[segment == "1" for segment in digit] for digit in _DIGITS.split()])
_PEAKS = np.array([(7, 15), (7, 11), (15, 11)])
_STEPS = 10  # Runge-Kutta steps in a unit of time
_DELAY = 17 * _STEPS
_MAX_VALUES = 1_000_000_000


@dataclass(frozen=True)
class Sample:
    """Inputs that are already numbers, with their targets."""

    X: np.ndarray
    y: np.ndarray  # integer or text labels, or float targets
    columns: tuple[Column, ...] = ()  # x1, x2, ... if left out


def led(rows: int, random: RandomState, flip: float = 0.1) -> Sample:
    """Draw digits on a seven-segment display whose segments each fail with probability `flip`."""
    digits = random.randint(10, size=rows, dtype=np.int64)
    lit = _LIT[digits] ^ (random.uniform(size=(rows, 7)) < flip)
    return Sample(
        lit.astype(float), digits, tuple(Column(name, "categorical", ("0", "1")) for name in _SEGMENTS)
    )


def waveform(rows: int, random: RandomState) -> Sample:
    """Draw random mixtures of two of three triangular waves, at 21 points, with standard normal noise."""
    classes = random.randint(3, size=rows, dtype=np.int64)
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - _PEAKS[classes][:, :, None]), 0)
    share = random.uniform(size=(rows, 1))
    signal = share * waves[:, 0] + (1 - share) * waves[:, 1]
    return Sample(signal + random.standard_normal((rows, 21)), classes)


def twonorm(rows: int, random: RandomState, inputs: int = 20) -> Sample:
    """Draw from two unit normals whose means lie 4 apart: a linear boundary."""
    classes = random.randint(2, size=rows, dtype=np.int64)
    mean = (1 - 2 * classes[:, None]) * 2 / np.sqrt(inputs)
    return Sample(mean + random.standard_normal((rows, inputs)), classes)


def threenorm(rows: int, random: RandomState, inputs: int = 20) -> Sample:
    """Draw from unit normals at (a, a, ...) and (-a, -a, ...) against one at (a, -a, a, ...).

    Here a = 2 / sqrt(inputs).
    """
    classes = random.randint(2, size=rows, dtype=np.int64)
    side = 1 - 2 * random.randint(2, size=(rows, 1), dtype=np.int64)
    signs = np.where(classes[:, None] == 0, side, (-1) ** np.arange(inputs))
    return Sample(signs * 2 / np.sqrt(inputs) + random.standard_normal((rows, inputs)), classes)


def ringnorm(rows: int, random: RandomState, inputs: int = 20) -> Sample:
    """Draw from a normal of variance 4 at the origin and a unit normal at distance 1 from it."""
    classes = random.randint(2, size=rows, dtype=np.int64)
    draws = random.standard_normal((rows, inputs))
    return Sample(np.where(classes[:, None] == 0, 2 * draws, draws + 1 / np.sqrt(inputs)), classes)


def checkerboard(rows: int, random: RandomState, squares: int = 3, flip: float = 0.05) -> Sample:
    """Draw points on a board of `squares` by `squares`, with their colour wrong with probability `flip`."""
    points = random.uniform(size=(rows, 2))
    colour = np.floor(points * squares).astype(np.int64).sum(axis=1) % 2
    return Sample(points, colour ^ (random.uniform(size=rows) < flip))


def friedman1(rows: int, random: RandomState, sd: float = 1.0) -> Sample:
    """Draw a smooth function of five of ten uniform inputs, with normal noise."""
    from sklearn.datasets import make_friedman1

    return Sample(*make_friedman1(rows, noise=sd, random_state=random))


def mackey_glass(rows: int, random: RandomState) -> Sample:
    """Return x(t + 6) with the inputs x(t - 18), x(t - 12), x(t - 6) and x(t), for t = 118, 119, ...

    Nothing is random.
    """
    times = np.arange(118, 118 + rows)
    series = mackey_glass_series(int(times[-1]) + 6)
    columns = tuple(Column(name) for name in ("x(t-18)", "x(t-12)", "x(t-6)", "x(t)"))
    return Sample(series[np.add.outer(times, [-18, -12, -6, 0])], series[times + 6], columns)


def mackey_glass_series(until: int) -> np.ndarray:
    """Return x(0), ..., x(until) of dx/dt = 0.2 x(t - 17) / (1 + x(t - 17)^10) - 0.1 x(t).

    It starts from x(0) = 1.2, with x = 0 before. The method is fourth-order Runge-Kutta, with the delayed
    term held fixed within a step.
    """
    step = 1 / _STEPS
    x = [0.0] * _DELAY + [1.2]
    for _ in range(until * _STEPS):
        now, past = x[-1], x[-1 - _DELAY]
        # Products round alike on every platform. pow() does not, and a chaotic series would show it.
        square = past * past
        fourth = square * square
        drive = 0.2 * past / (1 + fourth * fourth * square)
        k1 = drive - 0.1 * now
        k2 = drive - 0.1 * (now + step * k1 / 2)
        k3 = drive - 0.1 * (now + step * k2 / 2)
        k4 = drive - 0.1 * (now + step * k3)
        x.append(now + step * (k1 + 2 * k2 + 2 * k3 + k4) / 6)
    return np.array(x[_DELAY::_STEPS])


GENERATORS: dict[str, Callable[..., Sample]] = {
    generator.__name__: generator
    for generator in (led, waveform, twonorm, threenorm, ringnorm, checkerboard, friedman1, mackey_glass)
}


def _integer(low: int, high: int) -> tuple[Any, ...]:
    return Field(ge=low, le=high), expects(f"a whole number from {low:,} to {high:,}")


class GeneratorSpec(Spec):
    """An entry's `generator`. The keys after `seed` are arguments that only some generators take."""

    name: Annotated[str, BeforeValidator(str), one_of(GENERATORS)]
    rows: Annotated[Integer, *_integer(2, 10_000_000)]
    test_rows: Annotated[Integer, *_integer(0, 10_000_000)] = 0
    seed: Annotated[Integer, *_integer(0, 2**32 - 1)] = 0
    inputs: Annotated[Integer | None, *_integer(1, 100_000)] = None
    squares: Annotated[Integer | None, *_integer(2, 1000)] = None
    flip: Annotated[Number | None, Field(ge=0, le=1), expects("a number from 0 to 1")] = None
    sd: Annotated[Number | None, Field(ge=0, le=1000), expects("a number from 0 to 1,000")] = None

    @property
    def arguments(self) -> dict[str, Any]:
        """The generator's own arguments, as far as they were given."""
        return self.model_dump(exclude={"name", "rows", "test_rows", "seed"}, exclude_none=True)

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        accepted = list(inspect.signature(GENERATORS[self.name]).parameters)[2:]
        check_keys(self.arguments, ["rows", "test_rows", "seed", *accepted], self.name)
        if (self.rows + self.test_rows) * (self.inputs or 1) > _MAX_VALUES:
            raise InputError(f"the table is too large. Keep rows times inputs within {_MAX_VALUES:,}.")
        return self


def generate(name: str, given: object) -> Dataset:
    """Return the data set that an entry's `generator` describes. Its test rows are a given split."""
    usage = "give its name and rows, as in `generator: {name: twonorm, rows: 400}`"
    spec = parse_keys(GeneratorSpec, given, f"Data set {name!r}, generator", usage)
    total = spec.rows + spec.test_rows
    sample = GENERATORS[spec.name](total, RandomState(spec.seed), **spec.arguments)
    return replace(
        dataset_from_sample(name, sample),
        given_splits=((np.arange(spec.rows), np.arange(spec.rows, total)),) if spec.test_rows else (),
        about={"source": f"generator {spec.name}, seed {spec.seed}"},
    )


def dataset_from_sample(name: str, sample: Sample) -> Dataset:
    """Return `sample` as a data set: for regression if its targets are floats, else for classification."""
    columns = sample.columns or tuple(Column(f"x{number + 1}") for number in range(sample.X.shape[1]))
    if sample.y.dtype.kind == "f":
        return Dataset(name, "regression", sample.X, RowData(sample.y), columns, label_type="float")
    labels, y = np.unique(sample.y, return_inverse=True)
    if len(labels) < 2:
        raise InputError(f"Data set {name!r}: all {len(y)} rows drew the same class. Generate more rows.")
    classes = tuple(map(str, labels))
    return Dataset(
        name,
        "classification",
        sample.X,
        RowData(y),
        columns,
        target="class",
        classes=classes,
        label_type="int" if labels.dtype.kind == "i" else "text",
        positive=choose_positive(name, classes, y, None)[0],
    )
