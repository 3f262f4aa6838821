"""OpenML's data sets, and its tasks: a data set with a target and official splits."""

from __future__ import annotations

import hashlib
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from foldwise.data.build import build_dataset
from foldwise.data.catalog.openml_api import DEFAULT_URL, NotFetched, OpenML, repeated
from foldwise.data.dataset import Dataset, Notice
from foldwise.data.entry import ReadOptions, parse_entry
from foldwise.data.readers.arff import read_arff
from foldwise.data.table import RawTable
from foldwise.decoding import decode
from foldwise.errors import InputError
from foldwise.formatting import join_names

TASK_TYPES = {"Supervised Classification": "classification", "Supervised Regression": "regression"}
_SET_BY_A_TASK = ("target", "task", "fold_column", "role_column")
# The keys that take a column from the inputs, or values from a column.
_CHANGE_THE_INPUTS = ("drop", "id", "group", "time", "weight", "missing")


# Data sets


def load_dataset(api: OpenML, which: int | str, settings: Mapping[str, Any]) -> Dataset:
    """Load a data set by its id or name. `settings` are an entry's keys that say what the columns are for."""
    return _load(api, _dataset_id(api, which), settings)[0]


def has_dataset(api: OpenML, which: int | str) -> bool:
    """Return whether the data set can be loaded without the network."""
    if isinstance(which, str) and not api.has_reply(_search(which)):
        return False
    number = _dataset_id(api, which)
    return api.has_reply(f"data/{number}") and api.has_file(_description(api, number)["url"])


def _search(name: str) -> str:
    return f"data/list/data_name/{quote(name, safe='')}/limit/2/status/active"


def _dataset_id(api: OpenML, which: int | str) -> int:
    """Return the id itself, or that of the oldest active version of a name."""
    if isinstance(which, int):
        return which
    where = f"OpenML data set {which}"
    found = repeated(api.ask(_search(which), "data", where).get("dataset"))
    return min(int(_needed(listed, "did", where)) for listed in found or [{}])


def _description(api: OpenML, number: int) -> dict[str, Any]:
    where = f"OpenML data set {number}"
    description = api.ask(f"data/{number}", "data_set_description", where)
    _needed(description, "url", where)
    return description


def _load(api: OpenML, number: int, settings: Mapping[str, Any]) -> tuple[Dataset, int]:
    """Return the data set, and the number of rows in its file."""
    where, description = f"OpenML data set {number}", _description(api, number)
    features = _features(api, number, description["url"], where)
    table = api.file(description["url"], partial(_read_data, description.get("md5_checksum"), where), where)
    entry, notices = parse_entry(settings), _notices(description)

    defaults = _column_names(description.get("default_target_attribute"), table)
    if not entry.target and len(defaults) != 1:
        found = f"several targets ({', '.join(defaults)})" if defaults else "no default target"
        raise InputError(f"{where} has {found}. Name the column to predict, with target=COLUMN.")
    target = table.find(entry.target, "target") if entry.target else defaults[0]
    others = [name for name in defaults if name != target] if len(defaults) > 1 else []
    if others:
        message = f"The other targets are not used as inputs: {join_names(others)}."
        notices.append(Notice("note", "openml", message))

    marked = [f["name"] for f in features if "true" in (f.get("is_ignore"), f.get("is_row_identifier"))]
    for key in ("row_id_attribute", "ignore_attribute"):
        marked += _column_names(description.get(key), table)
    # A marked column is often just what one would name as `id` or `group`.
    in_use = {target, *(table.lookup(value) for value in settings.values() if isinstance(value, str))}
    drop = [name for name in dict.fromkeys([*others, *marked]) if name in table.names and name not in in_use]
    keys = {**settings, "target": target, "drop": [*entry.drop, *drop]}
    dataset = build_dataset(keys, table, limits=api.limits)

    about = {
        "source": f"https://www.openml.org/d/{number}" if api.base == DEFAULT_URL else description["url"],
        "description": f"{description.get('name')}, version {description.get('version')}",
        "credit": ", ".join(map(str, repeated(description.get("creator")))),
        "licence": description.get("licence"),
        "openml_name": description.get("name"),
    }
    about = {key: text for key, text in about.items() if text} | dataset.about
    return replace(dataset, about=about, notices=(*notices, *dataset.notices)), table.rows


def _features(api: OpenML, number: int, url: str, where: str) -> list[dict[str, Any]]:
    """Return what OpenML says of each column. It has nothing to say of data that it could not process."""
    call = f"data/features/{number}"
    if api.has_file(url) and not api.has_reply(call):
        return []
    try:
        return repeated(api.ask(call, "data_features", where).get("feature"))
    except NotFetched as error:
        if error.status not in (404, 412):
            raise
        return []


def _read_data(md5: object, where: str, content: bytes) -> RawTable:
    found = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if re.fullmatch("[0-9a-f]{32}", str(md5)) and found != md5:
        raise ValueError(f"its md5 checksum is {found}, and not the {md5} of its description")
    text, _ = decode(content.rstrip(b"\0"), where)  # some of OpenML's files end in a NUL byte
    return read_arff(text.encode(), where, ReadOptions())


def _column_names(listed: Any, table: RawTable) -> list[str]:
    """Return the columns that a description lists, one by one or joined by commas."""
    names = []
    for text in map(str, repeated(listed)):
        names += [text] if table.lookup(text) else [part.strip(" \"'") for part in text.split(",")]
    return [found for name in names if (found := table.lookup(name))]


def _notices(description: Mapping[str, Any]) -> list[Notice]:
    messages = [
        f"OpenML says of these data: {description[key]}" for key in ("error", "warning") if key in description
    ]
    if (status := description.get("status", "active")) != "active":
        messages.append(f"OpenML marks these data as {status}. Look for a newer version.")
    return [Notice("warning", "openml", message) for message in messages]


def _needed(reply: Mapping[str, Any], key: str, where: str) -> Any:
    if not reply.get(key):
        raise NotFetched(f"{where}: OpenML's reply gives no {key}. Check the id.")
    return reply[key]


# Tasks


def load_task(api: OpenML, number: int, settings: Mapping[str, Any]) -> Dataset:
    """Load a task's data set with its target, and with its repeats and folds as the given splits."""
    where, task = f"OpenML task {number}", _task(api, number)
    if fixed := [key for key in _SET_BY_A_TASK if key in settings]:
        raise InputError(
            f"{where} has its own target and splits, so {fixed[0]} cannot be set. "
            f"To choose them yourself, use its data set, openml:{task['data_set_id']}."
        )
    splits = api.file(task["data_splits_url"], partial(_read_splits, _planned_splits(task)), where)
    keys = {**settings, "target": task["target_feature"], "task": TASK_TYPES[task["task_type"]]}
    dataset, rows = _load(api, int(task["data_set_id"]), keys)
    if dataset.rows != rows or max(side.max() for split in splits for side in split) >= rows:
        raise NotFetched(
            f"{where}: its splits do not match the {dataset.rows:,} rows that have a target. "
            f"Use its data set, openml:{task['data_set_id']}, with splits of your own."
        )
    notices = list(dataset.notices)
    if task.get("cost_matrix"):
        message = f"The task has the cost matrix {task['cost_matrix']}. It is used only if given as `costs`."
        notices.append(Notice("note", "openml", message))
    about = dataset.about | {"openml_task": number}
    if changed := [key for key in _CHANGE_THE_INPUTS if settings.get(key)]:
        about["openml_changed"] = changed
    return replace(dataset, given_splits=splits, about=about, notices=tuple(notices))


def has_task(api: OpenML, number: int) -> bool:
    """Return whether the task can be loaded without the network."""
    if not api.has_reply(f"task/{number}"):
        return False
    try:
        task = _task(api, number)
    except NotFetched:
        return False
    return api.has_file(task["data_splits_url"]) and has_dataset(api, int(task["data_set_id"]))


def _task(api: OpenML, number: int) -> dict[str, Any]:
    """Return a task's type and inputs, with those of its data set and its procedure at the top level."""
    where = f"OpenML task {number}"
    task = api.ask(f"task/{number}", "task", where)
    if (kind := task.get("task_type")) not in TASK_TYPES:
        raise NotFetched(f"{where} is of the type {kind!r}. Choose one of classification or regression.")
    for given in repeated(task.get("input")):
        task |= given | (given.get("data_set") or {}) | (given.get("estimation_procedure") or {})
    for key in ("data_set_id", "target_feature", "data_splits_url"):
        _needed(task, key, where)
    return task


def _planned_splits(task: Mapping[str, Any]) -> int:
    """Return the number of splits that the task promises, or 1 if it does not say."""
    given = {parameter["name"]: parameter.get("value") for parameter in repeated(task.get("parameter"))}
    return int(given.get("number_repeats") or 1) * int(given.get("number_folds") or 1)


def _read_splits(planned: int, content: bytes) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    """Return (train, test) for each repeat and fold, in that order.

    The file has a line for each row in each split, which is millions: too many for our ARFF reader.
    """
    header, *data = re.split(rb"(?im)^@data\s*", content.rstrip(b"\0"), maxsplit=1)
    names = [name.decode().lower() for name in re.findall(rb"(?im)^@attribute\s+(\w+)", header)]
    kinds = {"type": "category", "rowid": np.int64, "repeat": np.int32, "fold": np.int32}
    if not data or sorted(names) != sorted(kinds):
        raise ValueError("it is not a table of type, rowid, repeat and fold")
    lines = pd.read_csv(io.BytesIO(data[0]), names=names, dtype=kinds, comment="%")
    splits = tuple(
        (part.rowid[part.type == "TRAIN"].to_numpy(), part.rowid[part.type == "TEST"].to_numpy())
        for _, part in lines.groupby(["repeat", "fold"])
    )
    sizes = {len(train) + len(test) for train, test in splits}
    if len(splits) < planned or len(sizes) != 1 or not all(side.size for split in splits for side in split):
        raise ValueError("it is cut short")
    return splits
