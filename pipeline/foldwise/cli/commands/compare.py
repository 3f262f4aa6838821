"""Compare the models in a table of scores made elsewhere, in results folders, or in both.

    foldwise compare scores.csv [key=value ...]
    foldwise compare DIR [DIR ...] [key=value ...]
    foldwise compare DIR [DIR ...] published.csv [key=value ...]

A table has the data sets in its first column and a column for each model, or the columns dataset, model and
value. Either form may have the columns fold and repeat. The result files of the AutoML Benchmark and of
TabArena are read as they are. A folder may be that of a sweep. Folders and a table are joined by OpenML's
task id or by name, on the data sets and folds that both have.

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
  models, datasets, names, digits, percent, show: as for foldwise report

It writes comparison.json, report.html, tables/ and figures/, and changes nothing that it reads.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from foldwise.analyses.registry import ANALYSIS_FILE, AllFindings
from foldwise.cli.arguments import argument_types, parse_arguments
from foldwise.cli.rebuilding import Rebuilt
from foldwise.comparison.compare import COMPARISON_FILE, compare_table, write_comparison
from foldwise.comparison.schema import Comparison
from foldwise.errors import InputError
from foldwise.outfolder import claim_folder, short_path
from foldwise.report.provenance import hidden_datasets_note
from foldwise.report.write import check_formats, write_table_report
from foldwise.results.options import ComparisonOptions, Presentation, split_options
from foldwise.terminal.console import say
from foldwise.terminal.results import print_ranking, print_verdicts

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults
    from foldwise.score_tables.table import ScoreTable

READER = dict.fromkeys(("sheet", "separator", "decimal", "thousands", "encoding", "format"), str)
READER_SETTINGS: dict[str, type] = {**READER, "header": object, "footer": int, "missing": list}
TABLE_SETTINGS = {"higher_is_better": bool, "test_train_ratio": float, "seed": int, **READER_SETTINGS}
OPTIONS = argument_types(ComparisonOptions) | argument_types(Presentation)
SETTINGS = {**OPTIONS, **TABLE_SETTINGS, "formats": list, "out": Path}
FOLDER_SETTINGS = ("costs", "time_budget", *Presentation.model_fields)  # they work on stored results
DESCRIBE_A_TABLE = ("higher_is_better", "test_train_ratio")  # beside a study, the metric and its splits do


class _Outcome(NamedTuple):
    comparisons: list[Comparison]
    folder: Path
    remarks: list[str]
    analyses: AllFindings | None = None
    results: StoredResults | None = None


def main(arguments: list[str]) -> int:
    """Compare a table or results folders, and return the exit status."""
    given, settings = parse_arguments(arguments, SETTINGS, "compare")
    sources = [Path(text).expanduser() for text in given]
    formats, out = settings.pop("formats", ["svg"]), settings.pop("out", None)
    check_formats(formats)
    folders, tables = ([path for path in sources if path.is_dir() == wanted] for wanted in (True, False))
    if not sources:
        raise InputError("foldwise compare needs a table or results folders: foldwise compare scores.csv.")
    if len(sources) > 1 and (absent := [path for path in tables if not path.exists()]):
        raise InputError(
            f"{absent[0]} is not a folder or a file. Give results folders, and at most one table."
        )
    if len(tables) > 1:
        raise InputError(
            f"{tables[0]} is a file, and so is {tables[1]}. foldwise compare takes one table, results "
            "folders, or both; put the scores of several tables in one."
        )
    if not tables:
        _refuse_settings(settings, TABLE_SETTINGS, "a table of scores")
        outcome = _compare_folders(folders, settings, out, formats)
    elif not folders:
        _refuse_settings(settings, FOLDER_SETTINGS, "results folders")
        outcome = _compare_table(tables[0], settings, out, formats)
    else:
        _refuse_settings(settings, FOLDER_SETTINGS, "results folders without a table")
        _refuse_settings(settings, DESCRIBE_A_TABLE, "a table without results folders")
        outcome = _compare_with_published(folders, tables[0], settings, out, formats)
    for comparison in outcome.comparisons:
        print_ranking(comparison, outcome.results)
    print_verdicts(outcome.comparisons, outcome.analyses, outcome.results)
    for remark in outcome.remarks:
        say(remark)
    say(f"Report: {short_path(outcome.folder) / 'report.html'}")
    return 0


def _refuse_settings(settings: Collection[str], misplaced: Collection[str], meant_for: str) -> None:
    for key in settings:
        if key in misplaced:
            raise InputError(f"foldwise compare: {key} applies only to {meant_for}. Leave it out.")


def _compare_table(
    path: Path, settings: dict[str, Any], out: Path | None, formats: Sequence[str]
) -> _Outcome:
    from foldwise.score_tables.reader import read_score_table

    options = {key: settings.pop(key) for key in READER_SETTINGS if key in settings}
    about = {key: settings.pop(key, None) for key in ("metric", "higher_is_better", "test_train_ratio")}
    table = read_score_table(path, options=options, **about)
    return _write_table(table, compare_table(table, **settings), path, out, formats)


def _compare_with_published(
    sources: Sequence[Path], path: Path, settings: dict[str, Any], out: Path | None, formats: Sequence[str]
) -> _Outcome:
    from foldwise.comparison.published import join_published
    from foldwise.results.merge import find_results, merge_results
    from foldwise.score_tables.reader import read_published

    options = {key: settings.pop(key) for key in READER_SETTINGS if key in settings}
    metric = settings.pop("metric", None)
    results = merge_results([found for source in sources for found in find_results(source)])
    table = join_published(results, read_published(path, metric, options), metric)
    study = results.settings
    defaults: dict[str, Any] = {
        "alpha": study.alpha,
        "seed": study.seed,
        "control": study.control if study.control in table.values.columns else None,
        "rope": study.rope if table.metric in study.metrics.values() else None,  # it is in that metric's unit
    }
    return _write_table(table, compare_table(table, **defaults | settings), path, out, formats)


def _write_table(
    table: ScoreTable, comparisons: list[Comparison], path: Path, out: Path | None, formats: Sequence[str]
) -> _Outcome:
    if out is not None and path.resolve().parent == out.resolve() / "tables":
        raise InputError(f"out={out} would overwrite {path}. Name another folder.")
    with claim_folder(out, f"compare_{path.stem}") as folder:
        write_comparison(comparisons, folder / COMPARISON_FILE)
        (folder / ANALYSIS_FILE).unlink(missing_ok=True)  # left by an earlier comparison of folders
        remarks = write_table_report(table, comparisons, folder, figure_formats=formats)
    return _Outcome(comparisons, folder, remarks)


def _compare_folders(
    sources: Sequence[Path], settings: dict[str, Any], out: Path | None, formats: Sequence[str]
) -> _Outcome:
    from foldwise.results.merge import find_results, merge_results

    options, choices = split_options(settings)
    merged = merge_results([found for source in sources for found in find_results(source)], **options)
    rebuilt = Rebuilt(merged, choices)
    with claim_folder(out, f"compare_{merged.settings.name}") as folder:
        remarks = [*hidden_datasets_note(rebuilt.results), *rebuilt.write(folder, formats)]
    return _Outcome(rebuilt.comparisons, folder, remarks, rebuilt.analyses, rebuilt.results)
