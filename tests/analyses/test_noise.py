import pytest
from scipy import stats

from analysis_support import analysed, analyses_of, cell, data, failed, stored


def noisy(base, cells, variant="noise_attributes", level=5):
    return data(f"{base}+{level}", cells, variant=variant, base=base, level=level)


def test_the_change_in_error_and_tree_size_is_paired_by_data_set():
    sets = []
    for name, before, after, level in (("x", 10, 12, 5), ("y", 30, 35, 9), ("z", 2, 4, 20)):
        sets.append(data(name, {"tree": cell(before, size=before * 2)}))
        sets.append(noisy(name, {"tree": cell(after, size=before)}, level=level))
    entry, text = analysed("noise", *sets, alpha=0.1)
    effect = entry["models"]["tree"]
    interval = stats.ttest_rel([0.12, 0.35, 0.04], [0.1, 0.3, 0.02]).confidence_interval(0.9)
    assert [effect[key] for key in ("change", "low", "high")] == pytest.approx([0.03, *interval])
    assert [effect[key] for key in ("clean_size", "noisy_size", "size_ratio")] == pytest.approx([28, 14, 0.5])
    assert text == "With noise attributes, error changes by +0.030 (tree), and tree size by -50% (tree)."


def test_each_level_of_label_noise_and_the_ranking_metric_get_an_entry():
    variants = [
        noisy("x", {"a": cell(wrong)}, "label_noise", level) for level, wrong in ((0.1, 5), (0.2, 15))
    ]
    results = stored(data("x", {"a": cell()}), *variants, metrics={"classification": "recall"})
    entries = analyses_of(results)["noise"]["entries"]
    assert {
        (entry["title"], entry["metric"]): entry["models"]["a"]["change"] for entry in entries
    } == pytest.approx(
        {
            ("10% label noise", "error"): 0.05,
            ("10% label noise", "recall"): -0.1,
            ("20% label noise", "error"): 0.15,
            ("20% label noise", "recall"): -0.3,
        }
    )
    assert entries[0]["models"]["a"]["low"] is None


def test_a_failed_cell_leaves_both_means():
    sets = [data("x", {"a": cell(10)}), noisy("x", {"a": cell(11)}), data("y", {"a": cell(40)})]
    effect = analysed("noise", *sets, noisy("y", {"a": failed()}))[0]["models"]["a"]
    assert [effect[key] for key in ("datasets", "clean", "noisy")] == pytest.approx([1, 0.1, 0.11])


def test_a_noisy_set_without_its_original_has_no_effect_to_show():
    assert "noise" not in analyses_of(stored(noisy("x", {"a": cell()})))
