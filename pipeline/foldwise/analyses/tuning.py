"""The hyperparameters and thresholds that tuning chose in each split."""

from __future__ import annotations

import json
import statistics
from collections import Counter
from typing import Any, NotRequired, TypedDict

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, split_sentences
from foldwise.document.blocks import Block, Cell, Section, file_name, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import count, format_magnitude, format_parameter, join_names

MAX_SPLITS_LISTED = 200


class ValueCount(TypedDict):
    """How many splits chose one value of a hyperparameter."""

    value: Any
    splits: int


class SplitChoice(TypedDict):
    """What was chosen in one split."""

    repeat: int
    fold: int
    group: NotRequired[str]  # its name, if the split tests one whole group
    chosen: dict[str, Any]


class TuningEntry(TypedDict):
    """One tuned model on one data set."""

    dataset: str
    model: str
    parameters: dict[str, list[ValueCount]]  # most often chosen first; a threshold is not among them
    at_edge: list[str]  # parameters for which most splits chose the least, or the greatest, candidate
    threshold: dict[str, float] | None  # min, median and max over splits
    choices: list[SplitChoice]


def _compute(study: AnalysisInput) -> Findings[TuningEntry]:
    entries = [
        _entry(study, dataset, model, choices) for (dataset, model), choices in _choices(study).items()
    ]
    sentences, rest = split_sentences([_sentence(entry) for entry in entries])
    at_edge = dict.fromkeys(f"{name} of {entry['model']}" for entry in entries for name in entry["at_edge"])
    if at_edge:
        sentences.append(
            f"Tuning mostly chose an end of the range for {join_names(at_edge)}: try a wider one."
        )
    note = "Each choice was made inside one training set, so the scores include the cost of choosing."
    return {"sentences": sentences, "notes": [*rest, note], "entries": entries}


def _choices(study: AnalysisInput) -> dict[tuple[str, str], list[SplitChoice]]:
    """Return the splits' choices by data set and model."""
    unchanged = {name for names in study.datasets_by_task().values() for name in names}
    fits = study.fits.drop_duplicates(["dataset", "model", "repeat", "fold"])  # the first seed's
    columns = (fits[key].tolist() for key in ("dataset", "model", "repeat", "fold", "chosen"))
    groups = fits["group"].tolist() if "group" in fits else [""] * len(fits)
    choices: dict[tuple[str, str], list[SplitChoice]] = {}
    for dataset, model, repeat, fold, chosen, group in zip(*columns, groups, strict=True):
        if chosen and dataset in unchanged:
            choice: SplitChoice = {"repeat": repeat, "fold": fold, "chosen": chosen}
            if isinstance(group, str) and group:
                choice["group"] = group
            choices.setdefault((dataset, model), []).append(choice)
    return choices


def _entry(study: AnalysisInput, dataset: str, model: str, choices: list[SplitChoice]) -> TuningEntry:
    values: dict[str, list[Any]] = {}
    for choice in choices:
        for name, value in choice["chosen"].items():
            values.setdefault(name, []).append(value)
    candidates = study.results.models[model].tune
    # An estimator may have a hyperparameter of this name too.
    thresholds = [] if "threshold" in candidates else values.pop("threshold", [])
    parameters = {name: _count_values(chosen) for name, chosen in values.items()}
    return {
        "dataset": dataset,
        "model": model,
        "parameters": parameters,
        "at_edge": [name for name, counts in parameters.items() if _at_edge(counts, candidates.get(name))],
        "threshold": _min_median_max([value for value in thresholds if _is_number(value)]),
        "choices": choices,
    }


def _count_values(values: list[Any]) -> list[ValueCount]:
    counts = Counter(json.dumps(value, sort_keys=True) for value in values)  # lists have no hash
    return [{"value": json.loads(text), "splits": splits} for text, splits in counts.most_common()]


def _min_median_max(values: list[float]) -> dict[str, float] | None:
    return {"min": min(values), "median": statistics.median(values), "max": max(values)} if values else None


def _at_edge(counts: list[ValueCount], candidates: Any) -> bool:
    """Return whether most splits chose the least or the greatest of the candidates.

    Of two candidates each is an end, and 0 and 1 are natural bounds, so those do not count.
    """
    if not isinstance(candidates, list) or len(candidates) < 3 or not all(map(_is_number, candidates)):
        return False
    value, splits = counts[0]["value"], counts[0]["splits"]
    is_majority = 2 * splits > sum(counted["splits"] for counted in counts)
    return is_majority and value in (min(candidates), max(candidates)) and value not in (0, 1)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _sentence(entry: TuningEntry) -> str:
    splits = len(entry["choices"])
    parts = []
    for name, (commonest, *_) in entry["parameters"].items():
        how_often = f" in {commonest['splits']:,} of {splits:,} splits" if splits > 1 else ""
        parts.append(f"{name}={format_parameter(commonest['value'])}{how_often}")
    if threshold := entry["threshold"]:
        low, median, high = (threshold[key] for key in ("min", "median", "max"))
        spread = f" at the median ({low:.3g} to {high:.3g})" if low < high else ""
        parts.append(f"the threshold {median:.3g}{spread}")
    return f"On {entry['dataset']}, {entry['model']} chose {join_names(parts) or 'no finite threshold'}."


def _blocks(view: View, entry: TuningEntry) -> list[Block]:
    model, dataset, choices = entry["model"], entry["dataset"], entry["choices"][:MAX_SPLITS_LISTED]
    columns = {
        "Repeat": [_value_cell(choice["repeat"]) for choice in choices],
        "Fold": [_value_cell(choice["fold"]) for choice in choices],
    }
    if any("group" in choice for choice in choices):
        columns["Group"] = [Cell(choice.get("group", "")) for choice in choices]
    for name in dict.fromkeys(name for choice in choices for name in choice["chosen"]):
        columns[name] = [_value_cell(choice["chosen"].get(name)) for choice in choices]
    caption = f"What {model} chose inside each training set of {dataset}."
    if len(entry["choices"]) > len(choices):
        caption += f" The first {len(choices)} of {len(entry['choices']):,} splits; analysis.json has all."
    table = table_from_columns(file_name("tuning", dataset, model), caption, columns)
    return [Section(f"{model} on {dataset}", [table], folded=True, subtitle=_tally(entry))]


def _value_cell(value: Any) -> Cell:
    return Cell(format_parameter(value), value if _is_number(value) else None)


def _tally(entry: TuningEntry) -> str:
    parts = []
    for name, counts in entry["parameters"].items():
        values = [
            f"{format_parameter(counted['value'])} in {count(counted['splits'], 'split')}"
            for counted in counts
        ]
        parts.append(f"{name}: {join_names(values, 5)}")
    if threshold := entry["threshold"]:
        low, median, high = (format_magnitude(threshold[key]) for key in ("min", "median", "max"))
        parts.append(f"threshold: {low}" if low == high else f"threshold: {low} to {high}, median {median}")
    return "; ".join(parts)


TUNING = Analysis("tuning", "Tuning", _compute, _blocks)
