"""The comparison of the models on one data set, from the tests of its pairs."""

from __future__ import annotations

import numpy as np

from foldwise.comparison import verdict
from foldwise.comparison.pairwise import DatasetTests
from foldwise.comparison.ranking import ComparisonSpec, Ranking
from foldwise.comparison.schema import (
    DatasetComparison,
    DatasetPair,
    OneStandardError,
    as_bayes,
    as_rows,
    json_numbers,
)
from foldwise.formatting import finite_or_none, format_confidence, format_score
from foldwise.resampling.split_tests import StatisticalTest
from foldwise.scoring.inference import NO_TEST, PairTests
from foldwise.stats.ranks import differences


def compare_on_dataset(
    spec: ComparisonSpec, found: DatasetTests
) -> tuple[DatasetComparison, list[DatasetPair]]:
    """Return the data set's entries in a comparison's `datasets` and `per_dataset`."""
    tests, ranking = found.tests, _ranking(spec, found)
    # Where the control has no score, the verdict is about the best, and rests on all pairs.
    adjusted = _whole_p(spec, found)[spec.whole.reported if spec.control in ranking.ranked else slice(None)]
    made = 0 if np.isnan(ranking.p_holm).all() else int(np.count_nonzero(~np.isnan(adjusted)))
    test = tests.test if tests and made else NO_TEST
    can_reject = tests is not None and made > 0 and tests.min_p * made <= spec.alpha
    fragile = _fragile(found, ranking)
    comparison: DatasetComparison = {
        "verdict": _verdict(found, ranking, test, made, can_reject) + verdict.fragility(ranking, fragile),
        "test": test.name,
        "test_name": test.title,
        "values": dict(zip(spec.models, json_numbers(found.values), strict=True)),
        "best": ranking.ranked[0] if ranking.order else None,
        "not_separated_from_best": ranking.not_separated_from_best,
        "may_be_best": ranking.may_be_best,
        "better_than_best": ranking.better_than_best,
        "groups": ranking.groups,
        "can_reject": bool(can_reject),
        "one_se": _one_standard_error(found, ranking),
        "winners": found.corrected_bests,
        "notes": found.notes,
    }
    return comparison, _pairs(tests, ranking, fragile) if tests else []


def _ranking(spec: ComparisonSpec, found: DatasetTests) -> Ranking:
    ranks = np.where(np.isnan(found.values), np.nan, spec.ranks(found.values))
    tests = found.tests or PairTests.untested(found.values, spec.pairs)
    return Ranking.of(spec, ranks, _whole_p(spec, found), (tests.diff > 0) == spec.higher_is_better)


def _whole_p(spec: ComparisonSpec, found: DatasetTests) -> np.ndarray:
    return (found.whole.tests or PairTests.untested(found.whole.values, spec.whole.pairs)).p


def _fragile(found: DatasetTests, ranking: Ranking) -> np.ndarray | None:
    """Mark the wins, as in `Ranking.beats`, that the check does not confirm under the same adjustment."""
    losses, of_all = found.loss_differences, found.whole.loss_differences
    if losses is None or of_all is None:
        return None
    return ranking.beats & ~Ranking.of(ranking.spec, ranking.ranks, of_all.p, losses.value < 0).beats


def _pairs(tests: PairTests, ranking: Ranking, fragile: np.ndarray | None) -> list[DatasetPair]:
    spec, made = ranking.spec, ~np.isnan(tests.p)
    (low, high), se = tests.interval(spec.alpha), np.where(made, tests.estimate.se, np.nan)
    numbers = {"diff": tests.diff, "low": low, "high": high, "se": se, "p": tests.p, "p_holm": ranking.p_holm}
    numbers["df"] = np.where(made, tests.estimate.df, np.nan)
    flags = np.full(len(made), None)
    if fragile is not None:
        flags[made] = (fragile | fragile.T)[spec.pairs][made]
    pairs: list[DatasetPair] = as_rows(
        {
            **ranking.pair_columns(),
            "test": np.where(made[spec.reported], tests.test.name, NO_TEST.name).tolist(),
            **{key: json_numbers(column[spec.reported]) for key, column in numbers.items()},
            "fragile": flags[spec.reported].tolist(),
        }
    )
    if spec.rope is not None:
        regions = tests.estimate.regions(spec.rope)[spec.reported, :: 1 if spec.higher_is_better else -1]
        for pair, probabilities in zip(pairs, regions.tolist(), strict=True):
            if pair["p"] is not None:
                pair["bayes"] = as_bayes(probabilities)
    return pairs


def _one_standard_error(found: DatasetTests, ranking: Ranking) -> OneStandardError | None:
    spec, se = ranking.spec, finite_or_none(found.se_of_best)
    if se is None or not ranking.order:
        return None
    sign = 1 if spec.higher_is_better else -1
    threshold = found.values[ranking.order[0]] - sign * se
    within = sign * differences(found.values, threshold) >= 0
    models = [spec.models[model] for model in ranking.order if within[model]]
    return {"se": se, "threshold": float(threshold), "models": models}


def _interval(found: DatasetTests, ranking: Ranking) -> str:
    """Write the best model's interval, if it has one, to follow its score."""
    if found.intervals is None or np.isnan(ends := found.intervals[:, ranking.order[0]]).any():
        return ""
    low, high = (format_score(end, ranking.spec.percent) for end in ends)
    return f" ({format_confidence(ranking.spec.alpha)} interval {low} to {high})"


def _verdict(
    found: DatasetTests, ranking: Ranking, test: StatisticalTest, tests: int, can_reject: bool
) -> str:
    spec, opening = ranking.spec, f"On {found.dataset}, "
    if not ranking.order:
        return f"{opening}no model has a score for {spec.metric}, so there is nothing to compare."
    value = format_score(found.values[ranking.order[0]], spec.percent)
    lead = verdict.lead(ranking, f"{spec.metric} ({value})")
    if len(ranking.order) == 1:
        score = f"{spec.metric} {value}{_interval(found, ranking)}"
        body = f"{ranking.ranked[0]} has {score}, and there is no other score to compare it with"
    elif test is NO_TEST:
        body = f"{lead}, but no test can find any difference, because {found.why_untested}"
    elif not can_reject:
        body = f"{lead}, but there are too few test rows to find any difference"
    else:
        body = f"{lead}; {verdict.findings(ranking, test, tests)}"
    failed = [name for name, value in zip(spec.models, found.values, strict=True) if np.isnan(value)]
    if failed:
        body += f"; {verdict.have(failed)} a failed or undefined score and so no part in the tests"
    return f"{opening}{body}."
