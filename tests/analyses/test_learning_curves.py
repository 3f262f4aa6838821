import pytest

from analysis_support import analysed, cell, data


def test_a_curve_rises_by_share_and_ends_with_all_rows():
    def part(share, simple, flexible):
        cells = {"simple": cell(simple), "flexible": cell(flexible)}
        return data(f"x@{share}", cells, variant="subsample", base="x", level=share, train_rows=300 * share)

    whole = data("x", {"simple": cell(15), "flexible": cell(5)})
    entry, text = analysed("learning_curves", whole, part(0.5, 16, 10), part(0.1, 20, 40), part(1.0, 15, 5))
    points = entry["models"]["flexible"]
    assert [(point["share"], point["train_rows"]) for point in points] == [(0.1, 30), (0.5, 150), (1, 300)]
    assert [point["value"] for point in points] == pytest.approx([0.6, 0.9, 0.95])
    assert entry["best"] == ["simple", "flexible", "flexible"]
    assert (
        text == "On x, the best accuracy is 0.8 (simple) with 30 training rows and 0.95 (flexible) with 300."
    )
