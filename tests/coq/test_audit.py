"""The audit, on a development of one theorem and on ours."""

import shutil

import pytest

import exactquiver as eq
from exactquiver import coq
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
