"""From the `resampling` of a study or an entry to the scheme of each data set."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from foldwise.config.merge import without_keys
from foldwise.data.dataset import Dataset
from foldwise.limits import Limits
from foldwise.resampling.forms import GIVEN, long_form
from foldwise.resampling.given import OwnDesign, with_own_splits, written_splits
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.schemes import parse_resampling
from foldwise.resampling.schemes.loo import LeaveOneOut
from foldwise.study.evaluations import check_fits
from foldwise.study.instantiate import instantiate
from foldwise.validation import validate

_SPLITTERS = "sklearn.model_selection"


def parse_design(given: Any, where: str) -> Scheme:
    """Return the scheme that a name, settings, a number of folds, a splitter or index pairs stand for."""
    given = long_form(given)
    if not isinstance(given, Mapping) or given.get("name") != GIVEN:
        return parse_resampling(given, where)
    design = validate(OwnDesign, without_keys(given, "name"), where)
    return design.model_copy(update={"splitter": instantiate(design.splitter, where)})


def apply_design(scheme: Scheme, dataset: Dataset, seed: int, limits: Limits) -> tuple[Dataset, Scheme]:
    """Return the data set and the scheme to draw its splits from. Only a user's own design changes them."""
    if not isinstance(scheme, OwnDesign):
        return dataset, scheme
    if (
        _written_splitter(scheme.splitter) == {"_target_": f"{_SPLITTERS}.LeaveOneOut"}
        and dataset.groups is None
    ):
        return dataset, LeaveOneOut()  # the same splits, in linear memory
    return with_own_splits(scheme, dataset, seed, lambda splits: check_fits(splits, limits))


def written_design(design: OwnDesign, dataset: Dataset | None) -> dict[str, Any] | None:
    """Return `design` for study.yaml: a splitter that can be built again, or else the splits of `dataset`."""
    if splitter := _written_splitter(design.splitter):
        return {"name": GIVEN, "splitter": splitter}
    return None if dataset is None else {"name": GIVEN, "splits": written_splits(dataset)}


def _written_splitter(splitter: Any) -> dict[str, Any] | None:
    """Return one of scikit-learn's own splitters as a `_target_`, if all its parameters are plain values."""
    kind = type(splitter)
    if not kind.__module__.startswith(_SPLITTERS):
        return None
    known = vars(splitter) | getattr(splitter, "cvargs", {})  # where a repeated one keeps n_splits
    given = {name: known.get(name, ...) for name in inspect.signature(kind).parameters}
    if not all(isinstance(value, int | float | None) for value in given.values()):
        return None
    return {"_target_": f"{_SPLITTERS}.{kind.__name__}", **given}
