import pytest

import exactquiver as eq

# The first layer has rank 1, so R may keep one neuron or two.
TASK = eq.examples.Exercise(eq.Representation.from_layers([[[3, 6], [4, 8], [0, 0]], [[5, 10, 7]]], bias=False))
Q = [["3/5", "-4/5", 0], ["4/5", "3/5", 0], [0, 0, 1]]


@pytest.mark.parametrize("zero_rows", [1, 2])
def test_zero_rows_may_stand_for_neurons_that_are_kept_or_dropped(zero_rows):
    first = [[5, 10]] + [[0, 0]] * zero_rows
    for last in [11], [11, 2], [11, 0, 0], [11, 2, 0]:
        assert TASK.check(Q, [first, [last]]).status == "proved"
    for last in [12], [11, 3], [11, 1, 0], [11, 2, 7], [0, 0, 0]:
        assert TASK.check(Q, [first, [last]]).status == "refuted"


def test_the_correction_must_fit_the_same_reading():
    R, zero = [[[5, 10], [0, 0], [0, 0]], [[11, 0, 0]]], [[0, 0]] * 3
    assert TASK.check(Q, R, [zero, [["-8/5", "6/5", 7]]]).status == "proved"
    assert TASK.check(Q, R, [zero, [[0, 0, 7]]]).status == "refuted"
