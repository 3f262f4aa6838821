"""Which model costs least as a miss gets more expensive than a false alarm. For two classes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings, argmin_model, split_sentences
from foldwise.document.blocks import Block, Figure, file_name
from foldwise.document.view import View
from foldwise.formatting import format_significant, join_names
from foldwise.metrics.costs import COST
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, reference_line, xy_chart
from foldwise.results.records import DatasetRecord

MAX_DENOMINATOR_SHOWN = 20


class ConfusionCounts(TypedDict):
    """Test rows, or their weights, summed over all splits."""

    tp: float
    fn: float
    fp: float
    tn: float


class Crossover(TypedDict):
    """A ratio of costs at which another model becomes the cheapest."""

    ratio: float  # the cost of a miss over that of a false alarm
    fraction: str  # the same exactly: "8/7"
    below: str  # the model that costs least just below the ratio
    above: str


class CostEntry(TypedDict):
    """One data set with two classes. `cost_curve` turns a model's counts into its curve."""

    dataset: str
    positive: str
    ratio: float | None  # that of the study's cost matrix, if there is one
    cheapest: str  # at `ratio`, or at 1
    crossovers: list[Crossover]  # by rising ratio; empty if `cheapest` wins at every ratio
    models: dict[str, ConfusionCounts]
    weighted: NotRequired[bool]  # only where rows have weights


def _compute(study: AnalysisInput) -> Findings[CostEntry]:
    records = [record for record in study.results.datasets.values() if not record.change]
    entries = [entry for record in records if (entry := _entry(study, record))]
    prominent: list[str] = []
    others: list[str] = []
    for entry in entries:
        is_prominent = len(records) == 1 or entry["ratio"] is not None
        (prominent if is_prominent else others).append(_sentence(entry) + _caveat(study, entry))
    sentences, rest = split_sentences(prominent)
    note = (
        "Costs are those of each model's test predictions as they were made, summed over splits. The ratios "
        "carry no test of significance, and a model with decide: min_cost may cost less at any of them."
    )
    return {"sentences": sentences, "notes": [*rest, *others, note], "entries": entries}


def _entry(study: AnalysisInput, record: DatasetRecord) -> CostEntry | None:
    models = [model for model in study.models_on([record.name]) if study.succeeded(record.name, model)]
    if record.positive is None or len(models) < 2:
        return None
    positive = record.classes.index(record.positive)
    counts = {model: _counts(study, record.name, model, positive) for model in models}
    first = counts[models[0]]
    if not (first["tp"] + first["fn"] and first["fp"] + first["tn"]):
        return None
    ratio = _declared_ratio(record, positive)
    entry: CostEntry = {
        "dataset": record.name,
        "positive": record.positive,
        "ratio": ratio,
        "cheapest": _cheapest(counts, Fraction(ratio or 1)),
        "crossovers": crossovers(counts),
        "models": counts,
    }
    if study.results.design(record.name).row_data.score_weight is not None:
        entry["weighted"] = True
    return entry


def _counts(study: AnalysisInput, dataset: str, model: str, positive: int) -> ConfusionCounts:
    results, order = study.results, [positive, 1 - positive]
    matrix = results.confusion_counts(dataset, model)
    (tp, fn), (fp, tn) = matrix[np.ix_(order, order)].tolist()
    return {"tp": tp, "fn": fn, "fp": fp, "tn": tn}


def _declared_ratio(record: DatasetRecord, positive: int) -> float | None:
    """Return the ratio in the study's cost matrix.

    Every model pays what a correct decision costs, so only the excess over that counts.
    """
    if record.costs is None:
        return None
    costs, negative = record.costs, 1 - positive
    miss = costs[positive][negative] - costs[positive][positive]
    false_alarm = costs[negative][positive] - costs[negative][negative]
    return miss / false_alarm if miss > 0 and false_alarm > 0 else None


def cost_curve(counts: ConfusionCounts, ratios: ArrayLike) -> np.ndarray:
    """Return the cost at each ratio of a miss to a false alarm, as a share of the cost of being always wrong.

    At the ratio 1 this is the error rate. It tends to the false-positive rate below and to the miss rate
    above.
    """
    ratio = np.asarray(ratios, dtype=float)
    positives, negatives = counts["tp"] + counts["fn"], counts["fp"] + counts["tn"]
    return (ratio * counts["fn"] + counts["fp"]) / (ratio * positives + negatives)


def crossovers(models: Mapping[str, ConfusionCounts]) -> list[Crossover]:
    """Return the corners of the lower envelope of the lines fp + ratio * fn, found in exact arithmetic."""
    corners: list[Crossover] = []
    errors = {name: _exact_errors(counts) for name, counts in models.items()}
    below = _cheapest(models, Fraction(0))
    while rivals := [(fp, fn) for fp, fn in errors.values() if fn < errors[below][1]]:
        current_fp, current_fn = errors[below]
        ratio = min((fp - current_fp) / (current_fn - fn) for fp, fn in rivals)
        above = _cheapest(models, ratio)
        corners.append({"ratio": float(ratio), "fraction": str(ratio), "below": below, "above": above})
        below = above
    return corners


def _cheapest(models: Mapping[str, ConfusionCounts], ratio: Fraction) -> str:
    """Return the cheapest model at `ratio`. A tie goes to fewer misses, which wins just above the ratio."""

    def cost(name: str) -> tuple[Fraction, Fraction]:
        fp, fn = _exact_errors(models[name])
        return fp + ratio * fn, fn

    return min(models, key=cost)


def _exact_errors(counts: ConfusionCounts) -> tuple[Fraction, Fraction]:
    """Sums of weights are first rounded, so that those that differ only by their order of summation tie."""
    return Fraction(f"{counts['fp']:.13g}"), Fraction(f"{counts['fn']:.13g}")


def _sentence(entry: CostEntry) -> str:
    """Give the range of ratios in which the cheapest model stays so, and who wins on either side."""
    cheapest, miss = entry["cheapest"], f"a missed {entry['positive']!r}"
    start = next((corner for corner in entry["crossovers"] if corner["above"] == cheapest), None)
    end = next((corner for corner in entry["crossovers"] if corner["below"] == cheapest), None)
    if start and end:
        rest = f"while {miss} costs {_ratio(start)} to {_ratio(end)} times a false alarm; just below that "
        rest += f"{start['below']} does, and just above it {end['above']}"
    elif start:
        rest = f"once {miss} costs over {_ratio(start)} times a false alarm; "
        rest += f"just below that {start['below']} does"
    elif end:
        rest = f"until {miss} costs {_ratio(end)} times a false alarm; just above that {end['above']} does"
    else:
        return f"On {entry['dataset']}, no model costs less than {cheapest}, whatever {miss} costs."
    return f"On {entry['dataset']}, {cheapest} costs least {rest}."


def _ratio(crossover: Crossover) -> str:
    decimal = format_significant(crossover["ratio"], 4)
    is_simple = 1 < Fraction(crossover["fraction"]).denominator <= MAX_DENOMINATOR_SHOWN
    return f"{crossover['fraction']} ({decimal})" if is_simple else decimal


def _caveat(study: AnalysisInput, entry: CostEntry) -> str:
    """Say if the cost metric has another winner. It averages unequal splits, or is a bootstrap estimate."""
    costs = {model: study.score(entry["dataset"], model, COST.name).value for model in entry["models"]}
    best = argmin_model(list(costs), list(costs.values()))
    if entry["ratio"] is None or best is None or math.isclose(costs[entry["cheapest"]], costs[best]):
        return ""
    return f" That pools all test predictions, unlike the cost metric, by which {best} is best."


def _figure(view: View, entry: CostEntry) -> list[Block]:
    corners = entry["crossovers"]
    marked = [corner["ratio"] for corner in corners] + [entry["ratio"] or 1.0]
    ratios = np.geomspace(min(0.1, min(marked) / 2), max(10.0, max(marked) * 2), 28)
    costs = {model: cost_curve(counts, ratios) for model, counts in entry["models"].items()}
    winners = {entry["cheapest"]}.union(*((corner["below"], corner["above"]) for corner in corners))
    order = sorted(costs, key=lambda model: (model not in winners, costs[model].mean()))
    curves = [Series(model, ratios, costs[model], view.styles[model]) for model in order]
    shown = np.concatenate(list(costs.values()))
    heights = [shown[shown > 0].min(), shown.max()] if shown.any() else [0.0, 1.0]
    drawing = xy_chart(
        curves + [reference_line([corner["ratio"]] * 2, heights) for corner in corners],
        Axis("Cost of a miss / cost of a false alarm", log=True),
        Axis("Cost / cost of being always wrong", log=bool(shown.all())),
    )
    return [Figure(file_name("cost", entry["dataset"]), _caption(entry), drawing)]


def _caption(entry: CostEntry) -> str:
    sentences = [
        f"Cost on {entry['dataset']} of each model's decisions as they were made, where a miss overlooks the "
        f"class {entry['positive']}."
    ]
    if corners := entry["crossovers"]:
        changes = join_names(f"{corner['above']} from {corner['ratio']:,.4g}" for corner in corners)
        sentences.append(
            f"The cheapest changes at each dashed line: first {corners[0]['below']}, then {changes}."
        )
    else:
        sentences.append(f"No model costs less than {entry['cheapest']} at any ratio.")
    if entry.get("weighted"):
        sentences.append("Rows count by their weights.")
    sentences.append("These differences are not tested.")
    if entry["ratio"] is not None:
        sentences.append(f"The study's own ratio is {entry['ratio']:,.4g}.")
    return " ".join(sentences)


COSTS = Analysis("costs", "Costs", _compute, _figure, beside_predictions=True)
