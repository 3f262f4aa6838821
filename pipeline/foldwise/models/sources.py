"""The user's modules as text, so that they can be imported where their files are not, or have changed.

Saved models hold `Sources`, so its import path and its argument must stay as they are.
"""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn

_lock = threading.RLock()


class Sources:
    """A finder for `sys.meta_path`. `files` gives the path and the content of each module, by name."""

    def __init__(self, files: dict[str, tuple[str, bytes]]) -> None:
        self.files = files
        self._packages = {name.rsplit(".", cut)[0] for name in files for cut in range(1, name.count(".") + 1)}
        self._modules: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sources, (self.files,)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Return the spec of one of these modules, or of a missing package above one; otherwise None."""
        if name in self.files:
            file, source = self.files[name]
            return importlib.util.spec_from_file_location(name, file, loader=_Loader(name, file, source))
        if name in self._packages and PathFinder.find_spec(name, path) is None:
            return ModuleSpec(name, None, is_package=True)
        return None

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Make imports find these modules, inside the `with` block only.

        This process, or another saved model, may have other modules of the same names.
        """
        if not self.files:
            yield
            return
        names = {*self.files, *self._packages}
        with _lock:
            others = {name: sys.modules.pop(name) for name in names if name in sys.modules}
            sys.modules.update(self._modules)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self._modules = {name: sys.modules.pop(name) for name in names if name in sys.modules}
                sys.modules.update(others)


class _Loader(SourceFileLoader):
    """Loads a module from the given source, under the name of its original file."""

    def __init__(self, name: str, file: str, source: bytes) -> None:
        super().__init__(name, file)
        self._source = source

    def get_data(self, path: str) -> bytes:
        """Return the stored source for the module's own file, and read any other file."""
        return self._source if path == self.path else super().get_data(path)

    def path_stats(self, path: str) -> NoReturn:
        """Raise, so that Python ignores cached bytecode, which can miss a quick edit of equal size."""
        raise OSError
