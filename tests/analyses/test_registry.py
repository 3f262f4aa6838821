import pytest

from analysis_support import analyses_of, cell, data, failed, stored
from foldwise.analyses.registry import register
from foldwise.analyses.times import TIME


def test_an_ordinary_study_gets_four_short_sentences():
    sets = [data(name, {"a": cell(5), "b": cell(0, 7, seconds=3, bytes=90)}) for name in ("x", "y")]
    analyses = analyses_of(stored(*sets))
    assert list(analyses) == ["recommendation", "precision", "time", "size", "costs"]
    sentences = [sentence for analysis in analyses.values() for sentence in analysis["sentences"]]
    assert len(sentences) == 4 and max(map(len, sentences)) < 200


def test_one_model_has_nothing_to_be_set_against():
    analyses = analyses_of(stored(data("x", {"a": cell()})))
    assert {name: analysis["sentences"] for name, analysis in analyses.items()} == {"time": [], "size": []}


def test_a_study_in_which_all_fails_claims_nothing():
    cells = {"a": failed(), "b": failed()}
    kinds = {"label_noise": 0.1, "subsample": 0.5, "growth": 1000}
    variants = [data(kind, cells, variant=kind, base="x", level=level) for kind, level in kinds.items()]
    analyses = analyses_of(stored(data("x", cells), *variants))
    sentences = [sentence for analysis in analyses.values() for sentence in analysis["sentences"]]
    assert sentences == ["Scaling: there is no slope, as fewer than two sizes have a time."]


def test_each_task_of_a_mixed_study_stands_apart():
    classes = data("x", {"a": cell(), "b": cell(30)})
    values = data("y", {"a": cell(30), "c": cell()}, "regression")
    found = analyses_of(stored(classes, values))["recommendation"]
    assert [(entry["task"], entry["recommended"]) for entry in found["entries"]] == [
        ("classification", ["a"]),
        ("regression", ["c"]),
    ]
    assert found["sentences"][1].startswith("Use c: it has the best rmse")


def test_a_second_analysis_with_one_key_is_refused():
    with pytest.raises(ValueError, match="'time'"):
        register(TIME)
