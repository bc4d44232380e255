"""Random goals, judged by SymPy's arithmetic on explicit matrices."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest
import sympy as sp
from flint import fmpq, fmpq_mat
from sympy import BlockMatrix, Identity, MatAdd, MatMul, ZeroMatrix
from sympy.matrices.exceptions import NonInvertibleMatrixError

import exactquiver as eq
from exactquiver.prover.equations import Reader
from exactquiver.prover.instances import Instance
from exactquiver.prover.translation import Translation
from tests.support.formulas import evaluate, holds
from tests.support.identities import TRUE, A, C, J, P, Q, U, W, a, explicit, m, n, true_at, u

ONE = sp.S.One
GIVEN = [(Q.T * Q, J), (P * P, P), (P.T, P), (C, Q.T * A * Q)]


def expression(random, rows, columns, depth):
    """Built without SymPy's rewriting, so that it comes to `prove` as it is."""

    def inner(*shape):
        return expression(random, *shape, depth - 1)

    if depth <= 0:
        leaves = [X for leaf in (A, P, Q, U, C, u, W) for X in (leaf, leaf.T) if X.shape == (rows, columns)]
        leaves += [Identity(rows)] * (rows == columns)
        return random.choice([*leaves * 4, *[bridge(rows, columns)] * 3, ZeroMatrix(rows, columns)])
    kind = random.choice(["sum", "product", "product", "transpose", "scale", "power", "blocks"])
    if kind == "sum":
        return MatAdd(inner(rows, columns), MatMul(random.choice([1, -1, 2]), inner(rows, columns)))
    if kind == "transpose":
        return sp.Transpose(inner(columns, rows))
    if kind == "scale":
        return MatMul(random.choice([a, -a / 2, 1 / (a**2 + 1), sp.Trace(inner(ONE, ONE))]), inner(rows, columns))
    if kind == "power" and rows == columns:
        return sp.MatPow(inner(rows, rows), random.choice([-2, -1, -1, 0, 2, 3]))
    if kind == "blocks" and n + m in (rows, columns):
        heights, widths = ([n, m] if size == n + m else [size] for size in (rows, columns))
        return BlockMatrix([[inner(height, width) for width in widths] for height in heights])
    middle = random.choice([n, n, m, ONE, n + m])
    return MatMul(inner(rows, middle), inner(middle, columns))


def bridge(rows, columns):
    column = {ONE: Identity(1), n: u, m: U.T * u, n + m: BlockMatrix([[u], [Q.T * u]])}
    return MatMul(column[rows], sp.Transpose(column[columns]))


def instance(random):
    """Values that satisfy GIVEN. The Cayley transform of a skew matrix is orthogonal."""

    def dense(rows, columns):
        return sp.Matrix(rows, columns, lambda *_: random.randint(-4, 4))

    def orthonormal(columns):
        K = dense(3, 3)
        return ((sp.eye(3) - K + K.T) * (sp.eye(3) + K - K.T).inv())[:, :columns]

    basis = orthonormal(random.randint(1, 2))
    values = {n: sp.S(3), m: sp.S(2), a: sp.Rational(random.randint(1, 9), 7), P: basis * basis.T, Q: orthonormal(2)}
    values |= {A: dense(3, 3), U: dense(3, 2), u: dense(3, 1), W: dense(5, 5)}
    return values | {C: values[Q].T * values[A] * values[Q]}


def translated(goal):
    reader = Reader()
    return Translation(reader.sympy.question(reader.equations(goal, "the goal"), []))


def meanings(translation, values):
    """The matrices and sizes that the names of a statement stand for."""
    numbers = {n: values[n], m: values[m]}

    def part(cut, k):
        return slice(*(int(sp.Add(*cut[:end]).subs(numbers)) for end in (k, k + 1)))

    matrices = {
        name: explicit(translation.expression(term), values)[part(rows, i), part(columns, j)]
        for name, (term, rows, columns, i, j) in translation.meanings.items()
    }
    return matrices, {name: int(size.subs(numbers)) for size, name in translation.sizes.items()}


@pytest.mark.parametrize("seed", range(4))
def test_the_translation_and_the_evaluator_keep_the_value_of_an_expression(seed):
    random, compared = Random(seed), 0
    for _ in range(25):
        e, values = expression(random, *random.choices([n, m, ONE, n + m], k=2), 3), instance(random)
        translation = translated(e)
        statement = translation.statement
        with suppress(NonInvertibleMatrixError):
            expected, (matrices, sizes) = explicit(e, values), meanings(translation, values)
            assert all(holds(text, statement, matrices, {}, sizes) for text in statement["hypotheses"].values())
            sides = [text.split("=")[0] for text in statement["conclusions"].values()]
            entries = [x for side in sides for x in evaluate(side, statement, matrices, {}, sizes)]
            assert Counter(filter(None, entries)) == Counter(filter(None, expected))
            rational = {x.name: [[fmpq(y.p, y.q) for y in r] for r in explicit(x, values).tolist()] for x in values}
            exact = Instance({n: 3, m: 2, n + m: 5, ONE: 1}, {name: fmpq_mat(rows) for name, rows in rational.items()})
            value = exact.value(translation.question.goals[0].left)
            assert sp.Matrix([[sp.Rational(str(x)) for x in row] for row in value.tolist()]) == expected
            compared += 1
    assert compared >= 15


def test_a_block_inverse_is_translated_block_by_block():
    goal, _ = TRUE["block inverse"]
    values = instance(Random(0))
    values[sp.MatrixSymbol("V", m, n)] = values[Q].T
    translation = translated(goal)
    statement, (matrices, sizes) = translation.statement, meanings(translation, values)
    assert len(statement["conclusions"]) == 4
    for text in (*statement["hypotheses"].values(), *statement["conclusions"].values()):
        assert holds(text, statement, matrices, {}, sizes)


@pytest.mark.parametrize("seed", range(4))
def test_what_is_proved_is_true_and_what_is_refuted_is_false(seed, monkeypatch):
    monkeypatch.setattr(eq.limits, "SEARCH", 20_000)
    monkeypatch.setattr(eq.limits, "COUNTEREXAMPLE_SEARCH", 20_000)
    random, statuses = Random(seed), Counter()
    for _ in range(25):
        rows, columns = random.choices([n, m, ONE, n + m], k=2)
        start, (left, right) = expression(random, rows, columns, 2), random.choice(GIVEN)
        before, after = expression(random, rows, left.rows, 1), expression(random, left.cols, columns, 1)
        if random.random() < 0.6:
            right = expression(random, *left.shape, 0)
        goal = MatAdd(start, MatMul(before, left, after)), MatAdd(MatMul(before, right, after), start)
        given = [hypothesis for hypothesis in GIVEN if random.random() < 0.8]
        verdict = eq.prove(goal, given)
        statuses[verdict.status] += 1
        if verdict.status == "refuted":
            assert true_at(given, verdict.witness["values"])
            assert not true_at(goal, verdict.witness["values"])
        if verdict.status == "proved":
            values = instance(random)
            assert true_at(given, values)
            with suppress(NonInvertibleMatrixError):
                assert true_at(goal, values)
    assert min(statuses["proved"], statuses["refuted"]) >= 3
