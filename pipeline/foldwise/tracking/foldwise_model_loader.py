"""Loads a model that foldwise saved, whether foldwise is installed or not.

Each saved model has a copy of this file, and MLflow imports it by name. MLflow puts a model's code first on
the import path, where a plain copy of foldwise would replace the installed one, for the workers of later
studies too. So that copy is an archive beside this file, used only where there is no other.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any


def _load_pyfunc(path: str) -> Any:
    """Load the pickle at `path`. One process imports this module once, so it must serve every release."""
    [archive] = (Path(path).absolute().parents[1] / "code").glob("foldwise-*.zip")
    installed = importlib.util.find_spec("foldwise")
    if installed is None or installed.origin is None:  # a mere folder of that name has no origin
        sys.path.append(str(archive))
    saved_by, in_use = archive.stem.removeprefix("foldwise-"), importlib.import_module("foldwise").__version__
    if _release(in_use) < _release(saved_by):
        raise ImportError(
            f"This model was saved by foldwise {saved_by}, and this process uses {in_use}. Upgrade foldwise. "
            "If it is not installed, load the newest of your models first."
        )
    return importlib.import_module("foldwise.tracking.saved_model")._load_pyfunc(path)


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]
