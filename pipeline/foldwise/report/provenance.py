"""What is needed to repeat the study, and whose data it used."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.config.datasets import IN_MEMORY
from foldwise.document.blocks import (
    MAX_UNFOLDED,
    Block,
    BulletList,
    Cell,
    Paragraph,
    Section,
    Table,
    bullets,
    count_cell,
    table_from_columns,
    text_cells,
)
from foldwise.document.view import View
from foldwise.formatting import count, format_parameters, join_names, shareable, shell_command
from foldwise.outfolder import short_path
from foldwise.results.options import ComparisonOptions, Presentation
from foldwise.results.records import DatasetRecord, ModelRecord
from foldwise.results.searches import describe_space, without_tuned

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

_CREDITS = {
    "description": "",
    "reconstruction": "",
    "note": "",
    "credit": "Credit: ",
    "source": "Source: ",
    "licence": "Licence: ",
}


def _changed_options(results: StoredResults) -> dict[str, Any]:
    """Return the options that differ from those that the models were fitted under."""
    tasks, results = {record.task for record in results.datasets.values()}, results.unselected
    folder, now = results.index.folders[0], results.settings
    changed: dict[str, Any] = {}
    for task, metric in now.metrics.items():
        if task in tasks and metric != folder.settings.metrics.get(task, metric):
            changed["metric"] = metric
    for key in ComparisonOptions.model_fields:
        if hasattr(now, key) and getattr(now, key) != getattr(folder.settings, key):
            changed[key] = getattr(now, key)
    for name, record in results.datasets.items():
        if record.costs is not None and record.costs != folder.datasets.get(name, record).costs:
            changed["costs"] = json.dumps(_cost_mapping(record), ensure_ascii=False)
    return changed


def _cost_mapping(record: DatasetRecord) -> dict[str, dict[str, float]]:
    """Return the costs as a study file gives them, without the defaults: 0 if correct and 1 if wrong."""
    rows = {
        actual: {
            predicted: cost
            for predicted, cost in zip(record.classes, row, strict=True)
            if cost != (0 if actual == predicted else 1)
        }
        for actual, row in zip(record.classes, record.costs or (), strict=True)
    }
    return {actual: row for actual, row in rows.items() if row}


def hidden_datasets_note(results: StoredResults) -> list[str]:
    """Return a note on the data sets that are left out, if there are any."""
    if not (left_out := results.hidden_datasets):
        return []
    return [
        f"Data sets of the study that are not shown: {join_names(left_out)}. The verdict, the ranks and "
        "the tests rest on the others alone."
    ]


def rebuilt_note(results: StoredResults) -> list[str]:
    """Return notes on the options changed since fitting, and on the data sets that are left out."""
    notes = hidden_datasets_note(results)
    if not (changed := _changed_options(results)):
        return notes
    choices = join_names(
        ["other costs" if key == "costs" else f"{key}={value}" for key, value in changed.items()]
    )
    return [
        *notes,
        f"Rebuilt from stored predictions with {choices}. Nothing was refitted: tuned settings and "
        "thresholds stay as fitted, and summary.csv and scores.csv keep the study's own choices.",
    ]


def _folder_name(folder: Path) -> str:
    """Return the folder as seen from the working folder. One outside it gets only its last part."""
    path = short_path(folder.resolve())
    return path.name if path.is_absolute() else str(path)


def _folder_names(results: StoredResults) -> list[str]:
    return [_folder_name(folder.path) for folder in results.index.folders]


def report_command(results: StoredResults, out: Path | None, *more: str) -> str:
    """Return the command that makes this report from the stored predictions, in the folder `out`."""
    names = _folder_names(results)
    if out is not None and out.resolve() != results.folder.resolve():
        more = (*more, f"out={_folder_name(out)}")
    choices = _changed_options(results) | {
        key: json.dumps(value, ensure_ascii=False)
        for key, value in results.presentation.model_dump(exclude_defaults=True).items()
    }
    settings = [f"{key}={value}" for key, value in choices.items()]
    return shell_command(["foldwise", "report" if len(names) == 1 else "compare", *names, *settings, *more])


def provenance_blocks(view: View, results: StoredResults, out: Path | None) -> list[Block]:
    """Return the tables of data sets and models, the credits, and how to repeat the study."""
    records = [record for record in results.datasets.values() if not record.change]
    models = list(results.models.values())
    credits = [credit for record in records if (credit := _credit(record))]
    return [
        Section("Data", [_datasets_table(records), *bullets(credits, "note", "Credits")]),
        Section("Models", [_models_table(view, models)], folded=True if len(models) > MAX_UNFOLDED else None),
        Section("To repeat the study", _repeat_blocks(results, records, out)),
    ]


def _datasets_table(records: list[DatasetRecord]) -> Table:
    columns = {
        "Data set": [Cell(record.name) for record in records],
        "Rows": [count_cell(record.rows) for record in records],
        "Inputs": [count_cell(record.inputs) for record in records],
        "Classes": [count_cell(len(record.classes)) for record in records],
        "Positive": [Cell(record.positive or "") for record in records],
        "Resampling": [Cell(record.resampling.get("description", "")) for record in records],
    }
    return table_from_columns("datasets", "The data sets, and how each was split.", columns)


def _credit(record: DatasetRecord) -> str:
    about = {
        key: shareable(str(record.about[key])).strip().rstrip(".")
        for key in _CREDITS
        if record.about.get(key)
    }
    facts = ". ".join(_CREDITS[key] + text for key, text in about.items())
    return f"{record.name}: {facts}." if facts else ""


def _models_table(view: View, models: list[ModelRecord]) -> Table:
    classes = [
        dict.fromkeys(path.rpartition(".")[2] for path in model.estimator.values()) for model in models
    ]
    columns = {
        "Model": [view.model_cell(model.name) for model in models],
        "Estimator": [Cell(", ".join(names)) for names in classes],
        "Settings": [Cell(shareable(_settings(model))) for model in models],
        "Features": [Cell(model.features) for model in models],
        **{
            step.capitalize(): [Cell(model.preparation.get(step, "")) for model in models]
            for step in ("impute", "encode", "scale")
        },
    }
    return table_from_columns(
        "models", "The models. Settings that are not listed are the estimator's defaults.", columns
    )


def _settings(model: ModelRecord) -> str:
    parts = [", ".join(f"{name}={value}" for name, value in without_tuned(model.params, model).items())]
    if model.tune:
        parts.append(f"tuned over {describe_space(model)}")
    if model.early_stopping:
        parts.append(f"early stopping: {format_parameters(model.early_stopping)}")
    if model.calibrate:
        parts.append(f"calibrate: {model.calibrate}")
    if model.decide is not None:
        parts.append(
            f"decide: {format_parameters(model.decide) if isinstance(model.decide, dict) else model.decide}"
        )
    return "; ".join(filter(None, parts))


def _repeat_blocks(results: StoredResults, records: list[DatasetRecord], out: Path | None) -> list[Block]:
    folders, manifest = results.index.folders, results.manifest
    names, studies = _folder_names(results), [_study_text(folder.path) for folder in folders]
    rows = [text_cells(record.name, record.fingerprint, record.splits_fingerprint) for record in records]
    fingerprints = Table(
        "",
        "Equal fingerprints mean equal rows and equal splits.",
        text_cells("Data set", "Data", "Splits"),
        rows,
    )
    blocks = [
        *_repeat_commands(results, names, studies, out),
        BulletList(_environment(manifest, results.settings.seed), "note"),
    ]
    for name, text in zip(names, studies, strict=True):
        if text:
            subtitle = name if len(folders) > 1 else ""
            code = Paragraph(shareable(text), "code")
            blocks.append(Section("study.yaml", [code], folded=True, subtitle=subtitle))
    return [*blocks, Section("Fingerprints", [fingerprints], folded=True)]


def _study_text(folder: Path) -> str:
    file = folder / "study.yaml"
    return (
        file.read_text(encoding="utf-8", errors="replace") if file.is_file() and not file.is_symlink() else ""
    )


def _repeat_commands(
    results: StoredResults, names: list[str], studies: list[str], out: Path | None
) -> list[Block]:
    blocks: list[Block]
    if any(f"{IN_MEMORY}: true" in text for text in studies):
        blocks = [Paragraph("The data were given from Python, so repeat the call of foldwise.evaluate.")]
    else:
        outside = any(short_path(folder.path.resolve()).is_absolute() for folder in results.index.folders)
        where = "that holds the results folder" if outside else "where you ran foldwise"
        commands = [shell_command(["foldwise", f"{name}/study.yaml"]) for name in names]
        blocks = [
            Paragraph(
                f"Run this in the folder {where}. If you have only this page, save the study.yaml below as a "
                "file, fill in the paths of any data files, and give that to foldwise instead."
            ),
            Paragraph("\n".join(commands), "code"),
        ]
    if len(names) > 1 or _changed_options(results) or results.presentation != Presentation():
        blocks += [
            Paragraph("This command makes this report from the stored predictions:"),
            Paragraph(report_command(results, out), "code"),
        ]
    return blocks


def _environment(manifest: Mapping[str, Any], seed: int) -> list[str]:
    lines = [f"Seed: {seed}."]
    if versions := manifest.get("versions"):
        lines.append(f"Versions: {', '.join(f'{name} {version}' for name, version in versions.items())}.")
    if (machine := manifest.get("machine")) and "platform" in machine:
        lines.append(f"Machine: {machine['platform']}, {count(machine.get('cores', 1), 'core')}.")
    if fits := manifest.get("fits"):
        lines.append(f"Fits: {', '.join(f'{number:,} {kind}' for kind, number in fits.items())}.")
    return lines
