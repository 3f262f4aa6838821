"""The phrases of a verdict. It never takes "not significant" for "equal"."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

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


def contenders(ranking: Ranking, may_be_best: Sequence[str]) -> str:
    """Return which other models may be the best, and which are ruled out."""
    rivals = [model for model in may_be_best if model not in ranking.leaders]
    out = [model for model in ranking.ranked if model not in may_be_best]
    if not out:
        return "no model is ruled out as the best"
    ruled_out = f"{join_names(out, MAX_NAMES)} {'is' if len(out) == 1 else 'are'} ruled out"
    if not rivals:
        return f"{ruled_out} as the best"
    if len(out) > MAX_NAMES:
        ruled_out = f"the other {len(out):,} are ruled out"
    return f"{join_names(rivals, MAX_NAMES)} may also be the best, while {ruled_out}"


def fragility(ranking: Ranking, fragile: np.ndarray | None) -> str:
    """Return a sentence to append if a difference that the verdict calls significant is fragile."""
    if fragile is None or not fragile.any():
        return ""
    models, subject = ranking.spec.models, _subject(ranking)
    own = (fragile | fragile.T)[models.index(subject)]
    if not (others := [models[model] for model in ranking.order if own[model]]):
        return ""
    which = "difference from {} is" if len(others) == 1 else "differences from {} are"
    return (
        f" The {which.format(join_names(others, MAX_NAMES))} fragile: a check that allows for unstable "
        "predictions does not agree. To confirm, run the study with resampling=conservative_z."
    )


def _subject(ranking: Ranking) -> str:
    control = ranking.spec.control
    return control if control is not None and control in ranking.ranked else ranking.ranked[0]


def findings(ranking: Ranking, test: StatisticalTest, tests: int, *, only_significant: bool = False) -> str:
    """Return what so many `tests` say of the control, or else of the best model."""
    spec, subject = ranking.spec, _subject(ranking)
    won, tied, lost = ranking.against(subject)
    if only_significant and (won or lost):
        tied = []
    clauses = [
        f"{phrase} {join_names(names, MAX_NAMES)}"
        for phrase, names in (
            ("is significantly better than", won),
            ("is significantly worse than", lost),
            ("is not significantly different from", tied),
        )
        if names
    ]
    if only_significant and tied:
        clauses = ["is not significantly different from any other model"]
    name = "it" if ranking.leaders == [subject] and not only_significant else subject
    if subject == spec.control and name != "it":
        name = f"the control, {subject},"
    adjusted = f", Holm over {count(tests, 'pair')}" if tests > 1 else ""
    return f"{name} {', and '.join(clauses)} ({test.title}{adjusted}, alpha {spec.alpha:g})"
