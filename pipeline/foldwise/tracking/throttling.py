"""Waiting as long as a busy server asks, in the logger process.

MLflow's client heeds `Retry-After` only as part of its retries, which are turned off: they take minutes
over a server that is down. Without them it hides the reply, so this works one level below, in requests.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from requests.adapters import HTTPAdapter
from requests.utils import rewind_body
from urllib3.util import Retry

from foldwise.tracking.store import StoreError

MAX_WAIT = 120  # seconds, in all, for one request
MIN_WAIT = 1  # seconds; also for a 429 that names no time


@contextlib.contextmanager
def respecting_retry_after(heartbeat: Callable[[], None]) -> Iterator[None]:
    """Repeat each request that a server puts off. `heartbeat` is called every second of a wait."""
    send_once, not_before = HTTPAdapter.send, 0.0

    def send(adapter: HTTPAdapter, request: Any, *arguments: Any, **options: Any) -> Any:
        nonlocal not_before
        if adapter.max_retries.total != 0:  # it has retries of its own
            return send_once(adapter, request, *arguments, **options)
        adapter.max_retries = Retry(0, read=False)  # requests' default, which returns any reply
        deadline = time.monotonic() + MAX_WAIT
        while not_before <= deadline:
            while (left := not_before - time.monotonic()) > 0:
                heartbeat()
                time.sleep(min(left, 1))
            response = send_once(adapter, request, *arguments, **options)
            asked = response.headers.get("Retry-After")
            if response.status_code != 429 and not (response.status_code == 503 and asked):
                return response
            response.close()
            not_before = time.monotonic() + max(MIN_WAIT, Retry().parse_retry_after(asked or "0"))
            if hasattr(request.body, "read"):
                rewind_body(request)
        raise StoreError(f"it is busy, and asks for a wait of more than {MAX_WAIT} s (Retry-After)")

    HTTPAdapter.send = send  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        HTTPAdapter.send = send_once  # type: ignore[method-assign]
