"""The hyperparameters, boosting rounds and thresholds that were chosen in each split."""

from __future__ import annotations

import json
import math
import statistics
from collections import Counter
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, split_sentences
from foldwise.document.blocks import Block, Cell, Section, file_name, table_from_columns
from foldwise.document.view import View
from foldwise.formatting import count, format_magnitude, format_parameter, join_names
from foldwise.models.model import Distribution
from foldwise.results.searches import range_of, spaces_of, tuned_keys

MAX_SPLITS_LISTED = 200
EDGE = 0.1  # the share of a range, on its own scale, that counts as one of its ends
MIN_SETTINGS_AT_EDGE = 3  # one good draw may lie at the end of a range that does not matter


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
    ranges: dict[str, dict[str, float]]  # min, median and max of each that is drawn from a range
    at_edge: list[str]  # parameters for which most splits chose the same end of their values or range
    rounds: dict[str, float] | None  # of early stopping: min, median and max over splits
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
    record = study.results.models[model]
    # An estimator may have hyperparameters of these names too.
    thresholds, rounds = (
        [] if name in tuned_keys(record) else values.pop(name, []) for name in ("threshold", "rounds")
    )
    parameters = {name: _count_values(chosen) for name, chosen in values.items()}
    spaces = spaces_of(record)
    space = spaces[0] if len(spaces) == 1 else {}  # of several, none has the ends
    ranges = {
        name: spread
        for name, chosen in values.items()
        if any(isinstance(one.get(name), dict) or range_of(one.get(name)) for one in spaces)
        and all(map(_is_number, chosen))
        and (spread := _min_median_max(chosen))
    }
    settings = [{name: choice["chosen"].get(name) for name in parameters} for choice in choices]
    at_edge = [
        name
        for name, counts in parameters.items()
        if _at_edge(counts, space.get(name)) or _at_end_of_range(name, settings, range_of(space.get(name)))
    ]
    return {
        "dataset": dataset,
        "model": model,
        "parameters": parameters,
        "ranges": ranges,
        "at_edge": at_edge,
        "rounds": _min_median_max(rounds),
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


def _at_end_of_range(name: str, settings: list[dict[str, Any]], drawn_from: Distribution | None) -> bool:
    """Return whether most splits chose a value near one end of a range, other than 0 or 1."""
    if drawn_from is None:
        return False
    scale = math.log if drawn_from.is_log else float
    reach = EDGE * (scale(drawn_from.high) - scale(drawn_from.low))
    for end in {drawn_from.low, drawn_from.high} - {0, 1}:
        near = [one for one in settings if abs(scale(one[name]) - scale(end)) <= reach]
        if 2 * len(near) > len(settings) and len(set(map(repr, near))) >= MIN_SETTINGS_AT_EDGE:
            return True
    return False


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _sentence(entry: TuningEntry) -> str:
    splits = len(entry["choices"])
    parts = []
    for name, (commonest, *_) in entry["parameters"].items():
        if name in entry["ranges"]:
            parts.append(f"{name}={_typical(entry['ranges'][name])}")
        else:
            how_often = f" in {commonest['splits']:,} of {splits:,} splits" if splits > 1 else ""
            parts.append(f"{name}={format_parameter(commonest['value'])}{how_often}")
    if rounds := entry["rounds"]:
        parts.append(f"to stop at round {_typical(rounds)}")
    if threshold := entry["threshold"]:
        parts.append(f"the threshold {_typical(threshold)}")
    chosen = join_names(parts, None) or "no finite threshold"
    return f"On {entry['dataset']}, {entry['model']} chose {chosen}."


def _typical(spread: dict[str, float]) -> str:
    low, median, high = (_rounded(spread[key]) for key in ("min", "median", "max"))
    return median if spread["min"] == spread["max"] else f"{median} at the median ({low} to {high})"


def _rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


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
        spread = entry["ranges"].get(name)
        parts.append(f"{name}: {_span(spread) if spread else join_names(values, 5)}")
    if rounds := entry["rounds"]:
        parts.append(f"rounds: {_span(rounds)}")
    if threshold := entry["threshold"]:
        parts.append(f"threshold: {_span(threshold, format_magnitude)}")
    return "; ".join(parts)


def _span(spread: dict[str, float], write: Callable[[float], str] = _rounded) -> str:
    low, median, high = (write(spread[key]) for key in ("min", "median", "max"))
    return low if low == high else f"{low} to {high}, median {median}"


TUNING = Analysis("tuning", "Tuning", _compute, _blocks)
