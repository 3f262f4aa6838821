"""Telling the user's own code from installed packages, finding its files, and pickling it by value."""

from __future__ import annotations

import contextlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

import cloudpickle

_FOLDWISE_FOLDER = os.path.join(Path(__file__).resolve().parents[1], "")


@cache
def _library_folders() -> tuple[str, ...]:
    """Return the folders of Python and of the installed packages, each ending in a separator."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    # Cluster modules, Nix and `pip install --target` put packages on the path from elsewhere.
    folders += [
        folder
        for folder in sys.path
        if folder and any(Path(folder).glob("*.dist-info")) and not Path.cwd().samefile(folder)
    ]
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)


@cache
def is_user_file(filename: str | None) -> bool:
    """Return whether the file lies outside Python, the installed packages and foldwise."""
    if not filename or not os.path.isabs(filename):
        return False
    libraries = (*_library_folders(), _FOLDWISE_FOLDER)
    return not (filename.startswith(libraries) or os.path.realpath(filename).startswith(libraries))


def find_module_file(name: str) -> str | None:
    """Return the file that a new process would import the module from, without running any code."""
    parent = name.rpartition(".")[0]
    folders = package_folders(parent) if parent else list(sys.path)
    spec = PathFinder.find_spec(name.rpartition(".")[2], folders) if folders else None
    return spec.origin if spec else None


def package_folders(package: str) -> list[str]:
    """Return the folders on the import path that may hold the package's modules."""
    parent, _, name = package.rpartition(".")
    folders = package_folders(parent) if parent else sys.path
    return [path for folder in folders if os.path.isdir(path := os.path.abspath(os.path.join(folder, name)))]


@contextlib.contextmanager
def user_code_by_value(even_if_importable: bool = True) -> Iterator[None]:
    """Make cloudpickle include the user's modules in its pickles, for a reader that cannot import them.

    Without `even_if_importable`, only those that a new process here would not find are included.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in (*registered, "__main__", "__mp_main__")
        and getattr(module, "__dict__", {}).get("__name__") == name
        and str(file := vars(module).get("__file__")).endswith(".py")
        and is_user_file(file)
        and (even_if_importable or find_module_file(name) != file)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
