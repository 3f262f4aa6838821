"""The phrases of a verdict. It is one plain sentence, and never takes "not significant" for "equal"."""

from __future__ import annotations

from collections.abc import Sequence

from foldwise.comparison.ranking import Ranking
from foldwise.formatting import count, join_names
from foldwise.resampling.split_tests import StatisticalTest

MAX_NAMES = 6


def have(names: Sequence[str]) -> str:
    """Return 'a has' or 'a and b have'."""
    return f"{join_names(names, MAX_NAMES)} {'has' if len(names) == 1 else 'have'}"


def lead(ranking: Ranking, what: str) -> str:
    """Return a phrase such as 'lda has the best accuracy (0.98)'."""
    leaders = ranking.leaders
    return f"{join_names(leaders, MAX_NAMES)} {'has' if len(leaders) == 1 else 'tie for'} the best {what}"


def findings(ranking: Ranking, test: StatisticalTest, tests: int) -> str:
    """Return what so many `tests` say of the control, or else of the best model."""
    spec = ranking.spec
    subject = spec.control if spec.control in ranking.ranked else ranking.ranked[0]
    won, tied, lost = ranking.against(subject)
    clauses = [
        f"{phrase} {join_names(names, MAX_NAMES)}"
        for phrase, names in (
            ("is significantly better than", won),
            ("is significantly worse than", lost),
            ("cannot be told apart from", tied),
        )
        if names
    ]
    name = "it" if ranking.leaders == [subject] else subject
    if subject == spec.control and name != "it":
        name = f"the control, {subject},"
    adjusted = f", Holm over {count(tests, 'pair')}" if tests > 1 else ""
    return f"{name} {', and '.join(clauses)} ({test.title}{adjusted}, alpha {spec.alpha:g})"
