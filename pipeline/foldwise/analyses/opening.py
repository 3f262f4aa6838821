"""What the terminal, the report and a notebook say first of a comparison, around its verdict."""

from __future__ import annotations

from typing import Any, NamedTuple

from foldwise.analyses.answer import describe_choice, leading_choice
from foldwise.analyses.precision import PRECISION, forecast
from foldwise.analyses.recommendation import RECOMMENDATION
from foldwise.analyses.registry import AllFindings
from foldwise.comparison.leaderboard import describe_places
from foldwise.comparison.schema import Comparison

OPENING_ANALYSES = (RECOMMENDATION.key, PRECISION.key)  # their sentences are shown here, and nowhere else
TABLE_BASELINES = ("dummy",)  # a table of scores has only names to go by


class Opening(NamedTuple):
    """Either can be empty."""

    answer: str  # stands before the verdict
    outlook: str  # stands after it: what would settle it


def opening(comparison: Comparison, analyses: AllFindings | None) -> Opening:
    """Return the sentences from a study's analyses or, for a table of scores, from the comparison alone."""
    if analyses is not None:
        return Opening(
            _entry(analyses, RECOMMENDATION.key, comparison).get("answer", ""),
            _entry(analyses, PRECISION.key, comparison).get("sentence", ""),
        )
    if "published" in comparison:
        return Opening(describe_places(comparison), "")
    if len(comparison["models"]) < 2:
        return Opening("", "")
    answer = describe_choice(comparison, leading_choice(comparison, TABLE_BASELINES), TABLE_BASELINES)
    precision = forecast(comparison, TABLE_BASELINES)
    return Opening(answer, precision["sentence"] if precision else "")


def _entry(analyses: AllFindings, key: str, comparison: Comparison) -> dict[str, Any]:
    entries = analyses[key]["entries"] if key in analyses else []
    return next((entry for entry in entries if entry["task"] == comparison["task"]), {})
