"""Nothing that a value hands out can be used to change it."""

import copy
import json
import pickle

import pytest

import exactquiver as eq
from exactquiver import polynomial as pn

W = eq.Representation.random((1, 3, 1))
CHANGES = {
    dict: ["__setitem__", "__delitem__", "__ior__", "clear", "pop", "popitem", "setdefault", "update"],
    list: [
        *("__setitem__", "__delitem__", "__iadd__", "__imul__"),
        *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    ],
}


def containers(value):
    """Each dictionary and list that can be reached through public attributes and items."""
    if isinstance(value, dict | list):
        yield value
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
    elif type(value).__module__.startswith("exactquiver."):
        parts = [part for name, part in getattr(value, "__dict__", {}).items() if not name.startswith("_")]
    else:
        parts = []
    for part in parts:
        yield from containers(part)


def values():
    d, net = eq.decompose(W), eq.Network(W, eq.Radial("squash"), shifts={1: 1})
    refuted = eq.check.same_function(net, net.with_weights(W * 2))
    given = eq.Representation.from_layers([[[1.0, 2.0]]]), eq.BasisChange({1: [[2]]})
    return [W, *given, d, d.Q, d.R, d.U, d.morphism, net, net.to("float64"), refuted, filling()]


def filling():
    return pn.Architecture((2, 2, 1), 2).is_filling()


def test_no_dictionary_or_list_of_a_value_can_be_changed():
    for original in values():
        for value in original, pickle.loads(pickle.dumps(original)):
            found = list(containers(value))
            assert found
            for container in found:
                for change in CHANGES[dict if isinstance(container, dict) else list]:
                    with pytest.raises(TypeError, match="can't be changed"):
                        getattr(container, change)()


def test_what_is_handed_out_as_a_copy_is_the_callers_own():
    net = eq.Network(W, eq.Radial("squash"), shifts={1: 1})
    for value, name in (W, "dims"), (W, "reduced_dims"), (net, "shifts"), (net, "activations"):
        before = dict(getattr(value, name))
        getattr(value, name).clear()
        assert getattr(value, name) == before != {}


def test_a_verdict_keeps_its_own_copy_of_a_witness():
    witness = {"input": [1]}
    verdict = eq.Verdict("refuted", "instance", witness=witness)
    witness["input"].append(2)
    assert verdict.witness == {"input": [1]}
    assert repr(verdict.witness) == "{'input': [1]}"


def test_a_certificate_is_json_and_a_deep_copy_of_it_can_be_changed():
    certificate = filling().certificate
    assert json.loads(json.dumps(certificate)) == certificate == copy.deepcopy(certificate)
    assert {type(container) for container in containers(copy.deepcopy(certificate))} == {dict, list}
