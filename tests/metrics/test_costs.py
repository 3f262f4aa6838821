import pytest

from foldwise.errors import InputError
from foldwise.metrics.costs import cost_matrix, shared_costs


def test_actual_comes_first_and_the_rest_is_zero_one():
    matrix = cost_matrix({"ill": {"healthy": 10}}, ["healthy", "ill", "unsure"], "costs")
    assert matrix.tolist() == [[0, 1, 1], [10, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize(
    ("costs", "classes"),
    [({1: {0: 5}}, ["0", "1"]), ({1: {0: 5}}, ["0.0", "1.0"]), ({True: {False: 5}}, ["false", "true"])],
)
def test_labels_may_be_numbers_or_booleans(costs, classes):
    assert cost_matrix(costs, classes, "costs")[1, 0] == 5


def test_a_studys_costs_go_to_other_spellings_only_if_no_data_set_has_their_own():
    def takers(costs, *classes):
        return [matrix is not None for matrix in shared_costs(costs, classes)]

    costs = {"yes": {"no": 10}}
    assert takers(costs, ["no", "yes"], ["False", "True"], ["No", "Yes"]) == [True, False, False]
    assert takers(costs, ["a", "b"], ["False", "True"], ["No", "Yes"]) == [False, True, True]
    assert takers({1: {0: 2}}, ["0", "1"], ["0.00", "1.00"], ["a", "b"]) == [True, True, False]
    assert takers({True: {False: 2}}, ["false", "true"], ["no", "yes"], ["0", "1"]) == [True, False, False]


def test_two_spellings_of_one_class_are_refused():
    with pytest.raises(InputError, match="True and 'yes' both mean 'True'"):
        cost_matrix({True: {False: 10}, "yes": {"no": 2}}, ["False", "True"], "costs")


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
