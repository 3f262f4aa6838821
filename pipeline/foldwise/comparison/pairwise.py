"""Testing all pairs of models on one data set: of a study, or of a table of scores made elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.comparison.best_of_many import corrected_bests, describe_corrections
from foldwise.comparison.fragility import is_calibrated, loss_differences
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import BiasCorrectedBest
from foldwise.resampling.schemes.five_by_two import FIVE_BY_TWO_F
from foldwise.resampling.split_tests import CORRECTED_T, SplitDependence
from foldwise.results.records import DatasetRecord
from foldwise.score_tables.table import ScoreTable
from foldwise.scoring.aggregate import POOLED
from foldwise.scoring.inference import MetricScores, PairTests, compare_over_splits
from foldwise.scoring.methods import TOO_FEW, compare_pairs, method_for, why_no_standard_error
from foldwise.stats.proportions import binomial_error
from foldwise.stats.student import Estimate

FEW_GROUPS = 20


@dataclass(frozen=True, eq=False)
class DatasetTests:
    """All models on one data set, in the order of `ComparisonSpec.models`."""

    dataset: str
    family: str
    values: np.ndarray  # NaN for a model without a score
    tests: PairTests | None = None  # None for a table without folds
    se_of_best: float = np.nan
    corrected_bests: list[BiasCorrectedBest] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    why_untested: str = TOO_FEW
    intervals: np.ndarray | None = None  # the low ends of the models' intervals, then the high ones
    loss_differences: Estimate | None = None  # of the pairs, where the check for fragility is calibrated
    with_hidden: DatasetTests | None = None  # for `ComparisonSpec.with_hidden`

    @property
    def whole(self) -> DatasetTests:
        """The tests among the models of `ComparisonSpec.whole`."""
        return self.with_hidden or self


def pairs_of_study(
    spec: ComparisonSpec,
    record: DatasetRecord,
    scores: MetricScores,
    bases: Sequence[str],
    with_hidden: DatasetTests | None = None,
) -> DatasetTests:
    """Test the pairs by the method that suits the design. `bases` are the models' names without a grid."""
    untested = PairTests.untested(scores.values, spec.pairs)
    found = DatasetTests(record.name, record.family, scores.values, untested, with_hidden=with_hidden)
    if len(scores.scored) < 2:
        return found
    # The best was chosen from the hidden models too.
    of_all = with_hidden.corrected_bests if with_hidden else corrected_bests(spec, scores, bases)
    bests = [best for best in of_all if best["model"] in spec.models]
    notes = describe_corrections(spec, bests, bases) if bests or not of_all else []
    found = replace(found, corrected_bests=bests, notes=notes)
    if reason := why_no_standard_error(scores):
        return replace(found, why_untested=reason)
    return replace(
        found,
        tests=compare_pairs(scores, spec.pairs),
        se_of_best=_se_of_best(spec, scores),
        notes=_caveats(scores) + found.notes,
        loss_differences=loss_differences(scores, spec.pairs) if is_calibrated(scores) else None,
    )


def _se_of_best(spec: ComparisonSpec, scores: MetricScores) -> float:
    """Return the standard error in Lim, Loh and Shih's rule: the binomial one for a share of all rows."""
    best, trials = int(spec.gains(scores.values).argmax()), scores.metric.trials
    if trials and trials.of_all_rows:
        return binomial_error(float(scores.values[best]), scores.design.sample_size)
    return float(method_for(scores).estimate(scores, best).se)


def _caveats(scores: MetricScores) -> list[str]:
    design, notes = scores.design, []
    if len(design.outer) == 1:
        notes.append(
            "With one test set, the test compares these fitted models; other training rows may differ."
        )
    elif design.reuses_test_set:
        notes.append("Splits share a test set, so the test also allows for the sampling of its rows.")
    elif design.traits.caveat:
        notes.append(design.traits.caveat)
    elif scores.how == POOLED:
        notes.append(
            f"{scores.metric.name} is pooled over the splits, so the test resamples the predictions, and is "
            "widened as the corrected t is for the overlap of the training sets."
        )
    if caveat := method_for(scores).caveat:
        notes.append(caveat)
    if repeated := len(design.outer) - len(design.dependence.distinct):
        notes.append(
            f"{repeated:,} of the {len(design.outer):,} splits repeat an earlier one and count once."
        )
    if design.row_data.groups is not None and design.units < FEW_GROUPS:
        notes.append(f"The tests rest on only {design.units} groups, and are approximate.")
    return notes


def pairs_of_table(spec: ComparisonSpec, table: ScoreTable, dataset: str) -> DatasetTests:
    """Test the pairs by their scores on the folds, since a table has no predictions or split sizes."""
    values = table.values.loc[dataset].to_numpy(float)
    found = DatasetTests(dataset, table.families.get(dataset, dataset), values)
    if dataset not in table.folds:
        return replace(
            found, why_untested=table.untested.get(dataset, "the table has one score for each model")
        )
    folds, found = table.folds[dataset], replace(found, tests=PairTests.untested(values, spec.pairs))
    repeats = list(folds.groupby(level=0, sort=False).indices.values())
    if np.count_nonzero(~np.isnan(values)) < 2:
        return found
    given_ratio = table.ratios.get(dataset, table.test_train_ratio)
    if given_ratio is None and len(folds) == len(repeats):
        return replace(found, why_untested="the sizes of the splits are not known (give test_train_ratio)")
    ratio = given_ratio or 1 / (len(folds) / len(repeats) - 1)
    scores = np.where(np.isnan(values)[:, None], np.nan, folds.to_numpy(float).T)
    return _over_folds(spec, found, [scores[:, repeat] for repeat in repeats], ratio)


def _over_folds(
    spec: ComparisonSpec, found: DatasetTests, repeats: list[np.ndarray], ratio: float
) -> DatasetTests:
    """`repeats` holds each repeat's scores, models by folds."""
    scores, sizes, copies = np.hstack(repeats), [repeat.shape[1] for repeat in repeats], _are_copies(repeats)
    distinct = np.arange(sizes[0] if copies else sum(sizes))
    dependence = SplitDependence(distinct, ratio, np.repeat(np.arange(len(repeats)), sizes))
    # With equal halves the design may be 5 x 2 folds. The F test steps aside if it is not.
    tests = compare_over_splits(FIVE_BY_TWO_F if ratio == 1 else CORRECTED_T, scores, dependence, spec.pairs)
    # A difference that does not vary has no t. All that it shows is the same sign on every fold.
    p = np.where(tests.estimate.se == 0, np.maximum(tests.p, 2.0 ** (1 - len(distinct))), tests.p)
    each = CORRECTED_T.estimate(scores, dependence)
    return replace(
        found,
        tests=replace(tests, p=p),
        se_of_best=float(each.se[spec.gains(found.values).argmax()]),
        intervals=np.where(each.se > 0, np.clip(each.interval(spec.alpha), *spec.bounds), np.nan),
        notes=[f"All {len(repeats):,} repeats have the same scores, and count once."] if copies else [],
    )


def _are_copies(repeats: list[np.ndarray]) -> bool:
    """Return whether all repeats have the scores of the first. On small data, some may by chance."""
    contents = {tuple(sorted(fold.tobytes() for fold in repeat.T)) for repeat in repeats}
    return len(repeats) > 1 and repeats[0].shape[1] > 1 and len(contents) == 1
