"""What went wrong or deserves doubt: failures, warnings, and the checks made before fitting."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from foldwise.data.columns.per_row import ROW_COLUMNS
from foldwise.document.blocks import (
    Block,
    BulletList,
    Cell,
    Section,
    Table,
    count_cell,
    table_from_columns,
    text_cells,
)
from foldwise.formatting import count, join_names, shareable
from foldwise.results.records import DatasetRecord

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

MAX_ALERTS = 5
MAX_CAUSES = 100
MAX_COLUMNS = 200
MAX_ALERT_LENGTH = 400
MAX_OPEN_DATASETS = 5  # with more, the list of their columns is folded away

FitsByMessage = dict[str, Counter[tuple[str, str]]]  # the number of fits of each data set and model


def alerts(results: StoredResults) -> list[Block]:
    """Return the failures and warnings that bear on the verdict, cut to fit the first screen."""
    failed = [f"{_where(fits)}: {cause}" for cause, fits in _failures(results).items()]
    warned = _notices(results.datasets.values(), "warning")
    if left_out := list(results.manifest.get("left_out") or ()):
        warned.append(f"Left out of the study, for reasons given under Checks: {join_names(left_out)}.")
    if warnings := _warnings(results):
        models = list(dict.fromkeys(model for fits in warnings.values() for _, model in fits))
        total = sum(fits.total() for fits in warnings.values())
        warned.append(
            f"Fitting {join_names(models, 4)} raised {count(total, 'warning')}, listed under Checks."
        )
    return [_alert(title, found) for title, found in (("Failed fits", failed), ("Warnings", warned)) if found]


def _alert(title: str, messages: list[str]) -> BulletList:
    if len(messages) > MAX_ALERTS + 1:
        messages = [*messages[:MAX_ALERTS], f"{len(messages) - MAX_ALERTS} more are under Checks."]
    return BulletList(list(map(_truncate, messages)), "warning", title)


def check_blocks(results: StoredResults) -> list[Block]:
    """Return the failures, the warnings, the notices from before fitting, and how columns were read."""
    records = results.datasets.values()
    notices = [*_notices(records, "warning"), *_left_out(results.manifest), *_notices(records, "note")]
    columns = [_column_section(record) for record in records if record.columns and not record.change]
    unscored = "One failed split leaves a model without a score on that data set."
    sections = [
        Section("Failed fits", _cause_table("failures", unscored, _failures(results))),
        Section(
            "Warnings while fitting",
            _cause_table("warnings", "Fits that warned are scored like any other.", _warnings(results)),
        ),
        Section(
            "Before fitting", [BulletList(notices or ["The checks of the data and splits found nothing."])]
        ),
        Section(
            "Columns as they were read", columns, folded=True if len(columns) > MAX_OPEN_DATASETS else None
        ),
    ]
    return [section for section in sections if section.blocks]


def _notices(records: Iterable[DatasetRecord], level: str) -> list[str]:
    """Return each message once, with the data sets that it is about."""
    datasets_by_message: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for notice in record.notices:
            if notice["level"] == level:
                datasets_by_message[shareable(notice["message"])].append(record.name)
    return [f"{join_names(names, 4)}: {message}" for message, names in datasets_by_message.items()]


def _left_out(manifest: Mapping[str, Any]) -> list[str]:
    left_out = manifest.get("left_out") or {}
    return [f"{name} was left out: {shareable(str(reason))}" for name, reason in left_out.items()]


def _failures(results: StoredResults) -> FitsByMessage:
    fits = results.fits[results.fits["status"] != "ok"]
    return _by_message(zip(fits["reason"], fits["dataset"], fits["model"], strict=True))


def _warnings(results: StoredResults) -> FitsByMessage:
    fits = results.fits[results.fits["warnings"].map(bool).astype(bool)]
    rows = zip(fits["warnings"], fits["dataset"], fits["model"], strict=True)
    return _by_message(
        (message, dataset, model) for messages, dataset, model in rows for message in set(messages)
    )


def _by_message(rows: Iterable[tuple[str, str, str]]) -> FitsByMessage:
    """Count rows of (message, data set, model), with the most frequent message first."""
    causes: FitsByMessage = defaultdict(Counter)
    for (message, dataset, model), fits in Counter(rows).items():
        causes[shareable(message)][dataset, model] += fits
    return dict(sorted(causes.items(), key=lambda item: (-item[1].total(), item[0])))


def _models_and_datasets(fits: Counter[tuple[str, str]], limit: int) -> tuple[str, str]:
    datasets, models = (join_names(list(dict.fromkeys(names)), limit) for names in zip(*fits, strict=True))
    return models, datasets


def _where(fits: Counter[tuple[str, str]]) -> str:
    return f"{' on '.join(_models_and_datasets(fits, 4))}, {count(fits.total(), 'fit')}"


def _truncate(text: str) -> str:
    return text if len(text) <= MAX_ALERT_LENGTH else text[: MAX_ALERT_LENGTH - 1] + "…"


def _cause_table(name: str, caption: str, causes: FitsByMessage) -> list[Block]:
    rows = [
        [*text_cells(message, *_models_and_datasets(fits, 12)), count_cell(fits.total())]
        for message, fits in list(causes.items())[:MAX_CAUSES]
    ]
    if len(causes) > len(rows):
        caption += f" The {len(rows)} most frequent of {len(causes):,} messages; results.fits has them all."
    return [Table(name, caption, text_cells("Message", "Models", "Data sets", "Fits"), rows)] if rows else []


def _column_section(record: DatasetRecord) -> Section:
    shown, kinds = record.columns[:MAX_COLUMNS], Counter(column["kind"] for column in record.columns)
    columns = {
        "Column": [Cell(column["name"]) for column in shown],
        "Kind": [Cell(column["kind"]) for column in shown],
        "Levels": [count_cell(column.get("levels")) for column in shown],
        "Missing": [count_cell(column.get("missing")) for column in shown],
    }
    caption = f"The first {len(shown)} of {kinds.total():,}." if kinds.total() > len(shown) else ""
    facts = [f"target: {record.target}", *(f"{number:,} {kind}" for kind, number in kinds.items())]
    facts += [f"{column.key}: {name}" for column in ROW_COLUMNS if (name := record.about.get(column.key))]
    return Section(
        record.name, [table_from_columns("", caption, columns)], folded=True, subtitle=" · ".join(facts)
    )
