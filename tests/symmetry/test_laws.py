import numpy as np
import pytest
import sympy as sp

import exactquiver as eq
from tests.symmetry.test_function_dimension import LINEAR, ODD, TABLE, network


@pytest.mark.parametrize(("widths", "activation", "bias", "laws"), [(*row[:3], row[-1]) for row in TABLE])
def test_known_counts(widths, activation, bias, laws):
    found = eq.conserved(network(widths, activation, bias))
    assert (found.count, found.upper, found.complete.status) == (laws, laws, "proved")


@pytest.mark.parametrize(("n", "r", "m"), [(1, 1, 1), (1, 4, 1), (3, 2, 4), (2, 5, 1), (2, 4, 2)])
def test_the_published_count_for_two_linear_layers(n, r, m):
    found, rho = eq.conserved(network((n, r, m), LINEAR, False)), min(r, n + m)
    assert (found.count, found.complete.status) == (rho * (2 * r + 1 - rho) // 2, "proved")


@pytest.mark.parametrize("bias", [False, True])
def test_one_law_for_each_relu_neuron(bias):
    found = eq.conserved(network((3, 5, 2), eq.Pointwise("relu"), bias))
    assert (found.count, found.complete.status) == (5, "proved")


def test_a_dead_neuron_leaves_other_laws_open():
    W = eq.Representation.from_layers([[[0, 1], [0, -1]], [[-1, -1, -1]], [[0, 1]]])
    assert eq.conserved(eq.Network(W, eq.Pointwise("relu"))).complete.status == "undecided"


@pytest.mark.parametrize(
    ("widths", "activation", "output", "count"),
    [
        ((2, 3, 3, 2), LINEAR, None, 2),
        ((2, 3, 2), eq.Pointwise("x^3"), None, 1),
        ((2, 3, 2), eq.Pointwise("relu"), eq.Softmax(), 3),
        ((1, 5, 1), ODD, None, 1),
        ((1, 5, 1), eq.Radial("r^3"), None, 2),
    ],
)
def test_each_law_is_constant_along_the_flow(widths, activation, output, count):
    random = np.random.default_rng(0)
    loss = eq.Loss(random.normal(size=(6, widths[0])) / 3, random.normal(size=(6, widths[-1])), mean=True)

    def net(W):
        return eq.Network(W, activation, **({"output": output} if output else {}))

    def slope(W):
        return -loss.gradient(net(W)).weights

    W = start = eq.Representation.initial(widths, seed=1) / 2
    for _ in range(40):  # Runge and Kutta's method
        a = slope(W)
        b = slope(W + a / 400)
        c = slope(W + b / 400)
        W = W + (a + b * 2 + c * 2 + slope(W + c / 200)) / 1200

    def drift(law, end):
        return np.abs(np.array(law.at(net(end)) - law.at(net(start)), float)).max()

    laws = eq.conserved(net(start)).laws
    elsewhere = start + eq.Representation.initial(widths, seed=2) / 100
    assert len(laws) == count
    assert max(np.abs(a - b).max() for a, b in zip(W.layers, start.layers, strict=True)) > 1e-3
    assert all(drift(law, W) < 1e-8 < 1e-5 < drift(law, elsewhere) for law in laws)


def test_a_value_by_hand():
    net = eq.Network(eq.Representation.from_layers([[[1, 2], [3, 4]], [[5, 6, 7]]]), eq.Pointwise("x^2"))
    [law] = eq.conserved(net).laws
    assert law.at(net) == sp.diag(1 + 4 - 2 * 36, 9 + 16 - 2 * 49)
    with pytest.raises(eq.Error, match="shape"):
        law.at(network((1, 3, 1), LINEAR))


def test_unknowns_are_named_with_the_values_that_were_tried():
    assert "a = 11/13" in eq.conserved(network((1, 2, 1), eq.Pointwise("x + a*x^2", variable="x"))).complete.reason


@pytest.mark.parametrize(("activation", "degree"), [(LINEAR, 1), (eq.Pointwise("x^3"), 3), (eq.Pointwise("relu"), 1)])
def test_a_candidate_is_proved_and_a_corrupted_one_is_refuted(activation, degree):
    def balance(factor):
        return lambda W: (W[0, 1] * W[0, 1].T - factor * W[1, 2].T * W[1, 2])[0, 0]

    net = network((2, 2, 1), activation, bias=False)
    assert [eq.check.conserved(net, balance(d)).status for d in (degree, degree + 1)] == ["proved", "refuted"]


@pytest.mark.parametrize("rough", [sp.sign, sp.floor, lambda w: sp.Piecewise((1, w > 0), (0, True))])
def test_a_candidate_with_a_jump_is_refused(rough):
    with pytest.raises(eq.Error, match="smooth"):
        eq.check.conserved(network((1, 1, 1), LINEAR), lambda W: rough(W[0, 1][0, 0]))


def test_the_drift_of_a_balance_falls_with_the_square_of_the_rate():
    pytest.importorskip("matplotlib")
    net, loss = network((2, 3, 1), LINEAR), eq.Loss([[1, 2]], [[3]])
    large, small = (eq.plot.drift(net, loss, rate, 1).lines[0].get_ydata()[-1] for rate in (0.02, 0.01))
    assert large / small == pytest.approx(4)


def test_a_candidate_with_no_value_is_no_law():
    net = network((1, 1, 1), LINEAR, bias=False)
    for value in sp.nan, sp.zoo:
        with pytest.raises(eq.Error):
            eq.check.conserved(net, lambda W, value=value: value)
    nowhere = eq.check.conserved(net, lambda W: sp.log(-1 - (W[0, 1][0, 0] ** 2 - W[1, 2][0, 0] ** 2) ** 2))
    assert nowhere.status == "undecided"


@pytest.mark.parametrize("small", ["1e-15", "1e-30", "1e-300"])
def test_a_tiny_weight_keeps_its_region(small):
    # Both neurons are multiples of relu(x), so the functions are a line, and there are three laws.
    net = eq.Network(eq.Representation.from_layers([[[small], [1]], [[3, 1]]], bias=False), eq.Pointwise("relu"))
    for same in net, net.to("float64"), net.to("mp"):
        assert (eq.dimension(same).lower, eq.conserved(same).upper) == (1, 3)


def test_a_near_cancellation_keeps_its_region():
    layers = [[[1]], [[1], [1]], [[1, "-1.000000000000001"]], [[1]]]
    assert eq.dimension(eq.Network(eq.Representation.from_layers(layers, bias=False), eq.Pointwise("relu"))).lower == 0


def test_symbolic_weights_have_no_region():
    with pytest.raises(eq.Error, match="subs"):
        eq.conserved(eq.Network(eq.Representation.symbolic((1, 2, 1)), eq.Pointwise("relu")))


@pytest.mark.parametrize("question", [eq.dimension, eq.conserved])
def test_a_symmetry_that_the_network_lacks_proves_nothing(question, monkeypatch):
    monkeypatch.setattr("exactquiver.symmetry.orbits.softmaxes", lambda net: [1])
    with pytest.raises(AssertionError, match="rank at least"):
        question(network((2, 3, 2), eq.Pointwise("x + x^2 + x^5")))
