"""Which fits carry the probe for `importance`, and what becomes of a score when the probe fails."""

from __future__ import annotations

from collections.abc import Sequence

from foldwise.engine.importance import PermuteInputs
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.store import Fit, FitStore
from foldwise.predictions import FitResult
from foldwise.results.importance import ProbedFits
from foldwise.study.evaluations import Evaluation
from foldwise.study.importance import inputs_of_model

Results = dict[Fit, FitResult]


class ImportanceFits:
    """The probed twins of a study's outer fits.

    A twin takes the place of its fit. One that shares a shortcut is done both ways, so that its score stays.
    """

    def __init__(self, store: FitStore) -> None:
        self._twins: dict[Fit, Fit] = {}
        self._replaced: set[Fit] = set()  # those that are not done themselves, unless their twin fails
        for evaluation in store.study.evaluations:
            self._add(store, evaluation)

    def among(self, fits: Sequence[Fit]) -> list[Fit]:
        """Return `fits` with the twins, and without those that a twin replaces."""
        return [*(fit for fit in fits if fit not in self._replaced), *self._twins.values()]

    def pass_on_scores(self, results: Results) -> None:
        """Give each replaced fit the result of its twin, if that has succeeded."""
        for fit in self._replaced:
            if (result := results.get(self._twins[fit])) is not None and result.status == "ok":
                results[fit] = result

    def failed(self, results: Results) -> tuple[set[Fit], list[Fit]]:
        """Return the twins that failed, and the fits that must now be done without the probe."""
        failed = {fit: twin for fit, twin in self._twins.items() if results[twin].status != "ok"}
        return set(failed.values()), [fit for fit in failed if fit in self._replaced]

    def findings(self, evaluation: Evaluation, results: Results) -> dict[str, ProbedFits]:
        """Return the probed fits of each model, by its name."""
        found = {}
        for model in evaluation.models:
            twins = (self._twins.get(Fit(evaluation, model, split)) for split in evaluation.splits)
            if evaluation.importance and (fits := [results[twin] for twin in twins if twin]):
                inputs = inputs_of_model(model, evaluation.dataset)
                found[model.name] = ProbedFits(evaluation.importance, inputs, fits)
        return found

    def _add(self, store: FitStore, evaluation: Evaluation) -> None:
        if evaluation.importance is None:
            return
        probe = PermuteInputs.of(evaluation.importance, evaluation.context, store.study.settings.seed)
        models = [model for model in evaluation.models if inputs_of_model(model, evaluation.dataset)]
        untuned = [model for model in evaluation.models if not model.is_tuned]
        for split in (split for split in evaluation.splits if split.role == "outer"):
            groups = group_models(untuned, split, store.context(evaluation, ()))
            sharing = {untuned[i] for shortcut, members in groups if shortcut is not None for i in members}
            for fit in (Fit(evaluation, model, split) for model in models):
                self._twins[fit] = fit._replace(probes=(probe,))
                if fit.model not in sharing:
                    self._replaced.add(fit)
