"""A statement is read one way or refused, and a proof assumes no more than its statement."""

import pickle
from dataclasses import replace

import pytest
import sympy as sp

import exactquiver as eq
from exactquiver.prover import formal_statement
from exactquiver.prover.language import read_text


@pytest.mark.parametrize("power", ["^T", "**T", "^(T)", "^{T}", "ᵀ", "^-T"])
def test_a_transpose_that_could_be_a_power_is_refused(power):
    for text, where in [
        ("det(c*A) = c#*det(A)", {"c": "real", "A": "T x T"}),
        ("(1 - g)# = 1 - g", {}),
        ("A# = A", {"A": "symmetric T x T"}),
        ("A#*T = T", {}),
    ]:
        with pytest.raises(eq.Error, match=r"ambiguous.*A'.*c\^n"):
            eq.prove(text.replace("#", power), where=where)
    with pytest.raises(eq.Error, match="ambiguous"):
        eq.differentiate(f"g{power}", "g", {"g": "real"})


def test_other_transposes_are_read():
    assert eq.prove("(X'*X).T = X'*X", where={"X": "T x d"})
    assert eq.prove("(A*B)^T = Bᵀ*A'")


def test_a_complex_scalar_is_not_taken_for_real():
    z, w = sp.symbols("z w", complex=True)
    for goal, given in [
        (sp.Eq(sp.Abs(z) ** 2, z**2), []),
        ((sp.Abs(z) ** 2, -1), [(z**2, -1)]),
        ((z**2, 1), [(sp.Abs(z) ** 2, 1)]),
        ((z, 0), [(z**2 + w**2, 0)]),
        ((1 / (sp.Abs(z) ** 2 - z**2), 1), []),
        (z**2 >= 0, []),
        ((sp.log(sp.exp(z)), z), []),
    ]:
        assert eq.prove(goal, given).status == "undecided"
    assert eq.prove(((z + w) ** 2, z**2 + 2 * z * w + w**2))


@pytest.mark.parametrize(
    ("goal", "given", "where"),
    [
        ("exp(a + b) = exp(a)*exp(b)", [], {"a, b": "matrix"}),
        ("exp(a + b) = exp(a)*exp(b)", [], {"a, b": "symmetric"}),
        ("tr(A) = A", [], {"A": "symmetric"}),
        ("tr(A) = A", [], {}),
        ("A = tr(B)", ["A = B"], {}),
        ("A = 2", ["A = 2"], {"A": "matrix"}),
        ("tr(sqrt(x'*x)) = norm(x)", [], {"x": "matrix"}),
        ("tr(sqrt(X'*X)) = norm(X)", [], {}),
        ("tr(sqrt(X*X')) = norm(X)", [], {}),
        ("det(1 + X'*X) = 1 + tr(X'*X)", [], {}),
        ("det(v'*v + X'*X) = v'*v + tr(X'*X)", [], {"v": "n x 1"}),
        ("inv(X'*X + lam)*X'*y = X'*y/(norm(X)^2 + lam)", [], {}),
        ("inv(X'*X + lam)*X'*y = X'*y/(norm(X)^2 + lam)", [], {"y": "n x 1", "lam": "positive"}),
        ("A*B = B*A", ["A = diag(A)"], {}),
        ("H*M = M*H", ["H = 1 - 2*v*v'"], {}),
        ("H*M = M*H", ["H = 1 - 2*v*v'", "v'*v = 1"], {}),
    ],
)
def test_a_matrix_is_not_narrowed(goal, given, where):
    with pytest.raises(eq.Error, match=r"fits only as a .* declare its shape"):
        eq.prove(goal, given, where)


def test_nor_is_it_in_a_gradient_or_an_exponent():
    with pytest.raises(eq.Error, match="X fits only as a column"):
        eq.differentiate("tr(sqrt(X'*X))", "X")
    with pytest.raises(eq.Error, match="exponent is a size"):
        eq.prove("a >= 1", ["x^a = 1"], {"a, x": "real"})


@pytest.mark.parametrize(
    ("texts", "name", "kind"),
    [
        (["Y = X*w"], "Y", "n x 1"),
        (["norm(w'*X - Y) = 0"], "Y", "1 x n"),
        (["G = grad(w'*A*w, w)"], "G", "m x 1"),
        (["S = A*ones"], "S", "n x 1"),
        (["K = 2*L + 1", "L = w'*A*w"], "K", "real"),
    ],
)
def test_a_stated_vector_passes_its_shape_on(texts, name, kind):
    assert read_text(texts, where={"w": "m x 1"}).where[name] == kind


@pytest.mark.parametrize(
    ("goal", "given", "proved"),
    [
        ("v = 0", ["grad(det(A), A)*v = 0"], False),
        ("grad(x^n, x) > 0", ["x >= 0"], False),
        ("grad(x^n, x) > 0", ["x > 0"], True),
        ("grad(x^n, x) = n*x^n/x", [], True),
        ("grad(det(A), A) = det(A)*inv(A)'", [], True),
        ("grad(log(det(A)), A)*A' = I", [], True),
        ("grad(1/x, x) < 0", [], True),
        ("norm(grad(norm(v), v))^2 = 1", [], True),
        ("grad(sqrt(x), x) > 0", [], True),
        ("norm(grad(norm(v)*norm(v), v))^2 > 0", [], False),
        ("grad(sqrt(x^4), x)^2 > 0", [], False),
    ],
)
def test_a_gradient_assumes_only_what_is_stated_or_needed(goal, given, proved):
    assert (eq.prove(goal, given, {"v": "2 x 1", "x": "real"}).status == "proved") == proved


def test_a_claim_shows_the_statement_that_was_proved():
    true, other = eq.prove("A = A"), eq.prove("A + B = B + A")
    for verdict in (
        pickle.loads(pickle.dumps(true)),
        replace(true, statement="A = A'"),
        replace(true, statement=other.statement),
        replace(other, certificate=true.certificate),
    ):
        result = eq.claim("c", "Prose.")(lambda verdict=verdict: verdict).run()
        assert formal_statement(result.verdict) == "A = A, where A: n x m"
        assert "A = A'" not in str(result)


def test_sizes_that_may_be_zero():
    k, n = sp.Symbol("k", integer=True, nonnegative=True), sp.Symbol("n", integer=True, positive=True)
    for size, conditions in (k, (k,)), (n - 1, (n - 1,)), (n, ()):
        verdict = eq.prove(sp.Ge(sp.Trace(sp.Identity(size)), 1, evaluate=False))
        assert (verdict.status, verdict.conditions) == ("proved", conditions)
    A, B = sp.MatrixSymbol("A", 0, 0), sp.MatrixSymbol("B", 0, 0)
    with pytest.raises(eq.Error, match="has size 0"):
        eq.prove((sp.Trace(A * B), sp.Trace(B * A)))


def test_a_size_that_may_be_below_one_is_a_condition():
    n, m = sp.symbols("n m", integer=True, positive=True)
    k = sp.Symbol("k")
    for size, empty in (n - m, {n: 2, m: 2}), (n - 2, {n: 2}), (n - 2, {n: 1}), (n - 1, {n: 1}), (k, {k: 0}):
        H = sp.MatrixSymbol("H", size, size)
        verdict = eq.prove(sp.Gt(sp.Trace(H * H.T + sp.Identity(size)), 0, evaluate=False))
        assert verdict.status == "proved"
        [condition] = verdict.conditions
        assert condition.subs(empty) == 0
        assert condition.subs({n: 3, m: 2, k: 1}) != 0
