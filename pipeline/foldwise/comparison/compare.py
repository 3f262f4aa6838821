"""The comparisons of a study, or of a table made elsewhere. `schema` describes what they hold."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from foldwise.comparison import verdict
from foldwise.comparison.across_datasets import compare_over_blocks, paper_style
from foldwise.comparison.leaderboard import with_origins
from foldwise.comparison.one_dataset import compare_on_dataset
from foldwise.comparison.pairwise import DatasetTests, pairs_of_study, pairs_of_table
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import Comparison, DatasetComparison, json_numbers
from foldwise.comparison.standing import standing
from foldwise.comparison.study_scores import (
    compared_datasets,
    describe_not_ranked,
    metric_scores,
    not_ranked,
    stored_intervals,
    study_notes,
)
from foldwise.comparison.uneven import command_note, describe_uneven, uneven_classes
from foldwise.errors import InputError, check_choice
from foldwise.formatting import count, format_score, join_names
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
        bounds=_bounds_of_table(table),
    )
    datasets = [pairs_of_table(spec, table, name) for name in table.values.index]
    firsts = {tested.family: tested.dataset for tested in reversed(datasets)}
    return [with_origins(_compare(spec, datasets, table.notes, set(firsts.values())), table)]


def _bounds_of_table(table: ScoreTable) -> tuple[float, float]:
    """Return the range of a known metric, unless the table is in another unit, such as percent."""
    low, high = METRICS[table.metric].bounds if table.metric in METRICS else (-np.inf, np.inf)
    values = table.values.to_numpy(float)
    return -np.inf if (values < low).any() else low, np.inf if (values > high).any() else high


def write_comparison(comparisons: Sequence[Comparison], path: Path, *, rebuilt: bool = False) -> None:
    """Write comparison.json. `rebuilt` marks one that is not the study's own."""
    pairs = sum(len(pairs) for comparison in comparisons for pairs in comparison["per_dataset"].values())
    indent = 1 if pairs <= MAX_PAIRS_INDENTED else None
    content = {"comparisons": list(comparisons)} | ({"rebuilt": True} if rebuilt else {})
    replace_file(path, json.dumps(content, indent=indent, allow_nan=False, ensure_ascii=False) + "\n")


def read_comparison(folder: Path) -> tuple[list[Comparison], bool]:
    """Return the comparisons stored in a results folder, if it has any, and whether they were rebuilt."""
    path = folder / COMPARISON_FILE
    content = json.loads(path.read_bytes()) if path.is_file() else {"comparisons": []}
    return content["comparisons"], bool(content.get("rebuilt"))


def hidden_by_report(results: StoredResults, comparisons: Sequence[Comparison]) -> dict[str, list[str]]:
    """Return the models and the data sets that a rebuilt report leaves out, if there are any."""
    shown = {name for comparison in comparisons for name in comparison["datasets"]}
    hidden = {
        "models": list(dict.fromkeys(name for one in comparisons for name in one.get("hidden_models", ()))),
        "datasets": [name for name, one in results.datasets.items() if not one.variant and name not in shown],
    }
    return {kind: names for kind, names in hidden.items() if names}


def _test_pairs(
    results: StoredResults, task: str, records: list[DatasetRecord]
) -> tuple[ComparisonSpec, list[DatasetTests], dict[str, str]]:
    """Return what is compared, the tests on each data set, and the models that are not ranked."""
    settings = results.settings
    metric = results.metrics[settings.metrics[task]]
    run = {model for record in records for model in results.models_on(record.name)}
    left_out = not_ranked(results, metric, records)
    run = (run - left_out.keys()) or run  # if it applies to none, the verdict says that none has a score
    left_out = {model: reason for model, reason in left_out.items() if model not in run}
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
        bounds=metric.bounds,
    )
    wholes: Sequence[DatasetTests | None] = [None] * len(records)
    if results.hidden_models:
        whole, tested, _ = _test_pairs(results.with_hidden, task, records)
        if set(spec.models) < set(whole.models):
            spec, wholes = replace(spec, with_hidden=whole), tested
    bases = [results.models[model].base for model in spec.models]
    datasets = [
        replace(
            pairs_of_study(spec, record, scores, bases, with_hidden),
            intervals=stored_intervals(results, spec, record.name),
        )
        for record, scores, with_hidden in zip(
            records, metric_scores(results, spec, records), wholes, strict=True
        )
    ]
    return spec, datasets, left_out


def _compare_task(results: StoredResults, task: str, records: list[DatasetRecord]) -> Comparison:
    spec, datasets, left_out = _test_pairs(results, task, records)
    notes = [*describe_not_ranked(spec.metric, left_out), *study_notes(results, spec, records)]
    comparison = _compare(spec, datasets, notes, {record.name for record in records if not record.variant})
    comparison["not_ranked"] = left_out
    for on_dataset in comparison["datasets"].values():
        on_dataset["values"] |= dict.fromkeys(left_out)
    if uneven := uneven_classes(results, spec, comparison["blocks"]):
        comparison["uneven_classes"] = uneven
        comparison["verdict"] += f" {describe_uneven(spec, uneven)}"
        comparison["notes"].insert(0, command_note(uneven))
    return comparison


def _compare(
    spec: ComparisonSpec, datasets: Sequence[DatasetTests], notes: Sequence[str], originals: set[str]
) -> Comparison:
    """Join the data sets in one comparison. A family is one block; all but `originals` are noisy copies."""
    alone = {tested.dataset: compare_on_dataset(spec, tested) for tested in datasets}
    scored = [tested for tested in datasets if not np.isnan(tested.values).all()]
    blocks: dict[str, list[DatasetTests]] = {}
    for tested in scored:
        blocks.setdefault(tested.family, []).append(tested)
    has_copies = any(tested.dataset not in originals for block in blocks.values() for tested in block[1:])
    same_rows = [
        names
        for block in blocks.values()
        if len(names := [tested.dataset for tested in block if tested.dataset in originals]) > 1
    ]

    if len(blocks) < 2:
        first = (scored or datasets)[0]
        found = _from_one_dataset(spec, first, alone[first.dataset][0])
    elif len(spec.models) == 1:
        found = _describe_only_model(spec, [block[0] for block in blocks.values()])
    else:
        found = _over_blocks(spec, blocks, has_copies and not same_rows)
    if has_copies and len(spec.models) > 1:
        found["paper_style"] = paper_style(spec, np.array([tested.values for tested in scored]), len(blocks))
    if spec.with_hidden and blocks:
        deciding = list(blocks.values()) if len(blocks) > 1 else [scored[:1]]
        found["hidden_models"] = [model for model in spec.whole.models if model not in spec.models]
        notes = [_hidden_note(spec, _block_scores(deciding)), *notes]
    found["notes"] = [*notes, *_block_notes(datasets, scored, len(blocks), same_rows), *found["notes"]]
    comparison = {
        "task": spec.task,
        "metric": spec.metric,
        "higher_is_better": spec.higher_is_better,
        "alpha": spec.alpha,
        "control": spec.control,
        "rope": spec.rope,
        **found,
        "not_ranked": {},
        **standing(spec, list(blocks.values()) or [datasets]),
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
    scores = _block_scores(blocks.values())
    unit = "data sets, each averaged with its noisy copies" if has_copies else "data sets"
    by_block = {
        family: dict(zip(spec.models, json_numbers(row[spec.shown]), strict=True))
        for family, row in zip(blocks, scores, strict=True)
    }
    return {**compare_over_blocks(spec, scores, unit), "block_values": by_block}


def _block_scores(blocks: Iterable[Sequence[DatasetTests]]) -> np.ndarray:
    """Return the mean score of every model, hidden or not, in each block."""
    return np.array([np.mean([tested.whole.values for tested in block], axis=0) for block in blocks])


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
        "may_be_best": [model],
        "better_than_best": [],
        "groups": [[model]],
        "can_reject": False,
    }


def _hidden_note(spec: ComparisonSpec, scores: np.ndarray) -> str:
    """Say what hiding models does to the verdict. `scores` is blocks by `spec.whole.models`."""
    models, ranks = np.array(spec.whole.models), spec.ranks(scores).mean(axis=0)
    note = (
        f"Not shown: {join_names(models[~spec.shown], verdict.MAX_NAMES)}. Holm's adjustment still counts "
        f"the pairs of all {len(models):,} models; the ranks and the other tests are among those shown."
    )
    if ranks.min() < ranks[spec.shown].min():
        note += f" Of all models, {models[ranks.argmin()]} ranks first."
    return note


def _block_notes(
    datasets: Sequence[DatasetTests], scored: list[DatasetTests], blocks: int, same_rows: list[list[str]]
) -> list[str]:
    notes = []
    if scored and len(scored) < len(datasets):
        unscored = [tested.dataset for tested in datasets if np.isnan(tested.values).all()]
        names = join_names(unscored, verdict.MAX_NAMES)
        notes.append(f"No model has a score on {names}, which the verdict leaves out.")
    if same_rows:
        outcome = (
            f"the verdict rests on {scored[0].dataset} alone"
            if blocks == 1
            else "they are averaged and count once"
        )
        others = (
            f" The same goes for {count(len(same_rows) - 1, 'more family', 'more families')}."
            if same_rows[1:]
            else ""
        )
        notes.append(
            f"{join_names(same_rows[0], verdict.MAX_NAMES)} are on the same rows, so {outcome}.{others}"
        )
    elif blocks == 1 and len(scored) > 1:
        notes.append(
            f"Noisy copies are not independent of {scored[0].dataset}, so the verdict rests on it alone."
        )
    return notes
