"""The settings of a whole process that an estimator can depend on, or change for the next one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sklearn
from scipy import special

# With their defaults. The other settings only change how estimators are displayed, or what is checked.
_DECIDING = {
    "transform_output": "default",
    "enable_metadata_routing": False,
    "array_api_dispatch": False,
    "sparse_interface": "spmatrix",
}


def deciding_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of scikit-learn's settings that can change a prediction."""
    return {name: config[name] for name in _DECIDING if name in config}


def unusual_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the deciding settings that are not at their defaults."""
    return {name: value for name, value in deciding_settings(config).items() if value != _DECIDING[name]}


@contextlib.contextmanager
def isolated(config: Mapping[str, Any]) -> Iterator[None]:
    """Run an estimator's code under scikit-learn's settings `config`, and undo what it changes.

    That covers those settings, the floating-point errors of NumPy and SciPy, and the working folder.
    """
    folder = None
    with contextlib.suppress(OSError):  # it may have been deleted
        folder = os.getcwd()
    try:
        with np.errstate(), special.errstate(), sklearn.config_context(**config):
            yield
    finally:
        if folder is not None:
            with contextlib.suppress(OSError):
                os.chdir(folder)
