"""Counting a pair's significant differences, and those of them that are not fragile."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from foldwise.comparison.fragility import loss_differences
from foldwise.comparison.one_dataset import compare_on_dataset
from foldwise.comparison.pairwise import DatasetTests
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import compare_pairs


def rates(studies: Iterable[MetricScores], winners: str = "ab") -> tuple[float, float]:
    """Return how often one of `winners` wins, and how often it does so without being fragile.

    The check is made even where the product leaves it out, to show how it would do there.
    """
    found = []
    for scores in studies:
        spec = ComparisonSpec(["a", "b"], scores.metric.name, scores.metric.higher_is_better)
        tests, losses = compare_pairs(scores, spec.pairs), loss_differences(scores, spec.pairs)
        _, (pair,) = compare_on_dataset(
            spec, DatasetTests("", "", scores.values, tests, loss_differences=losses)
        )
        wins = pair["winner"] in list(winners)
        found.append((wins, wins and not pair["fragile"]))
    significant, sturdy = np.mean(found, axis=0)
    return significant, sturdy
