"""Short input that asks for an enormous amount of work is refused before any of it is done."""

from pathlib import Path

import pytest
import yaml

import foldwise
from foldwise.api import study_config
from support import call, study

KNN = ("dataset=iris", "model=knn", "resampling=holdout")


def nested(levels, form):
    """A study in which each model's description mentions the last one's nine times."""
    models = {f"m{n}": {"preset": "lda", "description": form % (n - 1) * 9} for n in range(1, levels + 1)}
    first = {"m0": {"preset": "lda", "description": "x"}}
    Path("s.yaml").write_text(yaml.safe_dump({"dataset": "iris", "models": first | models}))
    return "s.yaml"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-m", "seed=range(1,1000000000)"], "limits.jobs"),
        (["-m", "seed=shuffle(range(1,1000000000))"], "limits.jobs"),
        (["-m", "alpha=range(0.01,0.1,1e-12)"], "limits.jobs"),
        (["-m", "seed=range(200)", "model.estimator.n_neighbors=range(1,200)"], "limits.jobs"),
        (["-m", "seed=1,2,3", "limits.jobs=2"], "more than 2 jobs"),
        (["-m", "seed=1,2,3", "limits.jobs=2", "hydra/sweeper=basic"], "more than 2 jobs"),
        (["-m", "seed=range(1,5,0)"], "a step of 0"),
        (["scaling=[1000000000]"], "limits.generated_mb"),
        (["noise.attributes=1000000000"], "limits.encoded_columns"),
        (["noise.attributes=10000", "limits.generated_mb=10"], "limits.generated_mb"),
        (["resampling.repeats=1000000000"], "10,000 at most"),
    ],
)
def test_a_command_line(words, message, capsys):
    assert call(*KNN, *words) == 2
    assert message in capsys.readouterr().err


def test_a_sweep_in_a_study_file(capsys):
    Path("s.yaml").write_text("hydra: {mode: MULTIRUN, sweeper: {params: {seed: 'range(1,1000000000)'}}}")
    assert call("s.yaml", *KNN) == 2
    assert "limits.jobs" in capsys.readouterr().err


@pytest.mark.parametrize(
    "form", ["${models.m%d.description}", "${..m%d[description]}", "${oc.select:models.m%d.description,x}"]
)
def test_interpolations_that_multiply(form, capsys):
    assert call(nested(10, form)) == 2
    assert "limits.expanded_values" in capsys.readouterr().err
    with pytest.raises(foldwise.InputError, match=r"limits\.expanded_values"):
        foldwise.evaluate(experiment="s.yaml")
    assert study_config({"experiment": nested(2, form)}).models.points[2].spec.description == "x" * 81


def test_escaped_interpolations_are_not_counted():
    assert study_config({"experiment": nested(10, r"\${models.m%d.description}")}).models


def test_aliases_that_multiply(capsys):
    lines = [f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(5)]
    Path("s.yaml").write_text("\n".join(["entry:", "  a0: &a0 [1, 2, 3, 4, 5, 6, 7, 8, 9]", *lines]))
    assert call("s.yaml") == 2
    assert "limits.expanded_values" in capsys.readouterr().err


def test_a_million_rows_for_timing_are_within_the_limit():
    assert study(dataset="digits", model="lda", scaling=[10**6]).evaluations[1].record.train_rows == 10**6


@pytest.mark.parametrize(
    "given", [{"scaling": range(10**9)}, {"models": {"knn": {"grid": {"n_neighbors": range(1, 10**30)}}}}]
)
def test_a_range_from_python(given):
    with pytest.raises(foldwise.InputError, match="more than 2,000,000 values"):
        study_config(given)
