import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from exactquiver.expressions.large_roots import Root
from exactquiver.expressions.parsing import parse
from exactquiver.expressions.printing import brief, text

x, y, E = sp.symbols("x y E", real=True)


@pytest.mark.parametrize(
    "value",
    [
        sp.E * E,
        x / (y + 1) / 2,
        sp.Mul(-1, x, y + 1),
        3 * sp.sqrt(2) * Root(2**61 - 1) / 7,
        x ** sp.Rational(-3, 2) + sp.Rational(1, 2) ** x + (-x) ** sp.Rational(1, 3),
        sp.Heaviside(x, 1) + sp.Heaviside(y) * sp.Min(x, y) - sp.sign(x) * abs(y),
        sp.Piecewise((x, (x >= 1) & sp.Ne(y, 2) | (x < -1)), (y, sp.Eq(x, 0)), (0, True)),
    ],
)
def test_parse_reads_back_the_same_expression(value):
    assert parse(text(value)) == value


def test_huge_integers():
    value = sp.Rational(3**10000, 2) * x - sp.Rational(1, 7**9000)
    assert (parse(text(value)) - value).is_zero


def _combine(parts):
    return st.one_of(
        st.builds(sp.Add, parts, parts),
        st.builds(sp.Mul, parts, parts),
        st.builds(lambda a, b: a / (1 + b**2), parts, parts),
        st.builds(lambda a: sp.sqrt(1 + a**2), parts),
        st.builds(sp.cos, parts),
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.recursive(st.sampled_from([x, y, sp.pi, sp.E, sp.Rational(-2, 3), sp.Integer(5)]), _combine, max_leaves=6))
def test_printing_keeps_the_value(value):
    point = {x: 0.3, y: -1.7}
    assert float(parse(text(value)).subs(point)) == pytest.approx(float(value.subs(point)))


def test_matrices_are_nested_lists():
    assert text(sp.ImmutableMatrix([[1, x], [sp.S.Half, 0]])) == "[[1, x], [1/2, 0]]"


def test_brief_summarises_what_is_long():
    long = sp.Add(*(x**k for k in range(2000)))
    assert brief(x + 1) == "x + 1"
    assert brief(long).startswith("a sum of 2,000 terms")
    assert brief(sp.zeros(30, 40)) == "a 30×40 matrix"
    assert brief(-(10**5000)) == "-1000000000...0000000000 (5,001 digits)"
    assert all(len(brief(sp.cos(long) / long, limit)) <= limit for limit in (10, 50, 200))
