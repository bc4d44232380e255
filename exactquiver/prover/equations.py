"""A user's goals and hypotheses, read as pairs of SymPy expressions."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import sympy as sp

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.expressions import brief


class Equation(NamedTuple):
    """Two sides of one shape. A scalar counts as a 1×1 matrix."""

    left: sp.Expr
    right: sp.Expr

    @property
    def is_settled(self) -> bool:
        """Whether the sides are the same, so that nothing is left of what was written before SymPy rewrote it."""
        return self.left == self.right or (shape(self.left) == shape(self.right) and all(map(_is_written_zero, self)))


def _is_written_zero(side: sp.Expr) -> bool:
    return isinstance(side, sp.ZeroMatrix) or all(
        entry == 0 for entry in (side if isinstance(side, sp.MatrixBase) else [side])
    )


def shape(expression: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    rows, columns = expression.shape if expression.is_Matrix else (1, 1)
    return _expanded(rows), _expanded(columns)


@lru_cache(maxsize=1024)
def _expanded(size: sp.Expr) -> sp.Expr:
    return sp.expand(size)


def _terms(e: sp.Basic) -> int:
    """Roughly how many terms a size has once it is multiplied out. The caps keep this estimate itself cheap."""
    if isinstance(e, sp.Pow):
        exponent = abs(int(e.exp)) if e.exp.is_Rational else 8 * _terms(e.exp)
        return min(max(2, _terms(e.base)) ** min(exponent, 64), 2**64)
    return max(1, (math.prod if isinstance(e, sp.Mul) else sum)(map(_terms, e.args)))


class Reader:
    """Reads the equations of one question, and refuses it before SymPy has to walk one that is too large or deep.

    `joined` is whether it has met equations that were joined by `&`.
    """

    def __init__(self) -> None:
        self._parts, self.joined = 0, False

    def equations(self, value: Any, what: str, depth: int = 0) -> list[Equation]:
        """The equations in an `Eq`, a pair, an expression that is to be zero, or a list of those."""
        self._count(depth, what)
        if value is sp.true:
            return [Equation(sp.S.Zero, sp.S.Zero)]
        if value is sp.false:
            raise Error(
                f"SymPy turned {what} into False before it got here, as it does when the sides have different shapes, "
                "or contradict each other or a symbol's assumptions. Write it as a pair (left, right), in which "
                "0 stands for a zero matrix."
            )
        if isinstance(value, bool):
            raise Error(f"{what} is Python's {value}, which is what == gives. Write sympy.Eq(left, right).")
        if isinstance(value, sp.Eq) or is_pair(value):
            left, right = (self._side(side, what) for side in (value.args if isinstance(value, sp.Eq) else value))
            return [Equation(_zero_like(right) if left == 0 else left, _zero_like(left) if right == 0 else right)]
        if _is_side(value):
            return self.equations((value, 0), what, depth)
        # An array could be a list of equations or a matrix.
        is_array = hasattr(value, "ndim")
        if isinstance(value, sp.And | Iterable) and not isinstance(value, str | bytes | dict) and not is_array:
            self.joined |= isinstance(value, sp.And)
            parts = value.args if isinstance(value, sp.And) else value
            return [equation for part in parts for equation in self.equations(part, what, depth + 1)]
        raise Error(
            f"{what} must be a sympy.Eq, a pair (left, right) or an expression that equals zero, "
            f"not a {type(value).__name__}.{' Write a matrix as a sympy.Matrix.' * is_array}"
        )

    def _side(self, value: Any, what: str) -> sp.Expr:
        if not _is_side(value):
            raise Error(f"a side of {what} is a {type(value).__name__}. It must be a matrix or a scalar.")
        side = sp.ImmutableMatrix(value) if isinstance(value, sp.MatrixBase) else sp.sympify(value, strict=True)
        pending, sizes = [(side, 0)], []
        while pending:
            part, depth = pending.pop()
            self._count(depth, what)
            inner = part.args
            if isinstance(part, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix):
                inner = [size for size in part.shape if size.args]
                sizes += inner
            pending += [(argument, depth + 1) for argument in inner]
        for size in dict.fromkeys(sizes):
            limits.require("GOAL_PARTS", _terms(size), f"Terms in the size {brief(size)}", "Put a symbol in its place")
        return side

    def _count(self, depth: int, what: str) -> None:
        self._parts += 1
        limits.require("NESTING", depth, f"Levels in {what}", "Name an inner part X, with the hypothesis X = that part")
        limits.require("GOAL_PARTS", self._parts, "Parts of the goals and hypotheses read so far")


def is_pair(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(map(_is_side, value))


def _is_side(value: Any) -> bool:
    return isinstance(value, sp.Expr | sp.MatrixBase | Real) and not isinstance(value, bool)


def _zero_like(other: sp.Expr) -> sp.Expr:
    return sp.ZeroMatrix(*other.shape) if other.is_Matrix else sp.S.Zero


def unknowns(equations: Iterable[Equation]) -> list[sp.Expr]:
    """The matrix symbols, scalars and sizes in some equations, by name."""
    named: dict[str, sp.Expr] = {}
    for equation in equations:
        for symbol in sp.Basic(*equation).atoms(sp.Symbol, sp.MatrixSymbol):
            if named.setdefault(symbol.name, symbol) != symbol:
                raise Error(f"two different symbols are called {symbol.name!r}. Use one of them, or rename the other.")
            if not symbol.is_Matrix and (symbol.is_real is False or not symbol.is_commutative):
                raise Error(f"the symbol {symbol.name!r} is not a real number. Use a real Symbol or a MatrixSymbol.")
    return [named[name] for name in sorted(named)]
