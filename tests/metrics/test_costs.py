import pytest

from foldwise.errors import InputError
from foldwise.metrics.costs import cost_matrix


def test_actual_comes_first_and_the_rest_is_zero_one():
    matrix = cost_matrix({"ill": {"healthy": 10}}, ["healthy", "ill", "unsure"], "costs")
    assert matrix.tolist() == [[0, 1, 1], [10, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize(
    ("costs", "classes"),
    [({1: {0: 5}}, ["0", "1"]), ({1: {0: 5}}, ["0.0", "1.0"]), ({True: {False: 5}}, ["false", "true"])],
)
def test_labels_may_be_numbers_or_booleans(costs, classes):
    assert cost_matrix(costs, classes, "costs")[1, 0] == 5


def test_007_is_not_7():
    assert cost_matrix({7: {"007": 5}}, ["007", "7"], "costs").tolist() == [[0, 1], [5, 0]]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"il": {"healthy": 1}}, "Did you mean 'ill'"),
        ({"ill": 10}, "actual: {predicted: cost}"),
        ([[0, 1], [1, 0]], "actual: {predicted: cost}"),
        *(({"ill": {"healthy": bad}}, "Give a number, 0 or more") for bad in (-1, "ten", float("nan"), True)),
    ],
)
def test_refusals(costs, message):
    with pytest.raises(InputError, match=f"^here: .*{message}"):
        cost_matrix(costs, ["healthy", "ill"], "here")
