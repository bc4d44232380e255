"""Activations v ↦ λ(v)·v, against NumPy written out by hand and against PyTorch's autograd."""

import pickle

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq

GATE, ANY = eq.Rescaling("1/(1 + (v1 - 2*v2)^2 + abs(v3))"), eq.Rescaling(sp.Function("f"))
QUARTIC = eq.Rescaling(lambda v: 1 / (1 + sum(x**4 for x in v)))
X, Y = [[1], ["-1/2"], [0]], [[0], [2], [1]]
W = eq.Representation.random((1, 4, 5, 1), seed=1)


def by_hand(layers, x):
    for layer in layers[:-1]:
        v = layer[:, :1] + layer[:, 1:] @ x
        x = v / (1 + (v[0] - 2 * v[1]) ** 2 + abs(v[2]))
    return (layers[-1][:, :1] + layers[-1][:, 1:] @ x).T


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
def test_the_values_are_those_by_hand_before_and_after_compression(name):
    net, expected = eq.Network(W.to(name), GATE), by_hand(W.to("float64").layers, np.array([[1, -0.5, 0]]))
    small = eq.compress(net)
    assert small.weights.widths == (1, 2, 3, 1)
    for found in net, small, small.to("float64"), pickle.loads(pickle.dumps(small)):
        np.testing.assert_allclose(np.array(found(X).tolist(), float), expected, rtol=1e-11)


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
@pytest.mark.parametrize("second", [GATE, QUARTIC, eq.Radial("step_relu"), eq.Pointwise("relu")], ids=repr)
def test_compression_is_confirmed(name, second):
    net = eq.Network(W.to(name), {1: GATE, 2: second})
    small = eq.compress(net, minimal=second is QUARTIC)
    assert small.weights.dims[1] == 2
    assert eq.check.same_function(net, small).status == ("proved" if name == "exact" else "supported")


@pytest.mark.parametrize("name", ["mp", "float64"])
def test_a_value_that_rounding_moves_off_a_later_jump_counts_as_on_it(name):
    V = eq.Representation.from_layers([[["3/7"], ["4/7"]], [["49/9", 0]], [[1]]], bias=False).to(name)
    net = eq.Network(V, {1: eq.Rescaling("v1"), 2: eq.Radial("step_relu")})
    assert [float(found([[1]])[0, 0]) for found in (net, eq.compress(net))] == pytest.approx([1, 1])


def test_it_is_proved_for_an_undefined_function_and_after_a_change_of_basis():
    net = eq.Network(W, ANY)
    moved = eq.BasisChange({1: [[1, 2, 0, 0], [0, 1, 0, 0], [0, 0, 3, 0], [1, 0, 0, 1]]}) @ net
    for other in eq.compress(net), moved, eq.compress(moved):
        assert eq.check.same_function(net, other).status == "proved"


def test_it_is_proved_beside_a_pointwise_vertex_that_loses_a_neuron():
    layers = [[[1], [2], [2]], [[1, 0, 1], [2, 0, 2], [0, 1, 5]], [[1, 2, 3]]]
    net = eq.Network(eq.Representation.from_layers(layers, bias=False), {1: ANY, 2: eq.Pointwise("relu")})
    small = eq.compress(net)
    assert small.weights.widths == (1, 1, 1, 1)
    assert eq.check.same_function(net, small)


@pytest.mark.parametrize("name", ["exact", "float64"])
def test_a_wrong_isometry_or_factor_is_refuted(name):
    net = eq.Network(W.to(name), GATE)
    small, other = eq.compress(net), eq.compress(net.with_weights(eq.Representation.random(W.widths, seed=2).to(name)))
    for wrong in other.with_weights(small.weights), eq.compress(eq.Network(net.weights, QUARTIC)):
        assert eq.check.same_function(net, wrong).status == "refuted"


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
def test_the_gradient_is_that_of_autograd(name):
    torch = pytest.importorskip("torch")
    layers = [torch.tensor(np.array(layer), requires_grad=True) for layer in W.to("float64").layers]
    ((by_hand(layers, torch.tensor([[1, -0.5, 0]]).double()) - torch.tensor(Y)) ** 2).sum().backward()
    found = eq.Loss(X, Y).gradient(eq.Network(W.to(name), GATE)).weights.to("float64")
    for ours, theirs in zip(found.layers, layers, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("second", [QUARTIC, eq.Radial("step_relu")], ids=repr)
def test_a_compressed_network_trains_as_in_pytorch(second):
    torch = pytest.importorskip("torch")
    small = eq.compress(eq.Network(W.to("float64"), {1: GATE, 2: second}))
    module, losses = small.to_torch(), []
    optimiser = torch.optim.SGD(module.parameters(), lr=1e-4)
    for _ in range(6):
        optimiser.zero_grad()
        loss = ((module(torch.tensor([[1], [-0.5], [0]]).double()) - torch.tensor(Y)) ** 2).sum()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    np.testing.assert_allclose(eq.train(small, eq.Loss(X, Y), 1e-4, 5).losses, losses, rtol=1e-9)


def test_unknowns_take_values_after_compression():
    V, (x, y) = eq.Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False), sp.symbols("x y")
    net = eq.Network(V, ANY)
    assert eq.compress(net)([[1]])[0] == 11 * sp.Function("f")(3, 4)
    assert eq.compress(net).subs({"f": sp.Lambda((x, y), x - 2 * y)})([[1]])[0] == -55
    assert eq.compress(eq.Network(V, eq.Rescaling("a*v2"))).subs({"a": 2})([[1]])[0] == 88
    gradient = eq.Loss([[1]], [[0]], cost=lambda f, y: f[0]).gradient(net).weights
    assert list(gradient.subs({"f": sp.Lambda((x, y), x * y)})[0, 1]) == [12 + 11 * 4, 24 + 11 * 3]


def test_it_is_shown_with_its_matrix():
    small = eq.compress(eq.Network(W, GATE))
    assert "after a 4×2 matrix" in str(small)
    assert "lambda" in sp.latex(small.activations[1].written().rule[1])
    assert small._repr_latex_()


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        ("v0 + 1", "v1, v2"),
        ("v9", "width 4"),
        ("sign(v1)", "may not jump"),
        (sp.exp, "applied to"),
        (lambda v: v[7], "list of 4"),
        (lambda v: v, "Rescaling"),
        (lambda v: sp.Symbol("a"), "no unknowns"),
    ],
)
def test_a_bad_factor_is_explained(factor, message):
    with pytest.raises(eq.Error, match=message):
        eq.Network(W, eq.Rescaling(factor))(X)


def test_what_it_cannot_do_is_refused(tmp_path):
    net = eq.Network(W, GATE)
    with pytest.raises(eq.Error, match="can't hold"):
        eq.save(net, tmp_path / "net.json")
    assert not list(tmp_path.iterdir())
    with pytest.raises(eq.Error, match="width 2, not 4"):
        eq.compress(net).with_weights(W)(X)
    with pytest.raises(eq.Error, match="RESCALING_WIDTH"):
        eq.Network(eq.Representation.initial((1, 300, 1)), GATE)(X)
    with pytest.raises(eq.Error, match="radial"):
        eq.train(net, eq.Loss(X, Y), 1, 1, projected=True)
