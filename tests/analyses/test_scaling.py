import numpy as np
import pytest
from scipy import stats

from analysis_support import analysed, cell, data, failed
from foldwise.analyses.scaling import fit_slope

SIZES = np.array([1000, 2000, 4000, 8000, 16000])


def slope_of(seconds, sizes=SIZES):
    points = [{"train_rows": n, "fit_seconds": t, "size": None} for n, t in zip(sizes, seconds, strict=True)]
    return fit_slope(points, 0.1)


def grown(rows, cells):
    return data(f"x@{rows}", cells, variant="growth", base="x", level=float(rows))


def test_quadratic_times_give_a_slope_of_two():
    sets = [grown(n, {"svm": cell(seconds=3e-8 * n**2), "lda": cell(seconds=1e-5 * n)}) for n in SIZES]
    entry, text = analysed("scaling", data("x", {"svm": cell(), "lda": cell()}), *sets)
    svm = entry["models"]["svm"]
    assert [svm[key] for key in ("slope", "low", "high", "intercept")] == pytest.approx(
        [2, 2, 2, np.log10(3e-8)]
    )
    assert svm["reason"] == "" and entry["grown_from"] == 300
    assert "from 1.00 (lda, interval 1.00 to 1.00) to 2.00 (svm" in text


def test_the_interval_is_that_of_least_squares_and_covers_the_true_slope():
    times = 1e-7 * SIZES**2 * np.random.RandomState(0).lognormal(0, 0.2, (500, 5))
    fits = [slope_of(row) for row in times]
    line = stats.linregress(np.log(SIZES), np.log(times[0]))
    assert (fits[0]["low"], fits[0]["high"]) == pytest.approx(
        stats.t.interval(0.9, 3, line.slope, line.stderr)
    )
    assert np.mean([fit["low"] < 2 < fit["high"] for fit in fits]) == pytest.approx(0.9, abs=0.04)


def test_doubtful_slopes_say_why():
    two = slope_of([1, 4], SIZES[:2])
    assert two["slope"] == pytest.approx(2) and two["low"] is None and "three sizes" in two["reason"]
    entry, text = analysed("scaling", *(grown(n, {"a": cell(seconds=1e-7 * n)}) for n in SIZES))
    assert "overhead" in entry["models"]["a"]["reason"] and "Overhead flattens it for a" in text


def test_missing_times_are_explained():
    sets = [
        grown(n, {"a": cell(seconds=n) if n < 9000 else failed(), "b": cell(seconds=None)}) for n in SIZES
    ]
    timed_out, shared = analysed("scaling", *sets)[0]["models"].values()
    assert timed_out["slope"] == pytest.approx(1) and timed_out["reason"] == "only 4 of 5 sizes have a time"
    assert shared["slope"] is None and "share=false" in shared["reason"]
