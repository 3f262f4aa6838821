"""Which fits a study needs, and which of them the cache already has."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from foldwise.engine.cache import Cache
from foldwise.engine.rows import split_key
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.work import Setup
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.study.evaluations import Evaluation
from foldwise.study.study import Study


@dataclass(eq=False)
class CasePlan:
    """The fits of one data set. `outcomes[model][split]` is None while that fit is still to do."""

    case: Evaluation
    setup: Setup
    outcomes: list[list[FitResult | None]]

    @cached_property
    def split_keys(self) -> list[bytes]:
        return [split_key(self.setup, split) for split in self.case.splits]

    @cached_property
    def cell_keys(self) -> list[str]:
        return [cell_key(self.setup, model) for model in self.case.models]

    def count(self, *statuses: str | None) -> int:
        """The outer fits that have one of `statuses`, where None is "to do"."""
        outer = [split.role == "outer" for split in self.case.splits]
        return sum(
            (outcome and outcome.status) in statuses
            for of_model in self.outcomes
            for outcome, is_outer in zip(of_model, outer, strict=True)
            if is_outer
        )


def make_plan(study: Study, cache: Cache | None) -> list[CasePlan]:
    plans = []
    for case in study.cases:
        setup = Setup(
            fingerprint=case.dataset.fingerprint,
            resampling=case.resampling,
            metric=case.metric,
            context=case.context,
            seed=study.settings.seed,
            change=case.change,
            share=study.settings.share,
            kernel_mb=study.limits.kernel_mb,
        )
        plan = CasePlan(case, setup, [[None] * len(case.splits) for _ in case.models])
        if cache is not None:
            _fill_from(cache, plan)
        plans.append(plan)
    return plans


def _fill_from(cache: Cache, plan: CasePlan) -> None:
    wanted = set(plan.split_keys)
    for position, cell in enumerate(plan.cell_keys):
        kept = cache.read(cell, wanted)
        usable = {key: outcome for key, outcome in kept.items() if outcome.alone or plan.setup.share}
        plan.outcomes[position] = [usable.get(key) for key in plan.split_keys]


def cell_key(setup: Setup, model: Model) -> str:
    """Everything but the split that a fit depends on. Costs and the metric count only where they decide."""
    parts: list[object] = [setup.fingerprint, model.key]
    if setup.change is not None:
        parts.append([setup.change.kind, float(setup.change.level), setup.resampling.name])
    if model.is_tuned:
        parts.append(setup.resampling.name)
    metric = (model.tuning_metric or setup.metric) if model.candidates else None
    if metric is not None:
        parts += [metric.name, metric.source and digest(metric)]
        if metric.pooled_with:  # that decides when the candidates' scores are pooled
            parts.append(metric.pooled_with.name)
    if metric is not None or model.decision is not None:
        parts.append(setup.context.positive)
    if (model.decides_by_cost or (metric and metric.uses_costs)) and setup.context.costs is not None:
        parts.append(setup.context.costs.tolist())
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def shared_work(plans: list[CasePlan]) -> Counter[str]:
    """For each kind of sharing, the outer fits that it is expected to serve."""
    served: Counter[str] = Counter()
    for plan in plans:
        models, split = plan.case.models, plan.case.splits[0]
        splits = sum(one.role == "outer" for one in plan.case.splits)
        plain = [model for model in models if not model.is_tuned]
        for shortcut, members in group_models(plain, split, plan.setup):
            if shortcut is not None:
                served[shortcut.description] += len(members) * splits
        for model in models:
            shortcuts = {shortcut for shortcut, _ in group_models(model.candidates, split, plan.setup)}
            for shortcut in shortcuts:
                if shortcut is not None and shortcut.fewest > 1:
                    served[f"{shortcut.description}, while tuning"] += splits
        alike = Counter(model.preparation for model in plain)
        if plan.setup.share and (together := sum(size for size in alike.values() if size > 1)):
            served["imputing, encoding and scaling once a split"] += together * splits
    return served
