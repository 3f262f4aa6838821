"""What would settle an open verdict: more repeats, more rows or more data sets."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TypedDict

import numpy as np
from scipy import special

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings
from foldwise.analyses.answer import format_difference, unbeaten_baseline
from foldwise.comparison.schema import Comparison, DatasetPair, block_scores, deciding_dataset
from foldwise.formatting import format_significant
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.scoring.design import Design
from foldwise.stats.best_subset import POWER, blocks_to_rule_out
from foldwise.stats.ranks import as_gains, average_ranks
from foldwise.stats.student import Estimate

MORE_REPEATS = (10, 30, 100)
ROUND_DIFFERENCES = 3
MAX_DATASETS = 1_000  # a forecast beyond this says only that the gap is tiny


class MoreRepeats(TypedDict):
    """What further repeats of the same resampling would give."""

    now: int
    narrowing: float  # the share of the standard error that endless repeats would take off
    enough: int | None  # the first of MORE_REPEATS that would make today's difference significant
    hopeless: bool  # no number of them would


class MoreRows(TypedDict):
    """The size of a study of the two models that shows a true `difference` with the chance POWER."""

    difference: float
    factor: float  # times today's rows
    rows: int | None  # None for a table of scores
    groups: int | None  # None unless they are declared


class PrecisionEntry(TypedDict):
    """The forecasts for one task whose verdict leaves something open."""

    task: str | None
    model: str  # the leader or, on one data set, the control
    rival: str  # on one data set, the unbeaten baseline or best open rival; else the first to be ruled out
    se: float | None  # of their difference, on one data set
    repeats: MoreRepeats | None
    rows: list[MoreRows]
    datasets: dict[str, int | None]  # how many in all would rule out each model; None if it ties
    sentence: str


def _compute(study: AnalysisInput) -> Findings[PrecisionEntry]:
    entries = []
    for comparison in study.comparisons:
        design = study.results.design(deciding_dataset(comparison))
        baselines = list(filter(study.is_baseline, comparison["models"]))
        percent = study.in_percent(comparison["metric"])
        if entry := forecast(comparison, baselines, design, percent, study.with_hidden(comparison)):
            entries.append(entry)
    return {"sentences": [entry["sentence"] for entry in entries], "notes": [], "entries": entries}


def forecast(
    comparison: Comparison,
    baselines: Collection[str],
    design: Design | None = None,
    percent: bool = False,
    with_hidden: Comparison | None = None,
) -> PrecisionEntry | None:
    """Return what more data would give, or None if nothing is open. A table of scores has no `design`."""
    if "mean_ranks" in comparison:
        return _over_datasets(comparison)
    open_pairs = len(_undecided(with_hidden or comparison, deciding_dataset(comparison)))
    return _on_one_dataset(comparison, baselines, design, percent, open_pairs)


# Over data sets


def _over_datasets(comparison: Comparison) -> PrecisionEntry | None:
    models, (best, *rivals) = comparison["models"], comparison["may_be_best"]
    if not rivals:
        return None
    ranks = average_ranks(-as_gains(block_scores(comparison, models), comparison["higher_is_better"]))
    needed = {}
    for rival in rivals:
        leads = ranks[:, models.index(rival)] - ranks[:, models.index(best)]
        needed[rival] = max(blocks_to_rule_out(leads, len(models), comparison["alpha"]), len(ranks) + 1)
    first, last = min(needed, key=needed.__getitem__), max(needed, key=needed.__getitem__)
    if needed[first] > MAX_DATASETS:
        outlook = f"no realistic number of data sets, since {best} and {first} rank alike"
    else:
        outlook = (
            f"if the gaps in rank hold, about {format_significant(needed[first])} data sets like these "
            f"(now {len(ranks):,}) would probably rule out {'every rival' if _alike(needed) else first}"
        )
        if needed[last] > MAX_DATASETS:
            outlook += f", but no realistic number would rule out {last}"
        elif needed[last] > needed[first]:
            outlook += f", and about {format_significant(needed[last])} would rule out even {last}"
    return {
        "task": comparison["task"],
        "model": best,
        "rival": first,
        "se": None,
        "repeats": None,
        "rows": [],
        "datasets": {rival: None if math.isinf(number) else int(number) for rival, number in needed.items()},
        "sentence": f"What would settle it: {outlook}.",
    }


def _alike(needed: dict[str, float]) -> bool:
    return len(needed) > 1 and len(set(needed.values())) == 1


# On one data set


def _undecided(comparison: Comparison, dataset: str) -> list[DatasetPair]:
    return [
        pair for pair in comparison["per_dataset"][dataset] if pair["p"] is not None and not pair["winner"]
    ]


def _on_one_dataset(
    comparison: Comparison, baselines: Collection[str], design: Design | None, percent: bool, open_pairs: int
) -> PrecisionEntry | None:
    model = comparison["control"] or next(iter(comparison["better_than_best"]), comparison["best"])
    alpha, rope = comparison["alpha"], comparison["rope"]
    by_rival = {
        pair["b"] if pair["a"] == model else pair["a"]: pair
        for pair in _undecided(comparison, deciding_dataset(comparison))
        if model in (pair["a"], pair["b"]) and pair["se"] and not _is_within(pair, rope)
    }
    # Whether any model beats the baseline is the first thing to settle.
    in_order = [unbeaten_baseline(comparison, baselines), *comparison["models"]]
    rival = next((other for other in in_order if other in by_rival), None)
    if model is None or rival is None:
        return None
    se, df = by_rival[rival]["se"] or 0.0, by_rival[rival]["df"] or math.inf
    detectable = detectable_difference(se, df, alpha)
    # Holm's adjustment leaves that much of alpha to the next pair that could become significant.
    repeats = _more_repeats(design, by_rival[rival], alpha / open_pairs) if design else None
    differences = [rope] if rope else _round_values_below(detectable)
    rows = [_more_rows(design, rows_factor(detectable, difference), difference) for difference in differences]
    clauses = [
        _describe_rows(rows, design, f"in {comparison['metric']} between {model} and {rival}", percent)
    ]
    if repeats and (repeats["enough"] or rows[0]["factor"] > 1):
        clauses.append(_describe_repeats(repeats))
    if uneven := comparison.get("uneven_classes"):
        clauses[0] = f"first rank by {uneven['metric']}, which needs no new data; failing that, {clauses[0]}"
    return {
        "task": comparison["task"],
        "model": model,
        "rival": rival,
        "se": se,
        "repeats": repeats,
        "rows": rows,
        "datasets": {},
        "sentence": f"What would settle it: {'; '.join(clauses)}.",
    }


def _is_within(pair: DatasetPair, rope: float | None) -> bool:
    """Return whether the difference is shown to be too small to matter, which settles the pair."""
    low, high = pair["low"], pair["high"]
    return rope is not None and low is not None and high is not None and -rope <= low and high <= rope


def detectable_difference(se: float, df: float, alpha: float) -> float:
    """Return the true difference that a two-sided test shows with the chance POWER.

    At 0.05 it is 2.8 `se`, and more with few splits, whose test stays as weak however many rows there are.
    """
    return float(se * (special.stdtrit(df, 1 - alpha / 2) + special.stdtrit(df, POWER)))


def rows_factor(detectable: float, difference: float) -> float:
    """Return how many times today's rows would make `difference` detectable."""
    return (detectable / difference) ** 2


def _round_values_below(limit: float) -> list[float]:
    """Return the largest of ..., 0.05, 0.02, 0.01, ... that would take clearly more rows than there are."""
    top = math.floor(math.log10(limit))
    series = [float(f"{digit}e{power}") for power in range(top, top - 3, -1) for digit in (5, 2, 1)]
    return [value for value in series if value < 0.9 * limit][:ROUND_DIFFERENCES]


def _more_rows(design: Design | None, factor: float, difference: float) -> MoreRows:
    rows, groups = _size(design) if design else (0, 0)
    return {
        "difference": difference,
        "factor": factor,
        "rows": math.ceil(factor * rows) or None,
        "groups": math.ceil(factor * groups) or None,
    }


def _size(design: Design) -> tuple[int, int]:
    """Return the data set's rows and its groups, if it has any."""
    groups = design.row_data.groups
    return len(design.row_data.y), 0 if groups is None else len(np.unique(groups))


def _more_repeats(design: Design, pair: DatasetPair, level: float) -> MoreRepeats | None:
    traits, splits = design.traits, len(design.dependence.distinct)
    each = len(design.outer) / design.repeats
    if traits.test is not CORRECTED_T or pair["test"] != CORRECTED_T.name:
        return None
    if traits.given_splits or traits.time_ordered or design.units <= each or splits < len(design.outer):
        return None  # other splits cannot be drawn
    ratio = design.dependence.test_train_ratio

    def shrinkage(repeats: float) -> float:
        return math.sqrt((1 / (repeats * each) + ratio) / (1 / splits + ratio))

    def settles(repeats: float) -> bool:
        se = (pair["se"] or 0.0) * shrinkage(repeats)
        return bool(Estimate(np.array(pair["diff"]), np.array(se), repeats * each - 1).p <= level)

    return {
        "now": design.repeats,
        "narrowing": 1 - shrinkage(math.inf),
        "enough": next((more for more in MORE_REPEATS if more > design.repeats and settles(more)), None),
        "hopeless": not settles(math.inf),
    }


def _describe_repeats(repeats: MoreRepeats) -> str:
    if repeats["enough"]:
        return (
            f"if today's gap holds, {repeats['enough']} repeats (now {repeats['now']:,}) "
            "would make it significant"
        )
    narrowing = f"{repeats['narrowing']:.0%}" if repeats["narrowing"] >= 0.01 else "1%"
    number = "no number" if repeats["hopeless"] else "no practical number"
    cause = f"they narrow the uncertainty by {narrowing} at most"
    return f"if today's gap holds, {number} of repeats can settle it, as {cause}"


def _describe_rows(forecasts: list[MoreRows], design: Design | None, pair: str, percent: bool) -> str:
    rows, groups = _size(design) if design else (0, 0)
    unit = f"groups (now {groups:,})" if groups else f"rows (now {rows:,})" if rows else "times the rows"
    first, *smaller = forecasts

    def size(more: MoreRows) -> str:
        return format_significant(more["groups"] or more["rows"] or more["factor"])

    gap = f"a true difference of {format_difference(first['difference'], percent, digits=6)} {pair}"
    if first["factor"] <= 1:
        return f"these rows already give an {POWER:.0%} chance or more of showing {gap}"
    text = f"about {size(first)} {unit} would give an {POWER:.0%} chance of showing {gap}"
    if smaller:
        text += f" (for {format_difference(smaller[0]['difference'], percent)}, about {size(smaller[0])})"
    return text


PRECISION = Analysis("precision", "Precision", _compute)
