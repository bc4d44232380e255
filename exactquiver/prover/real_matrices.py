"""Exact linear algebra for counterexamples. A scalar is a 1×1 matrix.

A matrix of rationals is FLINT's own. Any other is a `Table`, on which the textbook algorithms run entry by entry.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

from exactquiver.exact import ONE, ZERO
from exactquiver.expressions import Undefined
from exactquiver.prover.real_numbers import Dual, Entry, reciprocal, sign

Rows: TypeAlias = list[list[Entry]]
Value: TypeAlias = Any
"""An `fmpq_mat` or a `Table`."""


@dataclass(frozen=True)
class Table:
    """A matrix with an irrational or dual entry. It is read as an `fmpq_mat` is."""

    rows: Rows

    def nrows(self) -> int:
        return len(self.rows)

    def ncols(self) -> int:
        return len(self.rows[0])

    def tolist(self) -> Rows:
        return [list(row) for row in self.rows]

    def entries(self) -> list[Entry]:
        return [x for row in self.rows for x in row]

    def transpose(self) -> Table:
        return Table([list(column) for column in zip(*self.rows, strict=True)])

    def __getitem__(self, place: tuple[int, int]) -> Entry:
        return self.rows[place[0]][place[1]]


def matrix(rows: Rows) -> Value:
    return fmpq_mat(rows) if all(isinstance(x, fmpq) for row in rows for x in row) else Table(rows)


def scalar(x: Entry) -> Value:
    return fmpq_mat(1, 1, [x]) if isinstance(x, fmpq) else Table([[x]])


def shape(A: Value) -> tuple[int, int]:
    return A.nrows(), A.ncols()


def identity(size: int) -> fmpq_mat:
    result = fmpq_mat(size, size)
    for k in range(size):
        result[k, k] = 1
    return result


def _are_rational(A: Value, B: Value) -> bool:
    return isinstance(A, fmpq_mat) and isinstance(B, fmpq_mat)


def dot(xs: Sequence[Entry], ys: Sequence[Entry]) -> Entry:
    return sum((x * y for x, y in zip(xs, ys, strict=True)), ZERO)


def add(A: Value, B: Value) -> Value:
    if _are_rational(A, B):
        return A + B
    return matrix([[x + y for x, y in zip(a, b, strict=True)] for a, b in zip(A.tolist(), B.tolist(), strict=True)])


def scaled(c: Entry, A: Value) -> Value:
    if isinstance(c, fmpq) and isinstance(A, fmpq_mat):
        return A * c
    return matrix([[c * x for x in row] for row in A.tolist()])


def subtract(A: Value, B: Value) -> Value:
    return A - B if _are_rational(A, B) else add(A, scaled(-ONE, B))


def multiply(A: Value, B: Value) -> Value:
    """The product, in which a 1×1 factor is a number."""
    if A.ncols() != B.nrows():
        number, other = (A, B) if shape(A) == (1, 1) else (B, A)
        [c] = number.entries()
        return scaled(c, other)
    if _are_rational(A, B):
        return A * B
    columns = B.transpose().tolist()
    return matrix([[dot(row, column) for column in columns] for row in A.tolist()])


def power(A: Value, exponent: int) -> Value:
    """To an exponent that is not negative."""
    if isinstance(A, fmpq_mat):
        return A**exponent
    if exponent < 2:
        return A if exponent else identity(A.nrows())
    half = power(multiply(A, A), exponent // 2)
    return multiply(half, A) if exponent % 2 else half


def trace(A: Value) -> Entry:
    return sum((A[k, k] for k in range(A.nrows())), ZERO)


def determinant(A: Value) -> Entry:
    """For a `Table`, by Faddeev and LeVerrier, who divide by no entry: so a singular matrix has its derivative too."""
    if isinstance(A, fmpq_mat):
        return A.det()
    size, M, c = A.nrows(), fmpq_mat(*shape(A)), ONE
    for k in range(1, size + 1):
        M = multiply(A, add(M, scaled(c, identity(size))))
        c = trace(M) * fmpq(-1, k)
    return -c if size % 2 else c


def _reduced(rows: Rows, width: int) -> list[int]:
    """Gauss–Jordan elimination in place, on the first `width` columns. Returns the columns of the pivots."""
    pivots: list[int] = []
    for j in range(width):
        top = len(pivots)
        if (found := next((i for i in range(top, len(rows)) if sign(rows[i][j])), None)) is not None:
            rows[top], rows[found] = rows[found], rows[top]
            factor = reciprocal(rows[top][j])
            line = [x * factor for x in rows[top]]
            rows[:] = [[x + -row[j] * y for x, y in zip(row, line, strict=True)] for row in rows]
            rows[top] = line
            pivots.append(j)
    return pivots


def inverse(A: Value) -> Value:
    size = A.nrows()
    if isinstance(A, fmpq_mat):
        try:
            return A.inv()
        except ZeroDivisionError:
            raise Undefined("a singular matrix has no inverse.") from None
    rows = blocks([[A, identity(size)]]).tolist()
    if len(_reduced(rows, size)) < size:
        raise Undefined("a singular matrix has no inverse.")
    return matrix([row[size:] for row in rows])


def pseudoinverse(A: Value) -> Value:
    """A⁺ = Rᵀ(CᵀARᵀ)⁻¹Cᵀ, where the columns of C and the rows of R are bases of A's own."""
    rows = A.tolist()
    pivots = _reduced(rows, A.ncols())
    if len(pivots) < min(shape(A)) and any(isinstance(x, Dual) for x in A.entries()):
        raise Undefined("a pseudoinverse need not be differentiable where the rank is not full.")
    if not pivots:
        return fmpq_mat(A.ncols(), A.nrows())
    columns = A.transpose().tolist()
    Ct, Rt = matrix([columns[j] for j in pivots]), matrix(rows[: len(pivots)]).transpose()
    return multiply(multiply(Rt, inverse(multiply(multiply(Ct, A), Rt))), Ct)


def blocks(lines: Sequence[Sequence[Value]]) -> Value:
    tables = [[part.tolist() for part in line] for line in lines]
    return matrix([[x for row in rows for x in row] for line in tables for rows in zip(*line, strict=True)])


def kronecker(A: Value, B: Value) -> Value:
    return matrix([[x * y for x in a for y in b] for a in A.tolist() for b in B.tolist()])


def hadamard(A: Value, B: Value) -> Value:
    return matrix([[x * y for x, y in zip(a, b, strict=True)] for a, b in zip(A.tolist(), B.tolist(), strict=True)])


def diagonal(v: Value) -> Value:
    entries = v.entries()
    return matrix([[x if i == j else ZERO for j in range(len(entries))] for i, x in enumerate(entries)])


def is_zero(A: Value) -> bool:
    return not A if isinstance(A, fmpq_mat) else not any(map(sign, A.entries()))


def bad_direction(M: Value, strict: bool) -> Value | None:
    """For a symmetric M, a column v ≠ 0 with vᵀMv < 0, or with vᵀMv ≤ 0 if `strict`. None if there is none.

    This is Lagrange's reduction: `form` is M in the basis `basis`, and each step clears one row and column of it.
    """
    size, form = M.nrows(), M.tolist()
    basis = identity(size).tolist()
    for k in range(size):
        signs = {i: sign(form[i][i]) for i in range(k, size)}
        for i, s in signs.items():
            if s < 0 or (strict and not s):
                return matrix([basis[i]]).transpose()
        pivot = reciprocal(form[k][k]) if signs[k] else None
        for i in range(k + 1, size):
            if pivot is not None:
                t = -form[i][k] * pivot
                form[i] = [x + t * y for x, y in zip(form[i], form[k], strict=True)]
                basis[i] = [x + t * y for x, y in zip(basis[i], basis[k], strict=True)]
            elif sign(form[i][k]):
                # Along basis[i] + t·basis[k] the form is form[i][i] + 2t·form[i][k], which this t makes negative.
                t = -(form[i][i] if signs[i] else form[i][k] * form[i][k]) * reciprocal(form[i][k])
                return matrix([[x + t * y for x, y in zip(basis[i], basis[k], strict=True)]]).transpose()
    return None
