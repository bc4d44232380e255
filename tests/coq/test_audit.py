"""The audit, on a development of one theorem and on ours."""

import json
import re
import shutil
from functools import partial

import pytest
from click.testing import CliRunner

import exactquiver as eq
from exactquiver import coq
from exactquiver.cli import main
from exactquiver.coq import sources

needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed")
STATEMENT = "Definition thm_1_statement : Prop := forall n : nat, n + 0 = n.\n"
HEAD = "From ExactQuiver Require Import Statements.Sums.\n"
PROOF = HEAD + "Theorem thm_1 : thm_1_statement.\nProof. intro n; induction n; simpl; congruence. Qed.\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def record(folder):
    (folder / "SHA256SUMS").write_text(sources.fingerprints(sources.read(folder)))


def development(folder, statement=STATEMENT, proof=PROOF):
    for name, text in ("Statements", statement), ("Proofs", proof):
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "Sums.v").write_text(text)
    record(folder)
    return folder


@needs_coq
def test_a_success_is_kept_until_a_source_changes(tmp_path):
    heard = []
    first = coq.audit(lambda *news: heard.append(news), development(tmp_path))
    assert (first.of("thm-1"), first.of("thm-2"), first.cached) == (("thm_1", ()), None, False)
    assert heard[-1] == (3, 3, "Audit/Sums.v")
    assert coq.audit(folder=tmp_path) == first._replace(cached=True)
    with pytest.raises(eq.Error, match=r"Proofs/Sums\.v"):
        coq.audit(folder=development(tmp_path, proof=PROOF.replace("congruence", "idtac")))


@needs_coq
@pytest.mark.parametrize(
    ("statement", "proof", "message"),
    [
        (STATEMENT, HEAD + "Theorem thm_1 : thm_1_statement.\nAdmitted.", "rests on Sums.thm_1"),
        (STATEMENT, HEAD + "Axiom no : False.\nTheorem thm_1 : thm_1_statement.\ncase no. Qed.", "rests on Sums.no"),
        (STATEMENT, "Definition thm_1_statement := True.\nTheorem thm_1 : thm_1_statement.\nexact I. Qed.", "Audit"),
        ("Definition thm_1_statement := True.", HEAD + "Theorem thm_1 : thm_1_statement.\nexact I. Qed.", "Audit"),
        (STATEMENT, HEAD, "no theorem of that name"),
        (STATEMENT, "From absent Require Import Library.\n" + PROOF, "apt-get install"),
    ],
    ids=["admitted", "axiom", "shadowed", "true", "missing", "library"],
)
def test_what_is_no_proof_fails(tmp_path, statement, proof, message):
    with pytest.raises(eq.Error, match=message):
        coq.audit(folder=development(tmp_path, statement, proof))


@needs_coq
def test_a_weakened_statement_fails(tmp_path):
    (development(tmp_path) / "Statements/Sums.v").write_text(STATEMENT.replace("n + 0", "n"))
    with pytest.raises(eq.Error, match="SHA256SUMS"):
        coq.audit(folder=tmp_path)


def test_a_missing_coq_is_named_with_the_line_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(eq.Error, match="apt-get install"):
        coq.audit()


def test_our_statements_are_the_recorded_ones_and_cover_every_claim_for_all_widths():
    ours = sources.read(sources.THEORIES)
    sources.require_unchanged(sources.THEORIES, ours)
    assert {"thm_4_3", "thm_4_7", "thm_B_2", "lem_3_1", "wide_gradient", "examples"} <= sources.theorems(ours).keys()
    assert not [name for name, text in ours.items() if re.search(r"\b(Admitted|admit|Axiom|Parameter)\b[. ]", text)]


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", "--coq", *arguments])


def test_verify_without_coq_is_status_2(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = verify("eq-3.1")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "apt-get install" in result.stderr


@needs_coq
@pytest.mark.parametrize(
    ("name", "proof", "status"),
    [("eq_3_1", PROOF, 0), ("thm_1", PROOF, 2), ("eq_3_1", PROOF.split("Proof.")[0] + "Admitted.", 2)],
)
def test_verify_needs_a_whole_proof_of_each_claim_for_all_widths(tmp_path, monkeypatch, name, proof, status):
    folder = development(tmp_path, STATEMENT.replace("thm_1", name), proof.replace("thm_1", name))
    monkeypatch.setattr(coq, "audit", partial(coq.audit, folder=folder))
    result = verify("eq-3.1", "--json")
    assert result.exit_code == status
    assert status or "coq" in json.loads(result.stdout)[0]["checked_by"]


@needs_coq
def test_verify_fails_if_one_of_our_statements_is_weakened_to_true(tmp_path, monkeypatch):
    folder = shutil.copytree(sources.THEORIES, tmp_path / "theories")
    path = folder / sources.theorems(sources.read(folder))["thm_4_7"][0]
    path.write_text(re.sub(r"(Definition thm_4_7_statement)", r"\1 := True.\nDefinition unused", path.read_text()))
    monkeypatch.setattr(coq, "audit", partial(coq.audit, folder=folder))
    assert verify("thm-4.7").exit_code == 2
