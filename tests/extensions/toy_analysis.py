"""An analysis with its section of the report, in one file."""

from foldwise.analyses.analysis import Analysis
from foldwise.analyses.registry import register
from foldwise.document.blocks import Cell, table_from_columns


def compute(study):
    entries = [
        {"dataset": dataset, "letters": {model: len(model) for model in study.results.models_on(dataset)}}
        for dataset in study.results.datasets
    ]
    longest = max(study.results.models, key=len)
    return {"sentences": [f"{longest} has the longest name."], "notes": [], "entries": entries}


def blocks(view, entry):
    columns = {
        "Model": [view.model_cell(model) for model in entry["letters"]],
        "Letters": [Cell(str(letters), letters) for letters in entry["letters"].values()],
    }
    return [table_from_columns("letters", "The length of each name.", columns)]


register(Analysis("names", "Lengths of names", compute, blocks))
