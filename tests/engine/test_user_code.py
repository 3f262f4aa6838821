"""The user's files: which of them a key covers, and that workers and saved models run just those."""

import os
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from foldwise.engine.plan import Plan
from foldwise.engine.run import run_rounds
from foldwise.models import fingerprint
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.runner import final_fits
from support import study

LAZY = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Constant(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        from my_tools.answers import ANSWER
        return self

    def predict(self, X):
        from my_tools.answers import ANSWER
        return np.full(len(X), ANSWER)
"""


def write_answer(answer):
    """With one size and one time, so that Python takes the bytecode that it has cached for fresh."""
    Path("my_tools").mkdir(exist_ok=True)
    Path("my_tools/answers.py").write_text(f"ANSWER = {answer}")
    os.utime("my_tools/answers.py", (1e9, 1e9))


def fitted(after_start=lambda: None):
    """The labels that the study predicts, and its saved model."""
    Path("my_models.py").write_text(LAZY)
    built = study(
        datasets=["iris"], models=["my_models.Constant"], resampling="holdout", workers=1, cache=False
    )
    plan, refits = Plan(built), []

    def rounds():
        yield [plan.fits[0]._replace(model=Model("starts the worker", DummyClassifier()))]
        after_start()
        yield plan.fits
        refits.extend(final_fits(plan))
        yield refits

    run_rounds(plan, rounds())
    [refit] = refits
    return set(plan.results[plan.fits[0]].test.y_pred), plan.results[refit].extras["saved_model"].tobytes()


def test_workers_run_the_code_that_the_key_stands_for():
    write_answer(0)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "my_tools"], check=True)
    write_answer(1)
    assert fitted(after_start=lambda: Path("my_tools/answers.py").write_text("ANSWER = 2 + 0"))[0] == {1}
    write_answer(1)
    assert fitted()[0] == {1}


def test_saved_models_carry_each_its_own_helper():
    pickles = []
    for answer in (0, 2):
        write_answer(answer)
        pickles.append(fitted()[1])
    Path("my_tools").rename("gone")
    Path("my_models.py").unlink()
    first, second = map(cloudpickle.loads, pickles)
    answers = [model.predict(np.ones((1, 4)))[0] for model in (first, second, first)]
    assert answers == ["setosa", "virginica", "setosa"]
    assert "my_tools" not in sys.modules


@pytest.mark.parametrize("package", ["regular", "namespace"])
@pytest.mark.parametrize(
    "cell",
    [
        "import my_tools.answers\ndef fit(): return my_tools.answers.ANSWER",
        "def fit():\n from my_tools import answers\n return answers.ANSWER",
        "def fit():\n import my_tools.answers\n return my_tools.answers.ANSWER",
    ],
)
def test_a_notebooks_code_counts_the_submodules_that_it_names(cell, package):
    write_answer(0)
    if package == "regular":
        Path("my_tools/__init__.py").touch()
    sys.path.append(os.getcwd())
    notebook = {"__name__": "__main__"}
    try:
        exec(cell, notebook)
        before = digest(notebook["fit"])
        Path("my_tools/unused.py").write_text("x = 1")
        assert digest(notebook["fit"]) == before
        write_answer(1)
        assert digest(notebook["fit"]) != before
    finally:
        sys.modules.pop("my_tools", None)


SCRIPT = """
import dataclasses, enum
from random import choice
from numpy.random import rand
from scipy.stats import uniform
from sklearn.base import BaseEstimator
from sklearn.model_selection import RandomizedSearchCV
from foldwise.models.fingerprint import digest

Kind = enum.Enum("Kind", "a b")

@dataclasses.dataclass
class Options:
    names: frozenset = frozenset("abcdef")

class Mine(BaseEstimator):
    def fit(self, X, y, sample_weight=None, groups=None):
        return choice([rand(), Kind.a, Options(), X in {"a", "b", "c", "d"}])

print(digest(RandomizedSearchCV(Mine(), {"a": uniform()})))
"""


@pytest.mark.slow
def test_a_key_is_the_same_in_every_process():
    first, second = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


def test_a_package_reinstalled_from_a_folder_counts_by_its_checksums():
    about = Path("site/my_package-1.0.dist-info")
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: my_package\nVersion: 1.0\n")
    (about / "direct_url.json").write_text("{}")
    sys.path.append(os.path.abspath("site"))
    notebook, keys = {"__name__": "__main__"}, []
    exec("def fit(): import my_package", notebook)
    for checksum in "aab":
        (about / "RECORD").write_text(f"my_package/helper.py,sha256={checksum},1\n")
        fingerprint._version_with_checksums.cache_clear()  # as in a new process
        keys.append(digest(notebook["fit"]))
    assert keys[0] == keys[1] != keys[2]
