"""Every shortcut, and which models each one takes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import astuple
from functools import lru_cache

from foldwise.engine.shortcuts import boosters, ensembles, forests, kernels, leave_one_out, neighbors
from foldwise.engine.shortcuts.shortcut import Shortcut
from foldwise.engine.work import FitContext
from foldwise.models.model import Model, Preparation
from foldwise.resampling.split import Split

# A model goes to the first that covers it.
SHORTCUTS = (
    neighbors.SHORTCUT,
    kernels.SHORTCUT,
    forests.SHORTCUT,
    ensembles.SHORTCUT,
    boosters.SHORTCUT,
    leave_one_out.SHORTCUT,
)
# Shortcuts equal plain fits on data with these fields of RowData. Given another, one steps aside
# unless that is among its own `row_fields`.
KNOWN_ROW_FIELDS = frozenset({"y", "groups", "time", "score_weight", "valid"})

Group = tuple[Shortcut | None, list[int]]


def group_models(models: Sequence[Model], split: Split, context: FitContext) -> list[Group]:
    """Return the models' positions, in groups that share work or else singly, in order of preprocessing."""
    by_key: dict[tuple[Shortcut, Preparation, Hashable], list[int]] = {}
    groups: list[Group] = []
    for position, model in enumerate(models):
        shortcut, key = _first_shortcut(model, split, context)
        if shortcut is None or (shortcut.keeps_time and context.is_timed(split)):
            groups.append((None, [position]))
        else:
            by_key.setdefault((shortcut, model.preparation, key), []).append(position)
    for (shortcut, _, _), members in by_key.items():
        groups += (
            [(shortcut, members)] if len(members) >= shortcut.min_models else [(None, [i]) for i in members]
        )
    return sorted(groups, key=lambda group: _order(models[group[1][0]].preparation))


def needs_time(model: Model, split: Split, context: FitContext) -> bool:
    """Return whether this fit must have a time, because a shortcut serves the model on the other splits."""
    shortcuts = (_first_shortcut(one, split, context)[0] for one in model.candidates or (model,))
    return context.is_timed(split) and all(shortcut and shortcut.keeps_time for shortcut in shortcuts)


def typical_split(splits: Sequence[Split]) -> str | None:
    """Return the fingerprint of the split to time: the first scored one nearest to the mean training size.

    Other models' times are means over all splits, and the first split of a time series is its smallest.
    """
    scored = [split for split in splits if split.is_scored]
    if not scored:
        return None
    mean = sum(split.train_size for split in scored) / len(scored)
    return min(scored, key=lambda split: abs(split.train_size - mean)).fingerprint


def _first_shortcut(model: Model, split: Split, context: FitContext) -> tuple[Shortcut | None, Hashable]:
    for shortcut in SHORTCUTS if _allows_shortcuts(split, context) and _is_open_to_shortcuts(model) else ():
        if (key := _group_key(shortcut, model, split, context)) is not None:
            return shortcut, key
    return None, None


def _group_key(shortcut: Shortcut, model: Model, split: Split, context: FitContext) -> Hashable | None:
    """A shortcut that cannot read an estimator, as after a change in scikit-learn, steps aside."""
    if not context.row_fields <= KNOWN_ROW_FIELDS | shortcut.row_fields:
        return None
    try:
        return shortcut.group_key(model, split, context)
    except Exception:
        return None


def _allows_shortcuts(split: Split, context: FitContext) -> bool:
    # A probe needs the model's own fit, which a shortcut may never make. Inner fits are not probed.
    is_probed = context.probes and split.role != "inner"
    return context.share and not is_probed


def _is_open_to_shortcuts(model: Model) -> bool:
    if model.candidates or model.early_stopping:
        return False
    return model.preparation.encode != "none" and model.labels is None


@lru_cache(maxsize=256)
def _order(preparation: Preparation) -> tuple[object, ...]:
    return astuple(preparation)
