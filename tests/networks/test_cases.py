"""Symbolic outputs, losses and gradients at their special points: zero radii, kinks, and functions given later."""

import math
import pickle
import random
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.expressions.definedness import Defined

a, b, t, x = sp.symbols("a b t x", real=True)
h = sp.Function("h")
LOSS = eq.Loss([[1]], [[1]])
MODULES = "math", "numpy", "mpmath"


def sigmoid(r):
    return 1 / (1 + math.exp(-r))


# Each function in floats, its slope, and if it differs its slope from the right.
PLAIN = {
    "1/(1 + exp(-x))": (sigmoid, lambda r: sigmoid(r) * sigmoid(-r)),
    "tanh(x)": (math.tanh, lambda r: 1 - math.tanh(r) ** 2),
    "x^2/(1 + x^2)": (lambda r: r * r / (1 + r * r), lambda r: 2 * r / (1 + r * r) ** 2),
    "x/(1 + x^2)": (lambda r: r / (1 + r * r), lambda r: (1 - r * r) / (1 + r * r) ** 2),
    "x + 1": (lambda r: r + 1, lambda r: 1),
    "2*Max(x, 0)": (lambda r: 2 * max(r, 0), lambda r: 2 * (r > 0), lambda r: 2 * (r >= 0)),
    "x + Abs(x)": (lambda r: r + abs(r), lambda r: 2 * (r >= 0)),
    "Piecewise((x, x >= 1), (0, True))": (lambda r: r * (r >= 1), lambda r: float(r >= 1)),
}


def chain(*layers):
    return eq.Representation.from_layers(layers, bias=False)


def activated(kind, name, v, shift):
    """The value, its Jacobian, and its derivative in the shift."""
    f, slope, from_right = *PLAIN[name][:2], PLAIN[name][-1]
    if kind is eq.Pointwise:
        return np.array([f(entry) for entry in v]), np.diag([slope(entry) for entry in v]), 0 * v
    r, identity = math.hypot(*v), np.eye(len(v))
    if r == 0:
        return v, identity * (0 if f(-shift) else from_right(-shift)), v
    u, scale = v / r, f(r - shift) / r
    return u * f(r - shift), scale * identity + (slope(r - shift) - scale) * np.outer(u, u), -slope(r - shift) * u


def plainly(layers, activations, shift):
    """The output at 1, the loss, and its derivatives in the first weight and in the first vertex's shift."""
    v = layers[0][:, 0]
    by_weight, by_shift = np.eye(len(v))[0], 0 * v
    for k, (W, (kind, name)) in enumerate(zip(layers[1:], activations, strict=True)):
        value, jacobian, own = activated(kind, name, v, 0 if k else shift)
        v, by_weight, by_shift = W @ value, W @ jacobian @ by_weight, W @ (jacobian @ by_shift if k else own)
    return [v[0], (v[0] - 1) ** 2, 2 * (v[0] - 1) * by_weight[0], 2 * (v[0] - 1) * by_shift[0]]


@pytest.mark.parametrize("seed", range(14))
def test_formulas_at_their_special_points(seed):
    draw = random.Random(seed)
    widths = [*(draw.randint(1, 2) for _ in range(draw.randint(1, 2))), 1]
    layers = [[[a], [draw.choice([b, b - a, 2 * a])]][: widths[0]]]
    layers += [[[draw.choice([-2, -1, 1, 4]) for _ in range(m)] for _ in range(n)] for m, n in pairwise(widths)]
    chosen = [(draw.choice([eq.Radial, eq.Radial, eq.Pointwise]), draw.choice(list(PLAIN))) for _ in widths[1:]]
    activations = {k: kind(name) for k, (kind, name) in enumerate(chosen, 1)}
    later = draw.choice([None, *activations])
    if later:
        given = sp.Lambda(x, activations[later].expression)
        activations[later] = chosen[later - 1][0](h)
    shifted = chosen[0][0] is eq.Radial and draw.random() < 0.5
    net = eq.Network(chain(*layers), activations, shifts={1: t} if shifted else None)
    gradient = LOSS.gradient(net)
    formulas = sp.Tuple(net([[1]])[0], LOSS(net), gradient.weights.layers[0][0], *gradient.shifts.values())
    held = chain([list(formulas)])
    formulas = formulas.subs(h, given) if later else formulas
    functions = [sp.lambdify([a, b, t], list(formulas), module) for module in MODULES]

    for point in [(0, 0, 0), (0, 0, 1), (0, 1, 1), (1, 0, 0), (-1, -1, 0), (-2, 0, 2)]:
        values = dict(zip((a, b, t), point, strict=True))
        numbers = [np.array(sp.Matrix(layer).subs(values), float) for layer in layers]
        expected = pytest.approx(plainly(numbers, chosen, point[2] * shifted)[: len(formulas)], abs=1e-9)
        assert [float(formula) for formula in formulas.subs(values)] == expected, point
        for function in functions:
            assert [float(value) for value in function(*map(float, point))] == expected, point
        mine = {name: value for name, value in (values | {h: later and given}).items() if name in held.symbols}
        assert held.subs(mine).to("float64").layers[0][0].tolist() == expected, point


def test_a_radius_that_passes_through_zero():
    loss = eq.Loss([[1]], [[0]])(eq.Network(chain([[a]], [[b]]), eq.Radial("sigmoid")))
    assert loss.subs({a: 0, b: 1}) == 0
    assert sp.N(loss, subs={a: 0, b: 1}) == 0
    generic = b**2 / (1 + sp.exp(-abs(a))) ** 2
    assert eq.check.equal(loss, generic).witness["at"]["a"] == 0
    assert eq.check.equal(loss, sp.Piecewise((0, sp.Eq(a, 0)), (generic, True))).status == "proved"
    assert pickle.loads(pickle.dumps(loss)) == loss


@pytest.mark.parametrize("first", [[[a]], [[a], [b]]], ids=len)
def test_a_case_that_changes_nothing_is_no_obstacle_to_a_proof(first):
    width, r = len(first), sp.Matrix(first).norm()
    net = eq.Network(chain(first, sp.eye(width)), eq.Radial("tanh"))
    assert eq.check.equal(eq.Loss([[1]], [[0] * width])(net), sp.tanh(r) ** 2).status == "proved"
    assert eq.check.equal(net([[1]])[0], a * sp.tanh(r) / r).status == "proved"
    assert net([[1]])[0].diff(a).subs({a: 0, b: 0}) == 1


def test_a_formula_that_holds_at_zero_has_no_case():
    W = chain([[a]], [[b]])
    assert eq.Network(W, eq.Radial("identity"))([[1]])[0] == a * b
    assert eq.Network(W, eq.Radial("squash"))([[1]])[0] == a * b * abs(a) / (a**2 + 1)


def test_an_undefined_function_may_vanish_on_a_region():
    value = eq.Network(chain(*[[[1]]] * 3), {1: eq.Pointwise(h), 2: eq.Radial("sigmoid")})([[x]])[0]
    relu = sp.Lambda(a, sp.Max(a, 0))
    assert value.subs(h, relu).subs(x, -1) == value.subs(x, -1).replace(h, relu) == 0


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("relu", ["x*(1 + sign(x))/2", "(x + Abs(x))/2", "x - Min(x, 0)"])
def test_terms_that_cancel_on_a_region_leave_no_rounding_error(relu, module):
    W = chain([[1], [2]], [[1, 1], [1, -3]], [[1, 1]])
    function = sp.lambdify(x, eq.Network(W, {1: eq.Pointwise(relu), 2: eq.Radial("sigmoid")})([[x]])[0], module)
    assert [function(-k / 10) for k in range(30)] == [0] * 30
    assert function(1) == pytest.approx(-2 * sigmoid(34**0.5) / 34**0.5)


def test_stairs_at_a_symbolic_shift():
    net = eq.Network(chain([[a]], [[1]]), eq.Radial("x - floor(x)"), shifts={1: t})
    slope = LOSS.gradient(net).weights.layers[0][0]
    assert [slope.subs({a: 0, t: shift}) for shift in (1, sp.S.Half)] == [-2, 0]
    assert sp.lambdify([a, t], slope, "math")(0.5, 0.25) == -1.5


def test_an_atom_computes_no_branch_that_is_not_taken(monkeypatch):
    monkeypatch.setattr(eq.limits, "WRITTEN_SIZE", 2)
    value = chain([["Piecewise((log(1 + sqrt(x + 71)), x >= 0), (3, True))"]]).layers[0][0]
    assert [sp.lambdify(x, value, module)(-99.0) for module in MODULES] == [3, 3, 3]


@pytest.mark.parametrize(
    ("first", "second", "weight", "outside", "at_two"),
    [
        (eq.Pointwise("1/x"), eq.Pointwise("1/x"), 1, 0, 2),
        (eq.Pointwise("1/x"), eq.Pointwise("identity"), a, 0, 1),
        (eq.Pointwise("sqrt(x)"), eq.Pointwise("square"), 1, -4, 2),
        (eq.Pointwise("log(x)"), eq.Pointwise("exp(x)"), 1, -1, 2),
        (eq.Radial("r/(1 - r^2)"), eq.Pointwise("identity"), 1 - a, 1, sp.Rational(2, 3)),
    ],
    ids=str,
)
def test_what_an_activation_leaves_undefined_stays_so(first, second, weight, outside, at_two):
    value = eq.Network(chain([[a]], [[weight]], [[1]]), {1: first, 2: second})([[1]])[0]
    assert value.subs(a, 2) == at_two
    assert value.subs(a, outside) is sp.nan
    with pytest.raises(eq.Error):
        chain([[value]]).subs({a: outside})
    assert eq.check.equal(value, value.replace(Defined, lambda part: 1)).conditions


def test_a_pole_that_shows_needs_no_factor():
    assert eq.Network(chain([[a]], [[b]]), eq.Pointwise("1/x"))([[1]])[0] == b / a


@pytest.mark.parametrize("function", ["tanh", h], ids=str)
def test_sympy_differentiates_a_loss_to_its_gradient(function):
    net = eq.Network(chain([[a], [b]], [[1, 2]]), eq.Radial(function), shifts={1: t})
    assert eq.check.equal(LOSS(net).diff(a), LOSS.gradient(net).weights.layers[0][0]).status == "proved"


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "step_relu"])
def test_descent_from_a_zero_radius(name):
    net, loss = eq.Network(chain([[a]], [[1]]), eq.Radial(name), shifts={1: t}), eq.Loss([[1]], [[2]])
    run = eq.train(net, loss, "1/4", 2)
    for point in {a: 0, t: 0}, {a: 0, t: 1}, {a: 1, t: 0}:
        expected = eq.train(net.subs(point), loss, "1/4", 2).losses
        assert [float(value.subs(point)) for value in run.losses] == pytest.approx(list(map(float, expected)))
