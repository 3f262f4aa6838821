"""The sentences of the methods paragraph on what was chosen inside each training set, and how."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from foldwise.formatting import count, join_names
from foldwise.results.records import ModelRecord
from foldwise.results.searches import describe_space

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

MAX_MODELS_NAMED = 20
_RACE = (
    "In a race the settings were scored one inner split after another, and at fixed points a setting was "
    "stopped if a one-sided paired t-test put it behind the leader"
)
_NARROWED = "Numbers of neighbours above half the rows of an inner training set were not tried"


def tuning_sentences(results: StoredResults) -> list[str]:
    """State the inner splits, the criterion, the search and its space of each tuned model."""
    tuned = [model for model in results.models.values() if model.tune]
    sentences = [
        f"The hyperparameters of {names} were chosen by resampling inside each training set{how}"
        for how, names in _names_by(tuned, _design)
    ]
    sentences += [f"For {names}, {search}" for search, names in _names_by(tuned, _search)]
    if any(model.search.get("method") == "race" for model in tuned):
        sentences.append(_RACE)
    if _noted(results, "narrowed_search"):
        sentences.append(_NARROWED)
    stopping = [model for model in results.models.values() if model.early_stopping]
    sentences += [
        f"The number of boosting rounds of {names} was chosen by early stopping{how}"
        for how, names in _names_by(stopping, _stopping)
    ]
    if stopping and (names := _noted(results, "early_stopping")):
        sentences.append(f"On {join_names(names)}, the rows marked for validation were that held-out part")
    return sentences


def _noted(results: StoredResults, code: str) -> list[str]:
    """Return the data sets that have a notice with this code."""
    return [name for name, data in results.datasets.items() if any(n["code"] == code for n in data.notices)]


def _names_by(models: Iterable[ModelRecord], phrase: Callable[[ModelRecord], str]) -> list[tuple[str, str]]:
    """Return each distinct phrase, with the names of the models that it holds for."""
    names = defaultdict(list)
    for model in models:
        names[phrase(model)].append(model.name)
    return [(text, join_names(of_text, MAX_MODELS_NAMED)) for text, of_text in names.items()]


def _design(model: ModelRecord) -> str:
    """A folder of release 1.0.0 has neither the inner splits nor the search."""
    if not model.search:
        return ""
    splits = f", using {', or '.join(model.inner_splits)}" if model.inner_splits else ""
    if len(model.inner_splits) > 1:
        splits += ", depending on the data"
    metrics = " or ".join(dict.fromkeys(model.search["metrics"].values()))
    return f"{splits}; the setting with the best {metrics} was then refitted on that training set"


def _search(model: ModelRecord) -> str:
    space = describe_space(model)
    if not model.search:
        draws = model.tuning.get("draws")
        return f"we tried {f'up to {draws:,} random' if draws else 'all'} settings of {space}"
    method, settings = model.search["method"], count(model.search["draws"], "setting")
    if method == "tpe":
        return f"Optuna's tree-structured Parzen estimator proposed {settings} of {space}"
    verb = "raced" if method == "race" else "tried"
    if model.search["exhaustive"]:
        return f"we {verb} {'each of the ' * (model.search['draws'] > 1)}{settings} of {space}"
    return f"we {verb} {settings} drawn at random from {space}"


def _stopping(model: ModelRecord) -> str:
    if model.early_stopping.get("tuned"):
        return " on a held-out part of each training set, with its settings tuned as above"
    rounds, fraction = model.early_stopping["rounds"], model.early_stopping["fraction"]
    return (
        f", after {count(rounds, 'round')} without improvement on a held-out {100 * fraction:g}% of each "
        "training set"
    )
