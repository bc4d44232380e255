import functools
import importlib
import pickle
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import claims, kernel
from exactquiver.claims import architectures

a, b = sp.symbols("a b", real=True)
LEAST_SCOPES = {
    "all weights": ["gradient", "ex-F.4", "ex-H.2"],
    "all widths": [
        *("eq-3.1", "thm-4.3", "thm-4.7", "prop-C.2", "prop-C.4", "lem-D.3", "lem-E.1", "prop-F.2", "lem-F.7"),
        *("rem-F.6", "conj-G.17", "prop-H.1", "thm-H.4", "lem-I.3", "rem-I.6", "prop-I.7", "thm-I.11", "prop-I.12"),
        *("sec-6-momentum", "sec-6-l2", "wide-gradient", "lem-3.1", "thm-B.2"),
        *("sec-6-muon", "sec-6-rescaling", "law-linear", "law-relu", "law-radial-span"),
    ],
}


@functools.cache
def result(id):
    return claims.find(id).run()


@pytest.mark.parametrize("id", [claim.id for claim in claims.CLAIMS])
def test_each_verdict_is_the_expected_one(request, id):
    if id != "wide-gradient":
        request.getfixturevalue("small_widths_forbidden")
    assert result(id).as_expected, result(id).verdict
    assert (result(id).verdict.witness is not None) == (claims.find(id).expected == "refuted")


@pytest.mark.parametrize("id", LEAST_SCOPES["all weights"])
def test_general_statements_assume_nothing_beyond_what_the_paper_does(id):
    assert result(id).verdict.scope != "instance"
    assert result(id).verdict.conditions == ((a**2 + b**2,) if id == "ex-H.2" else ())


@pytest.mark.parametrize("id", LEAST_SCOPES["all widths"])
def test_theorems_have_a_certificate_and_a_check_of_the_library(id):
    verdict = result(id).verdict
    assert (verdict.scope, verdict.conditions) == ("all widths", ())
    assert kernel.check(verdict.certificate).used
    assert any(step.cross_check for step in result(id).working.steps)


@pytest.mark.parametrize(("id", "gap"), [("ex-F.4-gap", "-2*eta*j**2"), ("ex-H.2-gap", "-d**2*eta")])
def test_the_gaps_are_negative(id, gap):
    assert result(id).corrected.statement == f"The difference is ${gap}$."
    witness = result(id).verdict.witness
    assert witness["eta"] > 0
    assert witness["computed"] == -witness["printed"] < 0


def test_the_witness_against_footnote_8_holds_by_hand():
    w = result("fn-8").verdict.witness
    rows = [("h", "a", "b"), ("i", "c", "d"), ("j", "e", "f")]

    def f(x):
        return w["g"] + sum(w[out] * (w[bias] + w[slope] * x) for out, bias, slope in rows)

    assert w["computed"] == f(w["x"]) != f(1) * w["x"] == w["printed"]


def test_every_claim_that_is_written_is_listed_once():
    modules = [importlib.import_module(m.name) for m in pkgutil.walk_packages(claims.__path__, "exactquiver.claims.")]
    written = {value for module in modules for value in vars(module).values() if isinstance(value, claims.Claim)}
    assert written == {*claims.CLAIMS, *claims.EXPERIMENTS}
    assert len({claim.id.casefold() for claim in written}) == len(claims.CLAIMS + claims.EXPERIMENTS)


def test_ids_match_in_any_case():
    assert claims.find("EX-f.4").id == "ex-F.4"


@pytest.mark.parametrize(("typed", "offered"), [("thm4.3", "thm-4.3"), ("H.2", "ex-H.2-gap"), ("zzz", "fn-8")])
def test_an_unknown_id_gets_suggestions(typed, offered):
    with pytest.raises(eq.Error, match=offered):
        claims.find(typed)


@pytest.mark.parametrize("architecture", [architectures.chain(1, 6, 7, 1), architectures.SKIP], ids=str)
def test_the_deficient_weights_are_deficient(architecture):
    assert all(layer.rank() == 1 for layer in architecture.rank_one().layers)
    for layer in architecture.zero_column().layers:
        assert layer[:, 0].is_zero_matrix
        assert not layer.is_zero_matrix


def test_claims_and_results_cross_processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(claims.find("ex-H.2-gap").run).result()
    assert result.claim is claims.find("ex-H.2-gap")
    assert (result.verdict.status, result.corrected.verdict.status) == ("refuted", "proved")
    for claim in claims.CLAIMS + claims.EXPERIMENTS:
        assert pickle.loads(pickle.dumps(claim)) is claim
