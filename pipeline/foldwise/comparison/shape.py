# FORWARDER
from foldwise.comparison.schema import Comparison, Friedman, PaperStyle, Tukey

__all__ = ["Comparison", "Friedman", "PaperStyle", "Tukey"]
