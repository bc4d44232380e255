"""The lemmas at stated widths, the errata and Section 6: their answers, and faults that they must notice."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from flint import fmpq

import exactquiver as eq
from exactquiver import claims
from exactquiver.claims.paper import adam, layers, sigmoid
from exactquiver.training import optimisers

PAGE = (Path(__file__).parents[2] / "proofs" / "errata.md").read_text(encoding="utf-8")
GENERAL = ["prop-D.5", "lem-E.6", "lem-G.9", "sec-6-first-order-residual", "sec-6-adam-projected"]


@functools.cache
def result(id):
    return claims.find(id).run()


@pytest.mark.parametrize("id", GENERAL)
def test_the_statements_cover_all_weights_with_no_conditions(id):
    verdict = result(id).verdict
    assert (verdict.status, verdict.scope, verdict.conditions) == ("proved", "all weights", ())


def test_the_page_has_every_erratum():
    errata = {claim.id for claim in claims.CLAIMS if claim.expected == "refuted"}
    assert set(re.findall(r"^`exactquiver verify (\S+)`$", PAGE, re.MULTILINE)) == errata
    assert set(re.findall(r"`exactquiver verify (\S+)`", PAGE)) <= {claim.id for claim in claims.CLAIMS}


def test_the_witness_against_adam_holds_by_hand():
    def first_step(w, g):
        return w - g.applyfunc(lambda x: x / (abs(x) + 1)) / 10

    Q, W1, W2 = sp.Matrix([[3, -4], [4, 3]]) / 5, sp.Matrix([3, 4]), sp.Matrix([[1, 2]])
    g = 2 * W2.dot(W1) * W2.T
    witness = result("sec-6-adam-symmetry").verdict.witness
    assert witness["computed"] == first_step(W1, g) != Q * first_step(Q.T * W1, Q.T * g) == witness["printed"]
    assert all(str(witness[side][0]) in PAGE for side in ("printed", "computed"))


def test_the_bounds_on_the_third_experiment_agree_with_floats():
    t = np.arange(121) / 20 - 3
    X = np.array([(a, b) for a in t for b in t])
    lengths = np.linalg.norm(np.exp(-(X**2)), axis=1)
    floor = np.mean((lengths - lengths.clip(0.5, 1)) ** 2) / 2
    found = result("exp-3-output")
    assert found.verdict.conditions
    assert floor - 1e-4 < found.verdict.witness["lower bound"] == sp.Rational(37, 1000) < floor
    net = eq.Network((eq.Representation.from_layers(sigmoid.FITTED) / 100).to("float64"), sigmoid.SIGMOID)
    error = eq.Loss(X, np.exp(-(X**2)), mean=True)(net)
    assert error < found.corrected.steps[-1].value < error + 1e-4
    assert sigmoid.error_floor(fmpq(0), fmpq(2)) == 0


def changed(owner, name, change):
    """A fault that passes what a function returns through `change`."""
    right = getattr(owner, name)
    return owner, name, lambda *args, **kwargs: change(right(*args, **kwargs))


def transposed_action(self, other, right=eq.BasisChange.__matmul__):
    return right(eq.BasisChange({i: self[i].T for i in self}), other)


DOUBLED_R = changed(eq, "decompose", lambda d: eq.Decomposition(d.Q, 2 * d.R, d.U))
NO_PROJECTION = eq.Representation, "projected", lambda self, dims=None: self
WRONG_OUTPUT = changed(eq.Network, "__call__", lambda f: 2 * f)
LONGER_ADAM_STEP = changed(optimisers.Adam, "__call__", lambda direction: direction + direction)
FAULTS = [
    ("lem-3.1", changed(eq.Representation, "layer", lambda M: M[:, ::-1])),
    ("lem-3.1", WRONG_OUTPUT),
    ("lem-G.9", changed(eq.Representation, "layer", lambda M: M[:, ::-1])),
    ("lem-G.9", WRONG_OUTPUT),
    ("lem-E.6", (layers, "ext", lambda v: sp.Matrix([*v, 1]))),
    ("lem-E.6", WRONG_OUTPUT),
    ("prop-D.5", (eq.BasisChange, "__matmul__", transposed_action)),
    ("thm-B.2", DOUBLED_R),
    ("alg-2", DOUBLED_R),
    ("rem-D.7", (eq, "Pointwise", lambda name, right=eq.Pointwise: right("identity"))),
    ("ex-G.2", (eq.Quiver, "chain", lambda depth, right=eq.Quiver.chain: right(depth, bias=False))),
    ("sec-5-sigmoid", (sigmoid, "SIGMOID", eq.Radial("tanh"))),
    ("exp-3-output", (sigmoid, "SIGMOID", eq.Radial("squash"))),
    ("exp-3-output", (sigmoid, "FITTED", (*sigmoid.FITTED[:-1], [[0] * 7] * 2))),
    ("sec-6-first-order-rate", NO_PROJECTION),
    ("sec-6-first-order-residual", (eq.BasisChange, "__matmul__", lambda self, other: other)),
    ("sec-6-adam-symmetry", LONGER_ADAM_STEP),
    ("sec-6-adam-projected", LONGER_ADAM_STEP),
    ("sec-6-adam-projected", NO_PROJECTION),
    ("sec-6-adam-projected", changed(adam, "step", lambda state: state._replace(W=2 * state.W))),
]


@pytest.mark.parametrize(("id", "fault"), FAULTS, ids=[f"{id}-{fault[1]}" for id, fault in FAULTS])
def test_a_fault_is_noticed(monkeypatch, id, fault):
    monkeypatch.setattr(*fault)
    assert not claims.find(id).run().as_expected
