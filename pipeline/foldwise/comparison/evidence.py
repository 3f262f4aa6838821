# FORWARDER
from foldwise.comparison.ranking import ComparisonSpec as Question
from foldwise.formatting import finite_or_none as number

__all__ = ["Question", "number"]
