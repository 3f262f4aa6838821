"""The facts about this computer that make its times comparable with another's."""

from __future__ import annotations

import contextlib
import os
import platform
import time
from functools import cache
from typing import Any

import numpy as np

BENCHMARK_ROUNDS = 5


def machine_facts() -> dict[str, Any]:
    """Return the platform, processor, cores and speed. Results get shared, so no host or user is named."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    return {
        "platform": f"{platform.system()} {platform.machine()}",
        "processor": _processor_name(),
        "cores": len(usable),
        "benchmark_seconds": benchmark_seconds(),
    }


def _processor_name() -> str:
    if platform.system() != "Linux":
        return platform.processor()
    with contextlib.suppress(OSError), open("/proc/cpuinfo", errors="replace") as lines:
        return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    return ""


@cache
def benchmark_seconds() -> float:
    """Return the time that one thread needs for a fixed piece of work.

    A round is shorter than some systems' CPU clocks can resolve, so it is timed by the wall clock. Other
    programs can only slow a round down, so the quickest one counts.
    """
    values = np.random.RandomState(0).random_sample(20_000)
    seconds = []
    for _ in range(BENCHMARK_ROUNDS):
        start = time.perf_counter()
        _workload(values)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def _workload(values: np.ndarray) -> None:
    """Do what fits are made of: sorting, products, elementwise functions and the interpreter.

    None of it calls BLAS, so the number of threads has no effect. Changing it changes the unit of every
    stored benchmark.
    """
    matrix = values.reshape(100, 200)
    np.cumsum(values[np.argsort(values, kind="stable")])
    np.einsum("ik,jk->ij", matrix, matrix)
    for _ in range(10):
        np.exp(-values * values).sum()
    sum(number * number % 7 for number in range(20_000))
