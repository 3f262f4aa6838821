"""Seeding an estimator, and the same model under other seeds for `model_seeds`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.study.estimators import SEARCHES, is_estimator, library_of, parameters, parts_by_prefix

SEED_RANGE = 2**32


def _has_random_solver(estimator: Any) -> bool:
    return estimator.solver in ("sag", "saga", "liblinear")


# When these classes of scikit-learn use their `random_state`. Any other is taken to use it always.
_USES_SEED: dict[str, Callable[[Any], bool]] = {
    "DummyClassifier": lambda estimator: estimator.strategy in ("stratified", "uniform"),
    **dict.fromkeys(("SVC", "NuSVC"), lambda estimator: estimator.probability not in (False, "deprecated")),
    **dict.fromkeys(("LinearSVC", "LinearSVR"), lambda estimator: estimator.dual is not False),
    **dict.fromkeys(("Lasso", "ElasticNet"), lambda estimator: estimator.selection == "random"),
    **dict.fromkeys(("LogisticRegression", "RidgeClassifier"), _has_random_solver),
    "Ridge": _has_random_solver,
}


def further_seeds(seed: int, model_seeds: int | None) -> tuple[int, ...]:
    """Return the seeds after the study's own. A larger `model_seeds` only adds to them."""
    return tuple((int(seed) + step) % SEED_RANGE for step in range(1, model_seeds or 1))


def seed_estimator(estimator: Any, seed: int) -> tuple[str, ...]:
    """Set every `random_state` that is unset, at any depth. Return the paths of those that can matter."""
    parts = parts_by_prefix(estimator)
    unset = [path for path, value in parameters(estimator, "random_state") if value is None]
    unset += [f"{prefix}random_state" for prefix, part in parts.items() if _has_unlisted_seed(part)]
    unset += [
        path
        for path, splitter in parameters(estimator, "cv")
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True)
    ]
    _set_seeds(estimator, unset, seed)
    return tuple(path for path in unset if _can_matter(path, parts))


def is_randomised(model: Model) -> bool:
    """Return whether another seed may change the model: it has one that the user left unset, and uses it."""
    return any(one.seed_paths for one in model.candidates or (model,))


def reseeded(model: Model, seed: int) -> Model:
    """Return the model with another seed. Its candidates and inner splits stay those of the study's seed."""
    estimator = clone(model.estimator) if model.seed_paths else model.estimator
    _set_seeds(estimator, model.seed_paths, seed)
    candidates = tuple(reseeded(candidate, seed) for candidate in model.candidates)
    model = model.with_later_candidates(lambda candidate: reseeded(candidate, seed))
    return replace(model, estimator=estimator, candidates=candidates, key=digest([model.key, "seed", seed]))


def _set_seeds(estimator: Any, paths: Iterable[str], seed: int) -> None:
    for path in paths:
        if path.endswith("random_state"):
            estimator.set_params(**{path: seed})
        else:  # a splitter is not an estimator, so set_params misses it
            estimator.get_params()[path].random_state = seed


def _has_unlisted_seed(part: Any) -> bool:
    """CatBoost lists only the parameters that are set."""
    is_catboost = is_estimator(part) and library_of(part) == "catboost"
    return is_catboost and not part.get_params().keys() & {"random_state", "random_seed"}


def _can_matter(path: str, parts: Mapping[str, Any]) -> bool:
    prefix = path.removesuffix("random_state")
    owner = parts.get(prefix)
    # A search around it may try settings under which the seed is used.
    is_searched = any(
        prefix.startswith(outer) and any(hasattr(part, name) for name in SEARCHES)
        for outer, part in parts.items()
    )
    rule = _USES_SEED.get(type(owner).__name__) if library_of(owner) == "sklearn" else None
    return rule is None or is_searched or rule(owner)
