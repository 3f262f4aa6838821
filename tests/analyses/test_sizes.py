import math

import pytest

from analysis_support import analysed, cell, data


def test_sizes_are_averaged_over_splits_in_each_models_unit():
    first = {"tree": cell(size=[3, 4, 4, 5], bytes=1000), "svm": cell(unit="support vectors", bytes=2e6)}
    second = {"tree": cell(size=16, bytes=4000), "svm": cell(unit="support vectors", bytes=8e6)}
    entry, text = analysed("size", data("x", first), data("y", second))
    assert entry["datasets"]["x"]["tree"] == {"size": 4, "unit": "leaves", "bytes": 1000}
    assert entry["models"]["tree"]["size"] == pytest.approx(8) and entry["smallest"] == "tree"
    assert text == "Size: from 2 kB (tree) to 4 MB (svm)."


def test_sizes_in_mixed_or_no_units_are_not_averaged():
    cells = {"mixed": cell(unit=["leaves", "rules"] * 2), "opaque": cell(size=math.nan, unit="")}
    entry, _ = analysed("size", data("x", cells))
    assert list(entry["models"].values()) == [{"size": None, "unit": "", "bytes": 1000}] * 2
