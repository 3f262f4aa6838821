"""One run of the simulations: its size, its random numbers, its targets and its tables."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

ALPHA = 0.05
Random = np.random.Generator


@dataclass
class Run:
    studies: int  # for each row; a section of costly rows takes a stated share
    missed: list[str] = field(default_factory=list)

    def check(self, met: bool, target: str) -> None:
        if not met:
            self.missed.append(target)

    def random(self, stream: int | str) -> Random:
        """Return random numbers that depend on `stream` alone, such as the name of a row."""
        key = zlib.crc32(stream.encode()) if isinstance(stream, str) else stream
        return np.random.default_rng(np.random.SeedSequence(0, spawn_key=(key,)))


def row(*cells: str | float) -> str:
    shown = [cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.3f}" for cell in cells]
    return f"| {' | '.join(shown)} |"


def table(headers: list[str], rows: Iterable[str]) -> None:
    print(row(*headers), "|---" * len(headers) + "|", sep="\n")
    for line in rows:
        print(line, flush=True)
    print()
