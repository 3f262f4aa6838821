"""A study, checked and ready to run."""

from __future__ import annotations

import hashlib
import sys
from dataclasses import dataclass
from typing import Any

from foldwise.config.schema import Execution
from foldwise.limits import Limits
from foldwise.metrics.metric import Metric
from foldwise.models.fingerprint import CORE_LIBRARIES
from foldwise.models.user_code import is_user_file
from foldwise.results.records import ModelRecord, Settings
from foldwise.study.estimators import library_of, parts_of
from foldwise.study.evaluations import Evaluation


@dataclass(frozen=True, eq=False)
class Study:
    """All that is to be fitted, and how."""

    settings: Settings
    evaluations: tuple[Evaluation, ...]
    models: tuple[ModelRecord, ...]
    extra_metrics: tuple[Metric, ...]
    left_out: dict[str, str]  # data sets and models that were named but do not run, with the reason
    execution: Execution
    limits: Limits
    text: str  # study.yaml

    @property
    def owner(self) -> str:
        """What tells this study's results folder from another's."""
        return hashlib.sha256(self.text.encode(errors="backslashreplace")).hexdigest()

    @property
    def estimators(self) -> list[Any]:
        """The unfitted estimators of all models, and of their candidates."""
        models = dict.fromkeys(model for evaluation in self.evaluations for model in evaluation.models)
        return [estimator for model in models for estimator in model.estimators]

    @property
    def packages(self) -> list[str]:
        """The installed packages that the fits depend on, by import name."""
        parts = [part for whole in self.estimators for part in parts_of(whole)]
        names = set(map(library_of, parts)) - {"__main__", *sys.stdlib_module_names}
        installed = {
            name for name in names if not is_user_file(getattr(sys.modules.get(name), "__file__", None))
        }
        return sorted({*CORE_LIBRARIES, "pandas", *installed})
