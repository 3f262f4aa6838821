"""Finding the parameters of an estimator that refer to columns, and reading which inputs they mean."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from foldwise.data.dataset import Column, Dataset, Notice
from foldwise.errors import InputError, suggest
from foldwise.formatting import join_names
from foldwise.models.column_parameters import ColumnParameter
from foldwise.models.features import names_of
from foldwise.models.model import Model
from foldwise.study.estimators import SEARCHES, is_estimator, library_of, parameters

_FORMS = {
    **dict.fromkeys(("monotonic_cst", "monotone_constraints", "monotone_constraint"), "signs"),
    **dict.fromkeys(("feature_weights", "feature_contri", "max_bin_by_feature"), "each"),
    **dict.fromkeys(("categorical_features", "categorical_feature", "cat_features"), "some"),
    **dict.fromkeys(("interaction_cst", "interaction_constraints"), "groups"),
    "transformers": "transformers",
}


class _BeyondTheInputsError(Exception):
    """A parameter counts more columns than the user has, so it was written for the encoded ones."""


def column_parameters(
    model: Model, dataset: Dataset, where: str
) -> tuple[tuple[ColumnParameter, ...], list[Notice]]:
    """Return the parameters that each fit must place, and what the user should know about them."""
    given = [(path, _parsed(value)) for path, value in parameters(model.estimator, *_FORMS)]
    given = [(path, value) for path, value in given if value]
    searched = _searched(model.estimator)
    if not given and not searched:
        return (), []
    preparation = model.preparation
    is_raw, moved = preparation.encode == "none", _are_moved(model, dataset)
    reached, found, messages = set(_given_the_inputs(model.estimator)), [], []
    if searched and moved:
        messages.append(
            f"its own search tries {join_names(searched)} on the columns that reach it, and they are no "
            "longer yours. Use `tune`, where positions and names mean your columns."
        )
    for path, value in given:
        owner, _, name = path.rpartition("__")
        if not (_has_names(value, _FORMS[name]) and not is_raw) and not moved:
            continue
        if is_raw or owner not in reached:
            if not _has_names(value, _FORMS[name]):
                messages.append(f"{path} counts the columns that reach it, and they are no longer yours.")
            continue
        try:
            meant = _Inputs(dataset.columns, f"{where}: {path}, on {dataset.name!r}").read(
                _FORMS[name], value
            )
        except _BeyondTheInputsError:
            messages.append(f"{path} does not fit your columns, so it counts those that encoding makes.")
            continue
        part = model.estimator.get_params().get(owner, model.estimator)
        parameter = ColumnParameter(path, _FORMS[name], meant, library_of(part) == "xgboost")
        if hasattr(part, "fit_resample") and not _has_any(meant, model, dataset):
            raise InputError(
                f"{where}: its features leave none of the columns in {path}, and {type(part).__name__} needs "
                "one. Give the model its own `features`, and use another sampler where they are left out."
            )
        messages += _indicator_warnings(parameter, value, model, dataset, where)
        found.append(parameter)
    return tuple(found), [Notice("warning", "column_positions", f"{where}: {text}") for text in messages]


def _searched(estimator: Any) -> list[str]:
    """Return the parameters that refer to columns among the settings that its own searches try."""
    found = []
    for _, grids in parameters(estimator, *SEARCHES):
        for grid in grids if isinstance(grids, list | tuple) else [grids]:
            for path, values in grid.items() if isinstance(grid, Mapping) else ():
                for value in values if isinstance(values, list | tuple | np.ndarray) else ():
                    tried = parameters(value, *_FORMS) if is_estimator(value) else [(path, value)]
                    found += [key for key, one in tried if key.split("__")[-1] in _FORMS and _parsed(one)]
    return list(dict.fromkeys(found))


def _has_any(names: Sequence[str], model: Model, dataset: Dataset) -> bool:
    return any(
        dataset.columns[i].name in names for i in model.preparation.features.positions(dataset.columns)
    )


def _parsed(value: Any) -> Any:
    """Return a list or a mapping, however it is written; None for a word such as "from_dtype"."""
    if isinstance(value, str):
        try:
            value = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            return None
    if isinstance(value, Mapping):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | set | range) else None


def _has_names(value: Any, form: str) -> bool:
    if form == "transformers":
        value = [[ends.start, ends.stop] if isinstance(ends := item[-1], slice) else ends for item in value]
    return any(isinstance(item, str) or (np.iterable(item) and _has_names(item, "some")) for item in value)


def _are_moved(model: Model, dataset: Dataset) -> bool:
    """Return whether the estimator's columns can differ from the user's."""
    preparation = model.preparation
    if preparation.features:
        return True
    has_parts = preparation.encode != "none" or preparation.frame == "inputs"
    has_indicators = preparation.encode in ("onehot", "k_minus_1")
    return any((has_parts and c.date) or (has_indicators and c.levels) for c in dataset.columns)


def _given_the_inputs(estimator: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each part of the estimator whose columns are still those that foldwise prepared."""
    yield path
    prefix = f"{path}__" if path else ""
    if hasattr(estimator, "transformers"):
        return
    if hasattr(estimator, "steps"):
        for name, step in estimator.steps:
            if is_estimator(step):
                yield from _given_the_inputs(step, prefix + name)
                if not (isinstance(step, OneToOneFeatureMixin) or hasattr(step, "fit_resample")):
                    return
        return
    for name, part in estimator.get_params().items():
        if "__" not in name and name != "final_estimator" and is_estimator(part):
            yield from _given_the_inputs(part, prefix + name)


def _indicator_warnings(
    parameter: ColumnParameter, given: Any, model: Model, dataset: Dataset, where: str
) -> list[str]:
    """Say where a column that is meant as one has become several indicators. Refuse a direction for it."""
    if model.preparation.encode == "ordinal":
        return []
    split = {column.name for column in dataset.columns if len(column.levels) > 2}
    path, meant = parameter.path, parameter.value
    if parameter.form == "signs" and (names := [name for name in meant if meant[name] and name in split]):
        raise InputError(
            f"{where}: {path} gives a direction to {names[0]!r}, whose indicators have no order. "
            "List its levels under `ordered` and set encode: ordinal, or give it 0."
        )
    if parameter.form == "some" and (names := [name for name in meant if name in split]):
        return [f"{path} gets an indicator for each level of {join_names(names)}. Set encode: ordinal."]
    if parameter.form == "transformers":
        steps = zip((repr(step) for _, step, _ in given), meant, strict=True)
        if names := [name for step, own in steps if "Encoder" in step for name in own or () if name in split]:
            return [f"{path} encodes {join_names(names)} a second time. Set encode and scale to none."]
    return []


class _Inputs:
    """Reads names, positions and masks as a data set's inputs. A date counts once, for all its parts."""

    def __init__(self, columns: Sequence[Column], where: str) -> None:
        self.where, self.columns = where, columns
        self.sources = list(dict.fromkeys(column.source for column in columns))
        self.by_name: dict[str, list[str]] = {}
        for column in columns:
            for name in set(names_of(column)):
                self.by_name.setdefault(name, []).append(column.name)

    def read(self, form: str, value: Any) -> Any:
        """Return the `value` of a ColumnParameter."""
        if form == "some":
            return self._some(value)
        if form == "groups":
            return [self._some(group) for group in value]
        if form == "transformers":
            return [None if callable(chosen) else self._some(chosen) for _, _, chosen in value]
        if not isinstance(value, Mapping) and len(value) > len(self.sources):
            raise _BeyondTheInputsError
        by_key = value if isinstance(value, Mapping) else dict(enumerate(value))
        # Of a date's parts only the first, its days, rises with it.
        parts = 1 if form == "signs" else None
        return {name: item for key, item in by_key.items() for name in self._one(key)[:parts]}

    def _some(self, chosen: Any) -> list[str]:
        if isinstance(chosen, slice):
            start, stop = (self._source(end) for end in (chosen.start, chosen.stop))
            stop = stop + 1 if isinstance(chosen.stop, str) else stop  # names include their end, as in pandas
            chosen = self.sources[start : stop : chosen.step]
        keys: list[Any] = [chosen] if isinstance(chosen, str | Integral) else list(chosen)
        if keys and all(isinstance(key, bool | np.bool_) for key in keys):
            if len(keys) != len(self.sources):
                raise _BeyondTheInputsError
            keys = np.flatnonzero(keys).tolist()
        return [name for key in keys for name in self._one(key)]

    def _source(self, end: Any) -> Any:
        if isinstance(end, str):
            self._one(end)
            return self.sources.index(end)
        return end

    def _one(self, key: Any) -> list[str]:
        if isinstance(key, Integral):
            if not -len(self.sources) <= int(key) < len(self.sources):
                raise _BeyondTheInputsError
            key = self.sources[int(key)]
        if not isinstance(key, str) or key not in self.by_name:
            raise InputError(f"{self.where}: {key!r} is not an input. {suggest(key, self.by_name)}")
        return self.by_name[key]
