"""The values of `eq.polynomial` as text, LaTeX and HTML."""

import re
from dataclasses import replace

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import polynomial as pn

NAME = "<b>&_$"


def prose(value):
    return re.sub("<[^>]*>", "", value._repr_html_())


@pytest.mark.parametrize(("widths", "degree"), [((3, 2, 1), 2), ((2, 2, 3, 2), (2, 3)), ((2, 3), 1)])
def test_an_architecture_prints_as_it_is_typed(widths, degree):
    architecture = pn.Architecture(widths, degree)
    assert repr(architecture) == f"Architecture({widths}, degree={degree})"


def test_the_layers_of_an_architecture_apply_from_the_right():
    written = pn.Architecture((2, 2, 3, 2), (2, 3))._repr_latex_()
    assert r"W_{3}\,\rho_{3}\,W_{2}\,\rho_{2}\,W_{1}\,x \in \text{Sym}_{6}(\mathbb{R}^{2})^{2}" in written


def test_a_deep_architecture_is_summarised():
    assert len(sp.latex(pn.Architecture((2,) * 2000, 2))) < 1000


def test_a_dimension_shows_its_status_defect_and_derivation():
    found = replace(pn.Architecture((3, 2, 1), 2).dimension(), derivation=("a < b",))
    for shown in (repr(found), prose(found), sp.latex(found)):
        assert all(part in shown for part in ("Dimension 5", "proved", "Expected 6, defect 1, ambient 6"))
    assert "a &lt; b" in found._repr_html_()


def test_each_filling_architecture_stands_under_its_own_status():
    proved, supported = (eq.Verdict(status, "instance", "so") for status in ("proved", "supported"))
    found = pn.MinimalFilling(((2, 3, 1), (2, 4, 1)), (2,), (supported, proved), supported)
    assert re.findall(r"(proved|supported) to be (\w+):\n?(\S*)", prose(found)) == [
        ("proved", "minimal", "(2,4,1)"),
        ("supported", "minimal", "(2,3,1)"),
        ("supported", "complete", ""),
    ]
    assert repr(found).splitlines()[1:3] == ["2,3,1  supported", "2,4,1  proved"]
    assert r"\textbf{proved}\text{ to be minimal:} \\[6pt] &\text{(2,4,1)}" in sp.latex(found)


def test_a_rank_shows_its_sum_of_powers():
    written = sp.latex(pn.waring_rank("x*y"))
    assert r"\frac{1}{4}\,\left(x + y\right)^{2} - \frac{1}{4}\,\left(x - y\right)^{2}" in written
    assert "The real rank is 2" in written


def test_a_variable_appears_as_typed():
    rank = pn.waring_rank(sp.Symbol(NAME) ** 3)
    assert NAME in repr(rank)
    assert NAME not in rank._repr_latex_()
    assert r"{<}\text{b}{>}{\&}{\_}{\$}" in rank._repr_latex_()


@pytest.mark.parametrize("field", ["real", "complex"])
@pytest.mark.parametrize("form", ["x - x", "x", "x^3 + x*y^2 + y^3", "x^5 + x^3*y^2 + 7*x*y^4 + y^5", "w*x*y*z"])
def test_every_rank_is_balanced_latex(form, field):
    written = sp.latex(pn.waring_rank(form, field))
    assert written.count("{") == written.count("}")
    assert written.count(r"\left") == written.count(r"\right")
    assert "CRootOf" not in written
