"""Proposing settings by the tree-structured Parzen estimator, through Optuna's ask and tell."""

from __future__ import annotations

import contextlib
import logging
import math
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from foldwise.models.model import Distribution

RANDOM_DRAWS = 10  # before it learns from the scores; Optuna's default


class Proposal(NamedTuple):
    """A setting to try."""

    values: dict[str, Any]
    trial: Any  # Optuna's

    @property
    def identity(self) -> str:
        """What tells it from the other settings of its space, even where listed values look alike."""
        return repr(sorted(self.trial.params.items()))


class Proposer:
    """One seeded Optuna study in memory. The same scores in the same order give the same proposals.

    It uses only calls that Optuna 2.10, 3 and 4 share, since Hydra's sweeper needs the first of those.
    """

    def __init__(self, space: Mapping[str, Distribution | list[Any]], seed: int, maximize: bool) -> None:
        optuna = _optuna()
        self._space, self._sign = space, -1 if maximize else 1
        with _quiet():
            sampler = optuna.samplers.TPESampler(seed=int(seed), n_startup_trials=RANDOM_DRAWS)
            self._study = optuna.create_study(sampler=sampler, direction="minimize")

    def ask(self) -> Proposal:
        """Return the next setting."""
        with _quiet():
            trial = self._study.ask()
            return Proposal({key: _suggest(trial, key, of) for key, of in self._space.items()}, trial)

    def tell(self, proposal: Proposal, score: float) -> None:
        """Note a setting's score. Without one it is the worst, so that its like is avoided."""
        with _quiet():
            self._study.tell(proposal.trial, math.inf if math.isnan(score) else self._sign * score)


def step_sizes(draws: int) -> list[int]:
    """Return how many settings to ask for in each step: the random ones at once, and then one at a time."""
    return [min(draws, RANDOM_DRAWS), *[1] * (draws - RANDOM_DRAWS)]


def _suggest(trial: Any, key: str, choices: Distribution | list[Any]) -> Any:
    if not isinstance(choices, Distribution):  # by position, since Optuna takes only plain values
        return choices[trial.suggest_categorical(key, list(range(len(choices))))]
    if choices.is_integer:
        return int(trial.suggest_int(key, int(choices.low), int(choices.high), log=choices.is_log))
    return float(trial.suggest_float(key, choices.low, choices.high, log=choices.is_log))


@cache
def _optuna() -> Any:
    """Import Optuna. Version 2 brings in its database's libraries, which log and warn as they load."""
    alembic = logging.getLogger("alembic")
    level = alembic.level
    alembic.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            import optuna
    finally:
        alembic.setLevel(level)
    return optuna


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Silence Optuna's log and warnings, and leave them as the user's own studies have them."""
    log = _optuna().logging
    level = log.get_verbosity()
    log.set_verbosity(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.set_verbosity(level)
