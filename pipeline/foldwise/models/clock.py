"""The clock that times fits and predictions."""

from __future__ import annotations

import sys
import time


def work_seconds() -> float:
    """Return the process's CPU time. Windows counts that in ticks of 16 ms, so there it is wall time."""
    return time.perf_counter() if sys.platform == "win32" else time.process_time()
