"""Class scores that go through a temporary file, and are written in blocks, stay what they were."""

import tempfile

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.engine import spill
from foldwise.predictions import FitResult, Predictions
from foldwise.results import parquet

SCORES = np.random.default_rng(0).random((3, 200, 4))


def kept(arrays):
    store = spill.Spill()
    fits = [FitResult(test=Predictions(scores.argmax(axis=1), scores, "proba")) for scores in arrays]
    return [store.keep(fit).test for fit in fits]


def test_scores_past_the_limit_leave_memory_and_come_back_equal(monkeypatch):
    monkeypatch.setattr(spill, "MAX_HELD_BYTES", SCORES[0].nbytes)
    arrays = [SCORES[0], np.asfortranarray(SCORES[1]), SCORES[2].astype(np.float32)]
    parts = kept(arrays)
    assert [part.y_score is scores for part, scores in zip(parts, arrays, strict=True)] == [
        True,
        False,
        False,
    ]
    np.testing.assert_array_equal(Predictions.concatenate(parts).y_score, np.concatenate(arrays))
    np.testing.assert_array_equal(parts[2].take(slice(5, 9)).y_score, arrays[2][5:9], strict=True)


def test_without_a_temporary_folder_they_stay_in_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(spill, "MAX_HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    scores = SCORES[0]
    assert kept([scores])[0].y_score is scores


@pytest.mark.parametrize("cached", [False, True])
def test_a_study_gives_the_same_results(monkeypatch, tmp_path, cached):
    def run(name):
        return foldwise.evaluate(
            datasets=["iris"],
            models=["lda", "naive_bayes"],
            resampling={"name": "bootstrap", "replicates": 3},
            workers=1,
            cache=str(tmp_path / "cache") if cached else False,
            tracking={"enabled": False},
            out=str(tmp_path / name),
        )

    plain = run("plain")
    monkeypatch.setattr(spill, "MAX_HELD_BYTES", 0)
    monkeypatch.setattr(parquet, "_BLOCK_SCORES", 1)
    monkeypatch.setattr(parquet, "_MIN_BLOCK_ROWS", 37)
    spilled = run("spilled")
    pd.testing.assert_frame_equal(
        spilled.predictions("iris", "lda"), plain.predictions("iris", "lda"), check_exact=True
    )
    scores = [one.bootstrap[~one.bootstrap.metric.str.contains("seconds")] for one in (spilled, plain)]
    pd.testing.assert_frame_equal(*scores, check_exact=True)
