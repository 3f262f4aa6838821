"""Rebuild a study's report from its stored predictions, with every figure as a file. Nothing is refitted.

usage: foldwise report DIR [key=value ...]

  metric=f1             rank and test by another metric
  alpha=0.1             the level of the tests and intervals
  control=NAME          test each model against this one
  rope=0.01             differences this small count as equivalent, so a faster model may be recommended
  costs='{ill: {healthy: 10}}'
                        costs by actual, then predicted class; metric=cost ranks by them
  time_budget=2         seconds a fit, for the recommendation
  models=[lda,knn]      show only these; Holm's adjustment still counts the others
  datasets=[iris,wine]  show only these, and rank and test over them alone
  names='{knn: k-NN}'   other names for models and data sets
  digits=3              the decimals of scores in tables and figures
  percent=true          give rates in percent
  show=[f1,roc_auc]     the metrics to give beside the ranking one
  formats=pdf,svg,png   of the figures. The default, auto, is SVG and PDF; with over 80 figures,
                        those of single data sets are SVG only
  out=FOLDER            write there, and leave DIR as it is

It writes report.html, tables/, figures/, comparison.json and analysis.json. Tuned settings and thresholds
stay as fitted, and summary.csv and scores.csv are not touched.
"""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from foldwise.cli.arguments import argument_types, parse_arguments
from foldwise.cli.rebuilding import Rebuilt
from foldwise.errors import InputError
from foldwise.outfolder import claim_folder, locked, short_path
from foldwise.report.provenance import rebuilt_note
from foldwise.report.write import check_formats
from foldwise.results.options import ComparisonOptions, Presentation, split_options
from foldwise.results.stored import load_results
from foldwise.terminal.console import say
from foldwise.terminal.results import print_analyses, print_verdicts

SETTINGS = {**argument_types(ComparisonOptions), **argument_types(Presentation), "formats": list, "out": Path}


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
    options, choices = split_options(options)
    source = Path(folders[0]).expanduser()
    in_place = out is None or out.resolve() == source.resolve()
    with ExitStack() as stack:
        if in_place:  # before reading, or the report could be of results that a study has since replaced
            stack.enter_context(locked(source))
        rebuilt = Rebuilt(load_results(source, **options), choices)
        folder = rebuilt.results.folder
        if not in_place:
            folder = stack.enter_context(claim_folder(out, rebuilt.results.settings.name, owner="report"))
        remarks = rebuilt.write(folder, formats)

    print_verdicts(rebuilt.comparisons, rebuilt.analyses, rebuilt.results)
    print_analyses(rebuilt.analyses)
    for remark in [*rebuilt_note(rebuilt.results), *remarks]:
        say(remark)
    say(f"Report: {short_path(folder) / 'report.html'}")
    return 0
