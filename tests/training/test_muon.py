"""Muon, against its action on singular values and against PyTorch."""

from itertools import pairwise

import numpy as np
import pytest

import exactquiver as eq

IDENTITY, SMOOTH = eq.Radial("identity"), eq.Radial("r/(1 + r^2)")
X, Y = [[1, 0], ["-1/2", 2], [1, 1]], [[0, 1], [2, -1], [1, 1]]


def by_singular_values(G, iterations):
    U, s, Vt = np.linalg.svd(G / max(np.linalg.norm(G), 1e-7), full_matrices=False)
    for _ in range(iterations):
        s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
    return U * s @ Vt


def parts(weights, shifts):
    weights = weights.to("float64")
    return [np.array(weights[edge]) for edge in weights.quiver.edges] + [
        np.array([[float(t)]]) for t in shifts.values()
    ]


@pytest.mark.parametrize("name", ["float64", "mp"])
@pytest.mark.parametrize(("options", "mu", "iterations"), [({}, 0.95, 5), ({"momentum": 0, "ns_steps": 2}, 0, 2)])
def test_each_step_follows_the_singular_values(name, options, mu, iterations):
    net = eq.Network(eq.Representation.initial((2, 5, 3, 2), seed=1).to(name), SMOOTH, shifts={1: -0.25})
    nets = [eq.train(net, eq.Loss(X, Y, l2="1/8"), "1/20", k, optimizer="muon", **options).network for k in range(4)]
    means = [0] * 7
    for before, after in pairwise(nets):
        gradient = eq.Loss(X, Y).gradient(before)
        old, new, slopes = (parts(x.weights, x.shifts) for x in (before, after, gradient))
        for k, G in enumerate(slopes):
            means[k] = mu * means[k] + (1 - mu) * G
            direction = by_singular_values((1 - mu) * G + mu * means[k], iterations) + old[k] / 4 * (k < 6)
            np.testing.assert_allclose(new[k], old[k] - direction / 20, atol=1e-12)


def test_an_exact_step_is_the_rounded_one():
    net = eq.Network(eq.Representation.random((2, 2)), IDENTITY)
    exact, rounded = (eq.train(n, eq.Loss(X, Y), "1/10", 1, optimizer="muon").network for n in (net, net.to("float64")))
    assert eq.check.equal(exact.weights.to("float64"), rounded.weights)


def test_an_exact_step_that_would_be_too_long_is_refused_before_it_is_taken():
    net = eq.Network(eq.Representation.random((2, 3, 2)), IDENTITY)
    with pytest.raises(eq.Error, match="smaller ns_steps"):
        eq.train(net, eq.Loss(X, Y), "1/10", 1, optimizer="muon", ns_steps=9)


def test_it_agrees_with_pytorch_on_wide_matrices():
    torch = pytest.importorskip("torch")
    if not hasattr(torch.optim, "Muon"):
        pytest.skip("this PyTorch has no Muon")
    A, x, y = (np.random.default_rng(k).normal(size=shape) for k, shape in enumerate([(3, 4), (9, 4), (9, 3)]))
    weight = torch.tensor(A, requires_grad=True)
    optimiser = torch.optim.Muon([weight], lr=0.1, weight_decay=0.5)
    for _ in range(5):
        optimiser.zero_grad()
        ((torch.tensor(x) @ weight.T - torch.tensor(y)) ** 2).sum().backward()
        optimiser.step()
    net = eq.Network(eq.Representation.from_layers([A], bias=False), {})
    found = eq.train(net, eq.Loss(x, y, l2=0.25), 0.1, 5, optimizer="muon").network.weights.layers[0]
    np.testing.assert_allclose(found, weight.detach(), atol=0.01)  # PyTorch iterates in bfloat16


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
def test_a_zero_gradient_moves_nothing(name):
    net = eq.Network(eq.Representation.from_layers([[[1], [2]]], bias=False).to(name), {})
    assert eq.train(net, eq.Loss([[1]], [[1, 2]]), 1, 2, optimizer="muon").network == net


@pytest.mark.parametrize("name", ["mp", "float64"])
@pytest.mark.parametrize("l2", [0, "1/3"])
def test_both_identities_hold(name, l2):
    net = eq.Network(eq.Representation.initial((2, 6, 7, 2), seed=2).to(name), SMOOTH, shifts={1: -0.5})
    loss = eq.Loss(X, Y, l2=l2)
    assert eq.check.projected_descent(net, loss, "1/100", 4, optimizer="muon").status == "supported"
    wide = eq.train(net, loss, "1/100", 10, projected=True, optimizer="muon").network
    small = eq.train(eq.compress(net), loss, "1/100", 10, optimizer="muon").network
    np.testing.assert_allclose(*(n.to("float64")([[1, 2], [-1, 0]]) for n in (wide, small)), rtol=1e-9)


@pytest.mark.parametrize("l2", [0, "1/3"])
def test_both_identities_are_proved_of_an_exact_step(l2):
    net, loss = eq.Network(eq.Representation.random((1, 3, 1)), IDENTITY), eq.Loss([[1], [2]], [[0], [1]], l2=l2)
    assert eq.check.projected_descent(net, loss, "1/100", optimizer="muon", ns_steps=2).status == "proved"


def test_the_check_refutes_it_for_a_pointwise_network():
    net = eq.Network(eq.Representation.initial((2, 4, 2)), eq.Pointwise("tanh"))
    assert eq.check.projected_descent(net, eq.Loss(X, Y), 0.1, optimizer="muon").status == "refuted"
