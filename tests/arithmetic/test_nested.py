"""Exact values whose formulas are too long to write out."""

import inspect
import pickle

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.exact.nested import Nested

LOSS = eq.Loss([[0], [1], ["1/2"]], [[1], [0], [2]])


def test_a_deep_exact_value_evaluates_and_reads_back():
    net = eq.Network(eq.Representation.random((1, *[3] * 7, 1)), eq.Radial("sigmoid"))
    value = net([[1]])[0, 0]
    assert value.has(Nested)
    assert abs(sp.N(value, 40) - sp.Float(net.to("mp", digits=60)([[1]])[0, 0], 60)) < 1e-35
    assert eq.check.equal(pickle.loads(pickle.dumps(value)), eq.compress(net)([[1]])[0, 0])
    assert eq.check.equal(value, value + sp.Rational(1, 10**30)).status == "refuted"
    assert "Nested" in str(value)
    assert "Nested" in sp.latex(value)


def test_two_steps_of_squash_with_a_symbol():
    W = eq.Representation.from_layers([[[1, 2], [3, 4], ["1/2", 0]], [[1, 0, "a", 2]]])
    run = eq.train(eq.Network(W, eq.Radial("squash")), LOSS, rate="1/10", steps=2)
    rounded = eq.train(eq.Network(W.subs({"a": 3.0}), eq.Radial("squash")), LOSS, rate="1/10", steps=2)
    [a] = W.symbols
    assert [float(loss.subs(a, 3)) for loss in run.losses] == pytest.approx(rounded.losses, rel=1e-12)
    assert eq.check.equal(run.network.weights.subs({"a": 3}), rounded.network.weights)


def test_doit_writes_one_level_out(monkeypatch):
    monkeypatch.setattr(eq.limits, "WRITTEN_SIZE", 2)
    value = eq.Representation.from_layers([[["sqrt(11 + sqrt(13 + y))"]]], bias=False).layers[0][0, 0]
    assert isinstance(value, Nested)
    assert value.subs(*value.free_symbols, 12).doit() == sp.sqrt(15 + 1)


def test_sympy_prints_and_lambdifies_them():
    layers = [[[1, "a"], [2, 1]], *[[[1, 2, -1], [0, 1, 1]]] * 4, [[0, 1, 1]]]
    net = eq.Network(eq.Representation.from_layers(layers), eq.Radial("squash"))
    value = net([[1]])[0]
    first, second = sorted(value.atoms(Nested), key=str)[:2]
    assert str(first * second**2).count("Nested") == 2
    [a] = net.symbols
    expected = pytest.approx(net.subs({"a": 2.0})([[1]])[0, 0])
    assert sp.lambdify([], value.subs(a, 2))() == expected
    for module in ("numpy", "math", "mpmath"):
        assert sp.lambdify([a], value, module)(2.0) == expected


def test_lambdify_shares_the_parts_of_a_deep_value():
    layers = [[[1, "a"], [2, "b"]], *[[[1, 2, -1], [0, 1, 1]]] * 6, [[0, 1, 1]]]
    net = eq.Network(eq.Representation.from_layers(layers), eq.Radial("tanh"))
    function = sp.lambdify(sorted(net.symbols, key=str), net([[1]])[0])
    assert function(2, -1) == pytest.approx(net.subs({"a": 2.0, "b": -1.0})([[1]])[0, 0])
    assert len(inspect.getsource(function)) < 200_000


def test_four_steps_of_squash_are_not_refused():
    net = eq.Network(eq.Representation.from_layers([[[3, 3], ["1/2", 3]], [[0, "1/2", 2]]]), eq.Radial("squash"))
    exact, rounded = (eq.train(n, eq.Loss([[1], [2]], [[0], [1]]), "1/10", 4) for n in (net, net.to("float64")))
    assert float(exact.losses[-1]) == pytest.approx(rounded.losses[-1])
