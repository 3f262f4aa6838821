"""The keys of a comparison, as returned by `compare_results` and stored in comparison.json.

All values are plain JSON: a number that is undefined or infinite is None. Every list of models is
ordered best first, and every list of models that are not significantly different from the best includes
the best itself.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np


class Bayes(TypedDict):
    """Posterior probabilities, given `rope`. "Better" follows the metric's direction."""

    a_better: float
    equivalent: float
    b_better: float


class DatasetPair(TypedDict):
    """Two models on one data set. Pairs follow the study's order; with a control, `a` is the control."""

    a: str
    b: str
    # A key of `scoring.methods.statistical_tests()`, or "none" when either model has no score or the
    # design allows no test; what does not exist is then None.
    test: str
    diff: float | None  # value of a minus value of b, whatever the metric's direction
    low: float | None  # the interval of `diff` at 1 - alpha, not adjusted for the number of pairs
    high: float | None
    p: float | None
    p_holm: float | None
    se: float | None  # the standard error behind the interval
    df: float | None  # its degrees of freedom; None for a normal distribution
    winner: str | None  # the model that is significantly better by `p_holm`, if one is
    # Whether it has a winner that the check for unstable learners does not confirm. None in a design that
    # the check is not calibrated for.
    fragile: bool | None
    bayes: NotRequired[Bayes]


class OneStandardError(TypedDict):
    """Lim's rule: the models within one standard error of the best value."""

    se: float
    threshold: float
    models: list[str]


class BiasCorrectedBest(TypedDict):
    """The best of several candidates on one data set, with the optimism of choosing it taken off."""

    base: str | None  # the model whose grid points were the candidates; None when all models were
    model: str
    candidates: int
    value: float
    corrected: float
    low: float | None  # the interval of `corrected`
    high: float | None


class DatasetComparison(TypedDict):
    """One data set on its own. Its pairs are in the comparison's `per_dataset`."""

    verdict: str
    test: str  # as in DatasetPair
    test_name: str  # for people: "corrected resampled t test"; empty when there is no test
    values: dict[str, float | None]  # in the study's order; None for a failed or undefined score
    best: str | None  # None when no model has a score
    not_separated_from_best: list[str]
    may_be_best: list[str]  # the same, less those beaten by the first of `better_than_best`
    better_than_best: list[str]  # those of them that the test puts ahead of it
    groups: list[list[str]]  # of the models that have a score
    can_reject: bool  # False when no outcome of this design could have been significant
    one_se: OneStandardError | None
    winners: list[BiasCorrectedBest]
    notes: list[str]


class Friedman(TypedDict):
    """Friedman's test of whether all models have the same mean rank."""

    chi2: float  # tie-corrected
    p_chi2: float
    F: float | None  # Iman-Davenport; None (infinite) when all blocks give the same order
    p_F: float  # then 0, an artefact of the approximation


class Nemenyi(TypedDict):
    """Nemenyi's critical difference in mean rank."""

    cd: float
    equivalent_to_best: list[str]  # mean rank within `cd` of the best mean rank


class Tukey(TypedDict):
    """Tukey's test. The numbers are None, and the containers empty, if `reason` says why there is none."""

    F: float | None
    p_F: float | None
    hsd: float | None
    blocks: int  # those on which every model has a score
    means: dict[str, float]  # over those blocks, best first
    equivalent_to_best: list[str]  # mean within `hsd` of the best mean
    reason: str


class Pair(TypedDict):
    """Two models over the blocks. Wins are those of `a`; with a control, `a` is the control."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    p_wilcoxon: float
    p_wilcoxon_holm: float
    p_nemenyi: float
    p_tukey: float | None
    # The standard error of the mean difference, over the blocks where both have a score. None if each
    # block has its own scale. The tests are on ranks, and do not use it.
    se: float | None
    winner: str | None  # the model that is significantly better by `p_wilcoxon_holm`, if one is
    fragile: None  # the check is for one data set
    bayes: NotRequired[Bayes]


class PaperStyle(TypedDict):
    """Lim, Loh and Shih's analyses with every noisy copy as a block of its own. Always show `label`."""

    label: str  # says that these figures overstate significance
    blocks: int
    mean_ranks: dict[str, float]
    friedman: Friedman
    nemenyi: Nemenyi
    tukey: Tukey


class FailedCell(TypedDict):
    """A model without a score on a data set."""

    dataset: str
    model: str


class ImputedCell(TypedDict):
    """A score that the authors of a table filled in, and that is not the model's own."""

    dataset: str
    model: str


class Interval(TypedDict):
    """The ends of an interval at 1 - alpha, or None if there is none."""

    low: float | None
    high: float | None


class ModelEstimate(TypedDict):
    """One model's score on the data sets behind the verdict, with its interval at 1 - alpha."""

    # "value" on one data set. Over several, "mean"; or "mean_rank" if the metric has a unit or the model
    # lacks a score.
    score: str
    value: float | None
    low: float | None
    high: float | None


class UnevenClasses(TypedDict):
    """The ranking by a suitable metric, beside one by accuracy on uneven classes. It is not tested."""

    shares: dict[str, float]  # of the commonest class, on the data sets where it is too common
    metric: str
    score: str  # what `ranking` holds: "value" or "mean_rank"
    ranking: dict[str, float]  # best first


class Comparison(TypedDict):
    """All models on all data sets of one task."""

    task: str | None  # None for a table made elsewhere whose metric is not known
    metric: str
    higher_is_better: bool
    alpha: float
    control: str | None
    rope: float | None
    verdict: str  # what the tests found, in plain sentences
    notes: list[str]  # sentences to show below the verdict
    test: str  # behind the verdict: "wilcoxon" over several blocks, else as in DatasetPair
    test_name: str
    models: list[str]  # all but `not_ranked`, those without a score last
    not_ranked: dict[str, str]  # the models that the metric does not apply to, with the reason
    may_be_best: list[str]  # over blocks, those that `p_best` keeps; else as on the data set
    estimates: dict[str, ModelEstimate]
    worst_shortfall: dict[str, float | None]  # behind the best on any data set; None if it lacks a score
    worst_shortfall_on: dict[str, str | None]  # that data set; None if it is never behind
    relative_shortfall: bool  # shortfalls are shares of the best score, as each data set has its own scale
    best: str | None  # None when no model has a score
    not_separated_from_best: list[str]
    better_than_best: list[str]  # those of them that the test puts ahead of it
    groups: list[list[str]]  # largest sets with no separated pair; they need not be runs of `models`
    can_reject: bool
    failed: list[FailedCell]  # cells without a score
    blocks: dict[str, list[str]]  # the data sets of each block: a data set and its noisy copies
    per_dataset: dict[str, list[DatasetPair]]  # a list is empty for a table without folds
    datasets: dict[str, DatasetComparison]

    # With two or more models on two or more blocks. Otherwise the verdict is that of the first data set
    # of the only block or, with one model, a description.
    block_values: NotRequired[dict[str, dict[str, float | None]]]  # by block, then model
    mean_ranks: NotRequired[dict[str, float]]  # best first
    p_best: NotRequired[dict[str, float]]  # of the hypothesis that the model has the best expected rank
    can_rule_out: NotRequired[bool]  # False when there are too few blocks for `p_best` to reach alpha
    win_rate: NotRequired[dict[str, float]]  # of its games against each other model on each block
    elo: NotRequired[dict[str, float]]  # Bradley and Terry's model of those games; the mean is 1000
    elo_interval: NotRequired[dict[str, Interval]]
    friedman: NotRequired[Friedman]
    nemenyi: NotRequired[Nemenyi]
    tukey: NotRequired[Tukey]
    pairs: NotRequired[list[Pair]]

    paper_style: NotRequired[PaperStyle]  # with two or more models, when any block has noisy copies
    uneven_classes: NotRequired[UnevenClasses]
    hidden_models: NotRequired[list[str]]  # those that a report leaves out, but Holm's adjustment counts

    # For a table made elsewhere, where they apply.
    imputed: NotRequired[list[ImputedCell]]
    dataset_metrics: NotRequired[dict[str, str]]  # what "metric_error" is made from on each data set
    featured: NotRequired[list[str]]  # of very many models, those that the terminal and the figures show
    # For a study joined with such a table.
    published: NotRequired[list[str]]  # the table's models
    dropped: NotRequired[dict[str, str]]  # the study's data sets that take no part, with the reason


def deciding_dataset(comparison: Comparison) -> str:
    """Return the data set behind a verdict that rests on one block."""
    return next((block[0] for block in comparison["blocks"].values()), next(iter(comparison["datasets"])))


def block_scores(comparison: Comparison, models: Sequence[str]) -> np.ndarray:
    """Return `block_values` as an array of blocks by `models`, with NaN for a missing score."""
    blocks = comparison["block_values"].values()
    return np.array([[block[model] for model in models] for block in blocks], dtype=float)


def is_adjusted(comparison: Comparison) -> bool:
    """Return whether there is more than one pair for Holm's method to adjust over."""
    return len(comparison["models"]) + len(comparison.get("hidden_models", ())) > 2


def as_bayes(probabilities: Sequence[float]) -> Bayes:
    """Name the probabilities that `a` is better, equivalent and worse."""
    a_better, equivalent, b_better = map(float, probabilities)
    return {"a_better": a_better, "equivalent": equivalent, "b_better": b_better}


def json_numbers(values: np.ndarray) -> list[float | None]:
    """Return `values` for strict JSON, with None for what is not finite."""
    return np.where(np.isfinite(values), values.astype(object), None).tolist()  # type: ignore[call-overload]


def as_rows(columns: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Return a dict for each position of the equally long `columns`."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
