"""A user's own expressions, evaluated exactly at rational matrices. A scalar is a 1×1 matrix."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

import sympy as sp
from flint import fmpq, fmpq_mat

from exactquiver.expressions import sympy_rational
from exactquiver.prover.equations import Equation, parts


def identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def to_sympy(value: fmpq_mat, like: sp.Expr) -> sp.Expr:
    entries = list(map(sympy_rational, value.entries()))
    return sp.ImmutableMatrix(value.nrows(), value.ncols(), entries) if like.is_Matrix else entries[0]


class Instance:
    """The `values` of unknowns, and the number that each of the `sizes` comes to. `spend` is told of all work.

    `invertible` records, for each expression whose inverse is sought, whether it has ever had one.
    """

    def __init__(
        self, sizes: dict[sp.Expr, int], spend: Callable[[int], None], invertible: dict[sp.Expr, bool] | None = None
    ) -> None:
        self.sizes, self.spend = sizes, spend
        self.invertible = {} if invertible is None else invertible
        self.values: dict[sp.Expr, fmpq_mat] = {}

    def shape(self, e: sp.Expr) -> tuple[int, int]:
        return (self.sizes[e.rows], self.sizes[e.cols]) if e.is_Matrix else (1, 1)

    def gap(self, equation: Equation) -> fmpq_mat:
        return self.value(equation.left) - self.value(equation.right)

    def satisfies(self, equation: Equation) -> bool:
        return self.value(equation.left) == self.value(equation.right)

    def value(self, e: sp.Expr) -> fmpq_mat:
        """The value of an expression that `Translation` accepts. Raises ZeroDivisionError if an inverse is missing."""
        result = self._value(e)
        self.spend(1 + result.nrows() * result.ncols() // 16)
        return result

    def _value(self, e: sp.Expr) -> fmpq_mat:
        if e in self.values:
            return self.values[e]
        if isinstance(e, sp.Mul):
            matrices = [self.value(factor) for factor in e.args if factor.is_Matrix] or [identity(1)]
            scalars = [self.value(factor)[0, 0] for factor in e.args if not factor.is_Matrix]
            return reduce(operator.mul, scalars, reduce(operator.mul, matrices))
        if isinstance(e, sp.Add):
            return reduce(operator.add, map(self.value, e.args))
        if isinstance(e, sp.Transpose | sp.Adjoint | sp.transpose | sp.adjoint):
            return self.value(e.args[0]).transpose()
        if isinstance(e, sp.Pow | sp.MatPow):
            base, exponent = self.value(e.base), int(e.exp)
            # The entries grow with the exponent, and in an inverse with the size too.
            growth = abs(exponent) * (base.nrows() if exponent < 0 else 1)
            bits = growth * max((entry.height_bits() for entry in base.entries()), default=0)
            self.spend(abs(exponent) + bits * base.nrows() ** 2 // 256)
            if exponent < 0:
                self.invertible.setdefault(e.base, False)
                base = base.inv()
                self.invertible[e.base] = True
            return base ** abs(exponent)
        if isinstance(e, sp.Rational):
            return fmpq_mat(1, 1, [fmpq(e.p, e.q)])
        if isinstance(e, sp.Identity):
            return identity(self.shape(e)[0])
        if isinstance(e, sp.ZeroMatrix):
            return fmpq_mat(*self.shape(e))
        if lines := parts(e):
            tables = [[self.value(part).tolist() for part in line] for line in lines]
            return fmpq_mat([[x for row in rows for x in row] for line in tables for rows in zip(*line, strict=True)])
        # What is left is a conjugate, or the trace, determinant or entry of a 1×1 matrix.
        return self.value(e.args[0])
