"""The best of many candidates on one data set, corrected for the optimism of having chosen it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import BiasCorrectedBest
from foldwise.formatting import format_score
from foldwise.resampling.schemes.bootstrap import uses_training_error
from foldwise.scoring.aggregate import MEAN, POOLED
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import why_no_standard_error
from foldwise.scoring.row_bootstrap import REPLICATES, row_bootstrap
from foldwise.stats.selection import bias_corrected_best, resample_folds

UNEVEN_FOLDS = 1.5  # the largest over the smallest


def corrected_bests(
    spec: ComparisonSpec, scores: MetricScores, bases: Sequence[str]
) -> list[BiasCorrectedBest]:
    """Return one for the grid of each model that has one, and one for all models together."""
    resampled = _resample(scores)
    if resampled is None:
        return []
    sign = 1 if spec.higher_is_better else -1
    bounds = scores.metric.bounds_in(scores.design.context)
    has_interval = not uses_training_error(scores.how) and not why_no_standard_error(scores)
    bests: list[BiasCorrectedBest] = []
    for base, candidates in _candidate_sets(scores.scored, bases).items():
        values = scores.values[candidates]
        best = int(spec.ranks(values).argmin())
        drawn, left_out = (sign * side[candidates] for side in resampled)
        found = np.array(bias_corrected_best(best, sign * values[best], drawn, left_out, spec.alpha))
        corrected, *ends = np.clip(sign * found, *bounds).tolist()
        if np.isfinite(corrected):
            varies = has_interval and ends[0] != ends[1]
            bests.append(
                {
                    "base": base,
                    "model": spec.models[candidates[best]],
                    "candidates": len(candidates),
                    "value": float(values[best]),
                    "corrected": corrected,
                    "low": min(ends) if varies else None,
                    "high": max(ends) if varies else None,
                }
            )
    return bests


def describe_corrections(
    spec: ComparisonSpec, bests: Sequence[BiasCorrectedBest], bases: Sequence[str]
) -> list[str]:
    """Return a note for each grid on how optimistic its best score is."""
    if not bests and len(set(bases)) < len(bases):
        return [f"The best of several settings is optimistic; here its {spec.metric} cannot be corrected."]
    return [_describe_correction(spec, best) for best in bests if best["base"] is not None]


def _describe_correction(spec: ComparisonSpec, best: BiasCorrectedBest) -> str:
    value, corrected = (
        format_score(best["value"], spec.percent),
        format_score(best["corrected"], spec.percent),
    )
    settings, score = f"{best['candidates']:,} settings", f"{best['model']} has {spec.metric} {value}"
    ending = "when corrected for having been chosen."
    if value == corrected:
        return f"As the best of {settings}, {score}, and the same {ending}"
    return f"The best of {settings} is optimistic: {score}, and {corrected} {ending}"


def _resample(scores: MetricScores) -> tuple[np.ndarray, np.ndarray] | None:
    """Return every model's score on what each replicate drew, and on what it left out."""
    design, metric = scores.design, scores.metric
    if not metric.computable:  # a time, a size or an extra metric: only its score on each split is stored
        if scores.how == POOLED:
            return None
        return resample_folds(scores.by_split, design.repeat, REPLICATES, scores.seed)
    sizes = np.bincount(design.test.split, design.counted)[design.counted_splits]
    # A row of a small fold weighs more in the mean over folds, and so in the choice, than in a draw of rows.
    uneven = scores.how == MEAN and len(sizes) > 0 and sizes.max() > UNEVEN_FOLDS * sizes.min()
    if uneven and (by_folds := resample_folds(scores.by_split, design.repeat, REPLICATES, scores.seed)):
        return by_folds
    if design.units < 2:
        return None
    bootstrap = row_bootstrap(design, scores.seed)
    drawn, left_out = np.full((2, len(scores.values), bootstrap.replicates_for(metric)), np.nan)
    for model in scores.scored:
        drawn[model], left_out[model] = scores.over_seeds(
            model, lambda found: [bootstrap.scores(metric, found, left_out=side) for side in (False, True)]
        )
        # A draw ranks the scores of different fits together. That lowers some candidates more than others,
        # and the choice was made without it, so each is moved back to its mean over the folds.
        defined = np.isfinite(drawn[model])
        if metric.needs == "score" and scores.how == MEAN and len(sizes) > 1 and defined.any():
            shift = scores.values[model] - drawn[model, defined].mean()
            drawn[model] += shift
            left_out[model] += shift
    return drawn, left_out


def _candidate_sets(scored: list[int], bases: Sequence[str]) -> dict[str | None, list[int]]:
    sets: dict[str | None, list[int]] = {}
    for model in scored:
        sets.setdefault(bases[model], []).append(model)
    if len(sets) > 1:
        sets[None] = scored
    return {base: candidates for base, candidates in sets.items() if len(candidates) > 1}
