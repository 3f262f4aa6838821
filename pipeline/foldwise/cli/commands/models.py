"""List the model presets, or show one.

    foldwise models         every preset, with its tasks and what tune: auto chooses
    foldwise models NAME    the settings of one, with its search space

Any setting can be overridden: foldwise model=svm_rbf model.estimator.C=10
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from foldwise.cli.arguments import parse_arguments
from foldwise.config.presets import preset, preset_names
from foldwise.errors import InputError, check_choice
from foldwise.paths import CONF
from foldwise.terminal.console import print_table, say

# Asking the estimators would mean importing scikit-learn, which takes longer than all the rest.
_REGRESSION_ONLY = ("sklearn.linear_model.LinearRegression", "sklearn.linear_model.Ridge")


def main(arguments: list[str]) -> int:
    """List the presets or show one, and return the exit status."""
    names, _ = parse_arguments(arguments, {}, "models")
    presets = {name: preset("model", name) for name in preset_names("model")}
    if len(names) > 1:
        raise InputError(f"foldwise models shows one preset at a time, not {len(names)}. Give one name.")
    if names:
        check_choice(names[0], presets, "foldwise models")
        say(f"# {names[0]}: {tasks(presets[names[0]])}")
        say((CONF / "model" / f"{names[0]}.yaml").read_text(encoding="utf-8").rstrip())
        return 0
    rows = [[name, tasks(settings), settings["description"]] for name, settings in presets.items()]
    print_table(["model", "task", "description"], rows)
    say("")
    spaces = [
        [name, ", ".join(settings["space"])] for name, settings in presets.items() if "space" in settings
    ]
    print_table(["model", "tune: auto chooses"], spaces)
    say("See one, with its ranges: foldwise models NAME")
    return 0


def tasks(settings: Mapping[str, Any]) -> str:
    """Return the tasks that a preset is for, as text."""
    if "regressor" in settings:
        return "classification, regression"
    return "regression" if settings["estimator"]["_target_"] in _REGRESSION_ONLY else "classification"
