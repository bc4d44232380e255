import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy as sp
from sympy import BlockMatrix, Eq, MatrixSymbol

import exactquiver as eq
from exactquiver import kernel
from tests.support.identities import FALSE, ISOMETRY, SWAP, TRUE, A, B, C, I, M, P, Q, U, V, a, b, m, n, true_at, u, v


@pytest.mark.parametrize("name", TRUE)
def test_a_true_identity_is_proved(name):
    verdict = eq.prove(*TRUE[name])
    assert (verdict.status, verdict.scope) == ("proved", "all widths")
    assert kernel.check(json.loads(json.dumps(verdict.certificate))).used


@pytest.mark.parametrize("name", FALSE)
def test_a_false_identity_is_refuted(name):
    goal, given = FALSE[name]
    verdict = eq.prove(goal, given)
    assert verdict.status == "refuted"
    assert true_at(given, verdict.witness["values"])
    assert not true_at(goal, verdict.witness["values"])
    assert verdict.witness["left"] != verdict.witness["right"]
    assert pickle.loads(pickle.dumps(verdict)) == eq.prove(goal, given)


def test_inverses_and_denominators_are_conditions():
    verdict = eq.prove(Eq((a * I + A).I * A / (a + b), A * (a * I + A).I / (a + b)))
    assert set(verdict.conditions) == {sp.Determinant(a * I + A), a + b}
    assert str(verdict).startswith("proved if")
    assert eq.prove(*TRUE["Moore–Penrose"]).conditions == ()


@pytest.mark.parametrize(("goal", "given"), [(a - 1, [a**2 - 2])], ids=str)
def test_what_algebra_and_rational_matrices_cannot_settle_is_undecided(goal, given, monkeypatch):
    monkeypatch.setattr(eq.limits, "COUNTEREXAMPLE_SEARCH", 20_000)
    assert eq.prove(goal, given).status == "undecided"


def test_a_counterexample_respects_assumptions(monkeypatch):
    monkeypatch.setattr(eq.limits, "COUNTEREXAMPLE_SEARCH", 20_000)
    assert eq.prove(a - 1, [a**2 - 1]).witness["values"] == {a: -1}
    p, even = sp.Symbol("p", positive=True), sp.Symbol("k", even=True)
    assert eq.prove(p - 1, [p**2 - 1]).status == "proved"
    E = MatrixSymbol("E", even, even)
    assert eq.prove(E).witness["values"][even] % 2 == 0


def test_a_counterexample_keeps_every_inverse_in_the_question():
    assert eq.prove([B, (A.I * (A + I), I + A.I)], given=[A * B])


@pytest.mark.parametrize("names", [("I", "_I"), ("W^{(1)}", "W_1"), ("a b", "a+b"), ("1", "'"), ("α", "x²"), ("", "=")])
def test_any_names_stay_distinct(names):
    X, Y = (MatrixSymbol(name, n, n) for name in names)
    verdict = eq.prove(Eq(X * Y.I, Y.I * X), given=[Eq(X * Y, Y * X)])
    assert len(verdict.certificate["statement"]["matrices"]) == 3
    assert not eq.prove(Eq(X * Y, Y * X))


def test_a_size_called_1_is_not_the_number():
    size = sp.Symbol("1")
    X, Y = (MatrixSymbol(name, size, size) for name in "XY")
    assert not eq.prove(Eq(X * Y, Y * X))


def test_a_hypothesis_that_sympy_has_settled():
    invertible = Eq(A * A.I, I)
    assert eq.prove(Eq(Q * Q.T * Q, Q), [invertible, ISOMETRY])
    assert eq.prove(Eq(B, P), [invertible, Eq(A * B, A * P)]).status == "undecided"


def test_hypotheses_come_in_any_container():
    for given in ISOMETRY, (ISOMETRY,), iter([ISOMETRY]), sp.And(ISOMETRY, Eq(a, b)), [ISOMETRY.args]:
        assert eq.prove(Q * Q.T * Q - Q, given)


@pytest.mark.parametrize(
    ("goal", "given", "message"),
    [
        (Eq(A, 0), [], "into False"),
        (A, [Eq(A, U)], "a hypothesis into False"),
        (A * B == B * A, [], "sympy.Eq"),
        ("A*B = B*A", [A], "all as text"),
        (sp.Ne(a, b), [], "Unequality"),
        ([], [], "empty"),
        (A, (A, B), "could mean"),
        ((A, U), [], "Check the shapes"),
        ((A, 1), [], "Check the shapes"),
        (U * U, [], "Check the shapes"),
        (A + U, [], "Check the shapes"),
        (A - MatrixSymbol("A", n, n) * sp.Symbol("A"), [], "two different symbols"),
        (A, [MatrixSymbol("A", m, m)], "two different symbols"),
        (sp.Symbol("z", imaginary=True) * A, [], "not a real number"),
        (sp.sin(a), [], "sin"),
        (A**sp.S.Half, [], "whole powers"),
        (A**n, [], "whole powers"),
        (0.5 * A, [], "Rational"),
        ((u.T * v)[0, 0] * A, [], r"Trace\(product\)"),
        (M**50_000, [], "GOAL_LENGTH"),
        (A ** (10**9), [], "EXPONENT"),
        (10**5000 * A, [], "GOAL_DIGITS"),
        (np.eye(2), [], "sympy.Matrix"),
        (MatrixSymbol("Z", (n + m + 1) ** 200, 1), [], "Terms in the size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained(goal, given, message):
    with pytest.raises(eq.Error, match=message):
        eq.prove(goal, given)


def test_blocks_that_do_not_line_up_are_still_multiplied():
    assert eq.prove((SWAP.T * SWAP * BlockMatrix([[C, V], [U, A]]), BlockMatrix([[C, V], [U, A]])))
    assert not eq.prove(SWAP * BlockMatrix([[C, V], [U, A]]))


def test_a_search_past_the_kernels_limit_is_undecided():
    verdict = eq.prove(((A + B) ** 30).T - (A.T + B.T) ** 29 * A.T - (A.T + B.T) ** 29 * B.T)
    assert verdict.status == "undecided"
    assert "CERTIFICATE_WORK" in verdict.reason


def test_only_a_certificate_is_saved_from_a_verdict(tmp_path):
    verdict = eq.prove(*TRUE["Woodbury"])
    eq.save(verdict, tmp_path / "proof.json")
    with pytest.raises(eq.Error, match="no certificate"):
        eq.save(eq.prove(A), tmp_path / "proof.v")
    with pytest.raises(eq.Error, match=r"\.json"):
        eq.save(verdict, tmp_path / "proof.npz")
    assert kernel.read(tmp_path / "proof.json") == verdict.certificate


def test_a_chain_of_a_thousand_definitions():
    X = [MatrixSymbol(f"X{k}", n, n) for k in range(1001)]
    assert eq.prove((X[0], X[-1]), list(itertools.pairwise(X))).status == "proved"


def test_a_large_counterexample():
    X, Y = (MatrixSymbol(name, 100, 100) for name in "XY")
    witness = eq.prove((X, Y)).witness
    assert witness["values"][X] != witness["values"][Y]


def test_a_question_that_is_too_deep_or_endless_is_refused():
    deep, doubled, circular = A, a, []
    circular.append(circular)
    for _ in range(600):
        deep = sp.Transpose(deep)
    for _ in range(40):
        doubled = sp.Add(doubled, doubled, evaluate=False)
    for goal, limit in (deep, "NESTING"), (circular, "NESTING"), (doubled, "PARTS"), (itertools.repeat(A), "PARTS"):
        with pytest.raises(eq.Error, match=limit):
            eq.prove(goal)


def test_blocks_that_are_too_long_in_all_are_refused():
    X = sp.ImmutableMatrix(30, 30, sp.symbols("x:900"))
    with pytest.raises(eq.Error, match="CERTIFICATE_LENGTH"):
        eq.prove(sp.MatPow(X, 4))


def test_a_sum_of_a_thousand_terms():
    X = [MatrixSymbol(f"X{k}", n, n) for k in range(1000)]
    assert eq.prove(sp.MatAdd(*X), X).status == "proved"


def test_threads_get_the_same_verdicts():
    questions = [*list(TRUE.values())[:4], *list(FALSE.values())[:4]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda q: eq.prove(*q), questions)) == [eq.prove(*q) for q in questions]
