import re

import pytest

from analysis_support import cell, data, failed, stored
from foldwise.comparison.compare import compare_results
from foldwise.terminal.results import print_ranking, print_results


def printed_rows(capsys, *datasets, **settings):
    """The terminal's lines as lists of cells, by their first cell."""
    results = stored(*datasets, **settings)
    print_results(results, compare_results(results), {})
    rows = [re.split(r"\s{2,}", line.strip()) for line in capsys.readouterr().out.splitlines()]
    return {row[0]: row[1:] for row in rows}


def test_one_data_set_has_a_row_for_each_model_with_its_interval(capsys):
    rows = printed_rows(capsys, data("x", {"bad": failed(), "good": cell([8, 12, 9, 11])}))
    assert rows["Model"][:4] == ["accuracy", "Low", "High", "balanced_accuracy"]
    good = dict(zip(rows["Model"], map(float, rows["good"]), strict=True))
    assert good["Low"] < good["accuracy"] < good["High"]
    assert (good["accuracy"], good["recall"], good["precision"]) == pytest.approx((0.9, 0.8, 1))
    assert rows["bad"][0] == "timeout"
    assert "1 fit failed (bad on x): too slow" in rows


def test_show_gives_the_columns_and_their_order(capsys):
    dataset = data("x", {"a": cell(10, 5)})
    rows = printed_rows(capsys, dataset, show=("fn", "fp", "accuracy", "recall"), percent=True)
    assert rows["Model"] == ["fn", "fp", "recognition rate %", "recall %"]
    assert rows["a"] == ["40", "20", "85.00", "80.00"]


def test_several_data_sets_star_the_best_and_end_with_mean_ranks(capsys):
    errors = {"x": (5, 20), "y": (30, 10), "z": (1, 2)}
    rows = printed_rows(
        capsys, *(data(name, {"a": cell(a), "b": cell(b)}) for name, (a, b) in errors.items())
    )
    assert rows["Data set"] == ["a", "b"]
    assert (rows["x"], rows["y"]) == (["*0.9500", "0.8000"], ["0.7000", "*0.9000"])
    assert rows["Mean rank"] == ["*1.33", "1.67"]


def test_a_negative_score_is_plain_ascii(capsys):
    rows = printed_rows(capsys, data("x", {"a": cell(40, 40)}), metrics={"classification": "mcc"})
    assert rows["a"][0] == "-0.6000"


def test_the_ranking_says_which_models_differ_from_the_best(capsys):
    cells = {"best": cell([9, 11, 9, 11]), "near": cell([14, 8, 15, 7]), "far": cell(45), "bad": failed()}
    print_ranking(*compare_results(stored(data("x", cells))))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[2:]]
    assert rows == [
        ["best", "0.9", "no"],
        ["near", "0.89", "no"],
        ["far", "0.55", "yes"],
        ["bad", "no", "score"],
    ]


def test_a_metric_in_show_that_is_undefined_keeps_its_column(capsys):
    rows = printed_rows(capsys, data("x", {"never_ill": cell(50)}), show=("precision",))
    assert (rows["Model"], rows["never_ill"]) == (["precision", "accuracy"], ["n/a", "0.5000"])
