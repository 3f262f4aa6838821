import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.comparison.compare import compare_table
from foldwise.plot.drawing import Line, Markers
from foldwise.plot.ranks import groups_within, rank_diagram
from foldwise.plot.style import INK, model_styles
from foldwise.report.compose import table_report
from foldwise.score_tables.table import ScoreTable
from report_support import figures_of


def joined_pairs(drawing, names):
    """The pairs that a reader sees as joined, from the geometry alone."""
    shapes = drawing.shapes
    bars = [shape.points for shape in shapes if isinstance(shape, Line) and shape.width == 3]
    if bars:
        x = {names[s.model]: s.points[0][0] for s in shapes if isinstance(s, Line) and s.model is not None}
        groups = [[name for name in x if start - 3 <= x[name] <= end + 3] for (start, _), (end, _) in bars]
    else:
        marks = [shape for shape in shapes if isinstance(shape, Markers)]
        row = {shape.points[0][1]: names[shape.model] for shape in marks if shape.model is not None}
        groups = [[row[y] for _, y in shape.points] for shape in marks if shape.colour == INK]
    return pairs_in(groups)


def pairs_in(groups):
    return {frozenset(pair) for group in groups for pair in itertools.combinations(group, 2)}


def test_runs_of_the_rank_order_get_the_usual_bars():
    ranks, groups = {"a": 1.2, "b": 2.0, "c": 2.9, "d": 3.9}, [["a", "b"], ["b", "c"], ["d"]]
    drawing, reading = rank_diagram(ranks, groups, model_styles(ranks))
    assert reading.startswith("A bar joins")
    assert joined_pairs(drawing, list(ranks)) == pairs_in(groups)


@pytest.mark.parametrize("middle", [2.0, 2.5, 2.505], ids=["between", "tied", "too near to see"])
def test_no_bar_covers_a_model_outside_its_group(middle):
    ranks = dict(sorted({"a": 1.2, "b": middle, "c": 2.5}.items(), key=lambda item: item[1]))
    drawing, reading = rank_diagram(ranks, [["a", "c"], ["b", "c"]], model_styles(ranks))
    assert reading.startswith("Each column of dots")
    assert joined_pairs(drawing, list(ranks)) == {frozenset("ac"), frozenset("bc")}


@given(st.data())
def test_the_diagram_joins_exactly_the_groups(data):
    size = data.draw(st.integers(2, 24))
    values = data.draw(st.lists(st.floats(1, size), min_size=size, max_size=size))
    ranks = {f"m{position}": rank for position, rank in enumerate(sorted(values))}
    runs = st.floats(0, size).map(lambda cd: groups_within(ranks, cd))
    any_sets = st.lists(st.lists(st.sampled_from(list(ranks)), min_size=1, unique=True), max_size=4)
    groups = data.draw(runs | any_sets)
    drawing, _ = rank_diagram(ranks, groups, model_styles(ranks))
    assert joined_pairs(drawing, list(ranks)) == pairs_in(groups)


@pytest.mark.parametrize("seed", range(6))
def test_both_diagrams_agree_with_their_tests(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(np.linspace(0, 2, 6), random.choice([0.05, 1.5], 6), (16, 6))
    table = ScoreTable("t", "score", True, pd.DataFrame(scores, list("ABCDEFGHIJKLMNOP"), list("abcdef")))
    (comparison,) = compare_table(table)
    figures = figures_of(table_report(table, [comparison]))
    for name, key in (("critical_difference", "p_wilcoxon_holm"), ("nemenyi", "p_nemenyi")):
        level = {frozenset((pair["a"], pair["b"])) for pair in comparison["pairs"] if pair[key] > 0.05}
        assert joined_pairs(figures[name].drawing, list("abcdef")) == level


def test_groups_that_are_not_drawn_are_counted():
    ranks = {f"m{rank}": float(rank) for rank in range(1, 11)}
    _, reading = rank_diagram(ranks, list(itertools.combinations(ranks, 2)), model_styles(ranks))
    assert "Only the first 30 of 45 groups" in reading
