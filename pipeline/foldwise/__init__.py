"""Which model is better on these data, and how sure can I be?"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.api import Results, evaluate, load

__version__ = "1.1.0"
__all__ = ["InputError", "Results", "__version__", "evaluate", "load"]


def __getattr__(name: str) -> Any:
    # On first use, since `foldwise --help` and every Hydra application import this package.
    if name in ("Results", "evaluate", "load"):
        from foldwise import api

        return getattr(api, name)
    raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
