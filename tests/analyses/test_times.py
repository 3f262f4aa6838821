import pytest

from analysis_support import analysed, analyses_of, cell, data, failed, stored
from foldwise.analyses.analysis import AnalysisInput
from foldwise.analyses.times import is_faster
from foldwise.results.merge import merge_results


def test_times_are_scaled_and_set_against_the_fastest():
    small = data("small", {"a": cell(seconds=[0.005, 0.015, 0.01, 0.01]), "b": cell(seconds=0.1)})
    large = data("large", {"a": cell(seconds=1), "b": cell(seconds=1000)})
    entry, text = analysed("time", small, large, machine={"benchmark_seconds": 0.006})
    assert entry["models"]["b"] == pytest.approx(
        {"fit_seconds": 10, "predict_seconds": 1, "scaled_seconds": 5, "times_slower": 100, "power_of_ten": 2}
    )
    assert entry["datasets"]["large"]["b"]["power_of_ten"] == pytest.approx(3)
    assert text == "Time: a fit takes from 100 ms (a) to 10 s (b)."


def test_a_model_that_times_out_on_the_large_set_does_not_look_fast():
    small = data("small", {"a": cell(seconds=1), "b": cell(seconds=2), "c": cell(seconds=3)})
    large = data("large", {"a": cell(seconds=100), "b": cell(seconds=200), "c": failed(seconds=1)})
    entry, _ = analysed("time", small, large)
    assert entry["fastest"] == "a" and entry["models"]["c"]["fit_seconds"] is None
    assert entry["datasets"]["large"]["c"]["fit_seconds"] is None


def test_shared_fits_have_no_time_and_the_cure_is_named():
    cells = {"a": cell(seconds=[2, None, None, 4]), "b": cell(seconds=None)}
    entry, text = analysed("time", data("x", cells), machine={})
    assert [time["fit_seconds"] for time in entry["models"].values()] == [3, None]
    assert entry["shared"] == ["b"] and "share=false" in text
    assert entry["models"]["a"]["scaled_seconds"] is None


def test_a_clock_that_reads_zero_gives_finite_ratios():
    entry, _ = analysed("time", data("x", {"a": cell(seconds=0), "b": cell(seconds=1)}))
    assert entry["models"]["b"]["power_of_ten"] == pytest.approx(6)


@pytest.mark.parametrize(("processor", "seconds"), [("slow", 2), ("quick", 8)])
def test_merged_times_are_converted_only_between_different_machines(processor, seconds):
    here = stored(
        data("x", {"a": cell(seconds=3)}), machine={"processor": "quick", "benchmark_seconds": 0.002}
    )
    there = stored(
        data("x", {"b": cell(seconds=8)}), machine={"processor": processor, "benchmark_seconds": 0.008}
    )
    (entry,) = analyses_of(merge_results([here.folder, there.folder]))["time"]["entries"]
    assert [time["fit_seconds"] for time in entry["models"].values()] == pytest.approx([3, seconds])


@pytest.mark.parametrize(
    ("a", "b", "faster"),
    [
        ([1, 1.1, 0.9, 1], [2, 2.1, 1.9, 2], True),
        (1.0, 1.2, False),  # steady, but as close as equal models come
        (0.0002, 0.0008, False),
        ([0.005] * 4, [0.035, 0.005, 0.005, 0.005], False),  # one slow fit
        ([1, 3, 1, 3], [2, 4, 1, 5], False),
        ([1, None, None, None], [2, None, None, None], False),
        ([1, None, None, None], [4, None, None, None], True),
        (1.0, None, False),
        (None, 1.0, False),
    ],
)
def test_a_model_is_faster_only_beyond_the_noise(a, b, faster):
    study = AnalysisInput(stored(data("x", {"a": cell(seconds=a), "b": cell(seconds=b)})), [])
    assert is_faster(study, "classification", "a", "b") == faster
    assert not is_faster(study, "classification", "b", "a")


def test_the_sentence_names_no_fastest_or_slowest_within_the_noise():
    cells = {"a": cell(seconds=1.1), "b": cell(seconds=1)}
    entry, text = analysed("time", data("x", cells))
    assert entry["as_fast"] == ["a", "b"]
    assert text.endswith("to 1.1 s, and no model is clearly faster than another.")
    _, text = analysed("time", data("x", cells | {"c": cell(seconds=9)}))
    assert text.endswith("(c); b is not clearly faster than a.")


@pytest.mark.parametrize(
    ("others", "once", "as_fast"),
    [([1, 1, 1, 1], 2, ["a", "b"]), ([1, 1, 1, 1], 3, ["a"]), ([0.3, 3, None, None], 20, ["a", "b"])],
)
def test_one_timed_split_needs_a_wide_gap(others, once, as_fast):
    cells = {"a": cell(seconds=others), "b": cell(seconds=[once, None, None, None])}
    entry, _ = analysed("time", data("x", cells))
    assert entry["as_fast"] == as_fast and entry["shared"] == []
