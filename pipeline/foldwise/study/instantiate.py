"""Importing and building the objects that a config names by `_target_`, and describing objects for a config.

This does the job of Hydra's `instantiate`, which the core may not import, and checks parameters as it goes.
"""

from __future__ import annotations

import difflib
import functools
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from foldwise.errors import InputError, check_choice, short_repr, suggest
from foldwise.models.catboost import make_cloneable
from foldwise.models.model import DISTRIBUTIONS
from foldwise.models.user_code import is_user_file
from foldwise.yamlfile import SWITCH_WORDS

_HYDRA_KEYS = ("_target_", "_args_", "_partial_", "_convert_", "_recursive_")
_DISTRIBUTION_NAME = re.compile(
    r"(?i)q?(log)?[-_ ]?(uni\w*m|rand\w*|int(eger|erval)?|float|real|norm(al)?|range|choice"
    r"|(lin|geom)?space)?"
)
_LISTS_OF_TUPLES = ("steps", "estimators", "transformers", "transformer_list")


def add_code_folders(folders: Iterable[str | Path]) -> None:
    """Put the folders last on the path, so that a user's `random.py` hides no installed module."""
    for folder in map(str, folders):
        if folder not in sys.path:
            sys.path.append(folder)
    importlib.invalidate_caches()


def locate(path: str, where: str) -> Any:
    """Import and return the object at `module.name` or `module:name`.

    `pkgutil.resolve_name` would hide an error inside a submodule as a missing attribute.
    """
    package, *names = path.replace(":", ".").split(".")
    if not (package and names and all(names)) or names[-1] == "py":
        raise _not_an_import_path(path, where)
    found, module = _import(package, where), package
    if found is None:
        raise _no_such_module(package, where) if package.isidentifier() else _not_an_import_path(path, where)
    for name in names:
        # A package's function may hide the module of the same name.
        owner = found if hasattr(found, name) else sys.modules.get(module, found)
        found = getattr(owner, name, None)
        if found is None and hasattr(owner, "__path__"):
            found = _import(f"{module}.{name}", where)
        if found is None:
            public = [member for member in dir(owner) if not member.startswith("_")]
            raise InputError(f"{where}: {module} has no {name!r}. {suggest(name, public)}")
        module = f"{module}.{name}"
    return found


def _not_an_import_path(path: str, where: str) -> InputError:
    return InputError(
        f"{where}: {path!r} is not an import path. Write module.name: "
        "my_models.MyClassifier for that class in my_models.py."
    )


def _no_such_module(module: str, where: str) -> InputError:
    nearby = [file.stem for file in Path.cwd().glob("*.py")]
    near = difflib.get_close_matches(module, [*nearby, "sklearn"], n=1)
    hint = f"Did you mean {near[0]!r}? " if near else ""
    return InputError(
        f"{where}: there is no module {module!r}. {hint}"
        f"Install it with pip, or put {module}.py in the working folder or beside the study file."
    )


def _import(module: str, where: str) -> Any:
    """Return the module, or None if it does not exist. An error inside it is reported with its line."""
    try:
        with np.errstate():  # undoes an np.seterr at the top of the file
            return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == module:
            return None
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
        place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise InputError(
            f"{where}: importing {module} raised {type(error).__name__}: {error}{place}. Fix that first."
        ) from None


def instantiate(value: Any, where: str) -> Any:
    """Return `value` with every `_target_` in it built. A `_target_` that is an estimator is cloned."""
    if isinstance(value, list):
        return [instantiate(item, where) for item in value]
    if not isinstance(value, Mapping):
        return value
    if "_target_" not in value:
        return {key: instantiate(item, where) for key, item in value.items()}
    target = locate(value["_target_"], where) if isinstance(value["_target_"], str) else value["_target_"]
    given = {str(key): instantiate(item, where) for key, item in value.items() if key not in _HYDRA_KEYS}
    if hasattr(target, "get_params") and not isinstance(target, type):
        return _with_parameters(cloned(target, where), given, where)
    if not callable(target):
        raise InputError(
            f"{where}: {target!r} is not an estimator. Give one with fit, predict and get_params."
        )
    nested = {key: item for key, item in given.items() if "__" in key or "." in key}
    direct = _arguments(target, {key: item for key, item in given.items() if key not in nested}, where)
    arguments = instantiate(list(value.get("_args_", [])), where)
    if value.get("_partial_"):
        return functools.partial(target, *arguments, **direct)
    try:
        built = target(*arguments, **direct)
    except Exception as error:
        raise InputError(
            f"{where}: {_name(target)}(...) raised {type(error).__name__}: {error}. Check its parameters."
        ) from None
    for name in direct:  # as stored, since a constructor may translate an old word
        _check_spelling(target, name, getattr(built, name, None), where)
    return _with_parameters(built, nested, where)


def cloned(estimator: Any, where: str) -> Any:
    """Return an unfitted copy, as each fit will need, or explain why there can be none."""
    try:
        return clone(make_cloneable(estimator))
    except Exception as error:
        raise InputError(
            f"{where}: {type(estimator).__name__} cannot be copied for each fit ({error}). Derive it from "
            "sklearn.base.BaseEstimator, and let __init__ store each argument unchanged under its own name."
        ) from None


def parameter_defaults(target: Any) -> dict[str, Any] | None:
    """Return the default of each parameter, or None for a target without a signature.

    The parameters of base classes count as far as `**kwargs` reaches them.
    """
    found: dict[str, Any] = {}
    for owner in target.__mro__[:-1] if isinstance(target, type) else [target]:
        try:
            parameters = inspect.signature(owner).parameters.values()
        except (TypeError, ValueError):
            return None
        found = {p.name: p.default for p in parameters if p.kind != p.VAR_POSITIONAL} | found
        if not any(p.kind == p.VAR_KEYWORD for p in parameters):
            break
    return found


def _arguments(target: Any, given: dict[str, Any], where: str) -> dict[str, Any]:
    """Return `given`, checked against the target's parameters and converted to what they take."""
    known = parameter_defaults(target)
    if known is None:
        return given
    takes_any = any(p.kind == p.VAR_KEYWORD for p in inspect.signature(target).parameters.values())
    for name in given:
        if name not in known and (not takes_any or difflib.get_close_matches(name, known, cutoff=0.9)):
            raise InputError(f"{where}: {_name(target)} has no parameter {name!r}. {suggest(name, known)}")
    return {name: _converted(name, value, known.get(name, value), where) for name, value in given.items()}


def _check_spelling(target: Any, name: str, value: Any, where: str) -> None:
    """Refuse a word that the parameter does not take. scikit-learn would check it only when fitting."""
    if not (isinstance(value, str | dict) and getattr(target, "__module__", "").startswith("sklearn.")):
        return
    rules = getattr(target, "_parameter_constraints", {}).get(name, [])
    rules = [getattr(rule, "constraint", rule) for rule in rules]
    if isinstance(value, dict):
        if rules and all(
            rule is None or hasattr(rule, "closed") or hasattr(rule, "options") for rule in rules
        ):
            raise InputError(
                f"{where}: {name} is {short_repr(value)}, and takes a single value. To draw one under "
                f"`tune`, give a range by one of {', '.join(DISTRIBUTIONS)}."
            )
        return
    words = {word for rule in rules for word in getattr(rule, "options", ()) if isinstance(word, str)}
    if words and str not in rules and object not in rules:
        check_choice(value, sorted(words), f"{where}: {name}")


def _converted(name: str, value: Any, default: Any, where: str) -> Any:
    """Return `value` as the parameter takes it: YAML has no tuples, so lists stand in for them."""
    _refuse_distribution(name, value, where)
    if isinstance(value, str):  # an estimator that checks nothing would take either of these as true
        if value == "None" and not (isinstance(default, str) and default == value):
            raise InputError(f"{where}: {name} is the text 'None'. Write null for Python's None.")
        if isinstance(default, bool) and value.lower() in SWITCH_WORDS:
            raise InputError(f"{where}: {name} is the text {value!r}. Write true or false.")
    if isinstance(value, list) and name in _LISTS_OF_TUPLES:
        return [tuple(item) if isinstance(item, list) else item for item in value]
    return tuple(value) if isinstance(value, list) and isinstance(default, tuple) else value


def _refuse_distribution(name: str, value: Any, where: str) -> None:
    """Refuse a range that reaches an estimator undrawn: it is misspelled, or it is not alone under `tune`."""
    if not isinstance(value, Mapping) or not value:
        return
    first, ends = next(iter(value.items()))
    is_pair = len(value) == 1 and isinstance(ends, list) and all(isinstance(end, Real) for end in ends)
    if (is_pair and _DISTRIBUTION_NAME.fullmatch(str(first))) or value.keys() >= {"low", "high"}:
        raise InputError(
            f"{where}: {name} is {short_repr(value)}, which cannot be drawn from. A range stands alone under "
            f"`tune`, as in tune: {{{name}: {{loguniform: [0.1, 100]}}}}, "
            f"and is one of {', '.join(DISTRIBUTIONS)}."
        )


def _with_parameters(estimator: Any, given: Mapping[str, Any], where: str) -> Any:
    """Set parameters at any depth, written with `.` or `__`, and return the estimator."""
    for written, value in given.items():
        name = written.replace(".", "__")
        known = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if name not in known:
            raise InputError(
                f"{where}: {type(estimator).__name__} has no parameter {written!r}. {suggest(name, known)}"
            )
        estimator.set_params(**{name: _converted(name, value, known[name], where)})
    return estimator


def _name(target: Any) -> str:
    return str(getattr(target, "__name__", target))


def import_path(target: Any) -> str:
    """Return the shortest import path: sklearn.svm.SVC, where the class lives in sklearn.svm._classes."""
    name, parts = target.__name__, str(target.__module__).split(".")
    for depth in range(1, len(parts)):
        module = ".".join(parts[:depth])
        if module in sys.modules and vars(sys.modules[module]).get(name) is target:
            return f"{module}.{name}"
    return f"{target.__module__}.{target.__qualname__}"


def describe(value: Any) -> Any:
    """Return `value` as plain data that `instantiate` turns back into it, as far as that is possible."""
    if isinstance(value, np.generic | np.ndarray):
        return describe(value.tolist())
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple | range):
        return [describe(item) for item in value]
    if isinstance(value, Mapping):
        plain = {describe(key): describe(item) for key, item in value.items() if key != "_target_"}
        target: Any = value.get("_target_")
        if isinstance(target, type) or inspect.isroutine(target):
            target = import_path(target)
        head = describe(target) if target is not None else {}
        return ({"_target_": head} if isinstance(head, str) else head) | plain
    if isinstance(value, type) or inspect.isroutine(value):
        return {"_target_": import_path(value), "_partial_": True}
    if hasattr(value, "get_params"):
        return {"_target_": import_path(type(value))} | describe(_changed_parameters(value))
    if isinstance(value, Path):
        return str(value)
    return {"_target_": f"<{type(value).__name__} object, given from Python>"}


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    known = parameter_defaults(type(estimator)) or {}
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in known or repr(value) != repr(known[name])
    }
