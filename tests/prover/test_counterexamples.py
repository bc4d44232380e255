"""Refutations in the whole language, confirmed by PyTorch, and the exact linear algebra under them."""

import pickle
from itertools import combinations
from random import Random

import pytest
import sympy as sp
from flint import fmpq, fmpq_mat

import exactquiver as eq
from exactquiver import exact
from exactquiver.prover import real_matrices
from exactquiver.prover.counterexamples import Counterexamples
from exactquiver.prover.language import read_text
from tests.support.false_statements import COLUMNS, FALSE, SQUARE
from tests.support.statements_in_torch import confirm


@pytest.mark.parametrize(("goal", "given", "where", "least"), FALSE, ids=[row[0] for row in FALSE])
def test_a_false_statement_is_refuted_at_the_least_sizes(goal, given, where, least):
    verdict, question = eq.prove(goal, given, where), read_text([goal], given, where)
    assert verdict.status == "refuted"
    confirm(verdict, goal, [*given, *map(str, question.declared)])
    assert sum(verdict.witness["values"][n] for n in question.sizes) == least


@pytest.mark.parametrize(
    ("goal", "given", "where"),
    [
        ("grad(det(A), A) = det(A)*inv(A)'", [], {}),
        ("grad(norm(u)^2, u) = 2*u", [], COLUMNS),
        ("grad(exp(a)*log(a)/sqrt(a), a) = exp(a)*(log(a) + 1/a - log(a)/(2*a))/sqrt(a)", [], {"a": "positive"}),
        ("grad(grad(a^3*b^2, a), b) = 6*a^2*b", [], {"a, b": "real"}),
        ("grad(a*grad(a*a, a), a) = 4*a", [], {"a": "real"}),
        ("norm(grad(norm(u), u)) = 1", [], COLUMNS),
        ("pinv(sqrt(2)*X) = pinv(X)/sqrt(2)", [], {}),
        ("inv(A + sqrt(2)*I)*(A + sqrt(2)*I) = I", [], {}),
        ("det(sqrt(3)*A)^2 = 3^n*det(A)^2", [], SQUARE),
        ("log(a*b) >= log(a) + log(b)", [], {"a, b": "positive"}),
        ("exp(a + b) <= exp(a)*exp(b)", [], {"a, b": "real"}),
        ("u*u'/norm(u) <= norm(u)*I", [], COLUMNS),
        ("inv(A) <= inv(B)", ["A >= B", "B > 0"], {}),
        ("A >= B", ["A^2 >= B^2", "A >= 0", "B >= 0"], {}),
        ("f(norm(Q*u)) = f(norm(u))", ["Q'*Q = I"], COLUMNS | {"f": "function"}),
    ],
)
def test_a_true_statement_has_examples_and_no_counterexample(goal, given, where):
    search = Counterexamples(read_text([goal], given, where))
    assert search.find(10_000) is None
    assert search.satisfiable


def test_entries_are_as_small_as_they_can_be():
    assert eq.prove("A = 0", ["A^2 = 0"]).witness["values"]["A"] == sp.Matrix([[0, 1], [0, 0]])
    values = eq.prove("A*B = B*A", where={"A, B": "5 x 5"}).witness["values"]
    assert sorted([*values["A"], *values["B"]]) == [0] * 48 + [1, 1]
    assert eq.prove("a^2 <= 50*a", where={"a": "positive"}).witness["values"] == {"a": 51}


def test_a_vector_is_shown_in_preference_to_a_lack_of_symmetry():
    assert "vector" in eq.prove("A*B >= 0", ["A >= 0", "B >= 0"]).witness
    assert "not symmetric" in eq.prove("A >= 0", ["A + A' >= 0"]).reason


def test_a_witness_for_sympy_is_keyed_by_its_symbols_and_functions():
    x, f = sp.Symbol("x", positive=True), sp.Function("f")
    verdict = eq.prove(sp.Eq(f(sp.sqrt(x)), f(x)))
    values = verdict.witness["values"]
    assert values.keys() == {x, f}
    assert verdict.witness["left"] == values[f](sp.sqrt(values[x])) != values[f](values[x])
    assert pickle.loads(pickle.dumps(eq.prove("f(A) = f(A')", where={"f": "function"}))).status == "refuted"


def test_an_irrational_value_is_not_given_to_an_integer():
    k, x = sp.Symbol("k", integer=True), sp.Symbol("x", positive=True)
    assert eq.prove(sp.Eq(k, 1), [sp.Eq(k, sp.sqrt(x))]).witness["values"] == {k: 2, x: 4}


def written(A):
    return sp.Matrix([[exact.to_sympy(x) for x in row] for row in A.tolist()])


def test_semidefiniteness_agrees_with_the_principal_minors():
    random, seen = Random(0), set()
    for _ in range(300):
        n, rank = random.randint(1, 4), random.randint(1, 4)
        X = fmpq_mat(n, rank, random.choices([-1, 0, 1, 2], k=n * rank))
        M, (i, j) = X * X.transpose(), random.choices(range(n), k=2)
        M[i, j] = M[j, i] = M[i, j] + random.choice([-1, 0, 1])
        subsets = [s for size in range(1, n + 1) for s in combinations(range(n), size)]
        least = min(fmpq_mat([[M[a, b] for b in s] for a in s]).det() for s in subsets)
        for strict in False, True:
            v = real_matrices.bad_direction(M, strict)
            assert (v is None) == (least > 0 if strict else least >= 0)
            if v is not None:
                form = (v.transpose() * M * v)[0, 0]
                assert v
                assert form < 0 or (strict and form == 0)
            seen.add((strict, v is None))
    assert len(seen) == 4


def test_the_pseudoinverse_satisfies_the_equations_of_penrose():
    random = Random(0)
    for _ in range(30):
        m, n = random.randint(1, 3), random.randint(1, 3)
        choices = [fmpq(0), fmpq(0), fmpq(1), random.choice([fmpq(2), exact.sqrt(fmpq(2))])]
        value = real_matrices.matrix([random.choices(choices, k=n) for _ in range(m)])
        A, P = written(value), written(real_matrices.pseudoinverse(value))
        gaps = A * P * A - A, P * A * P - P, (A * P).T - A * P, (P * A).T - P * A
        assert all(gap.expand().is_zero_matrix for gap in gaps)
