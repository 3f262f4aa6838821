"""A newcomer's slips in Python."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

import foldwise
from support import evaluate

X, Y = load_iris(return_X_y=True)
FRAME = load_iris(as_frame=True).frame


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((X, Y), {}, "an array of shape (150, 4) is not a data set"),
        ((GaussianNB(), X, Y), {}, "The first argument is the data"),
        (({"mine": [X, Y]}, ["lda"]), {}, "a tuple (X, y)"),
        (((X, Y), ["lda"]), {"groups": Y}, "(X, y, groups)"),
        (((X, Y), ["lda"]), {"scoring": "f1"}, "Did you mean 'metric'?"),
        (((X, Y), [("nb", GaussianNB())]), {}, "a mapping by name"),
        ((FRAME, ["lda"]), {"target": FRAME.target}, "the name of a column"),
        (("study.yaml", None), {}, "experiment='study.yaml'"),
    ],
)
def test_a_mistake_gets_one_short_message(arguments, keywords, message):
    with pytest.raises(foldwise.InputError) as refused:
        evaluate(*arguments, **keywords)
    assert message in str(refused.value)
    assert "\n" not in str(refused.value) and len(str(refused.value)) < 250


def test_an_entrys_keys_are_keywords_and_arrays_are_lists():
    results = evaluate(
        FRAME,
        ["dummy"],
        target="target",
        task="regression",
        drop=["sepal width (cm)"],
        learning_curve=np.array([0.4, 0.8]),
    )
    assert (results.datasets["data"].task, results.datasets["data"].inputs) == ("regression", 3)
    assert [record.level for record in results.datasets.values()][1:] == [0.4, 0.8]


def test_slips_with_results():
    results = evaluate((X, Y), ["lda", "dummy"])
    for slip, message in (
        (lambda: results.compare(metrc="f1"), "Did you mean 'metric'"),
        (lambda: foldwise.load(results.folder, metrc="f1"), "Did you mean 'metric'"),
        (lambda: foldwise.load([results.folder]), "one by one"),
        (lambda: results.report("report.pdf"), "one HTML file"),
    ):
        with pytest.raises(foldwise.InputError, match=message):
            slip()
    with pytest.raises(AttributeError, match="Did you mean 'best'"):
        _ = results.compare().bets
