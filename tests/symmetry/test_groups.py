import json

import numpy as np
import pytest
from click.testing import CliRunner

import exactquiver as eq
from exactquiver.cli import main

GROUPS = [
    (eq.Pointwise("identity"), 9 + 16, "GL(3)"),
    (eq.Radial("squash"), 3 + 6, "O(3)"),
    (eq.Radial("r^3"), 4 + 7, "O(3) and one positive scaling"),
    (eq.Pointwise("relu"), 7, "a positive scaling of each neuron, permutations"),
    (eq.Pointwise("x^2"), 7, "a positive scaling of each neuron, permutations, a sign for each neuron"),
    (eq.Pointwise("tanh"), 0, "permutations, a sign for each neuron"),
    (eq.Pointwise("gelu"), 0, "permutations"),
]


@pytest.mark.parametrize(("activation", "dimension", "first"), GROUPS)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_move_changes_the_weights_and_keeps_the_function(activation, dimension, first, seed):
    net = eq.Network(eq.Representation.initial((2, 3, 4, 2)), activation)
    found, x = eq.symmetries(net), np.random.default_rng(0).normal(size=(9, 2))
    assert (found.dimension, str(found.groups[1])) == (dimension, first)
    assert found.moved(seed).weights != net.weights
    np.testing.assert_allclose(found.moved(seed)(x), net(x), rtol=1e-9)


def test_an_exact_move_is_exact():
    net = eq.Network(eq.Representation.random((2, 3, 2)), eq.Radial("r^3"))
    assert eq.symmetries(net).moved()([[1, 2]]) == net([[1, 2]])


def test_a_shift_leaves_only_the_isometries():
    net = eq.Network(eq.Representation.random((1, 3, 1)), eq.Radial("r^3"), shifts={1: "1/2"})
    assert eq.symmetries(net).dimension == 3


def test_the_command(tmp_path):
    path = tmp_path / "net.json"
    eq.save(eq.Network(eq.Representation.random((2, 3, 2), bias=False), eq.Pointwise("identity")), path)
    text, data = (CliRunner().invoke(main, ["symmetries", str(path), *more]) for more in ([], ["--json"]))
    found = json.loads(data.stdout)
    assert (text.exit_code, data.exit_code) == (0, 0)
    assert (found["symmetries"]["dimension"], found["dimension"]["value"], found["conserved"]["count"]) == (9, 4, 6)
    assert found["conserved"]["complete"]["status"] == "proved"
    assert "GL(3)" in text.stdout
    eq.save(eq.Network(eq.Representation.random((1, 2, 3, 1)), eq.Radial("r/(1 + r^2)")), path)
    assert CliRunner().invoke(main, ["symmetries", str(path)]).exit_code == 3


def test_what_a_move_refuses():
    with pytest.raises(eq.Error, match="seed"):
        eq.symmetries(eq.Network(eq.Representation.initial((1, 2, 1)), eq.Pointwise("relu"))).moved(-1)
    with pytest.raises(eq.LimitError, match="MOVED_WIDTH"):
        eq.symmetries(eq.Network(eq.Representation.initial((1, 257, 1)), eq.Pointwise("relu"))).moved()
