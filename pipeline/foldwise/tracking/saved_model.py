"""Refitted models in MLflow's format, for `mlflow.pyfunc.load_model`."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

METHODS = ("predict", "predict_proba")

_ALWAYS_REQUIRED = ("mlflow", "foldwise", "cloudpickle", "numpy", "pandas", "scikit-learn", "scipy")


def save_model(folder: Path, pickle: Path, estimator: str, logged: LoggedModel) -> None:
    """Fill the empty `folder` with an MLflow model around `pickle`, without loading the pickle.

    `estimator` is the import path of the estimator's class. The signature has no input schema: MLflow
    would enforce one by refusing whole numbers for floats and a missing value among integers, both of
    which the model accepts. The model checks its own columns.
    """
    import mlflow.pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    mlflow.pyfunc.save_model(
        folder,
        loader_module=__name__,
        data_path=pickle,
        pip_requirements=list(_requirements(estimator)),
        signature=ModelSignature(params=ParamSchema([ParamSpec("method", "string", "predict")])),
        mlflow_model=Model(logged.artifact_location, logged.source_run_id, model_id=logged.model_id),
    )


def _load_pyfunc(path: str) -> _PyfuncModel:
    """Load a saved model. MLflow calls this by name, in the module that the model names: rename neither."""
    import cloudpickle

    with open(path, "rb") as file:
        return _PyfuncModel(cloudpickle.load(file))


class _PyfuncModel:
    """A fitted model behind the two methods that MLflow calls."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def get_raw_model(self) -> Any:
        return self._model

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> Any:
        method = (params or {}).get("method", "predict")
        if method not in METHODS:
            raise ValueError(f"params: method is {method!r}. Choose from: {', '.join(METHODS)}.")
        return getattr(self._model, method)(model_input)


@functools.cache
def _requirements(estimator: str) -> tuple[str, ...]:
    """Pin the packages that the model imports. MLflow would take seconds for each model to infer them."""
    names = list(_ALWAYS_REQUIRED)
    package = estimator.partition(".")[0]
    if package not in ("sklearn", "foldwise", ""):
        names += metadata.packages_distributions().get(package, [])
    pins = []
    for name in dict.fromkeys(names):
        with contextlib.suppress(metadata.PackageNotFoundError):
            pins.append(f"{name}=={metadata.version(name)}")
    return tuple(pins)
