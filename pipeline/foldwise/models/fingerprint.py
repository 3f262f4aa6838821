"""The digest of an estimator: the same in every process, and different whenever its behaviour can be.

It covers hyperparameters, library versions and the user's code. That code counts by its bytecode and the
globals that it names, so an edit elsewhere in a script or a notebook refits nothing. Code in a module
also counts by the bytes of its file, and of the user's files that it imports.

Digests are stored as model keys, which the cache and the merging of results folders compare. So what is
hashed here, and in which order, must not change.
"""

from __future__ import annotations

import ast
import copyreg
import dis
import hashlib
import importlib.metadata
import importlib.util
import random
import sys
import types
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.models.sources import Sources
from foldwise.models.user_code import find_module_file, is_user_file, package_folders

CORE_LIBRARIES = ("foldwise", "numpy", "scipy", "sklearn")
MAX_DEPTH = 120  # Python limits recursion, so code further down a chain of calls counts by its file only
_IMPORT_FUNCTIONS = ("import_module", "__import__")
_SCALAR_TYPES = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...))
# Their state differs in every process, and a worker seeds its own before each fit.
_GLOBAL_GENERATORS = (id(np.random.mtrand._rand), id(random._inst))  # type: ignore[attr-defined]
# Set by Python or scikit-learn, and not the same from one process to the next.
_IGNORED_MEMBERS = {
    *("__dict__", "__weakref__", "__doc__", "__module__", "__annotations__", "__slotnames__", "_abc_impl"),
    *("__firstlineno__", "__annotate_func__", "__annotations_cache__", "__dataclass_fields__"),
}


def digest(value: Any) -> str:
    """Return 32 hex digits that stand for `value`, its code and the versions of the core libraries."""
    hasher = _Hasher()
    hasher.add([(name, library_version(name)) for name in CORE_LIBRARIES])
    hasher.add(value)
    return hasher.hash.hexdigest()[:32]


def user_sources(value: Any) -> Sources:
    """Return the user's files that the digest of `value` covers."""
    hasher = _Hasher()
    hasher.add(value)
    return Sources(hasher.user_files)


@cache
def library_version(package: str) -> str:
    """Return the installed version of a package, whether or not it has been imported; "" if it has none."""
    if package in CORE_LIBRARIES:
        return str(importlib.import_module(package).__version__)
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:  # its distribution has another name; finding it is slow
        return ",".join(map(importlib.metadata.version, sorted(set(_distributions().get(package, [])))))


@cache
def _version_with_checksums(package: str) -> str:
    """Return the package's version, and its files' checksums if it came from a folder or a repository.

    Such a package can be changed and installed again under the same version.
    """
    if package not in CORE_LIBRARIES and (version := library_version(package)):
        try:
            found = [importlib.metadata.distribution(package)]
        except importlib.metadata.PackageNotFoundError:
            found = [importlib.metadata.distribution(name) for name in _distributions()[package]]
        direct = [distribution for distribution in found if distribution.read_text("direct_url.json")]
        records = [distribution.read_text("RECORD") or "" for distribution in direct]
        lines = {line for record in records for line in record.splitlines() if ".py,sha" in line}
        return "\n".join([version, *sorted(lines)])
    return library_version(package)


@cache
def _distributions() -> Any:
    return importlib.metadata.packages_distributions()


class _Hasher:
    """Hashes a value and all that it refers to, and collects the user's files on the way."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.user_files: dict[str, tuple[str, bytes]] = {}
        self._ancestors: list[int] = []  # ids of the values being added, to detect cycles
        self._definitions_seen: dict[int, Any] = {}  # holds each object, so that its id is not reused
        self._files_seen: set[str] = set()

    def _put(self, *parts: object) -> None:
        self.hash.update(ascii(parts).encode())

    def add(self, value: Any) -> None:
        """Add a value to the hash."""
        if type(value) in _SCALAR_TYPES:
            self._put(value)
        elif id(value) in _GLOBAL_GENERATORS:
            self._put("global generator")
        elif id(value) in self._ancestors:
            self._put("cycle", self._ancestors.index(id(value)))
        else:
            self._ancestors.append(id(value))
            self._add_compound(value)
            self._ancestors.pop()

    def _add_compound(self, value: Any) -> None:
        if type(value) in (list, tuple, dict, types.MappingProxyType):
            self._put(type(value).__name__, len(value))
            for item in value if isinstance(value, list | tuple) else value.items():
                self.add(item)
        elif type(value) in (set, frozenset):
            self._put("set", sorted(map(self._member_digest, value)))
        elif isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            self._put(value.dtype.descr, value.shape)
            self.hash.update(value.tobytes())
        elif isinstance(value, types.ModuleType):
            self._add_module(value.__name__)
        elif isinstance(value, type | types.FunctionType):
            self._add_definition(value)
        elif isinstance(value, types.CodeType):
            self.add(
                (value.co_code, value.co_consts, value.co_names, value.co_varnames, sys.version_info[:2])
            )
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif isinstance(value, property):
            self.add((value.fget, value.fset))
        elif isinstance(value, cached_property):
            self.add(value.func)
        else:
            self._add_object(value)

    def _member_digest(self, item: Any) -> str:
        """Return a digest of one member of a set, which does not depend on the set's order."""
        hasher = _Hasher()
        hasher.user_files, hasher._ancestors = self.user_files, list(self._ancestors)
        hasher.add(item)
        return hasher.hash.hexdigest()

    def _add_object(self, value: Any) -> None:
        """Add an instance by its class and the state that pickle would store."""
        self.add(type(value))
        reducer: Any = copyreg.dispatch_table.get(type(value))
        try:
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # it holds no state that could reach a worker
            return
        if isinstance(reduced, str):  # pickled by name, like a cached function
            self.add((reduced, getattr(value, "__wrapped__", None)))
        else:
            self.add([list(part) if isinstance(part, Iterator) else part for part in reduced])

    def _add_definition(self, value: Any) -> None:
        """Add a class or a function by its name and module, and by its content unless it is a library's."""
        self._put(value.__module__, value.__qualname__)
        if id(value) in self._definitions_seen:
            return
        self._definitions_seen[id(value)] = value
        self._add_module(value.__module__)
        if _is_library_code(value) or len(self._ancestors) > MAX_DEPTH:
            return
        if isinstance(value, type):
            self.add(value.__bases__)
            self.add(
                {name: member for name, member in sorted(vars(value).items()) if name not in _IGNORED_MEMBERS}
            )
        else:
            self._add_function(value)

    def _add_function(self, function: types.FunctionType) -> None:
        """Add a function's bytecode, defaults and closure, and the globals and modules that it names."""
        instructions = list(_instructions(function.__code__))
        names = {op.argval for op in instructions if op.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
        closure = _closure(function)
        self.add((function.__code__, function.__defaults__, function.__kwdefaults__, closure, used))
        modules = _with_packages(op.argval for op in instructions if op.opname == "IMPORT_NAME")
        referenced = (*used.values(), *closure)
        modules |= {value.__name__ for value in referenced if isinstance(value, types.ModuleType)}
        attributes = sorted({op.argval for op in instructions if op.opcode in dis.hasname} - {""})
        for module in sorted(modules - {""}):
            self._add_module(module)
            self._add_submodules(module, attributes)

    def _add_submodules(self, package: str, attributes: list[str]) -> None:
        """Add the submodules that code names as `package.helper`, which the package need not import."""
        if (file := _file_of(package)) and not is_user_file(file):
            return
        for name in (f"{package}.{attribute}" for attribute in attributes):
            if _file_of(name) or package_folders(name):
                self._add_module(name)
                self._add_submodules(name, attributes)

    def _add_module(self, name: str | None) -> None:
        """Add a module of the user's or of our estimators by its source, and a library by its version."""
        package = (name or "__main__").partition(".")[0]
        if package == "__main__" or (package != "foldwise" and package in CORE_LIBRARIES):
            return
        file = _file_of(name or "")
        if _counts_by_source(name or "", file):
            self._add_source(Path(file or ""), name or "")
        elif package not in sys.stdlib_module_names:
            # The file counts too, since a package that is being developed keeps its version number.
            self._put(package, _version_with_checksums(package))
            if file and file.endswith(".py"):
                self.hash.update(_bytes_of(file))

    def _add_source(self, file: Path, name: str) -> None:
        """Add a file's bytes, and the modules that it imports."""
        if str(file) in self._files_seen:
            return
        self._files_seen.add(str(file))
        source = _bytes_of(str(file))
        self.hash.update(source)
        if source and file.suffix == ".py" and is_user_file(str(file)):
            self.user_files[name] = str(file), source
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        for imported in sorted(_imports_of(source, package)):
            if _counts_by_source(imported, found := _file_of(imported)):
                self._add_source(Path(found or ""), imported)
            elif found and "." not in imported and imported not in sys.stdlib_module_names:
                self._put(imported, _version_with_checksums(imported))


def _bytes_of(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError:
        return b""


def _is_library_code(value: Any) -> bool:
    """Return whether a class or function is a library's own, and not the user's or made at run time."""
    found: Any = sys.modules.get(value.__module__)
    if found is None or value.__module__ == "__main__" or is_user_file(getattr(found, "__file__", None)):
        return False
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is value or isinstance(value, type)


def _file_of(name: str) -> str | None:
    return getattr(sys.modules[name], "__file__", None) if name in sys.modules else find_module_file(name)


def _counts_by_source(name: str, file: str | None) -> bool:
    """Return whether a module counts by its source and its imports.

    The user's modules do. So do our own estimators, whose imports name the optional packages that they need.
    """
    return bool(file) and (is_user_file(file) or name.startswith("foldwise.models."))


@lru_cache(maxsize=4096)
def _imports_of(source: bytes, package: str) -> set[str]:
    """Return every module that the source may import, with the packages above it."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a compiled module
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called, name = getattr(node.func, "attr", getattr(node.func, "id", "")), str(node.args[0].value)
            if called in _IMPORT_FUNCTIONS and name[:1].isidentifier():
                names.append(name)
        elif isinstance(node, ast.ImportFrom):
            try:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:
                continue
            names += [f"{base}.{alias.name}" for alias in node.names]
    return _with_packages(names)


def _with_packages(modules: Iterable[str]) -> set[str]:
    """Return the modules and the packages above them: "a.b" gives "a.b" and "a"."""
    return {name.rsplit(".", cut)[0] for name in modules for cut in range(name.count(".") + 1)}


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions of the code and of the functions within it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _closure(function: types.FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # a variable that is not yet assigned
            values.append(None)
    return values
