import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.arithmetic import described
from exactquiver.display.latex import latex as rendered


def latex(value):
    return rendered(described(value))


@pytest.mark.parametrize("entry", ["a1 - a_1", "eta - η", "e - exp(1)"])
def test_different_things_look_different(entry):
    left, right = latex(eq.Representation.from_layers([[[entry]]], bias=False).layers[0][0, 0]).split("-")
    assert left.strip("{} +") != right.strip("{} +")


def test_a_name_that_reads_as_a_sum_is_bracketed():
    W = eq.Representation.from_layers([[[2 * sp.Symbol("a+b")]]], bias=False)
    assert "2*(a+b)" in repr(W)
    assert r"(\text{a+b})" in latex(W)


def test_an_activation_says_which_symbol_is_the_radius():
    assert repr(eq.Radial("x*r", variable="x")) != repr(eq.Radial("x*r", variable="r"))
