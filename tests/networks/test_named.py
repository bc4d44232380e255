"""The named pointwise activations, against their definitions in mpmath and against PyTorch."""

import json

import mpmath as mp
import numpy as np
import pytest

import exactquiver as eq

DEFINITIONS = {
    "gelu": lambda x: x * mp.ncdf(x),
    "gelu_tanh": lambda x: x / (1 + mp.exp(-2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))),
    "silu": lambda x: x / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "elu": lambda x: x if x > 0 else mp.expm1(x),
    "leaky_relu": lambda x: x if x > 0 else x / 100,
}
each_name = pytest.mark.parametrize("name", DEFINITIONS)


def neuron(h, weight=1):
    return eq.Network(eq.Representation.from_layers([[[weight]], [[1]]], bias=False), eq.Pointwise(h))


@each_name
def test_values_keep_their_digits_in_the_tails(name):
    xs = [-1e4, -600, -30, -9, -1, -1e-20, 0, 1e-20, 2, 25, 800, 1e200]
    with mp.workdps(60):
        expected = [DEFINITIONS[name](mp.mpf(x)) if x < 1e100 else mp.mpf(x) for x in xs]
        precise = neuron(name).to("mp", digits=40)([[x] for x in xs[:-1]])
        assert all(abs(precise[k, 0] - y) <= abs(y) * 1e-30 for k, y in enumerate(expected[:-1]))
    found = neuron(name).to("float64")([[x] for x in xs])[:, 0]
    np.testing.assert_allclose(found, list(map(float, expected)), rtol=1e-12)
    np.testing.assert_allclose([float(y) for y in neuron(name)([[-1], [0], [2]])], found[[4, 6, 8]], rtol=1e-14)


@each_name
def test_gradients_are_those_of_pytorch_even_at_zero(name):
    torch = pytest.importorskip("torch")
    net = eq.Network(eq.Representation.from_layers([[[0, 1]], [[0, 1]]]), eq.Pointwise(name))
    X, Y = [[-3], [0], [1], [21]], [[1], [2], [3], [4]]
    module = net.to("float64").to_torch()
    loss = ((module(torch.tensor(X).double()) - torch.tensor(Y)) ** 2).sum()
    expected = sorted(g.item() for g in torch.autograd.grad(loss, list(module.parameters())))
    for version in (net, net.to("float64"), net.to("mp", digits=20)):
        layers = eq.Loss(X, Y).gradient(version).weights.to("float64").layers
        np.testing.assert_allclose(np.sort(np.ravel(layers)), expected, rtol=1e-12)


@each_name
def test_error_bound_is_close_to_the_largest_difference(name):
    a, b = neuron(name).to("float64"), neuron(name, "1001/1000").to("float64")
    X = np.linspace(-20, 20, 101)[:, None]
    seen = np.abs(a(X) - b(X)).max()
    assert seen <= eq.error_bound(a, b, 20) * (1 + 1e-9) < 1.5 * seen


@each_name
def test_symmetries(name):
    h = eq.Pointwise(name)
    assert h.commutes_with("permutations")
    assert (h.degree("scalings"), h.degree("signs")) == (1 if name == "leaky_relu" else None, None)
    assert not h.commutes_with("rotations")


@each_name
def test_files_hold_the_name_and_still_read_the_formula(name, tmp_path):
    net, path = neuron(name), tmp_path / "net.json"
    eq.save(net, path)
    data = json.loads(path.read_text())
    assert (data["version"], data["activation"], eq.load(path)) == (2, {"pointwise": name}, net)
    formula = {"pointwise": str(eq.Pointwise(name).expression), "variable": "x"}
    path.write_text(json.dumps(data | {"version": 1, "activation": formula}))
    assert eq.load(path) == net


def test_a_step_sees_the_sign_of_a_tail_that_underflows():
    weights = eq.Representation.from_layers([[[1]], [[1]]], bias=False).to("float64")
    net = eq.Network(weights, eq.Pointwise("gelu"), output=eq.Pointwise("sign(x)"))
    assert net([[-50], [-10], [1]]).ravel().tolist() == [-1, -1, 1]
