"""Reading foldwise's files as plain values, and finding where a later version's differ from a release's.

It imports nothing of foldwise, so a fault in foldwise's own readers cannot hide a difference.
"""

import csv
import json
import math
from dataclasses import dataclass

import pyarrow.parquet as pq
import yaml

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-9, 1e-12  # sums may be taken in another order

# Wording may change, so only whether there is any is compared.
WORDING = {"verdict", "notes", "test_name", "reason", "description", "label", "title", "message", "warnings"}
WORDING |= {"mlflow.note.content"}
# Times differ in every run, so only whether there is one is compared.
TIMES = {"fit_seconds", "predict_seconds", "scaled_seconds", "times_slower", "power_of_ten", "fastest"}
TIMES |= {"seconds", "benchmark_seconds", "created"}
# These need only be there. They follow from times, from the checksum of a file with times, or from the path.
UNSTEADY = {"sentences", "pareto", "results_folder", "foldwise.writer"}
UNSTEADY_IN_SCALING = {"slope", "intercept", "low", "high", "reason"}
UNSTEADY_IN_TIME_ROWS = {"sd", "low", "high", "reason"}

TABLE_KEYS = {
    "summary.csv": ("dataset", "model", "metric"),
    "bootstrap.csv": ("dataset", "model", "metric"),
    "scores.csv": ("dataset", "model", "repeat", "fold", "metric"),
}


class Ordered(dict):
    """A mapping whose keys must also keep their order."""


class Absent:
    def __repr__(self):
        return "nothing"


ABSENT = Absent()


@dataclass(frozen=True)
class Difference:
    """One value of the release that today's code lacks or gives otherwise."""

    path: tuple
    release: object
    today: object

    @property
    def where(self):
        return " > ".join(map(str, self.path))

    def __str__(self):
        return f"{self.where}: release {self.release!r:.150}, today {self.today!r:.150}"


def differences(release, today, path=(), tolerance=RELATIVE_TOLERANCE):
    """Yield what `today` lacks or changes. It may add keys to a mapping, but no items to a list."""
    if isinstance(release, dict) and isinstance(today, dict):
        for key, value in release.items():
            yield from differences(value, today.get(key, ABSENT), (*path, key), tolerance)
        if isinstance(release, Ordered):
            before, after = [key for key in release if key in today], [key for key in today if key in release]
            if moved := [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]:
                yield Difference((*path, "order"), *moved[0])
    elif isinstance(release, list) and isinstance(today, list) and len(release) == len(today):
        for position, pair in enumerate(zip(release, today, strict=True)):
            yield from differences(*pair, (*path, position), tolerance)
    elif path[-1:] == ("notes",) and (release, today) == ("no text", "some text"):
        return  # a first note is an addition, like a further one
    elif not _equal(release, today, tolerance):
        yield Difference(path, release, today)


def _equal(release, today, tolerance):
    if type(release) is not type(today):  # `C: 1` and `C: 1.0` give other names and keys
        return False
    if not isinstance(release, float):
        return release == today
    close = math.isclose(release, today, rel_tol=tolerance, abs_tol=ABSOLUTE_TOLERANCE)
    return close or (math.isnan(release) and math.isnan(today))


def read_folder(folder):
    """Return the content of each file below `folder` by its relative path, as `read_file` gives it."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): read_file(file) for file in files}


def read_file(file):
    """Return a file's content without times and wording. A file for people gives only "a file"."""
    if file.name in TABLE_KEYS:
        return _read_table(file)
    if file.suffix == ".parquet":
        return _read_parquet(file)
    if file.name == "study.yaml":
        study = steady(yaml.safe_load(file.read_bytes()))
        return study | {"models": Ordered(study["models"])}
    if file.suffix != ".json":
        return "a file"
    content = json.loads(file.read_bytes())
    if file.name == "manifest.json":
        content["files"] = dict.fromkeys(content["files"])
    return steady(content)


def steady(value, unsteady=frozenset(UNSTEADY)):
    """Return nested lists and mappings with their times and wording replaced by whether they are there."""
    if isinstance(value, list):
        return [steady(item, unsteady) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _steady_item(key, item, unsteady) for key, item in value.items()}


def _steady_item(key, item, unsteady):
    if key in unsteady:
        return "anything"
    if key in WORDING:
        return "some text" if item else "no text"
    if key in TIMES:
        return _time(item)
    if key == "notices":  # by code, so that a new notice is an addition and a lost one a difference
        item = {one["code"]: [same for same in item if same["code"] == one["code"]] for one in item}
    if key == "config.json":  # an artifact of an MLflow run, as text
        item = json.loads(item)
    return steady(item, unsteady | UNSTEADY_IN_SCALING if key == "scaling" else unsteady)


def _time(value):
    return "no time" if value is None or value != value else "a time"


def _read_table(file):
    table = Ordered()
    with file.open(encoding="utf-8", newline="") as lines:
        for cells in csv.DictReader(lines):
            key = " / ".join(cells.pop(column) for column in TABLE_KEYS[file.name])
            row = {column: _parse(text) for column, text in cells.items()}
            if key.rpartition(" / ")[2] in TIMES:
                row = steady(row, UNSTEADY_IN_TIME_ROWS)
                row |= {column: _time(row[column]) for column in ("value", "pooled") if column in row}
            else:
                row = steady(row)
            if key in table:
                raise ValueError(f"{file} has two rows for {key}.")
            table[key] = row
    return table


def _parse(text):
    try:
        return float(text)
    except ValueError:
        return text or None


def _read_parquet(file):
    table = pq.read_table(file)
    columns = {}
    for column in table.schema:
        values = table[column.name].to_pylist()
        if column.name == "chosen":
            values = [json.loads(text) if text else text for text in values]
        if column.name in WORDING | TIMES:
            values = [_steady_item(column.name, value, ()) for value in values]
        columns[column.name] = {"type": str(column.type), "values": values}
    return columns
