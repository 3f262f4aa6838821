"""What a study settles from the inner splits before any fit: their description, and what fits in them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from foldwise.data.dataset import Notice
from foldwise.errors import InputError
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.resampling.draw import describe_inner_splits, inner_splits
from foldwise.resampling.split import Split
from foldwise.study.evaluations import Evaluation

NEIGHBORS = "n_neighbors"  # the one parameter of the presets' spaces that fails above the number of rows
SPLITS_EXAMINED = 20


def inner_phrases(evaluations: Sequence[Evaluation]) -> dict[str, tuple[str, ...]]:
    """Return the inner splits on which each model's hyperparameters are chosen, in words, each kind once."""
    phrases: dict[str, tuple[str, ...]] = {}
    for evaluation in evaluations:
        by_scheme: dict[str, list[str]] = {}
        for model in evaluation.models:
            if model.candidates and not evaluation.record.variant:
                if (scheme := repr(model.inner)) not in by_scheme:
                    by_scheme[scheme] = _describe(evaluation, model)
                phrases[model.name] = tuple(dict.fromkeys([*phrases.get(model.name, ()), *by_scheme[scheme]]))
    return phrases


def _describe(evaluation: Evaluation, model: Model) -> list[str]:
    dataset, phrases = evaluation.dataset, []
    for split in _smallest_splits(evaluation):
        with suppress(InputError):  # that fit will fail, and say why
            phrases.append(describe_inner_splits(model.inner, evaluation.resampling, dataset, split.train))
    return phrases


def _smallest_splits(evaluation: Evaluation) -> list[Split]:
    """Return the splits with the fewest training rows, and the one with the most."""
    by_size = sorted(evaluation.splits, key=lambda split: split.train_size)
    return [*by_size[:-1][:SPLITS_EXAMINED], by_size[-1]]


def with_spaces_that_fit(evaluation: Evaluation, seed: int) -> Evaluation:
    """Take out of `tune: auto` the numbers of neighbours that are too many for the inner training sets."""
    models, notices = list(evaluation.models), []
    for position, model in enumerate(models):
        if not (model.search and model.search.is_auto):
            continue
        counts = {candidate.setting.get(NEIGHBORS, 0) for candidate in model.candidates}
        if not any(counts):
            continue
        most = max(min(counts), _fewest_inner_rows(evaluation, model, seed) // 2)
        if most < max(counts):
            models[position] = _with_neighbors_up_to(most, model)
            message = f"Model {model.name!r} tries no more than {most} neighbours, since the rows are few."
            notices.append(asdict(Notice("note", "narrowed_search", message)))
    if not notices:
        return evaluation
    record = replace(evaluation.record, notices=(*evaluation.record.notices, *notices))
    return replace(evaluation, record=record, models=tuple(models))


def _fewest_inner_rows(evaluation: Evaluation, model: Model, seed: int) -> int:
    dataset, change, sizes = evaluation.dataset, evaluation.change, []
    for split in _smallest_splits(evaluation):
        share = change.train_size(split) / split.train_size if change else 1
        with suppress(InputError):
            train = split.train
            inner = inner_splits(model.inner, evaluation.resampling, dataset, train, dataset.y[train], seed)
            sizes.append(int(share * min(one.train_size for one in inner)))
    return min(sizes, default=dataset.rows)


def _with_neighbors_up_to(most: int, model: Model) -> Model:
    assert model.search is not None
    search = model.search
    candidates = tuple(one for one in model.candidates if one.setting[NEIGHBORS] <= most)
    if search.method != "tpe":
        search = replace(search, draws=len(candidates))
    elif isinstance(values := search.space[NEIGHBORS], list):
        search = replace(search, space={**search.space, NEIGHBORS: [k for k in values if k <= most]})
    key = digest([model.key, "up to", max(one.setting[NEIGHBORS] for one in candidates)])
    return replace(model, candidates=candidates, search=search, key=key)
