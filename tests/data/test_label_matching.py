import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from foldwise import InputError
from foldwise.data.label_matching import match_label
from support import evaluate

MATCHES = [
    ("ILL", ("healthy", "ill"), 1),
    ("Ill", ("ILL", "Ill", "ill"), 1),
    (True, ("no", "yes"), 1),
    (False, ("FALSE", "TRUE"), 0),
    (np.True_, ("false", "true"), 1),
    ("1.0", ("0", "1"), 1),
    (1, ("0.0", "1.0"), 1),
    (1, ("01", "1.0"), 1),
    (7, ("007", "008"), 0),
    (np.int64(2), ("1.0", "2.0"), 1),
    (1234567, ("0", "1.23457e+06"), 1),
]


@pytest.mark.parametrize(("label", "classes", "position"), MATCHES)
def test_a_label_is_found_in_another_case_or_type(label, classes, position):
    assert match_label(label, classes) == position


@pytest.mark.parametrize(
    ("label", "classes"),
    [("ILL", ("Ill", "ill")), (True, ("0", "1")), (7, ("007", "07")), ("il", ("ill", "x"))],
)
def test_an_ambiguous_or_unknown_label_is_not(label, classes):
    assert match_label(label, classes) is None


def frame(first, second):
    x = np.random.default_rng(0).normal(size=60)
    return pd.DataFrame({"x": x, "y": np.where(np.arange(60) % 3 == 0, second, first)})


@pytest.mark.parametrize(
    ("classes", "labels"), [(("healthy", "ill"), ("Healthy", "ILL")), (("no", "yes"), (False, True))]
)
def test_positive_costs_and_class_weights_take_the_same_spellings(classes, labels):
    def summary(negative, positive):
        model = {"m": LogisticRegression(class_weight={negative: 1, positive: 9})}
        results = evaluate(
            frame(*classes), model, target="y", positive=positive, costs={positive: {negative: 5}}
        )
        return results.summary.set_index("metric").value[["recall", "cost"]].tolist()

    assert summary(*labels) == summary(*classes)
    assert summary(*labels)[0] == 1
    with pytest.raises(InputError, match="'sick' is not a class"):
        summary(classes[0], "sick")


def test_a_small_number_that_no_class_is_called_stays_a_position():
    results = evaluate(frame("01", "02"), {"m": DummyClassifier(strategy="constant", constant=1)}, target="y")
    assert set(results.predictions("data", "m").y_pred) == {"02"}
    assert "label_positions" in [notice["code"] for notice in results.datasets["data"].notices]
