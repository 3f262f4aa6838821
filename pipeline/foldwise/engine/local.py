# FORWARDER: use `foldwise.engine.supervisor.LocalExecutor(workers, timeout, sources)`.
from typing import Any

from foldwise.engine import supervisor


def LocalExecutor(_nursery: object, *arguments: Any) -> supervisor.LocalExecutor:
    return supervisor.LocalExecutor(*arguments)
