"""Momentum, Adam and the penalty, against updates written out by hand and against PyTorch."""

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq

IDENTITY, SMOOTH = eq.Radial("identity"), eq.Radial("r/(1 + r^2)")
X, Y = [[1], ["-1/2"]], [[0], [2]]
OPTIONS = [{}, {"momentum": "9/10"}, {"optimizer": "adam"}, {"optimizer": "adam", "betas": ("1/2", 0), "epsilon": 1}]


def flat(W):
    return np.array([float(x) for layer in W.to("float64").layers for x in layer.flat])


def by_hand(w, slope, rate, steps, momentum=0, optimizer="sgd", betas=("0.9", "0.999"), epsilon="1e-8"):
    mu, b1, b2, eps = map(sp.sympify, (momentum, *map(sp.Rational, betas), sp.Rational(epsilon)))
    m = v = 0
    for k in range(1, steps + 1):
        g = slope(w)
        if optimizer == "adam":
            m, v = b1 * m + (1 - b1) * g, b2 * v + (1 - b2) * g**2
            w -= rate * m / (1 - b1**k) / (sp.sqrt(v / (1 - b2**k)) + eps)
        else:
            m = mu * m + g
            w -= rate * m
    return w


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(("name", "error"), [("exact", 1e-45), ("mp", 1e-45), ("float64", 1e-14)])
def test_one_weight_follows_the_update_by_hand(options, name, error):
    net = eq.Network(eq.Representation.from_layers([[[3]]], bias=False).to(name), IDENTITY)
    found = eq.train(net, eq.Loss([[2]], [[1]], l2="1/3"), "1/10", 2, **options).network.weights.to("exact")[0, 1][0]
    expected = by_hand(sp.S(3), lambda w: 4 * (2 * w - 1) + 2 * w / 3, sp.Rational(1, 10), 2, **options)
    assert abs(sp.N(found, 60) - sp.N(expected, 60)) < error


def test_the_settings_may_be_symbols():
    w, eta, mu, kappa, eps = sp.symbols("w eta mu kappa eps", real=True)
    net, loss = (
        eq.Network(eq.Representation.from_layers([[[w]]], bias=False), IDENTITY),
        eq.Loss([[1]], [[1]], l2=kappa),
    )
    assert sp.expand(loss(net) - (w - 1) ** 2 - kappa * w**2) == 0
    found = eq.train(net, loss, eta, 3, momentum=mu).network.weights.layers[0][0]
    assert sp.expand(found - by_hand(w, lambda w: 2 * (w - 1) + 2 * kappa * w, eta, 3, mu)) == 0
    found = eq.train(net, loss, eta, 1, optimizer="adam", epsilon=eps).network.weights.layers[0][0]
    assert found.subs({w: -1, kappa: 1, eps: 2, eta: 1}) == -1 + sp.Rational(6, 6 + 2)


@pytest.mark.parametrize("adam", [False, True])
def test_training_agrees_with_pytorch(adam):
    torch = pytest.importorskip("torch")
    W = eq.Representation.random((1, 3, 1), seed=1).to("float64")
    first, second, t = (torch.tensor(np.array(x), requires_grad=True) for x in (*W.layers, 0.25))
    x, y = torch.tensor([[1.0, -0.5]]).double(), torch.tensor([[0.0, 2.0]]).double()
    groups = [{"params": [first, second], "weight_decay": 0.25}, {"params": [t]}]
    optimiser = torch.optim.Adam(groups, lr=0.01) if adam else torch.optim.SGD(groups, lr=0.01, momentum=0.9)
    for _ in range(20):
        optimiser.zero_grad()
        v = first[:, :1] + first[:, 1:] @ x
        r = v.norm(dim=0)
        ((second[:, :1] + second[:, 1:] @ (v * torch.tanh(r - t) / r) - y) ** 2).mean().backward()
        optimiser.step()
    net, loss = eq.Network(W, eq.Radial("tanh"), shifts={1: 0.25}), eq.Loss(X, Y, mean=True, l2="1/8")
    trained = eq.train(net, loss, 0.01, 20, **OPTIONS[1 + adam]).network
    expected = np.concatenate([p.detach().numpy().ravel() for p in (first, second, t)])
    np.testing.assert_allclose([*flat(trained.weights), trained.shifts[1]], expected, rtol=1e-11)


@pytest.mark.parametrize("options", OPTIONS)
def test_projected_training_follows_the_compressed_network(options):
    net = eq.Network(eq.Representation.random((1, 4, 5, 1), seed=2).to("float64"), SMOOTH, shifts={1: 0.5})
    wide = eq.train(net, eq.Loss(X, Y), 0.01, 30, projected=True, **options)
    np.testing.assert_allclose(wide.losses, eq.train(eq.compress(net), eq.Loss(X, Y), 0.01, 30, **options).losses, 1e-9)


def test_the_penalty_shrinks_the_correction_term():
    W = eq.Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False)
    net, d = eq.Network(W, IDENTITY), eq.decompose(W)
    loss, eta, kappa = eq.Loss(X, Y, l2="kappa"), *sp.symbols("eta kappa", real=True)
    wide = eq.train(net, loss, eta, 2, projected=True).network.weights
    small = eq.train(eq.compress(net), loss, eta, 2).network.weights
    assert wide == d.Q @ small.padded(W.dims) + d.U * (1 - 2 * eta * kappa) ** 2
    assert wide != d.Q @ small.padded(W.dims) + d.U


@pytest.mark.parametrize("name", ["exact", "mp", "float64"])
@pytest.mark.parametrize("l2", [0, "1/3"])
def test_the_check_accepts_momentum_and_refutes_adam(name, l2):
    net, loss = eq.Network(eq.Representation.random((1, 3, 1)).to(name), IDENTITY), eq.Loss(X, Y, l2=l2)
    for options in OPTIONS[:2]:
        assert eq.check.projected_descent(net, loss, "1/100", 3, **options)
    verdict = eq.check.projected_descent(net, loss, "1/100", optimizer="adam")
    assert verdict.status == "refuted"
    assert verdict.witness["equation"].startswith("γᵏ(W) = Q·γᵏ(Q⁻¹·W)")


@pytest.mark.parametrize("name", ["mp", "float64"])
def test_the_check_accepts_adam_where_q_only_permutes(name):
    W = eq.Representation.from_layers([[[0], [2]], [[1, 3]], [[1]]], bias=False).to(name)
    loss = eq.Loss([[1]], [[0]], cost=lambda f, y: 0 * f[0], l2=1)
    assert eq.check.projected_descent(eq.Network(W, SMOOTH), loss, "1/100", 3, optimizer="adam")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "rmsprop"}, '"sgd", "adam" or "muon"'),
        ({"momentum": -1}, "0 or more"),
        ({"momentum": "mu"}, "the momentum: .*mu has no value"),
        ({"betas": (0.9, 0.99)}, "settings of Adam"),
        ({"optimizer": "adam", "momentum": 0.9}, "no momentum"),
        ({"optimizer": "adam", "betas": 0.9}, "two numbers"),
        ({"optimizer": "adam", "betas": (0.9, 1)}, "second beta"),
        ({"optimizer": "adam", "epsilon": 0}, "positive"),
        ({"optimizer": "muon", "epsilon": 0}, "positive"),
        ({"optimizer": "muon", "momentum": 1}, "less than 1"),
        ({"optimizer": "muon", "betas": (0.9, 0.99)}, "settings of Adam"),
        ({"optimizer": "muon", "ns_steps": 1.5}, "whole number"),
        ({"ns_steps": 1}, "setting of Muon"),
    ],
)
def test_bad_settings_are_explained(options, message):
    net = eq.Network(eq.Representation.random((1, 1)).to("float64"), IDENTITY)
    with pytest.raises(eq.Error, match=message):
        eq.train(net, eq.Loss(X, Y), 0.1, 1, **options)


def test_a_negative_penalty_is_refused():
    with pytest.raises(eq.Error, match="l2 must be 0 or more"):
        eq.Loss(X, Y, l2=-1)
