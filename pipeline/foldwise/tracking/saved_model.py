"""Refitted models in MLflow's format, for `mlflow.pyfunc.load_model`."""

from __future__ import annotations

import contextlib
import functools
import io
import pickletools
import re
import tempfile
import zipfile
from collections import deque
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from foldwise import __version__

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

METHODS = ("predict", "predict_proba")

_LOADER = Path(__file__).with_name("foldwise_model_loader.py")
_PACKAGE = Path(__file__).parents[1]
_NEEDED_BY = {"foldwise.models.java": ["python-weka-wrapper3"]}  # our modules that need an extra


def save_model(folder: Path, pickle: Path, logged: LoggedModel) -> None:
    """Fill the empty `folder` with an MLflow model around `pickle`, without loading the pickle.

    The model carries foldwise's code. Its signature has no input schema: MLflow
    would enforce one by refusing whole numbers for floats and a missing value among integers, both of
    which the model accepts. The model checks its own columns.
    """
    import mlflow.pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, f"foldwise-{__version__}.zip")
        archive.write_bytes(_own_code())
        mlflow.pyfunc.save_model(
            folder,
            loader_module=_LOADER.stem,
            data_path=pickle,
            code_paths=[str(_LOADER), str(archive)],
            pip_requirements=_requirements(pickle),
            signature=ModelSignature(params=ParamSchema([ParamSpec("method", "string", "predict")])),
            mlflow_model=Model(logged.artifact_location, logged.source_run_id, model_id=logged.model_id),
        )


def _load_pyfunc(path: str) -> _PyfuncModel:
    """Load a saved model. Stored models call this by its name and its module's: rename neither."""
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
def _own_code() -> bytes:
    """Return all of foldwise's modules as a zip archive, since the user's estimator may import any."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(_PACKAGE.rglob("*.py")):
            archive.writestr(file.relative_to(_PACKAGE.parent).as_posix(), file.read_bytes())
    return content.getvalue()


def _requirements(pickle: Path) -> list[str]:
    """Pin what foldwise and the pickle import. MLflow would take seconds for each model to infer that."""
    names = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("foldwise") or [] if ";" not in line]
    for module in sorted(_modules_named_in(pickle)):
        names += _NEEDED_BY.get(module) or _distributions().get(module.partition(".")[0], [])
    pins = []
    for name in dict.fromkeys(name.lower() for name in names if name != "foldwise"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            pins.append(f"{name}=={metadata.version(name)}")
    return pins


def _modules_named_in(pickle: Path) -> set[str]:
    """Return the modules of the classes and functions in a pickle, however deeply they are nested."""
    modules: set[str] = set()
    memo: list[Any] = []
    last_two: deque[Any] = deque([None, None], maxlen=2)  # the texts on top of the pickle's stack
    with pickle.open("rb") as file:
        for operation, argument, _ in pickletools.genops(file):
            match operation.name:
                case "MEMOIZE":
                    memo.append(last_two[1])
                case "BINGET" | "LONG_BINGET":
                    last_two.append(memo[cast(int, argument)])
                case "STACK_GLOBAL":
                    modules.add(last_two[0])
                    last_two.append(None)
                case name if name != "FRAME":
                    last_two.append(argument if name == "SHORT_BINUNICODE" else None)
    return modules


_distributions = functools.cache(metadata.packages_distributions)
