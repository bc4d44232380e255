import re
import sys

import pytest
import sympy as sp
from flint import fmpq

from exactquiver.errors import Error, LimitError
from exactquiver.expressions.parsing import parse, parse_rational

x, y, r = sp.symbols("x y r", real=True)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", sp.Rational(1, 10)),
        (" -1.5E+3 ", -1500),
        (".5/2.", sp.Rational(1, 4)),
        ("007", 7),
        ("−3⁄4", sp.Rational(-3, 4)),
        ("½", sp.S.Half),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", sp.S.Half),
        ("1 - 2 - 3", -4),
        ("8/2/2*3", 6),
        ("x/-y", -x / y),
        ("2x² − 3x^2y + y⁻¹", 2 * x**2 - 3 * x**2 * y + 1 / y),
        ("2(x+1)(y-1)", sp.Mul(2, x + 1, y - 1)),
        ("2πr", 2 * sp.pi * r),
        ("3·√2/2 × pi", 3 * sp.sqrt(2) * sp.pi / 2),
        ("8^0.5 + 27^(1/3)", 2 * sp.sqrt(2) + 3),
        ("sqrt(-4x)", 2 * sp.sqrt(-x)),
        ("Max(x, 0) + abs(y) + ln(2)", sp.Max(x, 0) + abs(y) + sp.log(2)),
        (
            "Piecewise((r, 1 <= r < 2 | r == 5), (0, True))",
            sp.Piecewise((r, (r >= 1) & (r < 2) | sp.Eq(r, 5)), (0, True)),
        ),
    ],
)
def test_values(text, value):
    assert parse(text) == value


@pytest.mark.parametrize("name", ["E", "I", "S", "N", "beta", "lambda", "η", "w_1_2", "x₁", "e"])
def test_other_names_are_real_symbols(name):
    assert parse(name) == sp.Symbol(name, real=True)


def test_given_symbols_and_functions_are_used():
    a, h = sp.Symbol("a", positive=True), sp.Function("h")
    assert parse("sqrt(a^2) + h(x)", {"a": a, "h": h}) == a + h(x)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1/2x", ["(1/2)*x", "1/(2*x)"]),
        ("e^2x", ["(e^2)*x", "e^(2*x)"]),
        ("√2x", ["sqrt(2)*x", "sqrt(2*x)"]),
        ("1,5", ["1.5", "15"]),
        ("f(x)", ["f*(...)", "function"]),
    ],
)
def test_ambiguous_text_is_refused_with_both_readings(text, readings):
    with pytest.raises(Error, match=".*".join(map(re.escape, readings))):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        *["", "1 2", "1.2.3", "(1", "1)", "1+", "len([7,8])", "x.real", "sin x", "sin(1, 2)", "x < 1", "5%"],
        *["1/0", "1/(x-x)", "0^-1", "nan", "-Infinity", "log(0)", "0/Piecewise((0, x > 0), (1, True))", "tan(pi/2)"],
        *["sqrt(-1)", "sqrt(1-√2)", "(-8)^(1/3)", "asin(2)", "log(-1)", "Piecewise((1, x))"],
    ],
)
def test_what_is_not_a_real_expression_is_refused(text):
    with pytest.raises(Error, match="Can't read"):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        *["1e99999999", "9^9^9", "(10^99999)^99999", "1e99999*" * 5 + "1", "exp(exp(exp(100)))", "sin(1e99999)"],
        *["exp(99999*log(1e9999) + x)", "12^0.99999", "(" * 101 + "1" + ")" * 101, "abs(1-" * 11 + "x" + ")" * 11],
    ],
)
def test_huge_jobs_are_refused(text):
    with pytest.raises(LimitError, match=r"exactquiver\.limits\."):
        parse(text)


def test_long_integers_and_sums():
    limit = sys.get_int_max_str_digits()
    assert parse("9" * 5000 + " + 1").p == 10**5000
    assert sys.get_int_max_str_digits() == limit
    assert parse(" + ".join(f"{k}*x" for k in range(5001))) == 12502500 * x
    assert parse("(" * 100 + "x" + ")" * 100) == x


def test_a_radicand_that_crashes_sympy():
    assert parse("sqrt(402164377937928602501*x)") ** 2 == 402164377937928602501 * x


def test_the_fast_path_takes_plain_numbers_only():
    assert parse_rational("-2.5e-1") == fmpq(-1, 4)
    assert [parse_rational(text) for text in ("1_0", "1/2/3", "x", "")] == [None] * 4
