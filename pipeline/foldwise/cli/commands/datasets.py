"""List the data sets that foldwise knows by name, describe one, or download their files.

usage: foldwise datasets [list] [SUITE|NAME ...] [registry=FILE]
       foldwise datasets show NAME|SUITE ...
       foldwise datasets fetch NAME|SUITE ...

examples:
  foldwise datasets                     rows, inputs, task and whether each is at hand
  foldwise datasets show abalone        source, credit, licence and columns; downloads nothing
  foldwise datasets fetch lim2000       download a suite now, to work offline later
  foldwise datasets fetch openml-suite:99
  foldwise datasets registry=mine.yaml  with your own entries

Files are looked for under the folder FOLDWISE_DATA, then in the download cache (FOLDWISE_DOWNLOADS).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.cli.arguments import parse_arguments
from foldwise.data.catalog.download import Unavailable, fetch, find_local
from foldwise.data.catalog.openml_api import NotFetched
from foldwise.data.catalog.registry import OPENML_PREFIXES, Registry, load_registry
from foldwise.errors import InputError, check_choice
from foldwise.formatting import count, join_names
from foldwise.terminal.console import print_table, say

if TYPE_CHECKING:
    from foldwise.data.dataset import Dataset

MAX_LISTED = 40


def main(arguments: list[str]) -> int:
    """Run `foldwise datasets` and return its exit status."""
    words, settings = parse_arguments(arguments, {"registry": Path}, "datasets")
    registry = load_registry(settings.get("registry"))
    actions = {"list": _list, "show": _show, "fetch": _fetch}
    action = words.pop(0) if words and words[0] in actions else None
    if action is None and words and not words[0].startswith(OPENML_PREFIXES):
        check_choice(words[0], [*actions, *registry.names, *registry.suites], "foldwise datasets")
    if action in ("show", "fetch") and not words:
        raise InputError(f"Name a data set or a suite, as in `foldwise datasets {action} abalone`.")
    actions[action or "list"](registry, words)
    return 0


def _expand(registry: Registry, words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for word in words for name in registry.expand(word)))


def _list(registry: Registry, words: Sequence[str]) -> None:
    from foldwise.data.catalog import sources  # here and below, since --help needs nothing heavy

    names = _expand(registry, words) or registry.names
    rows = []
    for name, status in sources.statuses(registry, names).items():
        facts = sources.declared_facts(registry, name)
        sizes = [facts["shape"].get(key) for key in ("rows", "test_rows", "inputs", "classes")]
        rows.append([name, facts.get("task", ""), *(f"{size:,}" if size else "" for size in sizes), status])
    print_table(["name", "task", "rows", "test rows", "inputs", "classes", "status"], rows)
    if not words:
        say()
        say("Suites: " + ", ".join(f"{name} ({len(members)})" for name, members in registry.suites.items()))
        say("`foldwise datasets show NAME` describes one; `foldwise datasets fetch NAME` downloads it.")


def _show(registry: Registry, words: Sequence[str]) -> None:
    for word in words:
        if registry.is_suite(word):
            say(f"{word}: a suite of {count(len(registry.expand(word)), 'data set')}", "bold")
            _list(registry, [word])
        else:
            _show_dataset(registry, word)
        say()


def _show_dataset(registry: Registry, name: str) -> None:
    from foldwise.data.catalog import sources

    facts, status = sources.declared_facts(registry, name), sources.statuses(registry, [name])[name]
    dataset = sources.load_named(registry, name) if status in (sources.BUILT_IN, sources.AT_HAND) else None
    about = dataset.about if dataset else facts
    say(name, "bold")
    for key in sources.DESCRIPTIVE_KEYS:
        _line(key, about.get(key))
    _line("task", dataset.task if dataset else facts.get("task"))
    _line("shape", _shape_text(sources.shape_of(dataset) if dataset else facts["shape"]))
    _line("suites", ", ".join(suite for suite, members in registry.suites.items() if name in members))
    _line("status", status)
    _show_source(registry, name, dataset)
    if dataset:
        _show_contents(dataset)


def _show_source(registry: Registry, name: str, dataset: Dataset | None) -> None:
    from foldwise.data.catalog import sources

    files = sources.files_of(registry, name)
    paths = find_local(files)
    for file in files:
        _line("address", file.url)
        _line("sha256", file.sha256)
        _line("found at", paths.get(file))
    if dataset and not files:
        _line("source", dataset.about.get("source"))
    if not dataset and "supply" in (entry := sources.original_entry(registry, name)):
        _line("source", f"None is public. {sources.what_to_supply(entry)}")


def _show_contents(dataset: Dataset) -> None:
    _line("target", dataset.target)
    if dataset.classes:
        sizes = Counter(dataset.y.tolist())
        labels = [f"{label} ({sizes[position]:,})" for position, label in enumerate(dataset.classes)]
        _line("classes", join_names(labels, MAX_LISTED))
    if dataset.positive is not None:
        _line("positive", dataset.classes[dataset.positive])
    _line(
        "numeric",
        join_names([column.name for column in dataset.columns if column.kind == "numeric"], MAX_LISTED),
    )
    categorical = [column for column in dataset.columns if column.kind == "categorical"]
    _line(
        "categorical",
        join_names(
            [f"{column.name} ({count(len(column.levels), 'level')})" for column in categorical], MAX_LISTED
        ),
    )
    for notice in dataset.notices:
        _line(notice.level, notice.message)


def _fetch(registry: Registry, words: Sequence[str]) -> None:
    from foldwise.data.catalog import sources

    names = _expand(registry, words)
    fetch(
        [file for name in names for file in sources.files_of(registry, name)], f"Fetching {', '.join(words)}"
    )
    not_fetched = []
    for name in names:
        try:
            say(f"{name}: at hand, {_shape_text(sources.shape_of(sources.load_named(registry, name)))}")
        except Unavailable as error:
            if name in words:
                raise
            say(f"{name}: left out. {error}", "yellow")
            if isinstance(error, NotFetched):
                not_fetched.append(name)
    if not_fetched:
        raise InputError(
            f"{len(not_fetched)} of {count(len(names), 'data set')} could not be fetched: "
            f"{join_names(not_fetched)}. The others are kept. Run the command again later."
        )


def _shape_text(shape: Mapping[str, int]) -> str:
    nouns = {
        "rows": ("row",),
        "test_rows": ("test row",),
        "inputs": ("input",),
        "classes": ("class", "classes"),
    }
    return ", ".join(count(shape[key], *noun) for key, noun in nouns.items() if shape.get(key))


def _line(label: str, value: Any) -> None:
    if value:
        say(f"  {label:<15}{value}")
