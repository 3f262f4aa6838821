"""Which models stop early, and what is refused or said about that before any fit."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError
from foldwise.formatting import join_names
from foldwise.models.early_stopping import booster_of
from foldwise.models.model import EarlyStopping, Model
from foldwise.models.row_arguments import last_step
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.split import Split
from foldwise.resampling.stopping import stops_on_valid_rows
from foldwise.study.estimators import is_estimator, library_of

_AUTO_STOPPING_ROWS = 10_000  # with more, histogram boosting stops early unless told not to


def stopping_of(asked: EarlyStopping | None, estimator: Any, where: str) -> EarlyStopping | None:
    """Return a model's early stopping: its own setting, or what the estimator's parameters ask for."""
    final = last_step(estimator)
    if booster_of(final) is None:
        _refuse_other(asked, estimator, where)
        return None
    name, rounds = _own_setting(final)
    if asked and name:
        raise InputError(
            f"{where} has both early_stopping and the estimator's {name}. Take {name} out, and write "
            f"early_stopping: {{rounds: {rounds}}}."
        )
    stopping = EarlyStopping(rounds=rounds) if name else asked
    if stopping and (reason := _why_it_cannot_stop(final)):
        raise InputError(f"{where} cannot stop early, since {reason}. Leave out {name or 'early_stopping'}.")
    return stopping


def stopping_notices(models: Sequence[Model], outer: Scheme, dataset: Dataset, first: Split) -> list[Notice]:
    """Say where a role column's valid rows take the place of `fraction`."""
    names = [model.name for model in models if any(m.early_stopping for m in (model, *model.candidates))]
    if not names or not stops_on_valid_rows(outer, dataset, first.train):
        return []
    message = (
        f"For {join_names(names)}, early stopping watches the valid rows. Its `fraction` applies only to the "
        "inner fits of tuning, which are scored on those."
    )
    return [Notice("note", "early_stopping", message)]


def own_stopping_notices(model: Model, dataset: Dataset, to_keep: str, where: str) -> list[Notice]:
    """Warn of an estimator that stops on rows that it draws at random, which would not keep `to_keep`."""
    for one in model.candidates or (model,) if to_keep else ():
        final = last_step(one.estimator)
        if not one.early_stopping and _stops_on_random_rows(final, dataset.rows):
            remedy = "Give the model early_stopping: {rounds: 10}" if booster_of(final) else "Turn that off"
            message = (
                f"{where} stops early on rows that it draws itself, where foldwise cannot keep {to_keep}. "
                f"The scores are honest, but it may stop too late. {remedy}."
            )
            return [Notice("warning", "own_early_stopping", message)]
    return []


def _stops_on_random_rows(estimator: Any, rows: int) -> bool:
    if library_of(estimator) != "sklearn":
        return False
    settings = estimator.get_params(deep=False)
    stops = settings.get("early_stopping", settings.get("n_iter_no_change"))
    return bool(
        settings.get("validation_fraction") and (rows > _AUTO_STOPPING_ROWS if stops == "auto" else stops)
    )


def _own_setting(estimator: Any) -> tuple[str, int]:
    """Return the parameter by which a library's estimator asks for rows to stop on, and its value."""
    booster, settings = booster_of(estimator), estimator.get_params()
    if booster is not None and not settings.get("eval_fraction"):  # with that, CatBoost draws them itself
        for name in booster.own_settings:
            rounds = settings.get(name)
            if isinstance(rounds, Integral) and not isinstance(rounds, bool) and int(rounds) > 0:
                return name, int(rounds)
    return "", 0


def _why_it_cannot_stop(estimator: Any) -> str:
    settings = estimator.get_params()
    if type(estimator).__name__.startswith("XGBRF"):
        return "a random forest has a single round"
    for name in ("boosting_type", "boosting", "booster"):
        if settings.get(name) in ("dart", "gblinear"):
            return f"under {name}: {settings[name]} later rounds change the earlier ones"
    for name in ("use_best_model", "early_stopping"):
        if settings.get(name) is False:
            return f"its estimator has {name}: false"
    return ""


def _refuse_other(asked: EarlyStopping | None, estimator: Any, where: str) -> None:
    """Refuse early stopping for an estimator that is not a booster, or that hides one from foldwise."""
    final = last_step(estimator)
    parts = [part for part in final.get_params().values() if is_estimator(part)]
    inside = [part for part in parts if booster_of(part)]
    kind = type(final).__name__
    instead = (
        f"foldwise cannot hand rows to stop on to the {{}} inside {kind}. Make that the model's estimator, "
        "with `tune`, `calibrate` or `steps` for the rest"
    )
    if asked and inside:
        raise InputError(f"{where}: {instead.format(type(inside[0]).__name__)}; or leave out early_stopping.")
    if asked:
        own = "early_stopping" in final.get_params()
        raise InputError(
            f"{where}: early_stopping is for LightGBM, XGBoost, CatBoost and the preset boosting, which take "
            f"rows to stop on, and {kind} is not one of them. "
            + ("For its own, write estimator: {early_stopping: true}." if own else "Leave it out.")
        )
    # A wrapper of the user's own may supply the rows, and CatBoost runs without them.
    if all(library_of(part) == "sklearn" or part in inside for part in (final, *parts)):
        for part in inside:
            if (name := _own_setting(part)[0]) and library_of(part) != "catboost":
                raise InputError(f"{where}: {instead.format(type(part).__name__)}; or leave out {name}.")
