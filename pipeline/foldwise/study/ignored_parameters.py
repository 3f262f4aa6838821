"""Parameters that LightGBM and XGBoost accept and then ignore. Their presets silence their own warnings."""

from __future__ import annotations

import re
import warnings
from functools import cache
from typing import Any

from foldwise.data.dataset import Notice
from foldwise.formatting import join_names
from foldwise.models.row_arguments import last_step
from foldwise.study.estimators import library_of


def ignored_parameter_notices(estimator: Any, where: str) -> list[Notice]:
    """Warn of each parameter that has no effect. A library that cannot be asked gives no warning."""
    estimator = last_step(estimator)
    library, messages = library_of(estimator), []
    if library not in _UNKNOWN_NAMES:
        return []
    try:
        unknown = _UNKNOWN_NAMES[library](estimator)
    except Exception:
        unknown = []
    if unknown:
        messages.append(f"{type(estimator).__name__} ignores {join_names(unknown)}. Check the name.")
    if library == "lightgbm" and _samples_in_vain(estimator.get_params()):
        messages.append("LightGBM ignores subsample while subsample_freq is 0. Set subsample_freq: 1.")
    return [Notice("warning", "ignored_parameter", f"{where}: {message}") for message in messages]


def _unknown_to_lightgbm(estimator: Any) -> list[str]:
    return sorted(estimator.get_params().keys() - _lightgbm_names())


@cache
def _lightgbm_names() -> set[str]:
    from lightgbm import LGBMModel
    from lightgbm.basic import _ConfigAliases

    aliases = _ConfigAliases._get_all_param_aliases()
    return {*LGBMModel().get_params(), *aliases, *(name for names in aliases.values() for name in names)}


def _unknown_to_xgboost(estimator: Any) -> list[str]:
    """It has no list of them, and names them as it configures a booster."""
    import xgboost

    if not (further := getattr(estimator, "kwargs", None)):
        return []
    settings = estimator.get_xgb_params() | {"num_feature": 1, "verbosity": 1, "validate_parameters": True}
    with warnings.catch_warnings(record=True, action="always") as caught, xgboost.config_context(verbosity=1):
        xgboost.Booster(settings).save_config()
    said = " ".join(str(warning.message) for warning in caught if "not used" in str(warning.message))
    return sorted(further.keys() & re.findall(r'"(\w+)"', said))


def _samples_in_vain(settings: dict[str, Any]) -> bool:
    shares = (settings.get(name) for name in ("subsample", "bagging_fraction"))
    is_on = settings.get("subsample_freq") or settings.get("bagging_freq")
    return not is_on and any(isinstance(share, float) and share < 1 for share in shares)


_UNKNOWN_NAMES = {"lightgbm": _unknown_to_lightgbm, "xgboost": _unknown_to_xgboost}
