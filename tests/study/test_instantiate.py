"""The one importer of estimators and metrics."""

from pathlib import Path

import pytest

from foldwise import InputError
from foldwise.study.instantiate import add_code_folders, locate
from support import study


@pytest.fixture(autouse=True)
def _own_code():
    Path("own").mkdir()
    Path("own/__init__.py").write_text("from .my_score import my_score")
    Path("own/my_score.py").write_text("def my_score(y_true, y_pred): return 1.0")
    Path("own/later.py").write_text("def my_score(y_true, y_pred): return 2.0")
    Path("own/broken.py").write_text("\nimport not_installed")
    Path("01-mine.py").write_text("def my_score(y_true, y_pred): return 3.0")


@pytest.mark.parametrize(
    ("path", "value"),
    [("own.my_score", 1), ("own.my_score.my_score", 1), ("own.later:my_score", 2), ("01-mine.my_score", 3)],
)
def test_a_function_in_the_working_folder_is_found_and_recorded_by_its_path(path, value):
    [metric] = study(
        datasets=["iris"], models=["lda"], resampling="holdout", extra_metrics=path
    ).extra_metrics
    assert metric.source == path
    assert locate(path, "here")(None, None) == value


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("own.broken.f", "broken.py, line 2"),
        ("own.later.my_scor", "own.later has no 'my_scor'. Did you mean 'my_score'?"),
        ("sklaern.svm.SVC", "Did you mean 'sklearn'?"),
        ("own", "is not an import path"),
        ("own..f", "is not an import path"),
        ("own/later.my_score", "is not an import path"),
        ("later.py", "is not an import path"),
    ],
)
def test_a_path_that_leads_nowhere_is_explained(path, message):
    add_code_folders([Path.cwd()])
    with pytest.raises(InputError) as refused:
        locate(path, "here")
    assert message in str(refused.value)
