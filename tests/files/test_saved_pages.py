"""`eq.save` to .html and .tex."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import exactquiver as eq

MARKUP = r"<b>&amp; 50% \input{x} $ # _ ^ ~ 中"


@pytest.fixture(scope="module")
def proved():
    return eq.prove("inv(I + A*B)*A = A*inv(I + B*A)")


@pytest.fixture(scope="module")
def values(proved):
    certificate = {
        "format": "exactquiver-certificate",
        "version": 2,
        "statement": {
            "matrices": {"A": ["n", "n"], "B": ["n", "n"]},
            "hypotheses": {"h": "A*B = I[n]"},
            "conclusions": {"goal": "B*A = I[n]", "sign": "A'*A >= 0"},
        },
        "proofs": {
            "goal": {"fact": "two_sided", "with": {"A": "A", "B": "B"}, "premises": ["{h}"]},
            "sign": "square(A)",
        },
    }
    return [
        proved,
        eq.Verdict("proved", "all widths", certificate=certificate),
        eq.check.equal("(a + b)^2", "a^2 + b^2"),
        eq.Verdict.all([proved, eq.check.equal(1, 1)]),
        eq.Verdict("undecided", "instance", MARKUP, witness={MARKUP: MARKUP}, trusts=(MARKUP,), statement=MARKUP),
        eq.Representation.random((1, 2, 1)),
    ]


def words(value, folder):
    eq.save(value, folder / "page.html")
    page = (folder / "page.html").read_text(encoding="utf-8")
    return "".join(ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")]).itertext())


def test_a_page_has_the_statement_shapes_conditions_and_steps(proved, tmp_path):
    text = words(proved, tmp_path)
    assert "(I+AB)−1A=A(I+BA)−1" in text
    assert all(part in text for part in ("(n × m)", "Provided that", "Assume", "Conclude"))
    assert all(f"[{name}]" in text for name in proved.certificate["statement"]["hypotheses"])


def test_a_page_takes_every_verdict_and_keeps_text_as_text(values, tmp_path):
    text = words(values, tmp_path)
    assert text.count(MARKUP) >= 4
    assert all(part in text for part in ("refuted", "Witness", "by the fact that if AB=In then BA=In"))


def test_a_forged_certificate_is_not_shown_as_a_proof(proved, tmp_path):
    text = words(replace(proved, certificate=proved.certificate | {"proofs": {"goal": "0"}}), tmp_path)
    assert "the kernel rejects" in text
    assert "proved" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("report", [False, True])
def test_latex_compiles(values, report, tmp_path):
    claim = eq.claim(MARKUP, MARKUP + " and $inv(A)'^2 + [[A, ²é], [0, B]]$")(lambda: values[:-1])
    eq.save([claim.run()] if report else values, tmp_path / "page.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "-no-shell-escape", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("value", [[], 3, [eq.Verdict("undecided", "instance"), None]])
def test_what_has_no_page_is_refused_and_nothing_is_lost(value, tmp_path):
    (tmp_path / "page.tex").write_text("old")
    with pytest.raises(eq.Error, match="Can't save"):
        eq.save(value, tmp_path / "page.tex")
    assert (tmp_path / "page.tex").read_text() == "old"
