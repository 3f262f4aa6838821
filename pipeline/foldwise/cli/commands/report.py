"""Rebuild a study's report from its stored predictions, with every figure as a file. Nothing is refitted.

usage: foldwise report DIR [key=value ...]

  metric=f1             rank and test by another metric
  alpha=0.1             the level of the tests and intervals
  control=NAME          test each model against this one
  rope=0.01             differences this small count as equivalent, so a faster model may be recommended
  costs='{ill: {healthy: 10}}'
                        costs by actual, then predicted class; metric=cost ranks by them
  time_budget=2         seconds a fit, for the recommendation
  formats=pdf,svg,png   of the figures. The default, auto, is SVG and PDF; with over 80 figures,
                        those of single data sets are SVG only
  out=FOLDER            write there, and leave DIR as it is

It writes report.html, tables/, figures/, comparison.json and analysis.json. Tuned settings and thresholds
stay as fitted, and summary.csv and scores.csv are not touched.
"""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from foldwise.analyses.registry import analyse, write_analyses
from foldwise.cli.arguments import argument_types, parse_arguments
from foldwise.comparison.compare import compare_results, write_comparison
from foldwise.errors import InputError
from foldwise.outfolder import claim_folder, locked, short_path
from foldwise.report.provenance import rebuilt_note
from foldwise.report.write import check_formats, write_report
from foldwise.results.options import ComparisonOptions
from foldwise.results.stored import load_results
from foldwise.terminal.console import say
from foldwise.terminal.results import print_analyses, print_verdicts

SETTINGS = {**argument_types(ComparisonOptions), "formats": list, "out": Path}


def main(arguments: list[str]) -> int:
    """Rebuild the report, and return the exit status."""
    folders, options = parse_arguments(arguments, SETTINGS, "report")
    if len(folders) != 1:
        raise InputError(
            f"foldwise report takes one results folder, and was given {len(folders) or 'none'}: "
            "foldwise report DIR [metric=f1]. To put several together, use foldwise compare."
        )
    formats, out = options.pop("formats", ["auto"]), options.pop("out", None)
    check_formats(formats)
    source = Path(folders[0]).expanduser()
    in_place = out is None or out.resolve() == source.resolve()
    with ExitStack() as stack:
        if in_place:  # before reading, or the report could be of results that a study has since replaced
            stack.enter_context(locked(source))
        results = load_results(source, **options)
        comparisons = compare_results(results)
        analyses = analyse(results, comparisons)
        folder = results.folder
        if not in_place:
            folder = stack.enter_context(claim_folder(out, results.settings.name, owner="report"))
        remarks = write_report(results, comparisons, analyses, folder, figure_formats=formats)
        write_comparison(comparisons, folder / "comparison.json")
        write_analyses(analyses, folder / "analysis.json")

    print_verdicts(comparisons, analyses, results)
    print_analyses(analyses)
    for remark in [*rebuilt_note(results), *remarks]:
        say(remark)
    say(f"Report: {short_path(folder) / 'report.html'}")
    return 0
