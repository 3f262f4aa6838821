"""Which fits a study needs, and how much work they are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from foldwise.engine.probed import ImportanceFits
from foldwise.engine.search import InnerCount, count_inner_fits
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.store import Fit, FitStore
from foldwise.engine.workload import Kind, Workload
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.results.write import DatasetFits
from foldwise.study.evaluations import Evaluation
from foldwise.study.study import Study

__all__ = ["Fit", "Plan"]


class Plan(FitStore):
    """The `fits` of a study, with the results that the cache has of them."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._importance = ImportanceFits(self)
        self.fits = self._importance.among(
            [
                Fit(evaluation, seeded, split)
                for evaluation in study.evaluations
                for split in evaluation.splits
                for model in evaluation.models
                for seeded in (model, *evaluation.reseeded[model].values())
            ]
        )
        self.pending(self.fits)
        self._importance.pass_on_scores(self.results)

    def rounds(self) -> Iterator[list[Fit]]:
        """Yield the study's fits, and then without their probe those that failed with it."""
        yield self.fits
        self._importance.pass_on_scores(self.results)
        failed, again = self._importance.failed(self.results)
        if failed:
            self.fits = [*(fit for fit in self.fits if fit not in failed), *again]
            yield again

    @cached_property
    def inner_fits(self) -> dict[Kind, InnerCount]:
        """The inner fits of the tuned fits that the cache lacks, as they stand before the study runs."""
        return count_inner_fits(self, [fit for fit in self.fits if fit not in self.results])

    @cached_property
    def workload(self) -> Workload:
        """The work that is left, inner fits included."""
        to_do = Counter(Kind.of(fit) for fit in self.fits if fit not in self.results)
        to_do.update({kind: count.planned - count.cached for kind, count in self.inner_fits.items()})
        return Workload(to_do)

    def count(self, *statuses: str | None) -> int:
        """Count the study's fits on splits that have one of `statuses`, where None is "still to do"."""
        results = (self.results.get(fit) for fit in self.fits if fit.split.role != "all")
        return sum((result and result.status) in statuses for result in results)

    def finished(self, evaluation: Evaluation) -> DatasetFits:
        """Return the results of all of an evaluation's fits, ready to be scored."""

        def of(model: Model) -> list[FitResult]:
            return [self.results[Fit(evaluation, model, split)] for split in evaluation.splits]

        fits = {model.name: of(model) for model in evaluation.models}
        by_seed = {
            model.name: {seed: of(one) for seed, one in ({self.study.settings.seed: model} | others).items()}
            for model, others in evaluation.reseeded.items()
            if others
        }
        return DatasetFits(
            evaluation.record,
            evaluation.dataset.row_data,
            evaluation.splits,
            fits,
            evaluation.source_rows,
            self._importance.findings(evaluation, self.results),
            by_seed=by_seed,
        )

    def shared_work(self) -> Counter[str]:
        """Count, for each kind of sharing, the outer fits that it is expected to serve."""
        served: Counter[str] = Counter()
        for evaluation in self.study.evaluations:
            context, first = replace(self.context(evaluation, ()), timed_split=None), evaluation.splits[0]
            splits = sum(split.role != "all" for split in evaluation.splits)
            untuned = [model for model in evaluation.models if not model.is_tuned]
            for shortcut, members in group_models(untuned, first, context):
                if shortcut is not None:
                    served[shortcut.description] += len(members) * (splits - shortcut.keeps_time)
            for model in evaluation.models:
                for shortcut in {shortcut for shortcut, _ in group_models(model.candidates, first, context)}:
                    if shortcut is not None and (shortcut.min_models > 1 or shortcut.keeps_time):
                        served[f"{shortcut.description}, while tuning"] += splits
            alike = Counter(model.preparation for model in untuned)
            if context.share and (together := sum(size for size in alike.values() if size > 1)):
                served["imputing, encoding and scaling once a split"] += together * splits
        return +served
