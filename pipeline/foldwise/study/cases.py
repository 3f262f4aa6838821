# FORWARDER: use study.evaluations.{make_evaluation, variant_evaluations} and variants.requested_variants
from types import SimpleNamespace
from typing import Any

from foldwise.study.evaluations import check_fits, variant_evaluations
from foldwise.study.evaluations import make_evaluation as make_case
from foldwise.variants import requested_variants

__all__ = ["check_fits", "make_case", "variants_of"]


def variants_of(case: Any, config: Any, limits: Any) -> Any:
    typed = SimpleNamespace(**{**config, "noise": SimpleNamespace(**config["noise"])})
    return variant_evaluations(case, requested_variants(typed), config["seed"], limits)
