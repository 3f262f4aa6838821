"""Concluding again from stored results, as `foldwise report` and `foldwise compare` both do."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from foldwise.analyses.registry import ANALYSIS_FILE, AllFindings, analyse, write_analyses
from foldwise.comparison.compare import COMPARISON_FILE, compare_results, write_comparison
from foldwise.comparison.schema import Comparison
from foldwise.report.write import write_report
from foldwise.results.options import Presentation
from foldwise.results.selection import present
from foldwise.results.stored import StoredResults


class Rebuilt:
    """A study's results as `choices` show them, with their comparisons and analyses."""

    def __init__(self, study: StoredResults, choices: Presentation) -> None:
        self._study, self._choices = study, choices
        self.results = present(study, choices)
        self.comparisons: list[Comparison] = compare_results(self.results)
        self.analyses: AllFindings = analyse(self.results, self.comparisons)

    def write(self, folder: Path, formats: Sequence[str]) -> list[str]:
        """Write the report and the JSON files, and return remarks for the user."""
        unnamed = self
        if self._choices.names:  # programs join the JSON files with summary.csv, so they keep its names
            unnamed = Rebuilt(self._study, self._choices.model_copy(update={"names": {}}))
        remarks = write_report(self.results, self.comparisons, self.analyses, folder, figure_formats=formats)
        write_comparison(unnamed.comparisons, folder / COMPARISON_FILE, rebuilt=True)
        write_analyses(unnamed.analyses, folder / ANALYSIS_FILE)
        return remarks
