from hypothesis import example, given
from hypothesis import strategies as st

from foldwise.tracking.runs import as_note, flatten, metric_key


@given(st.text(max_size=300), st.text(max_size=300))
@example("<=50K", ">50K")
@example("..", ".")
@example("a/", "a")
@example("x" * 300, "x" * 299)
@example("", " ")
def test_any_two_labels_give_distinct_keys_that_mlflow_takes(first, second):
    from mlflow.utils.validation import _validate_metric

    keys = [metric_key(f"recall[{label}]") for label in (first, second)]
    for key in keys:
        _validate_metric(key, 1.0, 0, 0)
    assert (keys[0] == keys[1]) == (first == second)


def test_a_plain_label_is_kept():
    assert metric_key("recall[größe 2]") == "recall/größe 2"


def test_settings_become_flat_text_without_secrets():
    settings = {
        "C": 10,
        "class_weight": {"0": 1},
        "sizes": [3, 4],
        "source": "https://ann:hunter2@127.0.0.1/x",
    }
    expected = {"C": "10", "class_weight.0": "1", "sizes": "[3, 4]", "source": "https://***@127.0.0.1/x"}
    assert flatten(settings) == expected


def test_a_note_is_not_markup():
    assert as_note("![a](b) <b>my_new_</b>") == r"\!\[a\](b) \<b\>my\_new\_\</b\>"
