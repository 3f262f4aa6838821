"""How often do foldwise's tests and intervals mislead? A seeded simulation that prints Markdown tables.

    python benchmarks/calibration.py [studies]

The null is exact: one learner on disjoint, identically distributed blocks of Gaussian inputs. The splits,
scores, intervals and tests are the product's own. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import special, stats
from threadpoolctl import threadpool_limits

from foldwise.comparison.across_datasets import compare_over_blocks
from foldwise.comparison.best_of_many import corrected_bests
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.data.dataset import Column, Dataset, RowData
from foldwise.metrics.catalog import METRICS
from foldwise.predictions import Predictions
from foldwise.resampling.draw import outer_splits, resolve
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.records import DatasetRecord
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import compare_pairs, interval

ALPHA = 0.05
INPUTS = 4
STUDIES = 4_000
Random = np.random.Generator


class World:
    """Two equally common classes, and the splits that foldwise draws for them."""

    def __init__(self, rows: int, resampling: str | dict, groups: int = 0) -> None:
        self.y = np.arange(rows) % 2
        self.group = np.arange(rows) * groups // rows if groups else None
        data = Dataset(
            "simulated", "classification", np.zeros((rows, 1)), RowData(self.y, self.group), (Column("x"),),
            classes=("a", "b"), positive=1,
        )  # fmt: skip
        scheme, _ = resolve(parse_resampling(resampling, "resampling"), data)
        record = DatasetRecord(
            data.name,
            data.task,
            rows,
            INPUTS,
            "",
            "",
            {"name": scheme.name, **scheme.settings},
            classes=data.classes,
            positive="b",
        )
        self.design = record.design(data.row_data, outer_splits(scheme, data, seed=0))
        self.split, self.row = self.design.test.split, self.design.test.row
        self.copies = np.array([np.bincount(split.train, minlength=rows) for split in self.design.outer])
        shares = self.copies * (self.y == np.arange(2)[:, None, None])
        self.centroid_weights = shares / shares.sum(axis=2, keepdims=True)

    def inputs(self, best_accuracy: float, random: Random) -> np.ndarray:
        """Unit-variance inputs. With groups, half of the variance is shared by a group's rows of a class."""
        x = random.standard_normal((len(self.y), INPUTS))
        if self.group is not None:
            x = (x + random.standard_normal((self.group.max() + 1, 2, INPUTS))[self.group, self.y]) / 2**0.5
        x[:, 0] += (2 * self.y - 1) * special.ndtri(best_accuracy)
        return x

    def predictions(self, decision: np.ndarray) -> Predictions:
        scores = np.column_stack([-decision, decision])
        predicted = (decision > 0).astype(np.intp)
        return Predictions(predicted, scores, "decision")


def nearest_centroid(
    world: World, best_accuracy: float, random: Random
) -> tuple[Predictions, dict[str, float]]:
    """Its predictions on every split, and the exact scores of those fits on new rows, averaged."""
    x = world.inputs(best_accuracy, random)
    first, second = world.centroid_weights @ x
    direction = (second - first) / np.linalg.norm(second - first, axis=1, keepdims=True)
    cut = ((first + second) / 2 * direction).sum(axis=1)
    decision = (x[world.row] * direction[world.split]).sum(axis=1) - cut[world.split]
    gap = direction[:, 0] * special.ndtri(best_accuracy)
    recall, specificity = special.ndtr(gap - cut), special.ndtr(gap + cut)
    truth = {
        "accuracy": (recall + specificity) / 2,
        "f1": 2 * recall / (2 + recall - specificity),
        "roc_auc": special.ndtr(2**0.5 * gap),
    }
    return world.predictions(decision), {metric: float(scores.mean()) for metric, scores in truth.items()}


def nearest_neighbour(
    world: World, best_accuracy: float, random: Random
) -> tuple[Predictions, dict[str, float]]:
    """Its true score has no formula: the mean over all studies stands in for it."""
    x = world.inputs(best_accuracy, random)
    squares = (x**2).sum(axis=1)
    distance = (squares - 2 * x @ x.T)[world.row]
    nearest = np.where(world.copies[world.split] > 0, distance, np.inf).argmin(axis=1)
    return world.predictions(world.y[nearest] - 0.5), {}


def scored(world: World, metric_name: str, models: list[Predictions]) -> MetricScores:
    design, metric = world.design, METRICS[metric_name]
    scores = np.array([CellScorer(design, CellResult(test=model)).score(metric).splits for model in models])
    how = "pooled" if design.leaves_one_out else "mean"
    return MetricScores(design, metric, how, scores.mean(axis=1), scores, models.__getitem__, seed=0)


@dataclass(frozen=True)
class Case:
    name: str
    resampling: str | dict = "repeated_kfold"
    rows: int = 200
    groups: int = 0
    learner: Callable = nearest_centroid
    accuracy: float = 0.8  # the best possible
    metric: str = "accuracy"
    targets: tuple[str, ...] = ()


TEST_SET = {"resampling": {"name": "holdout", "test_size": 200}, "rows": 2_000}
CASES = (
    Case("10 x 10 folds", targets=("corrected", "naive")),
    Case("10 x 10 folds, AUC", metric="roc_auc", targets=("corrected",)),
    Case("10 folds", "kfold", targets=("corrected",)),
    Case("25 holdouts", {"name": "holdout", "repeats": 25}, targets=("corrected",)),
    Case("5 x 2 folds", "five_by_two"),
    Case("Leave-one-out", "loo", rows=100),
    Case("Bootstrap, out of bag", {"name": "bootstrap", "replicates": 50, "estimate": "oob"}),
    Case("Forward splits, no trend", "time_series"),
    Case("One test set", **TEST_SET),
    Case("One test set, AUC", metric="roc_auc", **TEST_SET),
    Case("One test set, F1", metric="f1", **TEST_SET),
    Case("One test set of 10 groups", groups=100, **TEST_SET),
    Case("Hard: 1-NN, 10 x 10 folds", rows=100, learner=nearest_neighbour),
    Case("Hard: 1-NN, leave-one-out", "loo", rows=100, learner=nearest_neighbour),
    Case("Hard: no signal, 10 x 10 folds", accuracy=0.5),
    Case("Hard: accuracy 0.99, 10 x 10 folds", rows=100, accuracy=0.99),
    Case("Hard: 5 groups, 5 folds", "auto", rows=240, groups=5),
    Case("Hard: 10 groups, 10 folds", "auto", rows=240, groups=10),
    Case("Hard: 10 groups, 10 x 5 folds", {"name": "repeated_kfold", "folds": 5}, rows=240, groups=10),
    Case("Hard: 60 groups, 10 x 10 folds", "auto", rows=240, groups=60),
)


@dataclass
class Run:
    studies: int
    missed: list[str] = field(default_factory=list)

    def check(self, met: bool, target: str) -> None:
        if not met:
            self.missed.append(target)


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


def learned_scores(world: World, accuracies: np.ndarray, random: Random) -> np.ndarray:
    """Nearest centroid's cross-validated accuracy on fresh inputs, for each of an array of difficulties."""
    x = random.standard_normal((accuracies.size, len(world.y), INPUTS))
    x[..., 0] += (2 * world.y - 1) * special.ndtri(accuracies.reshape(-1, 1))
    first, second = ((weights @ x)[:, world.split] for weights in world.centroid_weights)
    decision = ((x[:, world.row] - (first + second) / 2) * (second - first)).sum(axis=2)
    return ((decision > 0) == world.y[world.row]).mean(axis=1).reshape(accuracies.shape)


def over_datasets(run: Run, draw: Callable[[], np.ndarray]) -> dict[str, float]:
    """How often each test separates any pair."""
    keys = {"wilcoxon": "p_wilcoxon_holm", "nemenyi": "p_nemenyi", "tukey": "p_tukey"}
    rejected = []
    for _ in range(run.studies):
        scores = draw()
        spec = ComparisonSpec([str(model) for model in range(scores.shape[1])], "accuracy", True)
        pairs = compare_over_blocks(spec, scores, "data sets")["pairs"]
        rejected.append([min(pair[key] for pair in pairs) <= ALPHA for key in keys.values()])
    return dict(zip(keys, np.mean(rejected, axis=0), strict=True))


def many_datasets(run: Run, random: Random) -> Iterator[str]:
    world = World(60, {"name": "kfold", "folds": 5})

    def equal(datasets: int, models: int) -> np.ndarray:
        difficulty = random.uniform(0.6, 0.95, (datasets, 1))
        return learned_scores(world, np.repeat(difficulty, models, axis=1), random)

    def with_copies() -> np.ndarray:
        originals = equal(16, 5)
        return np.stack([originals, originals + random.normal(0, 0.01, originals.shape)])

    for datasets, models in ((10, 2), (10, 5), (20, 8)):
        rates = over_datasets(run, lambda size=(datasets, models): equal(*size))
        run.check(rates["wilcoxon"] <= 0.06, f"{models} models on {datasets} data sets: at most 0.06")
        yield row(f"{models} models, {datasets} data sets", *rates.values())
    others = {
        "Hard: 5 models, 20 data sets, one with 5 times the others' standard deviation": lambda: (
            random.uniform(0.6, 0.8, (20, 1)) + random.normal(0, [0.01] * 4 + [0.05], (20, 5))
        ),
        "5 models, 16 data sets with noisy copies, as 16 blocks": lambda: with_copies().mean(axis=0),
        "The same as 32 blocks": lambda: with_copies().reshape(32, 5),
    }
    for name, draw in others.items():
        yield row(name, *over_datasets(run, draw).values())


def power(run: Run, random: Random) -> Iterator[str]:
    spec = ComparisonSpec(["a", "b"], "accuracy", True)
    for case in (CASES[0], CASES[2], CASES[4], CASES[8]):
        world, found = World(case.rows, case.resampling), []
        for _ in range(run.studies):
            models = [nearest_centroid(world, accuracy, random)[0] for accuracy in (0.85, 0.75)]
            tests = compare_pairs(scored(world, "accuracy", models), spec.pairs)
            found.append(tests.p[0] <= ALPHA and tests.diff[0] > 0)
        yield row(f"{case.name}, 200 rows tested", "0.85 against 0.75", np.mean(found))
    world, spec, found = World(200, "kfold"), ComparisonSpec(list("abcde"), "accuracy", True), []
    for _ in range(run.studies):
        accuracies = random.uniform(0.6, 0.9, (15, 1)) + np.array([0.05, 0, 0, 0, 0])
        pair = compare_over_blocks(spec, learned_scores(world, accuracies, random), "data sets")["pairs"][0]
        found.append(pair["p_wilcoxon_holm"] <= ALPHA and pair["wins"] > pair["losses"])
    yield row(
        "5 models, 15 data sets of 200 rows, 10 folds", "one model 0.05 above a given other", np.mean(found)
    )


def winner(run: Run, random: Random) -> str:
    world, names = World(100, "kfold"), [str(model) for model in range(50)]
    spec, found, truths = ComparisonSpec(names, "accuracy", True), [], []
    for _ in range(run.studies):
        models, truth = zip(*(nearest_centroid(world, 0.8, random) for _ in names), strict=True)
        (best,) = corrected_bests(spec, scored(world, "accuracy", list(models)), ["centroid"] * 50)
        found.append([best["value"], best["corrected"], best["low"], best["high"]])
        truths += [each["accuracy"] for each in truth]
    value, corrected, low, high = (np.array(found) - np.mean(truths)).T
    run.check(abs(corrected.mean()) < 0.01, "the corrected winner's bias under 0.01")
    covered = np.mean((low <= 0) & (high >= 0))
    return row("50 models, 100 rows, 10 folds", f"{value.mean():+.4f}", f"{corrected.mean():+.4f}", covered)


def row(*cells: str | float) -> str:
    shown = [cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.3f}" for cell in cells]
    return f"| {' | '.join(shown)} |"


def table(headers: list[str], rows: Iterator[str]) -> None:
    print(row(*headers), "|---" * len(headers) + "|", sep="\n")
    for line in rows:
        print(line, flush=True)
    print()


def main(studies: int) -> int:
    run, streams = Run(studies), iter(np.random.default_rng(0).spawn(len(CASES) + 3))
    print(f"{studies:,} studies a row, alpha {ALPHA}\n")
    table(
        ["Design", "Rows", "Test", "False positives", "Coverage", "Naive t: false positives"],
        (one_dataset(run, case, next(streams)) for case in CASES),
    )
    table(["Equal models", "Wilcoxon and Holm", "Nemenyi", "Tukey"], many_datasets(run, next(streams)))
    table(["Design", "Best possible accuracy", "Power"], power(run, next(streams)))
    table(
        ["Equal models", "Bias of the best", "Bias once corrected", "Coverage"],
        iter([winner(run, next(streams))]),
    )
    print("\n".join(f"MISSED {target}" for target in run.missed) or "All targets are met.")
    return 1 if run.missed else 0


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else STUDIES))
