"""The preparation of those benchmark files that cannot be used as they are read.

A recipe turns one file into a table. If that file holds the test set too, it gives two tables.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Read = Callable[[Path], pd.DataFrame]
Recipe = Callable[[Path, Read], list[pd.DataFrame]]

_SMO_TEST_ROWS = 1000
_SMOKING = {
    "0000": "never",
    "1000": "current",
    "0100": "quit up to 6 months ago",
    "0011": "quit 6 to 12 months ago",
    "0010": "quit over 12 months ago",
}
_WORKPLACE = {"00": "in Toronto", "10": "outside Toronto", "01": "at home"}


def thyroid_binary(path: Path, read: Read) -> list[pd.DataFrame]:
    """Leave out class 2."""
    table = read(path)
    return [table[table["22"] != 2]]


def bcw(path: Path, read: Read) -> list[pd.DataFrame]:
    """Leave out the id and the incomplete rows."""
    return [read(path).drop(columns="id").dropna()]


def bos(path: Path, read: Read) -> list[pd.DataFrame]:
    """Cut the logarithm of the house price into three classes."""
    table = read(path)
    bands = np.digitize(np.log(1000 * table.pop("MEDV")), [9.84, 10.075], right=True)
    return [table.assign(price=bands + 1)]


def pid(path: Path, read: Read) -> list[pd.DataFrame]:
    """Leave out insulin, half of which is missing, and the rows where a zero stands for a missing value."""
    table = read(path).drop(columns="insulin")
    return [table[(table[["glucose", "blood_pressure", "skin_fold", "bmi"]] != 0).all(axis=1)]]


def dna(path: Path, read: Read) -> list[pd.DataFrame]:
    """Merge each three indicators into one base: 100 is A, 010 is C, 001 is G and 000 is T."""
    table = read(path)
    indicators = table[[str(number) for number in range(1, 181)]].to_numpy(int).reshape(-1, 60, 3)
    bases = np.array(list("TACG"))[indicators @ [1, 2, 3]]
    return [_numbered(bases, "base").assign(**{"class": table["label"]})]


def smo(path: Path, read: Read) -> list[pd.DataFrame]:
    """Name the inputs, merge their indicators, and hold out a fixed, stratified test set."""
    raw = read(path)
    table = pd.DataFrame(
        {
            "time": raw["x1"],
            "workplace": _merged(raw[["x2", "x3"]], _WORKPLACE),
            "residence": raw["z1"],
            "smoking": _merged(raw[["z2", "z3", "z4", "z5"]], _SMOKING),
            "knowledge": raw["z6"],
            "sex": raw["z7"],
            "age": raw["z8"],
            "education": raw["z9"],
            "attitude": raw["y"],
        }
    )
    # Evenly spaced rows of a shuffle sorted by class are a stratified sample that no library update changes.
    order = np.lexsort((np.random.RandomState(0).permutation(len(table)), table["attitude"]))
    picked = (2 * np.arange(_SMO_TEST_ROWS) + 1) * len(table) // (2 * _SMO_TEST_ROWS)
    is_test = np.isin(np.arange(len(table)), order[picked])
    return [table[~is_test], table[is_test]]


def orange_juice(path: Path, read: Read) -> list[pd.DataFrame]:
    """Return the training and the test set that the R file holds."""
    parts = _r_object(path)
    return [
        _numbered(parts[f"x.{side}"], "band").assign(saccharose=np.ravel(parts[f"y.{side}"]))
        for side in ("learning", "test")
    ]


def usps(path: Path, read: Read) -> list[pd.DataFrame]:
    """Name the columns of an R matrix whose first column is the digit."""
    matrix = np.asarray(_r_object(path))
    return [_numbered(matrix[:, 1:], "pixel").assign(digit=matrix[:, 0])]


RECIPES: dict[str, Recipe] = {
    recipe.__name__: recipe for recipe in (thyroid_binary, bcw, bos, pid, dna, smo, orange_juice, usps)
}


def _merged(indicators: pd.DataFrame, levels: dict[str, str]) -> list[str]:
    return [levels["".join(row)] for row in indicators.astype(str).to_numpy()]


def _numbered(matrix: Any, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(np.asarray(matrix), columns=[f"{prefix}{j + 1}" for j in range(matrix.shape[1])])


def _r_object(path: Path) -> Any:
    import rdata

    [content] = rdata.read_rda(path).values()
    return content
