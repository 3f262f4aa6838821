"""The list of analyses, and analysis.json: the findings of all that apply to a study."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings
from foldwise.analyses.costs import COSTS
from foldwise.analyses.decision_curves import DECISION_CURVES
from foldwise.analyses.feature_sets import FEATURE_SETS
from foldwise.analyses.importance import IMPORTANCE
from foldwise.analyses.learning_curves import LEARNING_CURVES
from foldwise.analyses.noise import NOISE
from foldwise.analyses.precision import PRECISION
from foldwise.analyses.recommendation import RECOMMENDATION
from foldwise.analyses.scaling import SCALING
from foldwise.analyses.seeds import SEEDS
from foldwise.analyses.sizes import SIZE
from foldwise.analyses.subgroups import SUBGROUPS
from foldwise.analyses.times import TIME
from foldwise.analyses.tuning import TUNING
from foldwise.comparison.schema import Comparison
from foldwise.outfolder import replace_file
from foldwise.results.stored import StoredResults

_BUILT_IN: tuple[Analysis[Any], ...] = (
    RECOMMENDATION,
    PRECISION,
    SEEDS,
    FEATURE_SETS,
    SUBGROUPS,
    IMPORTANCE,
    TIME,
    SIZE,
    NOISE,
    LEARNING_CURVES,
    SCALING,
    DECISION_CURVES,
    COSTS,
    TUNING,
)
ANALYSES = {analysis.key: analysis for analysis in _BUILT_IN}

AllFindings = Mapping[str, Findings[Any]]  # by the analysis's key


ANALYSIS_FILE = "analysis.json"


def register(analysis: Analysis[Any]) -> None:
    """Add an analysis to analysis.json, the terminal and the report of every later study in this process."""
    if analysis.key in ANALYSES:
        raise ValueError(f"There is already an analysis with the key {analysis.key!r}.")
    ANALYSES[analysis.key] = analysis


def analyse(results: StoredResults, comparisons: Sequence[Comparison]) -> dict[str, Findings[Any]]:
    """Return the content of analysis.json: the findings of each analysis that applies."""
    study = AnalysisInput(results, comparisons)
    computed = {key: analysis.compute(study) for key, analysis in ANALYSES.items()}
    return {key: findings for key, findings in computed.items() if findings["entries"]}


def write_analyses(analyses: AllFindings, path: Path) -> None:
    """Write what `analyse` returned as strict JSON."""
    replace_file(path, json.dumps(analyses, indent=1, allow_nan=False, ensure_ascii=False) + "\n")
