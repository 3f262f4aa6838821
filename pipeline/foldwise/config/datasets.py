"""The `datasets` key: the ways to name a data set, and the part of an entry that the study reads."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.config.merge import as_list, without_keys
from foldwise.errors import InputError, short_repr
from foldwise.results.options import Costs
from foldwise.validation import Spec, validate

IN_MEMORY = "in_memory"  # the key under which `evaluate` puts a DataFrame or arrays into an entry
_DATA_FILE = re.compile(
    r"\.(csv|tsv|txt|gz|xlsx?|parquet|arff|data|names|svm|rds|rda|rdata|z?sav|dta|sas7bdat|xpt)$",
    re.IGNORECASE,
)
_MAX_FILE_NAME = 255


class DatasetSpec(Spec):
    """A data set's entry. The keys that override the study's are fields; `data` reads the rest."""

    entry: dict[Any, Any]  # all of it, as written but with absolute paths
    costs: Costs | None = None
    resampling: Any = None  # see StudyConfig.resampling

    @classmethod
    def from_entry(cls, entry: Mapping[Any, Any]) -> DatasetSpec:
        """Check the study's keys of `entry`. Blank ones count as not given; no splits or folds do not."""
        own = {key: entry[key] for key in _STUDY_KEYS if not _is_blank(key, entry.get(key))}
        return validate(cls, {"entry": dict(entry), **own}, f"datasets.{entry.get('name', 'ENTRY')}")

    def overridden(self, keys: Mapping[Any, Any]) -> DatasetSpec:
        """Return the spec with `keys` laid over its entry."""
        return self.from_entry({**self.entry, **keys})

    @property
    def name(self) -> Any:
        """The name that the entry gives, or None."""
        return self.entry.get("name")

    @property
    def is_name_only(self) -> bool:
        """Whether the entry only names a data set or a suite of the registry."""
        return self.entry.keys() == {"name"}

    @property
    def is_in_memory(self) -> bool:
        """Whether the data were given from Python."""
        return IN_MEMORY in self.entry

    @property
    def data_keys(self) -> dict[Any, Any]:
        """The keys that say where the data are and how to read them."""
        return without_keys(self.entry, *_STUDY_KEYS)


_STUDY_KEYS = tuple(key for key in DatasetSpec.model_fields if key != "entry")


def _is_blank(key: str, value: Any) -> bool:
    return (key != "resampling" or isinstance(value, Mapping | str | bool | None)) and not value


def parse_datasets(given: Any) -> tuple[DatasetSpec, ...]:
    """Return a spec for each name, file or entry. Relative paths start from the working folder."""
    entries = (with_absolute_paths(entry, Path.cwd()) for entry in as_entries(given, "datasets"))
    return tuple(
        DatasetSpec.from_entry({"name": entry} if isinstance(entry, str) else entry) for entry in entries
    )


def as_entries(value: Any, where: str) -> list[Any]:
    """Return the data sets as a list of names, files and entries, however they were written."""
    if isinstance(value, str) and re.fullmatch(r"\w+(, *\w+)+", value):
        raise InputError(f"{where} is the text {value!r}. Put the names in brackets: [{value}].")
    if isinstance(value, Mapping) and all(isinstance(entry, Mapping | None) for entry in value.values()):
        entries = [{"name": name, **(entry or {})} for name, entry in value.items()]
    else:
        entries = as_list(value)
    for entry in entries:
        if not isinstance(entry, str | Path | Mapping):
            raise InputError(
                f"{where}: {short_repr(entry)} is not a data set. "
                "Give a name, a file, or an entry with a `path`."
            )
        if isinstance(entry, Mapping) and entry.keys() and entry.keys() <= {"target", "group", "positive"}:
            raise InputError(
                f"{where}: an entry has `{next(iter(entry))}` but no `path` or `name`. "
                "Only the first key of an entry starts with a dash."
            )
    return entries


def with_absolute_paths(entry: Any, folder: Path) -> Any:
    """Return `entry` with its paths taken from `folder`. Text that names a file becomes an entry."""
    if not isinstance(entry, Mapping):
        return {"path": absolute(str(entry), folder)} if _is_file_name(entry, folder) else entry
    return {
        key: absolute(value, folder) if key in ("path", "test_path") else value
        for key, value in entry.items()
    }


def absolute(paths: Any, folder: Path) -> Any:
    """Return a path, or each of a list, as absolute text. Anything else is left for its own check."""
    if isinstance(paths, list):
        return [absolute(path, folder) for path in paths]
    return str(folder / Path(paths).expanduser()) if isinstance(paths, str | Path) else paths


def _is_file_name(name: str | Path, folder: Path) -> bool:
    """Tell a file from a name of the registry, which has no folder and no data file's suffix."""
    if isinstance(name, Path) or re.search(r"[/\\]", name) or _DATA_FILE.search(name):
        return True
    return "." in name and len(name) <= _MAX_FILE_NAME and (folder / name).is_file()
