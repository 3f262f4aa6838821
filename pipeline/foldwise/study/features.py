"""Checking the models' features against the data sets' columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError, suggest
from foldwise.formatting import join_names
from foldwise.models.features import names_of
from foldwise.models.fingerprint import digest
from foldwise.models.frames import own_columns
from foldwise.models.model import Model


def check_features(
    models: Sequence[Model], dataset: Dataset, all_datasets: Sequence[Dataset]
) -> list[Notice]:
    """Refuse a name that no data set has, and a model without inputs. Warn of names that only others have."""
    choices = {
        part.preparation: model.name
        for model in reversed(models)
        for part in (model, *model.candidates)
        if part.preparation.features
    }
    absent: set[str] = set()
    for preparation, name in choices.items():
        features, is_raw = preparation.features, preparation.encode == "none"
        named = {*features.keep, *features.drop}
        lacking = named - _names(dataset, is_raw)
        if unknown := lacking and lacking.difference(*(_names(other, is_raw) for other in all_datasets)):
            raise InputError(
                f"Model {name!r}: its features name {min(unknown)!r}, which is not an input of "
                f"{dataset.name!r}. {suggest(min(unknown), sorted(_names(dataset, is_raw)))}"
            )
        if not features.positions(dataset.columns) and not (is_raw and own_columns(dataset, preparation)):
            raise InputError(
                f"Model {name!r}: its features ({features}) leave no input of {dataset.name!r}. "
                "Keep at least one; the model `dummy` is the one without inputs."
            )
        absent |= lacking
    message = (
        f"Features name {join_names(sorted(absent))}, which these data lack, so that changes nothing here."
    )
    return [Notice("warning", "absent_features", message)] if absent else []


def _names(dataset: Dataset, is_raw: bool) -> set[str]:
    names = {name for column in dataset.columns for name in names_of(column)}
    return names | set(map(str, dataset.frame)) if is_raw and dataset.frame is not None else names


def given_noise(model: Model, dataset: Dataset, count: int) -> Model:
    """Return the model with the last `count` inputs, which are noise attributes, among those that it keeps.

    Without them it would look immune to noise.
    """
    preparation = model.preparation
    if count and preparation.pairwise:
        raise InputError(f"Model {model.name!r} takes a precomputed kernel, so leave out noise.attributes.")
    if count:
        model = model.with_later_candidates(lambda candidate: given_noise(candidate, dataset, count))
    if not count or not any(part.preparation.features.keep for part in (model, *model.candidates)):
        return model
    if keep := preparation.features.keep:
        keep += tuple(column.name for column in dataset.columns[-count:])
        preparation = replace(preparation, features=replace(preparation.features, keep=keep))
    candidates = tuple(given_noise(candidate, dataset, count) for candidate in model.candidates)
    return replace(model, preparation=preparation, candidates=candidates, key=digest([model.key, count]))
