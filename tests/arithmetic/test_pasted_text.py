"""Text as it is typed or pasted from a paper is read as it was meant, or refused."""

import json
import re

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.expressions import parse

x = sp.Symbol("x", real=True)


def layer(weight):
    return eq.Representation.from_layers([[[weight]]], bias=False)


@pytest.mark.parametrize("kind", [eq.Pointwise, eq.Radial])
@pytest.mark.parametrize(
    "text", ["relu^2", "2*ReLU", "1.7*sigmoid", "2*squash", "2*mish", "Tanh^2", "2ax", "relu(x)^2"]
)
def test_a_word_is_not_the_argument_of_an_activation(kind, text):
    with pytest.raises(eq.Error, match=r"names an activation|is a word|product or a function"):
        kind(text)


def test_the_argument_of_an_activation():
    for name in ("t", "z_1", "x_in", "η", "rho", "x₁"):
        assert eq.Pointwise(f"{name}^2").name == "square"
    assert eq.Pointwise("pre^2", variable="pre").name == "square"
    with pytest.raises(eq.Error, match="names an activation"):
        eq.Pointwise("x*sigmoid", variable="x")


def test_files_follow_the_rules_for_names(tmp_path):
    path, W = tmp_path / "net.json", eq.Representation.from_layers([[[sp.Symbol("cⁿ", real=True)]], [[1]]], bias=False)
    eq.save(eq.Network(W, eq.Pointwise("square")), path)
    assert eq.load(path).weights.symbols == W.symbols
    path.write_text(json.dumps(json.loads(path.read_bytes())).replace('"square"', '"relu^2"'))
    with pytest.raises(eq.Error, match="names an activation"):
        eq.load(path)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("1/(1+eˣ)", "exp(x)"),
        ("2ˣ", "^(x)"),
        ("cⁿ", "c^(n)"),
        ("xˆ2", "x^(2)"),
        ("w₁x₁", "w₁*x₁"),
        ("2𝜋", "Write π"),
        ("𝑥", "Write x"),
        ("1⋅5", "1.5 for a decimal"),
        ("0·5*x", "0.5 for a decimal"),
        ("1.5×10-3", "1.5e-3"),
        ("2 ⋅ 10−3", "2e-3"),
        ("1.5×103", "1.5e3"),
        ("1.5x10-3", "power of ten"),
        ("1.0f0", "1.0e0"),
        ("x^1⁄2", "brackets"),
        ("1⁄₂", "Write 2"),
        ("1.0im", "1.0*im"),
    ],
)
def test_formulas_with_two_readings(text, remedy):
    with pytest.raises(eq.Error, match=re.escape(remedy)):
        layer(text)


def test_formulas_with_one_reading():
    expected = {"2·10³": 2000, "2 · 3": 6, "1.5·2": 3, "2*10-3": 17, "1.5×100": 150, "0.5pi": sp.pi / 2, "2·x": 2 * x}
    assert {text: parse(text) for text in expected} == expected


@pytest.mark.parametrize(
    "text",
    ["pi > 3", "π > 3", "e^x > 0", "log(e) = 1", "2^pi > 8", "0·5 = 0", "cⁿ = c", "1.5×10-3 = 12", "2½ = 1", "πr = 0"],
)
def test_statements_with_two_readings(text):
    with pytest.raises(eq.Error, match="ambiguous"):
        eq.prove(text)


def test_a_raised_exponent_is_a_power_of_a_power():
    with pytest.raises(eq.Error, match="two ways"):
        eq.prove("2^2³ = 64")


def test_statements_with_one_reading():
    assert eq.prove(["½ = 1/2", "⅔ + ⅓ = 1", "1.5×10⁻³ = 0.0015", "e'*e = (e'*e)'"])
    assert eq.prove("grad(½*norm(x)^2, x) = x")
    assert eq.prove("pi*e = e*pi", where={"pi, e": "real"})


@pytest.mark.parametrize("c", [sp.Symbol("c", complex=True), sp.Function("f", complex=True)(x)])
def test_what_is_declared_complex_is_refused(c):
    for sides in [(sp.im(c), 0), (sp.Abs(c) ** 2, c**2)]:
        with pytest.raises(eq.Error, match="declared complex"):
            eq.check.equal(*sides)


@pytest.mark.parametrize(
    ("left", "right", "conditions"),
    [
        ("tan(x)*cos(x)", "sin(x)", {sp.cos(x)}),
        ("cot(x)*tan(x)", "1", {sp.cos(x), sp.sin(x)}),
        ("log(x)*(sin(x)^2 + cos(x)^2 - 1)", "0", {sp.Heaviside(x, 0)}),
        ("0", "sqrt(x)*(cosh(x)^2 - sinh(x)^2 - 1)", {sp.Heaviside(x, 1)}),
    ],
)
def test_a_domain_that_an_identity_cancels_is_a_condition(left, right, conditions):
    verdict = eq.check.equal(left, right)
    assert verdict
    assert set(verdict.conditions) == conditions


def test_a_tangent_in_a_weight_gives_a_condition():
    verdict = eq.check.same_function(*(eq.Network(layer(w), "identity") for w in ("tan(x)*cos(x)", "sin(x)")))
    assert verdict.conditions == (sp.cos(x),)


def test_a_raised_digit_before_a_root_is_refused():
    with pytest.raises(eq.Error, match="ambiguous"):
        eq.check.equal("2³√8", 4)
