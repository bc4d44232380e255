import re
from xml.etree import ElementTree

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.claims import in_full, prose
from exactquiver.display import Formula, html_page
from exactquiver.prover.paper import STATEMENTS

AWKWARD = "<b>&_$[red]"


def body(document):
    return html_page(document, "").partition("</h1>")[2].partition("</body>")[0].replace("\n", "")


def formula(source):
    return body(Formula(source))


def typeset(value):
    return body(in_full(value))


def read(html):
    """The text of well-formed markup, with its scripts in braces."""

    def text(node):
        parts = [text(child) + (child.tail or "") for child in node]
        marks = {"msub": "_", "msup": "^", "msubsup": "_^", "mfrac": "/"}.get(node.tag)
        if marks:
            return parts[0] + "".join(f"{mark}{{{part}}}" for mark, part in zip(marks, parts[1:], strict=True))
        return "√" * (node.tag == "msqrt") + (node.text or "") + "".join(parts)

    return text(ElementTree.fromstring(f"<p>{html}</p>")).replace("\u2062", "")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Q^-1*W", "Q^{−1}W"),
        ("alpha_i'*alpha_i = I[m_i]", "α_{i}^{T}α_{i}=I_{m_{i}}"),
        ("-2*eta*j**2", "−2ηj^{2}"),
        ("(1 - 2*eta)^k*3", "(1−2η)^{k}·3"),
        ("d_(L - 1) >= r^(L - 1)", "d_{L−1}≥r^{L−1}"),
        ("|v|^2 < 1e-12", "|v|^{2}<10^{−12}"),
        ("ext*inc", "ext·inc"),
        ("4x2", "4×2"),
        ("w_1_2_3 != sqrt(2)", "w_{1,2,3}≠√2"),
        ("V ⊂ RR^n", "V⊂ℝ^{n}"),
    ],
)
def test_the_notation(source, expected):
    assert read(formula(source)) == expected


@pytest.mark.parametrize("source", [r"\alpha", "(a + b", "a + b)", "x^", "^2", "[a)", "a & b"])
def test_what_is_not_in_the_notation_is_refused(source):
    with pytest.raises(eq.Error, match="Can't typeset"):
        formula(source)


def test_prose_around_a_formula_stays_text():
    assert read(body(prose(f"Take $x^2$, {AWKWARD}"))) == f"Take x^{{2}}, {AWKWARD}"


@pytest.mark.parametrize(("word", "shown"), [(AWKWARD, AWKWARD), ("&lt;", "&lt;"), ("a-b", "(a-b)")])
def test_a_symbol_or_string_appears_as_typed(word, shown):
    assert read(typeset(sp.Matrix([[sp.Symbol(word) ** 2]]))) == f"[{shown}^{{2}}]"
    assert read(typeset(word)) == word


def test_a_sum_keeps_its_signs():
    x, y = sp.symbols("x_1 y")
    assert read(typeset(-(x**2) - 3 * x * y + y - sp.Rational(1, 2))) == "−x_{1}^{2}−3x_{1}y+y−1/{2}"


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_certificate_keeps_each_equation_sign_and_transpose(name):
    formal = STATEMENTS[name].formal()
    source = " ".join([*formal["hypotheses"].values(), *formal["conclusions"].values()])
    shown = read(typeset(STATEMENTS[name])).replace("^{T}", "'").replace("−", "-")
    assert re.findall(r"[-+=']", shown) == re.findall(r"[-+=']", source)
