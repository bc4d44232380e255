"""Reading statements: the grammar, the shapes that are inferred, and bad text."""

import pickle
from collections import Counter
from random import Random

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver import kernel
from exactquiver.prover.language import conditions, read_text
from exactquiver.prover.translation import Translation

WHERE = {"A, B, C": "n x n", "u, v": "n x 1", "a, b": "real", "f": "function"}


def goals(text):
    return read_text([text], where=WHERE).goals


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("A*B' = 0", "A*(B') = 0"),
        ("-A^2 = 0", "-(A^2) = 0"),
        ("A^2' = A'^2", "(A^2)' = (A')^2"),
        ("A - B*C = -B + A", "A - (B*C) = (-B) + A"),
        ("A*-B = +C", "A*(-B) = C"),
        ("A**2 == A.T @ A^T · Aᵀ × A’", "A^2 = A'*A'*A'*A'"),
        ("A^-1 + A^(-1) + A^{-1} + A⁻¹ + A.I = 0", "inv(A) + inv(A) + inv(A) + inv(A) + inv(A) = 0"),
        ("A^-T − A⁻ᵀ = A^+ + A⁺ + A² + A^-2", "inv(A)' - inv(A)' = pinv(A) + pinv(A) + A^2 + inv(A)^2"),
        ("A^T*B^2 = transpose(C)", "A'*(B^2) = C'"),
        ("a^(1/2) ≥ a^-0.5", "sqrt(a) >= inv(sqrt(a))"),
        ("\ufeff trace(A)\u00a0⪯\tln(a)\r\n", "tr(A) <= log(a)"),
        ("1e3*a = 2.", "1000*a = 2"),
    ],
)
def test_spellings_and_binding(typed, meant):
    assert goals(typed) == goals(meant)


def test_decimals_are_exact_and_division_goes_from_the_left():
    assert eq.prove(["0.1 + 0.2 = 3/10", "8/2/2 = 2", "1/2*4 = 2", "-2^2 = -4", "2^-2 = .25", "λ₁*2 = λ₁ + λ₁"])


def test_a_size_is_the_same_as_a_scalar():
    assert eq.prove(["tr(I[n + m]) = n + m", "tr(I[2*n*m + 1]) = 2*n*m + 1", "ones[n^2]'*ones[n^2] = n^2"])
    assert not eq.prove("tr(I[n + m]) = n*m")


def test_a_chain_is_each_of_its_links():
    assert goals("0 <= a < b") == goals("0 <= a") + goals("a < b")


def test_text_is_proved_as_it_is_written():
    assert kernel.check(eq.prove("A = A").certificate).statement["conclusions"] == {"goal": "A = A"}
    assert str(eq.prove("A*inv(A) = I").conditions) == "(Determinant(A),)"


@pytest.mark.parametrize(
    ("texts", "where", "inferred"),
    [
        (["tr(A*B) = tr(B*A)"], {}, "A: n x m, B: m x n"),
        (["A*B = B*A"], {}, "A: n x n, B: n x n"),
        (["lam*X = 0"], {}, "X: m x k, lam: n x m"),
        (["lam*X = X/lam"], {}, "X: n x m, lam: real"),
        (["c*X = Y", "c = tr(Z)"], {}, "X: n x m, Y: n x m, Z: k x k, c: real"),
        (["u'*v*A = B"], {"u, v": "nx1"}, "A: m x k, B: m x k, u: n x 1, v: n x 1"),
        (["c*X = Y", "c = u'*u"], {"u": "3×1"}, "X: n x m, Y: n x m, c: real, u: 3 x 1"),
        (["L = norm(X)^2"], {}, "L: real, X: n x m"),
        (["A*x = y"], {"x": (2, 1)}, "A: n x 2, x: 2 x 1, y: n x 1"),
        (["A*x = 0"], {"A": "symmetric"}, "A: n x n symmetric, x: n x m"),
        (["M = [[A, B], [0, I]]"], {"A": "p x p"}, "A: p x p, B: p x n, M: (n + p) x (n + p)"),
        (["[[A, B]] = M"], {"M": "k x (n + m)", "A": "k x n"}, "A: k x n, B: k x m, M: k x (m + n)"),
        (["kron(A, B) = C"], {"A": "n x n", "C": "n*m x 2*n"}, "A: n x n, B: m x 2, C: (m*n) x (2*n)"),
        (["tr(kron(A, B)) = 0"], {}, "A: n x n, B: m x m"),
        (["f(A*u) = f(v)"], {"f": "function", "u": "m x 1"}, "A: n x m, u: m x 1, v: n x 1, f: function"),
        (["tr(A) = n"], {"A": "n x n"}, "A: n x n"),
    ],
)
def test_shapes_are_the_most_general_that_fit(texts, where, inferred):
    assert str(read_text(texts, where=where)).split(", where ")[1] == inferred


@pytest.mark.parametrize(
    ("text", "where", "message"),
    [
        ("A*(B + C = 0", {}, 'expected ), but found =, at character 10 of "A*(B + C ▸= 0"'),
        ("2A = A + A", {}, "Write * between"),
        ("X'X = I", {}, "Write * between"),
        ("tr(AB) = tr(BA)", {}, "Write A*B"),
        ("Xw = X*w", {}, "Write X*w"),
        ("A(B + C) = 0", {}, "write A*(…)"),
        ("sin(x) = x", {}, 'declare sin as "function"'),
        ("A ⊗ B = 0", {}, "kron(A, B)"),
        ("||x|| = 0", {}, "norm(A)"),
        ("x != 0", {}, "inv(A)"),
        ("A^2^3 = 0", {}, "two ways"),
        ("x^(1/3) = 0", {}, "whole number"),
        ("tr(A, B) = 0", {}, "one argument"),
        ("[[A, B], [C]] = 0", {}, "this row has 1"),
        ("exp(A + B) = exp(A)*exp(B)", {}, "A fits only as a scalar"),
        ("exp(A) = 1", {"A": "matrix"}, "A fits only as a scalar"),
        ("inv(1 + A)*B = 0", {}, "A fits only as a scalar"),
        ("A/B = C", {"B": "n x n"}, "B is n×n, but a divisor must be a scalar"),
        ("A + 1 = A", {"A": "n x n"}, "A is n×n and 1 is 1×1"),
        ("A*B = 0", {"A, B": "n x m"}, "A is n×m and B is n×m, so they can't be multiplied"),
        ("A = A'", {"A": "n x m"}, "A is n×m and A' is m×n"),
        ("A > 0", {"A": "2 x 3"}, "must be square"),
        ("[[A, B]] = A", {}, "one shape"),
        ("tr(I) = n", {"A": "n x n"}, "Write I[n]"),
        ("I[n - 1] = 0", {}, "not a size"),
        ("A = A", {"A": "0 x 2"}, "not a size"),
        ("A = A", {"A": "orthogonal"}, 'such as "n x m"'),
        ("A = A", {"A": "symmetric n x m"}, "not square"),
        ("A = A", {"I": "real"}, "can't be the name"),
        ("A = A", {"A": "n x m", "n": "2 x 2"}, "both a size and a name"),
        ("A = A", "A: n x m", "must be a dict"),
        ("A/0 = A", {}, "divides by zero"),
    ],
)
def test_bad_text_is_explained(text, where, message):
    with pytest.raises(eq.Error) as caught:
        eq.prove(text, where=where)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("(" * 5000 + "A", "NESTING"),
        ("A" + "'" * 5000, "NESTING"),
        ("A*" + "-" * 5000, "NESTING"),
        ("[[" * 5000, "NESTING"),
        ("A^(" * 5000, "NESTING"),
        ("(" * 90 + "a" + "^1 + 1)*2" * 90, "NESTING"),
        ("A+" * 60_000, "GOAL_LENGTH"),
        ("1e999999999", "GOAL_DIGITS"),
        ("A^9999999", "EXPONENT"),
        ("(9^9999)^9999", "EXPONENT"),
        ("I[" + "*".join(f"(n{k} + 1)" for k in range(40)) + "]", "GOAL_BLOCKS"),
        ("norm(grad(" * 20 + "det(A)" + ", A))" * 20, "GOAL_|NESTING|WORK"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(text, limit):
    with pytest.raises(eq.LimitError, match=limit):
        eq.prove(text + " = 0")


def test_the_deepest_statements_fit_on_the_stack():
    for opening, closing in ("(A + A*-", ")"), ("inv(A - A*", ")"), ("[[A*", "]]"), ("tr(a + 2/", ")"):
        for depth in 24, 33, 50, 99:
            try:
                question = read_text([f"{opening * depth}a{closing * depth} = 0"], where={"A, a": "real"})
            except eq.LimitError:
                assert depth > 24
                continue
            assert str(question)
            assert Translation(question).statement


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x/2 + x/n + x/p + sqrt(n*p) + log(x^2 + p) + sqrt(norm(A)) + 1/exp(x) = 0", "()"),
        ("1/x + sqrt(x) + log(x) = 0", "(x, Heaviside(x, 1), Heaviside(x, 0))"),
        ("log(x^2) + 1/norm(A) + 0*tr(inv(A)) = 0", "(Heaviside(x**2, 0), norm(A), Determinant(A))"),
        ("grad(log(det(A)), A) = 0", "(Heaviside(Determinant(A), 0), Determinant(A))"),
    ],
)
def test_whatever_is_assumed_to_exist_is_a_condition(text, expected):
    question = read_text([text], where={"A": "n x n", "p": "positive", "x": "real"})
    assert str(conditions(question.walk(), question)) == expected


def test_a_verdict_with_conditions_survives_a_pickle():
    verdict = eq.prove("log(x*x - 1)/(x*x + x) = log(x^2 - 1)/(x + x^2)")
    assert verdict.conditions
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_sympy_becomes_the_same_tree():
    n, x = sp.Symbol("n", integer=True, positive=True), sp.Symbol("x", real=True)
    A, B, u = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), sp.MatrixSymbol("u", n, 1)
    for goal, text in [
        (sp.Trace(A * B) >= sp.Determinant(A), "tr(A*B) >= det(A)"),
        ((sp.KroneckerProduct(A, B), 0), "kron(A, B) = 0"),
        ((sp.HadamardProduct(A, B), -2 * sp.DiagMatrix(u)), "hadamard(A, B) = -2*diag(u)"),
        (sp.sqrt(x) < sp.exp(sp.log(x) * x), "sqrt(x) < exp(x*log(x))"),
        ((sp.Function("f")(A * u), x**n), "f(A*u) = x^n"),
        (sp.Ge(A.T * A, 0, evaluate=False), "A'*A >= 0"),
    ]:
        where = {"A, B": "n x n", "u": "n x 1", "x": "real", "f": "function"}
        assert eq.prove(goal).statement == str(read_text([text], where=where))


def test_fuzzed_text_is_read_or_refused():
    tokens = [*"AABBuuvacnI0120()()[],+-**/'^=<>{}.ᵀ²⁻⁺λ٣\0\ud800", "[[", "]]", "], [", "I[n]", "ones", "1e9", "T", " "]
    tokens += [f"{name}(" for name in ("tr", "det", "inv", "pinv", "kron", "diag", "norm", "grad", "log", "sqrt", "f")]
    seeds = [
        "grad(norm(A*u - v)^2, u) = 2*A'*(A*u - v)",
        "[[A, B], [B', I]] >= kron(C, D)*c^n",
        "tr(inv(X)*diag(u)) < f(a/2)",
        "hadamard(X, Y') = pinv(X)*log(det(I + Z))",
    ]
    random, seen = Random(0), Counter()
    for _ in range(2500):
        pieces = list(random.choice(seeds))
        for _ in range(random.randint(1, 3)):
            at = random.randrange(len(pieces))
            pieces[at : at + random.randint(0, 2)] = random.choices(tokens, k=random.randint(0, 2))
        where = random.choice([WHERE, {"f": "function"}])
        try:
            question = read_text(["".join(pieces)], where=where)
            statement = Translation(question).statement
        except eq.Error:
            seen["refused"] += 1
            continue
        seen["read"] += 1
        conditions(question.walk(), question)
        signature = kernel.Signature(statement, 2)
        for text in (*statement["hypotheses"].values(), *statement["conclusions"].values()):
            if "^" not in "".join(pieces) or len(text) < 200:
                signature.relation(text)
    assert min(seen["read"], seen["refused"]) > 100
