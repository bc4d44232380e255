"""Symbolic values where a layer is zero on a whole region of the symbols."""

import random
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq

a, b = sp.symbols("a b", real=True)
LOSS = eq.Loss([[1]], [[0]])
KILLING = [eq.Pointwise("relu"), eq.Pointwise("x + Abs(x)"), eq.Radial("step_relu"), eq.Radial("Max(r - 1, 0)")]
OTHERS = [eq.Radial("sigmoid"), eq.Radial("tanh"), eq.Radial("squash"), eq.Pointwise("square")]


def chain(*layers):
    return eq.Representation.from_layers(layers, bias=False)


@pytest.mark.parametrize("first", KILLING, ids=repr)
def test_the_pole_of_a_zero_radius_does_not_cancel(first):
    net = eq.Network(chain([[a]], [[1]], [[1]]), {1: first, 2: eq.Radial("sigmoid")})
    assert LOSS(net).subs(a, -sp.S.Half) == 0
    net = eq.Network(chain(*[[[1]]] * 4), {1: first, 2: eq.Radial("1"), 3: eq.Pointwise("square")})
    assert eq.check.equal(net([["x"]]), [[1]]).status == "refuted"


def test_three_layers_of_steps():
    net = eq.Network(chain([[a]], [[2]], [[2]], [[1]]), eq.Radial("step_relu"))
    value = net([[1]])[0]
    assert not value.has(sp.zoo)
    assert eq.check.equal([[value.subs(a, 2), value.subs(a, sp.Rational(1, 10))]], [[8, 0]])
    with np.errstate(all="ignore"):  # NumPy computes every branch
        assert sp.lambdify(a, value)(np.array([2, 0.1])).tolist() == [8, 0]


@pytest.mark.parametrize("seed", range(12))
def test_formulas_agree_with_the_network_at_a_point(seed):
    draw = random.Random(seed)
    widths = [1, *(draw.randint(1, 2) for _ in range(draw.randint(2, 3))), 1]
    layers = [[[draw.choice([-2, -1, 1, 3]) for _ in range(m)] for _ in range(n)] for m, n in pairwise(widths)]
    layers[0] = [[a], [b]][: widths[1]]
    activations = {k: draw.choice(KILLING if k == 1 else KILLING + OTHERS) for k in range(1, len(layers))}
    net = eq.Network(chain(*layers), activations)

    def quantities(net):
        return [net([[1]])[0, 0], LOSS(net), LOSS.gradient(net).weights.layers[0][0, 0]]

    formulas = quantities(net)
    function = sp.lambdify([a, b], formulas, "math")
    for point in [(-0.3125, -0.21875), (1.6875, -0.90625), (-2.3125, 1.15625)]:
        expected = pytest.approx(quantities(net.subs(dict(zip("ab", point, strict=True))).to("float64")))
        assert function(*point) == expected
        exact = chain([formulas]).subs(dict(zip("ab", map(sp.Rational, point), strict=True)))
        assert exact.to("float64").layers[0][0].tolist() == expected


def test_an_atom_that_is_exactly_zero_has_a_numerical_value():
    net = eq.Network(chain([[a]], [[1]], [[1]]), eq.Radial("step_relu"))
    assert float(eq.Loss([[1]], [[1]]).gradient(net).weights.layers[0][0].subs(a, 3)) == 4


def test_cases_within_cases_of_an_undefined_function():
    step = eq.Radial("step_relu")
    net = eq.Network(chain([[a]], [[1]], [[1]], [[1]]), {1: step, 2: eq.Radial(sp.Function("f")), 3: step})
    formula = net([[1]])[0].subs(sp.Function("f"), sp.Lambda(b, b**2))
    assert [formula.subs(a, value) for value in (2, sp.S.Half, 0, -3)] == [4, 0, 0, -9]
    assert net.subs({"f": sp.Lambda(b, b**2)})([[1]])[0].subs(a, 2).evalf() == pytest.approx(4)


def test_a_pole_that_is_rational_in_the_squared_radius():
    activations = {1: eq.Pointwise("relu"), 2: eq.Radial("1/r"), 3: eq.Radial("1")}
    loss = LOSS(eq.Network(chain([[a]], [[1]], [[1]], [[1]]), activations))
    assert [float(loss.subs(a, value)) for value in (-1, 2)] == [0, 1]
