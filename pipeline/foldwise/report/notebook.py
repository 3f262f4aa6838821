# FORWARDER
from foldwise.report.compose import comparison_html, results_html

__all__ = ["comparison_html", "results_html"]
