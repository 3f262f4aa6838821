"""Predict new rows with a model of a finished study.

usage: foldwise predict DIR FILE [model=NAME] [dataset=NAME] [out=predictions.csv]

  DIR       the study's results folder
  FILE      the new rows, with the columns that the model uses
  model     by default the one that the study recommends
  dataset   the data set to train on; needed if the study has several
  refit     all, or train to leave out the rows of a test set; by default as in the study
  out       the CSV file to write: the id if one was declared, prediction, then proba_<label>

The model is fitted again from DIR/study.yaml, which runs the code that it names, so use only folders that
you trust. The training data must be unchanged. FILE is read as the training file was; keys such as
separator, decimal, sheet and footer say where it differs.
"""

from __future__ import annotations

import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.analyses.registry import ANALYSIS_FILE, analyse
from foldwise.cli.arguments import parse_arguments
from foldwise.comparison.compare import compare_results, hidden_by_report, read_comparison
from foldwise.data import cells
from foldwise.data.new_rows import read_new_rows
from foldwise.data.table import RawTable
from foldwise.errors import InputError
from foldwise.final_model import FinalModel, choose_dataset, choose_model, fit_final_model
from foldwise.formatting import count, to_cell
from foldwise.outfolder import replace_file
from foldwise.results.stored import StoredResults, load_results
from foldwise.terminal.console import say

_SETTINGS = {"model": str, "dataset": str, "refit": str, "out": Path}
_READER_KEYS: dict[str, type] = dict.fromkeys(("format", "sheet", "separator", "encoding", "decimal"), str)
_READER_KEYS |= {"header": object, "footer": int, "columns": list}


def main(arguments: list[str]) -> int:
    """Run the command, and return its exit status."""
    paths, settings = parse_arguments(arguments, _SETTINGS | _READER_KEYS, "predict")
    if len(paths) != 2:
        raise InputError("Give a results folder and one file: foldwise predict outputs/NAME new.csv.")
    results, file = load_results(paths[0]), Path(paths[1]).expanduser()
    out = settings.get("out", Path("predictions.csv"))
    if not file.is_file():
        raise InputError(f"{file} is not a file. Name the file that holds the new rows.")
    if out.suffix.lower() != ".csv":
        raise InputError(f"out is {out}, but the predictions are written as CSV. Name a .csv file.")
    dataset = choose_dataset(results, settings.get("dataset"))
    model = settings.get("model") or choose_model(results, dataset, _latest_analyses(results))

    final = fit_final_model(results, dataset, model, settings.get("refit"))
    inputs = [file, *map(Path, (*final.entry.path, *final.entry.test_path))]
    inputs += [results.folder / name for name in results.manifest["files"]]
    if out.resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"out={out} would overwrite the data or the results. Name another file.")
    changed = {key: value for key, value in settings.items() if key in _READER_KEYS}
    rows = read_new_rows(file, final.entry, final.model.columns, changed, final.limits)
    table = _predictions(final, rows, results.datasets[dataset].about.get("id"))
    replace_file(out, table.to_csv(index=False, lineterminator="\n"))

    chosen = "" if "model" in settings or len(results.models_on(dataset)) == 1 else ", the recommended model,"
    say(f"Fitted {model}{chosen} on {final.model.trained_on} of {dataset}.")
    if (threshold := final.model.threshold) is not None:
        positive = results.datasets[dataset].positive
        say(f"It predicts {positive!r} where the score of that class reaches {threshold:.4g}.")
    say(f"Predicted {count(len(table), 'row')}: {out}")
    return 0


def _latest_analyses(results: StoredResults) -> Any:
    """Return what the folder's report shows, which may have been rebuilt for another metric.

    A report that shows only a part of the study does not count, since it may hide the best model.
    """
    with suppress(OSError, ValueError, LookupError, TypeError):
        comparisons, is_rebuilt = read_comparison(results.folder)
        is_partial = is_rebuilt and hidden_by_report(results, comparisons)
        analyses = json.loads((results.folder / ANALYSIS_FILE).read_bytes())
        if not is_partial and all("use" in entry for entry in analyses["recommendation"]["entries"]):
            return analyses
    return analyse(results, compare_results(results))


def _predictions(final: FinalModel, rows: RawTable, id_column: str | None) -> pd.DataFrame:
    """Return the table to write, with no text that a spreadsheet would run, and print what was amiss."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        table = final.model.prediction_table(rows)
    amiss = [notice.message for notice in rows.notices if notice.level == "warning"]
    amiss += [str(warning.message) for warning in caught]
    if id_column and (name := rows.lookup(id_column)):
        ids = cells.as_text(rows.columns[name]).to_pylist()
        table.insert(0, id_column, [cells.clean_text(text or "") for text in ids], allow_duplicates=True)
    elif id_column:
        amiss.append(f"{rows.source} has no column {id_column!r}, so the predictions follow its rows' order.")
    for message in dict.fromkeys(amiss):
        say(message, "yellow", errors=True)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            table.isetitem(position, table.iloc[:, position].map(to_cell))
    return table.rename(columns=to_cell)
