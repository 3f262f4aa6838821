"""The comparison of the models over several blocks, with one score for each block and model."""

from __future__ import annotations

from typing import Any

import numpy as np

from foldwise.comparison import verdict
from foldwise.comparison.leaderboard import ratings
from foldwise.comparison.ranking import ComparisonSpec, Ranking
from foldwise.comparison.schema import (
    Comparison,
    Friedman,
    Nemenyi,
    Pair,
    PaperStyle,
    Tukey,
    as_bayes,
    as_rows,
    block_scores,
    json_numbers,
)
from foldwise.formatting import count, finite_or_none
from foldwise.references import DEMSAR_2006
from foldwise.resampling.split_tests import StatisticalTest
from foldwise.stats import best_subset, blocked, signed_rank
from foldwise.stats.ranks import average_ranks
from foldwise.stats.student import corrected_t

WILCOXON = StatisticalTest(
    "wilcoxon", "Wilcoxon signed-rank test", "the Wilcoxon signed-rank test", (DEMSAR_2006,)
)
MIN_DRAWS, MAX_DRAWS = 2_000, 50_000  # from the posterior of the Bayesian signed-rank test
DRAWS_BUDGET = 100_000_000  # draws x pairs x blocks


def compare_over_blocks(spec: ComparisonSpec, of_all: np.ndarray, unit: str) -> dict[str, Any]:
    """Return the keys of a `Comparison` that come from the scores `of_all`: blocks by `spec.whole.models`.

    `unit` names a block.
    """
    scores = of_all[:, spec.shown]
    wilcoxon, ranks = _wilcoxon(spec, scores), spec.ranks(scores)
    p = _wilcoxon(spec.with_hidden, of_all).p if spec.with_hidden else wilcoxon.p
    ranking = Ranking.of(spec, ranks.mean(axis=0), p, wilcoxon.won_ranks > wilcoxon.lost_ranks)
    needed = signed_rank.blocks_needed(len(spec.whole.reported), spec.alpha)
    analyses = _lim_analyses(spec, scores)
    p_best, may_be_best = contenders(spec, ranks)
    return {
        "verdict": _verdict(ranking, may_be_best, scores, unit, needed),
        "notes": _notes(spec, scores, ranking, analyses["friedman"]),
        "test": WILCOXON.name,
        "test_name": WILCOXON.title,
        "models": ranking.ranked,
        "best": ranking.ranked[0],
        "not_separated_from_best": ranking.not_separated_from_best,
        "better_than_best": ranking.better_than_best,
        "groups": ranking.groups,
        "can_reject": len(scores) >= needed,
        "may_be_best": may_be_best,
        "p_best": p_best,
        "can_rule_out": len(scores) >= best_subset.least_blocks(spec.alpha),
        **analyses,
        **ratings(spec, ranks),
        "pairs": _pairs(scores, wilcoxon, ranking),
    }


def _wilcoxon(spec: ComparisonSpec, scores: np.ndarray) -> signed_rank.WilcoxonTest:
    (a, b), gains = spec.pairs, spec.gains(scores).T
    return signed_rank.wilcoxon(gains[a], gains[b], relative=spec.scale_dependent)


def contenders(spec: ComparisonSpec, ranks: np.ndarray) -> tuple[dict[str, float], list[str]]:
    """Return `p_best` and `may_be_best`, best first, from `ranks`: blocks by models."""
    p, means = best_subset.p_best(ranks, spec.seed), ranks.mean(axis=0)
    order, kept = np.argsort(means, kind="stable"), (p > spec.alpha) | (means == means.min())
    return (
        {spec.models[model]: float(p[model]) for model in order},
        [spec.models[model] for model in order if kept[model]],
    )


def paper_style(spec: ComparisonSpec, scores: np.ndarray, families: int) -> PaperStyle:
    """Return the analyses of Lim, Loh and Shih as they made them, with a block for every data set."""
    label = (
        f"As in Lim, Loh and Shih's paper, noisy copies count here as data sets of their own: {len(scores)} "
        f"blocks in place of {families}. A copy is not independent of its original, so this overstates "
        "significance."
    )
    return {"label": label, "blocks": len(scores), **_lim_analyses(spec, scores)}  # type: ignore[typeddict-item]


def _lim_analyses(spec: ComparisonSpec, scores: np.ndarray) -> dict[str, Any]:
    ranks = spec.ranks(scores)
    means = ranks.mean(axis=0)
    mean_ranks = {spec.models[model]: float(means[model]) for model in np.argsort(means, kind="stable")}
    test = blocked.friedman(ranks)
    friedman: Friedman = {
        "chi2": test.chi2,
        "p_chi2": test.p_chi2,
        "F": finite_or_none(test.F),
        "p_F": test.p_F,
    }
    cd = blocked.critical_difference(len(spec.models), len(scores), spec.alpha)
    nemenyi: Nemenyi = {"cd": cd, "equivalent_to_best": _within(mean_ranks, cd)}
    return {
        "mean_ranks": mean_ranks,
        "friedman": friedman,
        "nemenyi": nemenyi,
        "tukey": tukey_over_blocks(spec, scores),
    }


def _within(best_first: dict[str, float], distance: float) -> list[str]:
    values = np.array(list(best_first.values()))
    ranks = average_ranks(values)
    near = (np.abs(values - values[0]) <= distance) | (ranks == ranks[0])
    return [name for name, is_near in zip(best_first, near, strict=True) if is_near]


def _complete(scores: np.ndarray) -> np.ndarray:
    return scores[~np.isnan(scores).any(axis=1)]


def _why_no_tukey(spec: ComparisonSpec, scores: np.ndarray) -> str:
    if spec.scale_dependent:
        return f"Each data set has its own scale of {spec.metric}, so a mean over them says nothing."
    if len(_complete(scores)) < 2:
        return "Fewer than two data sets have a score for every model."
    return ""


def tukey_among(comparison: Comparison, models: list[str], scale_dependent: bool) -> Tukey:
    """Return Tukey's test among some of the models of a comparison over blocks."""
    metric, higher_is_better = comparison["metric"], comparison["higher_is_better"]
    spec = ComparisonSpec(models, metric, higher_is_better, scale_dependent, alpha=comparison["alpha"])
    return tukey_over_blocks(spec, block_scores(comparison, models))


def tukey_over_blocks(spec: ComparisonSpec, scores: np.ndarray) -> Tukey:
    """Return Tukey's test on the blocks where every model has a score, or the reason why there is none."""
    complete = _complete(scores)
    result: Tukey = {
        "F": None,
        "p_F": None,
        "hsd": None,
        "blocks": len(complete),
        "means": {},
        "equivalent_to_best": [],
        "reason": _why_no_tukey(spec, scores),
    }
    if not result["reason"]:
        test = blocked.tukey(complete)
        hsd = test.hsd(spec.alpha)
        order = np.argsort(spec.ranks(test.means), kind="stable")
        means = {spec.models[model]: float(test.means[model]) for model in order}
        result.update({"F": finite_or_none(test.F), "p_F": test.p_F, "hsd": hsd, "means": means})
        result["equivalent_to_best"] = _within(means, hsd)
    return result


def _pairs(scores: np.ndarray, wilcoxon: signed_rank.WilcoxonTest, ranking: Ranking) -> list[Pair]:
    spec = ranking.spec
    reported = spec.reported
    a, b = (side[reported] for side in spec.pairs)
    unknown = np.full(len(a), np.nan)
    mean = corrected_t((scores[:, a] - scores[:, b]).T, test_train_ratio=0)  # blocks are independent
    numbers = {
        "p_wilcoxon": wilcoxon.p[reported],
        "p_wilcoxon_holm": ranking.p_holm[reported],
        "p_nemenyi": blocked.nemenyi_p(ranking.ranks[a] - ranking.ranks[b], len(spec.models), len(scores)),
        "p_tukey": unknown if _why_no_tukey(spec, scores) else blocked.tukey(_complete(scores)).p(a, b),
        "se": unknown if spec.scale_dependent else mean.se,
    }
    columns: dict[str, Any] = {
        **ranking.pair_columns(),
        **{key: getattr(wilcoxon, key)[reported].tolist() for key in ("wins", "ties", "losses")},
        **{key: json_numbers(column) for key, column in numbers.items()},
        "fragile": [None] * len(a),
    }
    if spec.rope is not None:
        gains, draws = spec.gains(scores).T, _draws(spec, len(scores))
        shares = signed_rank.bayesian_signed_rank(gains[a], gains[b], spec.rope, draws, spec.seed)
        columns["bayes"] = list(map(as_bayes, shares))
    return as_rows(columns)


def _draws(spec: ComparisonSpec, blocks: int) -> int:
    return int(np.clip(DRAWS_BUDGET // (len(spec.reported) * blocks), MIN_DRAWS, MAX_DRAWS))


def _verdict(ranking: Ranking, may_be_best: list[str], scores: np.ndarray, unit: str, needed: int) -> str:
    spec, blocks = ranking.spec, len(scores)
    body = verdict.lead(ranking, f"mean rank by {spec.metric} ({ranking.ranks.min():.2f})")
    if blocks >= (least := best_subset.least_blocks(spec.alpha)):
        body += f"; {verdict.contenders(ranking, may_be_best)}"
    else:
        body += ", but there are too few data sets to rule any model out or to test a pair"
    if failed := [name for name, own in zip(spec.models, scores.T, strict=True) if np.isnan(own).any()]:
        incomplete = blocks - len(_complete(scores))
        body += f"; {verdict.have(failed)} a failed or undefined score on {incomplete} of them"
    if blocks >= needed:
        # A model can be ruled out as the best though no single pair shows it, so those pairs go unsaid.
        pairs = len(spec.whole.reported)
        found = verdict.findings(ranking, WILCOXON, pairs, only_significant=not spec.control)
        pairwise = f"Pair by pair, {found}"
    elif blocks < least:
        return f"Over {blocks:,} {unit}, {body}."
    else:
        pairwise = (
            "There are too few data sets to find any difference pair by pair "
            f"({count(len(spec.whole.models), 'model')} need {needed} at alpha {spec.alpha:g})"
        )
    return f"Over {blocks:,} {unit}, {body}. {pairwise}."


def _notes(spec: ComparisonSpec, scores: np.ndarray, ranking: Ranking, friedman: Friedman) -> list[str]:
    notes, blocks = [], len(scores)
    if np.isnan(scores).any():
        note = "A missing score takes the worst rank, and is the largest loss in Wilcoxon's test"
        if not _why_no_tukey(spec, scores):
            note += f"; Tukey's uses only the {len(_complete(scores))} complete data sets"
        notes.append(f"{note}.")
    if spec.scale_dependent:
        notes.append(
            f"Each data set has its own scale of {spec.metric}, so Wilcoxon's test uses relative "
            "differences and Tukey's test is left out."
        )
    if ranking.beats.any() and friedman["p_F"] > spec.alpha:
        notes.append(
            "Friedman's test over all models finds no difference; the pairwise tests are valid without it."
        )
    if blocks > signed_rank.MAX_EXACT_BLOCKS:
        notes.append("With so many data sets, Wilcoxon's p-values come from the normal approximation.")
    if spec.rope is not None and (draws := _draws(spec, blocks)) < MAX_DRAWS:
        notes.append(
            f"The Bayesian probabilities rest on {draws:,} draws (standard error {0.5 / draws**0.5:.3f})."
        )
    if spec.rope is not None and spec.scale_dependent:
        notes.append(
            f"The rope is in the unit of {spec.metric}, so it has a different meaning on each data set."
        )
    return notes
