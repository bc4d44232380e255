"""A theorem is built only if its steps fit together, and `verify` fails when they don't."""

import dataclasses

import pytest
from click.testing import CliRunner

import exactquiver as eq
from exactquiver import claims
from exactquiver.cli.verify import verify
from exactquiver.networks import activations
from exactquiver.prover.paper import STATEMENTS, THEOREMS, Theorem
from exactquiver.prover.paper.derivation import Induction, Plan, Use
from exactquiver.prover.paper.facts import FACTS, named
from exactquiver.prover.paper.hypotheses import HYPOTHESES
from exactquiver.prover.paper.lemmas import LEMMAS

PLANS = LEMMAS | THEOREMS


def exit_status(id):
    return CliRunner().invoke(verify, [id], catch_exceptions=False).exit_code


def used(steps):
    names = set()
    for step in steps:
        if isinstance(step, Induction):
            names |= used(step.body)
        else:
            names |= {step.name} | (used(PLANS[step.name].proof) if step.name in PLANS else set())
    return names


def altered(steps):
    """The proof with each step in turn removed or replaced, and each induction with no base or no next stage."""
    for k, step in enumerate(steps):
        others = [(), (Use("affine" if step == Use("injection") else "injection"),), (Use("chain rule", {"u": "u"}),)]
        if step == Use("chain rule"):
            others.pop()
        if isinstance(step, Induction):
            others += [(step._replace(body=body),) for body in altered(step.body)]
            others += [(step._replace(base={}),), (step._replace(following=({},)),)]
        yield from ((*steps[:k], *other, *steps[k + 1 :]) for other in others)


def test_every_statement_fact_and_lemma_is_used():
    assert set().union(*(used(plan.proof) for plan in THEOREMS.values())) >= {*STATEMENTS, *FACTS, *LEMMAS}


@pytest.mark.parametrize("name", PLANS)
def test_verify_fails_when_any_one_step_is_removed_or_replaced(monkeypatch, name):
    table = THEOREMS if name in THEOREMS else LEMMAS
    id = name if name in THEOREMS else next(id for id, plan in THEOREMS.items() if name in used(plan.proof))
    assert eq.theorem(id).steps
    for proof in altered(PLANS[name].proof):
        monkeypatch.setitem(table, name, PLANS[name]._replace(proof=proof))
        assert claims.find(id).run().verdict.status == "undecided", proof
    assert exit_status(id) == 3


@pytest.mark.parametrize("name", ["jacobian", "shift-step", "truncation"])
def test_verify_fails_when_a_step_says_something_else(monkeypatch, name):
    monkeypatch.setitem(STATEMENTS, name, STATEMENTS["injection"])
    assert exit_status("thm-4.7") == 3


def test_verify_fails_without_mu_in_the_hypotheses(monkeypatch):
    for name in "pullback", "pullback_red":
        monkeypatch.setitem(HYPOTHESES, name, HYPOTHESES[name].partition(" + mu")[0])
    with pytest.raises(eq.Undecided, match="not what the library computes"):
        eq.theorem("thm-4.7").verdict()
    assert exit_status("thm-4.7") == 3


def test_nor_may_the_library_drop_mu(monkeypatch):
    right = activations.radial_pullback
    monkeypatch.setattr(activations, "radial_pullback", lambda J, g, shifted: (g * J.lam, right(J, g, shifted)[1]))
    assert exit_status("sec-6-momentum") == 3


def test_the_steps_prove_no_other_statement():
    other = dataclasses.replace(claims.find("thm-4.7"), statement="Theorem 4.7 holds for pointwise ReLU.")
    assert "another statement" in other.run().verdict.reason


@pytest.mark.parametrize("kind", ["pointwise", "any", None])
@pytest.mark.parametrize("name", ["thm-4.7", "forward", "lem-E.1"])
def test_the_steps_are_about_radial_activations_alone(name, kind):
    with pytest.raises(eq.Undecided):
        Theorem(PLANS[name]._replace(activations=kind), LEMMAS)


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (Plan("", named("isometry_i in_kernel"), ("u = 0",), (Use("injection"), Use("chain rule"))), "no conclusion"),
        (Plan("", named("isometry_i in_kernel"), ("s = 0",), (Use("injection"),)), "the theorem's conclusion"),
        (Plan("", named("onto_i onto_j interpolating"), (), (Use("turning-back"),)), "no definition"),
        (THEOREMS["prop-C.2"]._replace(given=named("kept_loss orthogonal_M image")), "already has a meaning"),
        (Plan("", (), named("same_output"), (Use("prop-I.7"),)), "earlier lemma"),
    ],
    ids=["idle", "not reached", "redefined", "assumed at one stage", "a later lemma"],
)
def test_what_does_not_fit_is_named(plan, reason):
    with pytest.raises(eq.Undecided, match=reason):
        Theorem(plan, LEMMAS)


def test_the_theorems_hold_the_shifts_the_triangle_and_the_widths():
    assert "t_next = t - eta*D" in eq.theorem("thm-H.4").steps["shift-step"].formal()["hypotheses"].values()
    assert set(named("triangular reduced")) <= set(eq.theorem("thm-4.3").shows)
    assert any("reduced widths" in trust for trust in eq.theorem("thm-4.3").verdict().trusts)


def test_an_unknown_id_lists_the_theorems():
    with pytest.raises(eq.Error, match="prop-H"):
        eq.theorem("4.7")
