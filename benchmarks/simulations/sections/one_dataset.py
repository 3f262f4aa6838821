"""False positives and coverage on one data set, for each design."""

from __future__ import annotations

import numpy as np
from scipy import stats

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.scoring.methods import compare_pairs, interval
from simulations.run import ALPHA, Random, Run, row, table
from simulations.worlds import CASES, Case, World, scored


def one_dataset(run: Run, case: Case, random: Random) -> str:
    world = World(case.rows, case.resampling, case.groups)
    spec = ComparisonSpec(["a", "b"], case.metric, True)
    rejected, gaps, ends, truths = [], [], [], []
    for _ in range(run.studies):
        (a, truth), (b, _) = (case.learner(world, case.accuracy, random) for _ in "ab")
        study = scored(world, case.metric, [a, b])
        tests = compare_pairs(study, spec.pairs)
        found = interval(study, 0, ALPHA)
        rejected.append(tests.p[0] <= ALPHA)
        gaps.append(study.by_split[0] - study.by_split[1])
        ends.append((found.low, found.high))
        truths.append(truth.get(case.metric, study.values[0]))
    # One test set speaks of the fitted model; several splits speak of the learner.
    several = len(world.design.outer) > 1
    target, (low, high) = np.mean(truths) if several else np.array(truths), np.array(ends).T
    false, covered = np.mean(rejected), np.mean((low <= target) & (target <= high))
    naive = np.mean(stats.ttest_1samp(gaps, 0, axis=1).pvalue <= ALPHA) if several else np.nan
    if "corrected" in case.targets:
        run.check(false <= 0.07, f"{case.name}: false positives at most 0.07")
        run.check(covered >= 0.93, f"{case.name}: coverage at least 0.93")
    if "naive" in case.targets:
        run.check(naive > 0.40, f"{case.name}: the naive t test above 0.40")
    return row(case.name, str(case.rows), f"`{tests.test.name}`", false, covered, naive)


def report(run: Run) -> None:
    table(
        ["Design", "Rows", "Test", "False positives", "Coverage", "Naive t: false positives"],
        (one_dataset(run, case, run.random(place)) for place, case in enumerate(CASES)),
    )
