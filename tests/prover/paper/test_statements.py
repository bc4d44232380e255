"""No statement assumes what it concludes."""

import json

import pytest

import exactquiver as eq
from exactquiver import kernel
from exactquiver.prover import paper
from exactquiver.prover.paper import certificates
from exactquiver.prover.paper.hypotheses import GROUPS, HYPOTHESES

each = pytest.mark.parametrize("name", paper.STATEMENTS)


@each
def test_the_certificate_proves_the_statement_and_needs_every_hypothesis(name):
    theorem = kernel.check(json.loads(json.dumps(paper.certified(name))))
    assert theorem.statement == paper.STATEMENTS[name].formal()
    assert theorem.statement["hypotheses"].items() <= HYPOTHESES.items()
    assert {h for used in theorem.used.values() for h in used} == set(theorem.statement["hypotheses"])


@each
def test_no_conclusion_restates_a_hypothesis(name):
    statement = paper.STATEMENTS[name].formal()
    equation = kernel.Signature(statement).equation
    assumed = [equation(text) for text in statement["hypotheses"].values()]
    monomials = [set(p.terms) for hypothesis in assumed for p in (hypothesis, hypothesis.transpose())]
    for text in statement["conclusions"].values():
        assert set(equation(text).terms) not in monomials


def test_every_listed_hypothesis_is_listed_once_and_used():
    assert sum(map(len, GROUPS.values())) == len(HYPOTHESES)
    assert {h for statement in paper.STATEMENTS.values() for h in statement.hypotheses} == set(HYPOTHESES)


def test_combined_statements_share_no_matrix():
    theorem = kernel.check(paper.combined([paper.certified(name) for name in paper.STATEMENTS]))
    formal = [statement.formal() for statement in paper.STATEMENTS.values()]
    for part in "matrices", "hypotheses", "conclusions":
        assert len(theorem.statement[part]) == sum(len(statement[part]) for statement in formal)


def test_changing_a_certificate_leaves_the_next_one_whole():
    paper.certified("step")["proofs"].clear()
    assert kernel.check(paper.certified("step")).used


@pytest.mark.parametrize("found", [None, "activation"])
def test_no_certificate_or_another_statement_s_proves_nothing(monkeypatch, found):
    wrong = found and paper.certified(found)
    monkeypatch.setattr(certificates, "find_certificate", lambda statement: wrong)
    certificates._checked.cache_clear()
    assert eq.check.lossless(eq.Representation.zeros((1, 50, 1))).status == "undecided"
