"""The comparisons of a study, or of a table made elsewhere. `schema` describes what they hold."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from foldwise.comparison import verdict
from foldwise.comparison.across_datasets import compare_over_blocks, paper_style
from foldwise.comparison.one_dataset import compare_on_dataset
from foldwise.comparison.pairwise import DatasetTests, pairs_of_study, pairs_of_table
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import Comparison, DatasetComparison, json_numbers
from foldwise.comparison.study_scores import compared_datasets, metric_scores, study_notes
from foldwise.errors import InputError, check_choice
from foldwise.formatting import format_score, join_names
from foldwise.metrics.catalog import METRICS
from foldwise.outfolder import replace_file
from foldwise.results.options import ComparisonOptions
from foldwise.results.records import DatasetRecord
from foldwise.results.stored import StoredResults
from foldwise.score_tables.table import ScoreTable
from foldwise.scoring.inference import NO_TEST
from foldwise.validation import validate

COMPARISON_FILE = "comparison.json"
MAX_PAIRS_INDENTED = 20_000  # indenting takes json's slow path


def compare_results(results: StoredResults) -> list[Comparison]:
    """Return one comparison for each task of the study."""
    return [_compare_task(results, task, records) for task, records in compared_datasets(results).items()]


def compare_table(
    table: ScoreTable,
    *,
    alpha: float = 0.05,
    control: str | None = None,
    rope: float | None = None,
    seed: int = 0,
) -> list[Comparison]:
    """Return the one comparison of a table, in a list as those of a study are."""
    models = list(table.values.columns)
    validate(ComparisonOptions, {"alpha": alpha, "rope": rope})
    if seed < 0:
        raise InputError(f"seed is {seed}. Give a whole number, 0 or more.")
    if control is not None:
        check_choice(control, models, "control")
    known = METRICS.get(table.metric)
    spec = ComparisonSpec(
        models,
        table.metric,
        table.higher_is_better,
        scale_dependent=table.scale_dependent,
        task=known.task if known and known.task != "any" else None,
        alpha=alpha,
        control=control,
        rope=rope,
        seed=seed,
    )
    return [_compare(spec, [pairs_of_table(spec, table, name) for name in table.values.index], table.notes)]


def write_comparison(comparisons: Sequence[Comparison], path: Path) -> None:
    """Write comparison.json."""
    pairs = sum(len(pairs) for comparison in comparisons for pairs in comparison["per_dataset"].values())
    indent = 1 if pairs <= MAX_PAIRS_INDENTED else None
    text = json.dumps({"comparisons": list(comparisons)}, indent=indent, allow_nan=False, ensure_ascii=False)
    replace_file(path, text + "\n")


def read_comparison(folder: Path) -> list[Comparison]:
    """Return the comparisons stored in a results folder; none if it has no comparison.json."""
    path = folder / COMPARISON_FILE
    return json.loads(path.read_bytes())["comparisons"] if path.is_file() else []


def _compare_task(results: StoredResults, task: str, records: list[DatasetRecord]) -> Comparison:
    settings = results.settings
    metric = results.metrics[settings.metrics[task]]
    run = {model for record in records for model in results.models_on(record.name)}
    spec = ComparisonSpec(
        [model for model in results.models if model in run],
        metric.name,
        metric.higher_is_better,
        scale_dependent=metric.scale_dependent,
        task=task,
        alpha=settings.alpha,
        control=settings.control if settings.control in run else None,
        rope=settings.rope,
        seed=settings.seed,
        percent=settings.percent and metric.proportion,
    )
    bases = [results.models[model].base for model in spec.models]
    datasets = [
        pairs_of_study(spec, record, scores, bases)
        for record, scores in zip(records, metric_scores(results, spec, records), strict=True)
    ]
    return _compare(spec, datasets, study_notes(results, spec, records))


def _compare(spec: ComparisonSpec, datasets: Sequence[DatasetTests], notes: Sequence[str]) -> Comparison:
    """Join the data sets in one comparison. A data set comes before its noisy copies, and is one block."""
    alone = {tested.dataset: compare_on_dataset(spec, tested) for tested in datasets}
    scored = [tested for tested in datasets if not np.isnan(tested.values).all()]
    blocks: dict[str, list[DatasetTests]] = {}
    for tested in scored:
        blocks.setdefault(tested.family, []).append(tested)
    has_copies = len(blocks) < len(scored)

    if len(blocks) < 2:
        first = (scored or datasets)[0]
        found = _from_one_dataset(spec, first, alone[first.dataset][0])
    elif len(spec.models) == 1:
        found = _describe_only_model(spec, [block[0] for block in blocks.values()])
    else:
        found = _over_blocks(spec, blocks, has_copies)
    if has_copies and len(spec.models) > 1:
        found["paper_style"] = paper_style(spec, np.array([tested.values for tested in scored]), len(blocks))
    found["notes"] = [*notes, *_block_notes(datasets, scored, len(blocks)), *found["notes"]]
    comparison = {
        "task": spec.task,
        "metric": spec.metric,
        "higher_is_better": spec.higher_is_better,
        "alpha": spec.alpha,
        "control": spec.control,
        "rope": spec.rope,
        **found,
        "failed": [
            {"dataset": tested.dataset, "model": spec.models[model]}
            for tested in datasets
            for model in np.flatnonzero(np.isnan(tested.values))
        ],
        "blocks": {family: [tested.dataset for tested in block] for family, block in blocks.items()},
        "datasets": {name: dataset for name, (dataset, _) in alone.items()},
        "per_dataset": {name: pairs for name, (_, pairs) in alone.items()},
    }
    return cast(Comparison, comparison)


def _over_blocks(
    spec: ComparisonSpec, blocks: dict[str, list[DatasetTests]], has_copies: bool
) -> dict[str, Any]:
    scores = np.array([np.mean([tested.values for tested in block], axis=0) for block in blocks.values()])
    unit = "data sets, each averaged with its noisy copies" if has_copies else "data sets"
    by_block = {
        family: dict(zip(spec.models, json_numbers(row), strict=True))
        for family, row in zip(blocks, scores, strict=True)
    }
    return {**compare_over_blocks(spec, scores, unit), "block_values": by_block}


def _from_one_dataset(
    spec: ComparisonSpec, tested: DatasetTests, comparison: DatasetComparison
) -> dict[str, Any]:
    order = np.argsort(-spec.gains(tested.values), kind="stable")
    # Rounding may put a model that ties with the best ahead of it.
    models = sorted((spec.models[model] for model in order), key=lambda name: name != comparison["best"])
    shared = {key: value for key, value in comparison.items() if key in Comparison.__annotations__}
    return {**shared, "models": models}


def _describe_only_model(spec: ComparisonSpec, datasets: list[DatasetTests]) -> dict[str, Any]:
    (model,) = spec.models
    ordered = sorted(datasets, key=lambda tested: tested.values[0])
    least, most = (
        f"{format_score(tested.values[0], spec.percent)} on {tested.dataset}"
        for tested in (ordered[0], ordered[-1])
    )
    return {
        "verdict": f"Over {len(datasets):,} data sets, the {spec.metric} of {model} ranges from {least} "
        f"to {most}; there is no other model to compare it with.",
        "notes": [],
        "test": NO_TEST.name,
        "test_name": NO_TEST.title,
        "models": [model],
        "best": model,
        "not_separated_from_best": [model],
        "better_than_best": [],
        "groups": [[model]],
        "can_reject": False,
    }


def _block_notes(datasets: Sequence[DatasetTests], scored: list[DatasetTests], blocks: int) -> list[str]:
    notes = []
    if scored and len(scored) < len(datasets):
        unscored = [tested.dataset for tested in datasets if np.isnan(tested.values).all()]
        names = join_names(unscored, verdict.MAX_NAMES)
        notes.append(f"No model has a score on {names}, which the verdict leaves out.")
    if blocks == 1 and len(scored) > 1:
        notes.append(
            f"Noisy copies are not independent of {scored[0].dataset}, so the verdict rests on it alone."
        )
    return notes
