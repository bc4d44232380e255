"""Alignment, comparison by alignment, and compression of ordinary networks."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import exactquiver as eq

RELU = eq.Pointwise("relu")
SKIP = eq.Quiver([("x", "g"), ("one", "g"), ("g", "h"), ("x", "h"), ("h", "y"), ("g", "y"), ("one", "y")], bias=["one"])
# Each activation, whether it may be rescaled and negated, and what multiplying its sum by c does to its value.
KINDS = {
    "relu": (True, False, lambda c: c),
    "tanh": (False, True, lambda c: c),
    "gelu": (False, False, lambda c: c),
    "x^2": (True, True, lambda c: c**2),
    "x^3": (True, True, lambda c: c**3),
    "abs(x)": (True, True, abs),
}


def chain(layers, activation=RELU, bias=False):
    return eq.Network(eq.Representation.from_layers(layers, bias=bias), activation)


def status(a, b):
    return eq.check.same_function(a, b).status


def arrays(W, dtype=float):
    return {edge: np.array(W[edge].tolist(), dtype) for edge in W.quiver.edges}


def network(quiver, blocks, activation, dtype=None):
    given = {edge: block.astype(dtype) if dtype else block.tolist() for edge, block in blocks.items()}
    return eq.Network(eq.Representation(quiver, given), activation)


def disguised(quiver, blocks, name, rng, decades=3):
    scales, negates, gain = KINDS[name]
    blocks = dict(blocks)
    for i in quiver.hidden:
        first = blocks[quiver.incoming(i)[0], i]
        n, exact = len(first), first.dtype == object
        order, c = rng.permutation(n), 10 ** rng.uniform(-decades, decades, n) if scales else np.ones(n)
        c = c * rng.choice([-1, 1], n) if negates else c
        c = np.array([sp.Rational(Fraction(x).limit_denominator(10**4)) for x in c]) if exact else c
        blocks |= {(j, i): blocks[j, i][order] * c[:, None] for j in quiver.incoming(i)}
        blocks |= {(i, k): blocks[i, k][:, order] / gain(c) for k in quiver.outgoing(i)}
    return blocks


def assert_same_values(a, b):
    X = np.random.default_rng(0).normal(size=(20, a.input_width))
    assert np.allclose(a.to("float64")(X), b.to("float64")(X), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("arithmetic", ["exact", "float64", "mp"])
def test_a_disguise_is_found(name, arithmetic):
    blocks, h = arrays(eq.Representation.random((2, 4, 3, 2), quiver=SKIP), object), eq.Pointwise(name)
    other = disguised(SKIP, blocks, name, np.random.default_rng(1))
    a, b = (network(SKIP, side, h).to(arithmetic) for side in (blocks, other))
    G = eq.align(a, b)
    assert eq.check.equal(G @ a.weights, b.weights)
    assert eq.check.equal(G.inverse() @ b.weights, a.weights)
    assert (G @ a).activations == a.activations
    assert status(a, b) == ("proved" if arithmetic == "exact" else "supported")


@pytest.mark.parametrize("name", ["gelu", "softplus"])
def test_swapped_neurons(name):
    a, b = (
        chain(W, eq.Pointwise(name), True) for W in ([[[1, 2], [3, 4]], [[0, 5, 6]]], [[[3, 4], [1, 2]], [[0, 6, 5]]])
    )
    assert status(a, b) == "proved"


def test_an_alignment_is_saved_only_if_its_matrices_say_all(tmp_path):
    a, b = chain([[[1]], [[4]]]), chain([[[2]], [[2]]])
    eq.save(eq.align(a, b), tmp_path / "G.json")
    assert eq.load(tmp_path / "G.json") @ a.weights == b.weights
    G = eq.align(*(chain(W, eq.Pointwise("x^2")) for W in ([[[1]], [[4]]], [[[2]], [[1]]])))
    for job in lambda: eq.save(G, tmp_path / "H.json"), lambda: G @ G, lambda: eq.BasisChange({1: [[2]]}) @ G:
        with pytest.raises(eq.Error, match="degree"):
            job()


def test_a_rescaled_float_neuron():
    assert status(chain([[[0.1]], [[0.7]]]), chain([[[0.1 * 3]], [[0.7 / 3]]])) == "supported"
    assert status(chain([[[0.1]], [[0.7]]]), chain([[[-0.1]], [[-0.7]]])) == "refuted"


@pytest.mark.parametrize(("h", "gain"), [("2", 1), ("r^2", 9), ("1/r", sp.Rational(1, 3))])
def test_a_homogeneous_radial_activation_may_be_dilated(h, gain):
    first, second = eq.Representation.random((2, 3, 2)).layers
    a = chain([first, second], eq.Radial(h), True)
    b = chain([3 * first, second[:, :1].row_join(second[:, 1:] / gain)], eq.Radial(h), True)
    assert status(a, b) == "proved"
    assert eq.align(a, b) @ a == b
    assert status(a, chain([3 * first, second * 2], eq.Radial(h), True)) == "refuted"
    if h != "2":  # which a shift leaves as it is
        assert status(*(eq.Network(net.weights, eq.Radial(h), shifts={1: -1}) for net in (a, b))) == "refuted"


def test_symbols_are_matched_but_never_taken_for_positive():
    a = chain([[["p"], ["q"]], [["u", "v"]]])
    assert status(a, chain([[["2*q"], ["p"]], [["v/2", "u"]]])) == "proved"
    assert status(a, chain([[["c*p"], ["q"]], [["u/c", "v"]]])) == "refuted"


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
@pytest.mark.parametrize("h", ["squash", "identity"])
def test_rotations_and_linear_maps(h, arithmetic):
    a = eq.Network(eq.Representation.random((1, 3, 2, 1)), eq.Radial(h))
    turn = {1: sp.Matrix([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3, 2: sp.Matrix([[3, 4], [-4, 3]]) / 5}
    if h == "identity":
        a, turn = a.with_weights(eq.Representation.random((2, 3, 2, 1))), {i: G + 2 * G**0 for i, G in turn.items()}
    a, b = a.to(arithmetic), a.with_weights(eq.BasisChange(turn) @ a.weights).to(arithmetic)
    found = arrays(eq.align(a, b) @ a.weights)
    assert all(np.allclose(found[edge], block) for edge, block in arrays(b.weights).items())


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
@pytest.mark.parametrize(
    "h", [RELU, eq.Pointwise("x^2"), eq.Radial("tanh"), eq.Radial("identity"), eq.Softmax()], ids=repr
)
def test_unrelated_networks_come_nearer_and_keep_their_function(h, arithmetic):
    a, b = (eq.Network(eq.Representation.random((2, 3, 3, 1), seed).to(arithmetic), h) for seed in (0, 1))
    W = eq.align(a, b) @ a.weights
    assert_same_values(a, a.with_weights(W))
    after, before = (sum((x**2).sum() for x in arrays(V - b.weights).values()) for V in (W, a.weights))
    assert after <= before


def awkward(rng):
    """A chain with repeated, unread, constant and tiny neurons."""
    W = eq.Representation.initial((3, 8, 7, 2), seed=int(rng.integers(1000)))
    blocks = arrays(W)
    for i in 1, 2:
        for j in "bias", i - 1:
            blocks[j, i][1] = 3 * blocks[j, i][0]
            blocks[j, i][4] *= 1e-9
        blocks[i - 1, i][2], blocks[i, i + 1][:, 3] = 0, 0
        blocks[i, i + 1][:, 4] *= 1e9
    return W.quiver, blocks


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_changed_weight_that_matters_is_never_supported(dtype):
    rng, X, mattered = np.random.default_rng(0), np.random.default_rng(1).normal(size=(200, 3)) * 5, 0
    for _ in range(12):
        quiver, blocks = awkward(rng)
        a = network(quiver, blocks, RELU, dtype)
        assert status(a, network(quiver, disguised(quiver, blocks, "relu", rng, 6), RELU, dtype)) == "supported"
        for _ in range(3):
            changed = {edge: block.copy() for edge, block in blocks.items()}
            block = changed[quiver.edges[rng.integers(len(quiver.edges))]]
            k = rng.integers(block.size)
            block.flat[k] += 1e-3 * (abs(block.flat[k]) or 1)
            if np.abs(network(quiver, changed, RELU, float)(X) - network(quiver, blocks, RELU, float)(X)).max() > 1e-9:
                mattered += 1
                assert (
                    status(a, network(quiver, disguised(quiver, changed, "relu", rng, 6), RELU, dtype)) != "supported"
                )
    assert mattered > 15


def test_repeated_neurons_are_told_apart_by_their_readers():
    rng = np.random.default_rng(2)
    for _ in range(5):
        quiver, blocks = awkward(rng)
        a, b = (network(quiver, side, RELU, float) for side in (blocks, disguised(quiver, blocks, "relu", rng)))
        assert eq.check.equal(eq.align(a, b) @ a.weights, b.weights)
        assert eq.error_bound(a, b, 1) < 1e-9


def test_the_error_bound_aligns_and_still_bounds():
    rng, W = np.random.default_rng(0), eq.Representation.initial((8, 64, 64, 4))
    a, blocks = network(W.quiver, arrays(W), RELU, np.float32), disguised(W.quiver, arrays(W), "relu", rng)
    X = rng.normal(size=(200, 8))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    for change, ceiling in (0, 1e-4), (1e-3, 1e-1):
        b = network(W.quiver, blocks | {(2, 3): blocks[2, 3] * (1 + change)}, RELU, np.float32)
        assert np.linalg.norm(a(X) - b(X), axis=1).max() <= eq.error_bound(a, b, 1) < ceiling


def test_a_strict_tolerance_merges_no_near_copies():
    a = chain([np.array([[1, 1], [1, 1 + 2**-22]], np.float32), np.array([[1, 1]], np.float32)], eq.Pointwise("tanh"))
    b = eq.compress(a)
    assert (b.weights.widths, status(a, b)) == ((2, 1, 1), "supported")
    assert eq.check.same_function(a, b, tolerance=1e-12).status == "refuted"


def test_a_difference_of_near_copies_is_not_merged_away():
    net = chain([np.array([[1, 1], [1, 1 + 2**-22]], np.float32), np.array([[-(2**22), 2**22]], np.float32)])
    assert eq.compress(net) == net


@pytest.mark.parametrize("arithmetic", ["exact", "float64", "mp"])
def test_compression_says_what_went_and_why(arithmetic):
    first = [[1, 1, 2], [3, 3, 6], [2, 0, 0], [1, 5, 7], [-1, -1, -2]]
    second = [[1, 1, 2, 3, 0, 4], [-1, -1, 0, 0, 0, -2], [0, 3, -1, 0, 0, 1]]
    net = chain([first, second, [[1, 2, 3, 4]]], bias=True).to(arithmetic)
    found = eq.compression(net)
    assert {(r.vertex, r.cause, r.neurons, r.into) for r in found.removed} == {
        (1, "unread", (3,), ()),
        (1, "constant", (2,), ()),
        (1, "merged", (1,), (0,)),
        (2, "inactive", (1,), ()),
    }
    assert found.network == eq.compress(net) == eq.compress(found.network)
    assert found.network.weights.widths == (2, 2, 2, 1)
    assert_same_values(net, found.network)
    assert eq.check.same_function(net, found.network)
    assert eq.error_bound(net, found.network, 1) < 1e-9


def test_without_a_bias_one_constant_neuron_stays():
    net = chain(
        [[[0], [0], [1], [0]], [[1, 2, 0, 3], [4, 0, 0, 1], [1, 1, 1, 1]], [[1, 2, 3]]], eq.Pointwise("sigmoid")
    )
    small = eq.compress(net)
    assert small.weights.widths == (1, 2, 2, 1)
    assert_same_values(net, small)
    assert status(net, small) == "proved"


def test_a_neuron_that_may_be_undefined_stays():
    net = chain([[[1], [-1]], [[1, 0]]], eq.Pointwise("log(x + 5)"))
    assert eq.compress(net) == net


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
@pytest.mark.parametrize("seed", range(8))
def test_any_mix_keeps_its_function(seed, arithmetic):
    rng = np.random.default_rng(seed)
    choices = [RELU, eq.Pointwise("tanh"), eq.Pointwise("x^2"), eq.Radial("squash"), eq.Radial("identity")]
    shapes = arrays(eq.Representation.zeros((1, 5, 6, 1), quiver=SKIP))
    blocks = {edge: rng.choice([0, 0, 1, -1, 2], block.shape) for edge, block in shapes.items()}
    net = network(SKIP, blocks, {i: choices[rng.integers(5)] for i in SKIP.hidden}).to(arithmetic)
    small = eq.compress(net)
    assert small.weights.parameter_count < net.weights.parameter_count
    assert_same_values(net, small)
    assert eq.check.same_function(net, small)
