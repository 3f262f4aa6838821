# FORWARDER: use results.index.with_options(**options)
from typing import Any


def with_choices(contents: Any, **choices: Any) -> Any:
    return contents.with_options(**choices)
