"""The slides' claims: their scopes, their witnesses by hand, and the faults that make them fail."""

from dataclasses import replace

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import claims
from exactquiver import polynomial as pn
from exactquiver.claims.slides import cubics, families, hesse, quartics
from exactquiver.claims.slides.steps import x, y, z

GENERAL = ["pnn-weight-map", "pnn-quadrics", "pnn-3-5-1", "pnn-2-2-2-1", "pnn-quartics", "pnn-closed-examples"]
BY_RANK = ["pnn-not-closed", "pnn-hesse-rank-4", "pnn-hesse-rank-5", "pnn-3-4-1"]


def run(id):
    return claims.find(id).run()


def corrupt(monkeypatch, owner, name, change):
    right = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **kwargs: change(right(*args, **kwargs)))


@pytest.mark.parametrize("id", GENERAL)
def test_general_statements_assume_nothing(id):
    verdict = run(id).verdict
    assert (verdict.status, verdict.scope, verdict.conditions) == ("proved", "all weights", ())


@pytest.mark.parametrize(
    ("id", "printed", "computed"), [("pnn-determinant", 0, -3), ("pnn-hesse-form", 3, 1), ("pnn-hesse-rank-4", 4, 3)]
)
def test_an_erratum_has_its_witness_and_a_proved_correction(id, printed, computed):
    result = run(id)
    assert (result.verdict.witness["printed"], result.verdict.witness["computed"]) == (printed, computed)
    assert (result.corrected.verdict.status, result.corrected.verdict.conditions) == ("proved", ())


@pytest.mark.parametrize("id", [*GENERAL, "pnn-determinant", "pnn-not-closed", "pnn-hesse-rank-4"])
def test_a_doubled_weight_map(monkeypatch, id):
    corrupt(monkeypatch, pn.Architecture, "weight_map", lambda matrix: 2 * matrix)
    assert not run(id).as_expected


@pytest.mark.parametrize("id", BY_RANK)
@pytest.mark.parametrize(
    "change",
    [
        lambda rank: replace(rank, lower=rank.lower - 1),
        lambda rank: replace(rank, terms=[(c + sp.Rational(1, 10**30), q) for c, q in rank.terms]),
        lambda rank: replace(rank, lower=rank.lower - 1, upper=rank.upper - 1, terms=rank.terms[1:]),
    ],
    ids=["open bounds", "wrong coefficients", "a lost term"],
)
def test_a_faulty_rank_decides_nothing(monkeypatch, id, change):
    corrupt(monkeypatch, pn, "waring_rank", change)
    assert run(id).verdict.status == "undecided"


@pytest.mark.parametrize("id", ["pnn-hesse-rank-4", "pnn-hesse-rank-5", "pnn-3-4-1"])
def test_the_complex_rank_in_place_of_the_real_one(monkeypatch, id):
    right = pn.waring_rank
    monkeypatch.setattr(pn, "waring_rank", lambda form, field: right(form, field="complex"))
    assert not run(id).as_expected


@pytest.mark.parametrize("id", ["pnn-quadrics", "pnn-3-4-1", "pnn-2-2-2-1"])
def test_filling_that_is_not_decided(monkeypatch, id):
    corrupt(monkeypatch, pn.Architecture, "is_filling", lambda _: eq.Verdict("undecided", "instance", "no idea"))
    assert run(id).verdict.status == "undecided"


def test_dimensions_that_ignore_the_defect(monkeypatch):
    corrupt(monkeypatch, pn.Architecture, "dimension", lambda d: replace(d, lower=d.expected, upper=d.expected))
    assert "the reference differ in the dimension" in run("pnn-filling").verdict.reason


def test_dimensions_between_open_bounds(monkeypatch):
    corrupt(monkeypatch, pn.Architecture, "dimension", lambda d: replace(d, upper=d.upper + 1))
    assert run("pnn-filling").verdict.status == "undecided"


@pytest.mark.parametrize("exception", sorted(families._EXCEPTIONS))
def test_each_exception_of_alexander_and_hirschowitz_is_needed(monkeypatch, exception):
    monkeypatch.setattr(families, "_EXCEPTIONS", families._EXCEPTIONS - {exception})
    assert run("pnn-filling").verdict.status == "refuted"


def test_a_wrong_weierstrass_form(monkeypatch):
    corrupt(monkeypatch, hesse, "weierstrass", lambda form: form + z**3)
    assert run("pnn-hesse-form").corrected.verdict.status == "refuted"


def test_four_cubes_do_not_span_every_normal_form(monkeypatch):
    corrupt(monkeypatch, cubics, "_normal_forms", lambda found: [(f, [*q[1:], x + y + z]) for f, q in found])
    assert not run("pnn-3-5-1").as_expected


def test_the_exceptional_quartic_is_no_normal_form(monkeypatch):
    corrupt(monkeypatch, quartics, "_normal_forms", lambda found: found | {"A triple root": (x**3 * y, x, y)})
    assert not run("pnn-quartics").as_expected


@pytest.mark.parametrize(
    "quartic", [x**3 * y, (x + 2 * y) ** 3 * (x - y), x * y * (x + y) * (x - 3 * y), x**4 + x * y**3]
)
def test_membership_agrees_with_the_answer_on_quartics(quartic):
    triple = sorted(power for _, power in sp.factor_list(quartic)[1]) == [1, 3]
    assert bool(eq.examples.quartic().architecture.in_manifold([sp.expand(quartic)], (x, y))) != triple
