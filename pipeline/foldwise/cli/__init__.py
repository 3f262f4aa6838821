"""The `foldwise` command. This package alone imports Hydra.

`main` picks the command. A study then passes through `app` (Hydra's flags), `request` (the other words),
`session` (Hydra's jobs), `sweeps` (jobs into studies) and `studies` (running them). Each imports only those
after it, and as late as it can, so that help, completion and a typo need not wait for scikit-learn.
"""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would take a fifth of the time of importing and composing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # which also shortens the last collection, at exit
        gc.enable()
