# FORWARDER: use metrics.costs.shared_costs and cost_matrix
from typing import Any

from foldwise.data.label_matching import match_label
from foldwise.metrics.costs import _check_form, cost_matrix

__all__ = ["cost_matrix", "names_only"]


def names_only(costs: Any, classes: Any, where: str) -> bool:
    _check_form(costs, where)
    labels = [*costs, *(label for row in costs.values() for label in row)]
    return all(match_label(label, classes) is not None for label in labels)
