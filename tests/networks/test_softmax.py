"""Softmax and RMSNorm, against PyTorch and against values worked out by hand."""

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq

W = eq.Representation.random((2, 3, 3), seed=1)
X, Y = [[1, -2], [0, 0], [3, 1]], [[1, 0, 0], [0, 2, 0], [0, 1, -1]]
both = pytest.mark.parametrize("log", [False, True])


def bare(activation, layer):
    return eq.Network(eq.Representation.from_layers([layer], bias=False), {}, output=activation)


@pytest.mark.parametrize(
    ("activation", "theirs"),
    [
        (eq.Softmax(), lambda torch, v: v.softmax(-1)),
        (eq.Softmax(log=True), lambda torch, v: v.log_softmax(-1)),
        (eq.Radial.rms_norm(3, 1e-5), lambda torch, v: torch.nn.functional.rms_norm(v, [3], eps=1e-5)),
    ],
)
def test_values_and_gradients_are_those_of_pytorch(activation, theirs):
    torch = pytest.importorskip("torch")
    net = eq.Network(W, activation, output=activation)
    layers = [torch.tensor(np.array(layer), requires_grad=True) for layer in W.to("float64").layers]
    v = inputs = torch.tensor(X).double()
    for layer in layers:
        v = theirs(torch, v @ layer[:, 1:].T + layer[:, 0])
    expected = torch.autograd.grad(((v - torch.tensor(Y)) ** 2).sum(), layers)
    torch.testing.assert_close(net.to("float64").to_torch()(inputs), v, rtol=1e-12, atol=1e-14)
    for version in (net, net.to("float64"), net.to("mp", digits=20)):
        found = eq.Loss(X, Y).gradient(version).weights.to("float64").layers
        for ours, reference in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, reference.numpy(), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("arithmetic", ["float64", "mp"])
def test_huge_logits_and_a_width_past_that_of_formulas(arithmetic):
    layer = [[1]] * 999 + [[-1]]
    shares, logs = (bare(eq.Softmax(log), layer).to(arithmetic)([[1e200], [-1e200]]) for log in (False, True))
    found = [float(x) for x in (shares[0, 0], shares[0, 999], shares[1, 999], logs[0, 0], logs[0, 999])]
    assert found == pytest.approx([1 / 999, 0, 1, -np.log(999), -2e200], rel=1e-13)


@both
def test_same_function_sees_through_a_common_logit(log):
    a, moved, other = (bare(eq.Softmax(log), layer) for layer in ([[1, 2], [3, 5]], [[2, 4], [4, 7]], [[1, 2], [3, 6]]))
    # The normal form doesn't take a common factor out of a logarithm's sum.
    assert eq.check.same_function(a, moved).status in (("proved", "undecided") if log else ("proved",))
    assert eq.check.same_function(a, other).status == "refuted"
    assert eq.check.same_function(a.to("float64"), other.to("float64")).status == "refuted"


@both
def test_a_compressed_classifier_is_the_same_function(log):
    weights = eq.Representation.random((2, 8, 3))
    net = eq.Network(weights, eq.Radial.rms_norm(8, 1e-5), output=eq.Softmax(log))
    verdict = eq.check.same_function(net, eq.compress(net))
    assert (verdict.status, verdict.conditions) == ("proved", ())
    net = net.to("float64")
    assert eq.check.same_function(net, eq.compress(net)).status == "supported"
    assert eq.error_bound(net, eq.compress(net), 1) < 1e-6


@pytest.mark.parametrize(
    ("log", "layer", "step"), [(False, [[0], [0]], [[1], [-1]]), (True, [[30]] + [[0]] * 8, [[1]] + [[0]] * 8)]
)
def test_error_bound_where_the_slope_is_greatest(log, layer, step):
    a, b = (bare(eq.Softmax(log), np.array(layer) + size * np.array(step)) for size in (0.0, 1e-3))
    seen = np.linalg.norm(a([[1]]) - b([[1]]))
    assert seen <= eq.error_bound(a, b, 1) < 1.1 * seen
    for unlike in (eq.Softmax(not log), eq.Pointwise("relu"), eq.Radial("squash")):
        c = bare(unlike, np.array(layer, float))
        assert min(eq.error_bound(a, c, 1), eq.error_bound(c, a, 1)) >= np.linalg.norm(a([[1]]) - c([[1]]))


@both
@pytest.mark.parametrize("suffix", ["json", "safetensors", "npz"])
def test_files(log, suffix, tmp_path):
    net = eq.Network(W.to("float64"), eq.Radial.rms_norm(3, 1e-5), output=eq.Softmax(log))
    eq.save(net, tmp_path / f"net.{suffix}")
    assert (
        eq.load(tmp_path / f"net.{suffix}") == net != eq.Network(net.weights, net.activations[1], eq.Softmax(not log))
    )


@both
def test_a_jump_after_it(log):
    weights = eq.Representation.from_layers([[["1/10", "2/10"], ["3/10", 0]], [[1, -1]]], bias=False)
    net = eq.Network(weights, eq.Softmax(log), output=eq.Pointwise("sign(x)")).to("float64")
    inputs = [[7, 7], [1, 2], [2, 1]]
    assert net(inputs).ravel().tolist() == [0, 1, -1]
    torch = pytest.importorskip("torch")
    assert net.to_torch()(torch.tensor(inputs).double()).ravel().tolist() == [0, 1, -1]


def test_what_it_commutes_with_and_how_it_is_shown():
    assert [eq.Softmax().commutes_with(kind) for kind in ("permutations", "signs", "scalings")] == [True, False, False]
    assert "softmax" in eq.Network(W, eq.Softmax())._repr_latex_()


def test_rms_norm_exactly():
    assert list(bare(eq.Radial.rms_norm(2, 0.5), [[1], [4]])([[1]])) == [sp.Rational(1, 3), sp.Rational(4, 3)]
    assert list(bare(eq.Radial.rms_norm(2, 0), [[1], [7]])([[1], [0]]) * 5) == [1, 7, 0, 0]


@pytest.mark.parametrize(
    "make", [lambda: eq.Softmax(-1), lambda: eq.Radial.rms_norm(0, 1), lambda: eq.Radial.rms_norm(2, -1)]
)
def test_bad_arguments(make):
    with pytest.raises(eq.Error, match="not"):
        make()
