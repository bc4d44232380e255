import random

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq
from tests.support import reference
from tests.support.cases import SEEDS, dense, random_data
from tests.support.models import Model, mixed_model, uniform_model
from tests.support.numbers import numbers

F = sp.Rational
both_widths = pytest.mark.parametrize("minimal", [False, True], ids=["reduced", "minimal"])


@both_widths
@pytest.mark.parametrize("seed", SEEDS)
def test_compression_keeps_the_function(arithmetic, seed, minimal):
    case = arithmetic.case(seed)
    X, _ = random_data(case, seed)
    model = mixed_model(case, seed, X)
    net = model.network(arithmetic)
    small = eq.compress(net, minimal=minimal)
    assert small.weights.dims == (reference.minimal_dims if minimal else reference.reduced_dims)(case)
    assert (small.activations, small.shifts) == (net.activations, net.shifts)
    arithmetic.assert_close(small(X), model.outputs(X))


@pytest.mark.parametrize("name", ["sigmoid", "step_relu"])
@pytest.mark.parametrize("seed", SEEDS)
def test_activations_with_jumps_on_sparse_weights(rounded, seed, name):
    case = rounded.case(seed)
    X, _ = random_data(case, seed, samples=6)
    X.append([0] * len(X[0]))
    model = uniform_model(case, name)
    rounded.assert_close(eq.compress(model.network(rounded))(X), model.outputs(X))


def on_a_jump(case, seed, name, x):
    """A model in which one more bias puts the input `x` exactly on the jump of a vertex that the output reads."""
    rng = random.Random(seed)
    vertex = rng.choice([v for v in case.hidden if case.dims[v]])
    width = case.dims[vertex]
    values, rest = {v: sp.ones(1) for v in case.bias}, list(x)
    for v in case.inputs:
        values[v], rest = sp.Matrix(rest[: case.dims[v]]), rest[case.dims[v] :]
    for v in case.hidden:
        values[v] = sum((case.weights[u, v] * values[u] for u in case.parents(v)), sp.zeros(case.dims[v], 1))
    goal = sp.eye(width)[:, -1] if name == "step_relu" else sp.zeros(width, 1)
    extra = {
        ("anchor", vertex): (goal - values[vertex]).expand(),
        (vertex, case.output): dense(rng, case.dims[case.output], width),
    }
    return Model(case.with_weights(extra), dict.fromkeys(case.hidden, "identity") | {vertex: name})


@both_widths
@pytest.mark.parametrize("name", ["sigmoid", "step_relu"])
@pytest.mark.parametrize("seed", SEEDS[:10])
def test_an_input_on_a_jump_stays_on_it(arithmetic, seed, name, minimal):
    case = arithmetic.case(seed)
    X, _ = random_data(case, seed, samples=1)
    model = on_a_jump(case, seed, name, X[0])
    net = model.network(arithmetic)
    arithmetic.assert_close(net(X), model.outputs(X))
    arithmetic.assert_close(eq.compress(net, minimal=minimal)(X), model.outputs(X))


CANCELLING = [[[1, 2], [2, 5], [3, 7]], [[0, 1, 1, -1], [0, 2, 2, -2]], [[0, 1, 1]]]


@both_widths
@pytest.mark.parametrize(
    ("name", "layers", "x", "value"),
    [
        ("sigmoid", [[[-3, 1], [-6, 2], [-9, 3]], [[0, 1, 1, 1]]], 3, 0),
        ("sigmoid", CANCELLING, 1, 0),
        ("sigmoid", CANCELLING, F(-7, 4), 0),
        ("step_relu", [[[0, F(1, 3)], [0, F(2, 3)], [0, F(2, 3)]], [[0, 1, 1, 1]]], 1, F(5, 3)),
        ("step_relu", [[[-6, 2], [-3, 1], [-8, 3]], [[0, 1, 1, 1]]], 3, 1),
    ],
    ids=["zero vector", "noise in R", "noise in R elsewhere", "unit vector", "unit vector by cancellation"],
)
def test_known_inputs_on_jumps(arithmetic, name, layers, x, value, minimal):
    net = eq.Network(arithmetic.chain(layers), eq.Radial(name))
    small = eq.compress(net, minimal=minimal)
    for network in (net, small, eq.compress(small, minimal=minimal)):
        arithmetic.assert_close(network([[x]]), [[value]])


def test_an_input_just_off_a_jump_stays_off_it(arithmetic):
    net = eq.Network(arithmetic.chain([[[-3, 1], [-6, 2], [-9, 3]], [[0, 1, 1, 1]]]), eq.Radial("sigmoid"))
    X = [[3 + F(1, 2**30)], [3 - F(1, 2**30)]]
    for network in (net, eq.compress(net)):
        values = network(X)
        assert float(numbers(values)[0, 0]) == pytest.approx(3 / 14**0.5, abs=1e-5)
        assert float(numbers(values)[1, 0]) == pytest.approx(-3 / 14**0.5, abs=1e-5)


def test_scales_restore_a_compressed_network():
    W = eq.Representation.from_layers([[[-3.0, 1], [-6, 2], [-9, 3]], [[0, 1, 1, 1]]])
    R = eq.compress(eq.Network(W, eq.Radial("sigmoid"))).weights
    restored = eq.Representation.from_layers(R.layers).with_scales(R.scales)
    assert W.scales is None
    assert eq.Network(restored, eq.Radial("sigmoid"))([[3]])[0, 0] == 0


@pytest.mark.parametrize(
    ("layers", "bias"),
    [
        ([[[0, 3], [0, 4]], [[1, 2]]], False),
        ([[[0, 3], [0, 4], [0, 1]], [[0, 1, 2, 3], [0, 2, 0, 1]], [[0, 1, 1]]], True),
    ],
    ids=["zero column", "zero biases"],
)
def test_a_zero_on_the_diagonal_loses_no_column(arithmetic, layers, bias):
    net = eq.Network(arithmetic.chain(layers, bias), eq.Radial("squash"))
    X = [[2]] if bias else [[1, 2]]
    assert numbers(net(X))[0, 0] > 0.5
    arithmetic.assert_close(eq.compress(net)(X), net(X))


def test_a_wide_float_network():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(500, 4), (500, 501), (2, 501)]]
    X = rng.normal(size=(20, 3))
    values = X.T
    for layer in layers:
        linear = layer[:, :1] + layer[:, 1:] @ values
        radii = np.linalg.norm(linear, axis=0)
        values = linear * np.tanh(radii) / radii
    small = eq.compress(eq.Network(eq.Representation.from_layers(layers), eq.Radial("tanh")))
    assert small.weights.widths == (3, 4, 5, 2)
    np.testing.assert_allclose(small(X), linear.T, atol=1e-11)


def test_a_pointwise_output_does_not_stand_in_the_way():
    net = eq.Network(eq.Representation.random((1, 4, 2)), eq.Radial("r^3"), output=eq.Pointwise("square"))
    assert eq.compress(net)([[2]]) == net([[2]])


@pytest.mark.parametrize("activation", [eq.Pointwise("relu"), eq.Softmax()], ids=repr)
def test_a_vertex_that_does_not_rotate_keeps_its_distinct_neurons(activation):
    net = eq.Network(eq.Representation.random((1, 4, 1)), activation)
    assert eq.compress(net) == net


@pytest.mark.parametrize("seed", [282, *range(12)])
def test_noise_in_a_basis_makes_no_zero_output_into_a_sign(seed):
    edges = [("x", "g"), ("one", "g"), ("g", "h"), ("x", "h"), ("h", "y"), ("g", "y"), ("one", "y")]
    quiver, rng = eq.Quiver(edges, bias=["one"]), np.random.default_rng(seed)
    rng.integers(10), rng.integers(10)
    zeros = eq.Representation.zeros((1, 4, 4, 1), quiver=quiver)
    W = eq.Representation(quiver, {e: rng.choice([0, 0, 0, 1, -1, 2], zeros[e].shape).tolist() for e in quiver.edges})
    net, X = eq.Network(W, eq.Radial("identity"), eq.Pointwise("sign(x)")), [[-1], [0], [1], [2]]
    squashed = eq.Network(W.to("float64"), {"g": eq.Radial("identity"), "h": eq.Radial("squash")})
    for minimal in (False, True):
        assert eq.compress(net.to("float64"), minimal)(X).ravel().tolist() == list(map(float, net(X)))
        assert eq.check.same_function(squashed, eq.compress(squashed, minimal)).status != "refuted"
