"""What a comparison asks, and how the models rank once their pairs have been tested."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.scoring.inference import Pairs
from foldwise.stats.multiple import holm, unseparated_groups
from foldwise.stats.ranks import as_gains, average_ranks


@dataclass(frozen=True, eq=False)
class ComparisonSpec:
    """The models to compare, and the standard by which to compare them."""

    models: list[str]
    metric: str
    higher_is_better: bool
    scale_dependent: bool = False
    task: str | None = None
    alpha: float = 0.05
    control: str | None = None
    rope: float | None = None
    seed: int = 0
    percent: bool = False  # for the sentences
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of the metric
    with_hidden: ComparisonSpec | None = None  # if a report hides models: the same, with those too

    @property
    def whole(self) -> ComparisonSpec:
        """The spec whose pairs are adjusted together. Hiding a model must not make a test more lenient."""
        return self.with_hidden or self

    @cached_property
    def shown(self) -> np.ndarray:
        """Which of `whole.models` are among `models`."""
        return np.isin(self.whole.models, self.models)

    def adjust(self, p: np.ndarray) -> np.ndarray:
        """Return Holm's p for each of `pairs`, from `p` for each of `whole.pairs`.

        A control's pairs are adjusted as a family of their own. The other pairs keep the adjustment over
        all pairs, so that naming a control does not hide the differences among the other models.
        """
        whole, shown, adjusted = self.whole, self.shown, holm(p)
        adjusted[whole.reported] = holm(p[whole.reported])
        return adjusted[shown[whole.pairs.a] & shown[whole.pairs.b]]

    @cached_property
    def pairs(self) -> Pairs:
        """All pairs of models. The control, if any, is always an `a`."""
        a, b = np.triu_indices(len(self.models), k=1)
        if self.control is None:
            return Pairs(a, b)
        swapped = b == self.models.index(self.control)
        return Pairs(np.where(swapped, b, a), np.where(swapped, a, b))

    @cached_property
    def reported(self) -> np.ndarray:
        """The positions in `pairs` of those to report: all, or those of the control."""
        if self.control is None:
            return np.arange(len(self.pairs.a))
        return np.flatnonzero(self.pairs.a == self.models.index(self.control))

    def gains(self, scores: np.ndarray) -> np.ndarray:
        """Return `scores` turned so that more is better, with -inf for a missing one."""
        return as_gains(scores, self.higher_is_better)

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        """Return ranks along the last axis: 1 for the best, and the worst for a missing score."""
        return average_ranks(-self.gains(scores))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The order of the models, and which of them differ significantly."""

    spec: ComparisonSpec
    order: list[int]  # the positions of the models that have a score, best first
    ranks: np.ndarray  # by position: 1 is best, and ties share a rank
    p_holm: np.ndarray  # for each of `spec.pairs`
    beats: np.ndarray  # [i, j]: model i is significantly better than model j

    @classmethod
    def of(cls, spec: ComparisonSpec, ranks: np.ndarray, p: np.ndarray, a_leads: np.ndarray) -> Ranking:
        """Rank the models. `ranks` is NaN without a score; `p` follows `spec.whole.pairs`."""
        p_holm = spec.adjust(p)
        a, b = spec.pairs
        beats = np.zeros((len(ranks), len(ranks)), dtype=bool)
        significant = p_holm <= spec.alpha
        beats[a, b] = significant & a_leads
        beats[b, a] = significant & ~a_leads
        order = np.argsort(ranks, kind="stable")[: np.count_nonzero(~np.isnan(ranks))]
        return cls(spec, order.tolist(), ranks, p_holm, beats)

    @property
    def ranked(self) -> list[str]:
        """The models that have a score, best first."""
        return self._names(self.order)

    @property
    def leaders(self) -> list[str]:
        """The best, and those tied with it."""
        return self._names([model for model in self.order if self.ranks[model] == self.ranks[self.order[0]]])

    @property
    def not_separated_from_best(self) -> list[str]:
        """The models that the best does not beat, itself included."""
        return self._names([model for model in self.order if not self.beats[self.order[0], model]])

    @property
    def better_than_best(self) -> list[str]:
        """Models significantly better than the top-ranked one, as when the test uses another statistic."""
        return self._names([model for model in self.order if self.beats[model, self.order[0]]])

    @property
    def may_be_best(self) -> list[str]:
        """The models beaten neither by the top-ranked one nor by the first that the test puts ahead of it."""
        best = self.order[:1]
        leaders = [*best, *[model for model in self.order if self.beats[model, best].any()][:1]]
        return self._names([model for model in self.order if not self.beats[leaders, model].any()])

    @property
    def groups(self) -> list[list[str]]:
        """The largest sets of models in which no pair differs significantly."""
        separated, ranked = (self.beats | self.beats.T)[np.ix_(self.order, self.order)], self.ranked
        return [[ranked[place] for place in group] for group in unseparated_groups(separated)]

    def against(self, model: str) -> tuple[list[str], list[str], list[str]]:
        """Return the models that `model` beats, is not significantly different from, and loses to."""
        own = self.spec.models.index(model)
        outcome = self.beats[own].astype(int) - self.beats[:, own]
        others = [other for other in self.order if other != own]
        won, tied, lost = ([other for other in others if outcome[other] == sign] for sign in (1, 0, -1))
        return self._names(won), self._names(tied), self._names(lost)

    def pair_columns(self) -> dict[str, list[str] | list[str | None]]:
        """Return `a`, `b` and `winner` of each reported pair."""
        names = self.spec.models
        a, b = (side[self.spec.reported] for side in self.spec.pairs)
        winners = np.where(self.beats[a, b], a, np.where(self.beats[b, a], b, -1)).tolist()
        return {
            "a": self._names(a.tolist()),
            "b": self._names(b.tolist()),
            "winner": [None if model < 0 else names[model] for model in winners],
        }

    def _names(self, positions: list[int]) -> list[str]:
        return [self.spec.models[model] for model in positions]
