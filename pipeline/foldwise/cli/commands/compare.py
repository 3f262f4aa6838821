"""Compare the models in a table of scores made elsewhere, or in one or more results folders.

    foldwise compare scores.csv [key=value ...]
    foldwise compare DIR [DIR ...] [key=value ...]

A table has the data sets in its first column and a column for each model, or the columns dataset, model and
value. Either form may have the columns fold and repeat. A folder may be that of a sweep.

  metric=NAME           the metric that ranks; for a table, also what its scores are
  alpha=0.1             the level of the tests and intervals
  control=NAME          test each model against this one
  rope=0.01             add Bayesian probabilities; differences this small count as equivalent
  formats=pdf,svg,png   of the figures (default: svg)
  out=FOLDER            where to write (default: a new dated folder under outputs/)

For a table:
  higher_is_better=false
  test_train_ratio=0.5  test rows over training rows, if the folds are not those of a cross-validation
  seed=1                of the Bayesian signed-rank test's draws
  sheet, separator, decimal, thousands, encoding, header, footer, missing, format: as for a data file

For folders:
  costs='{ill: {healthy: 10}}'
  time_budget=2         seconds a fit, for the recommendation

It writes comparison.json, report.html, tables/ and figures/, and changes nothing that it reads.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from foldwise.cli.arguments import argument_types, parse_arguments
from foldwise.comparison.compare import compare_results, compare_table, write_comparison
from foldwise.comparison.schema import Comparison
from foldwise.errors import InputError
from foldwise.outfolder import claim_folder, short_path
from foldwise.report.write import check_formats, write_report, write_table_report
from foldwise.results.options import ComparisonOptions
from foldwise.terminal.console import say
from foldwise.terminal.results import print_ranking, print_verdicts

READER = dict.fromkeys(("sheet", "separator", "decimal", "thousands", "encoding", "format"), str)
READER_SETTINGS: dict[str, type] = {**READER, "header": object, "footer": int, "missing": list}
TABLE_SETTINGS = {"higher_is_better": bool, "test_train_ratio": float, "seed": int, **READER_SETTINGS}
SETTINGS = {**argument_types(ComparisonOptions), **TABLE_SETTINGS, "formats": list, "out": Path}
FOLDER_SETTINGS = ("costs", "time_budget")  # they need predictions and times, which a table lacks


def main(arguments: list[str]) -> int:
    """Compare a table or results folders, and return the exit status."""
    given, settings = parse_arguments(arguments, SETTINGS, "compare")
    sources = [Path(text).expanduser() for text in given]
    formats, out = settings.pop("formats", ["svg"]), settings.pop("out", None)
    check_formats(formats)
    if len(sources) == 1 and not sources[0].is_dir():
        _refuse_settings(settings, FOLDER_SETTINGS, "results folders")
        comparisons, folder, remarks = _compare_table(sources[0], settings, out, formats)
    elif sources:
        _refuse_settings(settings, TABLE_SETTINGS, "a table of scores")
        comparisons, folder, remarks = _compare_folders(sources, settings, out, formats)
    else:
        raise InputError("foldwise compare needs a table or results folders: foldwise compare scores.csv.")
    for comparison in comparisons:
        print_ranking(comparison)
    print_verdicts(comparisons)
    for remark in remarks:
        say(remark)
    say(f"Report: {short_path(folder) / 'report.html'}")
    return 0


def _refuse_settings(settings: Collection[str], misplaced: Collection[str], meant_for: str) -> None:
    for key in settings:
        if key in misplaced:
            raise InputError(f"foldwise compare: {key} applies only to {meant_for}. Leave it out.")


def _compare_table(
    path: Path, settings: dict[str, Any], out: Path | None, formats: Sequence[str]
) -> tuple[list[Comparison], Path, list[str]]:
    from foldwise.score_tables.reader import read_score_table

    options = {key: settings.pop(key) for key in READER_SETTINGS if key in settings}
    about = {key: settings.pop(key, None) for key in ("metric", "higher_is_better", "test_train_ratio")}
    table = read_score_table(path, options=options, **about)
    comparisons = compare_table(table, **settings)
    if out is not None and path.resolve().parent == out.resolve() / "tables":
        raise InputError(f"out={out} would overwrite {path}. Name another folder.")
    with claim_folder(out, f"compare_{path.stem}") as folder:
        write_comparison(comparisons, folder / "comparison.json")
        (folder / "analysis.json").unlink(missing_ok=True)  # left by an earlier comparison of folders
        return comparisons, folder, write_table_report(table, comparisons, folder, figure_formats=formats)


def _compare_folders(
    sources: Sequence[Path], settings: dict[str, Any], out: Path | None, formats: Sequence[str]
) -> tuple[list[Comparison], Path, list[str]]:
    from foldwise.analyses.registry import analyse, write_analyses
    from foldwise.results.merge import find_results, merge_results

    for source in sources:
        if source.is_file():
            raise InputError(
                f"{source} is a file. foldwise compare takes one table, or one or more results folders; "
                "put the scores of several tables in one."
            )
    results = merge_results([found for source in sources for found in find_results(source)], **settings)
    comparisons = compare_results(results)
    analyses = analyse(results, comparisons)
    with claim_folder(out, f"compare_{results.settings.name}") as folder:
        write_comparison(comparisons, folder / "comparison.json")
        write_analyses(analyses, folder / "analysis.json")
        remarks = write_report(results, comparisons, analyses, folder, figure_formats=formats)
    return comparisons, folder, remarks
