"""Whole pages, in HTML and in LaTeX."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import claims
from exactquiver.display import html_page, latex_page

NAME = "<b>&_$%#~^\\input{x}]|中é"


@pytest.fixture(scope="module")
def document():
    x = sp.Symbol(NAME, real=True)
    quiver = eq.Quiver([("x", NAME), (NAME, "y")])
    W = eq.Representation(quiver, {("x", NAME): [[x], [1]], (NAME, "y"): [[1, 2]]})
    verdict = eq.Verdict("refuted", "instance", NAME, (x - 1,), {NAME: {x: 2.5e-9}, "weights": W}, trusts=(NAME,))
    values = [quiver, eq.Network(W, eq.Radial(sp.Function(NAME))), eq.decompose(W), eq.decompose(W).steps, verdict]
    values += [eq.polynomial.waring_rank("x*y"), eq.polynomial.Architecture((3, 2, 1), 2), eq.examples.exercise()]
    return [[value.document() for value in values], claims.report([claims.find("ex-H.2-gap").run()])]


def test_a_web_page_is_well_formed_and_names_stay_text(document):
    body = ElementTree.fromstring("<body>" + html_page(document, NAME).partition("<body>")[2].removesuffix("</html>\n"))
    assert body.find("h1").text == NAME
    assert body.find(".//b") is None
    assert NAME in [element.text for element in body.iter("mtext")]
    assert body.find(".//mtd[@class='before']") is not None


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_a_latex_page_compiles_with_every_character(document, tmp_path):
    (tmp_path / "page.tex").write_text(latex_page(document, NAME), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "-no-shell-escape", "page.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60).returncode == 0
    assert b"Missing character" not in (tmp_path / "page.log").read_bytes()


def test_a_name_is_no_latex_command(document):
    page = latex_page(document, NAME)
    assert r"\input" not in page
    assert "[U+4E2D]é" in page
    assert page.count("%") == page.count(r"\%")


def test_a_new_value_needs_only_a_document():
    from exactquiver.display import Formula, Name, Row, Scalar, Typeset

    class Rate(Typeset):
        def document(self):
            return Row("rate", Formula("eta_# <= #", [Name("k"), Scalar(sp.Rational(1, 2))]))

    assert repr(Rate()) == "rate: eta_k <= 1/2"
    assert sp.latex(Rate()) == r"\text{rate}\text{: }\eta_{k} \leq \frac{1}{2}"
